//! The builtin library, on every target that this machine can run or emulate.
//!
//! A test is a list of tables. Each has rows of arguments, and expressions whose right value for
//! each row is worked out here, with MPFR where it is a real.

mod collectives;
mod conversions;
mod expectation;
mod groups;
mod integers;
mod math;
mod memory;
mod reference;
mod samples;
mod scalar;
mod table;
mod vectors;

use crosscl_tests::{Device, Setup, has_gpu, has_runtime, has_x86_target};

/// Which of the ways that the library can be built a test needs to see.
#[derive(Clone, Copy)]
enum Coverage {
    /// The most and the least capable x86 targets, and 32-bit ARM.
    Extremes,
    /// Those, and the GPU.
    EveryKind,
    EveryTarget,
}

/// Entries for `CROSSCL_DEVICES`. `CROSSCL_TEST_DEVICES` replaces them, with `cuda` for example.
fn devices(coverage: Coverage) -> Vec<String> {
    if let Ok(list) = std::env::var("CROSSCL_TEST_DEVICES") {
        return list.split(',').map(String::from).collect();
    }
    let (native, emulated): (&[&str], &[&str]) = match coverage {
        Coverage::Extremes | Coverage::EveryKind => (&["x86_64", "x86_64-v4"], &["cortex-a9"]),
        Coverage::EveryTarget => (
            &["x86_64", "x86_64-v3", "x86_64-v4"],
            &[
                "arm-linux-gnueabihf",
                "cortex-a9",
                "cortex-a7",
                "aarch64",
                "riscv64",
            ],
        ),
    };
    let native = native.iter().filter(|target| has_x86_target(target));
    let emulated = emulated.iter().filter(|target| has_runtime(target));
    let has_gpu = matches!(coverage, Coverage::EveryKind) && has_gpu();
    native
        .map(|target| format!("cpu:target={target}"))
        .chain(emulated.map(|target| format!("emulated:{target}")))
        .chain(has_gpu.then(|| "cuda".into()))
        .collect()
}

fn on_each_device(coverage: Coverage, body: impl Fn(&Device) + Copy) {
    for device in devices(coverage) {
        Setup::new()
            .devices(&device)
            .run(move || body(&Device::first()));
    }
}

//! Saying that a test could not run.

use std::io::{self, Write};
use std::thread;

use crosscl_abi::layout::{AGENT, Layout};
use crosscl_abi::target;

use crate::product;

/// Reports that the calling test, or a part of it, did not run. The caller then returns.
pub fn skip(reason: &str) {
    let thread = thread::current();
    let test = thread.name().unwrap_or("a test");
    // The test runner hides what `eprintln!` prints in a passing test, but not a direct write.
    let line = format!("SKIPPED {test}: {reason}\n");
    io::stderr()
        .write_all(line.as_bytes())
        .expect("standard error is open");
}

/// Whether `name` is on the `PATH`. If it is not, this reports a skip.
pub fn has_program(name: &str) -> bool {
    let found = which::which(name).is_ok();
    if !found {
        skip(&format!("{name} is not installed"));
    }
    found
}

/// Whether this processor runs code for the x86 target `name`. If it does not, this reports a skip.
pub fn has_x86_target(name: &str) -> bool {
    #[cfg(target_arch = "x86_64")]
    let runs = match name {
        "x86_64" => true,
        "x86_64-v3" => is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma"),
        "x86_64-v4" => is_x86_feature_detected!("avx512vl") && is_x86_feature_detected!("avx512bw"),
        _ => panic!("{name} is not an x86 target"),
    };
    #[cfg(not(target_arch = "x86_64"))]
    let runs = false;
    if !runs {
        skip(&format!("this processor cannot run {name} code"));
    }
    runs
}

/// Whether this machine has an NVIDIA GPU. If it does not, this reports a skip.
pub fn has_gpu() -> bool {
    // Asking the runtime would turn a fault in its probing into a skip.
    let found = std::path::Path::new("/dev/nvidiactl").exists();
    if !found {
        skip("there is no NVIDIA GPU");
    }
    found
}

/// Whether the board runtime that `emulated:NAME` needs is built. If it is not, this reports a skip.
pub fn has_runtime(name: &str) -> bool {
    let target = target::built_in().iter().find(|target| target.name == name);
    let folder = Layout::containing(&product::library())
        .runtime_folder(target.expect("the target is built in"))
        .expect("the target is a processor");
    let built = folder.join(AGENT).exists();
    if !built {
        skip(&format!("{name} needs a runtime in {}", folder.display()));
    }
    built
}

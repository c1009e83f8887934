//! piglit's tests of the API and a sample of its kernels, on the host and on the ARM runtime.

use std::path::{Path, PathBuf};
use std::process::Command;

use crosscl_tests::{Setup, has_program, product};

/// Calls, control flow, private memory, atomics, conversions and builtins with a second result.
const KERNELS: [&str; 12] = [
    "execute/atomic_int64_cmpxchg-*",
    "execute/builtin@builtin-float-frexp-*",
    "execute/builtin@builtin-long-mad_sat-*",
    "execute/calls*",
    "execute/float-convert_long",
    "execute/gegl-*",
    "execute/get-*",
    "execute/local-memory",
    "execute/program-scope-arrays",
    "execute/scalar-arithmetic-*long",
    "execute/switch-case",
    "execute/v?i32-stack*",
];

/// Downloads piglit for a Debian architecture, unless that has been done.
fn unpacked(architecture: &str) -> PathBuf {
    let mut script = Command::new(product::repository().join("ci/piglit"));
    let output = script.arg(architecture).output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{errors}");
    PathBuf::from(String::from_utf8(output.stdout).unwrap().trim_end())
}

fn check(setup: &Setup, architecture: &str, library: &Path, arguments: &[&str]) {
    let results = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("piglit-{architecture}"));
    let mut runner = setup.command(product::repository().join("tests/suites/run.py"));
    runner.arg("piglit").arg(unpacked(architecture));
    runner.arg("--library").arg(library);
    runner.arg("--results").arg(results).args(arguments);
    let output = runner.args(KERNELS).output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{report}{errors}");
}

#[test]
fn on_the_host() {
    if has_program("apt-get") {
        let groups = ["api", "custom", "build"];
        check(&Setup::new(), "amd64", &product::library(), &groups);
    }
}

#[test]
fn on_the_arm_runtime() {
    if !has_program("apt-get") || !has_program("qemu-arm-static") {
        return;
    }
    let runtimes = product::profile_folder().join("../lib/crosscl/runtimes");
    let library = runtimes.join("arm-linux-gnueabihf/libcrosscl.so.1");
    let compiler = format!("'{}' serve", product::cli().display());
    let setup = Setup::new().env("CROSSCL_COMPILER", compiler);
    let emulator = "--emulator=qemu-arm-static -L /usr/arm-linux-gnueabihf -cpu cortex-a9";
    check(&setup, "armhf", &library, &[emulator, "api", "custom"]);
}

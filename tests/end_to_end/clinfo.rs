//! `clinfo`, which makes nearly every query, on this machine and as Debian builds it for armhf.

use std::path::PathBuf;
use std::process::Command;

use crosscl_abi::layout::{LIBRARY, Layout, RUNTIMES};
use crosscl_tests::{Setup, has_program, has_runtime, product};

/// Runs `clinfo` for its full report, and then for the raw one, which it returns.
fn report(mut clinfo: Command) -> String {
    let mut run = |arguments: &[&str]| {
        let output = clinfo.args(arguments).output().expect("clinfo starts");
        assert!(output.status.success(), "{output:?}");
        assert!(output.stderr.is_empty(), "{output:?}");
        let text = String::from_utf8(output.stdout).expect("the report is text");
        // A failed query is printed in place of its answer, as `<WHAT : error CODE>`.
        let failed = |line: &&str| line.contains(": error ") || line.contains("size mismatch");
        assert_eq!(text.lines().find(failed), None, "{text}");
        text
    };
    assert!(run(&[]).contains("crosscl"));
    run(&["--raw"])
}

#[track_caller]
fn value<'a>(report: &'a str, query: &str) -> &'a str {
    let found = report
        .lines()
        .find_map(|line| line.split_once(&format!(" {query} ")));
    found
        .unwrap_or_else(|| panic!("no {query} in {report}"))
        .1
        .trim()
}

#[test]
fn reports_the_cpu() {
    if !has_program("clinfo") {
        return;
    }
    let setup = Setup::new();
    let report = report(setup.command("clinfo"));
    assert_eq!(value(&report, "CL_DEVICE_TYPE"), "CL_DEVICE_TYPE_CPU");
    assert_eq!(value(&report, "CL_DEVICE_ADDRESS_BITS"), "64");
    assert_eq!(value(&report, "CL_DEVICE_COMPILER_AVAILABLE"), "CL_TRUE");
    // It builds a kernel to ask this.
    let multiple = value(&report, "CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE");
    assert!(multiple.parse::<u32>().unwrap() > 1);
}

#[test]
fn reports_an_emulated_device() {
    if !(has_program("clinfo") && has_program("qemu-arm-static") && has_runtime("cortex-a9")) {
        return;
    }
    let setup = Setup::new().devices("emulated:cortex-a9");
    let report = report(setup.command("clinfo"));
    assert_eq!(value(&report, "CL_DEVICE_ADDRESS_BITS"), "32");
}

#[test]
fn the_armhf_build_reports_a_32_bit_board() {
    if !(has_program("apt-get") && has_program("qemu-arm-static") && has_runtime("cortex-a9")) {
        return;
    }
    let mut unpack = Command::new(product::repository().join("ci/unpack"));
    unpack.args(["armhf", "clinfo", "ocl-icd-libopencl1"]);
    let made = unpack.output().unwrap();
    assert!(made.status.success(), "{made:?}");
    let root = PathBuf::from(String::from_utf8(made.stdout).unwrap().trim_end());
    let runtimes = Layout::containing(&product::library())
        .prefix
        .join(RUNTIMES);
    let library = runtimes.join("arm-linux-gnueabihf").join(LIBRARY);

    let served = format!("'{}' serve", product::cli().display());
    for (compiler, profile) in [("none", "EMBEDDED_PROFILE"), (&served, "FULL_PROFILE")] {
        let setup = Setup::new().env("CROSSCL_COMPILER", compiler);
        let setup = setup.env("OCL_ICD_VENDORS", &library);
        let mut qemu = setup.command("qemu-arm-static");
        qemu.args(["-cpu", "cortex-a9", "-L", "/usr/arm-linux-gnueabihf"]);
        qemu.env("LD_LIBRARY_PATH", root.join("usr/lib/arm-linux-gnueabihf"));
        qemu.arg(root.join("usr/bin/clinfo"));
        let report = report(qemu);
        assert_eq!(value(&report, "CL_DEVICE_ADDRESS_BITS"), "32");
        assert_eq!(value(&report, "CL_DEVICE_PROFILE"), profile);
        assert!(!value(&report, "CL_DEVICE_SINGLE_FP_CONFIG").contains("CL_FP_DENORM"));
    }
}

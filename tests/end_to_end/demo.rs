//! What `make demo` runs.

use crosscl_tests::{Setup, has_program, has_runtime, product};

#[test]
fn the_example_is_right_on_the_host_and_on_arm() {
    if !(has_program("qemu-arm-static") && has_runtime("cortex-a9")) {
        return;
    }
    let setup = Setup::new();
    let mut demo = setup.command(product::repository().join("ci/demo"));
    demo.arg(product::library().parent().unwrap());
    let output = demo
        .env("CARGO_TARGET_DIR", setup.folder())
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    let printed = String::from_utf8(output.stdout).unwrap();
    for bits in ["64-bit", "32-bit"] {
        let is_verdict = |line: &str| line.contains(bits) && line.ends_with(", right");
        assert!(printed.lines().any(is_verdict), "{printed}");
    }
    assert!(printed.contains("nvptx64"), "{printed}");
}

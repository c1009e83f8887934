//! Whatever happens to the compiler, the application gets a failed build and can build again.

use std::fs;

use crosscl_tests::opencl3::error_codes::CL_BUILD_PROGRAM_FAILURE;
use crosscl_tests::{Device, Setup, product};
use rustix::process::{Pid, Resource, Rlimit, Signal, getpid, kill_process, prlimit};

use super::{ADD, check_adding, freeze, noted_pids, noting_its_pid, quoted, wait_for_end_of};

fn setup() -> Setup {
    let command = noting_its_pid(&format!("{} serve", quoted(&product::cli())));
    Setup::new()
        .devices("cpu:variants=off")
        .env("CROSSCL_COMPILER", command)
}

/// A device that has built a program, and the compiler that now waits for the next.
fn device_and_compiler() -> (Device, Pid) {
    let device = Device::first();
    check_adding(&device, 1);
    (device, noted_pids(".").pop().unwrap())
}

#[track_caller]
fn check_failure(device: &Device, source: &str, reason: &str) {
    let error = device.try_build(source, "-DAMOUNT=0").unwrap_err();
    assert_eq!(error.code.0, CL_BUILD_PROGRAM_FAILURE);
    assert!(error.log.contains(reason), "{}", error.log);
}

#[test]
fn a_compiler_that_is_killed_between_builds_is_replaced() {
    setup().run(|| {
        let (device, compiler) = device_and_compiler();
        check_adding(&device, 2);
        assert_eq!(noted_pids("."), [compiler]);
        kill_process(compiler, Signal::KILL).unwrap();
        check_adding(&device, 3);
    });
}

#[test]
fn a_crash_fails_one_build() {
    setup().run(|| {
        let device = Device::first();
        check_failure(
            &device,
            "#pragma clang __debug crash\n",
            "the compiler failed",
        );
        check_adding(&device, 2);
    });
}

#[test]
fn a_hang_fails_one_build() {
    let setup = setup();
    setup.run(|| check_adding(&Device::first(), 1));
    setup.env("CROSSCL_TIMEOUT", "5").run(|| {
        let (device, compiler) = device_and_compiler();
        freeze(compiler);
        check_failure(&device, ADD, "was silent for 5 s");
        wait_for_end_of(compiler);
        check_adding(&device, 2);
    });
}

#[test]
fn running_out_of_memory_fails_one_build() {
    let script = "echo $$ >> pids; [ ! -e scarce ] || ulimit -v 100000; exec \"$0\" serve";
    let command = format!("sh -c '{script}' {}", quoted(&product::cli()));
    setup().env("CROSSCL_COMPILER", command).run(|| {
        let (device, compiler) = device_and_compiler();
        // Neither the running compiler nor its replacement can have more.
        let nothing = Rlimit {
            current: Some(1),
            maximum: Some(1),
        };
        prlimit(Some(compiler), Resource::Data, nothing).unwrap();
        fs::write("scarce", "").unwrap();
        let large = format!("constant int table[] = {{{}}};", "1,".repeat(1 << 20));
        check_failure(&device, &large, "the compiler failed");
        fs::remove_file("scarce").unwrap();
        check_adding(&device, 2);
    });
}

#[test]
fn a_command_that_is_no_compiler_is_named() {
    for (command, reason) in [
        ("no-such-compiler", "No such file"),
        ("echo Welcome to staging", "Welcome"),
    ] {
        Setup::new()
            .env("CROSSCL_COMPILER", command)
            .call(&reason.to_owned(), |reason| {
                check_failure(&Device::first(), ADD, &reason);
            });
    }
}

#[test]
fn even_a_stopped_compiler_ends_with_a_killed_application() {
    let setup = setup();
    let outcome = setup.try_call(&(), |()| {
        let (_device, compiler) = device_and_compiler();
        freeze(compiler);
        kill_process(getpid(), Signal::KILL).unwrap();
    });
    assert!(outcome.unwrap_err().cause.contains("SIGKILL"));
    wait_for_end_of(noted_pids(setup.folder())[0]);
}

#[test]
fn the_compiler_holds_none_of_the_applications_files() {
    setup().run(|| {
        let _inheritable = rustix::io::dup(fs::File::create("inheritable").unwrap()).unwrap();
        let (_device, compiler) = device_and_compiler();
        for link in fs::read_dir(format!("/proc/{}/fd", compiler.as_raw_nonzero())).unwrap() {
            let file = fs::read_link(link.unwrap().path()).unwrap();
            let kinds = ["socket:", "pipe:", "/memfd:crosscl"];
            assert!(
                kinds
                    .iter()
                    .any(|kind| file.to_string_lossy().starts_with(kind)),
                "{file:?}"
            );
        }
    });
}

//! The harness itself: a failure in a child process must fail the test.

use std::time::Duration;
use std::{process, thread};

use crosscl_tests::{Argument, Range, Setup, on_cpu};

#[test]
fn a_kernel_runs_through_the_loader() {
    on_cpu(|device| {
        let source = "kernel void add(global int *d, int n) { d[get_global_id(0)] += n; }";
        let program = device.build(source, "");
        let data = device.buffer(&[1, 2, 3]);
        let arguments = [Argument::buffer(&data), Argument::value(10)];
        device.launch(&program, "add", &Range::new(&[3]), &arguments);
        assert_eq!(device.read(&data), [11, 12, 13]);
    });
}

#[test]
fn a_child_returns_its_result_and_output() {
    let finished = Setup::new().call(&20, |number: i32| {
        println!("doubling");
        2 * number
    });
    assert_eq!((finished.result, &*finished.stdout), (40, "doubling\n"));
}

#[test]
fn a_child_that_panics_exits_or_hangs_is_a_failure() {
    let setup = Setup::new();
    let panicked = setup.try_call::<_, ()>(&(), |()| panic!("on purpose"));
    assert!(panicked.unwrap_err().stderr.contains("on purpose"));
    assert!(setup.try_call::<_, ()>(&(), |()| process::exit(0)).is_err());

    let impatient = setup.time_limit(Duration::from_millis(50));
    let hung = impatient.try_call(&(), |()| thread::sleep(Duration::MAX));
    assert!(hung.unwrap_err().cause.contains("stopped"));
}

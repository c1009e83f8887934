//! Generic pointers, program variables, atomics on reals and shared virtual memory.

mod atomics;
mod generic;
mod shared;
mod variables;

use crosscl_tests::{Device, Setup, has_gpu};

const LANGUAGE: &str = "-cl-std=CL3.0";

/// Runs `body` on a device of this kind, in general code and then in variants.
#[track_caller]
fn in_both_modes(kind: &str, body: impl Fn(&Device) + Copy) {
    let mut setup = Setup::new();
    for policy in ["off", "eager"] {
        setup = setup.devices(&format!("{kind}:variants={policy}"));
        setup.run(move || body(&Device::first()));
    }
}

#[track_caller]
fn everywhere(body: impl Fn(&Device) + Copy) {
    crate::faults::everywhere(body);
    if has_gpu() {
        in_both_modes("cuda", body);
    }
}

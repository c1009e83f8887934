//! Kinds of fault that users of OpenCL implementations have met, on the host and on emulated ARM.

mod arguments;
mod barriers;
mod events;
mod numbers;
mod programs;

use bytemuck::Pod;
use crosscl_tests::opencl3::program::Program;
use crosscl_tests::{Argument, Device, Range, Setup, has_program, has_runtime};

/// The host with general code, the host with variants, and the boards that can be emulated.
fn devices() -> Vec<&'static str> {
    let mut devices = vec!["cpu:variants=off", "cpu:variants=eager"];
    if has_program("qemu-arm-static") && has_runtime("cortex-a9") {
        devices.push("emulated:cortex-a9:variants=off");
    }
    if has_program("qemu-aarch64-static") && has_runtime("aarch64") {
        devices.push("emulated:aarch64:variants=off");
    }
    devices
}

/// Runs `body` on each of the [`devices`].
#[track_caller]
pub fn everywhere(body: impl Fn(&Device) + Copy) {
    // They share a cache, in which the first leaves what the second would build.
    let mut setup = Setup::new();
    for device in devices() {
        setup = setup.devices(device);
        setup.run(move || body(&Device::first()));
    }
}

/// Runs a kernel whose first argument is a buffer that starts as `data`, and returns its contents.
#[track_caller]
pub fn apply<T: Pod>(
    device: &Device,
    (program, name): (&Program, &str),
    range: &Range,
    data: &[T],
    others: &[Argument],
) -> Vec<T> {
    let buffer = device.buffer(data);
    let arguments = [&[Argument::buffer(&buffer)], others].concat();
    device.launch(program, name, range, &arguments);
    device.read(&buffer)
}

/// `count` groups of `size` items each.
pub fn groups(count: usize, size: usize) -> Range {
    Range::new(&[count * size]).local(&[size])
}

/// Numbers without a pattern that a wrong kernel could match by chance.
fn noise(count: usize) -> Vec<u32> {
    let mut random = fastrand::Rng::with_seed(count as u64);
    (0..count).map(|_| random.u32(..10_000)).collect()
}

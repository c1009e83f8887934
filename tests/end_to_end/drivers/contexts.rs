//! One context of unlike devices.

use std::ptr;

use crosscl_tests::opencl3::command_queue::CommandQueue;
use crosscl_tests::opencl3::context::Context;
use crosscl_tests::opencl3::device::{self, CL_DEVICE_TYPE_ALL};
use crosscl_tests::opencl3::event::Event;
use crosscl_tests::opencl3::platform::get_platforms;
use crosscl_tests::opencl3::program::Program;
use crosscl_tests::{Argument, Device, Range, Setup, has_gpu, has_runtime};

use super::{ADD, agent, quoted};

/// Every device, each with a queue in the same context, and a program that is built for all.
fn in_one_context(source: &str) -> (Vec<Device>, Program) {
    let ids = get_platforms().unwrap()[0]
        .get_devices(CL_DEVICE_TYPE_ALL)
        .unwrap();
    let context = Context::from_devices(&ids, &[], None, ptr::null_mut()).unwrap();
    let program = Program::create_and_build_from_source(&context, source, "-DAMOUNT=1").unwrap();
    let member = |&id| {
        // SAFETY: The device is in the context.
        let queue = unsafe { CommandQueue::create_with_properties(&context, id, 0, 0) }.unwrap();
        // SAFETY: The new owner of the context releases it once.
        unsafe { crosscl_tests::opencl3::context::context::retain_context(context.get()) }.unwrap();
        Device {
            queue,
            context: Context::new(context.get(), &ids),
            device: device::Device::new(id),
        }
    };
    (ids.iter().map(member).collect(), program)
}

#[test]
fn a_buffer_passes_through_the_cpu_an_arm_and_a_gpu() {
    let mut entries = vec!["cpu"];
    entries.extend(has_runtime("cortex-a9").then_some("emulated:cortex-a9"));
    entries.extend(has_gpu().then_some("cuda"));
    entries.extend(["cpu:threads=1", "cpu"]);
    Setup::new()
        .devices(&entries.join(","))
        .call(&entries.len(), |least| {
            let source = "kernel void mix(global uint *d) {
            d[get_global_id(0)] = d[get_global_id(0)] * 31 + sizeof(size_t);
        }";
            let (devices, program) = in_one_context(source);
            assert!(devices.len() >= least);
            let mut expected: Vec<u32> = (0..100_001).collect();
            let data = devices[0].buffer(&expected);
            let kernel = devices[0].kernel(&program, "mix", &[Argument::buffer(&data)]);
            let mut last: Option<Event> = None;
            for device in devices.iter().chain(&devices) {
                let after = Vec::from_iter(last.as_ref().map(Event::get));
                last = Some(
                    device
                        .enqueue(&kernel, &Range::new(&[expected.len()]), &after)
                        .unwrap(),
                );
                let word = device.device.address_bits().unwrap() / 8;
                expected
                    .iter_mut()
                    .for_each(|value| *value = value.wrapping_mul(31).wrapping_add(word));
            }
            last.unwrap().wait().unwrap();
            assert!(devices.iter().all(|device| device.read(&data) == expected));
        });
}

#[test]
fn only_stale_bytes_migrate() {
    let entries = format!("cpu,remote:{}", quoted(&agent()));
    let finished = Setup::new()
        .devices(&entries)
        .env("CROSSCL_LOG", "1")
        .run(|| {
            let (devices, program) = in_one_context(ADD);
            let whole = devices[0].buffer(&[0; 2048]);
            // SAFETY: Each half lies within the buffer.
            let halves =
                [0, 1024].map(|start| unsafe { whole.create_sub_buffer(0, start, 1024) }.unwrap());
            for _ in 0..3 {
                for (device, half) in devices.iter().zip(&halves) {
                    device.launch(
                        &program,
                        "add",
                        &Range::new(&[1024]),
                        &[Argument::buffer(half)],
                    );
                }
            }
            for _ in 0..2 {
                assert_eq!(devices[0].read(&whole), [3; 2048]);
            }
        });
    let moves = finished
        .stderr
        .lines()
        .filter_map(|line| Some(line.split_once("migrating ")?.1));
    let expected = ["HostToDevice", "DeviceToHost"]
        .map(|way| format!("bytes 4096..8192 of a buffer: {way}, device 1"));
    assert_eq!(moves.collect::<Vec<_>>(), expected);
}

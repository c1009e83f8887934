//! NVIDIA GPUs. Without one, these tests are skipped; `ptx.rs` needs none.

use std::ptr;

use crosscl_tests::opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use crosscl_tests::opencl3::context::Context;
use crosscl_tests::opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR};
use crosscl_tests::opencl3::program::Program;
use crosscl_tests::opencl3::types::CL_BLOCKING;
use crosscl_tests::{Argument, Device, Range, Setup, has_gpu};

const SOURCE: &str = include_str!("../kernels/gpu.cl");
const OPTIONS: &str = "-cl-std=CL3.0";

/// Runs `body` on the general code, and then on a variant for every launch.
#[track_caller]
fn on_gpu(body: impl Fn(&Device) + Copy) {
    if has_gpu() {
        for devices in ["cuda:variants=off", "cuda:variants=eager"] {
            Setup::new()
                .devices(devices)
                .run(move || body(&Device::first()));
        }
    }
}

#[test]
fn every_work_item_runs_once_in_any_range() {
    on_gpu(|device| {
        let program = device.build(SOURCE, OPTIONS);
        let ranges = [
            Range::new(&[20_000_003, 1, 1]).offset(&[7, 0, 0]),
            Range::new(&[3, 140_000, 2])
                .local(&[3, 2, 1])
                .offset(&[1, 2, 3]),
            Range::new(&[1, 1, 4_300_000])
                .local(&[1, 1, 1])
                .offset(&[0; 3]),
            Range::new(&[37, 11, 5])
                .local(&[16, 4, 2])
                .offset(&[0, 9, 0]),
        ];
        for range in &ranges {
            let ids = |axis: usize| range.offset[axis]..range.offset[axis] + range.global[axis];
            let rows = ids(2).flat_map(|z| ids(1).map(move |y| 1 + 3 * y + 5 * z));
            let expected: Vec<u32> = rows
                .flat_map(|row| ids(0).map(move |x| (row + x) as u32))
                .collect();
            for name in ["visit_without_groups", "visit_in_groups"] {
                let visits = device.buffer(&vec![0u32; expected.len()]);
                device.launch(&program, name, range, &[Argument::buffer(&visits)]);
                assert!(device.read(&visits) == expected, "{name} over {range:?}");
            }
        }
    });
}

#[test]
fn local_constant_struct_and_vector_arguments_work_together() {
    on_gpu(|device| {
        let program = device.build(SOURCE, OPTIONS);
        let (first, second) = (device.buffer(&[0, 1000]), device.buffer(&[0, 2000]));
        let table = [10, 20, 30, 40, 50, 60];
        let settings: [i32; 12] = [
            2,
            0,
            0,
            0,
            0,
            0,
            0,
            7,
            10 | 20 << 16,
            30 | 40 << 16,
            50 | 60 << 16,
            0,
        ];
        for size in [5, 64, 33] {
            let out = device.buffer(&vec![0i32; 2 * size]);
            let arguments = [
                Argument::Local(size),
                Argument::buffer(&first),
                Argument::value(settings),
                Argument::Local(4 * size),
                Argument::buffer(&second),
                Argument::value([0i8, 0, -3, 0]),
                Argument::buffer(&out),
            ];
            device.launch(
                &program,
                "arguments",
                &Range::new(&[2 * size]).local(&[size]),
                &arguments,
            );
            let value =
                |item: usize| item as i32 + [1000, 2000, 200][item % 3] + table[item % 6] + 11;
            let group: Vec<i32> = (0..size).rev().map(value).collect();
            assert_eq!(device.read(&out), group.repeat(2));
        }
    });
}

#[test]
fn atomics_count_every_work_item() {
    on_gpu(|device| {
        let program = device.build(SOURCE, OPTIONS);
        let (counts, total) = (device.buffer(&[0u32; 2]), device.buffer(&[0u64]));
        let arguments = [Argument::buffer(&counts), Argument::buffer(&total)];
        device.launch(
            &program,
            "count",
            &Range::new(&[9600]).local(&[96]),
            &arguments,
        );
        assert_eq!(device.read(&counts), [96, 19200]);
        assert_eq!(device.read(&total), [(9600 * 9599 / 2) << 32]);
    });
}

/// Large launches of these kernels run as bundles, with a rest that no bundle covers.
#[test]
fn bundles_give_the_bits_of_general_code() {
    if !has_gpu() {
        return;
    }
    let run = |(): ()| {
        let device = Device::first();
        let program = device.build(include_str!("../kernels/bundles.cl"), "");
        let (width, height) = (1072usize, 1040usize);
        let scrambled = (0..(width * height) as u32).map(|it| it.wrapping_mul(2654435761) >> 9);
        let input = device.buffer(&scrambled.collect::<Vec<u32>>());
        let (line, plane) = (
            || Range::new(&[width * height]),
            || Range::new(&[width, height]),
        );
        let launches = [
            ("guarded", line().offset(&[5])),
            ("guarded", line().local(&[80])),
            ("stencil", plane()),
            ("turned", plane()),
            ("turned", Range::new(&[width / 4, 4 * height])),
            ("product", plane()),
            ("tiled_product", plane().local(&[16, 16])),
            ("sorted_sums", line().local(&[256])),
        ];
        let digests = launches.map(|(name, range)| {
            let output = device.buffer(&vec![0u32; width * height]);
            let mut arguments = vec![
                Argument::buffer(&input),
                Argument::buffer(&output),
                Argument::value(width as i32),
                Argument::value(height as i32),
            ];
            if name == "sorted_sums" {
                arguments.push(Argument::Local(4 * 257));
            }
            device.launch(&program, name, &range, &arguments);
            let mix = |digest: u64, it: u32| digest.wrapping_mul(0x100_0000_01b3) ^ u64::from(it);
            device.read(&output).into_iter().fold(0, mix)
        });
        assert!(!digests.contains(&0));
        digests
    };
    let [general, bundled] = ["cuda:variants=off", "cuda:variants=eager"].map(|devices| {
        Setup::new()
            .devices(devices)
            .env("CROSSCL_LOG", "1")
            .call(&(), run)
    });
    assert_eq!(bundled.result, general.result);
    let count = bundled.stderr.matches("in step").count();
    assert!(count >= 6, "{}", bundled.stderr);
}

#[test]
fn kernels_print() {
    if !has_gpu() {
        return;
    }
    let finished = Setup::new().devices("cuda").run(|| {
        let device = Device::first();
        let program = device.build(SOURCE, OPTIONS);
        for number in [5, 6] {
            device.launch(
                &program,
                "print",
                &Range::new(&[1]),
                &[Argument::value(number)],
            );
        }
    });
    assert!(
        finished
            .stdout
            .contains("5 1.25 1,-2 text\n6 1.50 1,-2 text\n"),
        "{}",
        finished.stdout
    );
}

#[test]
fn inline_ptx_runs_and_its_errors_reach_the_log() {
    on_gpu(|device| {
        let source = r#"kernel void k(global uint *out) {
            uint lane;
            float converted;
            asm("INSTRUCTION %0, %%laneid;" : "=r"(lane));
            asm("cvt.rn.f32.u64 %0, %1;" : "=f"(converted) : "l"((ulong)lane));
            out[get_global_id(0)] = converted;
        }"#;
        let program = device.build(&source.replace("INSTRUCTION", "mov.u32"), "");
        let out = device.buffer(&[0u32; 64]);
        device.launch(
            &program,
            "k",
            &Range::new(&[64]).local(&[64]),
            &[Argument::buffer(&out)],
        );
        assert_eq!(
            device.read(&out),
            (0..64).map(|item| item % 32).collect::<Vec<_>>()
        );

        let error = device
            .try_build(&source.replace("INSTRUCTION", "nonsense"), "")
            .unwrap_err();
        assert!(error.log.contains("nonsense"), "{}", error.log);
    });
}

#[test]
fn plain_ptx_is_a_program_binary() {
    const PTX: &str = "
        .version 6.3
        .target sm_50
        .address_size 64
        .visible .entry swap(.param .u64 .ptr .global data, .param .u64 .ptr .shared scratch,
                             .param .u32 step) {
            .reg .u32 %r<3>;
            .reg .u64 %rd<5>;
            ld.param.u64 %rd0, [data];
            ld.param.u64 %rd1, [scratch];
            ld.param.u32 %r0, [step];
            mov.u32 %r1, %tid.x;
            mad.wide.u32 %rd2, %r1, 4, %rd0;
            mad.wide.u32 %rd3, %r1, 4, %rd1;
            ld.global.u32 %r2, [%rd2];
            st.shared.u32 [%rd3], %r2;
            bar.sync 0;
            xor.b64 %rd4, %rd3, 4;
            ld.shared.u32 %r2, [%rd4];
            add.u32 %r2, %r2, %r0;
            st.global.u32 [%rd2], %r2;
            ret;
        }";
    on_gpu(|device| {
        let program = device.try_build_binary(PTX.as_bytes()).unwrap();
        let data = device.buffer(&[1, 2, 3, 4]);
        let arguments = [
            Argument::buffer(&data),
            Argument::Local(16),
            Argument::value(10),
        ];
        device.launch(&program, "swap", &Range::new(&[4]).local(&[4]), &arguments);
        assert_eq!(device.read(&data), [12, 11, 14, 13]);
    });
}

#[test]
fn large_transfers_and_wide_fills_keep_every_byte() {
    on_gpu(|device| {
        let mut expected: Vec<[u32; 4]> =
            (0..3_000_001).map(|index| [index, 1, !index, 2]).collect();
        let mut buffer = device.buffer(&expected);
        assert!(device.read(&buffer) == expected);

        let pattern = [[5, 6, 7, 8]];
        // SAFETY: the range is inside the buffer, and the call copies the pattern.
        unsafe {
            device
                .queue
                .enqueue_fill_buffer(&mut buffer, &pattern, 16, 16 * 70_001, &[])
        }
        .unwrap();
        expected[1..70_002].fill(pattern[0]);
        assert!(device.read(&buffer) == expected);
    });
}

#[test]
fn profiling_times_the_kernel_on_the_device() {
    on_gpu(|device| {
        let timed = Device {
            queue: CommandQueue::create_default(&device.context, CL_QUEUE_PROFILING_ENABLE)
                .unwrap(),
            ..Device::first()
        };
        let program = device.build(SOURCE, OPTIONS);
        let visits = device.buffer(&vec![0u32; 1 << 20]);
        let kernel = device.kernel(
            &program,
            "visit_without_groups",
            &[Argument::buffer(&visits)],
        );
        let event = timed
            .enqueue(&kernel, &Range::new(&[1 << 20]), &[])
            .unwrap();
        event.wait().unwrap();
        assert!(event.profiling_command_start().unwrap() < event.profiling_command_end().unwrap());
    });
}

#[test]
fn a_fault_fails_the_event_and_all_later_work() {
    if !has_gpu() {
        return;
    }
    Setup::new().devices("cuda").run(|| {
        let source = "kernel void k(global int *out, long step) { out[step] = 1; }";
        let device = Device::first();
        let (program, out) = (device.build(source, ""), device.buffer(&[0]));
        let succeeds = |step: i64| {
            let arguments = [Argument::buffer(&out), Argument::value(step)];
            let kernel = device.kernel(&program, "k", &arguments);
            let event = device.enqueue(&kernel, &Range::new(&[1]), &[]);
            event.and_then(|event| event.wait()).is_ok()
        };
        assert_eq!([0, 1 << 44, 0].map(succeeds), [true, false, false]);
    });
}

/// It runs without a GPU too, on the other two devices.
#[test]
fn a_buffer_passes_through_unlike_devices_in_one_context() {
    let devices = if has_gpu() {
        "cpu,emulated:cortex-a9,cuda"
    } else {
        "cpu,emulated:cortex-a9"
    };
    Setup::new()
        .devices(devices)
        .call(&devices.split(',').count(), |count| {
            let all = Device::all();
            let ids: Vec<_> = all.iter().map(|it| it.device.id()).collect();
            assert_eq!(ids.len(), count);
            let context = Context::from_devices(&ids, &[], None, ptr::null_mut()).unwrap();
            let source = "kernel void k(global uint *data) {
            data[get_global_id(0)] = data[get_global_id(0)] * 10 + sizeof(size_t);
        }";
            let program = Program::create_and_build_from_source(&context, source, "").unwrap();
            let mut data: Vec<u32> = (0..1000).collect();
            let mut expected = data.clone();
            // SAFETY: with this flag the call only reads `data`, and only until it returns.
            let buffer = unsafe {
                Buffer::<u32>::create(
                    &context,
                    CL_MEM_COPY_HOST_PTR,
                    data.len(),
                    data.as_mut_ptr().cast(),
                )
            }
            .unwrap();
            let kernel = all[0].kernel(&program, "k", &[Argument::buffer(&buffer)]);

            let (mut steps, mut events, mut after) = (Vec::new(), Vec::new(), Vec::new());
            for device in all.into_iter() {
                // SAFETY: the device belongs to the context.
                let queue = unsafe {
                    CommandQueue::create_with_properties(&context, device.device.id(), 0, 0)
                };
                let step = Device {
                    queue: queue.unwrap(),
                    ..device
                };
                let event = step
                    .enqueue(&kernel, &Range::new(&[data.len()]), &after)
                    .unwrap();
                let word = step.device.address_bits().unwrap() / 8;
                expected
                    .iter_mut()
                    .for_each(|value| *value = *value * 10 + word);
                after = vec![event.get()];
                events.push(event);
                steps.push(step);
            }
            // SAFETY: the read blocks, so `data` outlives it.
            unsafe {
                steps[0]
                    .queue
                    .enqueue_read_buffer(&buffer, CL_BLOCKING, 0, &mut data, &after)
            }
            .unwrap();
            assert_eq!(data, expected);
        });
}

//! Devices behind an agent: emulated ones, and the link itself.

use crosscl_tests::{Argument, Device, Range, Setup, has_runtime};
use rustix::process::{Signal, kill_process};

use super::{
    ADD, agent, check_adding, freeze, noted_pids, noting_its_pid, quoted, wait_for_end_of,
};

const ARGUMENTS: &str = "
typedef struct { char c; struct { short s; long l; } inner; float4 v; } Outer;
kernel void k(char a, global long *out, long b, global int *none, double c, local int *shared,
              int3 d, Outer e, constant uchar *bytes) {
    shared[get_local_id(0)] = bytes[get_local_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    long all[] = {a, b, none == 0, c * 4, d.z, e.c, e.inner.s, e.inner.l, e.v.w, shared[0], sizeof(size_t)};
    out[get_global_id(0)] = all[get_global_id(0)];
    if (get_global_id(0) == 0) printf(\"%ld %.2f %s\\n\", b, c, \"printed\");
}";

fn check_arguments(device: &Device) {
    let mut outer = vec![0; 48];
    outer[0] = 9;
    outer[8..10].copy_from_slice(&(-300_i16).to_le_bytes());
    outer[16..24].copy_from_slice(&(3_i64 << 33).to_le_bytes());
    outer[44..].copy_from_slice(&12_f32.to_le_bytes());
    let (out, bytes) = (device.buffer(&[0_i64; 11]), device.buffer(&[200_u8; 11]));
    let arguments = [
        Argument::value(-5_i8),
        Argument::buffer(&out),
        Argument::value(1_i64 << 40),
        Argument::value(0_usize),
        Argument::value(2.25_f64),
        Argument::Local(44),
        Argument::value([1, 2, 3, 0]),
        Argument::Bytes(outer),
        Argument::buffer(&bytes),
    ];
    let range = Range::new(&[11]).local(&[11]);
    device.launch(&device.build(ARGUMENTS, ""), "k", &range, &arguments);
    let word = i64::from(device.device.address_bits().unwrap() / 8);
    let expected = [-5, 1 << 40, 1, 9, 3, 9, -300, 3 << 33, 12, 200, word];
    assert_eq!(device.read(&out), expected);
}

/// More commands than an agent takes at once, on a buffer of several pieces.
fn check_pipeline(device: &Device) {
    let start: Vec<i32> = (0..200_001).collect();
    let data = device.buffer(&start);
    let kernel = device.kernel(
        &device.build(ADD, "-DAMOUNT=1"),
        "add",
        &[Argument::buffer(&data)],
    );
    for _ in 0..200 {
        device.enqueue(&kernel, &Range::new(&[10]), &[]).unwrap();
    }
    assert!(
        device
            .read(&data)
            .into_iter()
            .eq((200..210).chain(10..200_001))
    );
}

/// Puts the first device through its paces, and gives its address bits.
pub fn check_device(setup: &Setup) -> u32 {
    let finished = setup.call(&(), |()| {
        let device = Device::first();
        check_arguments(&device);
        check_pipeline(&device);
        device.device.address_bits().unwrap()
    });
    assert_eq!(finished.stdout, "1099511627776 2.25 printed\n");
    finished.result
}

#[test]
fn emulated_devices_take_arguments_in_their_own_layout() {
    for (target, bits) in [("cortex-a9", 32), ("aarch64", 64)] {
        if has_runtime(target) {
            let setup = Setup::new().devices(&format!("emulated:{target}"));
            assert_eq!(check_device(&setup), bits);
        }
    }
}

fn local_agent() -> Setup {
    let command = noting_its_pid(&quoted(&agent()));
    Setup::new().devices(&format!("remote:variants=off:{command}"))
}

#[test]
fn an_agent_runs_only_while_a_context_uses_it() {
    local_agent().run(|| {
        for round in 1..=2 {
            let device = Device::first();
            check_adding(&device, 1);
            // The first agent only described the device.
            assert_eq!(noted_pids(".").len(), round + 1);
            drop(device);
            noted_pids(".").into_iter().for_each(wait_for_end_of);
        }
    });
}

/// Enqueues work, which shows that no command waits for a reply, and then loses the link.
fn lose_link(is_killed: bool) {
    let device = Device::first();
    let data = device.buffer(&[0]);
    let kernel = device.kernel(
        &device.build(ADD, "-DAMOUNT=1"),
        "add",
        &[Argument::buffer(&data)],
    );
    let agent = noted_pids(".").pop().unwrap();
    freeze(agent);
    let enqueue = |_| device.enqueue(&kernel, &Range::new(&[1]), &[]).unwrap();
    let events: Vec<_> = (0..100).map(enqueue).collect();
    if is_killed {
        kill_process(agent, Signal::KILL).unwrap();
    }
    for event in events {
        assert!(event.wait().is_err());
        assert!(event.command_execution_status().unwrap().0 < 0);
    }
    wait_for_end_of(agent);
    drop((kernel, data, device));
    // The device starts afresh once nothing holds the lost session.
    super::wait_until("the device works again", || {
        Device::first().try_build(ADD, "-DAMOUNT=1").is_ok()
    });
    check_adding(&Device::first(), 1);
}

#[test]
fn a_closed_link_fails_the_pending_events() {
    local_agent().run(|| lose_link(true));
}

#[test]
fn a_silent_link_fails_the_pending_events() {
    let setup = local_agent();
    setup.run(|| check_adding(&Device::first(), 1));
    setup.env("CROSSCL_TIMEOUT", "3").run(|| lose_link(false));
}

//! Commands that wait for user events, and callbacks that release them.

use std::ffi::c_void;
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::Duration;

use crosscl_tests::opencl3::event::{
    CL_COMPLETE, CL_SUBMITTED, Event, create_user_event, set_user_event_status,
};
use crosscl_tests::opencl3::types::{cl_event, cl_int};
use crosscl_tests::{Argument, Device, Range};

use super::everywhere;

const SOURCE: &str =
    "kernel void bump(global uint *d) { d[get_global_id(0)] += get_global_id(0) + 1; }";

/// What a callback does: it completes a user event, if it has one, and reports its status.
struct Reaction {
    opens: Option<cl_event>,
    report: Sender<cl_int>,
}

fn react_to(event: &Event, reaction: Reaction) {
    extern "C" fn callback(_: cl_event, status: cl_int, reaction: *mut c_void) {
        // SAFETY: `react_to` leaked the box for this callback, which runs once.
        let reaction = unsafe { Box::from_raw(reaction.cast::<Reaction>()) };
        reaction.report.send(status).unwrap();
        if let Some(gate) = reaction.opens {
            set_user_event_status(gate, CL_COMPLETE).unwrap();
        }
    }
    let reaction = Box::into_raw(Box::new(reaction)).cast();
    event.set_callback(CL_COMPLETE, callback, reaction).unwrap();
}

/// Queues three launches, each behind a gate that the callback of the one before opens. It then sets
/// the first gate to `status`, and returns what the callbacks saw and the buffer.
fn run_chain(device: &Device, status: cl_int) -> (Vec<cl_int>, Vec<u32>) {
    let program = device.build(SOURCE, "");
    let data = device.buffer(&[0_u32; 3]);
    let kernel = device.kernel(&program, "bump", &[Argument::buffer(&data)]);
    let gates = [(); 3].map(|()| Event::new(create_user_event(device.context.get()).unwrap()));
    let launch = |gate: &Event| {
        device
            .enqueue(&kernel, &Range::new(&[3]), &[gate.get()])
            .unwrap()
    };
    let launches = gates.each_ref().map(launch);
    let (report, reports) = mpsc::channel();
    for (n, launch) in launches.iter().enumerate() {
        let (opens, report) = (gates.get(n + 1).map(Event::get), report.clone());
        react_to(launch, Reaction { opens, report });
    }
    device.queue.flush().unwrap();

    thread::sleep(Duration::from_millis(100));
    assert!(launches[0].command_execution_status().unwrap().0 >= CL_SUBMITTED);
    assert!(reports.try_recv().is_err(), "a launch did not wait");
    set_user_event_status(gates[0].get(), status).unwrap();
    let seen = (0..3).map(|_| {
        reports
            .recv_timeout(Duration::from_secs(60))
            .expect("a callback")
    });
    (seen.collect(), device.read(&data))
}

#[test]
fn a_gated_kernel_waits_and_then_runs_once() {
    everywhere(|device| {
        assert_eq!(
            run_chain(device, CL_COMPLETE),
            (vec![CL_COMPLETE; 3], vec![3, 6, 9])
        )
    });
}

#[test]
fn a_kernel_behind_a_failed_gate_never_runs() {
    everywhere(|device| {
        let (seen, data) = run_chain(device, -1);
        assert!(seen[0] < 0, "{seen:?}");
        // OpenCL leaves it open whether later commands of the queue still run.
        let completed = seen.iter().filter(|&&status| status == CL_COMPLETE).count() as u32;
        assert_eq!(data, [completed, 2 * completed, 3 * completed]);
    });
}

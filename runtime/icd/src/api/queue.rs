//! Command queues, and the commands that only order others.

use std::sync::Arc;

use crosscl_core::queue::{Order, QueueFlags};
use crosscl_core::{Context, Device, Event, Queue, Result, ensure, error};
use crosscl_icd_macros::entry;
use opencl_sys::*;

use crate::boundary::{self, Answer, Events, In, List, Out, Raw, Ref};
use crate::boundary::{give_handle, reference_count, unknown_query};

#[entry(clCreateCommandQueue)]
fn create(
    context: Ref<Context>,
    device: Ref<Device>,
    bits: cl_command_queue_properties,
) -> Result<Arc<Queue>> {
    Queue::new(&context, &device, host_flags(bits)?, Vec::new())
}

#[entry(clCreateCommandQueueWithProperties)]
fn create_with_properties(
    context: Ref<Context>,
    device: Ref<Device>,
    properties: In<cl_queue_properties>,
) -> Result<Arc<Queue>> {
    let list = properties.property_list();
    let (mut bits, mut size) = (None, None);
    for &[key, value] in list.as_chunks().0 {
        let slot = match u32::try_from(key) {
            Ok(CL_QUEUE_PROPERTIES) => &mut bits,
            Ok(CL_QUEUE_SIZE) => &mut size,
            _ => return Err(error!(InvalidValue, "unknown property {key:#x}")),
        };
        ensure!(
            slot.replace(value).is_none(),
            InvalidValue,
            "property {key:#x} is given twice"
        );
    }
    let bits = bits.unwrap_or(0);
    let on_device = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    let optional = CL_QUEUE_ON_DEVICE_DEFAULT | CL_QUEUE_PROFILING_ENABLE;
    ensure!(
        bits & !optional != on_device,
        InvalidQueueProperties,
        "the device has no on-device queues"
    );
    ensure!(
        size.is_none(),
        InvalidValue,
        "only an on-device queue has a size"
    );
    Queue::new(&context, &device, host_flags(bits)?, list)
}

fn host_flags(bits: cl_command_queue_properties) -> Result<QueueFlags> {
    QueueFlags::from_bits(bits)
        .ok_or_else(|| error!(InvalidValue, "{bits:#x} are not a host queue's properties"))
}

#[entry(clRetainCommandQueue)]
fn retain(queue: Ref<Queue>) -> Result<()> {
    boundary::retain(queue)
}

#[entry(clReleaseCommandQueue)]
fn release(queue: Ref<Queue>) -> Result<()> {
    queue.flush();
    boundary::release(queue)
}

#[entry(clGetCommandQueueInfo)]
fn get_info(queue: Ref<Queue>, name: cl_command_queue_info) -> Result<Answer> {
    Ok(match name {
        CL_QUEUE_CONTEXT => queue.context().into(),
        CL_QUEUE_DEVICE => queue.device().into(),
        CL_QUEUE_REFERENCE_COUNT => reference_count(&queue).into(),
        CL_QUEUE_PROPERTIES => queue.flags().bits().into(),
        CL_QUEUE_PROPERTIES_ARRAY => Answer::array(queue.properties().iter().copied()),
        CL_QUEUE_DEVICE_DEFAULT => None::<&Arc<Queue>>.into(),
        CL_QUEUE_SIZE => return Err(error!(InvalidQueue, "only an on-device queue has a size")),
        _ => return Err(unknown_query(name)),
    })
}

#[entry(clFlush)]
fn flush(queue: Ref<Queue>) -> Result<()> {
    queue.flush();
    Ok(())
}

#[entry(clFinish)]
fn finish(queue: Ref<Queue>) -> Result<()> {
    queue.finish()
}

#[entry(clEnqueueMarkerWithWaitList)]
fn enqueue_marker(queue: Ref<Queue>, events: Events) -> Result<()> {
    events.enqueue(false, |order| queue.enqueue_marker(order))
}

#[entry(clEnqueueBarrierWithWaitList)]
fn enqueue_barrier(queue: Ref<Queue>, events: Events) -> Result<()> {
    events.enqueue(false, |order| queue.enqueue_barrier(order))
}

#[entry(clEnqueueMarker)]
fn enqueue_plain_marker(queue: Ref<Queue>, event: Out<Raw>) -> Result<()> {
    ensure!(!event.is_null(), InvalidValue, "a marker needs an event");
    let order = Order {
        wants_event: true,
        ..Order::default()
    };
    event.write_all(queue.enqueue_marker(order)?.map(give_handle));
    Ok(())
}

#[entry(clEnqueueBarrier)]
fn enqueue_plain_barrier(queue: Ref<Queue>) -> Result<()> {
    queue.enqueue_barrier(Order::default()).map(drop)
}

#[entry(clEnqueueWaitForEvents)]
fn enqueue_wait(queue: Ref<Queue>, events: List<Event>) -> Result<()> {
    ensure!(!events.is_empty(), InvalidValue, "no events to wait for");
    let order = Order {
        after: &events,
        ..Order::default()
    };
    queue.enqueue_barrier(order).map(drop)
}

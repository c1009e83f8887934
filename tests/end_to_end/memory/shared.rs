use std::ffi::c_void;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use crosscl_tests::opencl3::kernel::Kernel;
use crosscl_tests::opencl3::memory::{CL_MAP_READ, CL_MAP_WRITE};
use crosscl_tests::opencl3::svm::SvmVec;
use crosscl_tests::opencl3::types::CL_BLOCKING;
use crosscl_tests::{Device, Range, has_gpu};

use super::{LANGUAGE, in_both_modes};

const SOURCE: &str = r#"
typedef struct { global int *target; } link;

// The loaded pointer is the first argument again, although the arguments do not overlap.
kernel void through_memory(global int *data, global link *links) {
    size_t id = get_global_id(0);
    data[id] = 1;
    links->target[id] += 10;
    data[id] += 100;
}

kernel void twice(global int *first, global int *second) {
    size_t id = get_global_id(0);
    first[id] = 1;
    second[id] += 10;
    first[id] += 100;
}

kernel void neighbours(global int *data) {
    for (int index = 0; index < 4; index++) data[4 * get_global_id(0) + index]++;
}

kernel void far(global char *bytes) { bytes[(long)get_global_id(0) * 3 << 26] = get_global_id(0); }

kernel void answer(global atomic_uint *cell) {
    while (atomic_load_explicit(cell, memory_order_acquire, memory_scope_all_devices) != 1) {}
    atomic_store(cell, 2);
}
"#;

fn kernel(device: &Device, name: &str, pointers: &[*const c_void]) -> Kernel {
    let kernel = device.kernel(&device.build(SOURCE, LANGUAGE), name, &[]);
    for (index, &pointer) in (0..).zip(pointers) {
        // SAFETY: each test keeps the memory until its kernel has finished.
        unsafe { kernel.set_arg_svm_pointer(index, pointer) }.unwrap();
    }
    kernel
}

fn run(device: &Device, name: &str, items: usize, pointers: &[*const c_void]) {
    let kernel = kernel(device, name, pointers);
    let event = device.enqueue(&kernel, &Range::new(&[items]), &[]).unwrap();
    event.wait().unwrap();
}

/// The host reads and writes between maps, as coarse-grained memory needs.
fn with_mapped<T>(device: &Device, memory: &mut [T], body: impl FnOnce(&mut [T])) {
    let (queue, flags) = (&device.queue, CL_MAP_READ | CL_MAP_WRITE);
    // SAFETY: the memory is shared virtual memory of the queue's context.
    unsafe { queue.enqueue_svm_map(CL_BLOCKING, flags, memory, &[]) }.unwrap();
    body(memory);
    // SAFETY: as above.
    unsafe { queue.enqueue_svm_unmap(memory, &[]) }.unwrap();
}

#[test]
fn pointers_may_be_loaded_and_may_point_into_an_allocation() {
    let body = |device: &Device| {
        let mut data = SvmVec::<i32>::allocate(&device.context, 257).unwrap();
        let mut links = SvmVec::<usize>::allocate(&device.context, 1).unwrap();
        let start = data.as_mut_ptr().wrapping_add(1);
        with_mapped(device, &mut links, |links| {
            links[0] = start.expose_provenance()
        });
        run(
            device,
            "through_memory",
            256,
            &[start.cast(), links.as_ptr().cast()],
        );
        with_mapped(device, &mut data, |data| assert_eq!(data[1..], [111; 256]));

        run(device, "neighbours", 64, &[start.cast()]);
        with_mapped(device, &mut data, |data| assert_eq!(data[1..], [112; 256]));
    };
    in_both_modes("cpu", body);
    if has_gpu() {
        in_both_modes("cuda", body);
    }
}

#[test]
fn variants_do_not_take_system_memory_for_disjoint() {
    in_both_modes("cpu", |device| {
        let mut ordinary = vec![0i32; 256];
        let start = ordinary.as_mut_ptr().cast_const().cast();
        run(device, "twice", 256, &[start, start]);
        assert_eq!(ordinary, [111; 256]);
    });
}

#[test]
fn variants_do_not_take_system_memory_for_small() {
    in_both_modes("cpu", |device| {
        // Only the pages that are touched take memory.
        let mut bytes = vec![0u8; 3 << 30];
        run(device, "far", 16, &[bytes.as_mut_ptr().cast()]);
        assert!(bytes.iter().step_by(3 << 26).copied().eq(0..16));
    });
}

#[test]
fn a_kernel_may_wait_for_the_thread_that_enqueued_it() {
    in_both_modes("cpu", |device| {
        let cell = AtomicU32::new(1);
        let kernel = kernel(device, "answer", &[cell.as_ptr().cast()]);
        // The first launches show the kernel to be so short that it could run on this thread.
        for is_ready in [true; 20].into_iter().chain([false]) {
            cell.store(is_ready.into(), SeqCst);
            let event = device.enqueue(&kernel, &Range::new(&[1]), &[]).unwrap();
            device.queue.flush().unwrap();
            _ = cell.compare_exchange(0, 1, SeqCst, SeqCst);
            event.wait().unwrap();
            assert_eq!(cell.load(SeqCst), 2);
        }
    });
}

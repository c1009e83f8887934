//! Marks the stores that may bypass the caches: those to a buffer that the kernel never reads, in a
//! launch whose data would not stay in the caches anyway. Widening keeps the mark on whole lines only.

use cranelift_entity::EntitySet;

use crate::Options;
use crate::ir::{Function, Op, Space, Value};

pub fn mark_streaming_stores(kernel: &mut Function, options: &Options) {
    let assumes = &options.assumes;
    if !(options.machine.has_streaming_stores && assumes.exceeds_cache && assumes.disjoint_buffers)
    {
        return;
    }
    let mut used_otherwise = EntitySet::new();
    let mut stores = Vec::new();
    for block in kernel.reverse_postorder() {
        let data = &kernel.blocks[block];
        used_otherwise.extend(data.terminator.operands().map(|value| kernel.root(value)));
        for &value in &data.instructions {
            let is_store = matches!(kernel.op(value), Op::Store(access) if access.is_plain());
            let is_store = is_store
                && matches!(
                    kernel.bits(kernel.ty(kernel.args(value)[1])),
                    8 | 16 | 32 | 64
                );
            let others = usize::from(is_store || *kernel.op(value) == Op::Offset);
            used_otherwise.extend(
                kernel.args(value)[others..]
                    .iter()
                    .map(|&arg| kernel.root(arg)),
            );
            stores.extend(is_store.then_some(value));
        }
    }
    let is_output = |root: Value| {
        kernel.ty(root).space() == Some(Space::Global)
            && kernel.blocks[kernel.entry].parameters.contains(&root)
            && !used_otherwise.contains(root)
    };
    stores.retain(|&store| is_output(kernel.root(kernel.args(store)[0])));
    for store in stores {
        if let Op::Store(access) = &mut kernel.values[store].op {
            access.streaming = true;
        }
    }
}

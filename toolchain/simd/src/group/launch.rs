//! Reads the argument block and the launch, and answers the queries that are the same for a group.

use std::mem::{offset_of, size_of};

use crosscl_abi::entry::Launch;
use crosscl_abi::kernel::{ArgumentKind, Signature};
use crosscl_abi::specialisation::Specialisation;

use crate::ir::{BinaryOp, Builder, Query, Type, Value};

/// The values of a launch, and of the group that is running.
pub struct GroupValues {
    work_dim: Value,
    printf_buffer: Value,
    global_offset: [Value; 3],
    global_size: [Value; 3],
    enqueued_size: [Value; 3],
    num_groups: [Value; 3],
    pub group_id: [Value; 3],
    pub local_size: [Value; 3],
    /// The global id of the group's first work-item.
    pub origin: [Value; 3],
}

fn load_word(b: &mut Builder, base: Value, index: usize) -> Value {
    let word = b.function.word;
    let bytes = b.bytes(word);
    let address = b.offset_by(base, (index as u64 * bytes) as i64);
    b.load(word, address, bytes as u32)
}

impl GroupValues {
    /// The values for the group whose id `first` points to.
    pub fn load(b: &mut Builder, launch: Value, first: Value, assumes: &Specialisation) -> Self {
        // Every field of a launch is one word, on the device as on this machine.
        let index = |offset: usize| offset / size_of::<usize>();
        let used = assumes.work_dim.unwrap_or(3) as usize;
        let mut triple = |base: Value, start: usize, unused: i64| {
            [0, 1, 2].map(|dimension| match dimension < used {
                true => load_word(b, base, start + dimension),
                false => b.word(unused),
            })
        };
        let mut global_offset = triple(launch, index(offset_of!(Launch, global_offset)), 0);
        let mut global_size = triple(launch, index(offset_of!(Launch, global_size)), 1);
        let mut enqueued_size = triple(launch, index(offset_of!(Launch, local_size)), 1);
        let num_groups = triple(launch, index(offset_of!(Launch, num_groups)), 1);
        let group_id = triple(first, 0, 0);
        for (size, known) in global_size.iter_mut().zip(assumes.global_size) {
            *size = known.map_or(*size, |known| b.word(known.into()));
        }
        if assumes.zero_offset {
            global_offset = [b.word(0); 3];
        }
        if let Some(size) = assumes.local_size {
            enqueued_size = size.map(|size| b.word(size.into()));
        }
        GroupValues {
            work_dim: load_word(b, launch, index(offset_of!(Launch, work_dim))),
            printf_buffer: load_word(b, launch, index(offset_of!(Launch, printf_buffer))),
            global_offset,
            global_size,
            enqueued_size,
            num_groups,
            group_id,
            local_size: enqueued_size,
            origin: global_offset,
        }
    }

    /// Moves to the group whose id along x is `x`.
    pub fn enter(&mut self, b: &mut Builder, x: Value) {
        self.group_id[0] = x;
        for dimension in 0..3 {
            let size = self.enqueued_size[dimension];
            let before = b.mul(self.group_id[dimension], size);
            self.origin[dimension] = b.add(before, self.global_offset[dimension]);
            // A size is known only where all groups have it.
            if b.integer(size).is_none() {
                let left = b.sub(self.global_size[dimension], before);
                self.local_size[dimension] = b.binary(BinaryOp::UMin, size, left);
            }
        }
    }

    /// The answer to `query` for the work-item whose local id along `dimension` is `local_id`.
    pub fn answer(
        &self,
        b: &mut Builder,
        query: Query,
        dimension: usize,
        local_id: Value,
    ) -> Value {
        match query {
            Query::GlobalId => b.add(self.origin[dimension], local_id),
            Query::LocalId => local_id,
            Query::GroupId => self.group_id[dimension],
            Query::LocalSize => self.local_size[dimension],
            Query::EnqueuedLocalSize => self.enqueued_size[dimension],
            Query::GlobalSize => self.global_size[dimension],
            Query::NumGroups => self.num_groups[dimension],
            Query::GlobalOffset => self.global_offset[dimension],
            Query::WorkDim => self.work_dim,
            Query::PrintfBuffer => self.printf_buffer,
        }
    }
}

/// The values of the kernel's parameters, which have `types`.
pub fn load_arguments(
    b: &mut Builder,
    signature: &Signature,
    types: &[Type],
    block: Value,
    local_memory: Value,
) -> Vec<Value> {
    let typed = signature.arguments.iter().zip(types);
    let values = typed.map(|(argument, &ty)| {
        let address = b.offset_by(block, argument.offset.into());
        match argument.kind {
            ArgumentKind::Value if ty.is_pointer() => address,
            ArgumentKind::Local => {
                let offset = b.load(b.function.word, address, argument.alignment);
                b.offset(local_memory, offset)
            }
            _ => b.load(ty, address, argument.alignment),
        }
    });
    values.collect()
}

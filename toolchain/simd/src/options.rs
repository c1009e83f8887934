//! What the vectoriser is told about the processor and the launch.

use crosscl_abi::specialisation::Specialisation;

#[derive(Clone, Debug)]
pub struct Options {
    pub machine: Machine,
    pub effort: Effort,
    pub assumes: Specialisation,
}

impl Options {
    /// Whether the lanes of a vector are a sub-group, in a flattened group.
    pub(crate) fn has_sub_groups(&self) -> bool {
        self.assumes.sub_group_size.is_some_and(|size| size > 1)
    }

    /// How many work-items along `dimension` a tile can reach, if that is known.
    pub(crate) fn extent(&self, dimension: u8) -> Option<u32> {
        let assumes = &self.assumes;
        if dimension > 0 && self.has_sub_groups() {
            return Some(1);
        }
        if assumes
            .work_dim
            .is_some_and(|used| u32::from(dimension) >= used)
        {
            return Some(1);
        }
        let local = assumes.local_size.map(|size| size[usize::from(dimension)]);
        local.or(assumes.global_size[usize::from(dimension)].filter(|_| !self.has_sub_groups()))
    }
}

/// The properties of a processor that decide which code is fastest on it.
#[derive(Clone, Copy, Debug)]
pub struct Machine {
    pub pointer_bits: u16,
    /// 0 where there is no SIMD.
    pub vector_bits: u16,
    pub vector_registers: u16,
    /// The narrowest element that loads and stores can mask, if any can be.
    pub masked_memory_bits: Option<u16>,
    pub has_gather: bool,
    pub has_vector_doubles: bool,
    pub has_mask_registers: bool,
    /// Whether [`crate::ir::Op::Permute`] on a whole register is one instruction.
    pub has_permute: bool,
    pub has_streaming_stores: bool,
    /// About how many instructions it looks ahead for something to do.
    pub window: u16,
}

impl Machine {
    /// The most bytes of one lane that are worth loading at once and transposing. Without mask
    /// registers, shuffles are cheap only within 16 bytes.
    pub(crate) fn run_bytes(&self) -> i64 {
        if self.has_mask_registers { 64 } else { 16 }
    }
}

/// How much compile time the code is worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effort {
    /// A plain loop over work-items, as `-cl-opt-disable` asks.
    Scalar,
    /// One vector at a time, for a program whose hot kernels will get variants.
    Quick,
    /// Several vectors at a time, with a path that has no masks.
    Thorough,
}

//! What the vectoriser is told about the processor and the launch.

use crosscl_abi::specialisation::Specialisation;

#[derive(Clone, Debug)]
pub struct Options {
    pub machine: Machine,
    pub effort: Effort,
    pub assumes: Specialisation,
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
    pub has_scatter: bool,
    pub has_vector_doubles: bool,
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

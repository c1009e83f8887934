//! What a program binary says about each kernel.

use serde::{Deserialize, Serialize};

use crate::image::{ImageAccess, ImageType};

/// The name of a last argument that no source declares: the address of the program's
/// [variables](crate::binary::Variables).
pub const VARIABLES: &str = "program variables";

/// A kernel as its source declares it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signature {
    pub name: String,
    /// Those that are [declared](Signature::declared), then the descriptors of the images, then
    /// the [`VARIABLES`] if the program has any.
    pub arguments: Vec<Argument>,
    /// The size of the argument block.
    pub block_bytes: u32,
    pub required_group_size: Option<[u32; 3]>,
    /// The text of `CL_KERNEL_ATTRIBUTES`.
    pub attributes: String,
    /// The local size must divide the global size.
    pub uniform_groups_only: bool,
}

impl Signature {
    pub fn variables(&self) -> Option<&Argument> {
        self.arguments.last().filter(|it| it.name == VARIABLES)
    }

    /// The little-endian bits of an argument of up to 8 bytes in an argument block.
    pub fn scalar(&self, index: u32, block: &[u8]) -> Option<u64> {
        let argument = self.arguments.get(index as usize)?;
        let bytes = block.get(argument.offset as usize..)?;
        let bytes = bytes.get(..argument.size as usize)?;
        let append = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        (bytes.len() <= size_of::<u64>()).then(|| bytes.iter().rev().fold(0, append))
    }
}

/// One argument's place in the argument block, for the device's pointer width.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Argument {
    pub kind: ArgumentKind,
    pub offset: u32,
    pub size: u32,
    pub alignment: u32,
    pub name: String,
    pub type_name: String,
    pub is_const: bool,
    pub is_restrict: bool,
    pub is_volatile: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ArgumentKind {
    /// A scalar, vector or struct, copied into the block.
    Value,
    /// A device address, or 0.
    Global,
    /// A device address, or 0.
    Constant,
    /// A device word that holds an offset into the group's local memory. The driver places these
    /// arguments after [`Kernel::local_bytes`].
    Local,
    /// The device address of the [image's](crate::image) first pixel.
    Image(ImageType, ImageAccess),
    /// The 32 bits that OpenCL C would initialise the sampler with.
    Sampler,
}

/// A kernel compiled for one target.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Kernel {
    pub signature: Signature,
    /// The entry point's name in the machine code. It is never the kernel's own name.
    pub symbol: String,
    /// The size of the kernel's `__local` variables, which stand at the start of local memory.
    pub local_bytes: u64,
    pub uses_printf: bool,
    pub schedule: Schedule,
}

/// How a kernel's code walks over work-items, and so what a driver must give it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Schedule {
    /// Work-items per SIMD vector: 1 for scalar code.
    pub lanes: u32,
    /// The size of sub-groups, if the kernel can tell it. They follow the linear local id.
    pub sub_group_size: Option<u32>,
    /// The work-items that one iteration handles along each dimension. Local sizes that are
    /// multiples of this run fastest.
    pub tile: [u32; 3],
    /// Nothing in the kernel can tell how work-items are grouped, so a driver may launch it with any
    /// local size, whatever the application asked for and whether or not it divides the global size.
    pub ignores_groups: bool,
    /// The dimension along which such groups are best made long.
    pub long_axis: u8,
    /// Whether the global size, or the number of groups, goes into what the kernel computes.
    pub reads_global_size: bool,
    /// Private memory that does not depend on the local size.
    pub private_bytes: u64,
    /// Private memory for each work-item of a group that is padded to whole tiles.
    pub private_bytes_per_item: u64,
    /// The indices of the scalar arguments whose values are worth compiling into a variant.
    pub specialisable_arguments: Vec<u32>,
    /// A sentence on how the kernel was vectorised, or why it was not.
    pub summary: String,
}

impl Schedule {
    /// The private memory that a CPU entry point needs for groups of `local_size`.
    pub fn private_memory(&self, local_size: [usize; 3]) -> u64 {
        let padded = (local_size.iter().zip(self.tile))
            .map(|(&size, tile)| (size as u64).next_multiple_of(u64::from(tile.max(1))));
        padded
            .fold(self.private_bytes_per_item, u64::saturating_mul)
            .saturating_add(self.private_bytes)
    }
}

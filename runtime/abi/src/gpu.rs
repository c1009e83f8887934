//! How a GPU driver launches compiled kernels.
//!
//! An entry point has one parameter for each of the kernel's arguments, which holds that argument's
//! bytes from the argument block, and then a [`Grid`]. A block of threads is a work-group, and the
//! `__local` arguments are in its dynamic shared memory.
//!
//! If the kernel [ignores groups](crate::kernel::Schedule::ignores_groups), blocks may have any
//! shape and may overhang the grid's extent. If its [tile](crate::kernel::Schedule::tile) is also
//! wider than its lanes, threads stride along x until the extent is covered, so fewer blocks will do.
//!
//! With several [lanes](crate::kernel::Schedule::lanes), each block does the work of that many, along
//! the axis on which the tile has that size, and needs that many times the dynamic shared memory.
//! Blocks must not overhang along that axis. If it is the long axis of a kernel that ignores groups,
//! they must be whole warps long. Only variants have several lanes, and general code runs the rest
//! of the range.

use crate::entry::MEMORY_ALIGNMENT;

/// Within one grid, threads are numbered with 32 bits, which is much faster on a GPU.
pub const MAX_EXTENT: u64 = 1 << 31;

/// The threads that run each instruction together.
pub const WARP: u64 = 32;

/// The most threads that a block has on any GPU.
pub const MAX_BLOCK: u64 = 1024;

/// The most lanes that a kernel has.
pub const MAX_BUNDLE: u32 = 4;

/// What the GPU's own registers do not say about a launch.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Grid {
    pub work_dim: u64,
    pub global_offset: [u64; 3],
    pub global_size: [u64; 3],
    /// The enqueued size. Smaller groups at the edges of the range get grids of their own.
    pub local_size: [u64; 3],
    pub num_groups: [u64; 3],
    /// The group that the first block runs. A range beyond the GPU's limits takes several grids.
    pub first_group: [u64; 3],
    /// The global id of the first thread.
    pub first_id: [u64; 3],
    /// The work-items that this grid covers, at most [`MAX_EXTENT`] along each dimension.
    pub extent: [u64; 3],
    pub printf_buffer: u64,
    /// One group's part of the dynamic shared memory, where a block runs several.
    pub dynamic_local_bytes: u64,
}

/// The offset in a group's local memory at which dynamic shared memory starts, for a kernel whose
/// own `__local` variables take `local_bytes`.
pub fn dynamic_local_start(local_bytes: u64) -> u64 {
    local_bytes.next_multiple_of(MEMORY_ALIGNMENT as u64)
}

//! Facts about a launch that a variant of a kernel may assume.

use serde::{Deserialize, Serialize};

/// Buffer sizes and global ids below this count as [`Specialisation::small`].
pub const SMALL_LIMIT: u64 = (1 << 31) - (1 << 20);

/// A variant gives the same bits as the kernel's general code on every launch where these facts
/// hold. The default value assumes nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Specialisation {
    /// Every group has this size. It is `None` for a kernel that ignores groups.
    pub local_size: Option<[u32; 3]>,
    /// The global size along each dimension.
    pub global_size: [Option<u32>; 3],
    /// The number of dimensions. Ids beyond it are 0.
    pub work_dim: Option<u32>,
    pub zero_offset: bool,
    /// Every buffer's size, and the global offset plus size along each dimension, is below
    /// [`SMALL_LIMIT`].
    pub small: bool,
    /// No two buffer arguments overlap.
    pub disjoint_buffers: bool,
    /// Every buffer argument is a multiple of [`MEMORY_ALIGNMENT`](crate::entry::MEMORY_ALIGNMENT),
    /// which a pointer into shared virtual memory need not be. Only a GPU's code depends on it.
    pub aligned_buffers: bool,
    /// The buffers together are larger than the processor's last cache, so output is not worth
    /// keeping there.
    pub exceeds_cache: bool,
    /// On a GPU, there are so many work-items along this dimension, and so little local memory for
    /// each group, that a thread may take [several](crate::gpu::MAX_BUNDLE).
    pub plentiful: [bool; 3],
    /// Argument indices and their values, as little-endian bits.
    pub scalars: Vec<(u32, u64)>,
    /// What the general code states, which a variant must keep.
    pub sub_group_size: Option<u32>,
    /// No fact, but which code to build on these facts.
    pub rivals: Rivals,
}

/// A CPU's compiler can only estimate which way to vectorise a kernel is fastest. It may give several,
/// as kernels of one name, for a driver to time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Rivals {
    /// The best by its estimate.
    #[default]
    None,
    /// The best, then the best of the other kind, scalar or vectorised, if that comes close.
    Near,
    /// Some that [`Rivals::Near`] leaves out, or the best again if there are none.
    Others,
}

//! How a CPU driver calls compiled kernels.

/// Changes whenever code built for the old [`Entry`], [`Launch`] or kernel description would
/// misbehave under the new one.
pub const ABI_VERSION: u32 = 1;

/// The alignment of the argument block, of local and private memory, and of each `__local` argument.
pub const MEMORY_ALIGNMENT: usize = 128;

/// Local and private memory have this many readable and writable bytes before and after them, so
/// that vector code may load and write back whole registers that overhang an array.
pub const MEMORY_MARGIN: usize = 4096;

/// The most local memory that a group has. No global memory lies within this many bytes after any
/// local address, which is how a kernel tells the two apart.
pub const LOCAL_REACH: u64 = 256 << 10;

/// The index space of one launch. Every field is one device word, and unused dimensions have size 1.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Launch {
    pub work_dim: usize,
    pub global_offset: [usize; 3],
    pub global_size: [usize; 3],
    /// The enqueued size. The last group along a dimension is smaller if this does not divide the
    /// global size.
    pub local_size: [usize; 3],
    pub num_groups: [usize; 3],
    /// The address of the `printf` buffer, or 0 if the kernel does not print.
    pub printf_buffer: usize,
}

/// Runs `count` work-groups, at least one, that follow each other along x from the group `first`.
///
/// `arguments` is laid out as the kernel's [`Argument`](crate::kernel::Argument)s say. `local` and
/// `private` belong to the calling thread and need no initialisation. The floating-point mode must
/// be the architecture's default.
pub type Entry = unsafe extern "C" fn(
    arguments: *const u8,
    launch: *const Launch,
    local: *mut u8,
    private: *mut u8,
    first: *const [usize; 3],
    count: usize,
);

/// The most work-items that a CPU runs as one group.
pub const MAX_GROUP_SIZE: u64 = 4096;

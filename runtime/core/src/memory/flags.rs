//! The flags of buffers and maps, and the rules for combining them.

use crate::{Result, ensure, error};

bitflags::bitflags! {
    /// The bits are those of `cl_mem_flags`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct MemoryFlags: u64 {
        const READ_WRITE = 1;
        const WRITE_ONLY = 1 << 1;
        const READ_ONLY = 1 << 2;
        const USE_HOST_PTR = 1 << 3;
        const ALLOC_HOST_PTR = 1 << 4;
        const COPY_HOST_PTR = 1 << 5;
        const HOST_WRITE_ONLY = 1 << 7;
        const HOST_READ_ONLY = 1 << 8;
        const HOST_NO_ACCESS = 1 << 9;
    }

    /// The bits are those of `cl_map_flags`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct MapFlags: u64 {
        const READ = 1;
        const WRITE = 1 << 1;
        const WRITE_INVALIDATE_REGION = 1 << 2;
    }
}

impl MemoryFlags {
    pub(super) const KERNEL_ACCESS: Self = Self::READ_WRITE
        .union(Self::WRITE_ONLY)
        .union(Self::READ_ONLY);
    const HOST_ACCESS: Self = Self::HOST_WRITE_ONLY
        .union(Self::HOST_READ_ONLY)
        .union(Self::HOST_NO_ACCESS);
    const PLACEMENT: Self = Self::USE_HOST_PTR
        .union(Self::ALLOC_HOST_PTR)
        .union(Self::COPY_HOST_PTR);

    /// Refuses unknown bits, and flags that exclude each other.
    pub fn parse(bits: u64) -> Result<Self> {
        let flags = Self::from_bits(bits)
            .ok_or_else(|| error!(InvalidValue, "unknown memory flags in {bits:#x}"))?;
        let exclusive_sets = [
            Self::KERNEL_ACCESS,
            Self::HOST_ACCESS,
            Self::USE_HOST_PTR | Self::ALLOC_HOST_PTR,
            Self::USE_HOST_PTR | Self::COPY_HOST_PTR,
        ];
        for set in exclusive_sets {
            let chosen = flags & set;
            ensure!(
                chosen.bits().count_ones() <= 1,
                InvalidValue,
                "{chosen:?} exclude each other"
            );
        }
        Ok(flags)
    }

    /// The flags of a sub-buffer that asks for `self`: it may narrow its parent's access, and
    /// inherits what it does not state.
    pub(super) fn within(self, parent: Self) -> Result<Self> {
        ensure!(
            !self.intersects(Self::PLACEMENT),
            InvalidValue,
            "a sub-buffer cannot have {self:?}"
        );
        let stated_or_inherited = |set| {
            let source = if self.intersects(set) { self } else { parent };
            source & set
        };
        let flags = stated_or_inherited(Self::KERNEL_ACCESS)
            | stated_or_inherited(Self::HOST_ACCESS)
            | (parent & Self::PLACEMENT);
        let rights = [
            Self::kernel_may_read,
            Self::kernel_may_write,
            Self::host_may_read,
            Self::host_may_write,
        ];
        ensure!(
            rights.iter().all(|has| has(parent) || !has(flags)),
            InvalidValue,
            "{self:?} allows more than the parent buffer's {parent:?}"
        );
        Ok(flags)
    }

    pub(crate) fn kernel_may_read(self) -> bool {
        !self.contains(Self::WRITE_ONLY)
    }

    pub(crate) fn kernel_may_write(self) -> bool {
        !self.contains(Self::READ_ONLY)
    }

    pub(crate) fn host_may_read(self) -> bool {
        !self.intersects(Self::HOST_WRITE_ONLY | Self::HOST_NO_ACCESS)
    }

    pub(crate) fn host_may_write(self) -> bool {
        !self.intersects(Self::HOST_READ_ONLY | Self::HOST_NO_ACCESS)
    }
}

impl MapFlags {
    pub fn parse(bits: u64) -> Result<Self> {
        let flags = Self::from_bits(bits)
            .ok_or_else(|| error!(InvalidValue, "unknown map flags in {bits:#x}"))?;
        ensure!(
            !flags.contains(Self::WRITE_INVALIDATE_REGION)
                || flags == Self::WRITE_INVALIDATE_REGION,
            InvalidValue,
            "{flags:?} exclude each other"
        );
        Ok(flags)
    }

    /// Programs that give no flags go on to read and write, so those get both.
    pub(crate) fn may_write(self) -> bool {
        self != Self::READ
    }
}

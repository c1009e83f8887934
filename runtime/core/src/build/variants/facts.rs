//! What is true of a launch, in the terms that a variant may assume.

use std::ops::Range;

use crosscl_abi::entry::MEMORY_ALIGNMENT;
use crosscl_abi::gpu::MAX_BUNDLE;
use crosscl_abi::kernel::{ArgumentKind, Signature};
use crosscl_abi::specialisation::{Rivals, SMALL_LIMIT, Specialisation};

use crate::driver::{ANYWHERE, Address, DeviceInfo, DeviceKind, NdRange};

const MOST_BYTES_PER_ITEM: u64 = 16 << 10;

/// Each fact is worked out only when it is asked for, since every launch asks.
#[derive(Clone, Copy)]
pub struct Facts<'a> {
    pub signature: &'a Signature,
    pub range: &'a NdRange,
    pub arguments: &'a [u8],
    pub buffers: &'a [Range<Address>],
    pub cache_bytes: u64,
    pub local_bytes: u64,
    pub plenty: Option<Plenty>,
}

/// When a launch is large enough for a GPU's threads to take several work-items each.
#[derive(Clone, Copy)]
pub struct Plenty {
    least_items: u64,
    most_local_bytes: u64,
}

impl Plenty {
    /// The bundles of this many work-items keep a compute unit busy.
    const ITEMS_PER_UNIT: u64 = 4096;

    /// With this many work-items and groups along a dimension, few are left over by whole bundles.
    const LEAST_SIZE: u64 = 512;
    const LEAST_GROUPS: u64 = 16;

    pub fn of(device: &DeviceInfo) -> Option<Plenty> {
        (device.kind == DeviceKind::Gpu).then(|| Plenty {
            least_items: u64::from(device.compute_units) * Plenty::ITEMS_PER_UNIT,
            // One share is held back for the padding between the groups' copies.
            most_local_bytes: device.local_memory_bytes / u64::from(MAX_BUNDLE + 1),
        })
    }
}

impl Facts<'_> {
    /// Whether a variant may run this launch.
    pub fn satisfy(&self, assumes: &Specialisation) -> bool {
        (assumes.scalars.iter()).all(|&(index, bits)| self.scalar(index) == Some(bits))
            && (assumes.global_size.iter().zip(self.range.global_size))
                .all(|(assumed, size)| assumed.is_none_or(|assumed| u64::from(assumed) == size))
            && (assumes.work_dim).is_none_or(|work_dim| work_dim == self.range.work_dim)
            && (assumes.local_size).is_none_or(|size| self.local_size() == Some(size))
            && (!assumes.zero_offset || self.zero_offset())
            && (!assumes.small || self.small())
            && (!assumes.disjoint_buffers || self.disjoint_buffers())
            && (!assumes.aligned_buffers || self.aligned_buffers())
            && (!assumes.exceeds_cache || self.exceeds_cache())
            && (0..3).all(|axis| !assumes.plentiful[axis] || self.is_plentiful(axis))
    }

    /// All that can be assumed of this launch, with the values of `scalars`.
    pub fn specialisation(&self, scalars: &[u32]) -> Specialisation {
        let value = |&index| Some((index, self.scalar(index)?));
        Specialisation {
            local_size: self.local_size(),
            global_size: self.range.global_size.map(|size| size.try_into().ok()),
            work_dim: Some(self.range.work_dim),
            zero_offset: self.zero_offset(),
            small: self.small(),
            disjoint_buffers: self.disjoint_buffers(),
            aligned_buffers: self.aligned_buffers(),
            exceeds_cache: self.exceeds_cache(),
            plentiful: [0, 1, 2].map(|axis| self.is_plentiful(axis)),
            sub_group_size: None,
            rivals: Rivals::None,
            scalars: scalars.iter().filter_map(value).collect(),
        }
    }

    pub fn scalar(&self, index: u32) -> Option<u64> {
        self.signature.scalar(index, self.arguments)
    }

    /// The size of every group, if they all have the same.
    pub fn local_size(&self) -> Option<[u32; 3]> {
        let NdRange {
            global_size,
            local_size,
            ..
        } = self.range;
        let divides = |axis: usize| global_size[axis].is_multiple_of(local_size[axis]);
        (0..3)
            .all(divides)
            .then(|| local_size.map(|size| size as u32))
    }

    fn zero_offset(&self) -> bool {
        self.range.global_offset == [0; 3]
    }

    fn small(&self) -> bool {
        let range = self.range;
        let end = |axis: usize| range.global_offset[axis].saturating_add(range.global_size[axis]);
        let mut sizes = (0..3).map(end).chain(self.buffer_sizes());
        sizes.all(|size| size < SMALL_LIMIT)
    }

    fn disjoint_buffers(&self) -> bool {
        self.buffers.iter().enumerate().all(|(index, buffer)| {
            let is_apart =
                |other: &Range<_>| buffer.start.max(other.start) >= buffer.end.min(other.end);
            self.buffers[..index].iter().all(is_apart)
        })
    }

    /// Only a GPU's code can use this, so on other devices it counts as true.
    fn aligned_buffers(&self) -> bool {
        use ArgumentKind::{Constant, Global};
        let is_aligned = |address: u64| address.is_multiple_of(MEMORY_ALIGNMENT as u64);
        let arguments = (0..).zip(&self.signature.arguments);
        let mut pointers = arguments.filter(|(_, it)| matches!(it.kind, Global | Constant));
        self.plenty.is_none()
            || pointers.all(|(index, _)| self.scalar(index).is_some_and(is_aligned))
    }

    fn exceeds_cache(&self) -> bool {
        // A launch with few work-items is unlikely to touch all of its buffers.
        let items = self
            .range
            .global_size
            .into_iter()
            .fold(1, u64::saturating_mul);
        let touched = (self.buffer_sizes().filter(|&size| size != ANYWHERE.end))
            .sum::<u64>()
            .min(items.saturating_mul(MOST_BYTES_PER_ITEM));
        // The cache holds other things too.
        touched > self.cache_bytes / 4 * 3
    }

    fn is_plentiful(&self, axis: usize) -> bool {
        let NdRange {
            global_size,
            local_size,
            ..
        } = self.range;
        self.plenty.is_some_and(|plenty| {
            global_size.iter().copied().fold(1, u64::saturating_mul) >= plenty.least_items
                && global_size[axis] >= Plenty::LEAST_SIZE
                && global_size[axis] / local_size[axis] >= Plenty::LEAST_GROUPS
                && self.local_bytes <= plenty.most_local_bytes
        })
    }

    fn buffer_sizes(&self) -> impl Iterator<Item = u64> {
        self.buffers.iter().map(|buffer| buffer.end - buffer.start)
    }
}

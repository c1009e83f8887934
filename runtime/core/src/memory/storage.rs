//! The copies of a buffer's contents, and which bytes of each are current.
//!
//! The host has one copy, which all devices that share its memory use, and every other device has
//! its own. Each is allocated when it is first needed. Currency is kept by byte range, so that
//! devices can work on different sub-buffers at the same time, and bytes move only when the copy
//! that is about to be read is stale. Bytes that were never written are current nowhere and never
//! move. Transfers between two devices pass through the host's copy.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rangemap::RangeSet;

use super::{MemoryFlags, Rows};
use crate::driver::{Address, Allocation, Direction, Transfer};
use crate::os::HostMemory;
use crate::{Context, Result};

/// From this size on, the initial contents are worth copying on a device's threads.
const SHARED_COPY_BYTES: u64 = 1 << 20;

/// Which copy is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Location {
    Host,
    /// The memory of the context's device with this index.
    Device(usize),
}

/// What a command does with a range of bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    /// It may read the bytes, and may write some of them.
    Modify,
    /// The old contents do not matter.
    Overwrite,
}

pub(crate) struct Storage {
    bytes: u64,
    flags: MemoryFlags,
    host: OnceLock<Box<dyn Allocation>>,
    /// `None` if every device of the context works on the host's copy.
    replicas: Option<Box<Replicas>>,
    context: Arc<Context>,
}

struct Replicas {
    allocations: Vec<OnceLock<Box<dyn Allocation>>>,
    currency: Mutex<Currency>,
}

struct Currency {
    host: RangeSet<u64>,
    devices: Vec<RangeSet<u64>>,
}

/// The memory that the application lends with `CL_MEM_USE_HOST_PTR`.
struct LentMemory(Address);

impl Allocation for LentMemory {
    fn address(&self) -> Address {
        self.0
    }
}

impl Location {
    /// The copy that a device of the context works on.
    pub(crate) fn of(context: &Context, device: usize) -> Self {
        if context.devices()[device].info().shares_host_memory {
            Self::Host
        } else {
            Self::Device(device)
        }
    }
}

impl Storage {
    /// # Safety
    ///
    /// `host_memory` must be valid for `bytes`: during the call if `flags` has `COPY_HOST_PTR`, and
    /// for the life of the storage if it has `USE_HOST_PTR`.
    pub(super) unsafe fn new(
        context: &Arc<Context>,
        bytes: u64,
        flags: MemoryFlags,
        host_memory: Address,
    ) -> Result<Self> {
        let devices = context.devices().len();
        let is_shared = (0..devices).all(|device| Location::of(context, device) == Location::Host);
        let is_lent = flags.contains(MemoryFlags::USE_HOST_PTR);
        let is_shared = (is_lent && context.is_shared_by_all(host_memory, bytes)?) || is_shared;
        let storage = Self {
            bytes,
            flags,
            host: OnceLock::new(),
            replicas: (!is_shared).then(|| Box::new(Replicas::new(devices))),
            context: context.clone(),
        };
        if is_lent {
            (storage.host).get_or_init(|| Box::new(LentMemory(host_memory)));
            storage.acquire(0..bytes, Location::Host, Access::Overwrite)?;
        } else if flags.contains(MemoryFlags::COPY_HOST_PTR) {
            // SAFETY: the caller vouches for the memory.
            unsafe { storage.initialise(host_memory) }?;
        }
        Ok(storage)
    }

    /// # Safety
    ///
    /// `from` must be readable for the whole size.
    unsafe fn initialise(&self, from: Address) -> Result<()> {
        // With one device there is no doubt about where the bytes will be wanted.
        let is_alone = self.context.devices().len() == 1 && !self.wants_pinning();
        let first = Location::of(&self.context, 0);
        let location = if is_alone { first } else { Location::Host };
        let to = self.address(location)?;
        if location == Location::Host && (first != location || self.bytes < SHARED_COPY_BYTES) {
            // SAFETY: the destination is a new allocation of this size.
            unsafe { (to as *mut u8).copy_from(from as *const u8, self.bytes as usize) };
        } else {
            let upload = Transfer::linear(Direction::HostToDevice, from, to, self.bytes);
            // SAFETY: as above, and the first device works on the copy at `location`.
            unsafe { self.context.transfer_now(0, upload) }?;
        }
        self.acquire(0..self.bytes, location, Access::Overwrite)
    }

    pub(super) fn context(&self) -> &Arc<Context> {
        &self.context
    }

    /// The start of a copy, which is allocated if it does not exist yet.
    pub(crate) fn address(&self, location: Location) -> Result<Address> {
        let slot = match (location, &self.replicas) {
            (Location::Device(device), Some(replicas)) => &replicas.allocations[device],
            _ => &self.host,
        };
        if let Some(allocation) = slot.get() {
            return Ok(allocation.address());
        }
        let allocation = self.allocate(location)?;
        Ok(slot.get_or_init(|| allocation).address())
    }

    fn wants_pinning(&self) -> bool {
        self.replicas.is_some() && self.flags.contains(MemoryFlags::ALLOC_HOST_PTR)
    }

    #[cold]
    fn allocate(&self, location: Location) -> Result<Box<dyn Allocation>> {
        let (context, bytes) = (&self.context, self.bytes);
        if location == Location::Host && self.wants_pinning() {
            for device in 0..context.devices().len() {
                if let Some(pinned) = context.session(device)?.allocate_pinned(bytes)? {
                    return Ok(pinned);
                }
            }
        }
        if let Some(allocation) = context.recycler.take(location, bytes) {
            return Ok(allocation);
        }
        let allocate_new = || -> Result<Box<dyn Allocation>> {
            Ok(match location {
                Location::Host => Box::new(HostMemory::new(bytes)?),
                Location::Device(device) => context.session(device)?.allocate(bytes)?,
            })
        };
        allocate_new().or_else(|_| {
            context.recycler.clear();
            allocate_new()
        })
    }

    /// Whether some of the bytes are current elsewhere but not at `location`.
    pub(crate) fn is_stale(&self, range: &Range<u64>, location: Location) -> bool {
        let Some(replicas) = &self.replicas else {
            return false;
        };
        let currency = replicas.currency.lock();
        let is_held = |gap: Range<u64>| {
            currency.host.overlaps(&gap) || currency.devices.iter().any(|set| set.overlaps(&gap))
        };
        currency.at(location).gaps(range).any(is_held)
    }

    /// Brings the copy at `location` up to date for a command that is about to start, and makes the
    /// others stale if it writes. Earlier commands that write these bytes elsewhere must be complete.
    pub(crate) fn acquire(
        &self,
        range: Range<u64>,
        location: Location,
        access: Access,
    ) -> Result<()> {
        let Some(replicas) = self.replicas.as_ref().filter(|_| !range.is_empty()) else {
            return Ok(());
        };
        let mut currency = replicas.currency.lock();
        if access != Access::Overwrite {
            let gaps: Vec<_> = currency.at(location).gaps(&range).collect();
            for gap in gaps {
                self.refresh(&mut currency, &gap, location)?;
            }
        }
        if access != Access::Read {
            currency.make_exclusive(range, location);
        }
        Ok(())
    }

    fn refresh(&self, currency: &mut Currency, gap: &Range<u64>, location: Location) -> Result<()> {
        for (device, held) in currency.devices.iter().enumerate() {
            let missing = currency.host.gaps(gap);
            let parts: Vec<_> = missing.flat_map(|part| clip(held, part)).collect();
            for part in parts {
                self.transfer(device, Direction::DeviceToHost, &part)?;
                currency.host.insert(part);
            }
        }
        if let Location::Device(device) = location {
            for part in clip(&currency.host, gap.clone()) {
                self.transfer(device, Direction::HostToDevice, &part)?;
                currency.devices[device].insert(part);
            }
        }
        Ok(())
    }

    fn transfer(&self, device: usize, direction: Direction, range: &Range<u64>) -> Result<()> {
        tracing::debug!("migrating bytes {range:?} of a buffer: {direction:?}, device {device}");
        let transfer = self.mirror(device, direction, range, None)?;
        // SAFETY: the range lies within both copies, which `self` owns.
        unsafe { self.context.transfer_now(device, transfer) }
    }

    /// The transfer of a range, or of some rows in it, between the host's copy and a device's.
    pub(crate) fn mirror(
        &self,
        device: usize,
        direction: Direction,
        range: &Range<u64>,
        rows: Option<Rows>,
    ) -> Result<Transfer> {
        let on_host = self.address(Location::Host)? + range.start;
        let on_device = self.address(Location::Device(device))? + range.start;
        let (from, to) = match direction {
            Direction::HostToDevice => (on_host, on_device),
            _ => (on_device, on_host),
        };
        let bytes = range.end - range.start;
        let mut transfer = Transfer::linear(direction, from, to, bytes);
        if let Some(Rows { extent, pitches }) = rows {
            transfer.extent = extent;
            for place in [&mut transfer.from, &mut transfer.to] {
                (place.row_pitch, place.slice_pitch) = pitches;
            }
        }
        Ok(transfer)
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        let (recycler, bytes) = (&self.context.recycler, self.bytes);
        let is_special = self.wants_pinning() || self.flags.contains(MemoryFlags::USE_HOST_PTR);
        if let Some(allocation) = self.host.take().filter(|_| !is_special) {
            recycler.keep(Location::Host, bytes, allocation);
        }
        let slots = (self.replicas.iter_mut()).flat_map(|replicas| &mut replicas.allocations);
        for (device, slot) in slots.enumerate() {
            if let Some(allocation) = slot.take() {
                recycler.keep(Location::Device(device), bytes, allocation);
            }
        }
    }
}

impl Replicas {
    fn new(devices: usize) -> Self {
        Self {
            allocations: (0..devices).map(|_| OnceLock::new()).collect(),
            currency: Mutex::new(Currency {
                host: RangeSet::new(),
                devices: vec![RangeSet::new(); devices],
            }),
        }
    }
}

impl Currency {
    fn at(&self, location: Location) -> &RangeSet<u64> {
        match location {
            Location::Host => &self.host,
            Location::Device(device) => &self.devices[device],
        }
    }

    fn make_exclusive(&mut self, range: Range<u64>, owner: Location) {
        let devices = self.devices.iter_mut().enumerate();
        let devices = devices.map(|(device, set)| (Location::Device(device), set));
        for (location, set) in devices.chain([(Location::Host, &mut self.host)]) {
            if location != owner {
                set.remove(range.clone());
            } else if set.gaps(&range).next().is_some() {
                set.insert(range.clone());
            }
        }
    }
}

/// The parts of `set` that lie within `bounds`.
fn clip(set: &RangeSet<u64>, bounds: Range<u64>) -> impl Iterator<Item = Range<u64>> {
    let Range { start, end } = bounds;
    (set.overlapping(bounds)).map(move |part| part.start.max(start)..part.end.min(end))
}

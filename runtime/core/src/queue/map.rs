//! Maps, unmaps and migrations: the commands that say where a buffer's bytes should be.

use std::sync::Arc;

use smallvec::smallvec;

use super::rect::Rect;
use super::{Action, CommandKind, Enqueued, Order, Queue, Use, Uses};
use crate::driver::{Address, Direction};
use crate::memory::{Access, Location, MapFlags, Mapping, Rows};
use crate::{Buffer, Event, Result, ensure};

bitflags::bitflags! {
    /// The bits are those of `cl_mem_migration_flags`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct MigrationFlags: u64 {
        const HOST = 1;
        const CONTENT_UNDEFINED = 1 << 1;
    }
}

impl Queue {
    /// The address is always in the host's copy of the buffer.
    pub fn enqueue_map(
        self: &Arc<Self>,
        buffer: &Arc<Buffer>,
        flags: MapFlags,
        offset: u64,
        bytes: u64,
        order: Order<'_>,
    ) -> Result<(Address, Option<Arc<Event>>)> {
        buffer.check_is_no_image()?;
        let (rect, extent) = (Rect::linear(offset, bytes), [bytes, 1, 1]);
        self.map_box(CommandKind::Map, buffer, flags, rect, extent, order)
    }

    /// Only the box's own bytes move, since those between its rows may be in use elsewhere.
    pub(super) fn map_box(
        self: &Arc<Self>,
        kind: CommandKind,
        buffer: &Arc<Buffer>,
        flags: MapFlags,
        rect: Rect,
        extent: [u64; 3],
        order: Order<'_>,
    ) -> Result<(Address, Option<Arc<Event>>)> {
        let mut used = self.use_part(buffer, rect.offset, rect.span, Access::Read)?;
        ensure!(
            rect.span > 0,
            InvalidValue,
            "an empty region cannot be mapped"
        );
        let pitches = rect.pitches;
        let rows = (!rect.is_unbroken(extent)).then_some(Rows { extent, pitches });
        let allowed = buffer.flags();
        let writes = flags.intersects(MapFlags::WRITE | MapFlags::WRITE_INVALIDATE_REGION);
        ensure!(
            (allowed.host_may_read() || !flags.contains(MapFlags::READ))
                && (allowed.host_may_write() || !writes),
            InvalidOperation,
            "a buffer with {allowed:?} cannot be mapped with {flags:?}"
        );
        let mapping = Mapping {
            address: buffer.storage().address(Location::Host)? + used.range.start,
            range: used.range.clone(),
            rows,
            flags,
        };
        let action = match self.location {
            _ if flags == MapFlags::WRITE_INVALIDATE_REGION && rows.is_none() => {
                // With the other copies stale, no migration can write over the application's bytes.
                (used.location, used.access) = (Location::Host, Access::Overwrite);
                Action::Nothing
            }
            Location::Host => Action::Nothing,
            Location::Device(device) => Action::Download { device, rows },
        };
        let event = self.enqueue(kind, action, smallvec![used], order)?;
        let address = mapping.address;
        buffer.add_mapping(mapping);
        Ok((address, event))
    }

    pub fn enqueue_unmap(
        self: &Arc<Self>,
        buffer: &Arc<Buffer>,
        address: Address,
        order: Order<'_>,
    ) -> Enqueued {
        let mut used = self.use_part(buffer, 0, 0, Access::Overwrite)?;
        self.check_order(order)?;
        let mut action = Action::Nothing;
        if let Some(Mapping { range, rows, .. }) = buffer.remove_mapping(address)? {
            if let Location::Device(device) = self.location {
                let storage = buffer.storage();
                let upload = storage.mirror(device, Direction::HostToDevice, &range, rows)?;
                action = Action::Transfer(upload);
            }
            used.range = range;
            used.access = rows.map_or(Access::Overwrite, |_| Access::Modify);
        }
        self.enqueue(CommandKind::Unmap, action, smallvec![used], order)
    }

    pub fn enqueue_migration(
        self: &Arc<Self>,
        buffers: &[Arc<Buffer>],
        flags: MigrationFlags,
        order: Order<'_>,
    ) -> Enqueued {
        ensure!(!buffers.is_empty(), InvalidValue, "no buffers to migrate");
        let access = match flags.contains(MigrationFlags::CONTENT_UNDEFINED) {
            true => Access::Overwrite,
            false => Access::Read,
        };
        let use_whole = |buffer: &Arc<Buffer>| -> Result<Use> {
            let mut used = self.use_part(buffer, 0, buffer.bytes(), access)?;
            if flags.contains(MigrationFlags::HOST) {
                used.location = Location::Host;
            }
            // A failure to allocate is better reported by this call than by the command.
            used.address()?;
            Ok(used)
        };
        let uses = buffers.iter().map(use_whole).collect::<Result<Uses>>()?;
        self.enqueue(CommandKind::Migrate, Action::Nothing, uses, order)
    }
}

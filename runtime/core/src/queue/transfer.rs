//! Reads, writes, copies and fills.

use std::sync::Arc;

use smallvec::smallvec;

use super::rect::{self, Boxes, Rect, RectLayout};
use super::{Action, CommandKind, Enqueued, Order, Queue, Use};
use crate::driver::{Address, Direction, Place, Transfer};
use crate::memory::Access;
use crate::{Buffer, Result, ensure};

const MAX_PATTERN_BYTES: usize = 128;

/// The shape of a transfer. The first of each pair describes the source.
#[derive(Clone, Copy, Debug)]
pub enum Shape {
    Linear {
        offsets: (u64, u64),
        bytes: u64,
    },
    Rect {
        layouts: (RectLayout, RectLayout),
        extent: [u64; 3],
    },
}

impl Shape {
    fn resolve(&self) -> Result<Boxes> {
        let (source, destination, extent) = match *self {
            Self::Linear { offsets, bytes } => (
                Rect::linear(offsets.0, bytes),
                Rect::linear(offsets.1, bytes),
                [bytes, 1, 1],
            ),
            Self::Rect { layouts, extent } => (
                layouts.0.resolve(extent)?,
                layouts.1.resolve(extent)?,
                extent,
            ),
        };
        Ok(Boxes {
            source,
            destination,
            extent,
        })
    }

    fn pick<T>(&self, linear: T, rect: T) -> T {
        match self {
            Self::Linear { .. } => linear,
            Self::Rect { .. } => rect,
        }
    }
}

impl Queue {
    /// # Safety
    ///
    /// The bytes that `shape` picks at `host` must stay writable until the command is complete.
    pub unsafe fn enqueue_read(
        self: &Arc<Self>,
        buffer: &Arc<Buffer>,
        host: Address,
        shape: Shape,
        order: Order<'_>,
    ) -> Enqueued {
        buffer.check_is_no_image()?;
        let kind = shape.pick(CommandKind::Read, CommandKind::ReadRect);
        // SAFETY: the caller vouches for the memory.
        unsafe { self.read_box(kind, buffer, host, shape.resolve()?, order) }
    }

    /// # Safety
    ///
    /// The destination, at `host`, must stay writable until the command is complete.
    pub(super) unsafe fn read_box(
        self: &Arc<Self>,
        kind: CommandKind,
        buffer: &Arc<Buffer>,
        host: Address,
        boxes: Boxes,
        order: Order<'_>,
    ) -> Enqueued {
        let (used, from) = self.use_rect(buffer, &boxes.source, Access::Read)?;
        let to = host_place(host, &boxes.destination)?;
        let flags = buffer.flags();
        ensure!(
            flags.host_may_read(),
            InvalidOperation,
            "the host cannot read a buffer with {flags:?}"
        );
        let action = self.transfer(Direction::DeviceToHost, from, to, boxes.extent);
        self.enqueue(kind, action, smallvec![used], order)
    }

    /// # Safety
    ///
    /// The bytes that `shape` picks at `host` must stay readable until the command is complete.
    pub unsafe fn enqueue_write(
        self: &Arc<Self>,
        host: Address,
        buffer: &Arc<Buffer>,
        shape: Shape,
        order: Order<'_>,
    ) -> Enqueued {
        buffer.check_is_no_image()?;
        let kind = shape.pick(CommandKind::Write, CommandKind::WriteRect);
        // SAFETY: the caller vouches for the memory.
        unsafe { self.write_box(kind, host, buffer, shape.resolve()?, order) }
    }

    /// # Safety
    ///
    /// The source, at `host`, must stay readable until the command is complete.
    pub(super) unsafe fn write_box(
        self: &Arc<Self>,
        kind: CommandKind,
        host: Address,
        buffer: &Arc<Buffer>,
        boxes: Boxes,
        order: Order<'_>,
    ) -> Enqueued {
        let access = boxes.destination.write_access(boxes.extent);
        let (used, to) = self.use_rect(buffer, &boxes.destination, access)?;
        let from = host_place(host, &boxes.source)?;
        let flags = buffer.flags();
        ensure!(
            flags.host_may_write(),
            InvalidOperation,
            "the host cannot write a buffer with {flags:?}"
        );
        let action = self.transfer(Direction::HostToDevice, from, to, boxes.extent);
        self.enqueue(kind, action, smallvec![used], order)
    }

    pub fn enqueue_copy(
        self: &Arc<Self>,
        source_buffer: &Arc<Buffer>,
        destination_buffer: &Arc<Buffer>,
        shape: Shape,
        order: Order<'_>,
    ) -> Enqueued {
        source_buffer.check_is_no_image()?;
        destination_buffer.check_is_no_image()?;
        let kind = shape.pick(CommandKind::Copy, CommandKind::CopyRect);
        self.copy_box(
            kind,
            source_buffer,
            destination_buffer,
            shape.resolve()?,
            order,
        )
    }

    pub(super) fn copy_box(
        self: &Arc<Self>,
        kind: CommandKind,
        source_buffer: &Arc<Buffer>,
        destination_buffer: &Arc<Buffer>,
        boxes: Boxes,
        order: Order<'_>,
    ) -> Enqueued {
        let Boxes {
            source,
            destination,
            extent,
        } = boxes;
        let (read, from) = self.use_rect(source_buffer, &source, Access::Read)?;
        let (written, to) = self.use_rect(
            destination_buffer,
            &destination,
            destination.write_access(extent),
        )?;
        ensure!(
            !Arc::ptr_eq(source_buffer, destination_buffer)
                || source.pitches == destination.pitches,
            InvalidValue,
            "a copy within one buffer has pitches {:?} and {:?}",
            source.pitches,
            destination.pitches
        );
        let transfer = Transfer {
            direction: Direction::DeviceToDevice,
            from,
            to,
            extent,
        };
        let spans_meet = std::ptr::eq(source_buffer.storage(), destination_buffer.storage())
            && read.range.start < written.range.end
            && written.range.start < read.range.end;
        ensure!(
            !(spans_meet && rect::overlaps_itself(&transfer)),
            CopyOverlap,
            "the source, in bytes {:?}, overlaps the destination, in bytes {:?}",
            read.range,
            written.range
        );
        let action = self.transfer(transfer.direction, from, to, extent);
        self.enqueue(kind, action, smallvec![read, written], order)
    }

    pub fn enqueue_fill(
        self: &Arc<Self>,
        buffer: &Arc<Buffer>,
        pattern: &[u8],
        offset: u64,
        bytes: u64,
        order: Order<'_>,
    ) -> Enqueued {
        buffer.check_is_no_image()?;
        let used = self.use_part(buffer, offset, bytes, Access::Overwrite)?;
        check_pattern(pattern, offset, bytes)?;
        let action = match bytes {
            0 => Action::Nothing,
            _ => Action::Fill {
                address: used.address()?,
                bytes,
                pattern: pattern.into(),
            },
        };
        self.enqueue(CommandKind::Fill, action, smallvec![used], order)
    }

    pub(super) fn use_rect(
        &self,
        buffer: &Arc<Buffer>,
        rect: &Rect,
        access: Access,
    ) -> Result<(Use, Place)> {
        let used = self.use_part(buffer, rect.offset, rect.span, access)?;
        let place = rect.starting_at(used.address()?);
        Ok((used, place))
    }

    fn transfer(&self, direction: Direction, from: Place, to: Place, extent: [u64; 3]) -> Action {
        // Programs read a buffer into the very memory that they lent it, to make that current.
        let is_in_place = from == to && self.device().info().shares_host_memory;
        if is_in_place || extent[0] == 0 {
            return Action::Nothing;
        }
        Action::Transfer(Transfer {
            direction,
            from,
            to,
            extent,
        })
    }
}

pub(super) fn check_pattern(pattern: &[u8], offset: u64, bytes: u64) -> Result<()> {
    let period = pattern.len();
    ensure!(
        period.is_power_of_two() && period <= MAX_PATTERN_BYTES,
        InvalidValue,
        "a pattern of {period} bytes is not a power of two up to {MAX_PATTERN_BYTES}"
    );
    ensure!(
        offset.is_multiple_of(period as u64) && bytes.is_multiple_of(period as u64),
        InvalidValue,
        "offset {offset} and size {bytes} are not multiples of the pattern's {period} bytes"
    );
    Ok(())
}

fn host_place(host: Address, rect: &Rect) -> Result<Place> {
    ensure!(host != 0, InvalidValue, "the host pointer is null");
    let end = (host.checked_add(rect.offset)).and_then(|start| start.checked_add(rect.span));
    ensure!(
        end.is_some_and(|end| usize::try_from(end).is_ok()),
        InvalidValue,
        "the region lies beyond the host's address space"
    );
    Ok(rect.starting_at(host + rect.offset))
}

//! The geometry of the commands that copy a box of bytes.

use crate::driver::{Address, Place, Transfer};
use crate::memory::Access;
use crate::{Result, ensure, error};

/// Where a box lies in some memory, as the application states it. A pitch of 0 means tightly packed.
#[derive(Clone, Copy, Debug)]
pub struct RectLayout {
    pub origin: [u64; 3],
    pub row_pitch: u64,
    pub slice_pitch: u64,
}

/// A checked layout.
#[derive(Clone, Copy)]
pub(super) struct Rect {
    /// Of the first byte.
    pub offset: u64,
    /// From the first byte to the last.
    pub span: u64,
    pub pitches: (u64, u64),
}

/// The two sides of a copy.
#[derive(Clone, Copy)]
pub(super) struct Boxes {
    pub source: Rect,
    pub destination: Rect,
    pub extent: [u64; 3],
}

impl RectLayout {
    pub(super) fn resolve(&self, extent: [u64; 3]) -> Result<Rect> {
        ensure!(
            !extent.contains(&0),
            InvalidValue,
            "region {extent:?} is empty"
        );
        let [width, height, _] = extent;
        let overflow = || error!(InvalidValue, "region {extent:?} at {self:?} overflows");
        let stated_or = |stated, packed| if stated == 0 { packed } else { stated };

        let row_pitch = stated_or(self.row_pitch, width);
        ensure!(
            row_pitch >= width,
            InvalidValue,
            "row pitch {row_pitch} is less than the width {width}"
        );
        let packed_slice = row_pitch.checked_mul(height).ok_or_else(overflow)?;
        let slice_pitch = stated_or(self.slice_pitch, packed_slice);
        ensure!(
            slice_pitch >= packed_slice && slice_pitch.is_multiple_of(row_pitch),
            InvalidValue,
            "slice pitch {slice_pitch} is not {height} or more whole rows of {row_pitch}"
        );

        Rect::new(self.origin, extent, (row_pitch, slice_pitch))
    }
}

impl Boxes {
    pub fn reversed(self) -> Boxes {
        Boxes {
            source: self.destination,
            destination: self.source,
            extent: self.extent,
        }
    }
}

impl Rect {
    /// `extent` must not be empty.
    pub fn new(origin: [u64; 3], extent: [u64; 3], pitches: (u64, u64)) -> Result<Self> {
        let distance = |[x, y, z]: [u64; 3]| {
            let rows = y.checked_mul(pitches.0)?;
            let slices = z.checked_mul(pitches.1)?;
            x.checked_add(rows)?.checked_add(slices)
        };
        let [width, height, depth] = extent;
        let (offset, span) = (distance(origin).zip(distance([width, height - 1, depth - 1])))
            .ok_or_else(|| error!(InvalidValue, "region {extent:?} at {origin:?} overflows"))?;
        Ok(Self {
            offset,
            span,
            pitches,
        })
    }

    /// Whether there is nothing between the rows.
    pub fn is_unbroken(&self, extent: [u64; 3]) -> bool {
        self.span == extent.iter().product()
    }

    /// A write leaves the bytes between the rows as they were.
    pub fn write_access(&self, extent: [u64; 3]) -> Access {
        match self.is_unbroken(extent) {
            true => Access::Overwrite,
            false => Access::Modify,
        }
    }

    pub fn linear(offset: u64, bytes: u64) -> Self {
        Self {
            offset,
            span: bytes,
            pitches: (bytes, bytes),
        }
    }

    pub fn starting_at(&self, address: Address) -> Place {
        let (row_pitch, slice_pitch) = self.pitches;
        Place {
            address,
            row_pitch,
            slice_pitch,
        }
    }
}

/// Whether a transfer within one memory reads a byte that it also writes.
pub(super) fn overlaps_itself(transfer: &Transfer) -> bool {
    // Each side's rows come in rising order, so the two lists can be merged.
    let width = transfer.extent[0];
    let mut sources = transfer.rows().map(|(from, _)| from).peekable();
    let mut destinations = transfer.rows().map(|(_, to)| to).peekable();
    while let (Some(&from), Some(&to)) = (sources.peek(), destinations.peek()) {
        if from.abs_diff(to) < width {
            return true;
        }
        if from < to {
            sources.next();
        } else {
            destinations.next();
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::driver::Direction;

    fn check_overlap(from: u64, to: u64, extent: [u64; 3], expected: bool) {
        let place = |address| Place {
            address,
            row_pitch: 10,
            slice_pitch: 100,
        };
        let transfer = Transfer {
            direction: Direction::DeviceToDevice,
            from: place(from),
            to: place(to),
            extent,
        };
        assert_eq!(overlaps_itself(&transfer), expected, "{transfer:?}");
    }

    #[test]
    fn interleaved_boxes_overlap_only_where_they_share_a_byte() {
        check_overlap(0, 5, [5, 10, 3], false);
        check_overlap(0, 4, [5, 10, 3], true);
        check_overlap(0, 6, [5, 2, 1], true);
        check_overlap(0, 6, [5, 1, 3], false);
        check_overlap(50, 0, [10, 5, 3], false);
        check_overlap(51, 0, [10, 5, 3], true);
    }
}

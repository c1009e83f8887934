//! The work that core hands to a driver. It has all been validated, and none of it is empty.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Function;
use crate::build::Variants;

/// An address in the device's memory or, where that is stated, in this process.
pub type Address = u64;

/// What an address may lead to if it is not in a known allocation.
pub const ANYWHERE: Range<Address> = 0..Address::MAX;

pub enum Operation<'a> {
    Transfer(Transfer),
    /// Repeats `pattern`, whose length is a power of two up to 128 that divides `bytes`.
    Fill {
        address: Address,
        bytes: u64,
        pattern: &'a [u8],
    },
    Launch(Launch<'a>),
}

/// A copy of a box of bytes. The source and the destination do not overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Transfer {
    pub direction: Direction,
    pub from: Place,
    pub to: Place,
    /// Bytes in a row, rows in a slice, and slices. A plain copy has `[bytes, 1, 1]`.
    pub extent: [u64; 3],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Direction {
    HostToDevice,
    DeviceToHost,
    DeviceToDevice,
}

/// The first byte of a box, and the distances between its rows and its slices. Those of a source
/// may be 0, to repeat one row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub address: Address,
    pub row_pitch: u64,
    pub slice_pitch: u64,
}

impl Transfer {
    /// A copy of consecutive bytes.
    pub fn linear(direction: Direction, from: Address, to: Address, bytes: u64) -> Self {
        let place = |address| Place {
            address,
            row_pitch: bytes,
            slice_pitch: bytes,
        };
        Self {
            direction,
            from: place(from),
            to: place(to),
            extent: [bytes, 1, 1],
        }
    }

    /// The number of bytes copied.
    pub fn bytes(&self) -> u64 {
        self.extent.iter().product()
    }

    /// The source and destination address of each row.
    pub fn rows(&self) -> impl Iterator<Item = (Address, Address)> + use<> {
        let Self { from, to, .. } = *self;
        let [_, rows, slices] = self.extent;
        (0..slices).flat_map(move |slice| {
            (0..rows).map(move |row| (from.row(row, slice), to.row(row, slice)))
        })
    }
}

impl Place {
    /// The address at which a row starts.
    pub fn row(&self, row: u64, slice: u64) -> Address {
        self.address + row * self.row_pitch + slice * self.slice_pitch
    }

    /// The address and length of each unbroken run of some of a box's bytes, counted row after row.
    pub fn runs(
        self,
        [row_bytes, rows, _]: [u64; 3],
        mut bytes: Range<u64>,
    ) -> impl Iterator<Item = (Address, u64)> {
        let (mut column, line) = (bytes.start % row_bytes, bytes.start / row_bytes);
        let (mut row, mut slice) = (line % rows, line / rows);
        std::iter::from_fn(move || {
            if bytes.is_empty() {
                return None;
            }
            let length = (row_bytes - column).min(bytes.end - bytes.start);
            let address = self.row(row, slice) + column;
            bytes.start += length;
            (column, row) = (0, row + 1);
            if row == rows {
                (row, slice) = (0, slice + 1);
            }
            Some((address, length))
        })
    }
}

/// The index space of a launch. Unused dimensions have offset 0 and size 1, and every value fits
/// the device's `size_t`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct NdRange {
    pub work_dim: u32,
    pub global_offset: [u64; 3],
    pub global_size: [u64; 3],
    /// The last group along a dimension is smaller if this does not divide the global size.
    pub local_size: [u64; 3],
}

/// Receives a launch's `printf` buffer, from its first byte to the end of its records.
pub type PrintfSink = Arc<dyn Fn(&[u8]) + Send + Sync>;

#[derive(Clone, Copy)]
pub struct Launch<'a> {
    /// The kernel's general code.
    pub function: &'a dyn Function,
    /// A driver runs one of these instead, if [`Variants::select`] finds one.
    pub variants: Option<&'a Variants>,
    pub range: NdRange,
    /// The finished argument block, with device addresses and local offsets at the device's pointer
    /// width. It has no particular alignment, and is valid only during the call.
    pub arguments: &'a [u8],
    /// The local memory of one group: the kernel's variables, then its `__local` arguments.
    pub local_bytes: u64,
    /// The device memory that each buffer argument covers, which may be [`ANYWHERE`].
    pub buffers: &'a [Range<Address>],
    /// Present if the kernel prints. The driver supplies the buffer, and calls this before the
    /// launch counts as complete.
    pub printf: Option<&'a PrintfSink>,
}

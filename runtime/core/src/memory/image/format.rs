//! The formats of pixels. `kernel-lib/image/pixel.h` reads and writes the same ones.

use crosscl_abi::image::ImageType;

use crate::{Result, ensure, error};

/// The values are those of `cl_channel_order`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChannelOrder {
    R = 0x10b0,
    A = 0x10b1,
    Rg = 0x10b2,
    Rgba = 0x10b5,
    Bgra = 0x10b6,
    Argb = 0x10b7,
    Intensity = 0x10b8,
    Luminance = 0x10b9,
    Depth = 0x10bd,
    Abgr = 0x10c3,
}

/// The values are those of `cl_channel_type`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChannelType {
    Snorm8 = 0x10d0,
    Snorm16 = 0x10d1,
    Unorm8 = 0x10d2,
    Unorm16 = 0x10d3,
    Signed8 = 0x10d7,
    Signed16 = 0x10d8,
    Signed32 = 0x10d9,
    Unsigned8 = 0x10da,
    Unsigned16 = 0x10db,
    Unsigned32 = 0x10dc,
    Half = 0x10dd,
    Float = 0x10de,
}

use ChannelOrder::*;
use ChannelType::*;

const ORDERS: [ChannelOrder; 10] = [
    R, Rg, Rgba, Bgra, Argb, Abgr, A, Intensity, Luminance, Depth,
];

const TYPES: [ChannelType; 12] = [
    Unorm8, Unorm16, Snorm8, Snorm16, Signed8, Signed16, Signed32, Unsigned8, Unsigned16,
    Unsigned32, Half, Float,
];

/// `CL_UNORM_INT_101010_2`.
const LAST_TYPE: u32 = 0x10e0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub order: ChannelOrder,
    pub data_type: ChannelType,
}

impl ChannelOrder {
    /// The part of a colour (red, green, blue or alpha) that each channel holds.
    pub(super) fn components(self) -> &'static [usize] {
        match self {
            R | Intensity | Luminance | Depth => &[0],
            A => &[3],
            Rg => &[0, 1],
            Rgba => &[0, 1, 2, 3],
            Bgra => &[2, 1, 0, 3],
            Argb => &[3, 0, 1, 2],
            Abgr => &[3, 2, 1, 0],
        }
    }
}

impl ChannelType {
    fn bytes(self) -> usize {
        match self {
            Snorm8 | Unorm8 | Signed8 | Unsigned8 => 1,
            Snorm16 | Unorm16 | Signed16 | Unsigned16 | Half => 2,
            Signed32 | Unsigned32 | Float => 4,
        }
    }

    /// The bits of a channel, from those of the float or integer that a kernel would write to it.
    fn encode(self, bits: u32) -> u32 {
        let unsigned_limit = u32::MAX >> (32 - 8 * self.bytes());
        let signed_limit = unsigned_limit >> 1;
        let real = f32::from_bits(bits);
        let normalised = |least: f32, limit: u32| {
            (real.clamp(least, 1.0) * limit as f32).round_ties_even() as i32 as u32
        };
        match self {
            Snorm8 | Snorm16 => normalised(-1.0, signed_limit),
            Unorm8 | Unorm16 => normalised(0.0, unsigned_limit),
            Signed8 | Signed16 | Signed32 => {
                (bits as i32).clamp(!signed_limit as i32, signed_limit as i32) as u32
            }
            Unsigned8 | Unsigned16 | Unsigned32 => bits.min(unsigned_limit),
            Half => half::f16::from_f32(real).to_bits().into(),
            Float => bits,
        }
    }
}

impl Format {
    /// Every format that an image of this type can have, with any access and on any device.
    pub fn all(image_type: ImageType) -> impl Iterator<Item = Format> {
        let with_types = |order| TYPES.map(|data_type| Format { order, data_type });
        let formats = ORDERS.into_iter().flat_map(with_types);
        formats.filter(move |format| format.exists() && format.suits(image_type))
    }

    pub fn parse(order: u32, data_type: u32, image_type: ImageType) -> Result<Format> {
        ensure!(
            (R as u32..=Abgr as u32).contains(&order)
                && (Snorm8 as u32..=LAST_TYPE).contains(&data_type),
            InvalidImageFormat,
            "channel order {order:#x} and data type {data_type:#x} are no format"
        );
        let known_order = ORDERS.into_iter().find(|&known| known as u32 == order);
        let known_type = TYPES.into_iter().find(|&known| known as u32 == data_type);
        let (order, data_type) = known_order.zip(known_type).ok_or_else(|| {
            error!(
                UnsupportedImageFormat,
                "no device has channel order {order:#x} with data type {data_type:#x}"
            )
        })?;
        let format = Format { order, data_type };
        ensure!(
            format.exists(),
            InvalidImageFormat,
            "channel order {order:?} cannot have data type {data_type:?}"
        );
        ensure!(
            format.suits(image_type),
            UnsupportedImageFormat,
            "only two-dimensional images can hold depths"
        );
        Ok(format)
    }

    /// Whether the specification lets the order have the type.
    fn exists(self) -> bool {
        match self.order {
            R | A | Rg | Rgba => true,
            Bgra | Argb | Abgr => self.data_type.bytes() == 1,
            Intensity | Luminance => {
                [Snorm8, Snorm16, Unorm8, Unorm16, Half, Float].contains(&self.data_type)
            }
            Depth => matches!(self.data_type, Unorm16 | Float),
        }
    }

    fn suits(self, image_type: ImageType) -> bool {
        self.order != Depth || image_type.dimensions() == 2
    }

    pub fn pixel_bytes(self) -> u64 {
        (self.order.components().len() * self.data_type.bytes()) as u64
    }

    /// The number of 32-bit values in a colour for this format.
    pub fn colour_length(self) -> usize {
        if self.order == Depth { 1 } else { 4 }
    }

    /// The bytes of a pixel of this colour.
    pub(crate) fn encode(self, colour: &[u32]) -> Vec<u8> {
        let channel = |&component: &usize| {
            let bytes = self.data_type.encode(colour[component]).to_le_bytes();
            bytes.into_iter().take(self.data_type.bytes())
        };
        self.order.components().iter().flat_map(channel).collect()
    }
}

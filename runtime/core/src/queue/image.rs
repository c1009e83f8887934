//! The commands on images. Each turns its regions of pixels into boxes of bytes.

use std::sync::Arc;

use crosscl_abi::image::ImageType;
use smallvec::smallvec;

use super::rect::{Boxes, Rect};
use super::{Action, CommandKind, Enqueued, Order, Queue};
use crate::driver::{Address, Direction, Place, Transfer};
use crate::memory::MapFlags;
use crate::memory::image::Image;
use crate::{Buffer, Event, Result, ensure, error};

/// Some pixels of an image. In an array of lines, the second coordinate is the layer.
#[derive(Clone, Copy)]
pub struct Region<'a> {
    pub image: &'a Arc<Buffer>,
    pub origin: [u64; 3],
    pub size: [u64; 3],
}

/// Pixels in the application's memory. A pitch of 0 means tightly packed.
#[derive(Clone, Copy)]
pub struct HostPixels {
    pub address: Address,
    pub row_pitch: u64,
    pub slice_pitch: u64,
}

/// The distances between neighbours along a region's second and third coordinate.
fn steps(image: &Image, row_pitch: u64, slice_pitch: u64, size: [u64; 3]) -> (u64, u64) {
    match image.image_type {
        ImageType::LineArray => (slice_pitch, slice_pitch.saturating_mul(size[1])),
        _ => (row_pitch, slice_pitch),
    }
}

impl Region<'_> {
    /// Where the region lies in its image, and its extent in bytes, rows and slices.
    fn resolve(&self) -> Result<(Rect, [u64; 3])> {
        let Region { origin, size, .. } = *self;
        let image = self.image.as_image()?;
        let whole = match (image.image_type, image.size) {
            (ImageType::LineArray, [width, _, layers]) => [width, layers, 1],
            (_, whole) => whole,
        };
        let fits =
            |axis: usize| (1..=whole[axis].saturating_sub(origin[axis])).contains(&size[axis]);
        ensure!(
            (0..3).all(fits),
            InvalidValue,
            "region {size:?} at {origin:?} is empty, or does not fit an image of {whole:?}"
        );
        let in_bytes = |[x, y, z]: [u64; 3]| [x * image.format.pixel_bytes(), y, z];
        let pitches = steps(image, image.row_pitch, image.slice_pitch, whole);
        let rect = Rect::new(in_bytes(origin), in_bytes(size), pitches)?;
        Ok((rect, in_bytes(size)))
    }

    /// The copy from the region to the host.
    fn to_host(self, host: HostPixels) -> Result<Boxes> {
        let (source, extent) = self.resolve()?;
        let image = self.image.as_image()?;
        let is_line = image.image_type.dimensions() == 1;
        let (width, rows) = (extent[0], if is_line { 1 } else { extent[1] });
        ensure!(
            host.slice_pitch == 0 || image.image_type.has_slices(),
            InvalidValue,
            "there is a slice pitch, but the image has no slices"
        );
        let pitch = |stated: u64, least: u64| match stated {
            1.. if stated < least => Err(error!(InvalidValue, "pitch {stated} is under {least}")),
            _ => Ok(stated.max(least)),
        };
        let row_pitch = pitch(host.row_pitch, width)?;
        let slice_pitch = pitch(host.slice_pitch, row_pitch.saturating_mul(rows))?;
        let pitches = steps(image, row_pitch, slice_pitch, extent);
        Ok(Boxes {
            source,
            destination: Rect::new([0; 3], extent, pitches)?,
            extent,
        })
    }

    /// The copy from the region to a buffer.
    fn to_buffer(self, buffer: &Arc<Buffer>, offset: u64) -> Result<Boxes> {
        buffer.check_is_no_image()?;
        let is_own = (self.image.parent()).is_some_and(|parent| Arc::ptr_eq(parent, buffer));
        ensure!(
            !is_own || self.image.as_image()?.image_type != ImageType::LineBuffer,
            InvalidMemoryObject,
            "the image was made from this very buffer"
        );
        let (source, extent) = self.resolve()?;
        let packed = (extent[0], extent[0] * extent[1]);
        Ok(Boxes {
            source,
            destination: Rect::new([offset, 0, 0], extent, packed)?,
            extent,
        })
    }
}

impl Queue {
    /// # Safety
    ///
    /// The pixels at `host` must stay writable until the command is complete.
    pub unsafe fn enqueue_image_read(
        self: &Arc<Self>,
        region: Region<'_>,
        host: HostPixels,
        order: Order<'_>,
    ) -> Enqueued {
        let (kind, boxes) = (CommandKind::ReadImage, region.to_host(host)?);
        // SAFETY: the caller vouches for the memory.
        unsafe { self.read_box(kind, region.image, host.address, boxes, order) }
    }

    /// # Safety
    ///
    /// The pixels at `host` must stay readable until the command is complete.
    pub unsafe fn enqueue_image_write(
        self: &Arc<Self>,
        host: HostPixels,
        region: Region<'_>,
        order: Order<'_>,
    ) -> Enqueued {
        let (kind, boxes) = (CommandKind::WriteImage, region.to_host(host)?.reversed());
        // SAFETY: the caller vouches for the memory.
        unsafe { self.write_box(kind, host.address, region.image, boxes, order) }
    }

    pub fn enqueue_image_copy(
        self: &Arc<Self>,
        from: Region<'_>,
        image: &Arc<Buffer>,
        origin: [u64; 3],
        order: Order<'_>,
    ) -> Enqueued {
        let formats = (from.image.as_image()?.format, image.as_image()?.format);
        ensure!(
            formats.0 == formats.1,
            ImageFormatMismatch,
            "the images have the formats {formats:?}"
        );
        let (source, extent) = from.resolve()?;
        let to = Region {
            image,
            origin,
            ..from
        };
        let boxes = Boxes {
            source,
            destination: to.resolve()?.0,
            extent,
        };
        self.copy_box(CommandKind::CopyImage, from.image, image, boxes, order)
    }

    pub fn enqueue_image_to_buffer(
        self: &Arc<Self>,
        region: Region<'_>,
        buffer: &Arc<Buffer>,
        offset: u64,
        order: Order<'_>,
    ) -> Enqueued {
        let (kind, boxes) = (
            CommandKind::ImageToBuffer,
            region.to_buffer(buffer, offset)?,
        );
        self.copy_box(kind, region.image, buffer, boxes, order)
    }

    pub fn enqueue_buffer_to_image(
        self: &Arc<Self>,
        buffer: &Arc<Buffer>,
        offset: u64,
        region: Region<'_>,
        order: Order<'_>,
    ) -> Enqueued {
        let (kind, boxes) = (
            CommandKind::BufferToImage,
            region.to_buffer(buffer, offset)?,
        );
        self.copy_box(kind, buffer, region.image, boxes.reversed(), order)
    }

    /// `colour` holds the bits of as many floats or integers as the format asks for.
    pub fn enqueue_image_fill(
        self: &Arc<Self>,
        region: Region<'_>,
        colour: &[u32],
        order: Order<'_>,
    ) -> Enqueued {
        let (rect, extent) = region.resolve()?;
        let (used, to) = self.use_rect(region.image, &rect, rect.write_access(extent))?;
        let pixel = region.image.as_image()?.format.encode(colour);
        let action = if rect.is_unbroken(extent) {
            Action::Fill {
                address: to.address,
                bytes: rect.span,
                pattern: pixel.into(),
            }
        } else {
            let row = pixel.repeat(region.size[0] as usize);
            let from = Place {
                address: row.as_ptr() as Address,
                row_pitch: 0,
                slice_pitch: 0,
            };
            let transfer = Transfer {
                direction: Direction::HostToDevice,
                from,
                to,
                extent,
            };
            Action::Upload {
                transfer,
                _source: row,
            }
        };
        self.enqueue(CommandKind::FillImage, action, smallvec![used], order)
    }

    /// The mapped pixels have the image's own pitches.
    pub fn enqueue_image_map(
        self: &Arc<Self>,
        region: Region<'_>,
        flags: MapFlags,
        order: Order<'_>,
    ) -> Result<(Address, Option<Arc<Event>>)> {
        let (rect, extent) = region.resolve()?;
        self.map_box(
            CommandKind::MapImage,
            region.image,
            flags,
            rect,
            extent,
            order,
        )
    }
}

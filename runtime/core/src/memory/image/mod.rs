//! Images: buffers whose bytes are rows of pixels.

mod format;

use std::sync::Arc;

use crosscl_abi::image::{Field, ImageType};
use crosscl_abi::image::{MAX_BUFFER_PIXELS, MAX_DEPTH, MAX_SIDE, MAX_SLICE_PIXELS};

pub use self::format::{ChannelOrder, ChannelType, Format};
use super::{Backing, Buffer, MemoryFlags, Storage, check_host_memory, max_allocation_bytes};
use crate::driver::Address;
use crate::{Context, Result, ensure, error};

/// Where an image's pixels lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Image {
    pub image_type: ImageType,
    pub format: Format,
    /// The width, the height, and the depth or number of layers. Those that the type lacks are 1.
    pub size: [u64; 3],
    /// In bytes. An application may state 0, for no padding.
    pub row_pitch: u64,
    pub slice_pitch: u64,
}

impl Image {
    /// Checks an image as the application states it, and fills in its pitches.
    fn resolve(mut self, has_memory: bool) -> Result<Image> {
        let (size, pixel) = (self.size, self.format.pixel_bytes());
        let limits = match self.image_type {
            ImageType::LineBuffer => [MAX_BUFFER_PIXELS, 1, 1],
            ImageType::Volume => [MAX_DEPTH; 3],
            _ => [MAX_SIDE, MAX_SIDE, MAX_DEPTH],
        };
        ensure!(
            !size.contains(&0),
            InvalidImageDescriptor,
            "an image of size {size:?} is empty"
        );
        ensure!(
            (0..3).all(|axis| size[axis] <= limits[axis]),
            InvalidImageSize,
            "image size {size:?} exceeds {limits:?}"
        );
        if !self.image_type.has_slices() {
            self.slice_pitch = 0;
        }
        ensure!(
            has_memory || (self.row_pitch, self.slice_pitch) == (0, 0),
            InvalidImageDescriptor,
            "the image has pitches, but no memory that they apply to"
        );
        self.row_pitch = pitch("row", self.row_pitch, size[0], pixel)?;
        self.slice_pitch = pitch("slice", self.slice_pitch, size[1], self.row_pitch)?;
        ensure!(
            self.slice_pitch / pixel <= MAX_SLICE_PIXELS,
            InvalidImageSize,
            "with its padding, a slice has more than {MAX_SLICE_PIXELS} pixels"
        );
        Ok(self)
    }

    /// The size with the padding after the last row.
    pub fn padded_bytes(&self) -> u64 {
        self.slice_pitch * self.size[2]
    }

    /// From the first byte to the last. The image may be the corner of a larger one of the
    /// application's, so what follows is never touched.
    fn span(&self) -> u64 {
        let [width, height, depth] = self.size;
        let last_row = (depth - 1) * self.slice_pitch + (height - 1) * self.row_pitch;
        last_row + width * self.format.pixel_bytes()
    }

    pub(crate) fn field(&self, field: Field) -> u64 {
        match field {
            Field::Width => self.size[0],
            Field::Height => self.size[1],
            Field::Depth => self.size[2],
            Field::RowPitch => self.row_pitch / self.format.pixel_bytes(),
            Field::SlicePitch => self.slice_pitch / self.format.pixel_bytes(),
            Field::Order => self.format.order as u64,
            Field::DataType => self.format.data_type as u64,
        }
    }

    /// Whether this is `other` with its channels under other names.
    fn is_view_of(&self, other: &Image) -> bool {
        use ChannelOrder::{Depth, R};
        let orders = (self.format.order, other.format.order);
        (orders.0 == orders.1 || matches!(orders, (R, Depth) | (Depth, R)))
            && self.format.data_type == other.format.data_type
    }
}

/// A pitch that holds at least `count` whole parts of `unit` bytes.
fn pitch(name: &str, stated: u64, count: u64, unit: u64) -> Result<u64> {
    ensure!(
        stated == 0 || (stated / unit >= count && stated.is_multiple_of(unit)),
        InvalidImageDescriptor,
        "{name} pitch {stated} is not {count} or more times {unit} bytes"
    );
    Ok(stated.max(count.saturating_mul(unit)))
}

impl Buffer {
    /// An image with memory of its own. `host_memory` is 0 if the application gives none.
    ///
    /// # Safety
    ///
    /// As for [`Buffer::new`], with the bytes that the image's size and pitches cover.
    pub unsafe fn new_image(
        context: &Arc<Context>,
        flags: MemoryFlags,
        stated: Image,
        host_memory: Address,
        properties: Vec<u64>,
    ) -> Result<Arc<Self>> {
        check_host_memory(flags, host_memory)?;
        ensure!(
            stated.image_type != ImageType::LineBuffer,
            InvalidImageDescriptor,
            "this type of image needs a buffer"
        );
        let image = stated.resolve(host_memory != 0)?;
        let (bytes, limit) = (image.span(), max_allocation_bytes(context));
        ensure!(
            bytes <= limit,
            AllocationFailure,
            "an image may have {limit} bytes, not {bytes}"
        );
        // SAFETY: the caller vouches for the memory.
        let backing = Backing::Own(unsafe { Storage::new(context, bytes, flags, host_memory) }?);
        let image = Some(image);
        Ok(Self::with_backing(
            backing,
            flags,
            0..bytes,
            properties,
            image,
        ))
    }

    /// An image in the memory of this buffer or image.
    pub fn view_as_image(
        self: &Arc<Self>,
        context: &Context,
        flags: MemoryFlags,
        mut stated: Image,
        properties: Vec<u64>,
    ) -> Result<Arc<Self>> {
        context.check_owns(self.context(), "memory object")?;
        let flags = flags.within(self.flags)?;
        let image = match (stated.image_type, &self.image) {
            (ImageType::LineBuffer | ImageType::Plane, None) => stated.resolve(true)?,
            (ImageType::Plane, Some(parent)) => {
                if stated.row_pitch == 0 {
                    stated.row_pitch = parent.row_pitch;
                }
                let image = stated.resolve(true)?;
                let format = image.format;
                ensure!(
                    image == Image { format, ..*parent },
                    InvalidImageDescriptor,
                    "{image:?} is not shaped like {parent:?}"
                );
                ensure!(
                    image.is_view_of(parent),
                    InvalidImageFormat,
                    "an image of {:?} cannot be seen as {format:?}",
                    parent.format
                );
                image
            }
            (other, _) => {
                let reason = "cannot be made from this memory object";
                return Err(error!(InvalidImageDescriptor, "a {other:?} image {reason}"));
            }
        };
        ensure!(
            self.image.is_some() || image.padded_bytes() <= self.bytes(),
            InvalidImageSize,
            "the image has {} bytes, but its buffer has {}",
            image.padded_bytes(),
            self.bytes()
        );
        let (range, parent) = (self.part(0, image.span())?, Backing::Parent(self.clone()));
        Ok(Self::with_backing(
            parent,
            flags,
            range,
            properties,
            Some(image),
        ))
    }

    pub fn image(&self) -> Option<&Image> {
        self.image.as_ref()
    }

    pub fn as_image(&self) -> Result<&Image> {
        (self.image()).ok_or_else(|| error!(InvalidMemoryObject, "a buffer is not an image"))
    }

    pub(crate) fn check_is_no_image(&self) -> Result<()> {
        ensure!(
            self.image.is_none(),
            InvalidMemoryObject,
            "an image is not a buffer"
        );
        Ok(())
    }
}

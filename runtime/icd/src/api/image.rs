//! Images: their formats, their creation and their queries.

use std::ffi::c_void;
use std::sync::Arc;

use crosscl_abi::image::{ImageType, MAX_BUFFER_PIXELS, MAX_DEPTH, MAX_SIDE};
use crosscl_core::memory::MemoryFlags;
use crosscl_core::memory::image::{Format, Image};
use crosscl_core::{Buffer, Context, Error, ErrorKind, Result, ensure, error};
use crosscl_icd_macros::entry;
use opencl_sys::*;

use super::buffer::memory_properties;
use crate::boundary::{self, Answer, In, Out, Raw, Ref, unknown_query};

const TYPES: [(cl_mem_object_type, ImageType); 6] = [
    (CL_MEM_OBJECT_IMAGE1D, ImageType::Line),
    (CL_MEM_OBJECT_IMAGE1D_ARRAY, ImageType::LineArray),
    (CL_MEM_OBJECT_IMAGE1D_BUFFER, ImageType::LineBuffer),
    (CL_MEM_OBJECT_IMAGE2D, ImageType::Plane),
    (CL_MEM_OBJECT_IMAGE2D_ARRAY, ImageType::PlaneArray),
    (CL_MEM_OBJECT_IMAGE3D, ImageType::Volume),
];

fn image_type(code: cl_mem_object_type) -> Option<ImageType> {
    Some(TYPES.iter().find(|known| known.0 == code)?.1)
}

pub(super) fn memory_type(memory: &Buffer) -> cl_mem_object_type {
    let image_type = memory.image().map(|image| image.image_type);
    let known = TYPES.iter().find(|known| Some(known.1) == image_type);
    known.map_or(CL_MEM_OBJECT_BUFFER, |known| known.0)
}

/// Images are the same on every device.
pub(super) fn device_query(name: cl_device_info) -> Option<Answer> {
    Some(match name {
        CL_DEVICE_IMAGE_SUPPORT => true.into(),
        CL_DEVICE_MAX_READ_IMAGE_ARGS => 128u32.into(),
        CL_DEVICE_MAX_WRITE_IMAGE_ARGS
        | CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS
        | CL_DEVICE_MAX_SAMPLERS => 64u32.into(),
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => 1u32.into(),
        CL_DEVICE_IMAGE2D_MAX_WIDTH | CL_DEVICE_IMAGE2D_MAX_HEIGHT => (MAX_SIDE as usize).into(),
        CL_DEVICE_IMAGE3D_MAX_WIDTH
        | CL_DEVICE_IMAGE3D_MAX_HEIGHT
        | CL_DEVICE_IMAGE3D_MAX_DEPTH
        | CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => (MAX_DEPTH as usize).into(),
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => (MAX_BUFFER_PIXELS as usize).into(),
        _ => return None,
    })
}

#[entry(clGetSupportedImageFormats)]
fn get_formats(
    _: Ref<Context>,
    flags: cl_mem_flags,
    code: cl_mem_object_type,
    capacity: u32,
    formats: Out<cl_image_format>,
    count: Out<u32>,
) -> Result<()> {
    MemoryFlags::parse(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
    let image_type =
        image_type(code).ok_or_else(|| error!(InvalidValue, "{code:#x} is not an image type"))?;
    ensure!(
        capacity > 0 || formats.is_null(),
        InvalidValue,
        "the array has room for nothing"
    );
    let all = Format::all(image_type).map(|format| cl_image_format {
        image_channel_order: format.order as u32,
        image_channel_data_type: format.data_type as u32,
    });
    formats.write_all(all.take(capacity as usize));
    count.write(Format::all(image_type).count() as u32);
    Ok(())
}

#[entry(clCreateImage)]
fn create(
    context: Ref<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: In<cl_image_desc>,
    host: *mut c_void,
) -> Result<Arc<Buffer>> {
    new_image(
        &context,
        Vec::new(),
        flags,
        format,
        description.read(),
        host,
    )
}

#[entry(clCreateImageWithProperties)]
fn create_with_properties(
    context: Ref<Context>,
    properties: In<cl_mem_properties>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: In<cl_image_desc>,
    host: *mut c_void,
) -> Result<Arc<Buffer>> {
    let properties = memory_properties(properties)?;
    new_image(
        &context,
        properties,
        flags,
        format,
        description.read(),
        host,
    )
}

#[entry(clCreateImage2D)]
fn create_plane(
    context: Ref<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    width: usize,
    height: usize,
    row_pitch: usize,
    host: *mut c_void,
) -> Result<Arc<Buffer>> {
    let description = describe(CL_MEM_OBJECT_IMAGE2D, [width, height, 1], [row_pitch, 0]);
    new_image(&context, Vec::new(), flags, format, Some(description), host).map_err(blame_size)
}

#[entry(clCreateImage3D)]
fn create_volume(
    context: Ref<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    width: usize,
    height: usize,
    depth: usize,
    row_pitch: usize,
    slice_pitch: usize,
    host: *mut c_void,
) -> Result<Arc<Buffer>> {
    ensure!(depth > 1, InvalidImageSize, "the depth must be at least 2");
    let (size, pitches) = ([width, height, depth], [row_pitch, slice_pitch]);
    let description = describe(CL_MEM_OBJECT_IMAGE3D, size, pitches);
    new_image(&context, Vec::new(), flags, format, Some(description), host).map_err(blame_size)
}

fn describe(code: cl_mem_object_type, size: [usize; 3], pitches: [usize; 2]) -> cl_image_desc {
    cl_image_desc {
        image_type: code,
        image_width: size[0],
        image_height: size[1],
        image_depth: size[2],
        image_array_size: 0,
        image_row_pitch: pitches[0],
        image_slice_pitch: pitches[1],
        num_mip_levels: 0,
        num_samples: 0,
        buffer: std::ptr::null_mut(),
    }
}

/// The calls of OpenCL 1.1 have no descriptor that an error could blame.
fn blame_size(error: Error) -> Error {
    match error.kind {
        ErrorKind::InvalidImageDescriptor => Error::new(ErrorKind::InvalidImageSize, error),
        _ => error,
    }
}

fn new_image(
    context: &Arc<Context>,
    properties: Vec<u64>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: Option<cl_image_desc>,
    host: *mut c_void,
) -> Result<Arc<Buffer>> {
    let flags = MemoryFlags::parse(flags)?;
    let format = (format.read()).ok_or_else(|| error!(InvalidImageFormat, "the format is null"))?;
    let description =
        description.ok_or_else(|| error!(InvalidImageDescriptor, "the descriptor is null"))?;
    let image = stated_image(format, &description)?;
    // SAFETY: the application vouches for the handle.
    let parent: Result<Option<Ref<Buffer>>> =
        unsafe { boundary::Argument::from_c(description.buffer as Raw) };
    match parent.map_err(|cause| Error::new(ErrorKind::InvalidImageDescriptor, cause))? {
        Some(parent) => {
            let view = parent.view_as_image(context, flags, image, properties)?;
            ensure!(
                host.is_null(),
                InvalidHostPointer,
                "the image has both a memory object and a host pointer"
            );
            Ok(view)
        }
        // SAFETY: the specification asks of the application what `Buffer::new_image` does.
        None => unsafe { Buffer::new_image(context, flags, image, host as u64, properties) },
    }
}

/// Leaves out the members that the image's type has no use for, since they may hold anything.
fn stated_image(format: cl_image_format, description: &cl_image_desc) -> Result<Image> {
    let code = description.image_type;
    let image_type = image_type(code)
        .ok_or_else(|| error!(InvalidImageDescriptor, "{code:#x} is not an image type"))?;
    ensure!(
        description.num_mip_levels == 0 && description.num_samples == 0,
        InvalidImageDescriptor,
        "no device has mipmaps or multisampling"
    );
    let height = match image_type.dimensions() {
        1 => 1,
        _ => description.image_height,
    };
    let depth = match image_type {
        ImageType::Volume => description.image_depth,
        _ if image_type.is_array() => description.image_array_size,
        _ => 1,
    };
    let (order, data_type) = (format.image_channel_order, format.image_channel_data_type);
    Ok(Image {
        image_type,
        format: Format::parse(order, data_type, image_type)?,
        size: [description.image_width, height, depth].map(|size| size as u64),
        row_pitch: description.image_row_pitch as u64,
        slice_pitch: description.image_slice_pitch as u64,
    })
}

/// The slice pitch as an application is told it.
pub(super) fn slice_pitch(image: &Image) -> usize {
    size_if(image.image_type.has_slices(), image.slice_pitch)
}

fn size_if(is_present: bool, size: u64) -> usize {
    if is_present { size as usize } else { 0 }
}

#[entry(clGetImageInfo)]
fn get_info(memory: Ref<Buffer>, name: cl_image_info) -> Result<Answer> {
    let image = memory.as_image()?;
    let (format, image_type, [width, height, depth]) = (image.format, image.image_type, image.size);
    Ok(match name {
        CL_IMAGE_FORMAT => Answer::array([format.order as u32, format.data_type as u32]),
        CL_IMAGE_ELEMENT_SIZE => (format.pixel_bytes() as usize).into(),
        CL_IMAGE_ROW_PITCH => (image.row_pitch as usize).into(),
        CL_IMAGE_SLICE_PITCH => slice_pitch(image).into(),
        CL_IMAGE_WIDTH => (width as usize).into(),
        CL_IMAGE_HEIGHT => size_if(image_type.dimensions() > 1, height).into(),
        CL_IMAGE_DEPTH => size_if(image_type.dimensions() > 2, depth).into(),
        CL_IMAGE_ARRAY_SIZE => size_if(image_type.is_array(), depth).into(),
        CL_IMAGE_BUFFER => memory.parent().into(),
        CL_IMAGE_NUM_MIP_LEVELS | CL_IMAGE_NUM_SAMPLES => 0u32.into(),
        _ => return Err(unknown_query(name)),
    })
}

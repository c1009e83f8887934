//! The table through which the ICD loader makes every call.

use std::ffi::{CStr, c_char, c_void};

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::cl_platform_id;

use crate::api::absent::refuse;
use crate::api::{buffer, context, device, device_info, event, il, kernel};
use crate::api::{image, image_transfer, sampler};
use crate::api::{launch, platform, program, queue, sub_group, svm, transfer};

#[rustfmt::skip]
pub static DISPATCH: cl_icd_dispatch = cl_icd_dispatch {
    clCreateBuffer: Some(buffer::clCreateBuffer),
    clRetainMemObject: Some(buffer::clRetainMemObject),
    clReleaseMemObject: Some(buffer::clReleaseMemObject),
    clGetMemObjectInfo: Some(buffer::clGetMemObjectInfo),
    clEnqueueMapBuffer: Some(buffer::clEnqueueMapBuffer),
    clEnqueueUnmapMemObject: Some(buffer::clEnqueueUnmapMemObject),
    clCreateSubBuffer: Some(buffer::clCreateSubBuffer),
    clSetMemObjectDestructorCallback: Some(buffer::clSetMemObjectDestructorCallback),
    clEnqueueMigrateMemObjects: Some(buffer::clEnqueueMigrateMemObjects),
    clCreateBufferWithProperties: Some(buffer::clCreateBufferWithProperties),

    clCreateContext: Some(context::clCreateContext),
    clCreateContextFromType: Some(context::clCreateContextFromType),
    clRetainContext: Some(context::clRetainContext),
    clReleaseContext: Some(context::clReleaseContext),
    clGetContextInfo: Some(context::clGetContextInfo),
    clSetContextDestructorCallback: Some(context::clSetContextDestructorCallback),

    clCreateSubDevices: Some(device::clCreateSubDevices),
    clRetainDevice: Some(device::clRetainDevice),
    clReleaseDevice: Some(device::clReleaseDevice),
    clGetDeviceAndHostTimer: Some(device::clGetDeviceAndHostTimer),
    clGetHostTimer: Some(device::clGetHostTimer),

    clGetDeviceInfo: Some(device_info::clGetDeviceInfo),

    clWaitForEvents: Some(event::clWaitForEvents),
    clGetEventInfo: Some(event::clGetEventInfo),
    clRetainEvent: Some(event::clRetainEvent),
    clReleaseEvent: Some(event::clReleaseEvent),
    clGetEventProfilingInfo: Some(event::clGetEventProfilingInfo),
    clSetEventCallback: Some(event::clSetEventCallback),
    clCreateUserEvent: Some(event::clCreateUserEvent),
    clSetUserEventStatus: Some(event::clSetUserEventStatus),

    clGetSupportedImageFormats: Some(image::clGetSupportedImageFormats),
    clCreateImage: Some(image::clCreateImage),
    clCreateImageWithProperties: Some(image::clCreateImageWithProperties),
    clCreateImage2D: Some(image::clCreateImage2D),
    clCreateImage3D: Some(image::clCreateImage3D),
    clGetImageInfo: Some(image::clGetImageInfo),

    clEnqueueReadImage: Some(image_transfer::clEnqueueReadImage),
    clEnqueueWriteImage: Some(image_transfer::clEnqueueWriteImage),
    clEnqueueCopyImage: Some(image_transfer::clEnqueueCopyImage),
    clEnqueueCopyImageToBuffer: Some(image_transfer::clEnqueueCopyImageToBuffer),
    clEnqueueCopyBufferToImage: Some(image_transfer::clEnqueueCopyBufferToImage),
    clEnqueueFillImage: Some(image_transfer::clEnqueueFillImage),
    clEnqueueMapImage: Some(image_transfer::clEnqueueMapImage),

    clCreateSampler: Some(sampler::clCreateSampler),
    clCreateSamplerWithProperties: Some(sampler::clCreateSamplerWithProperties),
    clRetainSampler: Some(sampler::clRetainSampler),
    clReleaseSampler: Some(sampler::clReleaseSampler),
    clGetSamplerInfo: Some(sampler::clGetSamplerInfo),

    clCreateKernel: Some(kernel::clCreateKernel),
    clCreateKernelsInProgram: Some(kernel::clCreateKernelsInProgram),
    clRetainKernel: Some(kernel::clRetainKernel),
    clReleaseKernel: Some(kernel::clReleaseKernel),
    clSetKernelArg: Some(kernel::clSetKernelArg),
    clGetKernelInfo: Some(kernel::clGetKernelInfo),
    clGetKernelWorkGroupInfo: Some(kernel::clGetKernelWorkGroupInfo),
    clGetKernelArgInfo: Some(kernel::clGetKernelArgInfo),
    clCloneKernel: Some(kernel::clCloneKernel),

    clEnqueueNDRangeKernel: Some(launch::clEnqueueNDRangeKernel),
    clGetKernelSuggestedLocalWorkSize: Some(launch::clGetKernelSuggestedLocalWorkSize),
    clEnqueueTask: Some(launch::clEnqueueTask),
    clEnqueueNativeKernel: Some(launch::clEnqueueNativeKernel),

    clGetPlatformIDs: Some(platform::clGetPlatformIDs),
    clGetPlatformInfo: Some(platform::clGetPlatformInfo),
    clGetDeviceIDs: Some(platform::clGetDeviceIDs),
    clUnloadCompiler: Some(platform::clUnloadCompiler),
    clUnloadPlatformCompiler: Some(platform::clUnloadPlatformCompiler),

    clCreateProgramWithSource: Some(program::clCreateProgramWithSource),
    clCreateProgramWithBinary: Some(program::clCreateProgramWithBinary),
    clRetainProgram: Some(program::clRetainProgram),
    clReleaseProgram: Some(program::clReleaseProgram),
    clBuildProgram: Some(program::clBuildProgram),
    clGetProgramInfo: Some(program::clGetProgramInfo),
    clGetProgramBuildInfo: Some(program::clGetProgramBuildInfo),
    clCreateProgramWithBuiltInKernels: Some(program::clCreateProgramWithBuiltInKernels),
    clCompileProgram: Some(program::clCompileProgram),
    clLinkProgram: Some(program::clLinkProgram),

    clCreateCommandQueue: Some(queue::clCreateCommandQueue),
    clRetainCommandQueue: Some(queue::clRetainCommandQueue),
    clReleaseCommandQueue: Some(queue::clReleaseCommandQueue),
    clGetCommandQueueInfo: Some(queue::clGetCommandQueueInfo),
    clFlush: Some(queue::clFlush),
    clFinish: Some(queue::clFinish),
    clEnqueueMarker: Some(queue::clEnqueueMarker),
    clEnqueueWaitForEvents: Some(queue::clEnqueueWaitForEvents),
    clEnqueueBarrier: Some(queue::clEnqueueBarrier),
    clEnqueueMarkerWithWaitList: Some(queue::clEnqueueMarkerWithWaitList),
    clEnqueueBarrierWithWaitList: Some(queue::clEnqueueBarrierWithWaitList),
    clCreateCommandQueueWithProperties: Some(queue::clCreateCommandQueueWithProperties),

    clEnqueueReadBuffer: Some(transfer::clEnqueueReadBuffer),
    clEnqueueWriteBuffer: Some(transfer::clEnqueueWriteBuffer),
    clEnqueueCopyBuffer: Some(transfer::clEnqueueCopyBuffer),
    clEnqueueReadBufferRect: Some(transfer::clEnqueueReadBufferRect),
    clEnqueueWriteBufferRect: Some(transfer::clEnqueueWriteBufferRect),
    clEnqueueCopyBufferRect: Some(transfer::clEnqueueCopyBufferRect),
    clEnqueueFillBuffer: Some(transfer::clEnqueueFillBuffer),

    clGetExtensionFunctionAddress: Some(extension_function),
    clGetExtensionFunctionAddressForPlatform: Some(platform_extension_function),

    clGetDeviceIDsFromD3D10KHR: refuse!(InvalidOperation, "Direct3D", A B C D E F G),
    clCreateFromD3D10BufferKHR: refuse!(InvalidOperation, "Direct3D", A B C -> object),
    clCreateFromD3D10Texture2DKHR: refuse!(InvalidOperation, "Direct3D", A B C D -> object),
    clCreateFromD3D10Texture3DKHR: refuse!(InvalidOperation, "Direct3D", A B C D -> object),
    clEnqueueAcquireD3D10ObjectsKHR: refuse!(InvalidOperation, "Direct3D", A B C D E F),
    clEnqueueReleaseD3D10ObjectsKHR: refuse!(InvalidOperation, "Direct3D", A B C D E F),
    clGetDeviceIDsFromD3D11KHR: refuse!(InvalidOperation, "Direct3D", A B C D E F G),
    clCreateFromD3D11BufferKHR: refuse!(InvalidOperation, "Direct3D", A B C -> object),
    clCreateFromD3D11Texture2DKHR: refuse!(InvalidOperation, "Direct3D", A B C D -> object),
    clCreateFromD3D11Texture3DKHR: refuse!(InvalidOperation, "Direct3D", A B C D -> object),
    clCreateFromDX9MediaSurfaceKHR: refuse!(InvalidOperation, "Direct3D", A B C D E -> object),
    clEnqueueAcquireD3D11ObjectsKHR: refuse!(InvalidOperation, "Direct3D", A B C D E F),
    clEnqueueReleaseD3D11ObjectsKHR: refuse!(InvalidOperation, "Direct3D", A B C D E F),
    clGetDeviceIDsFromDX9MediaAdapterKHR: refuse!(InvalidOperation, "Direct3D", A B C D E F G H),
    clEnqueueAcquireDX9MediaSurfacesKHR: refuse!(InvalidOperation, "Direct3D", A B C D E F),
    clEnqueueReleaseDX9MediaSurfacesKHR: refuse!(InvalidOperation, "Direct3D", A B C D E F),

    clCreateFromEGLImageKHR: refuse!(InvalidOperation, "EGL", A B C D E -> object),
    clEnqueueAcquireEGLObjectsKHR: refuse!(InvalidOperation, "EGL", A B C D E F),
    clEnqueueReleaseEGLObjectsKHR: refuse!(InvalidOperation, "EGL", A B C D E F),
    clCreateEventFromEGLSyncKHR: refuse!(InvalidOperation, "EGL", A B C -> object),

    clCreateFromGLBuffer: refuse!(InvalidOperation, "OpenGL", A B C -> object),
    clCreateFromGLTexture2D: refuse!(InvalidOperation, "OpenGL", A B C D E -> object),
    clCreateFromGLTexture3D: refuse!(InvalidOperation, "OpenGL", A B C D E -> object),
    clCreateFromGLRenderbuffer: refuse!(InvalidOperation, "OpenGL", A B C -> object),
    clGetGLObjectInfo: refuse!(InvalidOperation, "OpenGL", A B C),
    clGetGLTextureInfo: refuse!(InvalidOperation, "OpenGL", A B C D E),
    clEnqueueAcquireGLObjects: refuse!(InvalidOperation, "OpenGL", A B C D E F),
    clEnqueueReleaseGLObjects: refuse!(InvalidOperation, "OpenGL", A B C D E F),
    clGetGLContextInfoKHR: refuse!(InvalidOperation, "OpenGL", A B C D E),
    clCreateEventFromGLsyncKHR: refuse!(InvalidOperation, "OpenGL", A B -> object),
    clCreateFromGLTexture: refuse!(InvalidOperation, "OpenGL", A B C D E -> object),

    clCreateProgramWithIL: Some(il::clCreateProgramWithIL),
    clSetProgramSpecializationConstant: Some(il::clSetProgramSpecializationConstant),

    clSVMAlloc: Some(svm::allocate),
    clSVMFree: Some(svm::free),
    clEnqueueSVMFree: Some(svm::clEnqueueSVMFree),
    clEnqueueSVMMemcpy: Some(svm::clEnqueueSVMMemcpy),
    clEnqueueSVMMemFill: Some(svm::clEnqueueSVMMemFill),
    clEnqueueSVMMap: Some(svm::clEnqueueSVMMap),
    clEnqueueSVMUnmap: Some(svm::clEnqueueSVMUnmap),
    clSetKernelArgSVMPointer: Some(svm::clSetKernelArgSVMPointer),
    clSetKernelExecInfo: Some(svm::clSetKernelExecInfo),
    clEnqueueSVMMigrateMem: Some(svm::clEnqueueSVMMigrateMem),

    clCreateSubDevicesEXT: refuse!(InvalidOperation, "device fission", A B C D E),
    clRetainDeviceEXT: refuse!(InvalidOperation, "device fission", A),
    clReleaseDeviceEXT: refuse!(InvalidOperation, "device fission", A),

    // OpenCL 1.1 withdrew this call, because it cannot be made safe.
    clSetCommandQueueProperty: refuse!(InvalidOperation, "changing a queue's properties", A B C D),

    clSetDefaultDeviceCommandQueue: refuse!(InvalidOperation, "device queues", A B C),

    clCreatePipe: refuse!(InvalidOperation, "pipes", A B C D E -> object),
    clGetPipeInfo: refuse!(InvalidMemoryObject, "pipes", A B C D E),

    clSetProgramReleaseCallback: refuse!(InvalidOperation, "program destructors", A B C),

    clGetKernelSubGroupInfoKHR: Some(sub_group::clGetKernelSubGroupInfo),
    clGetKernelSubGroupInfo: Some(sub_group::clGetKernelSubGroupInfo),
};

/// # Safety
///
/// `name` must be null or a C string.
pub unsafe extern "C" fn extension_function(name: *const c_char) -> *mut c_void {
    // SAFETY: the caller vouches for the string.
    let name = (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) });
    match name.map(CStr::to_bytes) {
        Some(b"clIcdGetPlatformIDsKHR") => platform::clGetPlatformIDs as *mut c_void,
        Some(b"clCreateProgramWithILKHR") => il::clCreateProgramWithIL as *mut c_void,
        Some(b"clGetKernelSuggestedLocalWorkSizeKHR") => {
            launch::clGetKernelSuggestedLocalWorkSize as *mut c_void
        }
        Some(b"clGetKernelSubGroupInfoKHR") => sub_group::clGetKernelSubGroupInfo as *mut c_void,
        // Some loaders ask for this one by name too.
        Some(b"clGetPlatformInfo") => platform::clGetPlatformInfo as *mut c_void,
        _ => std::ptr::null_mut(),
    }
}

unsafe extern "C" fn platform_extension_function(
    _: cl_platform_id,
    name: *const c_char,
) -> *mut c_void {
    // SAFETY: the application vouches for the string.
    unsafe { extension_function(name) }
}

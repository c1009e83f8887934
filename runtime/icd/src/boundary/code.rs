//! The OpenCL error code of each kind of error.

use crosscl_core::{Error, ErrorKind};
use opencl_sys::cl_int;

pub fn error_code(error: &Error) -> cl_int {
    code_and_name(error.kind).0
}

pub(super) fn code_and_name(kind: ErrorKind) -> (cl_int, &'static str) {
    macro_rules! codes {
        ($($kind:ident => $code:ident,)+) => {
            match kind {
                $(ErrorKind::$kind => (opencl_sys::$code, stringify!($code)),)+
            }
        };
    }
    codes! {
        AllocationFailure => CL_MEM_OBJECT_ALLOCATION_FAILURE,
        ArgumentInfoNotAvailable => CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
        BuildFailure => CL_BUILD_PROGRAM_FAILURE,
        CompileFailure => CL_COMPILE_PROGRAM_FAILURE,
        CompilerNotAvailable => CL_COMPILER_NOT_AVAILABLE,
        CopyOverlap => CL_MEM_COPY_OVERLAP,
        DependencyFailed => CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
        DeviceNotFound => CL_DEVICE_NOT_FOUND,
        ImageFormatMismatch => CL_IMAGE_FORMAT_MISMATCH,
        InvalidArgumentIndex => CL_INVALID_ARG_INDEX,
        InvalidArgumentSize => CL_INVALID_ARG_SIZE,
        InvalidArgumentValue => CL_INVALID_ARG_VALUE,
        InvalidBinary => CL_INVALID_BINARY,
        InvalidBufferSize => CL_INVALID_BUFFER_SIZE,
        InvalidBuildOptions => CL_INVALID_BUILD_OPTIONS,
        InvalidCompilerOptions => CL_INVALID_COMPILER_OPTIONS,
        InvalidContext => CL_INVALID_CONTEXT,
        InvalidDevice => CL_INVALID_DEVICE,
        InvalidDeviceType => CL_INVALID_DEVICE_TYPE,
        InvalidEvent => CL_INVALID_EVENT,
        InvalidExecutable => CL_INVALID_PROGRAM_EXECUTABLE,
        InvalidGlobalOffset => CL_INVALID_GLOBAL_OFFSET,
        InvalidGlobalSize => CL_INVALID_GLOBAL_WORK_SIZE,
        InvalidGroupSize => CL_INVALID_WORK_GROUP_SIZE,
        InvalidHostPointer => CL_INVALID_HOST_PTR,
        InvalidImageDescriptor => CL_INVALID_IMAGE_DESCRIPTOR,
        InvalidImageFormat => CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
        InvalidImageSize => CL_INVALID_IMAGE_SIZE,
        InvalidItemSize => CL_INVALID_WORK_ITEM_SIZE,
        InvalidKernel => CL_INVALID_KERNEL,
        InvalidKernelArguments => CL_INVALID_KERNEL_ARGS,
        InvalidKernelDefinition => CL_INVALID_KERNEL_DEFINITION,
        InvalidKernelName => CL_INVALID_KERNEL_NAME,
        InvalidLinkerOptions => CL_INVALID_LINKER_OPTIONS,
        InvalidMemoryObject => CL_INVALID_MEM_OBJECT,
        InvalidOperation => CL_INVALID_OPERATION,
        InvalidPartitionCount => CL_INVALID_DEVICE_PARTITION_COUNT,
        InvalidPlatform => CL_INVALID_PLATFORM,
        InvalidProgram => CL_INVALID_PROGRAM,
        InvalidProperty => CL_INVALID_PROPERTY,
        InvalidQueue => CL_INVALID_COMMAND_QUEUE,
        InvalidQueueProperties => CL_INVALID_QUEUE_PROPERTIES,
        InvalidSampler => CL_INVALID_SAMPLER,
        InvalidSpecId => CL_INVALID_SPEC_ID,
        InvalidValue => CL_INVALID_VALUE,
        InvalidWaitList => CL_INVALID_EVENT_WAIT_LIST,
        InvalidWorkDimension => CL_INVALID_WORK_DIMENSION,
        LinkFailure => CL_LINK_PROGRAM_FAILURE,
        LinkerNotAvailable => CL_LINKER_NOT_AVAILABLE,
        MisalignedSubBuffer => CL_MISALIGNED_SUB_BUFFER_OFFSET,
        OutOfHostMemory => CL_OUT_OF_HOST_MEMORY,
        OutOfResources => CL_OUT_OF_RESOURCES,
        PartitionFailed => CL_DEVICE_PARTITION_FAILED,
        ProfilingNotAvailable => CL_PROFILING_INFO_NOT_AVAILABLE,
        UnsupportedImageFormat => CL_IMAGE_FORMAT_NOT_SUPPORTED,
    }
}

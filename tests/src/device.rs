//! Short forms of the OpenCL calls that most tests make. Each panics on an error.

use std::ptr;

use bytemuck::Pod;
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::CL_DEVICE_TYPE_ALL;
use opencl3::error_codes::ClError;
use opencl3::event::Event;
use opencl3::kernel::{Kernel, set_kernel_arg};
use opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR, ClMem};
use opencl3::platform::get_platforms;
use opencl3::program::Program;
use opencl3::types::{CL_BLOCKING, cl_event};
use serde::{Deserialize, Serialize};

/// A device with a context and an in-order queue of its own.
pub struct Device {
    pub queue: CommandQueue,
    pub context: Context,
    pub device: opencl3::device::Device,
}

#[derive(Debug)]
pub struct BuildError {
    pub code: ClError,
    pub log: String,
}

/// The index space of a launch. An empty `local` or `offset` is passed as a null pointer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Range {
    pub global: Vec<usize>,
    pub local: Vec<usize>,
    pub offset: Vec<usize>,
}

impl Range {
    pub fn new(global: &[usize]) -> Self {
        Self {
            global: global.to_vec(),
            local: Vec::new(),
            offset: Vec::new(),
        }
    }

    #[must_use]
    pub fn local(mut self, local: &[usize]) -> Self {
        self.local = local.to_vec();
        self
    }

    #[must_use]
    pub fn offset(mut self, offset: &[usize]) -> Self {
        self.offset = offset.to_vec();
        self
    }

    pub fn has_uneven_groups(&self) -> bool {
        (self.global.iter().zip(&self.local)).any(|(global, local)| global % local != 0)
    }
}

/// What `clSetKernelArg` is given.
#[derive(Clone, Debug)]
pub enum Argument {
    Bytes(Vec<u8>),
    /// This many bytes of local memory.
    Local(usize),
}

impl Argument {
    pub fn value<T: Pod>(value: T) -> Self {
        Self::Bytes(bytemuck::bytes_of(&value).to_vec())
    }

    pub fn buffer(buffer: &impl ClMem) -> Self {
        Self::value(buffer.get().expose_provenance())
    }
}

impl Device {
    /// Every device, in the order of `CROSSCL_DEVICES`.
    pub fn all() -> Vec<Self> {
        let platforms = get_platforms().expect("the ICD loader finds the library");
        let platform = platforms.first().expect("there is a platform");
        let ids = platform.get_devices(CL_DEVICE_TYPE_ALL).expect("devices");
        let open = |id| {
            let device = opencl3::device::Device::new(id);
            let context = Context::from_device(&device).expect("a context");
            let queue = CommandQueue::create_default(&context, 0).expect("a queue");
            Self {
                queue,
                context,
                device,
            }
        };
        ids.into_iter().map(open).collect()
    }

    pub fn first() -> Self {
        Self::all().into_iter().next().expect("there is a device")
    }

    pub fn try_build(&self, source: &str, options: &str) -> Result<Program, BuildError> {
        let program = Program::create_from_source(&self.context, source).expect("a program");
        self.finish_build(program, options)
    }

    #[track_caller]
    pub fn build(&self, source: &str, options: &str) -> Program {
        match self.try_build(source, options) {
            Ok(program) => program,
            Err(BuildError { code, log }) => panic!("the build failed with {code}:\n{log}"),
        }
    }

    pub fn try_build_binary(&self, binary: &[u8]) -> Result<Program, BuildError> {
        // SAFETY: the device belongs to the context.
        let created =
            unsafe { Program::create_from_binary(&self.context, &[self.device.id()], &[binary]) };
        let log = String::new();
        self.finish_build(created.map_err(|code| BuildError { code, log })?, "")
    }

    fn finish_build(&self, mut program: Program, options: &str) -> Result<Program, BuildError> {
        match program.build(&[self.device.id()], options) {
            Ok(()) => Ok(program),
            Err(code) => Err(BuildError {
                code,
                log: program.get_build_log(self.device.id()).expect("a log"),
            }),
        }
    }

    /// A buffer that starts as a copy of `data`.
    pub fn buffer<T: Pod>(&self, data: &[T]) -> Buffer<T> {
        let start = data.as_ptr().cast_mut().cast();
        // SAFETY: with this flag the call only reads `data`, and only until it returns.
        unsafe { Buffer::create(&self.context, CL_MEM_COPY_HOST_PTR, data.len(), start) }
            .expect("a buffer")
    }

    /// The whole of `buffer`, once the queue has run.
    pub fn read<T: Pod>(&self, buffer: &Buffer<T>) -> Vec<T> {
        let length = buffer.size().expect("the buffer's size") / size_of::<T>();
        let mut data = vec![T::zeroed(); length];
        // SAFETY: the read blocks, so `data` outlives it, and any bytes are a valid `T`.
        unsafe { (self.queue).enqueue_read_buffer(buffer, CL_BLOCKING, 0, &mut data, &[]) }
            .expect("the buffer is read");
        data
    }

    /// The kernel `name`, with all its arguments set.
    #[track_caller]
    pub fn kernel(&self, program: &Program, name: &str, arguments: &[Argument]) -> Kernel {
        let kernel = Kernel::create(program, name).expect("the kernel exists");
        for (index, argument) in (0..).zip(arguments) {
            let (size, value) = match argument {
                Argument::Bytes(bytes) => (bytes.len(), bytes.as_ptr().cast()),
                Argument::Local(size) => (*size, ptr::null()),
            };
            // SAFETY: `value` is null or points to `size` bytes, which the call copies.
            if let Err(code) = unsafe { set_kernel_arg(kernel.get(), index, size, value) } {
                panic!("argument {index} of {name}: {}", ClError(code));
            }
        }
        kernel
    }

    /// The size of `kernel`'s sub-groups in groups of `local_size`.
    pub fn sub_group_size(&self, kernel: &Kernel, local_size: &[usize]) -> usize {
        let answer = opencl3::kernel::get_kernel_sub_group_info(
            kernel.get(),
            self.device.id(),
            opencl3::kernel::CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE,
            size_of_val(local_size),
            local_size.as_ptr().cast(),
        );
        answer.expect("the device has sub-groups").into()
    }

    /// Queues `kernel` to start after the events `after`.
    pub fn enqueue(
        &self,
        kernel: &Kernel,
        range: &Range,
        after: &[cl_event],
    ) -> Result<Event, ClError> {
        let dimensions = range.global.len();
        let sizes = |sizes: &[usize]| {
            if sizes.is_empty() {
                return ptr::null();
            }
            assert_eq!(sizes.len(), dimensions, "{range:?} mixes dimensions");
            sizes.as_ptr()
        };
        // SAFETY: each array is null or has one entry per dimension. A test's kernels stay within
        // their buffers.
        unsafe {
            self.queue.enqueue_nd_range_kernel(
                kernel.get(),
                dimensions as u32,
                sizes(&range.offset),
                sizes(&range.global),
                sizes(&range.local),
                after,
            )
        }
    }

    /// Runs the kernel `name` to its end.
    #[track_caller]
    pub fn launch(&self, program: &Program, name: &str, range: &Range, arguments: &[Argument]) {
        let kernel = self.kernel(program, name, arguments);
        let event = self.enqueue(&kernel, range, &[]).expect("a valid launch");
        event.wait().expect("the kernel completes");
    }
}

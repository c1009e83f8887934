//! Loads PTX, and launches its kernels.

use std::ffi::{CStr, CString, c_int, c_void};
use std::sync::Arc;

use crosscl_abi::binary::Code;
use crosscl_abi::entry::MEMORY_ALIGNMENT;
use crosscl_abi::gpu::{Grid, WARP, dynamic_local_start};
use crosscl_abi::kernel::{ArgumentKind, Kernel};
use crosscl_core::driver::{self, Address, DeviceError, FunctionLimits, Launch, NdRange};
use smallvec::SmallVec;

use crate::api::{Handle, Status};
use crate::context::{Context, Current};
use crate::geometry::{Part, Piece};
use crate::ptx;

const LOG_BYTES: usize = 16 << 10;

/// `CU_JIT_ERROR_LOG_BUFFER` and `CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES`.
const LOG_OPTIONS: [c_int; 2] = [5, 6];

/// The `CUfunction_attribute`s that are used.
enum Attribute {
    BlockThreads = 0,
    SharedBytes = 1,
    PrivateBytes = 3,
}

struct Module {
    context: Arc<Context>,
    handle: Handle,
}

pub struct Function {
    module: Arc<Module>,
    handle: Handle,
    kernel: Kernel,
    limits: FunctionLimits,
    /// For a kernel from plain PTX, the address at which its dynamic shared memory starts.
    plain_shared_start: Option<u64>,
}

pub fn load(
    context: &Arc<Context>,
    code: &Code,
) -> Result<Vec<Arc<dyn driver::Function>>, DeviceError> {
    let api = context.enter()?;
    let text = c_string(&code.bytes)?;
    let mut log = vec![0u8; LOG_BYTES];
    let (mut options, mut values) = (LOG_OPTIONS, [log.as_mut_ptr() as usize, LOG_BYTES - 1]);
    let mut handle = 0;
    // SAFETY: the text ends in a NUL, there are two options with a value each, and the log is as
    // large as they say.
    let status = unsafe {
        let (options, values) = (options.as_mut_ptr(), values.as_mut_ptr());
        (api.load_module)(&mut handle, text.as_ptr(), 2, options, values)
    };
    if status != Status::SUCCESS {
        let log = CStr::from_bytes_until_nul(&log).unwrap_or_default();
        return Err(DeviceError::InvalidCode(format!(
            "{status}\n{}",
            log.to_string_lossy()
        )));
    }
    let context = context.clone();
    let module = Arc::new(Module { context, handle });
    let resolve = |kernel| Ok(Arc::new(Function::resolve(&api, &module, kernel)?) as _);
    code.kernels.iter().map(resolve).collect()
}

fn c_string(bytes: &[u8]) -> Result<CString, DeviceError> {
    CString::new(bytes).map_err(|_| DeviceError::InvalidCode("the PTX holds a NUL byte".into()))
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: none of the module's functions is left, and their launches are complete.
        (self.context).release("unloading code", |api| unsafe {
            (api.unload_module)(self.handle)
        });
    }
}

impl Function {
    fn resolve(
        api: &Current,
        module: &Arc<Module>,
        kernel: &Kernel,
    ) -> Result<Function, DeviceError> {
        let symbol = c_string(kernel.symbol.as_bytes())?;
        let mut handle = 0;
        // SAFETY: the module is alive, and CUDA stores a handle.
        let status = unsafe { (api.function)(&mut handle, module.handle, symbol.as_ptr()) };
        if status != Status::SUCCESS {
            let name = &kernel.signature.name;
            return Err(DeviceError::InvalidCode(format!(
                "kernel `{name}`: {status}"
            )));
        }
        let get = |attribute: Attribute| {
            let mut value = 0;
            // SAFETY: the function is alive, and CUDA stores an integer.
            let status =
                unsafe { (api.function_attribute)(&mut value, attribute as c_int, handle) };
            status
                .check("asking for a kernel's limits")
                .map(|()| value as u64)
        };

        let device = &module.context.limits;
        let limits = FunctionLimits {
            max_group_size: match kernel.schedule.ignores_groups {
                true => device.block_threads,
                false => get(Attribute::BlockThreads)?,
            },
            preferred_group_size_multiple: WARP,
            private_bytes: get(Attribute::PrivateBytes)?,
        };
        let shared_start = device.reserved_shared_bytes + get(Attribute::SharedBytes)?;
        Ok(Function {
            module: module.clone(),
            handle,
            kernel: kernel.clone(),
            limits,
            plain_shared_start: ptx::is_plain(kernel).then_some(shared_start),
        })
    }

    /// The part of a range that this code can run, and the rest, which needs the general code.
    pub fn split(&self, range: &NdRange) -> [Part; 2] {
        (self.module.context.limits).split(range, &self.kernel.schedule)
    }

    /// Queues the grids of a part of a launch.
    ///
    /// # Safety
    ///
    /// `stream` must be a live stream of the function's context, and every address in the launch's
    /// arguments, and `printf_buffer`, must stay valid until the launch is complete.
    pub unsafe fn launch(
        &self,
        api: &Current,
        stream: Handle,
        launch: &Launch,
        part: &Part,
        printf_buffer: Address,
    ) -> Result<(), DeviceError> {
        let range = &launch.range;
        let mut arguments = launch.arguments;
        let mut shared_bytes =
            (launch.local_bytes).saturating_sub(dynamic_local_start(self.kernel.local_bytes));
        let dynamic_local_bytes = shared_bytes.next_multiple_of(MEMORY_ALIGNMENT as u64);
        shared_bytes +=
            dynamic_local_bytes * u64::from(self.kernel.schedule.lanes.saturating_sub(1));
        let relocated;
        if let Some(start) = self.plain_shared_start {
            let padding = dynamic_local_start(start) - start;
            shared_bytes += if shared_bytes > 0 { padding } else { 0 };
            relocated = self.with_shared_addresses(arguments, start + padding);
            arguments = &relocated;
        }
        let places = self.kernel.signature.arguments.iter();
        let mut parameters: SmallVec<[*const c_void; 16]> =
            (places.map(|it| arguments[it.offset as usize..].as_ptr().cast())).collect();

        let launch_piece = |piece: Piece| {
            let is_whole = range.global_offset == [0; 3] && piece.extent == range.global_size;
            if self.plain_shared_start.is_some() && !is_whole {
                return Err(DeviceError::Unsupported(
                    "global offsets, or ranges beyond one grid, for kernels from plain PTX",
                ));
            }
            let grid = Grid {
                work_dim: range.work_dim.into(),
                global_offset: range.global_offset,
                global_size: range.global_size,
                local_size: range.local_size,
                num_groups: [0, 1, 2]
                    .map(|axis| range.global_size[axis].div_ceil(range.local_size[axis])),
                first_group: piece.first_group,
                first_id: [0, 1, 2].map(|axis| range.global_offset[axis] + piece.start[axis]),
                extent: piece.extent,
                printf_buffer,
                dynamic_local_bytes,
            };
            let ([x, y, z], [width, height, depth]) = (piece.blocks, piece.threads);
            parameters.push((&raw const grid).cast());
            // SAFETY: there is a pointer to the bytes of each parameter, which CUDA copies at once.
            // The caller vouches for the stream, and for the addresses in those bytes.
            let status = unsafe {
                (api.launch)(
                    self.handle,
                    x,
                    y,
                    z,
                    width,
                    height,
                    depth,
                    shared_bytes as u32,
                    stream,
                    parameters.as_ptr(),
                    std::ptr::null(),
                )
            };
            parameters.pop();
            status.check("launching a kernel")
        };
        (self.module.context.limits).cover(range, part, &self.kernel.schedule, launch_piece)
    }

    /// The argument block, with each `__local` offset turned into an address.
    fn with_shared_addresses(&self, arguments: &[u8], start: u64) -> Vec<u8> {
        let mut block = arguments.to_vec();
        let all = self.kernel.signature.arguments.iter();
        for argument in all.filter(|it| it.kind == ArgumentKind::Local) {
            let slot = &mut block[argument.offset as usize..][..argument.size as usize];
            let mut word = [0; 8];
            word[..slot.len()].copy_from_slice(slot);
            let address = start + u64::from_le_bytes(word);
            slot.copy_from_slice(&address.to_le_bytes()[..slot.len()]);
        }
        block
    }
}

impl driver::Function for Function {
    fn limits(&self) -> FunctionLimits {
        self.limits
    }

    fn choose_local_size(&self, global_size: [u64; 3], _uniform: bool) -> [u64; 3] {
        if self.kernel.schedule.ignores_groups {
            // The launch chooses its own blocks.
            return [1; 3];
        }
        (self.module.context.limits).choose_local_size(global_size, self.limits.max_group_size)
    }
}

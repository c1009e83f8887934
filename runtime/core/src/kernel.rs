//! A kernel of a built program, with the values of its arguments.

use std::sync::{Arc, Weak};

use crosscl_abi::entry::MEMORY_ALIGNMENT;
use crosscl_abi::image::ImageAccess;
use crosscl_abi::kernel::{Argument, ArgumentKind, Signature};
use parking_lot::{Mutex, MutexGuard};
use smallvec::SmallVec;

use crate::driver::Address;
use crate::program::{Attachment, LoadedKernel};
use crate::{Buffer, Device, Header, Program, Result, Sampler, ensure, error};

#[repr(C)]
pub struct Kernel {
    header: Header,
    values: Mutex<Vec<Value>>,
    /// The code for each of the context's devices that the program is built for.
    loaded: Vec<Option<Arc<LoadedKernel>>>,
    /// One of `loaded`, for what is the same on all devices.
    sample: Arc<LoadedKernel>,
    attachment: Attachment,
}

#[derive(Clone)]
pub(crate) enum Value {
    Unset,
    Bytes(SmallVec<[u8; 16]>),
    /// The specification forbids a kernel to keep its buffers alive.
    Buffer(Weak<Buffer>),
    /// In shared virtual memory.
    Address(Address),
    Null,
    Local(u64),
}

impl Kernel {
    pub fn new(program: &Arc<Program>, name: &str) -> Result<Arc<Self>> {
        let (attachment, executables) = program.attach()?;
        let mut loaded = Vec::new();
        for executable in &executables {
            loaded.push(executable.as_ref().and_then(|built| built.find(name)));
        }
        let sample = (loaded.iter().flatten().next().cloned())
            .ok_or_else(|| error!(InvalidKernelName, "the program has no kernel `{name}`"))?;
        let agrees = |kernel: &Arc<LoadedKernel>| kinds(kernel).eq(kinds(&sample));
        ensure!(
            loaded
                .iter()
                .flatten()
                .filter(|kernel| agrees(kernel))
                .count()
                == executables.iter().flatten().count(),
            InvalidKernelDefinition,
            "kernel `{name}` is not declared alike for all devices"
        );
        Ok(Arc::new(Self {
            header: Header::default(),
            values: Mutex::new(vec![Value::Unset; kinds(&sample).count()]),
            loaded,
            sample,
            attachment,
        }))
    }

    /// Every kernel that is declared alike for all devices.
    pub fn all_in(program: &Arc<Program>) -> Result<Vec<Arc<Self>>> {
        let names = program.kernel_names()?;
        let kernels = names.iter().map(|name| Self::new(program, name));
        Ok(kernels.filter_map(Result::ok).collect())
    }

    /// A kernel with the same code and, for now, the same arguments.
    pub fn duplicate(&self) -> Arc<Self> {
        Arc::new(Self {
            header: Header::default(),
            values: Mutex::new(self.values().clone()),
            loaded: self.loaded.clone(),
            sample: self.sample.clone(),
            attachment: self.attachment.clone(),
        })
    }

    pub fn program(&self) -> &Arc<Program> {
        self.attachment.program()
    }

    /// Sizes and offsets in it hold for only one of the devices.
    pub fn signature(&self) -> &Signature {
        &self.sample.description.signature
    }

    pub fn argument(&self, index: u32) -> Result<&Argument> {
        let (name, arguments) = (&self.signature().name, self.signature().declared());
        let count = arguments.len();
        arguments.get(index as usize).ok_or_else(|| {
            error!(
                InvalidArgumentIndex,
                "argument {index} of `{name}`, which has {count}"
            )
        })
    }

    /// An argument, for an application that asks about it. Binaries always describe arguments, but
    /// the specification lets only a program that was built for it see that.
    pub fn argument_info(&self, index: u32) -> Result<&Argument> {
        let argument = self.argument(index)?;
        ensure!(
            self.sample.shows_arguments,
            ArgumentInfoNotAvailable,
            "the program was not compiled with -cl-kernel-arg-info"
        );
        Ok(argument)
    }

    /// Sets a scalar, vector or struct.
    pub fn set_value(&self, index: u32, value: &[u8]) -> Result<()> {
        let size = value.len();
        let argument = self.argument_of_kind(index, &[ArgumentKind::Value])?;
        // A struct that holds a pointer or a size_t has a size for each pointer width.
        let fits = |kernel: &Arc<LoadedKernel>| {
            kernel.description.signature.arguments[index as usize].size as usize == size
        };
        ensure!(
            self.loaded.iter().flatten().any(fits),
            InvalidArgumentSize,
            "`{} {}` has {} bytes, not {size}",
            argument.type_name,
            argument.name,
            argument.size
        );
        self.values()[index as usize] = Value::Bytes(SmallVec::from_slice(value));
        Ok(())
    }

    pub fn set_buffer(&self, index: u32, buffer: Option<&Arc<Buffer>>) -> Result<()> {
        self.argument_of_kind(index, &[ArgumentKind::Global, ArgumentKind::Constant])?;
        let mut value = Value::Null;
        if let Some(buffer) = buffer {
            buffer.check_is_no_image()?;
            (self.program().context()).check_owns(buffer.context(), "buffer")?;
            value = Value::Buffer(Arc::downgrade(buffer));
        }
        self.values()[index as usize] = value;
        Ok(())
    }

    pub fn set_image(&self, index: u32, memory: &Arc<Buffer>) -> Result<()> {
        let Argument { kind, name, .. } = self.argument(index)?;
        let (found, flags) = (memory.as_image()?.image_type, memory.flags());
        let access = match *kind {
            ArgumentKind::Image(wanted, access) if wanted == found => access,
            _ => {
                return Err(error!(
                    InvalidMemoryObject,
                    "`{name}` takes no {found:?} image"
                ));
            }
        };
        (self.program().context()).check_owns(memory.context(), "image")?;
        ensure!(
            (access == ImageAccess::WriteOnly || flags.kernel_may_read())
                && (access == ImageAccess::ReadOnly || flags.kernel_may_write()),
            InvalidArgumentValue,
            "`{name}` is {}, and the image has {flags:?}",
            access.name()
        );
        self.values()[index as usize] = Value::Buffer(Arc::downgrade(memory));
        Ok(())
    }

    pub fn set_sampler(&self, index: u32, sampler: &Sampler) -> Result<()> {
        self.argument_of_kind(index, &[ArgumentKind::Sampler])?;
        (self.program().context()).check_owns(sampler.context(), "sampler")?;
        let bytes = sampler.bits().to_le_bytes();
        self.values()[index as usize] = Value::Bytes(SmallVec::from_slice(&bytes));
        Ok(())
    }

    pub fn set_local(&self, index: u32, bytes: u64) -> Result<()> {
        self.argument_of_kind(index, &[ArgumentKind::Local])?;
        self.values()[index as usize] = Value::Local(bytes);
        Ok(())
    }

    /// Sets a pointer into shared virtual memory.
    pub fn set_address(&self, index: u32, address: Address) -> Result<()> {
        self.program().context().check_has_svm(false)?;
        self.argument_of_kind(index, &[ArgumentKind::Global, ArgumentKind::Constant])?;
        self.values()[index as usize] = match address {
            0 => Value::Null,
            _ => Value::Address(address),
        };
        Ok(())
    }

    /// The code for a device, which may be left out if the program has only one.
    pub fn loaded_for(&self, device: Option<&Arc<Device>>) -> Result<&Arc<LoadedKernel>> {
        let Some(device) = device else {
            ensure!(
                self.program().devices().len() == 1,
                InvalidDevice,
                "the kernel has several devices, and none is named"
            );
            return Ok(&self.sample);
        };
        let loaded = &self.loaded[self.program().context().index_of(device)?];
        (loaded.as_ref()).ok_or_else(|| error!(InvalidDevice, "the kernel is not built for it"))
    }

    /// The local memory that a group needs with the arguments as they are now.
    pub fn local_bytes(&self, loaded: &LoadedKernel) -> u64 {
        let add = |used, value: &Value| match *value {
            Value::Local(bytes) => place_local(used, bytes).end,
            _ => used,
        };
        let variables = loaded.description.local_bytes;
        self.values().iter().fold(variables, add)
    }

    pub(crate) fn loaded_at(&self, device: usize) -> Result<&Arc<LoadedKernel>> {
        self.loaded[device].as_ref().ok_or_else(|| {
            error!(
                InvalidExecutable,
                "the program is not built for the queue's device"
            )
        })
    }

    pub(crate) fn values(&self) -> MutexGuard<'_, Vec<Value>> {
        self.values.lock()
    }

    fn argument_of_kind(&self, index: u32, kinds: &[ArgumentKind]) -> Result<&Argument> {
        let argument = self.argument(index)?;
        ensure!(
            kinds.contains(&argument.kind),
            InvalidArgumentValue,
            "`{}` is a {:?} argument",
            argument.name,
            argument.kind
        );
        Ok(argument)
    }
}

/// Where a `__local` argument goes, when `used` bytes of local memory are taken.
pub(crate) fn place_local(used: u64, bytes: u64) -> std::ops::Range<u64> {
    let start = used.checked_next_multiple_of(MEMORY_ALIGNMENT as u64);
    let start = start.unwrap_or(u64::MAX);
    start..start.saturating_add(bytes)
}

fn kinds(kernel: &LoadedKernel) -> impl Iterator<Item = ArgumentKind> {
    let arguments = kernel.description.signature.declared().iter();
    arguments.map(|argument| argument.kind)
}

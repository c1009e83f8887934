//! Kernel launches: the index space, and the snapshot of the arguments.

use std::sync::Arc;

use crosscl_abi::image::{Field, ImageAccess};
use crosscl_abi::kernel::{Argument, ArgumentKind, Signature};
use smallvec::{SmallVec, smallvec};

use super::command::KernelLaunch;
use super::{Action, CommandKind, Enqueued, Order, Queue, Use, Uses};
use crate::driver::{ANYWHERE, Address, DeviceInfo, NdRange};
use crate::kernel::{Value, place_local};
use crate::memory::{Access, Location};
use crate::program::LoadedKernel;
use crate::{Buffer, Kernel, Result, ensure, error};

/// An index space as the application states it. Unused dimensions have offset 0 and size 1.
#[derive(Clone, Copy, Debug)]
pub struct RequestedRange {
    pub work_dim: u32,
    pub global_offset: [u64; 3],
    pub global_size: [u64; 3],
    pub local_size: Option<[u64; 3]>,
}

impl Queue {
    pub fn enqueue_kernel(
        self: &Arc<Self>,
        kernel: &Kernel,
        range: &RequestedRange,
        order: Order<'_>,
    ) -> Enqueued {
        self.enqueue_launch(CommandKind::Kernel, kernel, range, order)
    }

    pub fn enqueue_task(self: &Arc<Self>, kernel: &Kernel, order: Order<'_>) -> Enqueued {
        let range = RequestedRange {
            work_dim: 1,
            global_offset: [0; 3],
            global_size: [1; 3],
            local_size: Some([1; 3]),
        };
        self.enqueue_launch(CommandKind::Task, kernel, &range, order)
    }

    /// Enqueues a host function. `bind` gets the buffers' addresses and makes the function.
    pub fn enqueue_native<F: FnOnce() + Send + 'static>(
        self: &Arc<Self>,
        buffers: &[Arc<Buffer>],
        bind: impl FnOnce(&[Address]) -> F,
        order: Order<'_>,
    ) -> Enqueued {
        ensure!(
            self.location == Location::Host,
            InvalidOperation,
            "the device cannot run native kernels"
        );
        let use_whole = |buffer| self.use_part(buffer, 0, buffer.bytes(), Access::Modify);
        let uses = buffers.iter().map(use_whole).collect::<Result<Uses>>()?;
        let addresses = uses.iter().map(Use::address).collect::<Result<Vec<_>>>()?;
        let action = Action::Call(Some(Box::new(bind(&addresses))));
        self.enqueue(CommandKind::NativeKernel, action, uses, order)
    }

    fn enqueue_launch(
        self: &Arc<Self>,
        kind: CommandKind,
        kernel: &Kernel,
        requested: &RequestedRange,
        order: Order<'_>,
    ) -> Enqueued {
        let (launch, uses) = self.prepare_launch(kernel, requested)?;
        if requested.global_size.contains(&0) {
            return self.enqueue(kind, Action::Nothing, Uses::new(), order);
        }
        self.enqueue(kind, Action::Launch(launch), uses, order)
    }

    /// The local size that a launch would get.
    pub fn local_size_for(&self, kernel: &Kernel, requested: &RequestedRange) -> Result<[u64; 3]> {
        Ok(self.prepare_launch(kernel, requested)?.0.range.local_size)
    }

    #[inline]
    fn prepare_launch(
        &self,
        kernel: &Kernel,
        requested: &RequestedRange,
    ) -> Result<(KernelLaunch, Uses)> {
        (self.context()).check_owns(kernel.program().context(), "kernel")?;
        let loaded = kernel.loaded_at(self.device)?;
        let device = self.device().info();
        let mut launch = KernelLaunch {
            kernel: loaded.clone(),
            range: check_range(requested, loaded, device)?,
            arguments: smallvec![0; loaded.description.signature.block_bytes as usize],
            local_bytes: loaded.description.local_bytes,
            buffers: SmallVec::new(),
            may_await_host: self.context().shared.has_had_atomics(),
        };
        let mut uses = Uses::new();
        let arguments = &loaded.description.signature.arguments;
        for (argument, value) in arguments.iter().zip(kernel.values().iter()) {
            self.bind(argument, value, &mut launch, &mut uses)?;
        }
        describe_images(&loaded.description.signature, &uses, &mut launch.arguments);
        ensure!(
            launch.local_bytes <= device.local_memory_bytes,
            OutOfResources,
            "the launch needs {} bytes of local memory, but the device has {}",
            launch.local_bytes,
            device.local_memory_bytes
        );
        if let Some((buffer, argument)) = loaded.variables.as_ref().zip(arguments.last()) {
            let value = Value::Buffer(Arc::downgrade(buffer));
            self.bind(argument, &value, &mut launch, &mut uses)?;
        }
        Ok((launch, uses))
    }

    /// Writes one argument into the launch's block.
    fn bind(
        &self,
        argument: &Argument,
        value: &Value,
        launch: &mut KernelLaunch,
        uses: &mut Uses,
    ) -> Result<()> {
        let name = &argument.name;
        let slot = &mut launch.arguments[argument.offset as usize..][..argument.size as usize];
        let word = match value {
            Value::Unset => {
                return Err(error!(InvalidKernelArguments, "`{name}` is not set"));
            }
            Value::Bytes(bytes) => {
                ensure!(
                    bytes.len() == slot.len(),
                    InvalidKernelArguments,
                    "`{name}` has {} bytes on this device, not {}",
                    slot.len(),
                    bytes.len()
                );
                slot.copy_from_slice(bytes);
                return Ok(());
            }
            Value::Null => 0,
            &Value::Address(address) => {
                let reach = self.context().reach(self.device().info(), address)?;
                launch.may_await_host |= reach.is_none();
                launch.buffers.push(reach.unwrap_or(ANYWHERE));
                address
            }
            &Value::Local(bytes) => {
                let place = place_local(launch.local_bytes, bytes);
                launch.local_bytes = place.end;
                place.start
            }
            Value::Buffer(buffer) => {
                let buffer = buffer.upgrade().ok_or_else(|| {
                    error!(InvalidKernelArguments, "the buffer in `{name}` is released")
                })?;
                // `const` is no promise, since a kernel may cast it away.
                let may_write = match argument.kind {
                    ArgumentKind::Global => buffer.flags().kernel_may_write(),
                    ArgumentKind::Image(_, access) => access != ImageAccess::ReadOnly,
                    _ => false,
                };
                let bytes = buffer.bytes();
                let used = Use {
                    range: buffer.whole(),
                    buffer,
                    location: self.location,
                    access: if may_write {
                        Access::Modify
                    } else {
                        Access::Read
                    },
                };
                let address = used.address()?;
                launch.buffers.push(address..address + bytes);
                uses.push(used);
                address
            }
        };
        // Every device is little-endian, so a narrower word is a prefix of this one.
        slot.copy_from_slice(&word.to_le_bytes()[..slot.len()]);
        Ok(())
    }
}

/// Writes the descriptors of the images among a launch's uses.
fn describe_images(signature: &Signature, uses: &Uses, block: &mut [u8]) {
    let mut images = uses
        .iter()
        .filter_map(|used| used.buffer.image())
        .peekable();
    if images.peek().is_none() {
        return;
    }
    for (image, descriptor) in images.zip(signature.descriptors()) {
        for (field, argument) in Field::ALL.into_iter().zip(descriptor) {
            let slot = &mut block[argument.offset as usize..][..argument.size as usize];
            slot.copy_from_slice(&image.field(field).to_le_bytes()[..slot.len()]);
        }
    }
}

fn check_range(
    requested: &RequestedRange,
    kernel: &LoadedKernel,
    device: &DeviceInfo,
) -> Result<NdRange> {
    let RequestedRange {
        work_dim,
        global_offset,
        global_size,
        local_size,
    } = *requested;
    let max_size = u64::MAX >> (64 - device.target.pointer_bits);
    for (offset, size) in global_offset.into_iter().zip(global_size) {
        ensure!(
            size <= max_size,
            InvalidGlobalSize,
            "global size {size} does not fit the device's size_t"
        );
        ensure!(
            offset <= max_size - size,
            InvalidGlobalOffset,
            "global offset {offset} plus size {size} does not fit the device's size_t"
        );
    }

    let signature = &kernel.description.signature;
    let required = (signature.required_group_size).map(|size| size.map(u64::from));
    let local_size = match local_size.or(required) {
        _ if global_size.contains(&0) => [1; 3],
        Some(local_size) => {
            ensure!(
                required.is_none_or(|required| required == local_size),
                InvalidGroupSize,
                "local size {local_size:?} is not the kernel's required {:?}",
                required.unwrap_or_default()
            );
            check_local_size(local_size, global_size, kernel, device)?;
            local_size
        }
        None => (kernel.function).choose_local_size(global_size, signature.uniform_groups_only),
    };
    Ok(NdRange {
        work_dim,
        global_offset,
        global_size,
        local_size,
    })
}

fn check_local_size(
    local_size: [u64; 3],
    global_size: [u64; 3],
    kernel: &LoadedKernel,
    device: &DeviceInfo,
) -> Result<()> {
    let items = local_size.into_iter().fold(1, u64::saturating_mul);
    let max_items = kernel.limits.max_group_size;
    let max_size = device.max_local_size;
    ensure!(
        (0..3).all(|axis| local_size[axis] <= max_size[axis]),
        InvalidItemSize,
        "local size {local_size:?} exceeds the device's {max_size:?}"
    );
    ensure!(
        (1..=max_items).contains(&items),
        InvalidGroupSize,
        "local size {local_size:?} does not have from 1 to {max_items} work-items"
    );
    let divides = |axis: usize| global_size[axis].is_multiple_of(local_size[axis]);
    ensure!(
        !kernel.description.signature.uniform_groups_only || (0..3).all(divides),
        InvalidGroupSize,
        "local size {local_size:?} does not divide global size {global_size:?}, \
         which takes -cl-std=CL3.0 without -cl-uniform-work-group-size"
    );
    Ok(())
}

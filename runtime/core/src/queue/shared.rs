//! The commands on shared virtual memory.

use std::sync::Arc;

use super::transfer::check_pattern;
use super::{Action, CommandKind, Enqueued, Order, Queue, Uses};
use crate::driver::{Address, Direction, Transfer};
use crate::{Result, ensure};

impl Queue {
    /// `free` takes the place of freeing the allocations.
    pub fn enqueue_shared_free(
        self: &Arc<Self>,
        addresses: Vec<Address>,
        free: Option<Box<dyn FnOnce() + Send>>,
        order: Order<'_>,
    ) -> Enqueued {
        self.check_has_svm()?;
        let context = self.context().clone();
        let free_all = move || addresses.into_iter().for_each(|it| context.shared.free(it));
        let action = Action::Call(Some(free.unwrap_or_else(|| Box::new(free_all))));
        self.enqueue(CommandKind::SharedFree, action, Uses::new(), order)
    }

    /// # Safety
    ///
    /// Both ranges must stay valid until the command is complete.
    pub unsafe fn enqueue_shared_copy(
        self: &Arc<Self>,
        from: Address,
        to: Address,
        bytes: u64,
        order: Order<'_>,
    ) -> Enqueued {
        self.check_has_svm()?;
        let ends = [self.is_shared(from, bytes)?, self.is_shared(to, bytes)?];
        ensure!(
            from.abs_diff(to) >= bytes,
            CopyOverlap,
            "{bytes} bytes at {from:#x} overlap those at {to:#x}"
        );
        let transfer = |direction| Action::Transfer(Transfer::linear(direction, from, to, bytes));
        let action = match ends {
            _ if bytes == 0 => Action::Nothing,
            [true, true] => transfer(Direction::DeviceToDevice),
            [true, false] => transfer(Direction::DeviceToHost),
            [false, true] => transfer(Direction::HostToDevice),
            // SAFETY: the caller vouches for the ranges, which are the host's own.
            [false, false] => Action::Call(Some(Box::new(move || unsafe {
                (to as *mut u8).copy_from_nonoverlapping(from as *const u8, bytes as usize);
            }))),
        };
        self.enqueue(CommandKind::SharedCopy, action, Uses::new(), order)
    }

    /// # Safety
    ///
    /// The range must stay writable until the command is complete.
    pub unsafe fn enqueue_shared_fill(
        self: &Arc<Self>,
        address: Address,
        pattern: &[u8],
        bytes: u64,
        order: Order<'_>,
    ) -> Enqueued {
        self.check_is_shared(address, bytes)?;
        check_pattern(pattern, address, bytes)?;
        let action = match bytes {
            0 => Action::Nothing,
            _ => Action::Fill {
                address,
                bytes,
                pattern: pattern.into(),
            },
        };
        self.enqueue(CommandKind::SharedFill, action, Uses::new(), order)
    }

    /// A map, an unmap or a migration of these addresses and sizes. The memory is coherent between
    /// commands, so these only keep their place in the order.
    pub fn enqueue_shared_access(
        self: &Arc<Self>,
        kind: CommandKind,
        ranges: impl IntoIterator<Item = (Address, u64)>,
        order: Order<'_>,
    ) -> Enqueued {
        (ranges.into_iter())
            .try_for_each(|(address, bytes)| self.check_is_shared(address, bytes))?;
        self.enqueue(kind, Action::Nothing, Uses::new(), order)
    }

    pub fn check_has_svm(&self) -> Result<()> {
        let device = self.device().info();
        ensure!(
            device.has_svm(),
            InvalidOperation,
            "`{}` has no shared virtual memory",
            device.name
        );
        Ok(())
    }

    fn check_is_shared(&self, address: Address, bytes: u64) -> Result<()> {
        self.check_has_svm()?;
        ensure!(
            self.is_shared(address, bytes)?,
            InvalidValue,
            "{address:#x} is not in shared virtual memory"
        );
        Ok(())
    }

    /// Whether the device can reach a range, which must not run out of an allocation.
    fn is_shared(&self, address: Address, bytes: u64) -> Result<bool> {
        ensure!(address != 0, InvalidValue, "the pointer is null");
        let allocation = self.context().shared.holding(address);
        let end = allocation.as_ref().map_or(usize::MAX as u64, |it| it.end);
        ensure!(
            bytes <= end - address,
            InvalidValue,
            "{bytes} bytes at {address:#x} run past the end of their allocation"
        );
        Ok(allocation.is_some() || self.device().info().shares_host_memory)
    }
}

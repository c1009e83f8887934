//! Carries out a queue's operations on a CUDA stream.

use std::any::Any;
use std::cell::OnceCell;
use std::sync::Arc;

use crosscl_abi::printf;
use crosscl_core::driver::{
    self, Address, Allocation, DeviceError, Direction, Launch, Operation, PrintfSink, Progress,
    Tracking, Transfer,
};

use crate::bell::Bell;
use crate::context::{Context, Current};
use crate::event::{Fence, Pool};
use crate::memory::{DeviceMemory, PinnedMemory, is_pinned};
use crate::module::Function;
use crate::staging::{self, Staging};
use crate::transfer::{RawStream, is_linear};

/// CUDA queues an upload of this size without waiting, even from ordinary memory.
const PROMPT_UPLOAD_BYTES: u64 = 64 << 10;

/// A download of up to this size lands in pinned memory, which is quicker than CUDA's own detour.
const LANDING_BYTES: u64 = 64 << 10;

pub struct Stream {
    raw: RawStream,
    staging: Arc<Staging>,
    bell: Arc<Bell>,
    /// Whether the last thing queued was a kernel. The bell would be slower after anything else.
    ends_with_kernel: bool,
    plain_events: Arc<Pool>,
    timed_events: Arc<Pool>,
    /// Made for the first kernel that prints.
    printf_buffer: Option<DeviceMemory>,
    landing: OnceCell<PinnedMemory>,
}

/// Whether the transfer has a side in host memory that the GPU cannot reach by itself.
fn is_pageable(api: &Current, transfer: &Transfer) -> bool {
    match transfer.direction {
        Direction::HostToDevice => !is_pinned(api, transfer.from.address),
        Direction::DeviceToHost => !is_pinned(api, transfer.to.address),
        Direction::DeviceToDevice => false,
    }
}

fn own(function: &dyn driver::Function) -> Result<&Function, DeviceError> {
    let function = (function as &dyn Any).downcast_ref();
    function.ok_or(DeviceError::Unsupported("another driver's kernels"))
}

impl Stream {
    pub fn new(
        context: &Arc<Context>,
        staging: Arc<Staging>,
        bell: Arc<Bell>,
    ) -> Result<Stream, DeviceError> {
        Ok(Stream {
            raw: RawStream::new(context)?,
            staging,
            bell,
            ends_with_kernel: false,
            plain_events: Pool::new(context, false),
            timed_events: Pool::new(context, true),
            printf_buffer: None,
            landing: OnceCell::new(),
        })
    }

    /// # Safety
    ///
    /// As for [`driver::Stream::submit`].
    unsafe fn launch(&self, api: &Current, launch: &Launch) -> Result<(), DeviceError> {
        let variant = launch.variants.and_then(|it| it.select(launch));
        let (general, function) = (
            own(launch.function)?,
            own(variant.unwrap_or(launch.function))?,
        );
        let [most, rest] = function.split(&launch.range);
        let printing = launch.printf.zip(self.printf_buffer.as_ref());
        let buffer = printing.map_or(0, |(_, buffer)| buffer.address());
        // SAFETY: the `printf` buffer lives as long as the stream, and the caller vouches for the
        // launch.
        unsafe {
            if printing.is_some() {
                let header = printf::header(printf::BUFFER_BYTES);
                (self.raw).copy(api, buffer, header.as_ptr() as Address, header.len() as u64)?;
            }
            function.launch(api, self.raw.handle, launch, &most, buffer)?;
            if rest.iter().all(|items| !items.is_empty()) {
                general.launch(api, self.raw.handle, launch, &rest, buffer)?;
            }
        }
        // This comes last, so that it overlaps the start of the kernel.
        launch.variants.inspect(|it| it.charge_queued(launch));
        printing.map_or(Ok(()), |(sink, buffer)| self.print(api, buffer, sink))
    }

    /// Carries out a linear transfer to or from ordinary memory, if that beats leaving it to CUDA, and
    /// says whether it did.
    ///
    /// # Safety
    ///
    /// As for [`driver::Stream::submit`].
    unsafe fn stage(&self, api: &Current, transfer: &Transfer) -> Result<bool, DeviceError> {
        let (bytes, is_download) = (
            transfer.bytes(),
            transfer.direction == Direction::DeviceToHost,
        );
        let lands = is_download && bytes <= LANDING_BYTES;
        let least = match is_download {
            true => staging::LEAST_DOWNLOAD_BYTES,
            false => staging::LEAST_UPLOAD_BYTES,
        };
        if !(lands || bytes >= least) || !is_linear(transfer) || !is_pageable(api, transfer) {
            return Ok(false);
        }
        if !lands {
            // Staging uses streams of its own.
            self.raw.wait(api)?;
            // SAFETY: the caller vouches for the ranges.
            return unsafe { self.staging.transfer(transfer) }.map(|()| true);
        }
        let landing = match self.landing.get() {
            Some(memory) => memory,
            None => {
                let memory = PinnedMemory::new(&self.raw.context, LANDING_BYTES)?;
                self.landing.get_or_init(|| memory)
            }
        };
        let (landing, to) = (landing.address(), transfer.to.address);
        // SAFETY: the bytes fit the landing, and the GPU has finished with it before it is read.
        unsafe {
            self.raw.copy(api, landing, transfer.from.address, bytes)?;
            self.raw.wait(api)?;
            std::ptr::copy_nonoverlapping(landing as *const u8, to as *mut u8, bytes as usize);
        }
        Ok(true)
    }

    /// Waits for the kernel, and hands what it printed to `sink`.
    fn print(
        &self,
        api: &Current,
        buffer: &DeviceMemory,
        sink: &PrintfSink,
    ) -> Result<(), DeviceError> {
        let download = |bytes: &mut [u8]| {
            let (to, length) = (bytes.as_mut_ptr() as Address, bytes.len() as u64);
            // SAFETY: no more than the buffer's size is asked for, and the copy is waited for.
            unsafe { self.raw.copy(api, to, buffer.address(), length) }?;
            self.raw.wait(api)
        };
        let mut header = [0; printf::HEADER_BYTES];
        download(&mut header)?;
        let mut records = vec![0; printf::used_bytes(&header).min(printf::BUFFER_BYTES)];
        download(&mut records)?;
        sink(&records);
        Ok(())
    }
}

impl driver::Stream for Stream {
    fn returns_promptly(&self, operation: &Operation) -> bool {
        match operation {
            Operation::Launch(launch) => launch.printf.is_none(),
            Operation::Fill { .. } => true,
            Operation::Transfer(transfer) => {
                let is_upload = transfer.direction == Direction::HostToDevice;
                (is_upload && transfer.bytes() <= PROMPT_UPLOAD_BYTES)
                    || (self.raw.context.enter()).is_ok_and(|api| !is_pageable(&api, transfer))
            }
        }
    }

    unsafe fn submit(
        &mut self,
        operation: &Operation,
        tracking: Tracking,
    ) -> Result<Progress, DeviceError> {
        let prints = matches!(operation, Operation::Launch(launch) if launch.printf.is_some());
        if prints && self.printf_buffer.is_none() {
            let buffer = DeviceMemory::new(&self.raw.context, printf::BUFFER_BYTES as u64)?;
            self.printf_buffer = Some(buffer);
        }
        self.ends_with_kernel = matches!(operation, Operation::Launch(_)) && !prints;
        let api = self.raw.context.enter()?;
        let record = |pool: &Arc<Pool>| pool.record(&api, self.raw.handle);
        let is_timed = tracking == Tracking::Timing;
        let start = is_timed.then(|| record(&self.timed_events)).transpose()?;

        // SAFETY: the caller vouches for the operation's addresses.
        unsafe {
            match operation {
                Operation::Launch(launch) => self.launch(&api, launch)?,
                &Operation::Fill {
                    address,
                    bytes,
                    pattern,
                } => self.raw.fill(&api, address, bytes, pattern)?,
                Operation::Transfer(transfer) if self.stage(&api, transfer)? => {
                    if !is_timed {
                        return Ok(Progress::Complete);
                    }
                }
                Operation::Transfer(transfer) => self.raw.transfer(&api, transfer)?,
            }
        }

        let end = match tracking {
            Tracking::None => return Ok(Progress::Queued(None)),
            Tracking::Completion => record(&self.plain_events)?,
            Tracking::Timing => record(&self.timed_events)?,
        };
        Ok(Progress::Queued(Some(Box::new(Fence { start, end }))))
    }

    fn mark(&mut self) -> Result<Progress, DeviceError> {
        let end = (self.plain_events).record(&self.raw.context.enter()?, self.raw.handle)?;
        Ok(Progress::Queued(Some(Box::new(Fence { start: None, end }))))
    }

    fn finish(&mut self) -> Result<(), DeviceError> {
        let api = self.raw.context.enter()?;
        match std::mem::take(&mut self.ends_with_kernel) {
            true => self.bell.wait(&api, &self.raw),
            false => self.raw.wait(&api),
        }
    }
}

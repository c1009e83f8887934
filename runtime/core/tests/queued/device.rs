//! A device with memory of its own, which does nothing until someone waits for it. It counts the
//! bytes that cross to and from the host.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use crosscl_abi::binary::Code;
use crosscl_abi::target::{self, Machine};
use crosscl_core::driver::{Allocation, Device, DeviceError, DeviceInfo, DeviceKind, Direction};
use crosscl_core::driver::{Fence, Function, Operation, Progress, Session, Stream, Tracking};
use crosscl_core::os::HostMemory;
use parking_lot::Mutex;

/// A fill with this pattern fails when it runs.
pub const FAULTY_PATTERN: [u8; 1] = [0xFF];

#[derive(Default)]
pub struct Traffic {
    uploaded: AtomicU64,
    downloaded: AtomicU64,
}

pub struct LazyDevice {
    info: DeviceInfo,
    traffic: Arc<Traffic>,
}

struct LazySession(Arc<Traffic>);

struct LazyStream {
    traffic: Arc<Traffic>,
    backlog: Arc<Mutex<Backlog>>,
}

type Job = Box<dyn FnOnce() -> Result<(), DeviceError> + Send>;

#[derive(Default)]
struct Backlog {
    jobs: VecDeque<Job>,
    done: usize,
    /// The number of the first job that failed, and its error.
    failure: Option<(usize, DeviceError)>,
}

struct LazyFence(Arc<Mutex<Backlog>>, usize);

impl LazyDevice {
    pub fn new() -> Self {
        let target = target::built_in()[0].clone();
        let info = DeviceInfo {
            name: "lazy".into(),
            vendor: String::new(),
            vendor_id: 0,
            kind: DeviceKind::Gpu,
            machine: Machine {
                architecture: target.architecture,
                float_abi: target.float_abi,
                features: Default::default(),
            },
            target,
            variants: Default::default(),
            compute_units: 1,
            divisible: false,
            clock_mhz: 1,
            shares_host_memory: false,
            reaches_pinned_memory: false,
            uuid: [0; 16],
            global_memory_bytes: 1 << 20,
            max_allocation_bytes: 1 << 20,
            cache_bytes: 0,
            cache_line_bytes: 0,
            local_memory_bytes: 0,
            max_constant_bytes: 0,
            max_argument_bytes: 0,
            max_group_size: 1,
            max_local_size: [1; 3],
        };
        let traffic = Arc::default();
        Self { info, traffic }
    }

    /// The bytes uploaded and downloaded since the last call.
    pub fn take_traffic(&self) -> (u64, u64) {
        let take = |counter: &AtomicU64| counter.swap(0, Relaxed);
        (take(&self.traffic.uploaded), take(&self.traffic.downloaded))
    }
}

impl Device for LazyDevice {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn start(&self) -> Result<Arc<dyn Session>, DeviceError> {
        Ok(Arc::new(LazySession(self.traffic.clone())))
    }
}

impl Session for LazySession {
    fn allocate(&self, bytes: u64) -> Result<Box<dyn Allocation>, DeviceError> {
        Ok(Box::new(HostMemory::new(bytes)?))
    }

    fn load(&self, _: &Code) -> Result<Vec<Arc<dyn Function>>, DeviceError> {
        Err(DeviceError::Unsupported("kernels"))
    }

    fn create_stream(&self) -> Result<Box<dyn Stream>, DeviceError> {
        Ok(Box::new(LazyStream {
            traffic: self.0.clone(),
            backlog: Arc::default(),
        }))
    }
}

impl LazyStream {
    fn fence(&self) -> LazyFence {
        let backlog = self.backlog.lock();
        LazyFence(self.backlog.clone(), backlog.done + backlog.jobs.len())
    }
}

impl Stream for LazyStream {
    fn returns_promptly(&self, _: &Operation<'_>) -> bool {
        true
    }

    unsafe fn submit(
        &mut self,
        operation: &Operation<'_>,
        tracking: Tracking,
    ) -> Result<Progress, DeviceError> {
        let job: Job = match *operation {
            Operation::Transfer(transfer) => {
                match transfer.direction {
                    Direction::HostToDevice => &self.traffic.uploaded,
                    Direction::DeviceToHost => &self.traffic.downloaded,
                    Direction::DeviceToDevice => unimplemented!(),
                }
                .fetch_add(transfer.bytes(), Relaxed);
                Box::new(move || {
                    let (from, to) = (transfer.from.address, transfer.to.address);
                    // SAFETY: core keeps both ends valid until the operation is complete.
                    unsafe { (to as *mut u8).copy_from(from as _, transfer.bytes() as usize) };
                    Ok(())
                })
            }
            Operation::Fill { pattern, .. } if pattern == FAULTY_PATTERN => {
                Box::new(|| Err(DeviceError::Failed("a fault".into())))
            }
            Operation::Fill {
                address,
                bytes,
                pattern: &[byte],
            } => Box::new(move || {
                // SAFETY: as above.
                unsafe { (address as *mut u8).write_bytes(byte, bytes as usize) };
                Ok(())
            }),
            _ => unimplemented!(),
        };
        self.backlog.lock().jobs.push_back(job);
        match tracking {
            Tracking::None => Ok(Progress::Queued(None)),
            _ => self.mark(),
        }
    }

    fn mark(&mut self) -> Result<Progress, DeviceError> {
        Ok(Progress::Queued(Some(Box::new(self.fence()))))
    }

    fn finish(&mut self) -> Result<(), DeviceError> {
        self.fence().wait().map(drop)
    }
}

impl Fence for LazyFence {
    fn wait(&self) -> Result<Option<Duration>, DeviceError> {
        let mut backlog = self.0.lock();
        while backlog.done < self.1 {
            backlog.done += 1;
            let number = backlog.done;
            if let Err(error) = backlog.jobs.pop_front().unwrap()() {
                backlog.failure.get_or_insert((number, error));
            }
        }
        match &backlog.failure {
            Some((number, error)) if *number <= self.1 => Err(error.clone()),
            _ => Ok(None),
        }
    }
}

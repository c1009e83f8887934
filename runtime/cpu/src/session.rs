//! A started CPU device and its streams.

use std::sync::Arc;
use std::time::Duration;

use crosscl_abi::binary::Code;
use crosscl_core::driver::{
    Allocation, DeviceError, Function, Operation, Progress, Session, Stream, Tracking,
};
use crosscl_core::os::HostMemory;

use crate::launch::{self, Launcher};
use crate::loader;
use crate::pool::Pool;
use crate::transfer::{self, Fill};
use crate::workspace::Workspace;

/// Handing work to another thread and back takes about as long as this.
const PROMPT: Duration = Duration::from_micros(50);

pub struct CpuSession {
    pool: Arc<Pool>,
}

impl CpuSession {
    pub fn new(threads: u32) -> CpuSession {
        let pool = Arc::new(Pool::new(threads));
        CpuSession { pool }
    }
}

impl Session for CpuSession {
    fn allocate(&self, bytes: u64) -> Result<Box<dyn Allocation>, DeviceError> {
        Ok(Box::new(HostMemory::new(bytes)?))
    }

    fn load(&self, code: &Code) -> Result<Vec<Arc<dyn Function>>, DeviceError> {
        loader::load(code, self.pool.threads())
    }

    fn create_stream(&self) -> Result<Box<dyn Stream>, DeviceError> {
        Ok(Box::new(CpuStream {
            pool: self.pool.clone(),
            workspace: Workspace::default(),
            launcher: Launcher::default(),
        }))
    }
}

struct CpuStream {
    pool: Arc<Pool>,
    workspace: Workspace,
    launcher: Launcher,
}

impl Stream for CpuStream {
    fn returns_promptly(&self, operation: &Operation<'_>) -> bool {
        let estimate = match operation {
            Operation::Transfer(transfer) => Some(transfer::estimate(transfer.bytes())),
            Operation::Fill { bytes, .. } => Some(transfer::estimate(*bytes)),
            Operation::Launch(launch) => launch::estimate(launch),
        };
        estimate.is_some_and(|time| time < PROMPT * self.pool.threads().min(4))
    }

    unsafe fn submit(
        &mut self,
        operation: &Operation<'_>,
        _: Tracking,
    ) -> Result<Progress, DeviceError> {
        let (pool, workspace) = (&*self.pool, &mut self.workspace);
        // SAFETY: The caller vouches for every address.
        unsafe {
            match *operation {
                Operation::Launch(ref launch) => self.launcher.launch(pool, workspace, launch)?,
                Operation::Transfer(ref copy) => transfer::carry_out(pool, workspace, copy)?,
                Operation::Fill {
                    address,
                    bytes,
                    pattern,
                } => {
                    let fill = Fill {
                        address,
                        bytes,
                        pattern,
                    };
                    transfer::carry_out(pool, workspace, &fill)?;
                }
            }
        }
        Ok(Progress::Complete)
    }

    fn finish(&mut self) -> Result<(), DeviceError> {
        Ok(())
    }
}

//! Memory and code on an agent's machine.

use std::sync::Arc;

use crosscl_abi::binary::Code;
use crosscl_abi::kernel::{Kernel, Schedule};
use crosscl_core::driver::{
    Address, Allocation, DeviceError, Function, FunctionLimits, Session, Stream,
};
use crosscl_cpu::shape;

use super::connection::Connection;
use super::stream::RemoteStream;
use crate::wire::{Request, Ticket};

pub struct RemoteSession {
    connection: Arc<Connection>,
    threads: u32,
}

impl RemoteSession {
    pub fn start(connection: Connection, threads: u32) -> Result<RemoteSession, DeviceError> {
        connection.ask(Request::Start { threads })?;
        Ok(RemoteSession {
            connection: Arc::new(connection),
            threads,
        })
    }
}

impl Session for RemoteSession {
    fn allocate(&self, bytes: u64) -> Result<Box<dyn Allocation>, DeviceError> {
        let (_, answer) = self.connection.ask(Request::Allocate { bytes })?;
        Ok(Box::new(RemoteAllocation {
            address: answer.address,
            connection: self.connection.clone(),
        }))
    }

    fn load(&self, code: &Code) -> Result<Vec<Arc<dyn Function>>, DeviceError> {
        let (ticket, _) = self.connection.ask(Request::Load(code.clone()))?;
        let loaded = Arc::new(RemoteCode {
            ticket,
            connection: self.connection.clone(),
        });
        let function = |(index, kernel): (u32, &Kernel)| -> Arc<dyn Function> {
            Arc::new(RemoteFunction {
                code: loaded.clone(),
                index,
                schedule: kernel.schedule.clone(),
                threads: self.threads,
            })
        };
        Ok((0..).zip(&code.kernels).map(function).collect())
    }

    fn create_stream(&self) -> Result<Box<dyn Stream>, DeviceError> {
        Ok(Box::new(RemoteStream::new(self.connection.clone())))
    }
}

struct RemoteAllocation {
    address: Address,
    connection: Arc<Connection>,
}

impl Allocation for RemoteAllocation {
    fn address(&self) -> Address {
        self.address
    }
}

impl Drop for RemoteAllocation {
    fn drop(&mut self) {
        let address = self.address;
        self.connection.send(Request::Free { address }, drop);
    }
}

pub struct RemoteCode {
    pub ticket: Ticket,
    connection: Arc<Connection>,
}

impl Drop for RemoteCode {
    fn drop(&mut self) {
        let code = self.ticket;
        self.connection.send(Request::Unload { code }, drop);
    }
}

pub struct RemoteFunction {
    pub code: Arc<RemoteCode>,
    pub index: u32,
    schedule: Schedule,
    threads: u32,
}

impl Function for RemoteFunction {
    fn limits(&self) -> FunctionLimits {
        shape::limits(&self.schedule)
    }

    fn choose_local_size(&self, global_size: [u64; 3], uniform: bool) -> [u64; 3] {
        shape::choose_local_size(&self.schedule, global_size, uniform, self.threads)
    }
}

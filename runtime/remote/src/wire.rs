//! The conversation between a host and an agent, in the build protocol's framing.
//!
//! The agent speaks first, with a greeting and its [`Host`]. The host then sends requests without
//! waiting. Each has a ticket, which its one reply repeats. [`Work`] is done in order, and the other
//! requests at once, even while a kernel runs.

use std::io::{self, Read, Write};
use std::ops::Range;
use std::time::Duration;

use crosscl_abi::binary::Code;
use crosscl_abi::entry::ABI_VERSION;
use crosscl_abi::protocol::{self, ProtocolError};
use crosscl_core::driver::{Address, DeviceError, NdRange, Transfer};
use crosscl_cpu::Host;
use serde::{Deserialize, Serialize};

const GREETING: &[u8; 14] = b"crosscl-agent\n";

/// Changes whenever the encoding of any message does.
const VERSION: u32 = 1;

/// Transfers travel in pieces of at most this size, so that a small board needs little memory for
/// them and both ends copy while the link is busy.
pub const PIECE_BYTES: u64 = 256 << 10;

/// How much work an agent takes before it stops reading, which bounds its memory.
pub const WAITING_WORK: usize = 64;

/// How often an agent says that it is still there.
pub const HEARTBEAT: Duration = Duration::from_millis(400);

/// The name of a request. That of a [`Request::Load`] also names the code afterwards.
pub type Ticket = u64;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {
    /// Comes first, and once.
    Start {
        threads: u32,
    },
    Allocate {
        bytes: u64,
    },
    Free {
        address: Address,
    },
    Load(Code),
    Unload {
        code: Ticket,
    },
    Work(Work),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Work {
    /// Does nothing, after all that came before.
    Mark,
    /// The bytes of a transfer to the device from `start` on, counted row after row.
    Write {
        transfer: Transfer,
        start: u64,
        #[serde(with = "serde_bytes")]
        data: Vec<u8>,
    },
    /// Asks for some of the bytes of a transfer to the host.
    Read {
        transfer: Transfer,
        bytes: Range<u64>,
    },
    Copy(Transfer),
    Fill {
        address: Address,
        bytes: u64,
        pattern: Vec<u8>,
    },
    Launch {
        code: Ticket,
        kernel: u32,
        range: NdRange,
        #[serde(with = "serde_bytes")]
        arguments: Vec<u8>,
        local_bytes: u64,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Message {
    Heartbeat,
    Reply(Ticket, Result<Answer, Failure>),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Answer {
    /// Where an allocation is.
    pub address: Address,
    /// What was read, or a launch's `printf` buffer.
    #[serde(with = "serde_bytes")]
    pub data: Vec<u8>,
    /// How long the work took.
    pub time: Duration,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Failure {
    OutOfMemory { bytes: u64 },
    OutOfResources(String),
    InvalidCode(String),
    Other(String),
}

impl From<DeviceError> for Failure {
    fn from(error: DeviceError) -> Failure {
        match error {
            DeviceError::OutOfMemory { bytes } => Failure::OutOfMemory { bytes },
            DeviceError::OutOfResources(reason) => Failure::OutOfResources(reason),
            DeviceError::InvalidCode(reason) => Failure::InvalidCode(reason),
            other => Failure::Other(other.to_string()),
        }
    }
}

impl From<Failure> for DeviceError {
    fn from(failure: Failure) -> DeviceError {
        match failure {
            Failure::OutOfMemory { bytes } => DeviceError::OutOfMemory { bytes },
            Failure::OutOfResources(reason) => DeviceError::OutOfResources(reason),
            Failure::InvalidCode(reason) => DeviceError::InvalidCode(reason),
            Failure::Other(reason) => DeviceError::Failed(reason),
        }
    }
}

pub fn send_greeting(output: &mut impl Write, host: &Host) -> Result<(), ProtocolError> {
    output.write_all(GREETING)?;
    protocol::send(output, &(VERSION, ABI_VERSION))?;
    protocol::send(output, host)
}

pub fn receive_greeting(input: &mut impl Read) -> Result<Host, ProtocolError> {
    let mut greeting = [0; GREETING.len()];
    input.read_exact(&mut greeting)?;
    if greeting != *GREETING {
        let text = greeting.escape_ascii();
        let reason = format!("it is not crosscl-agent, for its first words were \"{text}\"");
        return Err(io::Error::other(reason).into());
    }
    let (version, abi): (u32, u32) = protocol::receive(input)?;
    if (version, abi) != (VERSION, ABI_VERSION) {
        let reason = format!(
            "the agent has protocol {version} and entry ABI {abi}, and this runtime {VERSION} and \
             {ABI_VERSION}; install the same release of both"
        );
        return Err(io::Error::other(reason).into());
    }
    protocol::receive(input)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_greeting_is_checked() {
        let host = Host::probe();
        let mut bytes = Vec::new();
        send_greeting(&mut bytes, &host).unwrap();
        assert_eq!(receive_greeting(&mut &bytes[..]).unwrap(), host);

        let refusal = |bytes: &[u8]| receive_greeting(&mut &*bytes).unwrap_err().to_string();
        assert!(refusal(b"Welcome to the board!").contains("\"Welcome to the\""));
        assert!(refusal(&bytes[..bytes.len() - 1]).contains("closed"));
        bytes[GREETING.len() + 4] += 1;
        assert!(refusal(&bytes).contains("install the same release"));
    }
}

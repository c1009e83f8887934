//! The conversation between a runtime and `crosscl serve`.
//!
//! The server speaks first, with a [`Hello`]. The client then sends a request and answers the
//! server's questions about files until the reply comes, as often as it likes.

mod framing;

pub use framing::{MAX_MESSAGE_BYTES, ProtocolError, receive, receive_hello, send, send_hello};

use serde::{Deserialize, Serialize};

use crate::Digest;
use crate::binary::{Image, Stage};
use crate::il::Il;
use crate::specialisation::Specialisation;
use crate::target::Target;

/// Changes whenever the encoding of any message does.
pub const VERSION: u32 = 1;

/// How a compiler introduces itself.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hello {
    /// The versions of crosscl and LLVM, for people.
    pub release: String,
    /// Covers the compiler, its LLVM and its builtin library: equal identities give equal code.
    pub identity: Digest,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    pub target: Target,
    pub input: Input,
    /// The OpenCL option string, as the application gave it.
    pub options: String,
    pub goal: Goal,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Input {
    /// OpenCL C, with the named headers that `clCompileProgram` passes.
    Source {
        /// What diagnostics call the source. Quoted includes are looked for beside it.
        name: String,
        text: Vec<u8>,
        headers: Vec<(String, Vec<u8>)>,
    },
    /// The bitcode of earlier images, to be linked.
    Bitcode(Vec<Vec<u8>>),
    Il(Il),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Goal {
    /// The whole program, built quickly: hot kernels get variants later.
    Program(Stage),
    /// An executable whose code holds only this kernel, optimised for the launches described. The
    /// image carries no bitcode.
    Variant {
        kernel: String,
        assumes: Specialisation,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reply {
    pub log: String,
    /// `None` if the build failed.
    pub image: Option<Image>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ClientMessage {
    Request(Box<Request>),
    /// The contents of the file last asked for, or `None` if there is no such file.
    File(Option<Vec<u8>>),
    /// Requests for this target are likely to follow. There is no reply.
    Expect(Box<Target>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ServerMessage {
    ReadFile(String),
    Reply(Box<Reply>),
}

//! Program binaries: the front end's bitcode and the machine code, for one or more targets.

use serde::{Deserialize, Serialize};

use crate::kernel::Kernel;
use crate::specialisation::Specialisation;

/// How far a program has been taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stage {
    Object,
    Library,
    Executable,
}

/// A program for one target.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Image {
    pub target: String,
    pub stage: Stage,
    /// The front end's output, from which everything else can be rebuilt.
    #[serde(with = "serde_bytes")]
    pub bitcode: Vec<u8>,
    /// Present for executables.
    pub code: Option<Code>,
    /// Variants built ahead of time.
    pub variants: Vec<Variant>,
}

/// Loadable code: an ELF shared object for a CPU, or PTX text for a GPU.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Code {
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    pub kernels: Vec<Kernel>,
    /// The strings that `printf` records refer to by index.
    pub printf_strings: Vec<Vec<u8>>,
}

/// One kernel, compiled for the launches that match `assumes`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Variant {
    pub assumes: Specialisation,
    pub code: Code,
}

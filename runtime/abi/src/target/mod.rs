//! A target: everything that the toolchain and the runtime know about a kind of device.

use serde::{Deserialize, Serialize};

/// A target file, with everything that it extends merged in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target {
    pub name: String,
    pub description: String,
    pub architecture: Architecture,
    /// The triple in the spelling that LLVM is given.
    pub triple: String,
    /// LLVM's name for the processor.
    pub cpu: String,
    /// LLVM features, each with a leading `+` or `-`. Later ones win.
    pub features: Vec<String>,
    pub float_abi: FloatAbi,
    pub pointer_bits: u8,
    /// The width of a SIMD register, or 0 where work-items run one at a time.
    pub vector_bits: u16,
    /// The device features that must all be present for this target's code to run.
    pub requires: Vec<String>,
    /// Of the targets that a device can run, the one with the highest priority is chosen.
    pub priority: i32,
    pub opencl: Capabilities,
    pub package: PackageArchitectures,
    /// The command that runs this target's programs on another machine; empty if there is none.
    pub emulator: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Architecture {
    X86_64,
    Arm,
    Aarch64,
    Riscv64,
    Nvptx64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FloatAbi {
    /// Floating-point instructions, with arguments in floating-point registers.
    Hard,
    /// Floating-point instructions, with arguments in integer registers.
    Softfp,
}

/// The optional parts of OpenCL that a target has.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Capabilities {
    pub fp64: bool,
    pub int64_atomics: bool,
    /// Single-precision denormals are kept.
    pub denormals: bool,
    /// The processor has a fused multiply-add instruction.
    pub fma: bool,
}

/// What package managers call the target's architecture.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PackageArchitectures {
    pub deb: Option<String>,
    pub rpm: Option<String>,
}

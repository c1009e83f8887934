//! What code generation needs to know about a target's instruction set.

use crosscl_abi::target::{Architecture, Target};
use crosscl_simd::Machine;

#[derive(Clone, Copy)]
pub struct Processor {
    pub architecture: Architecture,
    pub pointer_bits: u16,
    pub vector_bits: u16,
    pub has_avx2: bool,
    pub has_avx512: bool,
}

impl Processor {
    pub fn of(target: &Target) -> Processor {
        let is_x86 = target.architecture == Architecture::X86_64;
        let has = |name: &str| is_x86 && target.requires.iter().any(|feature| feature == name);
        Processor {
            architecture: target.architecture,
            pointer_bits: target.pointer_bits.into(),
            vector_bits: target.vector_bits,
            has_avx2: has("avx2") || (is_x86 && target.vector_bits >= 256),
            has_avx512: has("avx512f") || (is_x86 && target.vector_bits >= 512),
        }
    }

    pub fn is_gpu(self) -> bool {
        self.architecture == Architecture::Nvptx64
    }

    pub fn machine(self) -> Machine {
        let vector_registers = match self.architecture {
            Architecture::X86_64 if !self.has_avx512 => 16,
            Architecture::Arm => 16,
            _ => 32,
        };
        let masked_memory_bits = match (self.has_avx512, self.has_avx2) {
            (true, _) => Some(8),
            (false, true) => Some(32),
            (false, false) => None,
        };
        Machine {
            pointer_bits: self.pointer_bits,
            vector_bits: self.vector_bits,
            vector_registers,
            masked_memory_bits,
            has_gather: self.has_avx2,
            has_mask_registers: self.has_avx512,
            has_permute: self.has_avx2,
            has_streaming_stores: self.architecture == Architecture::X86_64,
            window: match self.architecture {
                Architecture::X86_64 => 50,
                Architecture::Aarch64 => 32,
                _ => 12,
            },
            has_vector_doubles: self.vector_bits > 0 && self.architecture != Architecture::Arm,
        }
    }
}

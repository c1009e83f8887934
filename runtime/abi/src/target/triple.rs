//! The triples that crosscl supports, in all their usual spellings.

use target_lexicon::{
    Architecture as Lexicon, ArmArchitecture, Environment, OperatingSystem, Triple,
};

use super::{Architecture, FloatAbi};

/// What a triple settles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Platform {
    /// The spelling that LLVM is given.
    pub triple: &'static str,
    pub architecture: Architecture,
    pub float_abi: FloatAbi,
    pub pointer_bits: u8,
}

pub(super) const SUPPORTED: &str = "x86_64-linux-gnu, arm-linux-gnueabihf, arm-linux-gnueabi, \
    aarch64-linux-gnu, riscv64-linux-gnu, nvptx64-nvidia-cuda";

/// Fails with the reason.
pub(super) fn parse(text: &str) -> Result<Platform, String> {
    let parsed: Triple = lexicon_spelling(text)
        .parse()
        .map_err(|error| format!("`{text}` is not a triple: {error}"))?;
    let linux = parsed.operating_system == OperatingSystem::Linux;
    let (triple, architecture) = match (parsed.architecture, parsed.environment) {
        (Lexicon::X86_64, Environment::Gnu) if linux => {
            ("x86_64-unknown-linux-gnu", Architecture::X86_64)
        }
        (Lexicon::Arm(arm), Environment::Gnueabihf) if linux && is_armv7(arm) => {
            ("armv7-unknown-linux-gnueabihf", Architecture::Arm)
        }
        (Lexicon::Arm(arm), Environment::Gnueabi) if linux && is_armv7(arm) => {
            ("armv7-unknown-linux-gnueabi", Architecture::Arm)
        }
        (Lexicon::Aarch64(target_lexicon::Aarch64Architecture::Aarch64), Environment::Gnu)
            if linux =>
        {
            ("aarch64-unknown-linux-gnu", Architecture::Aarch64)
        }
        (Lexicon::Riscv64(_), Environment::Gnu) if linux => {
            ("riscv64-unknown-linux-gnu", Architecture::Riscv64)
        }
        (Lexicon::Nvptx64, _) if parsed.operating_system == OperatingSystem::Cuda => {
            ("nvptx64-nvidia-cuda", Architecture::Nvptx64)
        }
        _ => return Err(format!("the triple `{text}` is not supported")),
    };
    Ok(Platform {
        triple,
        architecture,
        float_abi: match parsed.environment {
            Environment::Gnueabi => FloatAbi::Softfp,
            _ => FloatAbi::Hard,
        },
        pointer_bits: parsed.pointer_width().map_or(64, |width| width.bits()),
    })
}

/// Plain `arm` counts, because that is what Debian calls its ARMv7 port.
fn is_armv7(arm: ArmArchitecture) -> bool {
    use ArmArchitecture::{Arm, Armv7, Armv7a, Thumbv7a, Thumbv7neon};
    matches!(arm, Arm | Armv7 | Armv7a | Thumbv7a | Thumbv7neon)
}

/// Rewrites what `uname -m` and vendors' compilers print into words that target-lexicon knows. The
/// vendor is dropped, since it changes nothing on Linux.
fn lexicon_spelling(text: &str) -> String {
    let (architecture, rest) = text.split_once('-').unwrap_or((text, "unknown"));
    let architecture = match architecture {
        "armv7l" | "armv7hl" => "armv7",
        "amd64" => "x86_64",
        other => other,
    };
    match rest.split_once("linux") {
        Some((_vendor, "")) => format!("{architecture}-unknown-linux-gnu"),
        Some((_vendor, environment)) => format!("{architecture}-unknown-linux{environment}"),
        None => format!("{architecture}-{rest}"),
    }
}

//! The vocabulary of device features: what a driver probes for, and what `requires` may name.
//!
//! x86 features are named as `is_x86_feature_detected!` names them, and the others as Linux does in
//! /proc/cpuinfo. A GPU has two numbered features instead, such as `sm_90` for its compute
//! capability and `ptx85` for the newest PTX that its driver accepts; each implies all lower numbers.

use super::Architecture;

#[derive(Clone, Copy, Debug)]
pub struct DeviceFeature {
    pub name: &'static str,
    /// The LLVM features that a device with this feature may be given.
    pub allows: &'static [&'static str],
    /// Its bit in `AT_HWCAP`, or 64 more than its bit in `AT_HWCAP2`. x86 has CPUID instead.
    pub hwcap_bit: Option<u8>,
}

/// The features that can be probed on an architecture.
pub fn vocabulary(architecture: Architecture) -> &'static [DeviceFeature] {
    match architecture {
        Architecture::X86_64 => X86_64,
        Architecture::Arm => ARM,
        Architecture::Aarch64 => AARCH64,
        Architecture::Riscv64 => RISCV64,
        Architecture::Nvptx64 => &[],
    }
}

/// The features that the auxiliary vector reports.
pub fn from_hwcaps(architecture: Architecture, hwcap: u64, hwcap2: u64) -> Vec<String> {
    let bits = u128::from(hwcap2) << 64 | u128::from(hwcap);
    vocabulary(architecture)
        .iter()
        .filter(|feature| feature.hwcap_bit.is_some_and(|bit| bits >> bit & 1 == 1))
        .map(|feature| feature.name.to_owned())
        .collect()
}

/// Splits a GPU's feature into its series and its number.
pub fn numbered(name: &str) -> Option<(&'static str, u32)> {
    ["sm_", "ptx"].into_iter().find_map(|series| {
        let number = name.strip_prefix(series)?.parse().ok()?;
        Some((series, number))
    })
}

const fn hwcap(name: &'static str, bit: u8, allows: &'static [&'static str]) -> DeviceFeature {
    DeviceFeature {
        name,
        allows,
        hwcap_bit: Some(bit),
    }
}

/// The detection macro takes only literals, so one list makes both the table and the probe.
macro_rules! x86_features {
    ($($name:tt => $allows:expr,)*) => {
        const X86_64: &[DeviceFeature] =
            &[$(DeviceFeature { name: $name, allows: &$allows, hwcap_bit: None },)*];

        /// The features of the processor that this process runs on.
        #[cfg(target_arch = "x86_64")]
        pub fn from_cpuid() -> Vec<String> {
            let probed = [$(($name, std::arch::is_x86_feature_detected!($name)),)*];
            let present = probed.into_iter().filter(|(_, present)| *present);
            present.map(|(name, _)| name.to_owned()).collect()
        }
    };
}

x86_features! {
    "sse3" => ["sse3"],
    "ssse3" => ["ssse3"],
    "sse4.1" => ["sse4.1"],
    "sse4.2" => ["sse4.2", "crc32"],
    "sse4a" => ["sse4a"],
    "popcnt" => ["popcnt"],
    "cmpxchg16b" => ["cx16"],
    "avx" => ["avx"],
    "avx2" => ["avx2"],
    "fma" => ["fma"],
    "f16c" => ["f16c"],
    "bmi1" => ["bmi"],
    "bmi2" => ["bmi2"],
    "lzcnt" => ["lzcnt"],
    "movbe" => ["movbe"],
    "tbm" => ["tbm"],
    "gfni" => ["gfni"],
    "avxvnni" => ["avxvnni"],
    "avxifma" => ["avxifma"],
    "avx512f" => ["avx512f"],
    "avx512bw" => ["avx512bw"],
    "avx512cd" => ["avx512cd"],
    "avx512dq" => ["avx512dq"],
    "avx512vl" => ["avx512vl"],
    "avx512ifma" => ["avx512ifma"],
    "avx512vbmi" => ["avx512vbmi"],
    "avx512vbmi2" => ["avx512vbmi2"],
    "avx512vnni" => ["avx512vnni"],
    "avx512bitalg" => ["avx512bitalg"],
    "avx512vpopcntdq" => ["avx512vpopcntdq"],
    "avx512bf16" => ["avx512bf16"],
    "avx512fp16" => ["avx512fp16"],
}

// NEON always comes with 32 double registers, and a 64-bit kernel does not say `vfpd32`. No bit
// tells of half conversions, but VFPv4 includes them.
const ARM: &[DeviceFeature] = &[
    hwcap("vfpv3", 13, &["vfp3d16sp"]),
    hwcap("neon", 12, &["neon", "d32"]),
    hwcap("vfpd32", 19, &["d32"]),
    hwcap("vfpv4", 16, &["vfp4d16sp", "fp16"]),
    hwcap("idiva", 17, &["hwdiv-arm"]),
    hwcap("idivt", 18, &["hwdiv"]),
    hwcap("asimdhp", 23, &["fullfp16"]),
    hwcap("asimddp", 24, &["dotprod"]),
    // Only ARMv8 processors have these instructions, so the bit stands for ARMv8 as a whole.
    hwcap("crc32", 64 + 4, &["crc", "v8", "fp-armv8d16sp"]),
];

const AARCH64: &[DeviceFeature] = &[
    hwcap("fp", 0, &["fp-armv8"]),
    hwcap("asimd", 1, &["neon"]),
    hwcap("atomics", 8, &["lse"]),
    hwcap("asimdhp", 10, &["fullfp16"]),
    hwcap("asimdrdm", 12, &["rdm"]),
    hwcap("lrcpc", 15, &["rcpc"]),
    hwcap("sha3", 17, &["sha3"]),
    hwcap("asimddp", 20, &["dotprod"]),
    hwcap("sve", 22, &["sve"]),
    hwcap("asimdfhm", 23, &["fp16fml"]),
    hwcap("ilrcpc", 26, &["rcpc-immo"]),
    hwcap("sve2", 64 + 1, &["sve2"]),
    hwcap("frint", 64 + 8, &["fptoint"]),
    hwcap("i8mm", 64 + 13, &["i8mm"]),
    hwcap("bf16", 64 + 14, &["bf16"]),
];

// Each extension's bit is its letter's place in the alphabet.
const RISCV64: &[DeviceFeature] = &[
    hwcap("m", 12, &["m"]),
    hwcap("a", 0, &["a"]),
    hwcap("f", 5, &["f"]),
    hwcap("d", 3, &["d"]),
    hwcap("c", 2, &["c"]),
    hwcap("v", 21, &["v"]),
];

//! The floating-point mode. Kernels need the default one, and the application must get back its own,
//! with its exception flags as they were.

use std::arch::asm;

/// Keeps this thread in the default mode until it is dropped. Rust code assumes that mode anyway, so
/// only the application's code notices.
pub struct DefaultFloatMode(Mode);

impl DefaultFloatMode {
    pub fn enter() -> DefaultFloatMode {
        let saved = read();
        if saved != DEFAULT {
            write(DEFAULT);
        }
        DefaultFloatMode(saved)
    }
}

impl Drop for DefaultFloatMode {
    fn drop(&mut self) {
        if read() != self.0 {
            write(self.0);
        }
    }
}

/// The control and status registers.
#[cfg(not(target_arch = "aarch64"))]
type Mode = u32;
#[cfg(target_arch = "aarch64")]
type Mode = [u64; 2];

/// On x86 every exception is masked. The inexact flag is set too, since it nearly always is.
#[cfg(target_arch = "x86_64")]
const DEFAULT: Mode = 0x1fa0;
#[cfg(target_arch = "aarch64")]
const DEFAULT: Mode = [0; 2];
#[cfg(any(target_arch = "arm", target_arch = "riscv64"))]
const DEFAULT: Mode = 0;

fn read() -> Mode {
    let mut mode = Mode::default();
    // SAFETY: The instructions only read the registers into `mode`.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("stmxcsr [{}]", in(reg) &raw mut mode, options(nostack));
        #[cfg(target_arch = "aarch64")]
        asm!("mrs {}, fpcr", "mrs {}, fpsr", out(reg) mode[0], out(reg) mode[1], options(nostack));
        #[cfg(target_arch = "arm")]
        asm!("vmrs {}, fpscr", inout(reg) mode, options(nostack));
        #[cfg(target_arch = "riscv64")]
        asm!("frcsr {}", inout(reg) mode, options(nostack));
    }
    mode
}

fn write(mode: Mode) {
    // SAFETY: The mode is the default, or the one that the thread came with.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("ldmxcsr [{}]", in(reg) &raw const mode, options(nostack));
        #[cfg(target_arch = "aarch64")]
        asm!("msr fpcr, {}", "msr fpsr, {}", in(reg) mode[0], in(reg) mode[1], options(nostack));
        #[cfg(target_arch = "arm")]
        asm!("vmsr fpscr, {}", in(reg) mode, options(nostack));
        #[cfg(target_arch = "riscv64")]
        asm!("fscsr {}", in(reg) mode, options(nostack));
    }
}

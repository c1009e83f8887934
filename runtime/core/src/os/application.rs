//! What the runtime shares with the application's process: its clock, its output and its forks.

use std::mem::MaybeUninit;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

/// The clock of profiling and of the host timer, in nanoseconds.
pub fn now() -> u64 {
    let mut time = MaybeUninit::uninit();
    // SAFETY: the monotonic clock always exists, so the call initialises `time`.
    let time = unsafe {
        libc::clock_gettime(libc::CLOCK_MONOTONIC, time.as_mut_ptr());
        time.assume_init()
    };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// Writes through C's `stdout`, so that the text keeps its place among the application's own.
pub(crate) fn print(text: &[u8]) {
    unsafe extern "C" {
        static stdout: *mut libc::FILE;
    }
    // SAFETY: `text` is readable for its length, and C's streams lock themselves.
    unsafe {
        libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout);
        libc::fflush(stdout);
    }
}

static FORKED: AtomicBool = AtomicBool::new(false);

/// Makes [`has_forked`] true in any child that is forked from now on.
pub(crate) fn watch_for_fork() {
    extern "C" fn in_child() {
        FORKED.store(true, Ordering::Relaxed);
    }
    static REGISTRATION: Once = Once::new();
    // SAFETY: the handler only stores to an atomic, and the library is never unloaded.
    REGISTRATION.call_once(|| unsafe {
        libc::pthread_atfork(None, None, Some(in_child));
    });
}

/// Whether this process was forked from one that had made a context. It then has the parent's
/// objects and locks but none of its threads, so any use of the runtime could hang.
pub fn has_forked() -> bool {
    FORKED.load(Ordering::Relaxed)
}

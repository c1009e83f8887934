//! Starts a process that is not the application's child.
//!
//! A short-lived middle process starts the program and exits, which leaves the program to init. The
//! middle process shares our memory, as after `vfork`, so a large application pays nothing for it
//! and its `atfork` handlers do not run. It has no exit signal, so the application gets no SIGCHLD
//! and its `wait` calls cannot see it.

use std::ffi::{CString, OsString, c_char, c_int, c_uint, c_void};
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::ffi::OsStrExt;
use std::{io, ptr};

use super::process::BlockedSignals;

const MIDDLE_STACK_BYTES: usize = 64 << 10;
const F_SETSIG: c_int = 10;

/// Standard input, output and error, and then the read end of the lifeline.
const DESCRIPTORS: usize = 4;
const LIFELINE: c_int = 3;

/// All that the middle process needs, since it must not allocate.
struct Plan {
    arguments: Vec<*mut c_char>,
    environment: Vec<*mut c_char>,
    descriptors: [c_int; DESCRIPTORS],
}

/// Runs `words` in a session of its own, with `descriptors` as its 0 to 3 and no others.
///
/// The last descriptor is the lifeline, the read end of a pipe. The kernel kills the program and
/// its children when that pipe is written to or loses its last writer.
pub fn detached(
    words: &[OsString],
    environment: &[OsString],
    descriptors: [BorrowedFd<'_>; DESCRIPTORS],
) -> io::Result<()> {
    let (words, environment) = (c_strings(words)?, c_strings(environment)?);
    let plan = Plan {
        arguments: pointers(&words),
        environment: pointers(&environment),
        descriptors: descriptors.map(|descriptor| descriptor.as_raw_fd()),
    };
    let mut stack = Vec::<u128>::with_capacity(MIDDLE_STACK_BYTES / size_of::<u128>());
    let stack_top = stack.spare_capacity_mut().as_mut_ptr_range().end;

    // A handler of the application's must not run in the middle process.
    let _blocked = BlockedSignals::all_but(&[]);
    let start = |exit_signal| {
        let flags = libc::CLONE_VM | libc::CLONE_VFORK | exit_signal;
        let plan = (&raw const plan).cast_mut().cast();
        // SAFETY: This thread is suspended until the middle process exits, so the plan, the stack
        // and this thread's `errno` are its alone.
        check(unsafe { libc::clone(middle, stack_top.cast(), flags, plan) })
    };
    // qemu's user mode accepts no other exit signal than SIGCHLD.
    let process = start(0).or_else(|_| start(libc::SIGCHLD))?;

    let mut status = 0;
    // SAFETY: The status is ours to write. If the application reaped the process, it stays 0.
    unsafe { libc::waitpid(process, &mut status, libc::__WALL) };
    match libc::WEXITSTATUS(status) {
        0 => Ok(()),
        number => Err(io::Error::from_raw_os_error(number)),
    }
}

/// The middle process. Its exit status is an `errno` value.
extern "C" fn middle(plan: *mut c_void) -> c_int {
    // SAFETY: `detached` passes its plan, and this is the middle process.
    let outcome = unsafe { start_program(&*plan.cast()) };
    outcome.map_or_else(|error| error.raw_os_error().unwrap_or(libc::EIO), |()| 0)
}

/// # Safety
///
/// This closes the descriptors of the calling process, which must be the middle process.
unsafe fn start_program(plan: &Plan) -> io::Result<()> {
    // SAFETY: The descriptor table is a copy of the application's, the plan's arrays end in null
    // pointers, and none of these calls takes a lock or uses the heap.
    unsafe {
        // A session of its own keeps the terminal's Ctrl-C away from the program.
        let group = check(libc::setsid())?;

        // Any of the descriptors may already have one of the numbers that they are moving to.
        let mut moved = plan.descriptors;
        for descriptor in &mut moved {
            *descriptor = check(libc::fcntl(*descriptor, libc::F_DUPFD, LIFELINE + 1))?;
        }
        for (number, descriptor) in (0..).zip(moved) {
            check(libc::dup2(descriptor, number))?;
        }
        if libc::syscall(libc::SYS_close_range, LIFELINE + 1, c_uint::MAX, 0) != 0 {
            for descriptor in LIFELINE + 1..libc::sysconf(libc::_SC_OPEN_MAX) as c_int {
                libc::close(descriptor);
            }
        }

        // A sandbox may refuse these, and the program then still ends when its input closes.
        if libc::fcntl(LIFELINE, F_SETSIG, libc::SIGKILL) == 0 {
            libc::fcntl(LIFELINE, libc::F_SETOWN, -group);
            libc::fcntl(LIFELINE, libc::F_SETFL, libc::O_ASYNC);
        }

        let mut attributes = MaybeUninit::zeroed();
        let mut signals = MaybeUninit::zeroed();
        libc::posix_spawnattr_init(attributes.as_mut_ptr());
        libc::posix_spawnattr_setsigmask(attributes.as_mut_ptr(), signals.as_ptr());
        libc::sigfillset(signals.as_mut_ptr());
        libc::posix_spawnattr_setsigdefault(attributes.as_mut_ptr(), signals.as_ptr());
        let flags = libc::POSIX_SPAWN_SETSIGMASK | libc::POSIX_SPAWN_SETSIGDEF;
        libc::posix_spawnattr_setflags(attributes.as_mut_ptr(), flags as _);
        let error = libc::posix_spawnp(
            &mut 0,
            plan.arguments[0],
            ptr::null(),
            attributes.as_ptr(),
            plan.arguments.as_ptr(),
            plan.environment.as_ptr(),
        );
        match error {
            0 => Ok(()),
            number => Err(io::Error::from_raw_os_error(number)),
        }
    }
}

fn check(result: c_int) -> io::Result<c_int> {
    if result < 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(result)
}

fn c_strings(words: &[OsString]) -> io::Result<Vec<CString>> {
    let strings = words.iter().map(|word| Ok(CString::new(word.as_bytes())?));
    strings.collect()
}

fn pointers(strings: &[CString]) -> Vec<*mut c_char> {
    let pointers = strings.iter().map(|string| string.as_ptr().cast_mut());
    pointers.chain([ptr::null_mut()]).collect()
}

//! Links object files into a shared object with lld, in this process and in memory.

use std::ffi::{CString, c_char, c_void};
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::sync::{Mutex, PoisonError};

use rustix::fs::{MemfdFlags, memfd_create};

use super::Error;

type Sink = extern "C" fn(buffer: *mut c_void, bytes: *const u8, length: usize);

unsafe extern "C" {
    fn crosscl_run_lld(
        arguments: *const *const c_char,
        count: usize,
        sink: Sink,
        output: *mut c_void,
        messages: *mut c_void,
    ) -> bool;
}

const OPTIONS: [&str; 12] = [
    "ld.lld",
    "--shared",
    "--output=-",
    // The code imports nothing, so it loads on any system.
    "-zdefs",
    "-Bsymbolic",
    "--gc-sections",
    // Each segment costs the loader a system call.
    "--no-rosegment",
    "-znorelro",
    "-znoexecstack",
    "--hash-style=gnu",
    "--threads=1",
    "--color-diagnostics=never",
];

extern "C" fn append(buffer: *mut c_void, bytes: *const u8, length: usize) {
    // SAFETY: the shim passes one of `link`'s vectors, and a string of this length.
    unsafe {
        let bytes = std::slice::from_raw_parts(bytes, length);
        (*buffer.cast::<Vec<u8>>()).extend_from_slice(bytes);
    }
}

fn in_memory(bytes: &[u8]) -> io::Result<File> {
    let mut file = File::from(memfd_create("crosscl-object", MemfdFlags::CLOEXEC)?);
    file.write_all(bytes)?;
    Ok(file)
}

pub fn link(objects: &[Vec<u8>]) -> Result<Vec<u8>, Error> {
    /// lld keeps its state in globals.
    static LLD: Mutex<()> = Mutex::new(());

    let files = objects.iter().map(|object| in_memory(object));
    let files =
        (files.collect::<io::Result<Vec<File>>>()).map_err(|it| Error::Link(it.to_string()))?;
    let paths = files
        .iter()
        .map(|file| format!("/proc/self/fd/{}", file.as_raw_fd()));
    let arguments: Vec<CString> = (OPTIONS.map(String::from).into_iter().chain(paths))
        .map(|argument| CString::new(argument).expect("no argument holds a NUL"))
        .collect();
    let pointers: Vec<*const c_char> = arguments.iter().map(|it| it.as_ptr()).collect();

    let (mut output, mut messages) = (Vec::<u8>::new(), Vec::<u8>::new());
    let _alone = LLD.lock().unwrap_or_else(PoisonError::into_inner);
    // SAFETY: the arguments and both vectors outlive the call, and no other thread is in lld.
    let succeeded = unsafe {
        let (output, messages) = ((&raw mut output).cast(), (&raw mut messages).cast());
        crosscl_run_lld(pointers.as_ptr(), pointers.len(), append, output, messages)
    };
    match succeeded {
        true => Ok(output),
        false => Err(Error::Link(String::from_utf8_lossy(&messages).into_owned())),
    }
}

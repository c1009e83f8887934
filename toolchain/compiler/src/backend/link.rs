//! Links object files into a shared object with lld, in this process and in memory.

use std::ffi::{CString, c_char, c_void};
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::sync::{Mutex, PoisonError};
use std::thread;

use rustix::fs::{MemfdFlags, memfd_create};

use super::Error;

type Sink = extern "C" fn(buffer: *mut c_void, bytes: *const u8, length: usize);

unsafe extern "C" {
    fn crosscl_run_lld(
        arguments: *const *const c_char,
        count: usize,
        sink: Sink,
        messages: *mut c_void,
    ) -> bool;
}

const OPTIONS: [&str; 11] = [
    "ld.lld",
    "--shared",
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
    // SAFETY: the shim passes `run_lld`'s vector, and a string of this length.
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

fn path(file: &impl AsRawFd) -> String {
    format!("/proc/self/fd/{}", file.as_raw_fd())
}

pub fn link(objects: &[Vec<u8>]) -> Result<Vec<u8>, Error> {
    link_files(objects).map_err(|error| Error::Link(error.to_string()))
}

fn link_files(objects: &[Vec<u8>]) -> io::Result<Vec<u8>> {
    let inputs = objects.iter().map(|object| in_memory(object));
    let inputs = inputs.collect::<io::Result<Vec<File>>>()?;
    // lld replaces a regular file by renaming a temporary one, but writes straight into a pipe.
    let (mut reader, writer) = io::pipe()?;
    let mut arguments: Vec<String> = OPTIONS.map(String::from).into();
    arguments.push(format!("--output={}", path(&writer)));
    arguments.extend(inputs.iter().map(path));
    let output = thread::Builder::new().spawn(move || {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).map(|_| bytes)
    })?;
    run_lld(arguments)?;
    drop(writer);
    output.join().expect("reading a pipe does not panic")
}

fn run_lld(arguments: Vec<String>) -> io::Result<()> {
    /// lld keeps its state in globals.
    static LLD: Mutex<()> = Mutex::new(());

    let arguments = arguments.into_iter().map(CString::new);
    let arguments = arguments.collect::<Result<Vec<CString>, _>>()?;
    let pointers: Vec<*const c_char> = arguments.iter().map(|it| it.as_ptr()).collect();
    let mut messages = Vec::<u8>::new();
    let buffer = (&raw mut messages).cast();
    let _alone = LLD.lock().unwrap_or_else(PoisonError::into_inner);
    // SAFETY: the arguments and the buffer outlive the call, and no other thread is in lld.
    match unsafe { crosscl_run_lld(pointers.as_ptr(), pointers.len(), append, buffer) } {
        true => Ok(()),
        false => Err(io::Error::other(String::from_utf8_lossy(&messages))),
    }
}

//! Runs Clang in this process, turning OpenCL C into a SPIR module.

pub mod arguments;
mod includes;

pub use includes::{Includes, normalise};

use std::ffi::{c_char, c_void};
use std::{ptr, slice};

use inkwell::context::Context;
use inkwell::module::Module;
use llvm_sys::prelude::{LLVMContextRef, LLVMModuleRef};

use crate::llvm::c_string;

/// Gives the contents of the file at a path, or `None` if there is none.
pub type ReadFile<'a> = dyn FnMut(&str) -> Option<Vec<u8>> + 'a;

/// The folder that Clang's own header appears to be in.
const OWN_FOLDER: &str = "/<clang>";
const OWN_HEADER: &[u8] = include_bytes!(concat!(env!("CLANG_HEADERS"), "/opencl-c-base.h"));

/// Compiles the file that `arguments` name. Diagnostics go to `log`, and errors give `None`.
pub fn compile<'c>(
    context: &'c Context,
    arguments: &[String],
    read_file: &mut ReadFile,
    log: &mut String,
) -> Option<Module<'c>> {
    let arguments: Vec<_> = arguments
        .iter()
        .map(|argument| c_string(argument))
        .collect();
    let pointers: Vec<_> = arguments.iter().map(|argument| argument.as_ptr()).collect();
    let mut state = State {
        read_file,
        last_file: None,
        log,
    };
    let host = Host {
        state: (&raw mut state).cast(),
        read_file: on_read_file,
        log: on_log,
    };
    // SAFETY: The arguments and the state outlive the call, and the module that it gives is ours.
    unsafe {
        let module = crosscl_clang_compile(context.raw(), pointers.as_ptr(), pointers.len(), &host);
        (!module.is_null()).then(|| Module::new(module))
    }
}

struct State<'a, 'f> {
    read_file: &'a mut ReadFile<'f>,
    last_file: Option<Vec<u8>>,
    log: &'a mut String,
}

#[repr(C)]
struct Bytes {
    data: *const u8,
    size: usize,
}

#[repr(C)]
struct Host {
    state: *mut c_void,
    read_file: unsafe extern "C" fn(*mut c_void, Bytes) -> Bytes,
    log: unsafe extern "C" fn(*mut c_void, Bytes),
}

unsafe extern "C" {
    fn crosscl_clang_compile(
        context: LLVMContextRef,
        arguments: *const *const c_char,
        count: usize,
        host: *const Host,
    ) -> LLVMModuleRef;
}

unsafe extern "C" fn on_read_file(state: *mut c_void, path: Bytes) -> Bytes {
    // SAFETY: The shim passes back the state that `compile` gave it, and a live string.
    let (state, path) = unsafe {
        (
            &mut *state.cast::<State>(),
            slice::from_raw_parts(path.data, path.size),
        )
    };
    let path = String::from_utf8_lossy(path);
    let contents = match path.strip_prefix(OWN_FOLDER) {
        Some("/opencl-c-base.h") => Some(OWN_HEADER),
        Some(_) => None,
        None => {
            state.last_file = (state.read_file)(&path);
            state.last_file.as_deref()
        }
    };
    Bytes {
        data: contents.map_or(ptr::null(), <[u8]>::as_ptr),
        size: contents.map_or(0, <[u8]>::len),
    }
}

unsafe extern "C" fn on_log(state: *mut c_void, text: Bytes) {
    // SAFETY: The shim passes back the state that `compile` gave it, and a live string.
    let (state, text) = unsafe {
        (
            &mut *state.cast::<State>(),
            slice::from_raw_parts(text.data, text.size),
        )
    };
    state.log.push_str(&String::from_utf8_lossy(text));
}

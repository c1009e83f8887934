//! Operations on whole modules. Each failure is LLVM's message.

use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_void};
use std::ptr;

use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Module;
use inkwell::passes::PassBuilderOptions;
use llvm_sys::LLVMDiagnosticSeverity::LLVMDSError;
use llvm_sys::bit_reader::{LLVMGetBitcodeModuleInContext2, LLVMParseBitcodeInContext2};
use llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer;
use llvm_sys::core::*;
use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMGetErrorMessage};
use llvm_sys::linker::LLVMLinkModules2;
use llvm_sys::prelude::*;
use llvm_sys::transforms::pass_builder::LLVMRunPasses;

use super::c_string;

thread_local! {
    static REPORTED: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

/// A context whose errors go to [`take_errors`].
pub fn new_context(keeps_value_names: bool) -> Context {
    let context = Context::create();
    // SAFETY: The context is live, and the handler uses no data of its own.
    unsafe {
        LLVMContextSetDiscardValueNames(context.raw(), (!keeps_value_names).into());
        LLVMContextSetDiagnosticHandler(context.raw(), Some(record_error), ptr::null_mut());
    }
    context
}

pub fn parse<'c>(context: &'c Context, bitcode: &[u8]) -> Result<Module<'c>, String> {
    let mut module = ptr::null_mut();
    // SAFETY: The buffer borrows the bitcode only until it is freed here.
    explained(|| unsafe {
        let buffer = borrow(bitcode);
        let failed = LLVMParseBitcodeInContext2(context.raw(), buffer, &mut module);
        LLVMDisposeMemoryBuffer(buffer);
        failed
    })?;
    // SAFETY: The module is new, and nothing else owns it.
    Ok(unsafe { Module::new(module) })
}

/// Reads a module's declarations. The linker reads the bodies that it needs.
pub fn parse_lazily<'c>(context: &'c Context, bitcode: &'c [u8]) -> Result<Module<'c>, String> {
    let mut module = ptr::null_mut();
    // SAFETY: The module takes the buffer, and cannot outlive the bitcode.
    explained(|| unsafe {
        LLVMGetBitcodeModuleInContext2(context.raw(), borrow(bitcode), &mut module)
    })?;
    // SAFETY: The module is new, and nothing else owns it.
    Ok(unsafe { Module::new(module) })
}

fn borrow(bytes: &[u8]) -> LLVMMemoryBufferRef {
    // SAFETY: Making a buffer reads nothing.
    unsafe {
        LLVMCreateMemoryBufferWithMemoryRange(
            bytes.as_ptr().cast(),
            bytes.len(),
            c"bitcode".as_ptr(),
            0,
        )
    }
}

pub fn to_bitcode(module: &Module) -> Vec<u8> {
    // SAFETY: The buffer is new, and holds as many bytes as it says until it is dropped.
    unsafe {
        let buffer = MemoryBuffer::new(LLVMWriteBitcodeToMemoryBuffer(module.as_mut_ptr()));
        let start = LLVMGetBufferStart(buffer.as_mut_ptr());
        std::slice::from_raw_parts(start.cast(), LLVMGetBufferSize(buffer.as_mut_ptr())).to_vec()
    }
}

pub fn link<'c>(module: &Module<'c>, other: Module<'c>) -> Result<(), String> {
    let other = std::mem::ManuallyDrop::new(other);
    assert_eq!(module.get_context(), other.get_context());
    // SAFETY: The modules share a context, and the linker frees `other`.
    explained(|| unsafe { LLVMLinkModules2(module.as_mut_ptr(), other.as_mut_ptr()) })
}

/// Runs a pipeline, written as for `opt -passes`, with no target's cost model.
pub fn run_passes(module: &Module, pipeline: &str) -> Result<(), String> {
    let (pipeline, options) = (c_string(pipeline), PassBuilderOptions::create());
    // SAFETY: LLVM accepts a null target machine, and the message is freed after it is copied.
    unsafe {
        let error = LLVMRunPasses(
            module.as_mut_ptr(),
            pipeline.as_ptr(),
            ptr::null_mut(),
            options.as_mut_ptr(),
        );
        if error.is_null() {
            return Ok(());
        }
        let message = LLVMGetErrorMessage(error);
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeErrorMessage(message);
        Err(text)
    }
}

/// Sets the size up to which `loop-unroll` unrolls at `O2` and at `O3`, for the whole process.
pub fn set_unroll_thresholds(o2: u32, o3: u32) {
    unsafe extern "C" {
        fn crosscl_set_tunable(name: *const c_char, value: u32) -> bool;
    }
    for (name, value) in [
        (c"unroll-threshold-default", o2),
        (c"unroll-threshold-aggressive", o3),
    ] {
        // SAFETY: Both options hold an `unsigned`.
        let exists = unsafe { crosscl_set_tunable(name.as_ptr(), value) };
        assert!(exists, "LLVM has no option {name:?}");
    }
}

/// Runs an action that returns whether it failed.
fn explained(action: impl FnOnce() -> LLVMBool) -> Result<(), String> {
    let (failed, errors) = (action(), take_errors());
    if failed == 0 {
        Ok(())
    } else {
        Err(errors.join("\n"))
    }
}

/// The errors that LLVM has reported on this thread since the last call.
pub fn take_errors() -> Vec<String> {
    REPORTED.take()
}

/// Without a handler, LLVM prints an error and ends the process.
extern "C" fn record_error(diagnostic: LLVMDiagnosticInfoRef, _: *mut c_void) {
    // SAFETY: LLVM passes a live diagnostic, and its description is freed once, after the copy.
    unsafe {
        if LLVMGetDiagInfoSeverity(diagnostic) == LLVMDSError {
            let description = LLVMGetDiagInfoDescription(diagnostic);
            let text = CStr::from_ptr(description).to_string_lossy().into_owned();
            LLVMDisposeMessage(description);
            REPORTED.with_borrow_mut(|errors| errors.push(text));
        }
    }
}

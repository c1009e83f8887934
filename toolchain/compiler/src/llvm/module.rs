//! Operations on whole modules. Each failure is LLVM's message.

use std::ffi::{CStr, c_char, c_void};
use std::ptr;

use inkwell::context::{AsContextRef, Context};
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

/// A context that keeps the names of local values only if someone is going to read them.
pub fn new_context(keeps_names: bool) -> Context {
    let context = Context::create();
    // SAFETY: The context is live.
    unsafe { LLVMContextSetDiscardValueNames(context.raw(), (!keeps_names).into()) };
    context
}

pub fn parse<'c>(context: &'c Context, bitcode: &[u8]) -> Result<Module<'c>, String> {
    let mut module = ptr::null_mut();
    // SAFETY: The buffer borrows the bitcode only until it is freed here.
    collect_errors(context.raw(), || unsafe {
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
    collect_errors(context.raw(), || unsafe {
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
    collect_errors(module.get_context().as_ctx_ref(), || unsafe {
        LLVMLinkModules2(module.as_mut_ptr(), other.as_mut_ptr())
    })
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

/// Runs an action that returns whether it failed. Without a handler, LLVM would end the process.
fn collect_errors(
    context: LLVMContextRef,
    action: impl FnOnce() -> LLVMBool,
) -> Result<(), String> {
    extern "C" fn collect(diagnostic: LLVMDiagnosticInfoRef, errors: *mut c_void) {
        // SAFETY: LLVM passes a live diagnostic, and the list given below.
        unsafe {
            if LLVMGetDiagInfoSeverity(diagnostic) == LLVMDSError {
                let message = LLVMGetDiagInfoDescription(diagnostic);
                let text = CStr::from_ptr(message).to_string_lossy().into_owned();
                (*errors.cast::<Vec<String>>()).push(text);
                LLVMDisposeMessage(message);
            }
        }
    }

    let mut errors: Vec<String> = Vec::new();
    // SAFETY: The handler is removed before the list goes.
    let failed = unsafe {
        LLVMContextSetDiagnosticHandler(context, Some(collect), (&raw mut errors).cast());
        let failed = action();
        LLVMContextSetDiagnosticHandler(context, None, ptr::null_mut());
        failed
    };
    if failed == 0 {
        Ok(())
    } else {
        Err(errors.join("\n"))
    }
}

//! Reads a program in an intermediate language as a SPIR module.

use crosscl_abi::il::{Environment, Format, Il};
use crosscl_abi::options::BuildOptions;
use crosscl_abi::target::Target;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Module;
use inkwell::support::LLVMString;
use inkwell::targets::{TargetData, TargetTriple};

use crate::clang::arguments::spir_triple;
use crate::{Error, llvm};

/// Gives bitcode that has been verified, as the rest of the compiler assumes of its own.
pub fn to_bitcode(il: &Il, target: &Target, options: &BuildOptions) -> Result<Vec<u8>, Error> {
    // LLVM reads text only into a context that keeps names.
    let context = llvm::module::new_context(true);
    let environment = Environment::of(target);
    let module = if Format::of(&il.module) == Some(Format::Bitcode) {
        let module = llvm::module::parse(&context, &il.module).map_err(Error::Bitcode)?;
        adopt(&module, target, &environment);
        module
    } else {
        let options = crosscl_spirv::Options {
            environment: &environment,
            constants: &il.constants,
            flags: options.flags,
        };
        let text = crosscl_spirv::translate(&il.module, &options)?;
        let buffer = MemoryBuffer::create_from_memory_range_copy(text.as_bytes(), "translation");
        context.create_module_from_ir(buffer).map_err(invalid)?
    };
    module.verify().map_err(invalid)?;
    Ok(llvm::module::to_bitcode(&module))
}

/// Other producers spell the triple and the layout in their own ways.
fn adopt(module: &Module, target: &Target, environment: &Environment) {
    let triple = module.get_triple().as_str().to_string_lossy().into_owned();
    if triple.split('-').next() == spir_triple(target).split('-').next() {
        module.set_triple(&TargetTriple::create(spir_triple(target)));
        let layout = crosscl_spirv::data_layout(environment.pointer_bits);
        module.set_data_layout(&TargetData::create(&layout).get_data_layout());
    }
}

/// LLVM's first complaint, and the instruction that it is about.
fn invalid(message: LLVMString) -> Error {
    let message = message.to_string_lossy();
    let message = message
        .split_once("error: ")
        .map_or(&*message, |(_, rest)| rest);
    let lines = message
        .lines()
        .take(2)
        .map(|line| format!("{:.200}", line.trim()));
    Error::InvalidIl(Vec::from_iter(lines).join(": "))
}

//! Refuses programs that cannot be inlined into kernels: those with undefined names, with recursion,
//! or with calls that multiply beyond reason.

use inkwell::module::Module;
use inkwell::values::FunctionValue;
use rustc_hash::FxHashMap;

use super::images::MAKE_SAMPLER;
use super::mangling;
use crate::Error;
use crate::llvm::{self, Node};

/// The most instructions that Clang's output for a kernel may have once its calls are inlined.
const MAX_INSTRUCTIONS: u64 = 20_000_000;

pub fn check(module: &Module) -> Result<(), Error> {
    let undefined = undefined_names(module);
    if !undefined.is_empty() {
        return Err(Error::Undefined(undefined));
    }
    let mut walk = Walk::default();
    module
        .get_functions()
        .try_for_each(|function| walk.inlined_size(function).map(drop))
}

fn undefined_names(module: &Module) -> Vec<String> {
    let mut problems = Vec::new();
    for function in llvm::declarations(module) {
        let name = llvm::name(function);
        // Later passes give these their meaning.
        if name.starts_with("llvm.") || name.starts_with("__crosscl_") || name == MAKE_SAMPLER {
            continue;
        }
        if let Some(call) = llvm::calls(function).last() {
            let (caller, callee) = (source_name(call.holder()), mangling::readable(&name));
            problems.push(format!(
                "`{caller}` calls the undefined function `{callee}`"
            ));
        }
    }
    for variable in module
        .get_globals()
        .filter(|variable| variable.is_declaration())
    {
        if !Node::of(variable).users().is_empty() {
            let name = variable.get_name().to_string_lossy();
            problems.push(format!("the variable `{name}` is used but undefined"));
        }
    }
    problems
}

/// The name that the programmer gave a function.
pub fn source_name(function: FunctionValue) -> String {
    mangling::readable(llvm::name(function).trim_start_matches(llvm::debug::KERNEL_BODY))
}

#[derive(Default)]
struct Walk<'c> {
    sizes: FxHashMap<FunctionValue<'c>, u64>,
    callers: Vec<FunctionValue<'c>>,
}

impl<'c> Walk<'c> {
    fn inlined_size(&mut self, function: FunctionValue<'c>) -> Result<u64, Error> {
        if let Some(&size) = self.sizes.get(&function) {
            return Ok(size);
        }
        if let Some(start) = self.callers.iter().position(|&caller| caller == function) {
            let cycle = self.callers[start..].iter().chain([&function]);
            return Err(Error::Recursion(
                cycle
                    .map(|&step| format!("`{}`", source_name(step)))
                    .collect(),
            ));
        }
        self.callers.push(function);
        let instructions = llvm::instructions(function);
        let mut size = instructions.len() as u64;
        for callee in instructions.into_iter().filter_map(Node::callee) {
            size += self.inlined_size(callee)?;
        }
        if size > MAX_INSTRUCTIONS {
            return Err(Error::TooLarge {
                function: source_name(function),
                limit: MAX_INSTRUCTIONS,
            });
        }
        self.callers.pop();
        self.sizes.insert(function, size);
        Ok(size)
    }
}

//! Decides which functions stay visible, and which are inlined.

use inkwell::attributes::AttributeLoc::{Function, Param};
use inkwell::module::{Linkage, Module};

use super::pipeline;
use crate::Error;
use crate::llvm;

/// Drops everything that the functions called `roots` do not use.
pub fn keep_only(module: &Module, roots: &[&str]) -> Result<(), Error> {
    make_internal(module, roots);
    pipeline::run(module, "globaldce")
}

/// Hides every definition but the functions called `roots`. This also keeps a program's own function
/// from replacing a library function of the same name inside the library.
pub fn make_internal(module: &Module, roots: &[&str]) {
    for global in llvm::definitions(module) {
        let name = global.get_name().to_string_lossy();
        if roots.contains(&name.as_ref()) {
            global.set_linkage(Linkage::External);
        } else if global.get_linkage() != Linkage::Private {
            global.set_linkage(Linkage::Internal);
        }
    }
}

/// Overrules the program's `noinline`, since any of its functions may hold a query or a barrier.
///
/// `restrict` goes too. To LLVM it means that not even a barrier changes the memory, so the alias
/// pass puts it back only where that is true.
pub fn inline_everything(module: &Module) {
    for function in module
        .get_functions()
        .filter(|&function| llvm::is_defined(function))
    {
        llvm::remove_attribute(function, Function, "noinline");
        llvm::remove_attribute(function, Function, "optnone");
        for index in 0..function.count_params() {
            llvm::remove_attribute(function, Param(index), "noalias");
        }
        for call in llvm::calls(function) {
            call.remove_call_attribute("noinline");
        }
    }
}

/// Marks for inlining every function but the library's slow paths.
pub fn request_inlining(module: &Module) {
    for function in module
        .get_functions()
        .filter(|&function| llvm::is_defined(function))
    {
        if llvm::attribute(function, Function, "noinline").is_none() {
            llvm::add_attribute(function, Function, "alwaysinline", 0);
        }
    }
}

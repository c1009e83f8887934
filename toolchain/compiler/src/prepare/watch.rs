//! Keeps the source's variables in memory for a debugger.
//!
//! Each gets a call that takes its address and carries its description. No pass can see through the
//! call, and the back end turns it into what tells a debugger the address.

use inkwell::attributes::AttributeLoc::Function;
use inkwell::module::Module;
use inkwell::values::FunctionValue;
use llvm_sys::LLVMOpcode;

use crate::llvm::debug::{self, KERNEL_BODY};
use crate::llvm::{self, Builder, Node, Shape};

/// How the called functions' names start, and the kind of note that their calls carry.
pub const WATCH: &str = "crosscl.watch";

pub fn watch_variables<'c>(module: &Module<'c>, kernels: &[FunctionValue<'c>]) {
    // Clang makes each kernel a stub that calls its body. A debugger should see only the body.
    let body = |&kernel: &FunctionValue<'c>| {
        let body = module.get_function(&format!("{KERNEL_BODY}{}", llvm::name(kernel)));
        body.inspect(|_| debug::hide(kernel)).unwrap_or(kernel)
    };
    let kernels: Vec<FunctionValue> = kernels.iter().map(body).collect();
    let automatic = module.get_functions().flat_map(debug::declarations);
    let statics = kernels.iter().flat_map(|&it| debug::statics(module, it));
    let declarations: Vec<_> = automatic.chain(statics).collect();
    debug::forget_statics(module);

    let context = module.get_context();
    for declaration in declarations {
        let address = declaration.address;
        let Some(space) = address.ty().address_space() else {
            continue;
        };
        if holds_handle(address) {
            continue;
        }
        let name = format!("{WATCH}.{space}");
        let function = module.get_function(&name).unwrap_or_else(|| {
            let pointer = context.ptr_type((space as u16).into());
            let ty = context.void_type().fn_type(&[pointer.into()], false);
            let function = module.add_function(&name, ty, None);
            llvm::add_attribute(function, Function, "nounwind", 0);
            function
        });
        let call = Builder::before(declaration.next).call(function, &[address]);
        call.describe(WATCH, &declaration);
    }
}

/// Images and samplers must be traced back to their arguments, which memory would prevent.
fn holds_handle(address: Node) -> bool {
    address.operation() == Some(LLVMOpcode::LLVMAlloca)
        && matches!(address.allocated_type().shape(), Shape::Handle)
}

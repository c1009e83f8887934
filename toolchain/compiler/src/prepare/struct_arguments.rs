//! Makes each struct argument a `__constant` pointer to its bytes in the argument block.
//!
//! The kernel starts by copying the struct to a private variable, since each work-item may change its
//! own. The optimiser removes the copy if none does.

use crosscl_abi::kernel::Signature;
use inkwell::AddressSpace;
use inkwell::attributes::AttributeLoc::{Function, Param};
use inkwell::module::Module;
use inkwell::values::FunctionValue;

use crate::llvm::{self, Builder, Layout, Node};
use crate::signature::struct_type;

/// Gives the function that replaces `kernel`, under the same name.
pub fn pass_in_block<'c>(
    module: &Module<'c>,
    kernel: FunctionValue<'c>,
    signature: &Signature,
) -> FunctionValue<'c> {
    let indices = 0..kernel.count_params();
    if indices
        .clone()
        .all(|index| struct_type(kernel, index).is_none())
    {
        return kernel;
    }
    let context = module.get_context();
    let mut types = kernel.get_type().get_param_types();
    for index in indices.filter(|&index| struct_type(kernel, index).is_some()) {
        types[index as usize] = context
            .ptr_type(AddressSpace::from(llvm::CONSTANT as u16))
            .into();
    }
    kernel.as_global_value().set_name("");
    let replacement = module.add_function(
        &signature.name,
        context.void_type().fn_type(&types, false),
        None,
    );
    move_body(kernel, replacement);

    let builder = Builder::at_entry(replacement);
    let parameters = Node::of(kernel)
        .parameters()
        .into_iter()
        .zip(Node::of(replacement).parameters());
    for (index, ((old, new), argument)) in (0..).zip(parameters.zip(&signature.arguments)) {
        let Some(ty) = struct_type(kernel, index) else {
            old.replace_uses(new);
            continue;
        };
        let (size, alignment) = (argument.size.into(), argument.alignment);
        let promises = [
            ("noalias", 0),
            ("readonly", 0),
            ("align", alignment.into()),
            ("dereferenceable", size),
        ];
        for (name, value) in promises.into_iter().filter(|_| size > 0) {
            llvm::add_attribute(replacement, Param(index), name, value);
        }
        let copy = builder.variable(ty, alignment);
        builder.copy(copy, new, size, alignment);
        old.replace_uses(copy);
    }
    replacement
}

/// Makes each function copy the structs that it takes by value. The inliner would do that too, but to a
/// variable so aligned that the optimiser could not put the original in its place.
pub fn copy_in_callees(module: &Module) {
    let layout = Layout::of(module);
    for function in module.get_functions().filter(|&it| llvm::is_defined(it)) {
        for (index, parameter) in (0..).zip(Node::of(function).parameters()) {
            let Some(ty) = struct_type(function, index) else {
                continue;
            };
            let stated = llvm::attribute(function, Param(index), "align");
            let alignment = stated.map_or(layout.alignment(ty), |it| it.get_enum_value() as u32);
            let builder = Builder::at_entry(function);
            let copy = builder.variable(ty, alignment);
            parameter.replace_uses(copy);
            builder.copy(copy, parameter, layout.size(ty), alignment);
            llvm::remove_attribute(function, Param(index), "byval");
            for call in llvm::calls(function) {
                call.remove_call_attribute("byval");
            }
        }
    }
}

/// Leaves `from` an unused declaration.
pub(super) fn move_body<'c>(from: FunctionValue<'c>, to: FunctionValue<'c>) {
    to.set_call_conventions(from.get_call_conventions());
    for attribute in from.attributes(Function) {
        to.add_attribute(Function, attribute);
    }
    if let Some(subprogram) = from.get_subprogram() {
        to.set_subprogram(subprogram);
    }
    for block in from.get_basic_blocks() {
        block
            .remove_from_function()
            .expect("the block is in a function");
        to.append_existing_basic_block(block);
    }
}

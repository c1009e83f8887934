//! Supplies the overloads that the builtin library leaves out.
//!
//! The library defines an element-wise builtin for scalars only. A call of a vector overload becomes
//! one call for each lane, which the vectoriser then spreads across work-items like any other code.

use inkwell::module::Module;
use inkwell::values::FunctionValue;
use llvm_sys::LLVMIntPredicate::LLVMIntNE;
use llvm_sys::LLVMOpcode::{LLVMLShr, LLVMSExt};

use super::mangling::{self, Overload};
use crate::llvm::{self, Builder, Node};

/// These give 1 for true on scalars, and -1 on vectors.
#[rustfmt::skip]
const RELATIONAL: &[&str] = &[
    "isequal", "isnotequal", "isgreater", "isgreaterequal", "isless", "islessequal", "islessgreater",
    "isfinite", "isinf", "isnan", "isnormal", "isordered", "isunordered", "signbit",
];

/// These have scalar overloads and give vectors, yet mix their lanes.
const NOT_ELEMENT_WISE: &[&str] = &["normalize", "fast_normalize"];

/// Gives the library's function of a name.
pub type Find<'a, 'c> = dyn FnMut(&str) -> Option<FunctionValue<'c>> + 'a;

/// Expands the calls of each element-wise vector overload that the library does not define.
pub fn expand<'c>(module: &Module<'c>, find: &mut Find<'_, 'c>) {
    for function in llvm::declarations(module) {
        let symbol = llvm::name(function);
        if find(&symbol).is_some() {
            continue;
        }
        let lanes = Node::of(function).result_type().lanes();
        if let Some(overload) =
            Overload::parse(&symbol).and_then(|overload| element_wise(overload, lanes))
            && let Some(scalar) = find(&overload.scalar_symbol())
        {
            let scalar = llvm::declare(module, scalar);
            for call in llvm::calls(function) {
                expand_call(call, &overload, scalar);
            }
        }
    }
}

/// Calls `__FORM_NAME` in place of each builtin `NAME` that the library has such a form of.
pub fn relax<'c>(module: &Module<'c>, form: &str, find: &mut Find<'_, 'c>) {
    for function in llvm::declarations(module) {
        let symbol = llvm::name(function);
        let Some((name, parameters)) = mangling::split_name(&symbol) else {
            continue;
        };
        let name = format!("__{form}_{name}");
        if let Some(relaxed) = find(&format!("_Z{}{name}{parameters}", name.len())) {
            function.replace_all_uses_with(llvm::declare(module, relaxed));
        }
    }
}

/// The overload under the name of its scalar form, if it gives `lanes` results lane by lane.
fn element_wise(mut overload: Overload, lanes: u32) -> Option<Overload> {
    let widths = || overload.parameters.iter().map(|parameter| parameter.lanes);
    let fits = lanes > 1
        && widths().any(|width| width == lanes)
        && widths().all(|width| width == lanes || width == 1);
    if !fits || NOT_ELEMENT_WISE.contains(&overload.name.as_str()) {
        return None;
    }
    if overload.name.starts_with("convert_") {
        overload
            .name
            .retain(|character| !character.is_ascii_digit());
    }
    Some(overload)
}

fn expand_call<'c>(call: Node<'c>, overload: &Overload, scalar: FunctionValue<'c>) {
    let builder = Builder::before(call);
    let mut arguments = call.arguments();
    if let ("select", [_, _, condition]) = (overload.name.as_str(), &mut arguments[..]) {
        // On vectors only the top bit counts.
        let top_bit = condition
            .ty()
            .constant((condition.ty().scalar().bits() - 1).into());
        *condition = builder.binary(LLVMLShr, *condition, top_bit);
    }
    let mut vector = call.ty().poison();
    for lane in 0..call.ty().lanes() {
        let elements: Vec<Node> = (arguments.iter().zip(&overload.parameters))
            .map(
                |(&argument, parameter)| match (parameter.lanes, parameter.pointer) {
                    (1, _) => argument,
                    (_, "") => builder.extract(argument, lane),
                    _ => builder.offset(argument, u64::from(lane) * parameter.element_bytes()),
                },
            )
            .collect();
        let mut result = builder.call(scalar, &elements);
        if RELATIONAL.contains(&overload.name.as_str()) {
            let is_true = builder.compare(LLVMIntNE, result, result.ty().constant(0));
            result = builder.cast(LLVMSExt, is_true, call.ty().scalar());
        }
        vector = builder.insert(vector, result, lane);
    }
    call.replace(vector);
}

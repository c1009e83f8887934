//! Reads each kernel's signature from Clang's metadata, and lays out its argument block.

use crosscl_abi::kernel::{Argument, ArgumentKind, Signature};
use inkwell::attributes::AttributeLoc;
use inkwell::module::Module;
use inkwell::values::FunctionValue;
use llvm_sys::LLVMCallConv::LLVMSPIRKERNELCallConv;

use crate::Error;
use crate::llvm::{self, Layout, Node, NodeType};

/// The signatures of the kernels that a module defines, in its order.
pub fn read_all(module: &Module) -> Result<Vec<Signature>, Error> {
    let is_kernel = |function: &FunctionValue| {
        function.get_call_conventions() == LLVMSPIRKERNELCallConv as u32
            && llvm::is_defined(*function)
    };
    module
        .get_functions()
        .filter(is_kernel)
        .map(|kernel| read(module, kernel))
        .collect()
}

/// The type of a struct that a kernel takes by value, if argument `index` is one.
pub fn struct_type<'c>(kernel: FunctionValue<'c>, index: u32) -> Option<NodeType<'c>> {
    llvm::attribute(kernel, AttributeLoc::Param(index), "byval").map(NodeType::in_attribute)
}

fn read<'c>(module: &Module<'c>, kernel: FunctionValue<'c>) -> Result<Signature, Error> {
    let name = llvm::name(kernel);
    let [names, type_names, qualifiers] = ["name", "type", "type_qual"]
        .map(|column| Node::function_metadata(kernel, &format!("kernel_arg_{column}")));
    let mut arguments = Vec::new();
    let mut end: u64 = 0;
    for (index, parameter) in Node::of(kernel).parameters().into_iter().enumerate() {
        let text = |column: &[Node]| {
            column
                .get(index)
                .map(|cell| cell.as_text())
                .unwrap_or_default()
        };
        let type_name = text(&type_names);
        let Some((kind, size, alignment)) =
            classify(Layout::of(module), kernel, index as u32, parameter.ty())
        else {
            return Err(Error::ArgumentType {
                kernel: name,
                type_name,
            });
        };
        let offset = end.next_multiple_of(alignment.into());
        end = offset + size;
        if end > u32::MAX.into() {
            return Err(Error::ArgumentSize(name));
        }
        let qualifiers = text(&qualifiers);
        arguments.push(Argument {
            kind,
            offset: offset as u32,
            size: size as u32,
            alignment,
            name: text(&names),
            type_name,
            is_const: qualifiers.contains("const"),
            is_restrict: qualifiers.contains("restrict"),
            is_volatile: qualifiers.contains("volatile"),
        });
    }
    let uniform = kernel.get_string_attribute(AttributeLoc::Function, "uniform-work-group-size");
    Ok(Signature {
        name,
        arguments,
        block_bytes: end as u32,
        required_group_size: group_size(kernel, "reqd_work_group_size"),
        attributes: attributes(kernel),
        uniform_groups_only: uniform.is_some_and(|uniform| uniform.get_string_value() != c"false"),
    })
}

/// An argument's kind, size and alignment, or `None` if devices cannot take it.
fn classify<'c>(
    layout: Layout,
    kernel: FunctionValue<'c>,
    index: u32,
    ty: NodeType<'c>,
) -> Option<(ArgumentKind, u64, u32)> {
    if let Some(ty) = struct_type(kernel, index) {
        // The type alone does not show an `aligned` or `packed` attribute.
        let (size, natural) = (layout.size(ty), layout.alignment(ty));
        let stated = llvm::attribute(kernel, AttributeLoc::Param(index), "align");
        let alignment = stated.map_or(natural, |stated| stated.get_enum_value() as u32);
        return Some((ArgumentKind::Value, size, alignment));
    }
    let kind = match ty.address_space() {
        Some(llvm::GLOBAL) => ArgumentKind::Global,
        Some(llvm::CONSTANT) => ArgumentKind::Constant,
        Some(llvm::LOCAL) => ArgumentKind::Local,
        None if ty.scalar().bits() > 0 => ArgumentKind::Value,
        _ => return None,
    };
    Some((kind, layout.size(ty), layout.alignment(ty)))
}

fn group_size(kernel: FunctionValue, attribute: &str) -> Option<[u32; 3]> {
    let sizes = Node::function_metadata(kernel, attribute).into_iter();
    let sizes: Option<Vec<u32>> = sizes
        .map(|size| Some(size.signed_constant()? as u32))
        .collect();
    sizes?.try_into().ok()
}

fn attributes(kernel: FunctionValue) -> String {
    let sizes = ["reqd_work_group_size", "work_group_size_hint"].map(|attribute| {
        let [x, y, z] = group_size(kernel, attribute)?;
        Some(format!("{attribute}({x},{y},{z})"))
    });
    let hint = match Node::function_metadata(kernel, "vec_type_hint")[..] {
        [example, is_signed] => {
            let name = type_name(example.ty(), is_signed.signed_constant() != Some(0));
            Some(format!("vec_type_hint({name})"))
        }
        _ => None,
    };
    let attributes: Vec<String> = sizes.into_iter().chain([hint]).flatten().collect();
    attributes.join(" ")
}

fn type_name(ty: NodeType, is_signed: bool) -> String {
    let scalar = ty.scalar();
    let name = match (scalar.is_int(), scalar.bits()) {
        (true, 8) => "char",
        (true, 16) => "short",
        (true, 32) => "int",
        (true, _) => "long",
        (false, 16) => "half",
        (false, 32) => "float",
        (false, _) => "double",
    };
    let sign = if scalar.is_int() && !is_signed {
        "u"
    } else {
        ""
    };
    match ty.lanes() {
        1 => format!("{sign}{name}"),
        lanes => format!("{sign}{name}{lanes}"),
    }
}

//! Reads each kernel's signature from Clang's metadata, and lays out its argument block.

use crosscl_abi::image::{Field, ImageAccess, ImageType};
use crosscl_abi::kernel::{Argument, ArgumentKind, Signature};
use inkwell::attributes::AttributeLoc;
use inkwell::module::Module;
use inkwell::values::FunctionValue;
use llvm_sys::LLVMCallConv::LLVMSPIRKERNELCallConv;

use crate::Error;
use crate::llvm::{self, Layout, Node, NodeType, Shape};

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
    let columns = ["name", "type", "type_qual", "base_type", "access_qual"]
        .map(|column| Node::function_metadata(kernel, &format!("kernel_arg_{column}")));
    let mut arguments = Vec::new();
    for (index, parameter) in Node::of(kernel).parameters().into_iter().enumerate() {
        let text = |column: &Vec<Node>| column.get(index).map(|cell| cell.as_text());
        let [own_name, type_name, qualifiers, base_type, access] = columns
            .each_ref()
            .map(|column| text(column).unwrap_or_default());
        let (layout, ty) = (Layout::of(module), parameter.ty());
        let class = match ty.shape() {
            Shape::Handle => classify_handle(&base_type, &access, layout.size(ty)),
            _ => classify(layout, kernel, index as u32, ty),
        };
        let Some((kind, size, alignment)) = class else {
            return Err(Error::ArgumentType {
                kernel: name,
                type_name,
            });
        };
        arguments.push(Argument {
            kind,
            offset: 0,
            size: u32::try_from(size).map_err(|_| Error::ArgumentSize(name.clone()))?,
            alignment,
            name: own_name,
            type_name,
            is_const: qualifiers.contains("const"),
            is_restrict: qualifiers.contains("restrict"),
            is_volatile: qualifiers.contains("volatile"),
        });
    }
    let images = arguments.iter().filter(|argument| argument.is_image());
    arguments.extend(Vec::from_iter(images.flat_map(descriptor)));
    let block_bytes = lay_out(&mut arguments).ok_or_else(|| Error::ArgumentSize(name.clone()))?;
    let uniform = kernel.get_string_attribute(AttributeLoc::Function, "uniform-work-group-size");
    Ok(Signature {
        name,
        arguments,
        block_bytes,
        required_group_size: group_size(kernel, "reqd_work_group_size"),
        attributes: attributes(kernel),
        uniform_groups_only: uniform.is_some_and(|uniform| uniform.get_string_value() != c"false"),
    })
}

/// Sets the offsets, and gives the size of the block if it can be stated.
fn lay_out(arguments: &mut [Argument]) -> Option<u32> {
    arguments.iter_mut().try_fold(0u32, |end, argument| {
        argument.offset = end.checked_next_multiple_of(argument.alignment)?;
        argument.offset.checked_add(argument.size)
    })
}

fn descriptor(image: &Argument) -> [Argument; Field::ALL.len()] {
    Field::ALL.map(|field| {
        let (type_name, size) = field.scalar();
        Argument {
            kind: ArgumentKind::Value,
            size,
            alignment: size,
            name: format!("{}.{}", image.name, field.name()),
            type_name: type_name.to_owned(),
            ..image.clone()
        }
    })
}

fn classify_handle(type_name: &str, access: &str, word: u64) -> Option<(ArgumentKind, u64, u32)> {
    if type_name == "sampler_t" {
        return Some((ArgumentKind::Sampler, 4, 4));
    }
    let access = ImageAccess::ALL
        .into_iter()
        .find(|it| it.name() == access)?;
    let kind = ArgumentKind::Image(ImageType::named(type_name)?, access);
    Some((kind, word, word as u32))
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

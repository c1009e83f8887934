//! The block of a program's variables: its initial contents, and how a kernel gets its address.

use cranelift_entity::PrimaryMap;
use crosscl_abi::binary::Variables;
use crosscl_abi::kernel::{Argument, ArgumentKind, Signature, VARIABLES};
use crosscl_abi::target::Target;
use crosscl_simd::ir::{Function, Op, Space, Symbol, SymbolData, Type, Value};
use inkwell::module::Module;

use super::program::{Contents, Program};
use super::{Error, read};
use crate::llvm::Node;

/// Describes `block`, with the string literals that it points to after it.
pub fn describe<'m>(
    spir: &'m Module,
    block: Node<'m>,
    target: &Target,
) -> Result<Variables, Error> {
    let program = read::read_variable(spir, target, block)?;
    let mut variables = Variables::default();
    let mut starts = PrimaryMap::<Symbol, u64>::new();
    for data in program.symbols.values() {
        let SymbolData::Variable { size, align, .. } = *data else {
            return Err(Error::Unsupported("a pointer to a function".into()));
        };
        let start = variables.bytes.next_multiple_of(align.into());
        starts.push(start);
        variables.bytes = start + size;
        variables.alignment = variables.alignment.max(align);
    }
    for (symbol, definition) in &program.definitions {
        let Contents::Data(data) = &definition.contents else {
            let what = "an initial value that points to local memory";
            return Err(Error::Unsupported(what.into()));
        };
        let start = starts[symbol];
        if let Some(last) = data.bytes.iter().rposition(|&byte| byte != 0) {
            variables.contents.resize(start as usize, 0);
            variables.contents.extend(&data.bytes[..=last]);
        }
        variables.pointers.extend(data.relocations.iter().map(|it| {
            let target = starts[it.symbol].wrapping_add_signed(it.offset);
            (start + it.place as u64, target)
        }));
    }
    Ok(variables)
}

/// Every kernel of a program that has variables takes them, so a variant's arguments cannot differ.
pub fn add_argument(signature: &mut Signature, target: &Target) {
    let word = u32::from(target.pointer_bits / 8);
    let offset = signature.block_bytes.next_multiple_of(word);
    signature.block_bytes = offset + word;
    signature.arguments.push(Argument {
        kind: ArgumentKind::Global,
        offset,
        size: word,
        alignment: word,
        name: VARIABLES.into(),
        type_name: "void*".into(),
        is_const: false,
        is_restrict: false,
        is_volatile: false,
    });
}

/// Adds the parameter for the block, if the signature has one, in place of the block's symbol.
pub fn take_as_argument(kernel: &mut Function, signature: &Signature, program: &Program) {
    if signature.variables().is_none() {
        return;
    }
    let parameter = kernel.add_parameter(kernel.entry, Type::pointer(Space::Global));
    let is_block = |&value: &Value| match *kernel.op(value) {
        Op::Address(symbol) => program.definitions[symbol].name == VARIABLES,
        _ => false,
    };
    let Some(block) = kernel.values.keys().find(is_block) else {
        return;
    };
    let replace = |value| if value == block { parameter } else { value };
    for argument in kernel.values.values_mut().flat_map(|it| &mut it.args) {
        *argument = replace(*argument);
    }
    for data in kernel.blocks.values_mut() {
        data.terminator.map_operands(replace);
    }
}

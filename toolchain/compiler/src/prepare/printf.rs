//! Turns each `printf` call into a record, laid out as [`crosscl_abi::printf`] says, which the
//! library appends to the launch's buffer. The host formats it, so every kind of device prints alike.

use crosscl_abi::printf::{Descriptor, Kind, NO_STRING};
use inkwell::module::Module;
use inkwell::values::FunctionValue;
use llvm_sys::LLVMIntPredicate::LLVMIntULT;
use llvm_sys::LLVMOpcode::{LLVMFPExt, LLVMPtrToInt, LLVMSub};

use super::call_graph;
use crate::Error;
use crate::library::Library;
use crate::llvm::{self, Builder, Layout, Node, NodeType, Shape};

/// Lowers the calls, and gives the strings that the records refer to.
pub fn lower<'c>(module: &Module<'c>, library: &mut Library<'c>) -> Result<Vec<Vec<u8>>, Error> {
    let Some(printf) = module
        .get_function("printf")
        .filter(|&printf| !llvm::is_defined(printf))
    else {
        return Ok(Vec::new());
    };
    let append = library.find("__crosscl_printf");
    let append =
        append.ok_or_else(|| Error::Internal("the builtin library has no printf".into()))?;
    let mut lowering = Lowering {
        module,
        append: llvm::declare(module, append),
        strings: Vec::new(),
    };
    for call in llvm::calls(printf).into_iter().rev() {
        lowering.lower_call(call)?;
    }
    Ok(lowering
        .strings
        .iter()
        .filter_map(|string| string.as_bytes())
        .collect())
}

struct Lowering<'a, 'c> {
    module: &'a Module<'c>,
    append: FunctionValue<'c>,
    strings: Vec<Node<'c>>,
}

impl<'c> Lowering<'_, 'c> {
    fn lower_call(&mut self, call: Node<'c>) -> Result<(), Error> {
        let builder = Builder::before(call);
        let word = builder.int(32);
        let mut fields = Vec::new();
        let mut end = 4;
        for (index, argument) in call.arguments().into_iter().enumerate() {
            let unprintable = || Error::PrintfArgument(call_graph::source_name(call.holder()));
            let (kind, mut lanes) = self.split(&builder, argument).ok_or_else(unprintable)?;
            if index == 0 {
                // Nothing can print the format's address, and without it the format stays on the host.
                lanes[0] = lanes[0].ty().constant(0);
            }
            let descriptor = Descriptor {
                kind,
                element_bytes: (lanes[0].ty().bits() / 8) as u8,
                lanes: lanes.len() as u8,
            };
            fields.push((end, word.constant(descriptor.to_word().into())));
            fields.extend(
                (end + 4..)
                    .step_by(descriptor.element_bytes.into())
                    .zip(lanes),
            );
            end += 4 + descriptor.padded_bytes() as u64;
        }
        let words = word.constant(end / 4);
        let record_type = self
            .module
            .get_context()
            .i32_type()
            .array_type((end / 4) as u32);
        let record = Builder::at_entry(call.holder()).variable(NodeType::of(record_type), 4);
        builder.store(record, words, 4);
        for (offset, value) in fields {
            let alignment = (value.ty().bits() / 8).min(4);
            builder.store(builder.offset(record, offset), value, alignment);
        }
        call.replace(builder.call(self.append, &[record, words]));
        Ok(())
    }

    /// An argument's kind, and the numbers that stand for it.
    fn split(
        &mut self,
        builder: &Builder<'c>,
        argument: Node<'c>,
    ) -> Option<(Kind, Vec<Node<'c>>)> {
        let ty = argument.ty();
        if let Some(space) = ty.address_space() {
            let address = builder.cast(LLVMPtrToInt, argument, builder.int(64));
            if space != llvm::CONSTANT {
                return Some((Kind::Integer, vec![address]));
            }
            let (index, offset) = self.locate_string(builder, argument, address);
            return Some((Kind::String, vec![address, index, offset]));
        }
        let float = NodeType::of(self.module.get_context().f32_type());
        let lanes = (0..ty.lanes()).map(|lane| match ty.is_vector() {
            true => builder.extract(argument, lane),
            false => argument,
        });
        match ty.scalar().shape() {
            Shape::Int(8 | 16 | 32 | 64) => Some((Kind::Integer, lanes.collect())),
            Shape::Float(16) => Some((
                Kind::Float,
                lanes
                    .map(|lane| builder.cast(LLVMFPExt, lane, float))
                    .collect(),
            )),
            Shape::Float(_) => Some((Kind::Float, lanes.collect())),
            _ => None,
        }
    }

    /// The string that `pointer` points into, and how far. Unless it is a literal, the kernel finds
    /// out by comparing it with each of the program's strings.
    fn locate_string(
        &mut self,
        builder: &Builder<'c>,
        pointer: Node<'c>,
        address: Node<'c>,
    ) -> (Node<'c>, Node<'c>) {
        let long = builder.int(64);
        if pointer.as_bytes().is_some() {
            return (long.constant(self.index_of(pointer)), long.constant(0));
        }
        let (mut index, mut offset) = (long.constant(NO_STRING.into()), long.constant(0));
        for string in self.module.get_globals().map(Node::of) {
            if string.ty() != pointer.ty() || string.as_bytes().is_none() {
                continue;
            }
            let size = Layout::of(self.module).size(string.variable_type());
            let distance =
                builder.binary(LLVMSub, address, builder.cast(LLVMPtrToInt, string, long));
            let is_inside = builder.compare(LLVMIntULT, distance, long.constant(size));
            index = builder.select(is_inside, long.constant(self.index_of(string)), index);
            offset = builder.select(is_inside, distance, offset);
        }
        (index, offset)
    }

    fn index_of(&mut self, string: Node<'c>) -> u64 {
        let known = self.strings.iter().position(|&known| known == string);
        known.unwrap_or_else(|| {
            self.strings.push(string);
            self.strings.len() - 1
        }) as u64
    }
}

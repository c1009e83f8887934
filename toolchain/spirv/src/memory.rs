//! Variables, addresses, loads and stores.

use rspirv::dr::Operand;
use rspirv::spirv::{Decoration, MemoryAccess, Op};

use crate::Result;
use crate::instruction::Instruction;
use crate::translator::Translator;
use crate::types::{Number, Type};
use crate::value::{Value, list};

/// One set of memory operands.
#[derive(Clone, Copy, Default)]
struct Access {
    is_volatile: bool,
    alignment: Option<u64>,
}

impl<'m> Translator<'m> {
    pub fn memory(&mut self, instruction: &'m Instruction) -> Result<Option<Value>> {
        Ok(Some(match instruction.op {
            Op::Variable => self.private_variable(instruction)?,
            Op::Load => {
                let (pointer, ty) = (
                    self.operand(instruction, 0)?,
                    self.result_type(instruction)?,
                );
                let (volatile, alignment) = self.access(instruction, &ty);
                self.emit(
                    ty.clone(),
                    format!("load {volatile} {ty}, {pointer}, align {alignment}"),
                )
            }
            Op::Store => {
                let (pointer, object) =
                    (self.operand(instruction, 0)?, self.operand(instruction, 1)?);
                let (volatile, alignment) = self.access(instruction, &object.ty);
                self.emit(
                    Type::Void,
                    format!("store {volatile} {object}, {pointer}, align {alignment}"),
                )
            }
            Op::CopyMemory | Op::CopyMemorySized => self.copy(instruction)?,
            Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::PtrAccessChain
            | Op::InBoundsPtrAccessChain => {
                let inputs = self.operands_from(instruction, 0)?;
                let stays_inside = matches!(
                    instruction.op,
                    Op::InBoundsAccessChain | Op::InBoundsPtrAccessChain
                );
                let flag = if stays_inside { "inbounds" } else { "" };
                match self.element_address(instruction.op, &inputs)? {
                    Some(operands) => self.emit(
                        inputs[0].ty.clone(),
                        format!("getelementptr {flag} {operands}"),
                    ),
                    None => inputs[0].clone(),
                }
            }
            Op::PtrDiff => {
                let (left, right) = (self.operand(instruction, 0)?, self.operand(instruction, 1)?);
                let size = self.layout(&self.pointee(&left.ty)?).size;
                let word = self.size_type();
                let (left, right) = (
                    self.cast("ptrtoint", &left, word),
                    self.cast("ptrtoint", &right, word),
                );
                let bytes = self.binary("sub", &left, &right)?;
                let elements = self.binary("sdiv exact", &bytes, &Value::constant(word, size))?;
                self.resize(&elements, self.result_number(instruction)?.bits, true)?
            }
            Op::SizeOf => {
                let pointer = self.operand(instruction, 0)?;
                let size = self.layout(&self.pointee(&pointer.ty)?).size;
                Value::constant(self.result_number(instruction)?, size)
            }
            // These only allow a variable's memory to be reused.
            Op::LifetimeStart | Op::LifetimeStop => Value::void(),
            _ => return Ok(None),
        }))
    }

    fn private_variable(&mut self, instruction: &Instruction) -> Result<Value> {
        let ty = self.pointee(&self.result_type(instruction)?)?;
        let alignment = self.alignment(instruction.id, &ty)?;
        let address = self.variable(&ty, alignment);
        let contents = match self.module.decoration(instruction.id, Decoration::BuiltIn) {
            Some(&Operand::BuiltIn(builtin)) => self.builtin_variable(builtin, ty.number()?)?,
            _ if instruction.operands.len() > 1 => self.operand(instruction, 1)?,
            _ => return Ok(address),
        };
        let contents = contents.retyped(ty)?;
        self.emit(
            Type::Void,
            format!("store {contents}, {address}, align {alignment}"),
        );
        Ok(address)
    }

    /// LLVM's keyword for a volatile access, and the alignment.
    fn access(&self, instruction: &Instruction, ty: &Type) -> (&'static str, u64) {
        let access = accesses(instruction).first().copied().unwrap_or_default();
        let is_volatile = access.is_volatile
            || instruction
                .word(0)
                .is_ok_and(|pointer| self.module.has(pointer, Decoration::Volatile));
        let alignment = access.alignment.unwrap_or(self.layout(ty).alignment);
        (if is_volatile { "volatile" } else { "" }, alignment)
    }

    fn copy(&mut self, instruction: &Instruction) -> Result<Value> {
        let (target, source) = (self.operand(instruction, 0)?, self.operand(instruction, 1)?);
        let word = self.size_type();
        let (size, natural) = if instruction.op == Op::CopyMemory {
            let layout = self.layout(&self.pointee(&target.ty)?);
            (Value::constant(word, layout.size), layout.alignment)
        } else {
            let size = self.operand(instruction, 2)?;
            (self.resize(&size, word.bits, false)?, 1)
        };
        // A single set of memory operands applies to both sides.
        let accesses = accesses(instruction);
        let [to, from] =
            [accesses.first(), accesses.last()].map(|it| it.copied().unwrap_or_default());
        let pointer = |value: &Value, access: Access| {
            format!(
                "{} align {} {}",
                value.ty,
                access.alignment.unwrap_or(natural),
                value.text
            )
        };
        let spaces = (target.ty.space()? as u32, source.ty.space()? as u32);
        let name = format!("@llvm.memcpy.p{}.p{}.{word}", spaces.0, spaces.1);
        let declaration = format!(
            "declare void {name}({}, {}, {word}, i1)",
            target.ty, source.ty
        );
        let text = format!(
            "call void {name}({}, {}, {size}, i1 {})",
            pointer(&target, to),
            pointer(&source, from),
            to.is_volatile || from.is_volatile
        );
        self.imports.insert(name, declaration);
        Ok(self.emit(Type::Void, text))
    }

    /// The operands of the `getelementptr` for an access chain, unless it is the base itself.
    pub fn element_address(&self, op: Op, inputs: &[Value]) -> Result<Option<String>> {
        let Some((base, indices)) = inputs.split_first() else {
            refuse!("there is no base");
        };
        base.ty.space()?;
        if indices.iter().all(|index| index.bits() == Some(0)) {
            return Ok(None);
        }
        for index in indices {
            let is_integer = matches!(
                index.number()?,
                Number {
                    is_float: false,
                    lanes: 1,
                    ..
                }
            );
            ensure!(is_integer, "an index has type {}", index.ty);
        }
        let pointee = self.pointee(&base.ty)?;
        let (mut operands, path) = match op {
            Op::AccessChain | Op::InBoundsAccessChain => (vec![Value::int(0)], indices),
            _ => (indices[..1].to_vec(), &indices[1..]),
        };
        let mut ty = pointee.clone();
        for index in path {
            let (inner, index) = match (&ty, index.bits()) {
                (Type::Struct(_), Some(field)) => (ty.member(field)?, Value::int(field as u32)),
                (Type::Struct(_), None) => refuse!("the index into a struct is not a constant"),
                (Type::Array(element, _), _) => (Type::clone(element), index.clone()),
                _ => (ty.member(0)?, index.clone()),
            };
            operands.push(index);
            ty = inner;
        }
        Ok(Some(format!("{pointee}, {base}, {}", list(operands))))
    }
}

fn accesses(instruction: &Instruction) -> Vec<Access> {
    let operands = instruction.operands.iter().enumerate();
    let access = |(index, operand): (usize, &Operand)| match operand {
        Operand::MemoryAccess(flags) => Some(Access {
            is_volatile: flags.contains(MemoryAccess::VOLATILE),
            alignment: (instruction.number(index + 1).ok())
                .filter(|&bytes| flags.contains(MemoryAccess::ALIGNED) && bytes != 0),
        }),
        _ => None,
    };
    operands.filter_map(access).collect()
}

//! Constants, and specialisation constants with the application's values.

use rspirv::dr::Operand;
use rspirv::spirv::{Decoration, Op};

use crate::instruction::{Id, Instruction};
use crate::translator::Translator;
use crate::types::{BOOL, Type};
use crate::value::{Known, Value, list};
use crate::{MAX_NESTING, Result};

impl<'m> Translator<'m> {
    pub fn declare_constant(&mut self, instruction: &'m Instruction) -> Result<()> {
        let id = instruction.id;
        ensure!(id != 0, "the instruction cannot stand outside a function");
        let inputs = || instruction.operands.iter().filter_map(Operand::id_ref_any);
        let depths = inputs().filter_map(|input| self.depths.get(&input));
        let depth = depths.max().map_or(0, |depth| depth + 1);
        ensure!(
            depth <= MAX_NESTING,
            "constants nest more than {MAX_NESTING} deep"
        );
        self.depths.insert(id, depth);

        if instruction.op == Op::ConstantSampler
            || inputs().any(|input| self.deferred.contains_key(&input))
        {
            let is_declared =
                |input| self.deferred.contains_key(&input) || self.globals.contains_key(&input);
            ensure!(
                inputs().all(is_declared),
                "an operand has not been declared"
            );
            self.deferred.insert(id, instruction);
            return Ok(());
        }
        let ty = self.result_type(instruction)?;
        let value = match instruction.op {
            Op::Undef => Value::undefined(ty.clone()),
            Op::ConstantNull => Value::zero(ty.clone()),
            Op::ConstantTrue | Op::ConstantFalse | Op::SpecConstantTrue | Op::SpecConstantFalse => {
                let default = matches!(instruction.op, Op::ConstantTrue | Op::SpecConstantTrue);
                let is_true = self.specialised(id).map_or(default, |bits| bits != 0);
                Value::constant(BOOL, is_true.into())
            }
            Op::Constant | Op::SpecConstant => {
                let bits = self.specialised(id).unwrap_or(instruction.number(0)?);
                Value::constant(ty.number()?.scalar(), bits)
            }
            Op::ConstantComposite | Op::SpecConstantComposite => {
                let members = instruction.words_from(0)?.into_iter();
                let members = members
                    .map(|member| self.constant(member))
                    .collect::<Result<_>>()?;
                self.composite_constant(&ty, members)?
            }
            _ => self.fold(instruction, &ty)?,
        };
        self.spend(value.text.len())?;
        self.globals.insert(id, value.retyped(ty)?);
        Ok(())
    }

    fn specialised(&self, id: Id) -> Option<u64> {
        match self.module.decoration(id, Decoration::SpecId)? {
            Operand::LiteralBit32(spec_id) => self.options.constants.get(spec_id).copied(),
            _ => None,
        }
    }

    pub fn composite_constant(&mut self, ty: &Type, members: Vec<Value>) -> Result<Value> {
        ensure!(
            members.len() as u64 == ty.count(),
            "{ty} does not have {} members",
            members.len()
        );
        for (index, member) in (0..).zip(&members) {
            ensure!(
                member.ty.fits(&ty.member(index)?),
                "member {index} has the wrong type"
            );
            self.spend(member.text.len())?;
        }
        let (open, close) = match ty {
            Type::Array(..) => ("[", "]"),
            Type::Struct(fields) if self.module.has(fields.id, Decoration::CPacked) => ("<{", "}>"),
            Type::Struct(_) => ("{", "}"),
            _ => ("<", ">"),
        };
        let value = Value::new(ty.clone(), format!("{open} {} {close}", list(&members)));
        Ok(Value {
            known: Known::Members(members.into()),
            ..value
        })
    }

    pub fn constant(&self, id: Id) -> Result<Value> {
        match self.globals.get(&id) {
            Some(value) => Ok(value.clone()),
            None => refuse!("%{id} is not a constant that has been declared"),
        }
    }

    pub fn constant_number(&self, id: Id) -> Result<u64> {
        match self.constant(id)?.bits() {
            Some(bits) => Ok(bits),
            None => refuse!("%{id} is not a number"),
        }
    }
}

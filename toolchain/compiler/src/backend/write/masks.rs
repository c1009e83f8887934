//! Writes masks in the form that suits each architecture.

use crosscl_abi::target::Architecture;
use crosscl_simd::ir::{BinaryOp, Op, Type, Value};

use super::function::{FunctionWriter, Operand};
use super::syntax;
use crate::backend::Error;

#[derive(Clone, Copy, PartialEq)]
pub enum Quantifier {
    Any,
    All,
}

impl FunctionWriter<'_, '_> {
    /// The type in which a value crosses from one block to another, if that is not its own.
    ///
    /// Without mask registers, LLVM keeps such a mask in the narrowest lanes that fill a register,
    /// and packs and unpacks it at every block. Most masks come from 32-bit lanes and go to them.
    pub fn carried_type(&self, ty: Type) -> Option<Type> {
        let processor = self.module.processor;
        let is_mask = ty.is_vector() && ty.element() == Type::BOOL;
        let has_plain_vectors = processor.vector_bits > 0 && !processor.has_avx512;
        (is_mask && has_plain_vectors).then_some(Type::I32.with_lanes(ty.lanes))
    }

    /// Writes a mask in that type from the start, if it is a broadcast or is made from such masks. LLVM
    /// keeps masks in wide lanes by itself only while they come straight from comparisons.
    pub fn carried_logic(&mut self, value: Value) -> Result<Option<Operand>, Error> {
        let instruction = &self.function.values[value];
        let Some(ty) = self.carried_type(instruction.ty) else {
            return Ok(None);
        };
        Ok(match (&instruction.op, &instruction.args[..]) {
            (Op::Splat, &[scalar]) => {
                let scalar = self.operand(scalar)?;
                let wide = self.convert("sext", &scalar, ty.element());
                Some(self.splat(&wide, ty.lanes))
            }
            (
                &Op::Binary(op @ (BinaryOp::And | BinaryOp::Or | BinaryOp::Xor), _),
                &[left, right],
            ) if self.is_only_carried(left) || self.is_only_carried(right) => {
                let (left, right) = (self.carried(left)?, self.carried(right)?);
                Some(self.define(
                    ty,
                    format_args!("{} {left}, {}", syntax::binary(op), right.text),
                ))
            }
            _ => None,
        })
    }

    pub fn test_lanes(&mut self, quantifier: Quantifier, mut mask: Operand) -> Operand {
        if !mask.ty.ty.is_vector() {
            return mask;
        }
        let (combine, test) = match quantifier {
            Quantifier::Any => ("or", "ne"),
            Quantifier::All => ("and", "eq"),
        };
        let processor = self.module.processor;
        if self.carried_type(mask.ty.ty).is_some() {
            // One operation joins two registers, where packing them would take several.
            let register_lanes = processor.vector_bits / 32;
            while mask.ty.ty.lanes > register_lanes && mask.ty.ty.lanes.is_multiple_of(2) {
                let half = mask.ty.ty.lanes / 2;
                let [low, high] = [0, half].map(|start| self.slice(&mask, start, half));
                mask = self.define(low.ty.ty, format_args!("{combine} {low}, {}", high.text));
            }
        }

        let lanes = mask.ty.ty.lanes;
        let bits = match processor.architecture {
            // NEON cannot gather a bit from each lane, but can narrow the lanes into 64 bits.
            Architecture::Arm | Architecture::Aarch64 if matches!(lanes, 2 | 4) => {
                let narrow = self.convert("sext", &mask, Type::int(64 / lanes).with_lanes(lanes));
                self.convert("bitcast", &narrow, Type::I64)
            }
            _ => self.convert("bitcast", &mask, Type::int(lanes)),
        };
        let reference = if quantifier == Quantifier::Any { 0 } else { -1 };
        self.define(Type::BOOL, format_args!("icmp {test} {bits}, {reference}"))
    }
}

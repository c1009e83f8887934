//! The core instructions that compute with a builtin function.

use rspirv::dr::Operand;
use rspirv::spirv::{Decoration, FPRoundingMode, Op};

use super::{Argument, Parameter};
use crate::Result;
use crate::instruction::Instruction;
use crate::translator::Translator;
use crate::types::{INT, Number, Space, Type};
use crate::value::Value;

pub fn rounding_suffix(mode: FPRoundingMode) -> &'static str {
    match mode {
        FPRoundingMode::RTE => "_rte",
        FPRoundingMode::RTZ => "_rtz",
        FPRoundingMode::RTP => "_rtp",
        FPRoundingMode::RTN => "_rtn",
    }
}

impl<'m> Translator<'m> {
    pub fn numeric_builtin(&mut self, instruction: &'m Instruction) -> Result<Option<Value>> {
        let op = instruction.op;
        let mut operand = |index| self.operand(instruction, index);
        Ok(Some(match op {
            Op::ExtInst => self.extended(instruction)?,
            Op::IsNan => self.classify("isnan", instruction)?,
            Op::IsInf => self.classify("isinf", instruction)?,
            Op::IsFinite => self.classify("isfinite", instruction)?,
            Op::IsNormal => self.classify("isnormal", instruction)?,
            Op::SignBitSet => self.classify("signbit", instruction)?,
            Op::FRem | Op::FMod => {
                let (left, right) = (operand(0)?, operand(1)?);
                let remainder = self.element_wise("fmod", &[&left, &right], true)?;
                match op {
                    Op::FRem => remainder,
                    // The conformance suite reads "takes the sign of the divisor" in this way.
                    _ => self.element_wise("copysign", &[&remainder, &right], true)?,
                }
            }
            Op::Dot => {
                let (left, right) = (operand(0)?, operand(1)?);
                let arguments = [Argument::signed(&left)?, Argument::signed(&right)?];
                self.builtin("dot", left.number()?.scalar(), &arguments)
            }
            Op::UMulExtended | Op::SMulExtended => {
                let (left, right) = (operand(0)?, operand(1)?);
                let low = self.binary("mul", &left, &right)?;
                let high = self.element_wise("mul_hi", &[&left, &right], op == Op::SMulExtended)?;
                self.construct(self.result_type(instruction)?, vec![low, high])?
            }
            Op::BitCount => {
                let base = operand(0)?;
                let count = self.element_wise("popcount", &[&base], true)?;
                self.resize(&count, self.result_number(instruction)?.bits, false)?
            }
            Op::BitReverse => {
                let base = operand(0)?;
                self.element_wise("bit_reverse", &[&base], true)?
            }
            Op::BitFieldInsert => self.bit_field("bitfield_insert", instruction)?,
            Op::BitFieldSExtract => self.bit_field("bitfield_extract_signed", instruction)?,
            Op::BitFieldUExtract => self.bit_field("bitfield_extract_unsigned", instruction)?,
            Op::SDot | Op::SDotAccSat => self.integer_dot(instruction, [true, true])?,
            Op::UDot | Op::UDotAccSat => self.integer_dot(instruction, [false, false])?,
            Op::SUDot | Op::SUDotAccSat => self.integer_dot(instruction, [true, false])?,
            Op::GenericCastToPtrExplicit => {
                let pointer = operand(0)?.retyped(Type::Pointer(Space::Generic, 0))?;
                let ty = self.result_type(instruction)?;
                let name = match ty.space()? {
                    Space::Global => "__to_global",
                    Space::Local => "__to_local",
                    Space::Private => "__to_private",
                    other => refuse!("a generic pointer cannot be cast to the {other:?} space"),
                };
                self.call_by_name(name, ty, &[pointer])
            }
            Op::GenericPtrMemSemantics => {
                let pointer = Argument::pointer(&operand(0)?, "", Parameter::Void)?;
                let flags = self.builtin("get_fence", INT, &[pointer]);
                self.binary("shl", &flags, &Value::int(8))?
            }
            _ => return Ok(None),
        }))
    }

    /// A conversion that saturates or has a rounding mode, or `None` for a plain one.
    pub fn convert_with_modes(
        &mut self,
        instruction: &Instruction,
        value: &Value,
        to: &Type,
    ) -> Result<Option<Value>> {
        let (from_signed, to_signed) = match instruction.op {
            Op::ConvertFToS | Op::ConvertSToF | Op::SConvert | Op::FConvert => (true, true),
            Op::ConvertFToU | Op::ConvertUToF | Op::UConvert => (false, false),
            Op::SatConvertSToU => (true, false),
            Op::SatConvertUToS => (false, true),
            _ => return Ok(None),
        };
        let saturates = from_signed != to_signed
            || self
                .module
                .has(instruction.id, Decoration::SaturatedConversion);
        let rounding = match self
            .module
            .decoration(instruction.id, Decoration::FPRoundingMode)
        {
            Some(&Operand::FPRoundingMode(mode)) => rounding_suffix(mode),
            _ if saturates => "",
            _ => return Ok(None),
        };
        let to = to.number()?;
        ensure!(
            to.lanes == value.number()?.lanes,
            "{} cannot be converted to {to}",
            value.ty
        );
        let name = format!(
            "convert_{}{}{rounding}",
            to.name(to_signed),
            if saturates { "_sat" } else { "" }
        );
        Ok(Some(self.builtin(
            &name,
            to,
            &[Argument::number(value, from_signed)?],
        )))
    }

    /// Calls a function whose result has the type of its first argument.
    fn element_wise(&mut self, name: &str, values: &[&Value], is_signed: bool) -> Result<Value> {
        let arguments = values
            .iter()
            .map(|value| Argument::number(value, is_signed));
        Ok(self.builtin(
            name,
            values[0].ty.clone(),
            &arguments.collect::<Result<Vec<_>>>()?,
        ))
    }

    fn classify(&mut self, name: &str, instruction: &Instruction) -> Result<Value> {
        let value = self.operand(instruction, 0)?;
        let ty = value.number()?;
        let result = if ty.lanes == 1 { INT } else { ty.ints(ty.bits) };
        let answer = self.builtin(name, result, &[Argument::signed(&value)?]);
        self.is_true(&answer)
    }

    /// The last two operands are the field's offset and width.
    fn bit_field(&mut self, name: &str, instruction: &Instruction) -> Result<Value> {
        let operands = self.operands_from(instruction, 0)?;
        let mut arguments = Vec::new();
        for (index, operand) in operands.iter().enumerate() {
            arguments.push(match index + 2 < operands.len() {
                true => Argument::signed(operand)?,
                false => self.integer(operand, INT, false)?,
            });
        }
        Ok(self.builtin(name, operands[0].ty.clone(), &arguments))
    }

    /// The product of four bytes fits an `int`, so the result's own width matters only afterwards.
    fn integer_dot(&mut self, instruction: &Instruction, signs: [bool; 2]) -> Result<Value> {
        let mut arguments = Vec::new();
        for (index, is_signed) in signs.into_iter().enumerate() {
            let operand = self.operand(instruction, index)?;
            let bytes = self.cast("bitcast", &operand, Number::int(8).with_lanes(4));
            ensure!(
                matches!(operand.number()?.lanes, 1 | 4),
                "the operands are not four bytes"
            );
            arguments.push(Argument::number(&bytes, is_signed)?);
        }
        let product = self.builtin("dot", INT, &arguments);
        let product = self.resize(&product, self.result_number(instruction)?.bits, signs[0])?;
        if matches!(instruction.op, Op::SDot | Op::UDot | Op::SUDot) {
            return Ok(product);
        }
        let accumulator = self.operand(instruction, 2)?;
        self.element_wise("add_sat", &[&product, &accumulator], signs[0])
    }
}

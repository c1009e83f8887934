//! `OpSpecConstantOp`. The translator computes these itself, since an array's length or a variable's
//! contents may depend on one, and LLVM has few constant expressions.

use half::f16;
use rspirv::spirv::Op;

use crate::Result;
use crate::instruction::Instruction;
use crate::translator::Translator;
use crate::types::{Number, Type};
use crate::value::{Known, Value};

impl Translator<'_> {
    pub fn fold(&mut self, instruction: &Instruction, ty: &Type) -> Result<Value> {
        let input = |index| self.constant(instruction.word(index)?);
        let inputs = || {
            (0..instruction.operands.len())
                .map(input)
                .collect::<Result<Vec<_>>>()
        };
        let cast = |operation: &str| {
            Ok(Value::new(
                ty.clone(),
                format!("{operation} ({} to {ty})", input(0)?),
            ))
        };
        match instruction.op {
            Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::PtrAccessChain
            | Op::InBoundsPtrAccessChain => {
                let inputs = inputs()?;
                self.spend(inputs.iter().map(|input| input.text.len()).sum())?;
                Ok(match self.element_address(instruction.op, &inputs)? {
                    Some(operands) => {
                        Value::new(inputs[0].ty.clone(), format!("getelementptr ({operands})"))
                    }
                    None => inputs[0].clone(),
                })
            }
            Op::PtrCastToGeneric | Op::GenericCastToPtr => cast("addrspacecast"),
            Op::ConvertPtrToU => cast("ptrtoint"),
            Op::ConvertUToPtr => cast("inttoptr"),
            Op::Bitcast => match (&input(0)?.ty, ty) {
                (Type::Pointer(..), Type::Pointer(..)) => input(0),
                (Type::Pointer(..), _) => cast("ptrtoint"),
                (_, Type::Pointer(..)) => cast("inttoptr"),
                _ => self.fold_bitcast(&input(0)?, ty.number()?),
            },
            Op::CompositeExtract => {
                let path = instruction.words_from(1)?;
                path.into_iter()
                    .try_fold(input(0)?, |value, index| member(&value, index.into()))
            }
            Op::CompositeInsert => {
                self.fold_insert(&input(1)?, &instruction.words_from(2)?, input(0)?)
            }
            Op::VectorShuffle => {
                let (first, second) = (input(0)?, input(1)?);
                let pick = |lane: u32| match u64::from(lane).checked_sub(first.ty.count()) {
                    _ if lane == u32::MAX => member(&first, 0),
                    Some(lane) => member(&second, lane),
                    None => member(&first, lane.into()),
                };
                let lanes = instruction.words_from(2)?.into_iter().map(pick);
                self.composite_constant(ty, lanes.collect::<Result<_>>()?)
            }
            Op::Select if input(0)?.ty.count() == 0 => {
                input(if bits(&input(0)?)? != 0 { 1 } else { 2 })
            }
            op => {
                let (inputs, result) = (inputs()?, ty.number()?);
                let lane = |index| {
                    let operands = inputs.iter().map(|input| lane(input, index));
                    let operands = operands.collect::<Result<Vec<_>>>()?;
                    fold_scalar(op, &operands, result.scalar())
                };
                let lanes = (0..result.lanes).map(lane).collect::<Result<_>>()?;
                self.vector_or_scalar(result, lanes)
            }
        }
    }

    fn vector_or_scalar(&mut self, ty: Number, lanes: Vec<u64>) -> Result<Value> {
        let lanes = lanes
            .into_iter()
            .map(|bits| Value::constant(ty.scalar(), bits));
        let mut lanes: Vec<Value> = lanes.collect();
        match ty.lanes {
            1 => Ok(lanes.remove(0)),
            _ => self.composite_constant(&ty.into(), lanes),
        }
    }

    fn fold_bitcast(&mut self, input: &Value, to: Number) -> Result<Value> {
        let from = input.number()?;
        let fits = from.bits * from.lanes == to.bits * to.lanes && from.bits.min(to.bits) >= 8;
        ensure!(fits, "{from} cannot be cast to {to}");
        let mut bytes = Vec::new();
        for index in 0..from.lanes {
            bytes.extend(&bits(&lane(input, index)?)?.to_le_bytes()[..from.bits as usize / 8]);
        }
        let join = |bytes: &[u8]| {
            bytes
                .iter()
                .rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
        };
        self.vector_or_scalar(to, bytes.chunks(to.bits as usize / 8).map(join).collect())
    }

    fn fold_insert(&mut self, composite: &Value, path: &[u32], object: Value) -> Result<Value> {
        let Some((&index, rest)) = path.split_first() else {
            return Ok(object);
        };
        let changed = self.fold_insert(&member(composite, index.into())?, rest, object)?;
        let count = composite.ty.count();
        self.spend((count as usize).saturating_mul(size_of::<Value>()))?;
        let members = (0..count).map(|index| member(composite, index));
        let mut members = members.collect::<Result<Vec<_>>>()?;
        members[index as usize] = changed;
        self.composite_constant(&composite.ty, members)
    }
}

fn member(composite: &Value, index: u64) -> Result<Value> {
    let ty = composite.ty.member(index)?;
    match &composite.known {
        Known::Members(members) => Ok(members[index as usize].clone()),
        Known::Zero => Ok(Value::zero(ty)),
        _ => refuse!("the operand is not known before the program runs"),
    }
}

fn lane(value: &Value, index: u32) -> Result<Value> {
    match value.number()?.lanes {
        1 => Ok(value.clone()),
        _ => member(value, index.into()),
    }
}

fn bits(value: &Value) -> Result<u64> {
    match value.bits() {
        Some(bits) => Ok(bits),
        None => refuse!("the operand is not known before the program runs"),
    }
}

/// One operand, in each of its readings.
#[derive(Clone, Copy, Default)]
struct Scalar {
    unsigned: u64,
    signed: i64,
    real: f64,
}

impl Scalar {
    fn of(value: &Value) -> Result<Scalar> {
        let (unsigned, width) = (bits(value)?, value.number()?.bits);
        Ok(Scalar {
            unsigned,
            signed: (unsigned << (64 - width)) as i64 >> (64 - width),
            real: match width {
                16 => f16::from_bits(unsigned as u16).into(),
                32 => f32::from_bits(unsigned as u32).into(),
                _ => f64::from_bits(unsigned),
            },
        })
    }
}

/// A result that the specification leaves undefined is zero.
fn fold_scalar(op: Op, operands: &[Value], result: Number) -> Result<u64> {
    let operand = |index| {
        operands
            .get(index)
            .map_or(Ok(Scalar::default()), Scalar::of)
    };
    let (a, b, c) = (operand(0)?, operand(1)?, operand(2)?);
    // A double has over twice a float's precision, so rounding an operation twice does no harm.
    let real = |value: f64| match result.bits {
        16 => f16::from_f64(value).to_bits().into(),
        32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    };
    let from_integer = |value: i128| match result.bits {
        32 => (value as f32).to_bits().into(),
        _ => real(value as f64),
    };
    let shift = b.unsigned.min(63);
    let remainder = a.signed.checked_rem(b.signed).unwrap_or(0);
    Ok(match op {
        Op::UConvert => a.unsigned,
        Op::SConvert => a.signed as u64,
        Op::FConvert => real(a.real),
        Op::ConvertFToS => a.real as i64 as u64,
        Op::ConvertFToU => a.real as u64,
        Op::ConvertSToF => from_integer(a.signed.into()),
        Op::ConvertUToF => from_integer(a.unsigned.into()),
        Op::SNegate => a.unsigned.wrapping_neg(),
        Op::Not | Op::LogicalNot => !a.unsigned,
        Op::IAdd => a.unsigned.wrapping_add(b.unsigned),
        Op::ISub => a.unsigned.wrapping_sub(b.unsigned),
        Op::IMul => a.unsigned.wrapping_mul(b.unsigned),
        Op::UDiv => a.unsigned.checked_div(b.unsigned).unwrap_or(0),
        Op::SDiv => a.signed.checked_div(b.signed).unwrap_or(0) as u64,
        Op::UMod => a.unsigned.checked_rem(b.unsigned).unwrap_or(0),
        Op::SMod if remainder != 0 && remainder ^ b.signed < 0 => (remainder + b.signed) as u64,
        Op::SRem | Op::SMod => remainder as u64,
        Op::ShiftLeftLogical => a.unsigned << shift,
        Op::ShiftRightLogical => a.unsigned >> shift,
        Op::ShiftRightArithmetic => (a.signed >> shift) as u64,
        Op::BitwiseOr | Op::LogicalOr => a.unsigned | b.unsigned,
        Op::BitwiseXor => a.unsigned ^ b.unsigned,
        Op::BitwiseAnd | Op::LogicalAnd => a.unsigned & b.unsigned,
        Op::Select => {
            if a.unsigned != 0 {
                b.unsigned
            } else {
                c.unsigned
            }
        }
        Op::IEqual | Op::LogicalEqual => (a.unsigned == b.unsigned).into(),
        Op::INotEqual | Op::LogicalNotEqual => (a.unsigned != b.unsigned).into(),
        Op::ULessThan => (a.unsigned < b.unsigned).into(),
        Op::ULessThanEqual => (a.unsigned <= b.unsigned).into(),
        Op::UGreaterThan => (a.unsigned > b.unsigned).into(),
        Op::UGreaterThanEqual => (a.unsigned >= b.unsigned).into(),
        Op::SLessThan => (a.signed < b.signed).into(),
        Op::SLessThanEqual => (a.signed <= b.signed).into(),
        Op::SGreaterThan => (a.signed > b.signed).into(),
        Op::SGreaterThanEqual => (a.signed >= b.signed).into(),
        Op::FNegate => a.unsigned ^ 1 << (result.bits - 1),
        Op::FAdd => real(a.real + b.real),
        Op::FSub => real(a.real - b.real),
        Op::FMul => real(a.real * b.real),
        Op::FDiv => real(a.real / b.real),
        Op::FRem => real(a.real % b.real),
        Op::FMod => real((a.real % b.real).copysign(b.real)),
        _ => refuse!("the instruction cannot stand outside a function"),
    })
}

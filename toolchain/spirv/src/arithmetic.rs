//! The arithmetic, comparisons and conversions that are instructions in LLVM too.

use std::cmp::Ordering;

use crosscl_abi::options::Flags;
use rspirv::spirv::{Decoration, Op};

use crate::Result;
use crate::instruction::Instruction;
use crate::translator::Translator;
use crate::types::{BOOL, Type};
use crate::value::Value;

fn binary_operation(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::IAdd => "add",
        Op::ISub => "sub",
        Op::IMul => "mul",
        Op::UDiv => "udiv",
        Op::SDiv => "sdiv",
        Op::UMod => "urem",
        Op::SRem => "srem",
        Op::FAdd => "fadd",
        Op::FSub => "fsub",
        Op::FMul => "fmul",
        Op::BitwiseAnd | Op::LogicalAnd => "and",
        Op::BitwiseOr | Op::LogicalOr => "or",
        Op::BitwiseXor => "xor",
        _ => return None,
    })
}

fn comparison(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::IEqual | Op::LogicalEqual | Op::PtrEqual => "icmp eq",
        Op::INotEqual | Op::LogicalNotEqual | Op::PtrNotEqual => "icmp ne",
        Op::UGreaterThan => "icmp ugt",
        Op::UGreaterThanEqual => "icmp uge",
        Op::ULessThan => "icmp ult",
        Op::ULessThanEqual => "icmp ule",
        Op::SGreaterThan => "icmp sgt",
        Op::SGreaterThanEqual => "icmp sge",
        Op::SLessThan => "icmp slt",
        Op::SLessThanEqual => "icmp sle",
        Op::FOrdEqual => "fcmp oeq",
        Op::FOrdNotEqual | Op::LessOrGreater => "fcmp one",
        Op::FOrdGreaterThan => "fcmp ogt",
        Op::FOrdGreaterThanEqual => "fcmp oge",
        Op::FOrdLessThan => "fcmp olt",
        Op::FOrdLessThanEqual => "fcmp ole",
        Op::FUnordEqual => "fcmp ueq",
        Op::FUnordNotEqual => "fcmp une",
        Op::FUnordGreaterThan => "fcmp ugt",
        Op::FUnordGreaterThanEqual => "fcmp uge",
        Op::FUnordLessThan => "fcmp ult",
        Op::FUnordLessThanEqual => "fcmp ule",
        Op::Ordered => "fcmp ord",
        Op::Unordered => "fcmp uno",
        _ => return None,
    })
}

impl<'m> Translator<'m> {
    pub fn arithmetic(&mut self, instruction: &'m Instruction) -> Result<Option<Value>> {
        let op = instruction.op;
        let mut operand = |index| self.operand(instruction, index);
        if let Some(operation) = binary_operation(op) {
            let (left, right) = (operand(0)?, operand(1)?);
            let operation = self.with_promises(operation, instruction);
            return self.binary(&operation, &left, &right).map(Some);
        }
        if let Some(predicate) = comparison(op) {
            let (left, right) = (operand(0)?, operand(1)?);
            return self.compare(predicate, &left, &right).map(Some);
        }
        Ok(Some(match op {
            Op::FNegate => {
                let value = operand(0)?;
                self.emit(value.ty.clone(), format!("fneg {value}"))
            }
            Op::SNegate => {
                let value = operand(0)?;
                let operation = self.with_promises("sub", instruction);
                self.binary(&operation, &Value::zero(value.ty.clone()), &value)?
            }
            Op::Not | Op::LogicalNot => {
                let value = operand(0)?;
                self.binary("xor", &value, &Value::constant(value.number()?, u64::MAX))?
            }
            Op::FDiv => {
                let (left, right) = (operand(0)?, operand(1)?);
                self.divide(&left, right)?
            }
            Op::SMod => {
                let (left, right) = (operand(0)?, operand(1)?);
                self.modulo(&left, &right)?
            }
            Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic => {
                let (base, shift) = (operand(0)?, operand(1)?);
                let shift = self.resize(&shift, base.number()?.bits, false)?;
                let operation = match op {
                    Op::ShiftLeftLogical => "shl",
                    Op::ShiftRightLogical => "lshr",
                    _ => "ashr",
                };
                self.binary(&self.with_promises(operation, instruction), &base, &shift)?
            }
            Op::VectorTimesScalar => {
                let (vector, scalar) = (operand(0)?, operand(1)?);
                let factor = self.splat(scalar, vector.number()?.lanes)?;
                self.binary("fmul", &vector, &factor)?
            }
            Op::Select => {
                let (condition, if_true, if_false) = (operand(0)?, operand(1)?, operand(2)?);
                self.select(&condition, &if_true, &if_false)
            }
            Op::Any | Op::All => {
                let vector = operand(0)?;
                let mut result = Value::constant(BOOL, (op == Op::All).into());
                for lane in self.lanes(&vector)? {
                    result =
                        self.binary(if op == Op::All { "and" } else { "or" }, &result, &lane)?;
                }
                result
            }
            Op::IAddCarry | Op::ISubBorrow => {
                let (left, right) = (operand(0)?, operand(1)?);
                let adds = op == Op::IAddCarry;
                let result = self.binary(if adds { "add" } else { "sub" }, &left, &right)?;
                let wraps = self.compare("icmp ult", if adds { &result } else { &left }, &right)?;
                let carry = self.resize(&wraps, left.number()?.bits, false)?;
                self.construct(self.result_type(instruction)?, vec![result, carry])?
            }
            _ => return Ok(None),
        }))
    }

    pub fn conversion(&mut self, instruction: &'m Instruction) -> Result<Option<Value>> {
        let op = instruction.op;
        let operation = match op {
            Op::ConvertFToS => "fptosi",
            Op::ConvertFToU => "fptoui",
            Op::ConvertSToF => "sitofp",
            Op::ConvertUToF => "uitofp",
            Op::ConvertPtrToU => "ptrtoint",
            Op::ConvertUToPtr => "inttoptr",
            Op::PtrCastToGeneric | Op::GenericCastToPtr => "addrspacecast",
            Op::FConvert => "fpext",
            Op::SConvert | Op::UConvert | Op::SatConvertSToU | Op::SatConvertUToS | Op::Bitcast => {
                ""
            }
            _ => return Ok(None),
        };
        let (value, ty) = (
            self.operand(instruction, 0)?,
            self.result_type(instruction)?,
        );
        if let Some(converted) = self.convert_with_modes(instruction, &value, &ty)? {
            return Ok(Some(converted));
        }
        Ok(Some(match op {
            Op::Bitcast => self.bitcast(value, ty)?,
            Op::SConvert | Op::UConvert => {
                self.resize(&value, ty.number()?.bits, op == Op::SConvert)?
            }
            _ if value.ty.fits(&ty) => value,
            Op::FConvert if ty.number()?.bits < value.number()?.bits => {
                self.cast("fptrunc", &value, ty)
            }
            _ => self.cast(operation, &value, ty),
        }))
    }

    fn bitcast(&mut self, value: Value, ty: Type) -> Result<Value> {
        let word = self.size_type();
        Ok(match (&value.ty, &ty) {
            _ if value.ty.fits(&ty) => value,
            (Type::Pointer(..), Type::Pointer(..)) => self.cast("addrspacecast", &value, ty),
            (Type::Pointer(..), _) => {
                let address = self.cast("ptrtoint", &value, word);
                self.cast("bitcast", &address, ty)
            }
            (_, Type::Pointer(..)) => {
                let address = self.cast("bitcast", &value, word);
                self.cast("inttoptr", &address, ty)
            }
            _ => self.cast("bitcast", &value, ty.number()?),
        })
    }

    /// The operation with what its decorations promise about overflow.
    fn with_promises(&self, operation: &str, instruction: &Instruction) -> String {
        let mut text = operation.to_owned();
        let can_wrap = matches!(operation, "add" | "sub" | "mul" | "shl");
        for (decoration, flag) in [
            (Decoration::NoUnsignedWrap, " nuw"),
            (Decoration::NoSignedWrap, " nsw"),
        ] {
            if can_wrap && self.module.has(instruction.id, decoration) {
                text += flag;
            }
        }
        text
    }

    /// As in OpenCL C, a quotient of floats may be 2.5 ULP out unless an option says otherwise.
    fn divide(&mut self, left: &Value, right: Value) -> Result<Value> {
        let is_exact = self
            .options
            .flags
            .contains(Flags::CORRECTLY_ROUNDED_DIVIDE_SQRT)
            || left.number()?.bits != 32;
        let allowance = if is_exact {
            ""
        } else {
            ", !fpmath !{float 2.5}"
        };
        let right = right.retyped(left.ty.clone())?;
        Ok(self.emit(right.ty, format!("fdiv {left}, {}{allowance}", right.text)))
    }

    /// The remainder that has the sign of the divisor.
    fn modulo(&mut self, left: &Value, right: &Value) -> Result<Value> {
        let zero = Value::zero(left.ty.clone());
        let remainder = self.binary("srem", left, right)?;
        let signs = self.binary("xor", &remainder, right)?;
        let signs_differ = self.compare("icmp slt", &signs, &zero)?;
        let is_inexact = self.is_true(&remainder)?;
        let wraps = self.binary("and", &signs_differ, &is_inexact)?;
        let step = self.select(&wraps, right, &zero);
        self.binary("add", &remainder, &step)
    }

    pub fn binary(&mut self, operation: &str, left: &Value, right: &Value) -> Result<Value> {
        let right = right.clone().retyped(left.ty.clone())?;
        Ok(self.emit(right.ty, format!("{operation} {left}, {}", right.text)))
    }

    pub fn compare(&mut self, predicate: &str, left: &Value, right: &Value) -> Result<Value> {
        let right = right.clone().retyped(left.ty.clone())?;
        let ty = left.number().map_or(BOOL, |number| number.ints(1));
        Ok(self.emit(ty, format!("{predicate} {left}, {}", right.text)))
    }

    /// Whether an integer is not zero.
    pub fn is_true(&mut self, value: &Value) -> Result<Value> {
        self.compare("icmp ne", value, &Value::zero(value.ty.clone()))
    }

    pub fn select(&mut self, condition: &Value, if_true: &Value, if_false: &Value) -> Value {
        self.emit(
            if_true.ty.clone(),
            format!("select {condition}, {if_true}, {if_false}"),
        )
    }

    pub fn cast(&mut self, operation: &str, value: &Value, ty: impl Into<Type>) -> Value {
        let ty = ty.into();
        let text = format!("{operation} {value} to {ty}");
        self.emit(ty, text)
    }

    /// Converts integers to another width.
    pub fn resize(&mut self, value: &Value, bits: u32, is_signed: bool) -> Result<Value> {
        let from = value.number()?;
        ensure!(!from.is_float, "expected an integer, not {from}");
        let operation = match bits.cmp(&from.bits) {
            Ordering::Equal => return Ok(value.clone()),
            Ordering::Less => "trunc",
            Ordering::Greater if is_signed => "sext",
            Ordering::Greater => "zext",
        };
        Ok(self.cast(operation, value, from.ints(bits)))
    }
}

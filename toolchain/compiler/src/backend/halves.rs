//! Removes the half type from a CPU's kernel. A half becomes the 16-bit integer that holds it, and
//! each operation is done on floats and rounded back.
//!
//! A float has over twice the precision, so for the basic operations that is correctly rounded. LLVM
//! would do the same, but one lane at a time where the processor has no conversion instructions. The
//! conversions here are copies of the builtin library's, which vectorise on every target.

use std::collections::hash_map::Entry;

use cranelift_entity::EntitySet;
use crosscl_simd::ir::{BinaryOp, CastOp, Function, Intrinsic, Op, Terminator, Type, Value};
use rustc_hash::FxHashMap;

use super::cursor::Cursor;
use super::{Error, Job, support};

const HALF: Type = Type::float(16);
const FLOAT: Type = Type::float(32);
const BITS: Type = Type::int(16);
const SIGN: u64 = 1 << 15;

pub fn lower(kernel: Function, job: &Job) -> Result<Function, Error> {
    let halves: Vec<Value> = (kernel.values.keys())
        .filter(|&value| kernel.ty(value).element() == HALF)
        .collect();
    if halves.is_empty() {
        return Ok(kernel);
    }
    let mut pass = Lowering {
        at: Cursor::at_entry(kernel),
        job,
        was_half: EntitySet::new(),
        replacements: FxHashMap::default(),
        conversions: FxHashMap::default(),
    };
    for value in halves {
        pass.was_half.insert(value);
        let function = &mut pass.at.function;
        let (op, ty) = (function.op(value).clone(), function.ty(value));
        if op.is_leaf() {
            let leaf = function.leaf(op, BITS.with_lanes(ty.lanes));
            pass.replacements.insert(value, leaf);
        } else {
            function.values[value].ty = BITS.with_lanes(ty.lanes);
        }
    }
    for block in pass.at.function.reverse_postorder() {
        pass.at.block = block;
        for value in std::mem::take(&mut pass.at.function.blocks[block].instructions) {
            pass.instruction(value)?;
        }
        let terminator = &mut pass.at.function.blocks[block].terminator;
        terminator.map_operands(|it| *pass.replacements.get(&it).unwrap_or(&it));
    }
    Ok(pass.at.function)
}

struct Lowering<'a> {
    at: Cursor,
    job: &'a Job<'a>,
    was_half: EntitySet<Value>,
    replacements: FxHashMap<Value, Value>,
    conversions: FxHashMap<&'static str, Function>,
}

impl Lowering<'_> {
    fn instruction(&mut self, value: Value) -> Result<(), Error> {
        let instruction = self.at.function.values[value].clone();
        self.at.location = instruction.location;
        let current = |&arg: &Value| *self.replacements.get(&arg).unwrap_or(&arg);
        let mut args: Vec<Value> = instruction.args.iter().map(current).collect();
        let (op, ty, gives_half) = (
            instruction.op,
            instruction.ty,
            self.was_half.contains(value),
        );
        let half_args = (0..args.len()).filter(|&at| self.was_half.contains(instruction.args[at]));
        let half_args: Vec<usize> = half_args.collect();

        let result = match op {
            _ if !gives_half && half_args.is_empty() => None,
            Op::Cast(CastOp::Bits) => Some(self.at.cast(CastOp::Bits, args[0], ty)),
            Op::Negate => Some(self.at.binary_with(BinaryOp::Xor, args[0], SIGN)),
            Op::Intrinsic(Intrinsic::FAbs) => Some(self.magnitude(args[0])),
            Op::Intrinsic(Intrinsic::CopySign) => {
                let magnitude = self.magnitude(args[0]);
                let sign = self.at.binary_with(BinaryOp::And, args[1], SIGN);
                Some(self.at.binary(BinaryOp::Or, magnitude, sign))
            }
            Op::Cast(CastOp::FloatTruncate) => Some(self.narrow(args[0])?),
            Op::Cast(CastOp::FloatExtend) => {
                let float = self.convert("widen_half", args[0])?;
                Some(self.at.cast(CastOp::FloatExtend, float, ty))
            }
            // An integer that a float does not hold exactly is too large for a half anyway.
            Op::Binary(..) | Op::CompareFloats(_) | Op::Cast(_) | Op::Intrinsic(_) => {
                for &at in &half_args {
                    args[at] = self.convert("widen_half", args[at])?;
                }
                Some(if gives_half {
                    let float = self.at.emit(op, FLOAT.with_lanes(ty.lanes), &args);
                    self.narrow(float)?
                } else {
                    self.at.emit(op, ty, &args)
                })
            }
            // These are left to LLVM, on real halves.
            Op::Call(_) | Op::Assembly(_) | Op::Atomic(..) => {
                for &at in &half_args {
                    let real = HALF.with_lanes(self.at.ty(args[at]).lanes);
                    args[at] = self.at.cast(CastOp::Bits, args[at], real);
                }
                let real = if gives_half {
                    HALF.with_lanes(ty.lanes)
                } else {
                    ty
                };
                let result = self.at.emit(op, real, &args);
                Some(self.at.cast(CastOp::Bits, result, ty))
            }
            _ => None,
        };
        if let Some(result) = result {
            self.replacements.insert(value, result);
        } else {
            let function = &mut self.at.function;
            function.values[value].args = args.into();
            function.blocks[self.at.block].instructions.push(value);
        }
        Ok(())
    }

    fn magnitude(&mut self, half: Value) -> Value {
        self.at.binary_with(BinaryOp::And, half, SIGN - 1)
    }

    fn narrow(&mut self, real: Value) -> Result<Value, Error> {
        match self.at.ty(real).element() {
            FLOAT => self.convert("narrow_float", real),
            _ => self.convert("narrow_double", real),
        }
    }

    /// Copies in the library's function `name`, which is straight scalar code, at the width of `from`.
    fn convert(&mut self, name: &'static str, from: Value) -> Result<Value, Error> {
        let source = match self.conversions.entry(name) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(support::read(name, self.job)?.1.function),
        };
        let (block, lanes) = (&source.blocks[source.entry], self.at.ty(from).lanes);
        let Terminator::Return(results) = &block.terminator else {
            return Err(Error::Internal(format!("the library's {name} branches")));
        };
        let mut copies = FxHashMap::from_iter([(block.parameters[0], from)]);
        for &value in &block.instructions {
            let mut copy = |&arg: &Value| match source.op(arg) {
                op if op.is_leaf() => {
                    (self.at.function).leaf(op.clone(), source.ty(arg).with_lanes(lanes))
                }
                _ => copies[&arg],
            };
            let args: Vec<Value> = source.args(value).iter().map(&mut copy).collect();
            let ty = source.ty(value).with_lanes(lanes);
            copies.insert(value, self.at.emit(source.op(value).clone(), ty, &args));
        }
        Ok(copies[&results[0]])
    }
}

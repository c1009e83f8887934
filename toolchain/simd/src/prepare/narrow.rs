//! Does arithmetic on narrower integers where their range allows, so that a register holds more lanes.

use cranelift_entity::SecondaryMap;
use crosscl_abi::specialisation::Specialisation;

use crate::analysis::{Range, Ranges};
use crate::ir::{BinaryOp, Builder, CastOp, Function, Intrinsic, NoWrap, Op, Type, Value};

/// Sums are followed this deep.
const DEPTH: u32 = 6;

/// Compares 64-bit ids, and converts them to floats, in 32 bits.
pub fn narrow_ids(function: &mut Function, assumes: &Specialisation) {
    let ranges = Ranges::new(function, assumes);
    // The bounds themselves are left to stand for all that lies beyond them.
    let inside = Range(i128::from(i32::MIN) + 1, i128::from(i32::MAX) - 1);
    let natural = Range(0, inside.1);
    function.rewrite(|b, value| {
        let args = b.args(value).to_vec();
        // Before AVX-512, x86 converts only signed integers in one step.
        if *b.op(value) == Op::Cast(CastOp::UnsignedToFloat) && b.ty(args[0]) == Type::I32 {
            return (ranges.of(b, args[0]).0 >= 0)
                .then(|| b.cast(CastOp::SignedToFloat, args[0], b.ty(value)));
        }
        args.first().filter(|&&first| b.ty(first) == Type::I64)?;
        let fits = |b: &Builder, arg: Value, range: Range| ranges.of(b, arg).is_within(range);
        match *b.op(value) {
            Op::Cast(op @ (CastOp::SignedToFloat | CastOp::UnsignedToFloat)) => {
                let range = if op == CastOp::SignedToFloat {
                    inside
                } else {
                    natural
                };
                let narrow = fits(b, args[0], range).then(|| low_half(b, args[0], DEPTH))?;
                Some(b.cast(CastOp::SignedToFloat, narrow, b.ty(value)))
            }
            Op::CompareInts(predicate) => {
                let is_signed = predicate.is_signed();
                let range = if is_signed { inside } else { natural };
                let is_fixed = |arg: Value| b.blocks[b.entry].parameters.contains(&arg);
                let suits =
                    |&arg: &Value| fits(b, arg, range) || is_fixed(arg) || is_extended(b, arg);
                (args.iter().any(|&arg| fits(b, arg, range)) && args.iter().all(suits))
                    .then_some(())?;
                let [left, right] = [args[0], args[1]].map(|arg| match fits(b, arg, range) {
                    true => low_half(b, arg, DEPTH),
                    false => saturate(b, arg, is_signed),
                });
                // Natural numbers compare the same either way, and x86 has only signed comparisons.
                Some(b.compare(predicate.signed(), left, right))
            }
            _ => None,
        }
    });
}

/// Whether `value` is an extended argument of the kernel.
fn is_extended(f: &Function, value: Value) -> bool {
    let is_extension = matches!(
        f.op(value),
        Op::Cast(CastOp::SignExtend | CastOp::ZeroExtend)
    );
    is_extension && f.blocks[f.entry].parameters.contains(&f.args(value)[0])
}

fn saturate(b: &mut Builder, value: Value, is_signed: bool) -> Value {
    let clamped = if is_signed {
        let raised = b.with(BinaryOp::SMax, value, i32::MIN.into());
        b.with(BinaryOp::SMin, raised, i32::MAX.into())
    } else {
        b.with(BinaryOp::UMin, value, i32::MAX.into())
    };
    b.cast(CastOp::Truncate, clamped, Type::I32)
}

fn low_half(b: &mut Builder, value: Value, depth: u32) -> Value {
    use BinaryOp::*;
    let op = match (b.op(value), b.args(value)) {
        (&Op::Binary(op @ (Add | Sub | Mul | And | Or | Xor), _), _) if depth > 0 => op,
        (Op::Binary(Shl, _), &[_, by]) if depth > 0 && matches!(b.integer(by), Some(0..32)) => Shl,
        _ => return b.cast(CastOp::Truncate, value, Type::I32),
    };
    let [left, right] = [0, 1].map(|index| low_half(b, b.args(value)[index], depth - 1));
    b.binary(op, left, right)
}

/// Undoes C's promotion of bytes and shorts to `int`, as far as results fit 16 bits.
pub fn narrow_promotions(function: &mut Function, assumes: &Specialisation) {
    use BinaryOp::*;
    const SHORT: Type = Type::int(16);
    let ranges = Ranges::new(function, assumes);
    let (signed, unsigned) = (Range::signed(16), Range::unsigned(16));
    // The values whose low 16 bits are at hand.
    let mut shorts: SecondaryMap<Value, Option<Value>> = SecondaryMap::new();
    function.rewrite(|b, value| {
        let (op, args) = (b.op(value).clone(), b.args(value).to_vec());
        if let Op::Cast(op @ (CastOp::SignExtend | CastOp::ZeroExtend | CastOp::ExtendNonNegative)) = op
            && b.ty(value) == Type::I32
        {
            shorts[value] = Some(b.resize(op, args[0], SHORT));
            return None;
        }
        let operands = &args[usize::from(op == Op::Select)..];
        let is_at_hand = |&arg: &Value| shorts[arg].is_some() || b.op(arg).is_leaf();
        let is_int = operands.iter().all(|&arg| b.ty(arg) == Type::I32);
        (is_int && !operands.is_empty() && operands.iter().all(is_at_hand)).then_some(())?;
        let all = |range: Range| operands.iter().all(|&arg| ranges.of(b, arg).is_within(range));
        let is_shift = || ranges.of(b, args[1]).is_within(Range(0, 15));
        let op = match op {
            Op::Binary(op, _) => {
                let is_same = match op {
                    Add | Sub | Mul | And | Or | Xor => true,
                    Shl => is_shift(),
                    LShr => is_shift() && all(unsigned),
                    AShr => is_shift() && all(signed),
                    UMin | UMax | UDiv | URem => all(unsigned),
                    _ => matches!(op, SMin | SMax) && all(signed),
                };
                is_same.then_some(Op::Binary(op, NoWrap::default()))?
            }
            Op::Select => op,
            Op::Intrinsic(Intrinsic::Abs) | Op::CompareInts(_) if all(signed) => op,
            Op::CompareInts(predicate) if all(unsigned) => Op::CompareInts(predicate.unsigned()),
            _ => return None,
        };
        let narrowed: Vec<Value> = (args.iter())
            .map(|&arg| match b.ty(arg) {
                Type::I32 => shorts[arg].unwrap_or_else(|| b.cast(CastOp::Truncate, arg, SHORT)),
                _ => arg,
            })
            .collect();
        if b.ty(value) == Type::BOOL {
            return Some(b.emit(op, Type::BOOL, &narrowed));
        }
        let extension = match ranges.of(b, value) {
            range if range.is_within(unsigned) => CastOp::ZeroExtend,
            range if range.is_within(signed) => CastOp::SignExtend,
            _ => return None,
        };
        let short = b.emit(op, SHORT, &narrowed);
        shorts[value] = Some(short);
        Some(b.cast(extension, short, Type::I32))
    });
}

//! Rewrites LLVM's idioms into the forms that later passes look for.

use crate::ir::{
    BinaryOp, Builder, CastOp, Function, NoWrap, Op, Pseudo, SymbolData, Symbols, Type, Value,
};

pub fn canonicalise(function: &mut Function, symbols: &Symbols) {
    function.rewrite(|b, value| {
        let args = b.args(value).to_vec();
        let ty = b.ty(value);
        match *b.op(value) {
            Op::Offset if b.bits(b.ty(args[1])) != b.bits(ty) => {
                let bytes = b.resize(CastOp::SignExtend, args[1], b.function.word);
                Some(b.offset(args[0], bytes))
            }
            // Nothing in this form is poison.
            Op::Freeze => Some(args[0]),
            Op::Call(symbol) if matches!(symbols[symbol], SymbolData::Function { pure: true }) => {
                Some(b.pseudo(Pseudo::PureCall(symbol), ty, &args))
            }
            // The high half of a product is cheap in vectors only if nothing else uses the whole.
            Op::Cast(CastOp::Truncate) if matches!(b.op(args[0]), Op::Binary(BinaryOp::Mul, _)) => {
                let factors = b.args(args[0]).to_vec();
                let is_extended = |&factor: &Value| match b.op(factor) {
                    Op::Cast(CastOp::ZeroExtend | CastOp::SignExtend) => {
                        b.ty(b.args(factor)[0]) == ty
                    }
                    op => op.is_leaf(),
                };
                factors.iter().all(is_extended).then(|| {
                    let [left, right] =
                        [0, 1].map(|index| b.cast(CastOp::Truncate, factors[index], ty));
                    b.mul(left, right)
                })
            }
            Op::Binary(op, _) => {
                let extended = (ty == Type::I64).then(|| extension(b, op, args[0], args[1]));
                extended
                    .flatten()
                    .or_else(|| bit_field(b, op, args[0], args[1]))
            }
            _ => None,
        }
    });
}

/// LLVM writes an extension of a truncation as shifts or a mask, often merged with a later shift.
fn extension(b: &mut Builder, op: BinaryOp, left: Value, right: Value) -> Option<Value> {
    let right = b.integer(right)?;
    let (low, extension, shift) = match op {
        BinaryOp::AShr if (1..=32).contains(&right) => {
            (high_half(b, left)?, CastOp::SignExtend, 32 - right)
        }
        BinaryOp::And if right == 0xffff_ffff => {
            let low = b.cast(CastOp::Truncate, left, Type::I32);
            (low, CastOp::ZeroExtend, 0)
        }
        BinaryOp::And
            if (right as u64).checked_shr(right.trailing_zeros()) == Some(0xffff_ffff) =>
        {
            let shift = i64::from(right.trailing_zeros());
            let (inner, _) = shifted(b, left).filter(|&(_, by)| by == shift)?;
            let low = b.cast(CastOp::Truncate, inner, Type::I32);
            (low, CastOp::ZeroExtend, shift)
        }
        _ => return None,
    };
    let wide = b.cast(extension, low, Type::I64);
    Some(b.with(BinaryOp::Shl, wide, shift))
}

fn shifted(b: &Builder, value: Value) -> Option<(Value, i64)> {
    match (b.op(value), b.args(value)) {
        (Op::Binary(BinaryOp::Shl, _), &[inner, by]) => Some((inner, b.integer(by)?)),
        _ => None,
    }
}

/// The upper 32 bits of a value whose lower 32 are known to be zero.
fn high_half(b: &mut Builder, value: Value) -> Option<Value> {
    if let Some(constant) = b.integer(value) {
        return (constant as u32 == 0).then(|| b.int(Type::I32, constant >> 32));
    }
    if let Some((inner, by @ 32..64)) = shifted(b, value) {
        let low = b.cast(CastOp::Truncate, inner, Type::I32);
        return Some(b.with(BinaryOp::Shl, low, by - 32));
    }
    let (&Op::Binary(op, _), &[left, right]) = (b.op(value), b.args(value)) else {
        return None;
    };
    let left = match op {
        BinaryOp::Add | BinaryOp::Sub => high_half(b, left)?,
        BinaryOp::Mul if b.integer(right).is_some() => b.cast(CastOp::Truncate, left, Type::I32),
        _ => return None,
    };
    let right = high_half(b, right)?;
    Some(b.emit(Op::Binary(op, NoWrap::default()), Type::I32, &[left, right]))
}

/// LLVM writes `id / 16 * 4` and `id % 16 * 4` as one shift and a mask. Taken apart again, they are seen
/// to be uniform or strided within a tile.
fn bit_field(b: &mut Builder, op: BinaryOp, left: Value, right: Value) -> Option<Value> {
    let mask = b
        .integer(right)
        .filter(|&mask| op == BinaryOp::And && mask > 0)?;
    let (&Op::Binary(shift, _), &[whole, by]) = (b.op(left), b.args(left)) else {
        return None;
    };
    let low = i64::from(mask.trailing_zeros());
    let start = match shift {
        BinaryOp::LShr => low + b.integer(by)?,
        BinaryOp::Shl => low - b.integer(by)?,
        _ => return None,
    };
    let is_field = ((mask >> low) as u64 + 1).is_power_of_two() && matches!(b.integer(by)?, 1..16);
    (is_field && (1..16).contains(&low) && (0..16).contains(&start) && b.bits(b.ty(left)) >= 32)
        .then(|| {
            let moved = b.with(BinaryOp::LShr, whole, start);
            let field = b.with(BinaryOp::And, moved, mask >> low);
            b.with(BinaryOp::Shl, field, low)
        })
}

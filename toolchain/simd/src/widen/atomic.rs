//! Atomics. Those on local memory are plain operations, since one thread runs the group, and those that
//! a vector makes on one address become one.

use super::Widener;
use crate::ir::{
    AtomicOp, BinaryOp, Builder, IntPredicate, Op, Ordering, Pseudo, Space, Type, Value,
};

/// Emits an operation that needs a mask, for one work-item.
pub fn emit_effect(b: &mut Builder, op: &Op, ty: Type, args: &[Value]) -> Value {
    let is_local = |b: &Builder| b.ty(args[0]).space() == Some(Space::Local);
    let align = b.bytes(ty) as u32;
    match *op {
        Op::Pseudo(Pseudo::PureCall(symbol)) => b.emit(Op::Call(symbol), ty, args),
        Op::Atomic(op, _) if is_local(b) => {
            let old = b.load(ty, args[0], align);
            let new = match op {
                AtomicOp::Exchange => args[1],
                AtomicOp::Apply(op) => b.binary(op, old, args[1]),
            };
            b.store(args[0], new, align);
            old
        }
        Op::CompareExchange(_) if is_local(b) => {
            let old = b.load(ty, args[0], align);
            let matches = b.compare(IntPredicate::Eq, old, args[1]);
            let new = b.select(matches, args[2], old);
            b.store(args[0], new, align);
            old
        }
        _ => b.emit(op.clone(), ty, args),
    }
}

/// How the operands of several `op`s merge into one, and the operand that changes nothing.
fn merging(op: BinaryOp, bits: u16) -> Option<(BinaryOp, i64)> {
    use BinaryOp::*;
    let least = -1 << (bits - 1);
    Some(match op {
        Add | Sub => (Add, 0),
        Or | Xor | UMax => (op, 0),
        And | UMin => (op, -1),
        SMax => (op, least),
        SMin => (op, !least),
        _ => return None,
    })
}

impl Widener<'_, '_> {
    /// Whether `value` only updates counters in local memory, as in a histogram, with every lane on.
    pub(super) fn can_unroll(&self, value: Value) -> bool {
        let pointer = self.f.args(value)[0];
        let is_local = self.f.ty(pointer).space() == Some(Space::Local);
        is_local && self.uses[value] == 0 && self.mask_of(value).is_none() && self.tile.lanes > 1
    }

    pub(super) fn unrolled_atomic(&mut self, value: Value) {
        let args = self.f.args(value);
        for part in self.parts_of(self.shape(value)) {
            let (addresses, operands) = (
                self.lane_addresses(args[0], 0, part, None),
                self.vector(args[1], part),
            );
            for (address, lane) in addresses.into_iter().zip(0..) {
                let operand = self.b.extract(operands, lane);
                emit_effect(
                    self.b,
                    self.f.op(value),
                    self.f.ty(value),
                    &[address, operand],
                );
            }
        }
    }

    pub(super) fn can_combine(&self, value: Value, op: AtomicOp) -> bool {
        let is_shared = self.tile.lanes > 1 && self.shape(self.f.args(value)[0]).is_scalar();
        is_shared && matches!(op, AtomicOp::Apply(op) if merging(op, 32).is_some())
    }

    /// Each lane gets what it would have, had the lanes gone in order with nobody between them.
    pub(super) fn combined_atomic(&mut self, value: Value, op: AtomicOp, ordering: Ordering) {
        let (args, ty, lanes) = (self.f.args(value), self.f.ty(value), self.tile.lanes);
        let AtomicOp::Apply(apply) = op else {
            unreachable!("only operations that merge are combined");
        };
        let (merge, neutral) = merging(apply, self.f.bits(ty)).expect("this operation merges");
        let neutral = self.b.int(ty.with_lanes(lanes), neutral);
        let shift_up = |b: &mut Builder, vector: Value, by: i32| {
            let lanes = i32::from(lanes);
            b.shuffle(neutral, vector, (0..lanes).map(|lane| lanes + lane - by))
        };
        self.define(value, |w, part| {
            let mask = w.part_mask(w.mask_of(value), false, part);
            let mask = mask.unwrap_or_else(|| w.b.int(Type::BOOL.with_lanes(lanes), 1));
            let (address, operands) = (w.scalar(args[0], part), w.vector(args[1], part));
            let anyone = w.b.any(mask);
            w.b.either(anyone, None, |b, anyone| {
                if !anyone {
                    return vec![b.undef(ty.with_lanes(lanes))];
                }
                let mut running = b.select(mask, operands, neutral);
                for step in 0..lanes.ilog2() {
                    let earlier = shift_up(b, running, 1 << step);
                    running = b.binary(merge, running, earlier);
                }
                let total = b.extract(running, i64::from(lanes) - 1);
                let old = emit_effect(b, &Op::Atomic(op, ordering), ty, &[address, total]);
                let (old, before) = (b.splat(old, lanes), shift_up(b, running, 1));
                vec![b.binary(apply, old, before)]
            })[0]
        });
    }
}

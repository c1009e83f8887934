//! Accesses at `id ^ distance`, as sorting networks and butterflies make them.
//!
//! If a vector's ids start at a multiple of its length, the lanes reach one contiguous run, in an order
//! that depends on the low bits of the distance alone. That order is its own inverse.

use super::Widener;
use super::parts::Part;
use crate::ir::{BinaryOp, CastOp, IntPredicate, Op, Type, Value};

/// Addresses are followed this deep.
const DEPTH: u32 = 8;

#[derive(Clone, Copy)]
pub struct Exchange {
    xor: Value,
    id: Value,
    distance: Value,
}

impl Widener<'_, '_> {
    /// The exchange that `pointer` follows, with elements of `size` bytes.
    pub(super) fn find_exchange(&self, pointer: Value, size: i64) -> Option<Exchange> {
        let (exchange, factor) = self.follow(pointer, DEPTH)?;
        (factor == size && self.tile.lanes > 1 && self.options.assumes.small).then_some(exchange)
    }

    /// The one varying value that `value` is a linear function of, and its factor.
    fn follow(&self, value: Value, depth: u32) -> Option<(Exchange, i64)> {
        let f = self.f;
        let args = f.args(value);
        let moving = args.iter().position(|&arg| !self.shape(arg).is_scalar())?;
        let others_stay = args[moving + 1..]
            .iter()
            .all(|&arg| self.shape(arg).is_scalar());
        (others_stay && depth > 0).then_some(())?;
        let factor = match f.op(value) {
            Op::Binary(BinaryOp::Xor, _) => {
                let (id, distance) = (args[moving], args[1 - moving]);
                let exchange = Exchange {
                    xor: value,
                    id,
                    distance,
                };
                return self.starts_aligned(id).then_some((exchange, 1));
            }
            Op::Offset | Op::Binary(BinaryOp::Add, _) => 1,
            // An aligned run does not straddle the place where an extension would wrap.
            Op::Cast(CastOp::SignExtend | CastOp::ZeroExtend | CastOp::ExtendNonNegative)
                if matches!(f.op(args[0]), Op::Binary(BinaryOp::Xor, _)) =>
            {
                1
            }
            Op::Cast(CastOp::Truncate) if f.ty(value) == Type::I32 => 1,
            Op::Binary(BinaryOp::Mul, _) => f.integer(args[1])?,
            Op::Binary(BinaryOp::Shl, _) => {
                1 << f.integer(args[1]).filter(|by| (0..16).contains(by))?
            }
            _ => return None,
        };
        let (exchange, inner) = self.follow(args[moving], depth - 1)?;
        Some((exchange, inner.checked_mul(factor)?))
    }

    /// Whether each vector of `id` is known to count up from a multiple of its length.
    fn starts_aligned(&self, id: Value) -> bool {
        self.shape(id).stride == Some(1) && self.low_zeros(id, DEPTH) >= self.tile.lanes.ilog2()
    }

    /// The lowest address that `part` reaches through `value`.
    pub(super) fn exchange_start(&mut self, exchange: Exchange, value: Value, part: Part) -> Value {
        if value == exchange.xor {
            let (id, distance) = (
                self.scalar(exchange.id, part),
                self.scalar(exchange.distance, part),
            );
            let far = self
                .b
                .with(BinaryOp::And, distance, -i64::from(self.tile.lanes));
            return self.b.binary(BinaryOp::Xor, id, far);
        }
        if self.shape(value).is_scalar() {
            return self.scalar(value, part);
        }
        let args = self.f.args(value).iter();
        let args: Vec<Value> = args
            .map(|&arg| self.exchange_start(exchange, arg, part))
            .collect();
        match *self.f.op(value) {
            Op::Binary(op, _) => self.b.binary(op, args[0], args[1]),
            Op::Offset => {
                let bytes = self.b.resize(CastOp::SignExtend, args[1], self.f.word);
                self.b.offset(args[0], bytes)
            }
            ref op => self.b.emit(op.clone(), self.f.ty(value), &args),
        }
    }

    /// `vector` with each lane swapped for its partner's.
    pub(super) fn exchange_lanes(
        &mut self,
        exchange: Exchange,
        vector: Value,
        part: Part,
    ) -> Value {
        let distance = self.scalar(exchange.distance, part);
        let (b, lanes) = (&mut *self.b, i32::from(self.tile.lanes));
        let distance = b.resize(CastOp::ZeroExtend, distance, Type::I32);
        let distance = b.with(BinaryOp::And, distance, (lanes - 1).into());
        let ty = b.ty(vector);
        let words = Type::I32.with_lanes(ty.lanes);
        if let Some(known) = b.integer(distance) {
            return b.pick(vector, (0..lanes).map(|lane| lane ^ known as i32));
        }
        let machine = &self.options.machine;
        if machine.has_permute
            && ty.lanes * 32 == machine.vector_bits
            && matches!(b.bits(ty), 1 | 32)
        {
            let (own, distances) = (
                b.ints(Type::I32, 0..lanes.into()),
                b.splat(distance, ty.lanes),
            );
            let partners = b.binary(BinaryOp::Xor, own, distances);
            if b.bits(ty) == 1 {
                let wide = b.cast(CastOp::SignExtend, vector, words);
                let swapped = b.emit(Op::Permute, words, &[wide, partners]);
                return b.compare_with(IntPredicate::Slt, swapped, 0);
            }
            let bits = b.reinterpret(vector, words);
            let swapped = b.emit(Op::Permute, words, &[bits, partners]);
            return b.reinterpret(swapped, ty);
        }
        (0..lanes.ilog2()).fold(vector, |vector, bit| {
            let swapped = b.pick(vector, (0..lanes).map(|lane| lane ^ (1 << bit)));
            let own = b.with(BinaryOp::And, distance, 1 << bit);
            let is_set = b.compare_with(IntPredicate::Ne, own, 0);
            b.select(is_set, swapped, vector)
        })
    }
}

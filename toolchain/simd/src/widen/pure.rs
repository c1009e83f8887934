//! Widens the operations that only compute.

use super::parts::{Bundle, Parts};
use super::{Widener, divide};
use crate::ir::{BinaryOp, CastOp, NoWrap, Op, Value};

impl Widener<'_, '_> {
    pub(super) fn pure(&mut self, value: Value) {
        let (op, args) = (self.f.op(value), self.f.args(value));
        self.define_bundles(value, |w, bundle| {
            if matches!(op, Op::Any | Op::All) && !w.f.ty(args[0]).is_vector() {
                return w.reduce(op, args[0], w.bundles(args[0]));
            }
            // A vector operation may keep a scalar condition or base.
            let operand = |index: usize| {
                let shape = w.shape(args[index]);
                let is_one = shape.is_scalar() && (bundle.rows == 1 || !shape.rows);
                match (op, index) {
                    (Op::Select | Op::Offset, 0) if is_one && !w.f.ty(args[0]).is_vector() => {
                        w.scalar(args[0], bundle.first)
                    }
                    _ => w.as_bundle_of(args[index], value, bundle),
                }
            };
            let operands: Parts = (0..args.len()).map(operand).collect();
            w.compute(value, bundle, operands)
        });
    }

    fn compute(&mut self, value: Value, bundle: Bundle, mut operands: Parts) -> Value {
        let (op, own) = (self.f.op(value), self.f.ty(value));
        let is_varying = self.shape(value).stride.is_none();
        let items = if is_varying {
            self.tile.lanes * bundle.rows
        } else {
            1
        };
        let (ty, b) = (own.with_lanes(own.lanes * items), &mut *self.b);
        match *op {
            Op::Query(query, dimension) => {
                let dimension = usize::from(dimension);
                let id = b.with(
                    BinaryOp::Add,
                    self.place.local_id[dimension],
                    bundle.first.row.into(),
                );
                self.place.group.answer(b, query, dimension, id)
            }
            Op::Binary(op, _) if divide::is_division(op) => {
                divide::divide(b, op, operands[0], operands[1], &self.options.machine)
            }
            // A promise not to wrap is for work-items that run, and the first lane may be off.
            Op::Binary(op, _) if !is_varying => {
                b.emit(Op::Binary(op, NoWrap::default()), ty, &operands)
            }
            Op::Cast(CastOp::ExtendNonNegative) => b.cast(CastOp::SignExtend, operands[0], ty),
            Op::Offset if !ty.is_vector() => {
                let bytes = b.resize(CastOp::SignExtend, operands[1], self.f.word);
                b.offset(operands[0], bytes)
            }
            Op::Select if b.ty(operands[0]).is_vector() => {
                operands[0] = b.spread(operands[0], ty.lanes / b.ty(operands[0]).lanes);
                b.emit(Op::Select, ty, &operands)
            }
            Op::Splat | Op::Extract | Op::Insert | Op::Shuffle(_) if items > 1 => {
                self.move_elements(value, &operands, items.into())
            }
            _ => b.emit(op.clone(), ty, &operands),
        }
    }

    /// An operation on the elements of the kernel's own vectors, for `items` work-items side by side.
    fn move_elements(&mut self, value: Value, operands: &[Value], items: i32) -> Value {
        let args = self.f.args(value);
        let from = i32::from(self.f.ty(args[0]).lanes);
        // An index out of range gives any value.
        let index = || {
            self.f
                .integer(args[args.len() - 1])
                .map_or(0, |at| (at as i32).rem_euclid(from))
        };
        let (second, picks): (Value, Vec<i32>) = match self.f.op(value) {
            Op::Splat => return self.b.spread(operands[0], self.f.ty(value).lanes),
            Op::Extract => (operands[0], vec![index()]),
            Op::Shuffle(picks) => (operands[1], picks.to_vec()),
            _ => {
                let picks = (0..from).map(|element| element + from * i32::from(element == index()));
                let picks = picks.collect();
                (self.b.spread(operands[1], from as u16), picks)
            }
        };
        let each = (0..items).flat_map(|item| {
            picks.iter().map(move |&pick| match pick {
                ..0 => -1,
                _ => (pick / from * items + item) * from + pick % from,
            })
        });
        self.b.shuffle(operands[0], second, each)
    }
}

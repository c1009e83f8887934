//! Operations among the lanes of a sub-group, which is the whole tile.

use super::Widener;
use super::serial::mask_bits;
use crate::ir::{BinaryOp, Op, SubGroup, Type, Value};

impl Widener<'_, '_> {
    pub(super) fn sub_group(&mut self, value: Value, op: SubGroup) {
        let (args, lanes) = (self.f.args(value), self.tile.lanes);
        match op {
            SubGroup::Ballot => self.define(value, |w, part| {
                let [votes, mask] = [args[0], args[1]].map(|arg| w.vector(arg, part));
                let votes = w.b.and(votes, mask);
                mask_bits(w.b, votes)
            }),
            SubGroup::Shuffle if self.shape(args[0]).is_scalar() => {
                self.define(value, |w, part| w.scalar(args[0], part))
            }
            SubGroup::Shuffle => self.define(value, |w, part| {
                let is_one = w.shape(args[1]).is_scalar();
                let source = if is_one {
                    w.scalar(args[1], part)
                } else {
                    w.vector(args[1], part)
                };
                let source = w.b.with(BinaryOp::And, source, i64::from(lanes) - 1);
                let vector = w.vector(args[0], part);
                match is_one {
                    true => w.b.emit(Op::Extract, Type::I32, &[vector, source]),
                    false => {
                        w.b.emit(Op::Permute, Type::I32.with_lanes(lanes), &[vector, source])
                    }
                }
            }),
            // Lanes run in step, and the queries are gone by now.
            SubGroup::Barrier | SubGroup::Size | SubGroup::Lane | SubGroup::Id => {}
        }
    }
}

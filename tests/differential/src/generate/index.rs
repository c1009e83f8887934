//! Indices and guards in the forms that a vectoriser looks for, and in near misses of them.

use std::ops::Range;

use super::Generator;
use crate::case::Storage;
use crate::expression::{Builtin, Comparison, Expression, Query};
use crate::types::Scalar;

/// A kernel takes at most this many scalar arguments.
const ARGUMENT_LIMIT: usize = 40;

const STRIDES: &[i128] = &[2, 2, 3, 3, 4, 4, 5, 8, 16, 17, 33];
const DIVISORS: &[i128] = &[1, 2, 3, 4, 5, 7, 8, 10, 16, 24, 32, 100];

impl Generator {
    /// The number `value`, either as a literal or hidden from the compiler in an argument.
    pub(super) fn known(&mut self, scalar: Scalar, value: i128) -> Expression {
        let has_room = self.scope.function.is_none() && self.argument_count < ARGUMENT_LIMIT;
        if !has_room || self.percent(50) {
            return Expression::literal(scalar, value);
        }
        self.argument_count += 1;
        // No kernel argument may be a `size_t`.
        let stored = match scalar.is_size() {
            true if value < 0 => Scalar::Int,
            true if value <= u32::MAX.into() => Scalar::Uint,
            true => Scalar::Ulong,
            false => scalar,
        };
        let leaves = vec![stored.integer_leaf(value)];
        (self.variable(stored.into(), Storage::Parameter, Some(leaves))).convert(scalar)
    }

    /// A known number from `values`, in the type of `like`.
    pub(super) fn known_in(&mut self, like: &Expression, values: Range<i128>) -> Expression {
        let value = self.random.i128(values);
        self.known(like.ty.scalar(), value)
    }

    /// A known number from `values`, in the type of `like`.
    pub(super) fn known_among(&mut self, like: &Expression, values: &[i128]) -> Expression {
        let value = self.pick(values);
        self.known(like.ty.scalar(), value)
    }

    /// An id of some kind, and the values that it takes.
    pub(super) fn coordinate(&mut self) -> (Expression, Range<i128>) {
        let dimension = self.dimension();
        let (id, start, count) = match self.random.u8(..10) {
            0..3 if self.uses_groups => (self.local_item(), 0, self.group_items()),
            3 if self.uses_groups => {
                let id = self.query(Query::LocalId, dimension);
                (id, 0, self.local_size(dimension))
            }
            0..7 => (self.scope.item.clone(), 0, self.span),
            _ => {
                let id = self.query(Query::GlobalId, dimension);
                (id, self.offset(dimension), self.global_size(dimension))
            }
        };
        (self.retype(id), start as i128..(start + count) as i128)
    }

    /// At times, converts an index to another of the types that indices have.
    pub(super) fn retype(&mut self, index: Expression) -> Expression {
        if self.percent(80) {
            return index;
        }
        let scalar = self.pick(&[Scalar::Int, Scalar::Uint, self.size_t, Scalar::Long]);
        index.convert(scalar)
    }

    /// A small number, not negative, on which a whole group agrees.
    pub(super) fn uniform_index(&mut self) -> Expression {
        let counter = self.pick_from(|scope| &scope.counters, |counter| counter.uniform);
        match (counter, self.random.u8(..10)) {
            (Some(counter), 0..7) => counter.place.convert(self.index_type),
            (_, 7) if self.uses_groups => {
                let (query, dimension) = (
                    self.pick(&[Query::GroupId, Query::LocalSize]),
                    self.dimension(),
                );
                self.query(query, dimension)
            }
            _ => {
                let value = self.random.i128(0..12);
                self.known(self.index_type, value)
            }
        }
    }

    /// An index into memory of no particular length.
    pub(super) fn index(&mut self, uniform: bool) -> Expression {
        if uniform || self.percent(8) {
            let index = self.uniform_index();
            return match self.random.u8(..4) {
                0 => index.clone() * self.known_among(&index, STRIDES) + self.uniform_index(),
                _ => index,
            };
        }
        let (id, values) = self.coordinate();
        let mut index = self.bend(id, values.clone());
        if self.percent(20) {
            index = self.bend(index, values);
        }
        match self.pick_from(|scope| &scope.counters, |_| true) {
            Some(counter) if self.percent(35) => index + counter.place,
            Some(counter) if self.percent(35) => {
                let step = self.known_among(&index, &[2, 3, 16, 50, 64]);
                index + step * counter.place
            }
            _ => index,
        }
    }

    /// Applies one of the patterns of indexing to `id`, which takes about these `values`.
    fn bend(&mut self, id: Expression, values: Range<i128>) -> Expression {
        let scalar = id.ty.scalar();
        let shift = self.known_in(&id, 0..20);
        match self.random.u8(..22) {
            0..4 => id,
            4 => id + self.uniform_index(),
            5 | 6 => {
                let stride = self.pick(STRIDES);
                id * stride + self.random.i128(0..stride)
            }
            7 => id.clone() * self.known_among(&id, STRIDES) + shift,
            8 => self.known(scalar, values.end - 1) - id,
            9 => {
                let stride = self.random.i128(1..5);
                shift.convert(Scalar::Int) - id.convert(Scalar::Int) * stride
            }
            10 | 11 => self.clamped(id, values),
            12 => id.clone() ^ self.known_among(&id, &[1, 2, 3, 4, 7, 8, 16, 21, 32, 64]),
            13 => id.clone() / self.known_among(&id, DIVISORS),
            14 => (id.clone() + shift) % self.known_among(&id, DIVISORS),
            15 => {
                let width = self.known_among(&id, DIVISORS);
                id.clone() % width.clone() * self.random.i128(1..40) + id / width
            }
            16 => self.narrowed(id).convert(scalar),
            17 => (id + shift) & self.pick(&[3, 7, 15, 31, 63, 255, !3, !15]),
            18 => id >> self.random.i128(1..4),
            19 => {
                // The sum passes through the end of the type in the middle of a vector.
                let jump = self.random.i128(1..40);
                let beyond = id.convert(Scalar::Uint) + self.known(Scalar::Uint, -jump);
                let back = self.known(Scalar::Uint, jump);
                match self.random.bool() {
                    true => beyond + back,
                    false => beyond.convert(self.size_t) % 1000,
                }
            }
            20 => self.uniform_index() * self.random.i128(1..70) + id,
            _ => self.value(&Scalar::Uint.into(), false, 1) & 63,
        }
    }

    fn clamped(&mut self, id: Expression, values: Range<i128>) -> Expression {
        let id = id.convert(Scalar::Int);
        let moved = id.clone() + self.known_in(&id, -9..10);
        let last = self.known_in(&id, (values.end - 12).max(0)..values.end + 3);
        match self.random.u8(..5) {
            0 => Expression::builtin(Builtin::Min, [moved, last]),
            1 => Expression::builtin(Builtin::Max, [moved, id.like(0)]),
            2 => Expression::builtin(Builtin::Abs, [moved]),
            3 => moved.clone().less(last.clone()).choose(moved, last),
            _ => Expression::builtin(Builtin::Clamp, [moved, id.like(0), last]),
        }
    }

    /// `id`, moved so that it wraps round within a narrow type.
    fn narrowed(&mut self, id: Expression) -> Expression {
        let narrow = self.pick(&[
            Scalar::Uchar,
            Scalar::Uchar,
            Scalar::Char,
            Scalar::Ushort,
            Scalar::Short,
        ]);
        let end = narrow.limits().1 + 1;
        (id.clone() + self.known_in(&id, end - 40..end)).convert(narrow)
    }

    /// An index below `length`. Half are left bare, for [`repair`](crate::repair) to wrap if it must.
    pub(super) fn bounded_index(&mut self, length: usize, uniform: bool) -> Expression {
        let length = length as i128;
        if self.percent(20) {
            return Expression::literal(Scalar::Int, self.random.i128(0..length));
        }
        let index = self.index(uniform);
        match self.random.u8(..6) {
            0 | 1 if length.count_ones() == 1 => index & (length - 1),
            2 => {
                let last = Expression::literal(Scalar::Uint, length - 1);
                Expression::builtin(Builtin::Min, [index.convert(Scalar::Uint), last])
            }
            _ => index,
        }
    }

    /// Maps distinct numbers below `count` to distinct indices.
    pub(super) fn spread(&mut self, id: Expression, count: usize) -> Expression {
        let id = self.retype(id);
        let count = count as i128;
        let shift = self.known_in(&id, 0..20);
        match self.random.u8(..16) {
            0..5 => id,
            5 | 6 => id + shift,
            7 => id * self.pick(STRIDES) + shift,
            8 => id.clone() * self.known_in(&id, 1..5),
            9 => self.known(id.ty.scalar(), count - 1) - id,
            10 => id.convert(Scalar::Int) * self.random.i128(-4..0),
            11 => id.clone() ^ self.known_among(&id, &[1, 3, 4, 15, 16, 37]),
            12 => {
                let width = self.pick(DIVISORS);
                let divisor = self.known(id.ty.scalar(), width);
                id.clone() % divisor.clone() * (count / width + 1) + id / divisor
            }
            13 => (id.clone() + shift) % self.known(id.ty.scalar(), count),
            14 if count <= 256 => self.narrowed(id).convert(Scalar::Int),
            _ => {
                let jump = self.random.i128(1..40);
                let beyond = id.convert(Scalar::Uint) + self.known(Scalar::Uint, -jump);
                beyond + self.known(Scalar::Uint, jump)
            }
        }
    }

    /// A test such as `i < n`, which most items pass.
    pub(super) fn range_guard(&mut self) -> Expression {
        let mut guard = None;
        for dimension in 0..self.random.usize(1..=self.dimensions()) {
            let id = self.query(Query::GlobalId, dimension);
            let start = self.offset(dimension) as i128;
            let end = start + self.global_size(dimension) as i128;
            let mut test = id
                .clone()
                .less(self.known_in(&id, (start + end + 1) / 2..end + 2));
            if self.percent(25) {
                let first = self.known_in(&id, start..start + 3);
                test = id.compare(Comparison::GreaterOrEqual, first).and(test);
            }
            guard = Some(match guard {
                Some(earlier) => Expression::and(earlier, test),
                None => test,
            });
        }
        guard.expect("a launch has a dimension")
    }

    /// A test of an id against a uniform value.
    pub(super) fn guard(&mut self) -> Expression {
        let (id, values) = self.coordinate();
        let comparison = self.comparison();
        let bound = match self.pick_from(|scope| &scope.counters, |counter| counter.uniform) {
            Some(counter) if self.percent(50) => counter.place.convert(id.ty.scalar()),
            _ => self.known_in(&id, values.start..values.end + 2),
        };
        let (least, greatest) = id.ty.scalar().limits();
        match self.random.u8(..14) {
            0..4 => id.compare(comparison, bound),
            4 => bound.compare(comparison, id),
            5 => id.clone().compare(Comparison::Equal, id.like(values.start)),
            6 => {
                let edge = self.known_among(&id, &[least, greatest, greatest - 1, -1, 0]);
                id.compare(comparison, edge)
            }
            7 => (id.clone() + self.known_in(&id, -20..20)).compare(comparison, bound),
            8 => (id * self.random.i128(-3..5)).compare(comparison, bound),
            9 => {
                let id = id.convert(Scalar::Uint);
                (id.clone() - self.known_in(&id, values)).compare(comparison, bound)
            }
            10 => {
                let narrow = self.narrowed(id);
                let edge = self.known_in(&narrow, 0..30);
                narrow.compare(comparison, edge)
            }
            11 => {
                let rest = id.clone() % self.known_among(&id, DIVISORS);
                rest.compare(comparison, id.like(self.random.i128(0..2)))
            }
            12 => id.clone() & self.known_among(&id, &[1, 2, 3, 4, 8, 16, 32]),
            _ => id.compare(comparison, self.coordinate().0),
        }
    }
}

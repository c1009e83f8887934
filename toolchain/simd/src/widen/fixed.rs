//! Accesses whose lanes lie at fixed distances from one address, though not at equal ones.
//!
//! A vector's ids start at a multiple of its length, so `id / 2` and `id % 4 * 32` are a scalar plus a
//! constant for each lane. Such an access needs no gather, and often only a load and a shuffle.

use super::Widener;
use super::parts::Part;
use crate::ir::{BinaryOp, CastOp, Op, Pseudo, Query, Type, Value, sign_extend};

/// Addresses are followed this deep.
const DEPTH: u32 = 10;

/// `base + offsets[lane]`.
pub struct Fixed {
    base: Value,
    offsets: Vec<i64>,
    /// The low bits of `base` that are known to be zero.
    zeros: u32,
}

impl Fixed {
    /// Whether the offsets have only such bits, so that bitwise operations treat the two apart.
    fn is_disjoint(&self) -> bool {
        self.offsets
            .iter()
            .all(|&offset| (0..1 << self.zeros.min(7)).contains(&offset))
    }
}

impl Widener<'_, '_> {
    pub(super) fn find_fixed(&mut self, pointer: Value, part: Part) -> Option<Fixed> {
        let fixed = self
            .options
            .assumes
            .small
            .then(|| self.fixed(pointer, part, DEPTH))??;
        fixed
            .offsets
            .iter()
            .all(|offset| offset.unsigned_abs() < 1 << 28)
            .then_some(fixed)
    }

    fn fixed(&mut self, value: Value, part: Part, depth: u32) -> Option<Fixed> {
        let lanes = 0..i64::from(self.tile.lanes);
        match self.shape(value).stride {
            Some(stride) => Some(Fixed {
                base: self.scalar(value, part),
                offsets: lanes.map(|lane| lane.wrapping_mul(stride)).collect(),
                zeros: self.low_zeros(value, DEPTH),
            }),
            None if depth > 0 && !self.f.ty(value).is_vector() => {
                self.combine(value, part, depth - 1)
            }
            None => None,
        }
    }

    fn combine(&mut self, value: Value, part: Part, depth: u32) -> Option<Fixed> {
        use BinaryOp::*;
        let (f, args, ty) = (self.f, self.f.args(value), self.f.ty(value));
        let constant = args.get(1).and_then(|&right| f.integer(right));
        let is_followed = match *f.op(value) {
            Op::Binary(Mul | Shl | LShr | AShr | And | Xor, _) => constant.is_some(),
            Op::Binary(Add | Sub, _) | Op::Offset => true,
            Op::Cast(op) => {
                matches!(
                    op,
                    CastOp::Truncate
                        | CastOp::SignExtend
                        | CastOp::ZeroExtend
                        | CastOp::ExtendNonNegative
                )
            }
            _ => false,
        };
        (is_followed && f.bits(ty) >= 32).then_some(())?;
        let left = self.fixed(args[0], part, depth)?;
        let (
            is_disjoint,
            Fixed {
                base,
                mut offsets,
                mut zeros,
            },
        ) = (left.is_disjoint(), left);
        let mut each = |change: &dyn Fn(usize, i64) -> i64| {
            for (lane, offset) in offsets.iter_mut().enumerate() {
                *offset = sign_extend(change(lane, *offset), f.bits(ty));
            }
        };
        let base = match (f.op(value), constant) {
            (Op::Cast(CastOp::Truncate), _) => self.b.cast(CastOp::Truncate, base, ty),
            (Op::Cast(CastOp::ZeroExtend), _) if is_disjoint => {
                self.b.cast(CastOp::ZeroExtend, base, ty)
            }
            (Op::Cast(_), _) if is_disjoint => self.b.cast(CastOp::SignExtend, base, ty),
            (&Op::Binary(op @ (Add | Sub), _), _) => {
                let right = self.fixed(args[1], part, depth)?;
                let sign = if op == Add { 1 } else { -1 };
                each(&|lane, offset| offset.wrapping_add(right.offsets[lane].wrapping_mul(sign)));
                zeros = zeros.min(right.zeros);
                self.b.binary(op, base, right.base)
            }
            (Op::Offset, _) => {
                // A narrow offset stays far enough from wrapping only if its base is a lane's own.
                let right = self.fixed(args[1], part, depth)?;
                each(&|lane, offset| {
                    offset.wrapping_add(right.offsets[lane].wrapping_sub(right.offsets[0]))
                });
                let bytes = self.b.with(Add, right.base, right.offsets[0]);
                let bytes = self.b.resize(CastOp::SignExtend, bytes, f.word);
                zeros = 0;
                self.b.offset(base, bytes)
            }
            (&Op::Binary(op @ (Mul | Shl), _), Some(constant)) => {
                let factor = if op == Mul {
                    constant
                } else {
                    1_i64.checked_shl(constant.try_into().ok()?)?
                };
                each(&|_, offset| offset.wrapping_mul(factor));
                zeros += factor.trailing_zeros();
                self.b.with(Mul, base, factor)
            }
            (&Op::Binary(op @ (LShr | AShr), _), Some(shift @ 0..31)) if is_disjoint => {
                each(&|_, offset| offset >> shift);
                zeros = zeros.saturating_sub(shift as u32);
                self.b.with(op, base, shift)
            }
            (&Op::Binary(op @ (And | Xor), _), Some(mask)) if is_disjoint => {
                zeros = zeros.min(7);
                let low = mask & ((1 << zeros) - 1);
                each(&|_, offset| {
                    if op == And {
                        offset & low
                    } else {
                        offset ^ low
                    }
                });
                self.b.with(op, base, mask - low)
            }
            _ => return None,
        };
        Some(Fixed {
            base,
            offsets,
            zeros,
        })
    }

    /// The low bits that are known to be zero in the first lane of each vector of a strided value.
    pub(super) fn low_zeros(&self, value: Value, depth: u32) -> u32 {
        let (f, aligned) = (self.f, self.tile.lanes.ilog2());
        let of = |index: usize| self.low_zeros(f.args(value)[index], depth - 1);
        let zeros = match f.op(value) {
            Op::Constant(bits) => bits.trailing_zeros(),
            _ if depth == 0 || self.shape(value).stride.is_none() => 0,
            Op::Query(Query::LocalId, _) | Op::Pseudo(Pseudo::Lane)
                if !self.shape(value).is_scalar() =>
            {
                aligned
            }
            Op::Query(Query::GlobalId, _)
                if !self.shape(value).is_scalar() && self.place.starts_aligned =>
            {
                aligned
            }
            Op::Cast(
                CastOp::Truncate
                | CastOp::SignExtend
                | CastOp::ZeroExtend
                | CastOp::ExtendNonNegative,
            )
            | Op::Pseudo(Pseudo::FirstLane) => of(0),
            Op::Binary(BinaryOp::Add | BinaryOp::Sub, _) => of(0).min(of(1)),
            Op::Binary(BinaryOp::Mul, _) => of(0) + of(1),
            Op::Binary(BinaryOp::Shl, _) => {
                of(0)
                    + f.integer(f.args(value)[1])
                        .map_or(0, |by| by.clamp(0, 31) as u32)
            }
            _ => 0,
        };
        zeros.min(31)
    }

    /// Loads a `ty` for each lane, all of which are on.
    pub(super) fn load_fixed(&mut self, fixed: &Fixed, ty: Type) -> Value {
        let (size, lanes) = (self.f.bytes(ty) as i64, i64::from(self.tile.lanes));
        let Some((lowest, places)) = fixed
            .places(size)
            .filter(|(_, places)| places.iter().all(|&place| place < 2 * lanes))
        else {
            let starts = self.fixed_addresses(fixed);
            return self.load_runs(&starts, ty, 1)[0];
        };
        // Two windows cover all from the first element to the last, and nothing beyond.
        let span = places.iter().fold(0, |span, &place| span.max(place + 1));
        let width = (1 << span.ilog2()).min(lanes);
        let [low, high] = [0, span - width].map(|start| {
            let address = self.b.offset_by(fixed.base, lowest + start * size);
            self.b.load(ty.with_lanes(width as u16), address, 1)
        });
        let picks = places.iter().map(|&place| if place < width { place } else { place + 2 * width - span } as i32);
        if width == 1 {
            self.b.pick(low, picks)
        } else {
            self.b.shuffle(low, high, picks)
        }
    }

    /// Stores each lane of `vector`, all of which are on.
    pub(super) fn store_fixed(&mut self, fixed: &Fixed, vector: Value) {
        let size = self.b.bytes(self.b.ty(vector).element()) as i64;
        let order = fixed.places(size).and_then(|(lowest, places)| {
            let lane_at = |place: usize| {
                places
                    .iter()
                    .position(|&own| own == place as i64)
                    .map(|lane| lane as i32)
            };
            Some((
                lowest,
                (0..places.len())
                    .map(lane_at)
                    .collect::<Option<Vec<i32>>>()?,
            ))
        });
        let stores = match order {
            Some((lowest, lanes)) => vec![(
                self.b.offset_by(fixed.base, lowest),
                self.b.pick(vector, lanes),
            )],
            None => {
                let starts = self.fixed_addresses(fixed);
                self.split_runs(&starts, vec![vector])
            }
        };
        self.store_all(&stores, false);
    }

    pub(super) fn fixed_addresses(&mut self, fixed: &Fixed) -> Vec<Value> {
        fixed
            .offsets
            .iter()
            .map(|&offset| self.b.offset_by(fixed.base, offset))
            .collect()
    }
}

impl Fixed {
    /// The lowest offset, and how many elements of `size` each lane lies above it.
    fn places(&self, size: i64) -> Option<(i64, Vec<i64>)> {
        let lowest = *self.offsets.iter().min()?;
        let place =
            |offset: &i64| ((offset - lowest) % size == 0).then(|| (offset - lowest) / size);
        Some((
            lowest,
            self.offsets.iter().map(place).collect::<Option<_>>()?,
        ))
    }
}

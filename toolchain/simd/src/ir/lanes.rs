//! Builds the operations that move lanes. A scalar counts as a vector of one lane throughout.

use super::{Builder, Op, Type, Value};

impl Builder<'_> {
    pub fn splat(&mut self, scalar: Value, lanes: u16) -> Value {
        self.emit(Op::Splat, self.ty(scalar).with_lanes(lanes), &[scalar])
    }

    pub fn extract(&mut self, vector: Value, lane: i64) -> Value {
        if !self.ty(vector).is_vector() {
            return vector;
        }
        let lane = self.int(Type::I32, lane);
        self.emit(Op::Extract, self.ty(vector).element(), &[vector, lane])
    }

    pub fn shuffle(
        &mut self,
        first: Value,
        second: Value,
        picks: impl IntoIterator<Item = i32>,
    ) -> Value {
        let picks: Vec<i32> = picks.into_iter().collect();
        let ty = self.ty(first).with_lanes(picks.len() as u16);
        self.emit(Op::Shuffle(picks.into()), ty, &[first, second])
    }

    /// The lanes of one vector at `picks`.
    pub fn pick(&mut self, vector: Value, picks: impl IntoIterator<Item = i32>) -> Value {
        let picks: Vec<i32> = picks.into_iter().collect();
        match picks[..] {
            _ if !self.ty(vector).is_vector() => self.splat(vector, picks.len() as u16),
            [only] => self.extract(vector, only.into()),
            _ => self.shuffle(vector, vector, picks),
        }
    }

    /// The `index`th of `count` equal pieces of `vector`.
    pub fn piece(&mut self, vector: Value, index: usize, count: usize) -> Value {
        let lanes = i32::from(self.ty(vector).lanes) / count as i32;
        let start = index as i32 * lanes;
        self.pick(vector, start..start + lanes)
    }

    /// Each lane of `vector`, `times` in a row.
    pub fn spread(&mut self, vector: Value, times: u16) -> Value {
        let (lanes, times) = (i32::from(self.ty(vector).lanes), i32::from(times));
        self.pick(vector, (0..lanes * times).map(|lane| lane / times))
    }

    /// All of `vector`, `times` in a row.
    pub fn cycle(&mut self, vector: Value, times: u16) -> Value {
        let lanes = i32::from(self.ty(vector).lanes);
        self.pick(
            vector,
            (0..lanes * i32::from(times)).map(|lane| lane % lanes),
        )
    }

    /// One vector of all `pieces`, which are scalars, or vectors whose number is a power of two.
    pub fn concatenate(&mut self, pieces: &[Value]) -> Value {
        let ty = self.ty(pieces[0]);
        match pieces {
            &[only] => only,
            _ if ty.is_vector() => {
                let (low, high) = pieces.split_at(pieces.len() / 2);
                let (low, high) = (self.concatenate(low), self.concatenate(high));
                self.shuffle(low, high, 0..2 * i32::from(self.ty(low).lanes))
            }
            _ => {
                let ty = ty.with_lanes(pieces.len() as u16);
                let empty = self.undef(ty);
                (pieces.iter().zip(0..)).fold(empty, |vector, (&scalar, lane)| {
                    let lane = self.int(Type::I32, lane);
                    self.emit(Op::Insert, ty, &[vector, scalar, lane])
                })
            }
        }
    }
}

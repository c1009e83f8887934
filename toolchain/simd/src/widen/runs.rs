//! Moves memory lane by lane, where each lane's data is contiguous but the lanes lie apart.

use super::Widener;
use super::parts::Part;
use super::transpose::transpose_squares;
use crate::ir::{Access, BinaryOp, CastOp, IntPredicate, Op, Type, Value};

pub const LINE_BYTES: i64 = 64;

impl Widener<'_, '_> {
    /// The address `ahead` of each lane's `pointer`. Lanes that are off get a safe one.
    pub(super) fn lane_addresses(
        &mut self,
        pointer: Value,
        ahead: i64,
        part: Part,
        mask: Option<Value>,
    ) -> Vec<Value> {
        let lanes = 0..i64::from(self.tile.lanes);
        if let (Some(stride), None) = (self.shape(pointer).stride, mask) {
            let first = self.scalar(pointer, part);
            let start = |lane: i64| ahead.wrapping_add(lane.wrapping_mul(stride));
            return lanes
                .map(|lane| self.b.offset_by(first, start(lane)))
                .collect();
        }
        let addresses = self.vector(pointer, part);
        let Some(mask) = mask else {
            if let Some(fixed) = self.find_fixed(pointer, part) {
                let starts = self.fixed_addresses(&fixed).into_iter();
                return starts.map(|start| self.b.offset_by(start, ahead)).collect();
            }
            return self.take_apart(addresses, ahead);
        };
        let addresses = self.b.offset_by(addresses, ahead);
        let addresses = self.or_dummy(mask, addresses);
        lanes.map(|lane| self.b.extract(addresses, lane)).collect()
    }

    /// The address `ahead` of each lane of `addresses`.
    pub(super) fn take_apart(&mut self, addresses: Value, ahead: i64) -> Vec<Value> {
        let (b, lanes) = (&mut *self.b, 0..i64::from(self.tile.lanes));
        // Narrow offsets are fewer registers to take apart than whole addresses.
        let (base, varying) = match (b.op(addresses), b.args(addresses)) {
            (Op::Offset, &[base, bytes]) if !b.ty(base).is_vector() => (Some(base), bytes),
            _ => (None, addresses),
        };
        let address = |lane: i64| {
            let mut own = b.extract(varying, lane);
            if let Some(base) = base {
                let bytes = b.resize(CastOp::SignExtend, own, b.function.word);
                own = b.offset(base, bytes);
            }
            b.offset_by(own, ahead)
        };
        lanes.map(address).collect()
    }

    /// Loads `fields` neighbouring `ty`s from each start, and gives a vector of each field.
    pub(super) fn load_runs(&mut self, starts: &[Value], ty: Type, fields: usize) -> Vec<Value> {
        let run = ty.with_lanes(ty.lanes * fields as u16);
        let rows = (0..fields).map(|field| {
            let own = starts.iter().skip(field).step_by(fields);
            let runs: Vec<Value> = own.map(|&start| self.b.load(run, start, 1)).collect();
            self.b.concatenate(&runs)
        });
        let rows: Vec<Value> = rows.collect();
        transpose_squares(self.b, rows)
    }

    /// The inverse of [`Self::load_runs`], as the stores to make, lowest lane first.
    pub(super) fn split_runs(
        &mut self,
        starts: &[Value],
        fields: Vec<Value>,
    ) -> Vec<(Value, Value)> {
        let rows = transpose_squares(self.b, fields);
        let stores = starts.iter().enumerate().map(|(lane, &start)| {
            let run = self.b.piece(
                rows[lane % rows.len()],
                lane / rows.len(),
                starts.len() / rows.len(),
            );
            (start, run)
        });
        stores.collect()
    }

    /// Makes `stores`. If `fill_lines`, they fill whole cache lines whenever the first starts one, and
    /// then bypass the caches.
    pub(super) fn store_all(&mut self, stores: &[(Value, Value)], fill_lines: bool) {
        let bytes = self.b.bytes(self.b.ty(stores[0].1));
        let streams = if fill_lines && bytes >= 16 && bytes.is_power_of_two() {
            let address = self.b.cast(CastOp::PointerToInt, stores[0].0, self.f.word);
            let within = self.b.with(BinaryOp::And, address, LINE_BYTES - 1);
            self.b.compare_with(IntPredicate::Eq, within, 0)
        } else {
            self.b.truth(false)
        };
        self.b.either(streams, Some(true), |b, streaming| {
            let align = if streaming {
                bytes.min(LINE_BYTES as u64) as u32
            } else {
                1
            };
            let op = Op::Store(Access {
                streaming,
                ..Access::aligned(align)
            });
            for &(address, value) in stores {
                b.emit(op.clone(), Type::VOID, &[address, value]);
            }
            Vec::new()
        });
    }

    /// Asks for the lines that the tile reaches through `pointer`.
    pub(super) fn prefetch(&mut self, pointer: Value) {
        let Some(stride @ 1..=0xffff_ffff) = self.shape(pointer).stride else {
            return;
        };
        for part in self.parts_of(self.shape(pointer)) {
            let first = self.scalar(pointer, part);
            for ahead in
                (0..stride * i64::from(self.tile.width())).step_by(stride.max(LINE_BYTES) as usize)
            {
                let line = self.b.offset_by(first, ahead);
                self.b.emit(Op::Prefetch, Type::VOID, &[line]);
            }
        }
    }

    /// Whether runs of `bytes` at `pointer` are whole cache lines in all lanes, if they are in the first.
    pub(super) fn runs_fill_lines(&self, pointer: Value, bytes: i64) -> bool {
        let stride = self.shape(pointer).stride;
        bytes % LINE_BYTES == 0 && stride.is_some_and(|stride| stride % LINE_BYTES == 0)
    }

    /// The rows that an access through `pointer` can move as one run for each lane: it is scattered
    /// along the lanes, but contiguous from row to row.
    pub(super) fn rows_in_run(&self, pointer: Value, ty: Type) -> Option<u16> {
        let size = self.f.bytes(ty) as i64;
        let is_apart = self
            .shape(pointer)
            .stride
            .is_none_or(|stride| stride.unsigned_abs() > size as u64);
        let fitting = (self.options.machine.run_bytes() / size) as u16;
        let rows = self.tile.rows.min(self.tile.lanes).min(fitting);
        let is_run = is_apart && !ty.is_vector() && self.body.row_slopes[pointer] == Some(size);
        (is_run && rows > 1).then_some(rows)
    }
}

//! Loads and stores, by the shape of their address: uniform, contiguous, reversed or scattered.

use crosscl_abi::entry::MEMORY_MARGIN;

use super::{Part, Widener};
use crate::analysis::Shape;
use crate::ir::{Access, BinaryOp, Builder, CastOp, Intrinsic, Op, Space, Type, Value};

/// How to reach the lanes of one vector in memory.
#[derive(Clone, Copy)]
pub struct Reach {
    pub access: Access,
    /// Lanes that are off may be loaded, and stored back unchanged.
    pub may_overhang: bool,
}

impl Widener<'_, '_> {
    /// Whether vectors of `ty` have one lane every `bytes(ty)` bytes.
    pub(super) fn packs(&self, ty: Type) -> bool {
        matches!(self.f.bits(ty), 8 | 16 | 32 | 64)
    }

    pub(super) fn reach(&self, pointer: Value, access: Access) -> Reach {
        let shape = self.shape(pointer);
        // Some lane of the tile is on, and its address is valid; other rows' may be anything.
        let span = shape.stride.map(|stride| {
            stride
                .unsigned_abs()
                .saturating_mul(self.tile.width().into())
        });
        let is_near = !shape.rows && span.is_some_and(|span| span <= MEMORY_MARGIN as u64);
        let is_own = matches!(
            self.f.ty(pointer).space(),
            Some(Space::Local | Space::Private)
        );
        Reach {
            access,
            may_overhang: is_own && is_near,
        }
    }

    /// The lanes for which `part` of an access through `pointer` must be made. A load that rows share
    /// is made for the lanes of any row.
    pub(super) fn part_mask(
        &mut self,
        mask: Option<Value>,
        shared: bool,
        part: Part,
    ) -> Option<Value> {
        let mask = mask?;
        let rows = match shared && self.shape(mask).rows {
            true => 0..self.tile.rows,
            false => part.row..part.row + 1,
        };
        let masks: Vec<Value> = rows
            .map(|row| self.vector(mask, Part { row, ..part }))
            .collect();
        masks
            .into_iter()
            .reduce(|left, right| self.b.or(left, right))
    }

    pub(super) fn load(&mut self, value: Value, access: Access) {
        let (pointer, mask, ty) = (self.f.args(value)[0], self.mask_of(value), self.f.ty(value));
        let (shape, size) = (self.shape(pointer), self.f.bytes(ty) as i64);
        if shape.is_scalar() {
            return self.define(value, |w, part| {
                let is_active = w.row_is_active(mask.filter(|_| shape.rows), part.row);
                let own = w.scalar(pointer, part);
                let address = w.or_dummy(is_active, own);
                w.b.emit(Op::Load(access), ty, &[address])
            });
        }
        if !self.packs(ty) {
            return self.serial(value, &[]);
        }
        let (reach, vector) = (self.reach(pointer, access), self.part_type(value));
        self.define(value, |w, part| {
            let mask = w.part_mask(mask, !shape.rows, part);
            if shape.stride.is_none_or(|stride| stride.abs() != size) {
                return w.gather(vector, pointer, part, mask, access);
            }
            let (lowest, order) = w.lowest(pointer, part);
            let ordered = mask.map(|mask| order(w.b, mask));
            let loaded = w.load_run(vector, lowest, ordered, reach);
            order(w.b, loaded)
        });
    }

    pub(super) fn store(&mut self, value: Value, access: Access) {
        let (&[pointer, stored, _], mask) = (self.f.args(value), self.mask_of(value)) else {
            unreachable!("a store has an address, a value and a mask");
        };
        let (shape, ty) = (self.shape(pointer), self.f.ty(stored));
        let rows =
            shape.rows || self.shape(stored).rows || mask.is_some_and(|m| self.shape(m).rows);
        if shape.is_scalar() && self.shape(stored).is_scalar() {
            for part in self.parts_of(Shape {
                stride: Some(0),
                rows,
            }) {
                let is_active = self.row_is_active(mask, part.row);
                let args = [self.scalar(pointer, part), self.scalar(stored, part)];
                self.b.when(is_active, |b| {
                    b.emit(Op::Store(access), Type::VOID, &args);
                });
            }
            return;
        }
        if !self.packs(ty) {
            return self.serial(value, &[]);
        }
        let (reach, size) = (self.reach(pointer, access), self.f.bytes(ty) as i64);
        for part in self.parts_of(Shape { stride: None, rows }) {
            let (mask, vector) = (self.part_mask(mask, false, part), self.vector(stored, part));
            match shape.stride {
                Some(0) => self.store_one_lane(pointer, vector, part, mask, access),
                Some(stride) if stride.abs() == size => {
                    let (lowest, order) = self.lowest(pointer, part);
                    let (vector, mask) = (order(self.b, vector), mask.map(|m| order(self.b, m)));
                    self.store_run(lowest, vector, mask, reach);
                }
                _ => self.scatter(pointer, vector, part, mask, access),
            }
        }
    }

    /// The lowest address of a contiguous or reversed part, and what puts its lanes in that order.
    fn lowest(&mut self, pointer: Value, part: Part) -> (Value, fn(&mut Builder, Value) -> Value) {
        let first = self.scalar(pointer, part);
        match self.shape(pointer).stride {
            Some(stride @ ..0) => {
                let last = self
                    .b
                    .offset_by(first, stride * (i64::from(self.tile.lanes) - 1));
                (last, |b, vector| {
                    let lanes = i32::from(b.ty(vector).lanes);
                    b.shuffle(vector, vector, (0..lanes).rev())
                })
            }
            _ => (first, |_, vector| vector),
        }
    }

    pub(super) fn can_mask(&self, ty: Type) -> bool {
        (self.options.machine.masked_memory_bits).is_some_and(|least| self.f.bits(ty) >= least)
    }

    /// `pointer` where `mask` is true, and an address that is always safe elsewhere.
    pub(super) fn or_dummy(&mut self, mask: Value, pointer: Value) -> Value {
        let ty = self.b.ty(pointer);
        let dummy = self
            .b
            .cast(CastOp::AddressSpace, self.place.dummy, ty.element());
        let dummy = self.b.splat(dummy, ty.lanes);
        self.b.select(mask, pointer, dummy)
    }

    /// The address of each lane of a run that starts at `first`, or a safe one where `mask` is false.
    fn run_addresses(&mut self, first: Value, ty: Type, mask: Value) -> Value {
        let size = self.f.bytes(ty.element()) as i64;
        let steps = self.b.ints(
            self.f.word,
            (0..ty.lanes).map(|lane| i64::from(lane) * size),
        );
        let addresses = self.b.offset(first, steps);
        self.or_dummy(mask, addresses)
    }

    pub(super) fn load_run(
        &mut self,
        ty: Type,
        first: Value,
        mask: Option<Value>,
        reach: Reach,
    ) -> Value {
        let op = Op::Load(reach.access);
        match mask.filter(|_| !reach.may_overhang) {
            None => self.b.emit(op, ty, &[first]),
            Some(mask) if self.can_mask(ty) => self.b.emit(op, ty, &[first, mask]),
            Some(mask) => {
                self.unless_partial(mask, first, ty, |b, at| vec![b.emit(op.clone(), ty, &[at])])[0]
            }
        }
    }

    pub(super) fn store_run(
        &mut self,
        first: Value,
        vector: Value,
        mask: Option<Value>,
        reach: Reach,
    ) {
        let (op, ty) = (Op::Store(reach.access), self.b.ty(vector));
        match mask {
            None => _ = self.b.emit(op, Type::VOID, &[first, vector]),
            Some(mask) if reach.may_overhang => {
                let old = self.b.load(ty, first, reach.access.align);
                let blended = self.b.select(mask, vector, old);
                self.b.emit(op, Type::VOID, &[first, blended]);
            }
            Some(mask) if self.can_mask(ty) => {
                self.b.emit(op, Type::VOID, &[first, vector, mask]);
            }
            Some(mask) => drop(self.unless_partial(mask, first, ty, |b, at| {
                b.emit(op.clone(), Type::VOID, &[at, vector]);
                Vec::new()
            })),
        }
    }

    /// Makes a masked access on a machine that has none: at `first` if all lanes are on, and lane by
    /// lane otherwise.
    fn unless_partial(
        &mut self,
        mask: Value,
        first: Value,
        ty: Type,
        access: impl Fn(&mut Builder, Value) -> Vec<Value>,
    ) -> Vec<Value> {
        let (all, partial, join) = (self.b.all(mask), self.b.add_block(), self.b.add_block());
        self.b.require(all, partial, Some(true));
        let results = access(self.b, first);
        self.b.jump(join, &results);
        self.b.block = partial;
        let addresses = self.run_addresses(first, ty, mask);
        let results = access(self.b, addresses);
        self.b.jump(join, &results);
        self.b.block = join;
        results
            .iter()
            .map(|_| self.b.add_parameter(join, ty))
            .collect()
    }

    fn gather(
        &mut self,
        ty: Type,
        pointer: Value,
        part: Part,
        mask: Option<Value>,
        access: Access,
    ) -> Value {
        let is_native = self.options.machine.has_gather && self.f.bits(ty) >= 32;
        let addresses = self.vector(pointer, part);
        match mask {
            Some(mask) if is_native => self.b.emit(Op::Load(access), ty, &[addresses, mask]),
            Some(mask) => {
                let addresses = self.or_dummy(mask, addresses);
                self.b.emit(Op::Load(access), ty, &[addresses])
            }
            None => self.b.emit(Op::Load(access), ty, &[addresses]),
        }
    }

    fn scatter(
        &mut self,
        pointer: Value,
        vector: Value,
        part: Part,
        mask: Option<Value>,
        access: Access,
    ) {
        let is_native = self.options.machine.has_scatter && self.b.bits(self.b.ty(vector)) >= 32;
        let mut args = vec![self.vector(pointer, part), vector];
        match mask {
            Some(mask) if is_native => args.push(mask),
            Some(mask) => args[0] = self.or_dummy(mask, args[0]),
            None => {}
        }
        self.b.emit(Op::Store(access), Type::VOID, &args);
    }

    /// Of the work-items that store to one address, any may win.
    fn store_one_lane(
        &mut self,
        pointer: Value,
        vector: Value,
        part: Part,
        mask: Option<Value>,
        access: Access,
    ) {
        let (address, lanes) = (self.scalar(pointer, part), self.tile.lanes);
        let mask = mask.unwrap_or_else(|| self.b.int(Type::BOOL.with_lanes(lanes), 1));
        let anyone = self.b.any(mask);
        self.b.when(anyone, |b| {
            let bits = super::serial::mask_bits(b, mask);
            let zeros = b.intrinsic(Intrinsic::LeadingZeros, &[bits]);
            let last = b.with(BinaryOp::Xor, zeros, 31);
            let value = b.emit(Op::Extract, b.ty(vector).element(), &[vector, last]);
            b.emit(Op::Store(access), Type::VOID, &[address, value]);
        });
    }
}

//! Loads and stores, by the shape of their address: uniform, contiguous, reversed or scattered.

use crosscl_abi::entry::MEMORY_MARGIN;

use super::exchange::Exchange;
use super::runs::LINE_BYTES;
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

/// Where the lanes of one vector lie.
#[derive(Clone, Copy)]
enum Pattern {
    /// Next to each other.
    Run(Order),
    Scattered,
    /// Apart, and such that no gather or scatter can move them.
    Separate,
}

#[derive(Clone, Copy)]
enum Order {
    Forward,
    Backward,
    Exchanged(Exchange),
}

impl Widener<'_, '_> {
    /// Whether vectors of `ty` have one lane every `bytes(ty)` bytes.
    pub(super) fn packs(&self, ty: Type) -> bool {
        matches!(self.f.bits(ty), 8 | 16 | 32 | 64)
    }

    pub(super) fn reach(&self, pointer: Value, access: Access) -> Reach {
        let shape = self.shape(pointer);
        // Some lane of the tile is on, and its address is valid; other rows' may be anything.
        let sizes = [1, 2, 4, 8].into_iter();
        let exchanged = || {
            sizes
                .clone()
                .find(|&size| self.find_exchange(pointer, size).is_some())
        };
        let span = shape.stride.or_else(exchanged).map(|stride| {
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
        let shape = self.shape(pointer);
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
        if let Some(rows) = self.rows_in_run(pointer, ty).filter(|_| mask.is_none()) {
            for bundle in self.bundles_of(Shape::VARYING, rows) {
                let starts = self.lane_addresses(pointer, 0, bundle.first, None);
                for (part, field) in bundle.parts().zip(self.load_runs(&starts, ty, rows.into())) {
                    self.set_part(value, part, field);
                }
            }
            return;
        }
        let (reach, vector) = (self.reach(pointer, access), self.part_type(value));
        let (pattern, is_masked) = (self.pattern(pointer, ty), mask.is_some());
        self.define(value, |w, part| {
            let mask = w.part_mask(mask, !shape.rows, part);
            if let (Pattern::Scattered, None) = (pattern, mask)
                && let Some(fixed) = w.find_fixed(pointer, part)
            {
                return w.load_fixed(&fixed, ty);
            }
            match pattern {
                Pattern::Run(order) => {
                    let lowest = w.lowest(order, pointer, part);
                    let mask = mask.map(|mask| w.element_mask(order, mask, ty, part));
                    let loaded = w.load_run(vector, lowest, mask, reach);
                    w.reorder(order, loaded, part)
                }
                Pattern::Scattered if is_masked || shape.stride.is_none() => {
                    w.gather(vector, pointer, part, mask, access)
                }
                Pattern::Scattered | Pattern::Separate => {
                    let starts = w.lane_addresses(pointer, 0, part, mask);
                    w.load_runs(&starts, ty, 1)[0]
                }
            }
        });
    }

    pub(super) fn store(&mut self, value: Value, access: Access) {
        let (&[pointer, stored, _], mask) = (self.f.args(value), self.mask_of(value)) else {
            unreachable!("a store has an address, a value and a mask");
        };
        let (shape, ty) = (self.shape(pointer), self.f.ty(stored));
        let (streams, access) = (
            access.streaming,
            Access {
                streaming: false,
                ..access
            },
        );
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
        if let Some(rows) = self.rows_in_run(pointer, ty).filter(|_| mask.is_none()) {
            for bundle in self.bundles_of(Shape::VARYING, rows) {
                let starts = self.lane_addresses(pointer, 0, bundle.first, None);
                let fields = bundle
                    .parts()
                    .map(|part| self.vector(stored, part))
                    .collect();
                let stores = self.split_runs(&starts, fields);
                self.store_all(
                    &stores,
                    streams && self.runs_fill_lines(pointer, size * i64::from(rows)),
                );
            }
            return;
        }
        let parts: Vec<Part> = self.parts_of(Shape { stride: None, rows }).collect();
        let fills_lines = size * i64::from(self.tile.width()) % LINE_BYTES == 0;
        if streams && fills_lines && mask.is_none() && shape.stride == Some(size) {
            for row in parts.chunks(self.tile.columns.into()) {
                let stores = row
                    .iter()
                    .map(|&part| (self.scalar(pointer, part), self.vector(stored, part)));
                let stores: Vec<(Value, Value)> = stores.collect();
                self.store_all(&stores, true);
            }
            return;
        }
        let pattern = self.pattern(pointer, ty);
        for part in parts {
            let (mask, vector) = (self.part_mask(mask, false, part), self.vector(stored, part));
            match pattern {
                Pattern::Run(order) => {
                    let lowest = self.lowest(order, pointer, part);
                    let mask = mask.map(|mask| self.element_mask(order, mask, ty, part));
                    let vector = self.reorder(order, vector, part);
                    self.store_run(lowest, vector, mask, reach);
                }
                Pattern::Scattered if shape.is_scalar() => {
                    self.store_one_lane(pointer, vector, part, mask, access)
                }
                Pattern::Scattered if mask.is_some() || shape.stride.is_none() => {
                    match mask
                        .is_none()
                        .then(|| self.find_fixed(pointer, part))
                        .flatten()
                    {
                        Some(fixed) => self.store_fixed(&fixed, vector),
                        None => self.scatter(pointer, vector, part, mask, access),
                    }
                }
                Pattern::Scattered | Pattern::Separate => {
                    let starts = self.lane_addresses(pointer, 0, part, mask);
                    let stores = self.split_runs(&starts, vec![vector]);
                    self.store_all(&stores, false);
                }
            }
        }
    }

    fn pattern(&self, pointer: Value, ty: Type) -> Pattern {
        let size = self.f.bytes(ty) as i64;
        match self.shape(pointer).stride {
            _ if self.tile.lanes == 1 => Pattern::Separate,
            Some(stride) if stride == size && ty.lanes.is_power_of_two() => {
                Pattern::Run(Order::Forward)
            }
            _ if ty.is_vector() => Pattern::Separate,
            Some(stride) if stride == -size => Pattern::Run(Order::Backward),
            _ => match self.find_exchange(pointer, size) {
                Some(exchange) => Pattern::Run(Order::Exchanged(exchange)),
                None => Pattern::Scattered,
            },
        }
    }

    /// The lowest address that `part` reaches.
    fn lowest(&mut self, order: Order, pointer: Value, part: Part) -> Value {
        if let Order::Exchanged(exchange) = order {
            return self.exchange_start(exchange, pointer, part);
        }
        let first = self.scalar(pointer, part);
        let stride = self.shape(pointer).stride.unwrap_or(0);
        self.b
            .offset_by(first, stride.min(0) * (i64::from(self.tile.lanes) - 1))
    }

    /// Takes `vector` from the order of lanes to that of memory, or back.
    fn reorder(&mut self, order: Order, vector: Value, part: Part) -> Value {
        match order {
            Order::Forward => vector,
            Order::Backward => self.b.pick(vector, (0..self.tile.lanes.into()).rev()),
            Order::Exchanged(exchange) => self.exchange_lanes(exchange, vector, part),
        }
    }

    /// Which elements of a run of `ty`s belong to the lanes of `mask`.
    fn element_mask(&mut self, order: Order, mask: Value, ty: Type, part: Part) -> Value {
        let ordered = self.reorder(order, mask, part);
        self.b.spread(ordered, ty.lanes)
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
        if !is_native && mask.is_none() {
            let starts = self.take_apart(addresses, 0);
            return self.load_runs(&starts, ty.element(), 1)[0];
        }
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
        let addresses = self.vector(pointer, part);
        let addresses = mask.map_or(addresses, |mask| self.or_dummy(mask, addresses));
        self.b
            .emit(Op::Store(access), Type::VOID, &[addresses, vector]);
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

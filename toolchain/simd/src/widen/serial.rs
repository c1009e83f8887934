//! Runs an operation that has no vector form for each active work-item in turn.

use super::atomic::emit_effect;
use super::{Part, Widener};
use crate::analysis::Shape;
use crate::ir::{
    BinaryOp, Builder, CastOp, Edge, IntPredicate, Intrinsic, Op, Terminator, Type, Value,
};

/// The lanes of `mask` as the low bits of an `i32`.
pub fn mask_bits(b: &mut Builder, mask: Value) -> Value {
    let lanes = b.ty(mask).lanes;
    if b.is_true(mask) {
        return b.int(Type::I32, (1 << lanes) - 1);
    }
    let bits = b.cast(CastOp::Bits, mask, Type::int(lanes));
    b.cast(CastOp::ZeroExtend, bits, Type::I32)
}

/// An operand of the operation, as a lane finds it.
enum Operand {
    Same(Value),
    /// The first lane's, and the stride.
    Strided(Value, i64),
    /// In an array on the stack.
    Stored(Value, Type),
}

/// The type in which the lanes of a `ty` lie one after another in memory.
fn array_element(b: &Builder, ty: Type) -> Type {
    match ty.is_int() {
        true => Type::int(b.bits(ty).next_power_of_two().max(8)),
        false => ty,
    }
}

fn element_address(b: &mut Builder, array: Value, element: Type, lane: Value) -> Value {
    let bytes = b.with(BinaryOp::Mul, lane, b.bytes(element) as i64);
    b.offset(array, bytes)
}

impl Widener<'_, '_> {
    /// `following` holds the instructions that take the operation's further results.
    pub(super) fn serial(&mut self, value: Value, following: &[Value]) {
        let takes_result = |&other: &Value| {
            matches!(self.f.op(other), Op::Result(_)) && self.f.args(other)[0] == value
        };
        let further = following.iter().copied().filter(takes_result);
        let mut results: Vec<Value> = std::iter::once(value).chain(further).collect();
        results.retain(|&result| self.f.ty(result) != Type::VOID && self.uses[result] > 0);

        let shape = self.shape(value);
        for part in self.parts_of(shape) {
            let found = match shape.stride {
                Some(_) => self.once_for_row(value, &results, shape, part),
                None => self.for_each_lane(value, &results, part),
            };
            for (&result, found) in results.iter().zip(found) {
                self.parts[result].push(found);
            }
        }
    }

    /// Emits the operation on scalars, and returns the values of `results`.
    fn emit_once(&mut self, value: Value, results: &[Value], operands: &[Value]) -> Vec<Value> {
        let made = emit_effect(self.b, self.f.op(value), self.f.ty(value), operands);
        let found = results.iter().map(|&result| match result == value {
            true => made,
            false => self
                .b
                .emit(self.f.op(result).clone(), self.f.ty(result), &[made]),
        });
        found.collect()
    }

    fn once_for_row(
        &mut self,
        value: Value,
        results: &[Value],
        shape: Shape,
        part: Part,
    ) -> Vec<Value> {
        let is_active = self.row_is_active(self.mask_of(value).filter(|_| shape.rows), part.row);
        let operands = self.f.operands_of(value).iter();
        let operands: Vec<Value> = operands.map(|&arg| self.scalar(arg, part)).collect();
        let (idle, join) = (self.b.add_block(), self.b.add_block());
        self.b.require(is_active, idle, None);
        let found = self.emit_once(value, results, &operands);
        self.b.jump(join, &found);
        self.b.block = idle;
        let nothing: Vec<Value> = results
            .iter()
            .map(|&r| self.b.undef(self.f.ty(r)))
            .collect();
        self.b.jump(join, &nothing);
        self.b.block = join;
        (results.iter())
            .map(|&r| self.b.add_parameter(join, self.f.ty(r)))
            .collect()
    }

    fn operand(&mut self, arg: Value, part: Part) -> Operand {
        match self.shape(arg).stride {
            Some(0) => Operand::Same(self.scalar(arg, part)),
            Some(stride) => Operand::Strided(self.scalar(arg, part), stride),
            None => {
                let (vector, ty) = (self.vector(arg, part), self.f.ty(arg));
                let stored = array_element(self.b, ty).with_lanes(self.tile.lanes);
                let vector = self.b.cast(CastOp::ZeroExtend, vector, stored);
                let array = self.b.stack(stored);
                self.b
                    .store(array, vector, self.b.bytes(stored).min(64) as u32);
                Operand::Stored(array, ty)
            }
        }
    }

    fn for_each_lane(&mut self, value: Value, results: &[Value], part: Part) -> Vec<Value> {
        let lanes = self.tile.lanes;
        let mask = self.part_mask(self.mask_of(value), !self.shape(value).rows, part);
        let mask = mask.unwrap_or_else(|| self.b.int(Type::BOOL.with_lanes(lanes), 1));
        let operands = self.f.operands_of(value).iter();
        let operands: Vec<Operand> = operands.map(|&arg| self.operand(arg, part)).collect();
        let elements: Vec<Type> = results
            .iter()
            .map(|&r| array_element(self.b, self.f.ty(r)))
            .collect();
        let arrays: Vec<Value> = elements
            .iter()
            .map(|ty| self.b.stack(ty.with_lanes(lanes)))
            .collect();

        let (header, after) = (self.b.add_block(), self.b.add_block());
        self.b.blocks[header].trips = lanes.into();
        let bits = mask_bits(self.b, mask);
        let go_on = |b: &mut Builder, left: Value| {
            let condition = b.compare_with(IntPredicate::Ne, left, 0);
            let again = Edge {
                to: header,
                args: vec![left],
            };
            b.terminate(Terminator::Branch {
                condition,
                edges: [again, Edge::to(after)],
                expected: None,
            });
        };
        go_on(self.b, bits);

        self.b.block = header;
        let left = self.b.add_parameter(header, Type::I32);
        let lane = self.b.intrinsic(Intrinsic::TrailingZeros, &[left]);
        let lane = self.b.resize(CastOp::ZeroExtend, lane, self.f.word);
        let scalars: Vec<Value> = operands
            .iter()
            .map(|operand| operand.at(self.b, lane))
            .collect();
        let found = self.emit_once(value, results, &scalars);
        for ((found, &element), &array) in found.into_iter().zip(&elements).zip(&arrays) {
            let address = element_address(self.b, array, element, lane);
            let found = self.b.cast(CastOp::ZeroExtend, found, element);
            self.b.store(address, found, 1);
        }
        let lower = self.b.with(BinaryOp::Sub, left, 1);
        let rest = self.b.and(left, lower);
        go_on(self.b, rest);

        self.b.block = after;
        let vectors =
            results
                .iter()
                .zip(elements)
                .zip(arrays)
                .map(|((&result, element), array)| {
                    let vector = self.b.load(element.with_lanes(lanes), array, 1);
                    self.b.cast(
                        CastOp::Truncate,
                        vector,
                        self.f.ty(result).with_lanes(lanes),
                    )
                });
        vectors.collect()
    }
}

impl Operand {
    fn at(&self, b: &mut Builder, lane: Value) -> Value {
        match *self {
            Operand::Same(value) => value,
            Operand::Strided(first, stride) if b.ty(first).is_pointer() => {
                let bytes = b.with(BinaryOp::Mul, lane, stride);
                b.offset(first, bytes)
            }
            Operand::Strided(first, stride) => {
                let lane = b.resize(CastOp::ZeroExtend, lane, b.ty(first));
                let ahead = b.with(BinaryOp::Mul, lane, stride);
                b.add(first, ahead)
            }
            Operand::Stored(array, ty) => {
                let element = array_element(b, ty);
                let address = element_address(b, array, element, lane);
                let loaded = b.load(element, address, 1);
                b.cast(CastOp::Truncate, loaded, ty)
            }
        }
    }
}

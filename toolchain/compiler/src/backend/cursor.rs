//! Appends instructions to a function in the SSA form.

use crosscl_simd::ir::{
    BinaryOp, Block, CastOp, Edge, Function, Instruction, IntPredicate, Location, NoWrap, Op,
    Terminator, Type, Value,
};

pub struct Cursor {
    pub function: Function,
    pub block: Block,
    pub location: Option<Location>,
}

impl Cursor {
    pub fn at_entry(function: Function) -> Cursor {
        Cursor {
            block: function.entry,
            function,
            location: None,
        }
    }

    pub fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    pub fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let instruction = Instruction {
            op,
            ty,
            args: args.into(),
            location: self.location,
        };
        self.function.append(self.block, instruction)
    }

    /// `bits`, cut to the width of `ty`'s elements, in every lane.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        let width = ty.element_bits(64).min(64);
        let bits = bits & (u64::MAX >> (64 - width));
        self.function.leaf(Op::Constant(bits), ty)
    }

    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        let op = Op::Binary(op, NoWrap::default());
        self.emit(op, self.ty(left), &[left, right])
    }

    pub fn binary_with(&mut self, op: BinaryOp, left: Value, right: u64) -> Value {
        let right = self.constant(self.ty(left), right);
        self.binary(op, left, right)
    }

    pub fn compare(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        let ty = Type::BOOL.with_lanes(self.ty(left).lanes);
        self.emit(Op::CompareInts(predicate), ty, &[left, right])
    }

    pub fn compare_with(&mut self, predicate: IntPredicate, left: Value, right: u64) -> Value {
        let right = self.constant(self.ty(left), right);
        self.compare(predicate, left, right)
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        let ty = self.ty(if_true);
        self.emit(Op::Select, ty, &[condition, if_true, if_false])
    }

    pub fn cast(&mut self, op: CastOp, value: Value, to: Type) -> Value {
        if self.ty(value) == to {
            return value;
        }
        self.emit(Op::Cast(op), to, &[value])
    }

    /// Truncates integers to `bits`, or widens them with `extension`.
    pub fn resize(&mut self, extension: CastOp, value: Value, bits: u16) -> Value {
        let from = self.ty(value);
        let narrows = from.element_bits(0) > bits;
        let op = if narrows { CastOp::Truncate } else { extension };
        self.cast(op, value, Type::int(bits).with_lanes(from.lanes))
    }

    pub fn extract(&mut self, vector: Value, lane: u16) -> Value {
        let ty = self.ty(vector);
        if !ty.is_vector() {
            return vector;
        }
        let index = self.constant(Type::I32, lane.into());
        self.emit(Op::Extract, ty.element(), &[vector, index])
    }

    /// The vector of `elements`, or the only element.
    pub fn gather(&mut self, elements: &[Value]) -> Value {
        if let [only] = elements {
            return *only;
        }
        let ty = self.ty(elements[0]).with_lanes(elements.len() as u16);
        let mut vector = self.function.leaf(Op::Undef, ty);
        for (lane, &element) in elements.iter().enumerate() {
            let index = self.constant(Type::I32, lane as u64);
            vector = self.emit(Op::Insert, ty, &[vector, element, index]);
        }
        vector
    }

    pub fn offset(&mut self, pointer: Value, bytes: Value) -> Value {
        let lanes = self.ty(pointer).lanes.max(self.ty(bytes).lanes);
        let ty = self.ty(pointer).with_lanes(lanes);
        self.emit(Op::Offset, ty, &[pointer, bytes])
    }

    /// `pointer` moved by a number of bytes that is a `word`.
    pub fn offset_by(&mut self, pointer: Value, word: Type, bytes: u64) -> Value {
        if bytes == 0 {
            return pointer;
        }
        let bytes = self.constant(word, bytes);
        self.offset(pointer, bytes)
    }

    pub fn terminate(&mut self, terminator: Terminator) {
        self.function.blocks[self.block].terminator = terminator;
    }

    pub fn branch(&mut self, condition: Value, if_true: Edge, if_false: Edge) {
        self.terminate(Terminator::Branch {
            condition,
            edges: [if_true, if_false],
            expected: None,
        });
    }
}

//! Appends instructions to a block, folding what it can on the way.

use std::ops::{Deref, DerefMut};

use super::{
    Access, BinaryOp, Block, CastOp, Edge, Function, Instruction, IntPredicate, Intrinsic,
    Location, NoWrap, Op, Pseudo, Space, Terminator, Type, Value, Variable, fold, zero_extend,
};

pub struct Builder<'a> {
    pub function: &'a mut Function,
    pub block: Block,
    pub location: Option<Location>,
}

impl Deref for Builder<'_> {
    type Target = Function;

    fn deref(&self) -> &Function {
        self.function
    }
}

impl DerefMut for Builder<'_> {
    fn deref_mut(&mut self) -> &mut Function {
        self.function
    }
}

impl<'a> Builder<'a> {
    pub fn new(function: &'a mut Function, block: Block) -> Builder<'a> {
        Builder {
            function,
            block,
            location: None,
        }
    }

    pub fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        if let Some(folded) = self.fold(&op, ty, args) {
            return folded;
        }
        let instruction = Instruction {
            op,
            ty,
            args: args.into(),
            location: self.location,
        };
        self.function.append(self.block, instruction)
    }

    /// A simpler value that equals `op` on `args`, if there is one.
    pub fn fold(&mut self, op: &Op, ty: Type, args: &[Value]) -> Option<Value> {
        fold::fold(self, op, ty, args)
    }

    pub fn pseudo(&mut self, pseudo: Pseudo, ty: Type, args: &[Value]) -> Value {
        self.emit(Op::Pseudo(pseudo), ty, args)
    }

    pub fn get(&mut self, variable: Variable, ty: Type) -> Value {
        self.pseudo(Pseudo::Get(variable), ty, &[])
    }

    pub fn set(&mut self, variable: Variable, value: Value) {
        self.pseudo(Pseudo::Set(variable), Type::VOID, &[value]);
    }

    pub fn int(&mut self, ty: Type, value: i64) -> Value {
        let bits = self.bits(ty);
        if bits > 64 && value < 0 {
            let narrow = self.int(Type::I64.with_lanes(ty.lanes), value);
            return self.cast(CastOp::SignExtend, narrow, ty);
        }
        self.leaf(Op::Constant(zero_extend(value, bits)), ty)
    }

    /// A vector of `element`s.
    pub fn ints(&mut self, element: Type, values: impl IntoIterator<Item = i64>) -> Value {
        let bits = self.bits(element);
        let lanes: Vec<u64> = (values.into_iter())
            .map(|value| zero_extend(value, bits))
            .collect();
        let ty = element.with_lanes(lanes.len() as u16);
        if lanes.iter().all(|&lane| lane == lanes[0]) {
            return self.leaf(Op::Constant(lanes[0]), ty);
        }
        self.leaf(Op::Constants(lanes.into()), ty)
    }

    pub fn word(&mut self, value: i64) -> Value {
        self.int(self.function.word, value)
    }

    pub fn truth(&mut self, value: bool) -> Value {
        self.int(Type::BOOL, value.into())
    }

    pub fn zero(&mut self, ty: Type) -> Value {
        self.leaf(Op::Constant(0), ty)
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.leaf(Op::Undef, ty)
    }

    pub fn is_true(&self, mask: Value) -> bool {
        self.integer(mask) == Some(-1)
    }

    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        let ty = self.ty(left);
        self.emit(Op::Binary(op, NoWrap::default()), ty, &[left, right])
    }

    /// An operation whose right operand is a constant.
    pub fn with(&mut self, op: BinaryOp, left: Value, right: i64) -> Value {
        let right = self.int(self.ty(left), right);
        self.binary(op, left, right)
    }

    pub fn add(&mut self, left: Value, right: Value) -> Value {
        self.binary(BinaryOp::Add, left, right)
    }

    pub fn sub(&mut self, left: Value, right: Value) -> Value {
        self.binary(BinaryOp::Sub, left, right)
    }

    pub fn mul(&mut self, left: Value, right: Value) -> Value {
        self.binary(BinaryOp::Mul, left, right)
    }

    pub fn and(&mut self, left: Value, right: Value) -> Value {
        self.binary(BinaryOp::And, left, right)
    }

    pub fn or(&mut self, left: Value, right: Value) -> Value {
        self.binary(BinaryOp::Or, left, right)
    }

    pub fn not(&mut self, value: Value) -> Value {
        self.with(BinaryOp::Xor, value, -1)
    }

    pub fn compare(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        let ty = Type::BOOL.with_lanes(self.ty(left).lanes);
        self.emit(Op::CompareInts(predicate), ty, &[left, right])
    }

    pub fn compare_with(&mut self, predicate: IntPredicate, left: Value, right: i64) -> Value {
        let right = self.int(self.ty(left), right);
        self.compare(predicate, left, right)
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.emit(
            Op::Select,
            self.ty(if_true),
            &[condition, if_true, if_false],
        )
    }

    pub fn cast(&mut self, op: CastOp, value: Value, ty: Type) -> Value {
        self.emit(Op::Cast(op), ty, &[value])
    }

    /// Truncates integers to `element`, or widens them with `extension`.
    pub fn resize(&mut self, extension: CastOp, value: Value, element: Type) -> Value {
        let from = self.ty(value);
        let widens = self.bits(element) > self.bits(from);
        let op = if widens { extension } else { CastOp::Truncate };
        self.cast(op, value, element.with_lanes(from.lanes))
    }

    /// The same bits as another type, through integers where either is a pointer.
    pub fn reinterpret(&mut self, mut value: Value, ty: Type) -> Value {
        let (from, word) = (self.ty(value), self.function.word);
        if from == ty {
            return value;
        }
        if from.is_pointer() {
            value = self.cast(CastOp::PointerToInt, value, word.with_lanes(from.lanes));
        }
        if !ty.is_pointer() {
            return self.cast(CastOp::Bits, value, ty);
        }
        let bits = self.cast(CastOp::Bits, value, word.with_lanes(ty.lanes));
        self.cast(CastOp::IntToPointer, bits, ty)
    }

    pub fn intrinsic(&mut self, intrinsic: Intrinsic, args: &[Value]) -> Value {
        self.emit(Op::Intrinsic(intrinsic), self.ty(args[0]), args)
    }

    pub fn offset(&mut self, pointer: Value, bytes: Value) -> Value {
        let lanes = self.ty(pointer).lanes.max(self.ty(bytes).lanes);
        let ty = self.ty(pointer).with_lanes(lanes);
        self.emit(Op::Offset, ty, &[pointer, bytes])
    }

    pub fn offset_by(&mut self, pointer: Value, bytes: i64) -> Value {
        let bytes = self.word(bytes);
        self.offset(pointer, bytes)
    }

    pub fn any(&mut self, mask: Value) -> Value {
        self.emit(Op::Any, Type::BOOL, &[mask])
    }

    pub fn all(&mut self, mask: Value) -> Value {
        self.emit(Op::All, Type::BOOL, &[mask])
    }

    pub fn load(&mut self, ty: Type, pointer: Value, align: u32) -> Value {
        self.emit(Op::Load(Access::aligned(align)), ty, &[pointer])
    }

    pub fn store(&mut self, pointer: Value, value: Value, align: u32) {
        let op = Op::Store(Access::aligned(align));
        self.emit(op, Type::VOID, &[pointer, value]);
    }

    /// A private variable that can hold a `ty`.
    pub fn stack(&mut self, ty: Type) -> Value {
        let size = self.bytes(ty);
        let align = size.next_power_of_two().min(64) as u32;
        let slot = self.values.push(Instruction {
            op: Op::Stack { size, align },
            ty: Type::pointer(Space::Private),
            args: Default::default(),
            location: None,
        });
        let entry = self.entry;
        self.blocks[entry].instructions.insert(0, slot);
        slot
    }

    pub fn terminate(&mut self, terminator: Terminator) {
        self.function.blocks[self.block].terminator = terminator;
    }

    pub fn jump(&mut self, to: Block, args: &[Value]) {
        let args = args.to_vec();
        self.terminate(Terminator::Jump(Edge { to, args }));
    }

    pub fn branch(&mut self, condition: Value, to: [Block; 2], expected: Option<bool>) {
        self.terminate(Terminator::Branch {
            condition,
            edges: to.map(Edge::to),
            expected,
        });
    }

    /// Carries on in a new block if `condition` holds, and goes to `otherwise` if not.
    pub fn require(&mut self, condition: Value, otherwise: Block, expected: Option<bool>) {
        let next = self.add_block();
        self.branch(condition, [next, otherwise], expected);
        self.block = next;
    }

    /// Builds `arm(true)` and `arm(false)` on the two sides of a branch, and joins their results.
    pub fn either(
        &mut self,
        condition: Value,
        expected: Option<bool>,
        mut arm: impl FnMut(&mut Self, bool) -> Vec<Value>,
    ) -> Vec<Value> {
        if let Some(known) = self.integer(condition) {
            return arm(self, known != 0);
        }
        let (sides, join) = ([self.add_block(), self.add_block()], self.add_block());
        self.branch(condition, sides, expected);
        let mut results = Vec::new();
        for (side, taken) in sides.into_iter().zip([true, false]) {
            self.block = side;
            results = arm(self, taken);
            self.jump(join, &results);
        }
        self.block = join;
        for result in &mut results {
            *result = self.function.add_parameter(join, self.ty(*result));
        }
        results
    }

    /// Builds `body` to run only if `condition` holds.
    pub fn when(&mut self, condition: Value, body: impl FnOnce(&mut Self)) {
        let join = self.add_block();
        self.require(condition, join, None);
        body(self);
        self.jump(join, &[]);
        self.block = join;
    }

    /// Builds `body` for `start`, which must be below `end`, and for each `step` after it below `end`.
    pub fn repeat<T>(
        &mut self,
        [start, end, step]: [Value; 3],
        body: impl FnOnce(&mut Self, Value) -> T,
    ) -> T {
        let second = self.add(start, step);
        let repeats = self.compare(IntPredicate::Ult, second, end);
        if self.integer(repeats) == Some(0) {
            return body(self, start);
        }
        let (header, after) = (self.add_block(), self.add_block());
        let counter = self.function.add_parameter(header, self.ty(start));
        self.jump(header, &[start]);
        self.block = header;
        let result = body(self, counter);
        let next = self.add(counter, step);
        let condition = self.compare(IntPredicate::Ult, next, end);
        let again = Edge {
            to: header,
            args: vec![next],
        };
        self.terminate(Terminator::Branch {
            condition,
            edges: [again, Edge::to(after)],
            expected: None,
        });
        self.block = after;
        result
    }
}

//! Variables and buffers, and the statements that read and write them.

use super::Generator;
use crate::case::{Atomic, Block, Buffer, Contents, Placement, Statement, Storage};
use crate::expression::{Comparison, Expression, Operation};
use crate::types::{Scalar, Space, Type};

/// A buffer in which each item owns `slots` elements: those at `first + slot * step`.
#[derive(Clone)]
pub struct Output {
    pub base: Expression,
    pub first: Expression,
    pub step: i128,
    pub slots: usize,
}

/// Integers that every item updates with the same atomic operation.
#[derive(Clone)]
pub struct Counters {
    pub base: Expression,
    pub length: usize,
    pub operation: Atomic,
    /// Where every update is tallied, if they are.
    pub tally: Option<Expression>,
}

impl Output {
    pub fn slot(&self, slot: Expression) -> Expression {
        let slot = slot.convert(self.first.ty.scalar());
        let index = match self.step {
            _ if self.slots == 1 => self.first.clone(),
            1 => self.first.clone() + slot,
            step => self.first.clone() + slot * step,
        };
        self.base.clone().index(index)
    }
}

impl Generator {
    pub(super) fn buffer(&mut self, element: Type, space: Space, restrict: bool) -> Expression {
        let buffer = Buffer {
            contents: self.pick(&[
                Contents::Small,
                Contents::Finite,
                Contents::Finite,
                Contents::Any,
            ]),
            placement: self.pick(&[Placement::Start, Placement::Middle, Placement::End]),
            restrict: restrict && self.percent(25),
        };
        self.variable(element.pointer(space), Storage::Buffer(buffer), None)
    }

    pub(super) fn declare_arguments(&mut self) {
        for _ in 0..self.random.usize(1..=3) {
            let element = self.element_type();
            let space = if self.percent(12) {
                Space::Constant
            } else {
                Space::ReadOnly
            };
            let input = self.buffer(element, space, true);
            self.scope.inputs.push(input);
        }
        for _ in 0..self.random.usize(0..=3) {
            let ty = self.element_type();
            let argument = self.argument(ty);
            // Each item has its own copy of an argument, and may change it.
            let changes = self.percent(25);
            self.bind(&argument, !changes, changes);
        }
        if self.percent(15) {
            let ty = self.element_type().array(self.random.usize(2..20));
            let leaves = self.random_leaves(&ty);
            let table = self.variable(ty, Storage::Constant, Some(leaves));
            self.bind(&table, true, false);
        }
        self.new_output(Scalar::Uint.into(), 1);
    }

    pub(super) fn new_output(&mut self, element: Type, slots: usize) -> Output {
        let aliased = !self.outputs.is_empty() && self.percent(12);
        let base = self.buffer(element, Space::Global, !aliased);
        let item = self.scope.item.clone();
        let (first, step) = match self.random.u8(..10) {
            0..3 if slots > 1 => (item, self.span as i128),
            0..8 if slots > 1 => (item * slots as i128, 1),
            _ if slots > 1 => (self.spread(item, self.span) * slots as i128, 1),
            0 if self.dimensions() == 2 => {
                let height = self.known(self.index_type, self.global_size(1) as i128);
                (self.position(0) * height + self.position(1), 1)
            }
            _ => (self.spread(item, self.span), 1),
        };
        let output = Output {
            base,
            first,
            step,
            slots,
        };
        self.outputs.push(output.clone());
        if let (true, Operation::Variable(original)) = (aliased, &output.base.operation) {
            let base = self.variable(output.base.ty.clone(), Storage::Alias(*original), None);
            self.outputs.push(Output {
                base,
                ..output.clone()
            });
        }
        output
    }

    pub(super) fn store_checksum(&mut self, block: &mut Block) {
        let place = self.outputs[0].slot(self.scope.item.like(0));
        block.push(Statement::assign(&place, self.scope.checksum.clone()));
    }

    /// Reads an input, by preference one whose elements suit `ty`.
    pub(super) fn load(&mut self, ty: &Type, uniform: bool) -> Option<Expression> {
        let suitable = self.pick_from(|scope| &scope.inputs, |input| input.ty.element() == ty);
        let input = match suitable {
            Some(input) if self.percent(70) => input,
            _ => self.pick_from(|scope| &scope.inputs, |_| true)?,
        };
        let index = self.index(uniform);
        Some(match (input.ty.element(), ty.leaves()) {
            (&Type::Number(scalar, 1), lanes @ 2..) if self.percent(60) => {
                let offset = index.convert(self.size_t);
                Expression::new(
                    Type::Number(scalar, lanes),
                    Operation::VectorAt,
                    [input, offset],
                )
            }
            _ => self.descend(input.index(index), uniform),
        })
    }

    pub(super) fn any_value(&mut self, ty: &Type) -> Expression {
        let uniform = self.percent(15);
        self.value(ty, uniform, self.depth)
    }

    pub(super) fn declaration(&mut self, block: &mut Block) -> bool {
        let (ty, uniform) = (self.number_type(), self.percent(25));
        let value = match uniform {
            true => self.value(&ty, true, self.depth),
            false => self.any_value(&ty),
        };
        let variable = self.define(value, block);
        self.bind(&variable, uniform, true);
        true
    }

    pub(super) fn assignment(&mut self, block: &mut Block) -> bool {
        let converged = self.scope.converged;
        let Some(binding) = self.pick_from(
            |scope| &scope.bindings,
            |binding| binding.writable && (converged || !binding.uniform),
        ) else {
            return self.declaration(block);
        };
        self.write(binding.place, binding.uniform, block);
        true
    }

    /// Changes `place`, or a part of it.
    pub(super) fn write(&mut self, place: Expression, uniform: bool, block: &mut Block) {
        if !place.ty.is_number() && self.percent(30) && self.copy_struct(&place, uniform, block) {
            return;
        }
        let uniform_index = uniform || self.percent(40);
        let mut place = self.descend(place, uniform_index);
        let lanes = place.ty.leaves();
        if lanes > 1 && self.percent(35) {
            let mut order: Vec<usize> = (0..lanes).collect();
            self.random.shuffle(&mut order);
            order.truncate(self.random.usize(1..=lanes.min(4)));
            place = place.swizzle(order);
        }
        let value = match uniform {
            true => self.value(&place.ty, true, self.depth),
            false => self.any_value(&place.ty),
        };
        let value = if self.percent(45) {
            place.clone() + value
        } else {
            value
        };
        block.push(Statement::assign(&place, value));
    }

    /// Copies a whole struct to `place`, if one of its type is at hand.
    fn copy_struct(&mut self, place: &Expression, uniform: bool, block: &mut Block) -> bool {
        if !matches!(place.ty, Type::Struct(..)) {
            return false;
        }
        let input = self.pick_from(
            |scope| &scope.inputs,
            |input| *input.ty.element() == place.ty,
        );
        let variable = self.pick_from(
            |scope| &scope.bindings,
            |other| other.place.ty == place.ty && (other.uniform || !uniform),
        );
        let source = match (input, variable) {
            (Some(input), _) if self.percent(60) => input.index(self.index(uniform)),
            (_, Some(variable)) => variable.place,
            _ => return false,
        };
        block.push(Statement::assign(place, source));
        true
    }

    /// Declares a private array or struct.
    pub(super) fn aggregate(&mut self, block: &mut Block) -> bool {
        let element = self.element_type();
        let length = self.pick(&[2, 3, 4, 4, 5, 8, 8, 16, 19, 40]);
        let length = length.min((120 / element.leaves()).max(2));
        let ty = match self.random.u8(..8) {
            0 | 1 => self.struct_type(),
            2 => element.array(length.min(4)).array(3),
            _ => element.array(length),
        };
        let filled = matches!(&ty, Type::Array(element, _) if element.is_number())
            && self.scope.runs * length < 30_000
            && self.percent(60);
        let initial = match self.random.bool() {
            true => vec![0; ty.leaves()],
            false => self.random_leaves(&ty),
        };
        let variable = self.variable(ty, Storage::Private, (!filled).then_some(initial));
        if filled {
            let start = Expression::literal(Scalar::Int, 0);
            let (end, step) = (start.like(length as i128), start.like(1));
            self.simple_loop([start, end, step], true, block, |this, counter, body| {
                let value = this.any_value(variable.ty.element());
                body.push(Statement::assign(&variable.clone().index(counter), value));
            });
        }
        self.bind(&variable, false, true);
        self.write(variable, false, block);
        true
    }

    /// Mixes every lane of a number into the checksum.
    pub(super) fn observe(&mut self, value: Expression, block: &mut Block) {
        let (scalar, lanes) = value.ty.number();
        let value = if lanes > 1 {
            self.define(value, block)
        } else {
            value
        };
        let mut checksum = self.scope.checksum.clone();
        for lane in 0..lanes {
            let mut bits = match lanes {
                1 => value.clone(),
                _ => value.clone().swizzle(vec![lane]),
            };
            if scalar.is_float() {
                bits = Expression::new(scalar.unsigned(), Operation::Reinterpret, [bits]);
            }
            if scalar.bits() == 64 {
                bits = bits.clone() ^ (bits >> 32);
            }
            checksum = checksum * 33 + bits;
        }
        block.push(Statement::assign(&self.scope.checksum, checksum));
    }

    pub(super) fn observation(&mut self, block: &mut Block) -> bool {
        let ty = self.number_type();
        let value = self.any_value(&ty);
        self.observe(value, block);
        true
    }

    /// Observes most of the variables from the binding `first` on, which are about to end.
    pub(super) fn observe_bindings(&mut self, first: usize, block: &mut Block) {
        for binding in self.scope.bindings.split_off(first) {
            let looks = if binding.place.ty.is_number() { 1 } else { 3 };
            for _ in 0..looks {
                if binding.writable && self.percent(85) {
                    let uniform = self.percent(40);
                    let value = self.descend(binding.place.clone(), uniform);
                    self.observe(value, block);
                }
            }
        }
    }

    /// An output other than the checksum's. It is new if there are few.
    pub(super) fn output(&mut self) -> Output {
        if self.random.usize(..4) >= self.outputs.len() - 1 {
            let (element, slots) = (self.element_type(), self.pick(&[1, 1, 1, 1, 2, 3, 4, 6, 8]));
            return self.new_output(element, slots);
        }
        self.outputs[self.random.usize(1..self.outputs.len())].clone()
    }

    pub(super) fn store(&mut self, block: &mut Block) -> bool {
        if self.scope.function.is_some() {
            return false;
        }
        let output = self.output();
        let slots = output.slots;
        match (output.base.ty.element(), self.random.u8(..5)) {
            (&Type::Number(scalar, 1), 0) if output.step == 1 && matches!(slots, 2..=4 | 8) => {
                let ty = Type::Number(scalar, slots);
                let pointer = output.base.advance(output.first);
                let operands = [pointer, Expression::literal(self.size_t, 0)];
                let place = Expression::new(ty.clone(), Operation::VectorAt, operands);
                block.push(Statement::assign(&place, self.any_value(&ty)));
            }
            (_, 1 | 2) if slots <= 4 => {
                // Interleaved stores, at times with a gap that must keep its contents.
                let gap = self.random.usize(1..3 * slots);
                for slot in (0..slots).filter(|&slot| slot != gap) {
                    let place = output.slot(Expression::literal(Scalar::Int, slot as i128));
                    self.write(place, false, block);
                }
            }
            _ => {
                let uniform = self.percent(60);
                let slot = self.index(uniform).convert(Scalar::Uint) % slots as i128;
                let place = output.slot(slot);
                self.write(place.clone(), false, block);
                if self.percent(30) {
                    self.bind(&place, false, true);
                }
            }
        }
        true
    }

    /// Reads several elements near each other, as stencils and arrays of records do.
    pub(super) fn neighbour_loads(&mut self, block: &mut Block) -> bool {
        let Some(input) = self.pick_from(|scope| &scope.inputs, |_| true) else {
            return false;
        };
        let centre = match self.random.bool() {
            true => self.coordinate().0 * self.random.i128(1..=6),
            false => self.index(false),
        };
        let centre = self.define(centre, block);
        for distance in 0..self.random.i128(2..=5) {
            if self.percent(85) {
                let element = input.clone().index(centre.clone() + distance);
                let value = self.descend(element, true);
                self.observe(value, block);
            }
        }
        true
    }

    /// Reads at an unsigned index that has wrapped round in the items which the guard turns away.
    pub(super) fn guarded_load(&mut self, block: &mut Block) -> bool {
        let Some(input) = self.pick_from(|scope| &scope.inputs, |_| true) else {
            return false;
        };
        let (id, values) = self.coordinate();
        let scalar = self.pick(&[Scalar::Uint, Scalar::Uint, self.size_t]);
        let id = id.convert(scalar);
        let edge = self.known_in(&id, values.start..values.end.min(values.start + 40));
        let (index, guard) = match self.random.u8(..3) {
            0 => (
                edge.clone() - id.clone(),
                id.compare(Comparison::LessOrEqual, edge),
            ),
            1 => (
                id.clone() - edge.clone(),
                id.compare(Comparison::GreaterOrEqual, edge),
            ),
            _ => {
                let count = self.known_in(&id, 1..values.end + 1);
                (id.clone() - edge.clone(), (id - edge).less(count))
            }
        };
        let value = self.descend(input.index(index), true);
        if self.percent(40) {
            let zero = value.like(0);
            self.observe(guard.choose(value, zero), block);
        } else {
            let then = self.nested(|this, then| this.observe(value, then));
            block.push(Statement::when(guard, then));
        }
        true
    }

    /// Adds an input that is one of two pointers.
    pub(super) fn chosen_pointer(&mut self, block: &mut Block) -> bool {
        let Some(first) = self.pick_from(|scope| &scope.inputs, |_| true) else {
            return false;
        };
        let second = match &first.ty {
            Type::Pointer(space, element) if self.scope.function.is_none() && self.percent(50) => {
                self.buffer((**element).clone(), *space, true)
            }
            _ => first.clone().advance(self.uniform_index()),
        };
        let uniform = self.percent(40);
        let pointer = self.condition(uniform, 1).choose(first, second);
        let pointer = self.define(pointer, block);
        let element = pointer.clone().index(self.index(false));
        let value = self.descend(element, false);
        self.observe(value, block);
        if uniform {
            self.scope.inputs.push(pointer);
        }
        true
    }

    pub(super) fn atomic_operation(&mut self) -> Atomic {
        use Atomic::{Add, And, Max, Min, Or, Sub, Xor};
        self.pick(&[Add, Add, Add, Sub, Min, Max, And, Or, Xor])
    }

    pub(super) fn tally(&mut self) -> Option<Expression> {
        (self.scope.function.is_none() && self.percent(40)).then(|| {
            let tally = self.buffer(Scalar::Uint.into(), Space::Global, true);
            tally.index(Expression::literal(Scalar::Int, 0))
        })
    }

    pub(super) fn atomic(&mut self, block: &mut Block) -> bool {
        let in_kernel = self.scope.function.is_none();
        if self.scope.atomics.is_empty() && in_kernel {
            let scalar = self.pick(&[Scalar::Int, Scalar::Uint]);
            let counters = Counters {
                base: self.buffer(scalar.into(), Space::Global, true),
                length: self.pick(&[1, 2, 7, 16, 200]),
                operation: self.atomic_operation(),
                tally: self.tally(),
            };
            self.scope.atomics.push(counters);
        }
        let Some(counters) = self.pick_from(|scope| &scope.atomics, |_| true) else {
            return false;
        };
        let uniform = self.percent(40);
        let index = self.index(uniform).convert(Scalar::Uint) % counters.length as i128;
        let place = counters.base.index(index);
        let value = if self.percent(30) {
            place.like(1)
        } else {
            self.any_value(&place.ty)
        };
        block.push(Statement::Atomic {
            operation: counters.operation,
            place,
            value,
            tally: counters.tally,
        });
        true
    }

    /// Has any number of items store one value to the same places.
    pub(super) fn raise_flag(&mut self, block: &mut Block) -> bool {
        if self.scope.function.is_some() {
            return false;
        }
        let scalar = self.pick(&[Scalar::Uchar, Scalar::Int, Scalar::Long]);
        let flags = self.buffer(scalar.into(), Space::Global, true);
        let uniform = self.percent(60);
        let place = flags.index(self.index(uniform));
        let raise = Statement::assign(&place, self.known(scalar, 99));
        block.push(Statement::when(self.condition(false, 1), [raise]));
        true
    }
}

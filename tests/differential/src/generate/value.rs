//! Types, and expressions that compute numbers.

use fastrand::Rng;

use super::Generator;
use crate::case::{Contents, Storage};
use crate::data::random_leaf;
use crate::expression::{Builtin, Comparison, Expression, Operation, Operator, Query};
use crate::types::{Scalar, Type};

const SCALARS: &[Scalar] = {
    use Scalar::{Char, Double, Float, Int, Long, Short, Uchar, Uint, Ulong, Ushort};
    &[
        Char, Uchar, Uchar, Short, Ushort, Int, Int, Uint, Uint, Long, Ulong, Float, Float, Float,
        Double,
    ]
};

const INTEGER_OPERATORS: &[Operator] = {
    use Operator::{Add, BitAnd, BitOr, BitXor, Multiply, ShiftLeft, ShiftRight, Subtract};
    &[
        Add, Add, Subtract, Multiply, BitAnd, BitOr, BitXor, ShiftLeft, ShiftRight,
    ]
};

const INTEGER_BUILTINS: &[Builtin] = {
    use Builtin::*;
    &[
        Abs, AbsDiff, AddSat, Bitselect, Clz, Hadd, Max, Max, Min, Min, MulHi, Popcount, Rhadd,
        Rotate, SubSat,
    ]
};

const FLOAT_BUILTINS: &[Builtin] = {
    use Builtin::{Ceil, Copysign, Fabs, Floor, Fma, Fmax, Fmin, Rint, Trunc};
    &[Ceil, Copysign, Fabs, Floor, Fma, Fmax, Fmin, Rint, Trunc]
};

/// The few types of number that one kernel computes with.
pub fn random_palette(random: &mut Rng) -> Vec<Type> {
    let has_vectors = random.u8(..5) < 2;
    let count = random.usize(1..=4);
    let mut number = |_| {
        let lanes = match has_vectors && random.bool() {
            true => [2, 2, 3, 3, 4, 4, 4, 4, 8, 16][random.usize(..10)],
            false => 1,
        };
        Type::Number(SCALARS[random.usize(..SCALARS.len())], lanes)
    };
    (0..count).map(&mut number).collect()
}

impl Generator {
    pub(super) fn number_type(&mut self) -> Type {
        self.palette[self.random.usize(..self.palette.len())].clone()
    }

    /// A struct of numbers and short arrays. One kernel has few, so that they meet in copies.
    pub(super) fn struct_type(&mut self) -> Type {
        if !self.case.structs.is_empty() && self.percent(75) {
            return self.case.structs[self.random.usize(..self.case.structs.len())].clone();
        }
        let field = |this: &mut Self| match (this.random.u8(..6), this.case.structs.first()) {
            (0, Some(inner)) => inner.clone(),
            (1 | 2, _) => Type::from(this.pick(SCALARS)),
            (3, _) => Type::from(this.pick(SCALARS)).array(this.random.usize(2..5)),
            _ => this.number_type(),
        };
        let fields = (0..self.random.usize(1..5)).map(|_| field(self)).collect();
        let ty = Type::Struct(self.case.structs.len(), fields);
        self.case.structs.push(ty.clone());
        ty
    }

    pub(super) fn element_type(&mut self) -> Type {
        if self.percent(12) {
            self.struct_type()
        } else {
            self.number_type()
        }
    }

    pub(super) fn random_leaves(&mut self, ty: &Type) -> Vec<u64> {
        let leaf = |(_, scalar)| random_leaf(&mut self.random, scalar, Contents::Finite);
        ty.layout().into_iter().map(leaf).collect()
    }

    pub(super) fn argument(&mut self, ty: Type) -> Expression {
        let leaves = self.random_leaves(&ty);
        self.variable(ty, Storage::Parameter, Some(leaves))
    }

    /// Picks elements and fields of `place` until a number is left.
    pub(super) fn descend(&mut self, place: Expression, uniform: bool) -> Expression {
        let inner = match &place.ty {
            Type::Array(_, length) => {
                let index = self.bounded_index(*length, uniform);
                place.index(index)
            }
            Type::Struct(_, fields) => {
                let field = self.random.usize(..fields.len());
                Expression::new(fields[field].clone(), Operation::Field(field), [place])
            }
            _ => return place,
        };
        self.descend(inner, uniform)
    }

    /// A number of type `ty`, from at most `depth` levels of operations.
    pub(super) fn value(&mut self, ty: &Type, uniform: bool, depth: usize) -> Expression {
        if depth == 0 || self.percent(15) {
            return self.source(ty, uniform);
        }
        let (scalar, lanes) = ty.number();
        let operand = |this: &mut Self| {
            let uniform = uniform || this.percent(15);
            this.value(ty, uniform, depth - 1)
        };
        match self.random.u8(..20) {
            0 | 1 => {
                let uniform_choice = uniform || self.percent(25);
                let condition = self.condition(uniform_choice, depth - 1);
                condition.choose(operand(self), operand(self))
            }
            2 => {
                let other = self.number_type();
                let value = self.value(&other, uniform, depth - 1);
                self.adapt(value, ty)
            }
            3 if lanes > 1 => {
                let mask = operand(self).compare(self.comparison(), operand(self));
                Expression::builtin(Builtin::Select, [operand(self), operand(self), mask])
            }
            3 if !scalar.is_float() => {
                let condition = self.condition(uniform, depth - 1);
                let zero = condition.like(0);
                condition
                    .compare(Comparison::NotEqual, zero)
                    .convert(scalar)
            }
            4 if lanes > 1 => {
                let split = if lanes % 2 == 0 { lanes / 2 } else { 1 };
                let parts = [split, lanes - split]
                    .map(|lanes| self.value(&Type::Number(scalar, lanes), uniform, depth - 1));
                Expression::new(ty.clone(), Operation::Compose, parts)
            }
            5..8 => {
                let builtin = self.random_builtin(scalar);
                let operands: Vec<_> = (0..builtin.arity()).map(|_| operand(self)).collect();
                Expression::builtin(builtin, operands)
            }
            8..10 if scalar != Scalar::Float => {
                let dividend = operand(self);
                self.division(dividend, uniform, depth - 1)
            }
            _ if scalar.is_float() => {
                let operator = self.pick(&[Operator::Add, Operator::Subtract, Operator::Multiply]);
                operand(self).operator(operator, operand(self))
            }
            _ => {
                let operator = self.pick(INTEGER_OPERATORS);
                operand(self).operator(operator, operand(self))
            }
        }
    }

    fn random_builtin(&mut self, scalar: Scalar) -> Builtin {
        match scalar {
            Scalar::Double if self.percent(10) => Builtin::Sqrt,
            Scalar::Float | Scalar::Double => self.pick(FLOAT_BUILTINS),
            Scalar::Int | Scalar::Uint if self.percent(5) => Builtin::Mad24,
            _ => self.pick(INTEGER_BUILTINS),
        }
    }

    fn division(&mut self, dividend: Expression, uniform: bool, depth: usize) -> Expression {
        let ty = dividend.ty.clone();
        let uniform_divisor = uniform || self.percent(55);
        let divisor = self.value(&ty, uniform_divisor, depth);
        if ty.scalar().is_float() {
            return dividend / divisor;
        }
        let operator = self.pick(&[Operator::Divide, Operator::Remainder]);
        match self.random.u8(..4) {
            0 => dividend.operator(operator, divisor | 1),
            1 => dividend.operator(operator, (divisor & 15) + 1),
            2 if ty.leaves() == 1 => {
                let quotient = dividend.clone().operator(operator, divisor.clone());
                divisor.choose(quotient, dividend)
            }
            _ => dividend.operator(operator, divisor),
        }
    }

    /// A number that takes no arithmetic: a variable, a load, an id or a literal.
    fn source(&mut self, ty: &Type, uniform: bool) -> Expression {
        let found = match self.random.u8(..20) {
            0..9 => self.bound_value(ty, uniform),
            9..14 => self.load(ty, uniform),
            14 | 15 => self.shared_load(uniform),
            16 if uniform => Some(self.uniform_query()),
            16 => Some(self.coordinate().0),
            17 => (self.pick_from(
                |scope| &scope.counters,
                |counter| counter.uniform || !uniform,
            ))
            .map(|counter| counter.place),
            _ => None,
        };
        match found {
            Some(value) => self.adapt(value, ty),
            None if !uniform && self.percent(40) => self.adapt(self.scope.item.clone(), ty),
            None => Expression::new(ty.clone(), Operation::Constant(self.random_leaves(ty)), []),
        }
    }

    fn uniform_query(&mut self) -> Expression {
        let query = match self.uses_groups {
            true => self.pick(&[Query::GroupId, Query::LocalSize, Query::NumGroups]),
            false => self.pick(&[Query::GlobalSize, Query::GlobalOffset]),
        };
        let dimension = self.dimension();
        self.query(query, dimension)
    }

    fn bound_value(&mut self, ty: &Type, uniform: bool) -> Option<Expression> {
        let exact = self.percent(50);
        let binding = self.pick_from(
            |scope| &scope.bindings,
            |binding| {
                let fits = binding.place.ty == *ty || !binding.place.ty.is_number();
                (binding.uniform || !uniform) && (fits || !exact)
            },
        )?;
        let uniform_index = uniform || self.percent(40);
        Some(self.descend(binding.place, uniform_index))
    }

    fn shared_load(&mut self, uniform: bool) -> Option<Expression> {
        let array = self.pick_from(|scope| &scope.shared, |_| true)?;
        let index = self.bounded_index(array.length, uniform);
        Some(self.descend(array.base.index(index), uniform))
    }

    /// Turns one number into another type, by picking or repeating lanes and converting them.
    pub(super) fn adapt(&mut self, mut value: Expression, ty: &Type) -> Expression {
        let ((from, had), (to, lanes)) = (value.ty.number(), ty.number());
        let same_size = from.bytes() * had == to.bytes() * lanes && had != 3 && lanes != 3;
        if same_size && value.ty != *ty && !to.is_float() && !from.is_size() && self.percent(30) {
            return Expression::new(ty.clone(), Operation::Reinterpret, [value]);
        }
        if had > 1 && (had != lanes || self.percent(30)) {
            value = value.swizzle((0..lanes).map(|_| self.random.usize(..had)).collect());
        }
        if from != to && !to.is_float() && (from.is_float() || self.percent(15)) {
            let converted = Type::Number(to, value.ty.leaves());
            value = Expression::new(converted, Operation::Saturate, [value]);
        }
        value = value.convert(to);
        if value.ty == *ty {
            value
        } else {
            Expression::new(ty.clone(), Operation::Compose, [value])
        }
    }

    /// An integer that is true when it is not 0.
    pub(super) fn condition(&mut self, uniform: bool, depth: usize) -> Expression {
        let part = |this: &mut Self| {
            let uniform = uniform || this.percent(25);
            this.condition(uniform, depth - 1)
        };
        match self.random.u8(..16) {
            0 | 1 if depth > 0 => part(self).and(part(self)),
            2 if depth > 0 => part(self).or(part(self)),
            3 if depth > 0 => !part(self),
            4..9 if !uniform => self.guard(),
            4..9 => {
                let index = self.uniform_index();
                let bound = self.known_in(&index, 0..6);
                index.compare(self.comparison(), bound)
            }
            9 | 10 => {
                let bit = 1 << self.random.u8(..4);
                self.value(&Scalar::Uint.into(), uniform, depth) & bit
            }
            _ => self.data_comparison(uniform, depth),
        }
    }

    fn data_comparison(&mut self, uniform: bool, depth: usize) -> Expression {
        let ty = self.number_type();
        let left = self.value(&ty, uniform, depth);
        let uniform_right = uniform || self.percent(40);
        let right = self.value(&ty, uniform_right, 0);
        let outcome = left.compare(self.comparison(), right);
        if ty.leaves() == 1 {
            return outcome;
        }
        let reduction = self.pick(&[Operation::Any, Operation::All]);
        Expression::new(Scalar::Int, reduction, [outcome])
    }
}

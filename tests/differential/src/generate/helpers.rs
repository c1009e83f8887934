//! Functions that the kernel calls, with values, structs and pointers into each address space.

use super::{Exit, Generator, Scope, SharedArray};
use crate::case::{Block, Helper, Statement, Storage};
use crate::expression::{Expression, Operation};
use crate::types::{Scalar, Space, Type};

/// What a helper may do with an argument.
#[derive(Clone, Copy)]
enum Role {
    Value {
        uniform: bool,
    },
    Input,
    /// A pointer to this many elements that belong to the item.
    Own(usize),
    /// A pointer to a local array of this length.
    Shared(usize),
}

fn first_address(base: Expression, space: Space) -> Expression {
    base.index(Expression::literal(Scalar::Int, 0))
        .address(space)
}

impl Generator {
    /// Writes a helper and calls it, at times twice.
    pub(super) fn call(&mut self, block: &mut Block) -> bool {
        if !self.may_loop(2) {
            return false;
        }
        let count = self.random.usize(1..=4);
        let (mut arguments, roles): (Vec<_>, Vec<_>) =
            (0..count).map(|_| self.call_argument()).unzip();
        let helper = self.helper(&arguments, &roles);
        let result = self.case.helpers[helper].result.clone();
        for _ in 0..self.pick(&[1, 1, 2]) {
            let place = self.variable(result.clone(), Storage::Private, None);
            block.push(Statement::Call {
                place: place.clone(),
                helper,
                arguments: arguments.clone(),
            });
            self.bind(&place, false, true);
            for (argument, role) in arguments.iter_mut().zip(&roles) {
                if let (Role::Value { uniform }, true) = (role, argument.ty.is_number()) {
                    *argument = self.value(&argument.ty, *uniform, 1);
                }
            }
        }
        true
    }

    fn call_argument(&mut self) -> (Expression, Role) {
        let input = self.pick_from(|scope| &scope.inputs, |_| true);
        let shared = self.pick_from(|scope| &scope.shared, |_| true);
        let variable = self.pick_from(
            |scope| &scope.bindings,
            |binding| {
                let is_private = matches!(binding.place.operation, Operation::Variable(_));
                is_private && binding.writable && !binding.uniform
            },
        );
        match (
            self.random.u8(..10),
            input,
            shared,
            variable.map(|binding| binding.place),
        ) {
            (0 | 1, Some(input), _, _) => (input, Role::Input),
            (2 | 3, _, Some(array), _) => (
                first_address(array.base, Space::Local),
                Role::Shared(array.length),
            ),
            (4 | 5, _, _, Some(place)) => match &place.ty {
                Type::Array(element, _) if matches!(**element, Type::Array(..)) => {
                    self.call_argument()
                }
                &Type::Array(_, length) => {
                    (first_address(place, Space::Private), Role::Own(length))
                }
                Type::Struct(..) if self.percent(50) => (place, Role::Value { uniform: false }),
                _ => (place.address(Space::Private), Role::Own(1)),
            },
            (6, ..) if self.scope.function.is_none() => {
                let output = self.output();
                let length = if output.step == 1 { output.slots } else { 1 };
                (output.base.advance(output.first), Role::Own(length))
            }
            _ => {
                let (ty, uniform) = (self.number_type(), self.percent(30));
                (self.value(&ty, uniform, 1), Role::Value { uniform })
            }
        }
    }

    fn helper(&mut self, arguments: &[Expression], roles: &[Role]) -> usize {
        let index = self.case.helpers.len();
        let helper = Helper {
            parameters: Vec::new(),
            result: self.number_type(),
            noinline: self.percent(15),
            body: Block::new(),
        };
        self.case.helpers.push(helper);
        let mut scope = Scope::new(Some(index), self.scope.runs * 2);
        scope.depth = self.scope.depth + 1;
        if !self.may_barrier() || self.percent(30) {
            scope.may_return = Exit::Anybody;
        }
        self.case.helpers[index].body = self.in_scope(scope, |this| {
            let mut body = Block::new();
            this.open_function(&mut body);
            for (argument, &role) in arguments.iter().zip(roles) {
                this.case.helpers[index]
                    .parameters
                    .push(this.case.variables.len());
                let parameter = this.variable(argument.ty.clone(), Storage::Parameter, None);
                this.bind_parameter(parameter, role, &mut body);
            }
            this.statements(&mut body);
            this.body(&mut body);
            this.return_value(&mut body);
            body
        });
        index
    }

    fn bind_parameter(&mut self, parameter: Expression, role: Role, block: &mut Block) {
        match role {
            Role::Value { uniform } => self.bind(&parameter, uniform, true),
            Role::Input => self.scope.inputs.push(parameter),
            Role::Own(length) => {
                let uniform = self.percent(50);
                let index = self.index(uniform).convert(Scalar::Uint) % length as i128;
                let index = self.define(index, block);
                let place = parameter.index(index);
                self.bind(&place, false, true);
                self.write(place, false, block);
            }
            Role::Shared(length) => self.scope.shared.push(SharedArray {
                base: parameter,
                length,
            }),
        }
    }

    pub(super) fn return_value(&mut self, block: &mut Block) {
        let helper = self.scope.function.expect("the scope is in a helper");
        let ty = self.case.helpers[helper].result.clone();
        let checksum = self.scope.checksum.clone();
        let digest = checksum.clone() ^ (checksum >> 13);
        let value = self.adapt(digest, &ty) + self.any_value(&ty);
        block.push(Statement::Return(Some(value)));
    }
}

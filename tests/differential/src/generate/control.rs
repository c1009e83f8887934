//! Branches, switches and jumps.

use super::{Exit, Generator};
use crate::case::{Block, Statement};
use crate::expression::Expression;
use crate::types::Scalar;

impl Generator {
    /// A block that only some of the group enters, unless the way there was `uniform`.
    fn arm(&mut self, uniform: bool) -> Block {
        self.nested(|this, block| {
            this.scope.converged &= uniform;
            this.body(block);
        })
    }

    pub(super) fn branch(&mut self, block: &mut Block) -> bool {
        if !self.may_nest() {
            return false;
        }
        let uniform = self.percent(35);
        block.push(Statement::If {
            condition: self.condition(uniform, self.depth - 1),
            then: self.arm(uniform),
            otherwise: if self.percent(45) {
                self.arm(uniform)
            } else {
                Block::new()
            },
        });
        true
    }

    pub(super) fn switch(&mut self, block: &mut Block) -> bool {
        if !self.may_nest() {
            return false;
        }
        let uniform = self.percent(35);
        let value = self.value(&Scalar::Uint.into(), uniform, 1) % self.random.i128(3..9);
        let mut labels: Vec<_> = (0..6).map(Some).chain([None]).collect();
        self.random.shuffle(&mut labels);
        labels.truncate(self.random.usize(2..=5));
        let arm = |label| {
            let mut body = self.nested(|this, body| {
                this.scope.converged &= uniform;
                this.scope.may_break = if this.may_barrier() {
                    Exit::Together
                } else {
                    Exit::Anybody
                };
                this.body(body);
            });
            if self.percent(75) {
                body.push(Statement::Break);
            }
            (label, body)
        };
        let arms = labels.into_iter().map(arm).collect();
        block.push(Statement::Switch { value, arms });
        true
    }

    /// A `break`, `continue`, `return` or `goto` under a condition.
    pub(super) fn exit(&mut self, block: &mut Block) -> bool {
        let escape = self.pick_from(|scope| &scope.escapes, |_| true);
        let (who, jump) = match (self.random.u8(..8), escape) {
            (0..4, Some(label)) => (Exit::Anybody, Statement::Goto(label)),
            (0..4, None) => (self.scope.may_break, Statement::Break),
            (4..7, _) => (self.scope.may_continue, Statement::Continue),
            _ => (self.scope.may_return, Statement::Return(None)),
        };
        let uniform = match who {
            Exit::Together if self.scope.converged => true,
            Exit::Anybody => self.percent(20),
            _ => return false,
        };
        let mut condition = self.condition(uniform, 1);
        if matches!(jump, Statement::Return(_)) {
            // Few should leave, or little else would be tested.
            condition = condition.and(self.condition(uniform, 0));
        }
        let then = self.nested(|this, then| {
            this.scope.converged &= uniform;
            if this.percent(50) {
                this.assignment(then);
            }
            match jump {
                Statement::Return(_) => this.leave_function(then),
                jump => then.push(jump),
            }
        });
        block.push(Statement::when(condition, then));
        true
    }

    fn leave_function(&mut self, block: &mut Block) {
        if self.scope.function.is_some() {
            return self.return_value(block);
        }
        if self.percent(70) {
            self.store_checksum(block);
        }
        block.push(Statement::Return(None));
    }

    /// Statements from any depth of which an item may jump to their end.
    pub(super) fn escapable_block(&mut self, block: &mut Block) -> bool {
        if !self.may_nest() {
            return false;
        }
        let label = self.label();
        block.extend(self.nested(|this, inner| {
            this.scope.converged = false;
            this.scope.escapes.push(label);
            this.counted_loop(inner);
            this.exit(inner);
            this.body(inner);
        }));
        block.push(Statement::Label(label));
        true
    }

    /// A loop with two entries. It is kept rare, because a kernel with one stays scalar and so
    /// tests nothing else of the vectoriser.
    pub(super) fn irreducible_loop(&mut self, block: &mut Block) -> bool {
        if !self.may_loop(4) || self.percent(70) {
            return false;
        }
        let (first, second) = (self.label(), self.label());
        let rounds = self.define(Expression::literal(Scalar::Int, 0), block);
        let uniform = self.percent(25);
        block.push(Statement::when(
            self.condition(uniform, 1),
            [Statement::Goto(second)],
        ));
        for label in [first, second] {
            block.push(Statement::Label(label));
            block.extend(self.nested(|this, half| {
                this.scope.converged = false;
                this.scope.runs *= 4;
                this.body(half);
            }));
        }
        block.push(Statement::assign(&rounds, rounds.clone() + 1));
        let again = rounds.clone().less(self.known_in(&rounds, 2..5));
        let again = again.and(self.condition(uniform, 1));
        block.push(Statement::when(again, [Statement::Goto(first)]));
        true
    }
}

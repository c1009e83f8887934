//! Loops, with trip counts that a group shares and that it does not.

use super::{Binding, Exit, Generator};
use crate::case::{Block, Statement};
use crate::expression::{Comparison, Expression};
use crate::types::{Scalar, Space};

/// Code is not put where it would run more often than this.
const RUN_LIMIT: usize = 24_000;

impl Generator {
    pub(super) fn may_loop(&self, trips: usize) -> bool {
        self.may_nest() && self.scope.runs * trips <= RUN_LIMIT
    }

    /// The body of a loop. If it is `converged`, the group goes round and leaves together.
    pub(super) fn loop_body(
        &mut self,
        counter: Binding,
        trips: usize,
        converged: bool,
        fill: impl FnOnce(&mut Self, &mut Block),
    ) -> Block {
        self.nested(|this, body| {
            let exit = if converged {
                Exit::Together
            } else {
                Exit::Anybody
            };
            this.scope.converged &= converged;
            (this.scope.may_break, this.scope.may_continue) = (exit, exit);
            this.scope.runs *= trips;
            this.scope.counters.push(counter);
            fill(this, body);
        })
    }

    /// `for (i = start; i < end; i += step)`, where only `uniform` bounds allow barriers.
    pub(super) fn simple_loop(
        &mut self,
        [start, end, step]: [Expression; 3],
        uniform: bool,
        block: &mut Block,
        fill: impl FnOnce(&mut Self, Expression, &mut Block),
    ) {
        let counter = self.define(start, block);
        let binding = counter_binding(&counter, uniform);
        let body = self.loop_body(binding, 3, uniform, |this, body| {
            fill(this, counter.clone(), body)
        });
        block.push(Statement::For {
            condition: counter.clone().less(end),
            step: vec![Statement::assign(&counter, counter.clone() + step)],
            body,
        });
    }

    /// A number from 0 to `most` that differs between items.
    fn varying_count(&mut self, most: usize) -> Expression {
        let seed = match self.random.bool() {
            true => self.coordinate().0.convert(Scalar::Uint),
            false => self.value(&Scalar::Uint.into(), false, 1),
        };
        seed % (most as i128 + 1)
    }

    pub(super) fn counted_loop(&mut self, block: &mut Block) -> bool {
        let trips = self.pick(&[1, 2, 3, 3, 4, 4, 5, 8, 9, 17]);
        if !self.may_loop(trips) {
            return false;
        }
        let scalar = self.pick(&[
            self.index_type,
            Scalar::Int,
            Scalar::Int,
            Scalar::Uint,
            Scalar::Uchar,
        ]);
        let (uniform_count, uniform_start) = (self.percent(60), self.percent(80));
        let count = match self.pick_from(|scope| &scope.counters, |outer| outer.uniform) {
            _ if !uniform_count => self.varying_count(trips),
            Some(outer) if self.percent(20) => outer.place & 7,
            _ if self.percent(5) => self.known(scalar, 0),
            _ => self.known(scalar, trips as i128),
        };
        let count = self.define(count.convert(scalar), block);
        let low = match uniform_start {
            true => count.like(self.pick(&[0, 0, 0, 1, 5])),
            false => self.coordinate().0.convert(scalar),
        };
        let style = self.random.u8(..8);
        let start = match style {
            0 => low.clone() + count.clone(),
            1 => count.like(1),
            2 => count.like(1) << (count.clone() & 7),
            _ => low.clone(),
        };
        let counter = self.define(start, block);
        let i = || counter.clone();
        let (condition, next) = match style {
            0 => (low.less(i()), i() - 1),
            1 => (i().less(count * 3), i() * 2),
            2 => (i().like(0).less(i()), i() >> 1),
            3 => (i().compare(Comparison::NotEqual, low + count), i() + 1),
            4 => (i().compare(Comparison::LessOrEqual, low + count), i() + 2),
            _ => (i().less(low + count), i() + 1),
        };
        let uniform = uniform_start && (uniform_count || !matches!(style, 0 | 2));
        let converged = uniform && uniform_count && self.percent(70);
        let body = self.loop_body(
            counter_binding(&counter, uniform),
            trips,
            converged,
            Self::body,
        );
        block.push(Statement::For {
            condition,
            step: vec![Statement::assign(&counter, next)],
            body,
        });
        // Items that left at different times hold different counts.
        if self.percent(35) {
            self.bind(&counter, false, true);
        }
        true
    }

    /// A loop that runs while its own results say so.
    pub(super) fn data_loop(&mut self, block: &mut Block) -> bool {
        let trips = self.random.usize(2..8);
        if !self.may_loop(trips) {
            return false;
        }
        let counter = self.define(Expression::literal(Scalar::Int, 0), block);
        let has_time = counter.clone().less(self.known(Scalar::Int, trips as i128));
        let converged = self.percent(25);
        let mut goes_on = has_time.clone();
        let body = self.loop_body(
            counter_binding(&counter, true),
            trips,
            converged,
            |this, body| {
                goes_on = match this.random.bool() {
                    true => this.condition(converged, 1).and(has_time),
                    false => has_time.and(
                        this.condition(converged, 1)
                            .or(this.condition(converged, 0)),
                    ),
                };
                body.push(Statement::assign(&counter, counter.clone() + 1));
                this.body(body);
            },
        );
        block.push(match self.random.u8(..3) {
            0 => Statement::DoWhile {
                body,
                condition: goes_on,
            },
            1 => Statement::For {
                condition: goes_on,
                step: Block::new(),
                body,
            },
            _ => Statement::For {
                condition: counter.like(1),
                step: Block::new(),
                body: [Statement::when(!goes_on, [Statement::Break])]
                    .into_iter()
                    .chain(body)
                    .collect(),
            },
        });
        self.bind(&counter, false, true);
        true
    }

    /// `for (i = id; i < n; i += size)`, with a store to the element `i`.
    pub(super) fn grid_stride_loop(&mut self, block: &mut Block) -> bool {
        if !self.may_loop(3) || self.scope.function.is_some() {
            return false;
        }
        let (item, span) = (self.scope.item.clone(), self.span as i128);
        let element = self.element_type();
        let output = self.buffer(element, Space::Global, true);
        let bounds = [
            item.clone(),
            self.known_in(&item, span / 2..3 * span + 2),
            self.known(self.index_type, span),
        ];
        self.simple_loop(bounds, false, block, |this, counter, body| {
            if let Some(input) = this.pick_from(|scope| &scope.inputs, |_| true) {
                this.bind(&input.index(counter.clone()), false, false);
            }
            this.body(body);
            this.write(output.index(counter), false, body);
        });
        true
    }

    /// A loop that advances a pointer, over an input or over the item's own part of an output.
    pub(super) fn pointer_loop(&mut self, block: &mut Block) -> bool {
        let trips = self.random.usize(2..6);
        let Some(input) = self.pick_from(|scope| &scope.inputs, |_| true) else {
            return false;
        };
        if !self.may_loop(trips) {
            return false;
        }
        let writes = self.scope.function.is_none() && self.percent(35);
        let uniform = !writes && self.percent(25);
        let (start, stride) = if writes {
            let element = self.number_type();
            let output = self.new_output(element, trips);
            (output.base.advance(output.first), output.step)
        } else {
            (
                input.advance(self.index(uniform)),
                self.pick(&[1, 1, 2, 3, 64]),
            )
        };
        let pointer = self.define(start, block);
        let stride = self.known(Scalar::Int, stride);
        let count = match self.random.bool() {
            true => self.varying_count(trips).convert(Scalar::Int),
            false => self.known(Scalar::Int, trips as i128),
        };
        let end = self.define(pointer.clone().advance(count * stride.clone()), block);
        let counter = self.define(Expression::literal(Scalar::Int, 0), block);
        let element = pointer.clone().index(counter.like(0));
        let body = self.loop_body(
            counter_binding(&counter, true),
            trips,
            false,
            |this, body| {
                this.bind(&element, uniform, writes);
                this.body(body);
                if writes {
                    this.write(element, false, body);
                } else {
                    let value = this.descend(element, false);
                    this.observe(value, body);
                }
            },
        );
        let comparison = self.pick(&[Comparison::Less, Comparison::NotEqual]);
        block.push(Statement::For {
            condition: pointer.clone().compare(comparison, end),
            step: vec![
                Statement::assign(&pointer, pointer.clone().advance(stride)),
                Statement::assign(&counter, counter.clone() + 1),
            ],
            body,
        });
        true
    }

    /// A loop whose first rounds everyone takes, with barriers, and whose later rounds only some do.
    pub(super) fn uneven_barrier_loop(&mut self, block: &mut Block) -> bool {
        if !self.may_barrier() || !self.may_loop(6) {
            return false;
        }
        let start = Expression::literal(Scalar::Uint, 0);
        let common = self.known_in(&start, 1..4);
        let extra = self.varying_count(3);
        let end = self.define(common.clone() + extra, block);
        let bounds = [start.clone(), end, start.like(1)];
        self.simple_loop(bounds, true, block, |this, counter, body| {
            (this.scope.may_break, this.scope.may_continue) = (Exit::Nobody, Exit::Nobody);
            let together = this.nested(|this, together| {
                if !this.exchange(together) {
                    this.lone_barrier(together);
                }
            });
            body.push(Statement::when(counter.less(common), together));
            this.scope.converged = false;
            this.body(body);
        });
        true
    }
}

pub(super) fn counter_binding(counter: &Expression, uniform: bool) -> Binding {
    Binding {
        place: counter.clone(),
        uniform,
        writable: false,
    }
}

//! Barriers, and the ways in which the items of a group pass values to each other.
//!
//! A local array may be read anywhere, except inside a section between two barriers that writes it.

use super::loops::counter_binding;
use super::memory::Counters;
use super::{Exit, Generator, SharedArray};
use crate::case::{Block, Statement, Storage};
use crate::expression::{Comparison, Expression, Query};
use crate::types::{Scalar, Space, Type};

/// One local array takes at most this many bytes, unless an element per item needs more.
const ARRAY_BYTES: usize = 8192;

impl Generator {
    pub(super) fn may_barrier(&self) -> bool {
        self.uses_barriers && self.scope.converged && self.scope.may_return != Exit::Anybody
    }

    fn barrier(&mut self) -> Statement {
        let orders_global = self.percent(15);
        Statement::Barrier { orders_global }
    }

    pub(super) fn lone_barrier(&mut self, block: &mut Block) -> bool {
        let possible = self.may_barrier();
        if possible {
            block.push(self.barrier());
        }
        possible
    }

    /// Declares and fills the kernel's local memory.
    pub(super) fn declare_shared(&mut self, block: &mut Block) {
        let items = self.group_items();
        let mut arrays = Vec::new();
        for _ in 0..self.pick(&[0, 1, 1, 1, 2, 2, 3]) {
            let mut element = self.number_type();
            if self.percent(25) || element.bytes() * items > ARRAY_BYTES {
                element = self.pick(&[Scalar::Int, Scalar::Uint]).into();
            }
            let wanted = items * self.pick(&[1, 1, 1, 2, 3]) + self.pick(&[0, 0, 1, 5]);
            let length = wanted.min(ARRAY_BYTES / element.bytes()).max(items);
            let base = match self.random.bool() {
                true => self.variable(element.clone().array(length), Storage::Local, None),
                false => {
                    let pointer = element.clone().pointer(Space::Local);
                    self.variable(pointer, Storage::LocalPointer(length), None)
                }
            };
            let fill = |this: &mut Self, index, block: &mut Block| {
                let value = this.any_value(&element);
                block.push(Statement::assign(&base.clone().index(index), value));
            };
            let me = self.local_item();
            if length == items && !self.case.range.has_uneven_groups() {
                fill(self, me, block);
            } else {
                let bounds = [me.clone(), me.like(length as i128), self.group_item_count()];
                self.simple_loop(bounds, false, block, fill);
            }
            arrays.push(SharedArray { base, length });
        }
        block.push(self.barrier());
        self.scope.shared = arrays;
    }

    /// Observes elements of each local array, most of which other items wrote.
    pub(super) fn observe_shared(&mut self, block: &mut Block) {
        for array in self.scope.shared.clone() {
            self.observe_array(&array, block);
        }
    }

    fn observe_array(&mut self, array: &SharedArray, block: &mut Block) {
        let me = self.local_item();
        let index = match self.random.u8(..4) {
            0 => me,
            1 => (me + self.random.i128(1..20)) % array.length as i128,
            2 => self.group_item_count() - 1 - me,
            _ => self.bounded_index(array.length, false),
        };
        self.observe(array.base.clone().index(index), block);
    }

    /// Puts what `fill` appends between two barriers, with one local array set aside for it.
    fn section(
        &mut self,
        block: &mut Block,
        fill: impl FnOnce(&mut Self, &SharedArray, &mut Block),
    ) -> bool {
        if !self.may_barrier() || self.scope.shared.is_empty() {
            return false;
        }
        let chosen = self.random.usize(..self.scope.shared.len());
        let array = self.scope.shared[chosen].clone();
        block.push(self.barrier());
        block.extend(self.nested(|this, inner| {
            this.scope.shared.remove(chosen);
            (this.scope.may_break, this.scope.may_continue) = (Exit::Nobody, Exit::Nobody);
            fill(this, &array, inner);
        }));
        block.push(self.barrier());
        self.observe_array(&array, block);
        true
    }

    /// A section in which items write their own elements, one item writes, or all use atomics.
    pub(super) fn exchange(&mut self, block: &mut Block) -> bool {
        self.section(block, |this, array, block| {
            let is_word = matches!(
                array.base.ty.element(),
                Type::Number(Scalar::Int | Scalar::Uint, 1)
            );
            match this.random.u8(..6) {
                0 => this.leader_writes(array, block),
                1 | 2 if is_word => {
                    this.scope.atomics = vec![Counters {
                        tally: this.tally(),
                        base: array.base.clone(),
                        length: this.pick(&[1, 3, 16, array.length]).min(array.length),
                        operation: this.atomic_operation(),
                    }];
                    this.atomic(block);
                    this.body(block);
                }
                _ => {
                    let place = array.base.clone().index(this.own_index(array.length));
                    this.bind(&place, false, true);
                    if this.percent(50) {
                        this.body(block);
                    }
                    let write = this.nested(|this, write| this.write(place, false, write));
                    match this.percent(30) {
                        true => block.push(Statement::when(this.guard(), write)),
                        false => block.extend(write),
                    }
                }
            }
        })
    }

    /// An index below `length` that no other item of the group has.
    fn own_index(&mut self, length: usize) -> Expression {
        let (me, items) = (self.local_item(), self.group_items());
        let room = (length / items) as i128;
        match self.random.u8(..8) {
            0 => me.like(length as i128 - 1) - me,
            1 | 2 if room > 1 => me * room + self.random.i128(0..room),
            3 => (me + self.uniform_index()) % length as i128,
            4 if length.is_multiple_of(4) => me ^ self.random.i128(1..4),
            5 if self.dimensions() == 2 => {
                let [x, y] = [0, 1].map(|dimension| self.query(Query::LocalId, dimension));
                x * self.local_size(1) as i128 + y
            }
            _ => me + self.random.usize(0..=length - items) as i128,
        }
    }

    fn leader_writes(&mut self, array: &SharedArray, block: &mut Block) {
        let me = self.local_item();
        let leader = match self.random.u8(..4) {
            0 => self.group_item_count() - 1,
            1 => self.known_in(&me, 0..self.group_items() as i128),
            _ => me.like(0),
        };
        let then = self.nested(|this, then| {
            this.scope.converged = false;
            this.scope.shared.push(array.clone());
            let uniform = this.percent(70);
            let place = array
                .base
                .clone()
                .index(this.bounded_index(array.length, uniform));
            this.write(place, false, then);
            if this.percent(40) {
                this.body(then);
            }
        });
        block.push(Statement::when(me.compare(Comparison::Equal, leader), then));
    }

    /// A tree reduction, a scan or a butterfly over a local array.
    pub(super) fn collective(&mut self, block: &mut Block) -> bool {
        if self.scope.runs > 4000 {
            return false;
        }
        self.section(block, |this, array, block| {
            let count = this.group_item_count();
            let style = this.random.u8(..4);
            let start = if style == 0 {
                count.clone() / 2
            } else {
                count.like(1)
            };
            let step = this.define(start, block);
            let (condition, next) = match style {
                0 => (step.like(0).less(step.clone()), step.clone() >> 1),
                _ => (step.clone().less(count.clone()), step.clone() * 2),
            };
            let body = this.loop_body(counter_binding(&step, true), 6, true, |this, body| {
                this.collective_round(style, &array.base, [step.clone(), count], body);
                body.push(this.barrier());
            });
            block.push(Statement::For {
                condition,
                step: vec![Statement::assign(&step, next)],
                body,
            });
        })
    }

    fn collective_round(
        &mut self,
        style: u8,
        base: &Expression,
        [step, count]: [Expression; 2],
        block: &mut Block,
    ) {
        let me = self.local_item();
        let at = |index: &Expression| base.clone().index(index.clone());
        let add = |to: &Expression, value| Statement::assign(&at(to), at(to) + value);
        let round = match style {
            0 => Statement::when(
                me.clone().less(step.clone()),
                [add(&me, at(&(me.clone() + step)))],
            ),
            1 => {
                let left = self.define(me * step.clone() * 2, block);
                let right = left.clone() + step;
                Statement::when(right.clone().less(count), [add(&left, at(&right))])
            }
            2 => {
                let has_left = me.clone().compare(Comparison::GreaterOrEqual, step.clone());
                let left = at(&(me.clone() - step));
                let zero = left.like(0);
                let left = self.define(has_left.choose(left, zero), block);
                block.push(self.barrier());
                add(&me, left)
            }
            _ => {
                let mate = self.define(me.clone() ^ step, block);
                let mut swap = Block::new();
                let mine = self.define(at(&me), &mut swap);
                swap.push(add(&me, at(&mate)));
                swap.push(Statement::assign(&at(&mate), mine));
                Statement::when(me.less(mate.clone()).and(mate.less(count)), swap)
            }
        };
        block.push(round);
    }

    /// Passes values within the group through a buffer, and has the first item store one for it.
    pub(super) fn global_exchange(&mut self, block: &mut Block) -> bool {
        if !self.may_barrier() || self.scope.function.is_some() {
            return false;
        }
        let element = self.number_type();
        let buffer = self.buffer(element.clone(), Space::Global, false);
        let (me, group) = (self.local_item(), self.group_number());
        let start = self.define(group.clone() * self.group_items() as i128, block);
        let barrier = Statement::Barrier {
            orders_global: true,
        };
        self.write(
            buffer.clone().index(start.clone() + me.clone()),
            false,
            block,
        );
        block.push(barrier.clone());
        let neighbour = (me.clone() + self.uniform_index()) % self.group_item_count();
        let value = self.define(buffer.index(start + neighbour), block);
        block.push(barrier);
        self.bind(&value, false, true);

        let total = self.buffer(element, Space::Global, true).index(group);
        let is_first = me.clone().compare(Comparison::Equal, me.like(0));
        block.push(Statement::when(
            is_first,
            [Statement::assign(&total, value)],
        ));
        true
    }
}

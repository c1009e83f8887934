//! Index spaces, and the expressions by which a kernel finds its place in one.

use crosscl_tests::Range;
use fastrand::Rng;

use super::Generator;
use crate::expression::{Expression, Operation, Query};

/// Launches have at most about this many items, which keeps the interpreter quick.
const ITEM_LIMIT: usize = 1100;

const WIDTHS: &[usize] = &[
    1, 2, 3, 4, 4, 5, 7, 8, 8, 8, 12, 16, 16, 16, 17, 24, 31, 32, 32, 33, 48, 64, 64, 65, 100, 128,
    256,
];
const LARGE_WIDTHS: &[usize] = &[255, 257, 512, 1000, 1024];
const HEIGHTS: &[usize] = &[1, 2, 2, 3, 4, 4, 5, 8, 8, 16];

pub fn random_range(random: &mut Rng) -> Range {
    loop {
        let dimensions = [1, 1, 1, 2, 2, 3][random.usize(..6)];
        let (open, uneven) = (random.u8(..5) == 0, random.u8(..6) == 0);
        let mut range = Range::new(&[]);
        for dimension in 0..dimensions {
            let sizes = match dimension {
                0 if random.u8(..25) == 0 => LARGE_WIDTHS,
                0 => WIDTHS,
                _ => HEIGHTS,
            };
            let local = sizes[random.usize(..sizes.len())];
            let groups = random.usize(1..=if dimension == 0 { 5 } else { 3 });
            let spare = if open || uneven {
                random.usize(..local)
            } else {
                0
            };
            range.global.push(local * groups - spare);
            range.local.push(local);
        }
        let fits = range.local.iter().product::<usize>() <= 1024
            && range.global.iter().product::<usize>() <= ITEM_LIMIT;
        if open {
            range.local.clear();
        }
        if random.u8(..4) == 0 {
            range.offset = (0..dimensions).map(|_| random.usize(..40)).collect();
        }
        if fits {
            return range;
        }
    }
}

impl Generator {
    /// A work-item function's value, in the kernel's index type.
    pub(super) fn query(&self, query: Query, dimension: usize) -> Expression {
        Expression::new(self.size_t, Operation::Query(query, dimension), [])
            .convert(self.index_type)
    }

    pub(super) fn dimensions(&self) -> usize {
        self.case.range.global.len()
    }

    /// A dimension to ask about: mostly the first, and at times one that the launch lacks.
    pub(super) fn dimension(&mut self) -> usize {
        match self.random.u8(..20) {
            0 => self.random.usize(..3),
            1..12 => 0,
            _ => self.random.usize(..self.dimensions()),
        }
    }

    pub(super) fn global_size(&self, dimension: usize) -> usize {
        *self.case.range.global.get(dimension).unwrap_or(&1)
    }

    pub(super) fn local_size(&self, dimension: usize) -> usize {
        *self.case.range.local.get(dimension).unwrap_or(&1)
    }

    pub(super) fn offset(&self, dimension: usize) -> usize {
        *self.case.range.offset.get(dimension).unwrap_or(&0)
    }

    /// The size of a full group.
    pub(super) fn group_items(&self) -> usize {
        self.case.range.local.iter().product()
    }

    /// The item's position along a dimension, counted from 0.
    pub(super) fn position(&mut self, dimension: usize) -> Expression {
        if self.uses_groups && self.percent(20) {
            let size = if self.case.range.has_uneven_groups() {
                Query::EnqueuedLocalSize
            } else {
                Query::LocalSize
            };
            return self.query(Query::GroupId, dimension) * self.query(size, dimension)
                + self.query(Query::LocalId, dimension);
        }
        let id = self.query(Query::GlobalId, dimension);
        match self.offset(dimension) {
            0 => id,
            _ if self.percent(60) => id - self.query(Query::GlobalOffset, dimension),
            offset => id - self.known(self.index_type, offset as i128),
        }
    }

    pub(super) fn item_number(&mut self) -> Expression {
        let last = self.dimensions() - 1;
        self.span = self.pitch * self.global_size(1) * self.global_size(2);
        let mut number = self.position(last);
        for dimension in (0..last).rev() {
            let size = match dimension {
                0 => self.pitch,
                _ => self.global_size(dimension),
            };
            let size = if size == self.global_size(dimension) && self.percent(40) {
                self.query(Query::GlobalSize, dimension)
            } else {
                self.known(self.index_type, size as i128)
            };
            number = number * size + self.position(dimension);
        }
        number
    }

    pub(super) fn local_item_number(&mut self) -> Expression {
        let last = self.dimensions() - 1;
        let mut number = self.query(Query::LocalId, last);
        for dimension in (0..last).rev() {
            number = number * self.group_size(dimension) + self.query(Query::LocalId, dimension);
        }
        number
    }

    /// The size of this very group along a dimension.
    fn group_size(&mut self, dimension: usize) -> Expression {
        if self.case.range.has_uneven_groups() || self.percent(60) {
            self.query(Query::LocalSize, dimension)
        } else {
            Expression::literal(self.index_type, self.local_size(dimension) as i128)
        }
    }

    /// The number of items in this very group.
    pub(super) fn group_item_count(&mut self) -> Expression {
        let first = self.group_size(0);
        (1..self.dimensions()).fold(first, |count, dimension| count * self.group_size(dimension))
    }

    pub(super) fn group_number(&mut self) -> Expression {
        let last = self.dimensions() - 1;
        (0..last)
            .rev()
            .fold(self.query(Query::GroupId, last), |number, dimension| {
                number * self.query(Query::NumGroups, dimension)
                    + self.query(Query::GroupId, dimension)
            })
    }

    pub(super) fn local_item(&self) -> Expression {
        (self.scope.local_item.clone()).expect("the kernel uses groups")
    }
}

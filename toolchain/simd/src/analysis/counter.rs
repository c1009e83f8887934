//! Finds the counter of a loop that has one.

use super::{Cfg, Loop, Loops};
use crate::ir::{BinaryOp, Block, Function, IntPredicate, Op, Terminator, Value, holds};

/// Loops are not followed beyond this many iterations.
const MOST_TRIPS: u32 = 1 << 13;

/// An iteration is followed by another if `parameter + ahead` stands to `bound` as `goes_on` says.
pub struct Counter {
    pub parameter: Value,
    pub start: Value,
    pub next: Value,
    pub step: i64,
    pub ahead: i64,
    pub goes_on: IntPredicate,
    /// It may itself change in the loop.
    pub bound: Value,
    pub preheader: Block,
    /// The block that makes the test, and the latch that follows it.
    pub test: Block,
    pub latch: Block,
}

impl Counter {
    /// The loop must be normalised. It may have other exits.
    pub fn of(f: &Function, cfg: &Cfg, loops: &Loops, id: Loop) -> Option<Counter> {
        let header = loops.all[id].header;
        let outside = |block: &Block| !loops.contains(id, *block);
        let preheader = cfg.predecessors(header).find(outside)?;
        let latch = cfg.predecessors(header).find(|block| !outside(block))?;
        let &[(test, edge)] = &cfg.incoming[latch][..] else {
            return None;
        };
        let Terminator::Branch {
            condition, edges, ..
        } = &f.blocks[test].terminator
        else {
            return None;
        };
        let (&Op::CompareInts(predicate), &[left, right]) = (f.op(*condition), f.args(*condition))
        else {
            return None;
        };
        outside(&edges[1 - edge].to).then_some(())?;
        let predicate = if edge == 0 {
            predicate
        } else {
            predicate.negated()
        };
        // A preheader passes its own parameters on.
        let (from, entering) = match cfg.incoming[preheader][..] {
            [only] => only,
            _ => (preheader, 0),
        };
        let starts = &f.blocks[from].terminator.edges()[entering].args;
        let mut carried = f.blocks[header]
            .parameters
            .iter()
            .zip(starts)
            .zip(&edges[edge].args);
        carried.find_map(|((&parameter, &start), &next)| {
            let is_sum = matches!(f.op(next), Op::Binary(BinaryOp::Add, _));
            let step = (is_sum && f.args(next)[0] == parameter).then(|| f.args(next)[1]);
            let step = f.integer(step?)?;
            let forms = [(left, predicate, right), (right, predicate.swapped(), left)];
            let (tested, goes_on, bound) =
                (forms.into_iter()).find(|form| form.0 == next || form.0 == parameter)?;
            let ahead = if tested == next { step } else { 0 };
            Some(Counter {
                parameter,
                preheader,
                next,
                start,
                step,
                ahead,
                goes_on,
                bound,
                test,
                latch,
            })
        })
    }

    /// Whether the counter never wraps, in the sense in which it is compared.
    pub fn is_exact(&self, f: &Function) -> bool {
        matches!(*f.op(self.next), Op::Binary(_, no_wrap)
            if if self.goes_on.is_signed() { no_wrap.signed } else { no_wrap.unsigned })
    }

    /// The number of iterations, if it is constant and not huge.
    pub fn trips(&self, f: &Function) -> Option<u32> {
        let (start, bound) = (f.integer(self.start)?, f.integer(self.bound)?);
        let bits = f.bits(f.ty(self.parameter));
        (1..=MOST_TRIPS).find(|&trips| {
            let moved = self.step.wrapping_mul(i64::from(trips) - 1);
            let tested = start.wrapping_add(moved).wrapping_add(self.ahead);
            !holds(self.goes_on, crate::ir::sign_extend(tested, bits), bound)
        })
    }
}

//! Shrinks a failing case while it stays well defined and keeps failing in the same way.

use std::{mem, slice};

use crate::case::{Block, Case, Statement};
use crate::expression::{Expression, Operation};
use crate::subject::{Subject, Verdict};
use crate::trial::Trial;

/// Edits the place with a number in a case. It returns `None` if there are not that many places, and
/// otherwise whether it changed anything.
type Edit = fn(&mut Case, usize) -> Option<bool>;

const EDITS: &[Edit] = &[
    |case, at| edit_statement(case, at, |block, at| remove(block, at, 8)),
    |case, at| edit_statement(case, at, |block, at| remove(block, at, 3)),
    |case, at| edit_statement(case, at, |block, at| remove(block, at, 1)),
    |case, at| edit_statement(case, at, |block, at| unwrap(block, at, 0)),
    |case, at| edit_statement(case, at, |block, at| unwrap(block, at, 1)),
    shrink_launch,
    |case, at| edit_expression(case, at, make_literal),
    |case, at| edit_expression(case, at, |expression| hoist(expression, 0)),
    |case, at| edit_expression(case, at, |expression| hoist(expression, 1)),
];

pub struct Reduced {
    case: Case,
    pub trial: Trial,
    pub verdict: Verdict,
}

/// Reduces `case`, which got `verdict`, with at most `builds` builds.
pub fn reduce(subject: &Subject, case: Case, verdict: Verdict, mut builds: usize) -> Reduced {
    let trial = Trial::new(&case).expect("a generated case is well defined");
    let mut best = Reduced {
        case,
        trial,
        verdict,
    };
    loop {
        let length = best.trial.source.len();
        for &edit in EDITS {
            best.apply_everywhere(subject, edit, &mut builds);
        }
        if best.trial.source.len() >= length {
            return best;
        }
    }
}

impl Reduced {
    fn apply_everywhere(&mut self, subject: &Subject, edit: Edit, builds: &mut usize) {
        let mut at = 0;
        while *builds > 0 {
            let mut case = self.case.clone();
            let Some(changed) = edit(&mut case, at) else {
                return;
            };
            // After a change that is kept, the same number names a new place.
            if !(changed && self.try_case(subject, case, builds)) {
                at += 1;
            }
        }
    }

    fn try_case(&mut self, subject: &Subject, case: Case, builds: &mut usize) -> bool {
        let Ok(trial) = Trial::new(&case) else {
            return false;
        };
        let is_same = trial.source == self.trial.source && trial.range == self.trial.range;
        if !is_same {
            *builds -= 1;
            let verdict = subject.judge(slice::from_ref(&trial)).remove(0);
            if !is_same_fault(&verdict, &self.verdict) {
                return false;
            }
            self.verdict = verdict;
        }
        (self.case, self.trial) = (case, trial);
        true
    }
}

/// An edit can make code that is not valid, so a failed build must keep the words of its first line.
fn is_same_fault(new: &Verdict, old: &Verdict) -> bool {
    let words = |log: &str| {
        let first = log.lines().next().unwrap_or_default();
        let letters = first.chars().filter(char::is_ascii_alphabetic);
        letters.take(60).collect::<String>()
    };
    match (new, old) {
        (Verdict::NotBuilt(new), Verdict::NotBuilt(old)) => words(new) == words(old),
        _ => mem::discriminant(new) == mem::discriminant(old),
    }
}

fn edit_statement(
    case: &mut Case,
    mut skip: usize,
    edit: fn(&mut Block, usize) -> bool,
) -> Option<bool> {
    let mut changed = None;
    case.find_statement(|block, at| {
        match skip.checked_sub(1) {
            Some(fewer) => skip = fewer,
            // Later statements go first, since they keep earlier ones in use.
            None => changed = Some(edit(block, block.len() - 1 - at)),
        }
        changed.is_some()
    });
    changed
}

/// Removes `count` statements that end with the one at `last`.
fn remove(block: &mut Block, last: usize, count: usize) -> bool {
    let first = (last + 1).checked_sub(count);
    first.map(|first| block.drain(first..=last)).is_some()
}

/// Replaces a statement by one of the blocks inside it.
fn unwrap(block: &mut Block, at: usize, which: usize) -> bool {
    if let (Statement::Call { place, .. }, 0) = (&block[at], which) {
        block[at] = Statement::assign(place, place.like(1));
        return true;
    }
    let inner = block[at].blocks().into_iter().nth(which).map(mem::take);
    inner.map(|inner| block.splice(at..=at, inner)).is_some()
}

fn edit_expression(
    case: &mut Case,
    mut skip: usize,
    edit: fn(&mut Expression) -> bool,
) -> Option<bool> {
    let mut changed = None;
    case.find_expression(|expression| {
        match skip.checked_sub(1) {
            Some(fewer) => skip = fewer,
            None => changed = Some(edit(expression)),
        }
        changed.is_some()
    });
    changed
}

fn make_literal(expression: &mut Expression) -> bool {
    let changes =
        expression.ty.is_number() && !matches!(expression.operation, Operation::Constant(_));
    if changes {
        *expression = expression.like(1);
    }
    changes
}

/// Replaces an expression by one of its operands of the same type.
fn hoist(expression: &mut Expression, which: usize) -> bool {
    let mut alike = (expression.operands.iter()).filter(|operand| operand.ty == expression.ty);
    let operand = alike.nth(which).cloned();
    operand.map(|operand| *expression = operand).is_some()
}

/// Drops the offset, a group along one dimension, or half of the items along it.
fn shrink_launch(case: &mut Case, at: usize) -> Option<bool> {
    let range = &mut case.range;
    let before = range.clone();
    let dimension = at / 3;
    let global = range.global.get_mut(dimension)?;
    match (at % 3, range.local.get_mut(dimension)) {
        (0, _) => range.offset.clear(),
        (1, Some(local)) if *global > *local => *global -= *local,
        (2, Some(local)) if *global == *local => {
            (*global, *local) = (global.div_ceil(2), local.div_ceil(2))
        }
        (2, None) => *global = global.div_ceil(2),
        _ => {}
    }
    Some(*range != before)
}

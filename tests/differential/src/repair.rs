//! Makes a generated case well defined, by mending each fault that the interpreter finds.
//!
//! This lets the generator write bare signed arithmetic and bare indices, as people do. They are
//! weakened only where this very launch needs it.

use std::ptr;

use crate::case::Case;
use crate::expression::{Expression, Operation, Operator};
use crate::interpret::{self, Fault, Problem};
use crate::types::Scalar;

const REPAIR_LIMIT: usize = 120;

/// An index into a buffer is wrapped at this, so that buffers stay small.
const LONGEST_WRAP: usize = 1021;

/// Returns whether `case` is now well defined.
pub fn repair(case: &mut Case) -> bool {
    for _ in 0..REPAIR_LIMIT {
        match interpret::run(case) {
            Ok(_) => return true,
            Err(fault) if fault.problem == Problem::TooSlow => return false,
            Err(fault) => mend(case, fault),
        }
    }
    false
}

fn mend(case: &mut Case, fault: Fault) {
    let mended = case.find_expression(|expression| {
        ptr::eq(expression, fault.expression) && mend_expression(expression, fault.problem)
    });
    if !mended {
        case.find_statement(|block, at| {
            let found = ptr::eq(&block[at], fault.statement);
            if found {
                block.remove(at);
            }
            found
        });
    }
}

fn mend_expression(expression: &mut Expression, problem: Problem) -> bool {
    match (problem, &expression.operation) {
        (Problem::Overflow, &Operation::Operator(operator)) => {
            expression.operation = Operation::Wrapping(operator);
        }
        (Problem::Index(length), _) => {
            let index = &mut expression.operands[1];
            let wrapped = index.operation == Operation::Operator(Operator::Remainder)
                && index.ty.scalar() == Scalar::Uint;
            if length == 0 {
                return false;
            }
            let bare = if wrapped { &index.operands[0] } else { &*index };
            let mended = bare.clone().convert(Scalar::Uint) % length.min(LONGEST_WRAP) as i128;
            if mended == *index {
                return false;
            }
            *index = mended;
        }
        _ if !expression.ty.is_number() => return false,
        (_, Operation::Operator(_) | Operation::Builtin(_)) => {
            *expression = expression.operands.swap_remove(0);
        }
        _ => *expression = expression.like(1),
    }
    true
}

//! Checks the rules that every pass must keep, so that a faulty pass fails the build.

use cranelift_entity::SecondaryMap;

use super::{Block, Function, Op, Terminator, Type, Value};
use crate::analysis::Cfg;

/// Checks that definitions dominate uses and that types agree.
pub fn verify(function: &Function) -> Result<(), String> {
    let cfg = Cfg::new(function);
    let mut defined: SecondaryMap<Value, Option<Block>> = SecondaryMap::new();
    for &block in &cfg.order {
        let data = &function.blocks[block];
        let available = |defined: &SecondaryMap<Value, Option<Block>>, value: Value| {
            let dominates = defined[value].is_some_and(|home| cfg.dominates(home, block));
            if dominates || function.op(value).is_leaf() {
                return Ok(());
            }
            Err(format!("{block} uses {value} where it is not defined"))
        };
        for value in data.values() {
            for &arg in function.args(value) {
                available(&defined, arg)?;
            }
            if !is_well_typed(function, value) {
                return Err(format!("the types of {value} in {block} disagree"));
            }
            if defined[value].replace(block).is_some() {
                return Err(format!("{value} is defined twice"));
            }
        }
        for value in data.terminator.operands() {
            available(&defined, value)?;
        }
        if let Terminator::Branch { condition, .. } = data.terminator
            && function.ty(condition) != Type::BOOL
        {
            return Err(format!("{block} branches on {condition}, which is no bool"));
        }
        for edge in data.terminator.edges() {
            let parameters = function.blocks[edge.to].parameters.iter();
            let ty = |&value: &Value| function.ty(value);
            if !parameters.map(ty).eq(edge.args.iter().map(ty)) {
                return Err(format!("{block} passes the wrong arguments to {}", edge.to));
            }
        }
    }
    Ok(())
}

fn is_well_typed(function: &Function, value: Value) -> bool {
    let result = function.ty(value);
    let ty = |value| function.ty(value);
    match (function.op(value), function.args(value)) {
        (Op::Binary(..), &[left, right]) => ty(left) == result && ty(right) == result,
        (Op::CompareInts(_) | Op::CompareFloats(_), &[left, right]) => {
            ty(left) == ty(right) && result == Type::BOOL.with_lanes(ty(left).lanes)
        }
        (Op::Select, &[condition, if_true, if_false]) => {
            let conditions = [Type::BOOL, Type::BOOL.with_lanes(result.lanes)];
            conditions.contains(&ty(condition)) && ty(if_true) == result && ty(if_false) == result
        }
        (Op::Offset, &[pointer, bytes]) => ty(pointer).is_pointer() && ty(bytes).is_int(),
        (Op::Shuffle(_), &[first, second]) => ty(first) == ty(second),
        (Op::Load(_) | Op::Store(_), &[pointer, ..]) => ty(pointer).is_pointer(),
        (Op::Binary(..) | Op::Select | Op::Offset | Op::Load(_) | Op::Store(_), _) => false,
        _ => true,
    }
}

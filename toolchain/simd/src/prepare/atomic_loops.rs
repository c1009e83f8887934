//! Turns the compare-and-exchange loop with which programs add floats atomically into one operation.
//!
//! Any other such loop may be waiting for a lock, and so keeps its region from being vectorised.

use crate::ir::{
    AtomicOp, BinaryOp, Block, Builder, CastOp, Function, IntPredicate, Op, Replacements,
    Terminator, Value,
};

struct Update {
    exchange: Value,
    /// The loop's view of the old value: a load, or a parameter that takes what the exchange found.
    seen: Value,
    op: BinaryOp,
    operand: Value,
    exit: usize,
}

pub fn replace_atomic_loops(function: &mut Function) {
    let mut replacements = Replacements::default();
    for block in function.reverse_postorder() {
        let Some(update) = recognise(function, block) else {
            continue;
        };
        let Op::CompareExchange(ordering) = *function.op(update.exchange) else {
            continue;
        };
        let mut rest = std::mem::take(&mut function.blocks[block].instructions);
        rest.retain(|&value| value != update.exchange && value != update.seen);
        let mut b = Builder::new(function, block);
        b.location = b.values[update.exchange].location;
        let args = [b.args(update.exchange)[0], update.operand];
        let old = b.emit(
            Op::Atomic(AtomicOp::Apply(update.op), ordering),
            b.ty(update.operand),
            &args,
        );
        for replaced in [update.exchange, update.seen] {
            replacements.insert(replaced, b.reinterpret(old, b.ty(replaced)));
        }
        b.blocks[block].instructions.extend(rest);
        let exit = b.blocks[block].terminator.edges()[update.exit].clone();
        b.terminate(Terminator::Jump(exit));
    }
    function.substitute(&replacements);
}

/// `value` before any casts that keep its bits.
fn uncast(f: &Function, mut value: Value) -> Value {
    while *f.op(value) == Op::Cast(CastOp::Bits) {
        value = f.args(value)[0];
    }
    value
}

fn recognise(f: &Function, block: Block) -> Option<Update> {
    let data = &f.blocks[block];
    let Terminator::Branch {
        condition, edges, ..
    } = &data.terminator
    else {
        return None;
    };
    let exit = match f.op(*condition) {
        Op::CompareInts(IntPredicate::Eq) => 0,
        Op::CompareInts(IntPredicate::Ne) => 1,
        _ => return None,
    };
    let again = &edges[1 - exit];
    (again.to == block && edges[exit].to != block).then_some(())?;
    let is_exchange = |&value: &Value| matches!(f.op(value), Op::CompareExchange(_));
    let exchange = data.values().find(is_exchange)?;
    let &[pointer, expected, replacement] = f.args(exchange) else {
        return None;
    };
    let (seen, sum) = (uncast(f, expected), uncast(f, replacement));
    let compared = [0, 1].map(|index| uncast(f, f.args(*condition)[index]));
    let (op, operand) = match (f.op(sum), f.args(sum)) {
        (&Op::Binary(op @ (BinaryOp::FAdd | BinaryOp::FSub), _), &[left, right])
            if uncast(f, left) == seen =>
        {
            (op, right)
        }
        (Op::Binary(BinaryOp::FAdd, _), &[left, right]) if uncast(f, right) == seen => {
            (BinaryOp::FAdd, left)
        }
        _ => return None,
    };
    let is_inside = |value: Value| data.values().any(|own| own == value);
    let is_fresh = match &again.args[..] {
        [] => matches!(f.op(seen), Op::Load(_)) && f.args(seen)[0] == pointer && is_inside(seen),
        &[next] => data.parameters[0] == seen && uncast(f, next) == exchange,
        _ => false,
    };
    let is_all = (data.instructions.iter())
        .all(|&value| f.op(value).is_pure() || value == exchange || value == seen);
    let is_update =
        compared.contains(&exchange) && compared.contains(&seen) && !f.ty(sum).is_vector();
    (is_update && is_fresh && is_all && !is_inside(pointer) && !is_inside(operand)).then_some(
        Update {
            exchange,
            seen,
            op,
            operand,
            exit,
        },
    )
}

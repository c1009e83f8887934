//! Frees a kernel from its work-groups, so that tiles may span several.
//!
//! That is possible when the local size is known and the work-items of a group share nothing: their
//! local and group ids then follow from their global ones.

use crosscl_abi::specialisation::Specialisation;

use crate::ir::{BinaryOp, Builder, CastOp, Function, Op, Pseudo, Query, Space, Value};

/// Sums are followed this deep.
const DEPTH: u32 = 8;

/// Whether the work-items of a group have barriers, local memory or sub-groups.
fn cooperates(kernel: &Function) -> bool {
    kernel.instructions().any(|value| {
        let is_local = |&arg: &Value| kernel.ty(arg).space() == Some(Space::Local);
        matches!(
            kernel.op(value),
            Op::Barrier | Op::SubGroup(_) | Op::Pseudo(Pseudo::Lane | Pseudo::FirstLane)
        ) || kernel.args(value).iter().any(is_local)
    })
}

/// Whether nothing in the kernel can tell how work-items are grouped.
pub fn ignores_groups(kernel: &Function) -> bool {
    use Query::*;
    let tells = |value| {
        matches!(
            kernel.op(value),
            Op::Query(
                LocalId | GroupId | LocalSize | EnqueuedLocalSize | NumGroups,
                _
            )
        )
    };
    !cooperates(kernel) && !kernel.instructions().any(tells)
}

fn free_local_size(kernel: &Function, assumes: &Specialisation) -> Option<[u32; 3]> {
    let is_free = assumes.zero_offset && assumes.small && !cooperates(kernel);
    assumes.local_size.filter(|_| is_free)
}

/// Turns `group_id * local_size + local_id`, within any sum, into the global id.
pub fn find_global_ids(kernel: &mut Function, assumes: &Specialisation) {
    let Some(sizes) = free_local_size(kernel, assumes) else {
        return;
    };
    kernel.rewrite(|b, value| {
        let ty = b.ty(value);
        let mut terms = Vec::new();
        match *b.op(value) {
            Op::Query(Query::GroupId, dimension) if sizes[usize::from(dimension)] == 1 => {
                return Some(query(b, Query::GlobalId, dimension));
            }
            Op::Binary(BinaryOp::Add, _) if !ty.is_vector() && matches!(b.bits(ty), 32 | 64) => {
                collect_terms(b, value, 1, DEPTH, &mut terms);
            }
            _ => return None,
        }
        let count = terms.len();
        for (dimension, size) in (0..).zip(sizes) {
            let find = |wanted: Query| {
                (terms.iter()).position(|&(term, _)| *b.op(term) == Op::Query(wanted, dimension))
            };
            if let (Some(local), Some(group)) = (find(Query::LocalId), find(Query::GroupId))
                && terms[local].1.wrapping_mul(size.into()) == terms[group].1
            {
                terms[local].0 = query(b, Query::GlobalId, dimension);
                terms.remove(group);
            }
        }
        (terms.len() < count).then(|| {
            terms.into_iter().fold(b.zero(ty), |sum, (term, factor)| {
                let term = b.cast(CastOp::Truncate, term, ty);
                let product = b.with(BinaryOp::Mul, term, factor);
                b.add(sum, product)
            })
        })
    });
}

/// `value * factor` as a sum of products, in `value`'s own width.
fn collect_terms(
    f: &Function,
    value: Value,
    factor: i64,
    depth: u32,
    terms: &mut Vec<(Value, i64)>,
) {
    let constant = f.args(value).get(1).and_then(|&right| f.integer(right));
    let scale = match (f.op(value), constant) {
        _ if depth == 0 => None,
        (Op::Binary(BinaryOp::Add, _), _) => {
            let mut add = |&arg: &Value| collect_terms(f, arg, factor, depth - 1, terms);
            return f.args(value).iter().for_each(&mut add);
        }
        (Op::Binary(BinaryOp::Mul, _), _) => constant,
        (Op::Binary(BinaryOp::Shl, _), Some(shift @ 0..31)) => Some(1 << shift),
        (Op::Cast(CastOp::Truncate), _) => Some(1),
        _ => None,
    };
    match scale {
        Some(scale) => collect_terms(
            f,
            f.args(value)[0],
            factor.wrapping_mul(scale),
            depth - 1,
            terms,
        ),
        None => terms.push((value, factor)),
    }
}

/// Computes the local and group ids that are left by division. Says whether that was possible.
pub fn divide_global_ids(kernel: &mut Function, assumes: &Specialisation) -> bool {
    let Some(sizes) = free_local_size(kernel, assumes) else {
        return false;
    };
    kernel.rewrite(|b, value| {
        let Op::Query(asked, dimension) = *b.op(value) else {
            return None;
        };
        let (whole, op) = match asked {
            Query::LocalId => (Query::GlobalId, BinaryOp::URem),
            Query::GroupId => (Query::GlobalId, BinaryOp::UDiv),
            Query::NumGroups => (Query::GlobalSize, BinaryOp::UDiv),
            _ => return None,
        };
        let whole = query(b, whole, dimension);
        let whole = b.cast(CastOp::Truncate, whole, crate::ir::Type::I32);
        let part = b.with(op, whole, sizes[usize::from(dimension)].into());
        Some(b.cast(CastOp::ZeroExtend, part, b.function.word))
    });
    ignores_groups(kernel)
}

fn query(b: &mut Builder, query: Query, dimension: u8) -> Value {
    b.emit(Op::Query(query, dimension), b.function.word, &[])
}

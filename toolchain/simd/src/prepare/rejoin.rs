//! Rejoins vector operations that were written out element by element, as builtins on vectors are.
//!
//! It starts where a vector is put together from scalars. If the same operation made them all, that
//! operation is done on vectors instead, and its operands are rejoined in turn.

use rustc_hash::FxHashMap;

use crate::ir::{Builder, Function, Op, Value};

/// Operations are followed this deep.
const DEPTH: u32 = 64;

pub fn rejoin_vectors(function: &mut Function) {
    function.rewrite(|b, value| {
        let elements = inserted(b, value)?;
        Some(rejoin(b, &elements, DEPTH, &mut FxHashMap::default()))
    });
}

/// The elements of `vector`, if each was inserted into it.
fn inserted(f: &Function, mut vector: Value) -> Option<Vec<Value>> {
    let mut elements =
        vec![None; (*f.op(vector) == Op::Insert).then(|| f.ty(vector).lanes.into())?];
    while let (Op::Insert, &[earlier, scalar, lane]) = (f.op(vector), f.args(vector)) {
        elements
            .get_mut(f.integer(lane)? as usize)?
            .get_or_insert(scalar);
        vector = earlier;
    }
    elements.into_iter().collect()
}

fn rejoin(
    b: &mut Builder,
    elements: &[Value],
    depth: u32,
    known: &mut FxHashMap<Vec<Value>, Value>,
) -> Value {
    if let Some(&vector) = known.get(elements) {
        return vector;
    }
    let first = b.values[elements[0]].clone();
    let ty = first.ty.with_lanes(elements.len() as u16);
    let is_like_first = |&other: &Value| {
        let types = |args: &[Value]| args.iter().map(|&arg| b.ty(arg)).collect::<Vec<_>>();
        *b.op(other) == first.op && types(b.args(other)) == types(&first.args)
    };
    let are_alike = elements.iter().all(is_like_first);
    let is_elementwise = !first.args.iter().any(|&arg| b.ty(arg).is_vector())
        && matches!(
            first.op,
            Op::Binary(..)
                | Op::Negate
                | Op::CompareInts(_)
                | Op::CompareFloats(_)
                | Op::Cast(_)
                | Op::Select
                | Op::Intrinsic(_)
        );
    let vector = if elements.iter().all(|&other| other == elements[0]) {
        b.splat(elements[0], ty.lanes)
    } else if let Some(bits) = elements
        .iter()
        .map(|&element| constant(b, element))
        .collect()
    {
        b.leaf(Op::Constants(bits), ty)
    } else if let Some(picks) = picks(b, elements).filter(|_| are_alike) {
        b.pick(first.args[0], picks)
    } else if are_alike && is_elementwise && depth > 0 {
        let args = (0..first.args.len()).map(|index| {
            let operands: Vec<Value> = elements
                .iter()
                .map(|&element| b.args(element)[index])
                .collect();
            rejoin(b, &operands, depth - 1, known)
        });
        let args: Vec<Value> = args.collect();
        b.emit(first.op, ty, &args)
    } else {
        b.concatenate(elements)
    };
    known.insert(elements.to_vec(), vector);
    vector
}

fn constant(f: &Function, value: Value) -> Option<u64> {
    match *f.op(value) {
        Op::Constant(bits) => Some(bits),
        _ => None,
    }
}

/// The lanes that `elements` were extracted from, if they all come from one vector.
fn picks(f: &Function, elements: &[Value]) -> Option<Vec<i32>> {
    let source = *f.args(elements[0]).first()?;
    let pick = |&element: &Value| match (f.op(element), f.args(element)) {
        (Op::Extract, &[vector, lane]) if vector == source => Some(
            f.integer(lane)
                .filter(|lane| (0..f.ty(source).lanes.into()).contains(lane))? as i32,
        ),
        _ => None,
    };
    elements.iter().map(pick).collect()
}

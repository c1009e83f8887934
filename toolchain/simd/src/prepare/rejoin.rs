//! Rejoins vector operations that were written out element by element, as builtins on vectors are.
//!
//! It starts where a vector is put together from scalars. If the same operation made them all, that
//! operation is done on vectors instead, and its operands are rejoined in turn.

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;

use crate::analysis::use_counts;
use crate::ir::{Block, Builder, Function, Op, Space, Value};

/// Operations are followed this deep.
const DEPTH: u32 = 64;

pub fn rejoin_vectors(function: &mut Function) {
    use_finished_vectors(function);
    let known = function.values.len();
    function.rewrite(|b, value| {
        let elements = inserted(b, value)?;
        Some(rejoin(b, &elements, DEPTH, &mut FxHashMap::default()))
    });
    // Each new operation goes right after its operands, so that those need not wait in registers.
    let mut places: SecondaryMap<Value, (Option<Block>, usize)> = SecondaryMap::new();
    for (block, data) in &mut function.blocks {
        for (position, &value) in data.instructions.iter().enumerate() {
            let args = function.values[value].args.iter().map(|&arg| places[arg]);
            let ready = args
                .filter(|place| place.0 == Some(block))
                .map(|place| place.1)
                .max();
            places[value] = (
                Some(block),
                ready.filter(|_| value.index() >= known).unwrap_or(position),
            );
        }
        data.instructions.sort_by_key(|&value| places[value].1);
    }
}

/// LLVM lets a later block use a half-built vector if it needs no more of it, which would keep the
/// scalars alive. The finished one serves as well.
fn use_finished_vectors(function: &mut Function) {
    let order = function.reverse_postorder();
    let mut finished: FxHashMap<Value, (Value, Block)> = FxHashMap::default();
    for &block in &order {
        for &vector in &function.blocks[block].instructions {
            let earlier =
                |&step: &Value| (*function.op(step) == Op::Insert).then(|| function.args(step)[0]);
            let steps = || std::iter::successors(Some(vector), earlier);
            let lanes = usize::from(function.ty(vector).lanes);
            let starts_empty = steps()
                .nth(lanes)
                .is_some_and(|base| *function.op(base) == Op::Undef);
            if starts_empty && inserted(function, vector).is_some() {
                let is_here = |step: &Value| function.blocks[block].instructions.contains(step);
                finished.extend(
                    steps()
                        .take(lanes)
                        .take_while(is_here)
                        .map(|step| (step, (vector, block))),
                );
            }
        }
    }
    for block in order {
        let data = &mut function.blocks[block];
        (data.terminator).map_operands(|value| finished.get(&value).map_or(value, |found| found.0));
        for &user in &data.instructions {
            for arg in &mut function.values[user].args {
                *arg = finished
                    .get(arg)
                    .filter(|found| found.1 != block)
                    .map_or(*arg, |found| found.0);
            }
        }
    }
}

/// Loads the elements of a vector singly if nothing uses it whole, so that each can be broadcast
/// straight from memory.
pub fn split_unused_vectors(function: &mut Function) {
    let mut whole_uses = use_counts(function);
    let is_constant_extract =
        |f: &Function, value: Value| *f.op(value) == Op::Extract && picks(f, &[value]).is_some();
    for value in function
        .instructions()
        .filter(|&value| is_constant_extract(function, value))
    {
        whole_uses[function.args(value)[0]] -= 1;
    }
    let mut elements: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
    function.rewrite(|b, value| {
        if is_constant_extract(b, value) {
            return Some(elements.get(&b.args(value)[0])?[picks(b, &[value])?[0] as usize]);
        }
        let (pointer, ty) = b
            .plain_access(value)
            .filter(|_| b.ty(value).is_vector() && whole_uses[value] == 0)?;
        let size = (b.bits(ty) >= 32 && b.ty(pointer).space() != Some(Space::Private))
            .then(|| b.bytes(ty.element()))?;
        let loads = (0..u64::from(ty.lanes)).map(|lane| {
            let address = b.offset_by(pointer, (lane * size) as i64);
            b.load(ty.element(), address, 1)
        });
        elements.insert(value, loads.collect());
        None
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

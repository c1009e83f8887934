//! Decides where each value that crosses a barrier is kept.
//!
//! A cheap function of the ids is computed again. A uniform value takes one slot in the group's
//! *state*. Anything else takes a slot for each work-item. Values that are passed to one another as
//! block arguments share a slot where they can, so that a value that a region leaves alone costs it
//! nothing.

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::analysis::{Cfg, Liveness, Shapes};
use crate::ir::{BinaryOp, Block, CastOp, Function, Op, Type, Value};
use crate::prepare::ItemMemory;

/// The most instructions that are run again rather than keeping a varying value.
const RECOMPUTE_LIMIT: u32 = 12;

/// The state begins with the number of the region to run next.
pub const NEXT_REGION_BYTES: u64 = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Slot {
    State(i64),
    Item(i64),
}

pub struct Context {
    /// The values that each barrier needs.
    pub live: SecondaryMap<Block, Vec<Value>>,
    /// The values that are kept at each barrier. The rest of `live` is computed from them.
    pub kept: SecondaryMap<Block, Vec<Value>>,
    pub slots: SecondaryMap<Value, Option<Slot>>,
    pub state_bytes: u64,
}

impl Context {
    pub fn new(
        function: &Function,
        cfg: &Cfg,
        barriers: &[Block],
        shapes: &Shapes,
        memory: &mut ItemMemory,
    ) -> Context {
        let mut context = Context {
            live: SecondaryMap::new(),
            kept: SecondaryMap::new(),
            slots: SecondaryMap::new(),
            state_bytes: NEXT_REGION_BYTES,
        };
        if barriers.is_empty() {
            return context;
        }
        let liveness = Liveness::new(function, cfg, |_| true);
        let costs = recomputation_costs(function, shapes);
        for &barrier in barriers {
            let live = [
                liveness.live_in[barrier].as_slice(),
                &function.blocks[barrier].parameters,
            ];
            context.live[barrier] = live.concat();
            context.kept[barrier] = sources(function, &costs, live.concat());
        }
        context.assign_slots(function, barriers, shapes, memory);
        context
    }

    fn assign_slots(
        &mut self,
        function: &Function,
        barriers: &[Block],
        shapes: &Shapes,
        memory: &mut ItemMemory,
    ) {
        let webs = webs(function);
        let mut kept_at: SecondaryMap<Value, Vec<Block>> = SecondaryMap::new();
        let mut values = Vec::new();
        for &barrier in barriers {
            for &value in &self.kept[barrier] {
                kept_at[value].push(barrier);
                values.push(value);
            }
        }
        values.sort_by_key(|&value| (webs[value], value));
        values.dedup();

        // The slots of the current web, with a value in each and the barriers at which it is taken.
        let mut open: Vec<(Value, Vec<Block>)> = Vec::new();
        for value in values {
            open.retain(|&(other, _)| webs[other] == webs[value]);
            let is_uniform = shapes[value].is_uniform();
            let free = open.iter_mut().find(|(other, taken)| {
                shapes[*other].is_uniform() == is_uniform
                    && !kept_at[value].iter().any(|at| taken.contains(at))
            });
            if let Some((other, taken)) = free {
                taken.extend(&kept_at[value]);
                self.slots[value] = self.slots[*other];
                continue;
            }
            let bytes = function.bytes(stored_type(function, function.ty(value)));
            let bytes = bytes.next_power_of_two();
            self.slots[value] = Some(if is_uniform {
                self.state_bytes = self.state_bytes.next_multiple_of(bytes) + bytes;
                Slot::State((self.state_bytes - bytes) as i64)
            } else {
                Slot::Item(memory.reserve(bytes, bytes))
            });
            open.push((value, kept_at[value].clone()));
        }
    }
}

/// The type that holds a `ty` in a slot. Odd integers, booleans above all, fill a lane.
pub fn stored_type(function: &Function, ty: Type) -> Type {
    match function.bits(ty) {
        8 | 16 => ty,
        bits if ty.is_int() => Type::int(bits.next_power_of_two().max(32)).with_lanes(ty.lanes),
        _ => ty,
    }
}

/// The number of instructions that give each value again, or `None` if it has to be kept.
fn recomputation_costs(function: &Function, shapes: &Shapes) -> SecondaryMap<Value, Option<u32>> {
    let mut costs: SecondaryMap<Value, Option<u32>> = SecondaryMap::new();
    for &parameter in &function.blocks[function.entry].parameters {
        costs[parameter] = Some(0);
    }
    for value in function.instructions() {
        let op = function.op(value);
        let is_free = |arg: Value| shapes[arg].is_uniform() || function.op(arg).is_leaf();
        costs[value] = if !op.is_pure() {
            None
        } else if shapes[value].is_uniform() {
            // It will be hoisted out of the loops over work-items.
            Some(0)
        } else {
            let varying = function.args(value).iter().filter(|&&arg| !is_free(arg));
            let total: Option<u32> = varying.map(|&arg| costs[arg]).sum();
            let total = total
                .filter(|_| is_cheap(function, value))
                .map(|sum| sum + 1);
            total.filter(|&total| total <= RECOMPUTE_LIMIT)
        };
    }
    costs
}

fn is_cheap(function: &Function, value: Value) -> bool {
    use BinaryOp::{SDiv, SRem, UDiv, URem};
    match function.op(value) {
        Op::Binary(UDiv | SDiv | URem | SRem, _) => {
            function.integer(function.args(value)[1]).is_some()
        }
        Op::Cast(op) => !matches!(op, CastOp::FloatToSigned | CastOp::FloatToUnsigned),
        Op::Intrinsic(_) => false,
        _ => !function.ty(value).is_float(),
    }
}

/// The values that cannot be recomputed, among `pending` and what the others are computed from.
fn sources(
    function: &Function,
    costs: &SecondaryMap<Value, Option<u32>>,
    mut pending: Vec<Value>,
) -> Vec<Value> {
    let mut seen = EntitySet::new();
    let mut kept = Vec::new();
    while let Some(value) = pending.pop() {
        if function.op(value).is_leaf() || !seen.insert(value) {
            continue;
        }
        match costs[value] {
            Some(_) => pending.extend(function.args(value)),
            None => kept.push(value),
        }
    }
    kept.sort_unstable();
    kept
}

/// One name for each set of values that block arguments connect.
fn webs(function: &Function) -> SecondaryMap<Value, Option<Value>> {
    let mut neighbours: SecondaryMap<Value, Vec<Value>> = SecondaryMap::new();
    for block in function.reverse_postorder() {
        for edge in function.blocks[block].terminator.edges() {
            for (&arg, &parameter) in edge.args.iter().zip(&function.blocks[edge.to].parameters) {
                if !function.op(arg).is_leaf() {
                    neighbours[arg].push(parameter);
                    neighbours[parameter].push(arg);
                }
            }
        }
    }
    let mut webs: SecondaryMap<Value, Option<Value>> = SecondaryMap::new();
    for first in function.values.keys() {
        let mut pending = vec![first];
        while let Some(value) = pending.pop() {
            if webs[value].is_none() {
                webs[value] = Some(first);
                pending.extend(&neighbours[value]);
            }
        }
    }
    webs
}

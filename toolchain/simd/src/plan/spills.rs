//! Estimates the cycles that each block spends on vectors which find no register.
//!
//! What a loop does not use waits in memory for nothing. What it only reads goes there next, and costs a
//! load for each use. Anything else must be stored too.

use cranelift_entity::SecondaryMap;

use super::timing::registers;
use crate::Machine;
use crate::analysis::{Cfg, Liveness, Loops, homes};
use crate::ir::{Block, Function, Op, Type, Value};

/// The share of registers that LLVM fills before it starts to spill.
const USABLE: f64 = 0.85;

const RELOAD: f64 = 0.35;
const SAVE: f64 = 0.5;

/// LLVM moves a load, a broadcast or a comparison down to its use, so one holds a register for this share of its span.
const LATE: f64 = 0.3;

/// Of AVX-512's eight, one cannot be used as a mask.
const MASK_REGISTERS: f64 = 7.0;

/// Saving and restoring a mask goes through a general register, and is on the path of a branch.
const MASK_COST: f64 = 2.0;

pub fn spills(
    f: &Function,
    cfg: &Cfg,
    loops: &Loops,
    machine: &Machine,
) -> SecondaryMap<Block, f64> {
    let available = f64::from(machine.vector_registers) * USABLE;
    let mut cycles = spills_of_class(f, cfg, loops, available, |ty| registers(f, ty, machine));
    if machine.has_mask_registers {
        let is_mask = |ty: Type| f64::from(ty.is_vector() && f.bits(ty) == 1);
        let of_masks = spills_of_class(f, cfg, loops, MASK_REGISTERS, is_mask);
        of_masks
            .iter()
            .for_each(|(block, own)| cycles[block] += MASK_COST * own);
    }
    cycles
}

fn spills_of_class(
    f: &Function,
    cfg: &Cfg,
    loops: &Loops,
    available: f64,
    registers: impl Fn(Type) -> f64,
) -> SecondaryMap<Block, f64> {
    let homes = homes(f, cfg);
    let size = |value: Value| {
        if f.op(value).is_leaf() {
            0.0
        } else {
            registers(f.ty(value))
        }
    };
    let mut deepest_use: SecondaryMap<Value, usize> = SecondaryMap::new();
    for &block in &cfg.order {
        let data = &f.blocks[block];
        let args = data.values().flat_map(|value| f.args(value)).copied();
        for value in args.chain(data.terminator.operands()) {
            deepest_use[value] = deepest_use[value].max(loops.depth(block));
        }
    }
    let liveness = Liveness::new(f, cfg, |value| size(value) > 0.0);
    let mut cycles = SecondaryMap::new();
    let mut live_in: SecondaryMap<Value, Option<Block>> = SecondaryMap::new();
    for &block in &cfg.order {
        let (data, depth) = (&f.blocks[block], loops.depth(block));
        let is_fixed = |value: Value| usize::from(loops.depth(homes[value]) < depth);
        // The registers that changing values need, and those that fixed ones would like.
        let mut set = |live: &mut [f64; 2], value: Value, is_live: bool| {
            let was_live =
                std::mem::replace(&mut live_in[value], is_live.then_some(block)) == Some(block);
            let is_late = homes[value] == block
                && matches!(
                    f.op(value),
                    Op::Load(_) | Op::Splat | Op::CompareInts(_) | Op::CompareFloats(_)
                );
            let weight = if is_late {
                LATE
            } else {
                f64::from(deepest_use[value] >= depth)
            };
            live[is_fixed(value)] +=
                (f64::from(is_live) - f64::from(was_live)) * weight * size(value);
        };
        let mut live = [0.0; 2];
        let onward = data
            .terminator
            .successors()
            .flat_map(|to| &liveness.live_in[to])
            .copied();
        for value in onward.chain(data.terminator.operands()) {
            set(&mut live, value, true);
        }
        for &value in data.instructions.iter().rev() {
            set(&mut live, value, false);
            f.args(value)
                .iter()
                .for_each(|&arg| set(&mut live, arg, true));
            let [changing, fixed] = live;
            let shares = [
                (changing - available) / changing.max(1.0),
                (changing + fixed - available) / fixed.max(1.0),
            ]
            .map(|share| share.clamp(0.0, 1.0));
            let reloads = f
                .args(value)
                .iter()
                .map(|&arg| shares[is_fixed(arg)] * size(arg));
            cycles[block] += RELOAD * reloads.sum::<f64>() + SAVE * shares[0] * size(value);
        }
    }
    cycles
}

//! Moves pure instructions out of the loops in which their arguments do not change.

use std::mem::take;

use cranelift_entity::EntitySet;

use super::normalise::{Side, funnel_edges};
use crate::analysis::{Cfg, Loops, homes};
use crate::ir::{Block, Function, Terminator};

pub fn hoist_invariants(function: &mut Function) {
    funnel_edges(function, Side::Entering);
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg);
    let mut homes = homes(function, &cfg);
    let rare = rare_blocks(function, &cfg);
    for &block in &cfg.order {
        for value in take(&mut function.blocks[block].instructions) {
            let mut home = block;
            while let Some(id) = loops.innermost[home]
                && let header = loops.all[id].header
                && let Some(above) = cfg.dominator[header]
                && function.op(value).is_pure()
                // What a rare path needs is not worth a register on the common one.
                && rare.contains(home) == rare.contains(above)
                && (function.args(value).iter()).all(|&arg| !loops.contains(id, homes[arg]))
            {
                home = above;
            }
            homes[value] = home;
            function.blocks[home].instructions.push(value);
        }
    }
}

/// The blocks that are reached only through an edge that is not expected to be taken.
fn rare_blocks(function: &Function, cfg: &Cfg) -> EntitySet<Block> {
    let mut rare = EntitySet::new();
    for &block in &cfg.order[1..] {
        let mut forward = (cfg.incoming[block].iter())
            .filter(|&&(from, _)| cfg.position[from] < cfg.position[block]);
        let is_rare = forward.all(|&(from, edge)| {
            let unexpected = matches!(
                function.blocks[from].terminator,
                Terminator::Branch { expected: Some(expected), .. } if expected == (edge == 1)
            );
            unexpected || rare.contains(from)
        });
        if is_rare {
            rare.insert(block);
        }
    }
    rare
}

//! Adds barriers where they are free and keep regions from overlapping.
//!
//! A region is everything that one barrier reaches before the next, so code that two barriers reach is
//! compiled twice, and a branch between two barriers is decided again for each work-item. Where all
//! work-items take the same path anyway, an extra barrier avoids both.

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::analysis::{Axes, Cfg, Divergence, Loops};
use crate::ir::{Block, Builder, Function, Op, Terminator, Type};

/// Whether `block` begins with a barrier.
pub fn starts_region(function: &Function, block: Block) -> bool {
    let first = function.blocks[block].instructions.first();
    first.is_some_and(|&value| *function.op(value) == Op::Barrier)
}

/// Makes each barrier the first instruction of a block.
pub fn isolate_barriers(function: &mut Function) {
    for block in function.reverse_postorder() {
        while let Some(position) = (function.blocks[block].instructions.iter())
            .rposition(|&value| *function.op(value) == Op::Barrier)
        {
            function.split_block(block, position);
        }
    }
}

fn cut(function: &mut Function, block: Block) {
    if !starts_region(function, block) {
        Builder::new(function, block).emit(Op::Barrier, Type::VOID, &[]);
        function.blocks[block].instructions.rotate_right(1);
    }
}

/// The function must be reducible, with normalised loops and isolated barriers.
pub fn add_cuts(function: &mut Function) {
    let divergence = Divergence::new(function, Axes::Group);
    let is_whole = |block: Block| !divergence.partial.contains(block);
    if has_partial_barrier(function, &divergence) {
        return;
    }
    let deciding: Vec<Block> = (divergence.cfg.order.iter().copied())
        .filter(|&block| is_whole(block) && !divergence.branches.contains(block))
        .filter(|&block| decides_barrier(function, &divergence, block))
        .collect();
    for block in deciding {
        let end = function.blocks[block].instructions.len();
        let branch = function.split_block(block, end);
        let edges = [0, 1].map(|edge| function.split_edge(branch, edge));
        for block in edges.into_iter().chain([branch]) {
            cut(function, block);
        }
    }

    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg);
    let with_barrier = (cfg.order.iter()).filter(|&&block| starts_region(function, block));
    let cut_loops: Vec<_> = with_barrier
        .flat_map(|&block| loops.around(block))
        .collect();
    for id in cut_loops {
        cut(function, loops.all[id].header);
    }
    // The start of the region that each block is in.
    let mut source = SecondaryMap::with_default(function.entry);
    for &block in &cfg.order[1..] {
        let mut sources = (cfg.predecessors(block))
            .filter(|&from| !loops.is_back_edge(from, block))
            .map(|from| source[from]);
        let first = sources.next().unwrap_or(block);
        let is_end = function.blocks[block].terminator.edges().is_empty();
        if sources.any(|other| other != first) && !is_end && is_whole(block) {
            cut(function, block);
        }
        source[block] = if starts_region(function, block) {
            block
        } else {
            first
        };
    }
}

/// Whether there is a barrier that, for all the analysis can tell, only some work-items reach.
pub fn has_partial_barrier(function: &Function, divergence: &Divergence) -> bool {
    (divergence.partial.iter()).any(|block| starts_region(function, block))
}

/// Whether a barrier lies between a branch and the block where its paths meet again.
fn decides_barrier(function: &Function, divergence: &Divergence, branch: Block) -> bool {
    let terminator = &function.blocks[branch].terminator;
    if !matches!(terminator, Terminator::Branch { .. }) {
        return false;
    }
    let order = &divergence.order;
    let position = |block: Block| order.position[block];
    let mut frontier: std::collections::BTreeSet<usize> =
        terminator.successors().map(position).collect();
    let mut seen = EntitySet::new();
    while frontier.len() > 1
        && let Some(next) = frontier.pop_first()
    {
        let block = order.blocks[next];
        if starts_region(function, block) {
            return true;
        }
        seen.insert(block);
        let successors = function.blocks[block].terminator.successors();
        frontier.extend(successors.filter(|&to| !seen.contains(to)).map(position));
    }
    false
}

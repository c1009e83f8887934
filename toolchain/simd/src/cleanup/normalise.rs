//! Gives a function the regular form that divergence analysis and linearisation expect.

use super::promote::{demote, promote_variables};
use crate::analysis::{Cfg, Loops, homes};
use crate::ir::{Block, Builder, Edge, Function, Terminator};

/// Leads every way out of the function, `unreachable` included, to one block that returns.
pub fn merge_returns(function: &mut Function) {
    let blocks = function.reverse_postorder();
    let end = function.add_block();
    function.blocks[end].terminator = Terminator::Return(Default::default());
    for block in blocks {
        let terminator = &mut function.blocks[block].terminator;
        if terminator.edges().is_empty() {
            *terminator = Terminator::Jump(Edge::to(end));
        }
    }
}

/// Afterwards each loop is entered from an empty preheader and repeated from an empty latch, each
/// edge out of it leads to a block of its own, and a value that is made in it is used outside only
/// through the parameters of those blocks.
pub fn normalise_loops(function: &mut Function) {
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg);
    if loops.all.is_empty() {
        return;
    }
    for &block in &cfg.order {
        let successors: Vec<Block> = function.blocks[block].terminator.successors().collect();
        for (index, to) in successors.into_iter().enumerate() {
            if loops.left(block, to).next().is_some() {
                function.split_edge(block, index);
            }
        }
    }

    funnel_edges(function, Side::Entering);
    funnel_edges(function, Side::Repeating);
    close_loops(function);
}

/// The two kinds of edge into a loop's header.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Entering,
    Repeating,
}

/// Gives each loop a new preheader, or a new latch.
pub fn funnel_edges(function: &mut Function, side: Side) {
    let cfg = Cfg::new(function);
    for data in Loops::new(&cfg).all.values() {
        let mut edges = cfg.incoming[data.header].clone();
        edges.retain(|(from, _)| cfg.dominates(data.header, *from) == (side == Side::Repeating));
        funnel(function, data.header, &edges);
    }
}

/// Leads `edges`, which go to `header`, through one new block.
fn funnel(function: &mut Function, header: Block, edges: &[(Block, usize)]) {
    let block = function.add_block();
    let args: Vec<_> = (function.blocks[header].parameters.clone().into_iter())
        .map(|parameter| function.add_parameter(block, function.ty(parameter)))
        .collect();
    Builder::new(function, block).jump(header, &args);
    for &(from, edge) in edges {
        function.blocks[from].terminator.edges_mut()[edge].to = block;
    }
}

fn close_loops(function: &mut Function) {
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg);
    let exits = loops.exits(function, &cfg);
    let homes = homes(function, &cfg);
    let is_outside = |home, user| loops.left(home, user).next().is_some();
    for (value, variable) in demote(function, &cfg, is_outside) {
        let mut reached: Vec<Block> = (loops.around(homes[value]))
            .flat_map(|id| exits[id].iter().copied())
            .filter(|&exit| cfg.dominates(homes[value], exit))
            .collect();
        reached.sort_unstable();
        reached.dedup();
        for exit in reached {
            let (from, edge) = cfg.incoming[exit][0];
            let ty = function.ty(value);
            let leaving = Builder::new(function, from).get(variable, ty);
            let edges = function.blocks[from].terminator.edges_mut();
            edges[edge].args.push(leaving);
            let parameter = function.add_parameter(exit, ty);
            Builder::new(function, exit).set(variable, parameter);
            function.blocks[exit].instructions.rotate_right(1);
        }
    }
    promote_variables(function);
    super::remove_dead_code(function);
}

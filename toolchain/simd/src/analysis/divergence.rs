//! Finds each value's shape, and the control flow at which work-items part.
//!
//! A branch is *divergent* if its condition is not uniform. The paths from it are followed in
//! topological order, each with a label, until one block is left. A block that two labels reach is a
//! *divergent join*: its parameters vary, whatever is passed to them. A path that leaves a loop before
//! then makes the loop divergent: work-items leave it in different iterations, so every exit of it
//! is a divergent join and starts a label of its own.
//!
//! The function must be reducible and have had [`crate::cleanup::normalise_loops`] run on it.

use std::collections::BTreeMap;

use cranelift_entity::{EntitySet, SecondaryMap};

use super::loops::CompactOrder;
use super::{Axes, Cfg, Loop, Loops, Shape, Shapes, transfer};
use crate::ir::{Block, Function, Op, Terminator, Value};

pub struct Divergence {
    pub cfg: Cfg,
    pub loops: Loops,
    pub order: CompactOrder,
    pub exits: SecondaryMap<Loop, Vec<Block>>,
    pub shapes: Shapes,
    pub branches: EntitySet<Block>,
    pub joins: EntitySet<Block>,
    pub divergent_loops: EntitySet<Loop>,
    /// The blocks that some work-items may run while others do not.
    pub partial: EntitySet<Block>,
}

/// The blocks that paths have reached, by position, and the label that each was reached with.
type Frontier = BTreeMap<usize, Block>;

impl Divergence {
    pub fn new(function: &Function, axes: Axes) -> Divergence {
        let cfg = Cfg::new(function);
        let loops = Loops::new(&cfg);
        let mut found = Divergence {
            order: loops.compact_order(&cfg),
            exits: loops.exits(function, &cfg),
            cfg,
            loops,
            shapes: SecondaryMap::with_default(Shape::UNIFORM),
            branches: EntitySet::new(),
            joins: EntitySet::new(),
            divergent_loops: EntitySet::new(),
            partial: EntitySet::new(),
        };
        let mut known = EntitySet::new();
        while found.sweep(function, axes, &mut known) {}
        found
    }

    /// Updates every shape once, and says whether anything changed.
    fn sweep(&mut self, f: &Function, axes: Axes, known: &mut EntitySet<Value>) -> bool {
        let mut changed = false;
        for position in 0..self.cfg.order.len() {
            let block = self.cfg.order[position];
            for (index, value) in f.blocks[block].values().enumerate() {
                let found = match f.op(value) {
                    Op::Parameter if self.joins.contains(block) => Some(axes.most_varying()),
                    Op::Parameter if block != f.entry => self.passed(f, block, index, known),
                    Op::Parameter => Some(Shape::UNIFORM),
                    _ => Some(transfer(f, axes, value, |arg| self.shapes[arg])),
                };
                let mut found = found.unwrap_or(Shape::UNIFORM);
                // Shapes only ever get less precise, so the sweeps end.
                if known.insert(value) {
                    changed = true;
                } else {
                    found = found.join(self.shapes[value]);
                }
                changed |= std::mem::replace(&mut self.shapes[value], found) != found;
            }
            if let Terminator::Branch { condition, .. } = f.blocks[block].terminator
                && !self.shapes[condition].is_uniform()
                && self.branches.insert(block)
            {
                self.follow(f, block);
                changed = true;
            }
        }
        changed
    }

    /// The join of what is passed to a parameter, without `undef` and values not yet seen.
    fn passed(
        &self,
        f: &Function,
        block: Block,
        index: usize,
        known: &EntitySet<Value>,
    ) -> Option<Shape> {
        (self.cfg.incoming[block].iter())
            .map(|&(from, edge)| f.blocks[from].terminator.edges()[edge].args[index])
            .filter(|&arg| known.contains(arg) || (f.op(arg).is_leaf() && *f.op(arg) != Op::Undef))
            .map(|arg| self.shapes[arg])
            .reduce(Shape::join)
    }

    fn follow(&mut self, f: &Function, branch: Block) {
        let mut frontier = Frontier::new();
        for to in f.blocks[branch].terminator.successors() {
            // Both edges may lead to one block, with different arguments.
            if frontier.contains_key(&self.order.position[to]) {
                self.joins.insert(to);
            }
            self.reach(&mut frontier, branch, branch, to, to);
        }
        while frontier.len() > 1 {
            let Some((position, label)) = frontier.pop_first() else {
                break;
            };
            let block = self.order.blocks[position];
            self.partial.insert(block);
            for to in f.blocks[block].terminator.successors() {
                if !self.loops.is_back_edge(block, to) {
                    self.reach(&mut frontier, branch, block, to, label);
                }
            }
        }
    }

    fn reach(
        &mut self,
        frontier: &mut Frontier,
        branch: Block,
        from: Block,
        to: Block,
        label: Block,
    ) {
        let left = self.loops.left(from, to);
        let mut pending: Vec<Loop> = left.filter(|&id| self.loops.contains(id, branch)).collect();
        if pending.is_empty() {
            let reached = frontier.entry(self.order.position[to]).or_insert(label);
            if *reached != label {
                *reached = to;
                self.joins.insert(to);
            }
        }
        let mut seen = EntitySet::new();
        while let Some(id) = pending.pop() {
            if !seen.insert(id) {
                continue;
            }
            let header = self.loops.all[id].header;
            if self.divergent_loops.insert(id) {
                let body = self.order.blocks[self.order.position[header]..].iter();
                let body = body.take_while(|&&block| self.loops.contains(id, block));
                self.partial.extend(body.copied());
            }
            for &exit in &self.exits[id] {
                frontier.insert(self.order.position[exit], exit);
                self.joins.insert(exit);
                pending.extend(self.loops.left(header, exit));
            }
        }
    }
}

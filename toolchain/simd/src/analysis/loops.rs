//! The tree of natural loops, and a block order that keeps each loop together.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use super::Cfg;
use crate::ir::{Block, Function};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

pub struct LoopData {
    pub header: Block,
    pub parent: Option<Loop>,
    /// 1 for an outermost loop.
    pub depth: usize,
}

pub struct Loops {
    /// Inner loops come before the loops around them.
    pub all: PrimaryMap<Loop, LoopData>,
    pub innermost: SecondaryMap<Block, Option<Loop>>,
    /// Whether every cycle is a natural loop.
    pub reducible: bool,
}

/// A topological order in which the blocks of each loop stand together, as do the blocks below each
/// block in the dominator tree, once whole loops are taken as single nodes.
pub struct CompactOrder {
    pub blocks: Vec<Block>,
    pub position: SecondaryMap<Block, usize>,
    /// The immediate dominator; or, if that is in loops that the block is not in, the outermost
    /// one's header.
    pub parent: SecondaryMap<Block, Option<Block>>,
}

impl Loops {
    pub fn new(cfg: &Cfg) -> Loops {
        let mut loops = Loops {
            all: PrimaryMap::new(),
            innermost: SecondaryMap::new(),
            reducible: true,
        };
        for &header in cfg.order.iter().rev() {
            let (latches, irreducible): (Vec<_>, Vec<_>) = (cfg.predecessors(header))
                .filter(|&from| cfg.position[from] >= cfg.position[header])
                .partition(|&from| cfg.dominates(header, from));
            loops.reducible &= irreducible.is_empty();
            if !latches.is_empty() {
                loops.collect(cfg, header, latches);
            }
        }
        for id in loops.all.keys().rev() {
            let parent = loops.all[id].parent;
            loops.all[id].depth = 1 + parent.map_or(0, |parent| loops.all[parent].depth);
        }
        loops
    }

    fn collect(&mut self, cfg: &Cfg, header: Block, mut pending: Vec<Block>) {
        let id = self.all.push(LoopData {
            header,
            parent: None,
            depth: 0,
        });
        self.innermost[header] = Some(id);
        while let Some(block) = pending.pop() {
            match self.around(block).last() {
                None => {
                    self.innermost[block] = Some(id);
                    pending.extend(cfg.predecessors(block));
                }
                Some(inner) if inner != id => {
                    self.all[inner].parent = Some(id);
                    pending.extend(cfg.predecessors(self.all[inner].header));
                }
                Some(_) => {}
            }
        }
    }

    /// The loops that hold `block`, from the inside out.
    pub fn around(&self, block: Block) -> impl Iterator<Item = Loop> {
        std::iter::successors(self.innermost[block], |&id| self.all[id].parent)
    }

    pub fn depth(&self, block: Block) -> usize {
        self.innermost[block].map_or(0, |id| self.all[id].depth)
    }

    pub fn contains(&self, id: Loop, block: Block) -> bool {
        self.around(block).any(|around| around == id)
    }

    pub fn headed_by(&self, block: Block) -> Option<Loop> {
        self.innermost[block].filter(|&id| self.all[id].header == block)
    }

    /// The loops that hold `from` but not `to`, from the inside out.
    pub fn left(&self, from: Block, to: Block) -> impl Iterator<Item = Loop> {
        (self.around(from)).take_while(move |&id| !self.contains(id, to))
    }

    pub fn is_back_edge(&self, from: Block, to: Block) -> bool {
        (self.headed_by(to)).is_some_and(|id| self.contains(id, from))
    }

    /// The blocks outside each loop that its blocks lead to.
    pub fn exits(&self, function: &Function, cfg: &Cfg) -> SecondaryMap<Loop, Vec<Block>> {
        let mut exits: SecondaryMap<Loop, Vec<Block>> = SecondaryMap::new();
        for &block in &cfg.order {
            for to in function.blocks[block].terminator.successors() {
                self.left(block, to).for_each(|id| exits[id].push(to));
            }
        }
        exits
    }

    pub fn compact_order(&self, cfg: &Cfg) -> CompactOrder {
        let mut order = CompactOrder {
            blocks: Vec::with_capacity(cfg.order.len()),
            position: SecondaryMap::new(),
            parent: SecondaryMap::new(),
        };
        let mut inside: SecondaryMap<Block, Vec<Block>> = SecondaryMap::new();
        let mut after: SecondaryMap<Block, Vec<Block>> = SecondaryMap::new();
        for &block in &cfg.order {
            let Some(dominator) = cfg.dominator[block] else {
                continue;
            };
            let (children, parent) = match self.left(dominator, block).last() {
                Some(id) => (&mut after, self.all[id].header),
                None => (&mut inside, dominator),
            };
            children[parent].push(block);
            order.parent[block] = Some(parent);
        }
        let mut pending = vec![cfg.order[0]];
        while let Some(block) = pending.pop() {
            order.position[block] = order.blocks.len();
            order.blocks.push(block);
            pending.extend(inside[block].iter().chain(&after[block]).rev());
        }
        order
    }
}

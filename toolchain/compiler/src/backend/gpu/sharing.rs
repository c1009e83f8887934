//! Finds what neighbouring work-items, or neighbouring groups, have in common.
//!
//! The *members* of a bundle differ only in their global and group ids along one axis. A value
//! *varies* if it may differ between them, and is shared otherwise. A `__local` object is shared if
//! every member would store the same bytes to it.
//!
//! A branch on a varying condition is a *fork*. Members take it one after another, up to the *join*,
//! the first block on all its paths. A fork is a *guard* if it only skips code and depends on ids
//! and arguments alone, as `if (i < n)` does: nearly all bundles can then pass it together.

use cranelift_entity::{EntitySet, SecondaryMap};
use crosscl_simd::ir::{Block, Function, Op, Query, Space, SymbolData, Terminator, Value};
use rustc_hash::FxHashMap;

use crate::backend::program::Program;

pub struct Sharing {
    pub axis: usize,
    /// The blocks in reverse postorder.
    pub order: Vec<Block>,
    pub varying: EntitySet<Value>,
    pub forks: FxHashMap<Block, Fork>,
}

pub struct Fork {
    pub join: Block,
    /// The blocks before the join, in reverse postorder.
    pub blocks: Vec<Block>,
    /// For a guard, the edge that does not lead straight to the join.
    pub way_in: Option<usize>,
}

struct Analysis<'a> {
    kernel: &'a Function,
    program: &'a Program,
    found: Sharing,
    has_changed: bool,
}

impl Sharing {
    /// It is `None` if members cannot run in step. One block must end the kernel.
    pub fn find(kernel: &Function, program: &Program, axis: usize) -> Option<Sharing> {
        let mut analysis = Analysis {
            kernel,
            program,
            found: Sharing {
                axis,
                order: kernel.reverse_postorder(),
                varying: EntitySet::new(),
                forks: FxHashMap::default(),
            },
            has_changed: true,
        };
        while std::mem::take(&mut analysis.has_changed) {
            for block in analysis.found.order.clone() {
                analysis.visit(block)?;
            }
        }
        let mut found = analysis.found;
        for head in found.order.clone() {
            let way_in = found.way_into_guard(kernel, head);
            (found.forks.entry(head)).and_modify(|fork| fork.way_in = way_in);
        }
        Some(found)
    }

    fn way_into_guard(&self, kernel: &Function, head: Block) -> Option<usize> {
        let fork = self.forks.get(&head)?;
        let Terminator::Branch {
            condition, edges, ..
        } = &kernel.blocks[head].terminator
        else {
            return None;
        };
        let way_past = edges.iter().position(|edge| edge.to == fork.join)?;
        // Members that only store or compute gain too little from being together.
        let loads = instructions(kernel, &fork.blocks).any(|it| is_load(kernel, it));
        (loads && self.follows_from_ids(kernel, *condition)).then_some(1 - way_past)
    }

    fn follows_from_ids(&self, kernel: &Function, value: Value) -> bool {
        let (mut pending, mut seen) = (vec![value], EntitySet::new());
        while let Some(value) = pending.pop() {
            if self.varying.contains(value) && seen.insert(value) {
                if !kernel.op(value).is_pure() {
                    return false;
                }
                pending.extend(kernel.args(value));
            }
        }
        true
    }
}

pub fn instructions(kernel: &Function, blocks: &[Block]) -> impl Iterator<Item = Value> {
    (blocks.iter()).flat_map(|&block| kernel.blocks[block].instructions.iter().copied())
}

pub fn is_load(kernel: &Function, value: Value) -> bool {
    matches!(kernel.op(value), Op::Load(_))
}

/// The blocks of `order`, which is in reverse postorder, that lie between the ends of a backward edge.
pub fn looping_blocks(kernel: &Function, order: &[Block]) -> Vec<Block> {
    let mut position = SecondaryMap::with_default(usize::MAX);
    let mut loops = vec![false; order.len()];
    for (index, &block) in order.iter().enumerate() {
        position[block] = index;
        for to in kernel.blocks[block].terminator.successors() {
            if position[to] <= index {
                loops[position[to]..=index].fill(true);
            }
        }
    }
    let marked = order.iter().zip(loops);
    marked.filter(|it| it.1).map(|it| *it.0).collect()
}

impl Analysis<'_> {
    fn varies(&self, value: Value) -> bool {
        self.found.varying.contains(value)
    }

    fn mark(&mut self, value: Value) {
        self.has_changed |= self.found.varying.insert(value);
    }

    fn visit(&mut self, block: Block) -> Option<()> {
        let kernel = self.kernel;
        let is_forked = (self.found.forks.values()).any(|fork| fork.blocks.contains(&block));
        for &value in &kernel.blocks[block].instructions {
            let (op, args) = (kernel.op(value), kernel.args(value));
            let varies = self.varies_of_itself(op, is_forked)?;
            if varies || args.iter().any(|&arg| self.varies(arg)) {
                self.mark(value);
            }
            let only_addresses_first = match op {
                Op::Offset | Op::Load(_) => true,
                Op::Store(_) => !self.varies(value),
                _ => false,
            };
            for &arg in &args[usize::from(only_addresses_first)..] {
                self.give_each_its_own(arg);
            }
        }

        let terminator = &kernel.blocks[block].terminator;
        for edge in terminator.edges() {
            for (&arg, &parameter) in edge.args.iter().zip(&kernel.blocks[edge.to].parameters) {
                self.give_each_its_own(arg);
                if self.varies(arg) {
                    self.mark(parameter);
                }
            }
        }
        if let Terminator::Branch { condition, .. } = *terminator
            && self.varies(condition)
            && !self.found.forks.contains_key(&block)
        {
            let fork = self.fork(block)?;
            for &parameter in &kernel.blocks[fork.join].parameters {
                self.mark(parameter);
            }
            self.found.forks.insert(block, fork);
            self.has_changed = true;
        }
        Some(())
    }

    /// Whether each member must run `op`, even on shared operands, or `None` if no bundle can.
    fn varies_of_itself(&self, op: &Op, is_forked: bool) -> Option<bool> {
        match *op {
            Op::Query(Query::GlobalId | Query::GroupId, axis) => {
                Some(usize::from(axis) == self.found.axis)
            }
            Op::Barrier => (!is_forked).then_some(false),
            Op::Store(access) if access.is_plain() => Some(is_forked),
            Op::Call(symbol) => {
                let callee = &self.program.symbols[symbol];
                Some(!matches!(callee, SymbolData::Function { pure: true }))
            }
            Op::Assembly(assembly) => self.program.assemblies[assembly].is_pure().then_some(false),
            // Private arrays would multiply, and they are in slow memory already.
            Op::Stack { .. } => None,
            _ => Some(op.has_effect()),
        }
    }

    /// If `pointer` is an offset from a `__local` object, members cannot share that object.
    fn give_each_its_own(&mut self, mut pointer: Value) {
        let kernel = self.kernel;
        while *kernel.op(pointer) == Op::Offset {
            pointer = kernel.args(pointer)[0];
        }
        match kernel.op(pointer) {
            address @ &Op::Address(symbol) if self.program.is_local_variable(symbol) => {
                // A variable has an address for each space in which it is named.
                let names = kernel.values.keys().filter(|&it| kernel.op(it) == address);
                names.for_each(|name| self.mark(name));
            }
            _ if kernel.ty(pointer).space() == Some(Space::Local)
                && kernel.blocks[kernel.entry].parameters.contains(&pointer) =>
            {
                self.mark(pointer);
            }
            _ => {}
        }
    }

    /// It is `None` if the branch decides how often a loop runs, or leads back to an earlier block.
    fn fork(&self, head: Block) -> Option<Fork> {
        let order = &self.found.order;
        let on_all_paths = |&join: &Block| Some((join, self.blocks_between(head, join)?));
        let (join, between) =
            (order.iter().filter_map(on_all_paths)).min_by_key(|it| it.1.len())?;
        let later = order.iter().skip_while(|&&block| block != head).skip(1);
        let blocks: Vec<Block> = later.filter(|it| between.contains(it)).copied().collect();
        (blocks.len() == between.len()).then_some(Fork {
            join,
            blocks,
            way_in: None,
        })
    }

    /// The blocks that paths from `head` pass before `join`, unless one of them ends the kernel.
    fn blocks_between(&self, head: Block, join: Block) -> Option<Vec<Block>> {
        let successors = |block: Block| self.kernel.blocks[block].terminator.successors();
        let (mut pending, mut passed) = (Vec::from_iter(successors(head)), Vec::new());
        while let Some(block) = pending.pop() {
            if block != join && !passed.contains(&block) {
                successors(block).next()?;
                passed.push(block);
                pending.extend(successors(block));
            }
        }
        Some(passed)
    }
}

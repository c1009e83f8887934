//! Lets a thread run a *bundle* of work-items in step, or a block a bundle of groups.
//!
//! What the members [share](super::sharing) is done once, barriers included, and their other loads
//! are under way together. Each member still does its own operations in its own order, so the
//! results are the same bits.

use cranelift_entity::SecondaryMap;
use crosscl_abi::gpu::MAX_BUNDLE;
use crosscl_simd::ir::{BinaryOp, Block, Edge, Function, Op, Space, Terminator, Type, Value};
use rustc_hash::FxHashMap;

use super::sharing::{Fork, Sharing, instructions, is_load, looping_blocks};
use crate::backend::cursor::Cursor;
use crate::backend::program::Program;

/// The members that a bundle may have, each with the most instructions that their kernel may have.
/// Longer code gains less, and takes long to compile.
const SIZES: [(u32, usize); 2] = [(MAX_BUNDLE, 200), (2, MAX_INSTRUCTIONS)];
const MAX_INSTRUCTIONS: usize = 800;
const MAX_BLOCKS: usize = 160;

/// The most registers that the members' long-lived values may take together.
const MAX_REGISTERS: u64 = 64;

/// How much more a load counts for being in a loop.
const LOOP_WEIGHT: usize = 16;

pub struct Bundle {
    pub sharing: Sharing,
    pub members: u32,
}

/// What each member has in place of one of the kernel's values. The others stand for themselves.
pub type Names = FxHashMap<(Value, u32), Value>;

impl Bundle {
    /// The bundle, along one of `axes`, that is likely to be fastest, if any beats a single item.
    pub fn choose(
        kernel: &mut Function,
        program: &Program,
        axes: impl Iterator<Item = usize>,
    ) -> Option<Bundle> {
        let mut axes = axes.peekable();
        axes.peek()?;
        let order = kernel.reverse_postorder();
        if order.len() > MAX_BLOCKS || instructions(kernel, &order).count() > MAX_INSTRUCTIONS {
            return None;
        }
        let end = kernel.add_block();
        kernel.blocks[end].terminator = Terminator::Return(Default::default());
        for block in order {
            if kernel.blocks[block].terminator.edges().is_empty() {
                kernel.blocks[block].terminator = Terminator::Jump(Edge::to(end));
            }
        }
        // The last of equals wins: neighbouring rows tend to read the same lines.
        let candidates =
            axes.filter_map(|axis| judge(kernel, Sharing::find(kernel, program, axis)?));
        candidates.max_by_key(|it| it.0).map(|it| it.1)
    }

    /// Continues the cursor's block with the bundle's code. `names` holds the kernel's parameters,
    /// its queries and its varying `__local` variables.
    pub fn write(&self, at: &mut Cursor, names: Names) {
        let blocks = FxHashMap::from_iter([(self.sharing.order[0], at.block)]);
        let mut writer = Writer {
            at,
            bundle: self,
            names,
            blocks,
        };
        for &block in &self.sharing.order {
            // A block that members reach only on their own has no shared copy.
            if let Some(&copy) = writer.blocks.get(&block) {
                writer.at.block = copy;
                writer.together(block);
            }
        }
    }
}

/// The weight of the loads that the bundle saves, and the bundle, if it is worth having.
fn judge(kernel: &Function, sharing: Sharing) -> Option<(usize, Bundle)> {
    let mut together = sharing.order.clone();
    for fork in sharing.forks.values().filter(|fork| fork.way_in.is_none()) {
        // Loops that members run alone take as long as before, in fewer threads.
        looping_blocks(kernel, &fork.blocks)
            .is_empty()
            .then_some(())?;
        together.retain(|block| !fork.blocks.contains(block));
    }
    let mut looping = looping_blocks(kernel, &sharing.order);
    looping.retain(|block| together.contains(block));
    let loads = |blocks: &[Block], varying: bool| {
        let loads = instructions(kernel, blocks).filter(|&it| is_load(kernel, it));
        (loads.filter(|&it| sharing.varying.contains(it) == varying)).count()
    };
    let saved = loads(&together, false) + LOOP_WEIGHT * loads(&looping, false);
    let waits = instructions(kernel, &together).any(|it| *kernel.op(it) == Op::Barrier);
    let is_worthwhile = match looping.is_empty() {
        true => saved + loads(&together, true) > 0,
        false => loads(&looping, false) > 0,
    };

    let forks = sharing.forks.values().filter(|fork| fork.way_in.is_some());
    let guarded: usize = (forks.map(|it| instructions(kernel, &it.blocks).count())).sum();
    let size = instructions(kernel, &sharing.order).count() + guarded;
    let registers = varying_registers(kernel, &sharing);
    let fits = |&(members, most): &(u32, usize)| {
        size <= most && registers * u64::from(members) <= MAX_REGISTERS
    };
    let (members, _) = SIZES.into_iter().find(fits)?;
    (waits || is_worthwhile).then_some((saved, Bundle { sharing, members }))
}

/// About how many registers one member needs for the values that outlive their blocks.
fn varying_registers(kernel: &Function, sharing: &Sharing) -> u64 {
    let mut last_use = SecondaryMap::<Value, usize>::new();
    for (position, &block) in sharing.order.iter().enumerate() {
        let block = &kernel.blocks[block];
        let args = block.values().flat_map(|it| kernel.args(it)).copied();
        (args.chain(block.terminator.operands())).for_each(|it| last_use[it] = position);
    }
    let mut at_start = vec![0; sharing.order.len()];
    for (position, &block) in sharing.order.iter().enumerate() {
        let values = kernel.blocks[block].values();
        for value in values.filter(|&it| sharing.varying.contains(it)) {
            let first = position + usize::from(*kernel.op(value) != Op::Parameter);
            for count in at_start.iter_mut().take(last_use[value] + 1).skip(first) {
                *count += registers(kernel, value);
            }
        }
    }
    at_start.into_iter().max().unwrap_or(0)
}

fn registers(kernel: &Function, value: Value) -> u64 {
    match (kernel.op(value), kernel.args(value)) {
        // A constant offset becomes a part of the access, and a variable's address is a constant.
        (Op::Offset, &[base, bytes]) if kernel.op(bytes).is_leaf() || kernel.op(base).is_leaf() => {
            0
        }
        _ if kernel.ty(value).space() == Some(Space::Local) => 1,
        _ => kernel.ty(value).bytes(64).div_ceil(4),
    }
}

struct Writer<'a> {
    at: &'a mut Cursor,
    bundle: &'a Bundle,
    names: Names,
    /// The copy of each block that members run together.
    blocks: FxHashMap<Block, Block>,
}

impl Writer<'_> {
    fn name(&self, value: Value, member: u32) -> Value {
        self.names.get(&(value, member)).copied().unwrap_or(value)
    }

    /// The members that need a copy of `value`. The first one's serves all where it is shared.
    fn owners(&self, value: Value) -> std::ops::Range<u32> {
        match self.bundle.sharing.varying.contains(value) {
            true => 0..self.bundle.members,
            false => 0..1,
        }
    }

    fn define(&mut self, value: Value, mut make: impl FnMut(&mut Self, u32) -> Value) {
        let copies: Vec<Value> = self.owners(value).map(|it| make(self, it)).collect();
        for (member, &copy) in (0..self.bundle.members).zip(copies.iter().cycle()) {
            self.names.insert((value, member), copy);
        }
    }

    fn copy(&mut self, value: Value, name: impl Fn(&Self, Value) -> Value) -> Value {
        let mut instruction = self.at.function.values[value].clone();
        for arg in &mut instruction.args {
            *arg = name(self, *arg);
        }
        self.at.function.append(self.at.block, instruction)
    }

    /// The instructions of `block`, without the queries, which have been answered.
    fn work(&self, block: Block) -> Vec<Value> {
        let mut work = self.at.function.blocks[block].instructions.clone();
        work.retain(|&it| !matches!(self.at.function.op(it), Op::Query(..)));
        work
    }

    fn together(&mut self, block: Block) {
        for value in self.work(block) {
            self.define(value, |this, member| {
                this.copy(value, |this, arg| this.name(arg, member))
            });
        }
        let mut terminator = self.at.function.blocks[block].terminator.clone();
        if let Terminator::Branch {
            condition, edges, ..
        } = &mut terminator
        {
            if let Some(fork) = self.bundle.sharing.forks.get(&block) {
                if let Some(way_in) = fork.way_in {
                    self.pass_guard(*condition, way_in == 0, &edges[way_in]);
                }
                let results: Vec<Vec<Value>> = (0..self.bundle.members)
                    .map(|member| self.alone(block, fork, member))
                    .collect();
                let edge = self.edge(fork.join, |_, index, member| {
                    results[member as usize][index]
                });
                return self.at.terminate(Terminator::Jump(edge));
            }
            *condition = self.name(*condition, 0);
        }
        for edge in terminator.edges_mut() {
            *edge = self.same_edge(edge);
        }
        self.at.terminate(terminator);
    }

    /// Takes `edge` if `condition` is `wanted` for every member, and goes on with the other case.
    fn pass_guard(&mut self, condition: Value, wanted: bool, edge: &Edge) {
        let mut all = self.at.constant(Type::BOOL, 1);
        for member in 0..self.bundle.members {
            let own = self.name(condition, member);
            let passes = self.at.binary_with(BinaryOp::Xor, own, (!wanted).into());
            all = self.at.binary(BinaryOp::And, all, passes);
        }
        let apart = self.at.function.add_block();
        let edges = [self.same_edge(edge), Edge::to(apart)];
        self.at.terminate(Terminator::Branch {
            condition: all,
            edges,
            expected: Some(true),
        });
        self.at.block = apart;
    }

    fn same_edge(&mut self, edge: &Edge) -> Edge {
        self.edge(edge.to, |this, index, member| {
            this.name(edge.args[index], member)
        })
    }

    /// An edge to the shared copy of `to`. `arg` gives a member's value for a parameter's index.
    fn edge(&mut self, to: Block, arg: impl Fn(&Self, usize, u32) -> Value) -> Edge {
        let parameters = self.at.function.blocks[to].parameters.clone();
        if !self.blocks.contains_key(&to) {
            let copy = self.at.function.add_block();
            self.blocks.insert(to, copy);
            for &parameter in &parameters {
                let ty = self.at.ty(parameter);
                self.define(parameter, |this, _| {
                    this.at.function.add_parameter(copy, ty)
                });
            }
        }
        let mut args = Vec::new();
        for (index, &parameter) in parameters.iter().enumerate() {
            args.extend(self.owners(parameter).map(|it| arg(self, index, it)));
        }
        let to = self.blocks[&to];
        Edge { to, args }
    }

    /// Takes one member from the branch that ends `head` to the join, and gives what it passes there.
    fn alone(&mut self, head: Block, fork: &Fork, member: u32) -> Vec<Value> {
        let mut own = FxHashMap::default();
        let mut blocks = FxHashMap::default();
        for &block in fork.blocks.iter().chain([&fork.join]) {
            let copy = self.at.function.add_block();
            blocks.insert(block, copy);
            for parameter in self.at.function.blocks[block].parameters.clone() {
                let ty = self.at.ty(parameter);
                let renamed = self.at.function.add_parameter(copy, ty);
                // A join that heads a loop has parameters whose present values the fork still uses.
                if block != fork.join {
                    own.insert(parameter, renamed);
                }
            }
        }
        let name = |this: &Self, own: &FxHashMap<Value, Value>, value| {
            (own.get(&value).copied()).unwrap_or_else(|| this.name(value, member))
        };
        for &block in [&head].into_iter().chain(&fork.blocks) {
            if block != head {
                self.at.block = blocks[&block];
                for value in self.work(block) {
                    let copy = self.copy(value, |this, arg| name(this, &own, arg));
                    own.insert(value, copy);
                }
            }
            let mut terminator = self.at.function.blocks[block].terminator.clone();
            terminator.map_operands(|value| name(self, &own, value));
            for edge in terminator.edges_mut() {
                edge.to = blocks[&edge.to];
            }
            self.at.terminate(terminator);
        }
        self.at.block = blocks[&fork.join];
        self.at.function.blocks[self.at.block].parameters.clone()
    }
}

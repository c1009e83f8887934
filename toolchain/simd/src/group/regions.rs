//! Splits a kernel into *regions*: functions that take one work-item from a barrier to the next.
//!
//! A region is a copy of all that its barrier reaches without passing another. It begins by fetching
//! the values that cross its barrier, and where it ends it stores those that cross the next one, with
//! the number of the region that follows. That is right for any control flow.
//!
//! A region that starts inside a loop copies the rest of that iteration separately from the loop
//! itself, which keeps it reducible.
//!
//! OpenCL leaves it undefined if some work-items return while others go on to a barrier, but GPUs
//! allow it and programs rely on that. Where it can happen, a flag says which items are still running.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::context::{Context, Slot, stored_type};
use super::cuts::{add_cuts, has_partial_barrier, isolate_barriers, starts_region};
use crate::analysis::{Axes, Cfg, Divergence, Loop, Loops, Shape, Shapes};
use crate::cleanup::{merge_returns, normalise_loops, promote_variables, simplify};
use crate::ir::{
    Access, Block, Builder, CastOp, Edge, Function, IntPredicate, Op, Space, Terminator, Type,
    Value, Variable,
};
use crate::prepare::ItemMemory;

pub struct Region {
    /// Its parameters are the kernel's, then the address of the state, then one for each of `inputs`.
    pub function: Function,
    /// The offsets in the state of the values that it is given.
    pub inputs: Vec<i64>,
    /// The regions that may follow, by number; `None` is the end of the kernel. If there are
    /// several, it stores the number in the state, or leaves the state alone for the end.
    pub successors: Vec<Option<usize>>,
    /// A guess at how often it runs in one work-group.
    pub weight: f64,
}

/// The kernel's regions, of which the first starts it, and the size of the state.
pub fn split_at_barriers(mut kernel: Function, memory: &mut ItemMemory) -> (Vec<Region>, u64) {
    merge_returns(&mut kernel);
    let has_barrier = (kernel.instructions()).any(|value| *kernel.op(value) == Op::Barrier);
    let mut shapes: Shapes = SecondaryMap::with_default(Shape::VARYING);
    let mut may_return_early = has_barrier;
    isolate_barriers(&mut kernel);
    if has_barrier && Loops::new(&Cfg::new(&kernel)).reducible {
        normalise_loops(&mut kernel);
        add_cuts(&mut kernel);
        let divergence = Divergence::new(&kernel, Axes::Group);
        may_return_early = has_partial_barrier(&kernel, &divergence);
        shapes = divergence.shapes;
    }

    let cfg = Cfg::new(&kernel);
    let starts: Vec<Block> = (cfg.order.iter().copied())
        .filter(|&block| block == kernel.entry || starts_region(&kernel, block))
        .collect();
    let context = Context::new(&kernel, &cfg, &starts[1..], &shapes, memory);
    let whole = Whole {
        kernel: &kernel,
        loops: Loops::new(&cfg),
        running_flag: may_return_early.then(|| memory.reserve(4, 4)),
        starts,
        context,
    };
    let regions = whole.starts.iter().map(|&start| whole.region(start));
    (regions.collect(), whole.context.state_bytes)
}

struct Whole<'a> {
    kernel: &'a Function,
    loops: Loops,
    starts: Vec<Block>,
    context: Context,
    running_flag: Option<i64>,
}

impl Whole<'_> {
    fn region(&self, start: Block) -> Region {
        let mut function = Function::with_word(self.kernel.word);
        let entry = function.entry;
        let mut fetched = FxHashMap::default();
        for &parameter in &self.kernel.blocks[self.kernel.entry].parameters {
            let own = function.add_parameter(entry, self.kernel.ty(parameter));
            fetched.insert(parameter, own);
        }
        let mut copier = Copier {
            whole: self,
            start,
            state: function.add_parameter(entry, Type::pointer(Space::Private)),
            b: Builder::new(&mut function, entry),
            fetched,
            variables: SecondaryMap::new(),
            copies: FxHashMap::default(),
            pending: Vec::new(),
            inputs: Vec::new(),
            origins: Vec::new(),
            saves: Vec::new(),
            exits: Vec::new(),
        };
        copier.enter();
        while let Some((block, peeled, copy)) = copier.pending.pop() {
            copier.b.block = copy;
            copier.copy_block(block, peeled);
        }
        let successors = copier.announce_successors();
        let (inputs, origins, saves) = (copier.inputs, copier.origins, copier.saves);
        promote_variables(&mut function);
        remove_unchanged(&mut function, &origins, &saves);
        simplify(&mut function);
        Region {
            function,
            inputs,
            successors,
            weight: f64::from(crate::plan::UNKNOWN_TRIPS).powi(self.loops.depth(start) as i32),
        }
    }
}

/// A store to a slot.
struct Save {
    store: Value,
    slot: Slot,
    is_widened: bool,
}

struct Copier<'a> {
    whole: &'a Whole<'a>,
    start: Block,
    b: Builder<'a>,
    state: Value,
    /// The kernel's values as they are when the region starts.
    fetched: FxHashMap<Value, Value>,
    variables: SecondaryMap<Value, Option<Variable>>,
    /// The copy of a block, for each number of loops whose first, partial iteration it is in.
    copies: FxHashMap<(Block, usize), Block>,
    pending: Vec<(Block, usize, Block)>,
    inputs: Vec<i64>,
    /// The values that were fetched from slots.
    origins: Vec<(Value, Slot)>,
    saves: Vec<Save>,
    /// The blocks that end the region, and what follows each.
    exits: Vec<(Block, Option<usize>)>,
}

impl Copier<'_> {
    fn enter(&mut self) {
        let (whole, start) = (self.whole, self.start);
        if let Some(flag) = whole.running_flag.filter(|_| start != whole.kernel.entry) {
            let address = ItemMemory::address(&mut self.b, flag, 4);
            let flag = self.b.load(Type::I32, address, 4);
            let is_running = self.b.compare_with(IntPredicate::Ne, flag, 0);
            let done = self.b.add_block();
            self.b.blocks[done].terminator = Terminator::Return(Default::default());
            self.b.require(is_running, done, None);
        }
        let parameters = &whole.kernel.blocks[whole.kernel.entry].parameters;
        let needed = [
            parameters,
            &whole.context.live[start],
            &whole.context.kept[start],
        ];
        for &value in needed.into_iter().flatten() {
            let fetched = self.fetch(value);
            self.write(value, fetched);
        }
        self.copy_block(start, whole.loops.depth(start));
    }

    fn fetch(&mut self, value: Value) -> Value {
        let original = &self.whole.kernel.values[value];
        if original.op.is_leaf() {
            return self.read(value);
        }
        if let Some(&known) = self.fetched.get(&value) {
            return known;
        }
        let stored = stored_type(&self.b, original.ty);
        let found = match self.whole.context.slots[value] {
            None => {
                let args: Vec<Value> = original.args.iter().map(|&arg| self.fetch(arg)).collect();
                self.b.emit(original.op.clone(), original.ty, &args)
            }
            Some(Slot::State(offset)) => {
                self.inputs.push(offset);
                let entry = self.b.entry;
                let input = self.b.add_parameter(entry, stored);
                self.b.cast(CastOp::Truncate, input, original.ty)
            }
            Some(slot) => {
                let (address, align) = self.address(slot, stored);
                let loaded = self.b.load(stored, address, align);
                self.b.cast(CastOp::Truncate, loaded, original.ty)
            }
        };
        self.fetched.insert(value, found);
        (self.origins).extend(self.whole.context.slots[value].map(|slot| (found, slot)));
        found
    }

    fn address(&mut self, slot: Slot, stored: Type) -> (Value, u32) {
        let bytes = self.b.bytes(stored).next_power_of_two();
        let address = match slot {
            Slot::State(offset) => self.b.offset_by(self.state, offset),
            Slot::Item(start) => ItemMemory::address(&mut self.b, start, bytes),
        };
        (address, bytes.min(16) as u32)
    }

    fn variable(&mut self, value: Value) -> Variable {
        *self.variables[value].get_or_insert_with(|| self.b.add_variable())
    }

    fn read(&mut self, value: Value) -> Value {
        let original = &self.whole.kernel.values[value];
        if original.op.is_leaf() {
            return self.b.leaf(original.op.clone(), original.ty);
        }
        let variable = self.variable(value);
        self.b.get(variable, original.ty)
    }

    fn write(&mut self, original: Value, copy: Value) {
        let variable = self.variable(original);
        self.b.set(variable, copy);
    }

    fn copy_block(&mut self, block: Block, peeled: usize) {
        let kernel = self.whole.kernel;
        for &value in &kernel.blocks[block].instructions {
            let original = &kernel.values[value];
            if original.op != Op::Barrier {
                let args: Vec<Value> = original.args.iter().map(|&arg| self.read(arg)).collect();
                self.b.location = original.location;
                let copy = self.b.emit(original.op.clone(), original.ty, &args);
                self.write(value, copy);
            }
        }
        let mut terminator = kernel.blocks[block].terminator.clone();
        terminator.map_operands(|value| self.read(value));
        if terminator.edges().is_empty() {
            return self.leave(None);
        }
        let current = self.b.block;
        for edge in terminator.edges_mut() {
            self.b.block = self.b.add_block();
            let original = std::mem::replace(edge, Edge::to(self.b.block));
            self.follow(block, peeled, original);
        }
        self.b.block = current;
        self.b.terminate(terminator);
    }

    /// Fills the current block, which stands on a copy of `edge`.
    fn follow(&mut self, from: Block, peeled: usize, edge: Edge) {
        let Whole { kernel, loops, .. } = self.whole;
        for (&parameter, &arg) in kernel.blocks[edge.to].parameters.iter().zip(&edge.args) {
            self.write(parameter, arg);
        }
        // Leaving or repeating one of the loops around the barrier ends its partial iteration.
        let repeated = loops
            .headed_by(edge.to)
            .filter(|&id| loops.contains(id, from));
        let ended = loops.left(from, edge.to).chain(repeated);
        let outside = |id: Loop| loops.all[id].depth - 1;
        let mut peeled = ended.map(outside).fold(peeled, usize::min);
        if starts_region(kernel, edge.to) {
            peeled = 0;
        }
        let is_new = !self.copies.contains_key(&(edge.to, peeled));
        let copy = *(self.copies.entry((edge.to, peeled))).or_insert_with(|| self.b.add_block());
        self.b.jump(copy, &[]);
        if is_new && starts_region(kernel, edge.to) {
            self.b.block = copy;
            self.leave(Some(edge.to));
        } else if is_new {
            self.pending.push((edge.to, peeled, copy));
        }
    }

    /// Ends the region at `barrier`, or at the end of the kernel.
    fn leave(&mut self, barrier: Option<Block>) {
        let whole = self.whole;
        for &value in barrier.iter().flat_map(|&at| &whole.context.kept[at]) {
            let Some(slot) = whole.context.slots[value] else {
                continue;
            };
            let current = self.read(value);
            let stored = stored_type(&self.b, self.b.ty(current));
            let widened = self.b.cast(CastOp::SignExtend, current, stored);
            let (address, align) = self.address(slot, stored);
            let op = Op::Store(Access::aligned(align));
            self.saves.push(Save {
                store: self.b.emit(op, Type::VOID, &[address, widened]),
                slot,
                is_widened: widened != current,
            });
        }
        if let Some(flag) = whole.running_flag
            && (barrier.is_none() || self.start == whole.kernel.entry)
        {
            let address = ItemMemory::address(&mut self.b, flag, 4);
            let is_running = self.b.int(Type::I32, barrier.is_some().into());
            self.b.store(address, is_running, 4);
        }
        self.b.terminate(Terminator::Return(Default::default()));
        let number = |at: Block| whole.starts.iter().position(|&start| start == at);
        self.exits.push((self.b.block, barrier.and_then(number)));
    }

    fn announce_successors(&mut self) -> Vec<Option<usize>> {
        let mut successors: Vec<_> = self.exits.iter().map(|&(_, next)| next).collect();
        successors.sort_unstable();
        successors.dedup();
        for &(block, next) in &self.exits {
            if let Some(next) = next.filter(|_| successors.len() > 1) {
                self.b.block = block;
                let number = self.b.int(Type::I32, next as i64);
                self.b.store(self.state, number, 4);
            }
        }
        successors
    }
}

/// Removes the stores that put a value back in the slot that it came from.
fn remove_unchanged(function: &mut Function, origins: &[(Value, Slot)], saves: &[Save]) {
    let unchanged: Vec<Value> = (saves.iter())
        .filter(|save| {
            let stored = function.args(save.store)[1];
            let saved = if save.is_widened {
                function.args(stored)[0]
            } else {
                stored
            };
            origins.contains(&(saved, save.slot))
        })
        .map(|save| save.store)
        .collect();
    function.rewrite(|_, value| unchanged.contains(&value).then_some(value));
}

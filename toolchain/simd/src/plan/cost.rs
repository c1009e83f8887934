//! Estimates the cycles of one iteration of a function's outermost loop.
//!
//! A block takes as long as its instructions and spills keep the core's units busy, or as its longest
//! chain of dependent instructions where the core cannot overlap that with the next iteration. An inner
//! loop takes at least as long as the chain that it carries from one iteration to the next.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::spills::spills;
use super::timing::{Timing, registers, timing};
use crate::analysis::{Cfg, Loop, Loops};
use crate::ir::{Block, Function, Op, Terminator, Value};
use crate::{Machine, Options};

/// The guess for a loop whose iterations cannot be counted.
pub const UNKNOWN_TRIPS: u32 = 16;

/// A loop that work-items leave at different times runs longer by this for each doubling of a tile.
const STRAGGLING: f64 = 0.08;

const BRANCH: f64 = 0.5;

/// The mean cost of a branch on data, which the processor often guesses wrong.
const MISPREDICTION: f64 = 3.0;

pub struct Estimate {
    pub cycles: f64,
    pub spills: bool,
}

struct Model<'a> {
    f: &'a Function,
    machine: &'a Machine,
    cfg: Cfg,
    loops: Loops,
    timings: SecondaryMap<Value, Timing>,
}

/// The iteration handles `items` work-items.
pub fn estimate(f: &Function, items: u16, options: &Options) -> Estimate {
    let machine = &options.machine;
    let cfg = Cfg::new(f);
    let mut timings = SecondaryMap::new();
    for value in f.instructions() {
        timings[value] = timing(f, value, options);
    }
    let model = Model {
        f,
        machine,
        loops: Loops::new(&cfg),
        cfg,
        timings,
    };
    let (frequencies, spilled) = (
        model.frequencies(items),
        spills(f, &model.cfg, &model.loops, machine),
    );
    let mut own: SecondaryMap<Loop, f64> = SecondaryMap::new();
    let mut finished = SecondaryMap::new();
    for &block in &model.cfg.order {
        if let Some(id) = model.loops.innermost[block] {
            own[id] += frequencies[block] * model.block(block, spilled[block], &mut finished);
        }
    }
    let outer: EntitySet<Loop> = {
        let mut outer = EntitySet::new();
        outer.extend(model.loops.all.values().filter_map(|data| data.parent));
        outer
    };
    let cycles = model.loops.all.iter().map(|(id, data)| {
        if outer.contains(id) || data.depth == 1 {
            return own[id];
        }
        // The core starts on what follows a short loop while it waits for the chain.
        let trips = f64::from(f.blocks[data.header].trips.max(1));
        let exposed = (trips / 32.0).clamp(0.5, 1.0);
        own[id].max(frequencies[data.header] * model.recurrence(id) * exposed)
    });
    Estimate {
        cycles: cycles.sum(),
        spills: spilled.values().any(|&cycles| cycles > 0.0),
    }
}

impl Model<'_> {
    /// How often each block runs in one iteration of the outermost loop.
    fn frequencies(&self, items: u16) -> SecondaryMap<Block, f64> {
        let (f, loops) = (self.f, &self.loops);
        let exits = loops.exits(f, &self.cfg);
        let mut frequencies: SecondaryMap<Block, f64> = SecondaryMap::new();
        let mut entries: SecondaryMap<Loop, f64> = SecondaryMap::new();
        frequencies[f.entry] = 1.0;
        for block in loops.compact_order(&self.cfg).blocks {
            if let Some(id) = loops.headed_by(block) {
                entries[id] = frequencies[block];
                frequencies[block] = match loops.depth(block) {
                    1 => 1.0,
                    _ => entries[id] * self.trips(id, items),
                };
            }
            let terminator = &f.blocks[block].terminator;
            let leaves = terminator
                .successors()
                .any(|to| loops.left(block, to).next().is_some());
            for (index, to) in terminator.successors().enumerate() {
                let left = loops.left(block, to).last();
                let added = match left {
                    _ if loops.is_back_edge(block, to) => 0.0,
                    Some(_) if chance(f, terminator, index) < 0.1 => 0.0,
                    Some(id) => {
                        let is_likely = |&&exit: &&Block| !self.is_rare_exit(id, exit);
                        entries[id] / exits[id].iter().filter(is_likely).count().max(1) as f64
                    }
                    None if leaves => frequencies[block],
                    None => frequencies[block] * chance(f, terminator, index),
                };
                frequencies[to] += added;
            }
        }
        frequencies
    }

    fn is_rare_exit(&self, id: Loop, exit: Block) -> bool {
        let mut edges = self.cfg.incoming[exit]
            .iter()
            .filter(|edge| self.loops.contains(id, edge.0));
        edges.all(|&(from, index)| chance(self.f, &self.f.blocks[from].terminator, index) < 0.1)
    }

    fn trips(&self, id: Loop, items: u16) -> f64 {
        let header = self.loops.all[id].header;
        let waits_for_all = self.cfg.predecessors(header).any(|from| {
            matches!(self.f.blocks[from].terminator, Terminator::Branch { condition, .. }
                if self.loops.contains(id, from) && *self.f.op(condition) == Op::Any)
        });
        let trips = match self.f.blocks[header].trips {
            0 => UNKNOWN_TRIPS,
            trips => trips,
        };
        let longer = if waits_for_all {
            STRAGGLING * f64::from(items).log2()
        } else {
            0.0
        };
        f64::from(trips) * (1.0 + longer)
    }

    /// The cycles of one run of `block`, which spends `spilled` on saving and restoring registers.
    fn block(
        &self,
        block: Block,
        spilled: f64,
        finished: &mut SecondaryMap<Value, (Option<Block>, f64)>,
    ) -> f64 {
        let (f, data) = (self.f, &self.f.blocks[block]);
        let (mut compute, mut memory, mut chain, mut operations) = (0.0, spilled, 0.0_f64, 1.0);
        for &value in &data.instructions {
            let timing = self.timings[value];
            compute += timing.compute;
            memory += timing.memory;
            operations += registers(f, f.ty(value), self.machine).max(0.5);
            let own = f
                .args(value)
                .iter()
                .filter(|&&arg| finished[arg].0 == Some(block));
            let end = own.map(|&arg| finished[arg].1).fold(0.0, f64::max) + timing.latency;
            finished[value] = (Some(block), end);
            chain = chain.max(end);
        }
        let branch = match data.terminator {
            Terminator::Branch {
                condition,
                expected: None,
                ..
            } if is_data(f, condition, 3) => MISPREDICTION,
            Terminator::Branch {
                condition,
                expected: None,
                ..
            } if *f.op(condition) == Op::Any => MISPREDICTION / 2.0,
            Terminator::Branch { .. } => BRANCH,
            _ => 0.0,
        };
        let busy = f64::max(compute, memory) + 0.25 * f64::min(compute, memory);
        let overlap = 1.0 + f64::from(self.machine.window) / operations;
        busy.max(chain / overlap) + branch
    }

    /// The cycles by which each iteration of an innermost loop must follow the one before.
    fn recurrence(&self, id: Loop) -> f64 {
        let f = self.f;
        let blocks: Vec<Block> = (self.cfg.order.iter().copied())
            .filter(|&block| self.loops.contains(id, block))
            .collect();
        let mut finished: SecondaryMap<Value, f64> = SecondaryMap::new();
        let (mut ends, parameters) = ([0.0; 4], &f.blocks[blocks[0]].parameters);
        for end in &mut ends {
            for &block in &blocks {
                for &value in &f.blocks[block].instructions {
                    let start = f
                        .args(value)
                        .iter()
                        .map(|&arg| finished[arg])
                        .fold(0.0, f64::max);
                    finished[value] = start + self.timings[value].latency;
                }
                for edge in f.blocks[block].terminator.edges() {
                    let times: Vec<f64> = edge.args.iter().map(|&arg| finished[arg]).collect();
                    for (&parameter, time) in f.blocks[edge.to].parameters.iter().zip(times) {
                        finished[parameter] = finished[parameter].max(time);
                    }
                }
            }
            *end = parameters
                .iter()
                .map(|&value| finished[value])
                .fold(0.0, f64::max);
        }
        ends[3] - ends[2]
    }
}

/// The chance that a terminator takes its `index`th edge.
fn chance(f: &Function, terminator: &Terminator, index: usize) -> f64 {
    let first = match *terminator {
        Terminator::Branch {
            expected: Some(expected),
            ..
        } => {
            if expected {
                0.98
            } else {
                0.02
            }
        }
        Terminator::Branch { condition, .. } if *f.op(condition) == Op::Any => 0.8,
        Terminator::Branch { .. } => 0.5,
        _ => 1.0,
    };
    if index == 0 { first } else { 1.0 - first }
}

/// Whether a scalar condition is closely derived from a load or a float.
fn is_data(f: &Function, value: Value, depth: u32) -> bool {
    match f.op(value) {
        Op::Load(_) | Op::CompareFloats(_) => true,
        Op::Any | Op::All => false,
        _ => depth > 0 && f.args(value).iter().any(|&arg| is_data(f, arg, depth - 1)),
    }
}

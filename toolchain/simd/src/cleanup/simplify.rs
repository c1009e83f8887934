//! Folds instructions, merges equal ones, and removes needless parameters, branches and blocks.

use std::mem::take;

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use super::remove_dead_code;
use crate::analysis::Cfg;
use crate::ir::{Arguments, Block, Builder, Function, Op, Replacements, Terminator, Type, Value};

/// Each round can uncover work for the next, but little is left after this many.
const ROUNDS: usize = 4;

pub fn simplify(function: &mut Function) {
    remove_dead_code(function);
    for _ in 0..ROUNDS {
        let folded = Numbering::run(function);
        remove_dead_code(function);
        if !merge_blocks(function) && !folded {
            break;
        }
    }
}

/// One walk in reverse postorder, which gives equal pure instructions one value.
struct Numbering {
    cfg: Cfg,
    replacements: Replacements,
    /// The latest instruction of each form.
    known: FxHashMap<(Op, Type, Arguments), Value>,
    /// The loads of the current block since its last effect.
    loaded: FxHashMap<(Type, Arguments), Value>,
    homes: SecondaryMap<Value, Option<Block>>,
    removed_parameter: bool,
}

impl Numbering {
    /// Says whether a parameter or a branch went, which may uncover more.
    fn run(function: &mut Function) -> bool {
        let mut numbering = Numbering {
            cfg: Cfg::new(function),
            replacements: Replacements::default(),
            known: FxHashMap::default(),
            loaded: FxHashMap::default(),
            homes: SecondaryMap::new(),
            removed_parameter: false,
        };
        for block in numbering.cfg.order.clone() {
            numbering.parameters(function, block);
            numbering.forget_loads();
            for value in take(&mut function.blocks[block].instructions) {
                numbering.instruction(function, block, value);
            }
        }
        // What back edges pass is known only now.
        for block in numbering.cfg.order.clone() {
            numbering.parameters(function, block);
        }
        function.substitute(&numbering.replacements);
        fold_branches(function) || numbering.removed_parameter
    }

    fn forget_loads(&mut self) {
        // Clearing takes time in proportion to the table, however empty it is.
        if !self.loaded.is_empty() {
            self.loaded = FxHashMap::default();
        }
    }

    fn parameters(&mut self, function: &mut Function, block: Block) {
        for (index, parameter) in function.blocks[block]
            .parameters
            .clone()
            .into_iter()
            .enumerate()
        {
            self.homes[parameter] = Some(block);
            if block == function.entry || self.replacements.resolve(parameter) != parameter {
                continue;
            }
            let mut passed = (self.cfg.incoming[block].iter())
                .map(|&(from, edge)| &function.blocks[from].terminator.edges()[edge])
                .map(|edge| self.replacements.resolve(edge.args[index]))
                .filter(|&arg| arg != parameter && *function.op(arg) != Op::Undef);
            let only = passed.next();
            if passed.any(|other| Some(other) != only) {
                continue;
            }
            let only = only.unwrap_or_else(|| function.leaf(Op::Undef, function.ty(parameter)));
            let above = |home| home != block && self.cfg.dominates(home, block);
            if function.op(only).is_leaf() || self.homes[only].is_some_and(above) {
                self.replacements.insert(parameter, only);
                self.removed_parameter = true;
            }
        }
    }

    fn instruction(&mut self, function: &mut Function, block: Block, value: Value) {
        for arg in &mut function.values[value].args {
            *arg = self.replacements.resolve(*arg);
        }
        let instruction = function.values[value].clone();
        let start = function.blocks[block].instructions.len();
        let mut builder = Builder::new(function, block);
        builder.location = instruction.location;
        match builder.fold(&instruction.op, instruction.ty, &instruction.args) {
            Some(folded) => self.replacements.insert(value, folded),
            None => builder.keep(value),
        }
        for made in function.blocks[block].instructions.split_off(start) {
            self.number(function, block, made);
        }
    }

    fn number(&mut self, function: &mut Function, block: Block, value: Value) {
        let instruction = &mut function.values[value];
        for arg in &mut instruction.args {
            *arg = self.replacements.resolve(*arg);
        }
        if instruction.op.is_pure() {
            let form = (
                instruction.op.clone(),
                instruction.ty,
                instruction.args.clone(),
            );
            let earlier = self.known.entry(form).or_insert(value);
            if self.homes[*earlier].is_some_and(|home| self.cfg.dominates(home, block)) {
                return self.replacements.insert(value, *earlier);
            }
            *earlier = value;
        } else if instruction.op.has_effect() {
            self.forget_loads();
        } else if matches!(instruction.op, Op::Load(_)) {
            let form = (instruction.ty, instruction.args.clone());
            let earlier = *self.loaded.entry(form).or_insert(value);
            if earlier != value {
                return self.replacements.insert(value, earlier);
            }
        }
        self.homes[value] = Some(block);
        function.blocks[block].instructions.push(value);
    }
}

fn fold_branches(function: &mut Function) -> bool {
    let mut changed = false;
    for block in function.reverse_postorder() {
        let Terminator::Branch {
            condition, edges, ..
        } = &function.blocks[block].terminator
        else {
            continue;
        };
        let is_moot = edges[0] == edges[1] || *function.op(*condition) == Op::Undef;
        if let Some(known) = function.integer(*condition).or(is_moot.then_some(0)) {
            let taken = edges[usize::from(known == 0)].clone();
            function.blocks[block].terminator = Terminator::Jump(taken);
            changed = true;
        }
    }
    changed
}

/// Joins each block to its only predecessor, and leads edges past empty blocks.
fn merge_blocks(function: &mut Function) -> bool {
    let cfg = Cfg::new(function);
    let mut replacements = Replacements::default();
    let mut merged = EntitySet::new();
    for &block in &cfg.order {
        while let Terminator::Jump(edge) = function.blocks[block].terminator.clone()
            && cfg.incoming[edge.to].len() == 1
        {
            let next = take(&mut function.blocks[edge.to]);
            for (parameter, arg) in next.parameters.into_iter().zip(edge.args) {
                replacements.insert(parameter, arg);
            }
            function.blocks[block]
                .instructions
                .extend(next.instructions);
            function.blocks[block].terminator = next.terminator;
            merged.insert(edge.to);
        }
    }
    let mut changed = !merged.is_empty();
    for &block in cfg.order.iter().rev() {
        let mut terminator = function.blocks[block].terminator.clone();
        for edge in terminator.edges_mut() {
            let target = &function.blocks[edge.to];
            if let (None, Terminator::Jump(onward)) = (target.values().next(), &target.terminator)
                && onward.to != edge.to
            {
                *edge = onward.clone();
                changed = true;
            }
        }
        function.blocks[block].terminator = terminator;
    }
    function.substitute(&replacements);
    changed
}

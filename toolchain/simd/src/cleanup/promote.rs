//! Turns variables into SSA values, with parameters at their iterated dominance frontiers.

use std::mem::take;

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use crate::analysis::{Cfg, homes};
use crate::ir::{Block, Builder, Function, Op, Pseudo, Replacements, Type, Value, Variable};

/// Removes every `Get` and `Set`. A variable that was never set is `undef`.
pub fn promote_variables(function: &mut Function) {
    let cfg = Cfg::new(function);
    let mut promotion = Promotion {
        frontiers: dominance_frontiers(&cfg),
        cfg,
        at_end: FxHashMap::default(),
        at_start: FxHashMap::default(),
        setters: SecondaryMap::new(),
        joins: FxHashMap::default(),
        unfilled: Vec::new(),
    };
    let mut replacements = Replacements::default();
    let mut exposed = Vec::new();
    for &block in &promotion.cfg.order {
        let mut instructions = take(&mut function.blocks[block].instructions);
        instructions.retain(|&value| {
            match *function.op(value) {
                Op::Pseudo(Pseudo::Set(variable)) => {
                    (promotion.at_end).insert((variable, block), function.args(value)[0]);
                    promotion.setters[variable].push(block);
                }
                Op::Pseudo(Pseudo::Get(variable)) => match promotion.at_end.get(&(variable, block))
                {
                    Some(&set) => replacements.insert(value, set),
                    None => exposed.push((value, variable, block)),
                },
                _ => return true,
            }
            false
        });
        function.blocks[block].instructions = instructions;
    }
    for (value, variable, block) in exposed {
        let found = promotion.value_at_start(function, variable, function.ty(value), block);
        replacements.insert(value, found);
    }
    promotion.fill_edges(function);
    function.substitute(&replacements);
}

struct Promotion {
    cfg: Cfg,
    frontiers: SecondaryMap<Block, Vec<Block>>,
    at_end: FxHashMap<(Variable, Block), Value>,
    at_start: FxHashMap<(Variable, Block), Value>,
    setters: SecondaryMap<Variable, Vec<Block>>,
    /// The blocks where a variable needs a parameter, if it is needed there at all.
    joins: FxHashMap<Variable, EntitySet<Block>>,
    /// The parameters added so far, in order.
    unfilled: Vec<(Variable, Type, Block)>,
}

impl Promotion {
    fn value_at_start(
        &mut self,
        function: &mut Function,
        variable: Variable,
        ty: Type,
        start: Block,
    ) -> Value {
        let joins = self.joins.entry(variable).or_insert_with(|| {
            let mut joins = EntitySet::new();
            let mut pending = self.setters[variable].clone();
            while let Some(block) = pending.pop() {
                pending.extend((self.frontiers[block].iter()).filter(|&&join| joins.insert(join)));
            }
            joins
        });
        let mut block = start;
        let found = loop {
            if let Some(&known) = self.at_start.get(&(variable, block)) {
                break known;
            }
            if joins.contains(block) {
                self.unfilled.push((variable, ty, block));
                let parameter = function.add_parameter(block, ty);
                self.at_start.insert((variable, block), parameter);
                break parameter;
            }
            let Some(dominator) = self.cfg.dominator[block] else {
                break function.leaf(Op::Undef, ty);
            };
            if let Some(&set) = self.at_end.get(&(variable, dominator)) {
                break set;
            }
            block = dominator;
        };
        self.at_start.insert((variable, start), found);
        found
    }

    fn fill_edges(&mut self, function: &mut Function) {
        let mut next = 0;
        while let Some(&(variable, ty, block)) = self.unfilled.get(next) {
            next += 1;
            for (from, edge) in self.cfg.incoming[block].clone() {
                let set = self.at_end.get(&(variable, from)).copied();
                let arg = set.unwrap_or_else(|| self.value_at_start(function, variable, ty, from));
                let edges = function.blocks[from].terminator.edges_mut();
                edges[edge].args.push(arg);
            }
        }
    }
}

fn dominance_frontiers(cfg: &Cfg) -> SecondaryMap<Block, Vec<Block>> {
    let mut frontiers: SecondaryMap<Block, Vec<Block>> = SecondaryMap::new();
    for &join in &cfg.order {
        for from in cfg.predecessors(join) {
            let above = std::iter::successors(Some(from), |&block| cfg.dominator[block]);
            for block in above.take_while(|&block| Some(block) != cfg.dominator[join]) {
                if frontiers[block].last() != Some(&join) {
                    frontiers[block].push(join);
                }
            }
        }
    }
    frontiers
}

/// Sends each use that `is_distant(definition's block, use's block)` accepts through a variable, which
/// is set at the definition. Returns those values with their variables, not yet promoted.
pub fn demote(
    function: &mut Function,
    cfg: &Cfg,
    is_distant: impl Fn(Block, Block) -> bool,
) -> Vec<(Value, Variable)> {
    let homes = homes(function, cfg);
    let mut variables: SecondaryMap<Value, Option<Variable>> = SecondaryMap::new();
    let mut demoted = Vec::new();
    for &block in &cfg.order {
        let mut terminator = take(&mut function.blocks[block].terminator);
        let instructions = take(&mut function.blocks[block].instructions);
        let mut builder = Builder::new(function, block);
        let mut fetch = |builder: &mut Builder, value: Value| {
            if homes[value] == block || !is_distant(homes[value], block) {
                return value;
            }
            let variable = *variables[value].get_or_insert_with(|| {
                demoted.push((value, builder.add_variable()));
                demoted[demoted.len() - 1].1
            });
            builder.get(variable, builder.ty(value))
        };
        for value in instructions {
            for index in 0..builder.args(value).len() {
                let arg = builder.args(value)[index];
                builder.values[value].args[index] = fetch(&mut builder, arg);
            }
            builder.keep(value);
        }
        terminator.map_operands(|value| fetch(&mut builder, value));
        builder.terminate(terminator);
    }
    for &(value, variable) in &demoted {
        Builder::new(function, homes[value]).set(variable, value);
    }
    demoted
}

/// Restores SSA form after edges were added that bypass definitions. On such a path the value is
/// `undef`.
pub fn repair_dominance(function: &mut Function) {
    let cfg = Cfg::new(function);
    let loops = crate::analysis::Loops::new(&cfg);
    let homes = homes(function, &cfg);
    let demoted = demote(function, &cfg, |home, user| !cfg.dominates(home, user));
    // Forgetting a value at the top of its loop keeps it from being carried round for nothing.
    for (value, variable) in demoted {
        let Some(id) = loops.innermost[homes[value]] else {
            continue;
        };
        let header = loops.all[id].header;
        if header != homes[value] {
            let mut builder = Builder::new(function, header);
            let undef = builder.undef(builder.ty(value));
            builder.set(variable, undef);
        }
    }
    promote_variables(function);
}

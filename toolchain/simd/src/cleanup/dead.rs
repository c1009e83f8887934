//! Removes instructions and block parameters that nothing with an effect depends on.

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::analysis::Cfg;
use crate::ir::{Block, Function, Terminator, Value};

pub fn remove_dead_code(function: &mut Function) {
    let cfg = Cfg::new(function);
    let live = live_values(function, &cfg);
    for &block in &cfg.order {
        let data = &mut function.blocks[block];
        data.instructions.retain(|&value| live.contains(value));
        if block == function.entry || data.parameters.iter().all(|&value| live.contains(value)) {
            continue;
        }
        let parameters = data.parameters.clone();
        data.parameters.retain(|&value| live.contains(value));
        for &(from, edge) in &cfg.incoming[block] {
            let mut kept = parameters.iter().map(|&value| live.contains(value));
            let args = &mut function.blocks[from].terminator.edges_mut()[edge].args;
            args.retain(|_| kept.next() == Some(true));
        }
    }
}

fn live_values(function: &Function, cfg: &Cfg) -> EntitySet<Value> {
    let mut parameter_of: SecondaryMap<Value, Option<(Block, usize)>> = SecondaryMap::new();
    let mut pending = Vec::new();
    for &block in &cfg.order {
        let data = &function.blocks[block];
        for (index, &parameter) in data.parameters.iter().enumerate() {
            parameter_of[parameter] = Some((block, index));
        }
        pending.extend(data.values().filter(|&v| function.op(v).has_effect()));
        match &data.terminator {
            Terminator::Branch { condition, .. } => pending.push(*condition),
            Terminator::Return(values) => pending.extend(values),
            Terminator::Jump(_) | Terminator::Unreachable => {}
        }
    }
    let mut live = EntitySet::with_capacity(function.values.len());
    while let Some(value) = pending.pop() {
        if !live.insert(value) {
            continue;
        }
        pending.extend(function.args(value));
        if let Some((block, index)) = parameter_of[value] {
            for &(from, edge) in &cfg.incoming[block] {
                pending.push(function.blocks[from].terminator.edges()[edge].args[index]);
            }
        }
    }
    live
}

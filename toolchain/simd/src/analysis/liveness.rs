//! Which values are still needed at the start of each block.

use cranelift_entity::SecondaryMap;

use super::{Cfg, homes};
use crate::ir::{Block, Function, Value};

pub struct Liveness {
    /// The values that a block needs from before it, without its parameters, in ascending order.
    pub live_in: SecondaryMap<Block, Vec<Value>>,
}

impl Liveness {
    /// Walks back from each use to the definition, for the values that `wanted` accepts.
    pub fn new(function: &Function, cfg: &Cfg, wanted: impl Fn(Value) -> bool) -> Liveness {
        let homes = homes(function, cfg);
        let mut uses = Vec::new();
        for &block in &cfg.order {
            let data = &function.blocks[block];
            let args = data.values().flat_map(|value| function.args(value));
            let outside = (args.copied().chain(data.terminator.operands()))
                .filter(|&value| homes[value] != block && !function.op(value).is_leaf());
            uses.extend(outside.filter(|&value| wanted(value)).map(|v| (v, block)));
        }
        uses.sort_unstable();

        let mut live_in: SecondaryMap<Block, Vec<Value>> = SecondaryMap::new();
        let mut pending = Vec::new();
        for (value, block) in uses {
            pending.push(block);
            while let Some(block) = pending.pop() {
                if block != homes[value] && live_in[block].last() != Some(&value) {
                    live_in[block].push(value);
                    pending.extend(cfg.predecessors(block));
                }
            }
        }
        Liveness { live_in }
    }
}

//! Chooses how work-items are laid over lanes, and how many vectors are in flight.

use cranelift_entity::SecondaryMap;

use super::{Layout, Setting, Tile};
use crate::analysis::{Axes, Divergence, Liveness};
use crate::ir::{AtomicOp, Block, Function, Op, Pseudo, Query, Value};
use crate::{Effort, Options};

/// The most vectors side by side in a tile.
const MOST_COLUMNS: u16 = 4;

/// A tile's instructions, counted once for each of its vectors, stay below this.
const CODE_BUDGET: usize = 2400;

pub fn choose_layout(_kernel: &Function, options: &Options) -> Layout {
    match options.assumes.local_size {
        Some([1, y, _]) if y > 1 => Layout { lanes: 1, rows: 0 },
        _ => Layout { lanes: 0, rows: 1 },
    }
}

/// The work-items in one vector: a register of 32-bit elements, unless groups are narrower.
pub fn lanes(layout: Layout, options: &Options) -> u16 {
    let full = (options.machine.vector_bits / 32).max(1);
    match (options.effort, options.assumes.local_size) {
        (Effort::Scalar, _) => 1,
        (_, Some(size)) => size[usize::from(layout.lanes)]
            .next_power_of_two()
            .min(full.into()) as u16,
        (_, None) => full,
    }
}

/// The work-items that share a block of private memory. No tile is wider.
pub fn items_per_block(lanes: u16, layout: Layout, options: &Options) -> u16 {
    if lanes == 1 || options.effort < Effort::Thorough {
        return lanes;
    }
    let size = options
        .assumes
        .local_size
        .map(|size| size[usize::from(layout.lanes)]);
    let whole_vectors = size.map_or(MOST_COLUMNS.into(), |size| size / u32::from(lanes));
    lanes << whole_vectors.clamp(1, MOST_COLUMNS.into()).ilog2()
}

/// Whether running the region once does all that running it for each work-item would.
pub fn is_same_for_all(region: &Function) -> bool {
    region.instructions().all(|value| match region.op(value) {
        Op::Query(Query::GlobalId | Query::LocalId, _) | Op::Pseudo(Pseudo::ItemBlock) => false,
        Op::Store(access) => access.is_plain(),
        op => !op.has_effect(),
    })
}

/// The tile for a region with normalised loops, and the reason if it has a single lane.
pub fn choose_tile(region: &Function, setting: &Setting) -> (Tile, Option<&'static str>) {
    let axes = Axes::Tile {
        lanes: Some(setting.layout.lanes),
        rows: Some(setting.layout.rows),
    };
    let divergence = Divergence::new(region, axes);
    if may_wait_for_another(region, &divergence) {
        return (Tile::vector(1), Some("a loop may wait for a lock"));
    }
    let mut tile = Tile::vector(setting.lanes);
    if setting.options.effort < Effort::Thorough || setting.lanes == 1 {
        return (tile, None);
    }
    let registers = usize::from(setting.options.machine.vector_registers);
    let (pressure, size) = (pressure(region, &divergence), region.instructions().count());
    while tile.width() < setting.widest {
        let columns = usize::from(tile.columns) * 2;
        if pressure * columns > registers || size * columns > CODE_BUDGET {
            break;
        }
        tile.columns *= 2;
    }
    (tile, None)
}

/// Lanes run in step, so one that spins on a lock would stop its holder from releasing it.
fn may_wait_for_another(region: &Function, divergence: &Divergence) -> bool {
    let in_loop = |block: &&Block| divergence.loops.depth(**block) > 0;
    let blocks = divergence.cfg.order.iter().filter(in_loop);
    (blocks.flat_map(|&block| region.blocks[block].values())).any(|value| {
        matches!(
            region.op(value),
            Op::CompareExchange(_) | Op::Atomic(AtomicOp::Exchange, _)
        )
    })
}

/// The most vector registers that one vector of work-items needs at once in the deepest loops.
fn pressure(region: &Function, divergence: &Divergence) -> usize {
    let registers = |value: Value| match divergence.shapes[value].stride {
        None => usize::from(region.bits(region.ty(value)) / 8).div_ceil(4),
        Some(_) => 0,
    };
    let liveness = Liveness::new(region, &divergence.cfg, |value| registers(value) > 0);
    let depth = |block: Block| divergence.loops.depth(block);
    let deepest = divergence.cfg.order.iter().map(|&block| depth(block)).max();
    let mut most = 0;
    for &block in divergence
        .cfg
        .order
        .iter()
        .filter(|&&block| Some(depth(block)) == deepest)
    {
        let data = &region.blocks[block];
        let mut live: SecondaryMap<Value, bool> = SecondaryMap::new();
        let mut count = 0;
        let mut set = |value: Value, is_live: bool| {
            if std::mem::replace(&mut live[value], is_live) != is_live {
                count = if is_live {
                    count + registers(value)
                } else {
                    count - registers(value)
                };
            }
            most = most.max(count);
        };
        let onward = data
            .terminator
            .successors()
            .flat_map(|to| &liveness.live_in[to]);
        for value in onward.copied().chain(data.terminator.operands()) {
            set(value, true);
        }
        for &value in data.instructions.iter().rev() {
            set(value, false);
            region.args(value).iter().for_each(|&arg| set(arg, true));
        }
    }
    most
}

//! Prefetches what a tile is about to need where the processor would not see it coming: in a loop that
//! takes long steps through a buffer, and in a narrow group, each of whose rows uses a line or two.

use rustc_hash::FxHashSet;

use super::{Setting, Tile};
use crate::analysis::{Cfg, Loop, Loops, Shapes, Slopes, likely_slopes};
use crate::ir::{BinaryOp, Block, Builder, Function, Op, Space, Type, Value};

const LINE_BYTES: i64 = 64;

/// The processor follows shorter steps by itself.
const LONG_STEP: i64 = 1024;

/// Addresses that are multiples of this apart compete for the same few places in a cache.
const CONFLICTING_STEP: i64 = 4096;

/// What a loop of more iterations than this fetches for the next tile is gone before that runs.
const MOST_TRIPS_KEPT: u32 = 64;

/// About as many lines as memory delivers in the time that it takes to answer.
const LINES_IN_FLIGHT: i64 = 24;

/// `shapes` gets those of the new addresses.
pub fn add_prefetches(function: &mut Function, shapes: &mut Shapes, tile: Tile, setting: &Setting) {
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg);
    let mut last: Option<(Loop, Slopes)> = None;
    for &block in &cfg.order {
        let mut seen = FxHashSet::default();
        for value in function.blocks[block].instructions.clone() {
            let Some((pointer, _)) = function.plain_access(value) else {
                continue;
            };
            let streams = matches!(function.op(value), Op::Store(access) if access.streaming);
            let is_cached = !streams && function.ty(pointer).space() == Some(Space::Global);
            let Some(stride @ 1..) = shapes[pointer].stride.filter(|_| is_cached) else {
                continue;
            };
            let adjoins = stride <= LINE_BYTES;
            let span = if adjoins {
                stride * i64::from(tile.width())
            } else {
                0
            }
            .max(LINE_BYTES);
            let in_loop = loops.innermost[block].and_then(|id| {
                if last.as_ref().is_none_or(|last| last.0 != id) {
                    let header = loops.all[id].header;
                    let slopes =
                        likely_slopes(function, &cfg, |value| step(function, &cfg, header, value));
                    last = Some((id, slopes));
                }
                let trips = function.blocks[loops.all[id].header].trips;
                let step = last.as_ref()?.1[pointer];
                if adjoins {
                    ahead_in_loop(step, trips, span)
                } else {
                    ahead_in_walk(step?, trips)
                }
            });
            let (base, offset) = function.split_constant(pointer);
            if let Some(ahead) = in_loop.or_else(|| ahead_in_group(stride, setting))
                && seen.insert((
                    base,
                    (offset + if adjoins { span / 2 } else { 0 }).div_euclid(span),
                ))
            {
                let mut b = Builder::new(function, block);
                let address = b.offset_by(pointer, ahead);
                b.emit(Op::Prefetch, Type::VOID, &[address]);
                shapes[address] = shapes[pointer];
            }
        }
    }
}

/// What each iteration adds to `value`, if that is a parameter of `header` and the amount is constant.
fn step(f: &Function, cfg: &Cfg, header: Block, value: Value) -> Option<i64> {
    (*f.op(value) == Op::Parameter).then_some(())?;
    let index = f.blocks[header]
        .parameters
        .iter()
        .position(|&own| own == value)?;
    let &(from, edge) = cfg.incoming[header]
        .iter()
        .find(|edge| cfg.dominates(header, edge.0))?;
    let next = f.blocks[from].terminator.edges()[edge].args[index];
    let adds = matches!(f.op(next), Op::Offset | Op::Binary(BinaryOp::Add, _));
    (adds && f.args(next)[0] == value).then(|| f.integer(f.args(next)[1]))?
}

fn ahead_in_loop(step: Option<i64>, trips: u32, span: i64) -> Option<i64> {
    let next_tile = span.max(2 * LINE_BYTES);
    let Some(step) = step else {
        return Some(next_tile);
    };
    if step.saturating_abs() < LONG_STEP.max(2 * span) {
        return None;
    }
    let iterations = (LINES_IN_FLIGHT * LINE_BYTES / span).clamp(2, 8);
    let is_lost = trips > MOST_TRIPS_KEPT || step % CONFLICTING_STEP == 0;
    Some(if is_lost {
        step.wrapping_mul(iterations)
    } else {
        next_tile
    })
}

/// For lanes that each walk along lines of their own, which are more streams than a processor follows.
fn ahead_in_walk(step: i64, trips: u32) -> Option<i64> {
    let is_long = step.saturating_mul(trips.into()) >= LONG_STEP;
    ((LINE_BYTES..LONG_STEP).contains(&step) && is_long).then_some(step.max(4 * LINE_BYTES))
}

fn ahead_in_group(stride: i64, setting: &Setting) -> Option<i64> {
    let [width, height, depth] = setting.options.assumes.local_size?;
    let row = stride.checked_mul(width.into())?;
    (setting.layout.lanes == 0 && height * depth >= 4 && row <= 4 * LINE_BYTES)
        .then_some(2 * row.max(LINE_BYTES))
}

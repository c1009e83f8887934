//! Fills in the [`Schedule`]: what drivers and users are told about a kernel's code.

use cranelift_entity::EntitySet;
use crosscl_abi::kernel::{ArgumentKind, Schedule, Signature};

use crate::Effort;
use crate::analysis::{Cfg, Loops};
use crate::group::Piece;
use crate::ir::{BinaryOp, Function, Op, Query, Space, Terminator, Value};
use crate::prepare::ItemMemory;
use crate::tile::{Setting, Tile};

/// The part of the schedule that does not depend on how the kernel is compiled.
pub fn describe_source(kernel: &Function, signature: &Signature) -> Schedule {
    let ignores_groups = kernel.instructions().all(|value| match kernel.op(value) {
        Op::Query(query, _) => !matches!(
            query,
            Query::LocalId
                | Query::GroupId
                | Query::LocalSize
                | Query::EnqueuedLocalSize
                | Query::NumGroups
        ),
        Op::Barrier => false,
        _ => (kernel.args(value).iter()).all(|&arg| kernel.ty(arg).space() != Some(Space::Local)),
    });
    let structural = structural_values(kernel);
    let parameters = kernel.blocks[kernel.entry].parameters.iter();
    let specialisable =
        parameters
            .zip(&signature.arguments)
            .zip(0..)
            .filter(|((parameter, argument), _)| {
                let ty = kernel.ty(**parameter);
                argument.kind == ArgumentKind::Value
                    && ty.is_int()
                    && !ty.is_vector()
                    && structural.contains(**parameter)
            });
    Schedule {
        ignores_groups,
        specialisable_arguments: specialisable.map(|(_, index)| index).collect(),
        ..Schedule::default()
    }
}

/// The integers that loop bounds, divisors, strides and shift counts are computed from.
fn structural_values(kernel: &Function) -> EntitySet<Value> {
    use BinaryOp::*;
    let cfg = Cfg::new(kernel);
    let loops = Loops::new(&cfg);
    let mut pending = Vec::new();
    let mut addresses = Vec::new();
    for &block in &cfg.order {
        let data = &kernel.blocks[block];
        if let Terminator::Branch { condition, .. } = data.terminator
            && data
                .terminator
                .successors()
                .any(|to| loops.left(block, to).next().is_some())
        {
            pending.push(condition);
        }
        for value in data.values() {
            match (kernel.op(value), kernel.args(value)) {
                (Op::Binary(UDiv | SDiv | URem | SRem, _), &[_, divisor]) => pending.push(divisor),
                (Op::Offset, &[_, bytes]) => addresses.push(bytes),
                _ => {}
            }
        }
    }
    for value in sources(kernel, &cfg, addresses).iter() {
        if matches!(
            kernel.op(value),
            Op::Binary(Mul | Shl | LShr | AShr | And | Xor, _)
        ) && kernel.integer(kernel.args(value)[1]).is_none()
        {
            pending.extend(kernel.args(value));
        }
    }
    sources(kernel, &cfg, pending)
}

/// `pending`, and all the integers that they are computed from without going through memory.
fn sources(kernel: &Function, cfg: &Cfg, mut pending: Vec<Value>) -> EntitySet<Value> {
    let homes = crate::analysis::homes(kernel, cfg);
    let mut found = EntitySet::new();
    while let Some(value) = pending.pop() {
        if !kernel.ty(value).is_int() || !found.insert(value) {
            continue;
        }
        if kernel.op(value).is_pure() {
            pending.extend(kernel.args(value));
        }
        let parameters = &kernel.blocks[homes[value]].parameters;
        if let Some(index) = parameters.iter().position(|&parameter| parameter == value) {
            let edges = cfg.incoming[homes[value]].iter();
            pending.extend(
                edges.map(|&(from, edge)| kernel.blocks[from].terminator.edges()[edge].args[index]),
            );
        }
    }
    found
}

pub fn describe_tiles(
    schedule: &mut Schedule,
    pieces: &[Piece],
    memory: ItemMemory,
    setting: &Setting,
    why_scalar: Option<&str>,
) {
    let tiles: Vec<Tile> = pieces
        .iter()
        .filter_map(|piece| piece.bodies.tile())
        .collect();
    let most = |size: fn(&Tile) -> u16| tiles.iter().map(size).max().unwrap_or(1);
    let (lanes, rows) = (most(|tile| tile.lanes), most(|tile| tile.rows));
    let [along, across, _] = setting.layout.dimensions();
    schedule.lanes = lanes.into();
    schedule.tile = [1; 3];
    schedule.tile[across] = rows.into();
    if setting.has_barriers {
        schedule.tile[along] = memory.items.into();
        schedule.private_bytes_per_item = memory.bytes_per_item();
    } else {
        schedule.tile[along] = most(|tile| tile.width()).into();
        schedule.private_bytes = memory.bytes_per_item() * u64::from(memory.items * rows);
    }

    let reason = why_scalar.unwrap_or(match setting.options {
        options if options.effort == Effort::Scalar => "optimisation is off",
        options if options.machine.vector_bits == 0 => "the target has no SIMD",
        _ if tiles.is_empty() => "all work-items do the same",
        _ => "groups are one work-item wide",
    });
    let scalar = tiles.iter().filter(|tile| tile.lanes == 1).count();
    let (axis, vectors) = (
        ['x', 'y', 'z'][along],
        most(|tile| tile.columns * tile.rows),
    );
    let vectorised = format!("{lanes} lanes along {axis}, {vectors} in flight");
    schedule.summary = match scalar {
        _ if lanes == 1 => format!("scalar, because {reason}"),
        0 => vectorised,
        _ => format!(
            "{vectorised}; {scalar} of {} parts between barriers are scalar, because {reason}",
            tiles.len()
        ),
    };
}

//! Fills in the [`Schedule`]: what drivers and users are told about a kernel's code.

use cranelift_entity::EntitySet;
use crosscl_abi::kernel::{ArgumentKind, Schedule, Signature};

use crate::analysis::{Cfg, Loops};
use crate::ir::{BinaryOp, Function, Op, Query, Space, Terminator, Value};
use crate::plan::Plan;
use crate::tile::{Bodies, Body, Tile};

pub fn describe(kernel: &Function, signature: &Signature, plan: &Plan) -> Schedule {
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
    let reads_size = |value| {
        matches!(
            kernel.op(value),
            Op::Query(Query::GlobalSize | Query::NumGroups, _)
        )
    };
    let mut schedule = Schedule {
        ignores_groups: plan.ignores_groups,
        sub_group_size: plan.options.assumes.sub_group_size,
        reads_global_size: kernel.instructions().any(reads_size),
        specialisable_arguments: specialisable.map(|(_, index)| index).collect(),
        ..Schedule::default()
    };
    describe_tiles(&mut schedule, plan);
    schedule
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

fn describe_tiles(schedule: &mut Schedule, plan: &Plan) {
    let tiles: Vec<Tile> = plan
        .pieces
        .iter()
        .filter_map(|piece| piece.bodies.tile())
        .collect();
    let most = |size: fn(&Tile) -> u16| tiles.iter().map(size).max().unwrap_or(1);
    let (lanes, rows) = (most(|tile| tile.lanes), most(|tile| tile.rows));
    let ([along, across, _], memory) = (plan.layout.dimensions(), plan.memory);
    schedule.lanes = lanes.into();
    schedule.tile = [1; 3];
    schedule.tile[across] = rows.into();
    if plan.pieces.len() > 1 {
        schedule.tile[along] = memory.items.into();
        schedule.private_bytes_per_item = memory.bytes_per_item();
    } else {
        schedule.tile[along] = most(|tile| tile.width()).into();
        schedule.private_bytes = memory.bytes_per_item() * u64::from(memory.items * rows);
    }
    let shares_loads = plan.pieces.iter().any(|piece| {
        matches!(&piece.bodies, Bodies::Tiled { wide: Some(body), .. } if rows_share_loads(body))
    });
    schedule.long_axis = if shares_loads { across } else { along } as u8;

    let reason = plan.why_scalar.unwrap_or(match tiles.is_empty() {
        true => "all work-items do the same",
        false => "groups are one work-item wide",
    });
    let scalar = tiles.iter().filter(|&&tile| tile == Tile::SCALAR).count();
    let axis = |dimension: usize| ['x', 'y', 'z'][dimension];
    let largest = tiles
        .iter()
        .max_by_key(|tile| tile.width() * tile.rows)
        .unwrap_or(&Tile::SCALAR);
    let mut vectorised = format!("{lanes} lanes along {}", axis(along));
    if largest.rows > 1 {
        vectorised += &format!(", {} rows along {}", largest.rows, axis(across));
    }
    vectorised += &format!(
        ", {} in flight",
        largest.columns * largest.rows / largest.joined
    );
    schedule.summary = match scalar {
        _ if scalar == tiles.len() => format!("scalar, because {reason}"),
        0 => vectorised,
        _ => format!(
            "{vectorised}; {scalar} of {} parts between barriers are scalar, because {reason}",
            tiles.len()
        ),
    };
}

/// Whether a loop loads vectors that all rows use, which the rows below will then find in the cache.
fn rows_share_loads(body: &Body) -> bool {
    let (f, cfg) = (&body.function, Cfg::new(&body.function));
    let loops = Loops::new(&cfg);
    let repeated = cfg.order.iter().filter(|&&block| loops.depth(block) > 0);
    let mut accesses = repeated
        .flat_map(|&block| f.blocks[block].values())
        .filter_map(|value| f.plain_access(value));
    body.tile.rows > 1
        && accesses.any(|(pointer, _)| {
            let shape = body.shapes[pointer];
            !shape.rows && !shape.is_scalar() && f.ty(pointer).space() == Some(Space::Global)
        })
}

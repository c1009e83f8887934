//! Lets a sub-group wait for another, as independent forward progress asks.
//!
//! One thread runs a whole group, so a work-item that polls memory in a loop must give way to the
//! others. Each way round such a loop, each barrier and the kernel's end become *stops*, which all
//! lead to one place. The whole group meets there. Work-items that are polling then go on, and the
//! rest go on only when none is.

use cranelift_entity::EntitySet;

use crate::analysis::{Cfg, Counter, Loops};
use crate::cleanup::{demote, merge_returns, normalise_loops, promote_variables};
use crate::ir::{
    AtomicOp, BinaryOp, Block, Builder, Function, IntPredicate, Op, Space, Terminator, Type, Value,
};

/// The size of the flag that says whether any work-item is polling.
pub const FLAG_BYTES: u32 = 4;

/// Rewrites `kernel` if it has a loop that may poll, and says whether it did. Its last parameter is
/// the address of local memory, in which the flag has the offset `flag`.
pub fn give_way_while_polling(kernel: &mut Function, flag: u64) -> bool {
    if !kernel.instructions().any(|value| polls(kernel, value)) {
        return false;
    }
    let mut f = kernel.clone();
    merge_returns(&mut f);
    if Loops::new(&Cfg::new(&f)).reducible {
        normalise_loops(&mut f);
    }
    let polling = polling_edges(&f);
    if polling.is_empty() {
        return false;
    }

    // Each stop is a block whose jump is to be interrupted.
    let mut stops: Vec<(Block, bool)> = Vec::new();
    for (from, edge) in polling {
        let middle = f.split_edge(from, edge);
        f.split_block(middle, 0);
        stops.push((middle, true));
    }
    for mut block in f.reverse_postorder() {
        let is_barrier = |f: &Function, value: &Value| *f.op(*value) == Op::Barrier;
        while let Some(at) = (f.blocks[block].instructions.iter()).position(|it| is_barrier(&f, it))
        {
            f.blocks[block].instructions.remove(at);
            stops.push((block, false));
            block = f.split_block(block, at);
        }
        if f.blocks[block].terminator.edges().is_empty() {
            f.split_block(block, 0);
            stops.push((block, false));
        }
    }
    add_meeting(&mut f, &stops, flag);
    // What was computed before a stop now has to be carried through the meeting.
    let cfg = Cfg::new(&f);
    demote(&mut f, &cfg, |home, user| !cfg.dominates(home, user));
    promote_variables(&mut f);
    *kernel = f;
    true
}

/// Whether repeating `value` can show what another work-item does. A counter that is drawn from, as a
/// queue's is, moves on by itself.
fn polls(f: &Function, value: Value) -> bool {
    use BinaryOp::{Add, FAdd, FSub, Sub};
    let args = f.args(value);
    match f.op(value) {
        Op::Load(access) => !access.is_plain() && f.ty(args[0]).space() != Some(Space::Private),
        Op::Atomic(AtomicOp::Apply(Add | Sub | FAdd | FSub), _) => {
            *f.op(args[1]) == Op::Constant(0)
        }
        Op::Atomic(..) | Op::CompareExchange(_) => true,
        _ => false,
    }
}

/// The backward edges of the loops that poll, and that neither count their trips nor have a barrier.
fn polling_edges(f: &Function) -> Vec<(Block, usize)> {
    let cfg = Cfg::new(f);
    let loops = Loops::new(&cfg);
    let (mut polling, mut exempt) = (EntitySet::new(), EntitySet::new());
    let uses = crate::analysis::use_counts(f);
    for &block in &cfg.order {
        for &value in &f.blocks[block].instructions {
            if polls(f, value) && uses[value] > 0 {
                polling.extend(loops.around(block));
            } else if *f.op(value) == Op::Barrier {
                exempt.extend(loops.around(block));
            }
        }
    }
    let is_waiting = |header: Block| {
        loops.headed_by(header).is_some_and(|id| {
            polling.contains(id)
                && !exempt.contains(id)
                && Counter::of(f, &cfg, &loops, id).is_none()
        })
    };
    let headers = (cfg.order.iter()).filter(|&&block| !loops.reducible || is_waiting(block));
    let backward = headers.flat_map(|&header| {
        let position = &cfg.position;
        (cfg.incoming[header].iter()).filter(move |edge| position[edge.0] >= position[header])
    });
    backward.copied().collect()
}

fn add_meeting(f: &mut Function, stops: &[(Block, bool)], flag: u64) {
    let meeting = f.add_block();
    let [place, is_polling] = [Type::I32, Type::BOOL].map(|ty| f.add_parameter(meeting, ty));
    let entry = f.entry;
    let memory = *(f.blocks[entry].parameters.last()).expect("local memory is a parameter");
    let mut b = Builder::new(f, entry);
    let flag = b.offset_by(memory, flag as i64);
    let [zero, one] = [0, 1].map(|number| b.int(Type::I32, number));
    let barrier = |b: &mut Builder| _ = b.emit(Op::Barrier, Type::VOID, &[]);
    b.store(flag, zero, FLAG_BYTES);
    barrier(&mut b);

    b.block = meeting;
    b.when(is_polling, |b| b.store(flag, one, FLAG_BYTES));
    barrier(&mut b);
    let anyone = b.load(Type::I32, flag, FLAG_BYTES);
    barrier(&mut b);
    b.store(flag, zero, FLAG_BYTES);
    barrier(&mut b);
    let nobody = b.compare_with(IntPredicate::Eq, anyone, 0);
    let (goes_on, stays) = (b.or(is_polling, nobody), b.add_block());
    b.require(goes_on, stays, None);

    for (number, &(stop, polls)) in (0..).zip(stops) {
        let Terminator::Jump(onward) = &b.blocks[stop].terminator else {
            unreachable!("a stop was split from what follows it");
        };
        let onward = onward.to;
        let is_other = b.compare_with(IntPredicate::Ne, place, number);
        b.require(is_other, onward, None);
        let dispatch = std::mem::replace(&mut b.block, stop);
        let args = [b.int(Type::I32, number), b.truth(polls)];
        b.jump(meeting, &args);
        b.block = dispatch;
    }
    b.jump(stays, &[]);
    b.block = stays;
    b.jump(meeting, &[place, is_polling]);
}

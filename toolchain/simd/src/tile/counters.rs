//! Counts from zero in loops such as `for (i = first; i < first + n; i++)`, which start at a different
//! place in each work-item but take the same number of steps. They are then no longer divergent.

use crate::Options;
use crate::analysis::{Counter, Divergence, Range, Ranges, homes};
use crate::ir::{BinaryOp, Builder, Function, IntPredicate, Op, Terminator, Value};

/// The function must have normalised loops, and keeps them. Says whether it changed.
pub fn count_from_zero(
    function: &mut Function,
    divergence: &Divergence,
    options: &Options,
) -> bool {
    let Divergence {
        cfg, loops, shapes, ..
    } = divergence;
    let mut facts = None;
    let mut changed = false;
    for id in divergence.divergent_loops.iter() {
        let Some(counter) = Counter::of(function, cfg, loops, id) else {
            continue;
        };
        let Counter {
            start,
            bound,
            goes_on,
            ..
        } = counter;
        let (homes, ranges) = facts.get_or_insert_with(|| {
            (
                homes(function, cfg),
                Ranges::new(function, &options.assumes),
            )
        });
        let is_below = matches!(goes_on.unsigned(), IntPredicate::Ult | IntPredicate::Ule);
        if !is_below || counter.step <= 0 || loops.contains(id, homes[bound]) {
            continue;
        }
        let (added, is_exact) = match (function.op(bound), function.args(bound)) {
            (&Op::Binary(BinaryOp::Add, no_wrap), &[left, right])
                if left == start || right == start =>
            {
                let is_exact = if goes_on.is_signed() {
                    no_wrap.signed
                } else {
                    no_wrap.unsigned
                };
                (Some(if left == start { right } else { left }), is_exact)
            }
            _ => (None, false),
        };
        // Numbers with room above them neither wrap as they count nor differ by too much.
        let ty = function.ty(start);
        let roomy = Range::unsigned(function.bits(ty).max(3) - 2);
        let is_roomy = |value: Value| ranges.of(function, value).is_within(roomy);
        let are_roomy = is_roomy(start) && is_roomy(bound) && i128::from(counter.step) <= roomy.1;
        let is_uniform = match added {
            Some(added) => shapes[added].is_uniform(),
            None => {
                shapes[start].stride.is_some()
                    && shapes[start] == shapes[bound]
                    && !shapes[start].rows
            }
        };
        let steps = same_steps(
            &counter,
            ranges.of(function, start),
            function.integer(bound),
        );
        if let Some(steps) = steps.filter(|_| are_roomy) {
            let limit =
                Builder::new(function, counter.test).int(ty, steps * counter.step + counter.ahead);
            recount(function, &counter, Some(limit), IntPredicate::Slt);
            changed = true;
        } else if is_uniform && (are_roomy || (is_exact && counter.is_exact(function))) {
            let predicate = if are_roomy { goes_on.signed() } else { goes_on };
            recount(function, &counter, added, predicate);
            changed = true;
        }
    }
    changed
}

/// How often the loop repeats, if that is the same for every start.
fn same_steps(counter: &Counter, starts: Range, bound: Option<i64>) -> Option<i64> {
    let end = i128::from(bound?) + i128::from(counter.goes_on.unsigned() == IntPredicate::Ule);
    let [most, least] = [starts.0, starts.1].map(|start| {
        let distance = (end - start - i128::from(counter.ahead)).max(0);
        distance.unsigned_abs().div_ceil(counter.step as u128)
    });
    (most == least).then_some(most as i64)
}

fn recount(
    function: &mut Function,
    counter: &Counter,
    steps: Option<Value>,
    predicate: IntPredicate,
) {
    let ty = function.ty(counter.start);
    let header = function.blocks[counter.latch].terminator.edges()[0].to;
    let (count, next) = (
        function.add_parameter(header, ty),
        function.add_parameter(counter.latch, ty),
    );
    let mut b = Builder::new(function, counter.preheader);
    let limit = steps.unwrap_or_else(|| b.sub(counter.bound, counter.start));
    let zero = b.zero(ty);
    b.blocks[counter.preheader].terminator.edges_mut()[0]
        .args
        .push(zero);
    b.blocks[counter.latch].terminator.edges_mut()[0]
        .args
        .push(next);

    b.block = counter.test;
    let [tested, stepped] =
        [counter.ahead, counter.step].map(|added| b.with(BinaryOp::Add, count, added));
    let again = usize::from(b.blocks[counter.test].terminator.edges()[0].to != counter.latch);
    let goes_on = b.compare(
        if again == 0 {
            predicate
        } else {
            predicate.negated()
        },
        tested,
        limit,
    );
    if let Terminator::Branch {
        condition, edges, ..
    } = &mut b.blocks[counter.test].terminator
    {
        *condition = goes_on;
        edges[again].args.push(stepped);
    }
}

//! Uses [twins](super::twin) in place of varying values.
//!
//! A twin that needs no guard simply replaces its value. Until a body has had an effect it can give up
//! and leave the tile to another, so there a likely guard becomes an `Expect`, and the twin replaces the
//! value too: that turns `if (i < n)` into a uniform branch, with no masks behind it. Anywhere else a
//! load or store branches on the guard, between the twin's address and the real one.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::twin::{Twin, find_twin};
use super::{Setting, Tile, is_expect};
use crate::analysis::{Axes, Cfg, Divergence, Shapes, transfer};
use crate::cleanup::{merge_returns, normalise_loops, simplify};
use crate::ir::{
    Block, Builder, Function, IntPredicate, Op, Pseudo, Query, Replacements, Space, Terminator,
    Type, Value,
};

/// A replacement can make a block parameter strided, which the next round sees.
const ROUNDS: usize = 3;

/// Leaves the function with one return and normalised loops, as it must have them on entry.
pub fn speculate(function: &mut Function, tile: Tile, setting: &Setting, may_give_up: bool) {
    for round in 1..=ROUNDS {
        let divergence = Divergence::new(function, tile.axes(setting.layout));
        let mut speculation = Speculation {
            axes: tile.axes(setting.layout),
            width: tile.width(),
            chances: may_give_up.then(|| Chances::new(function, &divergence, setting)),
            shapes: divergence.shapes,
            twins: SecondaryMap::new(),
            replacements: Replacements::default(),
            branches_on_guards: false,
            replaced: false,
            left_guards: false,
        };
        function.rewrite(|b, value| speculation.visit(b, value));
        if speculation.replaced && round < ROUNDS {
            continue;
        }
        if speculation.left_guards {
            speculation.branches_on_guards = true;
            function.rewrite(|b, value| speculation.visit(b, value));
        }
        break;
    }
    simplify(function);
    merge_returns(function);
    normalise_loops(function);
}

struct Speculation {
    axes: Axes,
    width: u16,
    chances: Option<Chances>,
    shapes: Shapes,
    twins: SecondaryMap<Value, Option<Twin>>,
    replacements: Replacements,
    branches_on_guards: bool,
    replaced: bool,
    /// Whether an address has a twin that could not replace it.
    left_guards: bool,
}

impl Speculation {
    fn visit(&mut self, b: &mut Builder, value: Value) -> Option<Value> {
        for arg in &mut b.values[value].args {
            *arg = self.replacements.resolve(*arg);
        }
        self.shapes[value] = transfer(b, self.axes, value, |arg| self.shapes[arg]);
        let known = b.values.len();
        let replacement = match b.op(value) {
            Op::Load(_) | Op::Store(_) => self.access(b, value),
            op if op.is_pure() => self.pure(b, value),
            _ => None,
        };
        for made in b.values.keys().skip(known) {
            self.shapes[made] = match b.op(made) {
                Op::Parameter => self.axes.most_varying(),
                _ => transfer(b, self.axes, made, |arg| self.shapes[arg]),
            };
        }
        self.replacements.insert(value, replacement?);
        self.replaced = true;
        replacement
    }

    fn pure(&mut self, b: &mut Builder, value: Value) -> Option<Value> {
        let shape = self.shapes[value];
        let chances = self.chances.as_ref().filter(|_| !self.branches_on_guards);
        let may_expect = chances.is_some_and(|chances| chances.allows(b, value, &self.shapes));
        if shape.stride.is_some() {
            let decides = chances.is_some_and(|chances| chances.decisions.contains(value));
            if !(shape.rows && may_expect && decides && matches!(b.op(value), Op::CompareInts(_))) {
                return None;
            }
            let args = b.args(value).to_vec();
            let own = b.repeat_with(value, &args);
            let first = b.pseudo(Pseudo::FirstRow, Type::BOOL, &[own]);
            let agree = b.compare(IntPredicate::Eq, own, first);
            b.pseudo(Pseudo::Expect, Type::VOID, &[agree]);
            return Some(first);
        }

        let twin = self.twin(b, value)?;
        if b.is_true(twin.guard) {
            return Some(twin.value);
        }
        if may_expect && twin.is_likely {
            b.pseudo(Pseudo::Expect, Type::VOID, &[twin.guard]);
            return Some(twin.value);
        }
        self.twins[value] = Some(twin);
        None
    }

    fn twin(&mut self, b: &mut Builder, value: Value) -> Option<Twin> {
        if b.ty(value).is_float() || b.args(value).is_empty() {
            return None;
        }
        let (always, mut inherited) = (b.truth(true), Vec::new());
        for &arg in b.args(value) {
            inherited.push(match self.shapes[arg].stride {
                Some(_) => Twin {
                    value: arg,
                    guard: always,
                    is_likely: true,
                },
                None => self.twins[arg]?,
            });
        }
        let args: Vec<Value> = inherited.iter().map(|twin| twin.value).collect();
        let strides: Option<Vec<i64>> = args.iter().map(|&arg| self.shapes[arg].stride).collect();
        let mut twin = match find_twin(b, value, &args, &strides?, self.width) {
            Some(twin) => twin,
            None => {
                // The operation may keep its arguments' strides by itself.
                let original = std::mem::replace(&mut b.values[value].args, args.as_slice().into());
                let shape = transfer(b, self.axes, value, |arg| self.shapes[arg]);
                b.values[value].args = original;
                shape.stride?;
                Twin {
                    value: b.repeat_with(value, &args),
                    guard: always,
                    is_likely: true,
                }
            }
        };
        for other in inherited {
            twin.guard = b.and(twin.guard, other.guard);
            twin.is_likely &= b.is_true(other.guard);
        }
        Some(twin)
    }

    fn access(&mut self, b: &mut Builder, value: Value) -> Option<Value> {
        let mut args = b.args(value).to_vec();
        let (pointer, twin) = (args[0], self.twins[args[0]]?);
        let size = b.bytes(b.ty(*args.get(1).unwrap_or(&value)));
        // A long stride would be a gather or scatter too.
        if self.shapes[twin.value].stride?.unsigned_abs() > 8 * size {
            return None;
        }
        self.left_guards = true;
        if !self.branches_on_guards {
            return None;
        }
        let holds = b.all(twin.guard);
        let results = b.either(holds, Some(true), |b, holds| {
            args[0] = if holds {
                twin.value
            } else {
                self.recompute(b, pointer, 8)
            };
            let result = b.repeat_with(value, &args);
            Vec::from_iter((b.ty(value) != Type::VOID).then_some(result))
        });
        Some(
            results
                .first()
                .copied()
                .unwrap_or_else(|| b.undef(Type::VOID)),
        )
    }

    /// Computes `value` again, so that the common path need not compute it at all.
    fn recompute(&self, b: &mut Builder, value: Value, depth: u32) -> Value {
        if self.twins[value].is_none() || depth == 0 {
            return value;
        }
        let args = b.args(value).to_vec().into_iter();
        let args: Vec<Value> = args.map(|arg| self.recompute(b, arg, depth - 1)).collect();
        b.repeat_with(value, &args)
    }
}

/// Where giving up is possible, and a good bet.
struct Chances {
    /// The instructions that run before any effect.
    early: EntitySet<Value>,
    in_loop: EntitySet<Value>,
    /// What is computed from the position in the whole index space, where edges are few.
    positional: EntitySet<Value>,
    /// What decides a branch that stays in its loop.
    decisions: EntitySet<Value>,
    /// What decides whether a loop goes on. Lanes disagree on that at some point in every tile.
    exits: EntitySet<Value>,
}

impl Chances {
    fn new(f: &Function, divergence: &Divergence, setting: &Setting) -> Chances {
        let Divergence { loops, order, .. } = divergence;
        let mut chances = Chances {
            early: EntitySet::new(),
            in_loop: EntitySet::new(),
            positional: EntitySet::new(),
            decisions: EntitySet::new(),
            exits: EntitySet::new(),
        };
        let values = |block: Block| f.blocks[block].values();
        let has_effect = |block: Block| values(block).any(|value| is_lasting(f, value, setting));
        let first_effect = order
            .blocks
            .iter()
            .copied()
            .find(|&block| has_effect(block));
        let spoilt_loop = first_effect.and_then(|block| loops.around(block).last());
        let (mut is_early, mut has_looped) = (true, false);
        for &block in &order.blocks {
            let is_after_loop = has_looped && loops.depth(block) == 0;
            has_looped |= loops.depth(block) > 0;
            is_early &= spoilt_loop.is_none_or(|id| !loops.contains(id, block));
            for value in values(block) {
                is_early &= !is_lasting(f, value, setting);
                let is_positional = match f.op(value) {
                    Op::Query(query, _) => matches!(query, Query::GlobalId | Query::GroupId),
                    op => {
                        op.is_pure()
                            && f.args(value)
                                .iter()
                                .any(|&a| chances.positional.contains(a))
                    }
                };
                // A mask after a loop costs little, and giving up there would lose the loop's work.
                let is_wasteful = is_after_loop && matches!(f.op(value), Op::CompareInts(_));
                chances
                    .early
                    .extend((is_early && !is_wasteful).then_some(value));
                chances
                    .in_loop
                    .extend((loops.depth(block) > 0).then_some(value));
                chances.positional.extend(is_positional.then_some(value));
            }
            let terminator = &f.blocks[block].terminator;
            if let Terminator::Branch { condition, .. } = *terminator {
                let leaves = |to: Block| loops.left(block, to).next().is_some();
                match terminator.successors().any(leaves) {
                    true => mark_conditions(f, condition, &mut chances.exits),
                    false => mark_conditions(f, condition, &mut chances.decisions),
                }
            }
        }
        chances
    }

    fn allows(&self, f: &Function, value: Value, shapes: &Shapes) -> bool {
        let Op::CompareInts(predicate) = f.op(value) else {
            return self.early.contains(value);
        };
        // A bound that moves with a loop, as in `if (j != id)`, passes through every tile.
        let bound_moves = (f.args(value).iter())
            .any(|&arg| shapes[arg].is_uniform() && self.in_loop.contains(arg));
        let is_equality = matches!(predicate, IntPredicate::Eq | IntPredicate::Ne);
        self.early.contains(value)
            && self.positional.contains(value)
            && !self.exits.contains(value)
            && !bound_moves
            && !(is_equality && self.in_loop.contains(value))
    }
}

fn mark_conditions(f: &Function, condition: Value, marked: &mut EntitySet<Value>) {
    let mut pending = vec![condition];
    while let Some(value) = pending.pop() {
        if f.ty(value) == Type::BOOL && marked.insert(value) {
            pending.extend(f.args(value));
        }
    }
}

/// Whether `value` has an effect that running the work-item again would not wipe out.
fn is_lasting(f: &Function, value: Value, setting: &Setting) -> bool {
    match f.op(value) {
        Op::Store(_) => {
            setting.has_barriers || f.ty(f.args(value)[0]).space() != Some(Space::Private)
        }
        Op::Pseudo(Pseudo::Expect) | Op::Prefetch => false,
        op => op.has_effect(),
    }
}

/// Whether no path of a linearised function leads from a lasting effect to an `Expect`. Linearisation
/// may have put the two sides of a branch in another order than the one that was speculated on.
pub fn gives_up_in_time(f: &Function, setting: &Setting) -> bool {
    let cfg = Cfg::new(f);
    let mut reached = EntitySet::new();
    let mut pending: Vec<(Block, bool)> = cfg.order.iter().map(|&block| (block, false)).collect();
    while let Some((block, mut is_late)) = pending.pop() {
        for value in f.blocks[block].values() {
            if is_late && is_expect(f, value) {
                return false;
            }
            is_late |= is_lasting(f, value, setting);
        }
        let successors = f.blocks[block].terminator.successors();
        pending.extend(
            successors
                .filter(|&to| is_late && reached.insert(to))
                .map(|to| (to, true)),
        );
    }
    true
}

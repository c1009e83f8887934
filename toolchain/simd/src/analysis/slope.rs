//! How far each integer and pointer moves when one thing, such as an id or a counter, moves by one.

use cranelift_entity::SecondaryMap;

use super::shape::linear;
use super::{Cfg, Shapes};
use crate::ir::{BinaryOp, CastOp, Function, Op, Pseudo, Query, Value};

/// `None` where the distance is not a known constant.
pub type Slopes = SecondaryMap<Value, Option<i64>>;

/// A guess, for choosing between right ways to compile: it takes it that nothing wraps or is clamped,
/// and that a block parameter moves as its first argument does.
pub fn likely_slopes(f: &Function, cfg: &Cfg, given: impl Fn(Value) -> Option<i64>) -> Slopes {
    use BinaryOp::{SMax, SMin, UMax, UMin};
    use CastOp::{ExtendNonNegative, SignExtend, ZeroExtend};
    let mut slopes = Slopes::with_default(Some(0));
    for &block in &cfg.order {
        let first = (cfg.incoming[block].iter()).min_by_key(|(from, _)| cfg.position[*from]);
        let passed = first.map(|&(from, edge)| &f.blocks[from].terminator.edges()[edge].args);
        for (index, value) in f.blocks[block].values().enumerate() {
            let args = f.args(value);
            slopes[value] = given(value).or_else(|| match f.op(value) {
                Op::Parameter => passed.map_or(Some(0), |passed| slopes[passed[index]]),
                _ if args.iter().all(|&arg| slopes[arg] == Some(0)) => Some(0),
                Op::Cast(SignExtend | ZeroExtend | ExtendNonNegative)
                | Op::Pseudo(Pseudo::FirstLane) => slopes[args[0]],
                Op::Binary(SMin | SMax | UMin | UMax, _) => {
                    slopes[args[0]]?.checked_add(slopes[args[1]]?)
                }
                _ => linear(f, value, |arg| slopes[arg]),
            });
        }
    }
    slopes
}

/// [`likely_slopes`] from one work-item to the next along `dimension`.
pub fn likely_slopes_along(f: &Function, cfg: &Cfg, dimension: u8) -> Slopes {
    likely_slopes(f, cfg, |value| is_id(f.op(value), dimension).then_some(1))
}

/// The exact slopes from one row of a tile to the next, where rows follow `dimension`.
pub fn row_slopes(f: &Function, shapes: &Shapes, dimension: u8) -> Slopes {
    let mut slopes = Slopes::with_default(Some(0));
    for block in f.reverse_postorder() {
        for value in f.blocks[block].values().filter(|&value| shapes[value].rows) {
            slopes[value] = match f.op(value) {
                op if is_id(op, dimension) => Some(1),
                Op::Pseudo(Pseudo::FirstLane) => slopes[f.args(value)[0]],
                _ => linear(f, value, |arg| slopes[arg]),
            };
        }
    }
    slopes
}

pub fn is_id(op: &Op, dimension: u8) -> bool {
    matches!(*op, Op::Query(Query::GlobalId | Query::LocalId, own) if own == dimension)
}

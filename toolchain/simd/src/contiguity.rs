//! Tells a GPU's back end along which dimension neighbouring work-items touch neighbouring bytes.

use crate::analysis::{Cfg, likely_slopes_along};
use crate::ir::{Function, Op, Query, Symbols};
use crate::prepare;

/// 1 if fewer of the kernel's accesses are scattered along y than along x, and otherwise 0.
pub fn contiguous_dimension(kernel: &Function, symbols: &Symbols) -> u8 {
    let asks_for_y = |value| *kernel.op(value) == Op::Query(Query::GlobalId, 1);
    if !kernel.instructions().any(asks_for_y) {
        return 0;
    }
    let mut kernel = kernel.clone();
    prepare::canonicalise(&mut kernel, symbols);
    let cfg = Cfg::new(&kernel);
    let scattered = |dimension| {
        let slopes = likely_slopes_along(&kernel, &cfg, dimension);
        let accesses = (kernel.instructions()).filter_map(|value| kernel.plain_access(value));
        let is_near = |slope: i64, moved| slope.unsigned_abs() <= 4 * kernel.bytes(moved);
        (accesses.filter(|&(at, moved)| !slopes[at].is_some_and(|it| is_near(it, moved)))).count()
    };
    (scattered(1) < scattered(0)).into()
}

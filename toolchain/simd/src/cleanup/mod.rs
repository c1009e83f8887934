//! General passes that know nothing of work-items.

mod dead;
mod hoist;
mod normalise;
mod promote;
mod simplify;

pub use dead::remove_dead_code;
pub use hoist::hoist_invariants;
pub use normalise::{merge_returns, normalise_loops};
pub use promote::{demote, promote_variables, repair_dominance};
pub use simplify::simplify;

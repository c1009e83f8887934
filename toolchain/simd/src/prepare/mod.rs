//! Passes over the whole kernel, before it is split at barriers.

mod atomic_loops;
mod canonical;
mod local;
mod narrow;
mod private;
mod rejoin;
mod scalarise;
mod streaming;
mod sub_groups;
mod ungroup;
mod waiting;

pub use atomic_loops::replace_atomic_loops;
pub use canonical::canonicalise;
pub use local::{place_local_variables, relax_local_accesses};
pub use narrow::{narrow_ids, narrow_promotions};
pub use private::{ItemMemory, place_private_variables, private_bytes};
pub use rejoin::{rejoin_vectors, split_unused_vectors};
pub use scalarise::scalarise;
pub use streaming::mark_streaming_stores;
pub use sub_groups::{converged_instructions, form_sub_groups, uses_sub_groups};
pub use ungroup::{divide_global_ids, find_global_ids, ignores_groups};
pub use waiting::{FLAG_BYTES, give_way_while_polling};

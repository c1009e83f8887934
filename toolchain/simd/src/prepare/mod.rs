//! Passes over the whole kernel, before it is split at barriers.

mod canonical;
mod local;
mod private;
mod scalarise;

pub use canonical::canonicalise;
pub use local::place_local_variables;
pub use private::{ItemMemory, place_private_variables, private_bytes};
pub use scalarise::scalarise;

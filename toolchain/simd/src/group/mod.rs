//! From one work-item to a whole group: barriers, what crosses them, and the loops over work-items.

mod context;
mod cuts;
mod entry;
mod items;
mod launch;
mod regions;

pub use entry::{Piece, assemble, trial};
pub use launch::GroupValues;
pub use regions::{Region, split_at_barriers};

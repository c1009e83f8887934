//! Facts about a function. None survives a change to what it describes.

mod cfg;
mod counter;
mod divergence;
mod liveness;
mod loops;
mod range;
mod shape;
mod slope;

pub use cfg::{Cfg, homes, use_counts};
pub use counter::Counter;
pub use divergence::Divergence;
pub use liveness::Liveness;
pub use loops::{Loop, Loops};
pub use range::{Range, Ranges};
pub use shape::{Axes, Shape, Shapes, transfer};
pub use slope::{Slopes, is_id, likely_slopes, likely_slopes_along, row_slopes};

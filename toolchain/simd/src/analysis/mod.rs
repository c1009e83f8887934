//! Facts about a function. None survives a change to what it describes.

mod cfg;
mod divergence;
mod liveness;
mod loops;
mod shape;

pub use cfg::{Cfg, homes, use_counts};
pub use divergence::Divergence;
pub use liveness::Liveness;
pub use loops::{Loop, Loops};
pub use shape::{Axes, Shape, Shapes, transfer};

//! The only writer: what a manifest would change, what may be replaced, edits in place, and all files or none.

mod addition;
mod alignment;
mod anchors;
mod change;
mod destination;
pub mod fixture;
mod guard;
mod keep;
mod known;
mod plan;
mod record;
mod rendered;
mod rewrite;
mod writer;

pub use addition::NewJob;
pub use change::{Action, Change};
pub use destination::Destination;
pub use rendered::{Generator, Rendered};
pub use rewrite::Rewrite;
pub use writer::{Writer, other_generator};

//! The only reader: finds a tree, loads it from a directory, a revision or buffers, and sets two side by side.

mod base;
mod comparison;
mod directories;
mod job_directories;
mod loaded;
pub mod names;
pub mod neighbours;
mod search;
mod sides;
mod snapshot;
mod state;
mod survey;
mod view;
mod waivers;

pub use comparison::Comparison;
pub use loaded::Loaded;
pub use search::{LocatedTree, Search};
pub use sides::Sides;
pub use snapshot::{Options, Snapshot};
pub use state::{Commit, State};
pub use view::View;

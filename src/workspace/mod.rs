//! The only loader and the only writer: a snapshot of a directory, a revision or buffers, and two compared.

mod base;
mod both;
mod change;
mod comparison;
pub mod content;
mod directories;
mod facts;
mod fixture;
mod hand_edits;
mod homes;
mod journal;
mod keep;
mod loaded;
pub mod names;
mod recovery;
mod rendered;
mod search;
mod sides;
mod snapshot;
mod state;
mod survey;
mod view;
mod waivers;
mod writer;

pub use both::Both;
pub use change::{Action, Change};
pub use comparison::Comparison;
pub use loaded::Loaded;
pub use rendered::{Generator, Rendered};
pub use search::{Search, Site};
pub use sides::Sides;
pub use snapshot::{Options, Snapshot};
pub use state::{Commit, State};
pub use view::View;
pub use writer::Writer;

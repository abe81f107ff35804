//! Makes a TOML file mean another value, by the smallest edits.

mod editor;
mod inline;
pub mod path;
pub mod spelling;

pub use editor::{appended, edited};
pub use path::Step;

//! TestGrid's config: the files under `config/testgrids`, and what job annotations add to them.

mod written;

pub use written::{Written, WrittenTab, is_defaults_file};

//! `jobgen import`: hand-written job files become a manifest that renders the same jobs.
//!
//! Each job is broken into settings (`draft`). What jobs share is then named (`runners`, `matrix`,
//! `mixins`, `snippets`), jobs are grouped into families (`families`), and each setting is written in the
//! widest table that it holds for (`placement`, `text`). All of that is heuristic, so the result is
//! rendered and compared with the input, and a job that came out wrong is written more plainly.

mod arguments;
mod comments;
mod compose;
mod draft;
mod families;
mod input;
mod matrix;
mod mixins;
mod naming;
mod placement;
mod run;
mod runners;
mod snippets;
mod table;
mod text;
mod write_back;

pub use run::run;
pub use write_back::{JobChange, restate_stage, write_back, write_presets};

//! `jobgen check`: the trees at hand, each against its base.

mod changed;
mod run;

pub use changed::changed_files;
pub use run::{Base, Request, judge, run};

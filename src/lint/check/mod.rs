//! `jobgen check`: the trees at hand, each against its base.

mod base;
mod changed;
mod run;

pub use base::Base;
pub use run::{Request, judge, run};

//! Facts that the config does not hold: the branches, files and make targets of the repositories that jobs
//! clone, and the tags in registries. Nothing here runs without `--checkout` or `--online`.

mod feature_gates;
mod files;
mod gate;
mod git;
mod inquiry;
mod local;
mod makefile;
mod needs;
mod origin;
mod question;
mod registry;
mod remote;

pub use inquiry::{Facts, Inquiry};
pub use local::LocalClone;
pub use needs::{Expectation, needs};
pub use question::{Branch, Missing, Question, Wanted};

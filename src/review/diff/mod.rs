//! `jobgen diff`: what a change does to the jobs that Prow runs, by meaning and not by text.
//!
//! `run` loads the two trees and `jobs` compares each pair of jobs through `compare`.
//! `cut`, `like` and `siblings` then relate jobs to each other. The result is a
//! `Diff`, which `report` writes out.

mod boards;
mod coverage;
mod cut;
mod files;
mod jobs;
mod like;
mod merging;
mod model;
mod reach;
mod record;
mod report;
mod run;
mod settings;
mod siblings;
mod unrendered;

pub use model::Diff;
pub use report::in_words;
pub use run::{Request, Scope, of_edit, run};

//! `jobgen status`: where each job stands on its ladder, what to do about it, and what the matrix covers.
//!
//! `run` chooses the jobs, `job` and `advice` say what is known of each, and `boards` and `releases` set them
//! beside each other. The result is an `Overview`, which `report` writes out.

mod advice;
mod boards;
mod job;
mod overview;
mod releases;
mod report;
mod run;

pub use run::{Request, run};

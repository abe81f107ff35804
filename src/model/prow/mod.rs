//! Prow's job config, as Prow sees it after loading: which files count, their defaults and presets.
//!
//! Nothing here refuses a config. A model is built from whatever can be read, and `lint` judges it.

mod access;
mod branches;
mod config;
mod container;
mod decoration;
pub mod defaults;
mod discover;
mod fields;
pub mod fixture;
mod job;
pub mod recognise;
pub mod schema;
pub mod tide;
mod triggers;

pub use access::Access;
pub use branches::Branches;
pub use config::Config;
pub use container::Container;
pub use decoration::Decoration;
pub use discover::{IN_REPO_NAMES, globs, in_repo_config, in_repo_files, is_in_repo, job_files, may_hold_jobs};
pub use fields::Fields;
pub use job::{Job, JobKind, Ref, Schedule};
pub use triggers::Triggers;

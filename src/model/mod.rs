//! What a config means: Prow's jobs, TestGrid, and what a job runs.

pub mod flags;
pub mod fork;
pub mod image;
pub mod prow;
pub mod script;
pub mod stage;
pub mod suite;
pub mod testgrid;
pub mod tree;
pub mod twin;
pub mod workload;

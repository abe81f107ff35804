//! A Ginkgo suite, as any run's report lists it, and the tests that a filter selects from it.

mod filter;
mod report;

pub use filter::{Suite, Test, TestFilter, TestSet};
pub use report::{CLUSTER_SUITE, NODE_SUITE, read};

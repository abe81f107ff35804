//! The one way to choose jobs, and the one vocabulary to ask about them, for generated and hand-written jobs alike.

mod facts;
mod goals;
mod key;
mod reach;
mod selector;
mod suites;

pub use facts::Facts;
pub use goals::GoalProgress;
pub use key::Key;
pub use reach::{Cell, Reach, Tests};
pub use selector::{Condition, Selector};
pub use suites::{SuiteSources, Suites};

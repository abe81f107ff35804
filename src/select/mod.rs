//! The one way to choose jobs, and the one vocabulary to ask about them, for generated and hand-written jobs alike.

mod facts;
mod key;
mod selector;

pub use facts::Facts;
pub use key::Key;
pub use selector::{Condition, Selector};

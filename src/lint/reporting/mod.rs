//! The one stage that decides what is reported: profile, level, waiver, `--base` and scope, in that order.

mod audit;
mod background;
mod baseline;
mod fixes;
mod levels;
mod linter;
mod questions;
mod scope;
mod verdict;
mod waivers;

pub use audit::Audit;
pub use background::Background;
pub use fixes::offer_fixes;
pub use verdict::{Changed, Verdict};

//! What nearly every file of rules needs.

pub use super::census::Tally;
pub use super::{Check, Context, Fixing, Input, Report, Rule};
pub use crate::base::finding::Effect::TidyUp;
pub use crate::base::finding::RuleName;
pub use crate::base::finding::Severity::{Error, Warning};
pub use crate::base::remedy::Remedy;
pub use crate::model::prow::{Job, JobKind};
pub use crate::syntax::yaml::Node;

//! What TestGrid's configurator refuses.

pub mod annotations;
pub mod fields;
pub mod names;
mod reading;
pub mod references;

use super::Rule;

pub const RULES: &[&[Rule]] = &[reading::RULES, annotations::RULES, names::RULES, references::RULES, fields::RULES];

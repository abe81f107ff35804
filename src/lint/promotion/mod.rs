//! The ladders and the release criteria.

pub mod change;
pub mod criteria;
pub mod ladder;
pub mod ledger;

use super::Rule;

pub const RULES: &[&[Rule]] = &[ladder::RULES, ledger::RULES, change::RULES, criteria::RULES];

//! The `promotion/` rules.

use super::Rule;

pub const RULES: &[&[Rule]] = &[];

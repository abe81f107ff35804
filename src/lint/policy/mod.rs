//! The `policy/` rules.

use super::Rule;

pub const RULES: &[&[Rule]] = &[];

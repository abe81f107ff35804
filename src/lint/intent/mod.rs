//! The `intent/` rules.

use super::Rule;

pub const RULES: &[&[Rule]] = &[];

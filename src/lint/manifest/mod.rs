//! The `manifest/` rules.

use super::Rule;

pub const RULES: &[&[Rule]] = &[];

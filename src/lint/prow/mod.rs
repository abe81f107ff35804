//! What Prow's strict load refuses.

mod reading;

use super::Rule;

pub const RULES: &[&[Rule]] = &[reading::RULES];

//! Faults of a manifest, of its output and of what it sets aside.

mod bumping;
pub mod cell;
pub mod exceptions;
mod goals;
mod output;
mod reading;

use super::Rule;

pub const RULES: &[&[Rule]] =
    &[reading::RULES, output::RULES, bumping::RULES, cell::RULES, goals::RULES, exceptions::RULES];

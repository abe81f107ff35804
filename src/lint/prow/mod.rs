//! What Prow's strict load refuses, and what `checkconfig` warns of.

mod agent;
pub mod conflict;
mod decoration;
pub mod duplicates;
mod in_repo;
pub mod metadata;
mod pod;
mod presets;
pub mod reading;
mod schedule;
mod tekton;
pub mod triggering;
pub mod volumes;
mod warnings;

use super::Rule;

pub const RULES: &[&[Rule]] = &[
    reading::RULES,
    metadata::RULES,
    duplicates::RULES,
    triggering::RULES,
    schedule::RULES,
    agent::RULES,
    tekton::RULES,
    pod::RULES,
    volumes::RULES,
    presets::RULES,
    decoration::RULES,
    in_repo::RULES,
    warnings::RULES,
];

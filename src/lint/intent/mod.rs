//! Jobs that load, but will not do what their authors meant. `docs/mistakes.md` gives the method.

mod annotations;
mod branches;
mod command_line;
mod companions;
mod credentials;
mod duplicates;
mod environment;
pub mod files;
pub mod flag_names;
mod flags;
mod forking;
mod ignored;
mod images;
mod json;
mod labels;
mod machines;
mod meaning;
mod naming;
mod near_misses;
mod node;
pub mod outside;
mod own_repository;
mod patterns;
mod peers;
mod pod;
mod quoting;
mod remedies;
mod scripts;
mod selection;
pub mod siblings;
mod spec;
pub mod suite;
mod tags;
mod triggers;
mod values;
mod words;
mod workdir;

use super::Rule;

pub const RULES: &[&[Rule]] = &[
    quoting::RULES,
    scripts::RULES,
    flags::RULES,
    duplicates::RULES,
    json::RULES,
    patterns::RULES,
    tags::RULES,
    selection::RULES,
    suite::RULES,
    files::RULES,
    branches::RULES,
    pod::RULES,
    node::RULES,
    machines::RULES,
    ignored::RULES,
    forking::RULES,
    command_line::RULES,
    companions::RULES,
    credentials::RULES,
    environment::RULES,
    images::RULES,
    labels::RULES,
    meaning::RULES,
    naming::RULES,
    near_misses::RULES,
    peers::RULES,
    triggers::RULES,
    values::RULES,
    workdir::RULES,
    words::RULES,
    spec::RULES,
    siblings::RULES,
    annotations::RULES,
    outside::RULES,
];

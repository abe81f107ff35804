//! YAML and TOML with positions and edits in place, JUnit, and the grammars of Go, Ginkgo and the shell.

pub mod edit;
pub mod grammar;
pub mod junit;
pub mod toml;
pub mod yaml;

//! jobgen generates and lints Prow jobs and TestGrid entries.
//!
//! Its interface is the command line, so the only public item is [`run`]. `ARCHITECTURE.md` maps
//! the modules.

mod check;
mod cli;
mod diff;
mod evidence;
mod finding;
mod grammar;
mod history;
mod import;
mod limits;
mod lint;
mod manifest;
mod markup;
mod moving;
mod pairing;
mod policy;
mod project;
mod promotion;
mod prow;
mod render;
mod report;
mod source;
mod standing;
mod sync;
mod table;
mod testgrid;
mod toml;
mod tree;
mod words;
mod workload;
mod yaml;

/// Runs the command that the process's arguments name, and returns its exit status.
pub fn run() -> std::process::ExitCode {
    cli::run()
}

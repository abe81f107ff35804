//! jobgen generates and lints Prow jobs and TestGrid entries.
//!
//! Its interface is the command line, so the only public item is [`run`]. `ARCHITECTURE.md` maps
//! the modules.

mod cli;
mod finding;
mod grammar;
mod limits;
mod lint;
mod policy;
mod promotion;
mod prow;
mod report;
mod source;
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

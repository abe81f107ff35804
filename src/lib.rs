//! jobgen generates and lints Prow jobs and TestGrid entries.
//!
//! Its interface is the command line, so the only public item is [`run`]. `ARCHITECTURE.md` maps
//! the modules.

mod actions;
mod base;
mod cli;
mod compare;
mod edit;
mod editor;
mod generate;
mod import;
mod lint;
mod model;
mod output;
mod outside;
mod promotion;
mod review;
mod select;
mod settings;
mod syntax;
mod tree;

// Parsing and rendering make many small allocations on several threads. Here, unlike in `main.rs`, its calls are inlined.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs the command that the process's arguments name, and returns its exit status.
pub fn run() -> std::process::ExitCode {
    cli::run()
}

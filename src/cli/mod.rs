//! The command line. Each command reads its arguments, calls the library and prints.

mod check;
mod common;
mod coverage;
mod diff;
mod edit;
mod evidence;
mod explain;
mod import;
mod init;
mod list;
mod lsp;
mod moves;
mod printing;
mod render;
mod schema;
mod status;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{CommandFactory, Parser, Subcommand};

use crate::base::source::Here;
use common::Status;
use printing::{print_verbatim, tell};

const EXAMPLES: &str = "\
Exit status: 0 fine (warnings included), 1 errors found or a move refused, 2 could not run.

Examples:
  jobgen init && jobgen render && jobgen check   Start a manifest, write its jobs, check them
  jobgen -C test-infra check --base master       Check what a branch changes in any Prow tree
  jobgen -C test-infra diff --base master        Show what that change does
  jobgen explain prow/unknown-field              Read about a rule";

/// Generate and lint Prow jobs and TestGrid entries
#[derive(Parser)]
#[command(name = "jobgen", version, max_term_width = 100, after_help = EXAMPLES)]
struct Cli {
    /// Run as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true)]
    directory: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Render(render::Args),
    Check(check::Args),
    Diff(diff::Args),
    Status(status::Args),
    List(list::Args),
    Coverage(coverage::Args),
    Edit(edit::Edit),
    Copy(edit::Copy),
    Fork(edit::Fork),
    Remove(edit::Remove),
    Promote(moves::Promote),
    Demote(moves::Demote),
    Evidence(evidence::Args),
    Import(import::Args),
    Init(init::Args),
    Explain(explain::Args),
    Schema(schema::Args),
    Lsp(lsp::Args),
    /// Print a completion script for a shell
    #[command(after_help = "Examples:\n  jobgen completions bash > ~/.local/share/bash-completion/completions/jobgen")]
    Completions {
        shell: clap_complete::Shell,
    },
}

const COULD_NOT_RUN: u8 = 2;

pub fn run() -> ExitCode {
    let reason = match Cli::try_parse().map(dispatch) {
        Ok(Ok(status)) => return ExitCode::from(status as u8),
        Ok(Err(error)) => format!("error: {error:#}\n"),
        // It quotes the argument, which may be the name of a stranger's file.
        Err(usage) if usage.use_stderr() => usage.to_string(),
        Err(help) => help.exit(),
    };
    tell(&reason);
    ExitCode::from(COULD_NOT_RUN)
}

fn dispatch(cli: Cli) -> Result<Status> {
    let directory = cli.directory.unwrap_or_else(|| ".".into());
    let here = &Here::new(&directory).with_context(|| format!("cannot enter `{}`", directory.display()))?;
    match cli.command {
        Command::Render(args) => args.run(here),
        Command::Check(args) => args.run(here),
        Command::Diff(args) => args.run(here),
        Command::Status(args) => args.run(here),
        Command::List(args) => args.run(here),
        Command::Coverage(args) => args.run(here),
        Command::Edit(args) => args.run(here),
        Command::Copy(args) => args.run(here),
        Command::Fork(args) => args.run(here),
        Command::Remove(args) => args.run(here),
        Command::Promote(args) => args.run(here),
        Command::Demote(args) => args.run(here),
        Command::Evidence(args) => args.run(here),
        Command::Import(args) => args.run(here),
        Command::Init(args) => args.run(here),
        Command::Explain(args) => args.run(here),
        Command::Schema(args) => args.run(),
        Command::Lsp(args) => args.run(here),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "jobgen", &mut script);
            print_verbatim(&String::from_utf8_lossy(&script)).map(|()| Status::Fine)
        }
    }
}

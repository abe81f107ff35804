//! The command line. Each command reads its arguments, calls the library and prints.

mod check;
mod explain;
mod schema;

use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Parser, Subcommand};

/// Generate and lint Prow jobs and TestGrid entries
#[derive(Parser)]
#[command(name = "jobgen", version, max_term_width = 100)]
struct Cli {
    /// Run as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true)]
    directory: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Check(check::Args),
    Explain(explain::Args),
    Schema(schema::Args),
}

/// How a command that could run ended.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Fine = 0,
    Refused = 1,
}

impl Status {
    fn refused_if(refused: bool) -> Self {
        if refused { Self::Refused } else { Self::Fine }
    }
}

const COULD_NOT_RUN: u8 = 2;

pub fn run() -> ExitCode {
    match dispatch(Cli::parse()) {
        Ok(status) => ExitCode::from(status as u8),
        Err(error) => {
            let lines: Vec<String> = format!("{error:#}").lines().map(crate::words::printable).collect();
            tell(&format!("error: {}\n", lines.join("\n")));
            ExitCode::from(COULD_NOT_RUN)
        }
    }
}

fn dispatch(cli: Cli) -> Result<Status> {
    if let Some(directory) = &cli.directory {
        std::env::set_current_dir(directory).with_context(|| format!("cannot enter `{}`", directory.display()))?;
    }
    match cli.command {
        Command::Check(args) => args.run(),
        Command::Explain(args) => args.run(),
        Command::Schema(args) => args.run(),
    }
}

/// Prints a result. Colour is dropped unless the output is a terminal, and a closed pipe is no fault.
fn print(text: &str) -> Result<()> {
    // Only text with colour in it needs the filtering stream.
    let written = if text.contains('\x1b') {
        anstream::stdout().write_all(text.as_bytes())
    } else {
        std::io::stdout().write_all(text.as_bytes())
    };
    match written.and_then(|()| std::io::stdout().flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error).context("cannot write to standard output"),
        _ => Ok(()),
    }
}

/// Prints progress, or the reason why a command could not run.
fn tell(text: &str) {
    let _ = anstream::stderr().write_all(text.as_bytes());
}

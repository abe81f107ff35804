//! Arguments and output that several commands share.

use std::path::PathBuf;

use anyhow::Result;
use jiff::civil::Date;

use super::printing::{print, print_coloured, tell_coloured};
use crate::actions::render::{Target, Written};
use crate::base::finding::{Finding, Refusable};
use crate::base::source::Here;
use crate::base::words::count;
use crate::generate::manifest;
use crate::lint::format;
use crate::select::{Condition, Selector};
use crate::tree::Search;

/// How a command that could run ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Fine = 0,
    Refused = 1,
}

impl Status {
    pub fn refused_if(refused: bool) -> Self {
        if refused { Self::Refused } else { Self::Fine }
    }
}

#[derive(clap::Args)]
pub struct Config {
    /// The manifest [default: ./jobs.toml, or those of the tree]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl Config {
    pub fn search(&self, here: &Here) -> Search {
        Search { config: self.config.as_deref().map(|path| here.absolute(path)), ..Search::default() }
    }
}

#[derive(clap::Args)]
pub struct Conditions {
    /// Only jobs for which this holds: KEY=VALUE (`*` is any text), KEY!=VALUE or KEY~REGEX; may be repeated
    ///
    /// KEY is a key of a manifest's layer (cluster, image, memory, env.NAME, flags.NAME, ...), or one of kind, repo,
    /// branch, file, board, stage, runtime, cgroup, driver, uses (a file that the job reads), changed (a path
    /// that starts it) and test (one that it selects from a suite).
    #[arg(long = "where", value_name = "COND")]
    conditions: Vec<Condition>,
}

impl Conditions {
    pub fn selector(self, names: Vec<String>) -> Selector {
        Selector { names, conditions: self.conditions }
    }
}

/// What `render`, `promote` and `demote` write.
#[derive(clap::Args)]
pub struct Output {
    #[command(flatten)]
    config: Config,
    /// The root of the tree to write into [default: the manifest's `root`]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Undo edits that were made to generated files by hand, and keep a copy of each such file
    #[arg(long)]
    force: bool,
}

impl Output {
    pub fn search(&self, here: &Here) -> Search {
        Search {
            out: self.out.as_ref().map(|out| here.absolute(out)),
            is_for_writing: true,
            ..self.config.search(here)
        }
    }

    pub fn targets(&self, here: &Here) -> Vec<Target> {
        let Search { config, out, .. } = self.search(here);
        Target::all(config, out, self.force, here)
    }
}

#[derive(clap::Args)]
pub struct Today {
    /// Judge dates as of this UTC day, written YYYY-MM-DD
    #[arg(long, value_name = "DATE", value_parser = manifest::parse_date)]
    pub today: Option<Date>,
}

impl Today {
    pub fn date(&self) -> Date {
        self.today.unwrap_or_else(|| crate::settings::utc_date(jiff::Timestamp::now()))
    }
}

/// Writes for each manifest in turn, and prints what came of it.
pub fn for_each_manifest(
    targets: &[Target],
    here: &Here,
    write: impl Fn(&Target) -> Refusable<Written>,
) -> Result<Status> {
    let mut status = Status::Fine;
    for target in targets {
        let heading = (targets.len() > 1).then(|| format!("{}:\n", here.shown(&target.manifest)));
        print(&heading.unwrap_or_default())?;
        match write(target)? {
            Ok(Written { warnings, summary }) => {
                print_coloured(&format::text::findings(&warnings, here))?;
                print(&summary)?;
            }
            Err(findings) => status = refuse(&findings, "nothing was written", here)?,
        }
    }
    Ok(status)
}

/// Prints the findings that stop a command, and then `outcome`.
pub fn refuse(findings: &[Finding], outcome: &str, here: &Here) -> Result<Status> {
    let errors = findings.iter().filter(|finding| finding.is_error()).count();
    tell_coloured(&format!("{}{}; {outcome}.\n", format::text::findings(findings, here), count(errors, "error")));
    Ok(Status::Refused)
}

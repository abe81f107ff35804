//! `jobgen diff`.

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::common::{Conditions, Status, Today};
use super::evidence::SuiteArgs;
use super::printing::{print, print_coloured, tell};
use crate::base::source::Here;
use crate::base::words::printable;
use crate::review::diff::{self, Request, Scope};
use crate::review::format::Format;

/// Show what a change does, starting with what blocks a release or a merge
#[derive(clap::Args)]
#[command(
    override_usage = "jobgen diff [OPTIONS] (--base <REV> [--head <REV>] | <OLD_DIR> <NEW_DIR>)",
    after_help = "\
Examples:
  jobgen diff --base origin/master                     What this branch and the working tree change
  jobgen diff --base HEAD --head origin/master         What was merged since, without checking it out
  jobgen diff old/test-infra new/test-infra            Two trees, manifests or job directories
  jobgen diff --base master --format markdown          For a GitHub comment
  jobgen diff --base master --format html > diff.html  One page, for a Prow artifact
  jobgen diff --base HEAD --exit-code                  Fail unless a refactoring changes nothing"
)]
pub struct Args {
    /// The config before the change
    #[arg(value_name = "OLD_DIR", requires = "new", conflicts_with = "base")]
    old: Option<PathBuf>,
    /// The config after it
    #[arg(value_name = "NEW_DIR")]
    new: Option<PathBuf>,
    /// Compare the working tree with its merge base with REV
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Compare this revision instead of the working tree
    #[arg(long, value_name = "REV", requires = "base", conflicts_with = "old")]
    head: Option<String>,
    /// Only what touches this TestGrid board; may be repeated
    #[arg(long = "board", value_name = "NAME")]
    boards: Vec<String>,
    #[command(flatten)]
    conditions: Conditions,
    #[command(flatten)]
    suites: SuiteArgs,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Exit with 1 if anything changes, or a file cannot be read
    #[arg(long)]
    exit_code: bool,
    #[command(flatten)]
    today: Today,
}

impl Args {
    pub fn run(self, here: &Here) -> Result<Status> {
        let here = &here.against(self.base.as_deref());
        let request = match (self.base, self.old, self.new) {
            (Some(base), ..) => Request::Revisions { base, head: self.head },
            (None, Some(old), Some(new)) => Request::Directories(here.absolute(&old), here.absolute(&new)),
            _ => bail!("say what to compare: `--base REV`, or two directories"),
        };
        let diff = diff::run(
            &request,
            &Scope { boards: self.boards, selector: self.conditions.selector(Vec::new()) },
            &self.suites.sources(None, here),
            self.today.date(),
            here,
        )?;
        let print = if self.format == Format::Text { print_coloured } else { print };
        print(&diff.to_format(self.format))?;
        // These formats go to a file or a program, and whoever runs the command must hear of it too.
        for fault in diff.unreadable.iter().filter(|_| self.format != Format::Text) {
            tell(&format!("warning: the diff is incomplete: cannot read `{}`\n", printable(&fault.file)));
        }
        Ok(Status::refused_if(self.exit_code && !diff.is_empty()))
    }
}

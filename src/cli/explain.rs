//! `jobgen explain`.

use anyhow::{Result, bail};

use super::{Status, print};
use crate::lint::{self, page};
use crate::words::suggest;

/// Explain a rule, or show a generated job and where each of its values came from
#[derive(clap::Args)]
pub struct Args {
    /// A rule such as `prow/unknown-field`, or a job of the manifest; without one, list the rules
    #[arg(value_name = "RULE|JOB")]
    subject: Option<String>,
    /// Print every rule's page
    #[arg(long, conflicts_with = "subject")]
    all: bool,
}

impl Args {
    pub(super) fn run(self) -> Result<Status> {
        print(&match &self.subject {
            None if self.all => page::manual(),
            None => page::index(),
            Some(name) => match lint::rule(name) {
                Some(rule) => page::of(rule),
                None => bail!("there is no rule `{name}`; {}", suggest(name, lint::rules().map(|rule| rule.name.0))),
            },
        })?;
        Ok(Status::Fine)
    }
}

//! `jobgen explain`.

use anyhow::Result;

use super::common::{Config, Status, refuse};
use super::printing::print;
use crate::base::source::Here;
use crate::lint::page;
use crate::review::explain;

/// Explain a rule, or show when and what a job runs, and where each of its values comes from
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  jobgen explain                                 List the rules
  jobgen explain promotion/too-soon              One rule, with a bad and a good example
  jobgen explain pull-kubernetes-node-crio-e2e   One job, generated or written by hand")]
pub struct Args {
    /// A rule or a job; without one, list the rules
    #[arg(value_name = "RULE|JOB")]
    subject: Option<String>,
    /// Print every rule's page
    #[arg(long, conflicts_with = "subject")]
    all: bool,
    #[command(flatten)]
    config: Config,
}

impl Args {
    pub fn run(self, here: &Here) -> Result<Status> {
        let page = match &self.subject {
            None if self.all => page::manual(),
            None => page::index(),
            Some(name) => match explain::run(name, &self.config.search(here), here)? {
                Ok(page) => page,
                Err(faults) => return refuse(&faults, "the manifest cannot be rendered", here),
            },
        };
        print(&page).map(|()| Status::Fine)
    }
}

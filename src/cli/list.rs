//! `jobgen list`.

use anyhow::Result;

use super::common::{Conditions, Config, Status, refuse};
use super::evidence::SuiteArgs;
use super::printing::{print, warn};
use crate::base::source::Here;
use crate::review::list::{self, Format};
use crate::select::Key;

/// List jobs, generated or written by hand, with any of their values
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  jobgen list --where uses=jobs/e2e_node/crio/crio.ign --show stage --show timeout
  jobgen list --where repo=kubernetes/kubernetes --where changed=pkg/kubelet/kubelet.go
  jobgen list --where 'test~Pods.*resize' --suite junit_01.xml --show stage
  jobgen list 'ci-*' --show cpu --show memory --format csv > sizes.csv")]
pub struct Args {
    /// Only these jobs; `*` stands for any text
    #[arg(value_name = "JOB")]
    jobs: Vec<String>,
    #[command(flatten)]
    conditions: Conditions,
    /// Add a column for this key; may be repeated
    #[arg(long, value_name = "KEY")]
    show: Vec<Key>,
    #[command(flatten)]
    suites: SuiteArgs,
    #[command(flatten)]
    config: Config,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Args {
    pub fn run(self, here: &Here) -> Result<Status> {
        let sources = self.suites.trusting(None, here);
        match list::run(&self.conditions.selector(self.jobs), &self.show, &sources, &self.config.search(here), here)? {
            Ok(listing) => {
                warn(&listing.warnings);
                print(&listing.to_format(self.format)).map(|()| Status::Fine)
            }
            Err(faults) => refuse(&faults, "the manifest cannot be rendered", here),
        }
    }
}

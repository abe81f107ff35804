//! `jobgen render`.

use anyhow::Result;

use super::common::{Output, Status, for_each_manifest};
use crate::actions::render;
use crate::base::source::Here;
use crate::tree::Options;

/// Write the manifest's Prow jobs and TestGrid entries
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  jobgen render                      Into the root that the manifest names
  jobgen render --out ../test-infra  Into a test-infra checkout
  jobgen render --adopt              After `jobgen import`, take over the hand-written files")]
pub struct Args {
    #[command(flatten)]
    output: Output,
    /// Take over hand-written files whose jobs would not change
    #[arg(long)]
    adopt: bool,
    /// Let released branches follow the manifest as it is now
    #[arg(long)]
    refresh: bool,
}

impl Args {
    pub fn run(self, here: &Here) -> Result<Status> {
        let options = Options { adopt: self.adopt, refresh: self.refresh, ..Options::default() };
        for_each_manifest(&self.output.targets(here), here, |target| render::run(target, options.clone(), here))
    }
}

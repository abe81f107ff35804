//! `jobgen coverage`.

use anyhow::Result;

use super::common::{Conditions, Config, Status, refuse};
use super::evidence::SuiteArgs;
use super::printing::{print, warn};
use crate::base::source::Here;
use crate::review::coverage;
use crate::review::format::Format;

/// Show the machines and tests that the jobs cover, and the holes between them
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  jobgen -C test-infra coverage                  Runtime, cgroup version and driver, over all jobs
  jobgen coverage --suite junit_01.xml           Also the tests that no job selects
  jobgen coverage ci-soak --suite junit_01.xml   What one job selects
  jobgen coverage --suite junit_01.xml --format html > coverage.html")]
pub struct Args {
    /// Only these jobs; `*` stands for any text
    #[arg(value_name = "JOB")]
    jobs: Vec<String>,
    #[command(flatten)]
    conditions: Conditions,
    #[command(flatten)]
    suites: SuiteArgs,
    /// Where the runs of a job that names a suite are: gs://BUCKET or a directory [default: the job's bucket]
    #[arg(long, value_name = "SOURCE")]
    from: Option<String>,
    #[command(flatten)]
    config: Config,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Args {
    pub fn run(self, here: &Here) -> Result<Status> {
        let (selector, sources) = (self.conditions.selector(self.jobs), self.suites.trusting(self.from, here));
        match coverage::run(&selector, &sources, &self.config.search(here), here)? {
            Ok(coverage) => {
                warn(&coverage.warnings);
                print(&coverage.to_format(self.format)).map(|()| Status::Fine)
            }
            Err(faults) => refuse(&faults, "the manifest cannot be rendered", here),
        }
    }
}

//! `jobgen evidence`, and the flags by which other commands ask for it.

use std::time::Duration;

use anyhow::Result;

use super::common::{Config, Status, Today};
use super::printing::{print, warn};
use crate::base::source::Here;
use crate::promotion::evidence::Request;
use crate::review::evidence;
use crate::select::SuiteSources;
use crate::tree::{Loaded, Options};

const TIMEOUT_SECONDS: u64 = 20;

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Markdown,
    Json,
}

/// Weigh a job's runs of the last week against the release criteria
#[derive(clap::Args)]
#[command(after_help = "\
STORAGE_EMULATOR_HOST replaces storage.googleapis.com. The exit status is 0 whatever the verdict.

Examples:
  jobgen evidence ci-node-crio-conformance                  From the job's own bucket
  jobgen evidence ci-soak --from gs://my-logs               From another public bucket
  jobgen evidence ci-soak --from logs-copy --format json    From a directory laid out like one")]
pub struct Args {
    job: String,
    /// Where the runs are: gs://BUCKET or a directory [default: the job's bucket]
    #[arg(long, value_name = "SOURCE")]
    from: Option<String>,
    /// Whose presubmit or postsubmit it is, where several have that name [default: from the config]
    #[arg(long, value_name = "ORG/REPO")]
    repo: Option<String>,
    /// The branch whose runs count [default: the main branch, if the job runs there]
    #[arg(long)]
    branch: Option<String>,
    /// Count a green run as a pass even if it ran no test
    #[arg(long)]
    allow_no_tests: bool,
    #[command(flatten)]
    config: Config,
    #[command(flatten)]
    today: Today,
    /// How long a connection may stall; a failing request is retried for three times as long
    #[arg(long, value_name = "SECONDS", default_value_t = TIMEOUT_SECONDS, value_parser = clap::value_parser!(u64).range(1..=3600))]
    timeout: u64,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Args {
    pub fn run(self, here: &Here) -> Result<Status> {
        let request = Request {
            here: here.clone(),
            from: self.from,
            today: self.today.today,
            timeout: Duration::from_secs(self.timeout),
        };
        let asked = evidence::Asked {
            name: self.job,
            repo: self.repo,
            branch: self.branch,
            allows_no_tests: self.allow_no_tests,
        };
        let loaded = Loaded::find(&self.config.search(here), here, &Options::default())?;
        warn(&loaded.unreadable());
        let report = evidence::run(asked, &request, &loaded, self.today.date())?;
        print(&match self.format {
            Format::Text => report.text(),
            Format::Markdown => report.markdown(),
            Format::Json => report.json(),
        })?;
        Ok(Status::Fine)
    }
}

#[derive(clap::Args)]
pub struct OptIn {
    /// Read the last week's runs of a job that moves up, and refuse the move unless they support it
    #[arg(long)]
    evidence: bool,
    /// Where the runs are: gs://BUCKET or a directory [default: the job's bucket]
    #[arg(long, value_name = "SOURCE", requires = "evidence")]
    from: Option<String>,
}

impl OptIn {
    pub fn request(self, today: &Today, here: &Here) -> Option<Request> {
        self.evidence.then(|| Request {
            here: here.clone(),
            from: self.from,
            today: today.today,
            timeout: Duration::from_secs(TIMEOUT_SECONDS),
        })
    }
}

#[derive(clap::Args)]
pub struct SuiteArgs {
    /// Ginkgo's JUnit or JSON report of any run of a suite, or a job whose latest run has one; one for each suite
    #[arg(long = "suite", value_name = "FILE")]
    suites: Vec<String>,
}

impl SuiteArgs {
    /// For a command that judges a change: only the jobs that are named here have their runs read.
    pub fn sources(self, from: Option<String>, here: &Here) -> SuiteSources {
        let runs = Request { here: here.clone(), from, today: None, timeout: Duration::from_secs(TIMEOUT_SECONDS) };
        SuiteSources { given: self.suites, runs: Some(runs), trusts_manifests: false }
    }

    pub fn trusting(self, from: Option<String>, here: &Here) -> SuiteSources {
        SuiteSources { trusts_manifests: true, ..self.sources(from, here) }
    }
}

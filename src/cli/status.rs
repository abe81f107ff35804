//! `jobgen status`.

use anyhow::Result;

use super::common::{Conditions, Config, Status, Today, refuse};
use super::evidence::OptIn;
use super::printing::{print, tell, warn};
use crate::base::source::Here;
use crate::base::words::count;
use crate::review::format::Format;
use crate::review::status::{self, Request};

/// Show the release boards and ladders: each job's stage, what it lacks, and what to promote or demote
#[derive(clap::Args)]
#[command(
    mut_arg("evidence", |it| it.help("Read each job's runs of the last week, and say what to promote or demote")),
    after_help = "\
Examples:
  jobgen status                                                    Every board, and the matrix and goals
  jobgen -C test-infra status --board sig-release-master-blocking  One board
  jobgen status 'ci-*' --format json                               Some jobs, for a script
  jobgen status --evidence --format html > status.html             One page, to publish daily"
)]
pub struct Args {
    /// Only these jobs, generated or not; `*` stands for any text
    #[arg(value_name = "JOB")]
    jobs: Vec<String>,
    /// Only the jobs on this TestGrid board; may be repeated
    #[arg(long = "board", value_name = "NAME")]
    boards: Vec<String>,
    #[command(flatten)]
    conditions: Conditions,
    #[command(flatten)]
    evidence: OptIn,
    #[command(flatten)]
    config: Config,
    #[command(flatten)]
    today: Today,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Args {
    pub fn run(self, here: &Here) -> Result<Status> {
        let request = Request {
            search: self.config.search(here),
            selector: self.conditions.selector(self.jobs),
            boards: self.boards,
            evidence: self.evidence.request(&self.today, here),
            today: self.today.date(),
        };
        let overview = match status::run(&request, here)? {
            Ok(overview) => overview,
            Err(faults) => return refuse(&faults, "the stages cannot be read", here),
        };
        print(&overview.to_format(self.format, here))?;
        // The report may go to a file, and whoever runs the command must hear of this too.
        if self.format != Format::Text {
            warn(&overview.unreadable);
        }
        if let unread @ 1.. = overview.jobs.iter().filter(|job| matches!(job.runs, Some(Err(_)))).count() {
            tell(&format!("warning: cannot read the runs of {}; the report says why\n", count(unread, "job")));
        }
        Ok(Status::Fine)
    }
}

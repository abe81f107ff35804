//! `jobgen evidence`: one job's runs, under the names that it bore in that week.

use anyhow::Result;
use jiff::civil::Date;

use crate::model::prow::Job;
use crate::promotion::evidence::{Report, Request, Subject};
use crate::promotion::{Clock, Standing};
use crate::settings::{KUBERNETES, Ladder};
use crate::tree::{Loaded, View};

/// The job as the command line describes it, which outweighs the config.
pub struct Asked {
    pub name: String,
    pub repo: Option<String>,
    pub branch: Option<String>,
    pub allows_no_tests: bool,
}

impl Asked {
    /// Several jobs may share a name. The one that is meant has the lowest rank.
    fn rank(&self, job: &Job, ladder: &Ladder) -> [bool; 2] {
        let is_repo = |repo: &String| repo == job.repo;
        let has_repo = self.repo.as_ref().map_or_else(|| ladder.repos.iter().any(is_repo), is_repo);
        [!has_repo, !job.branches().runs_on(self.branch.as_ref().unwrap_or(&ladder.branch))]
    }
}

pub fn run(asked: Asked, request: &Request, loaded: &Loaded, today: Date) -> Result<Report> {
    let described = loaded.snapshots.iter().find_map(|snapshot| {
        let view = View::of(snapshot);
        let namesakes = view.jobs().iter().filter(|job| job.name == asked.name);
        let job = namesakes.min_by_key(|job| asked.rank(job, &snapshot.settings.tree.ladder))?;
        subjects(&[Standing::of(&view, job, &snapshot.settings)], today).pop()
    });
    let mut subject = described.unwrap_or_else(|| Subject::named(&asked.name, &KUBERNETES));
    subject.scope.repo = asked.repo.or(subject.scope.repo);
    subject.scope.branch = asked.branch.or(subject.scope.branch);
    subject.runs_tests = if asked.allows_no_tests { Some(false) } else { subject.runs_tests };
    request.report(&subject)
}

/// For jobs of one view.
pub fn subjects(jobs: &[Standing], today: Date) -> Vec<Subject> {
    let clocks = Clock::read(jobs, Some(today.saturating_sub(jiff::Span::new().days(8))), today);
    jobs.iter().zip(clocks).map(|(it, clock)| Subject::of(it.job, clock.former_names).on(it.ladder)).collect()
}

//! The job whose runs are wanted.

use std::collections::BTreeSet;

use jiff::SignedDuration;

use super::store::Object;
use super::target::Scope;
use crate::model::prow::{Job, JobKind};
use crate::model::testgrid::annotation::STALE_HOURS;
use crate::model::workload::{Commands, Program, Selection};
use crate::settings::{Conventions, Ladder};

/// `"true"` or `"false"`, in place of what jobgen would infer.
const RUNS_TESTS: &str = "jobgen/runs-tests";
const TEST_WORDS: [&str; 4] = ["conformance", "e2e", "integration", "unit"];

pub struct Subject {
    pub name: String,
    pub former_names: Vec<String>,
    pub scope: Scope,
    pub(super) conventions: &'static Conventions,
    /// Whether it is meant to run tests. Without this, its runs tell.
    pub runs_tests: Option<bool>,
    pub(super) kind: Option<JobKind>,
    /// The longest that its schedule lets it wait between runs.
    pub(super) period: Option<SignedDuration>,
    /// After how long without a run its owners want to be told.
    pub(super) stale_after: Option<SignedDuration>,
    /// Where its config says that Prow stores its runs. Either may be empty.
    pub(super) bucket: String,
    pub(super) path_prefix: String,
}

impl Subject {
    pub fn named(name: &str, conventions: &'static Conventions) -> Self {
        Self {
            name: name.to_owned(),
            former_names: Vec::new(),
            scope: Scope::any(conventions),
            conventions,
            runs_tests: name.split(['-', '_', '.']).any(|word| TEST_WORDS.contains(&word)).then_some(true),
            kind: None,
            period: None,
            stale_after: None,
            bucket: String::new(),
            path_prefix: String::new(),
        }
    }

    /// Only where the job's runs are kept, which is much less work to tell than the rest.
    pub fn located(job: &Job) -> Self {
        let [bucket, path_prefix] = ["bucket", "path_prefix"]
            .map(|key| job.decoration.get(&["gcs_configuration", key]).text().trim_matches('/').to_owned());
        Self { kind: Some(job.kind), bucket, path_prefix, ..Self::named(job.name, job.conventions) }
    }

    pub fn of(job: &Job, former_names: Vec<String>) -> Self {
        let located = Self::located(job);
        let declared = job.annotation(RUNS_TESTS).text().parse().ok();
        let runs_tests = declared.or(located.runs_tests).or_else(|| calls_a_suite(job).then_some(true));
        let period = job.schedule().and_then(|(schedule, _)| schedule.longest_wait());
        let period = period.and_then(|wait| SignedDuration::try_from_secs_f64(wait.as_seconds()).ok());
        let hours = job.annotation(STALE_HOURS).text().parse::<u16>().ok().filter(|hours| *hours > 0);
        let (stale_after, scope) = (hours.map(|hours| SignedDuration::from_hours(hours.into())), Scope::of(job));
        Self { former_names, scope, runs_tests, period, stale_after, ..located }
    }

    /// A job that a ladder governs is judged on that ladder's branch.
    pub fn on(mut self, ladder: &Ladder) -> Self {
        self.scope.follow(ladder);
        self
    }

    /// The URL under which Prow stores its runs.
    pub(super) fn home(&self) -> String {
        let bucket = if self.bucket.is_empty() { &self.conventions.hosting.bucket } else { &self.bucket };
        let scheme = if bucket.contains("://") { "" } else { "gs://" };
        format!("{scheme}{bucket}/{}", self.path_prefix).trim_end_matches('/').to_owned()
    }

    /// The directories that may hold the job's own, the likeliest first.
    pub(super) fn places(&self, top: Object, kind: JobKind) -> Vec<Object> {
        if kind == JobKind::Presubmit {
            // Prow puts no prefix before its links.
            return vec![Object { name: "pr-logs/directory".to_owned(), ..top }];
        }
        // `--from` may name the whole bucket, or only what lies under the prefix.
        let under_prefix = (top.name.is_empty() && !self.path_prefix.is_empty()).then(|| top.join(&self.path_prefix));
        under_prefix.into_iter().chain([top]).map(|place| place.join("logs")).collect()
    }

    /// The page that lists its runs.
    pub fn history_page(&self) -> Option<String> {
        let place = self.places(Object::parse(&self.home())?, self.kind?).into_iter().next()?;
        place.join(&self.name).page(self.conventions, &self.conventions.hosting.history_viewer)
    }

    pub fn names(&self) -> BTreeSet<&str> {
        self.former_names.iter().chain([&self.name]).map(String::as_str).collect()
    }
}

fn calls_a_suite(job: &Job) -> bool {
    let commands = Commands::of(job);
    let is_runner = |program| !matches!(program, Program::Bootstrap | Program::Kubelet | Program::Other);
    commands.calls.iter().any(|call| is_runner(call.program)) || !Selection::all(&commands).is_empty()
}

//! Gathers one job's runs from a store.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use indicatif::ProgressBar;
use rayon::prelude::*;

use super::build::Build;
use super::criteria::ENOUGH_RUNS;
use super::health::{self, RECENT_RUNS};
use super::junit::{Holds, Junit};
use super::run::{Files, Outcome, Run};
use super::search;
use super::store::{Object, Store};
use super::subject::Subject;
use super::target::Target;
use super::window::Window;
use crate::base::words::quoted;
use crate::model::prow::JobKind;

/// Runs from before the window are read this many at a time, and no more than `MOST_EARLIER` in all.
const BATCH: usize = 16;
const MOST_EARLIER: usize = 256;

pub struct Week {
    pub kind: JobKind,
    /// Longer than a week for a job that runs rarely.
    pub window: Window,
    /// Oldest first.
    pub runs: Vec<Run>,
    /// Some from before the window, where that holds too few, or no pass.
    pub earlier: Vec<Run>,
    /// How many runs were left out for each other repository or branch.
    pub elsewhere: BTreeMap<Target, usize>,
    /// How many tests the latest green run ran, if they were counted.
    pub tests: Option<u64>,
}

pub struct Gatherer<'a> {
    pub store: &'a dyn Store,
    pub subject: &'a Subject,
    pub window: Window,
    pub bar: &'a ProgressBar,
}

struct ReadRun {
    run: Run,
    directory: Object,
    target: Option<Target>,
    holds: Holds,
}

impl Gatherer<'_> {
    /// Counting tests takes the whole JUnit of one run.
    pub fn gather(&self, counts_tests: bool) -> Result<Week> {
        let ((mut kind, builds), junit) = (self.builds_in(self.window)?, Junit::new(self.store));
        let found = self.read_all(kind, &builds, self.window, &junit)?;
        let (mut own, others): (Vec<_>, Vec<_>) = found.into_iter().partition(|it| self.is_own(&it.target));
        if self.lacks_past(kind, &own) {
            let (kind_before, before) = self.builds_in(self.window.earlier())?;
            kind = if builds.is_empty() { kind_before } else { kind };
            for batch in before.rchunks(BATCH).take(MOST_EARLIER / BATCH) {
                let found = self.read_all(kind, batch, self.window.earlier(), &junit)?;
                own.extend(found.into_iter().filter(|it| self.is_own(&it.target)));
                if !self.lacks_past(kind, &own) {
                    break;
                }
            }
        }
        own.sort_by_key(|found| (found.run.started, found.run.id));

        let repos: std::collections::BTreeSet<&str> =
            own.iter().flat_map(|it| &it.target).map(|it| &*it.repo).collect();
        ensure!(
            self.subject.scope.repo.is_some() || repos.len() < 2,
            "jobs of that name ran for {}; choose one with `--repo`",
            quoted(repos)
        );
        let mut elsewhere = BTreeMap::new();
        others.into_iter().flat_map(|found| found.target).for_each(|target| *elsewhere.entry(target).or_default() += 1);

        let recent = Vec::from_iter(own.iter_mut().filter(|it| it.run.counts(kind)).rev().take(RECENT_RUNS));
        recent
            .into_par_iter()
            .filter(|it| it.run.outcome == Outcome::Failed)
            .try_for_each(|it| junit.failures(&it.directory).map(|tests| it.run.failed_tests = tests))?;
        let latest = own.iter().rfind(|found| found.run.has_passed()).filter(|_| counts_tests);
        let tests = latest.map(|found| junit.count(&found.directory)).transpose()?.flatten();
        let mut earlier = self.judge(own);
        let window = self.stretched(kind, &earlier);
        let runs = earlier.split_off(earlier.partition_point(|run| run.started < window.start));
        Ok(Week { kind, window, runs, earlier, elsewhere, tests })
    }

    fn builds_in(&self, window: Window) -> Result<(JobKind, Vec<Build>)> {
        search::of_job(self.store, self.subject, |kind, job| search::near(self.store, kind, job, window))
    }

    fn read_all(&self, kind: JobKind, builds: &[Build], window: Window, junit: &Junit) -> Result<Vec<ReadRun>> {
        self.bar.inc_length(builds.len() as u64);
        let read = |build| self.read(kind, build, window, junit).inspect(|_| self.bar.inc(1)).transpose();
        builds.par_iter().with_max_len(1).filter_map(read).collect()
    }

    fn lacks_past(&self, kind: JobKind, found: &[ReadRun]) -> bool {
        found.iter().filter(|it| it.run.counts(kind)).count() < ENOUGH_RUNS
            || !found.iter().any(|it| it.run.has_passed() && it.holds != Holds::IdleCases)
    }

    /// For a job that runs too rarely to fill a week, the window reaches back to hold enough runs.
    fn stretched(&self, kind: JobKind, runs: &[Run]) -> Window {
        let counted = Vec::from_iter(runs.iter().filter(|run| run.counts(kind)));
        let latest = &counted[counted.len().saturating_sub(ENOUGH_RUNS)..];
        let period = self.subject.period.max(health::usual_gap(latest));
        let is_rare = period.is_some_and(|period| period * ENOUGH_RUNS as i32 >= self.window.length());
        let first = latest.first().filter(|_| is_rare).map_or(self.window.start, |run| run.started);
        Window { start: first.min(self.window.start), ..self.window }
    }

    /// A run that does not say what it was started for is taken to be the job's.
    fn is_own(&self, target: &Option<Target>) -> bool {
        target.as_ref().is_none_or(|target| self.subject.scope.holds(target))
    }

    fn read(&self, kind: JobKind, build: &Build, window: Window, junit: &Junit) -> Result<Option<ReadRun>> {
        let Some(files) = Files::read(self.store, build)? else { return Ok(None) };
        let Some(run) = files.run(build, window, self.window.end, self.subject.conventions) else { return Ok(None) };
        let target = if kind == JobKind::Periodic { None } else { files.target(self.store, &self.subject.scope)? };
        let is_open = run.outcome == Outcome::Passed && self.subject.runs_tests != Some(false) && self.is_own(&target);
        let holds = if is_open { junit.of_run(&files.directory)? } else { Holds::NoJunit };
        Ok(Some(ReadRun { run, directory: files.directory, target, holds }))
    }

    /// A file that lists only idle cases shows by itself that tests were meant. An empty one does not.
    fn judge(&self, found: Vec<ReadRun>) -> Vec<Run> {
        let runs_tests = self.subject.runs_tests.unwrap_or_else(|| found.iter().any(|it| it.holds == Holds::Tests));
        let judged = |ReadRun { run, holds, .. }| match holds {
            Holds::IdleCases => Run { outcome: Outcome::NoTests, ..run },
            Holds::NoCases if runs_tests => Run { outcome: Outcome::NoTests, ..run },
            _ => run,
        };
        found.into_iter().map(judged).collect()
    }
}

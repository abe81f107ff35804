//! Gathers one job's runs from a store.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use indicatif::ProgressBar;
use rayon::prelude::*;

use super::build::Build;
use super::junit::{Holds, Junit};
use super::run::{Files, Outcome, Run};
use super::search;
use super::store::{Object, Store};
use super::subject::Subject;
use super::target::Target;
use super::window::Window;
use crate::base::words::quoted;
use crate::model::prow::JobKind;

pub struct Week {
    pub kind: JobKind,
    pub window: Window,
    /// Oldest first.
    pub runs: Vec<Run>,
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
        let near = |kind, job: &Object| search::near(self.store, kind, job, self.window);
        let ((kind, builds), junit) = (search::of_job(self.store, self.subject, near)?, Junit::new(self.store));
        self.bar.inc_length(builds.len() as u64);
        let read = |build| self.read(kind, build, &junit).inspect(|_| self.bar.inc(1));
        let found: Vec<Option<ReadRun>> = builds.par_iter().with_max_len(1).map(read).collect::<Result<_>>()?;
        let (mut own, others): (Vec<_>, Vec<_>) = found.into_iter().flatten().partition(|it| self.is_own(&it.target));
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

        let latest = own.iter().rfind(|found| found.run.outcome == Outcome::Passed).filter(|_| counts_tests);
        let tests = latest.map(|found| junit.count(&found.directory)).transpose()?.flatten();
        Ok(Week { kind, window: self.window, runs: self.judge(own), elsewhere, tests })
    }

    /// A run that does not say what it was started for is taken to be the job's.
    fn is_own(&self, target: &Option<Target>) -> bool {
        target.as_ref().is_none_or(|target| self.subject.scope.holds(target))
    }

    fn read(&self, kind: JobKind, build: &Build, junit: &Junit) -> Result<Option<ReadRun>> {
        let Some(files) = Files::read(self.store, build)? else { return Ok(None) };
        let Some(run) = files.run(build, self.window, self.subject.preset) else { return Ok(None) };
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

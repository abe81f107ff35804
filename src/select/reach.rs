//! What a job covers: a cell of machines, and some tests.

use std::sync::Arc;

use super::suites::Suites;
use crate::model::suite::{Test, TestSet};
use crate::model::workload::{Unknown, Workload};
use crate::settings::Stage;

/// Each part is `None` where it cannot be told.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub struct Cell {
    pub runtime: Option<String>,
    pub cgroup: Option<String>,
    pub driver: Option<String>,
}

impl Cell {
    pub fn parts(&self) -> [Option<&str>; 3] {
        [&self.runtime, &self.cgroup, &self.driver].map(Option::as_deref)
    }

    pub fn is_whole(&self) -> bool {
        self.parts().iter().all(Option::is_some)
    }
}

impl std::fmt::Display for Cell {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let [runtime, cgroup, driver] = self.parts().map(|part| part.unwrap_or("?"));
        write!(f, "{runtime}, cgroup {cgroup}, {driver}")
    }
}

pub struct Reach {
    pub cell: Cell,
    pub is_on_master: bool,
    /// `None` where no ladder binds the job, as in another repository.
    pub stage: Option<Stage>,
    pub tests: Result<Tests, Unknown>,
}

/// Some tests of each report, by its place in [`Suites`].
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Tests(Vec<Arc<TestSet>>);

impl Tests {
    pub fn none(suites: &Suites) -> Self {
        Self(vec![Arc::default(); suites.reports.len()])
    }

    /// Of every report, the tests that `is_wanted` accepts.
    pub fn those(suites: &Suites, is_wanted: impl Fn(usize, &Test) -> bool) -> Self {
        let reports = suites.reports.iter().map(|report| &report.suite).enumerate();
        Self(reports.map(|(report, suite)| Arc::new(suite.those(|at| is_wanted(report, &suite.tests[at])))).collect())
    }

    /// The reverse of [`places`](Self::places).
    pub fn at(suites: &Suites, places: impl IntoIterator<Item = (usize, usize)>) -> Self {
        let mut sets: Vec<_> = suites.reports.iter().map(|report| report.suite.none()).collect();
        places.into_iter().for_each(|(report, test)| sets[report].insert(test));
        Self(sets.into_iter().map(Arc::new).collect())
    }

    pub(super) fn of(workload: &Workload, suites: &Suites, is_named: bool) -> Result<Self, Unknown> {
        let mut tests = Self::none(suites);
        for run in workload.test_runs()? {
            let report = suites.find(run.suite, workload.tested(), is_named)?;
            let selected = suites.reports[report].suite.select(&run.filter()).ok_or(Unknown::Refused)?;
            let own = &mut tests.0[report];
            if own.is_clear() { *own = selected } else { Arc::make_mut(own).union_with(&selected) }
        }
        Ok(tests)
    }

    pub fn union<'t>(suites: &Suites, all: impl IntoIterator<Item = &'t Self>) -> Self {
        let mut sum = Self::none(suites);
        for tests in all {
            sum.0.iter_mut().zip(&tests.0).for_each(|(own, other)| Arc::make_mut(own).union_with(other));
        }
        sum
    }

    pub fn without(&self, other: &Self) -> Self {
        let mut rest = self.clone();
        rest.0.iter_mut().zip(&other.0).for_each(|(own, other)| Arc::make_mut(own).difference_with(other));
        rest
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|set| set.count_ones(..)).sum()
    }

    /// Each as the place of its report, and its place in that.
    pub fn places(&self) -> impl Iterator<Item = (usize, usize)> {
        self.0.iter().enumerate().flat_map(|(report, set)| set.ones().map(move |test| (report, test)))
    }

    pub fn iter<'s>(&self, suites: &'s Suites) -> impl Iterator<Item = &'s Test> {
        self.places().map(|(report, test)| &suites.reports[report].suite.tests[test])
    }

    pub fn names(&self, suites: &Suites) -> Vec<String> {
        self.iter(suites).map(|test| test.name.clone()).collect()
    }
}

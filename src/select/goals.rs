//! How far the whole tree goes towards a `[[require]]` that names tests.

use super::{Facts, Reach, Tests};
use crate::generate::manifest::TestGoal;
use crate::model::prow::Job;
use crate::settings::Stage;

pub struct GoalProgress {
    /// The tests of master that the goal names.
    pub wanted: usize,
    /// For each of the goal's cells, those that no job runs there.
    pub missing: Vec<Tests>,
}

impl GoalProgress {
    /// `stage_of` is the stage at which a job counts. A job whose tests or cell cannot be told meets no goal.
    pub fn of(
        goal: &TestGoal,
        facts: &Facts,
        jobs: &[(&Job, Reach)],
        stage_of: impl Fn(&Job, &Reach) -> Option<Stage>,
    ) -> Self {
        let suites = &facts.suites;
        let wanted = Tests::those(suites, |report, test| {
            suites.reports[report].release.is_none() && goal.tests.is_match(&test.name)
        });
        let is_canary = |job: &Job| facts.view.generator(job.id).is_some_and(|it| it.job.canary.is_some());
        let counts = |(job, reach): &&(&Job, Reach)| {
            reach.is_on_master
                && !is_canary(job)
                && goal.stage.is_none_or(|least| least.is_reached_by(stage_of(job, reach)))
        };
        let missing = |cell: &[Option<String>; 3]| {
            let is_in_cell = |reach: &&Reach| {
                cell.iter().zip(reach.cell.parts()).all(|(asked, own)| asked.is_none() || asked.as_deref() == own)
            };
            let there = jobs.iter().filter(counts).map(|(_, reach)| reach).filter(is_in_cell);
            wanted.without(&Tests::union(suites, there.flat_map(|reach| &reach.tests)))
        };
        Self { wanted: wanted.count(), missing: goal.cells.iter().map(missing).collect() }
    }

    /// Pairs of a test and a cell.
    pub fn needed(&self) -> usize {
        self.wanted * self.missing.len()
    }

    pub fn covered(&self) -> usize {
        self.needed() - self.missing.iter().map(Tests::count).sum::<usize>()
    }

    /// A goal that names no test is not met.
    pub fn is_met(&self) -> bool {
        self.wanted > 0 && self.covered() == self.needed()
    }
}

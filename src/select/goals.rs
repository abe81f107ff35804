//! How far jobs go towards a `[[require]]`. They count by what they boot and run, and not by their labels.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Facts, Reach, Tests};
use crate::generate::manifest::{Goal, Subject, TestGoal};
use crate::generate::render::Generated;
use crate::model::prow::Job;
use crate::model::workload::{Axis, Workload};
use crate::output::Rendered;
use crate::settings::Stage;

impl<'a> Facts<'a> {
    /// How many of a manifest's jobs count towards its goal, each at the stage that `stage_of` gives it.
    /// Canaries are no coverage.
    pub fn count_towards(
        &self,
        goal: &Goal,
        rendered: &Rendered,
        stage_of: impl Fn(&Generated) -> Option<Stage>,
    ) -> usize {
        let axes = Vec::from_iter(Axis::ALL.into_iter().filter(|axis| goal.depends_on(axis.name())));
        let in_tree = self.view.jobs().iter().take_while(|_| !axes.is_empty());
        let in_tree = in_tree.filter_map(|job| Some((std::ptr::from_ref(self.view.generator(job.id)?.job), job)));
        let in_tree: FxHashMap<_, _> = in_tree.collect();
        let counted = rendered.jobs().iter().filter(|made| made.canary.is_none()).filter_map(|made| {
            let subject = match in_tree.get(&std::ptr::from_ref(made)) {
                Some(job) => self.as_booted(job, &made.subject, &axes, rendered)?,
                None => made.subject.clone(),
            };
            Some((subject, stage_of(made)))
        });
        goal.count(Vec::from_iter(counted).iter().map(|(subject, stage)| (subject, *stage)))
    }

    /// The job with the values that it really has on `axes`. `None` if it claims one that cannot be told.
    fn as_booted(&self, job: &'a Job<'a>, claim: &Subject, axes: &[Axis], rendered: &Rendered) -> Option<Subject> {
        let (workload, mut cell) = (Workload::new(job, &self.repository), (*claim.cell).clone());
        for &axis in axes {
            let (name, label) = (axis.name(), claim.cell.value(axis.name()));
            match (workload.value_on(axis), label.map(|label| axis.value_named(label))) {
                // An axis of this name may be about something else, such as a language's runtime.
                (_, Some(None)) | (None, None) => {}
                // A fragment lacks the machine files that would tell.
                (None, _) if self.view.tree.prow.main.is_none() => {}
                (None, _) => return None,
                (real, Some(claimed)) if real == claimed => {}
                (Some(real), _) => {
                    let mut words = rendered.manifest.get("axis").get(name).keys();
                    let word = words.find(|word| axis.value_named(word) == Some(real)).unwrap_or(real);
                    cell.values.retain(|(axis, _)| &**axis != name);
                    cell.values.push((name.into(), word.into()));
                }
            }
        }
        Some(Subject { cell: Arc::new(cell), ..claim.clone() })
    }
}

/// Of a goal that names tests, which any job of the tree may meet.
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

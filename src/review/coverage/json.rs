//! `--format json`. Keys may be added, but never renamed or removed.

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::model::{Coverage, CoveringJob, Square};
use crate::base::words::printable_json;
use crate::model::prow::JobKind;
use crate::select::{Cell, Tests};
use crate::settings::{Stage, Version};

/// Which of its jobs' stages a test gets: a release board's counts most.
const RANKS: [Stage; 7] = [
    Stage::Manual,
    Stage::Unlisted,
    Stage::Silent,
    Stage::Optional,
    Stage::Required,
    Stage::Informing,
    Stage::Blocking,
];

#[derive(Serialize)]
struct Report<'c> {
    cells: Vec<CellRow<'c>>,
    jobs: Vec<JobRow<'c>>,
    tests: Vec<TestRow<'c>>,
}

#[derive(Serialize)]
struct CellRow<'c> {
    #[serde(flatten)]
    cell: &'c Cell,
    periodic: Option<Stage>,
    presubmit: Option<Stage>,
    jobs: Vec<&'c str>,
    tests: Option<usize>,
}

#[derive(Serialize)]
struct JobRow<'c> {
    name: &'c str,
    kind: JobKind,
    stage: Option<Stage>,
    cell: Option<&'c Cell>,
    tests: Option<usize>,
    unknown: Option<String>,
}

#[derive(Serialize)]
struct TestRow<'c> {
    name: &'c str,
    jobs: usize,
    stage: Option<Stage>,
    tag: &'c str,
    suite: &'c str,
    release: Option<Version>,
}

pub fn write(coverage: &Coverage) -> String {
    let cells = coverage.squares().into_iter().map(cell).collect();
    printable_json(&Report { cells, jobs: coverage.jobs.iter().map(job).collect(), tests: tests(coverage) })
}

fn cell(Square { cell, jobs, periodic, presubmit, tests, .. }: Square) -> CellRow {
    CellRow { cell, periodic, presubmit, jobs: jobs.iter().map(|job| &*job.name).collect(), tests }
}

fn job(job: &CoveringJob) -> JobRow<'_> {
    let tests = job.reach.tests.as_ref();
    let (tests, unknown) = (tests.ok().map(Tests::count), tests.err().map(ToString::to_string));
    JobRow { name: &job.name, kind: job.kind, stage: job.reach.stage, cell: job.cell(), tests, unknown }
}

fn tests(coverage: &Coverage) -> Vec<TestRow<'_>> {
    let mut rows = Vec::new();
    for report in &coverage.suites.reports {
        let (suite, release) = (&*report.suite.description, report.release);
        let tests = report.suite.tests.iter();
        rows.push(Vec::from_iter(tests.map(|it| TestRow {
            name: &it.name,
            jobs: 0,
            stage: None,
            tag: it.group(),
            suite,
            release,
        })));
    }
    let mut alike = FxHashMap::<_, usize>::default();
    for reach in coverage.jobs.iter().map(|job| &job.reach) {
        reach.tests.iter().for_each(|tests| *alike.entry((tests, reach.stage)).or_default() += 1);
    }
    let rank = |stage: &Option<Stage>| RANKS.iter().position(|it| Some(*it) == *stage);
    for ((tests, stage), jobs) in alike {
        for (report, test) in tests.places() {
            let row = &mut rows[report][test];
            (row.jobs, row.stage) = (row.jobs + jobs, std::cmp::max_by_key(row.stage, stage, rank));
        }
    }
    rows.into_iter().flatten().collect()
}

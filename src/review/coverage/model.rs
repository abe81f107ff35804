//! What the jobs cover. Every format is written from this.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::bail;

use crate::base::finding::Refusable;
use crate::base::source::Here;
use crate::base::words::count;
use crate::model::prow::JobKind;
use crate::model::workload::Unknown;
use crate::select::{Cell, Reach, Selector, SuiteSources, Suites, Tests};
use crate::settings::{Stage, Track};
use crate::tree::{Loaded, Options, Search, View};

pub struct Coverage {
    /// Every combination of the values that some job on master has.
    pub cells: Vec<Cell>,
    /// Those that were asked about, by name.
    pub jobs: Vec<CoveringJob>,
    pub suites: Suites,
    pub is_narrowed: bool,
    pub warnings: Vec<String>,
}

pub struct CoveringJob {
    pub name: String,
    pub kind: JobKind,
    pub reach: Reach,
}

/// The tests that some jobs leave out.
pub struct Gap {
    pub title: &'static str,
    pub count: usize,
    /// Each tag with its tests, the largest first.
    pub groups: Vec<(String, Tests)>,
}

pub fn run(selector: &Selector, sources: &SuiteSources, search: &Search, here: &Here) -> Refusable<Coverage> {
    let loaded = Loaded::find(search, here, &Options::default())?.or_fail()?;
    if let errors @ [_, ..] = &loaded.errors()[..] {
        return Ok(Err(errors.to_vec()));
    }
    let views: Vec<View> = loaded.snapshots.iter().map(View::of).collect();
    selector.ensure_names_among(views.iter().flat_map(View::jobs))?;
    let Some(first) = views.iter().max_by_key(|view| view.jobs().len()) else { bail!("there are no jobs here") };
    let suites = Suites::load(sources, first)?;
    let (mut jobs, mut values) = (Vec::new(), <[BTreeSet<String>; 3]>::default());
    for view in &views {
        let facts = selector.facts_with(view, suites.clone())?;
        let asked: BTreeSet<usize> = selector.jobs(&facts).iter().map(|job| job.id.0).collect();
        for (job, reach) in facts.reaches() {
            let parts = values.iter_mut().zip(reach.cell.parts()).filter(|_| reach.is_on_master);
            parts.for_each(|(values, part)| values.extend(part.map(str::to_owned)));
            jobs.extend(asked.contains(&job.id.0).then(|| CoveringJob {
                name: job.name.to_owned(),
                kind: job.kind,
                reach,
            }));
        }
    }
    jobs.sort_by(|a, b| a.name.cmp(&b.name));
    let mut cells = Vec::new();
    for runtime in &values[0] {
        for cgroup in &values[1] {
            let cell = |driver: &String| Cell {
                runtime: Some(runtime.clone()),
                cgroup: Some(cgroup.clone()),
                driver: Some(driver.clone()),
            };
            cells.extend(values[2].iter().map(cell));
        }
    }
    let warnings = [loaded.unreadable(), suites.notes.clone()].concat();
    Ok(Ok(Coverage { cells, jobs, suites, is_narrowed: !selector.is_empty(), warnings }))
}

/// The jobs on master in one cell.
pub struct Square<'c> {
    pub cell: &'c Cell,
    pub jobs: Vec<&'c CoveringJob>,
    pub periodic: Option<Stage>,
    pub presubmit: Option<Stage>,
    /// Those of the jobs whose tests can be told. `None` if there are only others.
    pub tests: Option<usize>,
    pub unknown: usize,
}

impl Square<'_> {
    /// What it lacks, if no release board watches it.
    pub fn hole(&self) -> Option<&'static str> {
        let lack = if self.jobs.is_empty() { "no job" } else { "not release-tracked" };
        (!self.periodic.is_some_and(Stage::is_tracked)).then_some(lack)
    }

    pub fn tests_shown(&self) -> String {
        let more = if self.unknown > 0 { " or more" } else { "" };
        self.tests.map_or("unknown".to_owned(), |tests| format!("{tests}{more}"))
    }
}

impl Coverage {
    pub fn squares<'c>(&'c self) -> Vec<Square<'c>> {
        let square = |cell: &'c Cell| {
            let jobs: Vec<_> =
                self.jobs.iter().filter(|job| job.reach.is_on_master && job.reach.cell == *cell).collect();
            let highest = |track| jobs.iter().filter_map(|job| job.reach.stage).filter(|it| it.track() == track).max();
            let known: Vec<_> = jobs.iter().flat_map(|job| &job.reach.tests).collect();
            let unknown = jobs.len() - known.len();
            let is_told = !self.suites.is_empty() && (!known.is_empty() || unknown == 0);
            let tests = is_told.then(|| Tests::union(&self.suites, known).count());
            Square {
                cell,
                periodic: highest(Track::Periodic),
                presubmit: highest(Track::Presubmit),
                jobs,
                tests,
                unknown,
            }
        };
        self.cells.iter().map(square).collect()
    }

    /// The jobs that are worth a line: with a suite those whose tests are known, and any that were asked about.
    pub fn listed(&self) -> impl Iterator<Item = &CoveringJob> {
        self.jobs.iter().filter(|job| self.is_narrowed || job.reach.tests.is_ok())
    }

    /// The tests that no job selects, and then the others that no job on a release board does.
    pub fn gaps(&self) -> Vec<Gap> {
        let suites = &self.suites;
        let selected = |counts: fn(Option<Stage>) -> bool| {
            Tests::union(
                suites,
                self.jobs.iter().filter(|job| counts(job.reach.stage)).flat_map(|job| &job.reach.tests),
            )
        };
        let (all, tracked) = (
            Tests::those(suites, |_, _| true),
            selected(|stage| matches!(stage, Some(Stage::Informing | Stage::Blocking))),
        );
        let gap = |(title, tests): (_, Tests)| {
            let mut groups = BTreeMap::<String, Vec<_>>::new();
            for (report, test) in tests.places() {
                let (tag, own) = (suites.reports[report].suite.tests[test].group(), &suites.reports[report]);
                let title = if suites.reports.len() > 1 { format!("{tag} ({own})") } else { tag.to_owned() };
                groups.entry(title).or_default().push((report, test));
            }
            let mut groups = Vec::from_iter(groups.into_iter().map(|(tag, places)| (tag, Tests::at(suites, places))));
            groups.sort_by_cached_key(|(_, tests)| Reverse(tests.count()));
            Gap { title, count: tests.count(), groups }
        };
        let gaps = [
            ("Tests that no job selects", all.without(&selected(|_| true))),
            ("Tests that nothing release-tracked selects", all.without(&tracked)),
        ];
        gaps.into_iter().filter(|_| !suites.is_empty()).map(gap).collect()
    }

    pub fn headline(&self, squares: &[Square], gaps: &[Gap]) -> String {
        let holes = squares.iter().filter(|square| square.hole().is_some()).count();
        let cells = match squares.len() {
            0 => "No job on master has a known runtime, cgroup version and driver.".to_owned(),
            all => format!("Cells with no release-tracked job: {holes} of {all}."),
        };
        let total: usize = self.suites.reports.iter().map(|report| report.suite.tests.len()).sum();
        match gaps {
            [unselected, untracked] => format!(
                "{cells} Of {}, no job selects {}, and nothing release-tracked {}.",
                count(total, "test"),
                unselected.count,
                untracked.count
            ),
            _ => cells,
        }
    }

    /// What the figures rest on, and what they leave out.
    pub fn summary(&self) -> Vec<String> {
        let in_cells =
            || self.jobs.iter().map(|job| &job.reach).filter(|it| it.is_on_master && it.cell != Cell::default());
        let whole = in_cells().filter(|reach| reach.cell.is_whole()).count();
        let asked = count(self.jobs.len(), "job") + if self.is_narrowed { " asked about" } else { "" };
        let mut lines = vec![format!(
            "{asked}. On master, {whole} are in a cell, and the cell of {} more is known only in part.",
            in_cells().count() - whole
        )];
        if self.suites.is_empty() {
            lines.push("For tests, give a Ginkgo report with `--suite FILE`.".to_owned());
            return lines;
        }
        let mut unknown = BTreeMap::<Unknown, usize>::new();
        self.jobs
            .iter()
            .filter_map(|job| job.reach.tests.as_ref().err())
            .for_each(|why| *unknown.entry(*why).or_default() += 1);
        let known = self.jobs.len() - unknown.values().sum::<usize>();
        let more = if unknown.is_empty() { "" } else { " The others may select more:" };
        lines.push(format!("The tests of {} are known.{more}", count(known, "job")));
        lines.extend(unknown.iter().map(|(why, jobs)| format!("{}: {why}.", count(*jobs, "job"))));
        lines
    }
}

impl CoveringJob {
    pub fn tests_shown(&self) -> String {
        self.reach.tests.as_ref().map_or_else(|why| format!("unknown: {why}"), |tests| tests.count().to_string())
    }

    pub fn cell(&self) -> Option<&Cell> {
        Some(&self.reach.cell).filter(|cell| **cell != Cell::default())
    }
}

pub fn stage_shown(stage: Option<Stage>) -> &'static str {
    stage.map_or("-", Stage::name)
}

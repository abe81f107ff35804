//! `--format html`: a heat map whose squares open down to jobs and tests.
//!
//! Jobs share their tests, so the page holds each name and each distinct set once, and lists a set when it is opened.

use rustc_hash::FxHashMap;

use super::model::{Coverage, CoveringJob, Square, stage_shown};
use crate::base::markup::html;
use crate::base::page::{Page, list};
use crate::base::words::count;
use crate::select::{Suites, Tests};

pub fn write(coverage: &Coverage) -> String {
    let (squares, gaps, mut sets) = (coverage.squares(), coverage.gaps(), Sets::default());
    let mut body = heat_map(&squares, &coverage.suites);
    let filled = squares.iter().enumerate().filter(|(_, square)| !square.jobs.is_empty());
    body += &list("Cells", filled.map(|(at, square)| cell(at, square, coverage, &mut sets)).collect());
    for gap in &gaps {
        let group = |(tag, tests): &(String, Tests)| {
            sets.item(&format!("<b>{}</b> {}", html(tag), count(tests.count(), "test")), Some(tests))
        };
        body += &list(&format!("{}: {}, by tag", gap.title, gap.count), gap.groups.iter().map(group).collect());
    }
    let others = coverage.listed().filter(|it| !it.reach.is_on_master || !it.reach.cell.is_whole());
    body += &list("Jobs in no cell", others.map(|it| job(it, coverage, &mut sets)).collect());
    body += &format!("<script type=\"application/json\" id=\"suite\">{}</script>\n", sets.json(&coverage.suites));
    body += &format!("<script>\n{}</script>\n", include_str!("coverage.js"));
    let page = Page {
        command: "coverage",
        subject: "runtime × cgroup version × driver",
        headline: &coverage.headline(&squares, &gaps),
        is_urgent: squares.iter().any(|square| square.hole().is_some()),
        summary: &coverage.summary(),
        searchable: "job, stage or tag",
        style: include_str!("coverage.css"),
        body: &body,
    };
    page.write()
}

/// A row for each runtime and cgroup version, and a column for each driver.
fn heat_map(squares: &[Square], suites: &Suites) -> String {
    let numbered: Vec<_> = squares.iter().enumerate().collect();
    let rows: Vec<_> = numbered.chunk_by(|a, b| a.1.cell.parts()[..2] == b.1.cell.parts()[..2]).collect();
    let Some(first) = rows.first() else { return String::new() };
    let part = |square: &Square, at: usize| html(square.cell.parts()[at].unwrap_or_default());
    let square = |&(at, square): &(usize, &Square)| {
        if square.jobs.is_empty() {
            return "<td class=\"square none hole\">no job</td>".to_owned();
        }
        let (periodic, presubmit) =
            (square.periodic.map_or("no periodic", |it| it.name()), stage_shown(square.presubmit));
        let tests = square
            .tests
            .filter(|_| !suites.is_empty())
            .map_or(String::new(), |_| format!(", {} tests", square.tests_shown()));
        let (class, hole) = (stage_shown(square.periodic), if square.hole().is_some() { " hole" } else { "" });
        let jobs = count(square.jobs.len(), "job");
        format!(
            "<td class=\"square {class}{hole}\"><a href=\"#cell-{at}\"><b>{periodic}</b>presubmit: {presubmit}<br>{jobs}{tests}</a></td>"
        )
    };
    let row = |row: &&[(usize, &Square)]| {
        format!(
            "<tr><th>{}<br>cgroup {}</th>{}</tr>\n",
            part(row[0].1, 0),
            part(row[0].1, 1),
            String::from_iter(row.iter().map(square))
        )
    };
    let drivers: String = first.iter().map(|(_, square)| format!("<th>{}</th>", part(square, 2))).collect();
    let rows: String = rows.iter().map(row).collect();
    format!("<div class=\"grid heat\"><table>\n<thead><tr><th></th>{drivers}</tr></thead>\n{rows}</table></div>\n")
}

fn cell(at: usize, square: &Square, coverage: &Coverage, sets: &mut Sets) -> String {
    let jobs: String = square.jobs.iter().map(|it| job(it, coverage, sets)).collect();
    let title = format!("<b>{}</b> {}", html(&square.cell.to_string()), count(square.jobs.len(), "job"));
    format!("<li class=\"item\"><details id=\"cell-{at}\"><summary>{title}</summary><ul>\n{jobs}</ul></details></li>\n")
}

fn job(job: &CoveringJob, coverage: &Coverage, sets: &mut Sets) -> String {
    let stage = job.reach.stage.map_or(String::new(), |stage| format!(", {stage}"));
    let tests = match &job.reach.tests {
        _ if coverage.suites.is_empty() => String::new(),
        Ok(tests) => format!(", {}", count(tests.count(), "test")),
        Err(_) => format!(", tests {}", job.tests_shown()),
    };
    sets.item(&format!("<b>{}</b> {}{stage}{tests}", html(&job.name), job.kind), job.reach.tests.as_ref().ok())
}

/// Each distinct set of tests, with its number.
#[derive(Default)]
struct Sets(FxHashMap<Tests, usize>);

impl Sets {
    /// A list item that opens to its tests, if it has any.
    fn item(&mut self, title: &str, tests: Option<&Tests>) -> String {
        let next = self.0.len();
        match tests.filter(|tests| tests.count() > 0).map(|tests| *self.0.entry(tests.clone()).or_insert(next)) {
            Some(set) => {
                format!("<li class=\"item\"><details data-set=\"{set}\"><summary>{title}</summary></details></li>\n")
            }
            None => format!("<li class=\"item\"><p class=\"plain\">{title}</p></li>\n"),
        }
    }

    /// The names of each report, and each set as stretches of them: the report, the first test and how many.
    fn json(&self, suites: &Suites) -> String {
        let mut sets = vec![Vec::<[usize; 3]>::new(); self.0.len()];
        for (tests, &set) in &self.0 {
            for (report, test) in tests.places() {
                match sets[set].last_mut() {
                    Some([own, first, length]) if *own == report && *first + *length == test => *length += 1,
                    _ => sets[set].push([report, test, 1]),
                }
            }
        }
        let names = Vec::from_iter(
            suites.reports.iter().map(|it| Vec::from_iter(it.suite.tests.iter().map(|test| &test.name))),
        );
        serde_json::to_string(&(names, sets)).unwrap_or_default().replace('<', "\\u003c")
    }
}

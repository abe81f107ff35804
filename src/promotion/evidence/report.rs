//! The verdict on a week of runs, in each output format.

use std::collections::BTreeSet;

use serde_json::json;

use super::criteria::{self, Criterion, ENOUGH_RUNS};
use super::health::Health;
use super::run::{Outcome, Run};
use super::subject::Subject;
use super::target::Target;
use super::week::Week;
use crate::base::markup;
use crate::base::table::Table;
use crate::base::words::{count, printable, printable_json};
use crate::settings::Stage;
use crate::syntax::grammar::duration::Duration;

/// How many of the latest runs the strip shows.
const STRIP: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Ready,
    NotReady,
    Unknown,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        ["ready", "not-ready", "unknown"][self as usize]
    }
}

pub struct Report {
    job: String,
    week: Week,
    counted: usize,
    passed: usize,
    criteria: Vec<Criterion>,
    /// `None` if no run has finished.
    pub health: Option<Health>,
}

impl Report {
    pub(super) fn new(subject: &Subject, week: Week) -> Self {
        let Week { kind, window, ref runs, ref earlier, .. } = week;
        let counted: Vec<&Run> = runs.iter().filter(|run| run.counts(kind)).collect();
        let criteria = criteria::weigh(kind, runs, &counted, window);
        let passed = counted.iter().filter(|run| run.has_passed()).count();
        let known = Vec::from_iter(earlier.iter().chain(runs).filter(|run| run.counts(kind)));
        let health = Health::of(&known, kind, subject, window.end);
        Self { job: subject.name.clone(), counted: counted.len(), passed, criteria, health, week }
    }

    /// Every run of the window, oldest first, whether it counts or not.
    pub fn runs(&self) -> &[Run] {
        &self.week.runs
    }

    /// In percent.
    pub fn pass_rate(&self) -> Option<f64> {
        self.value(criteria::PASS_RATE)
    }

    /// The typical time that a run takes, as the criterion measures it.
    pub fn run_time(&self) -> Option<Duration> {
        self.value(criteria::RUN_TIME).map(|minutes| Duration::minutes(minutes.round() as i64))
    }

    fn value(&self, name: &str) -> Option<f64> {
        self.criteria.iter().find(|criterion| criterion.name == name)?.value
    }

    /// Each criterion that the runs miss, by name and in words. With too few runs, the verdict is unknown all the same.
    pub fn missed(&self) -> impl Iterator<Item = (&'static str, String)> {
        let missed = self.criteria.iter().filter(|criterion| criterion.met == Some(false));
        missed.map(|it| (it.name, format!("{} is {}, and must be {}", it.name, it.found, it.wanted)))
    }

    pub fn verdict(&self) -> Verdict {
        match self.missed().next() {
            _ if self.counted < ENOUGH_RUNS => Verdict::Unknown,
            Some(_) => Verdict::NotReady,
            None if self.week.runs.iter().all(|run| run.duration.is_none()) => Verdict::Unknown,
            None => Verdict::Ready,
        }
    }

    /// The verdict and its grounds, on one line.
    pub fn summary(&self) -> String {
        format!("{} ({})", self.verdict().name(), self.grounds())
    }

    pub fn grounds(&self) -> String {
        match self.verdict() {
            Verdict::Ready => format!("{} of {} passed", self.passed, count(self.counted, "run")),
            Verdict::NotReady => Vec::from_iter(self.missed().map(|(_, words)| words)).join("; "),
            Verdict::Unknown if self.counted >= ENOUGH_RUNS => "no run records how long it took".to_owned(),
            Verdict::Unknown => {
                format!("{} finished in the week, and a verdict needs {ENOUGH_RUNS}", count(self.counted, "run"))
            }
        }
    }

    /// The message and help of a finding, if the runs do not support a move up to `stage`.
    pub fn objection(&self, stage: Stage) -> Option<(String, &'static str)> {
        let help = "look at the runs with `jobgen evidence`, and move the job once a week of them is good";
        (stage.needs_record() && self.verdict() != Verdict::Ready)
            .then(|| (format!("the runs do not support the move to {stage}: the verdict is {}", self.summary()), help))
    }

    fn period(&self) -> String {
        let [start, end] =
            [self.week.window.start, self.week.window.end].map(|time| time.strftime("%Y-%m-%d %H:%M").to_string());
        format!("{} of {} passed from {start} to {end} UTC", self.passed, count(self.counted, "run"))
    }

    /// What else the reader must know of the runs, a sentence each.
    fn remarks(&self) -> impl Iterator<Item = String> {
        let tests = self.week.tests.map(|tests| format!("The latest green run ran {}.", count(tests as usize, "test")));
        let empty = self.week.runs.iter().filter(|run| run.outcome == Outcome::NoTests).count();
        let empty = (empty > 0).then(|| {
            let help = "If the job is meant to run none, annotate it with `jobgen/runs-tests: \"false\"`.";
            format!("{} ran no test, which counts as failing. {help}", count(empty, "green run"))
        });
        let health = self.health.iter().map(|health| format!("The job is {}.", health.words()));
        health.chain(tests).chain(empty)
    }

    /// The runs of other repositories and branches, whose names are written by `quote`.
    fn left_out(&self, quote: fn(&str) -> String) -> Option<String> {
        let one = |(Target { repo, branch }, runs): (&Target, &usize)| {
            format!("{} on {}", count(*runs, "run"), quote(&format!("{repo}@{branch}")))
        };
        let others = &self.week.elsewhere;
        (!others.is_empty()).then(|| {
            let others = others.iter().map(one).collect::<Vec<_>>().join(", ");
            format!("Left out: {others}. `jobgen evidence` reads those with `--repo` and `--branch`.")
        })
    }

    fn paragraphs(&self, quote: fn(&str) -> String) -> String {
        self.remarks().chain(self.left_out(quote)).map(|remark| remark + "\n\n").collect()
    }

    fn table(&self) -> Table {
        let row = |criterion: &Criterion| {
            let met = criterion.met.map_or("unknown", |met| if met { "yes" } else { "no" });
            [criterion.name, &criterion.found, &criterion.wanted, met].map(str::to_owned).into()
        };
        Table::new(["Criterion", "Found", "Wanted", "Met"], self.criteria.iter().map(row))
    }

    /// The latest runs, one sign each, and what the signs mean.
    fn strip(&self) -> Option<(String, String)> {
        let latest = &self.week.runs[self.week.runs.len().saturating_sub(STRIP)..];
        let strip: String = latest.iter().map(|run| run.outcome.sign()).collect();
        let outcomes: BTreeSet<Outcome> = latest.iter().map(|run| run.outcome).collect();
        let used = outcomes.iter().map(|outcome| format!("{} {}", outcome.sign(), outcome.meaning()));
        let legend =
            format!("The last {}, oldest first ({})", count(latest.len(), "run"), used.collect::<Vec<_>>().join(", "));
        (!strip.is_empty()).then_some((strip, legend))
    }

    pub fn text(&self) -> String {
        let strip = self.strip().map(|(strip, legend)| format!("{legend}:\n{strip}\n\n")).unwrap_or_default();
        format!(
            "{}: {}\n\n{}\n{strip}{}Verdict: {}\n",
            printable(&self.job),
            self.period(),
            self.table().text(),
            self.paragraphs(printable),
            self.summary()
        )
    }

    pub fn markdown(&self) -> String {
        let strip = self.strip().map(|(strip, legend)| format!("{legend}: `{strip}`\n\n")).unwrap_or_default();
        let (job, table) = (markup::span(&self.job), self.table().markdown());
        format!(
            "### Runs of {job}\n\n{}.\n\n{table}\n{strip}{}**Verdict:** {}\n",
            self.period(),
            self.paragraphs(markup::span),
            self.summary()
        )
    }

    pub fn json(&self) -> String {
        // Ids are text, since they are too large for a JSON reader's floats.
        let run = |run: &Run| {
            let seconds = run.duration.map(|duration| duration.as_secs());
            json!({"id": run.id.to_string(), "started": run.started, "seconds": seconds, "outcome": run.outcome, "commit": run.commit, "link": run.link, "failed_tests": run.failed_tests})
        };
        let left_out =
            |(Target { repo, branch }, runs): (&Target, _)| json!({"repo": repo, "branch": branch, "runs": runs});
        let report = json!({
            "job": self.job,
            "kind": self.week.kind,
            "from": self.week.window.start,
            "until": self.week.window.end,
            "runs": self.counted,
            "passed": self.passed,
            "verdict": self.verdict().name(),
            "health": self.health,
            "tests": self.week.tests,
            "left_out": self.week.elsewhere.iter().map(left_out).collect::<Vec<_>>(),
            "criteria": self.criteria,
            "history": self.runs().iter().map(run).collect::<Vec<_>>(),
        });
        printable_json(&report)
    }
}

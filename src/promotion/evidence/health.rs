//! How a job is doing now, which a week's averages do not say.

use jiff::{SignedDuration, Timestamp};

use super::run::Run;
use super::subject::Subject;
use crate::base::sequence::gather;
use crate::model::prow::JobKind;

/// The present is this many runs long, as a TestGrid summary's is.
pub const RECENT_RUNS: usize = 10;
/// So many runs in a row make an outage, a recovery, and the go for a release.
pub const STREAK: usize = 3;
/// A periodic is stale once it has missed this many runs, and no sooner than `LEAST_SILENCE`.
const MISSED_RUNS: i32 = 3;
const LEAST_SILENCE: SignedDuration = SignedDuration::from_hours(24);

/// The worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, serde::Serialize)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum State {
    Failing,
    Stale,
    Flaky,
    Passing,
}

#[derive(serde::Serialize)]
pub struct Health {
    pub state: State,
    /// The start of the run that began this state; for a stale job, of its last run.
    pub since: Timestamp,
    pub last_pass: Option<Timestamp>,
    /// How many of the latest runs ended as the last one did.
    pub streak: usize,
    /// Whether the last `STREAK` runs passed.
    #[serde(skip)]
    pub is_green: bool,
    /// For a failing job: what its last pass and its first failure tested.
    pub commits: Option<[String; 2]>,
    /// How many of the recent runs that this state rests on are red.
    pub red_runs: usize,
    /// The tests that failed in those, the most often failed first.
    pub failed_tests: Vec<FailedTest>,
}

#[derive(serde::Serialize)]
pub struct FailedTest {
    pub name: String,
    pub runs: usize,
}

impl Health {
    /// `runs` are those that count, oldest first. `None` without any.
    pub(super) fn of(runs: &[&Run], kind: JobKind, subject: &Subject, now: Timestamp) -> Option<Self> {
        let mut streaks = runs.chunk_by(|a, b| a.has_passed() == b.has_passed()).rev();
        let (current, before) = (streaks.next()?, streaks.next().unwrap_or_default());
        let (last, recent) = (current[current.len() - 1], &runs[runs.len().saturating_sub(RECENT_RUNS)..]);
        let first_red = recent.iter().find(|run| !run.has_passed());
        let is_green = last.has_passed() && current.len() >= STREAK;
        let period = subject.period.max(usual_gap(recent));
        let patience = subject.stale_after.or(period.map(|period| period.saturating_mul(MISSED_RUNS)));
        let (state, since) = match first_red {
            _ if kind == JobKind::Periodic
                && now.duration_since(last.started) > LEAST_SILENCE.max(patience.unwrap_or_default()) =>
            {
                (State::Stale, last.started)
            }
            Some(_) if !last.has_passed() && (current.len() >= STREAK || before.is_empty()) => {
                (State::Failing, current[0].started)
            }
            // An outage that is over is no flakiness.
            Some(red) if !(is_green && before.len() >= STREAK) => (State::Flaky, red.started),
            _ => (State::Passing, current[0].started),
        };
        let last_pass = runs.iter().rfind(|run| run.has_passed());
        let commits = last_pass.and_then(|run| run.commit.clone()).zip(current[0].commit.clone());
        let red = Vec::from_iter(recent.iter().filter(|run| !run.has_passed() && run.started >= since));
        let tests = gather(red.iter().flat_map(|run| &run.failed_tests).map(|test| (test, ())));
        let mut failed_tests =
            Vec::from_iter(tests.into_iter().map(|(test, runs)| FailedTest { name: test.clone(), runs: runs.len() }));
        failed_tests.sort_by_key(|test| std::cmp::Reverse(test.runs));
        Some(Self {
            state,
            since,
            last_pass: last_pass.map(|run| run.started),
            streak: current.len(),
            is_green: is_green && state != State::Stale,
            commits: commits.filter(|_| state == State::Failing).map(Into::into),
            red_runs: red.len(),
            failed_tests,
        })
    }

    /// As in `failing since 2026-06-14 07:00 UTC (8 runs), last pass 2026-06-14 05:00`.
    pub fn words(&self) -> String {
        let time = |time: Timestamp| time.strftime("%Y-%m-%d %H:%M").to_string();
        let (since, runs) = (time(self.since), crate::base::words::count(self.streak, "run"));
        match (self.state, self.last_pass.map(time)) {
            (State::Failing, Some(pass)) => format!("failing since {since} UTC ({runs}), last pass {pass}"),
            (State::Failing, None) => format!("failing since {since} UTC or before ({runs}), with no pass on record"),
            (State::Stale, _) => format!("stale: no run has finished since that of {since} UTC"),
            (State::Flaky, _) => {
                format!("flaky: {} of its latest runs failed, the first at {since} UTC", self.red_runs)
            }
            (State::Passing, _) => format!("passing: its last {runs} passed, from {since} UTC on"),
        }
    }
}

/// The median time between runs.
pub(super) fn usual_gap(runs: &[&Run]) -> Option<SignedDuration> {
    let mut gaps = Vec::from_iter(runs.windows(2).map(|pair| pair[1].started.duration_since(pair[0].started)));
    gaps.sort();
    gaps.get(gaps.len().checked_sub(1)? / 2).copied()
}

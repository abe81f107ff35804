//! The release criteria that runs decide.

use super::run::Run;
use super::window::Window;
use crate::model::prow::JobKind;
use crate::settings::utc_date;
use crate::syntax::grammar::duration::Duration;

pub const PASS_RATE: &str = "pass-rate";
pub const FAILURE_STREAK: &str = "failure-streak";
pub const FREQUENCY: &str = "frequency";
pub const RUN_TIME: &str = "run-time";

/// Fewer finished runs than this decide nothing.
pub const ENOUGH_RUNS: usize = 10;
const PASS_PERCENT: f64 = 75.0;
const FAILURES_IN_A_ROW: usize = 10;
const PASSES_ON_ONE_COMMIT: usize = 3;
const PERIODIC_MINUTES: f64 = 120.0;
const PRESUBMIT_MINUTES: f64 = 60.0;
const GAP_MINUTES: f64 = 180.0;
/// Prow starts a run a little after it is due.
const GAP_SLACK_MINUTES: f64 = 5.0;

#[derive(serde::Serialize)]
pub struct Criterion {
    pub name: &'static str,
    /// `None` where the runs cannot tell.
    pub met: Option<bool>,
    /// A percentage, a number of runs, or minutes.
    pub value: Option<f64>,
    /// The value and the limit, in words.
    pub found: String,
    pub wanted: String,
}

impl Criterion {
    fn new(
        name: &'static str,
        value: Option<f64>,
        is_met: impl Fn(f64) -> bool,
        show: fn(f64) -> String,
        wanted: String,
    ) -> Self {
        let found = value.map_or("unknown".to_owned(), show);
        Self { name, met: value.map(is_met), value: value.map(|value| (value * 10.0).round() / 10.0), found, wanted }
    }
}

/// `counted` are those of `all` that passed or failed.
pub fn weigh(kind: JobKind, all: &[Run], counted: &[&Run], window: Window) -> Vec<Criterion> {
    let mut criteria = vec![pass_rate(counted), failure_streak(counted), run_time(kind, counted)];
    if kind == JobKind::Periodic {
        criteria.extend([frequency(all, window), repeatability(counted)]);
    }
    criteria
}

fn minutes(minutes: f64) -> String {
    Duration::minutes(minutes.round() as i64).to_string()
}

fn in_a_row(runs: f64) -> String {
    format!("{runs} in a row")
}

fn mean(values: &[f64]) -> Option<f64> {
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

fn longest_streak(runs: &[&Run], of_passes: bool) -> usize {
    runs.split(|run| run.has_passed() != of_passes).map(<[_]>::len).max().unwrap_or(0)
}

fn pass_rate(runs: &[&Run]) -> Criterion {
    let rate = mean(&runs.iter().map(|run| if run.has_passed() { 100.0 } else { 0.0 }).collect::<Vec<_>>());
    let show = |rate: f64| format!("{}%", (rate * 10.0).floor() / 10.0);
    Criterion::new(PASS_RATE, rate, |rate| rate >= PASS_PERCENT, show, format!("at least {PASS_PERCENT}%"))
}

fn failure_streak(runs: &[&Run]) -> Criterion {
    let streak = (!runs.is_empty()).then(|| longest_streak(runs, false) as f64);
    let wanted = format!("at most {FAILURES_IN_A_ROW}");
    Criterion::new(FAILURE_STREAK, streak, |streak| streak <= FAILURES_IN_A_ROW as f64, in_a_row, wanted)
}

/// The mean of each UTC day's 75th percentile, as test-infra's own metric has it.
fn run_time(kind: JobKind, runs: &[&Run]) -> Criterion {
    let days = runs.chunk_by(|a, b| utc_date(a.started) == utc_date(b.started));
    let of_day = |runs: &[&Run]| {
        upper_quartile(runs.iter().filter_map(|run| Some(run.duration?.as_secs_f64() / 60.0)).collect())
    };
    let time = mean(&days.filter_map(of_day).collect::<Vec<_>>());
    let (wanted, is_met): (_, fn(f64) -> bool) = match kind {
        JobKind::Presubmit => (format!("under {}", minutes(PRESUBMIT_MINUTES)), |time| time < PRESUBMIT_MINUTES),
        _ => (format!("at most {}", minutes(PERIODIC_MINUTES)), |time| time <= PERIODIC_MINUTES),
    };
    Criterion::new(RUN_TIME, time, is_met, minutes, wanted)
}

fn upper_quartile(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    let position = 0.75 * values.len().checked_sub(1)? as f64;
    let (below, above) = (values.get(position.floor() as usize)?, values.get(position.ceil() as usize)?);
    Some(below + (above - below) * position.fract())
}

/// The mean wait. It runs to the window's end, so that a job that has stopped does not pass.
fn frequency(runs: &[Run], window: Window) -> Criterion {
    let gap = runs.first().zip(runs.last()).filter(|_| runs.len() > 1).map(|(first, last)| {
        let span = |end: jiff::Timestamp| end.duration_since(first.started).as_secs_f64() / 60.0;
        (span(last.started) / (runs.len() - 1) as f64).max(span(window.end) / runs.len() as f64)
    });
    let (show, wanted) = (|gap| format!("every {}", minutes(gap)), format!("at least every {}", minutes(GAP_MINUTES)));
    Criterion::new(FREQUENCY, gap, |gap| gap <= GAP_MINUTES + GAP_SLACK_MINUTES, show, wanted)
}

/// Unknown unless some commit was run often enough.
fn repeatability(runs: &[&Run]) -> Criterion {
    let repeats = runs
        .chunk_by(|a, b| a.commit.is_some() && a.commit == b.commit)
        .filter(|runs| runs.len() >= PASSES_ON_ONE_COMMIT);
    let best = repeats.map(|runs| longest_streak(runs, true)).max().map(|best| best as f64);
    let wanted = format!("at least {PASSES_ON_ONE_COMMIT}");
    Criterion::new("passes-on-one-commit", best, |best| best >= PASSES_ON_ONE_COMMIT as f64, in_a_row, wanted)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_percentile_is_interpolated() {
        assert_eq!(upper_quartile(vec![40.0, 10.0, 30.0, 20.0]), Some(32.5));
        assert_eq!(upper_quartile(vec![7.0]), Some(7.0));
        assert_eq!(upper_quartile(Vec::new()), None);
    }
}

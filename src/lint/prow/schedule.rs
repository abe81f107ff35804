//! When periodics run.

use crate::lint::prelude::*;
use crate::model::prow::Schedule;
use crate::syntax::grammar::cron::Cron;
use crate::syntax::grammar::duration::Duration;

pub const RULES: &[Rule] = &[MISSING_SCHEDULE, CONFLICTING_SCHEDULES, INVALID_CRON, INVALID_INTERVAL];

const MISSING_SCHEDULE: Rule = Rule {
    name: RuleName("prow/missing-schedule"),
    summary: "a periodic has no schedule",
    why: "It needs `cron`, `interval` (from start to start) or `minimum_interval` (from one run's end to the next start).",
    bad: "# in a periodic\ninterval: null",
    good: "# in a periodic\ninterval: 6h",
    check: Check::Job(|job, _, report| {
        if job.kind == JobKind::Periodic
            && job.schedules().iter().all(Option::is_none)
            && !job.misspells(&Schedule::FIELDS)
        {
            report.add(job.location(), "the periodic has no schedule", "add `interval`, `minimum_interval` or `cron`");
        }
    }),
    ..Rule::PROWS_OWN
};

const CONFLICTING_SCHEDULES: Rule = Rule {
    name: RuleName("prow/conflicting-schedules"),
    summary: "a periodic has more than one schedule",
    why: "`cron`, `interval` and `minimum_interval` exclude each other.",
    bad: "# in a periodic\ninterval: 6h\ncron: 0 */6 * * *",
    good: "# in a periodic\ninterval: 6h",
    check: Check::Job(|job, _, report| {
        let mut schedules = job.schedules().into_iter().flatten();
        if let Some((first, second)) = schedules.next().zip(schedules.next()) {
            let message = format!("both `{}` and `{}` are set", first.key(), second.key());
            report.add(second.key_location(), message, "keep one of them").related(first, "the other schedule");
        }
    }),
    ..Rule::PROWS_OWN
};

const INVALID_CRON: Rule = Rule {
    name: RuleName("prow/invalid-cron"),
    summary: "`cron` is not a schedule that Prow can read",
    why: "It takes five fields, or six with seconds first. Sunday is 0, never 7; ranges do not wrap around; \
          and there is no `L`, `W`, `#` or `H`.",
    bad: "# in a periodic\ninterval: null\ncron: 0 4 * * 7",
    good: "# in a periodic\ninterval: null\ncron: 0 4 * * 0",
    check: Check::Job(|job, _, report| {
        if let [Some(cron), ..] = job.schedules()
            && let Err(reason) = cron.text().parse::<Cron>()
        {
            let help = "write minute, hour, day of the month, month and day of the week, as in `30 4 * * 1-5`";
            report.add(cron, format!("`cron` is not a schedule: {reason}"), help);
        }
    }),
    ..Rule::PROWS_OWN
};

const INVALID_INTERVAL: Rule = Rule {
    name: RuleName("prow/invalid-interval"),
    summary: "an interval is not a duration",
    why: "Go's durations have no unit above the hour, and no spaces. `retry` must have an `interval` of its own.",
    bad: "# in a periodic\ninterval: 1d",
    good: "# in a periodic\ninterval: 24h",
    check: Check::Job(|job, _, report| {
        let retry = Some(job.get("retry")).filter(|retry| job.kind == JobKind::Periodic && retry.is_set());
        for interval in job.schedules().into_iter().skip(1).flatten().chain(retry.map(|retry| retry.get("interval"))) {
            if !interval.is_set() {
                if !job.misspells(&["interval"]) {
                    report.add(interval, "`retry` has no `interval`", "add one, as in `interval: 30m`");
                }
            } else if let Err(reason) = interval.text().parse::<Duration>() {
                let help = "write hours, minutes and seconds, as in `24h` or `1h30m`";
                report.add(interval, format!("`{}` is not a duration: {reason}", interval.key()), help);
            }
        }
    }),
    ..Rule::PROWS_OWN
};

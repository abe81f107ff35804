//! Schedules, paths and branches that start a job more or less often than was meant.

use std::cell::LazyCell;

use super::branches::plain_branch;
use crate::base::words::shorten;
use crate::lint::prelude::*;
use crate::model::testgrid::annotation::STALE_HOURS;
use crate::model::workload::checkout::within;
use crate::model::workload::{Text, Workload};
use crate::syntax::grammar::cron::{Cron, split_zone};
use crate::syntax::grammar::duration::Duration;
use crate::syntax::grammar::go_regex::{GoRegex, alternatives, starts_of};

pub const RULES: &[Rule] = &[
    CRON_EVERY_MINUTE,
    CRON_STEP,
    CRON_SHIFTED,
    STALE_ALERT,
    GLOB_IN_REGEX,
    DEAD_PATTERN,
    UNWATCHED_BUILD,
    UNANCHORED_BRANCH,
];

const CRON_EVERY_MINUTE: Rule = Rule {
    name: RuleName("intent/cron-every-minute"),
    severity: Warning,
    summary: "a cron names its hours or days, and every minute of them",
    why: "With a star in the minute field the job starts again as soon as it ends, for the whole hour.",
    bad: "# in a periodic\ninterval: null\ncron: \"* */8 * * *\"",
    good: "# in a periodic\ninterval: null\ncron: \"0 */8 * * *\"",
    check: Check::Job(|job, _, report| {
        let cron = job.get("cron");
        let fields = split_zone(cron.text()).map_or(cron.text(), |(_, rest)| rest).split_whitespace();
        let is_starred = fields.clone().next() == Some("*") && fields.clone().count() == 5;
        // A date that never comes parks the job.
        if is_starred
            && fields.clone().any(|it| it != "*")
            && cron.text().parse::<Cron>().is_ok_and(|it| it.ever_fires())
        {
            report
                .add(
                    cron,
                    "the job is due every minute of the hours that it names",
                    "write a minute in the first field",
                )
                .remedy(Remedy::replace_from(cron, Some(0), "*", "0"));
        }
    }),
    fixing: Some(Fixing::Unsafe),
    ..Rule::WAIVABLE
};

const CRON_STEP: Rule = Rule {
    name: RuleName("intent/cron-step"),
    severity: Warning,
    summary: "a cron's step is longer than the range that it steps through",
    why: "A step starts anew in each hour or day, so `*/90` minutes is every hour and `*/48` hours every day.",
    bad: "# in a periodic\ninterval: null\ncron: \"0 */48 * * *\"",
    good: "# in a periodic\ninterval: 48h",
    check: Check::Job(|job, _, report| {
        let cron = Text::of(job.get("cron"));
        let fields = cron.split_whitespace().rev().skip(3).zip([(24, "day"), (60, "hour")]);
        for (field, (span, period)) in fields {
            let step = field.split_once('/').and_then(|(_, step)| step.parse::<u32>().ok());
            if step.is_some_and(|step| step > span) {
                let message = format!("`{field}` fires once in every {period}, whatever its step");
                report.add(&cron.part(field), message, "use `interval` for a longer gap");
            }
        }
    }),
    ..Rule::WAIVABLE
};

const CRON_SHIFTED: Rule = Rule {
    name: RuleName("intent/cron-shifted"),
    severity: Warning,
    summary: "a cron has a sixth field by accident, so each field means the next smaller unit",
    why: "With six fields the first is the second, so what was meant for hours counts minutes. A space after a comma \
          makes one, and so does a star too many.",
    bad: "# in a periodic\ninterval: null\ncron: 0 1, 13 * * *",
    good: "# in a periodic\ninterval: null\ncron: 0 1,13 * * *",
    check: Check::Job(|job, _, report| {
        let cron = job.get("cron");
        let fields: Vec<_> = cron.text().split_whitespace().collect();
        let [second, minute, hour, ..] = fields[..] else { return };
        let is_cut = fields.iter().any(|field| field.starts_with(',') || field.ends_with(','));
        if fields.len() == 6
            && (is_cut || hour == "*" && (second != "0" || minute.contains('*') && minute != "*"))
            && cron.text().parse::<Cron>().is_ok()
        {
            let help = if is_cut { "remove the space beside the comma" } else { "write five fields" };
            report.add(
                cron,
                format!("the cron has six fields, so `{second}` is the second and `{minute}` the minute"),
                help,
            );
        }
    }),
    ..Rule::WAIVABLE
};

const STALE_ALERT: Rule = Rule {
    name: RuleName("intent/stale-alert-too-soon"),
    severity: Warning,
    summary: "results count as stale before the next run can replace them",
    why: "TestGrid alerts when a tab has had no result for that many hours, so a healthy job raises the alert between runs.",
    bad: "# in a periodic\ninterval: 24h\nannotations: {testgrid-alert-stale-results-hours: \"12\"}",
    good: "# in a periodic\ninterval: 24h\nannotations: {testgrid-alert-stale-results-hours: \"48\"}",
    check: Check::Job(|job, _, report| {
        let alert = job.annotation(STALE_HOURS);
        if let Some(hours) = alert.text().parse::<u16>().ok().filter(|hours| *hours > 0)
            && let Some(gap) = longest_gap(job).filter(|gap| *gap >= Duration::minutes(i64::from(hours) * 60))
        {
            let message = format!("results are stale after {hours}h, but runs are up to {gap} apart");
            report.add(alert, message, "allow for the gap and the length of a run");
        }
    }),
    ..Rule::WAIVABLE
};

fn longest_gap(job: &Job) -> Option<Duration> {
    let interval = job.get("interval").or(job.get("minimum_interval")).text().parse().ok();
    interval.or_else(|| job.get("cron").text().parse::<Cron>().ok()?.longest_gap())
}

const GLOB_IN_REGEX: Rule = Rule {
    name: RuleName("intent/glob-in-regex"),
    severity: Warning,
    summary: "a pattern of changed files is written as a glob",
    why: "In a regular expression `/*` means any number of slashes. Before `$` or an extension it matches no file in that \
          directory.",
    bad: "# in a presubmit\noptional: true\nrun_if_changed: ^pkg/*$",
    good: "# in a presubmit\noptional: true\nrun_if_changed: ^pkg/.*$",
    check: Check::Job(|job, _, report| {
        for pattern in [job.get("run_if_changed"), job.get("skip_if_only_changed")].into_iter().filter(|it| it.is_set())
        {
            let text = pattern.text();
            let is_one_group = text.ends_with(")$") && text.matches('(').count() == 1;
            let is_glob = |(at, _): &(usize, &str)| {
                let after = &text[at + 2..];
                let extension = after.trim_start_matches('\\').strip_prefix('.');
                !text[..*at].trim_end_matches('\\').ends_with(".*")
                    && (after.starts_with('$')
                        || extension.is_some_and(|it| it.starts_with(char::is_alphabetic))
                        || is_one_group && text[..*at].contains('(') && after.starts_with(['|', ')']))
            };
            if let Some((at, _)) = text.match_indices("/*").find(is_glob) {
                let directory = text[..at].rsplit(['|', '(', '^']).next().unwrap_or_default();
                report
                    .add(pattern, format!("`{directory}/*` matches no file under `{directory}`"), "write `/.*`")
                    .remedy(Remedy::replace_from(pattern, Some(at), "/*", "/.*"));
            }
        }
    }),
    fixing: Some(Fixing::Unsafe),
    ..Rule::WAIVABLE
};

const DEAD_PATTERN: Rule = Rule {
    name: RuleName("intent/dead-pattern"),
    severity: Warning,
    summary: "an alternative in a pattern of paths or branches matches nothing, or everything",
    why: "Changed files are named from the top of the repository, without `/` or `./`. Neither they nor branches start or end \
          with white space, which YAML leaves where it folds a long pattern. An empty alternative matches every name.",
    bad: "# in a presubmit\noptional: true\nrun_if_changed: ^pkg/| ^cmd/",
    good: "# in a presubmit\noptional: true\nrun_if_changed: ^pkg/|^cmd/",
    check: Check::Job(|job, _, report| {
        let (paths, branches) =
            (["run_if_changed", "skip_if_only_changed"].map(|field| job.get(field)), job.branches());
        let patterns = paths.into_iter().chain(branches.only.items()).chain(job.get("skip_branches").items());
        for pattern in patterns.map(Text::of).filter(|it| !it.is_empty() && !it.contains("(?")) {
            for part in alternatives(&pattern) {
                let rooted = ["^/", r"^\./", "^./", r"^\/"].iter().find_map(|start| part.strip_prefix(start));
                let (problem, meant) = match rooted {
                    _ if part.is_empty() => ("an empty alternative matches everything".to_owned(), None),
                    _ if part.trim() != part => (
                        format!("the white space around `{}` is part of the pattern", shorten(part.trim(), 40)),
                        Some(part.trim().to_owned()),
                    ),
                    Some(rest) if !rest.starts_with(['*', '?']) => (
                        format!("`{}` matches no path from the top of the repository", shorten(part, 40)),
                        Some(format!("^{rest}")),
                    ),
                    None if pattern.node().key().ends_with("changed") && part.starts_with("./") => (
                        format!("`{}` matches no path from the top of the repository", shorten(part, 40)),
                        Some(format!("^{}", &part[2..])),
                    ),
                    _ if part.split_once('$').is_some_and(|(before, after)| {
                        !before.ends_with(['\\', '['])
                            && after.starts_with(|c: char| c.is_alphanumeric() || " ,^".contains(c))
                    }) && !part.contains('(') =>
                    {
                        let message = format!("`{}` goes on after its `$`, and matches nothing", shorten(part, 40));
                        report.add(
                            &pattern.part(part),
                            message,
                            "put `|` between alternatives, or give each branch its own item",
                        );
                        continue;
                    }
                    _ if part.ends_with("-*$") => (
                        format!("`{part}` repeats the dash, and matches nothing after it"),
                        Some(part.replace("-*$", "-.*$")),
                    ),
                    _ => continue,
                };
                let help = meant
                    .as_ref()
                    .map_or("remove the extra `|`".to_owned(), |it| format!("write `{}`", shorten(it, 40)));
                let part = pattern.part(part);
                report.add(&part, problem, help).remedy(meant.map(|meant| part.replaced_by(&meant)));
            }
        }
    }),
    fixing: Some(Fixing::Unsafe),
    ..Rule::WAIVABLE
};

const UNWATCHED_BUILD: Rule = Rule {
    name: RuleName("intent/unwatched-build"),
    severity: Warning,
    summary: "a job works on one directory, and is triggered by the one beside it",
    why: "The job does not run when its own files change, or works on others than those that changed. One of the two \
          paths was left over from a copy or a move.",
    bad: "# in a postsubmit\nrun_if_changed: ^images/web/\n# in its container\ncommand: [/run.sh]\nargs: [images/api/]",
    good: "# in a postsubmit\nrun_if_changed: ^images/web/\n# in its container\ncommand: [/run.sh]\nargs: [images/web/]",
    check: Check::Workload(|workload, report| _ = unwatched_build(workload, report)),
    ..Rule::KUBERNETES_ONLY
};

fn unwatched_build(workload: &Workload, report: &mut Report) -> Option<()> {
    let pattern = Some(workload.job.get("run_if_changed")).filter(|it| it.text().contains('/'))?;
    let (starts, mut paths) = (LazyCell::new(|| starts_of(pattern.text())), Vec::new());
    let arguments = workload.commands.calls.iter().flat_map(|call| call.arguments.iter().map(move |it| (call, it)));
    let mut unwatched = None;
    for (call, argument) in arguments.filter(|(_, it)| !it.is_value) {
        let written = argument.value.as_ref().unwrap_or(&argument.text);
        let path = written.trim_start_matches("./").trim_end_matches('/');
        // A file stands for its directory.
        let directory =
            path.rsplit_once('/').filter(|(_, name)| name.contains('.')).map_or(path, |(directory, _)| directory);
        let Some((parent, name)) =
            directory.rsplit_once('/').filter(|_| !path.contains([' ', ':', '$']) && !path.starts_with('/'))
        else {
            continue;
        };
        // The pattern may watch only some files there, or the sources of an image under the same name.
        if pattern.text().contains(name) {
            return None;
        }
        paths.push(path);
        let is_built = call.runs(&["run.sh"]) && !argument.is_flag();
        let is_beside =
            || starts.iter().all(|start| within(&start.text, parent).is_some_and(|rest| rest.contains('/')));
        // A project keeps its tools beside its sources.
        let holds_tools = matches!(name, "bin" | "build" | "ci" | "hack" | "scripts" | "test" | "tests" | "tools");
        unwatched = unwatched.or((is_built || !holds_tools && is_beside()).then_some((written, directory)));
    }
    let (written, directory) = unwatched?;
    GoRegex::new(pattern.text())
        .ok()
        .filter(|it| !paths.iter().any(|path| it.is_match(&format!("{path}/Dockerfile"))))?;
    let message = format!("the job works on `{directory}`, where no change triggers it");
    report.add(written, message, "correct the directory or `run_if_changed`").related(pattern, "the trigger");
    Some(())
}

const UNANCHORED_BRANCH: Rule = Rule {
    name: RuleName("intent/unanchored-branch"),
    severity: Warning,
    summary: "a branch pattern also matches a later release",
    why: "Prow matches `branches` anywhere in the name, so `release-0.1` also runs on `release-0.10`. It is reported once \
          another job runs on such a branch or clones it. So is a pattern in `skip_branches`.",
    bad: "# in a presubmit of example/tool\nbranches: [release-0.1]\n# in a postsubmit of example/tool\nbranches: [^release-0.10$]",
    good: "# in a presubmit of example/tool\nbranches: [^release-0.1$]\n# in a postsubmit of example/tool\nbranches: [^release-0.10$]",
    count: Some(|job, tally| {
        for it in job.refs() {
            let (names, cloned) = (tally.add(it.org).add(it.repo), (!it.is_own).then(|| it.base_ref().text()));
            let triggers = it.is_own.then(|| job.branches().only.texts()).into_iter().flatten();
            triggers.chain(cloned).for_each(|name| _ = names.add(&plain_branch(name)));
        }
    }),
    check: Check::AnyJob(unanchored_branch),
    fixing: Some(Fixing::Unsafe),
    ..Rule::WAIVABLE
};

fn unanchored_branch(job: &Job, context: &Context, report: &mut Report) {
    let Some((org, repo)) = job.repo.rsplit_once('/') else { return };
    for list in [job.branches().only, job.get("skip_branches")] {
        for pattern in list.items().filter(|it| it.text().ends_with(|c: char| c.is_ascii_digit())) {
            let (name, is_skip) = (plain_branch(pattern.text()), list.key() == "skip_branches");
            let is_caught = |other: &&str| {
                other.strip_prefix(&*name).is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
                    && list.texts().all(|it| plain_branch(it) != *other)
                    && job.branches().runs_on(other) != is_skip
            };
            let known = context.tally(report.rule()).of(org).of(repo).parts().map(|(name, _)| name);
            if let Some(other) = known.filter(is_caught).min() {
                let (message, meant) =
                    (format!("`{}` also matches `{other}`", pattern.text()), format!("{}$", pattern.text()));
                let remedy = Remedy::replace_from(pattern, Some(0), pattern.text(), &meant);
                report.add(pattern, message, format!("write `{meant}`")).remedy(remedy);
            }
        }
    }
}

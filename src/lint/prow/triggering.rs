//! When presubmits and postsubmits run, and how they report.

use crate::lint::prelude::*;
use crate::model::prow::Branches;
use crate::syntax::grammar::go_regex::GoRegex;

pub const RULES: &[Rule] =
    &[INVALID_REGEX, CONFLICTING_RUN_CONDITIONS, INCOMPLETE_TRIGGER, UNMATCHED_RERUN_COMMAND, UNREPORTED_GERRIT_LABEL];

const INVALID_REGEX: Rule = Rule {
    name: RuleName("prow/invalid-regex"),
    summary: "a branch, path or trigger pattern is not a Go regular expression",
    why: "These fields are regular expressions, not globs. Go has no look-around and no back-references.",
    bad: "# in a presubmit\nrun_if_changed: '*.go'",
    good: "# in a presubmit\nrun_if_changed: '\\.go$'",
    check: Check::Job(|job, _, report| {
        if job.kind == JobKind::Periodic {
            return;
        }
        let trigger = (job.kind == JobKind::Presubmit).then(|| job.get("trigger"));
        job.triggers().path_filters().into_iter().chain(trigger).for_each(|field| check_regex(field, report));
        // Prow joins a list before it compiles it, so two broken halves can make a whole.
        for list in [job.branches().only, job.branches().skip] {
            if list.is_filled()
                && let Err(reason) = GoRegex::new(&Branches::pattern(list))
            {
                let culprit = list.items().find(|item| GoRegex::new(item.text()).is_err());
                add_invalid_regex(culprit.unwrap_or(list), list.key(), &reason, report);
            }
        }
    }),
    ..Rule::PROWS_OWN
};

/// Reports a field that is not a Go regular expression.
pub fn check_regex(field: Node, report: &mut Report) {
    if field.is_filled()
        && let Err(reason) = GoRegex::new(field.text())
    {
        add_invalid_regex(field, field.key(), &reason, report);
    }
}

fn add_invalid_regex(at: Node, field: &str, reason: &str, report: &mut Report) {
    let help =
        "write a regular expression in Go's syntax: `.*` for any text, and `\\` before a literal `.`, `(` or `[`";
    report.add(at, format!("`{field}` does not compile: {reason}"), help);
}

const CONFLICTING_RUN_CONDITIONS: Rule = Rule {
    name: RuleName("prow/conflicting-run-conditions"),
    summary: "a job has more than one of `always_run`, `run_if_changed` and `skip_if_only_changed`",
    why: "Each of the three decides by itself when the job runs.",
    bad: "# in a presubmit\nalways_run: true\nrun_if_changed: ^pkg/",
    good: "# in a presubmit\nrun_if_changed: ^pkg/",
    check: Check::Job(|job, _, report| {
        if let Some((first, second)) = conflicting_conditions(job) {
            let message = format!("`{}` contradicts `{}`", second.key(), first.key());
            report.add(second.key_location(), message, "keep one of them").related(first, "also set");
        }
    }),
    ..Rule::PROWS_OWN
};

pub fn conflicting_conditions<'a>(job: &Job<'a>) -> Option<(Node<'a>, Node<'a>)> {
    let mut conditions = job.triggers().conditions().filter(|_| job.kind != JobKind::Periodic);
    conditions.next().zip(conditions.next())
}

const INCOMPLETE_TRIGGER: Rule = Rule {
    name: RuleName("prow/incomplete-trigger"),
    summary: "a presubmit has only one of `trigger` and `rerun_command`",
    why: "Prow fills in both from the job's name, or neither.",
    bad: "# in a presubmit\nname: pull-app-unit\ntrigger: ^/test (pull-app-)?unit$",
    good: "# in a presubmit\nname: pull-app-unit\ntrigger: ^/test (pull-app-)?unit$\nrerun_command: /test pull-app-unit",
    check: Check::Job(|job, _, report| {
        if job.kind != JobKind::Presubmit {
            return;
        }
        for (field, partner) in [("trigger", "rerun_command"), ("rerun_command", "trigger")] {
            if job.get(field).is_filled() && !job.get(partner).is_filled() && !job.misspells(&[partner]) {
                let help = format!("add `{partner}`, or remove `{field}` to get `/test {}`", job.name);
                report.add(job.get(field).key_location(), format!("`{field}` is set without `{partner}`"), help);
            }
        }
    }),
    ..Rule::PROWS_OWN
};

/// Whether a presubmit's own trigger matches its own rerun command; `None` unless it has both.
pub fn rerun_command_triggers(job: &Job) -> Option<bool> {
    if job.kind != JobKind::Presubmit {
        return None;
    }
    let written = |field| Some(job.get(field).text()).filter(|text| !text.is_empty());
    let (trigger, command) = (written("trigger")?, written("rerun_command")?);
    Some(GoRegex::new(trigger).ok()?.is_match(command))
}

const UNMATCHED_RERUN_COMMAND: Rule = Rule {
    name: RuleName("prow/unmatched-rerun-command"),
    summary: "`trigger` does not match `rerun_command`",
    why: "Prow tells authors to comment with the rerun command, so that comment must start the job.",
    bad: "# in a presubmit\nname: pull-app-unit\ntrigger: ^/test unit$\nrerun_command: /test pull-app-unit",
    good: "# in a presubmit\nname: pull-app-unit\ntrigger: ^/test (pull-app-)?unit$\nrerun_command: /test pull-app-unit",
    check: Check::Job(|job, _, report| {
        if rerun_command_triggers(job) == Some(false) {
            let help = format!("widen the trigger, or remove both to get `/test {}`", job.name);
            let finding = report.add(job.get("trigger"), "`trigger` does not match the rerun command", help);
            finding.related(job.get("rerun_command"), "the command");
        }
    }),
    ..Rule::PROWS_OWN
};

const UNREPORTED_GERRIT_LABEL: Rule = Rule {
    name: RuleName("prow/unreported-gerrit-label"),
    summary: "a job with `skip_report` names a Gerrit label to report to",
    why: "The two contradict each other.",
    bad: "# in a presubmit\nskip_report: true\nlabels:\n  prow.k8s.io/gerrit-report-label: Verified",
    good: "# in a presubmit\nlabels:\n  prow.k8s.io/gerrit-report-label: Verified",
    check: Check::Job(|job, _, report| {
        if job.kind != JobKind::Periodic && job.triggers().skip_report.is_true() {
            let label = job.label("prow.k8s.io/gerrit-report-label");
            if label.is_filled() {
                let finding = report.add(label, "the job has a Gerrit label but does not report", "remove one of them");
                finding.related(job.triggers().skip_report, "reporting is off");
            }
        }
    }),
    ..Rule::PROWS_OWN
};

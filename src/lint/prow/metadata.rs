//! A job's name, labels, annotations and limits.

use crate::lint::prelude::*;
use crate::syntax::grammar::names::{is_label_value, is_qualified_name};

pub const RULES: &[Rule] = &[
    INVALID_NAME,
    INVALID_LABEL,
    RESERVED_LABEL,
    INVALID_ANNOTATION_KEY,
    NEGATIVE_CONCURRENCY,
    UNKNOWN_QUEUE,
    CONFLICTING_RERUN_AUTH,
];

pub fn has_valid_name(job: &Job) -> bool {
    let is_plain = |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte));
    let is_jenkins_path = |name: &str| {
        name.split('/').all(is_plain) && !name.starts_with('/') && (name == "." || !name.ends_with(['/', '.']))
    };
    !job.name.is_empty() && if job.agent() == "jenkins" { is_jenkins_path(job.name) } else { is_plain(job.name) }
}

const INVALID_NAME: Rule = Rule {
    name: RuleName("prow/invalid-name"),
    summary: "a job's name is missing or holds a character that Prow refuses",
    why: "A name is made of letters, digits, `-`, `.` and `_`. A Jenkins job may also have slashes inside its name, \
          which may not end in a dot.",
    bad: "# in a periodic\nname: ci-otter/e2e",
    good: "# in a periodic\nname: ci-otter-e2e",
    check: Check::Job(|job, _, report| {
        if job.name.is_empty() && !job.misspells(&["name"]) {
            report.add(job.location(), "the job has no name", "add `name`");
        } else if !job.name.is_empty() && !has_valid_name(job) {
            let help = "use letters, digits, `-`, `.` and `_`, and end in a letter or digit";
            report.add(job.location(), "the name holds a character that Prow does not allow there", help);
        }
    }),
    ..Rule::PROWS_OWN
};

const NAME_HELP: &str =
    "write at most 63 letters, digits, `-`, `_` and `.`, starting and ending with a letter or digit";

fn key_help() -> String {
    format!("{NAME_HELP}; a lower-case domain and `/` may come before")
}

const INVALID_LABEL: Rule = Rule {
    name: RuleName("prow/invalid-label"),
    summary: "a label's key or value is not one that Kubernetes allows",
    why: "A job's labels become labels of its pod. Free text belongs in an annotation.",
    bad: "# in a periodic\nlabels:\n  owner: SIG Node",
    good: "# in a periodic\nlabels:\n  owner: sig-node",
    is_of_setup: true,
    check: Check::Job(|job, _, report| {
        for label in job.labels.entries() {
            if !is_qualified_name(label.key()) {
                report.add(label.key_location(), format!("`{}` is not a valid label key", label.key()), key_help());
            } else if !is_label_value(label.text()) {
                report.add(label, format!("`{}` is not a valid label value", label.text()), NAME_HELP);
            }
        }
    }),
    ..Rule::PROWS_OWN
};

const RESERVED_LABEL: Rule = Rule {
    name: RuleName("prow/reserved-label"),
    summary: "a job sets a label that Prow sets itself",
    why: "Prow keeps `created-by-prow`, `prow.k8s.io/type` and `prow.k8s.io/id` for itself.",
    bad: "# in a periodic\nlabels:\n  prow.k8s.io/type: soak",
    good: "# in a periodic\nlabels:\n  type: soak",
    check: Check::Job(|job, _, report| {
        for label in job.labels.entries() {
            if matches!(label.key(), "created-by-prow" | "prow.k8s.io/type" | "prow.k8s.io/id") {
                report
                    .add(label.key_location(), format!("Prow reserves the label `{}`", label.key()), "remove it")
                    .remedy(Remedy::remove(label.key_location(), label.key()));
            }
        }
    }),
    fixing: Some(Fixing::Unsafe),
    ..Rule::PROWS_OWN
};

const INVALID_ANNOTATION_KEY: Rule = Rule {
    name: RuleName("prow/invalid-annotation-key"),
    summary: "an annotation's key is not one that Kubernetes allows",
    why: "Annotation keys follow the rules for label keys. Their values are free.",
    bad: "# in a periodic\nannotations:\n  owning team: SIG Node",
    good: "# in a periodic\nannotations:\n  owning-team: SIG Node",
    check: Check::Job(|job, _, report| {
        for entry in job.annotations.entries().filter(|entry| !is_qualified_name(entry.key())) {
            report.add(entry.key_location(), format!("`{}` is not a valid annotation key", entry.key()), key_help());
        }
    }),
    ..Rule::PROWS_OWN
};

const NEGATIVE_CONCURRENCY: Rule = Rule {
    name: RuleName("prow/negative-concurrency"),
    summary: "`max_concurrency` is negative",
    why: "It is a number of runs, and 0 means no limit.",
    bad: "# in a presubmit\nmax_concurrency: -1",
    good: "# in a presubmit\nmax_concurrency: 0",
    check: Check::Job(|job, _, report| {
        let limit = job.get("max_concurrency");
        if limit.integer().is_some_and(i64::is_negative) {
            report.add(limit, "`max_concurrency` is negative", "write a positive number, or remove it for no limit");
        }
    }),
    ..Rule::PROWS_OWN
};

const UNKNOWN_QUEUE: Rule = Rule {
    name: RuleName("prow/unknown-queue"),
    summary: "`job_queue_name` names a queue that Prow's config does not declare",
    why: "Queues are the keys of `plank.job_queue_capacities`.",
    needs: &[Input::ProwConfig],
    bad: "# in a periodic\njob_queue_name: smal-queue",
    good: "# in a periodic\njob_queue_name: small-queue",
    check: Check::Job(|job, context, report| {
        let queue = job.get("job_queue_name");
        let Some(main) = context.tree.prow.main.filter(|_| queue.is_filled()) else { return };
        let queues = main.get("plank").get("job_queue_capacities");
        if !queues.entry(queue.text()).is_present() {
            let message = format!("`{}` is not in `plank.job_queue_capacities`", queue.text());
            report.add_unknown(queue, message, queues.entries().map(|queue| queue.key()));
        }
    }),
    fixing: Some(Fixing::Unsafe),
    ..Rule::PROWS_OWN
};

const CONFLICTING_RERUN_AUTH: Rule = Rule {
    name: RuleName("prow/conflicting-rerun-auth"),
    summary: "anyone may rerun a job that also lists who may",
    why: "`allow_anyone` leaves nothing for a list of users, teams or organisations to say.",
    bad: "# in a periodic\nrerun_auth_config:\n  allow_anyone: true\n  github_users: [octocat]",
    good: "# in a periodic\nrerun_auth_config:\n  github_users: [octocat]",
    check: Check::Job(|job, _, report| {
        let auth = job.get("rerun_auth_config");
        let anyone = auth.get("allow_anyone");
        let lists = ["github_team_ids", "github_team_slugs", "github_users", "github_orgs"];
        if anyone.is_true()
            && job.containers().len() > 0
            && let Some(list) = lists.into_iter().map(|list| auth.get(list)).find(|list| list.is_filled())
        {
            let message = format!("`allow_anyone` contradicts `{}`", list.key());
            report.add(anyone, message, "remove one of them").related(list, "the list");
        }
    }),
    ..Rule::PROWS_OWN
};

//! Files that Prow cannot read or decode.

use rustc_hash::FxHashMap;

use crate::base::source::{Location, paths};
use crate::lint::prelude::*;
use crate::model::prow::schema;
use crate::syntax::yaml::shape::MismatchKind;
use crate::syntax::yaml::{FaultKind, Kind};

pub const RULES: &[Rule] =
    &[UNREADABLE_FILE, YAML_SYNTAX, WRONG_TYPE, UNKNOWN_FIELD, STRAY_DASH, REPEATED_KEY, DUPLICATE_FILE_NAME];

const UNREADABLE_FILE: Rule = Rule {
    name: RuleName("prow/unreadable-file"),
    summary: "a job file cannot be read",
    why: "Prow's load fails on a file that it cannot open, such as a broken link. A file past one of jobgen's limits, \
          or a directory that cannot be listed, is reported here too, since nothing in it could be checked.",
    bad: "# in config/jobs/deep.yaml\nprow_ignored: [[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[\n  \
          ]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]",
    good: "# in config/jobs/deep.yaml\nprow_ignored: []",
    check: Check::Tree(|context, report| {
        faults(FaultKind::Unreadable, "cannot read this file", context, report);
        for (path, reason) in &context.tree.files.walk.unreadable {
            report.add(
                Location::of_path(path),
                format!("cannot list this directory: {reason}"),
                "make it readable, or remove it",
            );
        }
    }),
    ..Rule::PROWS_OWN
};

const YAML_SYNTAX: Rule = Rule {
    name: RuleName("prow/yaml-syntax"),
    summary: "a job file is not YAML that Prow can read",
    why: "One such file stops Prow from loading any job.",
    bad: "# in config/jobs/soak.yaml\nperiodics:\n- name: ci-soak\n  cron: */5 * * * *",
    good: "# in config/jobs/soak.yaml\nperiodics:\n- name: ci-soak\n  cron: \"*/5 * * * *\"",
    check: Check::Tree(|context, report| faults(FaultKind::Syntax, "invalid YAML", context, report)),
    ..Rule::PROWS_OWN
};

fn faults(kind: FaultKind, lead: &str, context: &Context, report: &mut Report) {
    for document in context.tree.files.prow_documents() {
        if document.fault.as_ref().is_some_and(|fault| fault.kind == kind) {
            report.add_syntax_error(document, lead);
        }
    }
}

const WRONG_TYPE: Rule = Rule {
    name: RuleName("prow/wrong-type"),
    summary: "a value does not fit Prow's schema",
    why: "Prow reads YAML 1.1, where `yes`, `on`, `1.30` and `1_000` are not text, and refuses them where it expects text. \
          Durations and resource quantities have grammars of their own. `jobgen schema --prow` prints the schema.",
    bad: "# in a periodic\nlabels:\n  preset-service-account: true",
    good: "# in a periodic\nlabels:\n  preset-service-account: \"true\"",
    check: Check::Tree(|context, report| mismatches(MismatchKind::WrongType, context, report)),
    fixing: Some(Fixing::Unsafe),
    ..Rule::PROWS_OWN
};

pub const UNKNOWN_FIELD: Rule = Rule {
    name: RuleName("prow/unknown-field"),
    summary: "a field is not one that Prow knows at that place",
    why: "A running Prow ignores the field, and its strict check refuses it. A top-level key that only holds anchors \
          must be named `prow_ignored`. Where nothing runs the strict check, `[lint]` can lower this rule.",
    bad: "# in a presubmit\nalways-run: false",
    good: "# in a presubmit\nalways_run: false",
    check: Check::Tree(|context, report| mismatches(MismatchKind::UnknownField, context, report)),
    fixing: Some(Fixing::Unsafe),
    ..Rule::PROWS_OWN
};

fn mismatches(kind: MismatchKind, context: &Context, report: &mut Report) {
    let files = context.tree.files;
    let in_main = files
        .main
        .iter()
        .filter(|main| (context.wants_file)(main.path()))
        .flat_map(|main| schema::shape("main-outline").check(main.root(), schema::converts_in_main_config));
    for mismatch in in_main.chain(files.outline_mismatches(context.wants_file)).filter(|mismatch| mismatch.kind == kind)
    {
        let is_store = files.is_anchor_store(&mismatch.at);
        let (help, remedy) = match is_store {
            true => (
                "it only holds anchors, so name it `prow_ignored`, or move it under that, or lower this rule in `[lint]`".to_owned(),
                Some(Remedy::replace(mismatch.at.clone(), mismatch.at.text(), "prow_ignored")),
            ),
            false => (mismatch.help, mismatch.remedy),
        };
        report.add(mismatch.at, mismatch.message, help).remedy(remedy).tidies_if(is_store);
    }
    for job in &context.tree.prow.jobs {
        for mismatch in job.mismatches.iter().filter(|mismatch| mismatch.kind == kind) {
            let is_it = |entry: &Node| kind == MismatchKind::UnknownField && entry.key_location().is_same(&mismatch.at);
            let owners =
                [job.node, job.get("spec")].into_iter().chain(job.containers().map(|container| container.node));
            let home = owners.flat_map(Node::entries).find(is_it).and_then(|entry| where_it_belongs(entry.key()));
            let home = job.node.entries().find(is_it).and_then(|entry| of_other_kinds(entry.key())).or(home);
            let remedy = mismatch.remedy.clone().filter(|_| home.is_none());
            report
                .add(mismatch.at.clone(), &mismatch.message, home.as_ref().unwrap_or(&mismatch.help))
                .about(job)
                .remedy(remedy);
        }
    }
}

/// Help for a field that only jobs of another kind have.
fn of_other_kinds(key: &str) -> Option<String> {
    let kinds = JobKind::ALL.into_iter().filter(|kind| schema::shape(kind.name()).field(key).is_some());
    let kinds: Vec<&str> = kinds.map(JobKind::section).collect();
    (!kinds.is_empty()).then(|| format!("remove it; only {} have it", kinds.join(" and ")))
}

/// Job fields that change how it runs.
#[rustfmt::skip]
pub const FIELDS: [&str; 16] = [
    "always_run", "annotations", "branches", "cluster", "decorate", "decoration_config", "extra_refs", "labels",
    "max_concurrency", "optional", "path_alias", "run_if_changed", "skip_branches", "skip_if_only_changed",
    "skip_report", "timeout",
];

/// Help for a well-known key that stands at the wrong level of a job.
pub fn where_it_belongs(key: &str) -> Option<String> {
    let place = match key {
        "resources" | "env" | "securityContext" | "volumeMounts" | "command" | "args" | "image" | "imagePullPolicy" => {
            "into the container"
        }
        "volumes" | "containers" | "serviceAccountName" | "nodeSelector" | "tolerations" | "affinity" => "under `spec`",
        "privileged" => "into the container's `securityContext`",
        "requests" | "limits" => "into the container's `resources`",
        "timeout" | "grace_period" => "under `decoration_config`",
        "base_ref" | "workdir" => "into an entry of `extra_refs`",
        _ if key == "description" || key.starts_with("testgrid-") || key.starts_with("fork-per-") => {
            "under `annotations`"
        }
        _ if key.starts_with("preset-") => "under `labels`",
        _ if FIELDS.contains(&key) => "to the top level of a job of a kind that has it",
        _ => return None,
    };
    Some(format!("move it {place}"))
}

const STRAY_DASH: Rule = Rule {
    name: RuleName("prow/stray-dash"),
    summary: "a `-` cuts a job or a container in two",
    why: "Two neighbours that have no key in common are the halves of one, and Prow refuses the half without a name. \
          Nothing else is reported about either until they are joined.",
    bad: "# in config/jobs/soak.yaml\nperiodics:\n- name: ci-soak\n- interval: 1h",
    good: "# in config/jobs/soak.yaml\nperiodics:\n- name: ci-soak\n  interval: 1h",
    check: Check::Tree(|context, report| {
        let jobs = &context.tree.prow.jobs;
        let are_halves =
            |(job, next): &(&Job, &Job)| (job.name.is_empty() || next.name.is_empty()) && job.list.holds(next.node);
        for (job, next) in jobs.iter().zip(jobs.iter().skip(1)).filter(are_halves) {
            halves("job", [job.node, next.node], if job.name.is_empty() { next } else { job }, report);
        }
        for job in jobs {
            for (first, second) in job.containers().zip(job.containers().skip(1)) {
                halves("container", [first.node, second.node], job, report);
            }
        }
    }),
    ..Rule::PROWS_OWN
};

fn halves(what: &str, [first, second]: [Node; 2], job: &Job, report: &mut Report) {
    let is_written = |half: Node| half.kind() == Kind::Map && half.is_filled() && half.alias().is_none();
    if is_written(first)
        && is_written(second)
        && second.entries().all(|it| !first.get(it.key()).is_present())
        && let Some(key) = second.entries().next()
    {
        let message = format!("the `-` before `{}` cuts the {what} in two", key.key());
        let finding = report.add_for(Some(job), key.key_location(), message, "write a space in its place");
        finding.explains = Some(first.extent().start..second.extent().end);
    }
}

const REPEATED_KEY: Rule = Rule {
    name: RuleName("prow/repeated-key"),
    severity: Warning,
    summary: "a repeated key drops the jobs or presets under the first",
    why: "Prow keeps only the last value of a key, even in its strict check, so what stands under the earlier one never runs.",
    bad: "# in config/jobs/soak.yaml\nperiodics:\n- name: ci-soak\nperiodics: []",
    good: "# in config/jobs/soak.yaml\nperiodics: []",
    check: Check::Tree(|context, report| {
        for file in context.tree.files.prow_documents() {
            let sections = ["presets", "periodics", "presubmits", "postsubmits"].map(|key| file.root().get(key));
            let repos = sections.into_iter().flat_map(Node::entries);
            let kept: Vec<Node> = repos.chain(sections).filter(|list| list.is_present()).collect();
            for (key, earlier, through_merge) in file.repeated_keys() {
                let is_it = |list: &Node| [key, earlier].iter().any(|it| list.key_location().is_same(&it.location()));
                if !through_merge && kept.iter().any(is_it) {
                    let message = format!("`{}` is repeated, so Prow drops all that the first one holds", key.text());
                    report.add(key, message, "join the two under one key").related(earlier, "dropped");
                }
            }
        }
    }),
    ..Rule::WAIVABLE
};

const DUPLICATE_FILE_NAME: Rule = Rule {
    name: RuleName("prow/duplicate-file-name"),
    summary: "two job files share a base name",
    why: "Prow keeps job files in one ConfigMap, keyed by base name, whatever their directories. Where the job \
          directory holds other YAML too, something else must deploy it, and names are not compared.",
    bad: "# in config/jobs/otter/jobs.yaml\nperiodics: []\n# in config/jobs/stoat/jobs.yaml\nperiodics: []",
    good: "# in config/jobs/otter/otter.yaml\nperiodics: []\n# in config/jobs/stoat/stoat.yaml\nperiodics: []",
    check: Check::Tree(|context, report| {
        let mut first_named = FxHashMap::default();
        for document in context.tree.files.jobs.iter().filter(|_| !context.tree.files.layout.is_mixed) {
            let first = *first_named.entry(document.path().file_name()).or_insert(document);
            if first.path() != document.path() {
                let message = format!("another job file is also named `{}`", paths::file_name(document.path()));
                report.add(document.at(0), message, "rename one of them").related(first.at(0), "the other file");
            }
        }
    }),
    ..Rule::PROWS_OWN
};

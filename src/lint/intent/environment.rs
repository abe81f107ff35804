//! Variables that a job counts on and does not get.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::near_misses::are_siblings;
use crate::base::scan;
use crate::base::words::{count, misspelling_of, some_of};
use crate::lint::prelude::*;
use crate::model::prow::Container;
use crate::model::workload::tools::{TOOLS, is_among};
use crate::model::workload::{Text, Workload};

pub const RULES: &[Rule] = &[UNSET_VARIABLE, PRESET_LOSS];

const UNSET_VARIABLE: Rule = Rule {
    name: RuleName("intent/unset-variable"),
    severity: Warning,
    summary: "a job reads a variable that nothing sets",
    why: "A periodic has no `REPO_NAME` or `PULL_BASE_SHA`, even with `extra_refs`, and only a presubmit has `PULL_NUMBER`. \
          Kubernetes leaves `$(NAME)` as it is unless `NAME` is in `env`, and a shell then runs it as a command. Within `env` \
          it sees only the entries before it, and so neither a preset's nor Prow's. The image \
          builder passes an unset variable through as empty. A script that tests the variable or gives it a default is not judged.",
    bad: "# in the container of a presubmit\nargs: [git, checkout, $(PULL_BSAE_SHA)]",
    good: "# in the container of a presubmit\nargs: [git, checkout, $(PULL_BASE_SHA)]",
    check: Check::Workload(unset_variable),
    fixing: Some(Fixing::Unsafe),
    ..Rule::WAIVABLE
};

fn unset_variable(workload: &Workload, report: &mut Report) {
    let (job, kind) = (workload.job, workload.job.kind);
    let is_of_another_kind = |name: &str| {
        kind != JobKind::Presubmit && is_among(name, &TOOLS.pull_variables)
            || kind == JobKind::Periodic && is_among(name, &TOOLS.trigger_variables)
    };
    let knows_env = || workload.knows_presets() && job.containers().all(|it| !it.node.get("envFrom").is_filled());
    let mut absent = |at: &Text, name: &str| {
        let message = format!("Prow does not set `{name}` for a {}", kind.name());
        report.add(at, message, "write the value itself, or set the variable in `env`");
    };
    let passed = workload
        .commands
        .calls
        .iter()
        .filter(|call| call.runs(&["run.sh"]))
        .filter_map(|it| it.value("env-passthrough"));
    let mut unset = Vec::new();
    for name in
        passed.flat_map(|list| list.split(',').map(|name| list.part(name))).filter(|it| workload.variable(it).is_none())
    {
        if is_of_another_kind(&name) {
            absent(&name, &name);
        } else if !TOOLS.is_set_by_prow(&name) && !name.contains('=') && knows_env() {
            unset.push((name, true));
        }
    }
    for text in job.containers().flat_map(|it| it.words()).map(Text::of) {
        let mut seen = Vec::new();
        for (name, bracket) in
            text.variables_read().filter(|(name, _)| name.len() > 2 && !name.contains(char::is_lowercase))
        {
            let is_guarded =
                || [":", "-", "="].iter().any(|mark| text.contains(&format!("{name}{mark}"))) || text.contains("if ");
            if seen.contains(&name) || bracket != Some('(') && workload.variable(name).is_some() {
                continue;
            }
            seen.push(name);
            if is_of_another_kind(name) && workload.variable(name).is_none() && !is_guarded() {
                absent(&text.part(name), name);
            } else if !workload.is_in_env(name) && knows_env() {
                // `make` reads that form too.
                let is_for_pod = bracket == Some('(')
                    && !workload
                        .commands
                        .calls
                        .iter()
                        .any(|it| it.runs(&["make"]) && it.arguments.iter().any(|it| it.text.contains(name)));
                unset.extend((is_for_pod || !is_guarded()).then(|| (text.part(name), is_for_pod)));
            }
        }
    }
    job.containers().for_each(|container| read_too_soon(workload, container, report));
    for (name, is_certain) in unset {
        let known = TOOLS.prow_variables().chain(workload.commands.variables.iter().map(|it| &*it.name));
        let meant = misspelling_of(&name, known, 1).filter(|meant| !are_siblings(&name, meant));
        if is_certain || meant.is_some() {
            let help = meant.map_or("set it in `env`, or write `${…}` in a script that sets it".to_owned(), |it| {
                format!("write `{it}`")
            });
            report
                .add(&name, format!("`{name}` is not in the container's `env`"), help)
                .remedy(meant.filter(|_| is_certain).map(|it| name.replaced_by(it)));
        }
    }
}

/// In `env`, `$(NAME)` sees only the entries before it. Those of presets, and then Prow's, come after the job's own.
fn read_too_soon(workload: &Workload, container: Container, report: &mut Report) {
    let reads = |value: Node| scan::contains(value.text(), "$(");
    for (at, (own, value)) in container.variables().enumerate().filter(|(_, (_, value))| reads(*value)) {
        let value = Text::of(value);
        let is_earlier = |name: &str| container.variables().take(at).any(|(earlier, _)| earlier.text() == name);
        // A script may run the value, and Prow's own entry replaces one that only repeats it.
        let is_judged =
            |name: &str| !(name.contains(char::is_lowercase) || name == own.text() && TOOLS.is_set_by_prow(name));
        let mut read = value.variables_read().filter(|(name, bracket)| *bracket == Some('(') && is_judged(name));
        let Some((name, _)) = read.find(|(name, _)| !is_earlier(name)) else { continue };
        let (reason, help) = if container.variables().skip(at + 1).any(|(later, _)| later.text() == name) {
            ("is set further down", "move that entry before this one")
        } else if workload.is_in_env(name) && name != own.text() {
            ("is added after the job's own entries", "write the value itself, or export the variable in a script")
        } else if matches!(name, "PATH" | "HOME" | "PWD")
            || !workload.runs(&["make"]) && !container.node.get("envFrom").is_filled()
        {
            ("is in no entry before it", "write the value itself, or export the variable in a script")
        } else {
            continue;
        };
        report.add(
            &value.part(name),
            format!("`$({name})` stays as it is in `{}`, since `{name}` {reason}", own.text()),
            help,
        );
    }
}

fn names_in(holder: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    holder.get("env").items().map(|entry| entry.get("name"))
}

const PRESET_LOSS: Rule = Rule {
    name: RuleName("intent/preset-loss"),
    severity: Warning,
    summary: "a change to a preset takes variables from jobs that keep their labels",
    why: "When a preset is split, each job needs the new label, and one that is forgotten runs without the variables. \
          Each such job is reported. Variables that move to no other preset are reported once, at the first job that loses them.",
    needs: &[Input::History, Input::EveryJobFile],
    bad: "# in a periodic\nlabels: {preset-a: \"true\"}\n\
          # in config/jobs/presets.yaml\npresets:\n- labels: {preset-a: \"true\"}\n  env: [{name: NODES, value: a}]\n\
          # merged on 2026-01-05, then changed to\n# in config/jobs/presets.yaml\n  env: []",
    good: "# in a periodic\nlabels: {preset-a: \"true\"}\n\
           # in config/jobs/presets.yaml\npresets:\n- labels: {preset-a: \"true\"}\n  env:\n  - {name: NODES, value: a}\n\
           # merged on 2026-01-05, then changed to\n# in config/jobs/presets.yaml\n  - {name: ZONE, value: b}",
    check: Check::Tree(preset_loss),
    ..Rule::WAIVABLE
};

fn preset_loss(context: &Context, report: &mut Report) {
    let Some(change) = context.change else { return };
    let (before, after) = (offers(&change.old.tree.prow.presets), offers(&context.tree.prow.presets));
    if before.is_subset(&after) {
        return;
    }
    let moved: FxHashMap<_, _> = after.difference(&before).map(|(label, name)| (*name, *label)).collect();
    let mut dropped = FxHashMap::<Vec<&str>, Vec<&Job>>::default();
    for job in &context.tree.prow.jobs {
        let Some(old) = change.earlier(job.id).filter(|old| labels(old).eq(labels(job))) else { continue };
        let holders = job.presets.iter().copied().chain(job.containers().map(|container| container.node));
        let kept: FxHashSet<_> = holders.flat_map(names_in).map(Node::text).collect();
        let had = old.presets.iter().flat_map(|it| names_in(*it)).map(Node::text);
        let lost: Vec<_> = had.filter(|name| !kept.contains(name)).collect();
        if let Some(label) = lost.iter().find_map(|name| moved.get(name)) {
            let message = format!("a change to its presets takes {} from this job", some_of(&lost, 3));
            report.add(job.location(), message, format!("add the label `{label}`, which now has them")).about(job);
        } else if !lost.is_empty() {
            dropped.entry(lost).or_default().push(job);
        }
    }
    for (lost, jobs) in dropped {
        let message = format!("a change to presets takes {} from {}", some_of(&lost, 3), count(jobs.len(), "job"));
        report.add(jobs[0].location(), message, "set them in the jobs that still read them").about(jobs[0]);
    }
}

/// Each variable with the first label of the preset that sets it.
fn offers<'a>(presets: &[Node<'a>]) -> BTreeSet<(&'a str, &'a str)> {
    let label = |preset: Node<'a>| preset.get("labels").entries().next().map_or("", Node::key);
    presets.iter().flat_map(|preset| names_in(*preset).map(move |name| (label(*preset), name.text()))).collect()
}

fn labels<'a>(job: &Job<'a>) -> impl Iterator<Item = (&'a str, &'a str)> {
    job.labels.entries().map(|label| (label.key(), label.text()))
}

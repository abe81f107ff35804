//! Presets that collide with each other or with a job.

use std::hash::Hash;

use super::conflict::repeats;
use crate::lint::prelude::*;

pub const RULES: &[Rule] = &[DUPLICATE_PRESET, PRESET_CONFLICT];

const DUPLICATE_PRESET: Rule = Rule {
    name: RuleName("prow/duplicate-preset"),
    summary: "two presets have the same label and value",
    why: "Presets are global, whichever file defines them. A pair may select only one, even if their other labels differ.",
    bad: "# in config/jobs/otter.yaml\npresets:\n- labels: {preset-dind-enabled: \"true\"}",
    good: "# in config/jobs/otter.yaml\npresets:\n- labels: {preset-otter-dind: \"true\"}",
    check: Check::Tree(|context, report| {
        // Prow does not look for this in in-repo config.
        let is_central =
            |preset: &&Node| !context.tree.files.in_repo.iter().any(|it| it.path() == preset.document().path());
        let labels =
            context.tree.prow.presets.iter().filter(is_central).flat_map(|preset| preset.get("labels").entries());
        for (first, label) in repeats(labels, |label| (label.key(), label.text())) {
            let message = format!("another preset has the label `{}: {}`", label.key(), label.text());
            let finding = report.add(label.key_location(), message, "give this preset a label of its own");
            finding.related(first.key_location(), "the other preset");
        }
    }),
    ..Rule::PROWS_OWN
};

const PRESET_CONFLICT: Rule = Rule {
    name: RuleName("prow/preset-conflict"),
    summary: "a preset adds a variable, volume, mount or toleration that the job already has",
    why: "Nothing overrides a preset. A clash with the job or with another preset is refused, even if the values are equal.",
    bad: "# in a periodic\nlabels:\n  preset-k8s-ssh: \"true\"\n# in its container\nenv:\n- {name: USER, value: core}",
    good: "# in a periodic\nlabels:\n  preset-k8s-ssh: \"true\"\n# in its container\nenv:\n- {name: SSH_USER, value: core}",
    is_of_setup: true,
    check: Check::Job(|job, _, report| {
        if job.presets.is_empty() {
            return;
        }
        for container in job.containers() {
            check_list(job, container.node, ("env", "variable"), name_of, report);
            check_list(job, container.node, ("volumeMounts", "mount"), name_of, report);
        }
        let spec = job.get("spec");
        check_list(job, spec, ("volumes", "volume"), name_of, report);
        check_list(job, spec, ("tolerations", "toleration"), fields_of_toleration, report);
    }),
    ..Rule::PROWS_OWN
};

fn name_of(item: Node<'_>) -> &str {
    item.get("name").text()
}

fn fields_of_toleration(toleration: Node<'_>) -> [&str; 5] {
    ["key", "operator", "value", "effect", "tolerationSeconds"].map(|field| toleration.get(field).text())
}

#[inline(always)]
fn check_list<'a, K: Hash + Eq>(
    job: &Job<'a>,
    owner: Node<'a>,
    (field, noun): (&str, &str),
    identity: fn(Node<'a>) -> K,
    report: &mut Report,
) {
    let own = owner.get(field).items().map(|item| (None, item));
    let added = job.presets.iter().flat_map(|preset| preset.get(field).items().map(move |item| (Some(preset), item)));
    for ((first_preset, first), (preset, item)) in repeats(own.chain(added), |(_, item)| identity(item)) {
        let Some(&preset) = preset else { continue };
        let [first, item] = [first, item].map(|item| item.get("name").or(item.get("key")));
        let what = format!("the {noun} `{}`", item.text());
        match first_preset {
            None => {
                let message = format!("a preset also adds {what}");
                let finding = report.add(first, message, "remove it here, or do without the preset");
                finding.related(item, "added by this preset");
            }
            Some(&first_preset) => between_presets(job, [(first_preset, first), (preset, item)], &what, report),
        }
    }
}

fn between_presets(
    job: &Job,
    [(first_preset, first), (preset, item)]: [(Node, Node); 2],
    what: &str,
    report: &mut Report,
) {
    let (first_labels, labels) = (first_preset.get("labels"), preset.get("labels"));
    let is_shared = |label: Node| first_labels.entry(label.key()).is_present();
    if !first_preset.holds(preset) && labels.entries().any(is_shared) {
        // `duplicate-preset` has the cause.
        return;
    }
    // The job is at fault only if it could have chosen one preset without the other.
    match labels.entries().find(|label| first_labels.is_filled() && !is_shared(*label)) {
        Some(label) => {
            let message = format!("two of the job's presets add {what}");
            let finding = report.add(job.label(label.key()).key_location(), message, "remove the label of one of them");
            finding.related(first, "added here").related(item, "and here");
        }
        None => {
            let message = format!("every job with this preset gets {what} twice");
            report.add_inherited(item, message, "remove one of them").related(first, "also added here");
        }
    }
}

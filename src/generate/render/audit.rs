//! Faults that show only once every job is built: clashing names, and settings that do nothing.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::job::Built;
use super::template::{Templates, built_in};
use crate::base::finding::Finding;
use crate::base::words::nearest;
use crate::generate::manifest::fields::CONTROL;
use crate::generate::manifest::{Manifest, Plan, fault, pattern, rules, unknown};
use crate::model::prow::JobKind;
use crate::syntax::yaml::Value;

pub fn audit(manifest: &Manifest, plan: &Plan, templates: &Templates, jobs: &[Built]) -> Vec<Finding> {
    let mut findings: Vec<Finding> = jobs.iter().flat_map(|built| built.warnings.clone()).collect();
    duplicate_names(jobs, &mut findings);
    identical_jobs(jobs, &mut findings);
    idle_edits(jobs, &mut findings);
    idle_axis_values(manifest, plan, &mut findings);
    let layers = layers_of(manifest);
    variables(manifest, &layers, plan, templates, &mut findings);
    let used: FxHashSet<&str> =
        layers.iter().flat_map(|layer| layer.get("use").one_or_more()).map(Value::text).collect();
    for (name, mixin) in manifest.get("mixin").entries().iter().filter(|(name, _)| !used.contains(&**name)) {
        let message = format!("nothing uses the mixin `{name}`");
        findings.push(Finding::warning(rules::NO_EFFECT, mixin, message, "name it in a `use`, or remove it"));
    }
    findings
}

fn describe(built: &Built) -> String {
    let subject = &built.job.subject;
    if subject.cell.family.is_empty() {
        format!("a one-off {}", subject.kind)
    } else {
        format!("the {} of {}", subject.kind, subject.cell)
    }
}

fn duplicate_names(jobs: &[Built], findings: &mut Vec<Finding>) {
    let mut first_with = FxHashMap::default();
    for built in jobs {
        let job = &built.job;
        // A presubmit keeps its name on other branches and repositories. Outside a matrix, so may
        // jobs of different kinds.
        let is_matrix = !job.subject.cell.family.is_empty() && !job.subject.cell.values.is_empty();
        let scope = (job.subject.kind, job.repo.as_str(), built.branches);
        let keys = job
            .names()
            .flat_map(|name| [Some((name, Some(scope))), (is_matrix && job.stage.is_some()).then_some((name, None))])
            .flatten();
        let clashes: Vec<(&str, &Built)> = keys.map(|key| (key.0, *first_with.entry(key).or_insert(built))).collect();
        if let Some((name, first)) = clashes.into_iter().find(|(_, first)| !std::ptr::eq(*first, built)) {
            let (ours, theirs) = (&job.subject.cell, &first.job.subject.cell);
            let help = match ours
                .values
                .iter()
                .find(|(axis, value)| theirs.value(axis).is_some_and(|other| other != &**value))
            {
                _ if name != job.name() || name != first.job.name() => {
                    "a former name cannot be in use; the ledger could not tell the two jobs apart".to_owned()
                }
                Some((axis, _)) => format!("put `{{{{{axis}}}}}` in the name, or give one of them a name of its own"),
                None => "give one of them another name".to_owned(),
            };
            let mut finding = Finding::error(
                rules::DUPLICATE_NAME,
                job.at.clone(),
                format!("{} and {} are both named `{name}`", describe(first), describe(built)),
                help,
            );
            if first.job.at.range() != job.at.range() {
                finding.related(first.job.at.clone(), "the other is named here");
            }
            finding.about(job);
            findings.push(finding);
        }
    }
}

fn identical_jobs(jobs: &[Built], findings: &mut Vec<Finding>) {
    let mut first_with = FxHashMap::default();
    for built in jobs.iter().filter(|built| built.job.canary.is_none()) {
        let first = *first_with.entry(built.behaviour).or_insert(built);
        if first.job.name() != built.job.name() {
            let message = format!("the job differs from `{}` only in its name and annotations", first.job.name());
            let mut finding = Finding::warning(
                rules::IDENTICAL_JOBS,
                built.job.at.clone(),
                message,
                "give it the settings that set it apart, or exclude it",
            );
            finding.about(&built.job);
            findings.push(finding);
        }
    }
}

fn idle_edits(jobs: &[Built], findings: &mut Vec<Finding>) {
    let attempts = || jobs.iter().flat_map(|built| built.attempts.iter().map(move |attempt| (built, attempt)));
    let worked: FxHashSet<usize> =
        attempts().filter(|(_, attempt)| attempt.found).map(|(_, attempt)| attempt.at.range().start).collect();
    let mut reported = FxHashSet::default();
    for (built, attempt) in attempts().filter(|(_, attempt)| !attempt.found) {
        let (at, help) = (attempt.at.clone(), format!("`jobgen explain {}` shows what the job has", built.job.name()));
        if !worked.contains(&at.range().start) {
            if reported.insert(at.range().start) {
                findings.push(Finding::error(
                    rules::NO_MATCH,
                    at,
                    "this edit finds nothing to change in any job that it reaches",
                    help,
                ));
            }
        } else if attempt.is_addition {
            let mut finding =
                Finding::warning(rules::NO_EFFECT, at, "this edit misses a job that lacks the flag to put it in", help);
            finding.about(&built.job);
            findings.push(finding);
        }
    }
}

fn idle_axis_values(manifest: &Manifest, plan: &Plan, findings: &mut Vec<Finding>) {
    let used: FxHashSet<_> = plan.jobs.iter().flat_map(|job| &job.subject.cell.values).collect();
    for (axis, values) in manifest.get("axis").entries() {
        for (value, table) in values.entries().iter().filter(|(_, table)| table.get("retired").is_null()) {
            if used.contains(&(axis.clone(), value.clone())) {
                continue;
            }
            let message = format!("no job has {axis}={value}");
            let mut finding =
                Finding::warning(rules::NO_EFFECT, table, message, format!("name `{axis}` in a family's `axes`"));
            let families = manifest.get("family").entries().iter();
            let mut narrowing = families.map(|(_, family)| family.get("only").get(axis)).filter(|only| !only.is_null());
            let left_out = plan.excluded.iter().find(|cell| cell.subject.cell.value(axis) == Some(value));
            let exclusion =
                left_out.and_then(|cell| plan.planner.excludes.iter().find(|(it, _)| it.matches(&cell.subject)));
            match (exclusion, narrowing.next()) {
                // It holds nothing that could be lost, and shows the gap in the grid.
                (Some(_), _) if table.entries().is_empty() => continue,
                (Some((selector, _)), _) => {
                    finding.help = "narrow the exclusion, or remove the value's settings".to_owned();
                    finding.related(selector.at.clone(), "this leaves it out");
                }
                (None, Some(only)) => {
                    finding.help = "add it to a family's `only`, or remove it".to_owned();
                    finding.related(only, "this leaves it out");
                }
                (None, None) => {}
            }
            findings.push(finding);
        }
    }
}

/// Every layer of the manifest, whether or not a job uses it.
fn layers_of(manifest: &Manifest) -> Vec<&Value> {
    fn tables(value: &Value) -> impl Iterator<Item = &Value> {
        value.entries().iter().map(|(_, table)| table)
    }
    let named = ["mixin", "family", "periodic", "presubmit", "postsubmit", "patch", "canary"]
        .into_iter()
        .flat_map(|key| tables(manifest.get(key)));
    let mut layers: Vec<&Value> =
        named.chain(tables(manifest.get("axis")).flat_map(tables)).chain(manifest.get("override").items()).collect();
    layers.push(manifest.get("defaults"));
    let by_kind: Vec<&Value> =
        layers.iter().flat_map(|layer| JobKind::ALL.map(|kind| layer.get(kind.name()))).collect();
    layers.extend(by_kind.into_iter().filter(|layer| layer.is_map()));
    layers
}

/// Handlebars takes a misspelt `{{#if name}}` for false, and a misspelt `vars.name` is never read.
/// Both show when the names that are set are compared with the names that are read.
fn variables(manifest: &Manifest, layers: &[&Value], plan: &Plan, templates: &Templates, findings: &mut Vec<Finding>) {
    let set: BTreeMap<&str, &Value> =
        layers.iter().flat_map(|layer| layer.get("vars").entries()).map(|(name, value)| (&**name, value)).collect();
    let known: BTreeSet<&str> =
        set.keys().copied().chain(manifest.get("axis").keys()).chain(["name", "kind", "family", "repo"]).collect();
    let companions = layers.iter().flat_map(|layer| layer.get("companion").entries());
    let in_templates = templates.variables_of(
        plan.jobs
            .iter()
            .filter_map(|job| job.setting("template"))
            .chain(companions.map(|(_, companion)| companion.get("template")))
            .map(Value::text)
            .collect::<BTreeSet<_>>()
            .into_iter(),
    );
    let mut read: BTreeSet<&str> = in_templates.iter().map(|variable| variable.name.as_str()).collect();

    for (key, value) in layers.iter().flat_map(|layer| layer.entries()) {
        let is_pattern = ["name", "formerly", "file", "repo", "expand", "companion"].contains(&&**key);
        if is_pattern || &**key == "vars" || !CONTROL.contains(&&**key) {
            value.walk(key, &mut |_, inner| {
                for name in pattern::references(inner.text()).filter_map(|(_, name)| name.split('.').next()) {
                    if is_pattern {
                        read.insert(name);
                    } else if known.contains(name) {
                        let message = format!("`{{{{{name}}}}}` stays as it is here, since values are plain text");
                        let help = match &**key {
                            "vars" => "write it in the pattern or the `expand` that reads this variable".to_owned(),
                            _ => format!("to fill it in, write `expand.{key}`"),
                        };
                        findings.push(Finding::warning(rules::NO_EFFECT, inner, message, help));
                    }
                }
            });
        }
    }
    let mut unset = BTreeSet::new();
    for variable in
        in_templates.iter().filter(|variable| !variable.is_nested && !known.contains(variable.name.as_str()))
    {
        // The built-in templates test for settings that a manifest is free to leave out.
        if !built_in::holds(&variable.at) && !templates.is_given_to_partial(&variable.name) {
            let (name, message) = (variable.name.as_str(), format!("unknown variable `{}`", variable.name));
            findings.push(*unknown(rules::UNKNOWN_NAME, variable.at.clone(), message, name, known.iter().copied()));
            unset.insert(name);
        }
    }
    for (name, &value) in set.iter().filter(|(name, _)| !read.contains(*name)).take(100) {
        let message = format!("no template or pattern reads the variable `{name}`");
        findings.push(match nearest(name, read.iter().copied()) {
            // Where the template's own spelling is reported too, that is the one to mend.
            Some(near) if unset.contains(near) => {
                *fault(rules::UNKNOWN_NAME, value, message, format!("did you mean `{near}`?"))
            }
            Some(_) => *unknown(rules::UNKNOWN_NAME, value, message, name, read.iter().copied()),
            None => Finding::warning(rules::NO_EFFECT, value, message, "remove it, or set the job's field directly"),
        });
    }
}

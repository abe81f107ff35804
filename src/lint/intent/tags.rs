//! Test tags that are a typo away from a common one.

use crate::base::words::misspelling_of;
use crate::lint::prelude::*;
use crate::model::workload::{Filter, Role, Text, Workload};

pub const RULES: &[Rule] = &[TAG_TYPO];

/// Fixed, and not gathered from the tree, because a typo gets copied from job to job.
#[rustfmt::skip]
pub const COMMON_TAGS: [&str; 24] = [
    "Alpha", "alpha", "Benchmark", "Beta", "beta", "Conformance", "Deprecated", "Disruptive", "Driver", "Environment",
    "Feature", "FeatureGate", "Flaky", "LinuxOnly", "NodeAlphaFeature", "NodeConformance", "NodeFeature",
    "NodeSpecialFeature", "Privileged", "Serial", "Slow", "Testpattern", "WindowsOnly", "sig",
];

#[rustfmt::skip]
const SIGS: [&str; 12] = [
    "sig-api-machinery", "sig-apps", "sig-architecture", "sig-auth", "sig-autoscaling", "sig-cli", "sig-instrumentation",
    "sig-network", "sig-node", "sig-scheduling", "sig-storage", "sig-windows",
];

const TAG_TYPO: Rule = Rule {
    name: RuleName("intent/tag-typo"),
    severity: Warning,
    summary: "a test tag is a slip away from a common one",
    why: "The alternative matches nothing, so tests are wrongly kept or left out. Suites define tags of their own, so only \
          near misses of Kubernetes' common tags are reported.",
    bad: "# in the container of a periodic\nenv:\n- {name: SKIP, value: '\\[Flakey\\]'}",
    good: "# in the container of a periodic\nenv:\n- {name: SKIP, value: '\\[Flaky\\]'}",
    check: Check::Workload(tag_typos),
    fixing: Some(Fixing::Unsafe),
    ..Rule::WAIVABLE
};

fn tag_typos(workload: &Workload, report: &mut Report) {
    for (selection, Filter { role, text }) in workload.filters() {
        let mut add = |tag: &str, meant: &str| {
            let message = format!("`{tag}` in the {role} is not a known tag");
            report
                .add(&text.part(tag), message, format!("did you mean `{meant}`?"))
                .remedy(text.part(tag).replaced_by(meant));
        };
        let tags = if *role == Role::Labels { labels_in(text) } else { tags_in(text) };
        for tag in tags {
            let known = if tag.starts_with("sig-") { &SIGS[..] } else { &COMMON_TAGS };
            let edits = if tag.strip_prefix("sig-").unwrap_or(tag).len() > 5 { 2 } else { 1 };
            let Some(meant) = misspelling_of(tag, known.iter().copied(), edits) else { continue };
            let may_be_own = tag.eq_ignore_ascii_case(meant) && (*role == Role::Labels || !selection.is_standard);
            if meant.len() > 3 && !may_be_own {
                add(tag, meant);
            }
        }
        if *role != Role::Labels {
            bare_typos(text).for_each(|(word, meant)| add(word, meant));
            lost_wildcards(text).for_each(|(tag, name)| add(tag, &format!("{name}:.+")));
        }
    }
}

/// The names in `\[Name\]`, `\[Name:...` and `\[(One|Two)\]`. A name that a wildcard completes is left out.
pub fn tags_in(pattern: &str) -> Vec<&str> {
    let is_name = |c: char| c.is_ascii_alphabetic() || c == '-';
    let names = pattern.split(r"\[").skip(1).filter_map(|tag| {
        let (names, rest) = match tag.strip_prefix('(') {
            Some(group) => group.split_once(')')?,
            None => tag.split_at(tag.find(|c| !is_name(c)).unwrap_or(tag.len())),
        };
        (rest.starts_with([':', ']']) || rest.starts_with(r"\]")).then_some(names)
    });
    names.flat_map(|names| names.split('|')).filter(|name| name.chars().all(is_name)).collect()
}

/// Alternatives that are a long tag without its brackets, misspelt. A short word may be part of a test's name.
fn bare_typos<'p>(pattern: &'p Text) -> impl Iterator<Item = (&'p str, &'static str)> {
    let words = pattern.split('|').filter(|word| word.len() > 9 && word.bytes().all(|byte| byte.is_ascii_alphabetic()));
    let typos = words.filter_map(|word| Some((word, misspelling_of(word, COMMON_TAGS, 1)?)));
    typos.filter(|(word, meant)| !meant.contains(word) && !word.starts_with(meant) && !word.eq_ignore_ascii_case(meant))
}

/// Each `Name:+` or `Name:*`, which repeats the colon, and its name.
fn lost_wildcards<'p>(pattern: &'p Text) -> impl Iterator<Item = (&'p str, &'p str)> {
    pattern.split(r"\[").skip(1).filter_map(|tag| {
        let (name, rest) = tag.split_once(':')?;
        let is_lost = rest.strip_prefix(['+', '*'])?.starts_with(r"\]") && COMMON_TAGS.contains(&name);
        is_lost.then(|| (&tag[..name.len() + 2], name))
    })
}

/// The labels and keys of a label filter, without the values in its sets.
fn labels_in(filter: &str) -> Vec<&str> {
    let outside_sets = filter.split(['{', '}']).step_by(2).flat_map(|part| part.split('/').step_by(2));
    let terms = outside_sets.flat_map(|part| part.split(['&', '|', '!', '(', ')', ',']));
    // A label in brackets belongs to `intent/label-filter`.
    let labels = terms.filter_map(|term| term.split(':').next()).filter(|label| !label.contains('['));
    labels.map(|label| label.trim_matches([' ', '"', '\''])).collect()
}

//! Groups jobs into families: a periodic with its presubmit, and jobs whose names span a matrix.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::draft::{Care, Cell, Draft};
use super::table::group_by;
use super::{matrix, naming};
use crate::model::prow::JobKind;
use crate::syntax::yaml::Value;

pub struct Axis {
    pub name: String,
    pub values: Vec<String>,
}

#[derive(Clone)]
pub struct Member {
    pub draft: usize,
    /// Its value on each of the group's axes.
    pub values: Vec<String>,
}

/// A one-off job, if it has one member.
#[derive(Clone)]
pub struct Group {
    /// A name pattern for each kind.
    pub names: BTreeMap<JobKind, String>,
    /// Positions in [`Grouping::axes`], each with the values that this group has.
    pub axes: Vec<(usize, Vec<String>)>,
    /// What its jobs have on the axes that it does not span.
    pub cell: Cell,
    pub members: Vec<Member>,
}

pub struct Grouping {
    pub groups: Vec<Group>,
    pub axes: Vec<Axis>,
}

/// Axes that can be told from their values. Any other word that varies makes an axis of its own family.
const KNOWN_AXES: [(&str, &[&str]); 5] = [
    (matrix::RUNTIME, &["crio", "containerd", "docker"]),
    (matrix::CGROUP, &["v1", "v2"]),
    ("os", &["cos", "gci", "ubuntu", "fedora", "flatcar", "debian", "rhel", "al2023", "linux", "windows"]),
    ("arch", &["amd64", "arm64", "x86", "ppc64le", "s390x"]),
    ("ip", &["ipv4", "ipv6", "dual", "dualstack"]),
];

/// What stands before a cgroup version in a name.
const CGROUP_STEMS: [&str; 2] = ["cgroup", "cgrp"];
const VARIANT: &str = "variant";

/// How much of their settings jobs must share to be twins or cells of a known axis, and of a guessed one.
const ALIKE: f64 = 0.5;
const VERY_ALIKE: f64 = 0.8;

struct Grouper<'d> {
    drafts: &'d [Draft],
    features: Vec<FxHashSet<(&'d str, &'d Value)>>,
    /// A patch picks a job by name, so only jobs with a name of their own can be cells.
    name_counts: FxHashMap<&'d str, usize>,
    grouping: Grouping,
}

pub fn group(drafts: &[Draft]) -> Grouping {
    let alone = |(draft, job): (usize, &Draft)| Group {
        names: [(job.kind, job.name.clone())].into(),
        axes: Vec::new(),
        cell: job.cell.clone(),
        members: vec![Member { draft, values: Vec::new() }],
    };
    let mut name_counts = FxHashMap::default();
    drafts.iter().for_each(|draft| *name_counts.entry(draft.name.as_str()).or_default() += 1);
    let features = drafts.iter().map(|draft| {
        draft
            .settings
            .iter()
            .flat_map(|setting| {
                setting.value.one_or_more().iter().map(|item| (&*setting.path[setting.path.len() - 1], item))
            })
            .collect()
    });
    let axes = matrix::AXES.into_iter().map(|name| Axis {
        name: name.to_owned(),
        values: matrix::values(drafts, name).into_iter().map(|(value, _)| value).collect(),
    });
    let axes = axes.filter(|axis| !axis.values.is_empty()).collect();
    let grouping = Grouping { groups: drafts.iter().enumerate().map(alone).collect(), axes };
    let mut grouper = Grouper { drafts, features: features.collect(), name_counts, grouping };

    grouper.pair_twins(|draft| Some(Value::from(naming::stem(&draft.name))));
    grouper.pair_twins(|draft| draft.get("args").filter(|args| args.size() > 200).cloned());
    grouper.span_axis("release", |name| release_in(name).into_iter().collect());
    for (axis, values) in KNOWN_AXES {
        let stems = if axis == matrix::CGROUP { &CGROUP_STEMS[..] } else { &[""] };
        grouper.span_axis(axis, |name| {
            let words = name.split('-').filter_map(|word| stems.iter().find_map(|stem| word.strip_prefix(stem)));
            words.filter(|word| values.contains(word)).take(1).collect()
        });
    }
    grouper.span_axis(VARIANT, |name| {
        name.split('-').skip(1).filter(|word| word.len() > 1 && !word.contains(['{', '}'])).collect()
    });
    grouper.grouping.groups.sort_by_cached_key(|group| group.members.iter().map(|member| member.draft).min());
    grouper.grouping
}

/// The last `main`, `master`, `1-34` or `release-1-34` in a name.
fn release_in(name: &str) -> Option<&str> {
    static RELEASE: std::sync::LazyLock<Option<regex::Regex>> = std::sync::LazyLock::new(|| {
        regex::Regex::new(r"^.*?-((?:release-)?v?\d+[-.]\d+|main|master)(?:-[a-z][a-z0-9-]*)?$").ok()
    });
    Some(RELEASE.as_ref()?.captures(name)?.get(1)?.as_str())
}

/// `name` with its last whole `word` replaced.
fn with_variable(name: &str, word: &str, variable: &str) -> Option<String> {
    let padded = format!("{name}-");
    let after = |stem: &str| Some(padded.rfind(&format!("-{stem}{word}-"))? + 1 + stem.len());
    let at = CGROUP_STEMS.into_iter().chain([""]).find_map(after)?;
    Some(format!("{}{{{{{variable}}}}}{}", &name[..at], &name[at + word.len()..]))
}

/// The position of the axis that takes a family's values. Variants share one only with families that have
/// most of them too; a new one is named for the word beside it in the name `pattern`.
fn join_axis(axes: &mut Vec<Axis>, name: &str, values: &[String], pattern: &str) -> usize {
    let fits = |axis: &Axis| match name {
        VARIANT => {
            let shared = values.iter().filter(|value| axis.values.contains(value)).count();
            axis.name.ends_with(VARIANT) && 2 * shared > values.len().max(axis.values.len())
        }
        _ => axis.name == name,
    };
    let position = axes.iter().position(fits).unwrap_or_else(|| {
        let (before, after) = pattern.split_once("{{variant}}").unwrap_or_default();
        let near = after.split('-').chain(before.rsplit('-')).filter(|word| word.starts_with(char::is_alphabetic));
        let numbered = (2..).map(|number| format!("other{number}"));
        let mut free = (near.map(|word| naming::slug(word).replace('-', "_")).chain(numbered))
            .map(|word| format!("{word}_{VARIANT}"))
            .filter(|name| axes.iter().all(|axis| axis.name != *name));
        let name = if name == VARIANT { free.next().unwrap_or_default() } else { name.to_owned() };
        axes.push(Axis { name, values: Vec::new() });
        axes.len() - 1
    });
    let new: Vec<String> = values.iter().filter(|value| !axes[position].values.contains(value)).cloned().collect();
    axes[position].values.extend(new);
    position
}

impl<'d> Grouper<'d> {
    fn likeness(&self, a: &Group, b: &Group) -> f64 {
        let (a, b) = (&self.features[a.members[0].draft], &self.features[b.members[0].draft]);
        2.0 * a.intersection(b).count() as f64 / (a.len() + b.len()).max(1) as f64
    }

    /// Jobs whose arguments differ in number are more than variants of one another.
    fn length(&self, group: &Group) -> usize {
        self.drafts[group.members[0].draft].get("args").map_or(0, |args| args.items().len())
    }

    fn replace(&mut self, merged: Vec<(Vec<usize>, Group)>) {
        let gone: FxHashSet<usize> = merged.iter().flat_map(|(parts, _)| parts).copied().collect();
        let kept = std::mem::take(&mut self.grouping.groups)
            .into_iter()
            .enumerate()
            .filter(|(index, _)| !gone.contains(index));
        self.grouping.groups = kept.map(|(_, group)| group).chain(merged.into_iter().map(|(_, group)| group)).collect();
    }

    fn pair_twins(&mut self, key: impl Fn(&Draft) -> Option<Value>) {
        let groups = &self.grouping.groups;
        let singles = groups
            .iter()
            .enumerate()
            .filter(|(_, group)| group.members.len() == 1)
            .map(|(index, group)| (&self.drafts[group.members[0].draft], index));
        let keyed = singles
            .filter(|(draft, _)| draft.care == Care::Any)
            .filter_map(|(draft, index)| Some(((key(draft)?, &draft.cell), index)));
        let twins = group_by(keyed).into_iter().filter_map(|(_, candidates)| {
            let of_kind = |kind| {
                Some(
                    candidates
                        .iter()
                        .copied()
                        .filter(|&index| groups[index].names.contains_key(&kind))
                        .collect::<Vec<_>>(),
                )
                .filter(|found| found.len() == 1)
            };
            let parts = [of_kind(JobKind::Periodic)?, of_kind(JobKind::Presubmit)?].concat();
            let (periodic, presubmit) = (&groups[parts[0]], &groups[parts[1]]);
            let twins = Group {
                names: periodic.names.clone().into_iter().chain(presubmit.names.clone()).collect(),
                axes: Vec::new(),
                cell: periodic.cell.clone(),
                members: [&periodic.members[..], &presubmit.members[..]].concat(),
            };
            (self.likeness(periodic, presubmit) >= ALIKE / 2.0).then_some((parts, twins))
        });
        self.replace(twins.collect());
    }

    /// Merges groups whose names differ only in one of the words that `words_in` offers.
    fn span_axis(&mut self, axis: &str, words_in: impl Fn(&str) -> Vec<&str>) {
        let groups = &self.grouping.groups;
        let is_free = |group: &Group| {
            group
                .members
                .iter()
                .map(|member| &self.drafts[member.draft])
                .all(|draft| draft.care == Care::Any && self.name_counts[draft.name.as_str()] == 1)
        };
        let mut offers = Vec::new();
        for (index, group) in groups.iter().enumerate().filter(|(_, group)| is_free(group)) {
            // What a job runs counts for more than what its name says.
            let is_true = |word: &&str| group.cell.iter().all(|(known, value)| *known != axis || value == word);
            for word in group.names.values().take(1).flat_map(|name| words_in(name)).filter(is_true) {
                let names: Option<BTreeMap<_, _>> =
                    group.names.iter().map(|(kind, name)| Some((*kind, with_variable(name, word, axis)?))).collect();
                offers.extend(names.map(|names| (names, index, word)));
            }
        }
        let buckets = group_by(offers.iter().enumerate().map(|(position, (names, index, _))| {
            let cell: Cell = groups[*index].cell.iter().filter(|(known, _)| *known != axis).cloned().collect();
            ((names, &groups[*index].axes, cell), position)
        }));
        let values_of = |bucket: &[usize]| {
            bucket.iter().map(|&position| offers[position].2).collect::<std::collections::BTreeSet<_>>()
        };
        let mut rows = FxHashMap::<_, usize>::default();
        buckets
            .iter()
            .filter(|(_, bucket)| bucket.len() > 1)
            .for_each(|(_, bucket)| *rows.entry(values_of(bucket)).or_default() += 1);

        let (mut merged, mut used) = (Vec::new(), FxHashSet::default());
        let mut known = std::mem::take(&mut self.grouping.axes);
        for ((names, axes, cell), bucket) in &buckets {
            // An unknown word makes an axis only where it varies alike in two rows, or over many near copies.
            let needed =
                if axis != VARIANT || rows.get(&values_of(bucket)).is_some_and(|rows| *rows > 1) && bucket.len() > 2 {
                    ALIKE
                } else {
                    VERY_ALIKE
                };
            let first = &groups[offers[bucket[0]].1];
            let cells: Vec<_> = bucket
                .iter()
                .map(|&position| &offers[position])
                .filter(|(_, index, _)| !used.contains(index) && self.likeness(first, &groups[*index]) >= needed)
                .filter(|(_, index, _)| axis != VARIANT || self.length(first) == self.length(&groups[*index]))
                .collect();
            let values: Vec<String> = cells.iter().map(|(_, _, word)| (*word).to_owned()).collect();
            if cells.len() < if axis == VARIANT { 3 } else { 2 }
                || values.iter().collect::<FxHashSet<_>>().len() < values.len()
            {
                continue;
            }
            let members = cells.iter().flat_map(|(_, index, word)| {
                groups[*index].members.iter().map(|member| Member {
                    draft: member.draft,
                    values: [&member.values[..], &[(*word).to_owned()]].concat(),
                })
            });
            let parts: Vec<usize> = cells.iter().map(|(_, index, _)| *index).collect();
            used.extend(parts.iter().copied());
            let position = join_axis(&mut known, axis, &values, names.values().next().map_or("", String::as_str));
            let [from, to] = [axis, &known[position].name].map(|name| format!("{{{{{name}}}}}"));
            let mut sorted = values;
            sorted.sort();
            merged.push((
                parts,
                Group {
                    names: names.iter().map(|(kind, name)| (*kind, name.replace(&from, &to))).collect(),
                    cell: cell.clone(),
                    axes: [&axes[..], &[(position, sorted)]].concat(),
                    members: members.collect(),
                },
            ));
        }
        self.grouping.axes = known;
        self.replace(merged);
    }
}

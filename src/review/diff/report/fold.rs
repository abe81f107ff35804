//! Tells once what happens to many jobs, so that whatever else happens to one of them stands out.

use std::collections::BTreeSet;

use crate::base::sequence::gather;
use crate::review::diff::model::{Edit, Field, JobChange, Origin};

/// An edit that this many jobs make is told once.
pub const REPEATED: usize = 3;

/// One edit to one field.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Fact<'d> {
    pub origin: &'d Origin,
    pub path: &'d str,
    pub edit: &'d Edit,
}

impl<'d> Fact<'d> {
    pub fn all_of(field: &'d Field) -> impl Iterator<Item = Self> {
        field.edits.iter().map(|edit| Self { origin: &field.origin, path: &field.path, edit })
    }

    /// Whether it changes a focus, a skip or a label filter.
    pub fn selects_tests(&self) -> bool {
        let Edit { within, removed, added } = self.edit;
        let variable = self.path.split_once(".env[").and_then(|(_, rest)| rest.split(']').next());
        let words = removed.iter().chain(added).flat_map(|text| text.split_whitespace());
        let flags =
            words.filter(|word| word.starts_with('-') || word.contains('=')).filter_map(|it| it.split('=').next());
        let selects = |name: &str| {
            let name = name.to_ascii_lowercase().replace('_', "-");
            ["focus", "skip", "focus-regex", "skip-regex", "label-filter"].iter().any(|end| name.ends_with(end))
        };
        self.path.starts_with("spec.") && within.iter().map(String::as_str).chain(variable).chain(flags).any(selects)
    }
}

/// Edits from one origin that the same jobs share.
pub struct Group<'d> {
    pub origin: &'d Origin,
    pub facts: Vec<Fact<'d>>,
    pub jobs: Vec<&'d JobChange>,
}

/// An image that moves to one new version.
pub struct Bump<'d> {
    pub image: &'d str,
    pub from: BTreeSet<&'d str>,
    pub to: &'d str,
    pub jobs: Vec<&'d JobChange>,
}

pub struct Folded<'d> {
    pub bumps: Vec<Bump<'d>>,
    pub groups: Vec<Group<'d>>,
    /// For each job, the facts that are in no bump or group.
    pub own: Vec<Vec<Fact<'d>>>,
}

impl<'d> Folded<'d> {
    pub fn of(jobs: &[&'d JobChange], fields_of: fn(&JobChange) -> &[Field]) -> Self {
        let fields = || jobs.iter().enumerate().flat_map(|(at, &job)| fields_of(job).iter().map(move |it| (at, it)));
        let mut bumped: Vec<_> = fields().filter_map(|(at, field)| Some((at, field.new_tag()?))).collect();
        if bumped.len() < REPEATED {
            bumped.clear();
        }
        let others = fields().filter(|(_, field)| bumped.is_empty() || field.new_tag().is_none());
        let facts = |at: usize, field| Fact::all_of(field).filter(move |fact| !jobs[at].follows_rotation(fact.edit));
        let mut own = vec![Vec::new(); jobs.len()];
        let mut shared = Vec::new();
        for (fact, mut holders) in gather(others.flat_map(|(at, field)| facts(at, field).map(move |it| (it, at)))) {
            holders.dedup();
            if matches!(fact.origin, Origin::Own | Origin::Tab) && holders.len() < REPEATED {
                holders.into_iter().for_each(|at| own[at].push(fact));
            } else {
                shared.push(((fact.origin, holders), fact));
            }
        }
        let group = |((origin, holders), facts): ((_, Vec<usize>), _)| Group {
            origin,
            facts,
            jobs: holders.into_iter().map(|at| jobs[at]).collect(),
        };
        let bump = |((image, to), mut uses): (_, Vec<(usize, &'d str)>)| {
            let from = uses.iter().map(|(_, from)| *from).collect();
            uses.dedup_by_key(|(at, _)| *at);
            Bump { image, from, to, jobs: uses.into_iter().map(|(at, _)| jobs[at]).collect() }
        };
        let by_version = gather(bumped.iter().map(|&(at, (image, tags))| ((image, tags.new), (at, tags.old))));
        Self {
            bumps: by_version.into_iter().map(bump).collect(),
            groups: gather(shared).into_iter().map(group).collect(),
            own,
        }
    }
}

//! Which job another inherits its stage from, and when that is in doubt.

use std::cell::OnceCell;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Standing;
use crate::base::sequence::grouped;
use crate::compare::pairing::Work;
use crate::model::prow::{Job, JobKind};
use crate::settings::{Conventions, Ladder, Settings};
use crate::tree::Comparison;

/// A job's name, apart from the versions such as `1-36` or `v1.36` in it.
struct Name<'n> {
    words: Vec<&'n str>,
    versions: Vec<(u32, u32)>,
}

impl<'n> Name<'n> {
    fn of(name: &'n str) -> Self {
        let (mut words, mut versions) = (Vec::new(), Vec::new());
        let mut parts = name.split(['-', '.']).peekable();
        while let Some(word) = parts.next() {
            // A major version is small, unlike the 100 of `scale-100-1-36`.
            let major = word.trim_start_matches('v').parse().ok().filter(|major| *major < 100);
            match major.zip(parts.peek().and_then(|minor| minor.parse().ok())) {
                Some(version) => {
                    parts.next();
                    versions.push(version);
                    words.push("");
                }
                None => words.push(word),
            }
        }
        Self { words, versions }
    }

    /// What a master job's name has in common with those of its forks.
    fn stem(&self, conventions: &Conventions) -> Vec<&'n str> {
        let is_tier = |word: &str| conventions.release.fork_suffixes.iter().any(|tier| word.ends_with(tier));
        self.words
            .iter()
            .copied()
            .filter(|word| !word.is_empty() && *word != conventions.trunk() && !is_tier(word))
            .collect()
    }

    fn succeeds(&self, other: &Self) -> bool {
        self.words == other.words && self.versions > other.versions
    }
}

/// Why a job may not have earned the stage that it keeps or inherits.
pub enum Doubt<'a> {
    /// It is named like a fork of this job, and lands on master's ladder.
    Fork(&'a Job<'a>),
    /// It replaces this job, and runs something else.
    Replacement(&'a Job<'a>),
    /// It now runs what this job, at a lower stage, ran.
    Swap(&'a Job<'a>),
}

/// The old side of a change, indexed once some job needs an ancestor.
pub struct Lineage<'a> {
    change: &'a Comparison<'a>,
    settings: &'a Settings,
    by_stem: OnceCell<FxHashMap<Vec<&'a str>, Vec<&'a Job<'a>>>>,
    by_work: OnceCell<FxHashMap<(JobKind, Work), Vec<&'a Job<'a>>>>,
}

impl<'a> Lineage<'a> {
    pub fn new(change: &'a Comparison<'a>, settings: &'a Settings) -> Self {
        Self { change, settings, by_stem: OnceCell::new(), by_work: OnceCell::new() }
    }

    fn kin(&self, job: &'a Job<'a>) -> impl Iterator<Item = &'a Job<'a>> {
        let by_stem = self.by_stem.get_or_init(|| {
            grouped(self.change.old.jobs().iter().map(|job| (Name::of(job.name).stem(job.conventions), job)))
        });
        let named_alike = by_stem.get(&Name::of(job.name).stem(job.conventions)).into_iter().flatten().copied();
        named_alike.filter(move |it| (it.kind, it.repo) == (job.kind, job.repo)).chain(self.change.old.master_of(job))
    }

    /// The highest of the jobs that this one resembles and may inherit from. On a release's ladder those
    /// are its master job and its forks for other releases; on master's, its predecessors by version.
    pub fn ancestor(&self, heir: Standing<'a>) -> Option<Standing<'a>> {
        let (name, work, is_fork) = (Name::of(heir.job.name), Work::of(heir.job), heir.ladder.forked_from.is_some());
        let kin = self.kin(heir.job).filter(|it| {
            (is_fork || name.succeeds(&Name::of(it.name))) && work.resembles(&Work::of(it), it.conventions)
        });
        let others = self.change.releases.iter().chain([&self.settings.tree.ladder]).filter(|_| is_fork);
        let ladders: Vec<&Ladder> = others.chain([heir.ladder]).collect();
        let standings = kin.flat_map(|job| {
            ladders.iter().map(move |ladder| Standing { ladder, ..heir }.counterpart(self.change.old, job))
        });
        standings.filter(|it| it.has_climbed()).max_by_key(|it| it.stage())
    }

    /// For a new job that no ancestor vouches for.
    pub fn as_fork(&self, new: Standing<'a>) -> Option<Doubt<'a>> {
        let master = self.change.old.master_of(new.job).filter(|master| master.name != new.job.name)?;
        (new.ladder.forked_from.is_none() && new.counterpart(self.change.old, master).stage() >= new.stage())
            .then_some(Doubt::Fork(master))
    }

    /// For a job that keeps the stage of `old`.
    pub fn doubt(&self, new: Standing<'a>, old: &'a Job<'a>) -> Option<Doubt<'a>> {
        if new.job.node.spelling() == old.node.spelling() {
            return None;
        }
        let (before, now) = (Work::of(old), Work::of(new.job));
        let is_alike = now.resembles(&before, old.conventions);
        if before == now || new.job.name != old.name {
            return (!is_alike).then_some(Doubt::Replacement(old));
        }
        let Comparison { old: view, new: after, .. } = self.change;
        let by_work = self.by_work.get_or_init(|| {
            grouped(view.jobs().par_iter().map(|job| ((job.kind, Work::of(job)), job)).collect::<Vec<_>>())
        });
        let donors = by_work.get(&(old.kind, now))?;
        let is_lower = |donor: &&Job<'a>| new.counterpart(view, &view.jobs()[donor.id.0]).stage() < new.stage();
        // Taking on a canary's settings is no swap.
        let takes_its_work =
            |donor: &Job| after.jobs().iter().any(|job| job.name == donor.name && Work::of(job) == before);
        donors
            .iter()
            .copied()
            .find(|donor| !is_alike || takes_its_work(donor))
            .filter(|_| donors.iter().all(is_lower))
            .map(Doubt::Swap)
    }
}

#[cfg(test)]
mod tests {
    use super::Name;

    #[test]
    fn only_a_higher_version_succeeds() {
        let succeeds = |new, old| Name::of(new).succeeds(&Name::of(old));
        assert!(
            succeeds("upgrade-1-37-latest", "upgrade-1-36-latest") && succeeds("skew-v1.10-on-1.9", "skew-v1.9-on-1.8")
        );
        assert!(!succeeds("upgrade-1-35-latest", "upgrade-1-36-latest") && !succeeds("crio-cgroupv2", "crio-cgroupv1"));
        assert!(!succeeds("scale-5000", "scale-100") && !succeeds("a-1-36", "a-1-36"));
        assert_eq!(
            Name::of("scale-100-1-36").stem(&crate::settings::KUBERNETES),
            Name::of("scale-100-master").stem(&crate::settings::KUBERNETES)
        );
    }
}

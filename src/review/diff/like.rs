//! Nearly every new job is a copy. This finds what of, so that a reviewer reads only the difference.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::model::{Change, Edit, Field, JobChange, Like, OldNew};
use crate::compare::pairing::{self, Work};
use crate::compare::{self, fields};
use crate::model::prow::Job;
use crate::promotion::Standing;
use crate::tree::View;

/// With more differences than this, a job is no copy.
const MOST_EDITS: usize = 24;

/// A matrix of versions drops some jobs and adds others, all much alike. Where several versions in a name differ, that
/// is no rename, unless the job holds on to a stage.
pub fn part_strangers<'t>(views: OldNew<&'t View<'t>>, pairs: &mut Vec<OldNew<Option<&'t Job<'t>>>>) {
    let are_strangers = |pair: &mut OldNew<Option<&'t Job<'t>>>| {
        let Some((old, new)) = pair.old.zip(pair.new).filter(|(old, new)| old.name != new.name) else { return false };
        let words = old.name.split('-').zip(new.name.split('-'));
        let versions =
            words.filter(|(old, new)| old != new && [old, new].iter().all(|it| it.contains(char::is_numeric)));
        versions.count() > 1
            && !views.new.former_names(new.id).iter().any(|name| name == old.name)
            && Work::of(old) != Work::of(new)
            && !Standing::of(views.old, old, &views.old.snapshot.settings).has_climbed()
    };
    for OldNew { old, new } in Vec::from_iter(pairs.extract_if(.., are_strangers)) {
        pairs.extend([OldNew { old, new: None }, OldNew { old: None, new }]);
    }
}

/// Fills in `like` for each added job that no cut explains. `pairs` are the two sides of `changes`.
pub fn find_models<'t>(view: &'t View<'t>, changes: &mut [JobChange], pairs: &[OldNew<Option<&'t Job<'t>>>]) {
    let added =
        changes.iter_mut().zip(pairs).filter(|(change, _)| change.change == Change::Added && change.part.is_none());
    let (changes, copies): (Vec<_>, Vec<&Job>) = added.filter_map(|(change, pair)| Some((change, pair.new?))).unzip();
    // People copy from close by.
    let directories = FxHashSet::from_iter(copies.iter().map(|job| job.path().parent()));
    let repos = FxHashSet::from_iter(copies.iter().filter_map(|job| job.own_repo()));
    let is_near =
        |job: &&Job| directories.contains(&job.path().parent()) || job.own_repo().is_some_and(|it| repos.contains(&it));
    let jobs = Vec::from_iter(view.jobs().iter().take_while(|_| !copies.is_empty()).filter(is_near));
    let new = FxHashSet::from_iter(copies.iter().map(|job| job.id));
    let removed = pairs.iter().filter(|pair| pair.new.is_none()).filter_map(|pair| pair.old).filter(is_near);
    let old = Vec::from_iter(jobs.iter().copied().filter(|job| !new.contains(&job.id)).chain(removed));
    let (among_old, among_new) = (pairing::models(&old, &copies), pairing::models(&copies, &copies));
    changes.into_par_iter().enumerate().for_each(|(index, change)| {
        let likest = |models: &mut dyn Iterator<Item = &Job>| {
            models.map(|model| Like::of(OldNew { old: model, new: copies[index] })).min_by_key(Like::distance)
        };
        let of_old = likest(&mut among_old[index].iter().map(|at| old[*at]));
        // Of new jobs that are alike, the first is told against the tree and the others against that.
        let of_new = likest(&mut among_new[index].iter().filter(|at| **at < index).map(|at| copies[*at]));
        let is_much_nearer = |new: &Like| of_old.as_ref().is_none_or(|old| 2 * new.distance() + 2 < old.distance());
        change.like = of_new.filter(is_much_nearer).or(of_old).filter(|like| like.distance() <= MOST_EDITS);
    });
}

impl Like {
    fn of(jobs: OldNew<&Job>) -> Self {
        let names = jobs.map(|job| job.name.to_owned());
        let swap = swap(if names.differs() { names } else { jobs.map(|job| job.named_branches().join(" ")) });
        let mut unswapped = Vec::new();
        if let Some(version) = swap.as_ref().and_then(|swap| version_in(&swap.old).filter(|it| !swap.new.contains(it)))
        {
            compare::decode_job(jobs.new).walk("", &mut |_, value| {
                let words = value.text().split_whitespace().filter(|word| *word != jobs.new.name);
                unswapped.extend(words.filter(|word| has_version(word, version)).map(str::to_owned));
            });
            unswapped.dedup();
        }
        Self { name: jobs.old.name.to_owned(), swap, fields: fields::between_jobs(jobs), unswapped }
    }

    /// Whether an edit only puts the new word for the old one.
    pub fn follows_name(&self, edit: &Edit) -> bool {
        let (Some(swap), Some(removed), Some(added)) = (&self.swap, &edit.removed, &edit.added) else { return false };
        let plain = |text: &str| text.replace(['.', '_', ' '], "-").replace('\\', "");
        !swap.old.is_empty() && plain(removed).replace(&plain(&swap.old), &plain(&swap.new)) == plain(added)
    }

    fn distance(&self) -> usize {
        let of_field = |field: &Field| field.edits.iter().filter(|edit| !self.follows_name(edit)).count();
        self.fields.iter().map(of_field).sum()
    }
}

/// What is left of two names without the words that both start and end with. A version stays whole.
fn swap(names: OldNew<String>) -> Option<OldNew<String>> {
    let OldNew { old, new } = names.as_ref().map(|name| Vec::from_iter(name.split('-')));
    let mut start = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
    let end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(|(old, new)| old == new).count();
    let is_number = |at: usize| old.get(at).is_some_and(|word| word.trim_start_matches('v').parse::<u32>().is_ok());
    start -= usize::from(start > 0 && is_number(start) && is_number(start - 1));
    Some(OldNew { old: &old, new: &new }.map(|words| words[start..words.len() - end].join("-"))).filter(OldNew::differs)
}

/// `1-29` in `release-1-29`.
fn version_in(word: &str) -> Option<&str> {
    let version = word.trim_matches(|c: char| !c.is_ascii_digit());
    let is_version = version.contains(['-', '.']) && version.chars().all(|c| c.is_ascii_digit() || "-.".contains(c));
    is_version.then_some(version)
}

/// In either spelling, and not as the start or the end of another number.
fn has_version(text: &str, version: &str) -> bool {
    [version.replace('.', "-"), version.replace('-', ".")].iter().any(|spelt| {
        let is_whole = |at: usize| {
            !text[..at].ends_with(|c: char| c.is_ascii_digit() || c == '.')
                && !text[at + spelt.len()..].starts_with(|c: char| c.is_ascii_digit())
        };
        text.match_indices(spelt).any(|(at, _)| is_whole(at))
    })
}

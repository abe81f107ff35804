//! The release forks and twins that an edit to a job leaves behind.

use std::cell::LazyCell;
use std::hash::Hash;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::model::{Edit, Field, JobChange, OldNew, Origin, Sibling};
use crate::base::finding::JobId;
use crate::base::sequence::grouped;
use crate::compare::fields;
use crate::compare::pairing::Work;
use crate::model::prow::{Job, JobKind};
use crate::model::twin;
use crate::output::Generator;
use crate::tree::View;

/// The fields that say what a job runs, and where. Schedules, triggers and boards are each job's own.
const SHARED: [&str; 6] = ["spec", "labels", "cluster", "decorate", "decoration_config", "extra_refs"];

/// Whoever passes over the twins or the forks of this many jobs, and edits none of them, has not forgotten them.
const ON_PURPOSE: usize = 5;

/// For each of `changes`, which are those of `pairs`.
pub fn left_behind<'t>(
    view: &'t View<'t>,
    changes: &[JobChange],
    pairs: &[OldNew<Option<&'t Job<'t>>>],
) -> Vec<Vec<Sibling>> {
    let by_id: FxHashMap<JobId, _> =
        pairs.iter().zip(changes).filter_map(|(pair, change)| Some((pair.new?.id, (pair.old, change)))).collect();
    let edited = pairs.iter().zip(changes).filter(|(_, change)| shared(change).next().is_some());
    let relatives = relatives(view, &Vec::from_iter(edited.filter_map(|(pair, _)| pair.old.zip(pair.new))));
    let of_job = |(pair, change): (&OldNew<Option<&Job>>, &JobChange)| {
        let (Some(old), Some(job)) = (pair.old, pair.new) else { return Vec::new() };
        let written = LazyCell::new(|| fields::between_jobs(OldNew { old, new: job }));
        let was_unset = |path: &str| written.iter().any(|it| it.path == path && it.value.old.is_null());
        let behind = |sibling: &&Job| {
            let own = match by_id.get(&sibling.id) {
                Some((None, _)) => return None,
                Some((_, change)) => &change.fields[..],
                None => &[],
            };
            let is_fork = sibling.kind == job.kind;
            let (release, fields) =
                (sibling.release().filter(|_| is_fork), lacking(job, change, was_unset, sibling, own));
            let branch = release.map(|release| sibling.conventions.release.branch(release));
            (!fields.is_empty()).then(|| Sibling {
                name: sibling.name.to_owned(),
                kind: sibling.kind,
                release,
                branch,
                fields,
            })
        };
        let mut siblings: Vec<Sibling> = relatives.get(&job.id).into_iter().flatten().filter_map(behind).collect();
        siblings.sort_by_key(|sibling| (sibling.kind == job.kind, std::cmp::Reverse(sibling.release)));
        siblings
    };
    let mut found: Vec<Vec<Sibling>> = pairs.par_iter().zip(changes).map(of_job).collect();
    let sort = |sibling: &Sibling| (sibling.kind, sibling.release);
    let sorts = found.iter().flat_map(|siblings| FxHashSet::from_iter(siblings.iter().map(sort)));
    let times = grouped(sorts.map(|sort| (sort, ())));
    let edited =
        FxHashSet::from_iter(pairs.iter().filter_map(|pair| pair.old.and(pair.new)).map(|it| (it.kind, it.release())));
    let is_on_purpose =
        |sibling: &Sibling| times[&sort(sibling)].len() >= ON_PURPOSE && !edited.contains(&sort(sibling));
    found.iter_mut().for_each(|siblings| siblings.retain(|sibling| !is_on_purpose(sibling)));
    found
}

fn shared(change: &JobChange) -> impl Iterator<Item = &Field> {
    let is_shared = |field: &&Field| field.path.split(['.', '[']).next().is_some_and(|key| SHARED.contains(&key));
    change.fields.iter().filter(|field| field.origin == Origin::Own).filter(is_shared)
}

/// The paths of the edits to `job` that `sibling` could take and has not. `own` are the changes that it does get.
fn lacking(
    job: &Job,
    change: &JobChange,
    was_unset: impl Fn(&str) -> bool,
    sibling: &Job,
    own: &[Field],
) -> Vec<String> {
    let is_fork = sibling.kind == job.kind;
    let is_answered = |field: &Field, edit: &Edit| {
        own.iter().any(|own| own.path == field.path && own.edits.iter().any(|own| own.within == edit.within))
            && (!edit.within.is_empty() || !field.value.either(|value| value.is_list()))
    };
    // Each release has an image tag of its own, and its code has needs of its own.
    let wanted = shared(change).filter(|it| !is_fork || it.new_tag().is_none() && !it.path.contains("].resources"));
    let edits = wanted.flat_map(|field| field.edits.iter().map(move |edit| (field, edit)));
    let edits: Vec<_> = edits.filter(|(field, edit)| !edit.is_move() && !is_answered(field, edit)).collect();
    if edits.is_empty() {
        return Vec::new();
    }
    let gaps = fields::between_jobs(OldNew { old: sibling, new: job });
    let holds = |whole: &Option<String>, part: &String| whole.as_ref().is_some_and(|it| has_words(it, part));
    // One that had another value before is not meant to follow.
    let is_same = |gap: &Edit, edit: &Edit| {
        let still_has = edit.removed.as_ref().is_none_or(|removed| holds(&gap.removed, removed));
        gap.within == edit.within && still_has && edit.added.as_ref().is_none_or(|added| holds(&gap.added, added))
    };
    let is_lacking = |(field, edit): &&(&Field, &Edit)| {
        // What it replaces may be a default, which neither job spelt out.
        let edit = &Edit { removed: edit.removed.clone().filter(|_| !was_unset(&field.path)), ..Edit::clone(edit) };
        gaps.iter().any(|gap| gap.path == field.path && gap.edits.iter().any(|gap| is_same(gap, edit)))
    };
    let mut paths: Vec<String> = edits.iter().filter(is_lacking).map(|(field, _)| field.path.clone()).collect();
    paths.dedup();
    paths
}

/// Neighbouring words that differ are told as one edit.
fn has_words(whole: &str, part: &str) -> bool {
    format!(" {whole} ").contains(&format!(" {part} "))
}

/// The forks and twins of each of the `edited` jobs, which are given as they were and as they are.
fn relatives<'t>(view: &'t View<'t>, edited: &[(&Job, &'t Job<'t>)]) -> FxHashMap<JobId, Vec<&'t Job<'t>>> {
    let jobs = || view.jobs().iter().take_while(|_| !edited.is_empty());
    let cell = |job: &Job| view.generator(job.id).map(|it| &it.job.subject.cell).filter(|it| !it.family.is_empty());
    let mut relatives = grouped(jobs().filter_map(|job| Some((view.master_of(job)?.id, job))));
    let by_name = grouped(jobs().map(|job| ((twin::key(job), job.release()), job)));
    let by_cell = grouped(jobs().filter_map(|job| Some((cell(job)?, job))));
    let released = grouped(jobs().filter_map(|job| {
        let generator = view.generator(job.id)?;
        Some((apart_from(generator.released_by()?, generator), job))
    }));
    // A manifest says outright which jobs are of one cell, and a canary is meant to differ.
    let is_plain =
        |job: &Job| job.kind != JobKind::Postsubmit && view.generator(job.id).is_none_or(|it| it.job.canary.is_none());
    let by_file = grouped(jobs().filter(|job| job.kind != JobKind::Presubmit).map(|job| (job.path().as_os_str(), job)));
    for &(before, job) in edited {
        // A periodic pushes the image that a postsubmit does, so that it stays fresh, with the same command.
        let work = LazyCell::new(|| Work::of(before));
        let beside =
            by_file.get(job.path().as_os_str()).filter(|_| job.kind != JobKind::Presubmit).into_iter().flatten();
        let pushing = beside
            .filter(|it| it.kind != job.kind && it.own_repo() == job.own_repo() && work.has_line_of(&Work::of(it)));
        let of_cell = cell(job).into_iter().flat_map(|cell| &by_cell[cell]);
        let of_cell = of_cell.filter(|other| other.kind != job.kind && is_plain(other) && is_plain(job));
        let named = by_name[&(twin::key(job), job.release())].iter().filter(|other| twin::are_twins(job, other));
        let own = view.generator(job.id).filter(|own| own.released_by().is_none() && is_plain(job));
        let axes =
            own.iter().flat_map(|own| own.job.subject.cell.values.iter().map(|(axis, _)| apart_from(axis, *own)));
        let of_releases = axes.filter_map(|key| released.get(&key)).flatten();
        let known = relatives.entry(job.id).or_default();
        for &other in of_cell.chain(named).chain(pushing).chain(of_releases) {
            if known.iter().all(|known| known.id != other.id) {
                known.push(other);
            }
        }
    }
    relatives
}

/// What the generated jobs that differ only in `axis` have in common.
fn apart_from<'t>(axis: &'t str, Generator { rendered, job }: Generator<'t>) -> impl Hash + Eq {
    let cell = &job.subject.cell;
    let others = Vec::from_iter(cell.values.iter().filter(|(name, _)| &**name != axis));
    (axis, job.subject.kind, &rendered.manifest.name, &cell.family, others)
}

//! The release forks and twins that an edit to a job leaves behind.

use std::hash::Hash;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::model::{Edit, Field, JobChange, OldNew, Origin, Sibling};
use crate::base::finding::JobId;
use crate::base::sequence::grouped;
use crate::compare::{self, fields};
use crate::model::prow::{Job, JobKind, schema};
use crate::model::twin;
use crate::output::Generator;
use crate::tree::View;

/// The fields that say what a job runs, and where. Schedules, triggers and boards are each job's own.
const SHARED: [&str; 6] = ["spec", "labels", "cluster", "decorate", "decoration_config", "extra_refs"];

/// For each of `changes`, which are those of `pairs`.
pub fn left_behind<'t>(
    view: &'t View<'t>,
    changes: &[JobChange],
    pairs: &[OldNew<Option<&'t Job<'t>>>],
) -> Vec<Vec<Sibling>> {
    let by_id: FxHashMap<JobId, _> =
        pairs.iter().zip(changes).filter_map(|(pair, change)| Some((pair.new?.id, (pair.old, change)))).collect();
    let edited = pairs.iter().zip(changes).filter(|(_, change)| shared(change).next().is_some());
    let relatives = relatives(view, &Vec::from_iter(edited.filter_map(|(pair, _)| pair.new)));
    let of_job = |(pair, change): (&OldNew<Option<&Job>>, &JobChange)| {
        let Some(job) = pair.new else { return Vec::new() };
        let behind = |sibling: &&Job| {
            let own = match by_id.get(&sibling.id) {
                Some((None, _)) => return None,
                Some((_, change)) => &change.fields[..],
                None => &[],
            };
            let is_fork = sibling.kind == job.kind;
            let (release, fields) =
                (sibling.release().filter(|_| is_fork), lacking(job, change, sibling, own, is_fork));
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
    pairs.par_iter().zip(changes).map(of_job).collect()
}

fn shared(change: &JobChange) -> impl Iterator<Item = &Field> {
    let is_shared = |field: &&Field| field.path.split(['.', '[']).next().is_some_and(|key| SHARED.contains(&key));
    change.fields.iter().filter(|field| field.origin == Origin::Own).filter(is_shared)
}

/// The paths of the edits to `job` that `sibling` could take and has not. `own` are the changes that it does get.
fn lacking(job: &Job, change: &JobChange, sibling: &Job, own: &[Field], is_fork: bool) -> Vec<String> {
    let is_answered = |field: &Field, edit: &Edit| {
        own.iter().any(|own| own.path == field.path && own.edits.iter().any(|own| own.within == edit.within))
            && (!edit.within.is_empty() || !field.value.either(|value| value.is_list()))
    };
    // Each release has an image tag of its own.
    let wanted = shared(change).filter(|field| !is_fork || field.new_tag().is_none());
    let edits = wanted.flat_map(|field| field.edits.iter().map(move |edit| (field, edit)));
    let edits: Vec<_> = edits.filter(|(field, edit)| !is_answered(field, edit)).collect();
    if edits.is_empty() {
        return Vec::new();
    }
    let values =
        OldNew { old: sibling, new: job }.map(|it| compare::without_defaults(it.kind, compare::decode_job(it)));
    let gaps = fields::between("", schema::shape(job.kind.name()), values.as_ref());
    let holds = |whole: &Option<String>, part: &String| whole.as_ref().is_some_and(|it| has_words(it, part));
    // A twin that had another value before is not meant to follow. A fork is the same job, however far it has drifted.
    let is_same = |gap: &Edit, edit: &Edit| {
        let still_has = edit.removed.as_ref().is_none_or(|removed| holds(&gap.removed, removed));
        gap.within == edit.within
            && edit.added.as_ref().map_or(still_has, |added| holds(&gap.added, added) && (still_has || is_fork))
    };
    let is_lacking = |(field, edit): &&(&Field, &Edit)| {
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

/// The forks and twins of each of the `edited` jobs.
fn relatives<'t>(view: &'t View<'t>, edited: &[&'t Job<'t>]) -> FxHashMap<JobId, Vec<&'t Job<'t>>> {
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
    for &job in edited {
        let of_cell = cell(job).into_iter().flat_map(|cell| &by_cell[cell]);
        let of_cell = of_cell.filter(|other| other.kind != job.kind && is_plain(other) && is_plain(job));
        let named = by_name[&(twin::key(job), job.release())].iter().filter(|other| twin::are_twins(job, other));
        let own = view.generator(job.id).filter(|own| own.released_by().is_none() && is_plain(job));
        let axes =
            own.iter().flat_map(|own| own.job.subject.cell.values.iter().map(|(axis, _)| apart_from(axis, *own)));
        let of_releases = axes.filter_map(|key| released.get(&key)).flatten();
        let known = relatives.entry(job.id).or_default();
        for &other in of_cell.chain(named).chain(of_releases) {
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

//! How the jobs around a job do things, for a new job to do the same.

use std::path::Path;

use super::View;
use crate::model::prow::{Job, JobKind};

/// The jobs of a kind and repository in the nearest circle that has any: the file, its directory, or the tree.
pub fn around<'a>(view: &'a View<'a>, file: &Path, kind: JobKind, repo: &str) -> Vec<&'a Job<'a>> {
    let alike = view
        .jobs()
        .iter()
        .filter(|job| job.kind == kind && (repo.is_empty() || job.own_repo().as_deref() == Some(repo)));
    let (trunk, others): (Vec<&Job>, _) = alike.partition(|job| job.is_for_trunk());
    let alike = if trunk.is_empty() { others } else { trunk };
    let circles = [Some(file), file.parent(), Some(Path::new("/"))].into_iter().flatten();
    let within = |circle: &Path| Vec::from_iter(alike.iter().copied().filter(|job| job.path().starts_with(circle)));
    circles.map(within).find(|jobs| !jobs.is_empty()).unwrap_or_default()
}

/// The commonest board that `is_wanted` accepts among the jobs of a job's kind in its file, or else in its directory.
pub fn usual_board<'a>(view: &'a View<'a>, job: &Job, is_wanted: impl Fn(&str) -> bool) -> Option<&'a str> {
    [Some(job.path()), job.path().parent()].into_iter().flatten().find_map(|circle| {
        let jobs = view.jobs().iter().filter(|other| other.kind == job.kind && other.path().starts_with(circle));
        usual(jobs.flat_map(|other| view.tree.boards_of(other)).filter(|board| !board.is_empty() && is_wanted(board)))
    })
}

/// The commonest of the values; of equals, the first.
pub fn usual<T: PartialEq>(values: impl IntoIterator<Item = T>) -> Option<T> {
    let mut counts: Vec<(T, usize)> = Vec::new();
    for value in values {
        match counts.iter_mut().find(|(known, _)| *known == value) {
            Some((_, count)) => *count += 1,
            None => counts.push((value, 1)),
        }
    }
    counts.into_iter().rev().max_by_key(|(_, count)| *count).map(|(value, _)| value)
}

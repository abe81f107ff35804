//! A periodic and a presubmit that run the same tests. No field links the two, so their names must.

use super::prow::{Job, JobKind};
use crate::base::scan;

/// Words that say only when a job runs, or that it is Kubernetes'.
pub const FILLER: [&str; 9] = ["ci", "pull", "pr", "post", "periodic", "presubmit", "postsubmit", "kubernetes", "k8s"];

/// A job's name without its filler, which a periodic shares with its presubmit.
pub fn stem(name: &str) -> String {
    let kept: Vec<&str> = scan::split(name, b'-').filter(|word| !FILLER.contains(word)).collect();
    if kept.is_empty() { name.to_owned() } else { kept.join("-") }
}

/// What twins have in common. Only a periodic says `-master`.
pub fn key(job: &Job) -> String {
    let name = job.name.strip_suffix(job.conventions.trunk()).and_then(|name| name.strip_suffix('-'));
    stem(name.unwrap_or(job.name))
}

/// Of two jobs with one [`key`]. Names as short as `build` recur in unrelated repositories.
pub fn are_twins(a: &Job, b: &Job) -> bool {
    let shares_repo = || a.refs().any(|own| b.refs().any(|other| (own.org, own.repo) == (other.org, other.repo)));
    (a.kind.min(b.kind), a.kind.max(b.kind)) == (JobKind::Periodic, JobKind::Presubmit)
        && (a.path() == b.path() || [a, b].iter().any(|job| job.refs().next().is_none()) || shares_repo())
}

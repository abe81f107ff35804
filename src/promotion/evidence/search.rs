//! Picks the builds that may have started in the window, without reading the others.

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};

use super::build::{Build, SNOWFLAKE_EPOCH, Storage};
use super::run::Files;
use super::store::{Depth, Object, Store};
use super::subject::Subject;
use super::window::Window;
use crate::model::prow::JobKind;

/// How long before its run starts an id may be issued.
const MARGIN: SignedDuration = SignedDuration::from_hours(6);

/// What `find` gives for the job's directory, in the order of their ids. A job that no config describes is of the
/// kind whose place in the bucket holds runs.
pub fn of_job(
    store: &dyn Store,
    subject: &Subject,
    find: impl Fn(JobKind, &Object) -> Result<Vec<Build>>,
) -> Result<(JobKind, Vec<Build>)> {
    let kinds = match subject.kind {
        Some(kind) => vec![kind],
        None if subject.name.starts_with("pull-") => vec![JobKind::Presubmit, JobKind::Periodic],
        None => vec![JobKind::Periodic, JobKind::Presubmit],
    };
    for &kind in &kinds {
        for place in subject.places(store.top(), kind) {
            let mut builds = Vec::new();
            for name in subject.names() {
                builds.extend(find(kind, &place.join(name))?);
            }
            if !builds.is_empty() {
                builds.sort_by_key(|build| build.id);
                return Ok((kind, builds));
            }
        }
    }
    Ok((kinds[0], Vec::new()))
}

/// `job` is the directory that bears the job's name.
pub fn near(store: &dyn Store, kind: JobKind, job: &Object, window: Window) -> Result<Vec<Build>> {
    let earliest = window.start.checked_sub(MARGIN)?;
    let lowest = u64::try_from(earliest.as_millisecond() - SNOWFLAKE_EPOCH).unwrap_or(0).saturating_mul(1 << 22);
    let recent = list(store, kind, job, &lowest.to_string())?;
    let has_counters = recent.iter().any(|build| build.issued().is_none());
    let is_near = |build: &Build| build.issued().is_some_and(|issued| (earliest..window.end).contains(&issued));
    let mut builds: Vec<Build> = recent.into_iter().filter(is_near).collect();
    // A counter says nothing of the time, and its ids are listed out of order.
    if has_counters || builds.is_empty() {
        let mut others = list(store, kind, job, "")?;
        others.retain(|build| builds.is_empty() || build.issued().is_none());
        let first = bisect(store, &others, |started| started.is_some_and(|started| started < earliest))?;
        let others = &others[first..];
        let count =
            bisect(store, others, |started| started.is_none_or(|started| started.duration_since(window.end) < MARGIN))?;
        builds.extend_from_slice(&others[..count]);
    }
    Ok(builds)
}

/// In the order of their ids.
pub fn list(store: &dyn Store, kind: JobKind, directory: &Object, from: &str) -> Result<Vec<Build>> {
    let is_linked = kind == JobKind::Presubmit;
    let mut builds = Vec::new();
    for listed in store.list(directory, Depth::ChildrenFrom(from))? {
        let digits = if is_linked { listed.name.strip_suffix(".txt") } else { Some(listed.name.as_str()) };
        let object = directory.join(&listed.name);
        let id = digits.and_then(|digits| digits.parse().ok());
        let storage = if is_linked { Storage::Link(object, listed.link) } else { Storage::Directory(object) };
        builds.extend(id.map(|id| Build { id, storage }));
    }
    builds.sort_by_key(|build| build.id);
    builds.dedup_by_key(|build| build.id);
    Ok(builds)
}

/// How many builds, from the first, have a start time that `is_before` accepts.
fn bisect(store: &dyn Store, builds: &[Build], is_before: impl Fn(Option<Timestamp>) -> bool) -> Result<usize> {
    let (mut low, mut high) = (0, builds.len());
    while low < high {
        let middle = low.midpoint(high);
        let started = Files::read(store, &builds[middle])?.and_then(|files| files.start);
        if is_before(started) { low = middle + 1 } else { high = middle }
    }
    Ok(low)
}

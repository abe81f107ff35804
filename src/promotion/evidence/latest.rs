//! The JUnit of a job's latest run, however long ago that was.

use anyhow::{Result, bail};

use super::junit::Junit;
use super::run::Files;
use super::search;
use super::store::Store;
use super::subject::Subject;
use crate::base::limits::HTTP_REPLY_BYTES;
use crate::model::prow::JobKind;

/// A run that is still going, or whose cluster did not come up, leaves no report.
const RUNS_TRIED: usize = 20;

/// What `read` makes of the newest file that it takes.
pub fn junit<T>(store: &dyn Store, subject: &Subject, read: impl Fn(String) -> Option<T>) -> Result<T> {
    let (kind, builds) = search::of_job(store, subject, |kind, job| search::list(store, kind, job, ""))?;
    let junit = Junit::new(store);
    for build in builds.iter().rev().take(RUNS_TRIED) {
        let Some(files) = Files::read(store, build)? else { continue };
        let target = if kind == JobKind::Periodic { None } else { files.target(store, &subject.scope)? };
        if target.is_none_or(|target| subject.scope.holds(&target)) {
            for name in junit.files(&files.directory)? {
                if let Some(found) = read(junit.head(&files.directory.join(&name), HTTP_REPLY_BYTES)?.0) {
                    return Ok(found);
                }
            }
        }
    }
    match builds.len().min(RUNS_TRIED) {
        0 => bail!("it is no file, and no job of that name has a run"),
        tried => bail!("none of its last {tried} runs left a whole report of Ginkgo's; name a job that runs the suite"),
    }
}

//! When a job was removed.

use jiff::civil::Date;

use super::Since;
use super::trail::Key;
use crate::base::source::git::Blob;
use crate::model::prow::Job;
use crate::syntax::yaml::Document;
use crate::tree::Commit;

/// The day on which a job of an earlier commit left its file. `None` if `commit` still has it there.
pub fn removed_on(commit: &Commit, job: &Job) -> Option<Date> {
    let namesakes = |file: &Document| {
        Key::index(file).keys().filter(|key| (key.kind, key.repo, key.name) == (job.kind, job.repo, job.name)).count()
    };
    let holds_job = |blob: &Option<Blob>| {
        let file = commit.repository.version(job.path(), blob.as_ref());
        file.map(|file| namesakes(&Document::parse(file)) >= namesakes(job.node.document()))
    };
    let mut is_still_there = false;
    let since = Since::search(commit, &[job.path().to_owned()], None, |changes| {
        let Some(change) = changes.first() else { return Ok(false) };
        is_still_there = holds_job(&change.after)?;
        Ok(is_still_there || holds_job(&change.before)?)
    });
    match since {
        Since::Exactly(day) if !is_still_there => Some(day),
        _ => None,
    }
}

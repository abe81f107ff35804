//! What the reader is working on: where their branch began, and which files it changes.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use crate::base::source::git::Repository;
use crate::lint::Changed;
use crate::tree::Commit;

/// What a branch most likely started from, a fork's upstream first.
const TRUNKS: [&str; 8] = [
    "upstream/master",
    "upstream/main",
    "origin/master",
    "origin/main",
    "upstream/HEAD",
    "origin/HEAD",
    "master",
    "main",
];

/// The trunk that HEAD left most recently, or else HEAD. `None` where there is no commit.
pub fn natural_base(directory: &Path) -> Result<Option<&'static str>> {
    let Some(Commit { repository, .. }) = Commit::head(directory)? else { return Ok(None) };
    let mut nearest = None;
    for (trunk, tip) in repository.other_branches(&TRUNKS)? {
        let Some(fork) = repository.merge_base(&tip, "HEAD")? else { continue };
        match &nearest {
            Some((_, known)) if repository.is_ancestor(&fork, known)? => {}
            _ => nearest = Some((trunk, fork)),
        }
    }
    Ok(Some(nearest.map_or("HEAD", |(trunk, _)| trunk)))
}

/// Since the natural base. This only orders the findings, so git may fail.
pub fn changed_files(directory: &Path) -> Option<Changed> {
    let repository = Repository::containing(directory)?;
    let base = natural_base(directory).ok()?.unwrap_or("HEAD");
    let mut files: BTreeSet<_> = repository.uncommitted().ok()?;
    files.extend(repository.untracked().ok()?);
    files.extend(repository.changed_on_branch(base).unwrap_or_default());
    Some(Changed { base, files })
}

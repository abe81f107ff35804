//! What the reader is working on: where their branch began, and which files it changes.

use std::path::Path;

use anyhow::Result;

use crate::base::source::git::Repository;
use crate::compare::OldNew;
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

/// The trunk that HEAD left most recently, or else HEAD itself.
pub struct Trunk {
    pub name: &'static str,
    /// Where HEAD left it, and its tip.
    pub span: OldNew<Commit>,
    is_at_head: bool,
}

impl Trunk {
    /// `None` where there is no commit.
    pub fn of(directory: &Path) -> Result<Option<Self>> {
        let Some(Commit { repository, id: head }) = Commit::head(directory)? else { return Ok(None) };
        let mut nearest = None;
        for (name, tip) in repository.other_branches(&TRUNKS)? {
            let fork = match &nearest {
                Some((_, _, known)) if *known == tip => continue,
                _ if tip == head => Some(head.clone()),
                _ => repository.merge_base(&tip, "HEAD")?,
            };
            match (fork, &nearest) {
                (Some(fork), Some((_, known, _))) if repository.is_ancestor(&fork, known)? => {}
                (Some(fork), _) => nearest = Some((name, fork, tip)),
                (None, _) => {}
            }
        }
        let (name, old, new) = nearest.unwrap_or_else(|| ("HEAD", head.clone(), head.clone()));
        let (is_at_head, commit) = (old == head, |id| Commit { repository: repository.clone(), id });
        Ok(Some(Self { name, span: OldNew { old, new }.map(commit), is_at_head }))
    }
}

/// Since HEAD left its trunk. This only orders the findings, so git may fail.
pub fn changed_files(directory: &Path) -> Option<Changed> {
    let repository = Repository::containing(directory)?;
    let (mut files, trunk) = (repository.uncommitted_or_untracked().ok()?, Trunk::of(directory).ok()?);
    if let Some(Trunk { span, is_at_head: false, .. }) = &trunk {
        files.extend(repository.changed_between(&span.old.id, &repository.commit("HEAD").ok()?).ok()?);
    }
    Some(Changed { base: trunk.map_or("HEAD", |it| it.name), files })
}

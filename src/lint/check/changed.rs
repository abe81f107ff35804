//! What the reader is working on: where their branch began, and which files it changes.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::compare::OldNew;
use crate::tree::{Commit, State};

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
        let commit = |id| Commit { repository: repository.clone(), id };
        Ok(Some(Self { name, span: OldNew { old, new }.map(commit) }))
    }
}

/// Which of some files differ between two states. This only orders the findings.
pub fn changed_among<'p>(
    paths: impl Iterator<Item = &'p Path>,
    OldNew { old, new }: OldNew<&State>,
) -> BTreeSet<PathBuf> {
    let differs = |path: &&Path| {
        let [old, new] = [old, new].map(|state| state.source.read(path).ok());
        old.as_ref().map(|file| &file.text) != new.as_ref().map(|file| &file.text)
    };
    let suspects = BTreeSet::from_iter(paths.filter(|path| !old.source.is_as_on_disk(path)));
    suspects.into_iter().filter(differs).map(Path::to_owned).collect()
}

//! Old versions of a manifest.

use std::path::Path;

use super::{Gap, Since};
use crate::base::source::git::{Blob, FileChange};
use crate::generate::manifest::{Entry, Manifest};
use crate::tree::Commit;

/// When a ledger entry was merged, for a manifest whose output is not kept in its repository.
/// Without an entry, all that is certain is that the job was there after the manifest's last change.
pub fn entry_merged(commit: &Commit, manifest: &Path, entry: Option<&Entry>) -> Since {
    Since::search(commit, &[manifest.to_owned()], None, |changes| {
        let Some((entry, before)) = entry.zip(before(changes)) else { return Ok(true) };
        let older = Manifest::parse(commit.repository.version(manifest, Some(before))?);
        Ok(older.is_ok_and(|older| !older.ledger.entries.iter().any(|other| other.is_same(entry))))
    })
}

/// The latest version before `commit`'s own that is a manifest, if there ever was one.
pub fn last_sound(commit: &Commit, manifest: &Path) -> Result<Option<Manifest>, Gap> {
    let mut sound = None;
    let since = Since::search(commit, &[manifest.to_owned()], None, |changes| {
        let Some(before) = before(changes) else { return Ok(true) };
        sound = Manifest::parse(commit.repository.version(manifest, Some(before))?).ok();
        Ok(sound.is_some())
    });
    if let Since::Unknown { gap, .. } = since { Err(gap) } else { Ok(sound) }
}

fn before(changes: &[FileChange]) -> Option<&Blob> {
    changes.first()?.before.as_ref()
}

//! Old versions of a manifest.

use std::path::Path;

use super::{Gap, Since};
use crate::generate::manifest::{Entry, Manifest};
use crate::settings::utc_date;
use crate::tree::Commit;

/// When a ledger entry was merged, for a manifest whose output is not kept in its repository.
/// Without an entry, all that is certain is that the job was there after the manifest's last change.
pub fn entry_merged(Commit { repository, id }: &Commit, manifest: &Path, entry: Option<&Entry>) -> Since {
    let mut at_least = None;
    for commit in repository.log(id, &[manifest.to_owned()]).into_iter().flatten() {
        let day = utc_date(commit.merged);
        at_least = Some(day);
        if repository.is_cut_at(&commit) {
            return Since::Unknown { gap: Gap::Shallow, at_least };
        }
        let Some(entry) = entry else { return Since::Exactly(day) };
        let before = commit.changes.first().and_then(|change| change.before.as_ref());
        let Ok(file) = repository.version(manifest, before) else { break };
        let lacks_entry = |old: Manifest| !old.ledger.entries.iter().any(|other| other.is_same(entry));
        if before.is_none() || Manifest::parse(file).is_ok_and(lacks_entry) {
            return Since::Exactly(day);
        }
    }
    Since::Unknown { gap: Gap::MissingObject, at_least }
}

/// The latest version before `commit`'s own that is a manifest, if there ever was one.
pub fn last_sound(Commit { repository, id }: &Commit, manifest: &Path) -> Result<Option<Manifest>, Gap> {
    for commit in repository.log(id, &[manifest.to_owned()]).into_iter().flatten() {
        if repository.is_cut_at(&commit) {
            return Err(Gap::Shallow);
        }
        let Some(before) = commit.changes.first().and_then(|change| change.before.as_ref()) else { return Ok(None) };
        if let Ok(sound) = Manifest::parse(repository.version(manifest, Some(before)).map_err(|_| Gap::MissingObject)?)
        {
            return Ok(Some(sound));
        }
    }
    Err(Gap::MissingObject)
}

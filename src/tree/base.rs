//! The commit that a change is compared with.

use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::Commit;
use crate::base::source::Here;
use crate::base::source::git::Repository;
use crate::compare::OldNew;

impl Commit {
    /// `None` outside a repository, or where the clone lacks `revision`. The error is git's own.
    pub fn find(revision: &str, path: &Path) -> Result<Option<Self>> {
        let Some(repository) = Repository::containing(path) else { return Ok(None) };
        Ok(repository.find(revision)?.map(|id| Self { repository, id }))
    }

    pub fn head(path: &Path) -> Result<Option<Self>> {
        Self::find("HEAD", path)
    }

    pub fn named(revision: &str, path: &Path, here: &Here) -> Result<Self> {
        let repository = Repository::required_for(path, "`--base`", here)?;
        Ok(Self { id: repository.commit(revision)?, repository })
    }

    /// Where the work in the checkout at `path` started from `revision`. A note says what falls short of that.
    pub fn base(revision: &str, path: &Path, here: &Here, notes: &mut Vec<String>) -> Result<Self> {
        Self::start_of("HEAD", revision, path, here, notes)
    }

    /// Where the work in `head` started from `revision`, and `head` itself.
    pub fn range(revision: &str, head: &str, here: &Here, notes: &mut Vec<String>) -> Result<OldNew<Self>> {
        let new = Self::named(head, here.path(), here)?;
        let old = Self::start_of(head, revision, here.path(), here, notes)?;
        ensure!(
            old.id != new.id || new.repository.commit(revision)? == new.id,
            "`{revision}` already holds `{head}`, so nothing would be compared; \
             to review a merged change, give its merge as `--base MERGE^ --head MERGE`"
        );
        Ok(OldNew { old, new })
    }

    fn start_of(head: &str, revision: &str, path: &Path, here: &Here, notes: &mut Vec<String>) -> Result<Self> {
        let named = Self::named(revision, path, here)?;
        match named.repository.merge_base(&named.id, head)? {
            Some(id) => return Ok(Self { id, ..named }),
            None if named.repository.is_shallow() => notes.push(format!(
                "this shallow clone holds no merge base, so the change is compared with {} itself; \
                 fetch more history with `git fetch --unshallow`",
                named.id
            )),
            None => bail!("`{revision}` and {head} share no history; name the branch that the change will merge into"),
        }
        Ok(named)
    }
}

//! The record of a write to several files, by which the next run finishes one that was killed.
//!
//! It lies in a locked directory, from when every new text is on disk until the last file is in place.

use std::ffi::OsString;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::{Here, paths};
use crate::base::limits;

const RECORD: &str = ".jobgen-pending";
/// Marks a file that is not in place yet. It does not end in `.yaml`, so Prow never reads it.
pub(super) const UNFINISHED: &str = ".jobgen-unfinished";

#[derive(Serialize, Deserialize)]
pub(super) struct Intent {
    /// What the run was asked to do.
    pub purpose: String,
    pub steps: Vec<Step>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Step {
    /// From the directory of the record.
    path: OsString,
    /// The name of the file beside it that takes its place. With none, it is removed.
    staged: Option<OsString>,
    /// A digest of what it held before, if it was there.
    old: Option<u64>,
}

fn read(path: &Path) -> Option<Vec<u8>> {
    let file = File::open(Some(path).filter(|it| it.is_file())?).ok()?;
    limits::read_within(file, 0, limits::RENDERED_BYTES).ok()
}

fn digest(path: &Path) -> Option<u64> {
    let mut hasher = DefaultHasher::new();
    hasher.write(&read(path)?);
    Some(hasher.finish())
}

impl Step {
    pub fn new(directory: &Path, path: &Path, staged: Option<&Path>) -> Self {
        let (inside, staged) = (path.strip_prefix(directory).unwrap_or(path), staged.and_then(Path::file_name));
        Self { path: inside.into(), staged: staged.map(Into::into), old: digest(path) }
    }

    fn paths(&self, directory: &Path) -> (PathBuf, Option<PathBuf>) {
        let path = directory.join(&self.path);
        let staged = self.staged.as_ref().map(|name| path.with_file_name(name));
        (path, staged)
    }

    /// A record may have come with a pull request, so it has no say outside its directory.
    fn is_confined(&self, directory: &Path) -> bool {
        let (path, staged) = self.paths(directory);
        let mut real = staged.iter().chain([&path]).map(|it| paths::resolve(it));
        real.all(|it| it.starts_with(directory) && !paths::is_in_git_directory(&it))
            && staged.iter().all(|it| paths::file_name(it).ends_with(UNFINISHED))
    }
}

impl Intent {
    pub fn record(&self, directory: &Path) -> io::Result<()> {
        let mut file = File::create_new(directory.join(RECORD))?;
        file.write_all(&serde_json::to_vec(self)?)?;
        file.sync_all()
    }

    pub fn forget(directory: &Path) {
        let _ = fs::remove_file(directory.join(RECORD));
    }

    /// Finishes what a record in `directory` describes, and returns its purpose. A record that is cut short is dropped,
    /// since no file was changed before it was whole. So is one whose changes the user has taken back.
    pub fn finish(directory: &Path, here: &Here) -> Result<Option<String>> {
        let record = directory.join(RECORD);
        let intent = read(&record).and_then(|bytes| serde_json::from_slice::<Self>(&bytes).ok());
        let Some(Self { purpose, steps }) = intent.filter(|it| it.steps.iter().all(|it| it.is_confined(directory)))
        else {
            Self::forget(directory);
            return Ok(None);
        };
        // Steps are taken in order, and each write uses up its staged file.
        let last_done = steps.iter().rposition(|step| step.paths(directory).1.is_some_and(|it| !it.exists()));
        let (done, left) = steps.split_at(last_done.map_or(0, |last| last + 1));
        let is_taken_back = !done.is_empty() && done.iter().all(|step| digest(&step.paths(directory).0) == step.old);
        let is_edited = |step: &&Step| digest(&step.paths(directory).0).is_some_and(|now| Some(now) != step.old);
        let edited = left.iter().find(is_edited).map(|step| here.shown(&step.paths(directory).0));
        let is_dropped = is_taken_back || edited.is_some() && done.is_empty();
        ensure!(
            edited.is_none() || is_dropped,
            "an earlier run was killed half way, and `{}` has changed since. Undo that change and run jobgen again; \
             or delete `{}`, and make the rest of that run's changes by hand",
            edited.unwrap_or_default(),
            here.shown(&record)
        );
        for (path, staged) in left.iter().map(|step| step.paths(directory)) {
            match staged {
                Some(staged) if is_dropped => fs::remove_file(staged)?,
                None if is_dropped || !path.exists() => {}
                staged => put_in_place(&path, staged.as_deref())?,
            }
        }
        Self::forget(directory);
        Ok((!is_dropped).then_some(purpose))
    }
}

pub(super) fn put_in_place(path: &Path, staged: Option<&Path>) -> io::Result<()> {
    staged.map_or_else(|| fs::remove_file(path), |staged| fs::rename(staged, path))
}

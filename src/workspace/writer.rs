//! Changes files: all of them, or none.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::journal::Journal;
use super::{Action, Snapshot};
use crate::base::source::write::{Batch, Locks, confine};
use crate::base::source::{Here, SourceFile, paths};
use crate::base::words::printable;
use crate::generate::render::header;

/// Held from before anything is read until it is written, so that two runs at once lose nothing.
pub struct Writer {
    here: Here,
    pub locks: Locks,
}

impl Writer {
    pub fn for_file(path: &Path, here: &Here) -> Self {
        let mut writer = Self { here: here.clone(), locks: Locks::new(here) };
        // One lock serves a whole checkout, since its manifests share the presubmit fixture.
        writer.lock(paths::git_root(path).or(path.parent()).unwrap_or(path));
        writer
    }

    pub fn lock(&mut self, directory: &Path) {
        self.locks.take(directory);
    }

    /// Writes a file that must not exist yet.
    pub fn create(path: &Path, text: &str, here: &Here) -> Result<()> {
        let directory = path.parent().unwrap_or(path);
        std::fs::create_dir_all(directory).with_context(|| format!("cannot create `{}`", here.shown(directory)))?;
        let writer = Self::for_file(path, here);
        ensure!(path.symlink_metadata().is_err(), "`{}` exists already, and is left as it is", here.shown(path));
        let mut batch = writer.locks.batch()?;
        batch.write(path, text)?;
        batch.commit()
    }

    /// Writes each file, provided that it still holds the text that is given with it. A missing one holds none.
    /// None may leave one of `roots` through a link.
    pub fn replace<'f>(&self, files: impl Iterator<Item = (&'f str, &'f SourceFile)>, roots: &[PathBuf]) -> Result<()> {
        let (mut batch, mut written) = (self.locks.batch()?, Vec::new());
        for (before, file) in files {
            roots
                .iter()
                .filter(|root| file.path.starts_with(root))
                .try_for_each(|root| confine(&file.path, root, &self.here))?;
            let stored = std::fs::read_to_string(&file.path).unwrap_or_default();
            ensure!(
                stored.trim_start_matches('\u{feff}') == before,
                "`{}` changed while jobgen ran, so no file was written; run the command again",
                self.here.shown(&file.path)
            );
            batch.write(&file.path, &file.encode(&file.text))?;
            written.push(file);
        }
        commit(batch, written)
    }

    /// Writes `edited`, and then what the snapshot's manifests render.
    /// Returns a warning for each file that held uncommitted edits, of which it keeps a copy.
    pub fn write(&self, edited: &[&SourceFile], snapshot: &Snapshot) -> Result<String> {
        let mut batch = self.locks.batch()?;
        edited.iter().try_for_each(|file| batch.write(&file.path, &file.encode(&file.text)))?;
        snapshot.manifests.iter().for_each(|rendered| batch.sweep_beside(&rendered.manifest.file.path));
        let changes = || snapshot.manifests.iter().flat_map(|rendered| &rendered.changes);
        changes().try_for_each(|change| confine(&change.path, snapshot.files.layout.top(), &self.here))?;
        for change in changes() {
            batch.sweep_beside(&change.path);
            match &change.after {
                _ if change.action == Action::Unchanged => {}
                Some(file) => batch.write(&change.path, &file.encode(&file.text))?,
                None => batch.remove(&change.path),
            }
        }
        let warnings = snapshot.uncommitted_edits().into_iter().map(|(file, lost)| self.keep(file, &lost));
        let finished = self.locks.finished()?.into_iter().map(|it| Ok(format!("finished an interrupted {it}\n")));
        let warnings = finished.chain(warnings).collect::<Result<String>>()?;
        let changed = changes().filter(|change| change.action != Action::Unchanged);
        commit(batch, changed.filter_map(|change| change.after.as_deref()).collect()).map(|()| warnings)
    }

    fn keep(&self, file: &SourceFile, lost: &str) -> Result<String> {
        let journal = Journal::around(&file.path).context("cannot find git's directory")?;
        let [path, copy] = [&file.path, &journal.keep(file, &self.here)?].map(|it| printable(&self.here.shown(it)));
        Ok(format!(
            "warning: this undid uncommitted edits to {path}: {}\n  \
             help: to keep them, copy {copy} back and run `jobgen import --update`\n",
            printable(lost)
        ))
    }
}

/// The journal comes first, so that a run which is cut short leaves no file that it does not know.
fn commit(batch: Batch, mut files: Vec<&SourceFile>) -> Result<()> {
    files.retain(|file| header::owner(&file.text).is_some());
    files.first().and_then(|file| Journal::around(&file.path)).inspect(|journal| journal.record(&files));
    batch.commit()
}

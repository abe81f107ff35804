//! Changes files: all of them, or none.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::record::Record;
use super::{Action, Change, Rendered};
use crate::base::finding::{Finding, Refusable};
use crate::base::source::write::{Batch, Locks, confine};
use crate::base::source::{Here, Location, SourceFile, paths};
use crate::generate::manifest::rules;
use crate::generate::render::header;
use crate::model::prow::fixture;

/// Who writes a file, if it says that another generator does. The presubmit fixture is no such file, since jobgen makes
/// the very bytes that its generator would.
pub fn other_generator(file: &SourceFile) -> Option<String> {
    header::other_generator(&file.text).filter(|_| paths::is_yaml(&file.path) && !fixture::is_one(&file.text))
}

/// Held from before anything is read until it is written, so that two runs at once lose nothing.
pub struct Writer {
    here: Here,
    pub locks: Locks,
}

impl Writer {
    pub fn for_file(path: &Path, here: &Here) -> Self {
        let mut writer = Self { here: here.clone(), locks: Locks::new(here) };
        writer.lock_around(path);
        writer
    }

    /// One lock serves a whole checkout, since its manifests share the presubmit fixture.
    fn lock_around(&mut self, file: &Path) {
        self.lock(paths::git_root(file).or(file.parent()).unwrap_or(file));
    }

    pub fn lock(&mut self, directory: &Path) {
        self.locks.take(directory);
    }

    /// Writes a file that must not exist yet.
    pub fn create(mut self, path: &Path, text: &str) -> Result<()> {
        let (directory, here) = (path.parent().unwrap_or(path), self.here.clone());
        std::fs::create_dir_all(directory).with_context(|| format!("cannot create `{}`", here.shown(directory)))?;
        self.lock_around(path);
        ensure!(path.symlink_metadata().is_err(), "`{}` exists already, and is left as it is", here.shown(path));
        let mut batch = self.locks.batch()?;
        batch.write(path, text)?;
        batch.commit()
    }

    /// A refusal for each of `edits` that a generator would undo: another one, or a manifest that is not among `manifests`.
    /// [`write`](Self::write) asks this, and so can a command before it gets that far.
    pub fn refusals(edits: &[Change], manifests: &[&Rendered]) -> Vec<Finding> {
        let refusal = |change: &Change| {
            let file = change.before.as_ref()?;
            let (how, help) = match header::owner(&file.text) {
                Some(owner) if manifests.iter().any(|it| it.manifest.name == owner) => return None,
                Some(owner) => (format!("from the manifest `{owner}`"), "name that with `--config`"),
                None => (format!("by {}", other_generator(file)?), "make the change in that generator's input"),
            };
            let message = format!("`{}` is generated {how}", paths::file_name(&file.path));
            Some(Finding::error(rules::OUTPUT_PATH, Location::of_line(file, 1), message, help))
        };
        edits.iter().filter_map(refusal).collect()
    }

    /// Writes `edits` to hand-written files, and then what the manifests render.
    ///
    /// Refuses if that would lose somebody's work. With `force`, or where nothing tells work from an earlier
    /// rendering, it keeps a copy instead, and returns a line that says where.
    pub fn write(&self, edits: &[Change], manifests: &[&Rendered], force: bool) -> Refusable<String> {
        let (mut refusals, mut copies) = (Self::refusals(edits, manifests), Vec::new());
        for rendered in manifests {
            let at_stake: BTreeSet<PathBuf> = match rendered.work_at_stake() {
                Err(_) if force => rendered.own_changes().map(|change| change.path.clone()).collect(),
                Ok(work) if force || work.is_empty() || rendered.known()?.is_blind() => {
                    work.iter().map(|finding| finding.at.path().to_owned()).collect()
                }
                work => {
                    refusals.extend(work?);
                    continue;
                }
            };
            let replaced =
                rendered.own_changes().filter(|it| it.action != Action::Unchanged && at_stake.contains(&it.path));
            copies.extend(replaced.filter_map(|change| Some((rendered, change.before.as_ref()?))));
        }
        if !refusals.is_empty() {
            return Ok(Err(refusals));
        }

        let mut batch = self.locks.batch()?;
        for change in edits {
            let stored = std::fs::read_to_string(&change.path).unwrap_or_default();
            ensure!(
                stored.trim_start_matches('\u{feff}') == change.before.as_ref().map_or("", |file| &file.text),
                "`{}` changed while jobgen ran, so no file was written; run the command again",
                self.here.shown(&change.path)
            );
            let roots = self.locks.directories().filter(|root| change.path.starts_with(root));
            self.stage(&mut batch, change, roots)?;
        }
        for rendered in manifests {
            batch.sweep_beside(&rendered.manifest.file.path);
            let root = [rendered.destination.layout.top()];
            rendered.changes.iter().try_for_each(|change| self.stage(&mut batch, change, root.into_iter()))?;
        }
        let record = |it: &Rendered| Record::read(it.destination.layout.top(), &it.manifest.name);
        let mut notes: String =
            self.locks.finished()?.iter().map(|it| format!("finished an interrupted {it}\n")).collect();
        for (rendered, file) in copies {
            let [path, copy] = [&file.path, &record(rendered).keep(file, &self.here)?].map(|it| self.here.shown(it));
            let why = if force { "" } else { ", since nothing here tells whether it was edited by hand" };
            notes += &format!("kept the old {path} as {copy}{why}\n");
        }
        batch.commit()?;
        for rendered in manifests {
            record(rendered).save(rendered.own_changes().map(|it| (&*it.path, it.after.as_deref())), &self.here);
        }
        Ok(Ok(notes))
    }

    /// No file may leave one of `roots` through a link.
    fn stage<'r>(&self, batch: &mut Batch, change: &Change, mut roots: impl Iterator<Item = &'r Path>) -> Result<()> {
        roots.try_for_each(|root| confine(&change.path, root, &self.here))?;
        batch.sweep_beside(&change.path);
        match &change.after {
            _ if change.action == Action::Unchanged => {}
            Some(file) => batch.write(&change.path, &file.encode(&file.text))?,
            None => batch.remove(&change.path),
        }
        Ok(())
    }
}

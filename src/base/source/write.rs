//! Writing files: all of them or none, whatever interrupts.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use rustc_hash::FxHashSet;
use tempfile::TempPath;

use super::intent::{self, Intent, Step, UNFINISHED};
use super::{Here, paths};

/// Keeps other jobgen processes out of some directories until dropped. The directories themselves are locked,
/// so a killed process leaves no lock behind.
pub struct Locks {
    here: Here,
    held: Vec<(PathBuf, Option<File>)>,
    /// What this run is asked to do, for the next one to know if this one is killed.
    pub purpose: String,
    /// The purposes of the killed runs that were finished on taking a lock, or why one could not be.
    finished: Vec<Result<String, String>>,
}

impl Locks {
    pub fn new(here: &Here) -> Self {
        Self { here: here.clone(), held: Vec::new(), purpose: "run".to_owned(), finished: Vec::new() }
    }

    pub fn take(&mut self, directory: &Path) {
        let directory = paths::resolve(directory);
        if self.held.iter().all(|(held, _)| *held != directory) {
            // Where directories cannot be locked, atomic renames still keep each file whole.
            let lock = File::open(&directory).ok().filter(|directory| directory.lock().is_ok());
            self.finished.extend(Intent::finish(&directory, &self.here).map_err(|it| format!("{it:#}")).transpose());
            self.held.push((directory, lock));
        }
    }

    pub fn finished(&self) -> Result<Vec<String>> {
        self.finished.iter().cloned().collect::<Result<_, _>>().map_err(anyhow::Error::msg)
    }

    pub fn directories(&self) -> impl Iterator<Item = &Path> {
        self.held.iter().map(|(directory, _)| &**directory)
    }

    pub fn batch(&self) -> Result<Batch<'_>> {
        self.finished().map(|_| Batch { locks: self, steps: Vec::new(), swept: FxHashSet::default() })
    }
}

/// Fails if a link on the way to `path` leads out of `root`.
pub fn confine(path: &Path, root: &Path, here: &Here) -> Result<()> {
    let broken_link = |part: &Path| part.is_symlink() && !part.exists();
    let real = paths::resolve(path);
    if !real.starts_with(paths::resolve(root)) || paths::is_in_git_directory(&real) || path.ancestors().any(broken_link)
    {
        let [path, root] = [path, root].map(|path| here.shown(path));
        bail!("`{path}` leads out of `{root}` through a link; replace the link with a real directory or file");
    }
    Ok(())
}

/// Files written beside their destinations. None takes effect until all are on disk.
pub struct Batch<'a> {
    locks: &'a Locks,
    /// Each destination, with the file that takes its place unless it is removed.
    steps: Vec<(PathBuf, Option<TempPath>)>,
    swept: FxHashSet<PathBuf>,
}

/// `path` with the links in its directories resolved, and its own name as it is spelt.
fn in_real_directory(path: &Path) -> PathBuf {
    paths::resolve(path.parent().unwrap_or(path)).join(path.file_name().unwrap_or_default())
}

impl Batch<'_> {
    pub fn write(&mut self, path: &Path, text: &str) -> Result<()> {
        // Through a link, the file that it names is replaced and the link stays.
        let destination = if path.is_symlink() { paths::resolve(path) } else { in_real_directory(path) };
        self.sweep_beside(&destination);
        let staged = stage(&destination, text).with_context(|| self.unchanged(path))?;
        self.steps.push((destination, Some(staged)));
        Ok(())
    }

    /// Removals come first: where case is ignored, one may name a file that is also written.
    pub fn remove(&mut self, path: &Path) {
        self.steps.insert(0, (in_real_directory(path), None));
    }

    fn unchanged(&self, path: &Path) -> String {
        format!("cannot write `{}`; no file was changed", self.locks.here.shown(path))
    }

    /// Removes what a process that was killed before its record left in the directory of `path`.
    pub fn sweep_beside(&mut self, path: &Path) {
        let unswept =
            paths::resolve(path).parent().map(Path::to_owned).filter(|directory| self.swept.insert(directory.clone()));
        let entries = unswept.into_iter().flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
        entries
            .filter(|path| paths::file_name(path).ends_with(UNFINISHED))
            .for_each(|path| drop(fs::remove_file(path)));
    }

    /// Records what is to be done, and does it. From the record on, a run that stops is finished by the next.
    pub fn commit(mut self) -> Result<()> {
        let Locks { here, held, purpose, .. } = self.locks;
        let directories = || held.iter().map(|(directory, _)| directory);
        for directory in directories().filter(|_| self.steps.len() > 1) {
            let own =
                self.steps.iter().filter(|(path, _)| directories().find(|it| path.starts_with(it)) == Some(directory));
            let steps: Vec<_> = own.map(|(path, staged)| Step::new(directory, path, staged.as_deref())).collect();
            if !steps.is_empty()
                && let Err(error) = (Intent { purpose: purpose.clone(), steps }).record(directory)
            {
                directories().for_each(|it| Intent::forget(it));
                return Err(error).context(self.unchanged(directory));
            }
        }
        self.steps.iter_mut().flat_map(|(_, staged)| staged).for_each(|staged| staged.disable_cleanup(true));
        for (path, staged) in &self.steps {
            let failed = || format!("cannot change `{}`; mend the cause and run the command again", here.shown(path));
            intent::put_in_place(path, staged.as_deref()).with_context(failed)?;
        }
        directories().for_each(|it| Intent::forget(it));
        Ok(())
    }
}

fn stage(path: &Path, text: &str) -> std::io::Result<TempPath> {
    let directory = path.parent().unwrap_or(path);
    fs::create_dir_all(directory)?;
    // `File::create_new` honours the umask, where a temporary file would be private.
    let mut file =
        tempfile::Builder::new().prefix(".").suffix(UNFINISHED).make_in(directory, |path| File::create_new(path))?;
    if let Ok(existing) = fs::metadata(path) {
        file.as_file().set_permissions(existing.permissions())?;
    }
    file.as_file_mut().write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    Ok(file.into_temp_path())
}

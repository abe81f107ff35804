//! Writing files so that each is whole, old or new, whatever interrupts.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use rustc_hash::FxHashSet;
use tempfile::TempPath;

use super::{Here, paths};

/// Marks a file that is still being written. It does not end in `.yaml`, so Prow never reads it.
const UNFINISHED: &str = ".jobgen-unfinished";

/// Keeps other jobgen processes out of a directory until dropped. The directory itself is locked,
/// so a killed process leaves nothing behind.
pub struct Lock {
    _held: Option<File>,
}

impl Lock {
    pub fn on(directory: &Path) -> Self {
        // Where directories cannot be locked, atomic renames still keep each file whole.
        Self { _held: File::open(directory).ok().filter(|directory| directory.lock().is_ok()) }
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
pub struct Batch {
    here: Here,
    staged: Vec<(TempPath, PathBuf)>,
    removals: Vec<PathBuf>,
    swept: FxHashSet<PathBuf>,
}

impl Batch {
    pub fn new(here: &Here) -> Self {
        Self { here: here.clone(), staged: Vec::new(), removals: Vec::new(), swept: FxHashSet::default() }
    }

    pub fn write(&mut self, path: &Path, text: &str) -> Result<()> {
        // Through a link, the file that it names is replaced and the link stays.
        let destination = paths::resolve(path);
        self.sweep_beside(&destination);
        let staged = stage(&destination, text);
        let staged =
            staged.with_context(|| format!("cannot write `{}`; no file was changed", self.here.shown(path)))?;
        self.staged.push((staged, destination));
        Ok(())
    }

    pub fn remove(&mut self, path: &Path) {
        self.removals.push(path.to_owned());
    }

    /// Removes what a killed process left in the directory of `path`. Call it while holding the lock.
    pub fn sweep_beside(&mut self, path: &Path) {
        let unswept =
            paths::resolve(path).parent().map(Path::to_owned).filter(|directory| self.swept.insert(directory.clone()));
        let entries = unswept.into_iter().flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
        entries
            .filter(|path| paths::file_name(path).ends_with(UNFINISHED))
            .for_each(|path| drop(fs::remove_file(path)));
    }

    /// Puts the files in place in the order given, then removes.
    pub fn commit(self) -> Result<()> {
        let failed = |path: &Path| {
            format!("cannot change `{}`; mend the cause and run the command again", self.here.shown(path))
        };
        for (staged, path) in self.staged {
            staged.persist(&path).with_context(|| failed(&path))?;
        }
        self.removals.iter().try_for_each(|path| fs::remove_file(path).with_context(|| failed(path)))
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

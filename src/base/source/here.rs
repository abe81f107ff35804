//! Where a command runs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};

use super::paths::{clean, git_root, relative, resolve};

/// The directory that a command runs in, and the paths that its user named. The process's own directory plays no
/// part, so one process can serve several.
#[derive(Clone)]
pub struct Here {
    directory: Arc<Path>,
    named: Arc<RwLock<BTreeSet<PathBuf>>>,
    /// The revision that the checkout is judged against, if the user or the pipeline names one.
    pub(super) base: Option<Arc<str>>,
}

impl Here {
    pub fn new(directory: &Path) -> std::io::Result<Self> {
        // The `.` makes a file an error.
        let directory = directory.join(".").metadata().and_then(|_| directory.canonicalize())?;
        Ok(Self { directory: directory.into(), named: Arc::default(), base: None })
    }

    pub fn against(&self, base: Option<&str>) -> Self {
        Self { base: base.map(Into::into), ..self.clone() }
    }

    pub fn path(&self) -> &Path {
        &self.directory
    }

    /// Makes a path from the command line absolute, and remembers that the user named it. Links in its directories
    /// are resolved, so that two spellings of one place compare equal; a file keeps its own name.
    pub fn absolute(&self, path: &Path) -> PathBuf {
        let path = self.directory.join(path);
        let real = match (path.parent(), path.file_name()) {
            (Some(parent), Some(name)) if !path.is_dir() => resolve(parent).join(name),
            _ => resolve(&path),
        };
        // Where a committed link leads is the choice of whoever made the change, and not the user's.
        match path.ancestors().filter(|part| part.is_symlink()).find_map(checkout_tracking) {
            Some(checkout) if !real.starts_with(&checkout) => return clean(&path),
            Some(_) => {}
            None => _ = self.named.write().unwrap_or_else(PoisonError::into_inner).insert(real.clone()),
        }
        real
    }

    pub(super) fn named(&self) -> RwLockReadGuard<'_, BTreeSet<PathBuf>> {
        self.named.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// The root of the repository, from which code hosts expect paths; outside one, the same place.
    pub fn at_root(&self) -> Self {
        Self { directory: git_root(&self.directory).unwrap_or(&self.directory).into(), ..self.clone() }
    }

    /// A path as messages show it.
    pub fn shown(&self, path: &Path) -> String {
        if path.is_absolute() { relative(path, &self.directory) } else { path.display().to_string() }
    }
}

/// The git checkout that tracks a link, if one does.
fn checkout_tracking(link: &Path) -> Option<PathBuf> {
    let directory = resolve(link.parent()?);
    let checkout = git_root(&directory)?;
    let mut git = Command::new("git");
    git.current_dir(&directory).args(["-c", "core.fsmonitor=false", "--literal-pathspecs", "ls-files", "--"]);
    (!git.arg(link.file_name()?).output().ok()?.stdout.is_empty()).then(|| checkout.to_owned())
}

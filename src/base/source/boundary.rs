//! Which files on disk may be read: those that are, or could be, part of a change.
//!
//! A tree may hold a stranger's pull request, and findings quote what jobgen reads. So no link or setting may reach
//! git's own directory, a file that git ignores, or anything outside the tree.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

use super::git::Repository;
use super::{Here, paths};

pub(super) struct Boundary {
    pub here: Here,
    /// The git checkout that the command is about.
    checkout: Option<PathBuf>,
    /// Without git, a tree's root is known by having this directory.
    pub job_directory: Option<&'static str>,
    /// What each checkout keeps out of its commits, asked once.
    excluded: Mutex<BTreeMap<PathBuf, Arc<BTreeSet<PathBuf>>>>,
    perhaps_ignored: OnceLock<BTreeSet<PathBuf>>,
    /// The directories that were reached by no link, each with the checkout that it lies in.
    plain: Mutex<FxHashMap<OsString, Option<Arc<Path>>>>,
}

pub(super) fn leads_out() -> io::Error {
    io::Error::other("it is a link that leads out of the tree; put the file itself there")
}

impl Boundary {
    pub fn around(directory: &Path, here: &Here) -> Self {
        let checkout = paths::git_root(directory).map(Path::to_owned);
        Self {
            here: here.clone(),
            checkout,
            job_directory: None,
            excluded: Mutex::default(),
            perhaps_ignored: OnceLock::new(),
            plain: Mutex::default(),
        }
    }

    pub fn forget_directories(&self) {
        self.plain.lock().unwrap_or_else(PoisonError::into_inner).clear();
    }

    /// The checkout around a directory that is reached by no link. Asking for each part of each path anew would cost a
    /// tenth of `check`. Only on Linux is a path without links sure to be spelt as the disk spells it.
    fn checkout_of_plain(&self, directory: &Path) -> Option<Option<Arc<Path>>> {
        let plain = || self.plain.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = plain().get(directory.as_os_str()) {
            return Some(known.clone());
        }
        let above = match directory.parent() {
            Some(parent) => directory.file_name().and_then(|_| self.checkout_of_plain(parent))?,
            None => None,
        };
        directory.symlink_metadata().ok().filter(|found| found.is_dir() && cfg!(target_os = "linux"))?;
        let checkout = if directory.join(".git").exists() { Some(directory.into()) } else { above };
        plain().insert(directory.into(), checkout.clone());
        Some(checkout)
    }

    /// Where `path` leads, unless that is out of its tree or into git's own directory.
    pub fn resolve(&self, path: &Path, is_link: bool) -> io::Result<PathBuf> {
        let parent = path.parent().filter(|_| !is_link && path.file_name().is_some());
        let is_plain = parent.is_some_and(|parent| self.checkout_of_plain(parent).is_some());
        let real = if is_plain { path.to_owned() } else { path.canonicalize()? };
        if !is_plain && real != path && self.tree_of(path).is_some_and(|tree| !real.starts_with(tree)) {
            return Err(leads_out());
        }
        if paths::is_in_git_directory(&real) {
            return Err(io::Error::other("it lies in git's own directory, which jobgen does not read"));
        }
        Ok(real)
    }

    /// The directory that the links in `path` may not leave. A file that the user names outside any tree has none.
    fn tree_of(&self, path: &Path) -> Option<PathBuf> {
        let before_links = path.ancestors().find(|part| part.canonicalize().is_ok_and(|real| real == *part))?;
        let checkout = self.checkout.as_deref().filter(|it| before_links.starts_with(it));
        let named = self.here.named();
        let is_named = |directory: &&Path| named.contains(*directory);
        let here = Some(self.here.path()).filter(|here| before_links.starts_with(here));
        (checkout.or_else(|| paths::git_root(before_links)))
            .or_else(|| self.root_above(before_links))
            .or_else(|| before_links.ancestors().find(is_named))
            .or_else(|| (!named.contains(path)).then(|| here.unwrap_or(before_links)))
            .map(Path::to_owned)
    }

    fn root_above<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        path.ancestors().find(|root| self.job_directory.is_some_and(|jobs| root.join(jobs).is_dir()))
    }

    /// Why a file, named without links, is private. A change cannot expose one by taking it out of `.gitignore`.
    pub fn why_private(&self, path: &Path) -> Option<&'static str> {
        let ask = || Repository::containing(self.checkout.as_ref()?)?.perhaps_ignored_at(self.here.base.as_ref()?).ok();
        if self.ignored_in(path.parent()?)(path) {
            Some("git ignores it, or the file that it links to; add that to git, or name it on the command line")
        } else if self.perhaps_ignored.get_or_init(|| ask().unwrap_or_default()).contains(path) {
            let reason = "the change edits `.gitignore`, so only files that git tracks are read; `git add` it";
            (!self.here.named().contains(path)).then_some(reason)
        } else {
            None
        }
    }

    /// Tells whether git ignores a path in `directory`, which holds no link, and the user did not ask for it.
    pub fn ignored_in(&self, directory: &Path) -> impl Fn(&Path) -> bool {
        // A checkout inside this one has ignore rules of its own.
        let outer = self.checkout.as_deref().filter(|it| directory.starts_with(it));
        let inner = self.checkout_of_plain(directory).unwrap_or_else(|| paths::git_root(directory).map(Into::into));
        let lists: Vec<_> = outer.into_iter().chain(inner.as_deref()).map(|it| self.excluded(it)).collect();
        move |path| {
            let ignored = |list: &Arc<BTreeSet<PathBuf>>| {
                let outermost = path.ancestors().filter(|part| !list.is_empty() && list.contains(*part)).last();
                outermost.is_some_and(|ignored| !self.is_asked_for(path, ignored))
            };
            lists.iter().any(ignored)
        }
    }

    /// Whether the user named `path`, or a directory, manifest or tree that holds it and lies in `ignored` too.
    fn is_asked_for(&self, path: &Path, ignored: &Path) -> bool {
        let named = self.here.named();
        let inside = named.iter().map(PathBuf::as_path).chain([self.here.path()]).filter(|it| it.starts_with(ignored));
        let mut asked = inside.flat_map(|it| {
            let beside_manifest = it.parent().filter(|_| it.extension().is_some_and(|it| it == "toml"));
            [Some(it), beside_manifest, self.root_above(it)].into_iter().flatten()
        });
        asked.any(|it| it.starts_with(ignored) && path.starts_with(it))
    }

    fn excluded(&self, checkout: &Path) -> Arc<BTreeSet<PathBuf>> {
        let mut known = self.excluded.lock().unwrap_or_else(PoisonError::into_inner);
        let ask = || Repository::containing(checkout).and_then(|it| it.excluded().ok()).unwrap_or_default().into();
        known.entry(checkout.to_owned()).or_insert_with(ask).clone()
    }
}

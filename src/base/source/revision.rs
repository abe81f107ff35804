//! The files of a git revision, at the paths that they would have in the checkout.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Once};

use anyhow::Result;

use super::git::{Blob, ObjectId, Repository};
use super::overlay::{Union, entries_in, kind_in};
use super::{Disk, EntryKind, Here, Source, SourceFile, boundary, links};
use crate::base::limits;

/// The extensions of jobs, manifests, templates and the files that nodes boot with.
const CONFIG_FILES: [&str; 7] = ["yaml", "yml", "toml", "hbs", "ign", "sh", "env"];

pub struct Revision {
    repository: Arc<Repository>,
    files: BTreeMap<PathBuf, Blob>,
    /// For files that are no part of the repository, such as a Prow config given by flag.
    outside: Disk,
    /// If known, the files that may differ in the checkout. The others are read from the disk.
    changed: Option<BTreeSet<PathBuf>>,
    prefetched: Once,
}

impl Revision {
    /// Files that the checkout shares with `commit` are read from the disk, which is faster.
    pub fn open(repository: &Arc<Repository>, commit: &ObjectId, disk: &Disk) -> Result<Self> {
        let (files, changed) = rayon::join(|| repository.files_at(commit), || repository.changed_since(commit));
        Ok(Self { changed: changed.ok(), ..Self::of(repository, files?, disk) })
    }

    fn of(repository: &Arc<Repository>, files: BTreeMap<PathBuf, Blob>, disk: &Disk) -> Self {
        Self { repository: repository.clone(), files, outside: disk.clone(), changed: None, prefetched: Once::new() }
    }

    fn is_on_disk(&self, path: &Path) -> bool {
        self.changed.as_ref().is_some_and(|changed| !changed.contains(path))
    }

    /// Whoever reads one file from git will read the rest of the config too.
    fn read_from_git(&self, blob: &Blob, limit: usize) -> io::Result<Vec<u8>> {
        self.prefetched.call_once(|| {
            let is_config =
                |path: &Path| path.extension().is_some_and(|it| CONFIG_FILES.iter().any(|known| it == *known));
            let wanted = self.files.iter().filter(|(path, _)| is_config(path) && !self.is_on_disk(path));
            self.repository.prefetch(wanted.map(|(_, blob)| blob));
        });
        self.repository.read(&blob.id, limit)
    }

    fn holds(&self, path: &Path) -> bool {
        path.starts_with(&self.repository.root)
    }

    /// Where `path` leads by the revision's own links.
    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        if self.files.get(path).is_some_and(|blob| !blob.is_link) {
            return Ok(path.to_owned());
        }
        links::resolve(path, |part| {
            let target =
                self.repository.read(&self.files.get(part).filter(|blob| blob.is_link)?.id, limits::FILE_BYTES);
            Some(target.map(|bytes| String::from_utf8_lossy(&bytes).into_owned().into()))
        })
    }

    /// As in the checkout, a link may not lead out of it.
    fn resolve_inside(&self, path: &Path) -> io::Result<PathBuf> {
        Some(self.resolve(path)?).filter(|real| self.holds(real)).ok_or_else(boundary::leads_out)
    }
}

impl Source for Revision {
    fn here(&self) -> &Here {
        self.outside.here()
    }

    fn kind(&self, path: &Path) -> Option<EntryKind> {
        let kind =
            |real: PathBuf| if self.holds(&real) { kind_in(&self.files, &real) } else { self.outside.kind(&real) };
        // A broken link is a file that cannot be read, not an absence.
        self.resolve(path).ok().and_then(kind).or_else(|| kind_in(&self.files, path))
    }

    fn entries(&self, directory: &Path) -> io::Result<Vec<(PathBuf, EntryKind)>> {
        if !self.holds(directory) {
            return self.outside.entries(directory);
        }
        let entries = entries_in(&self.files, &self.resolve_inside(directory)?).into_iter();
        Ok(entries.map(|(path, kind)| (directory.join(path.file_name().unwrap_or_default()), kind)).collect())
    }

    fn object(&self, path: &Path) -> Option<&ObjectId> {
        self.files.get(&self.resolve(path).ok()?).map(|blob| &blob.id)
    }

    fn bytes(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>> {
        if !self.holds(path) {
            return self.outside.bytes(path, limit);
        }
        let path = self.resolve_inside(path)?;
        let blob = self.files.get(&path).ok_or(io::ErrorKind::NotFound)?;
        match self.is_on_disk(&path).then(|| self.outside.bytes(&path, limit)) {
            Some(Ok(bytes)) => Ok(bytes),
            _ => self.read_from_git(blob, limit),
        }
    }

    fn read_within(&self, path: &Path, limit: usize) -> io::Result<Arc<SourceFile>> {
        let is_shared = self.is_on_disk(path) && self.files.get(path).is_some_and(|blob| !blob.is_link);
        match is_shared.then(|| self.outside.read_within(path, limit)) {
            Some(Ok(file)) => Ok(file),
            _ => SourceFile::decode(path, self.bytes(path, limit)?, limit).map(Arc::new),
        }
    }
}

/// The files of the checkout that `path` lies in. What a sparse checkout leaves out is read from git.
pub fn working_tree(path: &Path, disk: Disk) -> Arc<dyn Source> {
    match Repository::containing(path)
        .map(|repository| Revision::of(&repository, repository.files_not_checked_out(), &disk))
    {
        Some(hidden) if !hidden.files.is_empty() => Arc::new(Union(disk, hidden)),
        _ => Arc::new(disk),
    }
}

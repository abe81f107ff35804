//! The files of a git revision, at the paths that they would have in the checkout.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Once, OnceLock};

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::git::{Blob, ObjectId, Repository};
use super::overlay::Union;
use super::{Disk, EntryKind, Here, Source, SourceFile, boundary, links};
use crate::base::limits;

/// The extensions of jobs, manifests, templates and the files that nodes boot with.
const CONFIG_FILES: [&str; 7] = ["yaml", "yml", "toml", "hbs", "ign", "sh", "env"];

pub struct Revision {
    repository: Arc<Repository>,
    files: FxHashMap<PathBuf, Blob>,
    directories: OnceLock<FxHashMap<PathBuf, Vec<(PathBuf, EntryKind)>>>,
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

    fn of(repository: &Arc<Repository>, files: FxHashMap<PathBuf, Blob>, disk: &Disk) -> Self {
        let (directories, prefetched) = (OnceLock::new(), Once::new());
        Self { repository: repository.clone(), files, directories, outside: disk.clone(), changed: None, prefetched }
    }

    /// Each directory's entries.
    fn directories(&self) -> &FxHashMap<PathBuf, Vec<(PathBuf, EntryKind)>> {
        self.directories.get_or_init(|| {
            let mut directories = FxHashMap::<PathBuf, Vec<_>>::default();
            for file in self.files.keys() {
                for (path, parent) in file.ancestors().zip(file.ancestors().skip(1)) {
                    let entry = (path.to_owned(), if path == file { EntryKind::File } else { EntryKind::Directory });
                    match directories.get_mut(parent) {
                        Some(entries) => {
                            entries.push(entry);
                            break;
                        }
                        None => _ = directories.insert(parent.to_owned(), vec![entry]),
                    }
                }
            }
            directories.values_mut().for_each(|it| it.sort_unstable_by(|a, b| a.0.as_os_str().cmp(b.0.as_os_str())));
            directories
        })
    }

    /// What is at a path that holds no link.
    fn kind_of(&self, path: &Path) -> Option<EntryKind> {
        let directory = || self.directories().contains_key(path).then_some(EntryKind::Directory);
        self.files.contains_key(path).then_some(EntryKind::File).or_else(directory)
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
        if self.files.get(path).map_or_else(|| self.directories().contains_key(path), |blob| !blob.is_link) {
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
        let kind = |real: PathBuf| if self.holds(&real) { self.kind_of(&real) } else { self.outside.kind(&real) };
        // A broken link is a file that cannot be read, not an absence.
        self.resolve(path).ok().and_then(kind).or_else(|| self.kind_of(path))
    }

    fn entries(&self, directory: &Path) -> io::Result<Vec<(PathBuf, EntryKind)>> {
        if !self.holds(directory) {
            return self.outside.entries(directory);
        }
        let entries = self.directories().get(&self.resolve_inside(directory)?).into_iter().flatten();
        Ok(entries.map(|(path, kind)| (directory.join(path.file_name().unwrap_or_default()), *kind)).collect())
    }

    fn object(&self, path: &Path) -> Option<&ObjectId> {
        self.files.get(&self.resolve(path).ok()?).map(|blob| &blob.id)
    }

    fn is_as_on_disk(&self, path: &Path) -> bool {
        self.is_on_disk(path) && self.files.get(path).is_some_and(|blob| !blob.is_link)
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
        match self.is_as_on_disk(path).then(|| self.outside.read_within(path, limit)) {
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

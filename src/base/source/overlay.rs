//! Sources laid over one another.

use std::collections::BTreeMap;
use std::io;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::git::ObjectId;
use super::{EntryKind, Here, Source, SourceFile};
use crate::base::limits;

type Entries = Vec<(PathBuf, EntryKind)>;

/// A source as it would be after some files were written or removed.
pub struct Overlay {
    below: Arc<dyn Source>,
    written: BTreeMap<PathBuf, Arc<SourceFile>>,
    removed: Vec<PathBuf>,
}

impl Overlay {
    pub fn new(below: Arc<dyn Source>) -> Self {
        Self { below, written: BTreeMap::new(), removed: Vec::new() }
    }

    pub fn write(&mut self, file: Arc<SourceFile>) {
        self.written.insert(file.path.clone(), file);
    }

    pub fn remove(&mut self, path: &Path) {
        self.removed.push(path.to_owned());
    }

    fn is_removed(&self, path: &Path) -> bool {
        self.removed.iter().any(|removed| removed == path) && !self.written.contains_key(path)
    }
}

impl Source for Overlay {
    fn here(&self) -> &Here {
        self.below.here()
    }

    fn kind(&self, path: &Path) -> Option<EntryKind> {
        kind_in(&self.written, path).or_else(|| self.below.kind(path).filter(|_| !self.is_removed(path)))
    }

    fn entries(&self, directory: &Path) -> io::Result<Entries> {
        let mut entries = merge(self.below.entries(directory), entries_in(&self.written, directory))?;
        entries.retain(|(path, _)| !self.is_removed(path));
        Ok(entries)
    }

    fn bytes(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>> {
        self.read_within(path, limit).map(|file| file.text.clone().into_bytes())
    }

    fn object(&self, path: &Path) -> Option<&ObjectId> {
        self.below.object(path).filter(|_| !self.written.contains_key(path) && !self.is_removed(path))
    }

    fn read_within(&self, path: &Path, limit: usize) -> io::Result<Arc<SourceFile>> {
        match self.written.get(path) {
            Some(file) if file.text.len() > limit => Err(limits::too_large(limit)),
            Some(file) => Ok(file.clone()),
            None => self.below.read_within(path, limit),
        }
    }
}

/// The first source, and from the second whatever the first lacks.
pub(super) struct Union<A, B>(pub A, pub B);

impl<A: Source, B: Source> Source for Union<A, B> {
    fn here(&self) -> &Here {
        self.0.here()
    }

    fn kind(&self, path: &Path) -> Option<EntryKind> {
        self.0.kind(path).or_else(|| self.1.kind(path))
    }

    fn entries(&self, directory: &Path) -> io::Result<Entries> {
        merge(self.0.entries(directory), self.1.entries(directory).unwrap_or_default())
    }

    fn object(&self, path: &Path) -> Option<&ObjectId> {
        if self.0.kind(path).is_some() { self.0.object(path) } else { self.1.object(path) }
    }

    fn bytes(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>> {
        if self.0.kind(path).is_some() { self.0.bytes(path, limit) } else { self.1.bytes(path, limit) }
    }
}

fn merge(first: io::Result<Entries>, more: Entries) -> io::Result<Entries> {
    let mut entries = match first {
        _ if more.is_empty() => return first,
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        other => other?,
    };
    entries.extend(more);
    entries.sort_by(|a, b| a.0.cmp(&b.0));
    entries.dedup_by(|a, b| a.0 == b.0);
    Ok(entries)
}

fn under<'a, T>(files: &'a BTreeMap<PathBuf, T>, path: &'a Path) -> impl Iterator<Item = &'a Path> {
    let from = files.range::<Path, _>((Bound::Included(path), Bound::Unbounded));
    from.map_while(move |(file, _)| file.strip_prefix(path).ok())
}

/// What `path` is, in a flat map of files.
fn kind_in<T>(files: &BTreeMap<PathBuf, T>, path: &Path) -> Option<EntryKind> {
    let rest = under(files, path).next()?;
    Some(if rest.as_os_str().is_empty() { EntryKind::File } else { EntryKind::Directory })
}

/// A directory's entries, in a flat map of files.
fn entries_in<T>(files: &BTreeMap<PathBuf, T>, directory: &Path) -> Entries {
    let entry = |rest: &Path| {
        let mut parts = rest.components();
        let path = directory.join(parts.next()?);
        Some((path, if parts.next().is_some() { EntryKind::Directory } else { EntryKind::File }))
    };
    let mut entries: Entries = under(files, directory).filter_map(entry).collect();
    entries.dedup();
    entries
}

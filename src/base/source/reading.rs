//! What every source of files offers.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::git::ObjectId;
use super::{Here, SourceFile};
use crate::base::limits;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    File,
    Directory,
}

pub trait Source: Send + Sync {
    /// Where messages about these files are read.
    fn here(&self) -> &Here;

    /// What is at `path`, following links.
    fn kind(&self, path: &Path) -> Option<EntryKind>;

    /// A directory's entries in byte order. A link counts as a file, so walks cannot loop.
    fn entries(&self, directory: &Path) -> io::Result<Vec<(PathBuf, EntryKind)>>;

    /// A file's content, or an error if it has more than `limit` bytes.
    fn bytes(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>>;

    /// The git object that a file is read from. Two files with the same one are equal, readable or not.
    fn object(&self, _path: &Path) -> Option<&ObjectId> {
        None
    }

    /// Whether a revision is known to have a file just as the checkout has it.
    fn is_as_on_disk(&self, _path: &Path) -> bool {
        false
    }

    fn read_within(&self, path: &Path, limit: usize) -> io::Result<Arc<SourceFile>> {
        SourceFile::decode(path, self.bytes(path, limit)?, limit).map(Arc::new)
    }

    fn read(&self, path: &Path) -> io::Result<Arc<SourceFile>> {
        self.read_within(path, limits::FILE_BYTES)
    }

    fn is_file(&self, path: &Path) -> bool {
        self.kind(path) == Some(EntryKind::File)
    }

    fn is_directory(&self, path: &Path) -> bool {
        self.kind(path) == Some(EntryKind::Directory)
    }
}

/// The files under a directory, depth first in byte order, as Go's `filepath.Walk` meets them.
#[derive(Clone, Default)]
pub struct Walk {
    pub files: Vec<PathBuf>,
    pub unreadable: Vec<(PathBuf, String)>,
}

impl Walk {
    pub fn new(source: &dyn Source, root: &Path) -> Self {
        let mut walk = Self::default();
        let mut pending: Vec<_> = source.kind(root).map(|kind| (root.to_owned(), kind)).into_iter().collect();
        while let Some((path, kind)) = pending.pop() {
            match kind {
                EntryKind::File => walk.files.push(path),
                EntryKind::Directory if path.ends_with(".git") => {}
                EntryKind::Directory => match source.entries(&path) {
                    Ok(entries) => pending.extend(entries.into_iter().rev()),
                    Err(error) => walk.unreadable.push((path, error.to_string())),
                },
            }
        }
        walk
    }
}

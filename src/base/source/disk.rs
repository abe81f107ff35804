//! Files on disk.

use std::ffi::OsString;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, SystemTime};

use rustc_hash::FxHashMap;

use super::boundary::Boundary;
use super::{EntryKind, Here, Source, SourceFile, paths};
use crate::base::limits;

/// Reads only what lies within its [`Boundary`]. A directory's entries leave out the files that git ignores.
#[derive(Clone)]
pub struct Disk {
    boundary: Arc<Boundary>,
    /// Whether a text is jobgen's own output, which is read even where git ignores it.
    is_output: fn(&str) -> bool,
    /// The files that were read and are still in use, for a second revision or the next keystroke.
    files: Arc<Known<Weak<SourceFile>>>,
    /// A tree is walked several times.
    directories: Arc<Known<Vec<(PathBuf, EntryKind)>>>,
}

/// What was read at each path, for as long as its stamp stays the same.
#[derive(Default)]
struct Known<T>(Mutex<FxHashMap<OsString, (Stamp, T)>>);

impl<T: Clone> Known<T> {
    fn get(&self, path: &Path, stamp: Option<Stamp>) -> Option<T> {
        let known = self.0.lock().ok()?;
        known.get(path.as_os_str()).filter(|(then, _)| Some(*then) == stamp).map(|(_, found)| found.clone())
    }

    fn keep(&self, path: &Path, stamp: Option<Stamp>, found: T) {
        if let (Some(stamp), Ok(mut known)) = (stamp, self.0.lock()) {
            known.insert(path.into(), (stamp, found));
        }
    }
}

/// What any write to a file changes, and any new or lost entry of a directory.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Stamp {
    file: [u64; 3],
    /// When its inode last changed, which no program can set back.
    changed: SystemTime,
}

impl Stamp {
    /// `None` for a file that changed so lately that its next change might get the same time.
    #[cfg(unix)]
    fn of(found: &fs::Metadata) -> Option<Self> {
        use std::os::unix::fs::MetadataExt;
        let changed =
            SystemTime::UNIX_EPOCH + Duration::new(found.ctime().try_into().ok()?, found.ctime_nsec().try_into().ok()?);
        let tick = Duration::from_millis(if found.ctime_nsec() == 0 { 3000 } else { 50 });
        (changed.elapsed().ok()? > tick).then(|| Self { file: [found.dev(), found.ino(), found.len()], changed })
    }

    #[cfg(not(unix))]
    fn of(_: &fs::Metadata) -> Option<Self> {
        None
    }
}

impl Disk {
    pub fn around(directory: &Path, here: &Here) -> Self {
        Self::new(Boundary::around(directory, here), |_| false)
    }

    /// For trees of config, whose root holds `job_directory`.
    pub fn of_trees(directory: &Path, here: &Here, job_directory: &'static str, is_output: fn(&str) -> bool) -> Self {
        let mut boundary = Boundary::around(directory, here);
        boundary.job_directory = Some(job_directory);
        Self::new(boundary, is_output)
    }

    fn new(boundary: Boundary, is_output: fn(&str) -> bool) -> Self {
        Self { boundary: boundary.into(), is_output, files: Arc::default(), directories: Arc::default() }
    }

    /// For a process that outlives a change of branch, which may turn a directory into a link.
    pub fn look_again(&self) {
        self.boundary.forget_directories();
    }

    fn holds_output(&self, path: &Path) -> bool {
        let is_output =
            |bytes: Vec<u8>| (self.is_output)(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}'));
        paths::is_yaml(path)
            && fs::metadata(path).and_then(|it| read(path, &it, limits::FILE_BYTES)).is_ok_and(is_output)
    }

    fn content(&self, path: &Path, found: &Found, limit: usize) -> io::Result<Vec<u8>> {
        let real = self.boundary.resolve(path, found.is_link)?;
        match self.boundary.why_private(&real) {
            Some(reason) if !self.holds_output(&real) => Err(io::Error::other(reason)),
            _ => read(&real, &found.metadata, limit),
        }
    }
}

/// What a path leads to.
struct Found {
    metadata: fs::Metadata,
    is_link: bool,
}

impl Found {
    fn at(path: &Path) -> io::Result<Self> {
        let own = fs::symlink_metadata(path)?;
        Ok(Self { is_link: own.is_symlink(), metadata: if own.is_symlink() { fs::metadata(path)? } else { own } })
    }
}

fn read(path: &Path, metadata: &fs::Metadata, limit: usize) -> io::Result<Vec<u8>> {
    if !metadata.is_file() {
        // Opening a pipe or a device could wait for ever.
        return Err(io::Error::other("it is not a regular file"));
    }
    limits::read_within(fs::File::open(path)?, usize::try_from(metadata.len()).unwrap_or(usize::MAX), limit)
}

fn kind_of(file_type: fs::FileType) -> EntryKind {
    if file_type.is_dir() { EntryKind::Directory } else { EntryKind::File }
}

impl Source for Disk {
    fn here(&self) -> &Here {
        &self.boundary.here
    }

    fn kind(&self, path: &Path) -> Option<EntryKind> {
        // A broken link is a file that cannot be read, not an absence.
        fs::metadata(path).or_else(|_| fs::symlink_metadata(path)).ok().map(|found| kind_of(found.file_type()))
    }

    fn entries(&self, directory: &Path) -> io::Result<Vec<(PathBuf, EntryKind)>> {
        let found = Found::at(directory)?;
        let mut stamp = Stamp::of(&found.metadata);
        if let Some(entries) = self.directories.get(directory, stamp) {
            return Ok(entries);
        }
        let real = self.boundary.resolve(directory, found.is_link)?;
        let (is_ignored, mut entries) = (self.boundary.ignored_in(&real), Vec::new());
        for entry in fs::read_dir(&real)? {
            let entry = entry?;
            let (path, kind) = (entry.path(), kind_of(entry.file_type()?));
            let is_ignored = kind == EntryKind::File && is_ignored(&path);
            // Whether such a file is listed depends on its content.
            stamp.take_if(|_| is_ignored && paths::is_yaml(&path));
            if !is_ignored || self.holds_output(&path) {
                entries.push((directory.join(entry.file_name()), kind));
            }
        }
        entries.sort_unstable_by(|a, b| a.0.as_os_str().cmp(b.0.as_os_str()));
        self.directories.keep(directory, stamp, entries.clone());
        Ok(entries)
    }

    fn bytes(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>> {
        self.content(path, &Found::at(path)?, limit)
    }

    fn read_within(&self, path: &Path, limit: usize) -> io::Result<Arc<SourceFile>> {
        let found = Found::at(path)?;
        let stamp = Stamp::of(&found.metadata);
        let kept = self.files.get(path, stamp).and_then(|file| file.upgrade());
        if let Some(file) = kept.filter(|file| file.text.len() < limit) {
            return Ok(file);
        }
        let file = Arc::new(SourceFile::decode(path, self.content(path, &found, limit)?, limit)?);
        self.files.keep(path, stamp, Arc::downgrade(&file));
        Ok(file)
    }
}

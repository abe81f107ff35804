//! What jobgen last wrote for a manifest, and copies of what it replaced. Both lie in git's own directory, or
//! outside git in `.jobgen` at the output root, since a generated file holds no hash of itself.

use std::collections::BTreeMap;
use std::fs;
use std::hash::{BuildHasher, Hash};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use rustc_hash::FxBuildHasher;

use crate::base::source::git::Repository;
use crate::base::source::write::confine;
use crate::base::source::{Here, SourceFile, paths};

const OUTSIDE_GIT: &str = ".jobgen";

pub struct Record {
    root: PathBuf,
    /// Where it is stored.
    path: PathBuf,
    /// By path from the root. A file that jobgen removed has no text.
    files: BTreeMap<String, Option<String>>,
}

fn digest(of: impl Hash) -> String {
    format!("{:016x}", FxBuildHasher.hash_one(of))
}

impl Record {
    pub fn read(root: &Path, manifest: &str) -> Self {
        let file = |place: &str| format!("{}.json", digest((place, manifest)));
        let outside = root.join(OUTSIDE_GIT).join(file("."));
        let in_git = Repository::containing(root).and_then(|repository| {
            Some(repository.own_directory().ok()?.join("jobgen").join(file(&paths::relative(root, &repository.root))))
        });
        // A tree may have been put into git since. A link there is not jobgen's.
        let stored = in_git.iter().chain([&outside]).filter(|path| paths::resolve(path) == **path);
        let files = stored.filter_map(|path| serde_json::from_slice(&fs::read(path).ok()?).ok()).next();
        Self { root: root.to_owned(), path: in_git.unwrap_or(outside), files: files.unwrap_or_default() }
    }

    /// The files as they were written. There are none without a record.
    pub fn written(&self) -> Vec<Arc<SourceFile>> {
        let file =
            |(path, text): (&String, &Option<String>)| Some(SourceFile::new(self.root.join(path), text.clone()?));
        self.files.iter().filter_map(file).map(Arc::new).collect()
    }

    pub fn has_removed(&self, path: &Path) -> bool {
        self.files.get(&paths::relative(path, &self.root)) == Some(&None)
    }

    /// Takes each path with what is there now. If this fails, a later run only takes more care than it needs to.
    pub fn save<'f>(mut self, files: impl Iterator<Item = (&'f Path, Option<&'f SourceFile>)>, here: &Here) {
        let before = self.files.clone();
        self.files.retain(|_, text| text.is_none());
        self.files
            .extend(files.map(|(path, file)| (paths::relative(path, &self.root), file.map(|it| it.text.clone()))));
        if self.files != before || !self.files.is_empty() && !self.path.exists() {
            let _ = serde_json::to_vec(&self.files).map(|json| self.write(&self.path, &json, here));
        }
    }

    /// Makes a copy that Prow does not read and that no other replaces, and says where.
    pub fn keep(&self, file: &SourceFile, here: &Here) -> Result<PathBuf> {
        let name = format!("{:.8}-{}.orig", digest(&file.text), paths::file_name(&file.path));
        let copy = self.path.with_file_name("replaced").join(name);
        let failed = || format!("cannot keep a copy of `{}`, so no file was changed", here.shown(&file.path));
        self.write(&copy, &fs::read(&file.path).with_context(failed)?, here).with_context(failed)?;
        Ok(copy)
    }

    fn write(&self, path: &Path, bytes: &[u8], here: &Here) -> Result<()> {
        let outside = self.root.join(OUTSIDE_GIT);
        // Should the tree be put into git later, this stays out of it.
        let ignore = path.starts_with(&outside).then(|| outside.join(".gitignore"));
        for (path, bytes) in ignore.as_deref().map(|it| (it, &b"*\n"[..])).into_iter().chain([(path, bytes)]) {
            ignore.iter().try_for_each(|_| confine(path, &self.root, here))?;
            path.parent().map(fs::create_dir_all).transpose()?;
            fs::write(path, bytes)?;
        }
        Ok(())
    }
}

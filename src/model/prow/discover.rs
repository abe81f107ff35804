//! Which files Prow reads, of a job directory and of a repository's own config.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet};
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::base::source::{Source, Walk, paths};
use crate::settings::Layout;

/// Picks the job files out of `files`, a walk of `directory`.
pub fn job_files(source: &dyn Source, directory: &Path, files: &[PathBuf]) -> Vec<PathBuf> {
    if source.is_file(directory) {
        return vec![directory.to_owned()];
    }
    let files = Vec::from_iter(files.iter().filter(|path| path.starts_with(directory)));
    let files = || files.iter().copied();
    let mut ignores: Vec<Gitignore> =
        files().filter(|path| path.ends_with(".prowignore")).filter_map(|path| read_ignore(source, path)).collect();
    ignores.sort_by_cached_key(|ignore| std::cmp::Reverse(ignore.path().components().count()));

    let is_skipped = |part: &Path, is_directory: bool| {
        let nearest_first =
            ignores.iter().filter(|ignore| part.parent().is_some_and(|parent| parent.starts_with(ignore.path())));
        let verdict = nearest_first.map(|ignore| ignore.matched(part, is_directory)).find(|verdict| !verdict.is_none());
        // A mounted ConfigMap keeps its own bookkeeping under `..` names.
        paths::file_name(part).starts_with("..") || verdict.is_some_and(|verdict| verdict.is_ignore())
    };
    let may_be_skipped = |path: &Path| !ignores.is_empty() || path.to_string_lossy().contains("..");
    let is_read = |path: &&PathBuf| {
        let mut parts = path.ancestors().take_while(|part| part.as_os_str().len() > directory.as_os_str().len());
        paths::is_yaml(path) && !(may_be_skipped(path) && parts.any(|part| is_skipped(part, part != *path)))
    };
    files().filter(is_read).cloned().collect()
}

/// The in-repo config of the repository at `root`. The directory hides the file.
pub fn in_repo_config(source: &dyn Source, root: &Path) -> Option<PathBuf> {
    let [directory, file] = IN_REPO_NAMES.map(|name| root.join(name));
    if source.is_directory(&directory) { Some(directory) } else { source.is_file(&file).then_some(file) }
}

pub const IN_REPO_NAMES: [&str; 2] = [".prow", ".prow.yaml"];

pub fn is_in_repo(layout: &Layout, path: &Path) -> bool {
    layout.root.iter().any(|root| IN_REPO_NAMES.iter().any(|name| path.starts_with(root.join(name))))
}

/// Whether `path` lies in the job directory or the in-repo config, or is Prow's main config.
pub fn may_hold_jobs(layout: &Layout, path: &Path) -> bool {
    path.starts_with(&layout.jobs) || is_in_repo(layout, path) || layout.prow_config.as_deref() == Some(path)
}

/// Its files. The `.prowignore` at the root reaches into the directory.
pub fn in_repo_files(source: &dyn Source, root: &Path) -> Vec<PathBuf> {
    match in_repo_config(source, root) {
        Some(directory) if source.is_directory(&directory) => {
            let mut files = Walk::new(source, &directory).files;
            files.push(root.join(".prowignore"));
            job_files(source, root, &files)
        }
        file => Vec::from_iter(file),
    }
}

/// Patterns as the `config-updater` plugin matches them. One that cannot be read matches nothing.
pub fn globs<'p>(patterns: impl IntoIterator<Item = &'p str>) -> GlobSet {
    let globs = patterns.into_iter().filter_map(|it| GlobBuilder::new(it).literal_separator(true).build().ok());
    GlobSet::new(globs).unwrap_or_default()
}

fn read_ignore(source: &dyn Source, path: &Path) -> Option<Gitignore> {
    let mut builder = GitignoreBuilder::new(path.parent()?);
    for line in source.read(path).ok()?.text.lines() {
        // Prow takes braces for text, and passes over a pattern that it cannot read.
        let _ = builder
            .add_line(None, &line.replace("\\{", "{").replace("\\}", "}").replace('{', "\\{").replace('}', "\\}"));
    }
    builder.build().ok()
}

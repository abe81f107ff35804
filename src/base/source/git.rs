//! The `git` program, used only to read, and only by its plumbing, which no user's settings change.
//! Text from users reaches it after `--end-of-options` or `--`.

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use anyhow::{Context, Result, bail};
use jiff::Timestamp;
use rustc_hash::FxHashMap;

use super::{Here, SourceFile, paths};
use crate::base::limits;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ObjectId(pub(super) String);

impl std::fmt::Display for ObjectId {
    /// The abbreviated form.
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{:.10}", self.0)
    }
}

#[derive(Clone, Debug)]
pub struct Blob {
    pub id: ObjectId,
    pub is_link: bool,
}

impl Blob {
    /// `None` for an absent file or a submodule.
    pub(super) fn new(mode: &str, id: &str) -> Option<Self> {
        (mode.starts_with("10") || mode == "120000")
            .then(|| Self { id: ObjectId(id.to_owned()), is_link: mode == "120000" })
    }
}

/// A commit on the first-parent line, with what it changed against that parent.
pub struct Commit {
    pub id: ObjectId,
    pub merged: Timestamp,
    /// `None` for the first commit of the repository, and where a shallow clone is cut.
    pub parent: Option<ObjectId>,
    /// The number of the pull request that it merges, as GitHub writes that into a subject.
    pub pull_request: Option<u32>,
    pub changes: Vec<FileChange>,
}

pub struct FileChange {
    pub path: PathBuf,
    pub before: Option<Blob>,
    pub after: Option<Blob>,
}

/// The first with `--diff-merges`.
const OLDEST_GIT: [u32; 2] = [2, 31];

/// An older git refuses options in ways that read as a missing object. Asking costs a process, so it is done where git
/// has failed, or would fail unheard.
pub(super) fn ensure_recent() -> io::Result<()> {
    static VERSION: LazyLock<Option<[u32; 2]>> = LazyLock::new(|| {
        let said = String::from_utf8(Command::new("git").arg("--version").output().ok()?.stdout).ok()?;
        let mut numbers = said.strip_prefix("git version ")?.trim().split('.').map(|part| part.parse().ok());
        Some([numbers.next()??, numbers.next()??])
    });
    let Some([major, minor]) = VERSION.filter(|version| *version < OLDEST_GIT) else { return Ok(()) };
    let [least_major, least_minor] = OLDEST_GIT;
    Err(io::Error::other(format!("git {major}.{minor} is too old; install git {least_major}.{least_minor} or later")))
}

pub struct Repository {
    pub root: PathBuf,
    objects: Mutex<Option<Running>>,
    is_partial: OnceLock<bool>,
}

impl Repository {
    pub fn containing(path: &Path) -> Option<Arc<Self>> {
        let (objects, is_partial) = Default::default();
        Some(Arc::new(Self { root: paths::git_root(path)?.to_owned(), objects, is_partial }))
    }

    pub fn required_for(path: &Path, purpose: &str, here: &Here) -> Result<Arc<Self>> {
        Self::containing(path)
            .with_context(|| format!("{purpose} needs a git repository, and `{}` is not in one", here.shown(path)))
    }

    pub(super) fn git(&self) -> Command {
        let mut git = Command::new("git");
        git.current_dir(&self.root).args([
            "--no-optional-locks",
            "--no-replace-objects",
            "--literal-pathspecs",
            "-c",
            "core.fsmonitor=false",
        ]);
        git.env("GIT_TERMINAL_PROMPT", "0").env("GIT_GRAFT_FILE", "").stdin(Stdio::null());
        for setting in ["GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"] {
            git.env_remove(setting);
        }
        git
    }

    fn output(&self, args: &[&str]) -> Result<String> {
        self.answer(args)?.with_context(|| format!("`git {}` failed", args[0]))
    }

    /// `None` is git's "no", as opposed to its failing.
    fn answer(&self, args: &[&str]) -> Result<Option<String>> {
        let output = self.git().args(args).output().context("cannot run `git`; is it installed?")?;
        if !output.status.success() {
            ensure_recent()?;
        }
        match output.status.code() {
            Some(0) => Ok(Some(String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').to_owned())),
            Some(1) => Ok(None),
            _ => bail!("`git {}` failed: {}", args[0], String::from_utf8_lossy(&output.stderr).trim()),
        }
    }

    /// `None` if the clone has no such commit.
    pub fn find(&self, revision: &str) -> Result<Option<ObjectId>> {
        Ok(self
            .answer(&["rev-parse", "--quiet", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")])?
            .map(ObjectId))
    }

    pub fn commit(&self, revision: &str) -> Result<ObjectId> {
        self.find(revision)?.with_context(|| {
            let how = if self.is_shallow() { " into this shallow clone, as `git fetch --unshallow` does" } else { "" };
            format!("cannot find the revision `{revision}`; check its spelling, or fetch it{how}")
        })
    }

    /// The commit that the work in `head` started from, or was merged into.
    pub fn merge_base(&self, base: &ObjectId, head: &str) -> Result<Option<ObjectId>> {
        Ok(self.answer(&["merge-base", "--end-of-options", &base.0, head])?.map(ObjectId))
    }

    /// The latest commits on any line to `tips` that change `within`, each with the ones that it follows.
    pub fn versions(
        &self,
        tips: &[&ObjectId],
        within: &[PathBuf],
        most: usize,
    ) -> Result<Vec<(ObjectId, Vec<ObjectId>)>> {
        let (most, within) = (format!("--max-count={most}"), within.iter().filter(|path| path.starts_with(&self.root)));
        let within: Vec<String> = within.map(|path| paths::relative(path, &self.root)).collect();
        let mut args = vec!["rev-list", "--parents", &most];
        args.extend(tips.iter().map(|tip| &*tip.0).chain(["--"]).chain(within.iter().map(String::as_str)));
        let version = |line: &str| {
            let mut ids = line.split(' ').map(|id| ObjectId(id.to_owned()));
            Some((ids.next()?, ids.collect()))
        };
        Ok(self.output(&args)?.lines().filter_map(version).collect())
    }

    /// Whether a commit has anything at `path`.
    pub fn holds(&self, commit: &ObjectId, path: &Path) -> bool {
        self.output(&["ls-tree", "--full-tree", &commit.0, "--", &paths::relative(path, &self.root)])
            .is_ok_and(|it| !it.is_empty())
    }

    /// The tracked files whose content differs from HEAD's.
    pub fn uncommitted(&self) -> Result<BTreeSet<PathBuf>> {
        let listing = self.output(&["status", "--porcelain=v1", "-z", "--untracked-files=no", "--no-renames"])?;
        Ok(listing.split('\0').filter_map(|line| Some(self.root.join(line.get(3..)?))).collect())
    }

    /// The files under `directory` that have CR LF in the checkout, and that git would commit with LF.
    pub fn converted_under(&self, directory: &Path) -> BTreeSet<PathBuf> {
        let is_automatic = self
            .output(&["config", "--type=bool-or-str", "core.autocrlf"])
            .is_ok_and(|it| it == "true" || it == "input");
        let listing = self.output(&[
            "ls-files",
            "--eol",
            "--cached",
            "--others",
            "-z",
            "--",
            &paths::relative(directory, &self.root),
        ]);
        let converted = |line: &str| {
            let (facts, path) = line.split_once('\t')?;
            let (stored, attribute) = facts.split_once("attr/")?;
            // Where git guesses what is text, it leaves alone a file that was committed with CR LF.
            let is_converted = match attribute.split_whitespace().next() {
                Some("-text") => false,
                Some("text") => true,
                guess => {
                    (guess.is_some() || is_automatic) && !stored.starts_with("i/crlf") && !stored.starts_with("i/mixed")
                }
            };
            is_converted.then(|| self.root.join(path))
        };
        listing.unwrap_or_default().split('\0').filter_map(converted).collect()
    }

    /// The address of `upstream`, or else of `origin`.
    pub fn address(&self) -> Option<String> {
        let address = |remote| self.answer(&["config", "--get", &format!("remote.{remote}.url")]).ok().flatten();
        ["upstream", "origin"].into_iter().find_map(address).filter(|address| address.contains(':'))
    }

    /// The `org/repo` at the end of that address.
    pub fn name(&self) -> Option<String> {
        let address = self.address()?;
        let mut parts = address.trim_end_matches('/').trim_end_matches(".git").rsplit(['/', ':']);
        let (repo, org) = (parts.next()?, parts.next().filter(|org| !org.contains('@'))?);
        Some(format!("{org}/{repo}"))
    }

    /// Where git keeps what belongs to this work tree.
    pub fn own_directory(&self) -> Result<PathBuf> {
        Ok(paths::resolve(&self.root.join(self.output(&["rev-parse", "--git-dir"])?)))
    }

    pub fn is_shallow(&self) -> bool {
        self.output(&["rev-parse", "--is-shallow-repository"]).is_ok_and(|answer| answer == "true")
    }

    /// Whether `commit` has a parent that this shallow clone leaves out.
    pub fn is_cut_at(&self, commit: &Commit) -> bool {
        let names_parent =
            |text: Vec<u8>| text.split(|byte| *byte == b'\n').nth(1).is_some_and(|line| line.starts_with(b"parent "));
        commit.parent.is_none() && self.read(&commit.id, limits::FILE_BYTES).map_or(true, names_parent)
    }

    pub(super) fn files_at(&self, commit: &ObjectId) -> Result<FxHashMap<PathBuf, Blob>> {
        let listing = self.output(&["ls-tree", "-r", "-z", "--full-tree", &commit.0])?;
        Ok(self.files(&listing, |fields| Blob::new(fields.first()?, fields.get(2)?)))
    }

    /// The untracked files, if the work since `base` has changed which files are ignored.
    pub(super) fn perhaps_ignored_at(&self, base: &str) -> Result<BTreeSet<PathBuf>> {
        let (untracked, tip) = (self.untracked()?, self.commit(base)?);
        if untracked.is_empty() {
            return Ok(untracked);
        }
        let start = self.merge_base(&tip, "HEAD")?.unwrap_or(tip);
        let mut changed = self.changed_between(&start, &self.commit("HEAD")?)?;
        changed.extend(self.uncommitted()?);
        Ok(if changed.iter().any(|path| path.ends_with(".gitignore")) { untracked } else { BTreeSet::new() })
    }

    pub fn untracked(&self) -> Result<BTreeSet<PathBuf>> {
        self.paths(&["ls-files", "--others", "--exclude-standard", "-z"])
    }

    /// The files and whole directories that no commit would take: what git ignores, and its own directory.
    pub(super) fn excluded(&self) -> Result<BTreeSet<PathBuf>> {
        let mut paths =
            self.paths(&["ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z"])?;
        if !self.root.join(".git").symlink_metadata()?.is_dir() {
            paths.insert(self.own_directory()?);
        }
        Ok(paths)
    }

    pub fn changed_between(&self, old: &ObjectId, new: &ObjectId) -> Result<BTreeSet<PathBuf>> {
        self.paths(&["diff-tree", "-r", "--name-only", "-z", "--no-renames", &old.0, &new.0, "--"])
    }

    /// When a commit was made, which for a merge is when it was merged.
    pub fn time_of(&self, commit: &ObjectId) -> Option<Timestamp> {
        let line = self.output(&["rev-list", "--max-count=1", "--timestamp", &commit.0, "--"]).ok()?;
        Timestamp::from_second(line.split(' ').next()?.parse().ok()?).ok()
    }

    fn paths(&self, arguments: &[&str]) -> Result<BTreeSet<PathBuf>> {
        Ok(self.output(arguments)?.split_terminator('\0').map(|path| self.root.join(path)).collect())
    }

    /// Those of the names that are local or remote branches and not checked out, each with its tip.
    pub fn other_branches<'n>(&self, names: &[&'n str]) -> Result<Vec<(&'n str, ObjectId)>> {
        let format = "--format=%(HEAD) %(objectname) %(refname:lstrip=2)";
        let listing = self.output(&["for-each-ref", format, "refs/heads", "refs/remotes"])?;
        let others = || listing.lines().filter_map(|line| line.strip_prefix("  ")?.split_once(' '));
        let tip = |name: &&'n str| Some((*name, ObjectId(others().find(|(_, it)| it == name)?.0.to_owned())));
        Ok(names.iter().filter_map(tip).collect())
    }

    /// A commit counts as its own ancestor.
    pub fn is_ancestor(&self, older: &ObjectId, newer: &ObjectId) -> Result<bool> {
        Ok(older == newer || self.answer(&["merge-base", "--is-ancestor", &older.0, &newer.0])?.is_some())
    }

    /// The files that may differ between `commit` and the checkout. Unlike `git diff`, this leaves the index alone.
    pub fn changed_since(&self, commit: &ObjectId) -> Result<BTreeSet<PathBuf>> {
        let changed =
            self.output(&["diff-index", "--name-only", "-z", "--no-renames", "--ignore-submodules", &commit.0, "--"])?;
        // Git does not look at a file that is marked `assume-unchanged` or `skip-worktree`.
        let index = self.output(&["ls-files", "-v", "-z"])?;
        let unwatched = index.split('\0').filter(|line| !line.starts_with('H')).filter_map(|line| line.get(2..));
        Ok(changed.split('\0').chain(unwatched).map(|path| self.root.join(path)).collect())
    }

    pub(super) fn files_not_checked_out(&self) -> FxHashMap<PathBuf, Blob> {
        let git = self.root.join(".git");
        if git.is_dir() && !git.join("info/sparse-checkout").exists() {
            return FxHashMap::default();
        }
        let listing = self.output(&["ls-files", "-t", "--stage", "-z"]).unwrap_or_default();
        self.files(&listing, |fields| match fields {
            ["S", mode, id, ..] => Blob::new(mode, id),
            _ => None,
        })
    }

    fn files(&self, listing: &str, blob: impl Fn(&[&str]) -> Option<Blob>) -> FxHashMap<PathBuf, Blob> {
        let entry = |line: &str| {
            let (fields, path) = line.split_once('\t')?;
            Some((self.root.join(path), blob(&fields.split(' ').collect::<Vec<_>>())?))
        };
        listing.split('\0').filter_map(entry).collect()
    }

    pub fn read(&self, id: &ObjectId, limit: usize) -> io::Result<Vec<u8>> {
        let mut slot = self.objects.lock().map_err(|_| io::ErrorKind::Other)?;
        // After any failure the process is dropped, since its output may be out of step.
        let mut objects = match slot.take() {
            Some(objects) => objects,
            None => Running::start(self.git().args(["cat-file", "--batch"]).stdin(Stdio::piped()))?,
        };
        let header = objects.ask(id)?;
        let size: usize = (header.split_whitespace().nth(2).and_then(|size| size.parse().ok()))
            .ok_or_else(|| io::Error::other(format!("this clone lacks the git object {id}")))?;
        if size > limit {
            return Err(limits::too_large(limit));
        }
        let mut bytes = vec![0; size + 1];
        objects.output.read_exact(&mut bytes)?;
        bytes.pop();
        *slot = Some(objects);
        Ok(bytes)
    }

    /// Whether the clone leaves objects at its origin until they are read.
    pub(super) fn is_partial(&self) -> bool {
        const KEYS: &str = r"^(remote\..*\.promisor|extensions\.partialclone)$";
        *self.is_partial.get_or_init(|| self.output(&["config", "--get-regexp", KEYS]).is_ok())
    }

    /// Has a partial clone fetch in one go what it lacks of `blobs`, where reading would fetch each alone.
    /// `pack-objects` does that on git's own terms. Its pack is thrown away, and a failure shows on reading.
    pub(super) fn prefetch<'b>(&self, blobs: impl Iterator<Item = &'b Blob>) {
        // One alone is not worth asking git about.
        let blobs = blobs.enumerate().take_while(|(at, _)| *at == 0 || self.is_partial());
        let ids: BTreeSet<&str> = blobs.map(|(_, blob)| &*blob.id.0).collect();
        if ids.len() < 2 {
            return;
        }
        let mut git = self.git();
        git.args(["pack-objects", "--stdout", "--quiet", "--window=0", "--compression=0"]).stdin(Stdio::piped());
        let Ok(mut packer) = Running::start(&mut git) else { return };
        let list: String = ids.into_iter().flat_map(|id| [id, "\n"]).collect();
        let _ = packer.child.0.stdin.take().map(|mut request| request.write_all(list.as_bytes()));
        // The first bytes of the pack come after the fetch.
        let _ = packer.output.fill_buf();
    }

    /// One side of a [`FileChange`]. An absent file reads as an empty one.
    pub fn version(&self, path: &Path, blob: Option<&Blob>) -> io::Result<Arc<SourceFile>> {
        let Some(blob) = blob.filter(|blob| !blob.is_link) else { return Ok(Arc::new(SourceFile::new(path, ""))) };
        SourceFile::decode(path, self.read(&blob.id, limits::FILE_BYTES)?, limits::FILE_BYTES).map(Arc::new)
    }
}

/// Stopped when dropped.
pub(super) struct Process(pub Child);

pub(super) struct Running {
    pub child: Process,
    pub output: BufReader<ChildStdout>,
}

impl Running {
    pub fn start(command: &mut Command) -> io::Result<Self> {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let output = BufReader::new(child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
        Ok(Self { child: Process(child), output })
    }

    /// The first line of what `cat-file` says of an object.
    fn ask(&mut self, id: &ObjectId) -> io::Result<String> {
        let request = self.child.0.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        request.write_all(format!("{}\n", id.0).as_bytes())?;
        let mut line = String::new();
        self.output.read_line(&mut line)?;
        Ok(line)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

//! The commits of a first-parent line, read as git lists them.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader};
use std::path::PathBuf;
use std::process::{ChildStdout, Stdio};
use std::sync::mpsc::{self, Receiver};

use jiff::Timestamp;

use super::git::{Blob, Commit, FileChange, ObjectId, Process, Repository, Running, ensure_recent};
use super::paths;

impl Repository {
    /// The first-parent commits that touch `within`, newest first. Git is stopped when the log is dropped.
    pub fn log(&self, from: &ObjectId, within: &[PathBuf]) -> io::Result<Log<'_>> {
        ensure_recent()?;
        let mut lister = self
            .git()
            .args(["rev-list", "--first-parent", &from.0, "--"])
            .env("GIT_FLUSH", "0")
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let mut git = self.git();
        git.args([
            "diff-tree",
            "--stdin",
            "--diff-merges=first-parent",
            "--root",
            "-r",
            "--raw",
            "-z",
            "--no-abbrev",
            "--no-renames",
        ]);
        git.args(["--encoding=UTF-8", "--format=%H %ct %P|%s", "--"])
            .args(within.iter().map(|path| paths::relative(path, &self.root)));
        // Handing over each commit alone costs a quarter more, but a single file's commits are far apart.
        git.env("GIT_FLUSH", if within.iter().any(|path| path.is_dir()) { "0" } else { "1" });
        git.stdin(lister.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
        let (lister, Running { child, output }) = (Process(lister), Running::start(&mut git)?);
        let (mut parser, (sender, commits)) =
            (Parser { root: self.root.clone(), output, header: None }, mpsc::sync_channel(2 * BATCH));
        std::thread::spawn(move || parser.try_for_each(|commit| sender.send(commit).ok()));
        Ok(Log { repository: self, _processes: [lister, child], commits, ahead: VecDeque::new(), batch: 0 })
    }
}

/// The most commits that a full clone's log takes in at once.
const BATCH: usize = 1024;

/// Git works ahead on a thread of its own, and its commits are taken in growing batches.
pub struct Log<'a> {
    repository: &'a Repository,
    _processes: [Process; 2],
    commits: Receiver<Commit>,
    ahead: VecDeque<Commit>,
    batch: usize,
}

impl Log<'_> {
    /// The next commits, as far as git has been asked for them. A partial clone has their files already.
    pub fn ahead(&self) -> impl ExactSizeIterator<Item = &Commit> {
        self.ahead.iter()
    }
}

impl Iterator for Log<'_> {
    type Item = Commit;

    fn next(&mut self) -> Option<Commit> {
        if self.ahead.is_empty() {
            // In a partial clone each batch costs a fetch, and four of them cover 37,000 commits.
            self.batch =
                if self.repository.is_partial() { (8 * self.batch).max(64) } else { (2 * self.batch).clamp(1, BATCH) };
            self.ahead.extend(self.commits.iter().take(self.batch));
            let changes = self.ahead.iter().flat_map(|commit| &commit.changes);
            self.repository.prefetch(changes.flat_map(|change| [&change.before, &change.after]).flatten());
        }
        self.ahead.pop_front()
    }
}

struct Parser {
    root: PathBuf,
    output: BufReader<ChildStdout>,
    /// The next commit's header, met while reading this one's changes.
    header: Option<String>,
}

impl Parser {
    fn field(&mut self) -> Option<String> {
        let mut field = Vec::new();
        self.output.read_until(0, &mut field).ok()?;
        field.pop()?;
        Some(String::from_utf8_lossy(&field).trim_start_matches('\n').to_owned())
    }
}

impl Iterator for Parser {
    type Item = Commit;

    fn next(&mut self) -> Option<Commit> {
        let header = self.header.take().or_else(|| self.field())?;
        let (header, subject) = header.split_once('|')?;
        let mut fields = header.split_whitespace();
        let merged = subject.strip_prefix("Merge pull request #").and_then(|rest| rest.split(' ').next());
        let squashed = || Some(subject.strip_suffix(')')?.rsplit_once("(#")?.1);
        let mut commit = Commit {
            id: ObjectId(fields.next()?.to_owned()),
            merged: Timestamp::from_second(fields.next()?.parse().ok()?).ok()?,
            parent: fields.next().map(|id| ObjectId(id.to_owned())),
            pull_request: merged.or_else(squashed).and_then(|number| number.parse().ok()),
            changes: Vec::new(),
        };
        while let Some(field) = self.field() {
            let Some(change) = field.strip_prefix(':') else {
                self.header = Some(field);
                break;
            };
            let [old_mode, new_mode, old, new, _] = change.split(' ').collect::<Vec<_>>()[..] else { return None };
            let path = self.field().map(|path| self.root.join(path))?;
            commit.changes.push(FileChange { path, before: Blob::new(old_mode, old), after: Blob::new(new_mode, new) });
        }
        Some(commit)
    }
}

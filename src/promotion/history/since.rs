//! What history can say of when a job reached its stage.

use std::io;
use std::path::PathBuf;

use jiff::civil::Date;

use crate::base::source::git::{FileChange, ObjectId};
use crate::settings::utc_date;
use crate::tree::Commit;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Since {
    Exactly(Date),
    /// Since this day or an earlier one: the search stopped at its horizon.
    AtLeast(Date),
    /// The clone cannot tell. `at_least` is the earliest day on which it shows the job at its stage.
    Unknown {
        gap: Gap,
        at_least: Option<Date>,
    },
}

impl Since {
    /// The day of the latest merge into `within` that `began` something, going by the files that it changed.
    /// The search stops at the first merge on or before `horizon`.
    pub fn search(
        Commit { repository, id }: &Commit,
        within: &[PathBuf],
        horizon: Option<Date>,
        mut began: impl FnMut(&[FileChange]) -> io::Result<bool>,
    ) -> Self {
        let mut at_least = None;
        for commit in repository.log(id, within).into_iter().flatten() {
            let day = *at_least.insert(utc_date(commit.merged));
            if Some(day) <= horizon {
                return Self::AtLeast(day);
            } else if repository.is_cut_at(&commit) {
                return Self::Unknown { gap: Gap::Shallow, at_least };
            }
            match began(&commit.changes) {
                Ok(true) => return Self::Exactly(day),
                Ok(false) => {}
                Err(_) => break,
            }
        }
        Self::Unknown { gap: Gap::MissingObject, at_least }
    }

    /// The earliest day on which the job is known to have been at its stage.
    pub fn proven(self) -> Option<Date> {
        match self {
            Self::Exactly(day) | Self::AtLeast(day) => Some(day),
            Self::Unknown { at_least, .. } => at_least,
        }
    }
}

/// Why history ends too early.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gap {
    Shallow,
    MissingObject,
    /// Git is not installed, or will not open the repository.
    NoGit,
}

impl Gap {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Shallow => "this clone is shallow",
            Self::MissingObject => "this clone lacks a git object",
            Self::NoGit => "git cannot read this repository",
        }
    }

    pub fn remedy(self) -> &'static str {
        match self {
            Self::Shallow => "fetch more history with `git fetch --unshallow`",
            Self::MissingObject => "fetch the missing objects with `git fetch --refetch`",
            Self::NoGit => "run `git status` to see why",
        }
    }
}

/// What history shows of one job.
pub struct Past {
    pub since: Since,
    /// The other names that it bore in that time, latest first.
    pub former_names: Vec<String>,
    /// The last day on which it came to run something else.
    pub rewritten: Option<Date>,
    /// The pull request that brought it to its stage.
    pub pull_request: Option<u32>,
    /// The commit before the one that brought the whole tree to its place, if the search ended there.
    pub before_tree: Option<ObjectId>,
}

impl Past {
    pub fn new(since: Since) -> Self {
        Self { since, former_names: Vec::new(), rewritten: None, pull_request: None, before_tree: None }
    }
}

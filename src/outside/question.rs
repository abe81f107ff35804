//! What can be asked, in terms that jobs with the same need share.

use std::path::PathBuf;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Question {
    /// Does its registry have this image?
    Image(String),
    Repository(Repo, Branch, Wanted),
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Repo {
    /// `org/repo`.
    pub name: String,
    /// Where it is cloned from, if the job says.
    pub address: Option<String>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Branch {
    /// A branch or a tag.
    Named(String),
    /// Wherever a presubmit or postsubmit runs. An empty pattern is an absent one.
    Matching { only: String, skip: String, takes_tags: bool },
    /// For in-repo config: the working files of the checkout that holds this file.
    Around(PathBuf),
}

/// Paths start at the repository's root.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wanted {
    Branch,
    Path(String, Certainty),
    /// Without a `target`, only a Makefile is wanted.
    Make {
        directory: String,
        file: Option<String>,
        target: Option<String>,
        certainty: Certainty,
    },
    /// Some file that this regular expression matches.
    Match(String),
    /// A feature gate of Kubernetes.
    Gate(String),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// Only the repository can provide it.
    Sure,
    /// The job may have made it by then, or a program may look for it from another directory.
    Doubtful,
}

/// The answer "no".
#[derive(Clone, Default)]
pub struct Missing {
    /// The branch that was looked at. A plain directory has none.
    pub branch: Option<String>,
    /// What is there instead.
    pub nearest: Option<String>,
    /// Whether the whole Makefile is missing, not just the target.
    pub is_makefile: bool,
}

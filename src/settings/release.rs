//! Versions, and how a release shows in the names of branches, boards and jobs.

use serde::Deserialize;

use super::{Ladder, Stage};
use crate::base::scan;

/// `1.36`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    pub major: u32,
    pub minor: u32,
}

impl Version {
    /// Each `1-26`, `1.26` or `v1.26` in a text, whatever it is a version of.
    pub fn all_in(text: &str) -> impl Iterator<Item = Self> {
        let number = |word: &str| word.strip_prefix('v').unwrap_or(word).parse::<u32>().ok();
        // Most texts have no digit before a mark and another number.
        let may_part = |it: &[u8]| {
            it[0].is_ascii_digit() && !it[1].is_ascii_alphanumeric() && matches!(it[2], b'0'..=b'9' | b'v' | 0x80..)
        };
        let text = if text.as_bytes().windows(3).any(may_part) { text } else { "" };
        let mut words = scan::words(text).map(number).peekable();
        std::iter::from_fn(move || {
            loop {
                if let Some(major @ ..10) = words.next()?
                    && let Some(Some(minor)) = words.next_if(|minor| matches!(minor, Some(..100)))
                {
                    return Some(Self { major, minor });
                }
            }
        })
    }

    /// Whether the two are at most `minors` releases apart.
    pub fn is_within(self, minors: u32, other: Self) -> bool {
        self.major == other.major && self.minor.abs_diff(other.minor) <= minors
    }

    /// As it ends a job's name: `-1-36`.
    pub fn suffix(self) -> String {
        format!("-{}-{}", self.major, self.minor)
    }
}

impl std::fmt::Display for Version {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

impl serde::Serialize for Version {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// How release branches, their boards and their forks of jobs are named.
#[derive(Deserialize)]
pub struct Releases {
    pub branch_prefix: String,
    pub board_prefix: String,
    major: u32,
    /// What a fork's name may end in instead of its version, from the newest release to the oldest.
    pub fork_suffixes: Vec<String>,
    /// Before one of those, or `master`, it names a build.
    pub marker_prefix: String,
    /// The repositories whose release branch a forked periodic clones.
    pub forked_repos: Vec<String>,
    /// Where the forker puts a job that is on no release board.
    pub errors_board: String,
    /// Who must approve a change to a release branch's board, besides those who approve any change.
    pub(super) approvals: Vec<String>,
    /// How long a change to a release board is open to objections.
    pub consensus_days: i64,
}

impl Releases {
    pub fn version(&self, minor: u32) -> Version {
        Version { major: self.major, minor }
    }

    /// The release that is written `1.36`.
    pub fn parse(&self, version: &str) -> Option<Version> {
        let (major, minor) = version.split_once('.')?;
        Some(self.version(minor.parse().ok()?)).filter(|_| major.parse() == Ok(self.major))
    }

    /// The release of `release-1.36`, or of a pattern that names only that branch, as `^release-1\.36$` does.
    pub fn of_branch(&self, branch: &str) -> Option<Version> {
        let branch = Some(branch).filter(|it| it.bytes().any(|byte| byte.is_ascii_digit()))?;
        self.parse(branch.trim_matches(['^', '$']).replace('\\', "").strip_prefix(&self.branch_prefix)?)
    }

    /// The release and stage of a board such as `sig-release-1.36-blocking`.
    pub fn of_board(&self, board: &str) -> Option<(Version, Stage)> {
        let (version, stage) = board.strip_prefix(&self.board_prefix)?.split_once('-')?;
        let stage = Stage::named(stage).filter(|stage| matches!(stage, Stage::Informing | Stage::Blocking))?;
        Some((self.parse(version)?, stage))
    }

    pub fn branch(&self, release: Version) -> String {
        format!("{}{release}", self.branch_prefix)
    }

    /// A job's name without the `-beta` or `-stable1` that tells the age of its release.
    pub fn without_tier<'n>(&self, name: &'n str) -> &'n str {
        self.fork_suffixes.iter().find_map(|tier| name.strip_suffix(tier)?.strip_suffix('-')).unwrap_or(name)
    }

    /// A release's own ladder. Its branch is cut during master's freeze, so that freeze does not bind it.
    pub fn ladder(&self, release: Version, master: &Ladder) -> Ladder {
        let board = |stage: Stage| format!("{}{release}-{stage}", self.board_prefix);
        Ladder {
            informing_board: board(Stage::Informing),
            blocking_board: board(Stage::Blocking),
            required_board: String::new(),
            branch: self.branch(release),
            freezes: Vec::new(),
            forked_from: Some(master.branch.clone()),
            ..master.clone()
        }
    }
}

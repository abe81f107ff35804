//! What a change is judged against.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::changed::Trunk;
use crate::base::source::Here;
use crate::compare::OldNew;
use crate::tree::{Commit, State};

#[derive(Clone)]
pub enum Base {
    /// From `--base`: moves are judged, and findings that it had already are hidden.
    Named(String),
    /// From `PULL_BASE_SHA`: moves are judged, and nothing is hidden.
    OfPull(String),
    /// Nothing names one: as `OfPull`, with the branch that the work left, or else HEAD.
    Natural,
    /// A merge is being concluded. Only what is new to both of its sides is reported.
    Merging,
    /// Exactly this commit, and not its merge base.
    Exactly(&'static str),
}

impl Base {
    /// What a pre-commit hook is asked about: a range, a merge, a commit, or with `--all-files` everything.
    pub fn of_hook(
        from_ref: Option<String>,
        is_committing: bool,
        files: &[PathBuf],
        here: &Here,
    ) -> Result<Option<Self>> {
        let Some(head) = Commit::head(here.path())? else { return Ok(None) };
        let changed = head.repository.uncommitted()?;
        let wants_all = files.iter().any(|file| !changed.contains(file)) || changed.is_empty();
        Ok(Some(match from_ref {
            Some(revision) => Self::Named(revision),
            None if head.repository.find(MERGE_HEAD)?.is_some() => Self::Merging,
            None if wants_all && !is_committing => Self::OfPull("HEAD".to_owned()),
            None => Self::Exactly("HEAD"),
        }))
    }
}

pub const MERGE_HEAD: &str = "MERGE_HEAD";

/// A base, as git has it.
#[derive(Clone, Default)]
pub struct Start {
    /// The files where the change began. `None` where there is nothing to compare with.
    pub state: Option<State>,
    /// The tip of the branch that it will merge into, if that has moved on.
    pub tip: Option<Commit>,
    /// What a natural base is called.
    pub trunk: Option<&'static str>,
    pub notes: Vec<String>,
}

impl Start {
    /// For the checkout at `top`, whose files are `now`.
    pub fn of(base: &Base, top: &Path, now: &State) -> Result<Self> {
        let (here, mut trunk, mut notes) = (now.here(), None, Vec::new());
        let OldNew { old: start, new: tip } = match base {
            Base::Merging => return Ok(Self::default()),
            Base::Exactly(revision) => {
                Commit::named(revision, top, here).map(|it| OldNew { old: it.clone(), new: it })?
            }
            Base::Natural => match Trunk::of(top) {
                Ok(Some(Trunk { name, span })) => {
                    trunk = Some(name);
                    span
                }
                Ok(None) => return Ok(Self::default()),
                Err(error) => {
                    return Ok(Self { notes: vec![format!("moves were not judged: {error}")], ..Self::default() });
                }
            },
            Base::OfPull(revision) if Commit::find(revision, top)?.is_none() => bail!(
                "cannot judge moves: PULL_BASE_SHA is `{revision}`, and no git clone at `{}` holds that commit. \
                 Fetch it with `git fetch origin $PULL_BASE_SHA`, or name another base with `--base`; \
                 if the pull request is not to this repository, unset PULL_BASE_SHA",
                here.shown(top)
            ),
            Base::Named(revision) | Base::OfPull(revision) => {
                OldNew { old: Commit::base(revision, top, here, &mut notes)?, new: Commit::named(revision, top, here)? }
            }
        };
        let tip = Some(tip).filter(|tip| tip.id != start.id);
        Ok(Self { state: Some(now.at(start)?), tip, trunk, notes })
    }
}

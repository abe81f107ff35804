//! Jobs grouped by board, and a release branch's board beside master's.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::Date;

use super::job::JobStatus;
use crate::model::fork;
use crate::settings::{Stage, Track};
use crate::tree::View;

/// A board, or else the jobs at a stage that has none.
pub struct Group {
    pub title: String,
    pub board: Option<String>,
    /// Positions among all the jobs, those that need action first.
    pub members: Vec<usize>,
    pub drift: Option<Drift>,
    /// For a blocking board whose runs were read.
    pub go: Option<Go>,
}

/// A release goes ahead only if the latest runs of each blocking job are green.
#[derive(serde::Serialize)]
pub struct Go {
    /// `None` if no job is against it, but some have no runs to tell by.
    pub met: Option<bool>,
    pub against: Vec<String>,
    pub unknown: Vec<String>,
}

impl Go {
    /// `None` unless the group is a blocking board.
    pub fn of(group: &Group, jobs: &[JobStatus]) -> Option<Self> {
        let members = || group.members.iter().map(|&at| &jobs[at]);
        let board = group.board.as_ref()?;
        let blocks = |job: &JobStatus| match job.conventions.release.of_board(board) {
            Some((_, stage)) => stage == Stage::Blocking,
            None => job.stage == Some(Stage::Blocking) && job.stage_board.as_ref() == Some(board),
        };
        let those = |green| {
            Vec::from_iter(members().filter(|it| it.health().map(|it| it.is_green) == green).map(|it| it.name.clone()))
        };
        let (against, unknown) = (those(Some(false)), those(None));
        let met = (!against.is_empty() || unknown.is_empty()).then_some(against.is_empty());
        members().any(blocks).then_some(Self { met, against, unknown })
    }
}

/// How a release branch's board differs from master's.
pub struct Drift {
    pub master: String,
    /// Master's jobs that have no counterpart here.
    pub lacks: Vec<String>,
    /// Its own that have none there.
    pub extra: Vec<String>,
}

/// Each of `boards`, or without any, master's, then the presubmits, the releases from the newest, and the rest.
pub fn group(jobs: &[JobStatus], boards: &[String], today: Date) -> Vec<Group> {
    let mut groups = BTreeMap::new();
    let mut join = |rank, title: &str, is_board: bool, member: Option<usize>| {
        let (title, board) = (title.to_owned(), is_board.then(|| title.to_owned()));
        let blank = Group { title: title.clone(), board, members: Vec::new(), drift: None, go: None };
        groups.entry((rank, title)).or_insert(blank).members.extend(member);
    };
    let of_master =
        |stage: Stage| (usize::from(stage.track() == Track::Presubmit), Reverse(None), Reverse(Some(stage)));
    let of_release = |release, stage| (2, Reverse(Some(release)), Reverse(Some(stage)));
    for (position, board) in boards.iter().enumerate().filter(|(at, board)| !boards[..*at].contains(board)) {
        let members = jobs.iter().enumerate().filter(|(_, job)| job.boards.contains(board)).map(|(at, _)| Some(at));
        members.chain([None]).for_each(|at| join((position, Reverse(None), Reverse(None)), board, true, at));
    }
    for (at, job) in jobs.iter().enumerate().filter(|_| boards.is_empty()) {
        for board in &job.boards {
            if let Some((release, stage)) = job.conventions.release.of_board(board) {
                join(of_release(release, stage), board, true, Some(at));
            }
        }
        let last = (3, Reverse(None), Reverse(job.stage));
        match (job.stage, job.release, &job.stage_board) {
            (Some(_), Some(_), Some(_)) => {}
            (Some(stage), Some(release), None) => {
                let title = format!("Presubmits that are {stage} on {}", job.conventions.release.branch(release));
                join(of_release(release, Stage::Unlisted), &title, false, Some(at));
            }
            (Some(stage), None, Some(board)) => join(of_master(stage), board, true, Some(at)),
            (Some(Stage::Unlisted), ..) => join(last, "Periodics on no release board", false, Some(at)),
            (Some(stage), ..) => join(of_master(stage), &format!("Presubmits that are {stage}"), false, Some(at)),
            (None, ..) => join(last, "Jobs on no ladder", false, Some(at)),
        }
    }
    let mut groups: Vec<Group> = groups.into_values().collect();
    for group in &mut groups {
        group.members.sort_by_cached_key(|&at| (jobs[at].redness(), jobs[at].urgency(today), &jobs[at].name));
    }
    groups
}

/// `None` unless `board` is a release branch's, and one of the trees has master's.
pub fn drift(board: &str, views: &[View]) -> Option<Drift> {
    let view = views.iter().find(|view| view.tree.boards().any(|known| known == board))?;
    let (release, stage) = view.tree.conventions().release.of_board(board)?;
    let master = view.snapshot.settings.tree.ladder.board(stage)?;
    let [ours, theirs] = [board, master].map(|board| {
        let jobs = view.jobs().iter().filter(|job| view.tree.boards_of(job).any(|it| it == board));
        jobs.map(|job| (job.name, fork::family_name(job, release))).collect::<BTreeMap<_, _>>()
    });
    let only_in = |jobs: &BTreeMap<&str, String>, others: &BTreeMap<&str, String>| {
        let families: BTreeSet<&String> = others.values().collect();
        let alone = jobs.iter().filter(|(_, family)| !families.contains(family));
        alone.map(|(name, _)| (*name).to_owned()).collect()
    };
    let (lacks, extra) = (only_in(&theirs, &ours), only_in(&ours, &theirs));
    view.tree.boards().any(|known| known == master).then(|| Drift { master: master.to_owned(), lacks, extra })
}

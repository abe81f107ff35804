//! The jobs that the release criteria apply to.

use rustc_hash::FxHashMap;

use super::{Move, Standing};
use crate::base::finding::JobId;
use crate::settings::{Settings, Stage, Track};
use crate::tree::View;

/// A job on one of master's release boards, or one whose prospects there are asked about.
#[derive(Clone, Copy)]
pub struct Candidate<'a> {
    /// Where it stands, or would.
    pub stage: Stage,
    pub board: &'a str,
    pub is_moving_up: bool,
}

impl<'a> Candidate<'a> {
    pub fn all(view: &'a View<'a>, settings: &'a Settings, moves: &[Move]) -> FxHashMap<JobId, Self> {
        let prospects = moves.iter().filter(|it| it.is_prospect());
        let prospects: FxHashMap<JobId, Stage> = prospects.map(|it| (it.standing.job.id, it.to)).collect();
        let manifests = view.snapshot.manifests.iter().map(|it| settings.of(&it.manifest.name));
        let boards = manifests.chain([&settings.tree]).map(|it| &it.ladder);
        let boards: Vec<&str> =
            boards.flat_map(|ladder| Track::Periodic.stages().iter().filter_map(|it| ladder.board(*it))).collect();
        let jobs = view.jobs().iter();
        let jobs = jobs
            .filter(|job| prospects.contains_key(&job.id) || view.tree.boards_of(job).any(|it| boards.contains(&it)));
        let mut candidates = FxHashMap::from_iter(jobs.filter_map(|job| {
            let standing = Standing::of(view, job, settings);
            let now = standing.reads_as().filter(|stage| stage.track() == Track::Periodic)?;
            let stage = prospects.get(&job.id).copied().unwrap_or(now);
            let board = standing.ladder.board(now).or(standing.ladder.board(stage))?;
            Some((job.id, Self { stage, board, is_moving_up: false }))
        }));
        for promotion in moves.iter().filter(|it| it.is_promotion()) {
            candidates.entry(promotion.standing.job.id).and_modify(|it| it.is_moving_up = true);
        }
        candidates
    }
}

//! The one reading of a job's stage, for a job that is being rendered as for one in a file.

use super::prow::{Branches, Fields, Triggers, tide};
use crate::settings::{Ladder, Stage, Track};
use crate::syntax::yaml::Node;

/// [`read`], for a job in a tree whose main config may make Tide wait for it.
pub fn read_in<'a, 'b>(
    (job, repo): (Node<'a>, &str),
    main: Option<Node<'a>>,
    track: Track,
    boards: impl Iterator<Item = &'b str>,
    ladder: &Ladder,
) -> Stage {
    let is_demanded = track == Track::Presubmit && tide::demand(job, main, repo, &ladder.branch).is_some();
    if is_demanded { Stage::Required } else { read(job, track, boards, ladder) }
}

/// By the fields that a stage sets. `boards` are all that show the job.
pub fn read<'b>(job: impl Fields, track: Track, boards: impl Iterator<Item = &'b str>, ladder: &Ladder) -> Stage {
    let triggers = Triggers::of(job);
    match track {
        Track::Periodic => ladder.stage_on(boards),
        Track::Presubmit if triggers.is_merge_blocking() => Stage::Required,
        Track::Presubmit if !triggers.starts_by_itself() => Stage::Manual,
        Track::Presubmit if triggers.skip_report.is_true() => Stage::Silent,
        Track::Presubmit => Stage::Optional,
    }
}

/// Whether the ladder's rules bind a job. A release's ladder leaves out a presubmit that also runs on master.
pub fn is_governed(job: impl Fields, track: Track, repo: &str, ladder: &Ladder) -> bool {
    let runs_on = |branch: &str| Branches::of(job).runs_on(branch);
    track == Track::Periodic
        || ladder.repos.iter().any(|own| own == repo)
            && runs_on(&ladder.branch)
            && !ladder.forked_from.as_deref().is_some_and(runs_on)
}

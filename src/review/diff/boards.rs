//! `--board`: only what touches some boards.

use super::model::{Diff, Field, JobChange, Missing, OldNew, release_board};
use crate::model::prow::Job;
use crate::model::tree::Tree;
use crate::settings::{Ladder, Stage};

/// Whether one of `boards` shows the job, before or after. No boards at all means no filter.
pub fn shows(boards: &[String], job: &JobChange) -> bool {
    boards.is_empty() || job.shown_on.iter().any(|board| boards.contains(board))
}

/// Takes out of a diff, whose jobs are those that its boards show, whatever else does not touch them.
pub fn narrow(diff: &mut Diff, trees: OldNew<&Tree>, ladder: &Ladder) {
    let Diff { boards, jobs, .. } = diff;
    if boards.is_empty() {
        return;
    }
    let has_required = boards.iter().any(|board| ladder.board(Stage::Required) == Some(board));
    if !has_required && boards.iter().all(|board| release_board(board, ladder, trees.new.conventions()).is_none()) {
        diff.settings.clear();
    }
    let is_shown = |job: &&Job| trees.new.boards_of(job).any(|board| boards.iter().any(|it| it == board));
    let names =
        || trees.new.prow.jobs.iter().filter(is_shown).map(|job| job.name).chain(jobs.iter().map(|it| &*it.name));
    diff.waivers.retain(|waiver| names().any(|name| waiver.covers_job(Some(name))));
    diff.testgrid.retain(|change| trees.either(|tree| boards.iter().any(|board| reaches(&change.field, board, tree))));
    diff.prow.retain(|field| has_required && field.rules_merges());
    diff.matrices.clear();
    for cut in &mut diff.cuts {
        let lands = |job: &Missing| {
            boards
                .iter()
                .any(|board| trees.new.conventions().release.of_board(board) == job.stage.map(|it| (cut.release, it)))
        };
        cut.missing.retain(|job| job.stage.is_some() && lands(job));
    }
}

/// Whether a change to TestGrid's files is to the board, to a test group that it shows, or to the defaults of all.
fn reaches(field: &Field, board: &str, tree: &Tree) -> bool {
    let written = tree.testgrid.dashboards.iter().filter(|it| it.get("name").text() == board);
    let by_tab = written.flat_map(|it| it.get("dashboard_tab").items()).map(|tab| tab.get("test_group_name").text());
    let on_board = tree.prow.jobs.iter().filter(|job| job.annotated_boards().any(|it| it == board));
    match field.path.split_once('[').and_then(|(list, rest)| Some((list, rest.split_once(']')?.0))) {
        Some(("dashboards", name)) => name == board,
        Some(("test_groups", name)) => by_tab.chain(on_board.map(|job| job.name)).any(|group| group == name),
        Some(("dashboard_groups", _)) => {
            field.value.as_ref().map(|names| names.items().iter().any(|it| it.text() == board)).differs()
        }
        _ => true,
    }
}

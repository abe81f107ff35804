//! The tests and cells that a change takes from a job, and from the whole tree.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::model::{CellLoss, JobChange, Losses, OldNew, TestChange};
use crate::model::prow::Job;
use crate::select::{Cell, Facts, Reach, Tests};
use crate::settings::{Stage, Track};

/// Fills in each job's tests. `pairs` are the two sides of `jobs`.
pub fn compare<'a>(
    facts: OldNew<&Facts<'a>>,
    jobs: &mut [&mut JobChange],
    pairs: &[OldNew<Option<&'a Job<'a>>>],
) -> Losses {
    let suites = &facts.new.suites;
    let sides = |pair: &OldNew<Option<&'a Job<'a>>>| {
        let old = pair.old.map(|job| facts.old.reach(job));
        // Without a suite, only a job that had a cell has anything to lose.
        let matters = !suites.is_empty() || old.as_ref().is_some_and(|old| old.cell.is_whole());
        OldNew { new: pair.new.filter(|_| matters).map(|job| facts.new.reach(job)), old }
    };
    let reaches: Vec<OldNew<Option<Reach>>> = pairs.par_iter().map(sides).collect();
    let (none, mut at_risk, mut cells) = (Tests::none(suites), Vec::new(), BTreeSet::new());
    for (job, OldNew { old, new }) in jobs.iter_mut().zip(&reaches) {
        let tests = OldNew { old, new }.map(|side| side.as_ref().map_or(Ok(&none), |reach| reach.tests.as_ref()));
        match (tests.old, tests.new) {
            _ if suites.is_empty() => {}
            (Ok(before), Ok(after)) => {
                // The same test is at another place in another release's report.
                let [lost, gained] =
                    [before.without(after), after.without(before)].map(|it| BTreeSet::from_iter(it.names(suites)));
                job.tests = Some(TestChange {
                    lost: lost.difference(&gained).cloned().collect(),
                    gained: gained.difference(&lost).cloned().collect(),
                });
                at_risk.extend(old.as_ref().is_some_and(blocks).then_some(before));
            }
            (Ok(before), Err(_)) if old.as_ref().is_some_and(blocks) && !new.as_ref().is_some_and(blocks) => {
                at_risk.push(before)
            }
            (Ok(_), Err(why)) if old.is_some() => job.warnings.push(format!("its tests can no longer be told: {why}")),
            _ => {}
        }
        let place =
            |reach: &Option<Reach>| reach.as_ref().filter(|it| it.is_on_master).map(|it| (it.cell.clone(), it.stage));
        cells.extend(place(old).filter(|(cell, _)| cell.is_whole() && place(old) != place(new)).map(|(cell, _)| cell));
    }
    if at_risk.is_empty() && cells.is_empty() {
        return Losses::default();
    }
    let after = facts.new.reaches();
    let blocking = || after.iter().map(|(_, reach)| reach).filter(|reach| blocks(reach));
    let unblocked =
        Tests::union(suites, at_risk).without(&Tests::union(suites, blocking().flat_map(|reach| &reach.tests)));
    let before = if cells.is_empty() { Vec::new() } else { facts.old.reaches() };
    let cells = cells.iter().flat_map(|cell| cell_losses(cell, OldNew { old: &before, new: &after }));
    Losses { unblocked: unblocked.names(suites), cells: cells.collect() }
}

fn blocks(reach: &Reach) -> bool {
    matches!(reach.stage, Some(Stage::Blocking | Stage::Required))
}

/// A cell loses a ladder with its last job there, or with the last one that a release or a merge depends on.
fn cell_losses(cell: &Cell, trees: OldNew<&Vec<(&Job, Reach)>>) -> Vec<CellLoss> {
    let stages = trees.map(|jobs| {
        Vec::from_iter(jobs.iter().filter(|(_, it)| it.is_on_master && it.cell == *cell).map(|(_, it)| it.stage))
    });
    if stages.new.is_empty() {
        return vec![CellLoss { cell: cell.clone(), stage: None }];
    }
    let on = |track| {
        let highest =
            stages.as_ref().map(|stages| stages.iter().flatten().copied().filter(|it| it.track() == track).max());
        let is_lost = highest.new.is_none_or(|new| highest.old.is_some_and(Stage::is_tracked) && !new.is_tracked());
        (highest.old.is_some() && is_lost).then(|| CellLoss { cell: cell.clone(), stage: Some(highest) })
    };
    [Track::Periodic, Track::Presubmit].into_iter().filter_map(on).collect()
}

//! The matrix and the goals of each manifest, before and after.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::model::{Goal, Matrix, OldNew, Progress, Row, SpotChange};
use crate::generate::manifest::Cell;
use crate::generate::render::{Generated, grid};
use crate::model::prow::JobKind;
use crate::output::Rendered;
use crate::select::Facts;

pub fn matrices(facts: OldNew<&Facts>) -> Vec<Matrix> {
    let manifests = facts.map(|facts| &facts.view.snapshot.manifests);
    let matrix = |new: &Rendered| {
        let old = manifests.old.iter().find(|old| old.manifest.name == new.manifest.name)?;
        let pair = Some(OldNew { old, new }).filter(|pair| !pair.either(|rendered| rendered.output.is_none()))?;
        Some(Matrix { name: new.manifest.name.clone(), rows: rows(pair), goals: goals(pair, facts) })
    };
    manifests.new.iter().filter_map(matrix).collect()
}

fn rows(pair: OldNew<&Rendered>) -> Vec<Row> {
    let grids = pair.map(Rendered::grids);
    // Only a family's cell holds one job of each kind, to compare with the other side's.
    let written = grids.as_ref().map(|grids| grids.iter().filter(|it| !it.family.is_empty()).flat_map(|it| &it.rows));
    let by_cell = written.clone().map(|rows| rows.map(|row| (&row.cell, row)).collect::<FxHashMap<_, _>>());
    let gone = written.old.filter(|row| !by_cell.new.contains_key(&row.cell));
    // A new axis gives every job a new cell, and yet nothing is lost.
    let names = pair.map(|rendered| rendered.jobs().iter().flat_map(Generated::names).collect::<FxHashSet<_>>());
    let place = |cell: &Arc<Cell>, kind| {
        let spots = by_cell.as_ref().map(|rows| rows.get(cell)?.spot(kind).cloned());
        let place = SpotChange { kind, spots, shifts: false };
        let shifts = match place.jobs() {
            OldNew { old: Some(lost), new: None } => !names.new.contains(lost),
            OldNew { old: None, new: Some(gained) } => !names.old.contains(gained),
            _ => false,
        };
        SpotChange { shifts, ..place }
    };
    let row = |row: &grid::Row| Row { cell: row.cell.clone(), places: JobKind::ALL.map(|kind| place(&row.cell, kind)) };
    written.new.chain(gone).map(row).collect()
}

fn goals(pair: OldNew<&Rendered>, facts: OldNew<&Facts>) -> Vec<Goal> {
    let mut seen = FxHashSet::default();
    let texts = pair.new.manifest.goals.iter().chain(&pair.old.manifest.goals).map(|goal| &goal.text);
    let goal = |text: &String| Goal {
        text: text.clone(),
        progress: pair.zip(facts).map(|(rendered, facts)| {
            let goal = rendered.manifest.goals.iter().find(|goal| goal.text == *text)?;
            let count = facts.count_towards(goal, rendered, |job| job.stage);
            Some(Progress { count, needed: goal.at_least, met: count >= goal.at_least })
        }),
    };
    texts.filter(|text| seen.insert(*text)).map(goal).collect()
}

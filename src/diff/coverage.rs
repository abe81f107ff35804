//! The matrix and the goals of each manifest, before and after.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::model::{Both, Cover, Goal, Matrix, Place, Progress, Row};
use crate::manifest::Subject;
use crate::project::Rendered;
use crate::prow::JobKind;
use crate::render::Generated;

pub fn matrices(manifests: Both<&[Rendered]>) -> Vec<Matrix> {
    let matrix = |new: &Rendered| {
        let old = manifests.old.iter().find(|old| old.manifest.name == new.manifest.name)?;
        let pair = Some(Both { old, new }).filter(|pair| !pair.either(|rendered| rendered.output.is_none()))?;
        Some(Matrix { name: new.manifest.name.clone(), rows: rows(pair), goals: goals(pair) })
    };
    manifests.new.iter().filter_map(matrix).collect()
}

/// Canaries are no coverage.
fn covers(rendered: &Rendered) -> impl Iterator<Item = (&Subject, Cover)> {
    let excluded = rendered.output.iter().flat_map(|output| &output.excluded).map(|it| (&it.subject, Cover::Excluded));
    let jobs = rendered.jobs().iter().filter(|job| job.canary.is_none());
    let jobs = jobs.map(|job| (&job.subject, Cover::Job(job.name().to_owned(), job.stage)));
    jobs.chain(excluded).filter(|(subject, _)| !subject.cell.values.is_empty())
}

fn rows(pair: Both<&Rendered>) -> Vec<Row> {
    let (mut rows, mut positions) = (Vec::new(), FxHashMap::default());
    let sides = covers(pair.new).map(|it| (true, it)).chain(covers(pair.old).map(|it| (false, it)));
    for (is_new, (subject, cover)) in sides {
        let position = *positions.entry(&subject.cell).or_insert_with(|| {
            let places = JobKind::ALL.map(|kind| Place { kind, cover: Both::default(), shifts: false });
            rows.push(Row { cell: Arc::clone(&subject.cell), places });
            rows.len() - 1
        });
        let Both { old, new } = &mut rows[position].places[subject.kind as usize].cover;
        let slot = if is_new { new } else { old };
        if *slot == Cover::Nothing {
            *slot = cover;
        }
    }
    // A new axis gives every job a new cell, and yet nothing is lost.
    let names = pair.map(|rendered| rendered.jobs().iter().flat_map(Generated::names).collect::<FxHashSet<_>>());
    for place in rows.iter_mut().flat_map(|row| &mut row.places) {
        place.shifts = match (place.cover.old.job(), place.cover.new.job()) {
            (Some(lost), None) => !names.new.contains(lost),
            (None, Some(gained)) => !names.old.contains(gained),
            _ => false,
        };
    }
    rows
}

fn goals(pair: Both<&Rendered>) -> Vec<Goal> {
    let mut seen = FxHashSet::default();
    let texts = pair.new.manifest.goals.iter().chain(&pair.old.manifest.goals).map(|goal| &goal.text);
    let goal = |text: &String| Goal {
        text: text.clone(),
        progress: pair.map(|rendered| {
            let goal = rendered.manifest.goals.iter().find(|goal| goal.text == *text)?;
            let count = rendered.count_towards(goal);
            Some(Progress { count, needed: goal.at_least, met: count >= goal.at_least })
        }),
    };
    texts.filter(|text| seen.insert(*text)).map(goal).collect()
}

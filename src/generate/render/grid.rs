//! A manifest's matrix: for each cell and kind of job, its stage or why there is none.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Output;
use crate::generate::manifest::{Cell, Manifest, Subject};
use crate::model::prow::JobKind;
use crate::settings::Stage;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Spot {
    /// `stage` is `None` where no ladder governs the job.
    Job {
        name: String,
        stage: Option<Stage>,
    },
    Excluded {
        reason: String,
    },
    Retired,
}

impl Spot {
    pub fn label(&self) -> &'static str {
        match self {
            Self::Job { stage, .. } => stage.map_or("present", Stage::name),
            Self::Excluded { .. } => "excluded",
            Self::Retired => "retired",
        }
    }
}

pub struct Row {
    pub cell: Arc<Cell>,
    pub spots: Vec<(JobKind, Spot)>,
}

impl Row {
    /// Of several, the job at the highest stage.
    pub fn spot(&self, kind: JobKind) -> Option<&Spot> {
        self.all(kind).next()
    }

    pub fn all(&self, kind: JobKind) -> impl Iterator<Item = &Spot> {
        self.spots.iter().filter(move |(own, _)| *own == kind).map(|(_, spot)| spot)
    }

    /// `blocking`, or for several jobs `1 blocking, 12 unlisted`.
    pub fn label(&self, kind: JobKind) -> Option<String> {
        let labels: Vec<&str> = self.all(kind).map(Spot::label).collect();
        let counted = labels.chunk_by(|a, b| a == b).map(|same| format!("{} {}", same.len(), same[0]));
        Some(if labels.len() > 1 { counted.collect::<Vec<_>>().join(", ") } else { (*labels.first()?).to_owned() })
    }
}

/// Cells in the order of their axes' values.
pub struct Grid {
    /// Empty for the grid that counts the jobs of every table.
    pub family: String,
    pub axes: Vec<String>,
    pub kinds: BTreeSet<JobKind>,
    pub rows: Vec<Row>,
}

impl Grid {
    pub fn title(&self) -> String {
        if self.family.is_empty() { "Matrix of all jobs".to_owned() } else { format!("Matrix of {}", self.family) }
    }
}

/// A grid of all jobs along the axes that some `cell` names, and one for each family that has `axes`.
pub fn of(manifest: &Manifest, output: &Output) -> Vec<Grid> {
    let sections = JobKind::ALL.map(JobKind::name).into_iter().chain(["family"]);
    let tables = sections.flat_map(|section| manifest.get(section).entries());
    let fixed: BTreeSet<&str> = tables.flat_map(|(_, table)| table.get("cell").keys()).collect();
    let (mut pooled, mut by_family) = (Vec::new(), FxHashMap::<&str, Vec<_>>::default());
    for (subject, spot) in spots(output).filter(|(subject, _)| !subject.cell.values.is_empty()) {
        let cell = &subject.cell;
        let values = manifest.get("axis").keys().filter(|axis| fixed.contains(axis));
        let values: Vec<_> = values.filter_map(|axis| Some((axis.into(), cell.value(axis)?.into()))).collect();
        if !values.is_empty() {
            pooled.push((Arc::new(Cell { values, ..Cell::default() }), subject.kind, spot.clone()));
        }
        by_family.entry(&cell.family).or_default().push((cell.clone(), subject.kind, spot));
    }
    let spanning = manifest.get("family").entries().iter().filter(|(_, table)| !table.get("axes").items().is_empty());
    let families = spanning.filter_map(|(family, _)| {
        let spots = by_family.remove(&**family)?;
        let axes = spots.first()?.0.values.iter().map(|(axis, _)| axis.to_string()).collect();
        grid(manifest, family, axes, spots)
    });
    let axes = manifest.get("axis").keys().filter(|axis| fixed.contains(axis)).map(str::to_owned).collect();
    grid(manifest, "", axes, pooled).into_iter().chain(families).collect()
}

fn grid(
    manifest: &Manifest,
    family: &str,
    axes: Vec<String>,
    mut spots: Vec<(Arc<Cell>, JobKind, Spot)>,
) -> Option<Grid> {
    spots.sort_by_key(|(.., spot)| match spot {
        Spot::Job { stage, .. } => (0, Reverse(*stage)),
        Spot::Excluded { .. } => (1, Reverse(None)),
        Spot::Retired => (2, Reverse(None)),
    });
    let kinds: BTreeSet<JobKind> = spots.iter().map(|(_, kind, _)| *kind).collect();
    let mut rows = FxHashMap::<Arc<Cell>, Vec<_>>::default();
    spots.into_iter().for_each(|(cell, kind, spot)| rows.entry(cell).or_default().push((kind, spot)));
    let mut rows: Vec<Row> = rows.into_iter().map(|(cell, spots)| Row { cell, spots }).collect();
    let place = |row: &Row, axis: &str| {
        let value = row.cell.value(axis);
        manifest.get("axis").get(axis).keys().position(|key| Some(key) == value).unwrap_or(usize::MAX)
    };
    rows.sort_by_cached_key(|row| axes.iter().map(|axis| place(row, axis)).collect::<Vec<_>>());
    (!rows.is_empty()).then(|| Grid { family: family.to_owned(), axes, kinds, rows })
}

fn spots(output: &Output) -> impl Iterator<Item = (&Subject, Spot)> {
    let jobs = output.jobs.iter().filter(|job| job.canary.is_none());
    let jobs = jobs.map(|job| (&job.subject, Spot::Job { name: job.name().to_owned(), stage: job.stage }));
    let excluded = output.excluded.iter().map(|cell| (&cell.subject, Spot::Excluded { reason: cell.reason.clone() }));
    jobs.chain(excluded).chain(output.retired.iter().map(|(subject, _)| (subject, Spot::Retired)))
}

//! One version of the manifest, rendered and measured against what is wanted.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::difference::Difference;
use super::holdings::{self, Holdings, Item};
use super::step::{self, Part, Path};
use crate::base::finding::Finding;
use crate::base::source::SourceFile;
use crate::generate::manifest::{Manifest, Plan};
use crate::generate::render::{self, Generated, Output, Target};
use crate::syntax::yaml::Value;

pub struct Trial {
    pub manifest: Manifest,
    pub output: Output,
    pub has: Holdings,
    /// For each wanted item, the rendered one and how far that is from it.
    pub partners: Vec<Option<(usize, usize)>>,
}

/// A table of the manifest that makes an item.
#[derive(Clone)]
pub struct Layer<'m> {
    pub path: Path,
    pub table: &'m Value,
    /// The rendered items that it reaches.
    pub reaches: Arc<Vec<usize>>,
}

impl Layer<'_> {
    /// Whether it is the place to say something about one item alone.
    pub fn is_own(&self) -> bool {
        self.reaches.len() == 1 && !step::starts_with(&self.path, &["defaults", "mixin", "axis"])
    }
}

impl Trial {
    pub fn new(file: Arc<SourceFile>, target: &Target, wanted: &[Item]) -> Result<Self, Vec<Finding>> {
        let manifest = Manifest::parse(file)?;
        let output = render::render(&manifest, target)?;
        let has = Holdings::rendered(&output, target.layout);
        let measured = |(partner, item): (Option<usize>, &Item)| {
            partner.map(|index| (index, Difference::between(&has.items[index].value, &item.value).distance()))
        };
        let partners = holdings::pair(&has.items, wanted).into_iter().zip(wanted).map(measured).collect();
        Ok(Self { manifest, output, has, partners })
    }

    /// The rendered items that are not wanted.
    pub fn surplus(&self) -> Vec<usize> {
        let mut all: Vec<_> = (0..self.has.items.len()).map(Some).collect();
        self.partners.iter().flatten().for_each(|(index, _)| all[*index] = None);
        all.into_iter().flatten().collect()
    }

    pub fn job(&self, index: usize) -> Option<&Generated> {
        let (path, line) = (self.has.items[index].at.path(), self.has.items[index].at.line());
        self.output.jobs.iter().find(|job| job.lines.contains(&line) && job.file == path)
    }

    /// For each rendered item, its layers from the lowest.
    pub fn layers(&self) -> Vec<Vec<Layer<'_>>> {
        let plan = Plan::new(&self.manifest).map(|plan| plan.jobs).unwrap_or_default();
        let mut presets: Vec<&Value> = self.manifest.get("preset").items().iter().collect();
        let tables = |(index, item): (usize, &Item)| match self.job(index) {
            Some(job) => {
                let namesakes =
                    plan.iter().filter(|it| it.subject.name == job.name() && it.subject.kind == job.subject.kind);
                let mut alike = namesakes.filter(|it| it.subject.cell == job.subject.cell);
                let is_named_there = |at: &Value| at.origin.as_ref().is_some_and(|at| at.range() == job.at.range());
                let planned = alike.clone().find(|it| is_named_there(it.named_by)).or_else(|| alike.next());
                planned.map(|it| it.layers.clone()).unwrap_or_default()
            }
            None => {
                let file = std::path::Path::new(item.value.get("file").text());
                let next = presets.iter().position(|preset| file == preset.get("file").text());
                next.map(|at| presets.remove(at)).into_iter().collect()
            }
        };
        let tables: Vec<Vec<&Value>> = self.has.items.iter().enumerate().map(tables).collect();
        let mut reached = FxHashMap::<*const Value, Vec<usize>>::default();
        for (index, table) in tables.iter().enumerate().flat_map(|(index, all)| all.iter().map(move |it| (index, *it)))
        {
            reached.entry(table).or_default().push(index);
        }
        let mut known = FxHashMap::<*const Value, Layer>::default();
        step::walk(self.manifest.content(), &mut Vec::<Part>::new(), &mut |path, table| {
            if let Some(reaches) = reached.remove(&std::ptr::from_ref(table)) {
                known.insert(table, Layer { path: path.clone(), table, reaches: Arc::new(reaches) });
            }
        });
        let layer = |table: &&Value| known.get(&std::ptr::from_ref(*table)).cloned();
        tables.iter().map(|tables| tables.iter().filter_map(layer).collect()).collect()
    }
}

//! The tables of a manifest, the jobs that each reaches, and what those would be if a table changed.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::base::finding::Finding;
use crate::compare::{self, Item, Part};
use crate::generate::manifest::{Manifest, Planned, Subject};
use crate::generate::render::{Preview, Recipe};
use crate::model::prow::JobKind;
use crate::syntax::edit::toml::Step::{self, Key};
use crate::syntax::edit::toml::path;
use crate::syntax::yaml::{Data, Value};

pub struct Table<'m> {
    /// Empty where the manifest has no table to write in, as for an axis value in a list.
    pub path: Vec<Step<'m>>,
    pub value: Value,
    /// `None` for a table that is not in the manifest yet.
    pub written: Option<&'m Value>,
    pub jobs: Vec<usize>,
    /// Whether it is the place to say something about one job alone.
    pub is_own: bool,
}

impl Table<'_> {
    /// The top-level key that it stands under.
    pub fn section(&self) -> &str {
        self.path.first().map_or("", |step| step.key())
    }
}

pub struct Job<'m> {
    pub recipe: &'m Recipe<'m>,
    /// Lowest precedence first.
    pub tables: Vec<usize>,
    pub now: Preview,
    /// Whether it is seen as its tables state it, even where its stage overrules them.
    pub is_as_stated: bool,
}

impl<'m> Job<'m> {
    pub fn subject(&self) -> &'m Subject {
        &self.recipe.planned.subject
    }

    pub fn kind(&self) -> JobKind {
        self.subject().kind
    }

    /// The `where` that picks it.
    pub fn selector(&self) -> Value {
        let Subject { cell, name, kind, .. } = self.subject();
        let first = if cell.family.is_empty() { ("job", &**name) } else { ("family", &*cell.family) };
        let values = cell.values.iter().map(|(axis, value)| (&**axis, &**value));
        Value::map([first, ("kind", kind.name())].into_iter().chain(values).map(|(key, text)| (key, text.into())))
    }
}

pub struct Layers<'m> {
    pub manifest: &'m Manifest,
    pub tables: Vec<Table<'m>>,
    pub jobs: Vec<Job<'m>>,
}

/// Where a value of the manifest starts, which tells it from any other table.
pub fn offset(value: &Value) -> Option<usize> {
    value.origin.as_ref().map(|at| at.range().start)
}

pub fn empty_table() -> Value {
    Data::Map(Vec::new()).into()
}

pub fn kind_of(job: &Item) -> JobKind {
    if let Part::Job(kind) = job.part { kind } else { JobKind::Periodic }
}

/// A job in the form in which jobs are compared here.
pub fn bare(kind: JobKind, job: Value) -> Value {
    compare::without_defaults(kind, job)
}

fn preview(recipe: &Recipe, layers: Vec<&Value>, as_stated: bool) -> Result<Preview, Vec<Finding>> {
    let preview = recipe.preview(layers, as_stated).map_err(|fault| vec![*fault])?;
    Ok(Preview { job: bare(recipe.planned.subject.kind, preview.job), ..preview })
}

impl<'m> Layers<'m> {
    /// `content` is the manifest as it is written.
    pub fn new(manifest: &'m Manifest, content: &'m Value, recipes: &'m [Recipe<'m>]) -> Result<Self, Vec<Finding>> {
        let mut written = FxHashMap::default();
        path::walk(content, &mut |path, value| {
            written.extend(value.is_map().then(|| (offset(value), (path.to_vec(), value))));
        });
        let previews: Vec<_> = recipes.par_iter().map(|it| preview(it, it.planned.layers.clone(), false)).collect();
        let (mut layers, mut positions) =
            (Self { manifest, tables: Vec::new(), jobs: Vec::new() }, FxHashMap::default());
        for (index, (recipe, now)) in recipes.iter().zip(previews).enumerate() {
            let position = |layer: &&'m Value| {
                let position = *positions.entry(offset(layer)).or_insert_with(|| {
                    let (path, written) = written.remove(&offset(layer)).unwrap_or((Vec::new(), layer));
                    layers.tables.push(Table {
                        path,
                        value: written.clone(),
                        written: Some(written),
                        jobs: Vec::new(),
                        is_own: false,
                    });
                    layers.tables.len() - 1
                });
                layers.tables[position].jobs.push(index);
                position
            };
            let tables = recipe.planned.layers.iter().map(position).collect();
            layers.jobs.push(Job { recipe, tables, now: now?, is_as_stated: false });
        }
        for index in 0..layers.tables.len() {
            let table = &layers.tables[index];
            layers.tables[index].is_own = match (&table.jobs[..], table.section()) {
                (&[job], "axis") => layers.spanned(job).any(|(axis, _)| table.path[1] == Key(axis)),
                (jobs, section) => jobs.len() == 1 && !["", "defaults", "mixin"].contains(&section),
            };
        }
        Ok(layers)
    }

    pub fn tables_of(&self, job: usize) -> impl DoubleEndedIterator<Item = &Table<'m>> + Clone {
        self.jobs[job].tables.iter().map(|table| &self.tables[*table])
    }

    /// The axes that a job's family spans, each with the job's value.
    pub fn spanned(&self, job: usize) -> impl Iterator<Item = (&'m str, &'m str)> + use<'m> {
        let cell = &self.jobs[job].subject().cell;
        let count =
            self.tables_of(job).find(|it| it.section() == "family").map_or(0, |it| it.value.get("axes").items().len());
        cell.values.iter().take(count).map(|(axis, value)| (&**axis, &**value))
    }

    pub fn vars(&self, job: usize) -> Value {
        Planned { layers: self.tables_of(job).map(|it| &it.value).collect(), ..self.jobs[job].recipe.planned.clone() }
            .vars()
    }

    /// The table of a job's value on an axis.
    pub fn axis_table(&self, job: usize, axis: &str) -> Option<&Table<'m>> {
        self.tables_of(job).find(|table| table.path.starts_with(&[Key("axis"), Key(axis)]))
    }

    /// What a job would be if one of its tables held `value`. `None` if that would be a fault.
    pub fn preview(&self, job: usize, table: usize, value: &Value) -> Option<Preview> {
        self.preview_of(
            job,
            self.jobs[job].tables.iter().map(|it| if *it == table { value } else { &self.tables[*it].value }),
        )
    }

    pub fn preview_of<'v>(&self, job: usize, tables: impl Iterator<Item = &'v Value>) -> Option<Preview> {
        preview(self.jobs[job].recipe, tables.collect(), self.jobs[job].is_as_stated).ok()
    }

    /// Sees a job as stated from now on, if its stage overrules a table of its own or a mixin. Wider tables may well
    /// give a default that the stage of one job overrules.
    pub fn heed_overruled(&mut self, job: usize) {
        let (overruled, mut is_own) = (&self.jobs[job].now.overruled, false);
        for table in self.tables_of(job).filter(|table| table.is_own || table.section() == "mixin") {
            table
                .value
                .walk("", &mut |_, value| is_own |= overruled.iter().any(|at| Some(at.range().start) == offset(value)));
        }
        self.jobs[job].is_as_stated = is_own;
        if let Some(stated) = is_own.then(|| self.preview_of(job, self.tables_of(job).map(|it| &it.value))).flatten() {
            self.jobs[job].now = stated;
        }
    }

    /// An origin that puts a new table after those that make a job.
    pub fn after(&self, job: usize) -> Value {
        let own =
            self.tables_of(job).filter(|table| !["defaults", "mixin", "axis", "override"].contains(&table.section()));
        let mut last = Value::default();
        for table in own.filter_map(|table| table.written) {
            table.walk("", &mut |_, value| {
                last.origin = std::cmp::max_by_key(value, &last, |it| offset(it)).origin.clone()
            });
        }
        last
    }

    /// Gives a job the tables of its own that the manifest could have and has not: one for its kind, inside a table
    /// that it shares with jobs of other kinds, and a last one.
    pub fn add_own_tables(&mut self, job: usize, has_namesake: bool) {
        let (subject, planned) = (self.jobs[job].subject(), self.jobs[job].recipe.planned);
        let kind = subject.kind.name();
        let is_alone = |table: &Table| {
            let is_only = table.jobs.len() <= JobKind::ALL.len()
                && table.jobs.iter().all(|other| *other == job || self.jobs[*other].kind() != subject.kind);
            is_only && table.jobs.len() > 1 && table.section() == "override" && table.value.get(kind).is_null()
        };
        let mut new = Vec::new();
        if let Some(at) = self.jobs[job].tables.iter().rposition(|table| is_alone(&self.tables[*table])) {
            new.push((
                at + 1,
                [&self.tables[self.jobs[job].tables[at]].path[..], &[Key(kind)]].concat(),
                empty_table(),
            ));
        }
        let patch = self.tables_of(job).position(|table| table.section() == "patch");
        let end = patch.unwrap_or(self.jobs[job].tables.len()) + new.len();
        if has_namesake && !subject.cell.family.is_empty() && planned.canary.is_none() {
            new.push((end, vec![Key("override")], Value::map([("where", self.jobs[job].selector())])));
        } else if !has_namesake && patch.is_none() && planned.canary.is_none() {
            new.push((end, vec![Key("patch"), Key(&subject.name)], empty_table().because_of(&self.after(job))));
        }
        for (position, path, value) in new {
            self.jobs[job].tables.insert(position, self.tables.len());
            self.tables.push(Table { path, value, written: None, jobs: vec![job], is_own: true });
        }
    }

    /// The manifest's content, with the tables as they are now.
    pub fn written_into(mut self, content: &Value) -> Value {
        let mut content = content.clone();
        // A table holds its kinds' tables, so it comes before them.
        self.tables.sort_by_key(|table| table.path.len());
        for Table { path, value, written, .. } in self.tables {
            let is_idle = value.keys().all(|key| ["where", "unless"].contains(&key));
            match (written, &path[..]) {
                (Some(written), _) if *written == value => {}
                (None, _) if is_idle => {}
                (None, [Key("override")]) => content.slot("override").items_mut().push(value),
                (_, [Key("override" | "patch"), _]) if is_idle => *path::slot(&mut content, path) = Value::default(),
                _ => *path::slot(&mut content, path) = value,
            }
        }
        content
    }
}

//! What a name at the cursor stands for: where it is defined, where it is used, and what it holds.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::cursor;
use crate::base::markup::span;
use crate::base::source::{Location, paths};
use crate::base::words::{count, some_of};
use crate::generate::manifest::pattern;
use crate::generate::render::Generated;
use crate::model::prow::Job;
use crate::model::workload::{Workload, meant_path};
use crate::output::Rendered;
use crate::syntax::yaml::emit::Emitter;
use crate::syntax::yaml::{Node, Value};
use crate::tree::View;

/// A hover names no more jobs than this.
const JOBS_NAMED: usize = 12;

pub enum Name<'a> {
    /// By a label that selects it.
    Preset(String),
    Board(Node<'a>),
    Mixin(&'a Rendered, String),
    Variable(&'a Rendered, String),
    /// A heading in a manifest, with the jobs that its table makes.
    Table(&'a Rendered, Vec<&'a Generated>),
    /// A file that jobs may read, such as a machine's, by its path from the root.
    File(String),
}

impl<'a> Name<'a> {
    pub fn all_at(view: &'a View<'a>, cursor: &Location) -> Vec<Self> {
        let word = cursor::word(cursor);
        let mut names =
            Vec::from_iter((!presets(view, word.text()).is_empty()).then(|| Self::Preset(word.text().to_owned())));
        let boards = view.tree.testgrid.dashboards.iter().map(|board| board.get("name"));
        names.extend(boards.filter(|name| name.is_filled() && name.text() == word.text()).map(Self::Board));
        let written = meant_path(word.text()).map(str::to_owned).or_else(|| image_config(view, cursor));
        let machines = view.tree.files.layout.node_files().filter(|top| cursor.path().starts_with(top));
        let own = machines.map(|_| paths::relative(cursor.path(), view.tree.files.layout.top()));
        names.extend(written.filter(|path| view.repository().has(path)).or(own).map(Self::File));
        for rendered in
            view.snapshot.manifests.iter().filter(|it| it.holds(cursor.path()) && it.change_to(cursor.path()).is_none())
        {
            names.extend(Self::in_manifest(rendered, &word));
        }
        names
    }

    fn in_manifest(rendered: &'a Rendered, word: &Location) -> Option<Self> {
        let (line, text) = (word.file.line(word.line()).trim(), word.text());
        let last = text.rsplit('.').next()?;
        let is_in_braces = cursor::before(word).trim_end().ends_with("{{");
        if is_in_braces || text.contains("vars.") {
            return Some(Self::Variable(
                rendered,
                if is_in_braces { text.split('.').next()? } else { last }.to_owned(),
            ));
        }
        let heading = line.strip_prefix('[').and_then(|it| it.split(']').next());
        let keys = Vec::from_iter(
            heading.into_iter().flat_map(|it| it.split('.')).map(|it| it.trim_matches([' ', '"', '\''])),
        );
        let is_made = |job: &&Generated| match keys[..] {
            ["family", family, ..] => &*job.subject.cell.family == family,
            ["axis", axis, value, ..] => job.subject.cell.value(axis) == Some(value),
            ["periodic" | "presubmit" | "postsubmit" | "canary" | "patch", name, ..] => {
                job.name() == name || job.at.path() == word.path() && job.at.line() == word.line()
            }
            _ => false,
        };
        match (&keys[..], Vec::from_iter(rendered.jobs().iter().filter(is_made))) {
            (["mixin", name, ..], _) => Some(Self::Mixin(rendered, (*name).to_owned())),
            (_, jobs) if !jobs.is_empty() => Some(Self::Table(rendered, jobs)),
            _ => rendered.manifest.get("mixin").get(text).is_map().then(|| Self::Mixin(rendered, text.to_owned())),
        }
    }

    pub fn definitions(&self, view: &View) -> Vec<Location> {
        match self {
            Self::Preset(label) => presets(view, label)
                .iter()
                .map(|it| source(view, it.get("labels").entry(label).key_location()))
                .collect(),
            Self::Board(name) => vec![source(view, name.location())],
            Self::Mixin(rendered, name) => Vec::from_iter(rendered.manifest.get("mixin").get(name).origin.clone()),
            Self::Variable(rendered, name) => {
                values(rendered, name).iter().filter_map(|it| it.origin.clone()).collect()
            }
            Self::Table(_, made) => jobs_of(view, made).map(Job::location).collect(),
            Self::File(path) => vec![Location::of_path(&view.tree.files.layout.top().join(path))],
        }
    }

    pub fn references(&self, view: &'a View<'a>) -> Vec<Location> {
        let in_jobs = |find: &(dyn Fn(&'a Job<'a>) -> Option<Location> + Sync)| {
            view.jobs().par_iter().filter_map(|job| Some(source(view, find(job)?))).collect()
        };
        let in_manifest = |rendered: &Rendered, is_use: &dyn Fn(&str, &Value) -> bool| {
            let mut found = Vec::new();
            rendered
                .manifest
                .content
                .walk("", &mut |key, value| found.extend(value.origin.clone().filter(|_| is_use(key, value))));
            found
        };
        match self {
            Self::Preset(label) => {
                in_jobs(&|job| Some(job.label(label)).filter(|it| it.is_present()).map(Node::key_location))
            }
            Self::Board(name) => {
                in_jobs(&|job| job.annotated_boards().any(|it| it == name.text()).then(|| job.listing_on(name.text())))
            }
            Self::Mixin(rendered, name) => {
                in_manifest(rendered, &|key, value| ["use", "mixin"].contains(&key) && value.text() == name)
            }
            Self::Variable(rendered, name) => {
                in_manifest(rendered, &|_, value| pattern::references(value.text()).any(|it| it.1 == name))
            }
            Self::Table(..) => self.definitions(view),
            Self::File(path) => {
                let repository = view.repository();
                in_jobs(&|job| {
                    let workload = Some(Workload::new(job, &repository)).filter(|it| it.files().contains(path))?;
                    Some(workload.image_config.map_or_else(|| job.location(), |config| config.written.location()))
                })
            }
        }
    }

    /// In Markdown.
    pub fn description(&self, view: &View) -> Vec<String> {
        let listed = |jobs: &[&Generated]| {
            format!("{}: {}", count(jobs.len(), "job"), some_of(jobs.iter().map(|job| span(job.name())), JOBS_NAMED))
        };
        match self {
            Self::Preset(label) => {
                let describe =
                    |preset: Node| format!("A job with these labels gets the rest:\n\n{}", yaml(&preset.into()));
                presets(view, label).into_iter().map(describe).collect()
            }
            Self::Board(_) => Vec::new(),
            Self::Mixin(rendered, name) => {
                let users = rendered.jobs().iter().filter(|job| job.subject.mixins.iter().any(|it| &**it == name));
                vec![format!(
                    "{}\n\nThis mixin reaches {}",
                    yaml(rendered.manifest.get("mixin").get(name)),
                    listed(&Vec::from_iter(users))
                )]
            }
            Self::Variable(rendered, name) => {
                let line = |value: &&Value| {
                    let shown =
                        if value.is_map() { some_of(value.keys(), JOBS_NAMED) } else { value.text().to_owned() };
                    format!("- line {}: {}\n", Location::from(*value).line(), span(&shown))
                };
                let lines = String::from_iter(values(rendered, name).iter().map(line));
                Vec::from_iter((!lines.is_empty()).then(|| format!("The values of {}:\n\n{lines}", span(name))))
            }
            Self::Table(rendered, made) => match (&made[..], jobs_of(view, made).next()) {
                ([one], Some(job)) => {
                    let file = paths::relative(&one.file, rendered.destination.layout.top());
                    let stage = one.stage.map(|stage| format!(", at stage **{stage}**")).unwrap_or_default();
                    vec![format!(
                        "This {} is rendered to {}{stage}:\n\n{}",
                        job.kind,
                        span(&file),
                        yaml(&job.node.into())
                    )]
                }
                _ => vec![format!("This table reaches {}", listed(made))],
            },
            Self::File(path) => {
                let machines = view.repository().machines(path);
                let lines = BTreeSet::from_iter(machines.iter().map(|machine| format!("- {}\n", machine.summary())));
                Vec::from_iter(
                    (!lines.is_empty()).then(|| format!("This image config boots:\n\n{}", String::from_iter(lines))),
                )
            }
        }
    }
}

/// The line of a manifest or a template that caused a generated one; any other place itself.
fn source(view: &View, at: Location) -> Location {
    let origin = view.snapshot.manifests.iter().find_map(|it| it.origin_of(&at));
    origin.filter(|it| it.path().is_absolute()).cloned().unwrap_or(at)
}

fn presets<'a>(view: &View<'a>, label: &str) -> Vec<Node<'a>> {
    view.tree.prow.presets.iter().copied().filter(|preset| preset.get("labels").entry(label).is_present()).collect()
}

fn jobs_of<'v, 'a>(view: &'v View<'a>, made: &'v [&Generated]) -> impl Iterator<Item = &'v Job<'a>> {
    view.jobs()
        .iter()
        .filter(|job| view.generator(job.id).is_some_and(|it| made.iter().any(|made| std::ptr::eq(*made, it.job))))
}

/// Each value that a manifest gives a variable. An axis gives one too.
fn values<'m>(rendered: &'m Rendered, name: &str) -> Vec<&'m Value> {
    let mut found = vec![rendered.manifest.get("axis").get(name)];
    rendered.manifest.content.walk("", &mut |key, table| found.extend((key == "vars").then(|| table.get(name))));
    found.retain(|value| !value.is_null());
    found
}

/// A job may give its image config as a directory and a name.
fn image_config(view: &View, cursor: &Location) -> Option<String> {
    let repository = view.repository();
    let config = Workload::new(cursor::job(view, cursor)?, &repository).image_config?;
    let path = meant_path(config.resolved.as_deref().unwrap_or(&config.written))?;
    cursor::touches(cursor, &config.written.location()).then(|| path.to_owned())
}

fn yaml(value: &Value) -> String {
    let mut yaml = Emitter::default();
    yaml.entries(value, 0);
    // Longer than any run of backticks inside, so that the text stays text.
    let fence = "`".repeat(yaml.text.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    format!("{fence}yaml\n{}{fence}", yaml.text)
}

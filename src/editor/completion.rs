//! Completion. The text at the cursor seldom parses, so its keys are read from indentation and headings.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::cursor;
use super::session::Session;
use crate::base::source::Location;
use crate::generate::manifest;
use crate::model::prow::{self, JobKind};
use crate::model::testgrid::{self, annotation};
use crate::model::workload::{Repository, meant_path};
use crate::syntax::yaml::Document;
use crate::syntax::yaml::shape::Shape;
use crate::tree::{Snapshot, View};

pub fn at(session: &Session, cursor: &Location) -> Option<Json> {
    let snapshot = session.readable_snapshot(cursor.path())?;
    let is_toml = cursor.path().extension().is_some_and(|extension| extension == "toml");
    let path = if is_toml { KeyPath::in_toml(cursor) } else { KeyPath::in_yaml(cursor) };
    // Editors disagree on whether a hyphen ends a word.
    let word = cursor::word(cursor);
    let typed = &cursor.file.text[word.range().start..cursor.range().start];
    let files = meant_path(typed).map(|path| entries_beside(path, snapshot));
    let start = match files {
        Some(_) => typed.rfind('/'),
        None => typed.rfind('.').filter(|_| is_toml && !path.is_value),
    };
    let names = match files.or_else(|| path.shared_names(snapshot)) {
        Some(names) => names,
        None if is_toml => path.manifest_names(snapshot, cursor)?,
        None if path.is_value => return None,
        None => path.fields(snapshot, cursor),
    };
    let range = session.range(&word.part(start.map_or(0, |mark| mark + 1)..typed.len()));
    let item = |name| json!({"label": name, "textEdit": {"range": range, "newText": name}});
    Some(names.iter().map(item).collect())
}

type Names = BTreeSet<String>;

fn names<'n>(names: impl IntoIterator<Item = &'n str>) -> Names {
    names.into_iter().filter(|name| !name.is_empty()).map(str::to_owned).collect()
}

/// What may end a path into the config's own repository, such as that of an image config.
fn entries_beside(path: &str, snapshot: &Snapshot) -> Names {
    let repository = Repository::new(&*snapshot.source, snapshot.files.layout.root.as_deref());
    repository.names_in(path.rsplit_once('/').map_or(".", |(directory, _)| directory)).into_iter().collect()
}

/// The keys that lead to the cursor.
struct KeyPath<'t> {
    /// Outermost first. Lists leave no trace.
    keys: Vec<&'t str>,
    /// Whether the last key's value is being typed, and not a key under it.
    is_value: bool,
}

impl<'t> KeyPath<'t> {
    fn in_yaml(cursor: &'t Location) -> Self {
        let content = |line: &'t str| line.trim_start_matches([' ', '-']);
        let indent = |line: &'t str| line.len() - content(line).len();
        let key = |line: &'t str| Some(content(line).split_once(':')?.0.trim_matches(['"', '\'']));
        let typed = cursor::before(cursor);
        let (mut keys, mut depth) = (Vec::from_iter(key(typed)), indent(typed));
        for line in (1..cursor.line()).rev().map(|line| cursor.file.line(line)) {
            if let Some(key) = key(line).filter(|key| indent(line) < depth && !key.starts_with(['#', '{'])) {
                keys.insert(0, key);
                depth = indent(line);
            }
        }
        Self { keys, is_value: key(typed).is_some() }
    }

    fn in_toml(cursor: &'t Location) -> Self {
        let dotted = |text: &'t str| text.split('.').map(|key| key.trim_matches([' ', '\t', '[', ']', '"', '\'']));
        let is_heading = |line: &&str| line.trim_start().starts_with('[');
        let above = || (1..cursor.line()).rev().map(|line| cursor.file.line(line));
        let typed = cursor::before(cursor);
        let heading = above().find(is_heading).filter(|_| !is_heading(&typed)).and_then(|line| line.split(']').next());
        let mut keys: Vec<&str> = heading.into_iter().flat_map(dotted).collect();
        // Each inline table that is still open adds its key.
        let mut open = vec![""];
        let (mut start, mut lists) = (0, 0usize);
        for (at, c) in typed.char_indices() {
            match c {
                '[' => lists += 1,
                ']' => lists = lists.saturating_sub(1),
                '{' => (start, lists, _) = (at + 1, 0, open.push(&typed[start..at])),
                '}' => drop(open.pop()),
                ',' if lists == 0 && open.len() > 1 => start = at + 1,
                _ => {}
            }
        }
        let last = &typed[start..];
        keys.extend(open.into_iter().skip(1).chain([last]).filter_map(|part| part.split('=').next()).flat_map(dotted));
        let is_value = last.contains('=');
        if !is_value {
            keys.pop();
        }
        Self { keys, is_value }
    }

    /// Presets, dashboards and clusters, which every kind of file names alike.
    fn shared_names(&self, snapshot: &Snapshot) -> Option<Names> {
        let tree = || View::of(snapshot).tree;
        Some(match (*self.keys.last()?, self.is_value) {
            ("labels", false) => {
                names(tree().prow.presets.iter().flat_map(|it| it.get("labels").entries()).map(|label| label.key()))
            }
            (annotation::DASHBOARDS | "dashboards", true) | ("dashboard_names", _) => {
                names(tree().testgrid.dashboards.iter().map(|board| board.get("name").text()))
            }
            ("cluster", true) => snapshot.settings.tree.policy.clusters.iter().cloned().collect(),
            _ => return None,
        })
    }

    fn fields(&self, snapshot: &Snapshot, cursor: &Location) -> Names {
        let of_job = |kind: JobKind| prow::schema::shape(kind.name());
        let kind = JobKind::ALL.into_iter().find(|kind| self.keys.first() == Some(&kind.section()));
        let is_in = |files: &[Arc<Document>]| files.iter().any(|file| file.path() == cursor.path());
        let (roots, skipped) = match kind {
            _ if is_in(&snapshot.files.testgrid) => {
                let name = if testgrid::is_defaults_file(cursor.path()) { "defaults" } else { "config" };
                (vec![testgrid::schema::shape(name)], 0)
            }
            Some(JobKind::Periodic) => (vec![of_job(JobKind::Periodic)], 1),
            Some(kind) => (vec![of_job(kind)], 2),
            None if is_in(&snapshot.files.jobs) => (vec![prow::schema::shape("outline")], 0),
            None if is_in(snapshot.files.main.as_slice()) => (Vec::new(), 0),
            // A template may serve any kind.
            None => (JobKind::ALL.map(of_job).to_vec(), 0),
        };
        let Some(keys) = self.keys.get(skipped..) else { return Names::new() };
        let under = |shape: Shape<'static>, key: &&str| match shape.under(key) {
            list if list.is_list() => list.element(),
            other => other,
        };
        names(roots.into_iter().flat_map(|root| keys.iter().fold(root, under).field_names()))
    }

    fn manifest_names(&self, snapshot: &Snapshot, cursor: &Location) -> Option<Names> {
        let own = &snapshot.manifests.iter().find(|it| it.manifest.file.path == cursor.path())?.manifest;
        let (axes, last) = (own.get("axis"), self.keys.last().copied().unwrap_or_default());
        let axis = axes.get(last);
        match (last, self.is_value) {
            ("use" | "mixin", true) => return Some(names(own.get("mixin").keys())),
            ("family", true) => return Some(names(own.get("family").keys())),
            ("axes", true) | ("where" | "unless" | "only", false) => return Some(names(axes.keys())),
            (_, true) if !axis.is_null() => {
                return Some(names(axis.keys().chain(axis.items().iter().map(|value| value.text()))));
            }
            _ => {}
        }
        let root = manifest::schema::json();
        let schema = self.keys.iter().fold(&root, |schema, key| {
            let inner = manifest::schema::under(&root, schema, key);
            if inner["type"] == "array" { &inner["items"] } else { inner }
        });
        Some(match self.is_value {
            true => names(schema["enum"].as_array()?.iter().filter_map(Json::as_str)),
            false => schema["properties"].as_object()?.keys().cloned().collect(),
        })
    }
}

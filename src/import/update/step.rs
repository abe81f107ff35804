//! One change to the manifest's text.

use std::sync::Arc;

use crate::base::source::SourceFile;
use crate::import::text;
use crate::syntax::edit::toml::{self, Editor};
use crate::syntax::yaml::{Key, Value};

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Part {
    Key(Key),
    Index(usize),
}

pub type Path = Vec<Part>;

pub fn path<'k>(keys: impl IntoIterator<Item = &'k str>) -> Path {
    keys.into_iter().map(|key| Part::Key(key.into())).collect()
}

pub fn starts_with(path: &[Part], keys: &[&str]) -> bool {
    matches!(path.first(), Some(Part::Key(first)) if keys.contains(&&**first))
}

/// Calls `visit` on each value inside `value`, which stands at `path`.
pub fn walk<'v>(value: &'v Value, path: &mut Path, visit: &mut impl FnMut(&Path, &'v Value)) {
    let entries = value.entries().iter().map(|(key, inner)| (Part::Key(key.clone()), inner));
    for (part, inner) in entries.chain(value.items().iter().enumerate().map(|(at, inner)| (Part::Index(at), inner))) {
        path.push(part);
        visit(path, inner);
        walk(inner, path, visit);
        path.pop();
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Action {
    Set(Value),
    Push(Value),
    Remove,
    /// A part of a string.
    Replace(String, String),
    Rename(String),
    /// Starts a table under a heading of its own.
    Open,
    /// Adds a table to an array of them.
    Append(Value),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Step {
    pub path: Path,
    pub action: Action,
}

impl Step {
    pub fn new(keys: &[&str], action: Action) -> Self {
        Self { path: path(keys.iter().copied()), action }
    }

    pub fn under(self, table: &[Part]) -> Self {
        Self { path: [table, &self.path].concat(), ..self }
    }
}

/// `None` if the text does not allow them.
pub fn apply(file: &Arc<SourceFile>, steps: &[Step]) -> Option<Arc<SourceFile>> {
    let written = |value: &Value| text::value(value).parse::<toml_edit::Value>().ok();
    let mut editor = Editor::new(file);
    for Step { path, action } in steps {
        let path = path.iter().map(|part| match part {
            Part::Key(key) => toml::Step::Key(key),
            Part::Index(index) => toml::Step::Index(*index),
        });
        let path: Vec<_> = path.collect();
        match action {
            Action::Set(value) => editor.set(&path, written(value)?),
            Action::Push(value) => editor.push(&path, written(value)?),
            Action::Remove => editor.remove(&path),
            Action::Replace(old, new) => editor.replace(&path, old, new),
            Action::Rename(key) => editor.rename(&path, key),
            Action::Open => editor.open(&path),
            Action::Append(table) => {
                let fields = table.entries().iter().map(|(key, value)| Some((&**key, written(value)?)));
                editor.append(&path, &fields.collect::<Option<Vec<_>>>()?)
            }
        };
    }
    editor.edited().ok()
}

//! What a manifest's files hold, as plain values.

use std::path::Path;
use std::sync::Arc;

use super::difference::comparable;
use crate::base::source::{Location, SourceFile, paths};
use crate::compare;
use crate::generate::render::Output;
use crate::model::prow::{JobKind, schema};
use crate::settings::Layout;
use crate::syntax::yaml::{Document, Node, Value};

/// A job, or without a kind a preset.
#[derive(Clone)]
pub struct Item {
    pub kind: Option<JobKind>,
    /// With its `file` and `repo` among its fields, as in a manifest.
    pub value: Value,
    pub at: Location,
}

impl Item {
    pub fn name(&self) -> &str {
        self.value.get("name").text()
    }
}

#[derive(Default)]
pub struct Holdings {
    pub items: Vec<Item>,
    /// The manifest's own TestGrid file.
    pub boards: Value,
}

impl Holdings {
    pub fn of<'f>(files: impl Iterator<Item = &'f Arc<SourceFile>>, layout: &Layout) -> Self {
        let mut holdings = Self::default();
        for document in files.cloned().map(Document::parse) {
            if document.path().starts_with(&layout.jobs) {
                holdings.add(&document, layout.top());
            } else {
                holdings.boards = comparable("", &document.root().into());
            }
        }
        holdings
    }

    pub fn rendered(output: &Output, layout: &Layout) -> Self {
        Self::of(output.files.iter().map(|output| &output.file), layout)
    }

    fn add(&mut self, document: &Document, root: &Path) {
        let file = Value::from(paths::relative(document.path(), root));
        let mut add = |kind: Option<JobKind>, repo: Option<&str>, node: Node| {
            let mut value = compare::decode(node, schema::shape(kind.map_or("preset", JobKind::name)));
            if let Some(kind) = kind {
                value = compare::without_defaults(kind, value);
            }
            let place = [("file".into(), file.clone())].into_iter().chain(repo.map(|it| ("repo".into(), it.into())));
            value.entries_mut().splice(0..0, place);
            self.items.push(Item { kind, value, at: node.get("name").or(node).location() });
        };
        document.root().get("presets").items().for_each(|preset| add(None, None, preset));
        for (kind, list, job) in JobKind::jobs_in(document.root()) {
            add(Some(kind), (kind != JobKind::Periodic).then(|| list.key()), job);
        }
    }

    /// How many tabs the manifest's own boards have.
    pub fn tabs(&self) -> usize {
        self.boards.get("dashboards").items().iter().map(|board| board.get("dashboard_tab").items().len()).sum()
    }
}

/// For each of `new`, the one of `old` that it continues. Presets have only their place in a file.
pub fn pair(old: &[Item], new: &[Item]) -> Vec<Option<usize>> {
    let by = |fields: &'static [&str]| {
        move |item: &Item| match item.kind {
            None => item.value.get("file").clone(),
            Some(_) if item.value.get(fields[0]).is_null() => Value::default(),
            Some(kind) => {
                let values = fields.iter().map(|field| comparable(field, item.value.get(field)));
                Value::list(values.chain([kind.name().into()]))
            }
        }
    };
    let ways = [
        by(&["name", "repo", "branches", "skip_branches"]),
        by(&["name", "repo", "file"]),
        by(&["name", "spec"]),
        by(&["spec", "repo", "file"]),
    ];
    compare::pair_by(old, new, &[&ways[0], &ways[1], &ways[2], &ways[3]])
}

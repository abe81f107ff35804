//! What some files hold, whatever their layout, and how that differs from what others hold.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Field, OldNew, Position, decode, edits, fields, pairing, without_defaults};
use crate::base::source::{Location, SourceFile, paths};
use crate::base::words::{shorten, some_of};
use crate::model::prow::{Config, JobKind, schema};
use crate::settings::KUBERNETES;
use crate::syntax::yaml::{Document, Kind, Node, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Job(JobKind),
    Preset,
    /// Whatever else is read from a file, such as TestGrid's dashboards.
    Rest,
}

impl Part {
    pub fn position(self) -> Position<'static> {
        let name = match self {
            Self::Job(kind) => kind.name(),
            Self::Preset => "preset",
            Self::Rest => "any",
        };
        Position::new("", schema::shape(name))
    }
}

#[derive(Clone)]
pub struct Item {
    pub part: Part,
    /// With its `file` and `repo` among its fields, as in a manifest.
    pub value: Value,
    pub at: Location,
}

impl Item {
    /// `place` is its file and its repository, which may be empty.
    pub fn new(part: Part, mut value: Value, place: [&str; 2], at: Location) -> Self {
        let place = ["file", "repo"].into_iter().zip(place).filter(|(_, text)| !text.is_empty());
        value.entries_mut().splice(0..0, place.map(|(key, text)| (key.into(), text.into())));
        Self { part, value, at }
    }

    /// Empty unless it is a job.
    pub fn name(&self) -> &str {
        if matches!(self.part, Part::Job(_)) { self.value.get("name").text() } else { "" }
    }
}

/// What helps to tell which job became which, besides the jobs themselves.
#[derive(Default)]
pub struct Hints<'a> {
    /// The branch on which a presubmit's variants are told apart.
    pub branch: &'a str,
    /// The declared former names of the new jobs.
    pub formerly: FxHashMap<&'a str, &'a [String]>,
}

pub struct Content {
    pub documents: Vec<Arc<Document>>,
    /// The jobs in load order, and then the rest.
    pub items: Vec<Item>,
}

impl Content {
    /// Each item's `file` starts from `root`.
    pub fn of<'f>(files: impl IntoIterator<Item = &'f Arc<SourceFile>>, root: &Path) -> Self {
        let documents: Vec<_> = files.into_iter().map(|file| Arc::new(Document::parse(file.clone()))).collect();
        let item = |part: Part, node: Node, value: Value, repo: &str| {
            let file = paths::relative(node.document().path(), root);
            Item::new(part, value, [&file, repo], node.get("name").or(node).location())
        };
        let (roots, mut items) = (documents.iter().map(|document| document.root()), Vec::new());
        for (kind, list, job) in
            roots.clone().flat_map(JobKind::jobs_in).chain(roots.clone().flat_map(JobKind::jobs_in_repo))
        {
            let value = without_defaults(kind, decode(job, schema::shape(kind.name())));
            items.push(item(
                Part::Job(kind),
                job,
                value,
                if list.key().eq_ignore_ascii_case(kind.section()) { "" } else { list.key() },
            ));
        }
        for root in roots {
            let presets = root.get("presets").items();
            items.extend(presets.map(|it| item(Part::Preset, it, decode(it, Part::Preset.position().shape), "")));
            let rest = match root.kind() {
                Kind::Map | Kind::Null => Vec::from_iter(root.entries().filter(|entry| is_rest(*entry))),
                _ => vec![root],
            };
            let value = Value::map(rest.iter().map(|entry| (entry.key(), Value::from(*entry))));
            items.extend(rest.first().map(|first| item(Part::Rest, *first, value, "")));
        }
        Self { documents, items }
    }

    /// For each of these items, the position of the one in `old` that it continues.
    pub fn partners_in(&self, old: &Self, hints: &Hints) -> Vec<Option<usize>> {
        // These files belong to no tree, and pairing reads none of the conventions.
        let [were, are] = [old, self].map(|content| {
            Config::new(&KUBERNETES, None, &content.documents).with_in_repo("", &content.documents).jobs
        });
        let formerly = |at: usize| hints.formerly.get(are[at].name).copied().unwrap_or_default();
        let jobs = pairing::pair(&were, &are, hints.branch, formerly);
        // The others have no name, so their content tells them apart, or else their place.
        let by = |keys: &'static [&str]| {
            move |item: &Item| {
                let values = keys.iter().map(|key| item.part.position().under(key).canonical(item.value.get(key)));
                Value::list(values.chain([(item.part == Part::Preset).into()]))
            }
        };
        let whole = |item: &Item| item.part.position().canonical(&item.value);
        let ways: [&dyn Fn(&Item) -> Value; 3] = [&whole, &by(&["file", "labels"]), &by(&["file"])];
        let others = pair_by(&old.items[were.len()..], &self.items[are.len()..], &ways);
        jobs.into_iter().chain(others.into_iter().map(|partner| Some(partner? + were.len()))).collect()
    }

    /// What turns this into `new`. There is none if they mean the same.
    pub fn differences(&self, new: &Self, hints: &Hints) -> Vec<Difference> {
        let mut left: Vec<Option<&Item>> = self.items.iter().map(Some).collect();
        let pairs = new.partners_in(self, hints).into_iter().zip(&new.items);
        let mut pairs: Vec<_> = pairs
            .map(|(partner, item)| OldNew { old: partner.and_then(|at| left[at].take()), new: Some(item) })
            .collect();
        pairs.extend(left.into_iter().map(|old| OldNew { old, new: None }));
        pairs.into_iter().filter_map(Difference::between).collect()
    }
}

/// Whether an entry at the top of a file is read, and holds neither jobs nor presets.
fn is_rest(entry: Node) -> bool {
    let is_section = |section: &str| section.eq_ignore_ascii_case(entry.key());
    !(JobKind::ALL.map(JobKind::section).into_iter().chain(["presets"]).any(is_section) || schema::is_unread(entry))
}

/// An item that comes, goes or changes.
pub struct Difference {
    /// One of them is absent if it comes or goes.
    pub items: OldNew<Option<Item>>,
    /// Empty in that case.
    pub fields: Vec<Field>,
}

impl Difference {
    pub fn between(items: OldNew<Option<&Item>>) -> Option<Self> {
        let fields = match (items.old, items.new) {
            (Some(old), Some(new)) => {
                let fields = fields::between("", new.part.position().shape, OldNew { old, new }.map(|it| &it.value));
                Some(fields).filter(|fields| !fields.is_empty())?
            }
            (old, new) => old.or(new).map(|_| Vec::new())?,
        };
        Some(Self { items: items.map(|item| item.cloned()), fields })
    }

    /// The item as it is, or else as it was.
    pub fn item(&self) -> &Item {
        self.items.new.as_ref().or(self.items.old.as_ref()).expect("a difference has one side at least")
    }
}

impl std::fmt::Display for Difference {
    /// As in "`ci-a` is removed".
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let subject = match self.item().part {
            Part::Job(_) => format!("`{}`", self.item().name()),
            Part::Preset => "a preset".to_owned(),
            Part::Rest => some_of(self.item().value.keys().skip(1).map(|key| format!("`{key}`")), 3),
        };
        let shown =
            |value: &Value| if value.is_null() { "unset".to_owned() } else { shorten(&edits::shown(value), 80) };
        let field = |it: &Field| format!("`{}` from {} to {}", it.path, shown(&it.value.old), shown(&it.value.new));
        match &self.items {
            OldNew { old: None, .. } => write!(f, "{subject} is added"),
            OldNew { new: None, .. } => write!(f, "{subject} is removed"),
            _ => write!(f, "{subject} changes {}", some_of(self.fields.iter().map(field), 4)),
        }
    }
}

/// For each of `new`, the one of `old` that it continues. Each of `ways` pairs those that are left and
/// have one likeness; a null likeness pairs with nothing.
pub fn pair_by<T>(old: &[T], new: &[T], ways: &[&dyn Fn(&T) -> Value]) -> Vec<Option<usize>> {
    let (mut partners, mut is_taken) = (vec![None; new.len()], vec![false; old.len()]);
    for likeness in ways {
        let mut free = FxHashMap::<Value, Vec<usize>>::default();
        for index in (0..old.len()).rev().filter(|index| !is_taken[*index]) {
            free.entry(likeness(&old[index])).or_default().push(index);
        }
        free.remove(&Value::default());
        for (partner, item) in partners.iter_mut().zip(new).filter(|(partner, _)| partner.is_none()) {
            *partner = free.get_mut(&likeness(item)).and_then(Vec::pop).inspect(|index| is_taken[*index] = true);
        }
    }
    partners
}

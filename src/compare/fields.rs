//! The fields in which two decoded values differ.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::canonical::SETS;
use super::{Edit, OldNew, Position, decode_job, edits, item_names, order_counts, without_defaults};
use crate::base::sequence;
use crate::model::image::Image;
use crate::model::prow::{Job, schema};
use crate::syntax::yaml::shape::Shape;
use crate::syntax::yaml::{Data, Value};

/// One that differs.
#[derive(Clone)]
pub struct Field {
    pub path: String,
    /// Null where there is none.
    pub value: OldNew<Value>,
    /// The difference in its smallest parts. Never empty.
    pub edits: Vec<Edit>,
    pub origin: Origin,
}

impl Field {
    /// An image that changes only its tag, and the two tags without a variant that they share, such as `-master`.
    pub fn new_tag(&self) -> Option<(&str, OldNew<&str>)> {
        fn split(reference: &str) -> Option<(&str, &str)> {
            let repository = Image::parse(reference).repository;
            Some((repository, reference.get(repository.len() + 1..)?))
        }
        if self.origin != Origin::Own || !self.path.ends_with("].image") {
            return None;
        }
        let ((image, old), (other, new)) = (split(self.value.old.text())?, split(self.value.new.text())?);
        let variant =
            old.match_indices('-').map(|(at, _)| &old[at..]).find(|end| new.ends_with(end)).unwrap_or_default();
        (image == other).then(|| (image, OldNew { old, new }.map(|tag| &tag[..tag.len() - variant.len()])))
    }

    /// These parts of Prow's main config decide what a merge waits for.
    pub fn rules_merges(&self) -> bool {
        // The `trigger` plugin is what starts a repository's presubmits.
        let has_trigger = |value: &Value| {
            let mut found = false;
            value.walk("", &mut |_, it| found |= it.text() == "trigger");
            found
        };
        match self.path.strip_prefix(PLUGINS) {
            Some(path) => path.starts_with("triggers") || has_trigger(&self.value.old) != has_trigger(&self.value.new),
            None => self.path.starts_with("tide") || self.path.starts_with("branch-protection"),
        }
    }
}

/// Leads the path of a field of the plugins' config, among those of Prow's main config.
pub const PLUGINS: &str = "plugins.yaml:";

/// Where the cause of a difference is written.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Origin {
    Own,
    /// A preset, by its labels.
    Preset(Arc<str>),
    Defaults,
    /// A node image config, or a file that its metadata names.
    NodeFile(Arc<str>),
    /// Any other file of the repository that the job reads, such as a script.
    File(Arc<str>),
    /// Tide's and branch protection's settings, as they bear on the repositories and branches that this names.
    Merging(Arc<str>),
    /// A tab in TestGrid's own files.
    Tab,
}

/// The differences under `path`, which is also the key that the values stand under.
pub fn between(path: &str, shape: Shape, values: OldNew<&Value>) -> Vec<Field> {
    let mut found = Vec::new();
    compare(path, Position::new(path, shape), values, &mut found);
    found
}

/// How two jobs differ as they are written, their names aside.
pub fn between_jobs(jobs: OldNew<&Job>) -> Vec<Field> {
    let values = jobs.map(|job| {
        let mut value = without_defaults(job.kind, decode_job(job));
        value.remove("name");
        value
    });
    between("", schema::shape(jobs.new.kind.name()), values.as_ref())
}

pub fn whole(path: &str, values: OldNew<&Value>) -> Field {
    let edits = if path == "cron" { vec![edits::replacement(values)] } else { edits::between(values) };
    Field { path: path.to_owned(), value: values.map(Value::clone), edits, origin: Origin::Own }
}

/// Adds one field at least, unless the values mean the same.
fn compare(path: &str, position: Position, values: OldNew<&Value>, found: &mut Vec<Field>) {
    if position.is_same(values.old, values.new) {
        return;
    }
    let (before, are) = (found.len(), |test: fn(&Value) -> bool| !values.either(|it| !test(it) && !it.is_null()));
    if are(Value::is_map) {
        for (key, values) in join(values.map(|map| map.entries().iter().map(|(key, value)| (&**key, value)))) {
            let path = if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") };
            compare(&path, position.under(key), values, found);
        }
    } else if are(Value::is_list)
        && !SETS.contains(&position.key)
        && values.either(|list| list.items().iter().any(Value::is_map))
    {
        compare_items(path, position, values, found);
    }
    if found.len() == before {
        found.push(whole(path, values));
    }
}

/// The items of lists of maps, by name or else by position.
fn compare_items(path: &str, list: Position, lists: OldNew<&Value>, found: &mut Vec<Field>) {
    let items = lists.map(Value::items);
    let (names, are_named) = match items.map(|items| item_names(list.key, items)) {
        OldNew { old: Some(old), new: Some(new) } => (OldNew { old, new }, true),
        _ => (positions(items), false),
    };
    for (name, values) in join(names.as_ref().zip(items).map(|(names, items)| names.iter().map(|it| &**it).zip(items)))
    {
        let path = format!("{path}[{name}]");
        if values.either(|value| value.is_null()) && values.differs() {
            // The path has a variable's name already.
            let is_variable = |item: &Value| {
                item.keys().count() == 2 && item.get("name").text() == name && !item.get("value").is_null()
            };
            let gist = values.map(|item| if is_variable(item) { item.get("value") } else { item });
            found.push(Field { edits: vec![edits::replacement(gist)], ..whole(&path, values) });
        } else {
            compare(&path, list.item(), values, found);
        }
    }
    if are_named && is_reordered(list.key, names.as_ref(), lists) {
        let order = names.map(|names| Value::list(names.into_iter().map(Value::from)));
        found.push(Field { edits: vec![edits::replacement(order.as_ref())], ..whole(path, lists) });
    }
}

/// Where an item comes or goes, those around it keep their partners, under the positions that they have now.
fn positions(items: OldNew<&[Value]>) -> OldNew<Vec<String>> {
    let mut names = items.map(|items| Vec::from_iter((0..items.len()).map(|index| index.to_string())));
    for step in sequence::steps(items.old, items.new).into_iter().filter(|_| items.old.len() != items.new.len()) {
        let mut partners = step.new_range();
        for old in step.old_range() {
            let gone = || if old < items.new.len() { format!("was {old}") } else { old.to_string() };
            names.old[old] = partners.next().map_or_else(gone, |new| new.to_string());
        }
    }
    names
}

/// Each key of either side with its two values, in order of key.
fn join<'v>(entries: OldNew<impl Iterator<Item = (&'v str, &'v Value)>>) -> BTreeMap<&'v str, OldNew<&'v Value>> {
    static NULL: Value = Value { data: Data::Null, origin: None };
    let mut joined: BTreeMap<_, _> = entries.old.map(|(key, old)| (key, OldNew { old, new: &NULL })).collect();
    entries.new.for_each(|(key, new)| joined.entry(key).or_insert(OldNew { old: &NULL, new }).new = new);
    joined
}

/// Of the repositories, the first counts even if it is new.
fn is_reordered(key: &str, names: OldNew<&Vec<String>>, lists: OldNew<&Value>) -> bool {
    let sets = names.map(|names| names.iter().collect::<FxHashSet<_>>());
    let is_kept = |name: &&String| sets.old.contains(name) && sets.new.contains(name);
    match key {
        "extra_refs" if names.old.first() != names.new.first() => !names.either(|names| names.is_empty()),
        _ if order_counts(key, lists.new.items()) => {
            names.old.iter().filter(is_kept).ne(names.new.iter().filter(is_kept))
        }
        _ => false,
    }
}

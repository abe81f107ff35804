//! Jobs that come, go or are renamed.

use rustc_hash::{FxHashMap, FxHashSet};

use super::axes;
use super::layers::{Layers, Table, empty_table, kind_of};
use super::lines;
use super::mismatch::Mismatch;
use crate::compare::Item;
use crate::generate::manifest::pattern;
use crate::generate::render::Target;
use crate::import::naming;
use crate::syntax::edit::toml::Step::Key;
use crate::syntax::edit::toml::path;
use crate::syntax::yaml::Value;

/// Keys that choose a table's jobs, and so do not carry over to a copy.
const CHOOSING: &str = "axes only where unless name formerly periodic presubmit postsubmit retired keep released of \
    expires tab_by_hand required_elsewhere";
/// A new job is compared with this many, found through its rarest words.
const CANDIDATES: usize = 16;

/// The manifest's content with a job of the right name for each of `fates`. The first of those are what becomes of the
/// jobs of `layers`, and the rest are new. With `may_change_axes`, values of axes come and go with their jobs,
/// and a job's `cell` follows what it runs.
pub fn restructured(
    layers: &Layers,
    written: &Value,
    fates: &[Option<Item>],
    target: &Target,
    may_change_axes: bool,
) -> Value {
    let (mut content, (old, new)) = (written.clone(), fates.split_at(layers.jobs.len()));
    let in_use: FxHashSet<&str> = fates.iter().flatten().map(Item::name).collect();
    let mut new_names = FxHashMap::default();
    for table in layers.tables.iter().filter(|it| may_change_axes && !it.value.get("cell").is_null()) {
        let own = table.jobs.iter().filter(|job| table.is_own || layers.jobs[**job].recipe.planned.canary.is_none());
        let jobs = Vec::from_iter(own.filter_map(|&job| Some([&layers.jobs[job].now.job, &old[job].as_ref()?.value])));
        axes::relabel(path::slot(&mut content, table.path.iter().copied()), &jobs, layers, target);
    }
    for (index, job) in layers.jobs.iter().enumerate() {
        let name = &*job.subject().name;
        if let Some(item) = old[index].as_ref().filter(|item| item.name() != name) {
            rename(&mut content, layers, index, item.name(), !in_use.contains(name));
            new_names.extend((!in_use.contains(name)).then_some((name, item.name())));
        }
    }
    path::walk(written, &mut |path, value| {
        let refers = path.iter().any(|step| ["job", "of", "keep"].contains(&step.key())) && path[0] != Key("promotion");
        if let Some(new) = new_names.get(value.text()).filter(|_| refers) {
            *path::slot(&mut content, path.iter().copied()) = (*new).into();
        }
    });
    let with_their_value = if may_change_axes { axes::shrink(&mut content, layers, old) } else { FxHashSet::default() };
    remove(&mut content, layers, old, &with_their_value);
    // Last, since paths lead by the old keys.
    let mut new_keys: FxHashMap<_, _> = new_names.iter().map(|(old, new)| (("patch", *old), *new)).collect();
    for (index, item) in old.iter().enumerate().filter_map(|(index, item)| Some((index, item.as_ref()?))) {
        new_keys.extend(keyed_table(layers, index).map(|table| ((table.section(), table.path[1].key()), item.name())));
    }
    for (section, tables) in content.entries_mut().iter_mut().filter(|(_, tables)| tables.is_map()) {
        for (key, _) in tables.entries_mut() {
            new_keys.get(&(&**section, &**key)).copied().into_iter().for_each(|new| *key = new.into());
        }
    }
    if !new.is_empty() {
        let models = Models::new(layers);
        let mut new = Vec::from_iter(new.iter().flatten().map(|item| (item, models.nearest(item))));
        if may_change_axes {
            axes::grow(&mut content, layers, &mut new);
        }
        // A released job is made from its record, and not from its tables.
        let can_be_copied = |model: &usize| layers.jobs[*model].recipe.planned.released_by.is_none();
        for (item, models) in new {
            let model = models.iter().map(|it| it.1).find(can_be_copied);
            let table = add(&mut content, layers, item, model);
            if let Some(model) = model.filter(|_| may_change_axes) {
                axes::relabel(table, &[[&layers.jobs[model].now.job, &item.value]], layers, target);
            }
        }
    }
    content
}

/// The table of a one-off job or a canary.
fn named_table<'l, 'm>(layers: &'l Layers<'m>, job: usize) -> Option<&'l Table<'m>> {
    let sections = ["periodic", "presubmit", "postsubmit", "canary"];
    layers.tables_of(job).rfind(|table| table.path.len() == 2 && sections.contains(&table.section()))
}

/// The same, if its key is the job's name.
fn keyed_table<'l, 'm>(layers: &'l Layers<'m>, job: usize) -> Option<&'l Table<'m>> {
    named_table(layers, job).filter(|table| table.value.get("name").is_null())
}

/// A former name that is still in use cannot be recorded.
fn rename(content: &mut Value, layers: &Layers, index: usize, new: &str, is_old_name_free: bool) {
    let (job, keyed) = (&layers.jobs[index], keyed_table(layers, index));
    let naming = layers.tables_of(index).rfind(|table| !table.value.get("name").is_null());
    let of_axis = || {
        layers
            .tables_of(index)
            .rfind(|it| it.is_own && it.section() == "axis")
            .filter(|_| naming.is_some_and(|it| it.section() == "family"))
    };
    let table = match keyed.or(naming.filter(|table| table.jobs.len() == 1)).or_else(of_axis) {
        Some(table) => path::slot(content, table.path.iter().copied()),
        None => {
            let overrides = content.slot("override").items_mut();
            let last = overrides.len();
            overrides.push(Value::map([("where", job.selector())]));
            &mut overrides[last]
        }
    };
    if keyed.is_none() {
        *table.slot("name") = new.into();
    }
    if job.recipe.planned.canary.is_none() {
        let names = is_old_name_free.then_some(&job.subject().name).into_iter().chain(&job.recipe.planned.former_names);
        let names = Value::list(names.filter(|name| *name != new).map(|name| name.as_str().into()));
        *table.slot("formerly") = if names.items().is_empty() { Value::default() } else { names };
    }
}

/// A table goes with its last job. A job of a family that has others is excluded.
fn remove(content: &mut Value, layers: &Layers, fates: &[Option<Item>], gone_already: &FxHashSet<usize>) {
    let is_spent = |table: &Table| {
        !["", "defaults", "mixin", "axis"].contains(&table.section())
            && table.jobs.iter().all(|job| fates[*job].is_none())
    };
    let mut spent: Vec<&Table> = layers.tables.iter().filter(|table| is_spent(table)).collect();
    spent.sort_by_key(|table| std::cmp::Reverse(table.path.len()));
    spent.iter().for_each(|table| *path::slot(content, table.path.iter().copied()) = Value::default());
    let spent: FxHashSet<_> = spent.iter().map(|table| &table.path).collect();
    for job in (0..fates.len()).filter(|job| fates[*job].is_none() && !gone_already.contains(job)) {
        let makes_it = |table: &Table| !["override", "patch"].contains(&table.section()) && spent.contains(&table.path);
        if !layers.tables_of(job).any(makes_it) {
            let entry = Value::map([("where", layers.jobs[job].selector()), ("reason", "The job was removed.".into())]);
            content.slot("exclude").items_mut().push(entry);
        }
    }
}

/// The jobs that a new one could start as a copy of, by their words.
struct Models<'l, 'm> {
    layers: &'l Layers<'m>,
    having: FxHashMap<&'l str, Vec<usize>>,
}

fn words(job: &Value) -> FxHashSet<&str> {
    let mut words = FxHashSet::from_iter(job.get("name").text().split('-'));
    job.walk("", &mut |_, value| words.extend(value.text().split_whitespace()));
    words
}

impl<'l, 'm> Models<'l, 'm> {
    fn new(layers: &'l Layers<'m>) -> Self {
        let mut having = FxHashMap::<_, Vec<_>>::default();
        for (index, job) in layers.jobs.iter().enumerate().filter(|(_, job)| job.recipe.planned.canary.is_none()) {
            words(&job.now.job).into_iter().for_each(|word| having.entry(word).or_default().push(index));
        }
        Self { layers, having }
    }

    /// Each with its distance, the nearest first. There are none if the job is as easily written from nothing.
    fn nearest(&self, item: &Item) -> Vec<(usize, usize)> {
        let mut lists: Vec<_> = words(&item.value).into_iter().filter_map(|word| self.having.get(word)).collect();
        lists.sort_by_key(|list| (list.len(), list[0]));
        let candidates = lists.into_iter().flatten().take(64 * CANDIDATES).copied();
        let mut seen = FxHashSet::default();
        let candidates = candidates.filter(|job| self.layers.jobs[*job].kind() == kind_of(item) && seen.insert(*job));
        let distance = |from: &Value| Mismatch::between(item.part.position(), from, &item.value).distance();
        let mut nearest =
            Vec::from_iter(candidates.take(CANDIDATES).map(|job| (distance(&self.layers.jobs[job].now.job), job)));
        let from_nothing = distance(&empty_table());
        nearest.retain(|(far, _)| *far < from_nothing);
        nearest.sort_unstable();
        nearest
    }
}

/// A table of its own, after that of its model.
fn add<'c>(content: &'c mut Value, layers: &Layers, item: &Item, model: Option<usize>) -> &'c mut Value {
    let mut table = model.map_or_else(empty_table, |model| flattened(layers, model).because_of(&layers.after(model)));
    if model.is_none()
        && layers.tables.iter().any(|it| it.section() == "defaults" && !it.value.get("template").is_null())
    {
        *table.slot("template") = "".into();
    }
    let (kind, name) = (kind_of(item).name(), item.name());
    let branch = item.value.get("branches").items().first().map(|branch| naming::slug(branch.text()));
    let key = naming::unique(name, Vec::from_iter(branch), |key| !content.get(kind).get(key).is_null());
    let mut needed = vec!["file", "repo"];
    if key != name {
        table.entries_mut().insert(0, ("name".into(), name.into()));
        // Namesakes are told apart by these, so they cannot wait.
        needed.extend(["branches", "skip_branches"]);
    }
    let as_model = |field: &str| match model {
        Some(model) => layers.jobs[model].now.job.get(field),
        None => content.get("defaults").get(field),
    };
    for field in
        needed.into_iter().filter(|field| !item.value.get(field).is_null() && item.value.get(field) != as_model(field))
    {
        *table.slot(field) = item.value.get(field).clone();
    }
    let slot = content.slot(kind).slot(&key);
    *slot = table;
    slot
}

/// One table that says what a job's layers do, apart from the defaults and its mixins.
fn flattened(layers: &Layers, job: usize) -> Value {
    let (mut table, mut mixins) = (empty_table(), Vec::new());
    // The copy's `cell` brings in the other axis values again.
    let is_copied = |it: &&Table| match it.section() {
        "axis" => layers.spanned(job).any(|(axis, _)| it.path[1] == Key(axis)),
        section => !["defaults", "mixin"].contains(&section),
    };
    for layer in layers.tables_of(job).filter(is_copied) {
        mixins.extend(layer.value.get("use").one_or_more().iter().cloned());
        let settings = layer.value.entries().iter().filter(|(key, _)| !CHOOSING.split(' ').any(|it| it == &**key));
        settings.for_each(|(key, value)| table.slot(key).merge(value));
    }
    if table.remove("use").is_some() {
        let position = usize::from(table.keys().next() == Some("cell"));
        table.entries_mut().insert(position, ("use".into(), Value::list(mixins)));
    }
    // The copy stands on none of the family's axes, so it gets their values as variables, or filled in.
    layers.spanned(job).for_each(|(axis, value)| *table.slot("vars").slot(axis) = value.into());
    let vars = table.get("vars").clone();
    for (keys, pattern) in table
        .get("expand")
        .clone()
        .leaves()
        .into_iter()
        .filter(|(keys, _)| keys.first().is_some_and(|key| *key != "vars"))
    {
        if let Some(filled) =
            pattern::expand(pattern, &vars).ok().filter(|_| !layers.jobs[job].subject().cell.family.is_empty())
        {
            let path = Vec::from_iter(keys.iter().map(|key| Key(key)));
            table = lines::without(&table, &[&[Key("expand")], &path[..]].concat());
            *path::slot(&mut table, path) = filled;
        }
    }
    table.for_each_scalar(&mut |value| value.origin = None);
    table
}

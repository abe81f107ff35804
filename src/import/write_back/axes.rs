//! Jobs that come or go together as one value of an axis, such as a release.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::layers::{Layers, empty_table, kind_of};
use super::mismatch::Mismatch;
use crate::compare::Item;
use crate::generate::render::Target;
use crate::import::naming::slug;
use crate::model::prow::{Config, JobKind};
use crate::model::workload::{Axis, Repository, Workload};
use crate::syntax::edit::toml::path;
use crate::syntax::yaml::emit::Emitter;
use crate::syntax::yaml::{Document, Value};

/// A family, an axis that it spans, and a value of that.
type Slice<'a> = (&'a str, &'a str, &'a str);

/// The jobs of each slice.
fn slices<'l>(layers: &'l Layers) -> BTreeMap<Slice<'l>, Vec<usize>> {
    let mut slices = BTreeMap::<_, Vec<usize>>::new();
    for (index, job) in layers.jobs.iter().enumerate().filter(|(_, job)| job.recipe.planned.canary.is_none()) {
        for (axis, value) in layers.spanned(index) {
            slices.entry((&*job.subject().cell.family, axis, value)).or_default().push(index);
        }
    }
    slices
}

/// The values of `axis` that a family's `only` lets through, as a list to edit.
fn only<'c>(content: &'c mut Value, layers: &Layers, family: &str, axis: &str) -> &'c mut Vec<Value> {
    let only = content.slot("family").slot(family).slot("only").slot(axis);
    if !only.is_list() {
        let all = || layers.manifest.get("axis").get(axis).keys().map(Value::from).collect();
        *only = Value::list(if only.is_null() { all() } else { vec![only.clone()] }).because_of(only);
    }
    only.items_mut()
}

/// Takes a value from each family that loses all its jobs of it, and from the axis if no job keeps it. Gives those jobs.
pub fn shrink(content: &mut Value, layers: &Layers, fates: &[Option<Item>]) -> FxHashSet<usize> {
    let staying = layers.jobs.iter().zip(fates).filter(|(_, fate)| fate.is_some()).map(|(job, _)| &job.subject().cell);
    let families: FxHashSet<&str> = staying.clone().map(|cell| &*cell.family).collect();
    let values: FxHashSet<(&str, &str)> = staying.flat_map(|it| &it.values).map(|(a, b)| (&**a, &**b)).collect();
    let mut gone = FxHashSet::default();
    for ((family, axis, value), jobs) in slices(layers) {
        if !families.contains(family) || jobs.iter().any(|job| fates[*job].is_some()) {
            continue;
        }
        if values.contains(&(axis, value)) || !content.get("family").get(family).get("only").get(axis).is_null() {
            only(content, layers, family, axis).retain(|it| it.text() != value);
        }
        if !values.contains(&(axis, value)) {
            match layers.axis_table(jobs[0], axis) {
                Some(table) => *path::slot(content, table.path.iter().copied()) = Value::default(),
                None => content.slot("axis").slot(axis).items_mut().retain(|it| it.text() != value),
            }
        }
        gone.extend(jobs);
    }
    gone
}

/// `value` with one word for another, as an axis spells them, in a name or as a version.
fn respelt(value: &Value, from: &str, to: &str) -> Value {
    let spellings = [from, to].map(|word| [word.to_owned(), slug(word), word.replace('-', ".")]);
    let mut value = value.clone();
    value.for_each_scalar(&mut |scalar| {
        let pairs = spellings[0].iter().zip(&spellings[1]).filter(|(from, _)| scalar.text().contains(*from));
        let pairs: BTreeMap<_, _> = pairs.rev().collect();
        if !pairs.is_empty() {
            *scalar = pairs.iter().fold(scalar.text().to_owned(), |text, (from, to)| text.replace(*from, to)).into();
        }
    });
    value
}

/// What tells a job from all others of its kind.
fn identity(kind: JobKind, job: &Value) -> (JobKind, Value) {
    (kind, Value::list([job.get("name").clone(), job.get("branches").clone()]))
}

/// The word that stands in `job`'s name, or else its branch, where `model` has `word`.
fn counterpart(model: &Value, job: &Value, word: &str) -> Option<String> {
    fn branch(job: &Value) -> &str {
        job.get("branches").items().first().map_or("", Value::text)
    }
    let names = [model, job].map(|it| it.get("name").text());
    let [old, new] = if names[0] == names[1] { [model, job].map(branch) } else { names };
    let shape = |word: &str| (word.contains(char::is_numeric).then(|| word.split(['-', '.']).count()), word.is_empty());
    [word.to_owned(), slug(word), word.replace('-', ".")].iter().find_map(|spelt| {
        let mut places = old.match_indices(spelt).map(|(at, _)| (&old[..at], &old[at + spelt.len()..]));
        let found = places.find_map(|(before, after)| new.strip_prefix(before)?.strip_suffix(after))?;
        let found = if word.contains('.') { found.replace('-', ".") } else { found.replace('.', "-") };
        Some(found).filter(|found| shape(found) == shape(word) && found != word)
    })
}

/// Gives a family a further value where most of the jobs that this makes are new ones. `new` has each new job with
/// those that it resembles, and keeps the ones that are not made so.
pub fn grow(content: &mut Value, layers: &Layers, new: &mut Vec<(&Item, Vec<(usize, usize)>)>) {
    let mut wishes = BTreeMap::new();
    for (item, models) in new.iter() {
        let wish = |&(_, model): &(usize, usize)| {
            let (job, cell) = (&layers.jobs[model].now.job, &layers.jobs[model].subject().cell);
            layers.spanned(model).find_map(|(axis, from)| {
                let to = counterpart(job, &item.value, from)?;
                let far = Mismatch::between(item.part.position(), &respelt(job, from, &to), &item.value).distance();
                (far <= models[0].0).then_some((far, (&*cell.family, axis, to), from))
            })
        };
        if let Some((_, slice, from)) = models.iter().filter_map(wish).min() {
            wishes.entry(slice).or_insert(from);
        }
    }
    let mut left: FxHashSet<_> = new.iter().map(|(item, _)| identity(kind_of(item), &item.value)).collect();
    let (slices, mut added) = (slices(layers), FxHashSet::default());
    for ((family, axis, to), from) in &wishes {
        let counterpart =
            |job: &usize| identity(layers.jobs[*job].kind(), &respelt(&layers.jobs[*job].now.job, from, to));
        let models = &slices[&(*family, *axis, *from)];
        let (wanted, unwanted): (Vec<usize>, Vec<usize>) =
            models.iter().partition(|job| left.contains(&counterpart(job)));
        if wanted.len() <= unwanted.len() || slices.contains_key(&(*family, *axis, &**to)) {
            continue;
        }
        wanted.iter().for_each(|job| _ = left.remove(&counterpart(job)));
        if layers.manifest.get("axis").get(axis).get(to).is_null() && added.insert((axis, to)) {
            let spans = |family: &Value| family.get("axes").items().iter().any(|it| it.text() == *axis);
            for (other, _) in layers.manifest.get("family").entries().iter().filter(|(_, it)| spans(it)) {
                if **other != **family {
                    only(content, layers, other, axis);
                }
            }
            add_value(content, layers, models[0], (axis, from, to));
        }
        if !content.get("family").get(family).get("only").get(axis).is_null() {
            only(content, layers, family, axis).push(to.as_str().into());
        }
        for job in unwanted {
            let mut selector = layers.jobs[job].selector();
            *selector.slot(axis) = to.as_str().into();
            let entry = Value::map([("where", selector), ("reason", "There is no such job.".into())]);
            content.slot("exclude").items_mut().push(entry);
        }
    }
    new.retain(|(item, _)| left.contains(&identity(kind_of(item), &item.value)));
}

/// The new value's table starts as a copy of that of `model`'s value.
fn add_value(content: &mut Value, layers: &Layers, model: usize, (axis, from, to): (&str, &str, &str)) {
    let values = content.slot("axis").slot(axis);
    if values.is_list() {
        return values.items_mut().push(to.into());
    }
    let mut table = layers.axis_table(model, axis).map_or_else(empty_table, |table| respelt(&table.value, from, to));
    table.entries_mut().retain(|(key, _)| !["name", "formerly", "keep"].contains(&&**key));
    table.for_each_scalar(&mut |value| value.origin = None);
    values.entries_mut().push((to.into(), Value::from(table.data)));
}

/// Corrects the `cell` of a table whose jobs change from the first of each pair to the second, on the axes that follow
/// from what a job runs. An axis on which the jobs come to disagree is left out.
pub fn relabel(table: &mut Value, jobs: &[[&Value; 2]], layers: &Layers, target: &Target) {
    if table.get("cell").is_null() || jobs.iter().all(|[old, new]| old.get("spec") == new.get("spec")) {
        return;
    }
    let repository = Repository::new(target.source, target.layout.root.as_deref());
    let cell_of = |job: &Value| {
        let mut yaml = Emitter::default();
        yaml.entries(&Value::map([("periodics", Value::list([job.clone()]))]), 0);
        let files = [Arc::new(Document::of_text("", &yaml.text))];
        let jobs = Config::new(target.layout.conventions, None, &files).jobs;
        Axis::ALL.map(|axis| Workload::new(jobs.first()?, &repository).value_on(axis))
    };
    let cells = Vec::from_iter(jobs.iter().map(|pair| pair.map(cell_of)));
    let is_spanned = |axis: &Axis| table.get("axes").items().iter().any(|it| it.text() == axis.name());
    for axis in Vec::from_iter(Axis::ALL.into_iter().filter(|axis| !is_spanned(axis))) {
        let values = Vec::from_iter(cells.iter().map(|pair| pair.map(|cell| cell[axis as usize])));
        let agreed = values[0][1].filter(|first| values.iter().all(|[_, new]| *new == Some(*first)));
        let mut words = layers.manifest.get("axis").get(axis.name()).keys();
        match words.find(|word| agreed.is_some() && axis.value_named(word) == agreed) {
            _ if values.iter().all(|[old, new]| old == new) => {}
            Some(word) => *table.slot("cell").slot(axis.name()) = word.into(),
            None => drop(table.slot("cell").remove(axis.name())),
        }
    }
    if table.get("cell").entries().is_empty() {
        table.remove("cell");
    }
}

//! Jobs and presets that came, went or were renamed, and the table that speaks for one job.

use super::difference::Difference;
use super::holdings::Item;
use super::step::{self, Action, Part, Path, Step};
use super::trial::{Layer, Trial};
use crate::base::finding::Finding;
use crate::generate::manifest::{Manifest, rules};
use crate::generate::render::Generated;
use crate::model::prow::JobKind;
use crate::syntax::yaml::{Data, Value};

/// Keys that choose a table's jobs, and so do not carry over to a copy.
const CHOOSING: [&str; 15] = [
    "axes",
    "only",
    "where",
    "unless",
    "name",
    "formerly",
    "periodic",
    "presubmit",
    "postsubmit",
    "retired",
    "keep",
    "released",
    "of",
    "expires",
    "tab_by_hand",
];

fn selector(job: &Generated) -> Value {
    let cell = &job.subject.cell;
    let first = match cell.family.is_empty() {
        true => ("job".into(), job.name().into()),
        false => ("family".into(), (&*cell.family).into()),
    };
    let values = cell.values.iter().map(|(axis, value)| (axis.clone(), (&**value).into()));
    Value::map([first, ("kind".into(), job.subject.kind.name().into())].into_iter().chain(values))
}

fn has_namesake(trial: &Trial, job: &Generated) -> bool {
    trial.output.jobs.iter().filter(|other| other.name() == job.name()).count() > 1
}

fn new_override(manifest: &Manifest, job: &Generated) -> (Step, Path) {
    let path = vec![Part::Key("override".into()), Part::Index(manifest.get("override").items().len())];
    (Step::new(&["override"], Action::Append(Value::map([("where", selector(job))]))), path)
}

/// The step that starts a last layer for one job, and that layer's path. `None` if it has its patch.
pub fn new_layer(trial: &Trial, job: &Generated) -> Option<(Step, Path)> {
    if has_namesake(trial, job) {
        return Some(new_override(&trial.manifest, job));
    }
    let opening = Step::new(&["patch", job.name()], Action::Open);
    trial.manifest.get("patch").get(job.name()).is_null().then(|| (opening.clone(), opening.path))
}

/// The table of a one-off job or a canary, whose key is the job's name unless it sets another.
fn named_table<'l, 'm>(layers: &'l [Layer<'m>]) -> Option<&'l Layer<'m>> {
    let sections = ["periodic", "presubmit", "postsubmit", "canary", "preset"];
    layers.iter().rfind(|layer| layer.path.len() == 2 && step::starts_with(&layer.path, &sections))
}

pub fn rename(trial: &Trial, job: &Generated, layers: &[Layer], new: &str) -> Vec<Step> {
    let mut steps = Vec::new();
    if !has_namesake(trial, job) {
        step::walk(trial.manifest.content(), &mut Path::new(), &mut |path, value| {
            let refers = path.contains(&Part::Key("job".into())) || path.last() == Some(&Part::Key("of".into()));
            if refers && value.text() == job.name() && !step::starts_with(path, &["promotion"]) {
                steps.push(Step { path: path.clone(), action: Action::Set(new.into()) });
            }
        });
        if !trial.manifest.get("patch").get(job.name()).is_null() {
            steps.push(Step::new(&["patch", job.name()], Action::Rename(new.to_owned())));
        }
    }
    let keyed = named_table(layers).filter(|layer| layer.table.get("name").is_null());
    let naming = layers.iter().rfind(|layer| !layer.table.get("name").is_null()).filter(|layer| layer.is_own());
    let home = keyed.or(naming).map(|layer| layer.path.clone()).unwrap_or_else(|| {
        let (opening, path) = new_override(&trial.manifest, job);
        steps.push(opening);
        path
    });
    steps.extend(keyed.is_none().then(|| Step::new(&["name"], Action::Set(new.into())).under(&home)));
    if job.canary.is_none() && !has_namesake(trial, job) {
        let formerly = Value::list(job.names().filter(|name| *name != new).map(Value::from));
        steps.push(Step::new(&["formerly"], Action::Set(formerly)).under(&home));
    }
    steps.extend(keyed.map(|_| Step { path: home, action: Action::Rename(new.to_owned()) }));
    steps
}

pub fn remove(job: Option<&Generated>, layers: &[Layer]) -> Vec<Step> {
    let mut of_family = layers.iter().filter(|layer| step::starts_with(&layer.path, &["family"]));
    let table = named_table(layers).or_else(|| of_family.find(|layer| layer.is_own()));
    match (table, job) {
        (Some(layer), _) => vec![Step { path: layer.path.clone(), action: Action::Remove }],
        (None, Some(job)) => {
            let entry = Value::map([("where", selector(job)), ("reason", "Removed from the output by hand.".into())]);
            vec![Step::new(&["exclude"], Action::Append(entry))]
        }
        (None, None) => Vec::new(),
    }
}

/// Takes out an override, exclusion, patch or edit that is left with no job.
pub fn leftover(manifest: &Manifest, fault: &Finding) -> Option<Step> {
    let mut found = None;
    step::walk(manifest.content(), &mut Path::new(), &mut |path, value| {
        if fault.rule == rules::NO_MATCH && value.origin.as_ref().is_some_and(|at| at.is_same(&fault.at)) {
            found = Some(path.clone());
        }
    });
    let mut path = found.filter(|path| !step::starts_with(path, &["ceiling", "require"]))?;
    if path.get(2) == Some(&Part::Key("where".into())) {
        path.truncate(2);
    }
    Some(Step { path, action: Action::Remove })
}

/// Ways to start a new item: as a copy of the job that it resembles most, or from the defaults.
pub fn add(trial: &Trial, layers: &[Vec<Layer>], item: &Item) -> Vec<Vec<Step>> {
    let Some(kind) = item.kind else { return vec![vec![Step::new(&["preset"], Action::Append(item.value.clone()))]] };
    let distance = |index: &usize| Difference::between(&trial.has.items[*index].value, &item.value).distance();
    let is_model =
        |index: &usize| trial.job(*index).is_some_and(|job| job.subject.kind == kind && job.canary.is_none());
    let model = (0..trial.has.items.len()).filter(is_model).min_by_key(distance);
    let copy = model.and_then(|index| Some(flattened(trial.job(index)?, &layers[index])));
    let untemplated = layers.iter().flatten().any(|layer| !layer.table.get("template").is_null());
    let bare = Value::map(untemplated.then(|| ("template", "".into())));
    copy.into_iter().chain([bare]).map(|table| new_table(&trial.manifest, kind, item, &table)).collect()
}

/// One table that says what a job's layers do, apart from the defaults and its mixins.
fn flattened(job: &Generated, layers: &[Layer]) -> Value {
    let (mut table, mut mixins) = (Value::from(Data::Map(Vec::new())), Vec::new());
    for layer in layers.iter().filter(|layer| !step::starts_with(&layer.path, &["defaults", "mixin"])) {
        // A one-off job's own table brings in its axis values again.
        if job.subject.cell.family.is_empty() && step::starts_with(&layer.path, &["axis"]) {
            continue;
        }
        mixins.extend(layer.table.get("use").one_or_more().iter().cloned());
        let settings = layer.table.entries().iter().filter(|(key, _)| !CHOOSING.contains(&&**key));
        settings.for_each(|(key, value)| table.slot(key).merge(value));
    }
    if !mixins.is_empty() {
        table.remove("use");
        table.entries_mut().insert(0, ("use".into(), Value::list(mixins)));
    }
    let mut read = Vec::new();
    for layer in layers {
        layer.table.walk("", &mut |key, value| read.push((key, value.text())));
    }
    for (axis, value) in job.subject.cell.values.iter().filter(|_| !job.subject.cell.family.is_empty()) {
        if read.iter().any(|(key, text)| *key == "template" || text.contains("{{") && text.contains(&**axis)) {
            *table.slot("vars").slot(axis) = (&**value).into();
        }
    }
    table
}

fn new_table(manifest: &Manifest, kind: JobKind, item: &Item, table: &Value) -> Vec<Step> {
    fn spell<'v>(path: Vec<&'v str>, value: &'v Value, steps: &mut Vec<Step>) {
        match value.entries() {
            [] if !path.is_empty() => steps.push(Step::new(&path, Action::Set(value.clone()))),
            entries => entries.iter().for_each(|(key, inner)| spell([&path[..], &[key]].concat(), inner, steps)),
        }
    }
    let keys = std::iter::once(item.name().to_owned()).chain((2..).map(|count| format!("{}-{count}", item.name())));
    let key = keys.into_iter().find(|key| manifest.get(kind.name()).get(key).is_null()).unwrap_or_default();
    let mut table = table.clone();
    if key != item.name() {
        *table.slot("name") = item.name().into();
        // Namesakes are told apart by these, so they cannot wait.
        for field in ["branches", "skip_branches"].into_iter().filter(|field| !item.value.get(field).is_null()) {
            *table.slot(field) = item.value.get(field).clone();
        }
    }
    for field in ["file", "repo"].into_iter().filter(|field| !item.value.get(field).is_null()) {
        if !table.get(field).is_null() || manifest.get("defaults").get(field).is_null() && table.get("use").is_null() {
            *table.slot(field) = item.value.get(field).clone();
        }
    }
    let (opening, mut steps) = (Step::new(&[kind.name(), &key], Action::Open), Vec::new());
    spell(Vec::new(), &table, &mut steps);
    let steps: Vec<Step> = steps.into_iter().map(|step| step.under(&opening.path)).collect();
    [vec![opening], steps].concat()
}

//! The fields in which two versions of a job differ once Prow has applied its defaults and presets.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{Arc, RwLock};

use rustc_hash::FxHashMap;

use super::{Field, OldNew, Origin, Position, decode, fields, is_written_alike, job_defaults};
use crate::model::prow::{Job, Triggers, defaults, schema};
use crate::model::tree::Tree;
use crate::syntax::yaml::shape::{Scalar, Shape};
use crate::syntax::yaml::{Node, Value};

/// Fields that can change although the job is written as before.
const INHERITED: [&str; 4] = ["decorate", "decoration_config", "namespace", "spec"];
/// The parts of `decoration_config` that merge key by key.
const MERGED: [&str; 5] =
    ["utility_images", "resources", "gcs_configuration", "censoring_options", "scheduling_options"];

/// Thousands of jobs have one of a few decorations, so each pair of those is compared once.
#[derive(Default)]
pub struct Decorations(RwLock<FxHashMap<OldNew<Layers>, Vec<Field>>>);

/// Where the defaults are written in the main config, and the job's own `decoration_config`.
type Layers = (Vec<Range<usize>>, Value);

impl Decorations {
    fn differences(&self, jobs: OldNew<&Job>, shape: Shape) -> Vec<Field> {
        let layers = jobs.map(|job| {
            let defaults = job.decoration.defaults.iter().map(|layer| layer.extent()).collect();
            (defaults, Value::list([job.decorate.into(), job.decoration.own.into()]))
        });
        let known = self.0.read().ok().and_then(|known| known.get(&layers).cloned());
        known.unwrap_or_else(|| {
            let found = fields::between("decoration_config", shape, jobs.map(|job| decoration(job, shape)).as_ref());
            if let Ok(mut known) = self.0.write() {
                known.insert(layers, found.clone());
            }
            found
        })
    }
}

pub fn differences(trees: OldNew<&Tree>, jobs: OldNew<&Job>, decorations: &Decorations) -> Vec<Field> {
    let shape = schema::shape(jobs.new.kind.name());
    let written = jobs.old.node.entries().chain(jobs.new.node.entries());
    let names = written.map(|entry| shape.field(entry.key()).map_or(entry.key(), |it| it.0)).chain(INHERITED);
    let namespaces = trees.map(|tree| tree.prow.pod_namespace());
    let pair = Pair { jobs, namespaces, decorations };
    BTreeSet::from_iter(names)
        .into_iter()
        .filter(|name| *name != "name")
        .flat_map(|name| pair.field(name, shape.under(name)))
        .collect()
}

/// A job as Prow runs it.
pub fn job(tree: &Tree, job: &Job) -> Value {
    let shape = schema::shape(job.kind.name());
    let value = |name| match name {
        "spec" => pod(job, shape.under(name)),
        "decoration_config" => decoration(job, shape.under(name)),
        _ => defaulted(job, name, shape.under(name), tree.prow.pod_namespace()),
    };
    Value::map(shape.field_names().map(|name| (name, value(name))).filter(|(_, value)| !value.is_null()))
}

struct Pair<'j> {
    jobs: OldNew<&'j Job<'j>>,
    namespaces: OldNew<&'j str>,
    decorations: &'j Decorations,
}

impl Pair<'_> {
    fn field(&self, name: &str, shape: Shape) -> Vec<Field> {
        let jobs = self.jobs;
        let is_as_written = is_written_alike(jobs.old.get(name), jobs.new.get(name));
        let inherits_alike = match name {
            "spec" => are_same(&jobs.old.presets, &jobs.new.presets),
            "decoration_config" => are_same(&jobs.old.decoration.defaults, &jobs.new.decoration.defaults),
            "decorate" => jobs.old.decorate == jobs.new.decorate,
            "namespace" => !self.namespaces.differs(),
            _ => true,
        };
        if is_as_written && inherits_alike {
            return Vec::new();
        }
        let compare = |values: OldNew<Value>| fields::between(name, shape, values.as_ref());
        let own = || compare(jobs.map(|job| field(job, name, shape)));
        let mut found = match name {
            "spec" if inherits_alike => return own(),
            "spec" => compare(jobs.map(|job| pod(job, shape))),
            // All the defaults come and go with `decorate`, which says it best.
            "decoration_config" if jobs.old.decorate != jobs.new.decorate => return own(),
            "decoration_config" => self.decorations.differences(jobs, shape),
            _ => compare(jobs.zip(self.namespaces).map(|(job, namespace)| defaulted(job, name, shape, namespace))),
        };
        found.retain(|field| !follows_the_name(field, jobs));
        if !inherits_alike {
            let own = if is_as_written { Vec::new() } else { own() };
            for field in found.iter_mut().filter(|field| own.iter().all(|own| own.path != field.path)) {
                field.origin = self.origin(name, &field.path);
            }
        }
        found
    }

    /// What a job inherits anew by changing its own labels or cluster is its own change.
    fn origin(&self, name: &str, path: &str) -> Origin {
        let jobs = self.jobs;
        if name != "spec" {
            let has_moved = name == "decoration_config" && jobs.map(Job::cluster).differs();
            return if has_moved { Origin::Own } else { Origin::Defaults };
        }
        let is_on_one_side =
            |preset: &&Node| jobs.map(|job| job.presets.iter().any(|it| is_written_alike(*it, **preset))).differs();
        let presets = jobs.new.presets.iter().chain(&jobs.old.presets);
        let mut changed = presets.filter(is_on_one_side);
        let selects_both = |preset: &&Node| {
            let mut labels = preset.get("labels").entries();
            labels.all(|label| !jobs.either(|job| job.label(label.key()).text() != label.text()))
        };
        let cause = changed.clone().find(|preset| supplies(**preset, path)).or_else(|| changed.next());
        cause.filter(selects_both).map_or(Origin::Own, |preset| Origin::Preset(labels_of(*preset)))
    }
}

fn are_same(old: &[Node], new: &[Node]) -> bool {
    old.len() == new.len() && old.iter().zip(new).all(|(old, new)| is_written_alike(*old, *new))
}

fn supplies(preset: Node, path: &str) -> bool {
    [("env", "name"), ("volumes", "name"), ("volumeMounts", "mountPath")].iter().any(|(list, key)| {
        preset.get(list).items().any(|item| path.contains(&format!(".{list}[{}]", item.get(key).text())))
    })
}

fn labels_of(preset: Node) -> Arc<str> {
    let label = |label: Node| match label.text() {
        "true" => label.key().to_owned(),
        value => format!("{}={value}", label.key()),
    };
    Vec::from_iter(BTreeSet::from_iter(preset.get("labels").entries().map(label))).join(", ").into()
}

/// A job's own field; null if it says nothing.
fn field(job: &Job, name: &str, shape: Shape) -> Value {
    let value = Some(job.get(name)).filter(|node| node.is_set()).map(|node| decode(node, shape));
    value.filter(|value| !Position::new(name, shape).is_unset(value)).unwrap_or_default()
}

fn defaults_of(job: &Job) -> Value {
    let deciding = Triggers::NAMES.path_filters().into_iter().chain(["name"]);
    job_defaults(job.kind, &Value::map(deciding.map(|key| (key, job.get(key).text().into()))))
}

/// Whether a field differs only because its default is made from the job's name.
fn follows_the_name(field: &Field, jobs: OldNew<&Job>) -> bool {
    let is_default = |(value, job): &(&Value, &Job)| {
        *value == field.path.splitn(2, '.').fold(&defaults_of(job), |defaults, key| defaults.get(key))
    };
    jobs.old.name != jobs.new.name
        && field.path != Triggers::NAMES.always_run
        && !field.value.as_ref().zip(jobs).either(|side| !is_default(side))
}

fn defaulted(job: &Job, name: &str, shape: Shape, namespace: &str) -> Value {
    let mut value = match (name, defaults_of(job).remove(name)) {
        ("namespace", _) => namespace.into(),
        ("decorate", _) => job.decorate.into(),
        (_, None) if shape.scalar() == Some(Scalar::Bool) => false.into(),
        (_, default) => default.unwrap_or_default(),
    };
    Some(field(job, name, shape)).filter(|own| !own.is_null()).inspect(|own| value.merge(own));
    value
}

/// The pod, with what presets add. They are taken in a fixed order, since a move between files changes Prow's.
fn pod(job: &Job, shape: Shape) -> Value {
    let mut pod = field(job, "spec", shape);
    let mut presets = job.presets.clone();
    presets.sort_by_cached_key(|preset| labels_of(*preset));
    let append = |owner: &mut Value, shape: Shape, lists: [&str; 2]| {
        for list in lists {
            for item in presets.iter().flat_map(|preset| preset.get(list).items()) {
                owner.slot(list).items_mut().push(decode(item, shape.under(list).element()));
            }
        }
    };
    append(&mut pod, shape, ["volumes", "tolerations"]);
    for container in pod.get_mut("containers").into_iter().flat_map(Value::items_mut) {
        append(container, shape.under("containers").element(), ["env", "volumeMounts"]);
    }
    pod
}

fn decoration(job: &Job, shape: Shape) -> Value {
    let mut merged = Value::default();
    if job.is_decorated() {
        merged = Value::map([("timeout", defaults::TIMEOUT.into()), ("grace_period", defaults::GRACE_PERIOD.into())]);
    }
    for layer in job.decoration.defaults.iter().chain([&job.decoration.own]) {
        for (key, value) in decode(*layer, shape).entries() {
            if MERGED.contains(&&**key) && value.is_map() {
                value.entries().iter().for_each(|(part, value)| *merged.slot(key).slot(part) = value.clone());
            } else {
                *merged.slot(key) = value.clone();
            }
        }
    }
    for entry in job.decoration.media_types() {
        *merged.slot("gcs_configuration").slot("mediaTypes").slot(entry.key()) = entry.text().into();
    }
    merged
}

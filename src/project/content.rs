//! Whether a rendered file holds all that a hand-written one does.
//!
//! This is stricter than `diff`: values must keep their spelling and lists their order. Only key
//! order, quoting, anchors, comments and nulls are free.

use rustc_hash::FxHashMap;

use crate::prow::{JobKind, schema};
use crate::render::conform::conform;
use crate::words::shorten;
use crate::yaml::shape::Shape;
use crate::yaml::{Document, Node, Value};

/// A job or preset as Prow reads it, with its fields in their proper spelling.
pub fn read(node: Node, shape: Shape) -> Value {
    let mut value = Value::from(node);
    conform(&mut value, shape);
    value
}

fn sorted(mut value: Value) -> Value {
    if value.is_map() {
        let entries = value.entries_mut();
        entries.iter_mut().for_each(|(_, entry)| *entry = sorted(std::mem::take(entry)));
        entries.sort_by(|a, b| a.0.cmp(&b.0));
    } else if value.is_list() {
        value.items_mut().iter_mut().for_each(|item| *item = sorted(std::mem::take(item)));
    }
    value
}

/// The first thing in `written` that `rendered` lacks or changes.
pub fn first_loss(written: &Document, rendered: &Document) -> Option<String> {
    if let Some(fault) = &written.fault {
        return Some(format!("it is not valid YAML ({})", fault.message));
    }
    if written.ignored_from.is_some() {
        return Some("it holds a second YAML document".to_owned());
    }
    let is_prow_key = |key| schema::shape("outline").field(key).is_some();
    if let Some(other) = written.root().entries().find(|entry| !is_prow_key(entry.key())) {
        return Some(format!("`{}` would be lost", other.key()));
    }
    let presets = |file: &Document| {
        file.root()
            .get("presets")
            .items()
            .map(|preset| sorted(read(preset, schema::shape("preset"))))
            .collect::<Vec<_>>()
    };
    if !presets(rendered).starts_with(&presets(written)) {
        return Some("its presets would change".to_owned());
    }
    fn jobs(file: &Document) -> impl Iterator<Item = ((JobKind, &str, &str), Value)> {
        JobKind::jobs_in(file.root()).map(|(kind, list, job)| {
            let repo = if kind == JobKind::Periodic { "" } else { list.key() };
            ((kind, repo, job.get("name").text()), sorted(read(job, schema::shape(kind.name()))))
        })
    }
    let mut available = FxHashMap::<_, Vec<Value>>::default();
    jobs(rendered).for_each(|(identity, job)| available.entry(identity).or_default().push(job));
    jobs(written).find_map(|(identity, job)| {
        let variants = available.entry(identity).or_default();
        match (variants.iter().position(|variant| *variant == job), variants.first()) {
            (Some(position), _) => {
                variants.swap_remove(position);
                None
            }
            (None, Some(variant)) => Some(format!("`{}` would change{}", identity.2, difference(&job, variant))),
            (None, None) => Some(format!("`{}` would be lost", identity.2)),
        }
    })
}

fn difference(before: &Value, after: &Value) -> String {
    if before.is_map()
        && after.is_map()
        && let Some(key) = before.keys().chain(after.keys()).find(|key| before.get(key) != after.get(key))
    {
        return format!(" in `{key}`{}", difference(before.get(key), after.get(key)).replacen(" in", ",", 1));
    }
    match before.items().iter().zip(after.items()).find(|(before, after)| before != after) {
        Some((before, after)) => difference(before, after),
        None => format!(
            " from {} to {}",
            shorten(&before.to_json().to_string(), 120),
            shorten(&after.to_json().to_string(), 120)
        ),
    }
}

//! Fits values to Prow's types and puts fields in one order.

use crate::syntax::yaml::shape::{Scalar, Shape};
use crate::syntax::yaml::{Data, Value};

/// These lead, in this order. Other fields follow as written, and then [`TRAILING`].
const LEADING: [&str; 19] = [
    "name",
    "image",
    "command",
    "args",
    "env",
    "cluster",
    "interval",
    "minimum_interval",
    "cron",
    "branches",
    "skip_branches",
    "always_run",
    "run_if_changed",
    "skip_if_only_changed",
    "optional",
    "skip_report",
    "max_concurrency",
    "decorate",
    "decoration_config",
];
const TRAILING: [&str; 4] = ["extra_refs", "annotations", "resources", "spec"];

fn rank(field: &str) -> usize {
    let position = |list: &[&str]| list.iter().position(|known| *known == field);
    position(&LEADING).or_else(|| Some(LEADING.len() + 1 + position(&TRAILING)?)).unwrap_or(LEADING.len())
}

/// Where Prow wants text, a number or boolean becomes the text that it was written as. Field names
/// get their proper spelling, and null fields go.
pub fn conform(value: &mut Value, shape: Shape) {
    match &mut value.data {
        Data::Bool(_) | Data::Number(_) | Data::Null if shape.scalar() == Some(Scalar::Text) => {
            value.data = Data::Text(value.text().into())
        }
        Data::List(items) => items.iter_mut().for_each(|item| conform(item, shape.element())),
        Data::Map(entries) if shape.is_map() => {
            entries.iter_mut().for_each(|(_, entry)| conform(entry, shape.element()))
        }
        Data::Map(entries) => {
            entries.retain(|(_, entry)| !entry.is_null());
            let mut is_respelled = false;
            for (key, entry) in entries.iter_mut() {
                let Some((proper, inner)) = shape.field(key) else { continue };
                if proper != &**key {
                    (*key, is_respelled) = (proper.into(), true);
                }
                conform(entry, inner);
            }
            if is_respelled {
                std::mem::take(entries).into_iter().for_each(|(key, entry)| *value.slot(&key) = entry);
            }
        }
        _ => {}
    }
}

pub fn order_fields(job: &mut Value) {
    job.entries_mut().sort_by_cached_key(|(field, _)| rank(field));
    let containers =
        job.get_mut("spec").and_then(|spec| spec.get_mut("containers")).filter(|containers| containers.is_list());
    for container in containers.into_iter().flat_map(Value::items_mut).filter(|container| container.is_map()) {
        container.entries_mut().sort_by_cached_key(|(field, _)| rank(field));
    }
}

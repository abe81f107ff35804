//! The JSON Schema of a job file, which every job is decoded against.

use std::ops::Range;
use std::sync::LazyLock;

use serde_json::Value as Json;

use crate::base::words::nearest;
use crate::syntax::yaml::shape::{Schema, Shape};
use crate::syntax::yaml::{Document, Node, Value};

/// Kubernetes' pod types, taken from the `k8s-openapi` crate by `tests/product/generated.rs`.
const POD_TYPES: &str = include_str!("pod.schema.json");

pub fn json() -> Json {
    let mut schema = Value::from(Document::of_text("schema.yaml", include_str!("schema.yaml")).root());
    schema.remove("x-anchors");
    let mut schema = schema.to_json();
    if let (Some(definitions), Ok(Json::Object(pod_types))) =
        (schema["$defs"].as_object_mut(), serde_json::from_str(POD_TYPES))
    {
        definitions.extend(pod_types);
    }
    schema
}

/// One of the schema's `$defs`.
pub fn shape(name: &str) -> Shape<'static> {
    static SCHEMA: LazyLock<Schema> = LazyLock::new(|| Schema::compile(&json()));
    SCHEMA.shape(name)
}

fn is_one_of(key: &str, names: &[&str]) -> bool {
    names.iter().any(|name| name.eq_ignore_ascii_case(key))
}

/// Prow's reader turns a number or boolean into text only where it can follow the Go type, which it
/// cannot do inside an embedded struct.
pub fn converts_in_job(keys: &[&str]) -> bool {
    match keys {
        // These keys are mistaken for the fields of the embedded `JobBase`.
        [map, key] if is_one_of(map, &["labels", "annotations"]) => {
            is_one_of(key, &["name", "agent", "cluster", "namespace", "job_queue_name"])
        }
        [field, ..] => {
            is_one_of(field, &["trigger", "rerun_command", "interval", "minimum_interval", "cron", "tags", "retry"])
        }
        [] => false,
    }
}

pub fn converts_in_file(keys: &[&str]) -> bool {
    match keys {
        [_, list, rest @ ..] if is_one_of(list, &["volumes"]) => rest.len() == 1,
        [_, _, _, selector, field] if is_one_of(selector, &["secretKeyRef", "configMapKeyRef"]) => {
            !is_one_of(field, &["name"])
        }
        _ => true,
    }
}

/// The main config embeds everything, presets included.
pub fn converts_in_main_config(_keys: &[&str]) -> bool {
    false
}

/// Whether Prow reads nothing from a top-level entry, which is there for its anchors or as a note.
pub fn is_unread(entry: Node) -> bool {
    let is_known = |entry: Node| shape("outline").field(entry.key()).is_some();
    entry.key() == "prow_ignored"
        || is_anchor_store(entry)
        || !is_known(entry) && entry.document().root().entries().any(is_known)
}

/// Whether a top-level entry is no field of Prow's and is there for its anchors. Only the strict load minds it.
pub fn is_anchor_store(entry: Node) -> bool {
    let is_within = |anchored: Range<usize>| entry.extent().contains(&anchored.start);
    nearest(entry.key(), shape("outline").field_names()).is_none()
        && shape("outline").field(entry.key()).is_none()
        && entry.document().aliases().any(|(anchored, _)| is_within(anchored))
}

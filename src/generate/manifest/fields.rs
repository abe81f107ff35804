//! The keys of a layer that stand for parts of a Prow job, and where each one leads.

use crate::model::prow::{JobKind, schema};
use crate::model::testgrid::annotation::{ALERT_EMAIL, DASHBOARDS, TAB_NAME};

/// Keys that choose what is rendered, rather than edit it.
pub const CONTROL: [&str; 25] = [
    "use",
    "template",
    "companion",
    "vars",
    "name",
    "formerly",
    "file",
    "repo",
    "tab_by_hand",
    "required_elsewhere",
    "periodic",
    "presubmit",
    "postsubmit",
    "expand",
    "axes",
    "cell",
    "only",
    "where",
    "unless",
    "retired",
    "keep",
    "released",
    "of",
    "expires",
    "reason",
];

/// Keys that change part of a field. They apply in this order, after the layer's fields.
pub const EDITS: [&str; 6] = ["remove", "replace", "add", "insert", "flags", "kubelet"];

/// Keys that set both the request and the limit of the first container.
pub const RESOURCES: [&str; 2] = ["cpu", "memory"];

/// The first container's `name`, since that key names the job.
pub const CONTAINER_NAME: &str = "container_name";

/// Holds fields that Prow does not know, which would otherwise be taken for slips.
pub const UNKNOWN: &str = "unknown";

/// Short names for fields that lie one level down.
pub const SHORTHANDS: [(&str, [&str; 2]); 5] = [
    ("timeout", ["decoration_config", "timeout"]),
    ("dashboards", ["annotations", DASHBOARDS]),
    ("alert", ["annotations", ALERT_EMAIL]),
    ("tab", ["annotations", TAB_NAME]),
    ("description", ["annotations", "description"]),
];

/// Shorthands whose annotation is a list with commas between its items.
pub const COMMA_LISTS: [&str; 2] = ["dashboards", "alert"];

/// A field of the first container may be written as if it were the job's.
pub fn is_container_field(key: &str) -> bool {
    key != "name" && schema::shape("Container").field_names().any(|name| name == key)
}

/// The fields of every kind of job and of a container.
pub fn prow_names() -> impl Iterator<Item = &'static str> + Clone {
    let owners = JobKind::ALL.map(JobKind::name).into_iter().chain(["Container"]);
    owners.flat_map(|owner| schema::shape(owner).field_names()).filter(|name| *name != "name")
}

//! YAML as Go decodes it.

use super::Position;
use crate::model::prow::{Job, JobKind, Triggers, defaults, schema};
use crate::model::testgrid::annotation;
use crate::syntax::yaml::shape::{Scalar, Shape};
use crate::syntax::yaml::{Document, Kind, Node, Value};

/// All that `node` holds, with its fields properly spelled. Where Prow wants text, `1.30` becomes `1.3`.
pub fn as_written(node: Node, shape: Shape) -> Value {
    read(node, Position::new("", shape), &|_, value| value.is_null())
}

/// The same, without the fields that Go cannot tell from unset ones.
pub fn decode(node: Node, shape: Shape) -> Value {
    read(node, Position::new("", shape), &|position, value| position.is_unset(value))
}

/// A job's own fields, without the instance's defaults and presets.
pub fn decode_job(job: &Job) -> Value {
    decode(job.node, schema::shape(job.kind.name()))
}

fn read<'a>(node: Node<'a>, position: Position<'a>, is_left_out: &dyn Fn(Position, &Value) -> bool) -> Value {
    match node.kind() {
        Kind::List => Value::list(node.items().map(|item| read(item, position.item(), is_left_out))),
        Kind::Map => Value::map(node.entries().filter_map(|entry| {
            let (inner, is_field) = (position.under(entry.key()), position.shape.field(entry.key()).is_some());
            // Of two spellings of one field, only one counts.
            let is_shadowed = inner.key != entry.key() && node.get(inner.key).key() != entry.key();
            let value = read(entry, inner, is_left_out);
            (!is_field || entry.is_set() && !is_shadowed && !is_left_out(inner, &value)).then_some((inner.key, value))
        })),
        _ => {
            let scalar: Value =
                if position.shape.scalar() == Some(Scalar::Text) { node.text().into() } else { node.into() };
            Value { origin: Some(node.location()), ..scalar }
        }
    }
}

/// Whether two nodes are written alike, which spares decoding them.
pub fn is_written_alike(old: Node, new: Node) -> bool {
    (old.kind(), old.text(), old.children().count()) == (new.kind(), new.text(), new.children().count())
        && old.children().zip(new.children()).all(|(old, new)| old.key() == new.key() && is_written_alike(old, new))
}

/// Whether two versions of a file hold exactly the same values, in every one of their YAML documents.
pub fn keeps_every_value(old: &Document, new: &Document) -> bool {
    let is_alike = |old: &Document, new: &Document| {
        old.fault.is_none() && new.fault.is_none() && is_written_alike(old.root(), new.root())
    };
    let is_rest_alike = || {
        let [old, new] = [old, new].map(Document::split);
        let is_kept = |((_, old), (_, new)): (&(usize, Document), &(usize, Document))| {
            old.file.text == new.file.text || is_alike(old, new) && !old.has_more() && !new.has_more()
        };
        old.len() == new.len() && old.iter().zip(&new).all(is_kept)
    };
    is_alike(old, new) && (!old.has_more() && !new.has_more() || is_rest_alike())
}

/// What Prow and TestGrid take for the fields and annotations that a job leaves out, on any instance.
pub fn job_defaults(kind: JobKind, job: &Value) -> Value {
    let name = job.get("name").text();
    let has_filter = Triggers::NAMES.path_filters().iter().any(|filter| !job.get(filter).text().is_empty());
    // Only a presubmit has to ask for a test group.
    let group = (kind != JobKind::Presubmit).then(|| (annotation::CREATE_GROUP, "true".into()));
    Value::map([
        ("agent", defaults::AGENT.into()),
        ("cluster", defaults::CLUSTER.into()),
        ("context", name.into()),
        ("trigger", defaults::trigger(name).into()),
        ("rerun_command", defaults::rerun_command(name).into()),
        (Triggers::NAMES.always_run, (kind == JobKind::Postsubmit && !has_filter).into()),
        ("annotations", Value::map([(annotation::TAB_NAME, name.into())].into_iter().chain(group))),
    ])
}

/// A job without what only spells out one of those defaults.
pub fn without_defaults(kind: JobKind, mut job: Value) -> Value {
    fn strip(map: &mut Value, defaults: &Value) {
        map.entries_mut().retain_mut(|(key, value)| match defaults.get(key) {
            inner if inner.is_map() && value.is_map() => {
                strip(value, inner);
                !value.entries().is_empty()
            }
            default => default.is_null() || default != value,
        });
    }
    let defaults = job_defaults(kind, &job);
    strip(&mut job, &defaults);
    job
}

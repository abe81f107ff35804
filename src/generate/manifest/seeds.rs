//! Spans the matrix: a seed for each job that the families and one-off tables ask for.

use std::sync::Arc;

use super::cell::RESERVED;
use super::{Cell, Fallible, Manifest, Selector, Subject, fault, rules, unknown};
use crate::base::finding::Finding;
use crate::base::limits;
use crate::model::prow::JobKind;
use crate::syntax::yaml::{Key, Value};

/// A job before its layers are gathered.
pub struct Seed<'m> {
    pub subject: Subject,
    /// The family's or one-off job's table.
    pub table: &'m Value,
    /// A one-off job's name, unless its table gives another; empty in a family.
    pub key: &'m str,
}

/// In the order of the manifest.
pub fn seeds<'m>(manifest: &'m Manifest, faults: &mut Vec<Finding>) -> Vec<Seed<'m>> {
    for (axis, table) in manifest.get("axis").entries().iter().filter(|(axis, _)| RESERVED.contains(&&**axis)) {
        faults.push(*fault(
            rules::SCHEMA,
            table,
            format!("an axis cannot be named `{axis}`"),
            "selectors and templates use that word; choose another",
        ));
    }
    let mut seeds = Vec::new();
    for (name, table) in manifest.get("family").entries() {
        if let Err(fault) = family_seeds(manifest, name, table, &mut seeds) {
            faults.push(*fault);
        }
    }
    for kind in JobKind::ALL {
        for (key, table) in manifest.get(kind.name()).entries() {
            match fixed_values(manifest, table) {
                Ok(values) => {
                    let cell = Arc::new(Cell { values, ..Cell::default() });
                    seeds.push(Seed { subject: unnamed(kind, &cell), table, key });
                }
                Err(fault) => faults.push(*fault),
            }
        }
    }
    seeds.sort_by_cached_key(|seed| seed.table.origin.as_ref().map(|at| at.range().start));
    seeds
}

fn axis_named<'m>(manifest: &'m Manifest, name: &str, cause: &Value) -> Fallible<&'m Value> {
    let defined = manifest.get("axis");
    let unknown = || unknown(rules::UNKNOWN_NAME, cause, format!("there is no axis `{name}`"), name, defined.keys());
    Some(defined.get(name)).filter(|values| values.is_map()).ok_or_else(unknown)
}

/// What a table's `cell` says of all its jobs.
fn fixed_values(manifest: &Manifest, table: &Value) -> Fallible<Vec<(Key, Key)>> {
    let fixed = |(axis, given): &(Key, Value)| {
        let (values, value) = (axis_named(manifest, axis, given)?, given.text());
        let (message, help) = if !values.get(value).is_map() {
            let message = format!("the axis `{axis}` has no value `{value}`");
            return Err(unknown(rules::UNKNOWN_NAME, given, message, value, values.keys()));
        } else if table.get("axes").items().iter().any(|spanned| spanned.text() == &**axis) {
            (format!("`{axis}` is in both `axes` and `cell`"), "keep one of the two".to_owned())
        } else if values.get(value).get("released").is_true() {
            let help = format!("make a family with `axes = [\"{axis}\"]`, and narrow it with `only`");
            (format!("`cell` cannot name the released value `{value}`"), help)
        } else {
            return Ok((axis.clone(), Key::from(value)));
        };
        Err(fault(rules::SCHEMA, given, message, help))
    };
    table.get("cell").entries().iter().map(fixed).collect()
}

fn family_seeds<'m>(manifest: &Manifest, family: &Key, table: &'m Value, seeds: &mut Vec<Seed<'m>>) -> Fallible<()> {
    let kinds: Vec<JobKind> = JobKind::ALL.into_iter().filter(|kind| table.get(kind.name()).is_map()).collect();
    if kinds.is_empty() {
        return Err(fault(
            rules::SCHEMA,
            table,
            format!("the family `{family}` names no kind of job"),
            "add `periodic.name`, `presubmit.name` or `postsubmit.name`",
        ));
    }
    let only = Selector::read(table, "only", manifest.content())?;
    let fixed = fixed_values(manifest, table)?;
    let mut axes = Vec::new();
    for axis in table.get("axes").items() {
        let values = axis_named(manifest, axis.text(), axis)?;
        let wanted = table.get("only").get(axis.text()).one_or_more();
        let is_wanted = |value: &&Key| wanted.is_empty() || wanted.iter().any(|only| only.text() == &***value);
        axes.push((
            Key::from(axis.text()),
            values.entries().iter().map(|(value, _)| value).filter(is_wanted).collect::<Vec<_>>(),
        ));
    }
    let cells = axes.iter().fold(1usize, |cells, (_, values)| cells.saturating_mul(values.len()));
    if axes.len() > limits::NESTING || cells.saturating_mul(kinds.len()).saturating_add(seeds.len()) > limits::CELLS {
        let message = format!(
            "with the family `{family}` the manifest passes jobgen's limit of {} jobs or {} axes",
            limits::CELLS,
            limits::NESTING
        );
        return Err(fault(
            rules::TOO_LARGE,
            table.get("axes"),
            message,
            "use fewer axes or values, or narrow the family with `only`",
        ));
    }
    let before = seeds.len();
    for mut index in 0..cells {
        let mut values = fixed.clone();
        for (axis, choices) in axes.iter().rev() {
            values.insert(0, (axis.clone(), choices[index % choices.len()].clone()));
            index /= choices.len();
        }
        let cell = Arc::new(Cell { family: family.clone(), values });
        let subjects = kinds.iter().map(|kind| unnamed(*kind, &cell)).filter(|subject| only.matches(subject));
        seeds.extend(subjects.map(|subject| Seed { subject, table, key: "" }));
    }
    if seeds.len() == before {
        return Err(fault(rules::NO_MATCH, only.at, "this selector matches no cell", "name only axes of this family"));
    }
    Ok(())
}

fn unnamed(kind: JobKind, cell: &Arc<Cell>) -> Subject {
    Subject { kind, cell: cell.clone(), name: String::new(), mixins: Vec::new() }
}

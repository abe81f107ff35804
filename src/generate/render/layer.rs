//! Applies one layer of the manifest to a job.

use rustc_hash::FxHashMap;

use super::flags::{self, Position};
use crate::base::source::Location;
use crate::base::words::suggest;
use crate::compare::commas;
use crate::generate::manifest::fields::{self, COMMA_LISTS, CONTROL, EDITS, RESOURCES, SHORTHANDS};
use crate::generate::manifest::{Fallible, fault, pattern, rules};
use crate::model::flags::Role;
use crate::model::prow::{JobKind, schema};
use crate::syntax::yaml::{Data, Key, Value};

/// An edit that needs something to work on, and whether this job had it.
pub struct Attempt {
    pub at: Location,
    pub found: bool,
    /// Whether a miss leaves the job without what the author asked for.
    pub is_addition: bool,
}

pub struct Editor<'a> {
    pub job: Value,
    pub kind: JobKind,
    pub vars: &'a Value,
    pub attempts: Vec<Attempt>,
}

pub fn container(job: &mut Value) -> &mut Value {
    let containers = job.slot("spec").slot("containers").items_mut();
    if containers.is_empty() {
        containers.push(Data::Map(Vec::new()).into());
    }
    &mut containers[0]
}

/// The items of an annotation such as `testgrid-dashboards`.
pub fn comma_items(text: &str) -> Vec<String> {
    commas(text).filter(|item| !item.is_empty()).map(str::to_owned).collect()
}

/// Changes an annotation's items. Its spelling stays if they do, and it goes if none is left.
pub fn edit_comma_list(job: &mut Value, annotation: &str, cause: &Value, edit: impl FnOnce(&mut Vec<String>)) {
    let before = comma_items(job.get("annotations").get(annotation).text());
    let mut after = before.clone();
    edit(&mut after);
    if after.is_empty() && !before.is_empty() {
        job.slot("annotations").remove(annotation);
    } else if after != before {
        *job.slot("annotations").slot(annotation) = Value::from(after.join(", ")).because_of(cause);
    }
}

/// Sets variables by name: in place where the name is known, else at the end.
pub fn merge_env(env: &mut Value, variables: &Value) {
    let known = env.items().iter().enumerate().rev();
    let known: FxHashMap<Key, usize> = known.map(|(at, item)| (item.get("name").text().into(), at)).collect();
    for (name, value) in variables.entries() {
        let mut variable = Value::map([("name", Value::from(&**name))]).because_of(value);
        if value.is_map() {
            variable.merge(value)
        } else {
            *variable.slot("value") = value.clone()
        }
        match known.get(name) {
            Some(&at) => env.items_mut()[at] = variable,
            None => env.items_mut().push(variable),
        }
    }
}

/// Whether `wanted` picks this item of a list: it is equal, or its name, or a part of it.
fn picks(wanted: &Value, item: &Value) -> bool {
    match (wanted.is_map(), item.is_map()) {
        (true, _) => item.is_map() && wanted.entries().iter().all(|(key, value)| picks(value, item.get(key))),
        (false, true) => {
            item.get("name").text() == wanted.text()
                || format!("{}/{}", item.get("org").text(), item.get("repo").text()) == wanted.text()
        }
        (false, false) => wanted.text() == item.text() && wanted.items() == item.items(),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    Add,
    Remove,
    Replace,
}

/// Gives the flag at a path these values, for a cause.
type SetFlag = fn(&mut Value, &[&str], &[Value], &Value) -> bool;

impl Editor<'_> {
    pub fn apply(&mut self, layer: &Value) -> Fallible<()> {
        let expanded = pattern::expand(layer.get("expand"), self.vars)?;
        let parts = [layer, &expanded];
        for (key, value) in parts.iter().flat_map(|part| part.entries()) {
            if !CONTROL.contains(&&**key) && !EDITS.contains(&&**key) {
                self.set(key, value)?;
            }
        }
        for edit in EDITS {
            for table in parts.iter().map(|part| part.get(edit)).filter(|table| table.is_map()) {
                match edit {
                    "flags" => self.set_flags(flags::set, table),
                    "kubelet" => self.set_flags(flags::edit_kubelet, table),
                    "insert" => self.insert(table),
                    "add" => self.edit_all(Operation::Add, table)?,
                    "remove" => self.edit_all(Operation::Remove, table)?,
                    _ => self.edit_all(Operation::Replace, table)?,
                }
            }
        }
        Ok(())
    }

    fn note(&mut self, cause: &Value, found: bool, is_addition: bool) {
        self.attempts.push(Attempt { at: Location::from(cause), found, is_addition });
    }

    /// The map that holds what a layer calls `key`, and the key there.
    fn locate<'k>(&mut self, key: &'k str, cause: &Value) -> Fallible<(&mut Value, &'k str)> {
        if let Some((_, [parent, field])) = SHORTHANDS.iter().find(|(name, _)| *name == key) {
            return Ok((self.job.slot(parent), field));
        }
        if schema::shape(self.kind.name()).field_names().any(|name| name == key) {
            return Ok((&mut self.job, key));
        }
        if key == fields::CONTAINER_NAME {
            return Ok((container(&mut self.job), "name"));
        }
        if fields::is_container_field(key) {
            return Ok((container(&mut self.job), key));
        }
        Err(match JobKind::ALL.iter().find(|kind| schema::shape(kind.name()).field_names().any(|name| name == key)) {
            Some(owner) => fault(
                rules::SCHEMA,
                cause,
                format!("a {} has no `{key}`", self.kind),
                format!("write `{owner}.{key}`, so that it reaches only {owner}s"),
            ),
            None => {
                let known = fields::prow_names()
                    .chain(SHORTHANDS.map(|(name, _)| name))
                    .chain(["skip", "focus", "flags", "kubelet"]);
                fault(rules::SCHEMA, cause, format!("a job has no `{key}`"), suggest(key, known))
            }
        })
    }

    fn set(&mut self, key: &str, value: &Value) -> Fallible<()> {
        if RESOURCES.contains(&key) {
            let resources = container(&mut self.job).slot("resources");
            ["limits", "requests"].into_iter().for_each(|bound| *resources.slot(bound).slot(key) = value.clone());
            return Ok(());
        }
        if key == fields::UNKNOWN {
            let mut own = value.clone();
            own.remove("container").into_iter().for_each(|fields| container(&mut self.job).merge(&fields));
            self.job.merge(&own);
            return Ok(());
        }
        let (owner, field) = self.locate(key, value)?;
        match &value.data {
            Data::List(items) if COMMA_LISTS.contains(&key) && items.is_empty() => drop(owner.remove(field)),
            Data::List(items) if COMMA_LISTS.contains(&key) => {
                *owner.slot(field) =
                    Value::from(items.iter().map(Value::text).collect::<Vec<_>>().join(", ")).because_of(value)
            }
            Data::Map(_) if key == "env" => merge_env(owner.slot(field), value),
            _ => owner.slot(field).merge(value),
        }
        Ok(())
    }

    fn set_flags(&mut self, set: SetFlag, table: &Value) {
        for (path, value) in table.leaves() {
            let found = set(container(&mut self.job), &path, value.one_or_more(), value);
            self.note(value, found, true);
        }
    }

    fn insert(&mut self, table: &Value) {
        for (path, value) in table.leaves() {
            let (list, place) = match &path[..] {
                ["after", list @ .., flag] => (list, Position::After(flag)),
                ["first", list @ ..] => (list, Position::First),
                path => (&path[1..], Position::Last),
            };
            let found = flags::insert(container(&mut self.job), list, place, value);
            self.note(value, found, true);
        }
    }

    fn edit_all(&mut self, operation: Operation, table: &Value) -> Fallible<()> {
        table.entries().iter().try_for_each(|(key, given)| self.edit(operation, key, given))
    }

    /// `names` are those inside the flag at `path`, or `true` for that flag itself.
    fn remove_flags(&mut self, set: SetFlag, path: &[&str], names: &Value) {
        for name in names.one_or_more() {
            if !name.is_map() {
                let last = Some(name.text()).filter(|_| !name.is_true());
                let found = set(container(&mut self.job), &[path, last.as_slice()].concat(), &[], name);
                self.note(name, found, false);
            }
            for (parent, inner) in name.entries() {
                self.remove_flags(set, &[path, &[parent]].concat(), inner);
            }
        }
    }

    fn edit(&mut self, operation: Operation, key: &str, given: &Value) -> Fallible<()> {
        match (operation, key) {
            (Operation::Add | Operation::Remove, "focus" | "skip") => {
                let role = if key == "focus" { Role::Focus } else { Role::Skip };
                for tag in given.one_or_more() {
                    let found = flags::edit_selection(container(&mut self.job), role, tag, operation == Operation::Add);
                    self.note(tag, found, operation == Operation::Add);
                }
            }
            (Operation::Remove, "flags") => self.remove_flags(flags::set, &[], given),
            (Operation::Remove, "kubelet") => self.remove_flags(flags::edit_kubelet, &[], given),
            (Operation::Add | Operation::Replace, "flags" | "kubelet" | "env" | "labels" | "annotations")
                if given.is_map() =>
            {
                return Err(fault(
                    rules::SCHEMA,
                    given,
                    format!("`{key}` is set by name, with no verb before it"),
                    format!("write `{key}.NAME = value`, which adds or replaces"),
                ));
            }
            _ => {
                let mut attempts = Vec::new();
                let (owner, field) = self.locate(key, given)?;
                if COMMA_LISTS.contains(&key) && !given.is_true() {
                    let field = field.to_owned();
                    let mut outcome = Ok(());
                    edit_comma_list(&mut self.job, &field, given, |items| {
                        let mut list = Value::map([(key, Value::list(items.iter().map(|item| item.as_str().into())))]);
                        outcome = edit_field(&mut list, key, operation, given, &mut attempts);
                        *items = list.get(key).items().iter().map(|item| item.text().to_owned()).collect();
                    });
                    outcome?;
                } else {
                    edit_field(owner, field, operation, given, &mut attempts)?;
                }
                self.attempts.extend(attempts);
            }
        }
        Ok(())
    }
}

fn edit_field(
    owner: &mut Value,
    field: &str,
    operation: Operation,
    given: &Value,
    attempts: &mut Vec<Attempt>,
) -> Fallible<()> {
    let mut note =
        |cause: &Value, found| attempts.push(Attempt { at: Location::from(cause), found, is_addition: false });
    let is_list = owner.get(field).is_list();
    match operation {
        Operation::Remove if given.is_true() => note(given, owner.remove(field).is_some()),
        Operation::Replace if is_list => {
            for (old, new) in given.entries() {
                let (items, wanted) = (owner.slot(field).items_mut(), Value::from(&**old));
                let position = items.iter().position(|item| picks(&wanted, item));
                note(new, position.is_some());
                match position {
                    Some(at) if new.is_map() => items[at].merge(new),
                    Some(at) => drop(items.splice(at..=at, new.one_or_more().iter().cloned())),
                    None => {}
                }
            }
            if !given.is_map() {
                return Err(fault(
                    rules::SCHEMA,
                    given,
                    "`replace` takes old items with their replacements",
                    format!("write `replace.{field} = {{ \"old\" = \"new\" }}`"),
                ));
            }
        }
        // A table that is no item of a list leads further down, as in `add.spec.volumes`.
        _ if given.is_map() && !is_list => {
            given
                .entries()
                .iter()
                .try_for_each(|(key, inner)| edit_field(owner.slot(field), key, operation, inner, attempts))?;
        }
        Operation::Replace => note(given, false),
        Operation::Add if !is_list && !owner.get(field).is_null() => {
            return Err(fault(
                rules::SCHEMA,
                given,
                format!("`{field}` is not a list"),
                "set it by name, with no `add.` before it",
            ));
        }
        Operation::Add => {
            let items = owner.slot(field).items_mut();
            if !contains_run(items, given.one_or_more()) {
                items.extend(given.one_or_more().iter().cloned());
            }
        }
        Operation::Remove => {
            for wanted in given.one_or_more() {
                let found = match owner.get_mut(field) {
                    Some(Value { data: Data::List(items), .. }) => {
                        items.extract_if(.., |item| picks(wanted, item)).count() > 0
                    }
                    Some(map) => map.remove(wanted.text()).is_some(),
                    None => false,
                };
                note(wanted, found);
            }
        }
    }
    Ok(())
}

/// Adding what is already there changes nothing, so that a layer can be applied twice.
fn contains_run(items: &[Value], run: &[Value]) -> bool {
    run.is_empty()
        || items.windows(run.len()).any(|window| window.iter().zip(run).all(|(item, added)| picks(added, item)))
}

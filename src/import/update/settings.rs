//! The settings that would mend one field of a job, from the finest to the bluntest.

use super::difference::{Difference, is_same};
use super::step::{Action, Step};
use crate::compare;
use crate::generate::manifest::fields::{COMMA_LISTS, CONTAINER_NAME, RESOURCES};
use crate::generate::render::layer::comma_items;
use crate::import::draft::layer_path;
use crate::model::flags::{Flag, Members, Role, holds_flags};
use crate::syntax::grammar::{go_regex, words};
use crate::syntax::yaml::{Data, Value};

/// Each way is a list of steps inside one layer. `table` is what that layer says now.
pub fn propose(field: &Difference, table: &Value) -> Vec<Vec<Step>> {
    let keys = match field.path[..] {
        ["spec", "containers", "name"] => vec![CONTAINER_NAME.into()],
        ["decoration_config", _] if !matches!(field.new.data, Data::Text(_)) => {
            field.path.iter().map(|&it| it.into()).collect()
        }
        _ => layer_path(&field.path),
    };
    let keys: Vec<&str> = keys.iter().map(|key| &**key).collect();
    let mut ways = Vec::new();
    match keys[..] {
        ["resources", _, name] if RESOURCES.contains(&name) && !field.new.is_null() => {
            ways.push(vec![set(&[name], field.new)])
        }
        [name] if COMMA_LISTS.contains(&name) && !field.old.is_null() => {
            let [old, new] =
                [field.old, field.new].map(|it| Value::list(comma_items(it.text()).into_iter().map(Value::from)));
            ways.extend(item_steps(&keys, &Difference::between(&old, &new)));
        }
        ["args" | "command"] if field.new.is_list() => {
            let mut steps = Vec::new();
            let [old, new] =
                [field.old, field.new].map(|list| list.items().iter().map(Value::text).collect::<Vec<_>>());
            ways.extend(flag_steps(&[], &old, &new, &mut steps).map(|()| steps));
        }
        _ => {}
    }
    if field.new.is_list() && (field.old.is_list() || keys == ["env"]) {
        ways.extend(item_steps(&keys, field));
    }
    ways.push([cleared(&keys, table), vec![whole(&keys, field)]].concat());
    ways.retain(|steps| !steps.is_empty());
    ways
}

fn set(keys: &[&str], value: &Value) -> Step {
    Step::new(keys, Action::Set(value.clone()))
}

fn push(verb: &str, keys: &[&str], item: impl Into<Value>) -> Step {
    Step::new(&[&[verb], keys].concat(), Action::Push(item.into()))
}

fn whole(keys: &[&str], field: &Difference) -> Step {
    match keys {
        _ if !field.new.is_null() => set(keys, field.new),
        [parents @ .., last] if !parents.is_empty() => push("remove", parents, *last),
        _ => set(&[&["remove"], keys].concat(), &true.into()),
    }
}

/// Takes out of a layer the edits that would apply after a field is set whole.
fn cleared(keys: &[&str], table: &Value) -> Vec<Step> {
    let mut paths: Vec<Vec<&str>> = Vec::new();
    let inside: &[&str] = if keys == ["args"] { &["flags", "kubelet", "skip", "focus"] } else { &[] };
    for verb in [&[][..], &["expand"]]
        .into_iter()
        .flat_map(|outer| [&[][..], &["add"], &["remove"], &["replace"]].map(|verb| [outer, verb].concat()))
    {
        paths.extend(inside.iter().map(|key| [&verb[..], &[key]].concat()));
        paths.extend((!verb.is_empty()).then(|| [&verb[..], keys].concat()));
    }
    paths.extend([vec!["insert"], vec!["expand", "insert"]].into_iter().filter(|_| keys == ["args"]));
    paths.retain(|path| !path.iter().fold(table, |value, key| value.get(key)).is_null());
    paths.iter().map(|path| Step::new(path, Action::Remove)).collect()
}

/// `add`, `remove` and `replace` for the items that differ; variables are set by name.
fn item_steps(keys: &[&str], list: &Difference) -> Option<Vec<Step>> {
    let handle = |item: &Value| match item.is_map() {
        true => compare::item_names(list.key(), std::slice::from_ref(item)).map(|names| names.concat()),
        false => Some(item.text().to_owned()),
    };
    let items = list.items();
    let last_old = items.iter().rposition(|item| !item.old.is_null());
    let mut steps = Vec::new();
    // Each item that stays, with those that come right after it.
    let mut start = 0;
    for run in items.chunk_by(|_, next| next.old.is_null()) {
        let (first, is_last) = (&run[0], last_old.is_none_or(|last| last <= start));
        start += run.len();
        let mut come: Vec<&Value> = run.iter().map(|item| item.new).filter(|item| !item.is_null()).collect();
        if keys == ["env"] {
            steps.extend(first.new.is_null().then(|| push("remove", keys, first.old.get("name").clone())));
            let changed = run.iter().filter(|item| !item.new.is_null() && !is_same("", item.old, item.new));
            steps.extend(changed.map(|item| variable(item.new)));
            continue;
        }
        let at_end = if is_last {
            come.split_off(usize::from(!first.old.is_null() && !first.new.is_null()))
        } else {
            Vec::new()
        };
        match come[..] {
            [] if first.old.is_null() => {}
            _ if first.old.is_null() => return None,
            [] => steps.push(push("remove", keys, handle(first.old).map_or_else(|| first.old.clone(), Value::from))),
            [only] if is_same("", first.old, only) => {}
            [only] if only.is_map() && first.old.keys().all(|key| !only.get(key).is_null()) => {
                let (name, changed) = (handle(first.old)?, only.entries().iter());
                let changed = changed.filter(|(key, value)| first.old.get(key) != value);
                steps.extend(changed.map(|(key, value)| set(&[&["replace"], keys, &[&name, key]].concat(), value)));
            }
            [only] if !only.is_map() => steps.push(set(&[&["replace"], keys, &[&handle(first.old)?]].concat(), only)),
            _ => {
                let all = Value::list(come.into_iter().cloned());
                steps.push(set(&[&["replace"], keys, &[&handle(first.old)?]].concat(), &all));
            }
        }
        steps.extend(at_end.into_iter().map(|item| push("add", keys, item.clone())));
    }
    Some(steps)
}

fn variable(item: &Value) -> Step {
    let mut rest = item.clone();
    rest.remove("name");
    set(&["env", item.get("name").text()], if rest.keys().eq(["value"]) { rest.get("value") } else { &rest })
}

/// Edits of the flags that differ between two lists of words, which stand inside the flags at `path`.
fn flag_steps(path: &[&str], old: &[&str], new: &[&str], steps: &mut Vec<Step>) -> Option<()> {
    let mut names: Vec<&str> = new.iter().chain(old).filter_map(|word| Some(Flag::parse(word)?.name)).collect();
    let mut seen = rustc_hash::FxHashSet::default();
    names.retain(|name| seen.insert(*name));
    for name in names {
        let [were, are] = [old, new].map(|words| {
            Flag::find(words.iter().copied(), name).into_iter().map(|(flag, _)| flag.value).collect::<Vec<_>>()
        });
        let inner = [path, &[name]].concat();
        match (&were[..], &are[..]) {
            _ if were == are => {}
            (_, []) => steps.push(push("remove", &[&["flags"], path].concat(), name)),
            ([Some(was)], [Some(is)]) if value_steps(&inner, was, is, steps).is_some() => {}
            (_, [value]) => steps.push(set(&[&["flags"], &inner[..]].concat(), &(*value)?.into())),
            _ => {
                let values = are.iter().map(|value| value.map(Value::from)).collect::<Option<Vec<_>>>()?;
                steps.push(set(&[&["flags"], &inner[..]].concat(), &Value::list(values)));
            }
        }
    }
    Some(())
}

/// The same inside one flag's value, if that is a list of flags, members or tags.
fn value_steps(path: &[&str], old: &str, new: &str, steps: &mut Vec<Step>) -> Option<()> {
    let (name, keys, mut found) = (*path.last()?, [&["flags"], path].concat(), Vec::new());
    if let (Some(were), Some(are)) = (Members::parse(name, old), Members::parse(name, new)) {
        found.extend(were.pairs.iter().filter(|(key, _)| !are.has(key)).map(|(key, _)| push("remove", &keys, *key)));
        for (key, value) in are.pairs.iter().filter(|pair| !were.pairs.contains(pair)) {
            let value = value.parse::<bool>().map_or_else(|_| Value::from(*value), Value::from);
            found.push(set(&[&keys[..], &[key]].concat(), &value));
        }
    } else if let Some(role @ (Role::Focus | Role::Skip)) = Role::of_flag(name) {
        let (role, were, are) = (role.to_string(), go_regex::alternatives(old), go_regex::alternatives(new));
        let come = are.iter().filter(|tag| !were.contains(tag));
        let gone = were.iter().filter(|tag| !are.contains(tag));
        // Text with no backslash would be taken for a tag.
        (come.clone().all(|tag| tag.contains('\\')) && are.starts_with(&were[..1])).then_some(())?;
        found.extend(gone.map(|tag| push("remove", &[&role], *tag)).chain(come.map(|tag| push("add", &[&role], *tag))));
    } else if holds_flags(name) {
        let [were, are] = [words::split(old).ok()?, words::split(new).ok()?];
        let [were, are] = [&were, &are].map(|words| words.iter().map(|word| &*word.text).collect::<Vec<_>>());
        flag_steps(path, &were, &are, &mut found)?;
    }
    (!found.is_empty()).then(|| steps.extend(found))
}

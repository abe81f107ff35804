//! The settings that would mend one field of a job, and the field that a setting is about.

use super::lines;
use super::mismatch::{Mismatch, comma_list};
use crate::compare::{self, Part};
use crate::generate::manifest::fields::{COMMA_LISTS, CONTAINER_NAME, CONTROL, RESOURCES};
use crate::import::arguments;
use crate::import::draft::{env_setting, layer_path, unknown_path};
use crate::import::table::Setting;
use crate::model::flags::{Flag, Members, Role, holds_flags};
use crate::syntax::edit::toml::{Step, path};
use crate::syntax::grammar::{go_regex, words};
use crate::syntax::yaml::{Data, Key, Value};

/// The keys by which a layer sets a field.
fn keys_of(field: &Mismatch) -> Vec<Key> {
    match field.path[..] {
        ["spec", "containers", "name"] => vec![CONTAINER_NAME.into()],
        // A short name takes only text.
        ["decoration_config", _] if !matches!(field.new.data, Data::Text(_)) => {
            field.path.iter().map(|&it| it.into()).collect()
        }
        _ => unknown_path(field.job, &field.path).unwrap_or_else(|| layer_path(&field.path)),
    }
}

/// What a line of a layer is about. All that edit the arguments are about one thing.
pub fn topic(line: &[Step]) -> String {
    let mut keys =
        line.iter().map(|step| step.key()).skip_while(|key| ["expand", "add", "remove", "replace"].contains(key));
    match keys.next().unwrap_or_default() {
        "flags" | "kubelet" | "insert" | "skip" | "focus" => "args".to_owned(),
        name if RESOURCES.contains(&name) => "resources".to_owned(),
        name => name.to_owned(),
    }
}

pub fn topic_of_field(field: &Mismatch) -> String {
    topic(&Vec::from_iter(keys_of(field).iter().map(|key| Step::Key(key))))
}

/// The path of each setting of a table, and of each item of a list that is a set of names.
pub fn lines_of(table: &Value) -> Vec<Vec<Step<'_>>> {
    let mut lines = Vec::new();
    for (keys, value) in table.leaves() {
        let path = Vec::from_iter(keys.iter().map(|key| Step::Key(key)));
        match keys[..] {
            [] => {}
            [key, ..] if CONTROL.contains(&key) && !["expand", "file", "repo", "vars"].contains(&key) => {}
            ["remove" | "add", ..] | ["dashboards" | "alert"] if value.items().len() > 1 => {
                lines.extend((0..value.items().len()).map(|index| [&path[..], &[Step::Index(index)]].concat()))
            }
            _ => lines.push(path),
        }
    }
    lines
}

pub fn speaks_of(table: &Value, subject: &str) -> bool {
    lines_of(table).iter().any(|line| topic(line) == subject)
}

/// A table without what it says about the arguments, or about another topic that is one field.
pub fn without(table: &Value, subject: &str) -> Value {
    let lines = lines_of(table).into_iter().rev().filter(|line| topic(line) == subject);
    lines.fold(table.clone(), |table, line| lines::without(&table, &line))
}

/// `table` with each way to edit the field where it differs, the finest first.
pub fn edits(field: &Mismatch, table: &Value) -> Vec<Value> {
    let keys = keys_of(field);
    let keys: Vec<&str> = keys.iter().map(|key| &**key).collect();
    let mut ways = Vec::new();
    match keys[..] {
        ["resources", _, name] if RESOURCES.contains(&name) && !field.new.is_null() => {
            ways.push(Some(vec![set(&[name], field.new)]));
            ways.push(Some(vec![set(&keys, field.new)]));
        }
        [name] if COMMA_LISTS.contains(&name) && !field.old.is_null() && !field.new.is_null() => {
            let [old, new] = [field.old, field.new].map(comma_list);
            let keeps_one = old.items().iter().any(|item| new.items().contains(item));
            ways.push(item_edits(&keys, &Mismatch::between(Part::Rest.position(), &old, &new)).filter(|_| keeps_one));
        }
        ["args" | "command"] if field.new.is_list() && field.old.is_list() => {
            let [old, new] = [field.old, field.new].map(|list| Vec::from_iter(list.items().iter().map(Value::text)));
            ways.push(flag_edits(&[], &old, &new));
            ways.push(arguments::edits(field.old.items(), field.new.items()).filter(|_| keys == ["args"]));
        }
        _ => {}
    }
    if field.new.is_list() && (field.old.is_list() || keys == ["env"]) {
        ways.push(item_edits(&keys, field));
    }
    ways.into_iter().flatten().filter(|settings| !settings.is_empty()).map(|settings| stated(table, settings)).collect()
}

/// `table` with the field set as a whole, or removed.
pub fn whole(field: &Mismatch, table: &Value) -> Value {
    let keys = keys_of(field);
    let keys: Vec<&str> = keys.iter().map(|key| &**key).collect();
    let setting = match keys[..] {
        ["dashboards"] if !field.new.is_null() => set(&keys, &comma_list(field.new)),
        _ if !field.new.is_null() => set(&keys, field.new),
        _ if field.old.is_true() && keys != ["decorate"] && field.position.canonical(&false.into()).is_null()
            || keys == ["always_run"] =>
        {
            set(&keys, &(!field.old.is_true()).into())
        }
        [ref parents @ .., last] if !parents.is_empty() => listed("remove", parents, last),
        _ => set(&[&["remove"], &keys[..]].concat(), &true.into()),
    };
    stated(table, vec![setting])
}

/// Makes a preset's table render `new` instead of `old`.
pub fn restate_preset(table: &mut Value, old: &Value, new: &Value) {
    for field in Mismatch::between(Part::Preset.position(), old, new).fields() {
        if field.path == ["env"] && table.get("env").is_map() {
            for item in field.items().iter().filter(|item| item.differs()) {
                let name = if item.new.is_null() { item.old } else { item.new }.get("name").text();
                *table.slot("env").slot(name) =
                    if item.new.is_null() { Value::default() } else { env_setting(item.new).value };
            }
        } else {
            *path::slot(table, field.path.iter().map(|key| Step::Key(key))) = field.new.clone();
        }
    }
}

/// Lists under a verb grow, and anything else is replaced.
fn stated(table: &Value, settings: Vec<Setting>) -> Value {
    let mut table = table.clone();
    for setting in settings {
        let grows = ["add", "remove"].contains(&setting.field()) && setting.value.is_list();
        let (mut slot, mut keys, mut value) = (&mut table, &setting.path[..], setting.value.clone());
        while let [key, rest @ ..] = keys
            && !(grows && slot.is_list())
        {
            (slot, keys) = (slot.slot(key), rest);
        }
        // `remove.flags` is a list of names or a table, and a list may hold such tables.
        value = keys.iter().rfold(value, |inner, key| Value::map([(key.clone(), inner)]));
        if grows {
            value = Value::list(slot.one_or_more().iter().chain(value.one_or_more()).cloned());
        }
        *slot = value.because_of(slot);
    }
    table
}

fn set(keys: &[&str], value: &Value) -> Setting {
    Setting::new(keys, value.clone())
}

fn listed(verb: &str, keys: &[&str], item: impl Into<Value>) -> Setting {
    Setting::new(keys, Value::list([item.into()])).under(verb)
}

/// `add`, `remove` and `replace` for the items that differ; variables are set by name.
fn item_edits(keys: &[&str], list: &Mismatch) -> Option<Vec<Setting>> {
    let handle = |item: &Value| match item.is_map() {
        true => compare::item_names(list.key(), std::slice::from_ref(item)).map(|names| names.concat()),
        false => Some(item.text().to_owned()),
    };
    let mut settings = Vec::new();
    for Mismatch { old, new, .. } in list.items().into_iter().filter(Mismatch::differs) {
        let replace = |inner: &[&str], value| Some(set(&[&["replace"], keys, &[&handle(old)?], inner].concat(), value));
        match (old.is_null(), new.is_null()) {
            (_, true) => settings.push(listed("remove", keys, handle(old).map_or_else(|| old.clone(), Value::from))),
            _ if keys == ["env"] => settings.push(env_setting(new)),
            (true, _) => settings.push(listed("add", keys, new.clone())),
            _ if new.is_map() => {
                let changed = new.entries().iter().filter(|(key, value)| old.get(key) != value);
                settings.extend(changed.map(|(key, value)| replace(&[key], value)).collect::<Option<Vec<_>>>()?);
            }
            _ if keys == ["args"] || keys == ["command"] => {
                settings.push(replace(&[], new).filter(|_| !old.text().contains('\n'))?)
            }
            _ => settings.extend([listed("remove", keys, old.clone()), listed("add", keys, new.clone())]),
        }
    }
    Some(settings)
}

/// Edits of the flags that differ between two lists of words, which stand inside the flags at `path`.
fn flag_edits(path: &[&str], old: &[&str], new: &[&str]) -> Option<Vec<Setting>> {
    let (mut settings, mut seen) = (Vec::new(), rustc_hash::FxHashSet::default());
    for name in new.iter().chain(old).filter_map(|word| Some(Flag::parse(word)?.name)).filter(|name| seen.insert(*name))
    {
        let values =
            |words| Vec::from_iter(Flag::find(<[&str]>::iter(words).copied(), name).into_iter().map(|it| it.0.value));
        let (were, are, inner) = (values(old), values(new), [path, &[name]].concat());
        let inside =
            if let ([Some(was)], [Some(is)]) = (&were[..], &are[..]) { value_edits(&inner, was, is) } else { None };
        match (inside, &are[..]) {
            _ if were == are => {}
            (Some(inside), _) => settings.extend(inside),
            (_, []) => settings.push(listed("remove", &flag_keys(path), name)),
            (_, [value]) => settings.push(set(&flag_keys(&inner), &(*value)?.into())),
            _ => {
                let values = are.iter().map(|value| value.map(Value::from)).collect::<Option<Vec<_>>>()?;
                settings.push(set(&flag_keys(&inner), &Value::list(values)));
            }
        }
    }
    Some(settings)
}

/// The kubelet's flags have a short name.
fn flag_keys<'k>(path: &[&'k str]) -> Vec<&'k str> {
    match path.iter().position(|name| *name == "kubelet-flags").filter(|at| *at > 0) {
        Some(at) => [&["kubelet"], &path[at + 1..]].concat(),
        None => [&["flags"], path].concat(),
    }
}

/// The same inside one flag's value, if that is a list of flags, members or tags.
fn value_edits(path: &[&str], old: &str, new: &str) -> Option<Vec<Setting>> {
    let (name, keys, mut found) = (*path.last()?, flag_keys(path), Vec::new());
    if old == new {
        return None;
    } else if let (Some(were), Some(are)) = (Members::parse(name, old), Members::parse(name, new)) {
        found.extend(were.pairs.iter().filter(|(key, _)| !are.has(key)).map(|(key, _)| listed("remove", &keys, *key)));
        for (key, value) in are.pairs.iter().filter(|pair| !were.pairs.contains(pair)) {
            let value = value.parse::<bool>().map_or_else(|_| Value::from(*value), Value::from);
            found.push(set(&[&keys[..], &[key]].concat(), &value));
        }
    } else if let Some(role @ (Role::Focus | Role::Skip)) = Role::of_flag(name) {
        let (role, were, are) = (role.to_string(), go_regex::alternatives(old), go_regex::alternatives(new));
        let come = are.iter().filter(|tag| !were.contains(tag));
        let (kept, gone): (Vec<&str>, Vec<&str>) = were.iter().partition(|tag| are.contains(tag));
        // Text with no backslash would be taken for a tag, and a new tag comes last.
        (come.clone().all(|tag| tag.contains('\\')) && !kept.is_empty() && are.starts_with(&kept)).then_some(())?;
        found.extend(gone.iter().map(|tag| listed("remove", &[&role], *tag)));
        found.extend(come.map(|tag| listed("add", &[&role], *tag)));
    } else if holds_flags(name) {
        let [were, are] = [words::split(old).ok()?, words::split(new).ok()?];
        let [were, are] = [&were, &are].map(|words| words.iter().map(|word| &*word.text).collect::<Vec<_>>());
        found = flag_edits(path, &were, &are)?;
    }
    Some(found).filter(|found| !found.is_empty())
}

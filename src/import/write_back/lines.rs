//! Changes to what the manifest says already, which may be a line that many jobs share.

use super::layers::Layers;
use super::mismatch::{Mismatch, comma_list};
use crate::base::words::differing_words;
use crate::compare::Versions;
use crate::generate::manifest::fields::{COMMA_LISTS, CONTROL, EDITS};
use crate::generate::manifest::pattern;
use crate::import::draft::layer_path;
use crate::model::flags::Flag;
use crate::syntax::edit::toml::{Step, path};
use crate::syntax::yaml::{Data, Key, Value};

/// More guesses than this at one difference are coincidences.
const MOST: usize = 8;
/// A variable this long does not turn up in an argument by chance.
const PHRASE: usize = 24;

/// New values for the job's tables that might each mend a part of `field`, the likeliest first.
pub fn propose(field: &Mismatch, layers: &Layers, job: usize) -> Vec<(usize, Value)> {
    let mut all = Vec::new();
    for atom in field.atoms() {
        let subject = if atom.old.is_null() { atom.new } else { atom.old };
        let (short, flag) = (layer_path(&atom.path), Flag::parse(subject.text()).map_or("", |flag| flag.name));
        let names = [atom.key(), short.last().map_or("", |key| key), subject.get("name").text(), flag];
        let is_named = |name: &str| !name.is_empty() && names.contains(&name);
        let mut guesses = Vec::new();
        for_each_line(layers, job, &mut |index, path, value| {
            let table = &layers.tables[index];
            let (has_name, is_removal) = (is_named(path[path.len() - 1].key()), path[0].key() == "remove");
            let is_undone = match (atom.old.is_null(), is_removal) {
                (true, true) => has_name || is_named(value.text()) || value == subject,
                (false, false) if atom.new.is_null() => {
                    has_name && !value.is_list() || atom.position.is_same(value, subject)
                }
                _ => false,
            };
            let change = rewritten(value, atom.old, atom.new).filter(|_| !is_removal);
            guesses.extend(is_undone.then(|| (!has_name, index, without(&table.value, path))));
            guesses.extend(change.map(|new| (!has_name, index, with(&table.value, path, new))));
        });
        guesses.sort_by_key(|(is_unlikely, ..)| *is_unlikely);
        all.extend(guesses.into_iter().map(|(_, table, value)| (table, value)).take(MOST));
    }
    all.extend(merged_lists(field, layers, job));
    all.extend(own_list(field, layers, job));
    all
}

/// Visits what the job's tables say about it, from the last table.
fn for_each_line<'l>(layers: &'l Layers, job: usize, visit: &mut dyn FnMut(usize, &[Step<'l>], &'l Value)) {
    for &table in layers.jobs[job].tables.iter().rev() {
        path::walk(&layers.tables[table].value, &mut |path, value| {
            if !CONTROL.contains(&path[0].key()) || ["vars", "expand", "file", "repo"].contains(&path[0].key()) {
                visit(table, path, value);
            }
        });
    }
}

/// Each list that states the field or a part of it, with the change made in it.
fn merged_lists(field: &Mismatch, layers: &Layers, job: usize) -> Vec<(usize, Value)> {
    let key = layer_path(&field.path).pop().unwrap_or_default();
    let [old, new] =
        [field.old, field.new].map(|it| if COMMA_LISTS.contains(&&*key) { comma_list(it) } else { it.clone() });
    let mut found = Vec::new();
    for_each_line(layers, job, &mut |table, path, stated| {
        let is_about_it = match path[0].key() {
            "vars" => stated.items().iter().any(|item| old.items().contains(item)),
            verb => verb != "remove" && path[path.len() - 1].key() == &*key,
        };
        if stated.is_list() && new.is_list() && is_about_it {
            let mut conflicts = Vec::new();
            let merged = Versions { base: &old, ours: stated, theirs: &new }.merged(field.position, &mut conflicts);
            let is_new = conflicts.is_empty() && merged != *stated;
            found.extend(is_new.then(|| (table, with(&layers.tables[table].value, path, merged))));
        }
    });
    found
}

/// The job's own list of words, written anew. A word keeps its spelling, and a new one uses the job's variables.
fn own_list(field: &Mismatch, layers: &Layers, job: usize) -> Option<(usize, Value)> {
    let ["spec", "containers", key @ ("args" | "command")] = field.path[..] else { return None };
    let paths = [&[Step::Key("expand"), Step::Key(key)][..], &[Step::Key(key)]];
    let places = layers.jobs[job].tables.iter().rev().flat_map(|table| paths.map(|path| (*table, path)));
    let mut lists = places.map(|(table, path)| {
        (table, path, path.iter().fold(&layers.tables[table].value, |it, step| it.get(step.key())))
    });
    let (table, path, stated) =
        lists.find(|(.., list)| list.is_list()).filter(|it| layers.tables[it.0].is_own && field.new.is_list())?;
    let vars = if path.len() == 2 { layers.vars(job) } else { Value::default() };
    let mut phrases =
        Vec::from_iter(vars.entries().iter().filter(|(name, it)| it.text().len() >= PHRASE && &**name != "name"));
    phrases.sort_by_key(|(_, phrase)| std::cmp::Reverse(phrase.text().len()));
    let spelt = |word: &Value| {
        let kept = stated.items().iter().find(|it| pattern::expand(it, &vars).is_ok_and(|it| it == *word));
        let shortened =
            |text: String, (name, phrase): &&(Key, Value)| text.replace(phrase.text(), &format!("{{{{{name}}}}}"));
        kept.cloned().unwrap_or_else(|| phrases.iter().fold(word.text().to_owned(), shortened).into())
    };
    Some((table, with(&layers.tables[table].value, path, Value::list(field.new.items().iter().map(spelt)))))
}

fn with(table: &Value, path: &[Step], new: Value) -> Value {
    let mut table = table.clone();
    let slot = path::slot(&mut table, path.iter().copied());
    *slot = new.because_of(slot);
    table
}

/// A table without the value at `path`. An inner table goes with its last key, and an edit with its last item.
pub fn without(table: &Value, path: &[Step]) -> Value {
    let mut table = table.clone();
    for length in (0..path.len()).rev() {
        let parent = path::slot(&mut table, path[..length].iter().copied());
        match path[length] {
            Step::Key(key) => drop(parent.remove(key)),
            Step::Index(index) => drop(parent.items_mut().remove(index)),
        }
        let is_spent = parent.is_map() || EDITS.contains(&path[0].key()) || path[0].key() == "use";
        if !is_spent || parent.items().len() + parent.entries().len() > 0 {
            break;
        }
    }
    table
}

/// Whether a comment stands beside the value at `path`, or right above it.
pub fn has_comment(table: &Value, path: &[Step]) -> bool {
    let Some(at) = path::slot(&mut table.clone(), path.iter().copied()).origin.clone() else { return false };
    let rest = at.file.text[at.range().end..].lines().next().unwrap_or_default();
    rest.contains('#') || at.line() > 1 && at.file.line(at.line() - 1).trim_start().starts_with('#')
}

/// What turns `old` into `new`, if `written` is the whole of it or the part that differs.
fn rewritten(written: &Value, old: &Value, new: &Value) -> Option<Value> {
    let is_scalar = |value: &Value| !value.is_null() && !value.is_list() && !value.is_map();
    [written, old, new].into_iter().all(is_scalar).then_some(())?;
    let (part, before, after) = (written.text(), old.text(), new.text());
    let typed = |text: &str| match &written.data {
        Data::Number(_) if text.parse::<u64>().is_ok_and(|it| it.to_string() == text) => {
            Data::Number(text.into()).into()
        }
        Data::Bool(_) if ["true", "false"].contains(&text) => Value::from(text == "true"),
        _ => text.into(),
    };
    if part == before {
        return Some(typed(after));
    }
    let mut places = before.match_indices(part).filter(|_| !part.is_empty());
    let in_its_place =
        places.find_map(|(at, _)| after.strip_prefix(&before[..at])?.strip_suffix(&before[at + part.len()..]));
    // One flag's value, or one tag, is not the place for the next.
    let marks = [' ', ',', '|'];
    if let Some(text) =
        in_its_place.filter(|text| !text.contains(marks) || part.contains(marks) || part.contains(['=', '\\']))
    {
        return Some(typed(text));
    }
    let (gone, come) = differing_words(before, after);
    let is_prose = part.contains("{{") || part.contains(' ') && gone.len() > 3;
    (is_prose && part.matches(gone).count() == 1).then(|| part.replacen(gone, come, 1).into())
}

//! Changes to what the manifest says already, which may be a line that many jobs share.

use super::difference::{Difference, is_same};
use super::step::{self, Action, Part, Path, Step};
use super::trial::Layer;
use crate::generate::manifest::fields::{CONTROL, EDITS};
use crate::import::draft::layer_path;
use crate::model::flags::Flag;
use crate::syntax::yaml::{Data, Value};

/// More guesses than this at one difference are coincidences.
const MOST: usize = 8;

/// Steps that might each mend `atom`, the likeliest first.
pub fn propose(atom: &Difference, layers: &[Layer]) -> Vec<Step> {
    let subject = if atom.old.is_null() { atom.new } else { atom.old };
    let short = layer_path(&atom.path);
    let names = [
        atom.key(),
        short.last().map_or("", |key| key),
        subject.get("name").text(),
        Flag::parse(subject.text()).map_or("", |flag| flag.name),
    ];
    let is_named = |name: &str| !name.is_empty() && names.contains(&name);
    let mut steps = Vec::new();
    for layer in layers.iter().rev() {
        step::walk(layer.table, &mut Path::new(), &mut |path, value| {
            let is_setting = !step::starts_with(path, &CONTROL) || step::starts_with(path, &["vars", "expand", "file"]);
            if !is_setting {
                return;
            }
            let has_name = matches!(path.last(), Some(Part::Key(key)) if is_named(key));
            let is_undone = match (atom.old.is_null(), step::starts_with(path, &["remove"])) {
                (true, true) => has_name || is_named(value.text()) || value == subject,
                (false, false) if atom.new.is_null() => has_name && !value.is_list() || is_same("", value, subject),
                _ => false,
            };
            let change = rewritten(value, atom.old, atom.new).filter(|_| !step::starts_with(path, &["remove"]));
            // Without a setting of its own, a job may well get what is wanted.
            if is_undone || change.is_some() && has_name && layer.is_own() {
                steps.push((!has_name, removal(layer, path)));
            }
            steps.extend(change.map(|action| (!has_name, Step { path: path.clone(), action }.under(&layer.path))));
        });
    }
    steps.sort_by_key(|(is_unlikely, _)| *is_unlikely);
    steps.into_iter().map(|(_, step)| step).take(MOST).collect()
}

/// An edit goes with its last item.
fn removal(layer: &Layer, path: &[Part]) -> Step {
    let size = |path: &[Part]| {
        let value = path.iter().fold(layer.table, |value, part| match part {
            Part::Key(key) => value.get(key),
            Part::Index(index) => &value.items()[*index],
        });
        value.items().len() + value.entries().len()
    };
    let mut length = path.len();
    while length > 1 && step::starts_with(path, &EDITS) && size(&path[..length - 1]) == 1 {
        length -= 1;
    }
    Step { path: path[..length].to_vec(), action: Action::Remove }.under(&layer.path)
}

/// What turns `old` into `new`, if `written` is the whole of it or the part that differs.
fn rewritten(written: &Value, old: &Value, new: &Value) -> Option<Action> {
    let is_scalar = |value: &Value| !value.is_null() && !value.is_list() && !value.is_map();
    if ![written, old, new].into_iter().all(is_scalar) {
        return None;
    }
    let (part, before, after) = (written.text(), old.text(), new.text());
    let action = |text: &str| match &written.data {
        Data::Text(_) if !part.is_empty() => Action::Replace(part.to_owned(), text.to_owned()),
        Data::Number(_) if text.parse::<u64>().is_ok_and(|it| it.to_string() == text) => {
            Action::Set(Data::Number(text.into()).into())
        }
        Data::Bool(_) if ["true", "false"].contains(&text) => Action::Set((text == "true").into()),
        _ => Action::Set(text.into()),
    };
    if part == before {
        return Some(action(after));
    }
    let in_its_place = before
        .match_indices(part)
        .filter(|_| !part.is_empty())
        .find_map(|(at, _)| after.strip_prefix(&before[..at])?.strip_suffix(&before[at + part.len()..]));
    // One flag's value, or one tag, is not the place for the next.
    let marks = [' ', ',', '|'];
    if let Some(text) = in_its_place.filter(|text| !text.contains(marks) || part.contains(marks) || part.contains('='))
    {
        return Some(action(text));
    }
    let (gone, come) = changed_words(before, after);
    (part.contains("{{") && part.matches(gone).count() == 1).then(|| Action::Replace(gone.to_owned(), come.to_owned()))
}

/// Both texts without the words that they start and end with alike, but for one if nothing would be left.
fn changed_words<'t>(before: &'t str, after: &'t str) -> (&'t str, &'t str) {
    let words = |text: &'t str| text.split_inclusive([' ', '\n', ',']).collect::<Vec<_>>();
    let (old, new) = (words(before), words(after));
    let most = old.len().min(new.len()).saturating_sub(1);
    let head = old.iter().zip(&new).take(most).take_while(|(a, b)| a == b).count();
    let tail = old.iter().rev().zip(new.iter().rev()).take(most - head).take_while(|(a, b)| a == b).count();
    let (head, tail) = (old[..head].concat().len(), old[old.len() - tail..].concat().len());
    (&before[head..before.len() - tail], &after[head..after.len() - tail])
}

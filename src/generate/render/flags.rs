//! Edits inside a container's arguments: one flag, a flag or a member nested in another's value, or
//! one tag of a test selection. Text that an edit does not concern keeps its spelling.

use std::ops::Range;

use crate::model::flags::{self, Flag, Members, Role};
use crate::model::script;
use crate::syntax::grammar::{go_regex, shell, words};
use crate::syntax::yaml::Value;

const ARGUMENT_LISTS: [&str; 2] = ["args", "command"];

fn bare(name: &str) -> &str {
    name.trim_start_matches('-')
}

/// Gives the flag at `path` these values, or removes it if there are none. Says whether there was
/// anything to work on.
pub fn set(container: &mut Value, path: &[&str], values: &[Value], cause: &Value) -> bool {
    let Some((name, nested)) = path.split_first().map(|(name, nested)| (bare(name), nested)) else { return false };
    let holds = |list: &&str| !Flag::find(container.get(list).items().iter().map(Value::text), name).is_empty();
    let Some(list) = ARGUMENT_LISTS.into_iter().find(holds) else {
        let values = fresh_values(name, nested, values, cause);
        let can_add = !values.is_empty() && script::find(&command_line(container)).is_none_or(script::reads_operands);
        if can_add {
            container
                .slot("args")
                .items_mut()
                .extend(values.iter().map(|value| argument(&format!("--{name}"), value.text(), value)));
        }
        return can_add;
    };
    let items = container.slot(list).items_mut();
    let written = items.clone();
    let found = Flag::find(written.iter().map(Value::text), name);
    let Some((flag, place)) = holder(&found, nested) else { return false };
    let joined = |value: &Value| argument(flag.spelling, value.text(), value);
    // A value that stands in an item of its own stays there.
    let spelt = |value: &Value| {
        if place.len() == 2 { vec![written[place.start].clone(), value.clone()] } else { vec![joined(value)] }
    };
    let new = match (nested, values) {
        ([], [value]) => spelt(value),
        ([], _) => values.iter().map(joined).collect(),
        _ => match set_inside(*flag, nested, values, words::quote) {
            Some(Inside::Flags(new) | Inside::Members(new)) => spelt(&Value::from(new).because_of(cause)),
            Some(Inside::Nothing) => Vec::new(),
            None => return false,
        },
    };
    found[1..].iter().rev().filter(|_| nested.is_empty()).for_each(|(_, repeat)| drop(items.drain(repeat.clone())));
    items.splice(place.clone(), new);
    true
}

/// What to give a flag that is not there yet. Only a list of members can be started.
fn fresh_values(name: &str, nested: &[&str], values: &[Value], cause: &Value) -> Vec<Value> {
    let absent = Flag { spelling: name, name, value: None };
    match set_inside(absent, nested, values, str::to_owned) {
        _ if nested.is_empty() => values.to_vec(),
        Some(Inside::Members(members)) => vec![Value::from(members).because_of(cause)],
        _ => Vec::new(),
    }
}

/// Of a flag's repeats, the one that has the member at `nested`, or else the first.
fn holder<'f, 't>(found: &'f [(Flag<'t>, Range<usize>)], nested: &[&str]) -> Option<&'f (Flag<'t>, Range<usize>)> {
    let has = |flag: &Flag| Some(Members::parse(flag.name, flag.value?)?.has(nested.first()?));
    found.iter().find(|(flag, _)| has(flag) == Some(true)).or(found.first())
}

/// A flag's value after an edit inside it.
enum Inside {
    Flags(String),
    Members(String),
    /// Its last member went, and the flag goes too.
    Nothing,
}

fn set_inside(flag: Flag, path: &[&str], values: &[Value], quote: fn(&str) -> String) -> Option<Inside> {
    let old = flag.value.unwrap_or_default();
    let Some(mut members) = Members::parse(flag.name, old) else {
        return set_nested(old, path, values, quote).map(Inside::Flags);
    };
    let &[key] = path else { return None };
    let is_wanted = |known: &str| known.trim_start() == key;
    match (values, members.has(key)) {
        ([], true) => members.pairs.retain(|(known, _)| !is_wanted(known)),
        ([new], true) => members.pairs.iter_mut().filter(|pair| is_wanted(pair.0)).for_each(|pair| pair.1 = new.text()),
        ([new], false) if Members::are_joined_in(flag.name) => members.pairs.push((key, new.text())),
        _ => return None,
    }
    Some(if members.pairs.is_empty() { Inside::Nothing } else { Inside::Members(members.to_string()) })
}

/// The items of `command`, then those of `args`.
fn command_line(container: &Value) -> Vec<&str> {
    ["command", "args"].iter().flat_map(|list| container.get(list).items()).map(Value::text).collect()
}

fn argument(flag: &str, value: &str, cause: &Value) -> Value {
    Value::from(format!("{flag}={value}")).because_of(cause)
}

/// The same as [`set`], in a string of flags.
fn set_nested(text: &str, path: &[&str], values: &[Value], quote: fn(&str) -> String) -> Option<String> {
    let (name, nested) = path.split_first().map(|(name, nested)| (bare(name), nested))?;
    let all = words::split(text).ok()?;
    let found = Flag::find(all.iter().map(|word| &*word.text), name);
    let spelt = |values: &[Value]| -> Vec<String> {
        values.iter().map(|value| format!("--{name}={}", quote(value.text()))).collect()
    };
    let Some((flag, first)) = holder(&found, nested) else {
        let new = spelt(&fresh_values(name, nested, values, &Value::default()));
        return (!new.is_empty()).then(|| format!("{text} {}", new.join(" ")).trim_start().to_owned());
    };
    let new = if nested.is_empty() {
        spelt(values)
    } else {
        let written = &text[all[first.start].range.start..all[first.end - 1].range.end];
        match set_inside(*flag, nested, values, str::to_owned)? {
            Inside::Flags(flags) => vec![format!("--{name}={}", words::double_quote(&flags))],
            // Where it can, the flag keeps its quotes, or its lack of them.
            Inside::Members(members) => match flag.value.and_then(|old| written.rsplit_once(old)) {
                Some((before, after)) if flag.value != Some("") && words::quote(&members) == members => {
                    vec![format!("{before}{members}{after}")]
                }
                _ => spelt(&[members.into()]),
            },
            Inside::Nothing => Vec::new(),
        }
    };
    let mut edited = text.to_owned();
    for (_, filled) in found.iter().rev().filter(|(_, filled)| nested.is_empty() || filled == first) {
        let (start, end) = (all[filled.start].range.start, all[filled.end - 1].range.end);
        if filled == first && !new.is_empty() {
            edited.replace_range(start..end, &new.join(" "));
        } else {
            edited.replace_range(text[..start].trim_end().len()..end, "");
        }
    }
    Some(edited.trim_start().to_owned())
}

/// Offers each argument and each env value to `edit`, the latter as `NAME=value`. So is a filter or a
/// list of flags that stands in the item after its flag.
fn edit_texts(container: &mut Value, cause: &Value, edit: impl Fn(&str) -> Option<String>) -> bool {
    let mut found = false;
    let mut replace = |value: &mut Value, prefix: &str| {
        if let Some(new) = edit(&format!("{prefix}{}", value.text())) {
            found = true;
            *value = Value::from(&new[prefix.len()..]).because_of(cause);
        }
    };
    for (field, list) in container.entries_mut().iter_mut().filter(|(_, list)| list.is_list()) {
        let mut previous = String::new();
        for item in list.items_mut() {
            let prefix = format!("{}=", item.get("name").text());
            let is_filter = |name| Role::of_flag(name).is_some() && !Role::is_doubtful(name, item.text());
            let owner = Flag::parse(&previous).filter(|flag| flag.takes(item.text()));
            let owner = owner.filter(|flag| flags::holds_flags(flag.name) || is_filter(flag.name));
            let owner = owner.map_or_else(String::new, |flag| format!("{}=", flag.spelling));
            item.text().clone_into(&mut previous);
            match item.get_mut("value") {
                Some(value) if &**field == "env" => replace(value, &prefix),
                _ if ARGUMENT_LISTS.contains(&&**field) => replace(item, &owner),
                _ => {}
            }
        }
    }
    found
}

fn spliced(text: &str, range: Range<usize>, new: &str) -> String {
    format!("{}{new}{}", &text[..range.start], &text[range.end..])
}

/// Sets or removes a flag inside `--kubelet-flags`, whichever runner's argument holds that.
pub fn edit_kubelet(container: &mut Value, path: &[&str], values: &[Value], cause: &Value) -> bool {
    rewrite_kubelet(container, cause, |flags| set_nested(flags, path, values, str::to_owned))
}

fn rewrite_kubelet(container: &mut Value, cause: &Value, rewrite: impl Fn(&str) -> Option<String>) -> bool {
    let has_list = std::cell::Cell::new(false);
    let edited = edit_texts(container, cause, |text| {
        let range = flags::assignments(text, |key| key.starts_with('-') && bare(key) == "kubelet-flags").next()?.value;
        has_list.set(true);
        let new = rewrite(&text[range.clone()])?;
        let needs_quotes = text[..range.start].ends_with(['=', ' '])
            && bare(&text[..range.start]) != "kubelet-flags="
            && new.contains(' ');
        Some(spliced(text, range, &if needs_quotes { words::double_quote(&new) } else { new }))
    });
    let start = |flags: String| {
        let flags = [Value::from(flags)];
        ["test-args", "node-test-args"].iter().any(|outer| set(container, &[outer, "kubelet-flags"], &flags, cause))
    };
    edited || !has_list.get() && rewrite("").is_some_and(start)
}

/// A place in a list of flags.
#[derive(Clone, Copy)]
pub enum Position<'a> {
    First,
    Last,
    /// After the flag of that name, or the word of that text.
    After(&'a str),
}

/// Puts `new`, as it is written, into the list at `path`: the arguments, `kubelet`'s flags, or a flag's value.
pub fn insert(container: &mut Value, path: &[&str], place: Position, new: &Value) -> bool {
    let written = new.one_or_more().iter().map(Value::text).collect::<Vec<_>>().join(" ");
    let rewrite = |list: &str| {
        let (old, come) = (words::split(list).ok()?, words::split(&written).ok()?);
        let [texts, come] = [&old, &come].map(|all| all.iter().map(|word| &*word.text).collect::<Vec<_>>());
        let [before, after] =
            around(&texts, place, &come)?.map(|kept| kept.into_iter().map(|at| &list[old[at].range.clone()]));
        Some(before.chain([written.as_str()]).chain(after).collect::<Vec<_>>().join(" "))
    };
    match path {
        [] | ["args"] => {
            let old = container.get("args").items().to_vec();
            let [texts, come] =
                [&old[..], new.one_or_more()].map(|all| all.iter().map(Value::text).collect::<Vec<_>>());
            let has_script = script::find(&command_line(container)).is_some();
            let Some(kept) = around(&texts, place, &come).filter(|_| !has_script) else { return false };
            let [before, after] = kept.map(|kept| kept.into_iter().map(|at| &old[at]));
            *container.slot("args").items_mut() = before.chain(new.one_or_more()).chain(after).cloned().collect();
            true
        }
        ["kubelet"] => rewrite_kubelet(container, new, rewrite),
        _ => (value_at(container, path).as_deref().and_then(rewrite))
            .is_some_and(|list| set(container, path, &[Value::from(list).because_of(new)], new)),
    }
}

/// The positions of the words that stay before and after `place`. What is `new` moves there, so that a layer can
/// be applied twice.
fn around(old: &[&str], place: Position, new: &[&str]) -> Option<[Vec<usize>; 2]> {
    let named = |name: &str| Flag::find(old.iter().copied(), name).into_iter().map(|(_, filled)| filled);
    let at = match place {
        Position::First => 0,
        Position::Last => old.len(),
        Position::After(name) => (named(bare(name)).next_back().map(|filled| filled.end))
            .or_else(|| Some(old.iter().position(|word| *word == name)? + 1))?,
    };
    let names = new.iter().filter_map(|word| Flag::parse(word)).filter(|flag| Members::are_joined_in(flag.name));
    let mut moved: Vec<usize> = names.flat_map(|flag| named(flag.name)).flatten().collect();
    if moved.is_empty() && !new.is_empty() {
        moved.extend(old.windows(new.len()).position(|run| run == new).into_iter().flat_map(|at| at..at + new.len()));
    }
    Some([0..at, at..old.len()].map(|side| side.filter(|at| !moved.contains(at)).collect()))
}

fn value_at(container: &Value, path: &[&str]) -> Option<String> {
    let value = |words: Vec<&str>, name| Some(Flag::find(words.into_iter(), bare(name)).first()?.0.value?.to_owned());
    let all = ARGUMENT_LISTS.iter().flat_map(|list| container.get(list).items()).map(Value::text);
    path[1..].iter().try_fold(value(all.collect(), path[0])?, |list, name| {
        value(words::split(&list).ok()?.iter().map(|word| &*word.text).collect(), name)
    })
}

/// Of several filters in one script, the one to edit is the first of these, or else the first of any.
const PREFERRED: [&str; 10] = [
    "focus-regex",
    "skip-regex",
    "focus",
    "skip",
    "ginkgo.focus",
    "ginkgo.skip",
    "FOCUS",
    "SKIP",
    "GINKGO_FOCUS",
    "GINKGO_SKIP",
];

/// `Serial` and `[Serial]` are the tag `\[Serial\]`. Text with a backslash is a pattern already.
fn alternative(tag: &str) -> String {
    if tag.contains('\\') {
        tag.to_owned()
    } else {
        format!("\\[{}\\]", tag.trim_start_matches('[').trim_end_matches(']'))
    }
}

/// For a value that starts outside any quotes in a script, its extent and what the shell makes of it.
fn unquoted_at(script: &str, start: usize) -> Option<(Range<usize>, String)> {
    let mut all = shell::parse(script).commands.into_iter().flat_map(|command| command.words);
    let word = all.find(|word| (word.range.start..=word.range.end).contains(&start))?.range;
    words::split(&script[word.start..start]).ok()?;
    let pieces = words::split(&script[start..word.end]).ok()?;
    Some((start..word.end, pieces.into_iter().map(|piece| piece.text).collect::<Vec<_>>().join(" ")))
}

/// Adds a tag to a focus or skip pattern, or takes one out.
pub fn edit_selection(container: &mut Value, role: Role, tag: &Value, add: bool) -> bool {
    let wanted = alternative(tag.text());
    let script = script::find(&command_line(container)).map(str::to_owned);
    edit_texts(container, tag, |text| {
        let filters = Role::in_text(text).filter(|(found, _)| *found == role).map(|(_, filter)| filter);
        let rank = |key| PREFERRED.iter().position(|known| *known == bare(key)).unwrap_or(usize::MAX);
        let flags::Assignment { value: mut range, has_equals, .. } =
            filters.min_by_key(|filter| (!filter.has_equals, rank(filter.key)))?;
        let unquoted = script.as_ref().filter(|script| *script == text).and_then(|_| unquoted_at(text, range.start));
        let is_wanted = |found: &&str| {
            let lost_escapes = unquoted.is_some() && *found == wanted.replace('\\', "");
            *found == tag.text() || found.replace("\\]", "]") == wanted.replace("\\]", "]") || lost_escapes
        };
        let pattern = unquoted.as_ref().map_or(&text[range.clone()], |(_, pattern)| pattern);
        let mut alternatives = go_regex::alternatives(pattern);
        alternatives.retain(|found| !found.is_empty());
        match (add, alternatives.iter().any(is_wanted)) {
            (true, true) if unquoted.is_some() => return Some(text.to_owned()),
            (true, true) => {}
            (true, false) => alternatives.push(&wanted),
            (false, true) => alternatives.retain(|found| !is_wanted(found)),
            (false, false) => return None,
        }
        // The shell would read a bare `|` as a pipe.
        if let Some((word, _)) = &unquoted {
            range = word.clone();
            if !alternatives.is_empty() {
                return Some(spliced(text, range, &words::quote(&alternatives.join("|"))));
            }
        }
        // With no shell to remove them, the quotes of an empty `--skip-regex=""` must not stay.
        if range.is_empty() && text.ends_with("-regex=\"\"") && !text.contains(' ') {
            range = range.start - 1..range.end + 1;
        }
        // Without quotes, an empty value after a space would be no word at all.
        let vanishes = alternatives.is_empty() && !has_equals && text[..range.start].ends_with(' ');
        Some(spliced(text, range, &if vanishes { "\"\"".to_owned() } else { alternatives.join("|") }))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(args: &[&str], edit: impl FnOnce(&mut Value) -> bool) -> Option<Vec<String>> {
        let mut container = Value::map([("args", Value::list(args.iter().map(|arg| (*arg).into())))]);
        edit(&mut container).then(|| container.get("args").items().iter().map(|arg| arg.text().to_owned()).collect())
    }

    #[test]
    fn sets_a_nested_flag_and_leaves_the_rest_as_written() {
        let before = r#"--test-args=--a= --kubelet-flags="--x=1 --y=2" --log="{\"n\": 1}""#;
        let with = |flags: &str| Some(vec![before.replace("--x=1 --y=2", flags)]);
        let value = Value::from("3");
        let values = std::slice::from_ref(&value);
        assert_eq!(
            edited(&[before], |c| set(c, &["test-args", "kubelet-flags", "x"], values, &value)),
            with("--x=3 --y=2")
        );
        assert_eq!(edited(&[before], |c| edit_kubelet(c, &["z"], values, &value)), with("--x=1 --y=2 --z=3"));
        assert_eq!(edited(&[before], |c| edit_kubelet(c, &["x"], &[], &value)), with("--y=2"));
        assert_eq!(edited(&[before], |c| edit_kubelet(c, &["z"], &[], &value)), None);
        assert_eq!(
            edited(&["--node-test-args=--a"], |c| edit_kubelet(c, &["z"], values, &value)).unwrap(),
            ["--node-test-args=--a --kubelet-flags=--z=3"]
        );
    }

    #[test]
    fn edits_a_tag_in_each_runners_spelling() {
        for (before, after) in [
            (r"--skip-regex=\[Flaky\]", r"--skip-regex=\[Flaky\]|\[Slow\]"),
            (r#"--skip-regex="""#, r"--skip-regex=\[Slow\]"),
            (r#"--test_args=--skip="\[Flaky\]" --nodes=8"#, r#"--test_args=--skip="\[Flaky\]|\[Slow\]" --nodes=8"#),
            (r"--test_args=--ginkgo.skip=a --p", r"--test_args=--ginkgo.skip=a|\[Slow\] --p"),
            (r"run --skip-regex='a b' && exit", r"run --skip-regex='a b|\[Slow\]' && exit"),
        ] {
            assert_eq!(edited(&[before], |c| edit_selection(c, Role::Skip, &"Slow".into(), true)).unwrap(), [after]);
        }
        let removed = edited(&[r"--skip-regex=\[Slow]"], |c| edit_selection(c, Role::Skip, &"[Slow]".into(), false));
        assert_eq!(removed.unwrap(), ["--skip-regex="]);
    }
}

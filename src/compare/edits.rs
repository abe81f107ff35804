//! Goes inside a changed value: to the line of a script, the flag of an argument, the alternative of a regex.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use super::{OldNew, commas};
use crate::base::sequence::{self, Step, Tag};
use crate::model::flags::{self, Flag};
use crate::syntax::grammar::{go_regex, words};
use crate::syntax::yaml::{Data, Value};

/// After this long, `similar` settles for a coarser answer.
const PATIENCE: Duration = Duration::from_millis(200);
const DEEPEST: usize = 24;
/// Text up to this length is read whole more easily than word by word.
const SHORT: usize = 72;
/// So is a sentence up to this length, if it changes in more than two places.
const SENTENCE: usize = 200;
/// More replaced parts than this are not searched for pairs.
const MOST_PAIRED: usize = 200;

/// A part of a value that comes, goes or is replaced. One that is both removed and added has moved.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize)]
pub struct Edit {
    /// The flags that it lies inside, outermost first.
    pub within: Vec<String>,
    pub removed: Option<String>,
    pub added: Option<String>,
}

impl Edit {
    pub fn is_move(&self) -> bool {
        self.removed == self.added
    }
}

pub fn between(values: OldNew<&Value>) -> Vec<Edit> {
    let mut editor = Editor { within: Vec::new(), depth: 0, deadline: Instant::now() + PATIENCE, edits: Vec::new() };
    match (&values.old.data, &values.new.data) {
        (Data::Text(old), Data::Text(new)) => editor.texts(OldNew { old, new }),
        (Data::List(_) | Data::Null, Data::List(_) | Data::Null) => {
            let items = values.map(|list| list.items().iter().map(shown).collect::<Vec<_>>());
            editor.parts(items.as_ref().map(|items| items.iter().map(String::as_str).collect()), None);
        }
        _ => {}
    }
    if editor.edits.is_empty() { vec![replacement(values)] } else { editor.edits }
}

/// The one edit that replaces a value whole.
pub fn replacement(values: OldNew<&Value>) -> Edit {
    let mut texts = values.map(|value| (!value.is_null()).then(|| shown(value)));
    if !texts.differs() {
        // Only the type differs, which the quotes of JSON show.
        texts = values.map(|value| Some(value.to_json().to_string()));
    }
    Edit { within: Vec::new(), removed: texts.old, added: texts.new }
}

/// A value on one line, whatever the order of its keys.
pub fn shown(value: &Value) -> String {
    match &value.data {
        Data::List(items) => format!("[{}]", items.iter().map(shown).collect::<Vec<_>>().join(", ")),
        Data::Map(entries) => {
            let entries = BTreeSet::from_iter(entries.iter().map(|(key, value)| format!("{key}: {}", shown(value))));
            format!("{{{}}}", Vec::from_iter(entries).join(", "))
        }
        _ => value.text().to_owned(),
    }
}

struct Editor {
    within: Vec<String>,
    depth: usize,
    deadline: Instant,
    edits: Vec<Edit>,
}

impl Editor {
    fn push(&mut self, removed: Option<&str>, added: Option<&str>) {
        let (removed, added) = (removed.map(str::to_owned), added.map(str::to_owned));
        self.edits.push(Edit { within: self.within.clone(), removed, added });
    }

    fn inside(&mut self, flag: Option<&str>, edit: impl FnOnce(&mut Self)) {
        let outer = self.within.len();
        self.within.extend(flag.map(str::to_owned));
        self.depth += 1;
        edit(self);
        self.depth -= 1;
        self.within.truncate(outer);
    }

    fn texts(&mut self, texts: OldNew<&str>) {
        let before = self.edits.len();
        if self.depth >= DEEPEST {
            return self.push(Some(texts.old), Some(texts.new));
        }
        if let OldNew { old: Some((flag, old)), new: Some((other, new)) } = texts.map(flag_and_value)
            && flag == other
            && !texts.either(|text| is_several_flags(text) && !self.within.is_empty())
        {
            self.inside(Some(flag), |editor| editor.texts(OldNew { old, new }));
        } else if let OldNew { old: Some(old), new: Some(new) } = texts.map(unquoted) {
            self.inside(None, |editor| editor.texts(OldNew { old, new }));
        } else if let Some((parts, glue)) = split(texts) {
            self.inside(None, |editor| editor.parts(parts, glue));
        }
        if self.edits.len() > before + 2 && !texts.either(|text| !is_sentence(text)) {
            self.edits.truncate(before);
        }
        // Spacing and quoting can matter too.
        if self.edits.len() == before && texts.differs() {
            self.push(Some(texts.old), Some(texts.new));
        }
    }

    /// Neighbours that come or go together are joined by `glue`, if there is any.
    fn parts(&mut self, parts: OldNew<Vec<&str>>, glue: Option<&str>) {
        let steps = sequence::steps_until(&parts.old, &parts.new, Some(self.deadline));
        let steps = Vec::from_iter(steps.iter().map(Step::as_tag_tuple).filter(|(tag, ..)| *tag != Tag::Equal));
        let gone = steps.iter().flat_map(|(_, old, _)| &parts.old[old.clone()]);
        let come = steps.iter().flat_map(|(.., new)| &parts.new[new.clone()]);
        let moved = in_both(gone, come);
        let mut unclaimed = OldNew { old: moved.clone(), new: moved.clone() };
        for (tag, old, new) in steps {
            // As in `--timeout 60m`.
            let previous = parts.old[..old.start].last().copied().filter(|_| tag == Tag::Replace);
            let takes = |flag: Flag| flag.spelling.starts_with("--") && flag.takes(parts.old[old.start]);
            let flag = previous.filter(|word| Flag::parse(word).is_some_and(takes));
            let hunk = OldNew {
                old: without(&parts.old[old], &mut unclaimed.old),
                new: without(&parts.new[new], &mut unclaimed.new),
            };
            self.inside(flag, |editor| editor.hunk(hunk, glue));
        }
        moved.into_iter().for_each(|part| self.push(Some(part), Some(part)));
    }

    fn hunk(&mut self, OldNew { mut old, mut new }: OldNew<Vec<&str>>, glue: Option<&str>) {
        if old.len().max(new.len()) <= MOST_PAIRED {
            let is_lone = old.len() == 1 && new.len() == 1;
            old.retain(|&old| {
                let partner = new.iter().position(|new| is_lone || are_versions(old, new));
                partner.map(|partner| self.texts(OldNew { old, new: new.remove(partner) })).is_none()
            });
        }
        match glue {
            Some(glue) if !(old.is_empty() && new.is_empty()) => {
                let joined = OldNew { old, new }.map(|parts| (!parts.is_empty()).then(|| parts.join(glue)));
                self.push(joined.old.as_deref(), joined.new.as_deref());
            }
            _ => {
                old.into_iter().for_each(|part| self.push(Some(part), None));
                new.into_iter().for_each(|part| self.push(None, Some(part)));
            }
        }
    }
}

/// The parts that go in one place and come in another. A short word or line that recurs is another one.
fn in_both<'p, 't: 'p>(
    gone: impl Iterator<Item = &'p &'t str>,
    come: impl Iterator<Item = &'p &'t str>,
) -> Vec<&'t str> {
    let mut arrivals = sequence::grouped(come.map(|part| (*part, ())));
    let is_telling = |part: &&str| part.len() > 4 || Flag::parse(part).is_some();
    gone.copied().filter(is_telling).filter(|part| arrivals.get_mut(part).and_then(Vec::pop).is_some()).collect()
}

/// Each of `unclaimed` is taken out once.
fn without<'t>(parts: &[&'t str], unclaimed: &mut Vec<&str>) -> Vec<&'t str> {
    let is_left = |part: &&str| unclaimed.iter().position(|it| it == part).map(|at| unclaimed.remove(at)).is_none();
    parts.iter().copied().filter(is_left).collect()
}

/// Whether one part seems to be the other, edited.
fn are_versions(old: &str, new: &str) -> bool {
    match (flag_and_value(old), flag_and_value(new)) {
        (Some((old, _)), Some((new, _))) => old == new,
        _ => old.len().min(new.len()) > 24 && strsim::sorensen_dice(old, new) > 0.6,
    }
}

fn is_sentence(text: &str) -> bool {
    text.len() <= SENTENCE && text.contains(' ') && !text.contains(['\n', '|', '=']) && !text.contains(" -")
}

/// Splits `--flag=value` or `NAME=value`.
fn flag_and_value(text: &str) -> Option<(&str, &str)> {
    let is_name = |name: &str| !name.is_empty() && name.chars().all(flags::is_in_name);
    text.split_once('=').filter(|(name, _)| is_name(name) && !text.contains('\n') && !has_sibling(text))
}

/// Whether a `name=value` is only the first of several, as in `A=1,B=2` or `--a=1 --b=2`.
fn has_sibling(text: &str) -> bool {
    let value = text.split_once('=').map_or("", |(_, value)| value);
    let is_nested = value.starts_with('-') || unquoted(value).is_some();
    !is_nested && (value.contains(" -") || !text.starts_with('-') && value.contains('='))
}

/// Inside a flag's value, `--a=--b --c` is two flags, where a whole argument would be one.
fn is_several_flags(text: &str) -> bool {
    text.contains(" -") && words::split(text).is_ok_and(|words| words.len() > 1)
}

fn unquoted(text: &str) -> Option<&str> {
    let inside = ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote));
    inside.filter(|_| words::split(text).is_ok_and(|words| words.len() == 1))
}

type Splitter = fn(&str) -> Vec<&str>;

/// Two texts in the coarsest parts that either has several of, and what joins such parts.
fn split(texts: OldNew<&str>) -> Option<(OldNew<Vec<&str>>, Option<&'static str>)> {
    let has = |part: &str| texts.either(|text| text.contains(part));
    let is_long = texts.either(|text| text.len() > SHORT);
    let has_flags = has(" -");
    let ways: [(bool, Splitter, _); 6] = [
        (has("\n"), script_lines, None),
        (has_flags, shell_words, Some(" ")),
        (!has("||"), go_regex::alternatives, None),
        (!has("{") && !has(". ") && !has("; "), |text| commas(text).collect(), None),
        (is_long, shell_words, Some(" ")),
        (is_long, |text| text.split_whitespace().collect(), Some(" ")),
    ];
    let splits = ways.into_iter().filter(|(applies, ..)| *applies).map(|(_, split, glue)| (texts.map(split), glue));
    splits.into_iter().find(|(parts, _)| parts.either(|parts| parts.len() > 1))
}

fn script_lines(text: &str) -> Vec<&str> {
    text.lines().map(str::trim).collect()
}

fn shell_words(text: &str) -> Vec<&str> {
    match words::split(text) {
        Ok(words) => words.into_iter().map(|word| &text[word.range]).collect(),
        Err(_) => text.split_whitespace().collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn told(old: &[&str], new: &[&str]) -> Vec<String> {
        let lists = OldNew { old, new }.map(|args| Value::list(args.iter().map(|&arg| arg.into())));
        let tell = |Edit { within, removed, added }| {
            format!("{}: {} > {}", within.join(" "), removed.unwrap_or_default(), added.unwrap_or_default())
        };
        between(lists.as_ref()).into_iter().map(tell).collect()
    }

    #[test]
    fn finds_one_alternative_of_a_nested_flag() {
        let (old, new) =
            (r#"--test_args=--nodes=8 --skip="\[A\]|b c""#, r#"--test_args=--nodes=8 --skip="\[A\]|b c|D""#);
        assert_eq!(told(&["run", old], &["run", new]), ["--test_args --skip:  > D"]);
    }

    #[test]
    fn finds_one_flag_of_a_script_and_one_item_of_a_list() {
        assert_eq!(told(&["set -e\nrun --a 1 --b\n"], &["set -e\nrun --a 2 --b\n"]), ["--a: 1 > 2"]);
        assert_eq!(told(&["--gates=A=true,B=true"], &["--gates=A=true,B=false"]), ["--gates B: true > false"]);
    }

    #[test]
    fn a_flag_that_changes_its_place_has_moved() {
        assert_eq!(told(&["--a=1", "--b", "--c"], &["--b", "--c", "--a=1", "--d"]), [":  > --d", ": --a=1 > --a=1"]);
        assert_eq!(told(&["--args=--a=1 --b --c"], &["--args=--b --c --a=1"]), ["--args: --a=1 > --a=1"]);
    }

    #[test]
    fn a_sentence_that_is_reworded_is_told_whole() {
        let old = "OWNER: sig-node; runs NodeConformance e2e tests with crio master and cgroup v2 every hour";
        let new = "Runs NodeConformance on crio with cgroup v1 and the systemd driver every hour";
        assert_eq!(told(&[old], &[new]), [format!(": {old} > {new}")]);
        assert_eq!(told(&[old], &[&old.replace("v2", "v1")]), [": v2 > v1"]);
    }

    #[test]
    fn spacing_alone_is_still_told() {
        assert_eq!(told(&["a  -b"], &["a -b"]), [": a  -b > a -b"]);
    }
}

//! Says how one list of flags differs from another, flag by flag and at any depth.

use rustc_hash::FxHashMap;

use super::table::{Chain, Setting};
use crate::base::sequence::{self, Tag};
use crate::generate::render::layer::{self, Editor};
use crate::model::flags::{self, Flag};
use crate::model::prow::JobKind;
use crate::syntax::grammar::words;
use crate::syntax::yaml::{Data, Value};

/// A shorter list inside a flag is clearer written out.
const LONG: usize = 160;
const MOST_INNER_EDITS: usize = 4;
const KUBELET: &str = "kubelet";

/// A word, known by its flag if that has a value and stands once, and otherwise by its text.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Slot<'a> {
    Flag(&'a str),
    Literal(&'a str),
}

pub fn slots<'a>(words: impl Iterator<Item = &'a str> + Clone) -> Vec<Slot<'a>> {
    let mut counts = FxHashMap::<&str, usize>::default();
    words.clone().filter_map(Flag::parse).for_each(|flag| *counts.entry(flag.name).or_default() += 1);
    let slot = |text| {
        let flag = Flag::parse(text).filter(|flag| flag.value.is_some() && counts[flag.name] == 1);
        let flag = flag.filter(|_| text.starts_with("--") && !text.contains('\n'));
        flag.map_or(Slot::Literal(text), |flag| Slot::Flag(flag.name))
    };
    words.map(slot).collect()
}

struct Word<'a> {
    slot: Slot<'a>,
    /// Its flag's value, without quotes.
    value: &'a str,
    written: Value,
}

impl<'a> Word<'a> {
    fn all(texts: impl Iterator<Item = &'a str> + Clone, written: impl Iterator<Item = Value>) -> Vec<Self> {
        let value = |text| Flag::parse(text).and_then(|flag| flag.value).unwrap_or_default();
        let words = slots(texts.clone()).into_iter().zip(texts).zip(written);
        words.map(|((slot, text), written)| Self { slot, value: value(text), written }).collect()
    }

    /// Its flag's name, if setting that inside the list at `path` would spell it as it is written.
    fn settable(&self, path: &[&str]) -> Option<&'a str> {
        let Slot::Flag(name) = self.slot else { return None };
        let spelt = if path.len() == 2 { words::quote(self.value) } else { self.value.to_owned() };
        (self.written.text() == format!("--{name}={spelt}")).then_some(name)
    }
}

/// The settings that turn the arguments `base` into `wanted`, if those differ only in flags and a tail.
pub fn edits(base: &[Value], wanted: &[Value]) -> Option<Vec<Setting>> {
    let [base, wanted] = [base, wanted].map(|args| Word::all(args.iter().map(Value::text), args.iter().cloned()));
    let mut settings = compare(&["flags"], &base, &wanted)?;
    // `remove.flags` is either a list or a table, so what goes from inside a flag joins the list.
    let is_removal = |setting: &Setting, depth| setting.path.len() == depth && setting.is_under(&["remove", "flags"]);
    if settings.iter().any(|setting| is_removal(setting, 2)) {
        let inner = settings.extract_if(.., |setting| is_removal(setting, 3));
        let inner: Vec<Value> = inner.map(|setting| Value::map([(setting.path[2].clone(), setting.value)])).collect();
        settings.iter_mut().find(|setting| is_removal(setting, 2))?.value.items_mut().extend(inner);
    }
    Some(settings)
}

/// `path` is where a layer sets the flags of these lists: `flags`, `flags.NAME` or `kubelet`.
fn compare(path: &[&str], base: &[Word], wanted: &[Word]) -> Option<Vec<Setting>> {
    let is_top = path == ["flags"];
    let [were, are] = [base, wanted].map(|words| words.iter().map(|word| word.slot).collect::<Vec<_>>());
    let steps = sequence::steps(&were, &are);
    let kept = steps.iter().filter(|step| step.tag() == Tag::Equal);
    let (mut settings, mut is_in_place) = (Vec::new(), vec![false; wanted.len()]);
    for (old, new) in kept.flat_map(|step| step.old_range().zip(step.new_range())) {
        let changes = if base[old].written == wanted[new].written {
            Some(Vec::new())
        } else {
            let whole = || Some(vec![set(path, wanted[new].settable(path)?, wanted[new].value, false)]);
            inside(path, &base[old], &wanted[new]).or_else(whole)
        };
        is_in_place[new] = changes.is_some();
        settings.extend(changes.into_iter().flatten());
    }

    let (mut flags, mut literals) = (Vec::new(), Vec::new());
    for word in base.iter().filter(|word| !are.contains(&word.slot)) {
        match word.slot {
            Slot::Flag(name) => flags.push(Value::from(name)),
            Slot::Literal(text) if is_top && text.starts_with('-') => literals.push(word.written.clone()),
            Slot::Literal(_) => return None,
        }
    }
    for (list, gone) in [(path, flags), (&["args"], literals)].into_iter().filter(|(_, gone)| !gone.is_empty()) {
        settings.push(Setting::new(list, Value::list(gone)).under("remove").in_chain(Chain::Args, is_top));
    }

    let mut start = 0;
    for run in is_in_place.chunk_by(|a, b| a == b) {
        let (before, come) = (wanted[..start].last(), &wanted[start..start + run.len()]);
        start += run.len();
        if !run[0] {
            settings.extend(insertion(path, before, come, start == wanted.len(), &were)?);
        }
    }
    Some(settings)
}

fn set(path: &[&str], name: &str, value: &str, is_new: bool) -> Setting {
    Setting::new(&[path, &[name]].concat(), value).in_chain(Chain::Args, is_new)
}

/// The settings that put `come` after the word `before`, in a list that had the slots `were`.
fn insertion(
    path: &[&str],
    before: Option<&Word>,
    come: &[Word],
    is_last: bool,
    were: &[Slot],
) -> Option<Vec<Setting>> {
    let is_top = path == ["flags"];
    let is_appended = is_last && come.iter().all(|word| !were.contains(&word.slot));
    let each = come.iter().map(|word| Some(set(path, word.settable(path)?, word.value, true)));
    if is_appended && let Some(each) = each.collect() {
        return Some(each);
    }
    let written = Value::list(come.iter().map(|word| word.written.clone()));
    if is_appended && is_top {
        return Some(vec![Setting::new(&["add", "args"], written).in_chain(Chain::Args, true)]);
    }
    // A further operand makes it another command, and a flag that repeats would take its namesakes' place.
    let can_move = |word: &Word| match word.slot {
        Slot::Flag(_) => true,
        Slot::Literal(text) => {
            Flag::parse(text).is_some_and(|flag| flag.value.is_none() || flag.name == "env")
                && !were.contains(&word.slot)
        }
    };
    come.iter().all(can_move).then_some(())?;
    let list = path.strip_prefix(&["flags"]).unwrap_or(path);
    let whole = if is_top { &["args"] } else { list };
    let place = match before.map(|word| word.slot) {
        None => [&["insert", "first"], whole].concat(),
        Some(_) if is_last => [&["insert", "last"], whole].concat(),
        Some(Slot::Flag(name)) => [&["insert", "after"], list, &[name]].concat(),
        Some(Slot::Literal(text)) => {
            [&["insert", "after"], list, &[Flag::parse(text).map_or(text, |it| it.name)]].concat()
        }
    };
    let joined = || written.items().iter().map(Value::text).collect::<Vec<_>>().join(" ").into();
    Some(vec![Setting::new(&place, if is_top { written.clone() } else { joined() }).in_chain(Chain::Args, is_top)])
}

/// The edits inside a flag whose value is a long list of flags, or the kubelet's, if a few give it exactly.
fn inside(path: &[&str], base: &Word, wanted: &Word) -> Option<Vec<Setting>> {
    let Slot::Flag(name) = wanted.slot else { return None };
    let is_long = base.value.len() >= LONG && wanted.value.len() >= LONG;
    let inner = match path {
        ["flags"] if flags::holds_flags(name) && is_long => &["flags", name][..],
        ["flags", _] if name == "kubelet-flags" => &[KUBELET],
        _ => return None,
    };
    let settings = compare_lists(inner, base.value, wanted.value)?;
    // Quotes and spaces are the renderer's to choose, so it is asked.
    let is_exact = || applied(&base.written, &settings).is_some_and(|it| it.text() == wanted.written.text());
    let is_brief =
        settings.len() <= MOST_INNER_EDITS && settings.iter().map(Setting::size).sum::<usize>() < wanted.value.len();
    (inner == [KUBELET] || is_brief && is_exact()).then_some(settings)
}

/// The same for two lists that are each one text.
fn compare_lists(path: &[&str], base: &str, wanted: &str) -> Option<Vec<Setting>> {
    let (old, new) = (words::split(base).ok()?, words::split(wanted).ok()?);
    let [old, new] = [(&old, base), (&new, wanted)].map(|(all, list)| {
        Word::all(all.iter().map(|word| &*word.text), all.iter().map(|word| list[word.range.clone()].into()))
    });
    compare(path, &old, &new)
}

pub fn edits_kubelet(setting: &Setting) -> bool {
    setting.chain == Some(Chain::Args) && setting.path.iter().any(|key| &**key == KUBELET)
}

/// Where the kubelet's flags stand in an argument.
pub fn kubelet_flags(argument: &str) -> Option<std::ops::Range<usize>> {
    flags::assignments(argument, |key| key == "--kubelet-flags").next().map(|found| found.value)
}

/// `argument` with `usual` for the kubelet's flags, and the settings that make it what it was.
pub fn from_usual_kubelet(argument: &str, usual: &str) -> Option<(Value, Vec<Setting>)> {
    let own = kubelet_flags(argument).filter(|own| !argument[own.clone()].contains(usual))?;
    let base = Value::from([&argument[..own.start], usual, &argument[own.end..]].concat());
    let settings = compare_lists(&[KUBELET], usual, &argument[own])?;
    (applied(&base, &settings)?.text() == argument).then_some((base, settings))
}

fn applied(argument: &Value, settings: &[Setting]) -> Option<Value> {
    let mut table = Value::map([("args", Value::list([argument.clone()]))]);
    for setting in settings {
        *setting.path.iter().fold(&mut table, |table, key| table.slot(key)) = setting.value.clone();
    }
    let (job, vars) = (Data::Map(Vec::new()).into(), &Value::default());
    let mut editor = Editor { job, kind: JobKind::Periodic, vars, attempts: Vec::new() };
    editor.apply(&table).ok()?;
    layer::container(&mut editor.job).get("args").items().first().cloned()
}

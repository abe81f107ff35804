//! What a cut makes of a job, as the earlier cut shows.
//!
//! A job and its earlier fork differ because the cut changed something, or because one has changed since. So the
//! new job runs what the default branch runs today, and is named, scheduled and shown as the earlier fork is.

use super::branch::{Kind, Step, Token};
use super::precedent::{Pair, Precedent};
use crate::base::sequence::{self, Tag};
use crate::compare::{Part, Position, Versions, item_names, pair_by};
use crate::edit::Wanted;
use crate::model::prow::{Job, Triggers};
use crate::model::testgrid::annotation::TAB_NAME;
use crate::syntax::yaml::{Data, Value};

/// The fields that say where and when a job runs and who hears of it, and not what it runs.
pub const HOUSE_FIELDS: [&str; 11] = [
    "name",
    "context",
    "trigger",
    "rerun_command",
    "branches",
    "skip_branches",
    "interval",
    "minimum_interval",
    "cron",
    "annotations",
    "reporter_config",
];

/// The texts that tell a job from the others.
const OWN_TEXTS: [&[&str]; 6] = [
    &["name"],
    &["context"],
    &["trigger"],
    &["rerun_command"],
    &["annotations", TAB_NAME],
    &["annotations", "description"],
];

/// The new fork of a job that was forked before.
pub fn cut(precedent: &Precedent, pair: Pair) -> Value {
    let (step, position) = (&precedent.step, Part::Job(pair.trunk.kind).position());
    let [trunk, mut release] = [pair.trunk, pair.release].map(|job| Wanted::like(job).value);
    follow_versions(step, pair, &mut release);
    let takes_triggers = changes_triggers(precedent, pair);
    for_each_key(&trunk, &release, |key, trunk, release| match key {
        "branches" | "skip_branches" => respelled(step, release),
        _ if HOUSE_FIELDS.contains(&key) => house(step, trunk, release),
        _ if Triggers::FIELDS.contains(&key) => if takes_triggers { release } else { trunk }.clone(),
        _ => work(step, position.under(key), trunk, release),
    })
}

/// The first fork of a job: what the cut changes in a neighbour changes in it too.
pub fn cut_like(precedent: &Precedent, job: &Job, neighbour: Pair) -> Value {
    let (base, ours, theirs) =
        (Wanted::like(neighbour.trunk).value, Wanted::like(job).value, cut(precedent, neighbour));
    let versions = Versions { base: &base, ours: &ours, theirs: &theirs };
    let mut new = versions.merged(Part::Job(job.kind).position(), &mut Vec::new());
    for key in ["branches", "skip_branches"] {
        *new.slot(key) = theirs.get(key).clone();
    }
    for path in OWN_TEXTS {
        let Versions { base, ours, theirs } = versions.map(|job| path.iter().fold(job, |it, key| it.get(key)).text());
        let text = match (base, ours) {
            _ if base == theirs => continue,
            // The cut spells out a default, such as the context that keeps the job's name.
            ("", "") if theirs.contains(neighbour.trunk.name) => {
                let name = versions.theirs.get("name").text();
                let (from, to) = match theirs.contains(name) {
                    true => (name, new.get("name").text()),
                    false => (neighbour.trunk.name, job.name),
                };
                theirs.replace(from, to)
            }
            _ if [base, ours, theirs].contains(&"") => ours.to_owned(),
            _ => changed_alike(&precedent.step, Versions { base, ours, theirs }),
        };
        *path.iter().fold(&mut new, |it, key| it.slot(key)) =
            if text.is_empty() { Value::default() } else { text.into() };
    }
    new.get_mut("annotations").into_iter().for_each(|it| it.entries_mut().retain(|(_, value)| !value.is_null()));
    new.entries_mut().retain(|(_, value)| !value.is_null());
    new
}

/// With the new release wherever it has the earlier one.
pub fn respelled(step: &Step, value: &Value) -> Value {
    let mut value = value.clone();
    value.for_each_scalar(&mut |scalar| {
        if matches!(scalar.data, Data::Text(_)) {
            *scalar = step.respell(scalar.text()).into();
        }
    });
    value
}

/// Where the trunk's name has moved on to another version of something, so do the fork's context, tab and the like.
fn follow_versions(step: &Step, pair: Pair, release: &mut Value) {
    let [old, new] = [pair.release, pair.trunk].map(|job| {
        Vec::from_iter(step.tokens(job.name).into_iter().filter(|it| it.kind == Kind::OtherVersion).map(|it| it.text))
    });
    for path in OWN_TEXTS.into_iter().filter(|_| old.len() == new.len() && old != new) {
        if let Some(value) = path.iter().try_fold(&mut *release, |it, key| it.get_mut(key)) {
            let tokens = step.tokens(value.text());
            let texts =
                tokens.iter().map(|it| old.iter().position(|old| *old == it.text).map_or(it.text, |at| new[at]));
            let text: String = texts.collect();
            *value = text.into();
        }
    }
}

/// Whether several jobs start as this one does, and the cut changed that in all of them alike.
fn changes_triggers(precedent: &Precedent, pair: Pair) -> bool {
    let triggers =
        |job: &Job| Triggers::of(job.node).all().map(|it| (it.is_true(), it.is_filled() && it.text() != "false"));
    let alike = precedent.pairs.iter().filter(|it| it.trunk.kind == pair.trunk.kind);
    let mut alike = alike.filter(|it| triggers(it.trunk) == triggers(pair.trunk));
    triggers(pair.trunk) != triggers(pair.release)
        && alike.clone().count() > 2
        && alike.all(|it| triggers(it.release) == triggers(pair.release))
}

/// A map of what `choose` gives for each key of either, in the trunk's order.
fn for_each_key(trunk: &Value, release: &Value, choose: impl Fn(&str, &Value, &Value) -> Value) -> Value {
    let (mut keys, mut next) = (Vec::from_iter(trunk.keys()), 0);
    for key in release.keys() {
        next = 1 + keys.iter().position(|it| *it == key).unwrap_or_else(|| {
            keys.insert(next, key);
            next
        });
    }
    let entries = keys.into_iter().map(|key| (key, choose(key, trunk.get(key), release.get(key))));
    Value::map(entries.filter(|(_, value)| !value.is_null()))
}

/// The earlier fork's value. A version of something else, as in `e2e-k8s-1-34`, is the trunk's.
fn house(step: &Step, trunk: &Value, release: &Value) -> Value {
    match (&trunk.data, &release.data) {
        (Data::Map(_), Data::Map(_)) => for_each_key(trunk, release, |_, trunk, release| house(step, trunk, release)),
        (Data::Text(trunk), Data::Text(release)) => {
            let is_version = |it: &Token| matches!(it.kind, Kind::OtherVersion | Kind::Release);
            let is_bump = |old: &[Token], new: &[Token]| matches!((old, new), ([old], [new]) if is_version(old) && is_version(new));
            spliced(step, trunk, release, |old, new| !is_bump(old, new)).into()
        }
        _ => respelled(step, release),
    }
}

/// The trunk's value, but for where the earlier fork names its release and the trunk names itself or nothing.
fn work(step: &Step, position: Position, trunk: &Value, release: &Value) -> Value {
    let names_release = |value: &Value| {
        let mut found = false;
        value.walk("", &mut |_, it| found |= matches!(it.data, Data::Text(_)) && step.is_in(it.text()));
        found
    };
    match (&trunk.data, &release.data) {
        (Data::Null, _) if names_release(release) => respelled(step, release),
        (Data::Map(_), Data::Map(_)) => {
            for_each_key(trunk, release, |key, trunk, release| work(step, position.under(key), trunk, release))
        }
        (Data::List(ours), Data::List(theirs)) => {
            let name = |item: &Value| match item_names(position.key, std::slice::from_ref(item)) {
                Some(names) => names.concat().into(),
                None => item.text().split_once('=').map(|(flag, _)| Value::from(flag)).unwrap_or_default(),
            };
            let is_flag = |item: &Value| item.text().starts_with('-').into();
            let unnamed = |item: &Value| if name(item).is_null() { is_flag(item) } else { Value::default() };
            let script = |item: &Value| if item.text().contains(' ') { true.into() } else { Value::default() };
            let partners = pair_by(ours, theirs, &[&Value::clone, &name, &script, &unnamed]);
            let (mut items, mut added, mut next) = (ours.clone(), Vec::new(), 0);
            for (partner, item) in partners.into_iter().zip(theirs) {
                match partner {
                    Some(at) => (items[at], next) = (work(step, position.item(), &ours[at], item), at + 1),
                    // A lone argument may belong to the flag before it.
                    None if names_release(item) && !name(item).is_null() => added.push((next, respelled(step, item))),
                    None => {}
                }
            }
            added.sort_by_key(|(at, _)| *at);
            added.into_iter().rev().for_each(|(at, item)| items.insert(at, item));
            Value::list(items)
        }
        // Another repository, which the cut pins to a branch.
        (Data::Text(ours), Data::Text(_))
            if position.key == "base_ref"
                && !names_release(release)
                && step.tokens(ours).iter().all(|it| it.kind == Kind::Trunk) =>
        {
            release.clone()
        }
        (Data::Text(ours), Data::Text(theirs)) => {
            let is_moving = |it: &Token| matches!(it.kind, Kind::Trunk | Kind::Mark) || it.text == "latest";
            // The release of what the repository keeps step with: 1.34 for 0.34.
            let companion = |new: &[Token]| match new {
                [it] if it.kind == Kind::OtherVersion && step.from.major == step.to.major => {
                    let start = it.text.strip_suffix(&format!(".{}", step.from.minor))?;
                    Some(format!("{start}.{}", step.to.minor))
                }
                _ => None,
            };
            let replacement = |old: &[Token], new: &[Token]| match old.iter().all(is_moving) {
                true if new.iter().any(Token::is_release) && new.iter().all(|it| it.text != "\n") => {
                    Some(step.write(new))
                }
                true if !old.is_empty() => companion(new),
                _ => None,
            };
            replaced(step, ours, theirs, replacement).into()
        }
        _ => trunk.clone(),
    }
}

/// `trunk` with each stretch that `takes` accepts from `release`, for the new release.
fn spliced(step: &Step, trunk: &str, release: &str, takes: impl Fn(&[Token], &[Token]) -> bool) -> String {
    replaced(step, trunk, release, |old, new| takes(old, new).then(|| step.write(new)))
}

/// `old`, with what `replacement` gives for each stretch in which `new` differs.
fn replaced(step: &Step, old: &str, new: &str, replacement: impl Fn(&[Token], &[Token]) -> Option<String>) -> String {
    let (old, new) = (step.tokens(old), step.tokens(new));
    let stretch = |it: &sequence::Step| {
        let (old, new) = (&old[it.old_range()], &new[it.new_range()]);
        (it.tag() != Tag::Equal).then(|| replacement(old, new)).flatten().unwrap_or_else(|| joined(old))
    };
    sequence::steps(&old, &new).iter().map(stretch).collect()
}

fn joined(tokens: &[Token]) -> String {
    tokens.iter().map(|it| it.text).collect()
}

/// `ours`, with the words that `theirs` has for the trunk's name in `base`, or that it adds to `base`.
fn changed_alike(step: &Step, texts: Versions<&str>) -> String {
    let Versions { base, mut ours, theirs } = texts.map(|text| step.tokens(text));
    let is_trunk = |it: &Token| it.kind == Kind::Trunk;
    let version = [step.to.major, step.to.minor].map(|it| it.to_string());
    let names_new = |tokens: &[Token]| version.iter().all(|number| joined(tokens).contains(number));
    for change in sequence::steps(&base, &theirs).iter().filter(|it| it.tag() != Tag::Equal) {
        let (range, new) = (change.old_range(), &theirs[change.new_range()]);
        let is_word = |it: &&Token| it.kind != Kind::Mark;
        let first = new.iter().position(|it| is_word(&it)).unwrap_or_default();
        let words = &new[first..new.iter().rposition(|it| is_word(&it)).map_or(first, |last| last + 1)];
        match ours.iter().position(is_trunk) {
            _ if !names_new(new) => {}
            Some(at) if base[range.clone()].iter().any(is_trunk) => drop(ours.splice(at..=at, words.iter().copied())),
            _ if range.is_empty() && range.end == base.len() => ours.extend(new),
            _ if range.is_empty() && ours.starts_with(&base[..range.start]) => {
                drop(ours.splice(range, new.iter().copied()))
            }
            _ => {
                ours.push(Token { text: if texts.ours.contains(' ') { " " } else { "-" }, kind: Kind::Mark });
                ours.extend(words);
            }
        }
    }
    joined(&ours)
}

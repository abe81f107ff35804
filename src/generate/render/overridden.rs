//! Settings that a later one overrides in every job that they reach.
//!
//! A setting is lost on a job that lacks what it asks for, and would be the same without it. That
//! holds for any kind of setting, so nothing here knows what they do.

use std::hash::BuildHasher;
use std::sync::{PoisonError, RwLock};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::layer::Editor;
use crate::base::finding::Finding;
use crate::base::source::Location;
use crate::generate::manifest::fields::{CONTROL, EDITS};
use crate::generate::manifest::{Planned, rules};
use crate::syntax::yaml::Value;

/// One `key.key = value` of a layer.
pub struct Setting<'m> {
    path: Vec<&'m str>,
    value: &'m Value,
}

/// A value's address identifies it, since the manifest does not move while it is rendered.
fn id(value: &Value) -> usize {
    std::ptr::from_ref(value).addr()
}

impl<'m> Setting<'m> {
    /// In the order in which they apply.
    fn all(layer: &'m Value) -> Vec<Self> {
        let is_setting = |key: &str| key == "expand" || !CONTROL.contains(&key);
        let leaves = layer.leaves().into_iter().filter(|(path, _)| path.first().is_some_and(|key| is_setting(key)));
        let mut found: Vec<Self> = leaves.map(|(path, value)| Self { path, value }).collect();
        found.sort_by_key(|Self { path, .. }| {
            let is_expanded = path[0] == "expand";
            (EDITS.iter().position(|edit| path.get(usize::from(is_expanded)) == Some(edit)), is_expanded)
        });
        found
    }

    fn alone(&self) -> Value {
        self.path.iter().rfold(self.value.clone(), |inner, key| Value::map([(*key, inner)]))
    }

    fn taken_from(&self, layer: &Value) -> Value {
        fn take(table: &mut Value, path: &[&str]) {
            let [key, rest @ ..] = path else { return };
            take(table.slot(key), rest);
            if table.get(key).entries().is_empty() {
                table.remove(key);
            }
        }
        let mut rest = layer.clone();
        take(&mut rest, &self.path);
        rest
    }

    /// Whether making it once more would leave the job as it is.
    fn holds_in(&self, finished: &Editor) -> bool {
        let mut again = Editor { job: finished.job.clone(), attempts: Vec::new(), ..*finished };
        again.apply(&self.alone()).is_err()
            || again.job == finished.job && again.attempts.iter().all(|attempt| attempt.found || !attempt.is_addition)
    }

    /// The warning for a setting that is lost on a job. `None` if it did nothing to begin with.
    pub fn report(
        lost: usize,
        layers: &[&Value],
        job: &str,
        compose: impl Fn(Vec<&Value>) -> Option<Value>,
    ) -> Option<Finding> {
        let all: Vec<Setting> = layers.iter().flat_map(|layer| Setting::all(layer)).collect();
        let ours = all.iter().position(|setting| id(setting.value) == lost)?;
        let template = layers.iter().map(|layer| layer.get("template")).rfind(|choice| !choice.is_null());
        let start = Value::map(template.map(|choice| ("template", choice.clone())));
        let steps: Vec<Value> = all.iter().map(Setting::alone).collect();
        let after = |last: usize, skipped: Option<usize>| {
            let taken = (0..=last).filter(|step| Some(*step) != skipped).map(|step| &steps[step]);
            compose(std::iter::once(&start).chain(taken).collect()).map(|job| unordered_hash(&job, ""))
        };
        let later: Vec<usize> = (ours..all.len()).collect();
        let erased = later.partition_point(|&last| after(last, None) != after(last, Some(ours)));
        let winner = all.get(ours + erased).filter(|_| erased > 0)?;
        Some(all[ours].overridden_by(winner.value, job))
    }

    fn overridden_by(&self, winner: &Value, job: &str) -> Finding {
        let message = format!("`{}` is overridden in every job that it reaches", self.path.join("."));
        let help = format!("make the change in the setting that wins, or remove one; see `jobgen explain {job}`");
        let mut finding = Finding::warning(rules::NO_EFFECT, self.value, message, help);
        finding.related(winner, "this wins");
        finding
    }
}

/// The same warning for variables and for keys such as `file`, of which the last one simply wins.
pub fn choices<'p>(jobs: impl Iterator<Item = &'p Planned<'p>>) -> Vec<Finding> {
    let mut fates = FxHashMap::<usize, Option<(Setting, &Value, &str)>>::default();
    for job in jobs {
        let mut winners = FxHashMap::default();
        for layer in job.layers.iter().rev() {
            let keys = ["file", "repo", "template"].map(|key| (None, key, layer.get(key)));
            let vars = layer.get("vars").entries().iter().map(|(name, value)| (Some("vars"), &**name, value));
            for (table, key, value) in keys.into_iter().chain(vars).filter(|it| !it.2.is_null() && !it.2.is_map()) {
                let winner = *winners.entry((table, key)).or_insert(value);
                if winner == value {
                    fates.insert(id(value), None);
                }
                fates.entry(id(value)).or_insert_with(|| {
                    Some((Setting { path: table.into_iter().chain([key]).collect(), value }, winner, &job.subject.name))
                });
            }
        }
    }
    let mut lost: Vec<_> = fates.into_values().flatten().collect();
    lost.sort_by_cached_key(|(setting, ..)| Location::from(setting.value).range().start);
    lost.iter().map(|(setting, winner, job)| setting.overridden_by(winner, job)).collect()
}

/// A hash that ignores the order of fields, items and flags, which is all that an overridden setting decides.
fn unordered_hash(value: &Value, key: &str) -> u64 {
    let words = value.text().split([' ', ',', '=', '"', '\\']).filter(|word| !word.is_empty());
    let parts = (words.map(|word| FxBuildHasher.hash_one(word)))
        .chain(value.items().iter().map(|item| unordered_hash(item, "")))
        .chain(value.entries().iter().map(|(key, inner)| unordered_hash(inner, key)));
    let sum = parts.fold(0, u64::wrapping_add);
    std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::default().hash_one((key, sum))
}

/// The settings, and whole layers, that took effect in some job and so need not be tested again.
#[derive(Default)]
pub struct InEffect(RwLock<FxHashSet<usize>>);

impl InEffect {
    pub fn contains(&self, id: usize) -> bool {
        self.0.read().unwrap_or_else(PoisonError::into_inner).contains(&id)
    }

    /// The settings that are lost on a finished job. `compose` makes it from other layers.
    pub fn lost_settings(
        &self,
        layers: &[&Value],
        finished: &Editor,
        compose: impl Fn(Vec<&Value>) -> Option<Value>,
    ) -> Vec<usize> {
        let (mut seen, mut lost, mut origins) = (Vec::new(), Vec::new(), FxHashSet::default());
        let place = |value: &Value| value.origin.as_ref().map(|at| (std::sync::Arc::as_ptr(&at.file), at.range()));
        for (index, layer) in layers.iter().enumerate().filter(|(_, layer)| !self.contains(id(layer))) {
            if origins.is_empty() {
                finished.job.walk("", &mut |_, value| origins.extend(place(value)));
            }
            let lost_before = lost.len();
            for setting in Setting::all(layer).into_iter().filter(|setting| !self.contains(id(setting.value))) {
                let is_traced = |value: &Value| place(value).is_some_and(|place| origins.contains(&place));
                let matters = || {
                    let rest = setting.taken_from(layer);
                    let without = compose([&layers[..index], &[&rest], &layers[index + 1..]].concat());
                    without.is_none_or(|job| unordered_hash(&job, "") != unordered_hash(&finished.job, ""))
                };
                // The cheapest test first.
                let shows =
                    setting.value.one_or_more().iter().any(is_traced) || setting.holds_in(finished) || matters();
                if shows { &mut seen } else { &mut lost }.push(id(setting.value));
            }
            seen.extend((lost.len() == lost_before).then_some(id(layer)));
        }
        if !seen.is_empty() {
            self.0.write().unwrap_or_else(PoisonError::into_inner).extend(seen);
        }
        lost
    }
}

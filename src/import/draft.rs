//! A hand-written job, broken into the settings that a layer would hold.

use rustc_hash::{FxHashMap, FxHashSet};

use super::table::{Chain, Comment, Setting};
use crate::compare;
use crate::generate::manifest::fields::{CONTAINER_NAME, RESOURCES, SHORTHANDS, UNKNOWN};
use crate::generate::render::layer::comma_items;
use crate::model::prow::{JobKind, schema};
use crate::syntax::yaml::shape::Shape;
use crate::syntax::yaml::{Data, Key, Value};

/// How plainly a job is written, after a cleverer form failed to render it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Care {
    Any,
    /// In no family.
    Alone,
    /// With its own arguments and env variables, too.
    Verbatim,
}

impl Care {
    pub fn next(self) -> Option<Self> {
        [Self::Alone, Self::Verbatim].into_iter().find(|care| *care > self)
    }
}

/// A value on each axis that can be told from what a job runs.
pub type Cell = Vec<(&'static str, String)>;

#[derive(Clone)]
pub struct Draft {
    pub kind: JobKind,
    pub name: String,
    /// What tells it from another job of its name: a branch or a repository.
    pub variant: String,
    pub file: String,
    pub cell: Cell,
    /// What is not yet written in some shared table.
    pub settings: Vec<Setting>,
    pub comments: Vec<Comment>,
    pub care: Care,
}

impl Draft {
    pub fn value(&self, axis: &str) -> Option<&str> {
        self.cell.iter().find(|(name, _)| *name == axis).map(|(_, value)| value.as_str())
    }

    pub fn get(&self, field: &str) -> Option<&Value> {
        self.settings
            .iter()
            .find(|setting| setting.path.len() == 1 && setting.field() == field)
            .map(|setting| &setting.value)
    }

    /// Whether `setting` could move to a table that applies earlier than the rest.
    pub fn can_give_up(&self, setting: &Setting) -> bool {
        let Some(position) = self.settings.iter().position(|own| own == setting) else { return false };
        let chain = self.settings[position].chain;
        chain.is_none()
            || self.care != Care::Verbatim
                && !self.settings[..position].iter().any(|earlier| earlier.chain == chain && earlier.is_barrier)
    }

    /// Uses a mixin after those that it has.
    pub fn add_use(&mut self, used: Setting) {
        self.settings.insert(self.settings.iter().take_while(|setting| setting.is_use()).count(), used);
    }

    pub fn give_up(&mut self, setting: &Setting) {
        if let Some(position) = self.settings.iter().position(|own| own == setting) {
            self.settings.remove(position);
        }
    }
}

/// The name under which a layer sets the field at `path` of a job.
pub fn layer_path(path: &[&str]) -> Vec<Key> {
    let short = match path {
        ["spec", "containers", rest @ ..] if !rest.is_empty() => rest,
        _ => SHORTHANDS.iter().find(|(_, full)| full == path).map_or(path, |(short, _)| std::slice::from_ref(short)),
    };
    short.iter().map(|key| Key::from(*key)).collect()
}

/// The same, if Prow knows no such field in a job of this shape or in its container.
pub fn unknown_path(job: Shape, path: &[&str]) -> Option<Vec<Key>> {
    let (owner, within, rest) = match path {
        ["spec", "containers", rest @ ..] => (schema::shape("Container"), &[UNKNOWN, "container"][..], rest),
        ["file" | "repo"] => return None,
        _ => (job, &[UNKNOWN][..], path),
    };
    owner.field(rest.first()?).is_none().then(|| within.iter().chain(rest).map(|key| Key::from(*key)).collect())
}

fn unknown(job: Shape, path: &[&str], value: &Value) -> Option<Setting> {
    Some(Setting { path: unknown_path(job, path)?, ..Setting::new(&[], value.clone()) })
}

pub fn settings_of(job: &Value, shape: Shape) -> Vec<Setting> {
    let mut settings = Vec::new();
    for (field, value) in job.entries() {
        if let Some(setting) = unknown(shape, &[field], value) {
            settings.push(setting);
            continue;
        }
        match &**field {
            "name" => {}
            "labels" | "annotations" | "decoration_config" if !value.entries().is_empty() => {
                settings.extend(value.entries().iter().map(|(key, value)| {
                    let long = Setting::new(&[field, key], value.clone());
                    // A short name takes only text, so that `timeout = 90` cannot mean nanoseconds.
                    match value.data {
                        Data::Text(_) => listed(Setting { path: layer_path(&[field, key]), ..long }),
                        _ => long,
                    }
                }));
            }
            "spec" if !value.entries().is_empty() => {
                for (field, value) in value.entries() {
                    match value.items() {
                        [container] if &**field == "containers" && !container.entries().is_empty() => {
                            container_settings(container, shape, &mut settings)
                        }
                        _ => settings.push(Setting::new(&["spec", field], value.clone())),
                    }
                }
            }
            _ => settings.push(Setting::new(&[field], value.clone())),
        }
    }
    settings
}

/// Gives lists that differ only in an order without meaning the order of the first, so that jobs can share them.
pub fn align_orders(drafts: &mut [Draft]) {
    let mut first = FxHashMap::default();
    for setting in drafts.iter_mut().flat_map(|draft| &mut draft.settings) {
        let (Some(key), items @ [_, _, ..]) = (setting.path.last(), setting.value.items()) else { continue };
        if !compare::order_counts(key, items) {
            let mut sorted = items.to_vec();
            sorted.sort_by_cached_key(|item| item.to_json().to_string());
            setting.value = first.entry((key.clone(), sorted)).or_insert_with(|| setting.value.clone()).clone();
        }
    }
}

/// Boards read best as a list, where that gives back the same text.
fn listed(setting: Setting) -> Setting {
    let items = comma_items(setting.value.text());
    if setting.field() == "dashboards" && !items.is_empty() && items.join(", ") == setting.value.text() {
        return Setting { value: Value::list(items.into_iter().map(Value::from)), ..setting };
    }
    setting
}

fn container_settings(container: &Value, job: Shape, settings: &mut Vec<Setting>) {
    for (field, value) in container.entries() {
        match &**field {
            "name" => settings.push(Setting::new(&[CONTAINER_NAME], value.clone())),
            "env" if is_keyed_by_name(value) => {
                let is_ordered = compare::order_counts("env", value.items());
                settings.extend(value.items().iter().map(|it| env_setting(it).in_chain(Chain::Env, is_ordered)))
            }
            "env" => settings.push(Setting::new(&["env"], value.clone()).in_chain(Chain::Env, true)),
            "args" | "command" => settings.push(Setting::new(&[field], value.clone()).in_chain(Chain::Args, true)),
            "resources" if is_guaranteed(value) => settings.extend(
                value.get("limits").entries().iter().map(|(name, amount)| Setting::new(&[name], amount.clone())),
            ),
            _ => settings.push(
                unknown(job, &["spec", "containers", field], value)
                    .unwrap_or_else(|| Setting::new(&[field], value.clone())),
            ),
        }
    }
}

fn is_keyed_by_name(env: &Value) -> bool {
    let names: FxHashSet<&str> =
        env.items().iter().map(|variable| variable.get("name").text()).filter(|name| !name.is_empty()).collect();
    !names.is_empty() && names.len() == env.items().len()
}

pub fn env_setting(variable: &Value) -> Setting {
    let mut rest = variable.clone();
    rest.remove("name");
    let value = if rest.keys().eq(["value"]) { rest.get("value").clone() } else { rest };
    Setting::new(&["env", variable.get("name").text()], value)
}

/// Whether `cpu` and `memory` say all that the resources do.
fn is_guaranteed(resources: &Value) -> bool {
    let (limits, requests) = (resources.get("limits"), resources.get("requests"));
    let is_mirrored = |(name, amount): &(Key, Value)| {
        RESOURCES.contains(&&**name) && !requests.get(name).is_null() && requests.get(name).text() == amount.text()
    };
    resources.entries().len() == 2
        && !limits.entries().is_empty()
        && limits.entries().len() == requests.entries().len()
        && limits.entries().iter().all(is_mirrored)
}

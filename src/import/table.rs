//! The parts that a manifest is put together from.

use std::hash::Hash;

use crate::base::sequence::grouped;
use crate::generate::manifest::fields::RESOURCES;
use crate::model::prow::JobKind;
use crate::syntax::yaml::{Key, Value};

/// Arguments, env variables and refs keep their order, so settings of one chain cannot pass each other freely.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Chain {
    Args,
    Env,
    Refs,
}

/// One `key = value` line of a layer.
#[derive(Clone, Debug)]
pub struct Setting {
    pub path: Vec<Key>,
    pub value: Value,
    pub chain: Option<Chain>,
    /// Whether the later settings of its chain must apply after it.
    pub is_barrier: bool,
}

impl Setting {
    pub fn new(path: &[&str], value: impl Into<Value>) -> Self {
        Self {
            path: path.iter().map(|key| Key::from(*key)).collect(),
            value: value.into(),
            chain: None,
            is_barrier: false,
        }
    }

    pub fn in_chain(self, chain: Chain, is_barrier: bool) -> Self {
        Self { chain: Some(chain), is_barrier, ..self }
    }

    /// The same setting, one table further down.
    pub fn under(mut self, table: &str) -> Self {
        self.path.insert(0, table.into());
        self
    }

    pub fn field(&self) -> &str {
        self.path.first().map_or("", |key| key)
    }

    pub fn is_under(&self, keys: &[&str]) -> bool {
        self.path.iter().map(|key| &**key).take(keys.len()).eq(keys.iter().copied())
    }

    /// The only kind of job that it is for, as in `periodic.cpu`.
    pub fn kind(&self) -> Option<JobKind> {
        JobKind::named(self.field())
    }

    pub fn is_use(&self) -> bool {
        self.path.last().is_some_and(|key| &**key == "use")
            && self.path.len() <= 2
            && !["env", "labels", "annotations", "flags"].contains(&self.field())
    }

    /// Its path without `periodic.`, `expand.` and the like.
    pub fn subject(&self) -> &[Key] {
        let wrappers = self
            .path
            .iter()
            .take_while(|key| ["periodic", "presubmit", "postsubmit", "expand"].contains(&&***key))
            .count();
        &self.path[wrappers..]
    }

    /// The same setting as a pattern.
    pub fn expanded(mut self, value: Value) -> Self {
        let wrappers = self.path.len() - self.subject().len();
        if !self.path[..wrappers].iter().any(|key| &**key == "expand") {
            self.path.insert(wrappers, "expand".into());
        }
        Self { value, ..self }
    }

    pub fn size(&self) -> usize {
        self.path.iter().map(|key| key.len() + 1).sum::<usize>() + self.value.size()
    }
}

impl PartialEq for Setting {
    fn eq(&self, other: &Self) -> bool {
        self.path == other.path && self.value == other.value
    }
}

impl Eq for Setting {}

impl Hash for Setting {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (&self.path, &self.value).hash(state);
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Comment {
    /// The setting that it stood at; empty for the job as a whole.
    pub subject: Vec<Key>,
    /// Tells `periodic.cpu` from `presubmit.cpu`, in a table that has both.
    pub kind: Option<JobKind>,
    pub text: String,
}

impl Comment {
    pub fn is_about(&self, setting: &Setting) -> bool {
        let ([own, ..], [field, ..]) = (&self.subject[..], setting.subject()) else { return false };
        let is_other_spelling = match (&**own, &**field) {
            ("flags", "args") => true,
            ("resources", name) | (name, "resources") => RESOURCES.contains(&name),
            _ => false,
        };
        self.kind.zip(setting.kind()).is_none_or(|(own, other)| own == other)
            && (setting.subject().starts_with(&self.subject) || is_other_spelling)
    }
}

#[derive(Clone, Default)]
pub struct Table {
    /// Empty for the top of the file.
    pub heading: Vec<String>,
    /// Whether it is one of many, as in `[[promotion]]`.
    pub is_repeated: bool,
    pub settings: Vec<Setting>,
    pub comments: Vec<Comment>,
}

impl Table {
    pub fn new(heading: &[&str], settings: Vec<Setting>) -> Self {
        Self { heading: heading.iter().map(|&key| key.to_owned()).collect(), settings, ..Self::default() }
    }

    pub fn repeated(heading: &str, settings: Vec<Setting>) -> Self {
        Self { is_repeated: true, ..Self::new(&[heading], settings) }
    }

    pub fn add_comment(&mut self, comment: Comment) {
        if !self.comments.contains(&comment) {
            self.comments.push(comment);
        }
    }
}

/// Positions grouped by key, the largest group first and otherwise in order of appearance.
pub fn group_by<K: Hash + Eq>(keyed: impl Iterator<Item = (K, usize)>) -> Vec<(K, Vec<usize>)> {
    let mut groups = Vec::from_iter(grouped(keyed));
    groups.sort_by_key(|(_, members)| (std::cmp::Reverse(members.len()), members[0]));
    groups
}

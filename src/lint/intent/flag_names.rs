//! What is known of each program's flags. `flag_names.yaml` holds the facts and their sources.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::model::workload::{Call, Program};

/// What Go's loggers and test runner add to nearly every program, and what a program leaves to them.
const COMMON: [&str; 9] =
    ["help", "vmodule", "log_", "log-", "logtostderr", "alsologtostderr", "stderrthreshold", "skip_", "test."];

pub static ALL: LazyLock<Vec<KnownFlags>> = LazyLock::new(|| {
    let read = || {
        let mut facts: serde_yaml::Value = serde_yaml::from_str(include_str!("flag_names.yaml"))?;
        facts.apply_merge()?;
        serde_yaml::from_value::<Vec<KnownFlags>>(facts)
    };
    read().expect("every check reads the built-in facts").into_iter().map(KnownFlags::indexed).collect()
});

/// Each text in the lists of names holds several, with spaces between them.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KnownFlags {
    pub program: Program,
    /// An entry of kubetest2's without one is for the deployers that have none of their own.
    deployer: Option<String>,
    /// Completes "give it".
    #[serde(default)]
    pub given: String,
    flags: Vec<String>,
    /// Those that take no value. If there are any, each of `flags` takes one.
    #[serde(default)]
    switches: Vec<String>,
    /// Those that it takes after `ginkgo.`.
    #[serde(default)]
    ginkgo: String,
    /// Those whose repeats add up.
    #[serde(default)]
    lists: String,
    /// Whether it has no others. If it may, a name is reported only as a slip or as one of its `neighbours`' flags.
    #[serde(default)]
    pub is_whole: bool,
    #[serde(default)]
    neighbours: Vec<Program>,
    /// Whether it refuses `-name`, or reads it as a row of one-letter flags.
    #[serde(default)]
    pub needs_two_dashes: bool,
    /// Whether it takes `_` for `-`.
    #[serde(default)]
    reads_underscores: bool,
    #[serde(default)]
    pub operands: Operands,
    /// What it calls a flag that others have under another name.
    #[serde(default)]
    pub own_names: FxHashMap<String, String>,
    #[serde(skip)]
    by_name: FxHashMap<String, Takes>,
}

/// What a program makes of words that are no flags.
#[derive(Clone, Copy, Default, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Operands {
    #[default]
    None,
    /// It reads no flag after one.
    Last,
    Any,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Takes {
    Value,
    Nothing,
    Unknown,
}

impl KnownFlags {
    pub fn of(call: &Call) -> &'static Self {
        let deployer = call.deployer();
        let fits =
            |it: &&Self| it.program == call.program && (it.deployer.is_none() || it.deployer.as_deref() == deployer);
        ALL.iter().rfind(fits).unwrap_or(&ALL[ALL.len() - 1])
    }

    fn indexed(mut self) -> Self {
        let takes = if self.switches.is_empty() { Takes::Unknown } else { Takes::Value };
        for (lists, takes) in [(&self.flags, takes), (&self.switches, Takes::Nothing)] {
            self.by_name.extend(lists.iter().flat_map(|list| list.split(' ')).map(|name| (name.to_owned(), takes)));
        }
        self.by_name.extend(self.ginkgo.split_whitespace().map(|name| (format!("ginkgo.{name}"), Takes::Unknown)));
        self
    }

    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.by_name.keys().map(String::as_str)
    }

    /// `None` for a flag that it is not known to have.
    pub fn takes(&self, flag: &str) -> Option<Takes> {
        let dashed = || self.reads_underscores.then(|| self.by_name.get(&flag.replace('_', "-"))).flatten();
        let is_common = || flag.len() < 3 || COMMON.iter().any(|start| flag.starts_with(start));
        self.by_name.get(flag).copied().or_else(|| is_common().then_some(Takes::Unknown)).or_else(|| dashed().copied())
    }

    /// The other programs that have a flag which this one lacks.
    pub fn owners_of(&self, flag: &str) -> impl Iterator<Item = &'static Self> {
        let is_rival =
            |it: &&Self| if self.is_whole { !it.given.is_empty() } else { self.neighbours.contains(&it.program) };
        // What an unlisted deployer may have proves nothing.
        let is_listed = |it: &&Self| it.program != Program::Kubetest2 || it.deployer.is_some();
        ALL.iter()
            .filter(is_rival)
            .filter(is_listed)
            .filter(move |it| it.program != self.program && it.by_name.contains_key(flag))
    }

    /// As messages name the program.
    pub fn name(&self) -> String {
        self.deployer.as_ref().map_or_else(|| self.program.name().to_owned(), |name| format!("`kubetest2 {name}`"))
    }

    /// Whether a second use of the flag replaces the first.
    pub fn is_single_valued(&self, flag: &str) -> bool {
        self.by_name.contains_key(flag) && !self.lists.split(' ').any(|list| list == flag)
    }
}

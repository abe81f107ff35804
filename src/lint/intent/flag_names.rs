//! What is known of each runner's flags. `flag_names.yaml` holds the facts and their sources.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::model::workload::Program;
use crate::model::workload::tools::is_among;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct KnownFlags {
    /// Another name is reported if it is one letter from one of these.
    pub flags: Vec<String>,
    /// Whether those are all, but for its logger's. Then any other name gets a warning.
    pub has_no_others: bool,
    /// Whether it refuses `-name`, or reads it as a row of one-letter flags.
    pub needs_two_dashes: bool,
    /// Flags whose repeats add up.
    lists: Vec<String>,
    has_no_other_lists: bool,
    /// What it calls a flag that it has under another name.
    pub own_names: FxHashMap<String, String>,
    misplaced: Vec<Misplaced>,
    /// What follows `ginkgo.` in the flags that Ginkgo gives a test binary.
    pub prefixed: Vec<String>,
}

/// Flags that belong to another program, and what to do about them.
#[derive(Deserialize)]
struct Misplaced {
    flags: Vec<String>,
    help: String,
}

impl KnownFlags {
    pub fn of(program: Program) -> &'static Self {
        static ALL: LazyLock<FxHashMap<Program, KnownFlags>> = LazyLock::new(|| {
            serde_yaml::from_str(include_str!("flag_names.yaml")).expect("every check reads the built-in facts")
        });
        ALL.get(&program).unwrap_or(&ALL[&Program::Other])
    }

    pub fn help_for_misplaced(&self, flag: &str) -> Option<&str> {
        self.misplaced.iter().find(|it| is_among(flag, &it.flags)).map(|it| &*it.help)
    }

    /// Whether a second use of the flag replaces the first.
    pub fn is_single_valued(&self, flag: &str) -> bool {
        !is_among(flag, &self.lists) && (self.has_no_other_lists || is_among(flag, &self.flags))
    }
}

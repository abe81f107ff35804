//! What rules may look at, and which of them run.

use super::{Family, Rule};
use crate::policy::Policy;
use crate::promotion::Ladder;
use crate::tree::Tree;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Profile {
    /// Only what Prow's strict load refuses; for any Prow instance
    Prow,
    /// Also TestGrid, test-infra's policy, likely mistakes and promotion
    #[default]
    Kubernetes,
}

impl Profile {
    pub fn includes(self, rule: &Rule) -> bool {
        self == Self::Kubernetes || Family::of(rule.name) == Family::Prow
    }
}

/// Something that a rule cannot do without.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Input {
    /// Prow's main config. Without it the tree is a fragment, whose presets, defaults and boards
    /// are defined elsewhere.
    ProwConfig,
    /// A whole checkout, not a fragment or a bare job directory.
    Checkout,
    /// The TestGrid files of a whole checkout, all readable.
    Dashboards,
    /// Every job file, readable. A rule that reports what no job or preset provides needs this.
    EveryJobFile,
    /// A revision to compare with.
    History,
}

impl Input {
    /// Completes "skipped for lack of".
    pub fn name(self) -> &'static str {
        match self {
            Self::ProwConfig => "a readable Prow config (`--prow-config`)",
            Self::Checkout => "a whole test-infra checkout",
            Self::Dashboards => "the tree's dashboards",
            Self::EveryJobFile => "the jobs in unreadable files",
            Self::History => "git history (`--base`)",
        }
    }
}

pub struct Context<'a> {
    pub tree: &'a Tree<'a>,
    pub profile: Profile,
    pub policy: &'a Policy,
    pub ladder: &'a Ladder,
}

impl<'a> Context<'a> {
    pub fn new(tree: &'a Tree<'a>, profile: Profile, policy: &'a Policy, ladder: &'a Ladder) -> Self {
        Self { tree, profile, policy, ladder }
    }

    pub fn has(&self, input: Input) -> bool {
        let files = self.tree.files;
        match input {
            Input::ProwConfig => files.main.as_ref().is_some_and(|main| main.fault.is_none()),
            Input::Checkout => files.layout.root.is_some() && self.has(Input::ProwConfig),
            Input::Dashboards => {
                self.has(Input::Checkout)
                    && !files.testgrid.is_empty()
                    && files.testgrid.iter().all(|file| file.fault.is_none())
            }
            Input::EveryJobFile => files.prow_documents().all(|file| file.fault.is_none()),
            Input::History => false,
        }
    }
}

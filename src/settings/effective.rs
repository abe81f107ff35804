//! The settings in force for a job: which rules apply and how hard, the policy, and the ladder.

use super::{Conventions, Freeze, Ladder, Online, Policy};
use crate::base::finding::RuleName;
use crate::syntax::yaml::Value;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Profile {
    /// Only what Prow's strict load refuses; for any Prow instance
    Prow,
    /// Also TestGrid and the likely mistakes that hold on any instance
    General,
    /// Also test-infra's policy, its release forker and branches, and promotion
    #[default]
    Kubernetes,
}

/// What `[lint]` makes of a rule.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Level {
    Error,
    Warning,
    Off,
}

#[derive(Clone)]
pub struct EffectiveSettings {
    pub profile: Option<Profile>,
    pub policy: Policy,
    pub ladder: Ladder,
    pub online: Online,
    /// The [`KEYS`](Self::KEYS) that set them.
    pub written: Value,
}

impl EffectiveSettings {
    pub const KEYS: [&str; 5] = ["profile", "lint", "policy", "ladder", "online"];

    /// From the content of some manifests, of which the last counts most.
    pub fn read<'v>(
        conventions: &Conventions,
        layers: impl IntoIterator<Item = &'v Value>,
        freezes: &[Freeze],
    ) -> Result<Self, String> {
        let mut written = Value::map::<&str>([]);
        for layer in layers {
            written.merge(&Value::map(layer.entries().iter().filter(|(key, _)| Self::KEYS.contains(&&**key)).cloned()));
        }
        Ok(Self {
            profile: clap::ValueEnum::from_str(written.get("profile").text(), false).ok(),
            policy: conventions.with("policy", written.get("policy"))?,
            ladder: Ladder { freezes: freezes.to_vec(), ..conventions.with("ladder", written.get("ladder"))? },
            online: conventions.with("online", written.get("online"))?,
            written,
        })
    }

    /// A rule's own entry counts before its family's.
    pub fn level(&self, rule: RuleName) -> Option<Level> {
        let levels = Some(self.written.get("lint")).filter(|levels| levels.is_map())?;
        let family = format!("{}/*", rule.0.split('/').next()?);
        [rule.0, &family].into_iter().find_map(|key| clap::ValueEnum::from_str(levels.get(key).text(), false).ok())
    }
}

impl PartialEq for EffectiveSettings {
    fn eq(&self, other: &Self) -> bool {
        let rules = |it: &'_ Self| ["lint", "policy"].map(|key| it.written.get(key).to_json());
        (self.profile, &self.ladder, rules(self)) == (other.profile, &other.ladder, rules(other))
    }
}

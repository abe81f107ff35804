//! Kubernetes' constants and exception lists. `kubernetes.toml` holds today's values, and the
//! `[policy]` table of a manifest overrides them key by key.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::grammar::duration::Duration;
use crate::source::SourceFile;
use crate::yaml::Value;

pub const DEFAULTS: &str = include_str!("kubernetes.toml");

/// Each field's comment is its description in the manifest's schema.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Policy {
    /// The longest timeout of a release-blocking job.
    #[schemars(with = "String")]
    pub blocking_timeout: Duration,
    /// The longest wait between runs of a release-blocking job on master.
    #[schemars(with = "String")]
    pub blocking_interval: Duration,
}

impl Policy {
    /// The defaults, with each key of `overrides` replacing its own.
    pub fn with(overrides: &Value) -> Result<Self, String> {
        let mut policy = crate::toml::parse(&Arc::new(SourceFile::new("kubernetes.toml", DEFAULTS)))
            .map_err(|error| error.message)?;
        overrides.entries().iter().for_each(|(key, value)| *policy.slot(key) = value.clone());
        serde_json::from_value(policy.to_json()).map_err(|error| error.to_string())
    }
}

//! The manifest's text, read and edited.

use std::sync::Arc;

use crate::base::finding::Finding;
use crate::base::source::{Location, SourceFile};
use crate::generate::manifest::rules;
use crate::syntax::edit::toml;
use crate::syntax::yaml::Value;

/// The manifest's content, without the short forms spelt out.
pub fn as_written(manifest: &Arc<SourceFile>) -> Value {
    crate::syntax::toml::parse(manifest).unwrap_or_default()
}

pub fn edited(file: &Arc<SourceFile>, content: &Value) -> Result<Arc<SourceFile>, Vec<Finding>> {
    toml::edited(file, content).map_err(|it| vec![refusal(it.at, "the manifest cannot be edited", &it.reason)])
}

pub fn refusal(at: Location, message: impl Into<String>, help: &str) -> Finding {
    Finding::error(rules::NO_EFFECT, at, message, help)
}

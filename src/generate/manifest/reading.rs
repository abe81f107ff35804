//! What every reader of a part of the manifest shares: faults at their line, lists of entries, and dates.

use std::path::Path;

use jiff::civil::Date;

use crate::base::finding::{Finding, RuleName};
use crate::base::source::Location;
use crate::syntax::yaml::Value;

pub const FILE_NAME: &str = "jobs.toml";
pub const FORMAT_VERSION: &str = "1";

/// Rules that are raised while a manifest is read and rendered. `lint::manifest` has their pages.
pub mod rules {
    use crate::base::finding::RuleName;

    pub const SYNTAX: RuleName = RuleName("manifest/syntax");
    pub const SCHEMA: RuleName = RuleName("manifest/schema");
    pub const UNKNOWN_NAME: RuleName = RuleName("manifest/unknown-name");
    pub const NO_MATCH: RuleName = RuleName("manifest/no-match");
    pub const NO_EFFECT: RuleName = RuleName("manifest/no-effect");
    pub const DUPLICATE_NAME: RuleName = RuleName("manifest/duplicate-name");
    pub const IDENTICAL_JOBS: RuleName = RuleName("manifest/identical-jobs");
    pub const TEMPLATE: RuleName = RuleName("manifest/template");
    pub const OUTPUT_PATH: RuleName = RuleName("manifest/output-path");
    pub const STALE: RuleName = RuleName("manifest/stale");
    pub const TOO_LARGE: RuleName = RuleName("manifest/too-large");
}

/// A step that stops at its first fault.
pub type Fallible<T> = Result<T, Box<Finding>>;

pub fn fault(
    rule: RuleName,
    at: impl Into<Location>,
    message: impl Into<String>,
    help: impl Into<String>,
) -> Box<Finding> {
    Box::new(Finding::error(rule, at, message, help))
}

/// An error for a `name` that is none of the `known` ones, with a remedy if one is certainly meant.
pub fn unknown<'k>(
    rule: RuleName,
    at: impl Into<Location>,
    message: String,
    name: &str,
    known: impl IntoIterator<Item = &'k str>,
) -> Box<Finding> {
    let mut finding = fault(rule, at, message, "");
    finding.suggest(name, known);
    finding
}

impl From<&Value> for Location {
    /// The line that a value came from.
    fn from(value: &Value) -> Self {
        value.origin.clone().unwrap_or_else(|| Self::of_path(Path::new(FILE_NAME)))
    }
}

/// Reads every entry of an array of tables, and keeps the faults.
pub fn each<T>(content: &Value, key: &str, read: impl Fn(&Value) -> Fallible<T>, faults: &mut Vec<Finding>) -> Vec<T> {
    content.get(key).items().iter().filter_map(|entry| read(entry).map_err(|fault| faults.push(*fault)).ok()).collect()
}

/// Only `YYYY-MM-DD` is taken, since any other order of the parts could mean two days.
pub fn parse_date(text: &str) -> Result<Date, String> {
    let parsed = Some(text.trim())
        .filter(|text| text.len() == 10 && text.as_bytes()[4] == b'-')
        .and_then(|text| text.parse().ok());
    parsed.ok_or_else(|| format!("`{text}` is not a date of the form YYYY-MM-DD"))
}

pub fn date(value: &Value) -> Fallible<Date> {
    parse_date(value.text())
        .map_err(|reason| fault(rules::SCHEMA, value, reason, "write the UTC day alone, as in 2026-07-23"))
}

//! Whose settings speak for a finding, and what their `profile` and `[lint]` make of it.

use crate::base::finding::{Finding, Severity};
use crate::base::source::Location;
use crate::base::words::suggest;
use crate::lint::manifest::exceptions::INVALID_LEVEL;
use crate::lint::prow::reading::UNKNOWN_FIELD;
use crate::lint::{self, Family, Report, Rule, Waiving};
use crate::output::Rendered;
use crate::settings::{EffectiveSettings, Level, Settings};
use crate::tree::View;

/// The manifest whose job a finding is about, or else whose file it lies in.
pub fn owner<'a>(finding: &Finding, view: &View<'a>) -> Option<&'a Rendered> {
    match finding.job.as_ref().and_then(|job| job.id) {
        Some(job) => view.generator(job).map(|generator| generator.rendered),
        None => view.snapshot.manifests.iter().find(|rendered| finding.places().any(|at| rendered.holds(at.path()))),
    }
}

/// The ladders and their criteria are the tree's to set.
pub fn settings_for<'s>(finding: &Finding, view: &View, settings: &'s Settings) -> &'s EffectiveSettings {
    let owner = owner(finding, view).filter(|_| Family::of(finding.rule) != Family::Promotion);
    owner.map_or(&settings.tree, |rendered| settings.of(&rendered.manifest.name))
}

/// `None` if the rule is off.
pub fn severity(finding: &Finding, rule: &Rule, effective: &EffectiveSettings) -> Option<Severity> {
    match effective.level(rule.name) {
        Some(Level::Error) => Some(Severity::Error),
        Some(Level::Warning) if can_be_lowered(rule) => Some(Severity::Warning),
        _ if is_off(rule, effective) => None,
        _ => Some(finding.severity),
    }
}

pub fn is_off(rule: &Rule, effective: &EffectiveSettings) -> bool {
    effective.level(rule.name) == Some(Level::Off) && can_be_lowered(rule)
}

fn can_be_lowered(rule: &Rule) -> bool {
    // Only Prow's strict load refuses an unknown field.
    rule.name == UNKNOWN_FIELD.name || rule.severity == Severity::Warning || !matches!(rule.waiving, Waiving::Never(..))
}

pub fn check(view: &View, findings: &mut Vec<Finding>) {
    let mut report = Report::new(&INVALID_LEVEL, None, findings);
    let families = Family::ALL.map(|family| format!("{}/*", family.name()));
    for manifest in view.snapshot.manifests.iter().map(|rendered| &rendered.manifest) {
        for (name, level) in manifest.get("lint").entries() {
            let (rule, lowers) = (lint::rule(name), level.text() != "error");
            let names = || lint::rules().map(|rule| rule.name.0).chain(families.iter().map(String::as_str));
            let is_promotion = name.starts_with(Family::Promotion.name());
            let (message, help) = match rule.filter(|rule| lowers && !can_be_lowered(rule)).map(|rule| rule.waiving) {
                Some(Waiving::Never(why, instead)) => (format!("`{name}` cannot be lowered{why}"), instead.to_owned()),
                _ if !names().any(|known| known == &**name) => {
                    (format!("there is no rule `{name}`"), suggest(name, names()))
                }
                _ if is_promotion && !view.snapshot.settings.speaks_for_tree(&manifest.name) => (
                    format!("the level of `{name}` is the tree's to set"),
                    "move it to the jobs.toml at the tree's root".to_owned(),
                ),
                _ => continue,
            };
            report.add(Location::from(level), message, help);
        }
    }
}

//! The jobs that a manifest describes, and the entries that reach none of them.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::precedence::Planner;
use super::seeds::{Seed, seeds};
use super::{Canary, Fallible, Manifest, Planned, Selector, Subject, date, fault, rules, unknown};
use crate::base::finding::Finding;
use crate::base::remedy::Remedy;
use crate::base::source::Location;
use crate::base::words::nearest;
use crate::syntax::yaml::Value;

/// A cell that is left out, and why.
#[derive(Clone)]
pub struct Excluded {
    pub subject: Subject,
    pub reason: String,
}

pub struct Plan<'m> {
    /// In the order of the manifest, retired ones included.
    pub jobs: Vec<Planned<'m>>,
    pub excluded: Vec<Excluded>,
    pub planner: Planner<'m>,
}

impl<'m> Plan<'m> {
    pub fn new(manifest: &'m Manifest) -> Result<Self, Vec<Finding>> {
        let mut faults = Vec::new();
        let planner = Planner::new(manifest, &mut faults);
        let seeds = seeds(manifest, &mut faults);
        if !faults.is_empty() {
            return Err(faults);
        }
        let exclusion_of = |seed: &Seed| planner.excludes.iter().find(|(selector, _)| selector.matches(&seed.subject));
        let excluded = seeds
            .iter()
            .filter_map(|seed| {
                Some(Excluded {
                    subject: seed.subject.clone(),
                    reason: exclusion_of(seed)?.1.get("reason").text().to_owned(),
                })
            })
            .collect();
        let planned: Vec<_> =
            seeds.par_iter().filter(|seed| exclusion_of(seed).is_none()).map(|seed| planner.plan(seed)).collect();
        let jobs = planned.into_iter().filter_map(|job| job.map_err(|fault| faults.push(*fault)).ok()).collect();
        let mut plan = Self { jobs, excluded, planner };
        for (name, table) in manifest.get("canary").entries() {
            match plan.canary(name, table) {
                Ok(canary) => plan.jobs.push(canary),
                Err(fault) => faults.push(*fault),
            }
        }
        if faults.is_empty() {
            let selectors = plan.planner.excludes.iter().map(|(selector, _)| selector);
            let idle = selectors.filter(|selector| !plan.excluded.iter().any(|cell| selector.matches(&cell.subject)));
            faults.extend(idle.map(|selector| plan.matches_nothing(selector)));
        }
        if faults.is_empty() { Ok(plan) } else { Err(faults) }
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.jobs.iter().map(|job| job.subject.name.as_str())
    }

    fn matches_nothing(&self, selector: &Selector) -> Finding {
        let (at, message) = (selector.at.clone(), "this selector matches no job");
        let is_typo = |job: &&String| nearest(job, self.names()).is_some_and(|near| near != *job);
        if let Some(job) = selector.jobs().and_then(|jobs| jobs.iter().find(is_typo)) {
            return *unknown(rules::NO_MATCH, at, message.to_owned(), job, self.names());
        }
        let help = "no job has all of these values, or those that do are excluded; correct the entry or remove it";
        Finding::error(rules::NO_MATCH, at, message, help)
    }

    fn no_job(&self, name: &str, cause: &Value) -> Box<Finding> {
        let message = format!("there is no job `{name}`");
        let Some(job) = self.jobs.iter().find(|job| job.former_names.iter().any(|former| former == name)) else {
            return unknown(rules::NO_MATCH, cause, message, name, self.names());
        };
        let mut finding = fault(rules::NO_MATCH, cause, message, format!("it is now named `{}`", job.subject.name));
        finding.remedy(Remedy::replace(Location::from(cause), name, &job.subject.name));
        finding
    }

    /// Overrides, patches, ceilings and exceptions that reach no job.
    pub fn unmatched(&self) -> Vec<Finding> {
        let manifest = self.planner.manifest;
        let subjects = || self.jobs.iter().map(|job| &job.subject);
        let used: FxHashSet<usize> = subjects().flat_map(|job| self.planner.overrides_of(job)).collect();
        let overrides = self.planner.overrides.iter().enumerate();
        let overrides = overrides.filter_map(|(index, (selector, _))| (!used.contains(&index)).then_some(selector));
        let ceilings = manifest
            .ceilings
            .iter()
            .filter(|ceiling| !subjects().any(|job| ceiling.covers(job)))
            .map(|ceiling| &ceiling.selector);
        let mut faults: Vec<Finding> =
            overrides.chain(ceilings).take(100).map(|selector| self.matches_nothing(selector)).collect();

        let names: FxHashSet<&str> = self.names().collect();
        let patched = manifest.get("patch").entries().iter().map(|(name, table)| (&**name, table));
        let kept = self
            .planner
            .axis_values
            .values()
            .flat_map(|value| value.get("keep").items())
            .map(|name| (name.text(), name));
        let strays = patched.chain(kept).filter(|(name, _)| !names.contains(name)).take(100);
        faults.extend(strays.map(|(name, cause)| *self.no_job(name, cause)));
        faults
    }

    fn canary(&self, name: &str, table: &'m Value) -> Fallible<Planned<'m>> {
        let of = table.get("of");
        let is_named = |job: &&Planned| job.subject.name == of.text() && job.canary.is_none();
        // Of a presubmit's branch variants, the canary follows the one that is not released.
        let original = (self.jobs.iter().filter(is_named).min_by_key(|job| job.released_by.is_some()))
            .ok_or_else(|| self.no_job(of.text(), of))?;
        let mut canary = Planned {
            former_names: Vec::new(),
            own_layers_from: original.layers.len(),
            named_by: table,
            canary: Some(Canary {
                of: of.text().to_owned(),
                expires: date(table.get("expires"))?,
                at: Location::from(table.get("expires")),
            }),
            released_by: None,
            ..original.clone()
        };
        canary.subject.name = name.to_owned();
        self.planner.stack(&mut canary, table, 0)?;
        Ok(canary)
    }
}

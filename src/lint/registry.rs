//! Every rule, and the loop that runs them over a tree.

use std::cell::LazyCell;

use rayon::prelude::*;

use super::{Check, Context, Report, Rule, intent, manifest, policy, promotion, prow, testgrid};
use crate::base::finding::Finding;
use crate::model::prow::Job;
use crate::model::workload::Workload;

/// Each rule goes over this many jobs in a row, which keeps both its code and their text in the processor's caches.
const BATCH: usize = 32;

/// In the order of the manual.
pub fn rules() -> impl Iterator<Item = &'static Rule> + Clone {
    // A constant would be compiled once for each caller.
    static FAMILIES: [&[&[Rule]]; 6] =
        [manifest::RULES, prow::RULES, testgrid::RULES, policy::RULES, intent::RULES, promotion::RULES];
    FAMILIES.iter().copied().flatten().copied().flatten()
}

pub fn rule(name: &str) -> Option<&'static Rule> {
    rules().find(|rule| rule.name.0 == name)
}

/// Those of `rules` that go job by job look only at the wanted jobs that `is_due` accepts.
pub fn run(context: &Context, rules: &[&Rule], is_due: impl Fn(&Job) -> bool) -> Vec<Finding> {
    let whole_tree = rules.par_iter().flat_map_iter(|rule| {
        let mut findings = Vec::new();
        match rule.check {
            Check::Tree(check) => check(context, &mut Report::new(rule, None, &mut findings)),
            Check::Loading => {
                findings.extend(context.view.snapshot.findings.iter().filter(|it| it.rule == rule.name).cloned())
            }
            _ => {}
        }
        findings
    });
    let (repository, looks_outside) = (context.repository(), rules.iter().any(|it| matches!(it.check, Check::Outside)));
    let jobs: Vec<&Job> = context.wanted_jobs().filter(|job| is_due(job)).collect();
    let job_by_job = jobs.par_chunks(BATCH).flat_map_iter(|jobs| {
        let mut findings = Vec::new();
        let workloads = LazyCell::new(|| Vec::from_iter(jobs.iter().map(|job| Workload::new(job, &repository))));
        for rule in rules {
            for (at, job) in jobs.iter().enumerate() {
                let report = &mut Report::new(rule, Some(job), &mut findings);
                match rule.check {
                    // A value of the wrong type reads as empty, which would set off other rules.
                    Check::Job(check) if !job.is_malformed() => check(job, context, report),
                    Check::AnyJob(check) => check(job, context, report),
                    Check::Workload(check) => check(&workloads[at], report),
                    _ => {}
                }
            }
        }
        if looks_outside {
            workloads.iter().for_each(|workload| intent::outside::check(workload, context, &mut findings));
        }
        findings
    });
    whole_tree.chain(job_by_job).collect()
}

//! Every rule, and the loop that runs them over a tree.

use std::cell::LazyCell;
use std::sync::LazyLock;

use rayon::prelude::*;

use super::census::Census;
use super::{Check, Context, Report, Rule, intent, manifest, policy, promotion, prow, testgrid};
use crate::base::finding::Finding;
use crate::model::prow::Job;
use crate::model::workload::Workload;
use crate::model::workload::tools::TOOLS;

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

/// Does at once what the first rule to need each would do.
pub fn read_built_in_facts() {
    crate::model::prow::schema::shape("outline");
    crate::model::testgrid::schema::shape("config");
    LazyLock::force(&TOOLS);
    LazyLock::force(&intent::flag_names::ALL);
}

pub fn census<'r, 'j>(rules: impl Iterator<Item = &'r Rule>, jobs: impl Iterator<Item = &'j Job<'j>>) -> Census {
    Census::new(&Vec::from_iter(rules.filter_map(|rule| Some((rule.name, rule.count?)))), &Vec::from_iter(jobs))
}

/// Those of `rules` that go job by job look only at the wanted jobs that `is_due` accepts.
pub fn run(context: &Context, rules: &[&Rule], is_due: impl Fn(&Job) -> bool) -> Vec<Finding> {
    let whole_tree = rules.par_iter().with_max_len(4).flat_map_iter(|rule| {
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
    let job_by_job = jobs.par_chunks(BATCH).with_max_len(1).flat_map_iter(|jobs| {
        jobs.iter().for_each(|job| job.node.prefetch());
        let is_repeat = Vec::from_iter([false].into_iter().chain(jobs.windows(2).map(|it| it[1].has_setup_of(it[0]))));
        let mut findings = Vec::new();
        let workloads = LazyCell::new(|| Vec::from_iter(jobs.iter().map(|job| Workload::new(job, &repository))));
        for rule in rules {
            match rule.check {
                Check::Job(check) | Check::AnyJob(check) => {
                    let mut has_passed = false;
                    for (job, is_repeat) in jobs.iter().zip(&is_repeat) {
                        // A value of the wrong type reads as empty, which would set off other rules.
                        let is_unreadable = job.is_malformed() && matches!(rule.check, Check::Job(_));
                        if !(is_unreadable || rule.is_of_setup && *is_repeat && has_passed) {
                            let before = findings.len();
                            check(job, context, &mut Report::new(rule, Some(job), &mut findings));
                            has_passed = findings.len() == before;
                        }
                    }
                }
                Check::Workload(check) => {
                    workloads.iter().for_each(|it| check(it, &mut Report::new(rule, Some(it.job), &mut findings)))
                }
                _ => {}
            }
        }
        if looks_outside {
            workloads.iter().for_each(|workload| intent::outside::check(workload, context, &mut findings));
        }
        findings
    });
    whole_tree.chain(job_by_job).collect()
}

//! Which outside facts are worth asking for.

use std::collections::BTreeMap;

use rayon::prelude::*;

use crate::lint::intent::outside::rule_for;
use crate::lint::{Context, Rule};
use crate::model::prow::Job;
use crate::model::workload::Workload;
use crate::outside::{Question, needs};
use crate::tree::Comparison;

/// Each question, and whether the change makes some job need its answer. Without a change, all are new.
pub fn of_jobs(
    context: &Context,
    change: Option<&Comparison>,
    wants: impl Fn(&Job, &Rule) -> bool + Sync,
) -> BTreeMap<Question, bool> {
    let old = change.map(|change| Context::new(change.old, &change.settings, context.today));
    let (repository, old_repository) = (context.repository(), old.as_ref().map(Context::repository));
    let of_job = |job: &Job| {
        let earlier = change.and_then(|change| change.earlier(job.id)).zip(old_repository.as_ref());
        let before = earlier.map(|(job, repository)| needs(&Workload::new(job, repository))).unwrap_or_default();
        let now = needs(&Workload::new(job, &repository)).into_iter().map(|need| need.question);
        let now = now.filter(|question| wants(job, rule_for(question)));
        now.map(|question| (before.iter().all(|old| old.question != question), question)).collect::<Vec<_>>()
    };
    let mut questions = BTreeMap::new();
    for (is_new, question) in context.view.jobs().par_iter().flat_map_iter(of_job).collect::<Vec<_>>() {
        *questions.entry(question).or_default() |= is_new;
    }
    questions
}

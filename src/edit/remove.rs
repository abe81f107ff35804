//! `remove`: jobs go, but one that is chosen by some of its branches stays for the others.

use super::{JobChange, Plan, Wanted};
use crate::base::words::some_of;
use crate::model::prow::Job;
use crate::select::Selector;
use crate::syntax::yaml::Value;

pub fn plan<'a>(jobs: &[&'a Job<'a>], selector: &Selector) -> Plan<'a> {
    let change = |job: &&'a Job<'a>| {
        let mut narrowed = Wanted::like(job);
        let listed = narrowed.value.get("branches").items().iter().zip(job.named_branches());
        let others = Vec::from_iter(listed.filter(|(_, name)| !selector.takes_branch(name)).map(|(it, _)| it.clone()));
        if others.is_empty() {
            return JobChange::Remove(job);
        }
        *narrowed.value.slot("branches") = Value::list(others);
        JobChange::Change(job, narrowed)
    };
    let jobs = Vec::from_iter(jobs.iter().map(change));
    let kept = Vec::from_iter(jobs.iter().filter_map(JobChange::wanted).map(Wanted::name));
    let note = (!kept.is_empty()).then(|| format!("these stay for their other branches: {}", some_of(kept, 4)));
    Plan { jobs, notes: Vec::from_iter(note), ..Plan::default() }
}

//! Jobs that Prow cannot tell apart.

use super::conflict::clashes;
use crate::base::limits;
use crate::lint::prelude::*;
use crate::model::prow::Config;

pub const RULES: &[Rule] = &[DUPLICATE_JOB, DUPLICATE_CONTEXT];

/// Jobs of one kind and repository with one name.
pub fn namesakes<'c, 'a>(config: &'c Config<'a>) -> Vec<Vec<&'c Job<'a>>> {
    config.jobs_sharing(|job| (!job.name.is_empty() && !job.is_malformed()).then_some((job.kind, job.repo, job.name)))
}

fn refuse_crowds(sets: &[Vec<&Job>], shared: &str, report: &mut Report) {
    for job in sets.iter().filter_map(|set| set.get(limits::VARIANTS)) {
        let message = format!("more than jobgen's limit of {} jobs have this {shared}", limits::VARIANTS);
        report.add(job.location(), message, "let one job serve several branches").about(*job);
    }
}

const DUPLICATE_JOB: Rule = Rule {
    name: RuleName("prow/duplicate-job"),
    summary: "a job is defined twice",
    why: "Periodics need distinct names. Two presubmits or postsubmits of one repository may share a name only on \
          separate branches. Prow compares the patterns as text: two jobs that have only `skip_branches` always overlap.",
    bad: "# in a presubmit\nname: pull-app-unit\n# in a presubmit\nname: pull-app-unit\nbranches: [release-1.0]",
    good: "# in a presubmit\nname: pull-app-unit\nskip_branches: [release-1.0]\n\
           # in a presubmit\nname: pull-app-unit\nbranches: [release-1.0]\nannotations: null",
    check: Check::Tree(|context, report| {
        let sets = namesakes(&context.tree.prow);
        refuse_crowds(&sets, "name", report);
        for (first, job) in clashes(sets, Job::duplicates) {
            let (message, help) = match job.kind {
                JobKind::Periodic => ("another periodic has this name".to_owned(), "rename or remove one of them"),
                _ if [first, job].iter().any(|job| job.misspells(&["branches", "skip_branches"])) => continue,
                kind => (
                    format!("another {kind} of `{}` has this name on the same branches", job.repo),
                    "rename one, or give one `branches` that the other lists in `skip_branches`",
                ),
            };
            report.add(job.location(), message, help).about(job).related(first.location(), "first defined here");
        }
    }),
    ..Rule::PROWS_OWN
};

/// The sets of jobs that have one context under more than one name.
pub fn by_context<'c, 'a>(config: &'c Config<'a>) -> Vec<Vec<&'c Job<'a>>> {
    let has_context = |job: &Job| job.kind != JobKind::Periodic && !job.is_malformed();
    let mut sets = config.jobs_sharing(|job| has_context(job).then(|| (job.kind, job.repo, job.context())));
    sets.retain(|set| set.iter().any(|job| job.name != set[0].name));
    sets
}

/// Each job that has the context of an earlier job of another name, and of which `also` holds. The
/// job that spells the context out comes second.
pub fn shared_contexts<'c, 'a>(
    sets: Vec<Vec<&'c Job<'a>>>,
    also: impl Fn(&Job<'a>, &Job<'a>) -> bool,
) -> Vec<(&'c Job<'a>, &'c Job<'a>)> {
    let pairs = clashes(sets, |a, b| a.name != b.name && also(a, b));
    pairs.into_iter().map(|(a, b)| if b.context() == b.name { (b, a) } else { (a, b) }).collect()
}

pub fn share_a_branch(a: &Job, b: &Job) -> bool {
    a.branches().intersects(b.branches())
}

pub fn report_shared_context(job: &Job, other: &Job, message: String, report: &mut Report) {
    report
        .add(context_of(job), message, "remove `context`, so that it is the job's name")
        .about(job)
        .related(context_of(other), "the other job's context")
        .remedy(Some(job.get("context")).filter(|it| it.is_set()).map(|it| Remedy::remove(it, "context")));
}

/// The field that sets the job's context.
fn context_of<'a>(job: &Job<'a>) -> Node<'a> {
    job.get("context").or(job.get("name"))
}

const DUPLICATE_CONTEXT: Rule = Rule {
    name: RuleName("prow/duplicate-context"),
    summary: "two jobs report to one status context on the same branches",
    why: "Each would overwrite the other's result. Prow refuses this even with `skip_report`.",
    bad: "# in a postsubmit\ncontext: build\n# in a postsubmit\ncontext: build",
    good: "# in a postsubmit\ncontext: build\n# in a postsubmit\ncontext: publish",
    check: Check::Tree(|context, report| {
        let sets = by_context(&context.tree.prow);
        refuse_crowds(&sets, "context", report);
        for (other, job) in shared_contexts(sets, share_a_branch) {
            let message = format!("`{}` has the same context on the same branches", other.name);
            report_shared_context(job, other, message, report);
        }
    }),
    fixing: Some(Fixing::Unsafe),
    ..Rule::PROWS_OWN
};

//! How a Tekton pipeline refers to the repositories that Prow clones.

use crate::lint::prelude::*;

pub const RULES: &[Rule] = &[MISMATCHED_PIPELINE_REFS];

pub const TEKTON: &str = "tekton-pipeline";
const IMPLICIT_REF: &str = "PROW_IMPLICIT_GIT_REF";
const EXTRA_REF: &str = "PROW_EXTRA_GIT_REF_";

pub fn pipeline<'a>(job: &Job<'a>) -> Node<'a> {
    job.get("tekton_pipeline_run_spec").get("v1beta1").or(job.get("pipeline_run_spec"))
}

const MISMATCHED_PIPELINE_REFS: Rule = Rule {
    name: RuleName("prow/mismatched-pipeline-refs"),
    summary: "a pipeline's tasks and the job's repositories do not match",
    why: "Each entry of `extra_refs` must be used by a task as `PROW_EXTRA_GIT_REF_0`, `_1` and so on, and no task may \
          name another. A periodic has no `PROW_IMPLICIT_GIT_REF`.",
    bad: "# in a presubmit\nagent: tekton-pipeline\ndecorate: false\nspec: null\npipeline_run_spec:\n  pipelineSpec:\n    \
          tasks:\n    - taskRef: {name: PROW_EXTRA_GIT_REF_0}",
    good: "# in a presubmit\nagent: tekton-pipeline\ndecorate: false\nspec: null\npipeline_run_spec:\n  pipelineSpec:\n    \
           tasks:\n    - taskRef: {name: PROW_IMPLICIT_GIT_REF}",
    check: Check::Job(check_refs),
    ..Rule::PROWS_OWN
};

fn check_refs(job: &Job, _: &Context, report: &mut Report) {
    if job.agent() != TEKTON || !pipeline(job).is_set() {
        return;
    }
    let mut unused: Vec<Option<Node>> = job.get("extra_refs").items().map(Some).collect();
    let mut has_stray_task = false;
    for name in pipeline(job).get("pipelineSpec").get("tasks").items().map(|task| task.get("taskRef").get("name")) {
        if name.text() == IMPLICIT_REF && job.kind == JobKind::Periodic {
            let help = format!("list the repository in `extra_refs`, and write `{EXTRA_REF}0`");
            report.add(name, "a periodic has no repository of its own", help);
        }
        let Some(digits) = extra_ref_index(name.text()) else { continue };
        let index = digits.parse::<usize>().ok().filter(|index| index.to_string() == digits);
        if let Some(entry) = index.and_then(|index| unused.get_mut(index)) {
            *entry = None;
        } else {
            has_stray_task = true;
            let help = "count the entries from 0, without leading zeros";
            report.add(name, format!("`extra_refs` has no entry `{digits}`"), help);
        }
    }
    for (index, entry) in unused.into_iter().enumerate().filter(|_| !has_stray_task) {
        if let Some(entry) = entry {
            let help = format!("add a task whose `taskRef.name` is `{EXTRA_REF}{index}`, or remove the entry");
            report.add(entry, "no task uses this entry of `extra_refs`", help);
        }
    }
}

fn extra_ref_index(name: &str) -> Option<&str> {
    let mut numbers = name.split(EXTRA_REF).skip(1).filter_map(|rest| rest.split(|c: char| !c.is_ascii_digit()).next());
    numbers.find(|digits| !digits.is_empty())
}

//! Fields that only some agents take.

use super::tekton::{TEKTON, pipeline};
use crate::lint::prelude::*;
use crate::model::prow::defaults::AGENT as DEFAULT_AGENT;

pub const RULES: &[Rule] = &[MISSING_SPEC, WRONG_AGENT, WRONG_NAMESPACE, UNKNOWN_AGENT];

const JENKINS: &str = "jenkins";
const AGENTS: [&str; 3] = [DEFAULT_AGENT, JENKINS, TEKTON];

const MISSING_SPEC: Rule = Rule {
    name: RuleName("prow/missing-spec"),
    summary: "a job has nothing for its agent to run",
    why: "The default agent, `kubernetes`, runs `spec`. `tekton-pipeline` runs `pipeline_run_spec`.",
    bad: "# in a periodic\nspec: null",
    good: "# in a periodic\nspec:\n  containers:\n  - image: alpine\n    command: [make]",
    check: Check::Job(|job, _, report| {
        let (field, help) = match job.agent() {
            DEFAULT_AGENT => ("spec", "add `spec`, with `containers`"),
            TEKTON => ("pipeline_run_spec", "add `pipeline_run_spec`"),
            _ => return,
        };
        // The other agent's spec is `wrong-agent`'s to report.
        if !job.get("spec").is_set() && !pipeline(job).is_set() && !job.misspells(&[field, "containers", "agent"]) {
            report.add(job.location(), format!("the job has no `{field}`"), help);
        }
    }),
    ..Rule::PROWS_OWN
};

const WRONG_AGENT: Rule = Rule {
    name: RuleName("prow/wrong-agent"),
    summary: "a job has a field that its agent does not take",
    why: "`spec`, decoration and `error_on_eviction` are for the agent `kubernetes`, and a pipeline is for \
          `tekton-pipeline`.",
    bad: "# in a periodic\nagent: jenkins",
    good: "# in a periodic\nagent: kubernetes",
    check: Check::Job(|job, _, report| {
        let agent = job.agent();
        let foreign = match agent {
            DEFAULT_AGENT | JENKINS if pipeline(job).is_set() => Some((pipeline(job), "a pipeline", TEKTON)),
            JENKINS | TEKTON if job.get("spec").is_set() => Some((job.get("spec"), "`spec`", DEFAULT_AGENT)),
            JENKINS | TEKTON if job.is_decorated() => {
                let cause = job.decoration.own.or(job.get("decorate")).or(job.get("agent"));
                Some((cause, "decoration", DEFAULT_AGENT))
            }
            JENKINS | TEKTON if job.get("error_on_eviction").is_true() => {
                Some((job.get("error_on_eviction"), "`error_on_eviction`", DEFAULT_AGENT))
            }
            _ => None,
        };
        if let Some((field, what, wanted)) = foreign.filter(|_| !job.misspells(&["agent"])) {
            let message = format!("the agent `{agent}` does not take {what}");
            report.add(field.key_location(), message, format!("do without it, or write `agent: {wanted}`"));
        }
    }),
    ..Rule::PROWS_OWN
};

const WRONG_NAMESPACE: Rule = Rule {
    name: RuleName("prow/wrong-namespace"),
    summary: "a job asks for a namespace other than Prow's `pod_namespace`",
    why: "Only Tekton jobs may choose their namespace.",
    needs: &[Input::ProwConfig],
    bad: "# in a periodic\nnamespace: sig-node",
    good: "# in a periodic\nnamespace: test-pods",
    check: Check::Job(|job, context, report| {
        let namespace = job.get("namespace");
        let pods = context.tree.prow.pod_namespace();
        if namespace.is_filled() && namespace.text() != pods && matches!(job.agent(), DEFAULT_AGENT | JENKINS) {
            report
                .add(namespace, format!("jobs run in `{pods}`, not in `{}`", namespace.text()), "remove `namespace`")
                .remedy(Remedy::remove(namespace, "namespace"));
        }
    }),
    fixing: Some(Fixing::Unsafe),
    ..Rule::PROWS_OWN
};

const UNKNOWN_AGENT: Rule = Rule {
    name: RuleName("prow/unknown-agent"),
    severity: Warning,
    summary: "a job names an agent that Prow does not have",
    why: "Prow loads the job with a warning, and it never starts unless a controller of your own picks it up.",
    bad: "# in a periodic\nagent: kubernets",
    good: "# in a periodic\nagent: kubernetes",
    check: Check::Job(|job, _, report| {
        let agent = job.agent();
        if !AGENTS.contains(&agent) {
            report.add_unknown(job.get("agent"), format!("Prow has no agent `{agent}`"), AGENTS);
        }
    }),
    fixing: Some(Fixing::Unsafe),
    ..Rule::PROWS_OWN
};

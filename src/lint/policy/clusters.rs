//! Where jobs run, and which of them are trusted.

use crate::base::words::quoted;
use crate::lint::prelude::*;

pub const RULES: &[Rule] = &[UNKNOWN_CLUSTER, TRUSTED_PRESUBMIT, MISPLACED_TRUST];

fn is_known(job: &Job, context: &Context) -> bool {
    let cluster = job.cluster();
    context.policy.clusters.iter().any(|known| known == cluster)
}

const UNKNOWN_CLUSTER: Rule = Rule {
    name: RuleName("policy/unknown-cluster"),
    summary: "a job does not name one of the community's build clusters",
    why: "There is no default. The list is the policy's `clusters`.",
    bad: "# in a periodic\ncluster: k8s-infra-prow-biuld",
    good: "# in a periodic\ncluster: k8s-infra-prow-build",
    check: Check::Job(|job, context, report| {
        if is_known(job, context) || job.misspells(&["cluster"]) {
            return;
        }
        let (cluster, known) = (job.get("cluster"), &context.policy.clusters);
        if cluster.is_filled() {
            let message = format!("`{}` is not a build cluster", cluster.text());
            report.add_unknown(cluster, message, known.iter().map(String::as_str));
        } else {
            report.add(job.location(), "the job has no `cluster`", format!("set it to one of {}", quoted(known)));
        }
    }),
    ..Rule::WAIVABLE
};

const TRUSTED_PRESUBMIT: Rule = Rule {
    name: RuleName("policy/trusted-presubmit"),
    summary: "a presubmit runs on the trusted cluster, or is defined among the jobs that push images",
    why: "A presubmit runs code that nobody has reviewed yet, which must not reach release credentials.",
    bad: "# in a presubmit\ncluster: k8s-infra-prow-build-trusted",
    good: "# in a presubmit\ncluster: k8s-infra-prow-build",
    check: Check::Job(|job, context, report| {
        if job.kind != JobKind::Presubmit {
            return;
        }
        let pushing = &context.policy.image_pushing_directory;
        if context.place_of(job).is_some_and(|place| place.is_for_image_pushing) {
            let help = "move it to its repository's own directory, on an ordinary cluster";
            report.add(job.location(), format!("`{}` may hold no presubmit", pushing.display()), help);
        } else if job.cluster() == context.policy.trusted_cluster {
            let help = "choose another cluster, or make the job a postsubmit";
            report.add(job.get("cluster"), "a presubmit may not run on the trusted cluster", help);
        }
    }),
    ..Rule::WAIVABLE
};

const MISPLACED_TRUST: Rule = Rule {
    name: RuleName("policy/misplaced-trust"),
    summary: "a job's cluster and its directory disagree about whether it is trusted",
    why: "The owners of `image-pushing/` and `kubernetes/sig-k8s-infra/trusted/` review what runs on the trusted cluster. \
          Periodics and postsubmits run there exactly when they are defined there.",
    bad: "# in a periodic\ncluster: k8s-infra-prow-build-trusted",
    good: "# in a periodic in config/jobs/kubernetes/sig-k8s-infra/trusted/otter.yaml\ncluster: k8s-infra-prow-build-trusted",
    check: Check::Job(|job, context, report| {
        let Some(place) = context.place_of(job).filter(|_| job.kind != JobKind::Presubmit) else { return };
        let (policy, cluster) = (context.policy, job.get("cluster"));
        match (job.cluster() == policy.trusted_cluster, place.is_trusted) {
            (true, false) => {
                let directories = quoted(policy.trusted_directories.iter().map(|directory| directory.display()));
                let help = format!("choose another cluster, or move the job under one of {directories}");
                report.add(cluster, "the job runs on the trusted cluster, but its file is not trusted", help);
            }
            (false, true) if is_known(job, context) => {
                let help = format!("write `cluster: {}`, or move the job", policy.trusted_cluster);
                report.add(cluster, "the job's file is trusted, but its cluster is not", help);
            }
            _ => {}
        }
    }),
    ..Rule::WAIVABLE
};

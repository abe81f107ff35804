//! CPU and memory.

use crate::base::words::quoted;
use crate::lint::prelude::*;
use crate::syntax::grammar::quantity::Quantity;
use crate::syntax::yaml::Kind;

pub const RULES: &[Rule] = &[MISSING_RESOURCES, UNEQUAL_RESOURCES, EXCESSIVE_RESOURCES];

/// What one container asks of one resource.
struct Claim<'a> {
    resource: &'static str,
    request: Node<'a>,
    limit: Node<'a>,
}

fn claims(container: Node<'_>) -> [Claim<'_>; 2] {
    let resources = container.get("resources");
    let (requests, limits) = (resources.get("requests"), resources.get("limits"));
    ["cpu", "memory"].map(|resource| Claim {
        resource,
        request: requests.entry(resource),
        limit: limits.entry(resource),
    })
}

/// A null reads as zero. A float is read as written, since its text has only 32 bits of precision.
fn amount(node: Node) -> Quantity {
    let written = (node.kind() == Kind::Float).then(|| node.spelling().replace('_', ""));
    written.as_deref().unwrap_or(node.text()).parse().unwrap_or_default()
}

/// The job's containers, unless it only waits for Cloud Build.
fn judged_containers<'a>(job: &Job<'a>, context: &Context<'a>) -> impl Iterator<Item = Node<'a>> + use<'a> {
    let policy = context.policy;
    // In a trusted file, any other cluster is `misplaced-trust`'s to report.
    let is_in_trusted_file =
        || job.kind != JobKind::Presubmit && context.place_of(job).is_some_and(|place| place.is_trusted);
    let is_exempt = job.get("spec").get("serviceAccountName").text() == policy.image_pushing_service_account
        && (job.cluster() == policy.trusted_cluster || is_in_trusted_file());
    job.containers().filter(move |_| !is_exempt).map(|container| container.node)
}

const MISSING_RESOURCES: Rule = Rule {
    name: RuleName("policy/missing-resources"),
    summary: "a container lacks a request or a limit for CPU or memory",
    why: "Jobs share nodes, and one without limits makes the others flaky. Only jobs on the trusted cluster with the \
          service account `gcb-builder` are exempt.",
    bad: "# in the container of a periodic\nresources:\n  requests: {cpu: 2, memory: 4Gi}\n  limits: null",
    good: "# in the container of a periodic\nresources:\n  requests: {cpu: 2, memory: 4Gi}\n  limits: {cpu: 2, memory: 4Gi}",
    is_of_setup: true,
    check: Check::Job(|job, context, report| {
        for container in judged_containers(job, context) {
            let mut missing = Vec::new();
            for Claim { resource, request, limit } in claims(container) {
                let absent =
                    [("requests", request), ("limits", limit)].into_iter().filter(|(_, node)| !node.is_present());
                missing.extend(absent.map(|(side, _)| format!("{side}.{resource}")));
                if limit.is_present() && amount(limit).is_zero() {
                    report.add(limit, format!("the `{resource}` limit is zero"), "set it to what the job needs");
                }
            }
            if !missing.is_empty()
                && !job.misspells(&["resources", "requests", "limits", "cpu", "memory", "serviceAccountName"])
            {
                missing.sort();
                let help = "give `requests` and `limits` the same `cpu` and `memory`";
                report.add(container.get("resources"), format!("`resources` lacks {}", quoted(missing)), help);
            }
        }
    }),
    ..Rule::WAIVABLE
};

const UNEQUAL_RESOURCES: Rule = Rule {
    name: RuleName("policy/unequal-resources"),
    summary: "a container's request and limit differ",
    why: "Only with equal values does Kubernetes guarantee them. They are compared as quantities: `2` equals `2000m`, \
          but `1G` is less than `1Gi`.",
    bad: "# in the container of a periodic\nresources:\n  requests: {memory: 4G}\n  limits: {memory: 4Gi}",
    good: "# in the container of a periodic\nresources:\n  requests: {memory: 4096Mi}\n  limits: {memory: 4Gi}",
    is_of_setup: true,
    check: Check::Job(|job, context, report| {
        for Claim { resource, request, limit } in judged_containers(job, context).flat_map(claims) {
            if request.is_present()
                && request.spelling() != limit.spelling()
                && !amount(limit).is_zero()
                && amount(request) != amount(limit)
            {
                let message =
                    format!("the `{resource}` limit is {}, but the request is {}", amount(limit), amount(request));
                report.add(limit, message, "make them equal").related(request, "the request");
            }
        }
    }),
    ..Rule::WAIVABLE
};

const EXCESSIVE_RESOURCES: Rule = Rule {
    name: RuleName("policy/excessive-resources"),
    summary: "a container asks for more than a build node has free",
    why: "Its pod would never be scheduled. The limits are the policy's `max_cpu` and `max_memory`, for each container, \
          and `oversized_jobs` lists the exceptions.",
    bad: "# in the container of a periodic\nresources:\n  requests: {cpu: 8}\n  limits: {cpu: 8}",
    good: "# in the container of a periodic\nresources:\n  requests: {cpu: 7}\n  limits: {cpu: 7}",
    check: Check::Job(|job, context, report| {
        let policy = context.policy;
        for container in judged_containers(job, context) {
            for (Claim { resource, limit, .. }, most) in
                claims(container).into_iter().zip([policy.max_cpu, policy.max_memory])
            {
                if amount(limit) > most && !policy.oversized_jobs.iter().any(|pattern| pattern.is_match(job.name)) {
                    let message =
                        format!("the `{resource}` limit is {}, above the most that a job may have", limit.text());
                    report.add(limit, message, format!("lower the request and the limit to {most} or less"));
                }
            }
        }
    }),
    ..Rule::WAIVABLE
};

//! Containers and their environment.

use super::conflict::repeated_names;
use crate::lint::prelude::*;

pub const RULES: &[Rule] = &[
    MISSING_CONTAINER,
    UNDECORATED_CONTAINERS,
    INVALID_CONTAINER_NAME,
    UNSUPPORTED_INIT_CONTAINER,
    MISSING_COMMAND,
    DUPLICATE_ENV,
    RESERVED_ENV,
];

const MISSING_CONTAINER: Rule = Rule {
    name: RuleName("prow/missing-container"),
    summary: "a pod has no container",
    why: "There is nothing to run.",
    bad: "# in a periodic\nspec:\n  containers: []",
    good: "# in a periodic\nspec:\n  containers:\n  - image: alpine\n    command: [make]",
    check: Check::Job(|job, _, report| {
        let spec = job.get("spec");
        if spec.is_set() && !spec.get("containers").is_filled() && !job.misspells(&["containers", "image"]) {
            report.add(spec.get("containers"), "the pod has no container", "add one under `containers`");
        }
    }),
    ..Rule::PROWS_OWN
};

const UNDECORATED_CONTAINERS: Rule = Rule {
    name: RuleName("prow/undecorated-containers"),
    summary: "an undecorated job has several containers",
    why: "Only decoration can wait for several containers and combine their results.",
    bad: "# in a periodic\ndecorate: false\nspec:\n  containers:\n  - {name: test, command: [make]}\n  - {name: db, command: [etcd]}",
    good: "# in a periodic\ndecorate: true\nspec:\n  containers:\n  - {name: test, command: [make]}\n  - {name: db, command: [etcd]}",
    check: Check::Job(|job, context, report| {
        if !job.is_decorated()
            && (context.has(Input::ProwConfig) || job.get("decorate").is_set())
            && !job.misspells(&["decorate"])
            && let Some(second) = job.containers().nth(1)
        {
            report
                .add(second.node, "an undecorated job may have only one container", "write `decorate: true`")
                .remedy(Remedy::set(job.get("name"), &["decorate"], "true"));
        }
    }),
    fixing: Some(Fixing::Unsafe),
    ..Rule::PROWS_OWN
};

const INVALID_CONTAINER_NAME: Rule = Rule {
    name: RuleName("prow/invalid-container-name"),
    summary: "one of several containers has no name, a repeated one or a reserved one",
    why: "Prow names a lone container itself. Several need distinct names other than those of its own: `clonerefs`, \
          `initupload`, `place-entrypoint` and `sidecar`.",
    bad: "# in a periodic\nspec:\n  containers:\n  - {name: test, command: [make]}\n  - {name: sidecar, command: [etcd]}",
    good: "# in a periodic\nspec:\n  containers:\n  - {name: test, command: [make]}\n  - {name: db, command: [etcd]}",
    check: Check::Job(|job, _, report| {
        if job.containers().len() < 2 {
            return;
        }
        for name in job.containers().map(|container| container.node.get("name")) {
            match name.text() {
                "" if !job.misspells(&["name"]) => {
                    report.add(name, "one of several containers has no name", "add `name`");
                }
                text @ ("clonerefs" | "initupload" | "place-entrypoint" | "sidecar") => {
                    report.add(name, format!("Prow reserves the container name `{text}`"), "choose another name");
                }
                _ => {}
            }
        }
        for (first, name) in
            repeated_names(job.containers().map(|it| it.node)).into_iter().filter(|(first, _)| first.is_filled())
        {
            let message = format!("two containers are named `{}`", name.text());
            report.add(name, message, "rename one of them").related(first, "the other container");
        }
    }),
    ..Rule::PROWS_OWN
};

const UNSUPPORTED_INIT_CONTAINER: Rule = Rule {
    name: RuleName("prow/unsupported-init-container"),
    summary: "a pod has an init container that is not a sidecar",
    why: "Prow allows only init containers with `restartPolicy: Always`, which run beside the test.",
    bad: "# in a periodic\nspec:\n  initContainers:\n  - {name: db, image: etcd}",
    good: "# in a periodic\nspec:\n  initContainers:\n  - {name: db, image: etcd, restartPolicy: Always}",
    check: Check::Job(|job, _, report| {
        for policy in job.get("spec").get("initContainers").items().map(|container| container.get("restartPolicy")) {
            if policy.text() != "Always" && !job.misspells(&["restartPolicy"]) {
                let help = "move its work into the job's command, or write `restartPolicy: Always` for a sidecar";
                report.add(policy, "Prow does not allow ordinary init containers", help);
            }
        }
    }),
    ..Rule::PROWS_OWN
};

const MISSING_COMMAND: Rule = Rule {
    name: RuleName("prow/missing-command"),
    summary: "a decorated container has no command",
    why: "Decoration replaces the image's entrypoint with its own, and must be told what to run.",
    bad: "# in the container of a periodic\ncommand: null",
    good: "# in the container of a periodic\ncommand: [runner.sh]",
    check: Check::Job(|job, _, report| {
        for container in job.containers().filter(|_| job.is_decorated()) {
            let program = container.words().next();
            if !program.is_some_and(|program| program.is_filled()) && !job.misspells(&["command", "args"]) {
                let help = "add `command`; the image's own entrypoint is not used";
                report.add(program.unwrap_or(container.node), "the decorated container has no command", help);
            }
        }
    }),
    ..Rule::PROWS_OWN
};

const DUPLICATE_ENV: Rule = Rule {
    name: RuleName("prow/duplicate-env"),
    summary: "a container sets a variable twice",
    why: "Kubernetes would let the later one win, but Prow refuses the job.",
    bad: "# in the container of a periodic\nenv:\n- {name: FOCUS, value: a}\n- {name: FOCUS, value: b}",
    good: "# in the container of a periodic\nenv:\n- {name: FOCUS, value: b}",
    is_of_setup: true,
    check: Check::Job(|job, _, report| {
        for (first, name) in job.containers().flat_map(|it| repeated_names(it.node.get("env").items())) {
            let message = format!("`{}` is set twice", name.text());
            report.add(name, message, "remove one of them").related(first, "first set here");
        }
    }),
    ..Rule::PROWS_OWN
};

fn is_reserved(variable: &str, kind: JobKind) -> bool {
    match variable {
        "CI" | "JOB_NAME" | "JOB_SPEC" | "JOB_TYPE" | "PROW_JOB_ID" | "BUILD_ID" | "BUILD_NUMBER" => true,
        "REPO_OWNER" | "REPO_NAME" | "SRC_BASE" | "SRC_HOST" | "PULL_BASE_REF" | "PULL_BASE_SHA" | "PULL_REFS" => {
            kind != JobKind::Periodic
        }
        "PULL_NUMBER" | "PULL_PULL_SHA" | "PULL_HEAD_REF" | "PULL_TITLE" => kind == JobKind::Presubmit,
        _ => false,
    }
}

const RESERVED_ENV: Rule = Rule {
    name: RuleName("prow/reserved-env"),
    summary: "a job or its preset sets a variable that Prow sets itself",
    why: "Prow gives every job `CI`, `BUILD_ID` and the `JOB_` variables, and presubmits and postsubmits those that \
          describe their repository.",
    bad: "# in the container of a periodic\nenv:\n- {name: JOB_NAME, value: soak}",
    good: "# in the container of a periodic\nenv:\n- {name: SUITE_NAME, value: soak}",
    is_of_setup: true,
    check: Check::Job(|job, _, report| {
        for container in job.containers() {
            for name in job.with_presets(container.node, "env").map(|variable| variable.get("name")) {
                if is_reserved(name.text(), job.kind) {
                    let message = format!("Prow sets `{}` itself", name.text());
                    report.add_inherited(name, message, "remove the variable, or give it another name");
                }
            }
        }
    }),
    ..Rule::PROWS_OWN
};

//! Images, volumes and presets.

use crate::lint::prelude::*;
use crate::lint::prow::volumes::{
    MOUNTED_BY_PROW, has_volume, is_added_by_prow, missing_volume_help, missing_volume_remedy, volume_names,
};

pub const RULES: &[Rule] = &[
    FLOATING_TAG_NOT_PULLED,
    BOOTSTRAP_IMAGE,
    UNDECLARED_VOLUME,
    UNUSED_VOLUME,
    DOCKER_SOCKET,
    UNPREFIXED_PRESET_LABEL,
];

const FLOATING_TAG_NOT_PULLED: Rule = Rule {
    name: RuleName("policy/floating-tag-not-pulled"),
    summary: "an image with a `latest` tag is not pulled on every run",
    why: "Nodes would keep whichever version they saw first. Kubernetes pulls `:latest` by default, but not `:latest-master`.",
    bad: "# in the container of a periodic\nimage: example.com/runner:latest-master",
    good: "# in the container of a periodic\nimage: example.com/runner:latest-master\nimagePullPolicy: Always",
    is_of_setup: true,
    check: Check::Job(|job, _, report| {
        for container in job.containers() {
            let (image, policy) = (container.image(), container.node.get("imagePullPolicy"));
            let needs_always =
                image.text().contains(":latest-") || image.text().ends_with(":latest") && policy.is_filled();
            if needs_always && policy.text() != "Always" && !job.misspells(&["imagePullPolicy"]) {
                let help = "write `imagePullPolicy: Always`, or pin the tag";
                report
                    .add(policy.or(image), "the image has a `latest` tag, but is not always pulled", help)
                    .remedy(Remedy::set(image, &["imagePullPolicy"], "Always"));
            }
        }
    }),
    fixing: Some(Fixing::Unsafe),
    ..Rule::WAIVABLE
};

const BOOTSTRAP_IMAGE: Rule = Rule {
    name: RuleName("policy/bootstrap-image"),
    summary: "the first container's image has `bootstrap` in its name",
    why: "The bootstrap image is retired, and test-infra's test looks for the word anywhere in the reference.",
    bad: "# in the container of a periodic\nimage: gcr.io/k8s-staging-test-infra/bootstrap:v1",
    good: "# in the container of a periodic\nimage: gcr.io/k8s-staging-test-infra/kubekins-e2e:v1",
    is_of_setup: true,
    check: Check::Job(|job, context, report| {
        let (image, word) = (job.first_container().image(), &context.policy.retired_image);
        if !word.is_empty() && image.text().contains(word) {
            let help = "use kubekins-e2e, or an image with another name";
            report.add(image.location_of(word), format!("an image may not have `{word}` in its name"), help);
        }
    }),
    ..Rule::WAIVABLE
};

fn name_of(mount: Node<'_>) -> Node<'_> {
    mount.get("name")
}

fn init_mounts<'a>(job: &Job<'a>) -> impl Iterator<Item = Node<'a>> + Clone + use<'a> {
    job.get("spec").get("initContainers").items().flat_map(|container| container.get("volumeMounts").items())
}

const UNDECLARED_VOLUME: Rule = Rule {
    name: RuleName("policy/undeclared-volume"),
    summary: "a mount that Prow lets pass has no volume in the pod spec",
    why: "test-infra also looks at init containers, and does not count the volumes that decoration adds.",
    bad: "# in a periodic\nspec:\n  volumes:\n  - {name: gcp-credentials, emptyDir: {}}\n\
          # in its container\nvolumeMounts:\n- {name: gcs-credentials, mountPath: /key}",
    good: "# in a periodic\nspec:\n  volumes:\n  - {name: gcp-credentials, emptyDir: {}}\n\
           # in its container\nvolumeMounts:\n- {name: gcp-credentials, mountPath: /key}",
    is_of_setup: true,
    check: Check::Job(|job, context, report| {
        let is_missing = |name: &Node| !has_volume(job, name.text());
        let prow_allows = |name: &Node| is_added_by_prow(job, name.text()) && !MOUNTED_BY_PROW.contains(&name.text());
        let of_containers = job.mounts.iter().copied().map(name_of).filter(is_missing).filter(prow_allows);
        let of_init =
            init_mounts(job).map(name_of).filter(|name| is_missing(name) && !context.may_lack_presets_of(job));
        for name in of_containers.chain(of_init).filter(|_| !job.misspells(&["volumes", "name"])) {
            let message = format!("`spec.volumes` has no volume `{}`", name.text());
            report
                .add_inherited(name, message, missing_volume_help(job, name.text()))
                .remedy(missing_volume_remedy(job, name));
        }
    }),
    fixing: Some(Fixing::Unsafe),
    ..Rule::WAIVABLE
};

const UNUSED_VOLUME: Rule = Rule {
    name: RuleName("policy/unused-volume"),
    summary: "no container mounts a volume",
    why: "It does nothing, and usually means that a mount was forgotten.",
    bad: "# in a periodic\nspec:\n  volumes:\n  - {name: cache, emptyDir: {}}",
    good: "# in a periodic\nspec:\n  volumes:\n  - {name: cache, emptyDir: {}}\n\
           # in its container\nvolumeMounts:\n- {name: cache, mountPath: /cache}",
    is_of_setup: true,
    check: Check::Job(|job, context, report| {
        let mounted = || job.mounts.iter().copied().chain(init_mounts(job)).map(|mount| name_of(mount).text());
        for volume in volume_names(job).filter(|volume| !mounted().any(|name| name == volume.text())) {
            // A mount without a volume is the other half of one misspelling.
            let has_other_fault = mounted().any(|name| !has_volume(job, name))
                || job.containers().len() == 0
                || job.misspells(&["volumeMounts", "name"]);
            if !has_other_fault && !context.may_lack_presets_of(job) {
                let message = format!("no container mounts the volume `{}`", volume.text());
                report.add_inherited(volume, message, "add it to `volumeMounts`, or remove it");
            }
        }
    }),
    ..Rule::WAIVABLE
};

const DOCKER_SOCKET: Rule = Rule {
    name: RuleName("policy/docker-socket"),
    summary: "a job mounts the node's Docker socket",
    why: "It would control every other job on the node.",
    bad: "# in a periodic\nspec:\n  volumes:\n  - {name: docker, hostPath: {path: /var/run/docker.sock}}",
    good: "# in a periodic\nlabels:\n  preset-dind-enabled: \"true\"",
    is_of_setup: true,
    check: Check::Job(|job, context, report| {
        for path in job.volumes.iter().map(|volume| volume.get("hostPath").get("path")) {
            if context.policy.barred_host_paths.iter().any(|barred| barred == path.text()) {
                let help = "run Docker inside the pod, with the label `preset-dind-enabled: \"true\"`";
                report.add_inherited(path, format!("a job may not mount the node's `{}`", path.text()), help);
            }
        }
    }),
    ..Rule::WAIVABLE
};

const UNPREFIXED_PRESET_LABEL: Rule = Rule {
    name: RuleName("policy/unprefixed-preset-label"),
    summary: "a preset's label does not start with `preset-`",
    why: "The prefix tells a job's reader that the label changes the pod.",
    bad: "# in config/jobs/otter.yaml\npresets:\n- labels: {otter-cache: \"true\"}",
    good: "# in config/jobs/otter.yaml\npresets:\n- labels: {preset-otter-cache: \"true\"}",
    check: Check::Tree(|context, report| {
        let prefix = &context.policy.preset_label_prefix;
        let labels = context.tree.prow.presets.iter().flat_map(|preset| preset.get("labels").entries());
        for label in labels.filter(|label| !label.key().starts_with(prefix)) {
            let help = format!("write `{prefix}{}`, here and in the jobs", label.key());
            report.add(label.key_location(), format!("a preset's label must start with `{prefix}`"), help);
        }
    }),
    ..Rule::WAIVABLE
};

//! Node tests whose name, flags and image config disagree on runtime, cgroup version or driver.

use crate::base::remedy::Step;
use crate::lint::prelude::*;
use crate::model::testgrid::annotation::TAB_NAME;
use crate::model::workload::{Call, Cgroup, Driver, Program, Runtime, Text, Workload};

pub const RULES: &[Rule] = &[RUNTIME_MISMATCH, CGROUP_MISMATCH, DRIVER_MISMATCH, CRIO_SSH_ENV_MISSING];

/// From Kubernetes 1.31 the kubelet asks the runtime for its cgroup driver.
const ASKS_FOR_DRIVER: u32 = 31;
/// The OS images of earlier releases than Kubernetes 1.34 ship containerd 1.x.
const STOCK_CONTAINERD_2: u32 = 34;

/// The job's name, tab name and description, each with what messages call it.
fn titles<'a>(workload: &Workload<'a>) -> [(&'static str, Text<'a>); 3] {
    let job = workload.job;
    [
        ("the job's name", Text::of(job.get("name"))),
        ("the tab's name", Text::of(job.annotation(TAB_NAME))),
        ("the description", Text::of(job.annotation("description"))),
    ]
}

const RUNTIME_MISMATCH: Rule = Rule {
    name: RuleName("intent/runtime-mismatch"),
    summary: "a node test names two container runtimes",
    why: "The image config, the endpoint, the process name, the runtime's cgroup, the extra log and the job's own titles must \
          all name the same runtime. With the wrong endpoint the tests dial a socket that does not exist; the rest are warnings, \
          as are CRI-O with no endpoint, and a name that gives another release of containerd than the machines install.",
    bad: "# in a periodic\nname: ci-node-crio\n# in its container\n\
          args: [kubetest2, noop, --test=node, --, --test-args=--container-runtime-endpoint=unix:///run/containerd/containerd.sock]",
    good: "# in a periodic\nname: ci-node-crio\n# in its container\n\
           args: [kubetest2, noop, --test=node, --, --test-args=--container-runtime-endpoint=unix:///var/run/crio/crio.sock]",
    check: Check::Workload(runtime_mismatch),
    ..Rule::KUBERNETES_ONLY
};

fn runtime_mismatch(workload: &Workload, report: &mut Report) {
    const ENDPOINT: &str = "container-runtime-endpoint";
    const FLAGS: [&str; 5] =
        [ENDPOINT, "image-service-endpoint", "container-runtime-process-name", "runtime-cgroups", "extra-log"];
    let by_config = workload
        .agreed(|machine| machine.runtime)
        .zip(workload.image_config.as_ref())
        .map(|(runtime, config)| (runtime, "the image config", &config.written));
    let by_endpoint = || {
        let endpoint = workload.value(Program::NodeSuite, ENDPOINT)?;
        Some((Runtime::named_in(endpoint)?, "the endpoint", endpoint))
    };
    let Some((runtime, source, source_at)) = by_config.or_else(by_endpoint) else { return };
    let mut compare = |what: &str, text: &Text, severity| {
        if let Some(other) = Runtime::named_in(text).filter(|other| *other != runtime) {
            let message = format!("{what} says {other}, but {source} is for {runtime}");
            let help = format!("name {runtime} here too, or change {source}");
            report.add(text, message, help).related(source_at, runtime.to_string()).severity(severity);
        }
    };
    let calls = workload.calls_to(Program::NodeSuite).chain(workload.calls_to(Program::Kubelet));
    for flag in calls.flat_map(Call::flags).filter(|flag| FLAGS.contains(&flag.name())) {
        if let Some(value) = &flag.value {
            // A log's name is free; its unit follows `journalctl`.
            let unit = value.split_once("journalctl").map(|(_, unit)| value.part(unit));
            let telling = unit.filter(|_| Runtime::named_in(value).is_none()).unwrap_or_else(|| value.clone());
            compare(&format!("`--{}`", flag.name()), &telling, if flag.name() == ENDPOINT { Error } else { Warning });
        }
    }
    titles(workload).iter().for_each(|(what, title)| compare(what, title, Warning));
    if let Some(config) = workload.image_config.as_ref().filter(|_| by_config.is_none()) {
        let name = config.written.rsplit("/e2e_node/").next().unwrap_or_default();
        compare("the image config's name", &config.written.part(name), Warning);
    }
    if let Some(installed) = workload.agreed(|machine| machine.runtime_version.clone()) {
        let name = Text::of(workload.job.get("name"));
        if let Some(named) = containerd_release_in(&name).filter(|named| *named != installed) {
            let message = format!("the job's name says containerd {named}, but its machines install {installed}");
            let help = format!("boot an image config for containerd {named}, or rename the job");
            report.add(&name, message, help).related(source_at, format!("containerd {installed}")).severity(Warning);
        }
    }
    let has_endpoint = workload.commands.calls.iter().any(|call| call.flag(ENDPOINT).is_some())
        || workload.variable("CONTAINER_RUNTIME_ENDPOINT").is_some();
    if runtime == Runtime::Crio && !has_endpoint && has_all_kubelet_flags(workload) {
        let message = format!("the image config is for CRI-O, but the default `--{ENDPOINT}` is not");
        let help = format!("give the node test binary `--{ENDPOINT}=unix:///var/run/crio/crio.sock`");
        report.add(source_at, message, help).severity(Warning);
    }
}

/// `2.1` in `ci-containerd-2-1-node`. Two digits after the dot are a release of Kubernetes.
fn containerd_release_in(name: &str) -> Option<String> {
    let mut parts = name.split_once("containerd-")?.1.trim_start_matches("release-").split(['-', '.']);
    let mut digit = || parts.next().filter(|part| part.len() == 1 && part.starts_with(char::is_numeric));
    Some(format!("{}.{}", digit()?, digit()?))
}

const CGROUP_MISMATCH: Rule = Rule {
    name: RuleName("intent/cgroup-mismatch"),
    severity: Warning,
    summary: "a node test boots another cgroup version than it claims",
    why: "The job passes while it covers the other version. The version comes from the files that the image config names, else \
          from the config's own name. It is an error where the kubelet will refuse a v1 machine: with `--fail-cgroupv1=true`, \
          which is the default from Kubernetes 1.35.",
    bad: "# in a periodic\nname: ci-node-cgroupv2\n# in its container\n\
          args: [kubetest2, noop, --test=node, --, --image-config-file=image-config-cgroupv1.yaml]",
    good: "# in a periodic\nname: ci-node-cgroupv2\n# in its container\n\
           args: [kubetest2, noop, --test=node, --, --image-config-file=image-config-cgroupv2.yaml]",
    check: Check::Workload(cgroup_mismatch),
    ..Rule::KUBERNETES_ONLY
};

fn cgroup_mismatch(workload: &Workload, report: &mut Report) {
    let Some(config) = workload.image_config.as_ref().map(|config| &config.written) else { return };
    let Some(booted) = workload.cgroup() else { return };
    let (is_recent, set) = (workload.refuses_cgroup_v1(), workload.cgroup_by_files());
    let mut claims = titles(workload).into_iter().chain([("the image config's name", config.clone())]);
    let wrong = claims.find_map(|(what, text)| Some((what, Cgroup::named_in(&text).filter(|it| *it != booted)?, text)));
    if let Some((what, claimed, text)) = wrong {
        let help = format!("boot an image config for {claimed}, or say {booted} here");
        report
            .add(&text, format!("{what} says {claimed}, but the machines boot {booted}"), help)
            .related(config, booted.to_string());
    }
    let refusal = match workload.calls_to(Program::Kubelet).rev().find_map(|call| call.flag("fail-cgroupv1")) {
        Some(flag) => (booted == Cgroup::V1 && flag.value.as_deref() != Some("false")).then_some(&flag.written),
        None => (set == Some(Cgroup::V1) && is_recent && has_all_kubelet_flags(workload)).then_some(config),
    };
    if let Some(at) = refusal {
        let help = "put `--fail-cgroupv1=false` in `--kubelet-flags`";
        report.add(at, "the machines boot cgroup v1, which the kubelet will refuse", help).severity(Error);
    }
}

/// Whether the absence of a kubelet flag can be trusted.
fn has_all_kubelet_flags(workload: &Workload) -> bool {
    workload.commands.calls.iter().all(|call| call.is_whole && call.flag("kubelet-config-file").is_none())
}

const DRIVER_MISMATCH: Rule = Rule {
    name: RuleName("intent/driver-mismatch"),
    summary: "the kubelet and the runtime use different cgroup drivers",
    why: "Pods do not start. The runtime's driver comes from the files that the image config names, and the kubelet's from \
          `--cgroup-driver`, whose default is cgroupfs. From Kubernetes 1.31 the kubelet asks CRI-O and containerd 2.x \
          instead; there a missing flag is fine, and a wrong one is a warning.",
    needs: &[Input::Checkout],
    bad: "# in jobs/e2e_node/env\nCONTAINERD_DEPLOY_PATH: containerd/release-1.7\nCONTAINERD_SYSTEMD_CGROUP: 'true'\n\
          # in jobs/e2e_node/images.yaml\nimages: {cos: {image: a, project: a, metadata: containerd-env<../test-infra/jobs/e2e_node/env}}\n\
          # in the container of a periodic\n\
          args: [kubetest2, noop, --test=node, --, --image-config-file=../test-infra/jobs/e2e_node/images.yaml]",
    good: "# in jobs/e2e_node/env\nCONTAINERD_DEPLOY_PATH: containerd/release-1.7\nCONTAINERD_SYSTEMD_CGROUP: 'true'\n\
           # in jobs/e2e_node/images.yaml\nimages: {cos: {image: a, project: a, metadata: containerd-env<../test-infra/jobs/e2e_node/env}}\n\
           # in the container of a periodic\n\
           args: [kubetest2, noop, --test=node, --, --image-config-file=../test-infra/jobs/e2e_node/images.yaml,\n  \
           --test-args=--kubelet-flags=--cgroup-driver=systemd]",
    check: Check::Workload(driver_mismatch),
    ..Rule::KUBERNETES_ONLY
};

fn driver_mismatch(workload: &Workload, report: &mut Report) {
    let Some(config) = workload.image_config.as_ref().map(|config| &config.written) else { return };
    let flag = workload.value(Program::Kubelet, "cgroup-driver");
    let kubelet = match flag {
        Some(flag) => Driver::named_in(flag),
        None => has_all_kubelet_flags(workload).then_some(Driver::Cgroupfs),
    };
    let is_before = |release| workload.kubernetes_minor().is_some_and(|minor| minor < release);
    let conflict = workload.machines().iter().find_map(|machine| {
        let is_mute = machine.has_containerd_1 || machine.has_stock_containerd && is_before(STOCK_CONTAINERD_2);
        let (driver, can_ask) = (machine.driver?, !is_mute && !is_before(ASKS_FOR_DRIVER));
        (driver != kubelet? && (flag.is_some() || !can_ask)).then_some((machine.runtime?, driver, kubelet?, can_ask))
    });
    if let Some((runtime, driver, kubelet, can_ask)) = conflict {
        let at = flag.or_else(|| workload.value(Program::NodeSuite, "kubelet-flags")).unwrap_or(config);
        let how = if flag.is_some() { "is given" } else { "defaults to" };
        let message = format!("the kubelet {how} the {kubelet} driver, but {runtime} is set up for {driver}");
        report
            .add(
                at,
                message,
                format!("put `--cgroup-driver={driver}` in `--kubelet-flags`, or change the image config"),
            )
            .related(config, format!("{runtime} with {driver}"))
            .severity(if can_ask { Warning } else { Error });
    } else if let Some(driver) = workload.agreed(|machine| machine.driver) {
        for (what, title) in titles(workload) {
            if let Some(claimed) = Driver::named_in(&title).filter(|claimed| *claimed != driver) {
                let message = format!("{what} says {claimed}, but the runtime is set up for {driver}");
                let help = format!("boot an image config for {claimed}, or say {driver} here");
                report.add(&title, message, help).related(config, driver.to_string()).severity(Warning);
            }
        }
    }
}

const CRIO_SSH_ENV_MISSING: Rule = Rule {
    name: RuleName("intent/crio-ssh-env-missing"),
    summary: "a job boots Fedora CoreOS without the variables that let it log in",
    why: "The machine boots and refuses every SSH login. Its user is `core`, and the job's key gets into the Ignition file only \
          with `IGNITION_INJECT_GCE_SSH_PUBLIC_KEY_FILE`. Either may come from `env`, a preset or `--env=`.",
    needs: &[Input::Checkout],
    bad: "# in jobs/e2e_node/crio.ign\n{}\n\
          # in jobs/e2e_node/images.yaml\nimages: {fedora: {image: a, project: a, metadata: user-data<../test-infra/jobs/e2e_node/crio.ign}}\n\
          # in the container of a periodic\n\
          args: [kubetest2, noop, --test=node, --, --image-config-file=../test-infra/jobs/e2e_node/images.yaml]\n\
          env: [{name: KUBE_SSH_USER, value: core}]",
    good: "# in jobs/e2e_node/crio.ign\n{}\n\
           # in jobs/e2e_node/images.yaml\nimages: {fedora: {image: a, project: a, metadata: user-data<../test-infra/jobs/e2e_node/crio.ign}}\n\
           # in the container of a periodic\n\
           args: [kubetest2, noop, --test=node, --, --image-config-file=../test-infra/jobs/e2e_node/images.yaml]\n\
           env: [{name: KUBE_SSH_USER, value: core}, {name: IGNITION_INJECT_GCE_SSH_PUBLIC_KEY_FILE, value: \"1\"}]",
    check: Check::Workload(crio_ssh_env_missing),
    fixing: Some(Fixing::Unsafe),
    ..Rule::KUBERNETES_ONLY
};

fn crio_ssh_env_missing(workload: &Workload, report: &mut Report) {
    const INJECT_KEY: &str = "IGNITION_INJECT_GCE_SSH_PUBLIC_KEY_FILE";
    let uses_ignition = workload.machines().iter().any(|machine| machine.uses_ignition);
    let Some(config) = workload.image_config.as_ref().filter(|_| uses_ignition) else { return };
    let added = |name: &str, value: &str| {
        let step = Step::Append { key: "env", yaml: format!("{{name: {name}, value: \"{value}\"}}") };
        let image = workload.job.first_container().image().key_location();
        workload.variable(name).is_none().then(|| Remedy::new(image, step, format!("add `{name}` to `env`")))
    };
    if workload.variable(INJECT_KEY).is_none() {
        let message = format!("Fedora CoreOS gets no SSH key without `{INJECT_KEY}`");
        report.add(&config.written, message, "add it to `env`, with the value `\"1\"`").remedy(added(INJECT_KEY, "1"));
    }
    if workload.variable("KUBE_SSH_USER").is_none_or(|user| user.is_literal() && &**user != "core") {
        let message = "Fedora CoreOS refuses the login without `KUBE_SSH_USER=core`";
        report
            .add(&config.written, message, "add `KUBE_SSH_USER` to `env`, with the value `core`")
            .remedy(added("KUBE_SSH_USER", "core"));
    }
}

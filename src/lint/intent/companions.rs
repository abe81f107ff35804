//! Flags that work only together with another.

use crate::lint::prelude::*;
use crate::model::workload::{Call, Need, Program, Text, Workload};

pub const RULES: &[Rule] = &[MISSING_COMPANION, GATES_WITHOUT_APIS];

const MISSING_COMPANION: Rule = Rule {
    name: RuleName("intent/missing-companion"),
    severity: Warning,
    summary: "a runner lacks a flag that its other flags call for",
    why: "kubetest's `--extract=local` unpacks what `--stage` has laid out, and its flags for node tests need `--node-tests`. \
          kubetest2's node tester needs exactly one source of binaries, and on GCE a zone and an image. Its Ginkgo tester \
          downloads the latest release's tests unless told to use those that `--build` made. Only master's builds are in \
          `ci/fast`. kOps needs a feature flag for Azure.",
    bad: "# in the container of a periodic\nargs: [kubetest, --node-test-args=--standalone-mode]",
    good: "# in the container of a periodic\n\
           args: [kubetest, --node-test-args=--standalone-mode, --node-tests, --image-family=cos-stable]",
    check: Check::Workload(|workload, report| {
        for demand in &workload.demands {
            if let Need::Companion(message, help) = demand.need {
                report.add(&demand.cause, message, help);
            }
        }
    }),
    ..Rule::WAIVABLE
};

const GATES_WITHOUT_APIS: Rule = Rule {
    name: RuleName("intent/gates-without-apis"),
    severity: Warning,
    summary: "`AllAlpha` or `AllBeta` reaches an API server that does not serve those APIs",
    why: "Alpha and beta APIs are off by default, and features that depend on them stall or fail at start-up. A job whose \
          runtime config says anything about that level passes. A node test's `--feature-gates` reach only its kubelet, so \
          unless it runs standalone, `AllAlpha` must be in `--service-feature-gates` too.",
    bad: "# in the container of a periodic\nargs: [kubetest, --env=KUBE_FEATURE_GATES=AllAlpha=true]",
    good: "# in the container of a periodic\n\
           args: [kubetest, --env=KUBE_FEATURE_GATES=AllAlpha=true, --runtime-config=api/all=true]",
    check: Check::Workload(gates_without_apis),
    ..Rule::WAIVABLE
};

fn gates_without_apis(workload: &Workload, report: &mut Report) {
    let starts_cluster = |call: &Call| {
        call.executable()
            .is_some_and(|it| it.base_name().ends_with("e2e-k8s.sh") || it.base_name() == "local-up-cluster.sh")
    };
    let deploys = || workload.calls_to(Program::Kubetest2).any(|it| it.is_on("up"));
    let reaches_server = |name: &str| match name {
        "service-feature-gates" => workload.calls_to(Program::NodeSuite).all(|it| !it.is_on("standalone-mode")),
        "KUBE_FEATURE_GATES" => workload.calls_to(Program::Kubetest).next().is_some() || deploys(),
        "FEATURE_GATES" => workload.commands.calls.iter().any(starts_cluster),
        "feature-gates" => workload.calls_to(Program::Kubetest2).any(|it| it.flag(name).is_some()),
        _ => false,
    };
    let is_config = |name: &str| name == "runtime-config" || name.ends_with("RUNTIME_CONFIG");
    let serves = |level: &str| {
        let presets = workload.commands.variables.iter().map(|it| (&*it.name, &it.value));
        let says = |value: &Text| value.contains(level) || value.contains("api/all") || !value.is_literal();
        workload.settings().chain(presets).any(|(name, value)| is_config(name) && says(value))
    };
    for call in workload.calls_to(Program::NodeSuite).filter(|call| call.is_whole && !call.is_on("standalone-mode")) {
        let gates = |name| call.flags().filter(move |it| it.name() == name).filter_map(|it| it.value.as_ref());
        if let Some(own) = gates("feature-gates").find(|it| it.contains("AllAlpha=true"))
            && gates("service-feature-gates").all(|it| it.is_literal() && !it.contains("AllAlpha"))
        {
            let message = "`AllAlpha` is on in the kubelet and off in the API server, which drops alpha fields";
            report.add(own, message, "add `AllAlpha=true` to `--service-feature-gates`");
        }
    }
    for (_, gates) in workload.settings().filter(|(name, _)| reaches_server(name)) {
        let plain = gates.replace(['"', ' '], "").replace(':', "=");
        // `AllBeta` alone, with no runtime config at all, is a known way to test gates against the default APIs.
        if !plain.contains("AllAlpha=true") && !workload.settings().any(|(name, _)| is_config(name)) {
            continue;
        }
        for (gate, level) in [("AllAlpha", "alpha"), ("AllBeta", "beta")] {
            if plain.contains(&format!("{gate}=true")) && !serves(level) {
                let help = format!("add `api/{level}=true` to the runtime config");
                report.add(gates, format!("`{gate}` is on, but the {level} APIs are off"), help);
            }
        }
    }
}

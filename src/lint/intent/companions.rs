//! Flags that work only together with another.

use crate::lint::prelude::*;
use crate::model::workload::tools::TOOLS;
use crate::model::workload::{Call, Need, Program, Text, Workload};

pub const RULES: &[Rule] = &[MISSING_COMPANION, GATES_WITHOUT_APIS];

/// Where the node tester can get its binaries.
const SOURCES: [&str; 4] = ["repo-root", "use-built-binaries", "use-binaries-from-path", "use-binaries-from-package"];
/// The first release whose images all came after the Ginkgo tester dropped its retired flags.
const RETIRED_BY: u32 = 30;

const MISSING_COMPANION: Rule = Rule {
    name: RuleName("intent/missing-companion"),
    severity: Warning,
    summary: "a runner lacks a flag that its other flags call for",
    why: "kubetest's `--extract=local` unpacks what `--stage` has laid out. kubetest2's node tester needs exactly one source \
          of binaries, and a zone on GCE. Its Ginkgo tester downloads the latest release's tests unless told to use those \
          that `--build` made. A machine's type must suit its image's architecture, and a staging project's scratch bucket is \
          its own. A presubmit of Kubernetes that extracts a CI build tests none of its change. kOps needs a feature flag for Azure.",
    bad: "# in the container of a periodic\nargs: [kubetest2, noop, --test=node, --, --repo-root=.]",
    good: "# in the container of a periodic\nargs: [kubetest2, noop, --test=node, --, --repo-root=., --gcp-zone=us-west1-b]",
    check: Check::Workload(|workload, report| {
        let calls = &workload.commands.calls;
        for (at, call) in calls.iter().enumerate().filter(|(_, call)| call.is_whole) {
            let deployer = || calls[..at].iter().rfind(|call| call.program == Program::Kubetest2);
            match call.program {
                Program::Kubetest => _ = unbuilt_change(workload, call, report),
                Program::Other if call.runs(&["run.sh"]) => _ = scratch_bucket(call, report),
                Program::NodeTester => _ = deployer().and_then(|it| node_tester(it, call, report)),
                Program::ClusterTester => _ = deployer().and_then(|it| ginkgo_tester(workload, it, call, report)),
                _ => {}
            }
        }
        for demand in &workload.demands {
            if let Need::Companion(message, help) = demand.need {
                report.add(&demand.cause, message, help);
            }
        }
        machine_types(workload, report);
    }),
    ..Rule::WAIVABLE
};

fn unbuilt_change(workload: &Workload, kubetest: &Call, report: &mut Report) -> Option<()> {
    let extract = kubetest.value("extract").filter(|it| workload.job.is_main_presubmit() && it.starts_with("ci/"))?;
    let message = format!("the presubmit tests the build `{extract}`, not the pull request");
    report.add(extract, message, "give `--build=quick` in its place");
    Some(())
}

fn scratch_bucket(builder: &Call, report: &mut Report) -> Option<()> {
    let project = builder.value("project").filter(|it| it.starts_with("k8s-staging-"))?;
    let bucket = builder.value("scratch-bucket").filter(|it| it.is_literal() && project.is_literal())?;
    if bucket.strip_prefix("gs://")?.split('/').next()?.trim_end_matches("-gcb") != &**project {
        let help = format!("write `gs://{project}-gcb`, or correct `--project`");
        report.add(bucket, format!("`{bucket}` is not the scratch bucket of `{project}`"), help);
    }
    Some(())
}

/// Whether a type of machine on AWS or GCE has an Arm processor, if it is one that they offer.
fn is_arm(machine: &str) -> Option<bool> {
    match machine.split_once('.') {
        Some((family, _)) => {
            Some(family.split_once(|c: char| c.is_ascii_digit())?.1.starts_with('g') || family == "a1")
        }
        None => Some(matches!(machine.split_once('-')?.0, "t2a" | "c4a" | "n4a")),
    }
}

fn machine_types(workload: &Workload, report: &mut Report) {
    for call in workload.commands.calls.iter().filter(|call| call.arguments.len() > 1) {
        let Some(machine) = call.value("node-size").or_else(|| call.value("instance-type")) else { continue };
        let Some(is_arm) = is_arm(machine).filter(|_| machine.is_literal()) else { continue };
        let others: &[_] = if is_arm { &["amd64", "x86_64"] } else { &["arm64", "aarch64"] };
        let mut built = ["image", "target-build-arch"].into_iter().filter_map(|flag| call.flag(flag));
        if let Some(flag) =
            built.find(|it| it.value.as_ref().is_some_and(|it| others.iter().any(|other| it.contains(other))))
        {
            let message = format!("`{}` is for {}, which `{machine}` machines cannot run", flag.flag(), others[0]);
            report.add(machine, message, "correct whichever was left over from another job");
        }
    }
}

fn node_tester(deployer: &Call, tester: &Call, report: &mut Report) -> Option<()> {
    let at = deployer.value("test")?;
    if tester.flag("gcp-zone").is_none() && tester.value("provider").is_none_or(|it| &**it == "gce") {
        report.add(at, "the node tester needs a zone on GCE", "add `--gcp-zone` after the bare `--`");
    }
    let sources = SOURCES.iter().filter(|name| tester.is_on(name)).count();
    if sources != 1 {
        let help = format!("give it exactly one of `--{}`", SOURCES.join("`, `--"));
        report.add(at, format!("the node tester is given {sources} sources of binaries"), help);
    }
    Some(())
}

fn ginkgo_tester(workload: &Workload, deployer: &Call, tester: &Call, report: &mut Report) -> Option<()> {
    let at = deployer.value("test").filter(|it| &***it == "ginkgo")?;
    let has_source = tester.flags().any(|it| it.name().starts_with("test-package") || it.name().starts_with("use-b"));
    if deployer.is_on("build") && !has_source {
        let help = "add `--use-built-binaries` after the bare `--`, or name a `--test-package-marker`";
        report.add(at, "the job builds Kubernetes, but runs the tests of the latest release", help);
    }
    for (flag, help) in tester.flags().filter_map(|flag| Some((flag, TOOLS.retired.get(flag.name())?))) {
        if workload.kubernetes_minor()? >= RETIRED_BY {
            report.add(&flag.written, format!("the Ginkgo tester no longer has `{}`", flag.flag()), help);
        }
    }
    Some(())
}

const GATES_WITHOUT_APIS: Rule = Rule {
    name: RuleName("intent/gates-without-apis"),
    severity: Warning,
    summary: "`AllAlpha` or `AllBeta` reaches an API server that does not serve those APIs",
    why: "Alpha and beta APIs are off by default, and features that depend on them stall or fail at start-up. Gates that \
          reach only a kubelet are not judged, nor is a job whose runtime config says anything about that level.",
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

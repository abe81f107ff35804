//! Jobs that lack the credentials that they use.

use crate::lint::prelude::*;
use crate::model::workload::checkout::within;
use crate::model::workload::tools::{TOOLS, is_among};
use crate::model::workload::{Need, Workload};

pub const RULES: &[Rule] = &[MISSING_CREDENTIALS, UNMOUNTED_SECRET];

const MISSING_CREDENTIALS: Rule = Rule {
    name: RuleName("intent/missing-credentials"),
    severity: Warning,
    summary: "a job uses a cloud without its preset, or from a cluster that has no account there",
    why: "Machines on GCE are reached with the key of `preset-k8s-ssh`, in projects that only some build clusters can lease. \
          AWS and Azure have presets of their own. A job that mounts a secret or names a service account is not judged.",
    bad: "# in the container of a periodic\nargs: [kubetest, --provider=gce]",
    good: "# in a periodic\nlabels: {preset-k8s-ssh: \"true\"}\n# in its container\nargs: [kubetest, --provider=gce]",
    check: Check::Workload(missing_credentials),
    ..Rule::KUBERNETES_ONLY
};

fn missing_credentials(workload: &Workload, report: &mut Report) {
    let job = workload.job;
    let used = workload.demands.iter().find_map(|demand| match demand.need {
        Need::Cloud(name) => Some((name, TOOLS.clouds.get(name)?, &demand.cause)),
        _ => None,
    });
    let Some((name, cloud, cause)) = used else { return };
    let has_preset = job.labels.entries().any(|label| cloud.words.iter().any(|word| label.key().contains(word)));
    let has_its_own = || {
        let spec = job.get("spec");
        spec.get("serviceAccountName").is_filled() || spec.get("volumes").items().any(|it| it.get("secret").is_filled())
    };
    if is_among(job.cluster(), &cloud.not_on) {
        let message = format!("the job uses {name}, where `{}` has no account", job.cluster());
        report.add(job.get("cluster"), message, format!("run it on the cluster of the other {name} jobs"));
    } else if !has_preset && !has_its_own() && !job.misspells(&["labels"]) {
        let preset = cloud.preset.as_ref();
        let help =
            preset.map_or(format!("add the preset of the other {name} jobs"), |it| format!("add the label `{it}`"));
        let message = format!("the job uses {name}, but has no preset for it");
        report.add(cause, message, help);
    }
}

const UNMOUNTED_SECRET: Rule = Rule {
    name: RuleName("intent/unmounted-secret"),
    severity: Warning,
    summary: "a flag or variable names a secret's file, and no volume is mounted there",
    why: "No image holds a token. A path is taken for a secret's if its directory under `/etc` has a word such as `token`, \
          `cred` or `secret` in its name. The mounts of the job's presets count.",
    bad: "# in the container of a periodic\nargs: [commenter, --token=/etc/github-token/oauth]",
    good: "# in a periodic\nspec: {volumes: [{name: token, emptyDir: {}}]}\n# in its container\n\
           args: [commenter, --token=/etc/github-token/oauth]\nvolumeMounts: [{name: token, mountPath: /etc/github-token}]",
    check: Check::Workload(unmounted_secret),
    ..Rule::WAIVABLE
};

fn unmounted_secret(workload: &Workload, report: &mut Report) {
    let job = workload.job;
    for (_, path) in workload.settings() {
        let Some((directory, _)) = path.strip_prefix("/etc/").and_then(|rest| rest.split_once('/')) else { continue };
        let mut mounts = job.mounts.iter();
        let is_over = |mount: &str| within(path, mount.trim_end_matches('/')).is_some();
        if ["token", "secret", "cred", "account", "oauth", "github"].iter().any(|word| directory.contains(word))
            && path.is_literal()
            && !mounts.any(|mount| is_over(mount.get("mountPath").text()))
            && workload.knows_presets()
            && !job.is_malformed()
            && !workload.runs(&["mkdir"])
        {
            let help = "add the volume and its mount, or the preset that has them";
            report.add(path, format!("nothing is mounted at `/etc/{directory}`"), help);
        }
    }
}

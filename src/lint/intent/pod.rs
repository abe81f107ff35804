//! What a job asks of its pod and does not get: time, privilege and presets.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::base::words::{certainly_meant, misspelling_of, nearest, quoted};
use crate::lint::prelude::*;
use crate::model::workload::checkout::bootstrap_timeout;
use crate::model::workload::{Cloner, Facility, Need, TimeLimit, Workload};
use crate::syntax::grammar::duration::Duration;

pub const RULES: &[Rule] =
    &[TIMEOUT_EXCEEDS_JOB, TIMEOUT_EQUALS_JOB, TIMEOUT_NEAR_JOB, DIND_NOT_PRIVILEGED, UNDEFINED_PRESET];

const TIMEOUT_EXCEEDS_JOB: Rule = Rule {
    name: RuleName("intent/timeout-exceeds-job"),
    severity: Warning,
    summary: "a runner's timeout is longer than the job's",
    why: "A run that hangs is killed by Prow before the runner's own limit, and leaves no results, no logs from its machines \
          and no clean-up. The job's limit is `decoration_config.timeout`, else the default of the Prow config; for a \
          bootstrap job it is bootstrap's `--timeout`, in minutes.",
    bad: "# in the container of a periodic\nargs: [kubetest, --timeout=180m]",
    good: "# in a periodic\ndecoration_config: {timeout: 200m}\n# in its container\nargs: [kubetest, --timeout=180m]",
    check: Check::Workload(|workload, report| timeouts(Margin::Negative, workload, report)),
    ..Rule::WAIVABLE
};

const TIMEOUT_EQUALS_JOB: Rule = Rule {
    name: RuleName("intent/timeout-equals-job"),
    severity: Warning,
    effect: TidyUp,
    summary: "a runner's timeout is the same as the job's",
    why: "The runner's clock starts later than the job's, so its limit can never fire first. The effect is that of \
          `intent/timeout-exceeds-job`.",
    bad: "# in the container of a periodic\nargs: [kubetest, --timeout=120m]",
    good: "# in the container of a periodic\nargs: [kubetest, --timeout=100m]",
    check: Check::Workload(|workload, report| timeouts(Margin::Zero, workload, report)),
    ..Rule::WAIVABLE
};

const TIMEOUT_NEAR_JOB: Rule = Rule {
    name: RuleName("intent/timeout-near-job"),
    severity: Warning,
    effect: TidyUp,
    summary: "a runner's timeout is less than five minutes short of the job's",
    why: "The runner's clock starts after the job's set-up, and it needs time after its limit to collect logs. \
          Jobs of less than half an hour are not judged.",
    bad: "# in the container of a periodic\nargs: [kubetest, --timeout=118m]",
    good: "# in the container of a periodic\nargs: [kubetest, --timeout=100m]",
    check: Check::Workload(|workload, report| timeouts(Margin::Small, workload, report)),
    ..Rule::WAIVABLE
};

/// How much time a runner's limit leaves before the job's.
enum Margin {
    Negative,
    Zero,
    Small,
}

/// Reports the inner limits that leave this margin.
fn timeouts(margin: Margin, workload: &Workload, report: &mut Report) {
    let limits = &workload.time_limits;
    let Some(outer) = limits.first().and_then(|_| job_limit(workload)) else { return };
    let JobLimit { duration, setting, written } = outer;
    let default = if written.is_some() { "" } else { "default " };
    for TimeLimit { name, value, duration: inner } in limits {
        let left = Duration(duration.0.saturating_sub(inner.0));
        let message = match (&margin, left.0) {
            (Margin::Negative, ..0) => {
                format!("`{name}` of {inner} is longer than the job's {default}timeout of {duration}")
            }
            (Margin::Zero, 0) => format!("`{name}` equals the job's {default}timeout, so it can never fire first"),
            (Margin::Small, 1..) if left < Duration::minutes(5) && duration >= Duration::minutes(30) => {
                let message = format!("`{name}` of {inner} leaves no time for logs in the job's {duration}");
                report.add(value, message, format!("lower it, or raise {setting}"));
                continue;
            }
            _ => continue,
        };
        let help = format!("lower it, or raise {setting} above it, with time for set-up and clean-up");
        report
            .add(value, message, help)
            .related
            .extend(written.map(|at| (at.location(), "the job's timeout".to_owned())));
    }
}

struct JobLimit<'a> {
    duration: Duration,
    setting: &'static str,
    /// Absent where a default applies.
    written: Option<Node<'a>>,
}

fn job_limit<'a>(workload: &Workload<'a>) -> Option<JobLimit<'a>> {
    if workload.checkouts.cloner == Cloner::Bootstrap {
        let (duration, written) = workload.job.containers().find_map(bootstrap_timeout)?;
        let limit = JobLimit { duration, setting: "bootstrap's `--timeout`", written: Some(written) };
        return (duration.0 > 0).then_some(limit);
    }
    let decoration = &workload.job.decoration;
    let own = Some(decoration.own.get("timeout")).filter(|own| own.is_filled());
    // A fragment has no defaults, and those of its tree are not known.
    let is_known = workload.job.decorate
        && (own.is_some() || !decoration.defaults.is_empty() || workload.repository.is_checkout());
    let duration = decoration.timeout().filter(|duration| is_known && duration.0 > 0)?;
    Some(JobLimit { duration, setting: "`decoration_config.timeout`", written: own })
}

const DIND_NOT_PRIVILEGED: Rule = Rule {
    name: RuleName("intent/dind-not-privileged"),
    severity: Warning,
    summary: "Docker is started in a container that is not privileged",
    why: "With `preset-dind-enabled`, `runner.sh` and `wrapper.sh` start a Docker daemon, which needs a privileged container. \
          They carry on when it fails, so the job breaks at its first use of Docker, or only loses time if it has none. \
          Where no use of Docker is seen, it is a tidy-up.",
    bad: "# in a periodic\nlabels: {preset-dind-enabled: \"true\"}",
    good: "# in a periodic\nlabels: {preset-dind-enabled: \"true\"}\n# in its container\nsecurityContext: {privileged: true}",
    check: Check::Workload(dind_not_privileged),
    ..Rule::WAIVABLE
};

fn dind_not_privileged(workload: &Workload, report: &mut Report) {
    let is_privileged = |container: Node| container.get("securityContext").get("privileged").is_true();
    if workload.commands.wrapped().all(is_privileged) {
        return;
    }
    let own = workload.commands.own_variables().find(|variable| &*variable.name == "DOCKER_IN_DOCKER_ENABLED");
    let label = workload.job.label("preset-dind-enabled");
    let (at, setting) = match own {
        Some(own) if &*own.value == "true" => (own.name.location(), &*own.name),
        None if label.text() == "true" => (label.key_location(), label.key()),
        _ => return,
    };
    let is_needed = workload.demands.iter().any(|demand| *demand.need == Need::Pod(Facility::Docker));
    let help = format!(
        "remove `{setting}`, or if the job needs Docker, give the container `securityContext: {{privileged: true}}`"
    );
    report.add(at, "Docker cannot start, because the container is not privileged", help).tidies_if(!is_needed);
}

const UNDEFINED_PRESET: Rule = Rule {
    name: RuleName("intent/undefined-preset"),
    severity: Warning,
    summary: "a preset label selects no preset",
    why: "The label adds nothing, so the credentials or settings that it stands for are absent. Presets are gathered from the \
          Prow config and from every job file. A label that is like no preset's is a tidy-up.",
    needs: &[Input::Checkout],
    bad: "# in a periodic\nlabels: {preset-k8s-shh: \"true\"}",
    good: "# in a periodic\nlabels: {preset-k8s-ssh: \"true\"}",
    check: Check::Tree(undefined_preset),
    fixing: Some(Fixing::Unsafe),
    ..Rule::WAIVABLE
};

fn undefined_preset(context: &Context, report: &mut Report) {
    let mut values_of = FxHashMap::<&str, Vec<&str>>::default();
    for label in context.tree.prow.presets.iter().flat_map(|preset| preset.get("labels").entries()) {
        values_of.entry(label.key()).or_default().push(label.text());
    }
    // A file that does not parse may define the presets that it mentions, and one that is unread any preset.
    let broken: Vec<_> = context.tree.files.prow_documents().filter(|file| file.fault.is_some()).collect();
    let may_be_hidden = |key: &str| broken.iter().any(|it| it.file.text.is_empty() || it.file.text.contains(key));
    let mut verdicts = FxHashMap::default();
    for job in context.wanted_jobs() {
        for label in job.labels.entries() {
            let (key, value) = (label.key(), label.text());
            let verdict = verdicts
                .entry((key, value))
                .or_insert_with(|| judge_label(key, value, &values_of).filter(|_| !may_be_hidden(key)));
            if let Some((message, help, mend)) = verdict {
                let remedy = match *mend {
                    Correction::Key(meant) => Some(Remedy::replace(label.key_location(), key, meant)),
                    Correction::Value(meant) => Some(Remedy::replace(label, value, meant)),
                    Correction::Removal => Some(Remedy::remove(label.key_location(), key)),
                    Correction::Unsure => None,
                };
                report
                    .add(label.key_location(), &*message, &*help)
                    .about(job)
                    .remedy(remedy)
                    .tidies_if(matches!(mend, Correction::Removal));
            }
        }
    }
}

enum Correction<'a> {
    Key(&'a str),
    Value(&'a str),
    Removal,
    Unsure,
}

/// A message and its help, if the label is meant for a preset and selects none.
fn judge_label<'a>(
    key: &str,
    value: &str,
    values_of: &FxHashMap<&'a str, Vec<&'a str>>,
) -> Option<(String, String, Correction<'a>)> {
    let keys = values_of.keys().copied();
    if let Some(values) = values_of.get(key) {
        // `"false"` is how people switch a preset off.
        let is_meant = key.starts_with("preset-") && value != "false" && !values.contains(&value);
        let choices = || quoted(values.iter().collect::<BTreeSet<_>>());
        let mend = || certainly_meant(value, values.iter().copied()).map_or(Correction::Unsure, Correction::Value);
        return is_meant
            .then(|| (format!("no preset selects `{key}: {value}`"), format!("its values are {}", choices()), mend()));
    }
    let prefixed = || keys.clone().find(|known| known.strip_prefix("preset-") == Some(key)).filter(|_| value == "true");
    let near = match key.starts_with("preset") {
        true => nearest(key, keys.clone()),
        false => Some(prefixed().or_else(|| misspelling_of(key, keys.clone(), 2))?),
    };
    let mend = match near {
        None => Correction::Removal,
        Some(_) => {
            prefixed().or_else(|| certainly_meant(key, keys.clone())).map_or(Correction::Unsure, Correction::Key)
        }
    };
    let help = near.map_or_else(String::new, |near| format!("; the nearest name is `{near}`"));
    let help = match mend {
        Correction::Key(meant) => format!("did you mean `{meant}`?"),
        _ => format!("remove the label, or define the preset{help}"),
    };
    Some((format!("no preset selects `{key}`"), help, mend))
}

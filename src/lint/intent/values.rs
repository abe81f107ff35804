//! Values that have a form or a unit of their own.

use crate::base::words::{certainly_meant, shorten};
use crate::lint::prelude::*;
use crate::model::testgrid::annotation::is_bool;
use crate::model::workload::tools::{Form, is_among};
use crate::model::workload::{Program, Text, Workload};
use crate::syntax::grammar::duration::Duration;

pub const RULES: &[Rule] = &[VALUE_FORM, UNIT_SLIP];

const VALUE_FORM: Rule = Rule {
    name: RuleName("intent/value-form"),
    severity: Warning,
    summary: "a value does not have the form that its reader expects",
    why: "A key of `--runtime-config` is `api/all`, `api/ga`, `api/beta`, `api/alpha` or a group and its version. Some tools \
          want a `v` before a version and others refuse it. kind reads its gates and APIs as JSON. \
          A `base_sha` has at most 40 hexadecimal digits.",
    bad: "# in the container of a periodic\nargs: [kubetest, --runtime-config=alpha/api=true]",
    good: "# in the container of a periodic\nargs: [kubetest, --runtime-config=api/alpha=true]",
    check: Check::Workload(value_form),
    fixing: Some(Fixing::Unsafe),
    ..Rule::WAIVABLE
};

fn value_form(workload: &Workload, report: &mut Report) {
    let start = workload.checkouts.first().map_or("", |first| first.repo);
    for (name, value) in workload.settings() {
        if matches!(name, "runtime-config" | "RUNTIME_CONFIG" | "KUBE_RUNTIME_CONFIG") && value.is_literal() {
            runtime_config(value, report);
        }
        let mut forms = Form::of(name).iter().filter(|form| form.repos.is_empty() || is_among(start, &form.repos));
        if let Some((form, right)) = forms.find_map(|form| Some((form, form.fault_in(value)?))) {
            let help =
                right.as_ref().map_or_else(|| format!("write {}", form.expected), |right| format!("write `{right}`"));
            report
                .add(value, format!("`{value}` is not how `{name}` is written"), help)
                .remedy(right.map(|right| value.replaced_by(&right)));
        }
        let is_for_kind = || workload.runs(&["e2e-k8s.sh"]);
        if matches!(name, "FEATURE_GATES" | "RUNTIME_CONFIG") && value.starts_with(char::is_alphabetic) && is_for_kind()
        {
            report.add(value, format!("`e2e-k8s.sh` reads `{name}` as JSON"), "write `{\"NAME\": true}`");
        }
    }
    workload.gate_lists().for_each(|list| gate_list(workload, list, report));
    for commit in workload.checkouts.list.iter().map(|checkout| checkout.node.get("base_sha")) {
        if !matches!(commit.text().len(), 0..=40 | 64) || !commit.text().bytes().all(|it| it.is_ascii_hexdigit()) {
            report.add(commit, format!("`{}` is not a commit's id", commit.text()), "write its 40 hexadecimal digits");
        }
    }
}

/// `A=true,B=false`, in which each gate comes once.
fn gate_list(workload: &Workload, list: &Text, report: &mut Report) {
    let members =
        list.trim_matches(['"', '\'']).split(',').filter(|member| !member.is_empty() && !list.starts_with('{'));
    // `intent/malformed-flag` reads those in flags, and kind wants JSON.
    let variable = workload.commands.own_variables().find(|it| std::ptr::eq(&it.value, list));
    // kOps' scripts take `+A,-B` in the same variable.
    let wants_pairs = list.contains('=') || workload.calls_to(Program::Kubetest).next().is_some();
    let is_judged = wants_pairs && variable.is_some_and(|it| &*it.name != "FEATURE_GATES");
    let mut seen = Vec::new();
    for member in members {
        let (gate, value) = member.trim().split_once('=').unwrap_or((member, ""));
        let (message, help) = match seen.iter().find(|(earlier, _)| *earlier == gate) {
            Some((_, earlier)) if *earlier != value => (format!("`{gate}` is turned both on and off"), "keep one"),
            _ if is_judged && !is_bool(value) => {
                (format!("`{}` does not set a feature gate", shorten(member, 60)), "write `NAME=true` or `NAME=false`")
            }
            _ => {
                seen.push((gate, value));
                continue;
            }
        };
        report.add(&list.part(member), message, help);
        return;
    }
}

fn runtime_config(config: &Text, report: &mut Report) {
    const LEVELS: [&str; 5] = ["api/all", "api/ga", "api/beta", "api/alpha", "api/legacy"];
    let is_number = |part: &str| part.parse::<u32>().is_ok();
    let is_version = |part: &str| {
        let Some(part) = part.strip_prefix('v') else { return false };
        let halves = part.split_once("alpha").or_else(|| part.split_once("beta"));
        halves.map_or(is_number(part), |(major, minor)| is_number(major) && is_number(minor))
    };
    for member in config.split(',') {
        let is_mark = |c: char| "{}\"' \n\\".contains(c);
        let (key, value) = member.split_once(['=', ':']).unwrap_or((member, ""));
        let key = key.trim_matches(is_mark);
        if !key.is_empty() && !LEVELS.contains(&key) && !key.split('/').take(2).any(is_version) {
            let turned = key.rsplit('/').collect::<Vec<_>>().join("/");
            let meant = LEVELS.into_iter().find(|it| *it == turned).or_else(|| certainly_meant(key, LEVELS));
            let help = "write `api/all`, `api/ga`, `api/beta`, `api/alpha` or `GROUP/VERSION`";
            report
                .add(&config.part(key), format!("`{key}` names no APIs"), help)
                .remedy(meant.map(|meant| config.part(key).replaced_by(meant)));
        } else if value.contains('=') {
            report.add(&config.part(member), format!("`{key}` is given two values"), "write `true` or `false` once");
        }
    }
}

const UNIT_SLIP: Rule = Rule {
    name: RuleName("intent/unit-slip"),
    severity: Warning,
    summary: "a number has no unit, or the wrong one",
    why: "Prow reads a bare `timeout` or `grace_period` as nanoseconds. In a pod's resources `m` means a thousandth, bare \
          memory is in bytes, and CPUs are not counted in `Mi` or `Gi`.",
    bad: "# in a periodic\ndecoration_config: {timeout: 15}",
    good: "# in a periodic\ndecoration_config: {timeout: 15m}",
    is_of_setup: true,
    check: Check::AnyJob(wrong_unit),
    fixing: Some(Fixing::Unsafe),
    ..Rule::WAIVABLE
};

fn wrong_unit(job: &Job, _: &Context, report: &mut Report) {
    for field in ["timeout", "grace_period"].map(|field| job.decoration.own.get(field)) {
        if let Some(number) = field.integer().filter(|number| (1..1_000_000_000).contains(number)) {
            let message = format!("`{}: {number}` means {number} nanoseconds", field.key());
            // Below ten it may be hours, and above a thousand seconds.
            let remedy = (10..1000).contains(&number).then(|| Remedy::set(field, &[], format!("{number}m")));
            report.add(field, message, format!("add a unit, such as `{number}m` for minutes")).remedy(remedy);
        }
    }
    for field in [job.decoration.own.get("timeout"), job.get("interval")] {
        let (key, text) = (field.key(), field.text());
        // A timeout of nothing is the default, and a bare number is judged above.
        let least = Duration(i64::from(key == "timeout"));
        if field.integer().is_none() && text.parse().is_ok_and(|length| (least..Duration::minutes(1)).contains(&length))
        {
            report.add(
                field,
                format!("`{key}: {text}` is less than a minute"),
                "write a number of minutes or hours, such as `30m` or `6h`",
            );
        }
    }
    let lists = job.containers().flat_map(|container| container.node.get("resources").entries());
    for amount in lists.flat_map(|list| list.entries()) {
        let (text, name) = (amount.text(), amount.key());
        let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let Some(size) = number.parse::<f64>().ok().filter(|size| *size > 0.0) else { continue };
        let (meaning, meant) = match (name, unit) {
            ("memory" | "ephemeral-storage", "m") if size < 1e6 => ("thousandths of a byte", "Mi"),
            ("memory" | "ephemeral-storage", "") if size < 1e6 => ("bytes", if size < 128.0 { "Gi" } else { "Mi" }),
            ("memory", "Mi" | "M") if size < 10.0 => ("megabytes, too few to start a container", "Gi"),
            ("memory", "Ki" | "k") if size < 10_000.0 => ("kilobytes, too few to start a container", "Mi"),
            ("memory", "Gi" | "G") if size >= 1000.0 => ("gigabytes, more than a node has", "Mi"),
            ("cpu", "m") if size < 10.0 => ("thousandths of a CPU", ""),
            ("cpu", "M" | "Mi") => ("million CPUs", "m"),
            ("cpu", "G" | "Gi") => ("billion CPUs", ""),
            ("cpu", "") if size >= 500.0 => ("whole CPUs", "m"),
            _ => continue,
        };
        report
            .add(amount, format!("`{name}: {text}` means {number} {meaning}"), format!("write `{number}{meant}`"))
            .remedy(Remedy::set(amount, &[], format!("{number}{meant}")));
    }
}

//! The runtime, cgroup version and driver that a manifest gives a job, against those that its machines have.

use crate::base::finding::Finding;
use crate::generate::manifest::{Manifest, Subject};
use crate::lint::prelude::*;
use crate::model::workload::{Axis, Repository, Workload};
use crate::tree::View;

pub const RULES: &[Rule] = &[FALSE_CELL];

const FALSE_CELL: Rule = Rule {
    name: RuleName("manifest/false-cell"),
    summary: "a job's `cell` or axis value is not what the job boots",
    why: "Overrides, goals and `retired` go by the value, so a false one meets a goal that nothing tests, or removes the wrong \
          job. The axes `runtime`, `cgroup` and `driver` are compared with the job's machine files and flags, never with its \
          name. `render` refuses to retire a job for a value that the job contradicts.",
    bad: "# in jobs.toml\n[axis.cgroup.v1]\n[periodic.ci-node]\ncell = { cgroup = \"v1\" }\n\
          args = [\"kubetest2\", \"noop\", \"--test=node\", \"--\", \"--image-config-file=cgroupv2.yaml\"]\n\
          command = [\"runner.sh\"]",
    good: "# in jobs.toml\n[axis.cgroup.v2]\n[periodic.ci-node]\ncell = { cgroup = \"v2\" }\n\
           args = [\"kubetest2\", \"noop\", \"--test=node\", \"--\", \"--image-config-file=cgroupv2.yaml\"]\n\
           command = [\"runner.sh\"]",
    check: Check::Tree(false_cells),
    ..Rule::WAIVABLE
};

fn false_cells(context: &Context, report: &mut Report) {
    let repository = context.repository();
    for job in context.view.jobs() {
        let Some(made) = context.view.generator(job.id) else { continue };
        report.extend(contradictions(job, &made.job.subject, &made.rendered.manifest, &repository, |_| true));
    }
}

/// A finding for each job of the tree as it is stored that a retired value would remove, though the job contradicts it.
pub fn false_retirements(stored: &View) -> Vec<Finding> {
    let repository = Repository::new(stored.tree.source, stored.tree.files.layout.root.as_deref());
    let mut findings = Vec::new();
    for rendered in &stored.snapshot.manifests {
        let manifest = &rendered.manifest;
        for (subject, _) in rendered.output.iter().flat_map(|output| &output.retired) {
            let is_it = |job: &&Job| job.name == subject.name && rendered.change_to(job.path()).is_some();
            let retires = |axis: &str| {
                let value = subject.cell.value(axis).unwrap_or_default();
                !manifest.get("axis").get(axis).get(value).get("retired").is_null()
            };
            let jobs = stored.jobs().iter().filter(is_it);
            findings.extend(jobs.flat_map(|job| contradictions(job, subject, manifest, &repository, retires)));
        }
    }
    findings
}

fn contradictions(
    job: &Job,
    subject: &Subject,
    manifest: &Manifest,
    repository: &Repository,
    is_judged: impl Fn(&str) -> bool,
) -> Vec<Finding> {
    let workload = std::cell::LazyCell::new(|| Workload::new(job, repository));
    let finding = |axis: Axis| {
        let name = axis.name();
        let value = subject.cell.value(name).filter(|_| is_judged(name))?;
        let claimed = axis.value_named(value)?;
        let (real, shown_by) = workload.shown_on(axis).filter(|(real, _)| *real != claimed)?;
        let own = manifest.get(subject.kind.name()).get(&subject.name).get("cell").get(name);
        let at = if own.is_null() { manifest.get("axis").get(name).get(value) } else { own };
        let message = format!("`{}` has {name} `{value}` in the manifest, but runs on `{real}`", job.name);
        let help = format!("give it {name} `{real}`, or make it boot a machine with `{claimed}`");
        let mut finding = Finding::error(FALSE_CELL.name, at, message, help);
        finding.about(job).related(shown_by, format!("this gives {real}"));
        Some(finding)
    };
    Axis::ALL.into_iter().filter_map(finding).collect()
}

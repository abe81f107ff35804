//! Generated files and jobs, against the tree that they stand in.

use rustc_hash::FxHashMap;

use crate::base::remedy::Step;
use crate::base::source::{Location, paths};
use crate::generate::manifest::{FILE_NAME, rules};
use crate::generate::render::header;
use crate::lint::prelude::*;
use crate::output::{Action, Change, Generator, Rendered};
use crate::promotion::Standing;
use crate::tree::Snapshot;

pub const RULES: &[Rule] = &[STALE, STAGE_MISMATCH, FORMER_NAME, EXPIRED_CANARY];

const STALE: Rule = Rule {
    name: rules::STALE,
    summary: "a generated file is out of date, missing or orphaned",
    why: "Prow runs what is committed, not what the manifest says. Line endings alone do not make a file stale, \
          and under `layout = \"keep\"` only its meaning does. Where rendering changes a job, the fix needs `--unsafe-fixes`.",
    bad: "# in jobs.toml\n[periodic.ci-soak]\n# after jobgen render\n# in jobs.toml\ntimeout = \"1h\"",
    good: "# in jobs.toml\n[periodic.ci-soak]\ntimeout = \"1h\"\n# after jobgen render",
    check: Check::Tree(|context, report| {
        for rendered in &context.view.snapshot.manifests {
            rendered.changes.iter().for_each(|change| stale(change, rendered, context.view.snapshot, report));
        }
    }),
    fixing: Some(Fixing::Safe),
    ..Rule::binding(": no other rule looks at a stale file", "run `jobgen render`")
};

fn stale(change: &Change, rendered: &Rendered, snapshot: &Snapshot, report: &mut Report) {
    let name = &rendered.manifest.name;
    let message = match change.action {
        Action::Unchanged => return,
        Action::Create => format!("this file is missing; the manifest `{name}` renders it"),
        Action::Update | Action::Adopt => format!("this file differs from what the manifest `{name}` renders"),
        Action::Remove => format!("the manifest `{name}` no longer renders this file"),
    };
    let at = match (&change.before, &change.after) {
        (Some(before), Some(after)) => Location::of_line(
            before,
            before.text.lines().zip(after.text.lines()).take_while(|(a, b)| a == b).count() + 1,
        ),
        (Some(before), None) => Location::of_line(before, 1),
        (None, _) => Location::of_path(&change.path),
    };
    let (config, root) = (snapshot.state.here().shown(&rendered.manifest.file.path), snapshot.files.layout.top());
    let mut flags = String::new();
    if config != FILE_NAME {
        flags += &format!(" --config {}", crate::syntax::grammar::words::quote(&config));
    }
    if !rendered.manifest.get("root").is_null()
        && paths::resolve(&rendered.manifest.directory().join(rendered.manifest.get("root").text())) != root
    {
        flags += &format!(" --out {}", crate::syntax::grammar::words::quote(&snapshot.state.here().shown(root)));
    }
    let mut help = format!("run `jobgen render{flags}`");
    if change.action == Action::Update && header::owner(change.before.as_ref().map_or("", |it| &it.text)).is_some() {
        help += &format!("; or to keep an edit that was made here, `jobgen import --update{flags}`");
    }
    let remedy =
        change.after.as_ref().map(|after| Remedy::new(at.clone(), Step::Regenerate(after.text.clone()), "render it"));
    report.add(at, message, help).remedy(remedy).diff = Some(change.diff());
}

const STAGE_MISMATCH: Rule = Rule {
    name: RuleName("manifest/stage-mismatch"),
    summary: "a hand-written tab or Tide's config puts a generated job at another stage than its ledger",
    why: "A release board counts however a job reaches it, so a tab must not get around the ledger.",
    bad: "# in jobs.toml\n[periodic.ci-soak]\ntab_by_hand = true\n[[promotion]]\njob = \"ci-soak\"\nto = \"informing\"\ndate = 2026-01-05\nimported = true",
    good: "# in jobs.toml\n[periodic.ci-soak]\n[[promotion]]\njob = \"ci-soak\"\nto = \"informing\"\ndate = 2026-01-05\nimported = true",
    check: Check::Tree(stage_mismatches),
    ..Rule::WAIVABLE
};

fn stage_mismatches(&Context { view, tree, .. }: &Context, report: &mut Report) {
    for (job, ledger) in view.jobs().iter().filter_map(|job| Some((job, view.generator(job.id)?))) {
        let (ladder, generated) = (&ledger.rendered.manifest.ladder, ledger.job);
        let standing = Standing::on(view, job, ladder, Some(ledger));
        let (Some(recorded), Some(actual)) = (generated.stage, standing.reads_as()) else { continue };
        let message = format!("the ledger says {recorded}, but the job's tabs make it {actual}");
        if let Some(demand) = standing.demand().filter(|_| actual > recorded) {
            let help = "remove this, or move the job up with `jobgen promote` first";
            report
                .add(demand, format!("the ledger says {recorded}, but this makes Tide wait for the job"), help)
                .about(job);
        } else if actual < recorded && job.kind == JobKind::Presubmit && tree.files.main.is_some() {
            let message = format!("the ledger says {recorded}, but Tide does not wait for the job");
            report.add(generated.at.clone(), message, "remove `required_elsewhere`, or demote the job").about(job);
        } else if let Some(tab) = tree
            .testgrid
            .tabs_of(job.name)
            .iter()
            .find(|tab| actual > recorded && ladder.board(actual) == Some(tab.board))
        {
            report
                .add(tab.node, message, "remove this tab, or move the job with `jobgen promote`")
                .about(generated)
                .related(generated.at.clone(), "generated here");
        } else if actual < recorded && tree.files.main.is_some() && !tree.files.testgrid.is_empty() {
            let help =
                format!("write its tab on `{}`, or remove `tab_by_hand`", ladder.board(recorded).unwrap_or_default());
            report.add(generated.at.clone(), message, help).about(generated);
        }
    }
}

const FORMER_NAME: Rule = Rule {
    name: RuleName("manifest/former-name"),
    severity: Warning,
    summary: "the tree still refers to a renamed job by its old name",
    why: "A tab or a fork that keeps the old name shows no new runs, or reports under another context.",
    bad: "# in jobs.toml\n[periodic.ci-soak]\nformerly = \"ci-long\"\n# in config/testgrids/soak.yaml\ndashboards:\n- name: sig-soak\n  dashboard_tab:\n  \
          - {name: soak, test_group_name: ci-long}",
    good: "# in jobs.toml\n[periodic.ci-soak]\nformerly = \"ci-long\"\n# in config/testgrids/soak.yaml\ndashboards:\n- name: sig-soak\n  dashboard_tab:\n  \
           - {name: soak, test_group_name: ci-soak}",
    check: Check::Tree(former_names),
    fixing: Some(Fixing::Unsafe),
    ..Rule::WAIVABLE
};

fn former_names(&Context { view, tree, .. }: &Context, report: &mut Report) {
    let renamed: FxHashMap<&str, _> = view
        .snapshot
        .generated()
        .flat_map(|Generator { job, .. }| job.former_names.iter().map(move |name| (name.as_str(), job)))
        .collect();
    if renamed.is_empty() {
        return;
    }
    let tabs = tree
        .testgrid
        .dashboards
        .iter()
        .flat_map(|board| board.get("dashboard_tab").items())
        .map(|tab| tab.get("test_group_name"));
    let groups = tree.testgrid.test_groups.iter().map(|group| group.get("name"));
    let jobs = view.jobs().iter().filter(|job| view.generator(job.id).is_none()).map(|job| job.get("name"));
    for (name, job) in tabs.chain(groups).chain(jobs).filter_map(|name| Some((name, *renamed.get(name.text())?))) {
        report
            .add(name, format!("`{}` has been renamed", name.text()), format!("write `{}`", job.name()))
            .about(job)
            .remedy(Remedy::replace(name, name.text(), job.name()));
    }
}

const EXPIRED_CANARY: Rule = Rule {
    name: RuleName("manifest/expired-canary"),
    severity: Warning,
    summary: "a canary has outlived its date",
    why: "A forgotten canary uses capacity. It is a warning, so that a date alone never blocks other people's changes.",
    bad: "# in jobs.toml\n[periodic.ci-soak]\n[canary.ci-soak-canary]\nof = \"ci-soak\"\nexpires = 2026-01-31\n# checked with --today 2026-02-01",
    good: "# in jobs.toml\n[periodic.ci-soak]\n[canary.ci-soak-canary]\nof = \"ci-soak\"\nexpires = 2026-02-28\n# checked with --today 2026-02-01",
    check: Check::Tree(expired_canaries),
    ..Rule::WAIVABLE
};

fn expired_canaries(&Context { view, today, .. }: &Context, report: &mut Report) {
    for Generator { job, .. } in view.snapshot.generated() {
        if let Some(canary) = job.canary.as_ref().filter(|canary| canary.expires < today) {
            let help = format!("remove it, move its settings to `{}`, or set a later date", canary.of);
            report.add(canary.at.clone(), format!("this canary expired on {}", canary.expires), help).about(job);
        }
    }
}

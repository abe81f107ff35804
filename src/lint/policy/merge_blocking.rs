//! The kubernetes/kubernetes presubmits that start by themselves: their fixture and their dashboard.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::common::has_upstream_tests;
use crate::base::remedy::Step;
use crate::base::sequence;
use crate::base::source::{Encoding, Location, SourceFile};
use crate::lint::prelude::*;
use crate::lint::prow::triggering::conflicting_conditions;
use crate::lint::testgrid::references::{WHOLE_TREE, has_misspelt};
use crate::model::prow::{Triggers, fixture};
use crate::model::testgrid::annotation::DASHBOARDS;
use crate::promotion::Standing;

pub const RULES: &[Rule] = &[REQUIRED_ON_CHANGED_PATHS, STALE_FIXTURE, MERGE_BLOCKER_OFF_DASHBOARD, NOT_MERGE_BLOCKING];

pub fn is_main_presubmit(job: &Job, context: &Context) -> bool {
    job.kind == JobKind::Presubmit && job.repo == context.policy.main_repo
}

fn main_presubmits<'a>(context: &Context<'a>) -> impl Iterator<Item = &'a Job<'a>> + Clone {
    context.tree.prow.jobs.iter().filter(|job| is_main_presubmit(job, context))
}

fn is_required_on_changed_paths(job: &Job) -> bool {
    job.triggers().is_by_path() && !job.triggers().optional.is_true()
}

/// The names of the presubmits for which another rule has yet to settle when they run.
fn unsettled<'a>(context: &Context<'a>) -> FxHashSet<&'a str> {
    let is_unsettled = |job: &&Job| {
        !job.mismatches.is_empty() || is_required_on_changed_paths(job) || conflicting_conditions(job).is_some()
    };
    main_presubmits(context).filter(is_unsettled).map(|job| job.name).collect()
}

const REQUIRED_ON_CHANGED_PATHS: Rule = Rule {
    name: RuleName("policy/required-on-changed-paths"),
    summary: "a kubernetes/kubernetes presubmit with `run_if_changed` is not optional",
    why: "A change elsewhere could break it unseen, and it would then block whoever next touches its paths. \
          `skip_report` is no substitute.",
    bad: "# in a presubmit of kubernetes/kubernetes\nrun_if_changed: ^pkg/kubelet/",
    good: "# in a presubmit of kubernetes/kubernetes\nrun_if_changed: ^pkg/kubelet/\noptional: true",
    check: Check::Job(|job, context, report| {
        if is_main_presubmit(job, context)
            && is_required_on_changed_paths(job)
            && !job.misspells(&[Triggers::NAMES.optional])
        {
            let help = "write `optional: true`, or replace `run_if_changed` by `always_run: true`";
            report.add(job.triggers().run_if_changed, "a job that runs only on some paths must be optional", help);
        }
    }),
    ..Rule::WAIVABLE
};

const STALE_FIXTURE: Rule = Rule {
    name: RuleName("policy/stale-fixture"),
    summary: "`presubmit-jobs.yaml` does not list the presubmits that start by themselves",
    why: "test-infra compares `config/tests/jobs/policy/presubmit-jobs.yaml` with the jobs byte for byte, so that its \
          owners review each kubernetes/kubernetes presubmit that starts unasked. Only a checkout with `config/tests` is judged.",
    needs: &[Input::Checkout, Input::EveryJobFile],
    bad: "# in a presubmit of kubernetes/kubernetes\nname: pull-kubernetes-otter\nalways_run: true\noptional: true",
    good: "# in a presubmit of kubernetes/kubernetes\nname: pull-kubernetes-otter\nalways_run: false\noptional: true",
    check: Check::Tree(|context, report| {
        let path = context.tree.files.layout.fixture();
        if !(context.wants_file)(&path) && !main_presubmits(context).any(|job| context.wants(job)) {
            return;
        }
        match context.tree.source.read(&path) {
            Ok(file) if file.text.contains('\r') && context.is_committed_with_lf(&path) => {
                check_fixture(&file.edited(file.text.replace("\r\n", "\n")), context, report)
            }
            Ok(file) => check_fixture(&file, context, report),
            Err(error) if has_upstream_tests(context) => {
                report.add(Location::of_path(&path), format!("cannot read the presubmit fixture: {error}"), REGENERATE);
            }
            Err(_) => {}
        }
    }),
    fixing: Some(Fixing::Safe),
    ..Rule::WAIVABLE
};

const REGENERATE: &str = "run `make update-config-fixture`, or `jobgen render` for a generated job";

fn check_fixture(file: &Arc<SourceFile>, context: &Context, report: &mut Report) {
    let (jobs, unsettled) = (&context.tree.prow.jobs, unsettled(context));
    let Some(expected) = fixture::update(&context.policy.empty_fixture, jobs, |_| true) else { return };
    let (listed, wanted) = (fixture::listings(&file.text), fixture::listings(&expected));
    let differs =
        |name: &&str| listed.get(name).map(|found| &found.content) != wanted.get(name).map(|found| &found.content);
    let stale: BTreeSet<&str> = listed.keys().chain(wanted.keys()).copied().filter(differs).collect();

    // With the right entries, what differs is their order, the comments or the line ends.
    let has_both_lists = fixture::update(&file.text, &[], |_| false).is_some();
    if stale.is_empty() && file.text != expected || !has_both_lists || file.encoding != Encoding::Utf8 {
        let same = file.text.split_inclusive('\n').zip(expected.split_inclusive('\n')).take_while(|(a, b)| a == b);
        let at = Location::of_line(file, same.count() + 1);
        report
            .add(at, "the presubmit fixture is not laid out as it is generated", REGENERATE)
            .remedy(regenerated(file, &expected))
            .diff = Some(diff(&file.text, &expected, context));
        return;
    }
    let mut variants = std::collections::BTreeMap::<&str, Vec<&Job>>::new();
    main_presubmits(context)
        .filter(|job| stale.contains(job.name))
        .for_each(|job| variants.entry(job.name).or_default().push(job));
    for name in stale.into_iter().filter(|name| !unsettled.contains(name)) {
        let entry = listed.get(name).map(|listing| Location::of_line(file, listing.line));
        let jobs = variants.remove(name).unwrap_or_default();
        let job = jobs.iter().copied().min_by_key(|job| !job.starts_by_itself());
        let message = match (&entry, wanted.contains_key(name)) {
            (None, _) => "the job starts by itself, but is not in the presubmit fixture",
            (Some(_), true) => "the job's entry in the presubmit fixture is out of date",
            (Some(_), false) => "the presubmit fixture lists a job that does not start by itself, or does not exist",
        };
        let Some(at) = job.map(Job::location).or(entry.clone()) else { continue };
        let finding = report.add(at, message, REGENERATE);
        finding.job = Some(job.map_or_else(|| name.into(), Into::into));
        finding.related.extend(entry.filter(|_| job.is_some()).map(|entry| (entry, "its entry".to_owned())));
        if let Some(mended) = fixture::update(&file.text, jobs, |other| other == name) {
            finding.remedy(regenerated(file, &mended)).diff = Some(diff(&file.text, &mended, context));
        }
    }
}

fn regenerated(file: &Arc<SourceFile>, text: &str) -> Remedy {
    Remedy::new(Location::new(file, 0..0), Step::Regenerate(text.to_owned()), "update the presubmit fixture")
}

fn diff(actual: &str, expected: &str, context: &Context) -> String {
    let path = &context.tree.conventions().layout.fixture;
    format!("--- {path}\n+++ {path}\n{}", sequence::unified(actual, expected, 3))
}

const MERGE_BLOCKER_OFF_DASHBOARD: Rule = Rule {
    name: RuleName("policy/merge-blocker-off-dashboard"),
    summary: "a merge-blocking kubernetes/kubernetes presubmit is not on `presubmits-kubernetes-blocking`",
    why: "That dashboard shows exactly the jobs that start by themselves, report and are not optional, on any branch.",
    needs: WHOLE_TREE,
    bad: "# in a presubmit of kubernetes/kubernetes\nalways_run: true",
    good: "# in a presubmit of kubernetes/kubernetes\nalways_run: true\nannotations:\n  testgrid-dashboards: presubmits-kubernetes-blocking",
    check: Check::Tree(|context, report| {
        let (grid, name) = (context.grid(), &context.policy.merge_blocking_dashboard);
        let Some(board) = grid.dashboard(name) else {
            let is_replaced =
                context.settings.tree.ladder.required_board != context.tree.conventions().ladder.required_board;
            if has_upstream_tests(context) && !is_replaced && !grid.may_have_misread(name) {
                let at = Location::of_path(&context.tree.files.layout.testgrid.clone().unwrap_or_default());
                report.add(
                    at,
                    format!("there is no dashboard `{name}`"),
                    "declare it, with the merge-blocking presubmits",
                );
            }
            return;
        };
        let mut accounted_for = unsettled(context);
        accounted_for.extend(board.tabs.iter().map(|tab| tab.group.text()));
        for job in main_presubmits(context).filter(|job| job.is_merge_blocking()) {
            // A ladder may give required jobs another board, or none.
            let own = &Standing::of(context.view, job, context.settings).ladder.required_board;
            let is_on_own_board = *own != context.tree.conventions().ladder.required_board
                && (own.is_empty() || context.tree.boards_of(job).any(|board| board == own));
            if !is_on_own_board
                && accounted_for.insert(job.name)
                && !has_misspelt(job, name, context)
                && !grid.may_have_misread_definition(job.name)
            {
                let help = format!("add it to `{DASHBOARDS}`, or write `optional: true`");
                let at = job.annotation(DASHBOARDS).or(job.get("name"));
                report
                    .add(at, format!("the job blocks merges, but is not on `{name}`"), help)
                    .about(job)
                    .field(DASHBOARDS);
            }
        }
    }),
    ..Rule::WAIVABLE
};

const NOT_MERGE_BLOCKING: Rule = Rule {
    name: RuleName("policy/not-merge-blocking"),
    summary: "`presubmits-kubernetes-blocking` shows a job that does not block merges",
    why: "That dashboard is only for kubernetes/kubernetes presubmits that start by themselves, report and are not \
          optional, on at least one branch.",
    needs: WHOLE_TREE,
    bad: "# in a presubmit of kubernetes/kubernetes\noptional: true\nannotations:\n  testgrid-dashboards: presubmits-kubernetes-blocking",
    good: "# in a presubmit of kubernetes/kubernetes\noptional: true\nannotations:\n  testgrid-dashboards: sig-node-presubmits",
    check: Check::Tree(|context, report| {
        let grid = context.grid();
        let Some(board) = grid.dashboard(&context.policy.merge_blocking_dashboard) else { return };
        let mut allowed = unsettled(context);
        allowed.extend(main_presubmits(context).filter(|job| job.is_merge_blocking()).map(|job| job.name));
        for tab in &board.tabs {
            if !allowed.contains(tab.group.text()) && grid.group(tab.group.text()).is_some() {
                let message = format!(
                    "the job is on `{}`, but does not block merges to `{}`",
                    board.name, context.policy.main_repo
                );
                report.add_for(tab.job, board.location_of(tab), message, "move it to another dashboard");
            }
        }
    }),
    ..Rule::WAIVABLE
};

//! Jobs and tabs that gate a release.

use crate::lint::prelude::*;
use crate::model::prow::Container;
use crate::model::testgrid::annotation::{ALERT_EMAIL, DASHBOARDS};
use crate::syntax::grammar::duration::Duration;
use crate::syntax::grammar::go_regex::GoRegex;

pub const RULES: &[Rule] = &[
    BLOCKING_TIMEOUT_TOO_LONG,
    BLOCKING_INTERVAL_TOO_LONG,
    FOREIGN_BLOCKING_POSTSUBMIT,
    BLOCKING_TAB_WITHOUT_ALERT,
    UNDESCRIBED_RELEASE_TAB,
    SLOW_BUILD,
    FOREIGN_CI_BUCKET,
];

fn blocks_a_release(job: &Job, context: &Context) -> bool {
    context.policy.blocking_dashboards.is_match(job.annotation(DASHBOARDS).text())
}

const BLOCKING_TIMEOUT_TOO_LONG: Rule = Rule {
    name: RuleName("policy/blocking-timeout-too-long"),
    summary: "a release-blocking job may run for more than two and a half hours",
    why: "The release team waits for these jobs. The limit is the policy's `blocking_timeout`.",
    bad: "# in a periodic\ndecoration_config:\n  timeout: 3h\nannotations:\n  testgrid-dashboards: sig-release-master-blocking",
    good: "# in a periodic\ndecoration_config:\n  timeout: 150m\nannotations:\n  testgrid-dashboards: sig-release-master-blocking",
    check: Check::Job(|job, context, report| {
        let most = context.policy.blocking_timeout;
        if job.kind != JobKind::Presubmit
            && blocks_a_release(job, context)
            && let Some(timeout) = job.decoration.timeout().filter(|timeout| *timeout > most)
        {
            let message = format!("a release-blocking job may take {most}, but the timeout is {timeout}");
            report.add_inherited(job.decoration.get(&["timeout"]), message, "shorten the job, or make it informing");
        }
    }),
    ..Rule::WAIVABLE
};

const BLOCKING_INTERVAL_TOO_LONG: Rule = Rule {
    name: RuleName("policy/blocking-interval-too-long"),
    summary: "a release-blocking periodic on master has an `interval` of more than three hours",
    why: "The release team needs a recent result. The limit is the policy's `blocking_interval`. Like test-infra, this \
          rule looks at neither `cron` nor `minimum_interval`.",
    bad: "# in a periodic\ninterval: 6h\nannotations:\n  testgrid-dashboards: sig-release-master-blocking",
    good: "# in a periodic\ninterval: 3h\nannotations:\n  testgrid-dashboards: sig-release-master-blocking",
    check: Check::Job(|job, context, report| {
        let (policy, interval) = (context.policy, job.get("interval"));
        let most = policy.blocking_interval;
        if job.kind == JobKind::Periodic
            && interval.is_filled()
            && blocks_a_release(job, context)
            && let Some(released) = job.refs().find(|cloned| cloned.is(&policy.main_repo))
            && policy.main_branches.iter().any(|branch| branch == released.base_ref().text())
            && interval.text().parse::<Duration>().is_ok_and(|interval| interval > most)
        {
            let message =
                format!("a release-blocking job must run every {most}, but the interval is {}", interval.text());
            report.add(interval, message, format!("write `interval: {most}`, or less")).remedy(Remedy::replace(
                interval,
                interval.text(),
                &most.to_string(),
            ));
        }
    }),
    fixing: Some(Fixing::Unsafe),
    ..Rule::WAIVABLE
};

const FOREIGN_BLOCKING_POSTSUBMIT: Rule = Rule {
    name: RuleName("policy/foreign-blocking-postsubmit"),
    summary: "a release-blocking postsubmit does not belong to kubernetes/kubernetes",
    why: "It would not run when Kubernetes changes.",
    bad: "# in a postsubmit of example/app\nannotations:\n  testgrid-dashboards: sig-release-master-blocking",
    good: "# in a postsubmit of kubernetes/kubernetes\nannotations:\n  testgrid-dashboards: sig-release-master-blocking",
    check: Check::Job(|job, context, report| {
        let repo = &context.policy.main_repo;
        if job.kind == JobKind::Postsubmit && job.repo != repo && blocks_a_release(job, context) {
            let message = format!("only a postsubmit of `{repo}` may block a release");
            report.add(
                job.annotation(DASHBOARDS),
                message,
                "make it a periodic, or take it off the blocking dashboard",
            );
        }
    }),
    ..Rule::WAIVABLE
};

const BLOCKING_TAB_WITHOUT_ALERT: Rule = Rule {
    name: RuleName("policy/blocking-tab-without-alert"),
    summary: "a tab on `sig-release-master-blocking` alerts nobody",
    why: "`testgrid-alert-email` reaches only the first dashboard that a job lists, so that must be the blocking one.",
    bad: "# in a periodic\nannotations:\n  testgrid-dashboards: sig-node-cri-o, sig-release-master-blocking\n  \
          testgrid-alert-email: owners@example.com",
    good: "# in a periodic\nannotations:\n  testgrid-dashboards: sig-release-master-blocking, sig-node-cri-o\n  \
           testgrid-alert-email: owners@example.com",
    check: Check::Tree(|context, report| {
        let Some(board) = context.grid().dashboard(&context.policy.master_blocking_dashboard) else { return };
        for tab in board.tabs.iter().filter(|tab| !tab.alert_addresses.is_filled()) {
            let help = match tab.job {
                Some(job) if job.misspells(&[ALERT_EMAIL]) => continue,
                Some(job) if job.annotation(ALERT_EMAIL).is_filled() => {
                    format!("list this dashboard first: `{ALERT_EMAIL}` reaches only the first one")
                }
                Some(_) => format!("add the annotation `{ALERT_EMAIL}`, and list this dashboard first"),
                None if context.grid().is_misread(tab.node) => continue,
                None => "add `alert_options.alert_mail_to_addresses`".to_owned(),
            };
            report
                .add_for(tab.job, board.location_of(tab), format!("the tab on `{}` alerts nobody", board.name), help)
                .field = tab.job.and(Some(ALERT_EMAIL));
        }
    }),
    ..Rule::WAIVABLE
};

const UNDESCRIBED_RELEASE_TAB: Rule = Rule {
    name: RuleName("policy/undescribed-release-tab"),
    effect: TidyUp,
    summary: "a written tab on one of master's release dashboards has no description",
    why: "The release team must be able to tell what a job covers and who owns it. A tab made from a job always gets one.",
    bad: "# in config/testgrids/a.yaml\ndashboards:\n- name: sig-release-master-informing\n  dashboard_tab:\n  - name: unit\n    test_group_name: ci-kubernetes-unit",
    good: "# in config/testgrids/a.yaml\ndashboards:\n- name: sig-release-master-informing\n  dashboard_tab:\n  - name: unit\n    test_group_name: ci-kubernetes-unit\n    \
           description: \"OWNER: sig-testing; runs the unit tests\"",
    check: Check::Tree(|context, report| {
        let (policy, grid) = (context.policy, context.grid());
        let boards = [&policy.master_blocking_dashboard, &policy.master_informing_dashboard];
        for board in boards.into_iter().filter_map(|name| grid.dashboard(name)) {
            for tab in board.tabs.iter().filter(|tab| tab.job.is_none() && !grid.is_misread(tab.node)) {
                let description = tab.node.get("description");
                if !description.is_filled() {
                    let help = "add one, such as `OWNER: sig-node; runs the node conformance suite`";
                    report.add(description, format!("the tab on `{}` has no `description`", board.name), help);
                }
            }
        }
    }),
    ..Rule::WAIVABLE
};

/// Each argument that starts with `flag`, with the rest of it.
fn values<'a>(container: Container<'a>, flag: &'static str) -> impl DoubleEndedIterator<Item = (Node<'a>, &'a str)> {
    container.args().items().filter_map(move |arg| Some((arg, arg.text().strip_prefix(flag)?)))
}

const SLOW_BUILD: Rule = Rule {
    name: RuleName("policy/slow-build"),
    summary: "a job on both of master's release dashboards does not extract the fast build",
    why: "The fast build appears sooner after a merge. Like test-infra, this rule passes over a job that is on only one \
          of the two.",
    bad: "# in a periodic\nannotations:\n  testgrid-dashboards: sig-release-master-blocking, sig-release-master-informing\n\
          # in its container\nargs: [--extract=ci/latest]",
    good: "# in a periodic\nannotations:\n  testgrid-dashboards: sig-release-master-blocking, sig-release-master-informing\n\
           # in its container\nargs: [--extract=ci/fast/latest-fast]",
    check: Check::Job(|job, context, report| {
        let (policy, boards) = (context.policy, job.annotation(DASHBOARDS).text());
        if boards.contains(&policy.master_blocking_dashboard) && boards.contains(&policy.master_informing_dashboard) {
            let extracts = values(job.first_container(), "--extract=");
            for (arg, build) in extracts.filter(|(_, build)| *build != policy.fast_build) {
                report
                    .add(
                        arg,
                        format!("`{build}` is not the fast build"),
                        format!("write `--extract={}`", policy.fast_build),
                    )
                    .remedy(Remedy::replace(arg, build, &policy.fast_build));
            }
        }
    }),
    fixing: Some(Fixing::Unsafe),
    ..Rule::WAIVABLE
};

const FOREIGN_CI_BUCKET: Rule = Rule {
    name: RuleName("policy/foreign-ci-bucket"),
    summary: "a job extracts a CI build from a bucket that is not the community's",
    why: "This is an error for the fast build and for release-blocking jobs, and otherwise a warning.",
    bad: "# in the container of a periodic\nargs: [--extract=ci/fast/latest-fast, --extract-ci-bucket=otter-builds]",
    good: "# in the container of a periodic\nargs: [--extract=ci/fast/latest-fast]",
    check: Check::Job(foreign_ci_bucket),
    fixing: Some(Fixing::Unsafe),
    ..Rule::WAIVABLE
};

/// Builds and bucket carry over from one container to the next, and are judged after each.
fn foreign_ci_bucket(job: &Job, context: &Context, report: &mut Report) {
    let policy = context.policy;
    let mut bucket = None;
    for (index, container) in job.containers().enumerate() {
        bucket = values(container, "--extract-ci-bucket=").next_back().or(bucket);
        let Some((arg, name)) = bucket.filter(|(_, name)| *name != policy.ci_bucket) else { continue };
        let so_far = job.containers().take(index + 1).flat_map(|container| values(container, "--extract="));
        let builds: Vec<&str> = so_far.map(|(_, build)| build).filter(|build| is_ci_build(build)).collect();
        if !builds.is_empty() {
            let is_refused = builds.contains(&policy.fast_build.as_str()) || blocks_a_release(job, context);
            let message = format!("CI builds come from `{}`, not from `{name}`", policy.ci_bucket);
            report
                .add(arg, message, "remove this argument")
                .severity(if is_refused { Error } else { Warning })
                .remedy(Remedy::remove(arg, arg.text()));
        }
    }
}

/// A version marker of CI's, or a version with build metadata that is not GKE's.
fn is_ci_build(build: &str) -> bool {
    let is_version = || GoRegex::new(r"^v\d+\.\d+\.\d+[\w.\-+]*$").is_ok_and(|version| version.is_match(build));
    build.starts_with("ci/")
        || build.starts_with("gci/")
        || build.contains('+') && !build.contains("-gke.") && is_version()
}

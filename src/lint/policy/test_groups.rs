//! That TestGrid's test groups and this Prow's jobs match.

use rustc_hash::FxHashSet;

use super::common::starts_with_any;
use super::merge_blocking::is_main_presubmit;
use crate::base::scan;
use crate::base::words::nearest;
use crate::lint::prelude::*;
use crate::lint::testgrid::annotations::needing_group;
use crate::lint::testgrid::fields::{column_headers, sources_of, written_groups};
use crate::lint::testgrid::references::WHOLE_TREE;
use crate::model::testgrid::annotation::{CREATE_GROUP, DASHBOARDS};
use crate::model::testgrid::{Group, Membership, names};

pub const RULES: &[Rule] = &[
    JOB_NOT_ON_TESTGRID,
    TEST_GROUP_WITHOUT_JOB,
    MISMATCHED_GCS_PREFIX,
    TOO_FEW_RECENT_COLUMNS,
    UNSUPPORTED_TEST_GROUP_FIELD,
];

/// A group's `gcs_prefix`, if this Prow writes there.
fn prow_prefix<'g>(group: &'g Group, context: &Context) -> Option<&'g str> {
    let mut known = context.policy.log_prefixes.iter().chain(&context.policy.presubmit_log_prefixes);
    group.gcs_prefix.as_deref().filter(|prefix| known.any(|known| scan::contains(prefix, known)))
}

/// A group's name, if it shows a job of this Prow. `mismatched-gcs-prefix` sees to it that this is
/// also the end of its prefix.
fn shown_job<'a>(group: &Group<'a>, context: &Context) -> Option<&'a str> {
    prow_prefix(group, context).map(|_| group.key.name)
}

fn last_segment(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}

const JOB_NOT_ON_TESTGRID: Rule = Rule {
    name: RuleName("policy/job-not-on-testgrid"),
    summary: "no test group shows a job's results",
    why: "Every job needs a test group that reads Prow's own bucket. One annotated variant covers a presubmit's other \
          branches. The policy's `repos_without_testgrid` lists the repositories whose presubmits are exempt.",
    needs: WHOLE_TREE,
    bad: "# in a presubmit\nannotations: null",
    good: "# in a presubmit\nannotations:\n  testgrid-dashboards: sig-testing-misc",
    check: Check::Tree(jobs_not_on_testgrid),
    ..Rule::WAIVABLE
};

fn jobs_not_on_testgrid(context: &Context, report: &mut Report) {
    let grid = context.grid();
    let mut accounted_for = FxHashSet::with_capacity_and_hasher(grid.groups.len(), Default::default());
    accounted_for.extend(grid.groups.iter().filter_map(|group| shown_job(group, context)));
    for &job in &grid.jobs {
        let is_exempt =
            || job.kind == JobKind::Presubmit && starts_with_any(job.repo, &context.policy.repos_without_testgrid);
        if accounted_for.contains(job.name) || is_exempt() || has_other_fault(job, context) {
            continue;
        }
        accounted_for.insert(job.name);
        let finding = match grid.group(job.name) {
            Some(group) => {
                let Some(prefix) = group.gcs_prefix.as_ref().filter(|prefix| !prefix.is_empty()) else { continue };
                let bucket = job.decoration.own.get("gcs_configuration");
                let at = group.node.get("gcs_prefix").or(bucket.get("bucket")).or(bucket).or(job.get("name"));
                let directory = prefix.strip_suffix(job.name).unwrap_or(prefix);
                let message =
                    format!("the job's test group reads `{directory}`, which is not where this Prow's results go");
                report.add(at, message, "use Prow's default bucket, with no `path_prefix`")
            }
            None if job.annotation(CREATE_GROUP).text() == "false" => {
                let help = format!("remove this annotation, and set `{DASHBOARDS}`");
                report.add(job.annotation(CREATE_GROUP), "the job is not on TestGrid", help).field(DASHBOARDS)
            }
            None => report
                .add(job.location(), "the job is not on TestGrid", format!("add the annotation `{DASHBOARDS}`"))
                .field(DASHBOARDS),
        };
        finding.about(job);
    }
}

/// Whether another rule reports why the job has no test group.
fn has_other_fault(job: &Job, context: &Context) -> bool {
    let has_dangling_tab = || !context.tree.testgrid.tabs_of(job.name).is_empty();
    let is_off_its_dashboard = || is_main_presubmit(job, context) && job.is_merge_blocking();
    job.is_malformed()
        || job.misspells(&["annotations", DASHBOARDS])
        || context.grid().may_have_misread_definition(job.name)
        || context.grid().membership(job) == Membership::NoGroup && needing_group(job).is_some()
        || context.grid().group(job.name).is_none() && (has_dangling_tab() || is_off_its_dashboard())
}

const TEST_GROUP_WITHOUT_JOB: Rule = Rule {
    name: RuleName("policy/test-group-without-job"),
    summary: "a test group reads the results of a job that does not exist",
    why: "It was probably left behind when the job was renamed or removed.",
    needs: WHOLE_TREE,
    bad: "# in config/testgrids/otter.yaml\ntest_groups:\n- {name: ci-otter, gcs_prefix: kubernetes-ci-logs/logs/ci-otter}",
    good: "# in config/testgrids/otter.yaml\ntest_groups:\n- {name: ci-otter, gcs_prefix: kubernetes-ci-logs/logs/ci-otter}\n\
           # in a periodic\nname: ci-otter",
    check: Check::Tree(|context, report| {
        let (grid, jobs) = (context.grid(), context.tree.prow.jobs.iter().map(|job| job.name));
        let known: FxHashSet<&str> = jobs.clone().collect();
        for group in grid.groups.iter().filter(|group| group.job.is_none()) {
            if let Some(name) = prow_prefix(group, context).map(last_segment)
                && name == group.name.text()
                && !known.contains(name)
                && !grid.may_have_misread(name)
            {
                let help = match nearest(name, jobs.clone()) {
                    Some(near) => format!("did you mean `{near}`? If not, remove the group and its tabs"),
                    None => "remove the group and its tabs".to_owned(),
                };
                report.add(group.node.get("gcs_prefix"), format!("there is no job `{name}`"), help);
            }
        }
    }),
    ..Rule::WAIVABLE
};

const MISMATCHED_GCS_PREFIX: Rule = Rule {
    name: RuleName("policy/mismatched-gcs-prefix"),
    summary: "a test group that reads Prow's results is not named like the end of its `gcs_prefix`",
    why: "Such a group bears its job's name, and its prefix has no doubled or trailing slash. To show a job under \
          another name, name the tab.",
    bad: "# in config/testgrids/otter.yaml\ntest_groups:\n- {name: otter, gcs_prefix: kubernetes-ci-logs/logs/ci-otter}",
    good: "# in config/testgrids/otter.yaml\ntest_groups:\n- {name: ci-otter, gcs_prefix: kubernetes-ci-logs/logs/ci-otter}",
    check: Check::Tree(|context, report| {
        for group in context.grid().groups.iter().filter(|group| group.job.is_none() && group.name.is_filled()) {
            let Some(prefix) = prow_prefix(group, context) else { continue };
            let (at, clean) = (group.node.get("gcs_prefix"), names::join(&[prefix]));
            if last_segment(prefix) != group.name.text() {
                let message = format!("`gcs_prefix` does not end in the group's name, `{}`", group.name.text());
                report.add(at, message, "write the job's name in both").related(group.name, "the name");
            } else if prefix != clean {
                report.add(at, "`gcs_prefix` is not a clean path", format!("write `{clean}`"));
            }
        }
    }),
    ..Rule::WAIVABLE
};

const TOO_FEW_RECENT_COLUMNS: Rule = Rule {
    name: RuleName("policy/too-few-recent-columns"),
    summary: "a presubmit's test group counts fewer than 20 runs as recent",
    why: "Presubmits run often, and many runs fail for the pull request's own reasons.",
    needs: &[Input::EveryJobFile],
    bad: "# in a presubmit\nannotations:\n  testgrid-num-columns-recent: \"10\"",
    good: "# in a presubmit\nannotations:\n  testgrid-num-columns-recent: \"30\"",
    check: Check::Tree(|context, report| {
        let least = context.policy.min_presubmit_columns;
        for group in &context.grid().groups {
            let Some(columns) = group.recent_columns.filter(|columns| (1..least.into()).contains(&columns.value))
            else {
                continue;
            };
            let is_of_presubmit = match &group.gcs_prefix {
                Some(prefix) => starts_with_any(prefix, &context.policy.presubmit_log_prefixes),
                None => columns.job.is_some_and(|job| job.kind == JobKind::Presubmit),
            };
            // A presubmit that is not in sight would raise a written value.
            if is_of_presubmit && (columns.job.is_some() || context.has(Input::Checkout)) {
                let at = if columns.job.is_some() {
                    columns.node
                } else {
                    group.node.get("num_columns_recent").or(group.name)
                };
                let message = format!("a presubmit needs {least} recent columns, but has {}", columns.value);
                report.add_for(columns.job, at, message, format!("set it to {least} or more"));
            }
        }
    }),
    ..Rule::WAIVABLE
};

const UNSUPPORTED_TEST_GROUP_FIELD: Rule = Rule {
    name: RuleName("policy/unsupported-test-group-field"),
    summary: "a test group uses a source that Kubernetes' TestGrid does not support",
    why: "Results come only from `gcs_prefix`, and column headers only from `configuration_value`.",
    bad: "# in config/testgrids/otter.yaml\ntest_groups:\n- name: ci-otter\n  column_header:\n  - label: os",
    good: "# in config/testgrids/otter.yaml\ntest_groups:\n- name: ci-otter\n  column_header:\n  - configuration_value: os",
    check: Check::Tree(|context, report| {
        for header in column_headers(context) {
            if sources_of(header) == 1 && !header.get("configuration_value").is_filled() {
                report.add(
                    header,
                    "the column header has no `configuration_value`",
                    "write that in place of this field",
                );
            }
        }
        for group in written_groups(context).filter(|group| !group.get("gcs_prefix").is_filled()) {
            if group.get("result_source").is_set() {
                report.add(
                    group.get("result_source"),
                    "`result_source` does not replace `gcs_prefix`",
                    "add `gcs_prefix`",
                );
            }
        }
    }),
    ..Rule::WAIVABLE
};

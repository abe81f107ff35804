//! Jobs that the configurator cannot turn into test groups and tabs.

use rustc_hash::FxHashSet;

use crate::base::words::{certainly_meant, nearest};
use crate::lint::prelude::*;
use crate::model::testgrid::Membership;
use crate::model::testgrid::annotation::{self, CREATE_GROUP, DASHBOARDS};

pub const RULES: &[Rule] = &[
    UNKNOWN_DASHBOARD,
    INVALID_ANNOTATION,
    ANNOTATION_WITHOUT_GROUP,
    GROUP_ALREADY_EXISTS,
    MISSING_STORAGE,
    INVALID_REPO,
];

/// The well-formed jobs that came by their test group in this way.
fn jobs<'a>(context: &Context<'a>, way: Membership) -> impl Iterator<Item = &'a Job<'a>> {
    context.wanted_jobs().filter(move |job| context.grid().membership(job) == way && !job.is_malformed())
}

const UNKNOWN_DASHBOARD: Rule = Rule {
    name: RuleName("testgrid/unknown-dashboard"),
    summary: "a job or a dashboard group lists a dashboard that does not exist",
    why: "An annotation adds a tab to a dashboard, but never makes the dashboard. A trailing comma names a dashboard \
          with an empty name; that is reported even where the dashboards are not in sight.",
    bad: "# in a periodic\nannotations:\n  testgrid-dashboards: sig-node-crio",
    good: "# in a periodic\nannotations:\n  testgrid-dashboards: sig-node-cri-o",
    check: Check::Tree(unknown_dashboards),
    fixing: Some(Fixing::Unsafe),
    ..Rule::WAIVABLE
};

fn unknown_dashboards(context: &Context, report: &mut Report) {
    let (grid, dashboard_groups) = (context.grid(), &context.tree.testgrid.dashboard_groups);
    let has_all = context.has(Input::Dashboards);
    // Each search goes through every dashboard, and no one mends more than this many at once.
    let (declared, mut searches) = (grid.declared_dashboards().map(|(dashboard, _)| dashboard.name), 0..100);
    let groups: FxHashSet<&str> = dashboard_groups.iter().map(|group| group.get("name").text()).collect();
    let mut fault = |name: &str| {
        if name.is_empty() {
            let help = "name a dashboard, or remove the stray comma or item";
            return Some(("the list of dashboards has an empty item".to_owned(), help.to_owned(), None));
        }
        if !has_all || grid.may_have_misread_definition(name) {
            return None;
        }
        let near = searches.next().and_then(|_| nearest(name, declared.clone()));
        let meant = near.and_then(|_| certainly_meant(name, declared.clone())).filter(|_| !groups.contains(name));
        let help = match near {
            _ if groups.contains(name) => "that is a dashboard group; name one of its dashboards".to_owned(),
            Some(near) => format!("did you mean `{near}`? If not, declare it in a file under config/testgrids"),
            None => format!("add `- name: {name}` to `dashboards` in a file under config/testgrids"),
        };
        Some((format!("there is no dashboard `{name}`"), help, meant))
    };
    for dashboard in grid.dashboards.iter().filter(|dashboard| dashboard.node.is_none()) {
        let Some((message, help, meant)) = fault(dashboard.name) else { continue };
        for tab in dashboard.tabs.iter().filter(|tab| !tab.job.is_some_and(Job::is_malformed)) {
            let remedy = meant.map(|meant| Remedy::replace(tab.node, dashboard.name, meant));
            report.add_for(tab.job, dashboard.location_of(tab), &message, &help).remedy(remedy);
        }
    }
    let members = dashboard_groups.iter().flat_map(|group| group.get("dashboard_names").items());
    for member in members.filter(|member| !grid.is_declared(member.text())) {
        if let Some((message, help, meant)) = fault(member.text()) {
            report.add(member, message, help).remedy(meant.map(|meant| Remedy::replace(member, member.text(), meant)));
        }
    }
}

const INVALID_ANNOTATION: Rule = Rule {
    name: RuleName("testgrid/invalid-annotation"),
    summary: "an annotation is not the number or boolean that TestGrid expects",
    why: "Counts, days and hours are plain whole numbers in quotes, with no unit.",
    bad: "# in a periodic\nannotations:\n  testgrid-alert-stale-results-hours: 24h",
    good: "# in a periodic\nannotations:\n  testgrid-alert-stale-results-hours: \"24\"",
    check: Check::Job(|job, context, report| {
        for entry in job.annotations.entries() {
            if let Some((wanted, example)) = unmet_type(job, entry)
                && context.grid().membership(job) != Membership::NoGroup
            {
                let message = format!("`{}` is not {wanted}", entry.key());
                report.add(entry, message, format!("write {wanted} in quotes, such as `\"{example}\"`"));
            }
        }
    }),
    ..Rule::WAIVABLE
};

/// The type that an annotation should have and does not, with an example.
fn unmet_type(job: &Job, entry: Node) -> Option<(&'static str, &'static str)> {
    use annotation::{
        BROKEN_THRESHOLD, DAYS_OF_RESULTS, DISABLE_ANALYSIS, FAILURES_TO_ALERT, RECENT_COLUMNS, STALE_HOURS,
    };
    let text = entry.text();
    match entry.key() {
        STALE_HOURS if !job.annotation(DASHBOARDS).is_present() => None,
        STALE_HOURS | RECENT_COLUMNS | DAYS_OF_RESULTS | FAILURES_TO_ALERT if annotation::integer(text).is_none() => {
            Some(("a whole number", "24"))
        }
        BROKEN_THRESHOLD if !annotation::is_float(text) => Some(("a number", "0.4")),
        DISABLE_ANALYSIS if !annotation::is_bool(text) => Some(("a boolean", "true")),
        _ => None,
    }
}

/// The first annotation that only a job with a test group may have.
pub fn needing_group<'a>(job: &Job<'a>) -> Option<Node<'a>> {
    job.annotations.entries().find(|entry| annotation::NEED_A_GROUP.contains(&entry.key()))
}

const ANNOTATION_WITHOUT_GROUP: Rule = Rule {
    name: RuleName("testgrid/annotation-without-group"),
    summary: "a job that is not on TestGrid has settings for its tab or test group",
    why: "A presubmit gets a test group only with `testgrid-dashboards`, and no job gets one with \
          `testgrid-create-test-group: \"false\"`.",
    needs: &[Input::Dashboards, Input::EveryJobFile],
    bad: "# in a presubmit\nannotations:\n  testgrid-dashboards: null\n  testgrid-tab-name: unit",
    good: "# in a presubmit\nannotations:\n  testgrid-dashboards: sig-testing-misc\n  testgrid-tab-name: unit",
    check: Check::Tree(|context, report| {
        for job in jobs(context, Membership::NoGroup) {
            if let Some(entry) = needing_group(job).filter(|_| !context.grid().may_have_misread_definition(job.name)) {
                let help = match job.annotation(CREATE_GROUP).text() {
                    "false" => format!("remove it, or remove `{CREATE_GROUP}`"),
                    _ => format!("add `{DASHBOARDS}`, or remove it"),
                };
                let message = format!("`{}` is set, but the job has no test group", entry.key());
                report.add(entry.key_location(), message, help).about(job).field =
                    (!job.annotation(CREATE_GROUP).is_present()).then_some(DASHBOARDS);
            }
        }
    }),
    ..Rule::WAIVABLE
};

const GROUP_ALREADY_EXISTS: Rule = Rule {
    name: RuleName("testgrid/group-already-exists"),
    summary: "a job demands a new test group, but one of its name exists",
    why: "`testgrid-create-test-group: \"true\"` is refused if a TestGrid file or an earlier job of the same name \
          has made the group.",
    bad: "# in a periodic\nname: ci-otter\nannotations:\n  testgrid-create-test-group: \"true\"\n\
          # in config/testgrids/otter.yaml\ntest_groups:\n- {name: ci-otter, gcs_prefix: kubernetes-ci-logs/logs/ci-otter}",
    good: "# in a periodic\nname: ci-otter\n\
           # in config/testgrids/otter.yaml\ntest_groups:\n- {name: ci-otter, gcs_prefix: kubernetes-ci-logs/logs/ci-otter}",
    check: Check::Tree(|context, report| {
        for job in jobs(context, Membership::Joined) {
            let demand = job.annotation(CREATE_GROUP);
            if demand.text() == "true"
                && let Some(group) = context.grid().group(job.name)
                && !group.job.is_some_and(|first| first.duplicates(job))
            {
                let finding = report.add(demand, "the job's test group exists already", "remove this annotation");
                finding
                    .about(job)
                    .related(group.name, "the group comes from here")
                    .remedy(Remedy::remove(demand, CREATE_GROUP));
            }
        }
    }),
    fixing: Some(Fixing::Unsafe),
    ..Rule::WAIVABLE
};

const MISSING_STORAGE: Rule = Rule {
    name: RuleName("testgrid/missing-storage"),
    summary: "nothing says where a job's results are stored",
    why: "A test group's path comes from the job's `gcs_configuration`, or else from Plank's defaults.",
    needs: &[Input::Dashboards],
    bad: "# in a periodic\ndecorate: false\n# in config/prow/config.yaml\nplank: {}",
    good: "# in a periodic\ndecorate: true",
    check: Check::Tree(|context, report| {
        let homeless = context.grid().groups.iter().filter(|group| group.gcs_prefix.is_none());
        // Prow itself refuses a decorated job without storage.
        let job = homeless.filter_map(|group| group.job).find(|job| !job.is_decorated());
        if let Some((job, main)) = job.zip(context.tree.prow.main) {
            let help = "add `gcs_configuration` to an entry of `plank.default_decoration_config_entries`";
            let finding = report.add(main.get("plank"), "Plank's defaults name no bucket for undecorated jobs", help);
            finding.related(job.location(), "one job that needs it");
        }
    }),
    ..Rule::WAIVABLE
};

const INVALID_REPO: Rule = Rule {
    name: RuleName("testgrid/invalid-repo"),
    summary: "jobs are listed under a key that is not `org/repo`",
    why: "Prow loads such jobs and never runs them, and the configurator crashes.",
    bad: "# in a postsubmit of app",
    good: "# in a postsubmit of example/app",
    check: Check::Job(|job, _, report| {
        if job.kind != JobKind::Periodic && !job.is_in_repo && !job.repo.contains('/') {
            report.add(job.list, format!("`{}` is not a repository", job.repo), "write `org/repo`").job = None;
        }
    }),
    ..Rule::WAIVABLE
};

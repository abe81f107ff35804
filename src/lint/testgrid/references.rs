//! How test groups, tabs, dashboards and dashboard groups refer to each other.

use rustc_hash::FxHashSet;

use super::names::board_names;
use crate::base::source::Location;
use crate::base::words::{certainly_meant, nearest};
use crate::lint::prelude::*;
use crate::lint::prow::conflict::repeats;
use crate::model::testgrid::annotation::DASHBOARDS;
use crate::model::testgrid::names::normalised;

pub const RULES: &[Rule] = &[UNKNOWN_TEST_GROUP, UNUSED_TEST_GROUP, EMPTY_DASHBOARD, REGROUPED_DASHBOARD];

/// What a rule needs before it can say that something is nowhere.
pub const WHOLE_TREE: &[Input] = &[Input::Dashboards, Input::EveryJobFile];

/// Whether `name` seems to be what one of the `dangling` references meant, which is then the only fault.
pub fn is_meant_by<'a>(name: &str, dangling: impl IntoIterator<Item = &'a str>) -> bool {
    dangling.into_iter().any(|reference| nearest(reference, [name]).is_some())
}

/// Whether the job tries to list `board`, and another rule reports how that goes wrong.
pub fn has_misspelt(job: &Job, board: &str, context: &Context) -> bool {
    let is_dangling = |listed: &&str| context.grid().dashboard(listed).is_some_and(|found| found.node.is_none());
    let dangling = job.annotated_boards().filter(is_dangling);
    job.misspells(&["annotations", DASHBOARDS]) || context.has(Input::Dashboards) && is_meant_by(board, dangling)
}

/// Whether `unused-test-group` reports the job.
pub fn is_unshown<'a>(job: &Job<'a>, context: &Context<'a>) -> bool {
    let is_judged = WHOLE_TREE.iter().all(|input| context.has(*input));
    is_judged
        && context.grid().group(job.name).is_some()
        && !context.grid().tabs().any(|tab| tab.group.text() == job.name)
}

const UNKNOWN_TEST_GROUP: Rule = Rule {
    name: RuleName("testgrid/unknown-test-group"),
    summary: "a tab shows a test group that does not exist",
    why: "`test_group_name` is the exact name of a written test group, or of a job that gets one. A tab is often left \
          behind when its job is renamed or removed.",
    needs: WHOLE_TREE,
    bad: "# in config/testgrids/otter.yaml\ndashboards:\n- name: sig-otter\n  dashboard_tab:\n  - {name: unit, test_group_name: ci-kubernetes-units}",
    good: "# in config/testgrids/otter.yaml\ndashboards:\n- name: sig-otter\n  dashboard_tab:\n  - {name: unit, test_group_name: ci-kubernetes-unit}",
    check: Check::Tree(|context, report| {
        let grid = context.grid();
        for tab in grid.tabs().filter(|tab| tab.shows.is_none()) {
            let name = tab.group.text();
            if grid.may_have_misread(name) {
                continue;
            }
            let (groups, is_job) =
                (grid.groups.iter().map(|group| group.name.text()), grid.jobs.iter().any(|job| job.name == name));
            let meant = certainly_meant(name, groups.clone()).filter(|_| !is_job);
            let help = match nearest(name, groups) {
                _ if is_job => "annotate that job with `testgrid-create-test-group: \"true\"`".to_owned(),
                Some(near) => format!("did you mean `{near}`?"),
                None => "set `test_group_name` to a job or a test group, or remove the tab".to_owned(),
            };
            let message = match name {
                "" => "the tab has no `test_group_name`".to_owned(),
                _ => format!("there is no test group `{name}`"),
            };
            report.add(tab.group, message, help).remedy(meant.map(|meant| Remedy::replace(tab.group, name, meant)));
        }
    }),
    fixing: Some(Fixing::Unsafe),
    ..Rule::WAIVABLE
};

const UNUSED_TEST_GROUP: Rule = Rule {
    name: RuleName("testgrid/unused-test-group"),
    summary: "a test group, or a job that gets one, is on no dashboard",
    why: "Every periodic and postsubmit gets a test group, and TestGrid refuses a group that no tab shows.",
    needs: WHOLE_TREE,
    bad: "# in a periodic\nannotations: null",
    good: "# in a periodic\nannotations:\n  testgrid-dashboards: sig-testing-misc",
    check: Check::Tree(|context, report| {
        let grid = context.grid();
        let mut is_shown = vec![false; grid.groups.len()];
        grid.tabs().filter_map(|tab| tab.shows).for_each(|group| is_shown[group] = true);
        let dangling = FxHashSet::from_iter(grid.tabs().filter(|it| it.shows.is_none()).map(|tab| tab.group.text()));
        for (group, _) in grid.groups.iter().zip(&is_shown).filter(|(_, is_shown)| !**is_shown) {
            let name = group.name.text();
            if name.is_empty()
                || grid.place_of_group(name).is_some_and(|first| is_shown[first])
                || grid.may_have_misread_definition(name)
                || is_meant_by(name, dangling.iter().copied())
            {
                continue;
            }
            match group.job {
                Some(job) if job.is_malformed() || job.misspells(&["annotations", DASHBOARDS]) => {}
                Some(job) => {
                    let annotations = job.annotations;
                    let (at, help) = match nearest(DASHBOARDS, annotations.entries().map(Node::key)) {
                        Some(key) => (annotations.entry(key).key_location(), format!("did you mean `{DASHBOARDS}`?")),
                        None => (job.location(), format!("add the annotation `{DASHBOARDS}`")),
                    };
                    report.add_for(Some(job), at, "the job is on no dashboard", help).field(DASHBOARDS);
                }
                None if grid.may_have_misread(name) => {}
                None => {
                    report.add(
                        group.name,
                        format!("no tab shows the test group `{name}`"),
                        "add a tab for it, or remove it",
                    );
                }
            }
        }
    }),
    ..Rule::WAIVABLE
};

const EMPTY_DASHBOARD: Rule = Rule {
    name: RuleName("testgrid/empty-dashboard"),
    summary: "a dashboard has no tab",
    why: "Add a dashboard in the same change as its first job, and remove it with its last.",
    needs: WHOLE_TREE,
    bad: "# in config/testgrids/otter.yaml\ndashboards:\n- name: sig-otter",
    good: "# in config/testgrids/otter.yaml\ndashboards:\n- name: sig-otter\n# in a periodic\nannotations:\n  testgrid-dashboards: sig-otter",
    check: Check::Tree(|context, report| {
        let grid = context.grid();
        let dangling = grid.dashboards.iter().filter(|board| board.node.is_none()).map(|board| board.name);
        // Each is compared with every empty dashboard, and no one mends more than this many at once.
        let dangling: Vec<&str> = dangling.take(100).collect();
        let repeated = repeats(board_names(context), |name| normalised(name.text()));
        let repeated: FxHashSet<_> = repeated.into_iter().map(|(name, _)| normalised(name.text())).collect();
        for (dashboard, node) in grid.declared_dashboards().filter(|(dashboard, _)| dashboard.tabs.is_empty()) {
            let name = dashboard.name;
            if !name.is_empty()
                && !grid.may_have_misread(name)
                && !is_meant_by(name, dangling.iter().copied())
                && !repeated.contains(&normalised(name))
            {
                let help = format!("list it in a job's `{DASHBOARDS}`, or remove it");
                report.add(node.get("name"), format!("the dashboard `{name}` has no tab"), help).field(DASHBOARDS);
            }
        }
        if grid.dashboards.is_empty() && grid.groups.is_empty() && grid.mismatches.is_empty() {
            let at = Location::of_path(&context.tree.files.layout.testgrid.clone().unwrap_or_default());
            report.add(at, "TestGrid's config has no dashboard at all", "declare one, with a tab");
        }
    }),
    ..Rule::WAIVABLE
};

const REGROUPED_DASHBOARD: Rule = Rule {
    name: RuleName("testgrid/regrouped-dashboard"),
    summary: "a dashboard is listed twice in dashboard groups",
    why: "A dashboard belongs to at most one group. To show a job in two groups, give it a tab in each.",
    bad: "# in config/testgrids/otter.yaml\ndashboard_groups:\n- name: sig-testing\n  dashboard_names: [sig-testing-misc, sig-node-cri-o]",
    good: "# in config/testgrids/otter.yaml\ndashboard_groups:\n- name: sig-testing\n  dashboard_names: [sig-testing-misc]",
    check: Check::Tree(|context, report| {
        let members =
            context.tree.testgrid.dashboard_groups.iter().flat_map(|group| group.get("dashboard_names").items());
        for (first, member) in repeats(members, Node::text) {
            let message = format!("the dashboard `{}` is already in a group", member.text());
            report
                .add(member, message, "list it only once")
                .related(first, "first listed here")
                .remedy(Remedy::remove(member, member.text()));
        }
    }),
    fixing: Some(Fixing::Unsafe),
    ..Rule::WAIVABLE
};

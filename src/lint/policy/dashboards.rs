//! Kubernetes' conventions for dashboards, their groups and their tabs.

use rustc_hash::FxHashMap;

use super::common::starts_with_any;
use crate::base::words::quoted;
use crate::lint::prelude::*;
use crate::lint::prow::conflict::repeats;
use crate::lint::testgrid::fields::{alerting_job, check_notifications, malformed_address};
use crate::lint::testgrid::names::{board_names, come_from_duplicates};
use crate::lint::testgrid::references::is_meant_by;
use crate::syntax::grammar::mail;

pub const RULES: &[Rule] = &[
    UNKNOWN_DASHBOARD_PREFIX,
    WRONG_DASHBOARD_GROUP,
    UNGROUPED_DASHBOARD,
    REPEATED_TAB,
    INVALID_ADDRESS,
    EMPTY_NOTIFICATION,
];

const UNKNOWN_DASHBOARD_PREFIX: Rule = Rule {
    name: RuleName("policy/unknown-dashboard-prefix"),
    summary: "a dashboard or dashboard group is not named after a SIG, a working group or a known company",
    why: "The name says who owns it. The list is the policy's `dashboard_prefixes`.",
    bad: "# in config/testgrids/otter.yaml\ndashboard_groups:\n- name: otter",
    good: "# in config/testgrids/otter.yaml\ndashboard_groups:\n- name: sig-otter",
    check: Check::Tree(|context, report| {
        let prefixes = &context.policy.dashboard_prefixes;
        for name in board_names(context).filter(|name| name.is_filled() && !starts_with_any(name.text(), prefixes)) {
            let message = format!("`{}` does not start with the name of an owner", name.text());
            report.add(name, message, format!("start it with one of {}", quoted(prefixes)));
        }
    }),
    ..Rule::WAIVABLE
};

/// Each item of `dashboard_names`, with the name of its group.
fn members<'a>(context: &Context<'a>) -> impl Iterator<Item = (Node<'a>, Node<'a>)> + Clone + use<'a> {
    let groups = context.tree.testgrid.dashboard_groups.iter();
    groups.flat_map(|group| group.get("dashboard_names").items().map(|member| (member, group.get("name"))))
}

/// The name of the most specific group that claims a dashboard, by being its prefix up to a hyphen.
fn claimant<'a>(dashboard: &str, context: &Context<'a>) -> Option<Node<'a>> {
    let names = context.tree.testgrid.dashboard_groups.iter().map(|group| group.get("name"));
    let claims = |group: &Node| dashboard.strip_prefix(group.text()).is_some_and(|rest| rest.starts_with('-'));
    names.filter(claims).max_by_key(|group| group.text().len())
}

const WRONG_DASHBOARD_GROUP: Rule = Rule {
    name: RuleName("policy/wrong-dashboard-group"),
    summary: "a dashboard's name does not fit the group that lists it",
    why: "A dashboard starts with its group's name, and belongs to the most specific group that fits: `sig-node-dra-e2e` \
          may be in `sig-node` only while there is no group `sig-node-dra`.",
    bad: "# in config/testgrids/otter.yaml\ndashboard_groups:\n- name: sig-otter\n  dashboard_names: [sig-testing-misc]",
    good: "# in config/testgrids/otter.yaml\ndashboard_groups:\n- name: sig-testing\n  dashboard_names: [sig-testing-misc]",
    check: Check::Tree(wrong_groups),
    ..Rule::WAIVABLE
};

fn wrong_groups(context: &Context, report: &mut Report) {
    let mut listings = FxHashMap::<&str, usize>::default();
    members(context).for_each(|(member, _)| *listings.entry(member.text()).or_default() += 1);
    for (member, group) in members(context) {
        let name = member.text();
        let is_unknown = context.has(Input::Dashboards) && !context.grid().is_declared(name);
        if is_unknown || listings.get(name) != Some(&1) || !group.is_filled() {
            continue;
        }
        if !name.starts_with(group.text()) {
            let message = format!("`{name}` does not start with its group's name, `{}`", group.text());
            report
                .add(member, message, "rename the dashboard, or list it in another group")
                .related(group, "the group");
        } else if let Some(better) = claimant(name, context).filter(|better| !group.text().starts_with(better.text())) {
            let message = format!("`{name}` belongs in the group `{}`, not in `{}`", better.text(), group.text());
            report
                .add(member, message, "move it there, or rename it")
                .related(better, "the group that its name claims");
        }
    }
}

const UNGROUPED_DASHBOARD: Rule = Rule {
    name: RuleName("policy/ungrouped-dashboard"),
    summary: "a dashboard is named after a group that does not list it",
    why: "Nobody browsing the group would find it.",
    needs: &[Input::Dashboards],
    bad: "# in config/testgrids/otter.yaml\ndashboards:\n- name: sig-node-otter",
    good: "# in config/testgrids/otter.yaml\ndashboards:\n- name: sig-otter-e2e\n\
           dashboard_groups:\n- name: sig-otter\n  dashboard_names: [sig-otter-e2e]",
    check: Check::Tree(|context, report| {
        let grid = context.grid();
        let listed: FxHashMap<&str, bool> =
            members(context).map(|(member, _)| (member.text(), grid.is_declared(member.text()))).collect();
        let dangling = listed.iter().filter(|(_, is_declared)| !**is_declared).map(|(name, _)| *name);
        for (dashboard, node) in
            grid.declared_dashboards().filter(|(dashboard, _)| !listed.contains_key(dashboard.name))
        {
            if let Some(group) = claimant(dashboard.name, context)
                && !is_meant_by(dashboard.name, dangling.clone())
                && !grid.may_have_misread_definition(dashboard.name)
            {
                let message = format!("`{}` is not in the group `{}`", dashboard.name, group.text());
                report
                    .add(node.get("name"), message, "add it to that group's `dashboard_names`")
                    .related(group, "the group");
            }
        }
    }),
    ..Rule::WAIVABLE
};

const REPEATED_TAB: Rule = Rule {
    name: RuleName("policy/repeated-tab"),
    summary: "two tabs of one dashboard show the same test group",
    why: "This happens when a job has both a written tab and an annotation, or when two branches' variants of a \
          presubmit both list the dashboard.",
    bad: "# in config/testgrids/otter.yaml\ndashboards:\n- name: sig-otter\n  dashboard_tab:\n  - {name: e2e, test_group_name: ci-otter}\n\
          # in a periodic\nname: ci-otter\nannotations:\n  testgrid-dashboards: sig-otter",
    good: "# in config/testgrids/otter.yaml\ndashboards:\n- name: sig-otter\n\
           # in a periodic\nname: ci-otter\nannotations:\n  testgrid-dashboards: sig-otter\n  testgrid-tab-name: e2e",
    check: Check::Tree(|context, report| {
        for dashboard in &context.grid().dashboards {
            for (first, tab) in repeats(&dashboard.tabs, |tab| tab.shows.ok_or_else(|| tab.group.text())) {
                let is_duplicate = first.key == tab.key;
                if !is_duplicate && tab.group.is_filled() && !come_from_duplicates(first, tab) {
                    let message = format!("another tab of `{}` shows the same test group", dashboard.name);
                    let finding =
                        report.add_for(tab.job, dashboard.location_of(tab), message, "remove one of the two tabs");
                    finding.related(dashboard.location_of(first), "the other tab");
                }
            }
        }
    }),
    ..Rule::WAIVABLE
};

const INVALID_ADDRESS: Rule = Rule {
    name: RuleName("policy/invalid-address"),
    summary: "an alert address has its `@`, but is not one that mail can be sent to",
    why: "test-infra reads each address by RFC 5322.",
    bad: "# in a periodic\nannotations:\n  testgrid-alert-email: SIG Node owners@example.com",
    good: "# in a periodic\nannotations:\n  testgrid-alert-email: SIG Node <owners@example.com>",
    check: Check::Tree(|context, report| {
        for tab in context.grid().tabs().filter(|tab| !tab.alert_addresses.text().is_empty()) {
            let (list, job) = (tab.alert_addresses, alerting_job(tab));
            if let Some(item) = list.text().split(',').find(|item| !mail::is_address(item)).map(str::trim)
                && malformed_address(list).is_none()
                && !job.is_some_and(Job::is_malformed)
            {
                let help = "write `a@example.com` or `Name <a@example.com>`";
                report.add_for(job, list.location_of(item), format!("`{item}` is not an email address"), help);
            }
        }
    }),
    ..Rule::WAIVABLE
};

const EMPTY_NOTIFICATION: Rule = Rule {
    name: RuleName("policy/empty-notification"),
    summary: "a dashboard's notification has no summary",
    why: "The summary is the text that TestGrid shows.",
    bad: "# in config/testgrids/otter.yaml\ndashboards:\n- name: sig-otter\n  notifications:\n  - context_link: https://example.com/outage",
    good: "# in config/testgrids/otter.yaml\ndashboards:\n- name: sig-otter\n  notifications:\n  - summary: The registry is down",
    check: Check::Tree(|context, report| {
        let dashboards = context.tree.testgrid.dashboards.iter().filter(|node| !context.grid().is_misread(**node));
        dashboards.for_each(|dashboard| check_notifications(*dashboard, report));
    }),
    ..Rule::WAIVABLE
};

//! The names of test groups, dashboards, tabs and dashboard groups.

use crate::lint::prelude::*;
use crate::lint::prow::conflict::repeats;
use crate::model::testgrid::annotation::TAB_NAME;
use crate::model::testgrid::names::{NameKey, letters, normalised};
use crate::model::testgrid::{Dashboard, Tab};

pub const RULES: &[Rule] = &[INVALID_NAME, DUPLICATE_NAME, DUPLICATE_TAB];

/// The names of dashboards and dashboard groups, which share a namespace.
pub fn board_names<'a>(context: &Context<'a>) -> impl Iterator<Item = Node<'a>> + use<'a> {
    let written = &context.tree.testgrid;
    written.dashboards.iter().chain(&written.dashboard_groups).map(|node| node.get("name"))
}

const INVALID_NAME: Rule = Rule {
    name: RuleName("testgrid/invalid-name"),
    summary: "a name is too short, too long or starts with a reserved word",
    why: "Counting only letters and digits, the name of a test group, dashboard, tab or dashboard group has 3 to 2048 \
          characters and does not start with `dashboard`, `alerter`, `summary` or `bugs`. A job lends its name to its group.",
    bad: "# in a periodic\nannotations:\n  testgrid-tab-name: summary-api",
    good: "# in a periodic\nannotations:\n  testgrid-tab-name: api-summary",
    check: Check::Tree(|context, report| {
        let grid = context.grid();
        let groups = grid.groups.iter().map(|group| (group.key, group.name, group.job));
        let tabs = grid.tabs().map(|tab| (tab.key, tab.name, tab.job));
        let boards = board_names(context).map(|name| (NameKey::of(name.text()), name, None));
        for (key, name, job) in groups.chain(tabs).chain(boards) {
            let is_misread = || match job {
                Some(job) => job.name.is_empty() || job.is_malformed(),
                None => !name.is_filled() && !grid.mismatches.is_empty(),
            };
            if let Some((message, help)) = fault_of(key).filter(|_| !is_misread()) {
                report.add_for(job, name, message, help);
            }
        }
    }),
    ..Rule::WAIVABLE
};

fn fault_of(NameKey { name, head, .. }: NameKey) -> Option<(String, &'static str)> {
    if head.contains(&0) {
        Some(("the name is too short for TestGrid".to_owned(), "write a name with at least 3 letters or digits"))
    } else if name.len() > 2048 && letters(name).count() > 2048 {
        Some(("the name is too long for TestGrid".to_owned(), "keep to 2048 letters and digits"))
    } else {
        let starts = |word: &&str| word.as_bytes()[..3] == head && letters(name).take(word.len()).eq(word.bytes());
        let word = ["dashboard", "alerter", "summary", "bugs"].into_iter().find(starts)?;
        Some((format!("TestGrid reserves names that start with `{word}`"), "put another word first"))
    }
}

/// Says what two clashing names have in common.
fn likeness(first: Node, second: Node) -> &'static str {
    if first.text() == second.text() { "this name" } else { "this name, but for case and punctuation" }
}

const DUPLICATE_NAME: Rule = Rule {
    name: RuleName("testgrid/duplicate-name"),
    summary: "two test groups, or two dashboards or dashboard groups, have one name",
    why: "Files are joined, never merged: a second file cannot add to a dashboard or a group by naming it again. \
          Only letters and digits count, in any case, and a dashboard may not share a name with a dashboard group.",
    bad: "# in config/testgrids/otter.yaml\ndashboard_groups:\n- name: sig-node",
    good: "# in config/testgrids/otter.yaml\ndashboard_groups:\n- name: sig-otter",
    check: Check::Tree(|context, report| {
        let groups = context.grid().groups.iter().filter(|group| !group.key.name.is_empty());
        for (first, group) in repeats(groups, |group| group.key) {
            let message = format!("another test group has {}", likeness(first.name, group.name));
            report
                .add_for(group.job, group.name, message, "rename or remove one of them")
                .related(first.name, "the other");
        }
        for (first, name) in
            repeats(board_names(context).filter(|name| name.is_filled()), |name| normalised(name.text()))
        {
            let message = format!("another dashboard or dashboard group has {}", likeness(first, name));
            report.add(name, message, "add to the first instead, or rename one of them").related(first, "the other");
        }
    }),
    ..Rule::WAIVABLE
};

/// The tabs of a dashboard whose name an earlier one has, as (first, repeat).
pub fn repeated_tabs<'d, 'a>(dashboard: &'d Dashboard<'a>) -> Vec<(&'d Tab<'a>, &'d Tab<'a>)> {
    repeats(&dashboard.tabs, |tab| tab.key)
}

/// Whether two tabs clash only because their jobs do, which a rule about jobs reports.
pub fn come_from_duplicates(a: &Tab, b: &Tab) -> bool {
    let are_duplicates = |a: &Job, b: &Job| {
        !std::ptr::eq(a, b) && (a.duplicates(b) || a.name == b.name && [a.kind, b.kind] == [JobKind::Postsubmit; 2])
    };
    a.job.zip(b.job).is_some_and(|(a, b)| are_duplicates(a, b))
}

const DUPLICATE_TAB: Rule = Rule {
    name: RuleName("testgrid/duplicate-tab"),
    summary: "two tabs of one dashboard have one name",
    why: "Only letters and digits count, in any case. Jobs that share a name share a test group, so only one branch's \
          variant of a presubmit should list the dashboard.",
    bad: "# in a periodic\nannotations:\n  testgrid-tab-name: e2e-1.30\n# in a periodic\nannotations:\n  testgrid-tab-name: E2E 1.30",
    good: "# in a periodic\nannotations:\n  testgrid-tab-name: e2e-1.30\n# in a periodic\nannotations:\n  testgrid-tab-name: e2e-1.31",
    check: Check::Tree(|context, report| {
        for dashboard in &context.grid().dashboards {
            for (first, tab) in repeated_tabs(dashboard) {
                let groups = [first, tab].map(|tab| tab.group.text());
                let is_same_group = groups[0] == groups[1];
                let has_clashing_groups = || {
                    groups.iter().all(|name| context.grid().group(name).is_some())
                        && normalised(groups[0]) == normalised(groups[1])
                };
                if !tab.name.is_filled() || come_from_duplicates(first, tab) || !is_same_group && has_clashing_groups()
                {
                    continue;
                }
                let (at, other, help) = match tab.job {
                    _ if is_same_group => {
                        let help = "list the job on this dashboard only once".to_owned();
                        (dashboard.location_of(tab), dashboard.location_of(first), help)
                    }
                    Some(_) => (tab.name.location(), first.name.location(), format!("give one another `{TAB_NAME}`")),
                    None => (tab.name.location(), first.name.location(), "rename one of them".to_owned()),
                };
                let message = format!("another tab of `{}` has {}", dashboard.name, likeness(first.name, tab.name));
                report.add_for(tab.job, at, message, help).related(other, "the other tab").field =
                    tab.job.and(Some(TAB_NAME));
            }
        }
    }),
    ..Rule::WAIVABLE
};

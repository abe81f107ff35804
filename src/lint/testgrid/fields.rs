//! The settings of test groups and tabs.

use crate::lint::prelude::*;
use crate::lint::prow::triggering::check_regex;
use crate::model::testgrid::Tab;
use crate::model::testgrid::annotation::ALERT_EMAIL;
use crate::syntax::grammar::go_regex::GoRegex;

pub const RULES: &[Rule] =
    &[INVALID_ADDRESS, NO_RESULTS_KEPT, INVALID_TEST_GROUP, INVALID_COLUMN_HEADER, INVALID_NAME_FORMAT, INVALID_REGEX];

/// The written test groups that fit the schema.
pub fn written_groups<'a>(context: &Context<'a>) -> impl Iterator<Item = Node<'a>> {
    context.tree.testgrid.test_groups.iter().copied().filter(|group| !context.grid().is_misread(*group))
}

/// The first item of a list of addresses that does not have one `@` with text on both sides.
pub fn malformed_address(list: Node<'_>) -> Option<&str> {
    let is_sound = |item: &str| {
        item.split_once('@').is_some_and(|(user, host)| !user.is_empty() && !host.is_empty() && !host.contains('@'))
    };
    Some(list.text()).filter(|text| !text.is_empty())?.split(',').find(|item| !is_sound(item))
}

/// The job whose annotation gives a tab its addresses.
pub fn alerting_job<'a>(tab: &Tab<'a>) -> Option<&'a Job<'a>> {
    tab.job.filter(|_| tab.alert_addresses.key() == ALERT_EMAIL)
}

pub const ADDRESS_HELP: &str = "write addresses with commas between them, as in `a@example.com, b@example.com`";

const INVALID_ADDRESS: Rule = Rule {
    name: RuleName("testgrid/invalid-address"),
    summary: "a list of alert addresses holds something that is not one",
    why: "Addresses are separated by commas, with none at the end.",
    bad: "# in a periodic\nannotations:\n  testgrid-alert-email: a@example.com; b@example.com",
    good: "# in a periodic\nannotations:\n  testgrid-alert-email: a@example.com, b@example.com",
    check: Check::Tree(|context, report| {
        let of_tabs = context.grid().tabs().map(|tab| (tab.alert_addresses, alerting_job(tab)));
        for (list, job) in
            of_tabs.chain(written_groups(context).map(|group| (group.get("alert_mail_to_addresses"), None)))
        {
            if let Some(item) = malformed_address(list).map(str::trim).filter(|_| !job.is_some_and(Job::is_malformed)) {
                let message = match item {
                    "" => "the list of addresses has an empty item".to_owned(),
                    _ => format!("`{item}` is not one email address"),
                };
                report.add_for(job, list.location_of(item), message, ADDRESS_HELP);
            }
        }
    }),
    ..Rule::WAIVABLE
};

const NO_RESULTS_KEPT: Rule = Rule {
    name: RuleName("testgrid/no-results-kept"),
    summary: "a test group's days of results or recent columns are not positive",
    why: "In a TestGrid file a 0 takes the default, but in an annotation it stays 0.",
    bad: "# in a periodic\nannotations:\n  testgrid-days-of-results: \"0\"",
    good: "# in a periodic\nannotations:\n  testgrid-days-of-results: \"30\"",
    check: Check::Tree(|context, report| {
        for group in &context.grid().groups {
            for (field, setting) in
                [("days_of_results", group.days_of_results), ("num_columns_recent", group.recent_columns)]
            {
                if let Some(setting) = setting.filter(|setting| setting.value <= 0) {
                    let message = format!("the test group's `{field}` is {}", setting.value);
                    report.add_for(setting.job, setting.node, message, "set it to 1 or more");
                }
            }
        }
    }),
    ..Rule::WAIVABLE
};

const INVALID_TEST_GROUP: Rule = Rule {
    name: RuleName("testgrid/invalid-test-group"),
    summary: "a written test group lacks a field that it needs",
    why: "A group needs `gcs_prefix`. Its notifications need a `summary`, and its `test_metadata_options` a \
          `bug_component` and a regex. `fallback_grouping: 5` and `fallback_grouping_configuration_value` go together. \
          `test_annotations` cannot be written in YAML at all.",
    bad: "# in config/testgrids/otter.yaml\ntest_groups:\n- name: ci-otter",
    good: "# in config/testgrids/otter.yaml\ntest_groups:\n- name: ci-otter\n  gcs_prefix: otter-logs/ci-otter",
    check: Check::Tree(|context, report| written_groups(context).for_each(|group| check_group(group, report))),
    ..Rule::WAIVABLE
};

/// The `fallback_grouping` that groups by a configuration value.
const BY_CONFIGURATION_VALUE: i64 = 5;

fn check_group(group: Node, report: &mut Report) {
    if !group.get("gcs_prefix").is_filled() && !group.get("result_source").is_set() {
        report.add(group.get("gcs_prefix"), "the test group has no `gcs_prefix`", "add it, as `BUCKET/logs/JOB`");
    }
    check_notifications(group, report);
    for options in group.get("test_metadata_options").items() {
        if options.get("bug_component").integer().unwrap_or(0) <= 0 {
            report.add(options.get("bug_component"), "these options have no `bug_component`", "set it to 1 or more");
        }
        if !options.get("message_regex").is_filled() && !options.get("test_name_regex").is_filled() {
            report.add(options, "these options match no test", "add `test_name_regex` or `message_regex`");
        }
    }
    let annotations = group.get("test_annotations");
    if annotations.is_filled() {
        report.add(
            annotations,
            "a test annotation needs `property_name`, which YAML cannot set",
            "remove `test_annotations`",
        );
    }
    let (grouping, value) = (group.get("fallback_grouping"), group.get("fallback_grouping_configuration_value"));
    if (grouping.integer() == Some(BY_CONFIGURATION_VALUE)) != value.is_filled() {
        let message = "only one of `fallback_grouping: 5` and `fallback_grouping_configuration_value` is set";
        report.add(value.or(grouping), message, "set both, or neither");
    }
}

pub fn check_notifications(owner: Node, report: &mut Report) {
    for summary in owner.get("notifications").items().map(|notification| notification.get("summary")) {
        if !summary.is_filled() {
            report.add(summary, "the notification has no `summary`", "add one, or remove the notification");
        }
    }
}

/// How many of its three possible sources a column header sets.
pub fn sources_of(header: Node) -> usize {
    ["configuration_value", "property", "label"].iter().filter(|field| header.get(field).is_filled()).count()
}

/// The column headers in use. Groups that take the default ones come in runs, which count once.
pub fn column_headers<'a>(context: &Context<'a>) -> impl Iterator<Item = Node<'a>> {
    let runs = context.grid().groups.chunk_by(|a, b| a.column_header.holds(b.column_header));
    runs.flat_map(<[_]>::first).flat_map(|group| group.column_header.items())
}

const INVALID_COLUMN_HEADER: Rule = Rule {
    name: RuleName("testgrid/invalid-column-header"),
    summary: "a column header does not have exactly one source",
    why: "Each item of `column_header` sets one of `configuration_value`, `property` and `label`.",
    bad: "# in config/testgrids/otter.yaml\ntest_groups:\n- name: ci-otter\n  column_header:\n  - {configuration_value: Commit, label: os}",
    good: "# in config/testgrids/otter.yaml\ntest_groups:\n- name: ci-otter\n  column_header:\n  - {configuration_value: Commit}",
    check: Check::Tree(|context, report| {
        for header in column_headers(context) {
            let sources = sources_of(header);
            if sources > 1 || sources == 0 && !context.grid().is_misread(header) {
                let message =
                    format!("the column header sets {sources} of `configuration_value`, `property` and `label`");
                report.add(header, message, "give each item one `configuration_value`");
            }
        }
    }),
    ..Rule::WAIVABLE
};

const INVALID_NAME_FORMAT: Rule = Rule {
    name: RuleName("testgrid/invalid-name-format"),
    summary: "`name_format` does not fit `name_elements`",
    why: "The format needs one `%s` for each element, and there must be at least one.",
    bad: "# in config/testgrids/otter.yaml\ntest_groups:\n- name: ci-otter\n  test_name_config:\n    name_format: '%s [%s]'\n    \
          name_elements:\n    - target_config: Tests name",
    good: "# in config/testgrids/otter.yaml\ntest_groups:\n- name: ci-otter\n  test_name_config:\n    name_format: '%s'\n    \
           name_elements:\n    - target_config: Tests name",
    check: Check::Tree(|context, report| {
        for config in
            written_groups(context).map(|group| group.get("test_name_config")).filter(|config| config.is_set())
        {
            let (format, elements) = (config.get("name_format"), config.get("name_elements").items().len());
            let verbs = format.text().split('%').skip(1);
            let message = match verbs.clone().count() {
                _ if elements == 0 => "`test_name_config` has no `name_elements`".to_owned(),
                signs if signs != elements => {
                    format!("`name_format` has {signs} `%` for {elements} in `name_elements`")
                }
                _ if !verbs.clone().all(prints_text) => "`name_format` has a verb that cannot print text".to_owned(),
                _ => continue,
            };
            report.add(format, message, "write one `%s` for each of `name_elements`");
        }
    }),
    ..Rule::WAIVABLE
};

/// Whether what follows a `%` in a Go format takes a string.
fn prints_text(verb: &str) -> bool {
    let verb = verb.trim_start_matches(|c: char| c.is_ascii_digit() || "+-# .[]".contains(c));
    verb.starts_with(['s', 'v', 'q', 'x', 'X', 'T'])
}

const INVALID_REGEX: Rule = Rule {
    name: RuleName("testgrid/invalid-regex"),
    summary: "a pattern in a test group or tab is not one that TestGrid can use",
    why: "Patterns are Go regular expressions. `tabular_names_regex` also needs capture groups, all named, which become \
          its columns.",
    bad: "# in config/testgrids/otter.yaml\ndashboards:\n- name: sig-otter\n  dashboard_tab:\n  - name: unit\n    \
          test_group_name: ci-kubernetes-unit\n    tabular_names_regex: (\\w+)",
    good: "# in config/testgrids/otter.yaml\ndashboards:\n- name: sig-otter\n  dashboard_tab:\n  - name: unit\n    \
           test_group_name: ci-kubernetes-unit\n    tabular_names_regex: (?P<suite>\\w+)",
    check: Check::Tree(|context, report| {
        for group in written_groups(context) {
            check_regex(group.get("test_method_match_regex"), report);
            for options in group.get("test_metadata_options").items() {
                check_regex(options.get("test_name_regex"), report);
                check_regex(options.get("message_regex"), report);
            }
        }
        for pattern in
            context.grid().tabs().map(|tab| tab.node.get("tabular_names_regex")).filter(|found| found.is_filled())
        {
            check_regex(pattern, report);
            if GoRegex::new(pattern.text())
                .is_ok_and(|regex| regex.groups.is_empty() || regex.groups.contains(&String::new()))
            {
                let help = "write each column as `(?P<name>...)`, and other groups as `(?:...)`";
                report.add(pattern, "`tabular_names_regex` must have capture groups, all of them named", help);
            }
        }
    }),
    ..Rule::WAIVABLE
};

//! TestGrid files that the configurator cannot read or decode.

use crate::base::source::{Encoding, Location};
use crate::lint::prelude::*;
use crate::lint::prow::conflict::repeats;
use crate::model::testgrid::{Defaults, is_defaults_file};
use crate::syntax::yaml::shape::MismatchKind;

pub const RULES: &[Rule] = &[YAML_SYNTAX, WRONG_TYPE, UNKNOWN_FIELD, DUPLICATE_KEY, INVALID_DEFAULTS];

const YAML_SYNTAX: Rule = Rule {
    name: RuleName("testgrid/yaml-syntax"),
    summary: "a TestGrid file cannot be read as YAML",
    why: "Every `.yaml` and `.yml` file under `config/testgrids` is read, and one bad file stops the whole config.",
    bad: "# in config/testgrids/otter.yaml\ndashboard_groups:\n- name: sig-otter\n  dashboard_names: [",
    good: "# in config/testgrids/otter.yaml\ndashboard_groups:\n- name: sig-otter\n  dashboard_names: []",
    check: Check::Tree(|context, report| {
        for file in &context.tree.files.testgrid {
            if !report.add_syntax_error(file, "cannot read this file as YAML") && file.file.encoding == Encoding::Gzip {
                report.add(file.at(0), "TestGrid does not read compressed files", "commit it as plain text");
            }
        }
    }),
    ..Rule::WAIVABLE
};

const WRONG_TYPE: Rule = Rule {
    name: RuleName("testgrid/wrong-type"),
    summary: "a value does not fit TestGrid's schema",
    why: "Numbers are written without quotes, and enums as their numbers.",
    bad: "# in config/testgrids/otter.yaml\ndashboards:\n- name: sig-testing-otter\n  dashboard_tab:\n  \
          - {name: unit, test_group_name: ci-kubernetes-unit, num_columns_recent: \"20\"}",
    good: "# in config/testgrids/otter.yaml\ndashboards:\n- name: sig-testing-otter\n  dashboard_tab:\n  \
          - {name: unit, test_group_name: ci-kubernetes-unit, num_columns_recent: 20}",
    check: Check::Tree(|context, report| mismatches(MismatchKind::WrongType, context, report)),
    fixing: Some(Fixing::Unsafe),
    ..Rule::WAIVABLE
};

const UNKNOWN_FIELD: Rule = Rule {
    name: RuleName("testgrid/unknown-field"),
    summary: "a field is not one that TestGrid knows at that place",
    why: "test-infra reads these files strictly, with TestGrid v0.0.123. Fields of later versions, such as a \
          dashboard's `description`, are unknown to it.",
    bad: "# in config/testgrids/otter.yaml\ndashboard_groups:\n- name: sig-testing\n  dashboard_name: [sig-testing-misc]",
    good: "# in config/testgrids/otter.yaml\ndashboard_groups:\n- name: sig-testing\n  dashboard_names: [sig-testing-misc]",
    check: Check::Tree(|context, report| mismatches(MismatchKind::UnknownField, context, report)),
    fixing: Some(Fixing::Unsafe),
    ..Rule::WAIVABLE
};

fn mismatches(kind: MismatchKind, context: &Context, report: &mut Report) {
    for mismatch in context.grid().mismatches.iter().filter(|mismatch| mismatch.kind == kind) {
        report.add(mismatch.at.clone(), &mismatch.message, &mismatch.help).remedy(mismatch.remedy.clone());
    }
}

const DUPLICATE_KEY: Rule = Rule {
    name: RuleName("testgrid/duplicate-key"),
    summary: "a map in a TestGrid file has a key twice",
    why: "The strict reader refuses this, even where a key overrides one that `<<` brought in.",
    bad: "# in config/testgrids/otter.yaml\ndashboard_groups:\n- name: sig-otter\ndashboard_groups:\n- name: sig-stoat",
    good: "# in config/testgrids/otter.yaml\ndashboard_groups:\n- name: sig-otter\n- name: sig-stoat",
    check: Check::Tree(|context, report| {
        let strict = context.tree.files.testgrid.iter().filter(|file| !is_defaults_file(file.path()));
        for (key, earlier, through_merge) in strict.flat_map(|file| file.repeated_keys()) {
            let help = if through_merge {
                "write the fields out instead of merging them"
            } else {
                "join the two, or remove one"
            };
            report.add(key, format!("the key `{}` is repeated", key.text()), help).related(earlier, "also set here");
        }
    }),
    ..Rule::WAIVABLE
};

const INVALID_DEFAULTS: Rule = Rule {
    name: RuleName("testgrid/invalid-defaults"),
    summary: "a defaults file is missing, doubled or incomplete",
    why: "`config/testgrids/default.yaml` must exist. A `default.yaml` in another directory replaces it for the files \
          beside it. Each needs both `default_test_group` and `default_dashboard_tab`.",
    needs: &[Input::Dashboards],
    bad: "# in config/testgrids/otter/default.yaml\ndefault_test_group: {days_of_results: 7, num_columns_recent: 5}",
    good: "# in config/testgrids/otter/default.yaml\ndefault_test_group: {days_of_results: 7, num_columns_recent: 5}\n\
           default_dashboard_tab: {}",
    check: Check::Tree(|context, report| {
        let defaults = &context.grid().defaults;
        if let (None, Some(directory)) = (defaults.top, context.tree.files.layout.testgrid.clone()) {
            let help = format!("add it, with `{}` and `{}`", Defaults::GROUP, Defaults::TAB);
            report.add(Location::of_path(&directory.join("default.yaml")), "TestGrid's defaults file is missing", help);
        }
        for file in &defaults.files {
            if let Some(key) = [Defaults::GROUP, Defaults::TAB].into_iter().find(|key| !file.root().get(key).is_set()) {
                report.add(file.root(), format!("the defaults file has no `{key}`"), format!("add `{key}`"));
            }
        }
        for (first, file) in repeats(&defaults.files, |file| file.path().parent()) {
            let finding = report.add(file.at(0), "this directory has two defaults files", "keep `default.yaml`");
            finding.related(first.at(0), "the other file");
        }
    }),
    ..Rule::WAIVABLE
};

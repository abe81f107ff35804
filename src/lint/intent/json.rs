//! Values that are read as JSON and are not.

use crate::lint::prelude::*;
use crate::model::workload::{Call, Program, Text};

pub const RULES: &[Rule] = &[MALFORMED_JSON];

const MALFORMED_JSON: Rule = Rule {
    name: RuleName("intent/malformed-json"),
    summary: "a value that starts as a JSON object is not one",
    why: "Variables such as `FEATURE_GATES` and `RUNTIME_CONFIG` are pasted into a cluster's config, and `--extra-log` is \
          parsed by the node tests. With broken JSON the cluster or the suite does not start.",
    bad: "# in the container of a periodic\nenv:\n- {name: FEATURE_GATES, value: '{\"AllBeta=true\"}'}",
    good: "# in the container of a periodic\nenv:\n- {name: FEATURE_GATES, value: '{\"AllBeta\": true}'}",
    check: Check::Workload(|workload, report| {
        for variable in workload.commands.own_variables() {
            if starts_as_object(&variable.value) {
                json(
                    &variable.name,
                    &variable.value,
                    "write each member as `\"key\": value`, with commas between",
                    report,
                );
            }
        }
        let logs = workload.calls_to(Program::NodeSuite).filter(|call| call.is_whole).flat_map(Call::flags);
        for value in logs.filter(|flag| flag.name() == "extra-log").filter_map(|flag| flag.value.as_ref()) {
            json(
                "--extra-log",
                value,
                "put the object in double quotes, and write each quote inside as `\\\"`",
                report,
            );
        }
    }),
    ..Rule::WAIVABLE
};

/// `{"`, or `{key":` where the first quote is lost. A template's `{{` is neither.
fn starts_as_object(value: &str) -> bool {
    value.strip_prefix('{').is_some_and(|members| {
        let first_key = members.split(':').next().unwrap_or_default().trim();
        first_key.starts_with('"') || first_key.ends_with('"') && first_key.matches(['"', '{']).count() == 1
    })
}

fn json(name: &str, value: &Text, help: &str, report: &mut Report) {
    if let Err(error) = serde_json::from_str::<serde::de::IgnoredAny>(value)
        && value.is_literal()
    {
        let error = error.to_string();
        let reason = error.split(" at line ").next().unwrap_or_default();
        report.add(value, format!("`{name}` is not valid JSON: {reason}"), help);
    }
}

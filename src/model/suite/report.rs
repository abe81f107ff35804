//! Reads the suites out of Ginkgo's `--junit-report` or `--json-report`.

use serde::Deserialize;

use super::filter::{OFF_BY_DEFAULT, Suite, Test};
use crate::base::source::SourceFile;
use crate::syntax::grammar::label_filter::RESERVED;
use crate::syntax::junit::{Junit, TestSuite};

/// How `e2e.test` and `e2e_node.test` describe themselves.
pub const CLUSTER_SUITE: &str = "Kubernetes e2e suite";
pub const NODE_SUITE: &str = "E2eNode Suite";

const ADVICE: &str = "give the JUnit or JSON report of a Ginkgo 2 run, such as its `artifacts/junit_01.xml`";
const IS_CUT_OFF: &str = "the report is cut off or damaged, so it would lack tests; download it again";

/// The error has its line, if it has one, and says what to do.
pub fn read(file: &SourceFile) -> Result<Vec<Suite>, String> {
    let mut suites = if file.text.trim_start().starts_with('[') { from_json(&file.text)? } else { from_junit(file)? };
    suites.retain(|suite| !suite.tests.is_empty());
    if suites.is_empty() { Err(format!("it lists no Ginkgo test; {ADVICE}")) } else { Ok(suites) }
}

fn from_junit(file: &SourceFile) -> Result<Vec<Suite>, String> {
    let junit = Junit::read(&file.text);
    match junit.broken_at {
        _ if !junit.is_junit() => Err(format!("it is neither JUnit nor Ginkgo's JSON; {ADVICE}")),
        Some(offset) => Err(format!("line {}: {IS_CUT_OFF}", file.line_of(offset))),
        None => Ok(junit.suites.iter().map(of_cases).collect()),
    }
}

fn of_cases(suite: &TestSuite) -> Suite {
    let cases = suite.cases.iter().filter(|case| case.status != "pending");
    let names: Vec<&str> = cases.filter_map(|case| case.name.strip_prefix("[It] ")).collect();
    // Ginkgo puts ` [label, label]` after a name. Kubernetes turns that off, unless asked for a complete report.
    let repeats_its_tag = |name: &&&str| {
        split_labels(name)
            .is_some_and(|(text, labels)| tags(text).next().is_some_and(|tag| labels.iter().any(|it| it == tag)))
    };
    let lists_labels = names.iter().filter(repeats_its_tag).count() * 2 > names.len();
    let test = |name: &&str| match split_labels(name).filter(|_| lists_labels) {
        Some((text, labels)) => Test { name: text.to_owned(), labels },
        None => Test { name: (*name).to_owned(), labels: labels_in(name) },
    };
    Suite::new(suite.name.clone(), names.iter().map(test).collect())
}

fn split_labels(name: &str) -> Option<(&str, Vec<String>)> {
    let (text, labels) = name.strip_suffix(']')?.rsplit_once(" [")?;
    Some((text, labels.split(", ").map(str::to_owned).collect()))
}

fn tags(name: &str) -> impl Iterator<Item = &str> {
    name.split('[').skip(1).filter_map(|rest| Some(rest.split_once(']')?.0))
}

/// Kubernetes' framework writes each label but one into the name as a tag. Some tags are only text.
fn labels_in(name: &str) -> Vec<String> {
    let is_label = |tag: &&str| !tag.is_empty() && !tag.contains(' ') && !tag.contains(RESERVED) && *tag != "LinuxOnly";
    let mut labels: Vec<String> = tags(name).filter(is_label).map(str::to_owned).collect();
    let has = |tag: &str| labels.iter().any(|label| label == tag);
    // An alpha gate is off too. Beside one, only the tags of a single gate tell, which later releases sort away.
    let is_of_beta =
        !has("Alpha") || name.contains(&format!("[Beta] [{OFF_BY_DEFAULT}]")) && !name.contains("[Alpha] [Beta]");
    if has("Beta") && has(OFF_BY_DEFAULT) && is_of_beta {
        labels.push("BetaOffByDefault".to_owned());
    }
    labels
}

/// Go writes an empty list as null.
type List<T> = Option<Vec<T>>;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Report {
    suite_description: String,
    suite_labels: List<String>,
    spec_reports: List<Spec>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Spec {
    container_hierarchy_texts: List<String>,
    container_hierarchy_labels: List<List<String>>,
    leaf_node_type: String,
    leaf_node_text: Option<String>,
    leaf_node_labels: List<String>,
    state: Option<String>,
}

fn from_json(text: &str) -> Result<Vec<Suite>, String> {
    let reports: Vec<Report> = serde_json::from_str(text).map_err(|error| match error.is_eof() {
        true => format!("line {}: {IS_CUT_OFF}", error.line()),
        false => format!("it is not Ginkgo's JSON ({error}); {ADVICE}"),
    })?;
    let suite = |report: Report| {
        let test = |spec: Spec| {
            let texts = spec.container_hierarchy_texts.into_iter().flatten().chain(spec.leaf_node_text);
            let levels = spec.container_hierarchy_labels.into_iter().flatten();
            let labels = levels.chain([spec.leaf_node_labels, report.suite_labels.clone()]).flatten().flatten();
            Test { name: Vec::from_iter(texts.filter(|text| !text.is_empty())).join(" "), labels: labels.collect() }
        };
        let specs = report.spec_reports.into_iter().flatten();
        let tests = specs.filter(|spec| spec.leaf_node_type == "It" && spec.state.as_deref() != Some("pending"));
        Suite::new(report.suite_description, tests.map(test).collect())
    };
    Ok(reports.into_iter().map(suite).collect())
}

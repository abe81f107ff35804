//! `--format sarif`: SARIF 2.1.0, for code scanning.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value as Json, json};

use super::words::sentence;
use crate::base::edit::{Edit, Fix};
use crate::base::finding::{Finding, RuleName};
use crate::base::source::{Here, Location};
use crate::base::words::printable_json;
use crate::lint;
use crate::lint::Verdict;

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub fn verdict(verdict: &Verdict, here: &Here) -> String {
    let rules = Vec::from_iter(verdict.findings.iter().map(|finding| finding.rule).collect::<BTreeSet<_>>());
    let driver = json!({
        "name": "jobgen",
        "version": env!("CARGO_PKG_VERSION"),
        "rules": rules.iter().copied().map(rule).collect::<Json>(),
    });
    let notes = verdict.all_notes().into_iter().map(|note| json!({"level": "note", "message": message(&note)}));
    let run = json!({
        "tool": {"driver": driver},
        "invocations": [{"executionSuccessful": true, "toolExecutionNotifications": notes.collect::<Json>()}],
        "columnKind": "unicodeCodePoints",
        "results": verdict.findings.iter().map(|finding| result(finding, &rules, here)).collect::<Json>(),
    });
    let log = json!({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]});
    printable_json(&log)
}

fn rule(name: RuleName) -> Json {
    let Some(rule) = lint::rule(name.0) else { return json!({"id": name}) };
    json!({
        "id": name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.why},
        "help": {"text": rule.why, "markdown": lint::page::of(rule)},
        "defaultConfiguration": {"level": rule.severity},
    })
}

fn result(finding: &Finding, rules: &[RuleName], here: &Here) -> Json {
    let related = |(id, (at, label)): (usize, &(Location, String))| json!({"id": id, "physicalLocation": place(at, here), "message": message(label)});
    let mut result = json!({
        "ruleId": finding.rule,
        "ruleIndex": rules.partition_point(|rule| *rule < finding.rule),
        "level": finding.severity,
        "message": message(&format!("{}\nhelp: {}", sentence(finding), finding.help)),
        "locations": [{"physicalLocation": place(&finding.at, here)}],
        "relatedLocations": finding.related.iter().enumerate().map(related).collect::<Json>(),
        "properties": {"job": finding.job_name(), "effect": finding.effect},
    });
    if let Some(it) = &finding.fix {
        result["fixes"] = json!([fix(it, here)]);
    }
    result
}

fn fix(fix: &Fix, here: &Here) -> Json {
    let replacement = |Edit { at, text }: &Edit| {
        let end = at.end();
        let region = json!({"startLine": at.line(), "startColumn": at.column(), "endLine": end.line(), "endColumn": end.column()});
        json!({"deletedRegion": region, "insertedContent": {"text": text}})
    };
    let in_file = |edits: &[Edit]| {
        let file = &place(&edits[0].at, here)["artifactLocation"];
        json!({"artifactLocation": file, "replacements": edits.iter().map(replacement).collect::<Json>()})
    };
    json!({
        "description": message(&fix.title),
        "artifactChanges": fix.edits.chunk_by(|a, b| a.at.path() == b.at.path()).map(in_file).collect::<Json>(),
        "properties": {"safe": fix.is_safe},
    })
}

/// In SARIF a single brace opens a placeholder.
fn message(text: &str) -> Json {
    json!({"text": text.replace('{', "{{").replace('}', "}}")})
}

fn place(at: &Location, here: &Here) -> Json {
    let uri = utf8_percent_encode(&here.shown(at.path()), ESCAPED_IN_PATHS).to_string();
    json!({"artifactLocation": {"uri": uri}, "region": {"startLine": at.line(), "startColumn": at.column()}})
}

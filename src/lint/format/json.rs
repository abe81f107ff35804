//! `--format json`. Keys may be added, but never renamed or removed.

use serde_json::json;

use crate::base::edit::{Edit, Fix};
use crate::base::finding::Finding;
use crate::base::source::{Here, Location};
use crate::base::words::printable_json;
use crate::lint::Verdict;

pub fn verdict(verdict: &Verdict, here: &Here) -> String {
    let summary = json!({
        "jobs": verdict.jobs,
        "errors": verdict.errors(),
        "warnings": verdict.warnings(),
        "tidy_ups": verdict.findings.iter().filter(|it| it.is_tidy_up()).count(),
        "waived": verdict.waived,
        "notes": verdict.all_notes(),
        "fixable": verdict.fixable().iter().sum::<usize>(),
        "fixed": verdict.fixed.len(),
    });
    printable_json(
        &json!({"findings": verdict.findings.iter().map(|it| finding(it, here)).collect::<Vec<_>>(), "summary": summary}),
    )
}

fn finding(finding: &Finding, here: &Here) -> serde_json::Value {
    let related = |(at, label): &(Location, String)| json!({"file": here.shown(at.path()), "line": at.line(), "column": at.column(), "message": label});
    json!({
        "rule": finding.rule,
        "severity": finding.severity,
        "effect": finding.effect,
        "job": finding.job_name(),
        "file": here.shown(finding.at.path()),
        "line": finding.at.line(),
        "column": finding.at.column(),
        "message": finding.message,
        "help": finding.help,
        "related": finding.related.iter().map(related).collect::<Vec<_>>(),
        "diff": finding.diff,
        "fix": finding.fix.as_ref().map(|it| fix(it, here)),
    })
}

fn fix(fix: &Fix, here: &Here) -> serde_json::Value {
    let point = |at: &Location| json!({"line": at.line(), "column": at.column()});
    let edit = |Edit { at, text }: &Edit| json!({"file": here.shown(at.path()), "start": point(at), "end": point(&at.end()), "text": text});
    json!({"safe": fix.is_safe, "title": fix.title, "edits": fix.edits.iter().map(edit).collect::<Vec<_>>()})
}

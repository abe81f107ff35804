//! Compiler-style text. One fault repeated over many jobs is shown once, with the other places listed.

use std::fmt::Write;

use annotate_snippets::renderer::{AnsiColor, Style};
use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use rustc_hash::FxHashMap;

use super::fixes;
use crate::base::finding::Finding;
use crate::base::remedy::Step;
use crate::base::source::{Here, Location};
use crate::base::words::{count, printable, shorten};
use crate::lint::{Changed, Verdict};

const PLACES_LISTED: usize = 5;
const DIFF_LINES_SHOWN: usize = 60;

pub fn verdict(verdict: &Verdict, here: &Here) -> String {
    let is_own = |it: &Finding| {
        verdict.changed.as_ref().is_some_and(|changed| it.places().any(|at| changed.files.contains(at.path())))
    };
    let (own, others): (Vec<_>, Vec<_>) = verdict.findings.iter().cloned().partition(is_own);
    let mut text = findings(&others, here);
    let split = verdict.changed.as_ref().filter(|changed| !changed.files.is_empty() && !others.is_empty());
    let bold = Style::new().bold();
    if split.is_some() && !own.is_empty() {
        let _ = writeln!(text, "{bold}In the files that you changed:{bold:#}\n");
    }
    text += &findings(&own, here);
    text += &fixes::made(verdict, here);
    if let Some(Changed { base, .. }) = split {
        let (number, are) = (count(others.len(), "finding"), if others.len() == 1 { "is" } else { "are" });
        let _ = writeln!(
            text,
            "note: {number} {are} in files that you did not change; `--base {base}` shows only what is new"
        );
    }
    text.extend(verdict.notes.iter().map(|note| format!("note: {}\n", printable(note))));
    text += &fixes::offered(verdict);
    let waived = if verdict.waived > 0 { format!(", {} waived", verdict.waived) } else { String::new() };
    let (jobs, errors, warnings) =
        (count(verdict.jobs, "job"), count(verdict.errors(), "error"), count(verdict.warnings(), "warning"));
    let _ = writeln!(text, "{bold}Checked {jobs}: {errors}, {warnings}{waived}.{bold:#}");
    text
}

/// Warnings come first, so that the errors are what stays on the screen.
pub fn findings(findings: &[Finding], here: &Here) -> String {
    let mut groups: Vec<Vec<&Finding>> = Vec::new();
    let mut position_of = FxHashMap::default();
    for finding in findings {
        // Without a job, equal words in two places are two faults, unless they are only about spelling.
        let is_spelling = finding.remedy.as_ref().is_some_and(|it| matches!(it.step, Step::Splice(_)));
        let place = (finding.job.is_none() && !is_spelling).then(|| (finding.at.path(), finding.at.range()));
        let position =
            *position_of.entry((finding.rule, finding.severity, &finding.message, place)).or_insert(groups.len());
        if position == groups.len() {
            groups.push(Vec::new());
        }
        groups[position].push(finding);
    }
    groups.sort_by_key(|group| group[0].is_error());
    groups.iter().map(|group| one_fault(group[0], &group[1..], here)).collect()
}

fn one_fault(finding: &Finding, repeats: &[&Finding], here: &Here) -> String {
    let level = if finding.is_error() { Level::ERROR } else { Level::WARNING };
    let mut group = Group::with_title(level.primary_title(printable(&finding.message)).id(finding.rule.0));
    let label = finding.job_name().filter(|name| !name.is_empty()).map(|name| format!("in {name}"));
    group = show(group, &finding.at, AnnotationKind::Primary, label, here);
    for (at, label) in &finding.related {
        group = show(group, at, AnnotationKind::Context, Some(label.clone()), here);
    }
    if !repeats.is_empty() {
        let mut note = format!("the same in {}:", count(repeats.len(), "more place"));
        for repeat in repeats.iter().take(PLACES_LISTED) {
            let at = repeat.at.shown(here);
            let _ =
                write!(note, "\n{}", printable(&repeat.job_name().map_or(at.clone(), |job| format!("{job} ({at})"))));
        }
        if repeats.len() > PLACES_LISTED {
            note.push_str("\n… `--format json` lists them all");
        }
        group = group.element(Level::NOTE.message(note));
    }
    group = group.element(Level::HELP.message(printable(&finding.help)));
    if let Some(fix) = &finding.fix {
        let elsewhere = fix.edits.first().filter(|edit| edit.at.path() != finding.at.path());
        let place = elsewhere.map(|edit| format!(", in {}", here.shown(edit.at.path()))).unwrap_or_default();
        let level = Level::HELP.with_name(if fix.is_safe { "fix" } else { "unsafe fix" });
        group = group.element(level.message(printable(&format!("{}{place}", fix.title))));
    }
    let diff = finding.diff.clone().or_else(|| finding.fix.as_ref().map(fixes::diff));
    let diff = diff.as_deref().map(coloured_diff).unwrap_or_default();
    // The renderer leads a second file with `:::`, but no printed line may start with `::`.
    let line = |line: &str| match anstream::adapter::strip_str(line).to_string().trim_start().starts_with("::: ") {
        true => line.replacen(":::", "-->", 1) + "\n",
        false => format!("{line}\n"),
    };
    format!("{}{diff}\n", Renderer::styled().render(&[group]).lines().map(line).collect::<String>())
}

fn show<'a>(group: Group<'a>, at: &Location, kind: AnnotationKind, label: Option<String>, here: &Here) -> Group<'a> {
    let path = printable(&here.shown(at.path()));
    if at.file.text.is_empty() {
        return group.element(Origin::path(path));
    }
    // Only the first line is shown, and only so much of it.
    let whole = at.file.line_range(at.line());
    let line = shorten(&at.file.text[whole.clone()], at.column() + 2000);
    let shown_offset = |offset: usize| visible(line.get(..offset.min(whole.end) - whole.start).unwrap_or(&line)).len();
    let mark: Annotation = kind
        .span(shown_offset(at.range().start)..shown_offset(at.range().end))
        .label(label.map(|label| printable(&label)));
    group.element(Snippet::source(visible(&line)).path(path).line_start(at.line()).annotation(mark))
}

fn visible(line: &str) -> String {
    printable(&line.replace('\t', " "))
}

fn coloured_diff(diff: &str) -> String {
    let mut text = String::new();
    for line in diff.lines().take(DIFF_LINES_SHOWN) {
        let style = match line.as_bytes().first() {
            Some(b'+') => AnsiColor::Green.on_default(),
            Some(b'-') => AnsiColor::Red.on_default(),
            _ => Style::new(),
        };
        let _ = writeln!(text, "    {style}{}{style:#}", visible(line));
    }
    if let Some(more @ 1..) = diff.lines().count().checked_sub(DIFF_LINES_SHOWN) {
        let _ = writeln!(text, "    … and {}", count(more, "more line"));
    }
    text
}

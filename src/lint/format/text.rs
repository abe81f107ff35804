//! Compiler-style text. One fault repeated over many jobs is shown once, with the other places listed.

use std::fmt::Write;

use annotate_snippets::renderer::{AnsiColor, Style};
use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::fixes;
use crate::base::finding::Finding;
use crate::base::sequence::sets_by;
use crate::base::source::{Here, Location};
use crate::base::words::{count, printable, shorten};
use crate::lint::{Changed, Verdict};

const PLACES_LISTED: usize = 5;
const OTHERS_LISTED: usize = 20;
const DIFF_LINES_SHOWN: usize = 60;
/// With more faults than this, only the first background warning of each rule is shown in full.
const FAULTS_IN_FULL: usize = 10;

pub fn verdict(verdict: &Verdict, here: &Here) -> String {
    let is_own = |it: &Finding| {
        verdict.changed.as_ref().is_some_and(|changed| it.places().any(|at| changed.files.contains(at.path())))
    };
    let (tidy_ups, rest): (Vec<_>, Vec<_>) =
        verdict.findings.iter().cloned().partition(|it| is_minor(it) && it.is_tidy_up());
    let (own, others): (Vec<_>, Vec<_>) = rest.into_iter().partition(is_own);
    let mut text = findings(&others, here) + &folded(&tidy_ups, here);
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
    let extent = Some(verdict.whole_extent().join("; ")).filter(|extent| !extent.is_empty());
    text.extend(verdict.notes.iter().chain(&extent).map(|note| format!("note: {}\n", printable(note))));
    text += &fixes::offered(verdict);
    let waived = if verdict.waived > 0 { format!(", {} waived", verdict.waived) } else { String::new() };
    let (jobs, errors, warnings) =
        (count(verdict.jobs, "job"), count(verdict.errors(), "error"), count(verdict.warnings(), "warning"));
    let _ = writeln!(text, "{bold}Checked {jobs}: {errors}, {warnings}{waived}.{bold:#}");
    text
}

fn is_minor(finding: &Finding) -> bool {
    finding.is_background && !finding.is_error()
}

/// Errors come first and tidy-ups last.
pub fn findings(findings: &[Finding], here: &Here) -> String {
    let mut faults = sets_by(findings, |&it| {
        // Without a job, equal words in two places are two faults, unless they only tidy up.
        let place = (it.job.is_none() && !it.is_tidy_up()).then(|| (it.at.path(), it.at.range()));
        (it.rule, it.severity, it.is_tidy_up(), &it.message, place)
    });
    faults.sort_by_key(|fault| (fault[0].severity, fault[0].is_tidy_up()));
    let is_long = faults.len() > FAULTS_IN_FULL;
    let is_brief = |fault: &[&Finding]| is_long && fault.iter().all(|it| is_minor(it));
    let mut sets = sets_by(faults.iter().enumerate(), |(at, it)| if is_brief(it) { Ok(it[0].rule) } else { Err(*at) });
    // What many jobs do is more often a habit than a mistake.
    sets.sort_by_key(|set| is_brief(set[0].1).then(|| set.iter().map(|(_, fault)| fault.len()).sum::<usize>()));
    let mut text = String::new();
    for set in &sets {
        let (first, others) = (set[0].1, &set[1..]);
        text += &one_fault(first[0], &first[1..], here);
        text.extend(
            others.iter().take(OTHERS_LISTED).map(|(_, it)| format!("also {}\n", in_a_line(it, &first[0].help, here))),
        );
        if let Some(more @ 1..) = others.len().checked_sub(OTHERS_LISTED) {
            let _ = writeln!(text, "and {more} more, which `jobgen check PATH` shows");
        }
        text.push('\n');
    }
    text
}

/// The help is left out if it is `said` already.
fn in_a_line(fault: &[&Finding], said: &str, here: &Here) -> String {
    let Finding { message, help, .. } = fault[0];
    let help = if help == said { String::new() } else { format!("; {help}") };
    printable(&format!("{}{}: {message}{help}", place_of(fault[0], here), and_more(fault)))
}

fn and_more(findings: &[&Finding]) -> String {
    if findings.len() > 1 { format!(" and {} more", findings.len() - 1) } else { String::new() }
}

fn place_of(finding: &Finding, here: &Here) -> String {
    let at = finding.at.shown(here);
    finding.job_name().map_or(at.clone(), |job| format!("{job} ({at})"))
}

/// A line for each rule.
fn folded(tidy_ups: &[Finding], here: &Here) -> String {
    let (mut rules, mut text) = (sets_by(tidy_ups, |it| it.rule), String::new());
    rules.sort_by_key(|findings| std::cmp::Reverse(findings.len()));
    for findings in &rules {
        let (Finding { rule, message, at, .. }, colour) = (findings[0], AnsiColor::Yellow.on_default());
        let fixes = findings.iter().filter(|it| it.fix.is_some()).count();
        let fixes = if fixes > 0 { format!(", {fixes} with a fix") } else { String::new() };
        let line = printable(&format!("{message} ({}{}{fixes})", at.shown(here), and_more(findings)));
        let _ = writeln!(text, "{colour}warning[{rule}]{colour:#}: {line}");
    }
    let bold = Style::new().bold();
    if rules.is_empty() {
        text
    } else {
        format!("{bold}Tidy-ups{bold:#} (`jobgen check PATH` shows them in full):\n{text}\n")
    }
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
        note.extend(repeats.iter().take(PLACES_LISTED).map(|it| format!("\n{}", printable(&place_of(it, here)))));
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
    format!("{}{diff}", Renderer::styled().render(&[group]).lines().map(line).collect::<String>())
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

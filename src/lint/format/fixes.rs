//! Fixes as text: what one would do, how many there are, and which were made.

use std::collections::BTreeMap;
use std::fmt::Write;

use crate::base::edit::{self, Edit, Fix};
use crate::base::sequence;
use crate::base::source::Here;
use crate::base::words::{count, printable, shorten};
use crate::lint::Verdict;

const LINES_SHOWN: usize = 12;
/// Of a long line, this much is shown before the change, and twice as much after it.
const CONTEXT: usize = 50;

/// The lines that go and the lines that come, with no context.
pub fn diff(fix: &Fix) -> String {
    let mut lines = Vec::new();
    for edits in fix.edits.chunk_by(|a, b| a.at.path() == b.at.path() && a.at.end().line() == b.at.line()) {
        let (Edit { at, .. }, last) = (&edits[0], &edits[edits.len() - 1]);
        let range = at.file.line_range(at.line()).start..at.file.line_range(last.at.end().line() + 1).start;
        let after = edit::spliced(&at.file, range.clone(), edits);
        let diff = sequence::unified(&at.file.text[range.clone()], &after, 0);
        let same = at.file.text[range].chars().zip(after.chars()).take_while(|(old, new)| old == new).count();
        let skipped = if last.at.end().line() == at.line() { same.saturating_sub(2 * CONTEXT) } else { 0 };
        for (sign, line) in diff.lines().filter(|line| line.starts_with(['-', '+'])).map(|line| line.split_at(1)) {
            let line = match line.char_indices().nth(skipped + CONTEXT).filter(|_| skipped > 0) {
                Some((start, _)) => format!("…{}", &line[start..]),
                None => line.to_owned(),
            };
            lines.push(format!("{sign}{}", shorten(&line, 3 * CONTEXT)));
        }
    }
    if lines.len() > LINES_SHOWN {
        let more = lines.split_off(LINES_SHOWN).len();
        lines.push(format!("… and {}", count(more, "more line")));
    }
    lines.join("\n")
}

pub fn offered(verdict: &Verdict) -> String {
    let offers = verdict.fixable().into_iter().zip(["--fix", "--fix --unsafe-fixes"]).filter(|(number, _)| *number > 0);
    let offers: Vec<_> = offers.map(|(number, flags)| format!("{} with `{flags}`", count(number, "finding"))).collect();
    if offers.is_empty() { String::new() } else { format!("Fixable: {}.\n", offers.join(", and another ")) }
}

/// Each file that was written, with what was done in it.
pub fn made(verdict: &Verdict, here: &Here) -> String {
    let mut text = String::new();
    for path in &verdict.written {
        let mut deeds = BTreeMap::<_, usize>::new();
        for (finding, fix) in verdict.fixed.iter().filter_map(|finding| Some((finding, finding.fix.as_ref()?))) {
            if fix.edits.iter().any(|edit| edit.at.path() == path) {
                *deeds.entry((finding.rule, &fix.title)).or_default() += 1;
            }
        }
        let _ =
            writeln!(text, "{} {}", if deeds.is_empty() { "updated" } else { "fixed" }, printable(&here.shown(path)));
        for ((rule, title), times) in deeds {
            let times = if times > 1 { format!(", {times} times") } else { String::new() };
            let _ = writeln!(text, "  {} ({rule}{times})", printable(title));
        }
    }
    if !verdict.written.is_empty() {
        let _ = writeln!(
            text,
            "Fixed {} in {}.",
            count(verdict.fixed.len(), "finding"),
            count(verdict.written.len(), "file")
        );
    }
    text
}

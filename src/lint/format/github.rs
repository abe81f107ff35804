//! `--format github`: workflow commands, which GitHub Actions shows beside the lines of a pull request.

use super::words::details;
use crate::base::finding::Finding;
use crate::base::source::Here;
use crate::base::words::printable;
use crate::lint::Verdict;

pub fn verdict(verdict: &Verdict, here: &Here) -> String {
    let notes = verdict.all_notes().into_iter().map(|note| format!("::notice::{}\n", data(&printable(&note))));
    verdict.findings.iter().map(|it| command(it, here)).chain(notes).collect()
}

fn command(finding: &Finding, here: &Here) -> String {
    let (file, title) = (property(&here.shown(finding.at.path())), property(finding.rule.0));
    let (severity, line, column) = (finding.severity, finding.at.line(), finding.at.column());
    format!("::{severity} file={file},line={line},col={column},title={title}::{}\n", data(&details(finding, here)))
}

/// A raw line break would let a value start a command of its own.
fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A").replace("##[", "##\\[")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

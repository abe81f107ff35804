//! A finding as plain text.

use crate::base::finding::Finding;
use crate::base::source::Here;
use crate::base::words::printable;

/// The message, led by the job that it is about.
pub fn sentence(finding: &Finding) -> String {
    match finding.job_name().filter(|name| !name.is_empty()) {
        Some(job) => format!("{job}: {}", finding.message),
        None => finding.message.clone(),
    }
}

/// All that a finding says, as plain lines.
pub fn details(finding: &Finding, here: &Here) -> String {
    let related = finding.related.iter().map(|(at, label)| format!("{}: {label}", at.shown(here)));
    let diff = finding.diff.iter().flat_map(|diff| diff.lines().map(str::to_owned));
    let tidies = finding.is_tidy_up().then(|| "note: this is a tidy-up".to_owned());
    let help = [format!("help: {}", finding.help)].into_iter().chain(tidies);
    let lines = [sentence(finding)].into_iter().chain(related).chain(help).chain(diff);
    lines.map(|line| printable(&line)).collect::<Vec<_>>().join("\n")
}

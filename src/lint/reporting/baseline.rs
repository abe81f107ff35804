//! Tells the findings that a change introduces from those that were there before.

use std::path::Path;

use rustc_hash::FxHashMap;

use crate::base::finding::{Finding, RuleName, Severity};

/// Drops each finding that `old` has as well, and says how many. Each old one excuses only one.
pub fn keep_new(findings: &mut Vec<Finding>, old: &[Finding], renames: &FxHashMap<&str, &str>) -> usize {
    let (mut unmatched, before) = (Vec::from_iter(old), findings.len());
    // The closest matches come first, so that of two like findings the new one is left.
    for (by_file, by_line) in [(true, true), (false, true), (false, false)] {
        let mut waiting = FxHashMap::<_, Vec<&Finding>>::default();
        for it in unmatched {
            let job = it.job_name().map(|name| renames.get(name).copied().unwrap_or(name));
            waiting.entry((job, key(it, by_file, by_line))).or_default().push(it);
        }
        let matched = findings.iter().map(|it| waiting.get_mut(&(it.job_name(), key(it, by_file, by_line)))?.pop());
        let mut matched = Vec::from_iter(matched).into_iter();
        unmatched = waiting.into_values().flatten().collect();
        findings.retain(|_| matched.next().flatten().is_none());
    }
    before - findings.len()
}

/// What two findings must share. One without a job is always tied to its file or to the text of its line.
fn key(it: &Finding, by_file: bool, by_line: bool) -> (RuleName, Severity, [Option<&str>; 3], Option<&Path>) {
    let file = (by_file || !by_line && it.job.is_none()).then(|| it.at.path());
    let line = by_line.then(|| it.at.file.line(it.at.line()).trim());
    (it.rule, it.severity, [Some(&it.message), it.diff.as_deref(), line], file)
}

//! What is reported.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use crate::base::finding::{Finding, RuleName};
use crate::base::words::count;
use crate::lint::Input;
use crate::promotion::evidence;

#[derive(Default)]
pub struct Verdict {
    /// In reading order.
    pub findings: Vec<Finding>,
    pub jobs: usize,
    pub waived: usize,
    /// What was read and what was left out, as sentences.
    pub extent: Vec<String>,
    /// Each rule that did not run in some tree, and what it lacked.
    pub skipped: BTreeMap<RuleName, Input>,
    /// What else the reader should know or do, as sentences.
    pub notes: Vec<String>,
    /// The runs that were read, of the jobs that move up.
    pub runs: Vec<evidence::Report>,
    /// What `--fix` mended, as it was found, and the files that it wrote.
    pub fixed: Vec<Finding>,
    pub written: Vec<PathBuf>,
    /// Findings in these files are shown last.
    pub changed: Option<Changed>,
}

/// The files that differ from a revision.
pub struct Changed {
    pub base: &'static str,
    pub files: BTreeSet<PathBuf>,
}

impl Verdict {
    /// `extent`, and one sentence for the skipped rules.
    pub fn whole_extent(&self) -> Vec<String> {
        let lacked = Vec::from_iter(BTreeSet::from_iter(self.skipped.values()).into_iter().map(|input| input.name()));
        let skipped = format!("skipped {} for lack of {}", count(self.skipped.len(), "rule"), lacked.join(", or of "));
        self.extent.iter().cloned().chain((!lacked.is_empty()).then_some(skipped)).collect()
    }

    pub fn all_notes(&self) -> Vec<String> {
        [self.notes.clone(), self.whole_extent()].concat()
    }

    pub fn errors(&self) -> usize {
        self.findings.iter().filter(|finding| finding.is_error()).count()
    }

    /// How many findings have a safe fix, and how many an unsafe one.
    pub fn fixable(&self) -> [usize; 2] {
        [true, false]
            .map(|is_safe| self.findings.iter().flat_map(|it| &it.fix).filter(|it| it.is_safe == is_safe).count())
    }

    pub fn warnings(&self) -> usize {
        self.findings.len() - self.errors()
    }
}

//! Findings, written out for people and for machines.

mod json;
pub mod text;

use crate::finding::Finding;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

/// The result of a check.
#[derive(Default)]
pub struct Verdict {
    /// In reading order.
    pub findings: Vec<Finding>,
    pub jobs: usize,
    pub waived: usize,
    /// What was skipped or could not be verified, as sentences.
    pub notes: Vec<String>,
}

impl Verdict {
    pub fn errors(&self) -> usize {
        self.findings.iter().filter(|finding| finding.is_error()).count()
    }

    pub fn warnings(&self) -> usize {
        self.findings.len() - self.errors()
    }

    /// Text holds colour codes, which the output stream drops unless it is a terminal.
    pub fn to_format(&self, format: Format) -> String {
        match format {
            Format::Text => text::verdict(self),
            Format::Json => json::verdict(self),
        }
    }
}

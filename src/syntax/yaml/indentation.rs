//! Finds the line whose indentation keeps a file from parsing. The parser often stumbles only some lines later.

use super::{Document, FaultKind};
use crate::base::source::damage;

/// Each trial reads the file again.
const MOST_TRIALS: usize = 16;
const LINES_BACK: usize = 40;

impl Document {
    /// A line at or above the fault, and the number of spaces before it with which the file parses.
    pub fn misindented_line(&self) -> Option<(usize, usize)> {
        let (file, fault) = (&self.file, self.fault.as_ref().filter(|fault| fault.kind == FaultKind::Syntax)?);
        if damage::advice(&file.text, fault.offset).is_some() {
            return None;
        }
        let at_fault = file.line_of(fault.offset);
        let spaces = |line: usize| file.line(line).len() - file.line(line).trim_start_matches(' ').len();
        let is_written = |line: &usize| !matches!(file.line(*line).trim_start().chars().next(), None | Some('#'));
        let lines: Vec<usize> = (at_fault.saturating_sub(LINES_BACK).max(1)..=at_fault).filter(is_written).collect();
        // Where the keys of a line stand, which is after any `- `.
        let keys = |line: usize| file.line(line).len() - file.line(line).trim_start_matches([' ', '-']).len();
        let steps_far_in = |line: usize| line < at_fault && spaces(line + 1) > keys(line) + 2;
        let trials = lines.windows(2).rev().flat_map(|pair| {
            let (line, own) = (pair[1], spaces(pair[1]));
            let mut wanted = vec![keys(pair[0]), spaces(pair[0]), own + 2];
            // Above the fault, only a line that steps out, or after which the next steps far in, can be to blame.
            let is_suspect = own < keys(pair[0]) || steps_far_in(line);
            wanted.retain(|wanted| if line == at_fault { *wanted != own } else { is_suspect && *wanted > own });
            wanted.dedup();
            wanted.into_iter().map(move |wanted| (line, wanted))
        });
        let parses = |&(line, wanted): &(usize, usize)| {
            let (before, rest) = file.text.split_at(file.line_range(line).start);
            Self::parse(file.edited(format!("{before}{:wanted$}{}", "", &rest[spaces(line)..]))).fault.is_none()
        };
        // Indented under a scalar, a line without a key would only be swallowed by it.
        let has_shape = |(line, _): &(usize, usize)| {
            file.line(*line).contains(':') || file.line(*line).trim_start().starts_with("- ")
        };
        let mut trials = Vec::from_iter(trials.filter(has_shape));
        trials.sort_by_key(|(line, _)| !steps_far_in(*line));
        trials.into_iter().take(MOST_TRIALS).find(parses)
    }
}

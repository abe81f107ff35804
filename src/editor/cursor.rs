//! What stands at the cursor.

use crate::base::source::Location;
use crate::model::prow::Job;
use crate::tree::View;

/// The name or path that the cursor touches.
pub fn word(cursor: &Location) -> Location {
    let is_part = |c: char| c.is_alphanumeric() || "-_./".contains(c);
    let (text, at) = (&cursor.file.text, cursor.range().start);
    let start = text[..at].trim_end_matches(is_part).len();
    Location::new(&cursor.file, start..text.len() - text[at..].trim_start_matches(is_part).len())
}

/// The text of its line that precedes it.
pub fn before(cursor: &Location) -> &str {
    &cursor.file.text[cursor.file.line_range(cursor.line()).start..cursor.range().start]
}

pub fn touches(cursor: &Location, at: &Location) -> bool {
    at.path() == cursor.path() && at.range().start <= cursor.range().end && cursor.range().start <= at.range().end
}

pub fn job<'v, 'a>(view: &'v View<'a>, cursor: &Location) -> Option<&'v Job<'a>> {
    view.jobs().iter().find(|job| job.path() == cursor.path() && job.node.extent().contains(&cursor.range().start))
}

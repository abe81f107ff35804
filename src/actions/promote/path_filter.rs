//! A manual job can have no path filter, so its filter waits in a comment until the job is promoted again.

use std::ops::Range;

use crate::base::edit::{self, Edit};
use crate::model::prow::Triggers;
use crate::syntax::edit::yaml::means;
use crate::syntax::yaml::{Document, Node, Value};

const MARK: &str = "# once promoted: ";

/// The file with the job's filter as a comment. `None` if it has none, or none that stands on lines of its own.
pub fn comment_out(job: Node) -> Option<Document> {
    let filter = Triggers::of(job).path_filters().into_iter().find(|it| it.is_filled())?;
    let (file, key) = (&job.document().file, filter.key_location());
    let written = filter.alias().unwrap_or(filter.extent());
    let last = file.line_of(file.text[..written.end].trim_end().len());
    let starts = (key.line()..=last).map(|line| file.line_range(line).start + key.column() - 1);
    let edits: Vec<Edit> = starts.map(|at| Edit::new(file, at..at, MARK)).collect();
    let mut without = Value::from(job);
    without.remove(filter.key());
    edited(job, &edits).filter(|after| job.counterpart_in(after).is_some_and(|job| means(job, &without)))
}

/// The file with such a comment made a filter again, if the job has one.
pub fn bring_back(job: Node) -> Option<Document> {
    let (file, extent) = (&job.document().file, job.extent());
    let is_below = |line: &usize| file.line(*line).trim_start().starts_with('#');
    let last = file.line_of(file.text[..extent.end].trim_end().len());
    let end = file.line_range((last + 1..).take_while(is_below).last().unwrap_or(last)).end;
    let own: Range<usize> = extent.start..end;
    let marked = job.document().comments().filter(|it| own.contains(&it.range().start) && it.text().starts_with(MARK));
    let edits: Vec<Edit> = marked.map(|it| Edit { at: it.part(0..MARK.len()), text: String::new() }).collect();
    let gains_only_a_filter = |new: Node| {
        let (mut rest, filters) = (Value::from(new), Triggers::NAMES.path_filters());
        filters.iter().filter_map(|key| rest.remove(key)).count() == 1 && means(job, &rest)
    };
    edited(job, &edits).filter(|after| job.counterpart_in(after).is_some_and(gains_only_a_filter))
}

fn edited(job: Node, edits: &[Edit]) -> Option<Document> {
    // Other jobs may share this one's entries through its anchor.
    let is_shared = job.document().aliases().any(|(shared, _)| {
        edits.iter().any(|edit| {
            job.document().file.line_of(shared.start) == edit.at.line() || shared.contains(&edit.at.range().start)
        })
    });
    edit::apply(edits).pop().filter(|_| !is_shared).map(Document::parse)
}

//! Remedies that change a file's very text, such as its spaces.

use std::ops::Range;

use crate::base::edit::{self, Edit};
use crate::base::remedy::{Remedy, Step};
use crate::compare::keeps_every_value;
use crate::syntax::yaml::{Document, Style};

type Splice = (usize, Edit);

/// For each remedy that is a splice its edits, and whether they keep every value.
pub fn prove(document: &Document, remedies: &[&Remedy]) -> Vec<Option<(Vec<Edit>, bool)>> {
    let splice = |(index, remedy): (usize, &&Remedy)| match &remedy.step {
        Step::Splice(text) => Some((index, Edit { at: remedy.at.clone(), text: text.clone() })),
        _ => None,
    };
    let splices: Vec<Splice> = remedies.iter().enumerate().filter_map(splice).collect();
    let mut proven = vec![None; remedies.len()];
    if splices.is_empty() || document.fault.is_some() {
        return proven;
    }
    let scalars = scalars(document);
    let scalar_around = |edit: &Edit| {
        let before = &scalars[..scalars.partition_point(|(span, _)| span.start <= edit.at.range().start)];
        before.last().filter(|(span, _)| edit.at.range().end <= span.end)
    };
    let hopeful = splices.iter().filter(|(_, edit)| !scalar_around(edit).is_some_and(|it| surely_changes(edit, it)));
    for (index, edit) in passing(document, &Vec::from_iter(hopeful), &|after| keeps_every_value(document, after)) {
        proven[*index] = Some((vec![edit.clone()], true));
    }
    let in_values = splices.iter().filter(|(index, edit)| proven[*index].is_none() && scalar_around(edit).is_some());
    let is_sound =
        |after: &Document| after.fault.is_none() && (after.later_fault.is_none() || document.later_fault.is_some());
    for (index, edit) in passing(document, &Vec::from_iter(in_values), &is_sound) {
        proven[*index] = Some((vec![edit.clone()], false));
    }
    proven
}

/// Those of every document in the file, in order.
fn scalars(document: &Document) -> Vec<(Range<usize>, Style)> {
    if !document.has_more() {
        return document.scalar_spans().collect();
    }
    let in_file = |(start, alone): (usize, Document)| {
        Vec::from_iter(alone.scalar_spans().map(|(span, style)| (start + span.start..start + span.end, style)))
    };
    document.split().into_iter().flat_map(in_file).collect()
}

/// Whether a splice inside a scalar changes its value. Setting these aside spares reading the file again for each.
fn surely_changes(Edit { at, .. }: &Edit, (span, style): &(Range<usize>, Style)) -> bool {
    let keeps_spaces = matches!(style, Style::Literal | Style::Folded) && !at.file.line(at.line()).trim().is_empty();
    let is_before_end = at.range().start <= at.file.text[..span.end].trim_end().len() && !at.text().is_empty();
    is_before_end && (keeps_spaces || !at.text().trim_matches([' ', '\t']).is_empty())
}

/// The splices after which the file passes `test`. They are tried all at once, and in halves only if that fails.
fn passing<'s>(document: &Document, splices: &[&'s Splice], test: &dyn Fn(&Document) -> bool) -> Vec<&'s Splice> {
    let file = &document.file;
    let text = || edit::spliced(file, 0..file.text.len(), splices.iter().map(|it| &it.1));
    match splices {
        _ if splices.is_empty() || test(&Document::parse(file.edited(text()))) => splices.to_vec(),
        [_] => Vec::new(),
        _ => splices.chunks(splices.len().div_ceil(2)).flat_map(|half| passing(document, half, test)).collect(),
    }
}

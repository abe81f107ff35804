//! Reads edited text again, to see that it means what was wanted and nothing else.

use std::ops::Range;

use super::change::{Change, means};
use super::layout;
use crate::base::edit::{self, Edit};
use crate::syntax::edit::Declined;
use crate::syntax::edit::lines::{column, is_comment, line_start, next_line, past_lines};
use crate::syntax::yaml::{Document, Kind, Node, Style};

fn overlap(edits: &[Edit]) -> bool {
    edits.windows(2).any(|pair| pair[0].at.range().end > pair[1].at.range().start)
}

fn repeats_in(document: &Document, range: Range<usize>) -> usize {
    let is_inside = |key: Node| range.contains(&key.extent().start);
    document.repeated_keys().filter(|(key, earlier, _)| is_inside(*key) || is_inside(*earlier)).count()
}

pub fn prove(document: &Document, change: &Change, edits: &[Edit]) -> Result<(), Declined> {
    let at = edits.first().map_or_else(|| document.at(0), |edit| edit.at.clone());
    if holds_in_one_item(document, change, edits) == Some(true) {
        return Ok(());
    }
    if overlap(edits) {
        return Err(Declined::unproven(at));
    }
    let file = &document.file;
    let after = Document::parse(file.edited(edit::spliced(file, 0..file.text.len(), edits)));
    let wanted = change.wanted(document.root());
    if after.fault.is_none()
        && means(after.root(), &wanted)
        && repeats_in(&after, 0..usize::MAX) <= repeats_in(document, 0..usize::MAX)
    {
        return Ok(());
    }
    let mut twice = None;
    wanted.walk("", &mut |_, map| {
        let mut keys = map.keys().enumerate();
        twice = twice.or_else(|| keys.find(|(index, key)| map.keys().take(*index).any(|other| other == *key)));
    });
    let touches = |shared: &Range<usize>| {
        let lines = line_start(&file.text, shared.start)..=next_line(&file.text, shared.end);
        edits.iter().any(|edit| edit.at.range().start <= *lines.end() && *lines.start() <= edit.at.range().end)
    };
    Err(match (twice, document.aliases().find(|(shared, _)| touches(shared))) {
        (Some((_, key)), _) => Declined::new(at, format!("`{key}` would stand twice; join the two by hand")),
        (_, Some((_, alias))) => {
            let (name, line) = (&file.text[alias.clone()], file.line_of(alias.start));
            let reason = format!("`{name}` on line {line} shares this value; write it out there, or change it by hand");
            Declined::new(at, reason)
        }
        _ => Declined::unproven(at),
    })
}

/// A change within one item of a block list, such as a job, is proven on that item's lines alone. What
/// follows them starts further left, so it reads as before. An item with aliases is read after the start of the
/// file, up to the last item that holds one of its anchors.
pub fn holds_in_one_item(document: &Document, change: &Change, edits: &[Edit]) -> Option<bool> {
    let (text, mut node, mut change) = (&document.file.text, document.root(), change);
    let list = loop {
        let is_passed = change.value.is_none() && change.added.is_empty() && change.inside.len() == 1;
        let (&index, inner) = change.inside.first_key_value().filter(|_| is_passed && node.style() == Style::Block)?;
        let parent = node;
        node = parent.nth(index)?;
        change = Some(inner).filter(|it| !it.is_removed && it.key.is_none() && node.alias().is_none())?;
        if parent.kind() == Kind::List {
            break parent;
        }
    };
    let lines_of = |item: Node| {
        let row = layout::row(list, item);
        let end = past_lines(text, next_line(text, row.end), |line| is_comment(line) || line.trim().is_empty());
        line_start(text, row.start)..end
    };
    let (lines, mut last_anchor) = (lines_of(node), None);
    for (shared, alias) in document.aliases() {
        if shared.start < lines.end && lines.start <= shared.end {
            return None;
        }
        last_anchor = last_anchor.max(lines.contains(&alias.start).then_some(shared.start));
    }
    let is_inside = edits.iter().all(|edit| lines.start <= edit.at.range().start && edit.at.range().end <= lines.end);
    // YAML ends a line at a lone CR too, where these columns would be wrong.
    if !is_inside || overlap(edits) || text[lines.clone()].lines().any(|line| line.contains('\r')) {
        return None;
    }
    let holder = last_anchor.and_then(|anchor| list.children_at(anchor).next());
    let head = last_anchor.map_or(0, |_| holder.map_or(lines_of(list.first()).start, |(_, item)| lines_of(item).end));
    let after = Document::of_text("", text[..head].to_owned() + &edit::spliced(&document.file, lines.clone(), edits));
    let new_list = if last_anchor.is_some() { list.counterpart_in(&after)? } else { after.root() };
    let (item, position) = (new_list.items().next_back()?, holder.map_or(0, |(index, _)| index + 1));
    Some(
        new_list.items().len() == position + 1
            && means(item, &change.wanted(node))
            && repeats_in(&after, head..usize::MAX) <= repeats_in(document, lines)
            && column(&after.file.text, layout::row(new_list, item).start)
                == column(text, layout::row(list, node).start),
    )
}

//! Where the parts of a document begin and end in its text.

use std::ops::Range;

use crate::syntax::edit::lines::{column, line_start, next_line};
use crate::syntax::yaml::emit::Indentation;
use crate::syntax::yaml::{Kind, Node, Style};

fn text_of<'d>(node: Node<'d>) -> &'d str {
    &node.document().file.text
}

/// Whether `<<` brought this entry in.
pub fn is_merged(entry: Node) -> bool {
    entry.alias().is_some() && entry.key_location().alias().is_some()
}

/// Where a value is written, to its closing bracket or its last character.
pub fn span(node: Node) -> Range<usize> {
    let (text, extent) = (text_of(node), node.extent());
    if let Some(alias) = node.alias() {
        return alias;
    }
    let last = node.children().max_by_key(|child| child.written().start);
    let end = match (node.style(), last.map(|last| span(last).end)) {
        (Style::Flow, end) => {
            let mut at = end.unwrap_or(extent.start);
            while let Some(length) = text[at..].find(['#', ']', '}']) {
                at += length + 1;
                if !text[..at].ends_with('#') {
                    break;
                }
                at = next_line(text, at);
            }
            at
        }
        (_, Some(end)) => end,
        _ => text[..extent.end].trim_end_matches([' ', '\t', '\r', '\n']).len(),
    };
    extent.start.min(end)..end
}

/// An entry from its key, or an item of a block list from its dash.
pub fn row(parent: Node, child: Node) -> Range<usize> {
    let (text, value) = (text_of(child), span(child));
    let start = match parent.kind() {
        Kind::Map if is_merged(child) => text[..value.start].rfind("<<").unwrap_or(value.start),
        Kind::Map => child.key_location().range().start,
        _ if parent.style() == Style::Flow => value.start,
        _ => dash_before(text, value.start),
    };
    start..value.end.max(start)
}

/// Comments, an anchor, a tag or a block scalar's header may stand between a dash and its item.
fn dash_before(text: &str, mut at: usize) -> usize {
    loop {
        let start = line_start(text, at);
        let line = &text[start..at];
        let dashes = &line[..line.len() - line.trim_start_matches([' ', '-']).len()];
        match dashes.rfind('-') {
            Some(dash) => return start + dash,
            None if start == 0 => return 0,
            None => at = start - 1,
        }
    }
}

/// How `near` indents, or else the rest of its document.
pub fn indentation(near: Node) -> Indentation {
    fn step(node: Node, kind: Kind) -> Option<usize> {
        node.children().filter(|child| child.style() == Style::Block && child.alias().is_none()).find_map(|child| {
            let own = child.children().next().filter(|_| node.kind() == Kind::Map && child.kind() == kind);
            let start = |parent, child| column(text_of(node), row(parent, child).start);
            own.and_then(|first| start(child, first).checked_sub(start(node, child))).or_else(|| step(child, kind))
        })
    }
    let of = |kind| step(near, kind).or_else(|| step(near.document().root(), kind));
    let usual = Indentation::default();
    Indentation { map: of(Kind::Map).unwrap_or(usual.map), list: of(Kind::List).unwrap_or(usual.list) }
}

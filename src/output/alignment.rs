//! Which part of a file as it is written stands for which part of what is wanted.

use std::sync::Arc;

use crate::base::source::SourceFile;
use crate::compare::{Position, as_written, item_names, pair_by};
use crate::model::prow::schema;
use crate::syntax::yaml::{Document, Kind, Node, Value};

/// Go finds a struct's field in any letter case.
pub fn entry<'d>(map: Node<'d>, key: &str, position: Position) -> Node<'d> {
    if position.shape.field(key).is_some() { map.get(key) } else { map.entry(key) }
}

/// For each of `new`, the item of `old` that is equal, or has its name, or else is next.
pub fn pair_items(list: Position, old: Node, new: &[Value]) -> Vec<Option<usize>> {
    let name = |item: &Value| item_names(list.key, std::slice::from_ref(item)).map(|names| names.concat().into());
    let ways: [&dyn Fn(&Value) -> Value; 2] =
        [&|item| list.item().canonical(item), &|item| name(item).unwrap_or_else(|| true.into())];
    pair_by(as_written(old, list.shape).items(), new, &ways)
}

/// For each line of a kept file, counted from 1, the line of the rendered one that says the same.
pub fn rendered_lines(kept: &Arc<SourceFile>, rendered: &Arc<SourceFile>) -> Vec<usize> {
    fn mark(position: Position, old: Node, new: Node, lines: &mut [usize]) {
        let file = &old.document().file;
        let written = old.alias().unwrap_or_else(|| old.key_location().range().start..old.extent().end);
        let (first, last) = (file.line_of(written.start), file.line_of(written.end.saturating_sub(1)));
        lines[first..=last.max(first)].fill(new.key_location().line());
        if old.alias().is_some() {
            return;
        }
        for inner in new.entries() {
            let was = entry(old, inner.key(), position);
            if was.is_present() {
                mark(position.under(inner.key()), was, inner, lines);
            }
        }
        if new.kind() == Kind::List {
            let (were, are) = (Vec::from_iter(old.items()), as_written(new, position.shape));
            for (partner, item) in pair_items(position, old, are.items()).into_iter().zip(new.items()) {
                partner.into_iter().for_each(|index| mark(position.item(), were[index], item, lines));
            }
        }
    }
    let (old, new) = (Document::parse(kept.clone()), Document::parse(rendered.clone()));
    let mut lines = vec![0; kept.line_of(kept.text.len()) + 1];
    mark(Position::new("", schema::shape("outline")), old.root(), new.root(), &mut lines);
    lines
}

//! The text that carries out a change.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::change::{Addition, Change};
use super::layout;
use super::scalar;
use crate::base::edit::Edit;
use crate::base::source::SourceFile;
use crate::syntax::edit::lines::{column, indent_of, is_comment, line_start, next_line, past_lines};
use crate::syntax::yaml::emit::{self, Emitter};
use crate::syntax::yaml::{Document, Key, Kind, Node, Style, Value};

/// The lines of an entry, or with no key of an item, at an indentation.
pub type RowWriter = fn(Option<&str>, &Value, usize) -> String;

/// In order. Only the proof says whether they are right.
pub fn edits(document: &Document, change: &Change, writer: Option<RowWriter>) -> Vec<Edit> {
    let (file, root) = (&document.file, document.root());
    let is_ended = file.text.is_empty() || file.text.ends_with('\n');
    let mut splicer =
        Splicer { file, text: &file.text, edits: Vec::new(), changed: FxHashMap::default(), is_ended, writer };
    if !splicer.inside(root, change) {
        let end = document.ignored_from.map_or(file.text.len(), |_| 0);
        let span = if root.is_set() { layout::span(root) } else { end..end };
        let (wanted, mut emitter) = (change.wanted(root), Emitter::default());
        emitter.entries(&wanted, 0);
        let text = if emitter.text.is_empty() { scalar::inline(&wanted, false) + "\n" } else { emitter.text };
        let text = text.replace('\n', file.line_ending());
        let lines = splicer.lines(span.start..next_line(&file.text, span.end), text);
        splicer.edits.push(lines);
    }
    splicer.edits.sort_by_key(|edit| (edit.at.range().start, edit.at.range().end));
    splicer.edits
}

type Fate = Option<(Key, Value)>;

struct Splicer<'d> {
    file: &'d Arc<SourceFile>,
    text: &'d str,
    edits: Vec<Edit>,
    /// The values that have been changed so far, by where they are written. Their aliases change with them.
    changed: FxHashMap<(Range<usize>, bool), (Node<'d>, &'d Change)>,
    /// Whether the last line has its line end.
    is_ended: bool,
    writer: Option<RowWriter>,
}

fn identity(node: Node) -> (Range<usize>, bool) {
    (node.extent(), node.kind() == Kind::Map)
}

impl<'d> Splicer<'d> {
    /// Changes a list or map part by part, or says that it must be written anew.
    fn inside(&mut self, node: Node<'d>, change: &'d Change) -> bool {
        // A change to one job need not look at the others.
        let keeps_items = change.added.is_empty() && change.inside.values().all(|it| !it.is_removed);
        if node.kind() == Kind::List && change.value.is_none() && keeps_items {
            let items = change.inside.iter().filter_map(|(&index, inner)| Some((node.nth(index)?, inner)));
            items.for_each(|(item, inner)| self.child(node, item, inner));
            return true;
        }
        let children: Vec<Node> = node.children().collect();
        let is_removed = |index: usize| change.inside.get(&index).is_some_and(|it| it.is_removed);
        let is_emptied = (0..children.len()).all(is_removed) && (change.added.is_empty() || children.is_empty());
        if change.value.is_some() || is_emptied {
            return !change.alters_value();
        }
        let mut removed: Vec<bool> = (0..children.len()).map(is_removed).collect();
        let mut added = change.added.clone();
        for (&index, inner) in &change.inside {
            let child = children[index];
            if !layout::is_merged(child) {
                self.child(node, child, inner);
            } else if self.brought(child) == inner.fate(child) {
                removed[index] = false;
            }
        }
        // TestGrid refuses a key that overrides a merged one, so the merge is written out.
        let differs = |(&index, inner): (&usize, &Change)| {
            let child = children[index];
            child.alias().filter(|_| layout::is_merged(child) && self.brought(child) != inner.fate(child))
        };
        let merges: Vec<Range<usize>> = change.inside.iter().filter_map(differs).collect();
        for (index, &child) in children.iter().enumerate() {
            if child.alias().is_some_and(|alias| merges.contains(&alias)) {
                removed[index] = true;
                let fate = change.inside.get(&index).unwrap_or(&Change::default()).fate(child);
                added.extend(fate.map(|(key, value)| Addition { position: index + 1, key: Some(key), value }));
            }
        }
        added.sort_by_key(|addition| addition.position);
        if removed.contains(&true) || !added.is_empty() {
            let rows: Vec<_> = children.iter().map(|child| layout::row(node, *child)).collect();
            match node.style() {
                Style::Flow => self.flow_rows(&rows, &removed, &added),
                _ => self.block_rows(node, &rows, &removed, &added),
            }
        }
        true
    }

    /// What an alias will bring in for `node`, after the changes to its anchor.
    fn brought(&self, node: Node) -> Fate {
        let Some(&(anchored, change)) = self.changed.get(&identity(node)) else { return Change::default().fate(node) };
        // An alias of the value alone stands under a key of its own.
        change
            .fate(anchored)
            .map(|(key, value)| (if anchored.key() == node.key() { key } else { node.key().into() }, value))
    }

    fn child(&mut self, parent: Node, node: Node<'d>, change: &'d Change) {
        let is_alias = node.alias().is_some();
        if node.document().has_aliases() && !is_alias && !change.is_empty() {
            self.changed.insert(identity(node), (node, change));
        }
        if change.is_removed || change.is_empty() && !node.document().has_aliases() {
            return;
        }
        let (row, is_in_flow) = (layout::row(parent, node), parent.style() == Style::Flow);
        let lead = if parent.kind() == Kind::Map { node.key_location().range().end } else { row.start };
        if let Some(key) = change.key.as_ref().filter(|_| parent.kind() == Kind::Map) {
            let written = match self.text.as_bytes()[row.start] {
                b'"' => emit::double_quoted(key),
                b'\'' => emit::single_quoted(key),
                _ => scalar::inline(&(&**key).into(), is_in_flow),
            };
            self.edits.push(Edit::new(self.file, row.start..lead, written));
        }
        let is_done = match is_alias {
            true => self.brought(node).is_some_and(|(_, value)| value == change.wanted(node)),
            false => self.inside(node, change),
        };
        if is_done {
            return;
        }
        let (value, span) = (change.wanted(node), layout::span(node));
        let is_scalar = !is_alias && !matches!(node.kind(), Kind::List | Kind::Map);
        let in_place = (is_scalar && !value.is_map() && !value.is_list())
            .then(|| scalar::edits(node, lead, &value, is_in_flow))
            .flatten();
        match in_place {
            Some(edits) => self.edits.extend(edits),
            None if is_in_flow => {
                let gap = if span.is_empty() { " " } else { "" };
                self.edits.push(Edit::new(self.file, span, gap.to_owned() + &scalar::inline(&value, true)));
            }
            None => self.rewrite(parent, row, lead, value),
        }
    }

    /// Writes the value of a row anew. A comment on the row's first line stays there.
    fn rewrite(&mut self, parent: Node, row: Range<usize>, lead: usize, value: Value) {
        let (indent, key) = (column(self.text, row.start), (parent.kind() == Kind::Map).then(|| "k".into()));
        let skipped = indent + usize::from(key.is_some());
        let mut text = self.emitted(parent, indent, &Addition { position: 0, key, value }).split_off(skipped);
        let first_line = lead..next_line(self.text, lead);
        if let Some(comment) = parent.document().comments().find(|it| first_line.contains(&it.range().start)) {
            let gap = self.text[..comment.range().start].trim_end_matches([' ', '\t']).len();
            text.insert_str(text.find(['\r', '\n']).unwrap_or(0), &self.text[gap..comment.range().end]);
        }
        let edit = self.lines(lead..next_line(self.text, row.end), text);
        self.edits.push(edit);
    }

    fn emitted(&self, parent: Node, indent: usize, Addition { key, value, .. }: &Addition) -> String {
        let mut emitter = Emitter { indentation: layout::indentation(parent), ..Emitter::default() };
        match (self.writer, key) {
            (Some(write), _) => emitter.text = write(key.as_deref(), value, indent),
            (None, Some(key)) => emitter.entries(&Value::map([(key.clone(), value.clone())]), indent),
            (None, None) => emitter.item(value, indent),
        }
        emitter.text.replace('\n', self.file.line_ending())
    }

    /// An edit that ends with a line.
    fn lines(&mut self, range: Range<usize>, mut text: String) -> Edit {
        if range.end == self.text.len() && !std::mem::replace(&mut self.is_ended, true) && range.is_empty() {
            text.insert_str(0, self.file.line_ending());
        }
        Edit::new(self.file, range, text)
    }

    fn block_rows(&mut self, node: Node, rows: &[Range<usize>], removed: &[bool], added: &[Addition]) {
        let (text, first) = (self.text, rows.iter().map(|row| row.start).min().unwrap_or(0));
        let (top, indent) = (line_start(text, first), column(text, first));
        // A comment that is indented further belongs to the row above it.
        let is_inner = |line: &str| is_comment(line) && indent_of(line) > indent;
        let lines_of =
            |row: &Range<usize>| line_start(text, row.start)..past_lines(text, next_line(text, row.end), is_inner);
        let past_blanks = |at: usize| past_lines(text, at, |line| line.trim().is_empty());
        let is_spaced = |row: &Range<usize>| past_blanks(lines_of(row).end) > lines_of(row).end;
        let is_airy = node.kind() == Kind::List && rows.len() > 1 && rows[..rows.len() - 1].iter().all(is_spaced);
        let gap = if is_airy { self.file.line_ending() } else { "" };
        let shares_line = !text[top..first].trim().is_empty();

        let mut own: Vec<(Range<usize>, String)> = Vec::new();
        for (index, row) in rows.iter().enumerate().filter(|(index, _)| removed[*index]) {
            let mut lines = lines_of(row);
            let is_replaced = added.iter().any(|it| it.position == index || it.position == index + 1);
            if is_airy && !is_replaced && removed[index..].contains(&false) {
                lines.end = past_blanks(lines.end);
            } else if is_airy && !is_replaced {
                lines.start = next_line(text, text[..lines.start].trim_end().len());
            }
            own.push((lines, String::new()));
        }
        for addition in added {
            let new = self.emitted(node, indent, addition);
            own.push(match addition.position.checked_sub(1) {
                Some(before) => (lines_of(&rows[before]).end..lines_of(&rows[before]).end, format!("{gap}{new}")),
                None => {
                    // The comments above an item are about it, and may hold its waiver.
                    let above = text[..top].split_inclusive('\n').rev().take_while(|line| is_comment(line));
                    let has_own = node.kind() == Kind::List && !shares_line;
                    let at = top - if has_own { above.map(str::len).sum() } else { 0 };
                    (at..at, new + gap)
                }
            });
        }
        own.sort_by_key(|(range, _)| (range.start, range.end));
        own.dedup_by(|(range, new), (earlier, earlier_new)| {
            let touches = range.start <= earlier.end;
            if touches {
                earlier.end = earlier.end.max(range.end);
                earlier_new.push_str(new);
            }
            touches
        });
        for (mut range, mut new) in own {
            // The first row stands after its parent's dash, which must stay.
            if shares_line && range.start == top {
                let rest = if range.end == top { first } else { range.end + indent_of(&text[range.end..]) };
                new = (new + &" ".repeat(column(text, rest))).trim_start().to_owned();
                range = first..rest;
            }
            let edit = self.lines(range, new);
            self.edits.push(edit);
        }
    }

    fn flow_rows(&mut self, rows: &[Range<usize>], removed: &[bool], added: &[Addition]) {
        let before_last = &self.text[line_start(self.text, rows[rows.len() - 1].start)..rows[rows.len() - 1].start];
        let comma = match before_last.trim() {
            "" => format!(",{}{before_last}", self.file.line_ending()),
            _ => ", ".to_owned(),
        };
        let mut from = 0;
        // Each stretch between two rows that stay.
        for to in (0..=rows.len()).filter(|index| removed.get(*index) != Some(&true)) {
            let new = added.iter().filter(|addition| (from..=to).contains(&addition.position));
            let new = new.map(|it| scalar::flow_entry(it.key.as_deref(), &it.value)).collect::<Vec<_>>().join(&comma);
            let edit = match (from < to, new.is_empty()) {
                (false, true) => None,
                (true, false) => Some((rows[from].start..rows[to - 1].end, new)),
                (true, true) if from == 0 => rows.get(to).map(|next| (rows[0].start..next.start, new)),
                (true, true) => Some((rows[from - 1].end..rows[to - 1].end, new)),
                (false, false) if from == 0 => Some((rows[0].start..rows[0].start, new + &comma)),
                (false, false) => Some((rows[from - 1].end..rows[from - 1].end, format!("{comma}{new}"))),
            };
            self.edits.extend(edit.map(|(range, text)| Edit::new(self.file, range, text)));
            from = to + 1;
        }
    }
}

//! Takes jobs as they should be, and makes the smallest edits to the files that hold them.

use std::collections::BTreeMap;
use std::path::Path;

use super::Change;
use super::alignment::{entry, pair_items};
use crate::base::edit::{self, Edit};
use crate::compare::{Part, Position, as_written, job_defaults, order_counts, without_defaults};
use crate::model::prow::JobKind;
use crate::syntax::edit::Declined;
use crate::syntax::edit::yaml::Editor;
use crate::syntax::yaml::{Document, Kind, Node, Value};

/// Changes to any number of files. Nodes are those of the files as they were read.
#[derive(Default)]
pub struct Rewrite<'d> {
    files: BTreeMap<&'d Path, File<'d>>,
}

struct File<'d> {
    document: &'d Document,
    editor: Editor<'d>,
    dropped_comments: Vec<Edit>,
}

impl<'d> Rewrite<'d> {
    /// Makes a job mean `wanted`. Whatever means the same already keeps its spelling, order and comments.
    pub fn job(&mut self, kind: JobKind, job: Node<'d>, wanted: &Value) {
        let (position, mut wanted) = (Part::Job(kind).position(), wanted.clone());
        let [old, new] = [as_written(job, position.shape), wanted.clone()].map(|it| without_defaults(kind, it));
        if !position.is_same(&old, &new) {
            let defaults = job_defaults(kind, &wanted);
            spell_defaults_like(job, &mut wanted, &defaults);
            self.value(job, &wanted, position);
        } else if job.document().has_aliases() {
            // It may use an anchor that changes.
            self.editor(job).morph(job, &job.into());
        }
    }

    /// The same for anything else, such as a preset or a tab.
    pub fn value(&mut self, node: Node<'d>, wanted: &Value, position: Position) {
        self.editor(node).morph(node, &blend(position, node, wanted));
    }

    /// Removes an item of a list with the comment right above it, which would seem to be about the next.
    pub fn remove(&mut self, item: Node<'d>) {
        let (file, indent) = (&item.document().file, |line: &str| line.len() - line.trim_start().len());
        let line = file.line_of(item.extent().start);
        let is_about_it = |above: &usize| {
            file.line(*above).trim_start().starts_with('#') && indent(file.line(*above)) <= indent(file.line(line))
        };
        let starts_line = file.line(line).trim_start().starts_with("- ") && item.alias().is_none();
        let first = (1..line).rev().take_while(is_about_it).last().filter(|_| starts_line);
        let comment = first.map(|first| Edit::new(file, file.line_range(first).start..file.line_range(line).start, ""));
        self.file(item).dropped_comments.extend(comment);
        self.editor(item).remove(item);
    }

    /// For additions, and other changes to the file that holds `node`.
    pub fn editor(&mut self, node: Node<'d>) -> &mut Editor<'d> {
        &mut self.file(node).editor
    }

    /// Each file that changes. Every one is read back, and declined unless it means what was asked.
    pub fn finish(self) -> Result<Vec<Change>, Declined> {
        let mut changes = Vec::new();
        for File { document, editor, dropped_comments } in self.files.into_values() {
            let edited = edit::apply(&[editor.finish()?, dropped_comments].concat()).pop();
            changes.extend(edited.map(|after| Change::edit(&document.file, after)));
        }
        Ok(changes)
    }

    fn file(&mut self, node: Node<'d>) -> &mut File<'d> {
        let document = node.document();
        let new = || File { document, editor: Editor::new(document), dropped_comments: Vec::new() };
        self.files.entry(document.path()).or_insert_with(new)
    }
}

/// Has `wanted` spell out a default just where the job as written does.
fn spell_defaults_like(written: Node, wanted: &mut Value, defaults: &Value) {
    for (key, default) in defaults.entries() {
        let was = written.entry(key);
        if default.is_map() {
            wanted.get_mut(key).into_iter().for_each(|inner| spell_defaults_like(was, inner, default));
        } else if !was.is_present() && wanted.get(key) == default {
            wanted.remove(key);
        } else if wanted.get(key).is_null() && was.is_set() && was.text() == default.text() {
            *wanted.slot(key) = default.clone();
        }
    }
}

/// `new`, in the spelling and order of `old` wherever those make no difference.
fn blend(position: Position, old: Node, new: &Value) -> Value {
    match old.kind() {
        _ if position.is_same(&as_written(old, position.shape), new) => old.into(),
        Kind::Map if new.is_map() => {
            let says_nothing = |key, value: &Value| position.under(key).canonical(value).is_null();
            let entries = new.entries().iter().filter_map(|(key, value)| match entry(old, key, position) {
                was if was.is_present() => Some((was.key(), blend(position.under(key), was, value))),
                _ => (!says_nothing(key, value)).then(|| (&**key, value.clone())),
            });
            let is_idle = |was: &Node| {
                let (inner, is_field) = (position.under(was.key()), position.shape.field(was.key()).is_some());
                let is_unwanted = new.keys().all(|key| position.under(key).key != inner.key);
                is_unwanted && (is_field && !was.is_set() || inner.canonical(&as_written(*was, inner.shape)).is_null())
            };
            Value::map(entries.chain(old.entries().filter(is_idle).map(|was| (was.key(), was.into()))))
        }
        Kind::List if new.is_list() => {
            let were: Vec<Node> = old.items().collect();
            let mut items: Vec<_> = pair_items(position, old, new.items()).into_iter().zip(new.items()).collect();
            if !order_counts(position.key, new.items()) {
                items.sort_by_key(|(partner, _)| partner.unwrap_or(usize::MAX));
            }
            Value::list(items.into_iter().map(|(partner, item)| match partner {
                Some(index) => blend(position.item(), were[index], item),
                None => item.clone(),
            }))
        }
        _ => new.clone(),
    }
}

//! Takes jobs as they should be, and makes the smallest edits to the files that hold them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::addition::{self, NewJob};
use super::alignment::{entry, pair_items};
use super::anchors::Wishes;
use super::{Action, Change};
use crate::base::edit::{self, Edit};
use crate::base::source::SourceFile;
use crate::compare::{Part, Position, as_written, job_defaults, order_counts, without_defaults};
use crate::model::prow::{JobKind, schema};
use crate::syntax::edit::Declined;
use crate::syntax::edit::yaml::Editor;
use crate::syntax::yaml::shape::Scalar;
use crate::syntax::yaml::{Document, Kind, Node, Style, Value};

/// Changes to any number of files. Nodes are those of the files as they were read.
#[derive(Default)]
pub struct Rewrite<'d> {
    files: BTreeMap<&'d Path, File<'d>>,
    new_files: BTreeMap<PathBuf, Vec<NewJob<'d>>>,
    headings: BTreeMap<PathBuf, String>,
}

struct File<'d> {
    document: &'d Document,
    editor: Editor<'d>,
    dropped_comments: Vec<Edit>,
    /// What each changed job becomes, and the removed items, by where they are written.
    changed: FxHashMap<Range<usize>, Value>,
    removed: FxHashSet<Range<usize>>,
    added: Vec<NewJob<'d>>,
    is_emptied: bool,
}

impl<'d> Rewrite<'d> {
    /// Makes a job mean `wanted`. Whatever means the same already keeps its spelling, order and comments.
    pub fn job(&mut self, kind: JobKind, job: Node<'d>, wanted: &Value) {
        let (position, mut wanted) = (Part::Job(kind).position(), wanted.clone());
        let [old, new] = [as_written(job, position.shape), wanted.clone()].map(|it| without_defaults(kind, it));
        if !position.is_same(&old, &new) {
            let defaults = job_defaults(kind, &wanted);
            spell_defaults_like(job, &mut wanted, &defaults);
            let wanted = blend(position, job, &wanted);
            self.editor(job).morph(job, &wanted);
            self.file(job).changed.insert(written_at(job), wanted);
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
        self.file(item).removed.insert(written_at(item));
        self.editor(item).remove(item);
    }

    /// Adds a job to `document`, or with none to a new file at `path`.
    pub fn add(&mut self, path: &Path, document: Option<&'d Document>, job: NewJob<'d>) {
        match document {
            Some(document) => self.file(document.root()).added.push(job),
            None => self.new_files.entry(path.to_owned()).or_default().push(job),
        }
    }

    /// The comments that open the file at `path`, if it is a new one.
    pub fn head(&mut self, path: &Path, comments: String) {
        self.headings.entry(path.to_owned()).or_insert(comments);
    }

    /// Also removes each list, section and file that the removals so far leave empty.
    pub fn drop_emptied(&mut self) {
        for file in self.files.values_mut().filter(|file| !file.removed.is_empty() && file.added.is_empty()) {
            let read = file.document.root().entries().filter(|entry| !schema::is_unread(*entry));
            let left = Vec::from_iter(read.filter(|entry| !file.drop_if_emptied(*entry)));
            file.is_emptied = left.iter().all(|entry| !entry.is_filled()) && file.document.ignored_from.is_none();
        }
    }

    /// For additions, and other changes to the file that holds `node`.
    pub fn editor(&mut self, node: Node<'d>) -> &mut Editor<'d> {
        &mut self.file(node).editor
    }

    /// Each file that changes. Every one is read back, and declined unless it means what was asked.
    pub fn finish(self) -> Result<Vec<Change>, Declined> {
        let mut changes = Vec::new();
        for mut file in self.files.into_values() {
            file.settle_anchors();
            let File { document, mut editor, dropped_comments, added, is_emptied, .. } = file;
            if is_emptied {
                changes.push(Change::new(
                    document.path().to_owned(),
                    Action::Remove,
                    Some(document.file.clone()),
                    None,
                ));
                continue;
            }
            addition::insert_stubs(&mut editor, document.root(), &added);
            if let Some(edited) = edit::apply(&[editor.finish()?, dropped_comments].concat()).pop() {
                changes.push(Change::edit(
                    &document.file,
                    filled_in(without_new_margins(&document.file, edited), &added)?,
                ));
            }
        }
        for (path, jobs) in self.new_files {
            let text = self.headings.get(&path).cloned().unwrap_or_default() + &addition::file_of_stubs(&jobs);
            let file = filled_in(Arc::new(SourceFile::new(&path, text)), &jobs)?;
            changes.push(Change::new(path, Action::Create, None, Some(file)));
        }
        Ok(changes)
    }

    fn file(&mut self, node: Node<'d>) -> &mut File<'d> {
        let document = node.document();
        let new = || File {
            document,
            editor: Editor::new(document),
            dropped_comments: Vec::new(),
            changed: FxHashMap::default(),
            removed: FxHashSet::default(),
            added: Vec::new(),
            is_emptied: false,
        };
        self.files.entry(document.path()).or_insert_with(new)
    }
}

impl<'d> File<'d> {
    /// The other jobs stay as they are, even where they share an anchor with one that does not. An anchor outside
    /// any job changes if all of its users do.
    fn settle_anchors(&mut self) {
        if !self.document.has_aliases() || self.changed.is_empty() && self.removed.is_empty() {
            return;
        }
        let (root, mut wishes) = (self.document.root(), Wishes::default());
        let jobs = JobKind::jobs_in(root).chain(JobKind::jobs_in_repo(root)).map(|(.., job)| job);
        for job in jobs.filter(|job| !self.removed.contains(&written_at(*job))) {
            let wanted = self.changed.entry(written_at(job)).or_insert_with(|| {
                self.editor.morph(job, &job.into());
                job.into()
            });
            wishes.note(job, Some(wanted));
        }
        wishes.note(root.get("presets"), None);
        for store in root.entries().filter(|entry| schema::is_unread(*entry)) {
            self.editor.morph(store, &wishes.granted(store));
        }
    }

    /// Says whether `node` goes.
    fn drop_if_emptied(&mut self, node: Node<'d>) -> bool {
        if self.removed.contains(&written_at(node)) && node.key().is_empty() {
            return true;
        }
        let inside = node.children().filter(|_| node.alias().is_none());
        let gone = inside.filter(|child| self.drop_if_emptied(*child)).count();
        let is_emptied = gone > 0 && gone == node.children().count();
        if is_emptied {
            self.editor.remove(node);
        }
        is_emptied
    }
}

fn written_at(node: Node) -> Range<usize> {
    node.alias().unwrap_or(node.extent())
}

/// Without the blank lines that a removal has left at the start or the end.
fn without_new_margins(old: &SourceFile, new: Arc<SourceFile>) -> Arc<SourceFile> {
    let (ending, mut text) = (old.line_ending(), &*new.text);
    if !old.text.starts_with(ending) {
        text = text.trim_start_matches(ending);
    }
    // Blank lines are part of a scalar that keeps them.
    let (blank, keeps_them) = (ending.repeat(2), text.contains("|+") || text.contains(">+"));
    while text.ends_with(&blank) && !old.text.ends_with(&blank) && !keeps_them {
        text = &text[..text.len() - ending.len()];
    }
    new.edited(text.to_owned())
}

/// A file whose stubs have become the jobs.
fn filled_in(file: Arc<SourceFile>, jobs: &[NewJob]) -> Result<Arc<SourceFile>, Declined> {
    if jobs.is_empty() {
        return Ok(file);
    }
    let (pasted, starts) = addition::paste_models(&file, jobs);
    let document = Document::parse(pasted.clone());
    let (found, mut rewrite) = (addition::find(&document, &starts), Rewrite::default());
    if found.len() != jobs.len() {
        return Err(Declined::unproven(document.at(document.fault.as_ref().map_or(0, |fault| fault.offset))));
    }
    found.into_iter().for_each(|(index, job)| rewrite.job(jobs[index].kind, job, &jobs[index].value));
    Ok(rewrite.finish()?.pop().and_then(|change| change.after).unwrap_or(pasted))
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
            let says_nothing = |key: &str, value: &Value| position.under(key).canonical(value).is_null();
            let entries = new.entries().iter().filter_map(|(key, value)| match entry(old, key, position) {
                // A list or a map that loses its last item goes too.
                was if (value.is_list() || value.is_map())
                    && says_nothing(key, value)
                    && !says_nothing(key, &was.into()) =>
                {
                    None
                }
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
        // A quantity keeps its quotes.
        Kind::Text if position.shape.scalar() == Some(Scalar::Quantity) && old.style() != Style::Plain => {
            new.text().into()
        }
        _ => new.clone(),
    }
}

//! `layout = "keep"`: makes a file mean what was rendered, and leaves the rest of its text alone.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Rewrite;
use crate::base::edit::{self, Edit};
use crate::base::source::SourceFile;
use crate::compare::{Content, Hints, Position};
use crate::generate::render::{header, mark_above};
use crate::model::prow::{JobKind, schema};
use crate::syntax::edit::Declined;
use crate::syntax::yaml::{Kind, Node};

pub fn edited(
    before: &Arc<SourceFile>,
    rendered: &Arc<SourceFile>,
    manifest: &str,
    hints: &Hints,
) -> Result<Arc<SourceFile>, Declined> {
    let read = |file| Content::of([file], Path::new(""));
    let (old, new) = (read(before), read(rendered));
    let document = &old.documents[0];
    if document.fault.is_none()
        && !document.root().is_set()
        && document.comments().count() <= header::lines(manifest).len()
    {
        return Ok(rendered.clone());
    }
    let after = Files::pair(&old, &new, hints).rewrite().finish()?.pop().and_then(|change| change.after);
    let old = after.as_ref().map_or(old, |file| Content::of([file], Path::new("")));
    let document = &old.documents[0];
    let has_marks =
        |it: &Content| JobKind::jobs_in_either(it.documents[0].root()).any(|(.., job)| mark_above(job).is_some());
    let mut edits = Vec::new();
    if header::owner(&before.text).is_none() {
        let ending = before.line_ending();
        edits.push(Edit::new(
            &document.file,
            0..0,
            String::from_iter(rendered.text.lines().take(2).flat_map(|line| [line, ending])),
        ));
    }
    if has_marks(&old) || has_marks(&new) {
        edits.extend(Files::pair(&old, &new, hints).release_marks());
    }
    if !edits.is_empty() {
        Declined::unless_writable(document.at(0))?;
    }
    Ok(edit::apply(&edits).pop().unwrap_or_else(|| document.file.clone()))
}

/// A file and its rendering.
struct Files<'d> {
    old: Node<'d>,
    new: Node<'d>,
    /// For each rendered job, by where it starts: the job that it continues, and that one's position in its list.
    partners: FxHashMap<usize, (Node<'d>, usize)>,
}

impl<'d> Files<'d> {
    fn pair(old: &'d Content, new: &'d Content, hints: &Hints) -> Self {
        let (partners, [old, new]) = (new.partners_in(old, hints), [old, new].map(|it| it.documents[0].root()));
        let mut counts = FxHashMap::<_, usize>::default();
        let numbered = |(kind, list, job): (JobKind, Node<'d>, Node<'d>)| {
            (job, *counts.entry((kind, list.key())).and_modify(|count| *count += 1).or_default())
        };
        let were: Vec<_> = JobKind::jobs_in_either(old).map(numbered).collect();
        let partners = JobKind::jobs_in_either(new).zip(partners).filter_map(|((.., job), at)| Some((job, were[at?])));
        Self { old, new, partners: partners.map(|(job, partner)| (job.extent().start, partner)).collect() }
    }

    fn rewrite(&self) -> Rewrite<'d> {
        let (old, new, mut rewrite) = (self.old, self.new, Rewrite::default());
        let outline = Position::new("", schema::shape("outline"));
        let is_job_file = old.entries().chain(new.entries()).any(|entry| outline.shape.field(entry.key()).is_some());
        if !is_job_file || old.is_set() && old.kind() != Kind::Map {
            rewrite.editor(old).morph(old, &new.into());
            return rewrite;
        }
        let is_section = |key: &str| JobKind::ALL.iter().any(|kind| kind.section().eq_ignore_ascii_case(key));
        for entry in old.entries().filter(|entry| !is_section(entry.key()) && !schema::is_unread(*entry)) {
            match new.get(entry.key()) {
                wanted if wanted.is_set() => rewrite.value(entry, &wanted.into(), outline.under(entry.key())),
                _ if entry.is_filled() => _ = rewrite.editor(old).remove(entry),
                _ => {}
            }
        }
        for entry in new.entries().filter(|entry| !is_section(entry.key()) && !old.get(entry.key()).is_present()) {
            rewrite.editor(old).set(old, &[entry.key()], entry);
        }
        for kind in JobKind::ALL {
            self.section(&mut rewrite, kind, old, old.get(kind.section()), new.get(kind.section()));
        }
        // Even with no change, so that a file which is not YAML is declined.
        rewrite.editor(old);
        rewrite
    }

    /// `old` and `new` are lists of jobs, or maps of such lists by repository.
    fn section(&self, rewrite: &mut Rewrite<'d>, kind: JobKind, parent: Node<'d>, old: Node<'d>, new: Node) {
        match new.kind() {
            Kind::Null if old.children().any(Node::is_filled) => _ = rewrite.editor(old).remove(old),
            Kind::Null => {}
            _ if !old.is_present() => _ = rewrite.editor(parent).set(parent, &[new.key()], new),
            _ if !old.is_filled() || old.kind() != new.kind() => _ = rewrite.editor(old).morph(old, &new.into()),
            Kind::Map => {
                let added = new.entries().filter(|list| !old.entry(list.key()).is_present());
                for repo in old.entries().chain(added).map(Node::key) {
                    self.section(rewrite, kind, old, old.entry(repo), new.entry(repo));
                }
            }
            _ => {
                let (mut removed, mut position) = (Vec::from_iter(old.items().map(Some)), 0);
                for job in new.items() {
                    match self.partners.get(&job.extent().start) {
                        Some(&(was, index)) => {
                            (removed[index], position) = (None, index + 1);
                            rewrite.job(kind, was, &job.into());
                        }
                        None => _ = rewrite.editor(old).insert_item(old, position, job),
                    }
                }
                removed.into_iter().flatten().for_each(|job| rewrite.remove(job));
            }
        }
    }

    /// The comment above a released job is its record, and so part of the file's meaning.
    fn release_marks(&self) -> impl Iterator<Item = Edit> {
        let file = &self.old.document().file;
        JobKind::jobs_in_either(self.new).filter_map(move |(.., rendered)| {
            let (job, _) = *self.partners.get(&rendered.extent().start)?;
            let (has, wants) = (mark_above(job), mark_above(rendered).map(|(_, mark)| mark));
            let line = has.map_or(file.line_of(job.extent().start), |(line, _)| line);
            let indent = file.line(line).strip_suffix(file.line(line).trim_start()).unwrap_or_default();
            let text = wants.map(|mark| format!("{indent}# {mark}{}", file.line_ending())).unwrap_or_default();
            let replaced = file.line_range(line).start..file.line_range(line + usize::from(has.is_some())).start;
            (has.map(|(_, mark)| mark) != wants).then(|| Edit::new(file, replaced, text))
        })
    }
}

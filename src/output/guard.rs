//! What may be replaced. Whatever a file holds beyond the nearest known rendering, and the new rendering
//! would not keep, is somebody's work.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use rustc_hash::{FxHashMap, FxHashSet};

use super::known::{Known, Rendering, file_at};
use super::{Action, Change, Rendered};
use crate::base::finding::{self, Finding};
use crate::base::source::{Here, Location, SourceFile, damage};
use crate::compare::{Content, Difference, OldNew, Versions};
use crate::generate::manifest::rules;
use crate::generate::render::{header, is_mark, mark_above};
use crate::model::prow::{JobKind, schema};
use crate::syntax::yaml::{Document, Node};

const HELP: &str = "keep it with `jobgen import --update`, or discard it with `--force`, which keeps a copy";

impl Rendered {
    /// What writing the changes would lose, as errors.
    pub fn work_at_stake(&self) -> Result<Vec<Finding>> {
        if self.own_changes().all(|change| change.action == Action::Unchanged) {
            return Ok(Vec::new());
        }
        let work = self.known().and_then(|known| Guard { rendered: self, known }.work());
        work.context("cannot ask git for edits to the output; `--force` writes without asking")
    }

    /// For each file, the known rendering that it was edited from. That is the base of a three-way merge of the
    /// stored files with the new rendering. `None` if nothing is known.
    pub fn edited_from(&self) -> Result<Option<Vec<Arc<SourceFile>>>> {
        let (guard, owned) = (Guard { rendered: self, known: self.known()? }, &self.destination.owned);
        let new = Vec::from_iter(self.output.iter().flat_map(|output| &output.files).map(|it| it.file.clone()));
        let deleted = new.iter().filter(|it| file_at(owned, &it.path).is_none() && guard.known.is_deleted(&it.path));
        let base = |stored: &Arc<SourceFile>| {
            let path = &stored.path;
            if self.change_to(path).is_some_and(|change| change.action == Action::Unchanged) {
                return Ok(Some(stored.clone()));
            }
            let change = Change::new(path.clone(), Action::Update, Some(stored.clone()), file_at(&new, path).cloned());
            // A file that has held HEAD's rendering is not an earlier one: whatever looks so was reverted by hand.
            let is_same = |[old, new]: [Arc<SourceFile>; 2]| {
                guard.content(Some(&old)).differences(&guard.content(Some(&new)), &self.hints()).is_empty()
            };
            guard.nearest(stored, &change, false, !guard.known.beside_latest(path).into_iter().any(is_same))
        };
        let deleted = deleted
            .map(|file| guard.known.latest().find_map(|it| file_at(&it, &file.path).cloned()).unwrap_or(file.clone()));
        let files = owned.iter().map(base).filter_map(Result::transpose).chain(deleted.map(Ok));
        (!guard.known.is_blind()).then(|| files.collect()).transpose()
    }

    /// Makes a copy of a file that is about to be replaced, and says where.
    pub fn keep_copy(&self, file: &SourceFile, here: &Here) -> Result<PathBuf> {
        self.known()?.record.keep(file, here)
    }
}

struct Guard<'r> {
    rendered: &'r Rendered,
    known: Known<'r>,
}

impl Guard<'_> {
    fn work(&self) -> Result<Vec<Finding>> {
        let mut work = Vec::new();
        for change in self.rendered.own_changes().filter(|change| change.action != Action::Unchanged) {
            match &change.before {
                None if self.known.is_deleted(&change.path) => {
                    let message = "this file was deleted, and rendering would bring it back";
                    let help = "take its jobs out of the manifest with `jobgen import --update`, \
                                or write it again, released jobs as they were, with `--force`";
                    work.push(Finding::error(rules::STALE, Location::of_path(&change.path), message, help));
                }
                None => {}
                Some(stored) => {
                    // Each side of a merge conflict is judged as a file of its own.
                    let sides = damage::sides_of_conflict(&stored.text);
                    let is_conflict = sides[0] != sides[1] && Document::parse(stored.clone()).fault.is_some();
                    let sides =
                        if is_conflict { sides.map(|it| stored.edited(it)).into() } else { vec![stored.clone()] };
                    for side in &sides {
                        work.extend(self.work_in(side, change, is_conflict)?);
                    }
                }
            }
        }
        finding::sort(&mut work);
        Ok(work)
    }

    fn work_in(&self, stored: &Arc<SourceFile>, change: &Change, is_conflict: bool) -> Result<Vec<Finding>> {
        let document = Document::parse(stored.clone());
        if let Some(fault) = &document.fault {
            let message = format!("this is not YAML ({}), so what rendering would undo cannot be told", fault.message);
            let help = format!("{}; or write the file anew with `--force`, which keeps a copy", fault.help);
            return Ok(vec![Finding::error(rules::STALE, document.at(fault.offset), message, help)]);
        }
        let mut work = self.unread_text(&document, change);
        // That its jobs stay as they are is a condition of adopting a file.
        let base = if change.action == Action::Adopt {
            Some(stored.clone())
        } else {
            self.nearest(stored, change, is_conflict, true)?
        };
        if !base.as_ref().is_some_and(|base| Arc::ptr_eq(base, stored)) {
            work.extend(self.lost_edits(base.as_ref(), stored, change).into_iter().map(|edit| {
                let at = edit.items.new.as_ref().map_or_else(|| Location::of_line(stored, 1), |item| item.at.clone());
                let mut finding =
                    Finding::error(rules::STALE, at, format!("rendering would undo an edit: {edit}"), HELP);
                finding.job = Some(edit.item().name()).filter(|name| !name.is_empty()).map(Into::into);
                finding
            }));
            work.extend(base.iter().flat_map(|base| lost_marks(&Document::parse(base.clone()), &document)));
        }
        Ok(work)
    }

    fn content(&self, file: Option<&Arc<SourceFile>>) -> Content {
        Content::of(file, self.rendered.destination.layout.top())
    }

    /// How the new rendering differs from what it would be with the edits since `base`.
    fn lost_edits(&self, base: Option<&Arc<SourceFile>>, stored: &Arc<SourceFile>, change: &Change) -> Vec<Difference> {
        let [base, ours, theirs] = [base, Some(stored), change.after.as_ref()].map(|file| self.content(file));
        let merged = Versions { base: &base, ours: &ours, theirs: &theirs }.merged(&self.rendered.hints());
        let lost = merged.iter().map(|it| OldNew { old: it.versions.theirs, new: it.item.as_ref() });
        lost.filter_map(Difference::between).collect()
    }

    /// `stored` itself if it is a known rendering. With none known, the new rendering stands in.
    fn nearest(
        &self,
        stored: &Arc<SourceFile>,
        change: &Change,
        is_conflict: bool,
        may_be_old: bool,
    ) -> Result<Option<Arc<SourceFile>>> {
        let (content, hints) = (std::cell::LazyCell::new(|| self.content(Some(stored))), self.rendered.hints());
        let distance = |file: Option<&Arc<SourceFile>>| match file {
            Some(file) if file.text.lines().eq(stored.text.lines()) => 0,
            // Such a side holds changes from two renderings, so it is near to one that accounts for them all.
            _ if is_conflict => self.lost_edits(file, stored, change).len(),
            _ => {
                let known = self.content(file);
                let marks = known.documents.iter().flat_map(|it| lost_marks(it, &content.documents[0])).count();
                marks + known.differences(&content, &hints).iter().map(|it| it.fields.len().max(1)).sum::<usize>()
            }
        };
        let bumped_to = std::cell::LazyCell::new(|| {
            let latest = self.known.latest().filter_map(|it| file_at(&it, &stored.path).cloned());
            Vec::from_iter(latest.chain(change.after.clone()))
        });
        let mut best: Option<(usize, Option<Arc<SourceFile>>)> = None;
        let mut is_exact = |rendering: Rendering| {
            let file = file_at(&rendering, &stored.path);
            let far = distance(file);
            if best.as_ref().is_none_or(|(least, _)| far < *least) {
                best = Some((far, file.cloned()));
            }
            let bumps = || file.into_iter().flat_map(|file| bumped_to.iter().filter_map(|new| self.bumped(file, new)));
            far == 0 || bumps().any(|it| distance(Some(&it)) == 0)
        };
        if self.known.latest().any(&mut is_exact) || may_be_old && self.known.earlier()?.any(&mut is_exact) {
            return Ok(Some(stored.clone()));
        }
        Ok(best.map_or_else(|| change.after.clone(), |(_, file)| file))
    }

    /// A known rendering with the images of a later one, as a bump of manifest and output alike leaves it.
    fn bumped(&self, file: &Arc<SourceFile>, later: &Arc<SourceFile>) -> Option<Arc<SourceFile>> {
        let differences = self.content(Some(file)).differences(&self.content(Some(later)), &self.rendered.hints());
        let bumps = differences.iter().flat_map(|it| &it.fields).filter(|field| field.new_tag().is_some());
        let bumps: FxHashMap<&str, &str> =
            bumps.map(|field| (field.value.old.text(), field.value.new.text())).collect();
        (!bumps.is_empty())
            .then(|| file.edited(bumps.iter().fold(file.text.clone(), |it, (old, new)| it.replace(old, new))))
    }

    /// The comments, later documents and ignored keys that would go. Prow reads none, and no manifest renders one.
    fn unread_text(&self, stored: &Document, change: &Change) -> Vec<Finding> {
        let manifest = &self.rendered.manifest;
        let after = change.after.iter().cloned().map(Document::parse);
        let mut kept: FxHashSet<String> = after.flat_map(|it| unread(&it)).map(|(_, at)| gist(&at)).collect();
        kept.extend(header::lines(&manifest.name).into_iter().chain([header::CLOUD_INIT.to_owned()]));
        let mut lost = unread(stored);
        lost.retain(|(_, at)| !kept.contains(&gist(at)) && !is_mark(at.text()));
        // Where the layout is kept, a comment that was there before goes with the job or the value that it is about.
        if manifest.keeps_layout() && !lost.is_empty() {
            let earlier = self.known.as_last_saved(&change.path);
            lost.retain(|(_, at)| earlier.iter().all(|file| !file.text.contains(&gist(at))));
        }
        let help = match change.action {
            Action::Adopt => {
                "write `layout = \"keep\"` in the manifest, or discard it with `--force`, which keeps a copy"
            }
            _ => HELP,
        };
        let finding = |(what, at)| Finding::error(rules::STALE, at, format!("rendering would drop this {what}"), help);
        lost.into_iter().map(finding).collect()
    }
}

fn unread(document: &Document) -> Vec<(&'static str, Location)> {
    let keys = document.root().entries().filter(|entry| schema::is_unread(*entry)).map(|it| ("key", it.key_location()));
    let later = document.ignored_from.map(|start| Location::new(&document.file, start..document.file.text.len()));
    document.comments().map(|at| ("comment", at)).chain(keys).chain(later.map(|at| ("second document", at))).collect()
}

/// The same whichever line ends git checks the file out with.
fn gist(at: &Location) -> String {
    at.text().trim_end().replace("\r\n", "\n")
}

/// The released jobs of `known` that `stored` has without their mark, and that would so take master's settings.
fn lost_marks(known: &Document, stored: &Document) -> Vec<Finding> {
    fn identity((kind, list, job): (JobKind, Node, Node)) -> (JobKind, [String; 3]) {
        let branches = Vec::from_iter(job.get("branches").texts()).join("|");
        (kind, [list.key(), job.get("name").text(), &branches].map(str::to_owned))
    }
    let marks: FxHashMap<_, _> = JobKind::jobs_in_either(known.root())
        .filter_map(|it| mark_above(it.2).map(|(_, mark)| (identity(it), mark)))
        .collect();
    let lost = |it: (JobKind, Node, Node)| {
        let mark = marks.get(&identity(it)).filter(|_| mark_above(it.2).is_none())?;
        let help = format!("put `# {mark}` back above it, or let it follow the manifest with `--force`");
        let mut finding = Finding::error(rules::STALE, it.2.get("name"), "this released job has lost its mark", help);
        finding.about(it.2.get("name").text());
        Some(finding)
    };
    JobKind::jobs_in_either(stored.root()).filter_map(lost).collect()
}

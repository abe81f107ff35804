//! Jobs of a released branch stay as they were first rendered.
//!
//! The output itself is their record, so the autobumper keeps their images current and no second
//! copy can drift. A comment above each job says which cell it came from.

use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::boards::OwnBoards;

use crate::base::finding::Finding;
use crate::base::source::{Location, SourceFile};
use crate::generate::manifest::{Cell, Fallible, Plan, Planned, Subject, rules};
use crate::model::prow::JobKind;
use crate::model::testgrid::annotation::DASHBOARDS;
use crate::syntax::yaml::{Document, Node, Value};

const MARK: &str = "released: ";

#[derive(Serialize, Deserialize)]
struct Record {
    /// The released axis.
    axis: String,
    family: String,
    cell: serde_json::Map<String, serde_json::Value>,
    /// Its boards, where some are the manifest's own and so are not in its annotation.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    dashboards: String,
}

pub struct Kept {
    pub job: Value,
    pub file: PathBuf,
    pub repo: String,
}

pub fn mark(job: &Planned, axis: &str, value: &Value, boards: &OwnBoards) -> String {
    let cell = &job.subject.cell;
    let has_own_boards = !boards.take_tabs(&mut value.clone()).is_empty();
    let record = Record {
        axis: axis.to_owned(),
        family: cell.family.to_string(),
        cell: cell.values.iter().map(|(axis, value)| (axis.to_string(), (&**value).into())).collect(),
        dashboards: if has_own_boards {
            value.get("annotations").get(DASHBOARDS).text().to_owned()
        } else {
            String::new()
        },
    };
    format!("{MARK}{}", serde_json::to_string(&record).unwrap_or_default())
}

fn record_in(comment: &str) -> Option<Record> {
    serde_json::from_str(comment.trim_start_matches([' ', '#']).strip_prefix(MARK)?).ok()
}

pub fn is_mark(comment: &str) -> bool {
    record_in(comment).is_some()
}

/// The line and text of the comment that marks a job as released. Other comments may stand between the two.
pub fn mark_above<'d>(job: Node<'d>) -> Option<(usize, &'d str)> {
    let file = &job.document().file;
    let above = (1..file.line_of(job.extent().start)).rev().map(|line| (line, file.line(line).trim()));
    let mut comments = above.take_while(|(_, text)| text.is_empty() || text.starts_with('#') || *text == "-");
    comments.find(|(_, text)| is_mark(text)).map(|(line, text)| (line, text.trim_start_matches([' ', '#'])))
}

/// A released axis, and one of its values.
type Release = (String, String);

impl Record {
    fn release(&self) -> Release {
        (self.axis.clone(), self.cell.get(&self.axis).and_then(|it| it.as_str()).unwrap_or_default().to_owned())
    }

    fn respell(&mut self, (axis, value): &Release) {
        let respelt =
            |(key, old): (String, _)| if key == self.axis { (axis.clone(), (&**value).into()) } else { (key, old) };
        self.cell = std::mem::take(&mut self.cell).into_iter().map(respelt).collect();
        self.axis.clone_from(axis);
    }
}

fn release_of(job: &Planned) -> Option<Release> {
    let axis = job.released_by.as_ref()?;
    Some((axis.to_string(), job.subject.cell.value(axis)?.to_owned()))
}

/// A file that holds released jobs, unless they cannot be read from it.
fn parse(file: &Arc<SourceFile>) -> Fallible<Document> {
    let document = Document::parse(file.clone());
    let conflict = file.text.lines().position(|line| line.starts_with("<<<<<<< "));
    let fault = conflict.map(|index| index + 1).or(document.fault.as_ref().map(|it| file.line_of(it.offset)));
    let Some(line) = fault else { return Ok(document) };
    let cause = if conflict.is_some() { "has a merge conflict" } else { "is not valid YAML" };
    let help = "mend it, or take one version whole with `git checkout HEAD -- FILE`, and render again; \
                `--refresh` gives its released jobs the manifest's present settings instead";
    let message = format!("this file {cause}, and is the only record of its released jobs");
    Err(Box::new(Finding::error(rules::OUTPUT_PATH, Location::of_line(file, line), message, help)))
}

/// For each recorded release that the manifest now spells another way, that spelling. A version is known by its
/// digits, and any other value by its letters or by the name of one of its jobs.
fn respellings<'r>(
    plan: &Plan,
    records: impl Iterator<Item = (&'r Record, &'r str)> + Clone,
) -> FxHashMap<Release, Release> {
    let only = |value: &str, test: fn(&char) -> bool| value.to_lowercase().chars().filter(test).collect::<String>();
    let recorded: FxHashSet<Release> = records.clone().map(|(record, _)| record.release()).collect();
    let planned: Vec<_> = plan.jobs.iter().filter_map(|job| Some((release_of(job)?, &*job.subject.name))).collect();
    let (known, fresh): (Vec<_>, Vec<_>) = planned.iter().partition(|(release, _)| recorded.contains(release));
    let known: FxHashSet<&Release> = known.into_iter().map(|(release, _)| release).collect();
    let mut found = FxHashMap::default();
    for (old, name) in records.map(|(record, name)| (record.release(), name)).filter(|(it, _)| !known.contains(it)) {
        let is_same = |(new, planned_name): &&&(Release, &str)| match [&old.1, &new.1]
            .map(|value| only(value, char::is_ascii_digit))
        {
            [old, new] if !old.is_empty() && !new.is_empty() => old == new,
            _ => {
                *planned_name == name
                    || only(&old.1, char::is_ascii_alphabetic) == only(&new.1, char::is_ascii_alphabetic)
            }
        };
        if !found.contains_key(&old)
            && let Some((new, _)) = fresh.iter().find(is_same)
        {
            found.insert(old.clone(), new.clone());
        }
    }
    found
}

/// For each release that was rendered before, puts its recorded jobs in place of its planned ones.
/// The result has an entry for each job of the plan.
pub fn keep(plan: &mut Plan, sources: &[Vec<Arc<SourceFile>>]) -> Fallible<Vec<Option<Kept>>> {
    let moving: FxHashSet<&str> =
        plan.jobs.iter().filter(|job| job.released_by.is_none()).map(|job| job.subject.name.as_str()).collect();
    let (mut recorded, mut releases) = (Vec::new(), FxHashMap::default());
    for (source, files) in sources.iter().enumerate() {
        let documents =
            files.iter().filter(|file| file.text.contains(MARK)).map(parse).collect::<Fallible<Vec<_>>>()?;
        let jobs = documents.iter().flat_map(|document| JobKind::jobs_in_either(document.root()));
        let jobs: Vec<_> = jobs.filter_map(|it| Some((record_in(mark_above(it.2)?.1)?, it))).collect();
        let respelt = respellings(plan, jobs.iter().map(|(record, (.., node))| (record, node.get("name").text())));
        for (mut record, (kind, list, node)) in jobs {
            if let Some(release) = respelt.get(&record.release()) {
                record.respell(release);
            }
            if *releases.entry(record.release()).or_insert(source) != source {
                continue;
            }
            let values =
                record.cell.iter().map(|(axis, it)| (axis.as_str().into(), it.as_str().unwrap_or_default().into()));
            let cell = Arc::new(Cell { family: record.family.into(), values: values.collect() });
            let (name, mut job) = (node.get("name").text(), Value::from(node));
            if !record.dashboards.is_empty() {
                *job.slot("annotations").slot(DASHBOARDS) = record.dashboards.into();
            }
            let repo = if list.key().eq_ignore_ascii_case(kind.section()) { "" } else { list.key() }.to_owned();
            let kept = Kept { job, file: node.document().path().to_owned(), repo };
            let subject = Subject { kind, cell, name: name.to_owned(), mixins: Vec::new() };
            recorded.extend(
                plan.planner.released(subject, &record.axis, moving.contains(name))?.map(|job| (job, Some(kept))),
            );
        }
    }
    let is_recorded = |job: &Planned| release_of(job).is_some_and(|release| releases.contains_key(&release));
    // Released jobs come last in a file, so that their order does not depend on master's.
    let (released, rest): (Vec<_>, Vec<_>) = plan
        .jobs
        .drain(..)
        .filter(|job| !is_recorded(job))
        .map(|job| (job, None))
        .partition(|(job, _)| job.released_by.is_some());
    let kept;
    (plan.jobs, kept) = rest.into_iter().chain(recorded).chain(released).unzip();
    Ok(kept)
}

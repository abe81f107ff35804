//! `[[promotion]]`, the record of each generated job's moves, and `[[freeze]]`.

use jiff::civil::Date;
use rustc_hash::FxHashMap;

use super::reading::{Fallible, date, fault, rules};
use crate::base::source::Location;
use crate::settings::{Freeze, Stage, Track};
use crate::syntax::yaml::Value;

pub const RETIRED: &str = "retired";

#[derive(Clone, Debug)]
pub struct Entry {
    pub job: String,
    /// `None` is `retired`: the job was removed, and its name is free again.
    pub to: Option<Stage>,
    pub date: Date,
    /// Empty only in an imported entry.
    pub link: String,
    pub is_imported: bool,
    pub job_at: Location,
    pub to_at: Location,
    pub date_at: Location,
}

/// How an entry fails to follow from the one before it.
pub enum Disorder {
    Earlier,
    SameStage,
    LateImport,
}

impl Entry {
    pub fn stage_name(&self) -> &'static str {
        self.to.map_or(RETIRED, Stage::name)
    }

    pub fn disorder_after(&self, previous: &Self) -> Option<Disorder> {
        let faults = [
            (self.date < previous.date, Disorder::Earlier),
            (self.to == previous.to, Disorder::SameStage),
            (self.is_imported, Disorder::LateImport),
        ];
        faults.into_iter().find_map(|(holds, disorder)| holds.then_some(disorder))
    }

    /// Whether both say the same, wherever they are written.
    pub fn is_same(&self, other: &Self) -> bool {
        (&self.job, self.to, self.date, &self.link, self.is_imported)
            == (&other.job, other.to, other.date, &other.link, other.is_imported)
    }
}

pub struct Ledger {
    /// In the order written.
    pub entries: Vec<Entry>,
    by_job: FxHashMap<String, Vec<usize>>,
}

impl Ledger {
    pub fn new(entries: Vec<Entry>) -> Self {
        let mut by_job = FxHashMap::<_, Vec<_>>::default();
        entries.iter().enumerate().for_each(|(index, entry)| by_job.entry(entry.job.clone()).or_default().push(index));
        Self { entries, by_job }
    }

    /// The entries under any of a job's names, in the order written.
    pub fn under<'n>(&self, names: impl IntoIterator<Item = &'n str>) -> Vec<&Entry> {
        let mut indexes: Vec<usize> =
            names.into_iter().filter_map(|name| self.by_job.get(name)).flatten().copied().collect();
        indexes.sort_unstable();
        indexes.dedup();
        indexes.into_iter().map(|index| &self.entries[index]).collect()
    }

    /// The moves of the job that bears these names now: on its own ladder, since the last retirement.
    pub fn moves<'n>(&self, track: Track, names: impl IntoIterator<Item = &'n str>) -> Vec<&Entry> {
        let entries = self.under(names);
        let current = entries.rsplit(|entry| entry.to.is_none()).next().unwrap_or_default();
        current.iter().copied().filter(|entry| entry.to.is_some_and(|stage| stage.track() == track)).collect()
    }
}

pub(super) fn freeze(entry: &Value) -> Fallible<Freeze> {
    let (from, until) = (date(entry.get("from"))?, date(entry.get("until"))?);
    if until < from {
        return Err(fault(
            rules::SCHEMA,
            entry.get("until"),
            "this freeze ends before it starts",
            "make `until` its last day",
        ));
    }
    Ok(Freeze { from, until })
}

pub(super) fn entry(entry: &Value) -> Fallible<Entry> {
    let is_imported = entry.get("imported").is_true();
    if entry.get("link").is_null() && !is_imported {
        return Err(fault(
            rules::SCHEMA,
            entry,
            "`promotion` lacks `link`",
            "give the URL of the pull request or decision",
        ));
    }
    Ok(Entry {
        job: entry.get("job").text().to_owned(),
        to: Stage::named(entry.get("to").text()),
        date: date(entry.get("date"))?,
        link: entry.get("link").text().to_owned(),
        is_imported,
        job_at: Location::from(entry.get("job")),
        to_at: Location::from(entry.get("to")),
        date_at: Location::from(entry.get("date")),
    })
}

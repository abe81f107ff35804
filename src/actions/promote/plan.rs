//! Works out the ledger entries that a move needs.

use std::sync::Arc;

use anyhow::{Result, bail};
use jiff::civil::Date;

use super::{Direction, Order};
use crate::base::source::SourceFile;
use crate::base::words::{quoted, suggest};
use crate::generate::manifest::{Entry, RETIRED};
use crate::generate::render::Generated;
use crate::output::Rendered;
use crate::promotion::{Clock, Objection, Standing, Step};
use crate::settings::Stage;
use crate::syntax::edit::toml;
use crate::syntax::yaml::{Data, Value};
use crate::tree::View;

pub struct Plan {
    pub entries: Vec<NewEntry>,
    pub purpose: Purpose,
}

pub struct NewEntry {
    /// `None` retires the job.
    pub to: Option<Stage>,
    pub date: Date,
}

impl NewEntry {
    pub fn table(&self, order: &Order) -> Value {
        let (to, date) =
            (self.to.map_or(RETIRED, Stage::name).into(), Data::Number(self.date.to_string().into()).into());
        Value::map([("job", (*order.job).into()), ("to", to), ("date", date), ("link", (*order.link).into())])
    }
}

impl Plan {
    /// The manifest with the new entries, and every other byte as it is.
    pub fn entered_in(&self, manifest: &Arc<SourceFile>, order: &Order) -> Result<Arc<SourceFile>> {
        Ok(toml::appended(manifest, "promotion", self.entries.iter().map(|entry| entry.table(order)).collect())?)
    }
}

#[derive(Clone, Copy)]
pub enum Purpose {
    Promotion {
        from: Stage,
        since: Date,
        to: Stage,
        is_by_path: bool,
    },
    /// Nothing says when the job was created, so its first entry starts the clock and it stays where it is.
    Start {
        stage: Stage,
        eligible_on: Date,
    },
    Demotion {
        from: Stage,
        to: Stage,
    },
    Retirement {
        is_still_rendered: bool,
    },
}

/// The inner error says why the move makes no sense.
pub fn make(order: &Order, view: &View, rendered: &Rendered) -> Result<Result<Plan, String>> {
    let (name, ledger) = (order.job.as_str(), &rendered.manifest.ledger);
    // Of a presubmit's variants, the one on the ladder.
    let job = rendered.jobs().iter().filter(|job| job.name() == name).max_by_key(|job| job.stage.is_some());
    let last = ledger.under(job.map_or(vec![name], |job| job.names().collect())).pop();
    // A step down is never refused, so it takes the last entry's date if that is later.
    let down = |to, purpose| Plan {
        entries: vec![NewEntry { to, date: last.map_or(order.today, |last| last.date.max(order.today)) }],
        purpose,
    };
    if order.direction == Direction::Retire && (job.is_some() || last.is_some()) {
        return Ok(match last.and_then(|last| last.to) {
            Some(_) => Ok(down(None, Purpose::Retirement { is_still_rendered: job.is_some() })),
            None => Err("it has no open ledger to end".to_owned()),
        });
    }
    let Some(job) = job else { bail!(unknown(name, rendered, last.is_some())) };
    let Some(from) = job.stage else { return Ok(Err("no ladder governs it; set its triggers directly".to_owned())) };
    let namesakes = view.jobs().iter().filter(|job| job.name == name);
    let mut standings = namesakes.flat_map(|job| Standing::all(view, job, &view.snapshot.settings));
    let standing = standings.find(|it| it.ledger.is_some_and(|ledger| ledger.job.stage.is_some()));
    Ok(match order.direction {
        Direction::Up(to) => target(from, to.or(from.next()), true).and_then(|to| {
            if let Some(last) = last.filter(|last| last.date > order.today) {
                return Err(format!("its last entry is dated {0}; make this move on or after {0}", last.date));
            }
            let standing = standing.ok_or("Prow would not read the file that it is rendered to")?;
            Ok(up(standing, from, to, last, order.today))
        }),
        Direction::Down(to) => {
            target(from, to.or(from.previous()), false).map(|to| down(Some(to), Purpose::Demotion { from, to }))
        }
        Direction::Retire => Err("it has no open ledger to end".to_owned()),
    })
}

fn unknown(name: &str, rendered: &Rendered, has_ledger: bool) -> String {
    if let Some(job) = rendered.jobs().iter().find(|job| job.names().any(|former| former == name)) {
        format!("`{name}` has been renamed; did you mean `{}`?", job.name())
    } else if has_ledger {
        format!("the manifest no longer has the job `{name}`; `jobgen demote --to retired` ends its ledger")
    } else {
        format!("the manifest has no job `{name}`; {}", suggest(name, rendered.jobs().iter().map(Generated::name)))
    }
}

pub fn target(from: Stage, to: Option<Stage>, is_up: bool) -> Result<Stage, String> {
    let (end, side) = if is_up { ("top", "above") } else { ("bottom", "below") };
    match to {
        None => Err(format!("it is {from}, at the {end} of its ladder")),
        Some(to) if to.track() != from.track() => {
            Err(format!("the stages of a {} are {}", from.track(), quoted(from.track().stages())))
        }
        Some(to) if to == from || (to > from) != is_up => Err(format!("it is {from}, and {to} is not {side} that")),
        Some(to) => Ok(to),
    }
}

/// A job without an open ledger first gets the entry of its creation, dated from git.
fn up(standing: Standing, from: Stage, to: Stage, last: Option<&Entry>, today: Date) -> Plan {
    let (is_open, recorded) = (last.is_some_and(|last| last.to.is_some()), last.map(|last| last.date));
    let merged = Clock::read(&[standing], recorded, today).iter().find_map(Clock::proven);
    let is_dated = is_open || merged.is_some();
    let since = merged.max(recorded).filter(|_| is_dated).unwrap_or(today);
    let creation = (!is_open).then_some(NewEntry { to: Some(from), date: since }).into_iter();
    match (Step { from: Some(from), since: Some(since), ..Step::of(standing, to, today) }).pace() {
        Some(Objection::TooSoon { eligible_on, .. }) if !is_dated => {
            Plan { entries: creation.collect(), purpose: Purpose::Start { stage: from, eligible_on } }
        }
        _ => Plan {
            entries: creation.chain([NewEntry { to: Some(to), date: today }]).collect(),
            purpose: Purpose::Promotion { from, since, to, is_by_path: standing.is_by_path() },
        },
    }
}

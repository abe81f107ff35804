//! Moves that were made by editing a generated file, and that `import --update` records.

use std::sync::Arc;

use anyhow::anyhow;
use jiff::civil::Date;

use super::plan::{self, NewEntry};
use super::run::judge;
use super::{Direction, Order};
use crate::base::finding::{Finding, Refusable};
use crate::base::source::SourceFile;
use crate::compare::{Item, OldNew, Part};
use crate::generate::manifest::rules;
use crate::generate::render::{Generated, stage};
use crate::lint::Family;
use crate::model::stage::is_governed;
use crate::output::Rendered;
use crate::settings::{Ladder, Stage};
use crate::tree::{Search, Snapshot, View};

pub struct Move<'a> {
    /// `None` for a new job.
    old: Option<&'a Generated>,
    new: &'a Item,
    stages: OldNew<Stage>,
}

impl<'a> Move<'a> {
    /// The move, if `new` reads as another stage than the rendered job does, or than a new one starts at.
    pub fn of(old: Option<(&'a Generated, &Item)>, new: &'a Item, ladder: &Ladder) -> Option<Self> {
        let Part::Job(kind) = new.part else { return None };
        let first = kind.track()?.stages()[0];
        let read = |job: &Item| stage::read(&job.value, first, ladder);
        let stages = OldNew { old: old.map_or(Some(first), |(job, _)| job.stage)?, new: read(new) };
        let is_edit = old.is_none_or(|(job, rendered)| job.canary.is_none() && read(rendered) != stages.new);
        let counts = is_edit && is_governed(&new.value, first.track(), new.value.get("repo").text(), ladder);
        (counts && stages.differs()).then_some(Self { old: old.map(|(job, _)| job), new, stages })
    }

    /// The edited job with what else its new stage brings, such as a board.
    pub fn job(&self, ladder: &Ladder) -> Item {
        let (mut job, tab_by_hand) = (self.new.clone(), self.old.is_some_and(|job| job.tab_by_hand));
        stage::apply(&mut job.value, self.stages.new, ladder, tab_by_hand, &Default::default());
        job
    }

    pub fn refusal(&self) -> Finding {
        let OldNew { old, new } = self.stages;
        let message = match self.old {
            Some(_) => format!("this edit moves the job from `{old}` to `{new}`, which the ledger must record"),
            None => format!("this job starts as `{new}`, which the ledger must record"),
        };
        let help = "run `jobgen import --update --link URL`, with the URL of the decision; \
                    it holds the move to the same rules as `jobgen promote`";
        let mut finding = Finding::error(rules::NO_EFFECT, self.new.at.clone(), message, help);
        finding.about(self.new.name());
        finding
    }
}

/// The manifest with the moves in its ledger.
pub fn entered(moves: &[Move], before: &Snapshot, link: &str, today: Date) -> anyhow::Result<Arc<SourceFile>> {
    let (view, rendered): (_, &Rendered) = (View::mended(before), &before.manifests[0]);
    let mut entries = Vec::new();
    for Move { old, new, stages } in moves {
        let to = Some(stages.new);
        let direction = if stages.new > stages.old { Direction::Up(to) } else { Direction::Down(to) };
        let (job, link) = (old.map_or(new.name(), Generated::name).to_owned(), link.to_owned());
        let order =
            Order { targets: Vec::new(), search: Search::default(), job, direction, link, today, evidence: None };
        let mut planned = match old {
            Some(_) => {
                plan::make(&order, &view, rendered)?
                    .map_err(|why| anyhow!("cannot move `{}`: {why}", order.job))?
                    .entries
            }
            None => Vec::new(),
        };
        // Where the plan only starts the clock, the move is entered all the same, and then refused as too soon.
        planned.extend(planned.last().is_none_or(|last| last.to != to).then_some(NewEntry { to, date: today }));
        entries.extend(planned.iter().map(|entry| entry.table(&order)));
    }
    Ok(crate::syntax::edit::toml::appended(&rendered.manifest.file, "promotion", entries)?)
}

/// Refuses the moves if one is a step up that `promote` would refuse.
pub fn vet(moves: &[Move], before: &Snapshot, after: &Snapshot, today: Date) -> Refusable<()> {
    let mut findings = judge(today, None, &View::mended(before), after)?.findings;
    let is_up = |job: &str| moves.iter().any(|it| it.new.name() == job && it.stages.new > it.stages.old);
    findings.retain(|it| it.is_error() && Family::of(it.rule) == Family::Promotion && it.job_name().is_some_and(is_up));
    Ok(if findings.is_empty() { Ok(()) } else { Err(findings) })
}

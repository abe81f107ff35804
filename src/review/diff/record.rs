//! What is on record about a move: the time in the previous stage, the ledger's link, and waivers.

use jiff::civil::Date;

use super::jobs::JobComparer;
use super::model::{JobChange, OldNew, Stay};
use crate::generate::manifest::{Reach, Waiver};
use crate::lint::{self, Family, Waiving};
use crate::model::prow::Job;
use crate::promotion::Clock;
use crate::promotion::history::Since;
use crate::tree::Comparison;

/// Fills in what ledgers say of each job that changes its stage, and what git says of one that moves a gate.
/// If the change `is_past`, a stay ends when git shows the move, and otherwise today.
pub fn consult<'j, 't>(
    comparer: &JobComparer<'t>,
    jobs: impl Iterator<Item = (&'j mut JobChange, OldNew<Option<&'t Job<'t>>>)>,
    is_past: bool,
    today: Date,
) {
    let (mut undated, mut standings, mut arrivals) = (Vec::new(), Vec::new(), Vec::new());
    for (job, pair) in jobs.filter(|(job, _)| job.stage.differs()) {
        let ledgers = comparer.change.new.snapshot.manifests.iter().map(|it| &it.manifest.ledger);
        let names = [pair.old, pair.new].into_iter().flatten().map(|job| job.name);
        let last = ledgers.flat_map(|ledger| ledger.under(names.clone())).last();
        let added = last.filter(|entry| entry.to == job.stage.new && comparer.change.adds_entry(entry));
        job.link = added.map(|entry| entry.link.clone()).filter(|link| !link.is_empty());
        let OldNew { old: Some(old), new } = comparer.standings(pair) else { continue };
        job.stay =
            Clock::recorded(old).recorded.map(|since| stay(since, added.map_or(today, |entry| entry.date), true));
        if job.stay.is_none() && job.moves_a_gate() && old.view.snapshot.state.commit.is_some() {
            let new = new.filter(|_| is_past);
            undated.push((job, new.is_some()));
            standings.push(old);
            arrivals.extend(new);
        }
    }
    let mut ends = Clock::read(&arrivals, None, today).into_iter();
    for ((job, has_end), clock) in undated.into_iter().zip(Clock::read(&standings, None, today)) {
        let until = has_end.then(|| ends.next()?.proven()).flatten().unwrap_or(today);
        job.stay = clock.proven().map(|date| stay(date, until, matches!(clock.merged, Some(Since::Exactly(_)))));
    }
}

fn stay(since: Date, until: Date, exact: bool) -> Stay {
    Stay { since, days: (until - since).get_days().max(0), exact }
}

/// Those that excuse a move, or many jobs from the release criteria.
pub fn added_waivers(change: &Comparison) -> Vec<Waiver> {
    let mut waivers = change.new.waivers();
    waivers.retain(|waiver| {
        let is_blanket = waiver.reach == Reach::Manifest && waiver.only_job().is_none();
        lint::rule(&waiver.rule).is_some_and(|rule| {
            rule.waiving == Waiving::PerMove || is_blanket && Family::of(rule.name) == Family::Promotion
        })
    });
    if !waivers.is_empty() {
        waivers.retain(change.adds_waiver());
    }
    waivers
}

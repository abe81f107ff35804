//! What is on record about a move: the time in the previous stage, links, and waivers.

use std::cell::LazyCell;

use jiff::civil::Date;

use super::jobs::JobComparer;
use super::model::{JobChange, OldNew, Stay};
use crate::generate::manifest::{Reach, Waiver};
use crate::lint::{self, Family, Waiving};
use crate::model::prow::Job;
use crate::promotion::Clock;
use crate::promotion::history::{self, Since};
use crate::promotion::links::Links;
use crate::settings::utc_date;
use crate::tree::{Commit, Comparison};

/// Fills in each job's links, what ledgers say of one that changes its stage, and what git says of one that moves a gate.
/// If the change `is_past`, a stay ends when git shows the move, and otherwise today.
pub fn consult<'j, 't>(
    comparer: &JobComparer<'t>,
    jobs: impl Iterator<Item = (&'j mut JobChange, OldNew<Option<&'t Job<'t>>>)>,
    is_past: bool,
    today: Date,
) {
    let (mut undated, mut standings, mut arrivals) = (Vec::new(), Vec::new(), Vec::new());
    let links = comparer.change.views().map(|view| LazyCell::new(move || Links::of(view)));
    for (job, pair) in jobs {
        let both = comparer.standings(pair);
        let shown = both.new.map(|it| links.new.of_job(it)).or_else(|| Some(links.old.of_job(both.old?)));
        job.links = shown.unwrap_or_default();
        if !job.stage.differs() {
            continue;
        }
        let ledgers = comparer.change.new.snapshot.manifests.iter().map(|it| &it.manifest.ledger);
        let names = [pair.old, pair.new].into_iter().flatten().map(|job| job.name);
        let last = ledgers.flat_map(|ledger| ledger.under(names.clone())).last();
        let added = last.filter(|entry| entry.to == job.stage.new && comparer.change.adds_entry(entry));
        job.link = added.map(|entry| entry.link.clone()).filter(|link| !link.is_empty());
        let OldNew { old: Some(old), new } = both else { continue };
        job.stay =
            Clock::recorded(old).recorded.map(|since| stay(since, added.map_or(today, |entry| entry.date), true));
        if job.stay.is_none() && job.moves_a_gate() && job.part.is_none() && old.view.snapshot.state.commit.is_some() {
            undated.push((job, new.is_some()));
            standings.push(old);
            arrivals.extend(new.filter(|_| is_past));
        }
    }
    let new = comparer.change.new.snapshot;
    let head = LazyCell::new(|| new.state.commit.clone().or_else(|| Commit::head(new.files.layout.top()).ok()?));
    // Nothing that a revision holds happened after it was merged.
    let latest = new.state.commit.as_ref().filter(|_| !undated.is_empty());
    let latest = latest.and_then(|head| head.repository.time_of(&head.id)).map_or(today, utc_date);
    let mut arrivals = Clock::read(&arrivals, None, today).into_iter();
    for (((job, stays), clock), old) in undated.into_iter().zip(Clock::read(&standings, None, today)).zip(standings) {
        let until = match (is_past, stays) {
            (false, _) => None,
            (true, false) => head.as_ref().and_then(|head| history::removed_on(head, old.job)),
            (true, true) => arrivals.next().and_then(|arrival| {
                job.links.extend(arrival.pull_request.and_then(|number| links.new.pull_request(number)));
                arrival.proven()
            }),
        };
        let is_exact = matches!(clock.merged, Some(Since::Exactly(_)));
        job.stay = clock.proven().map(|date| stay(date, until.unwrap_or(latest), is_exact));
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

//! Finds the moves to judge: each that a ledger records, and each that a change makes.

use jiff::civil::Date;

use super::lineage::{Doubt, Lineage};
use super::{Clock, Standing, evidence};
use crate::base::source::Location;
use crate::generate::manifest::Entry;
use crate::model::prow::{Job, Triggers};
use crate::settings::{Settings, Stage, Track};
use crate::syntax::yaml::FaultKind;
use crate::tree::{Comparison, View};

/// One job's way to a stage. A ledger entry, a change, or both tell of it.
pub struct Move<'a> {
    pub standing: Standing<'a>,
    pub to: Stage,
    pub entry: Option<&'a Entry>,
    /// The entry before that one.
    pub previous: Option<&'a Entry>,
    /// Whether the job still stands there.
    pub is_latest: bool,
    pub arrival: Option<Arrival<'a>>,
    /// For a stage that the change lets the job keep or inherit.
    pub doubt: Option<Doubt<'a>>,
}

/// A move up as the change at hand makes it, however many ledger entries it takes.
pub struct Arrival<'a> {
    pub change: &'a Comparison<'a>,
    pub on: Date,
    /// The job before the change, or the one that it inherits from.
    pub old: Option<Standing<'a>>,
    /// Of `old`.
    pub clock: Clock,
    /// Its runs, where they were asked for.
    pub runs: Option<evidence::Report>,
}

impl<'a> Move<'a> {
    /// Each job's moves, oldest first.
    pub fn all(
        view: &'a View<'a>,
        settings: &'a Settings,
        change: Option<&'a Comparison<'a>>,
        today: Date,
    ) -> Vec<Self> {
        let mut moves = Self::undated(view, settings, change, today);
        read_clocks(&mut moves, today);
        moves
    }

    /// A move that nothing makes yet, for asking what would be wanted of the job there.
    pub fn prospect(standing: Standing<'a>, to: Stage) -> Self {
        Self { standing, to, entry: None, previous: None, is_latest: true, arrival: None, doubt: None }
    }

    pub fn is_prospect(&self) -> bool {
        self.entry.is_none() && self.arrival.is_none() && self.doubt.is_none()
    }

    /// Whether a change may move any job or tab up. This reads no history.
    pub fn any_in(change: &'a Comparison<'a>, today: Date) -> bool {
        let mut settings = [&change.settings, &change.new.snapshot.settings].into_iter();
        !change.has_same_boards()
            || settings.any(|settings| {
                Self::undated(change.new, settings, Some(change), today).iter().any(|it| it.arrival.is_some())
            })
    }

    fn undated(
        view: &'a View<'a>,
        settings: &'a Settings,
        change: Option<&'a Comparison<'a>>,
        today: Date,
    ) -> Vec<Self> {
        let (mut moves, lineage) = (Vec::new(), change.map(|change| Lineage::new(change, settings)));
        let for_releases = |job| {
            let standings = change
                .into_iter()
                .flat_map(|change| &change.releases)
                .map(move |ladder| Standing::on(view, job, ladder, None));
            standings.flat_map(Standing::on_each_track).filter(|it| it.stage().is_some_and(Stage::is_tracked))
        };
        let is_untouched = change.map(Comparison::is_untouched);
        let may_move =
            |job: &&Job| view.generator(job.id).is_some() || is_untouched.as_ref().is_some_and(|it| !it(job));
        let jobs = view.jobs().iter().filter(may_move);
        for standing in jobs.flat_map(|job| Standing::all(view, job, settings).chain(for_releases(job))) {
            let Some(to) = standing.stage() else { continue };
            let blank = || Self::prospect(standing, to);
            let (entries, first) = (standing.entries(), moves.len());
            moves.extend(entries.iter().enumerate().filter_map(|(index, entry)| {
                let (previous, is_latest) = (entries[..index].last().copied(), index + 1 == entries.len());
                Some(Self { to: entry.to?, entry: Some(entry), previous, is_latest, ..blank() })
            }));
            let Some((change, lineage)) = change.zip(lineage.as_ref()).filter(|_| to > to.first()) else { continue };
            let makes_it = |last: &&mut Self| last.to == to && last.entry.is_some_and(|it| change.adds_entry(it));
            match (Arrival::of(standing, to, change, lineage, today), moves[first..].last_mut().filter(makes_it)) {
                (Ok(arrival), Some(last)) => last.arrival = Some(arrival),
                (Ok(arrival), None) => moves.push(Self { arrival: Some(arrival), ..blank() }),
                (Err(doubt), _) => moves.extend(doubt.map(|doubt| Self { doubt: Some(doubt), ..blank() })),
            }
        }
        moves
    }

    /// Whether the change at hand moves the job up a ladder of master.
    pub fn is_promotion(&self) -> bool {
        self.arrival.is_some() && self.standing.ladder.forked_from.is_none()
    }

    /// The day that a waiver knows it by.
    pub fn date(&self) -> Option<Date> {
        self.entry.map(|entry| entry.date).or(self.arrival.as_ref().map(|arrival| arrival.on))
    }

    /// The job's name, then its former ones.
    pub fn names(&self) -> impl Iterator<Item = &'a str> + Clone {
        let Standing { view, job, .. } = self.standing;
        let old = self.arrival.as_ref().and_then(|arrival| arrival.old).map(|old| old.job.name);
        std::iter::once(job.name).chain(view.former_names(job.id).iter().map(String::as_str)).chain(old)
    }

    /// The line that makes the move.
    pub fn location(&self) -> Location {
        let (job, old) = (self.standing.job, self.arrival.as_ref().and_then(|arrival| arrival.old));
        match (self.entry, self.standing.ladder.board(self.to)) {
            (Some(entry), _) => entry.to_at.clone(),
            (None, Some(board)) if self.to.track() == Track::Periodic => job.listing_on(board),
            _ => {
                let (now, before) = (job.triggers(), old.map_or(job, |old| old.job).triggers());
                let fields = |it: Triggers<_>| {
                    [
                        it.run_before_merge,
                        it.optional,
                        it.skip_report,
                        it.always_run,
                        it.run_if_changed,
                        it.skip_if_only_changed,
                    ]
                };
                let mut fields = fields(now).into_iter().zip(fields(before));
                fields
                    .find(|(now, before)| now.is_set() && now.text() != before.text())
                    .map_or(job.location(), |(now, _)| now.location())
            }
        }
    }
}

impl<'a> Arrival<'a> {
    /// The error says that the job does not move up, and any doubt of that.
    fn of(
        standing: Standing<'a>,
        to: Stage,
        change: &'a Comparison<'a>,
        lineage: &Lineage<'a>,
        on: Date,
    ) -> Result<Self, Option<Doubt<'a>>> {
        let is_up = |old: Option<Standing>| to.is_up_from(old.and_then(Standing::stage));
        let own = change.earlier(standing.job.id).map(|old| standing.counterpart(change.old, old));
        // Prow refuses a misspelt trigger, and that finding says what the author meant.
        let misspells = |it: Standing| it.track == Some(Track::Presubmit) && it.job.misspells(&Triggers::FIELDS);
        if !is_up(own) || misspells(standing) && !own.is_some_and(misspells) {
            return Err(own.filter(|_| to.is_tracked()).and_then(|old| lineage.doubt(standing, old.job)));
        }
        // The base may have moved the job since the change began.
        let at_tip = |old: Standing<'a>| Some(old.counterpart(change.onward?.new, change.onward?.later(old.job.id)?));
        let candidates = [lineage.ancestor(standing), own].into_iter().flatten().map(|old| at_tip(old).unwrap_or(old));
        let old = candidates.max_by_key(|old| old.stage());
        match lineage.as_fork(standing).filter(|_| old.is_none()) {
            None if is_up(old) => {
                Ok(Self { change, on, old, clock: old.map(Clock::recorded).unwrap_or_default(), runs: None })
            }
            doubt => Err(doubt),
        }
    }

    pub fn from(&self) -> Option<Stage> {
        self.old.and_then(Standing::stage)
    }

    /// Whether a file of the base that git cannot produce may hold the job or its tab.
    pub fn is_blind(&self, track: Track) -> bool {
        let files = self.change.old.tree.files;
        let [jobs, boards] = [&files.jobs, &files.testgrid]
            .map(|files| files.iter().flat_map(|file| &file.fault).any(|fault| fault.kind == FaultKind::Unreadable));
        self.old.is_none() && jobs || track == Track::Periodic && boards
    }
}

/// Asks git only about the moves whose verdict hangs on it, and only as far back as that needs.
fn read_clocks(moves: &mut [Move], today: Date) {
    let waiting = moves.iter_mut().filter_map(|it| {
        let (arrival, ladder) = (it.arrival.as_mut()?, it.standing.ladder);
        let from = arrival.from().filter(|from| from.next() == Some(it.to) && ladder.days_in(*from) > 0)?;
        let commit = |view: &View| view.snapshot.state.commit.as_ref().map(|commit| commit.id.clone());
        let is_at_tip = commit(arrival.old?.view) != commit(arrival.change.old);
        Some(((is_at_tip, ladder.served_from(from, today)), (arrival.old?, &mut arrival.clock)))
    });
    // Some stand at the tip of the base, and the others where the change began. Each is read back to its own
    // horizon, so that its clock does not depend on what else moves.
    let mut searches = std::collections::BTreeMap::<_, (Vec<_>, Vec<&mut Clock>)>::new();
    waiting.for_each(|(search, it)| searches.entry(search).or_default().extend([it]));
    for ((_, horizon), (jobs, clocks)) in searches {
        clocks.into_iter().zip(Clock::read(&jobs, Some(horizon), today)).for_each(|(slot, clock)| *slot = clock);
    }
}

//! The boards, repositories, days and freezes that the ladders are made of.

use std::collections::BTreeMap;

use jiff::ToSpan;
use jiff::civil::Date;

use super::{Stage, Track};

/// Stands for the end of a freeze that has none.
pub const NEVER: Date = Date::MAX;

/// Both days are inside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Freeze {
    pub from: Date,
    pub until: Date,
}

#[derive(Clone, Debug, PartialEq, Eq, serde::Deserialize)]
pub struct Ladder {
    pub informing_board: String,
    pub blocking_board: String,
    /// Empty where required presubmits have no board.
    pub required_board: String,
    /// Added to the alert addresses of a generated job that is blocking. May be empty.
    pub blocking_alert: String,
    /// The repositories whose presubmits climb the ladder, and the branch on which they do.
    pub repos: Vec<String>,
    pub branch: String,
    /// Days in a stage before the next.
    pub days: BTreeMap<Stage, u32>,
    #[serde(skip)]
    pub freezes: Vec<Freeze>,
    /// For the ladder of a release branch, the branch that it was cut from.
    #[serde(skip)]
    pub forked_from: Option<String>,
}

impl Ladder {
    /// The board that goes with a stage.
    pub fn board(&self, stage: Stage) -> Option<&str> {
        let board = match stage {
            Stage::Informing => &self.informing_board,
            Stage::Blocking => &self.blocking_board,
            Stage::Required => &self.required_board,
            _ => return None,
        };
        Some(board.as_str()).filter(|board| !board.is_empty())
    }

    pub fn has_board(&self, board: &str) -> bool {
        Stage::ALL.into_iter().any(|stage| self.board(stage) == Some(board))
    }

    /// The stage of a periodic that is on these boards.
    pub fn stage_on<'b>(&self, boards: impl Iterator<Item = &'b str>) -> Stage {
        let stage_of =
            |board| [Stage::Informing, Stage::Blocking].into_iter().rfind(|stage| self.board(*stage) == Some(board));
        boards.filter_map(stage_of).max().unwrap_or(Stage::Unlisted)
    }

    /// Whether both ladders give every job the same stage.
    pub fn reads_like(&self, other: &Self) -> bool {
        (&self.informing_board, &self.blocking_board, &self.repos, &self.branch)
            == (&other.informing_board, &other.blocking_board, &other.repos, &other.branch)
    }

    /// Adds the freezes of `other`. Where the two share a board or a repository, the longer of their days count.
    pub fn tighten(&mut self, other: &Self) {
        let boards = [&self.informing_board, &self.blocking_board].map(String::as_str);
        let shares_boards = other.stage_on(boards.into_iter()) > Stage::Unlisted;
        let shares_repos = self.branch == other.branch && self.repos.iter().any(|repo| other.repos.contains(repo));
        for (stage, days) in &other.days {
            if if stage.track() == Track::Periodic { shares_boards } else { shares_repos } {
                self.days.insert(*stage, self.days_in(*stage).max(*days));
            }
        }
        let added: Vec<_> = other.freezes.iter().filter(|freeze| !self.freezes.contains(freeze)).collect();
        self.freezes.extend(added);
    }

    pub fn days_in(&self, stage: Stage) -> u32 {
        self.days.get(&stage).copied().unwrap_or(0)
    }

    pub fn freeze_on(&self, day: Date) -> Option<Freeze> {
        self.freezes.iter().copied().find(|freeze| (freeze.from..=freeze.until).contains(&day))
    }

    /// The first day from `day` on that is in no freeze, or [`NEVER`].
    pub fn thawed(&self, mut day: Date) -> Date {
        while let Some(freeze) = self.freeze_on(day).filter(|_| day < NEVER) {
            day = freeze.until.saturating_add(1.day());
        }
        day
    }

    /// The first day on which a job that entered `stage` on `since` may move up. Frozen days
    /// neither count nor allow a move.
    pub fn eligible_on(&self, stage: Stage, since: Date) -> Date {
        (0..self.days_in(stage)).fold(self.thawed(since), |day, _| self.thawed(day.saturating_add(1.day())))
    }

    /// The last day on which a job could have entered `stage` and have served its days by `on`.
    pub fn served_from(&self, stage: Stage, on: Date) -> Date {
        let earlier = std::iter::successors(on.yesterday().ok(), |day| day.yesterday().ok());
        earlier.filter(|day| self.freeze_on(*day).is_none()).take(self.days_in(stage) as usize).last().unwrap_or(on)
    }
}

/// The ladders count in UTC calendar dates.
pub fn utc_date(instant: jiff::Timestamp) -> Date {
    jiff::tz::Offset::UTC.to_datetime(instant).date()
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    #[test]
    fn frozen_days_do_not_count() {
        let mut ladder = crate::settings::KUBERNETES.ladder.clone();
        assert_eq!(ladder.eligible_on(Stage::Unlisted, date(2026, 7, 1)), date(2026, 7, 15));
        ladder.freezes.push(Freeze { from: date(2026, 7, 10), until: date(2026, 7, 19) });
        assert_eq!(ladder.eligible_on(Stage::Unlisted, date(2026, 7, 1)), date(2026, 7, 25));
        assert_eq!(ladder.eligible_on(Stage::Unlisted, date(2026, 6, 26)), date(2026, 7, 20));
        assert_eq!(ladder.eligible_on(Stage::Unlisted, date(2026, 6, 25)), date(2026, 7, 9));
        assert_eq!(ladder.eligible_on(Stage::Manual, date(2026, 7, 12)), date(2026, 7, 20));
        assert_eq!(ladder.served_from(Stage::Unlisted, date(2026, 7, 25)), date(2026, 7, 1));
    }
}

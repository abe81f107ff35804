//! Whether one move is allowed. The ledger, `check --base` and `promote` all ask here.

use jiff::civil::Date;

use super::{Freeze, Ladder, Stage};

#[derive(Clone, Copy, Debug)]
pub struct Move {
    /// `None` for a new job.
    pub from: Option<Stage>,
    /// When the job entered `from`, if that is known.
    pub since: Option<Date>,
    pub to: Stage,
    pub on: Date,
    /// Whether it is a presubmit that runs only on `run_if_changed` paths.
    pub is_by_path: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Objection {
    Skipped { next: Stage },
    TooSoon { since: Date, eligible_on: Date },
    Frozen { freeze: Freeze, eligible_on: Date },
}

impl Move {
    /// Whether the job ends higher than it was, or than a new job may start.
    pub fn is_up(&self) -> bool {
        self.from.map_or(!matches!(self.to, Stage::Unlisted | Stage::Manual | Stage::Silent), |from| self.to > from)
    }

    pub fn is_too_soon(&self, ladder: &Ladder) -> bool {
        self.objections(ladder).iter().any(|objection| matches!(objection, Objection::TooSoon { .. }))
    }

    pub fn objections(&self, ladder: &Ladder) -> Vec<Objection> {
        if !self.is_up() {
            return Vec::new();
        }
        let is_shortcut = self.is_by_path && self.to == Stage::Optional;
        let next = self.from.map_or(Some(self.to.first()), Stage::next).unwrap_or(self.to);
        let waited_until = self
            .from
            .zip(self.since)
            .filter(|_| !is_shortcut)
            .map(|(from, since)| (since, ladder.eligible_on(from, since)));
        let mut objections = Vec::new();
        if self.to != next && !is_shortcut {
            objections.push(Objection::Skipped { next });
        } else if let Some((since, eligible_on)) =
            waited_until.filter(|(_, eligible_on)| ladder.thawed(self.on) < *eligible_on)
        {
            objections.push(Objection::TooSoon { since, eligible_on });
        }
        if let Some(freeze) = ladder.freeze_on(self.on) {
            let eligible_on = ladder.thawed(self.on).max(waited_until.map_or(self.on, |(_, day)| day));
            objections.push(Objection::Frozen { freeze, eligible_on });
        }
        objections
    }
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    #[test]
    fn one_step_at_a_time_after_the_days() {
        let since = date(2026, 1, 1);
        let judge = |from, to, day, is_by_path| {
            Move { from, since: Some(since), to, on: date(2026, 1, day), is_by_path }.objections(&Ladder::default())
        };
        assert_eq!(judge(Some(Stage::Unlisted), Stage::Informing, 15, false), []);
        assert_eq!(
            judge(Some(Stage::Unlisted), Stage::Informing, 14, false),
            [Objection::TooSoon { since, eligible_on: date(2026, 1, 15) }]
        );
        assert_eq!(
            judge(Some(Stage::Silent), Stage::Required, 31, true),
            [Objection::Skipped { next: Stage::Optional }]
        );
        assert_eq!(judge(None, Stage::Informing, 31, false), [Objection::Skipped { next: Stage::Unlisted }]);
        assert_eq!(judge(None, Stage::Optional, 1, true), []);
        assert_eq!(judge(None, Stage::Silent, 1, false), []);
        assert_eq!(judge(Some(Stage::Blocking), Stage::Unlisted, 1, false), []);
    }
}

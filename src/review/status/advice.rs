//! What to do about a job, and why.

use jiff::civil::Date;

use super::job::JobStatus;
use crate::lint::MISSING_OWNER;
use crate::promotion::evidence::{FAILURE_STREAK, FREQUENCY, Health, PASS_RATE, State, Verdict};
use crate::settings::Stage;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Advice {
    Demote,
    Promote,
    Keep,
    Unknown,
}

impl Advice {
    pub fn name(self) -> &'static str {
        ["demote", "promote", "keep", "unknown"][self as usize]
    }
}

pub struct Recommendation {
    pub advice: Advice,
    pub reason: String,
    pub command: Option<String>,
}

impl JobStatus {
    pub fn recommendation(&self, today: Date) -> Recommendation {
        let (advice, reason) = self.weigh(today);
        let is_plain = self.name.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c));
        let job = if is_plain { self.name.clone() } else { format!("'{}'", self.name.replace('\'', r"'\''")) };
        // A release branch's presubmit bears the name of master's, which the command would move.
        let is_namesake = self.release.is_some() && self.stage == Some(Stage::Required);
        let command = match advice {
            Advice::Promote | Advice::Demote if !is_namesake => {
                Some(format!("jobgen {} {job} --link URL", advice.name()))
            }
            Advice::Unknown if !is_namesake => Some(format!("jobgen evidence {job}")),
            _ => None,
        };
        Recommendation { advice, reason, command }
    }

    /// The week says whether a job is good enough, and the present whether that still holds.
    fn weigh(&self, today: Date) -> (Advice, String) {
        let now = self.health().filter(|_| self.is_red()).map(Health::words);
        let with_now = |reasons: Vec<String>| Vec::from_iter(now.iter().cloned().chain(reasons)).join("; ");
        let report = match &self.runs {
            None => return (Advice::Unknown, "its runs were not read; add `--evidence`".to_owned()),
            Some(Err(error)) => return (Advice::Unknown, error.clone()),
            Some(Ok(report)) if report.verdict() == Verdict::Unknown => {
                return (Advice::Unknown, with_now(vec![report.grounds()]));
            }
            Some(Ok(report)) => report,
        };
        let misses: Vec<String> = self.misses().into_iter().map(|(_, words)| words).collect();
        match (self.obstacle(today), self.next) {
            _ if self.gates() && self.has_recovered() => {
                (Advice::Keep, format!("it has recovered, though over the week {}", misses.join("; ")))
            }
            _ if self.gates() && !misses.is_empty() => (Advice::Demote, misses.join("; ")),
            (None, Some(next)) if misses.is_empty() && now.is_none() => {
                (Advice::Promote, format!("ready for {next}: days served, criteria met, {}", report.grounds()))
            }
            (obstacle, _) => (Advice::Keep, with_now(obstacle.into_iter().chain(misses).collect())),
        }
    }

    /// Whether its only misses are failures that are over.
    pub fn has_recovered(&self) -> bool {
        let misses = self.misses();
        self.health().is_some_and(|health| health.state == State::Passing)
            && !misses.is_empty()
            && misses.iter().all(|(name, _)| [PASS_RATE, FAILURE_STREAK].contains(name))
    }

    /// The criteria that its runs miss, by name and in words. Each cut slows the older releases' jobs on purpose.
    pub fn misses(&self) -> Vec<(&'static str, String)> {
        let report = self.report().filter(|report| report.verdict() == Verdict::NotReady);
        let missed = report.into_iter().flat_map(|report| report.missed());
        missed.filter(|(name, _)| self.release.is_none() || *name != FREQUENCY).collect()
    }

    /// What keeps it from moving up today, whatever its runs.
    pub fn obstacle(&self, today: Date) -> Option<String> {
        let said = |text: &str| Some(text.to_owned());
        match (self.next, self.eligible_on) {
            _ if self.stage.is_none() => said("no ladder governs it"),
            _ if self.gates() => said("it is at the top of its ladder"),
            _ if self.release.is_some() => said("a release branch's job keeps its stage"),
            (None, _) => said("it is at its ceiling"),
            _ if self.is_by_path => said("it runs only on some paths, and a required job must always run"),
            (Some(next), _) if self.unmet.iter().any(|it| it.rule != MISSING_OWNER.name) => {
                Some(format!("it misses the criteria for {next}: {}", self.unmet_rules().join(", ")))
            }
            _ if self.is_frozen => said("a freeze is in force"),
            (_, None) => said("neither the ledger nor git says since when it has had its stage"),
            (Some(next), Some(day)) => (day > today).then(|| format!("it may move to {next} from {day}")),
        }
    }

    /// Lowest for the job that most needs someone to act.
    pub fn urgency(&self, today: Date) -> usize {
        let advice = self.weigh(today).0;
        let signs = [
            advice == Advice::Demote,
            advice == Advice::Promote,
            self.overdue,
            matches!(self.runs, Some(Err(_))),
            advice == Advice::Unknown && self.obstacle(today).is_none(),
            !self.unmet.is_empty() || !self.misses().is_empty(),
        ];
        signs.iter().position(|sign| *sign).unwrap_or(signs.len())
    }
}

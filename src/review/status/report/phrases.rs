//! What every format says alike.

use crate::base::words::count;
use crate::promotion::evidence::State;
use crate::review::status::advice::{Advice, Recommendation};
use crate::review::status::boards::Drift;
use crate::review::status::job::JobStatus;
use crate::review::status::overview::Overview;
use crate::settings::{Stage, utc_date};

impl Overview {
    pub(super) fn red(&self) -> impl Iterator<Item = &JobStatus> {
        self.jobs.iter().filter(|job| job.is_red())
    }

    /// The jobs to demote, then those to promote.
    pub(super) fn actions(&self) -> Vec<(&JobStatus, Recommendation)> {
        let all = self.jobs.iter().map(|job| (job, job.recommendation(self.today)));
        let mut actions: Vec<_> = all.filter(|(_, it)| matches!(it.advice, Advice::Demote | Advice::Promote)).collect();
        actions.sort_by_cached_key(|(job, it)| (it.advice as usize, job.release.is_some(), job.kind, &job.name));
        actions
    }

    pub(super) fn headline(&self) -> String {
        let jobs = |test: &dyn Fn(&JobStatus) -> bool| self.jobs.iter().filter(|job| test(job)).count();
        let advised = |advice| jobs(&|job| job.recommendation(self.today).advice == advice);
        let with = |state| jobs(&|job| job.health().is_some_and(|health| health.state == state));
        let parts = [
            (with(State::Failing), "failing"),
            (with(State::Stale), "stale"),
            (advised(Advice::Demote), "to demote"),
            (advised(Advice::Promote), "ready to promote"),
            (jobs(&|job| !self.has_evidence && job.obstacle(self.today).is_none()), "due to move up if the runs allow"),
            (jobs(&|job| job.overdue), "overdue"),
            (jobs(&|job| !job.unmet.is_empty()), "with unmet criteria in config"),
            (jobs(&|job| matches!(job.runs, Some(Err(_)))), "whose runs cannot be read"),
            (
                jobs(&|job| job.report().is_some() && job.recommendation(self.today).advice == Advice::Unknown),
                "with too few runs",
            ),
        ];
        let parts: Vec<_> = parts.iter().filter(|(jobs, _)| *jobs > 0).map(|(n, what)| format!("{n} {what}")).collect();
        let found = if parts.is_empty() { String::new() } else { format!(": {}", parts.join(", ")) };
        format!("{}{found}.", count(self.jobs.len(), "job"))
    }

    pub(super) fn notes(&self) -> Vec<String> {
        let gap = self.jobs.iter().find_map(|job| job.gap);
        let is_undated = |job: &JobStatus| job.stage.is_some() && job.since.is_none() && job.gap.is_none();
        let none = match self.is_narrowed {
            true => "no job is both named and on such a board",
            false => "no job is on a release board, and no presubmit on the ladder runs by itself",
        };
        let notes = [
            (self.jobs.is_empty() && self.groups.is_empty()).then(|| none.to_owned()),
            gap.map(|gap| format!("some dates may be too late, because {}; {}", gap.reason(), gap.remedy())),
            (self.jobs.iter().any(is_undated))
                .then(|| "a job has no date until its stage is in the ledger or in git".to_owned()),
            (!self.has_evidence && !self.jobs.is_empty()).then(|| {
                "`--evidence` reads the runs, and says which jobs are red, and which to promote or demote".to_owned()
            }),
        ];
        self.whereabouts.iter().cloned().chain(notes.into_iter().flatten()).collect()
    }

    /// What the columns do not say of a job.
    pub(super) fn remarks(&self, job: &JobStatus) -> Vec<String> {
        let rules = job.unmet_rules().into_iter().filter_map(|rule| rule.rsplit('/').next());
        let unmet: Vec<&str> = rules.chain(job.misses().into_iter().map(|(name, _)| name)).collect();
        let aim = job.next.map(|next| format!(" for {next}")).unwrap_or_default();
        let is_late = |merged: &_| job.next.is_some() && job.since.is_some_and(|since| since < *merged);
        let recommendation = job.recommendation(self.today);
        let remarks = [
            job.overdue.then(|| match job.stage {
                Some(Stage::Silent) => "overdue: it uses capacity unseen; promote or demote it".to_owned(),
                _ => "overdue: its trial should have ended".to_owned(),
            }),
            job.has_recovered().then(|| "recovered".to_owned()),
            (!unmet.is_empty()).then(|| format!("unmet{aim}: {}", unmet.join(", "))),
            match self.has_evidence && recommendation.advice == Advice::Unknown {
                true => Some(recommendation.reason),
                false => {
                    job.health().filter(|_| job.is_red()).map(|it| format!("{} since {}", it.state, utc_date(it.since)))
                }
            },
            (!self.has_evidence && job.obstacle(self.today).is_none()).then(|| "due, if its runs allow".to_owned()),
            job.at_ceiling.then(|| "at its ceiling".to_owned()),
            job.is_by_path.then(|| "runs only on some paths".to_owned()),
            job.is_frozen.then(|| "a freeze is in force".to_owned()),
            job.merged.filter(is_late).map(|merged| format!("its days count from the merge on {merged}")),
        ];
        remarks.into_iter().flatten().collect()
    }
}

impl JobStatus {
    pub(super) fn shown_since(&self) -> Option<String> {
        self.since.map(|since| since.to_string()).or(self.merged.map(|merged| format!("by {merged}")))
    }

    /// Rounded down, so that a miss never reads as the limit.
    pub(super) fn shown_pass_rate(&self) -> Option<String> {
        Some(format!("{}%", self.report()?.pass_rate()?.floor()))
    }

    pub(super) fn shown_run_time(&self) -> Option<String> {
        Some(self.report()?.run_time()?.to_string())
    }
}

impl Drift {
    /// Each list that is not empty, after the words that introduce it.
    pub(super) fn lists(&self) -> impl Iterator<Item = (String, &[String])> {
        let (master, lacks, extra) = (&self.master, &self.lacks[..], &self.extra[..]);
        let lists = [
            (format!("It lacks {} of {master}", count(lacks.len(), "job")), lacks),
            (format!("It has {} that {master} lacks", count(extra.len(), "job")), extra),
        ];
        lists.into_iter().filter(|(_, jobs)| !jobs.is_empty())
    }
}

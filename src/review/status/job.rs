//! What is known of one job.

use jiff::civil::Date;

use crate::base::finding::Finding;
use crate::base::markup::Link;
use crate::compare::commas;
use crate::model::prow::JobKind;
use crate::model::testgrid::annotation::ALERT_EMAIL;
use crate::promotion::evidence::{Health, Report, State};
use crate::promotion::history::{Gap, Suspect};
use crate::promotion::links::Links;
use crate::promotion::{Clock, Standing};
use crate::settings::{Conventions, NEVER, Stage, Version};

pub struct JobStatus {
    pub name: String,
    pub kind: JobKind,
    pub repo: String,
    pub boards: Vec<String>,
    /// `None` where no ladder governs the job.
    pub stage: Option<Stage>,
    /// The release, where that is its stage for a release branch.
    pub release: Option<Version>,
    pub conventions: &'static Conventions,
    /// The board that goes with its stage.
    pub stage_board: Option<String>,
    /// The ledger's date, or else git's.
    pub since: Option<Date>,
    /// `None` at the top of the ladder, at the job's ceiling, and for a release branch.
    pub next: Option<Stage>,
    pub eligible_on: Option<Date>,
    /// When git shows the job to have reached its stage, where that was looked up.
    pub merged: Option<Date>,
    pub gap: Option<Gap>,
    pub at_ceiling: bool,
    /// Whether it is held by a freeze that has no end.
    pub is_frozen: bool,
    /// Whether it is optional and runs only on some paths, which a required job may not.
    pub is_by_path: bool,
    /// Whether a trial has lasted more than twice its days, or a canary has expired.
    pub overdue: bool,
    /// The criteria that config decides and that it misses, of its stage or of the next.
    pub unmet: Vec<Finding>,
    /// The last week's runs, or why they cannot be read. `None` unless they were asked for.
    pub runs: Option<Result<Report, String>>,
    /// For a failing job, the merges that changed it since its last pass. `None` where git cannot tell.
    pub suspects: Option<Vec<(Suspect, Option<Link>)>>,
    /// Whom its description names, or else whom it alerts.
    pub owner: Option<String>,
    /// The one whose commits it tests.
    pub tested_repo: Option<String>,
    pub links: Vec<Link>,
    /// To the decision or the pull request that put it at its stage.
    pub moved_by: Option<Link>,
}

impl JobStatus {
    pub fn new<'a>(standing: Standing<'a>, clock: &Clock, links: &Links<'a>, today: Date) -> Self {
        let (Standing { view, job, ladder, ledger, .. }, stage) = (standing, standing.stage());
        let release = ladder.forked_from.as_ref().and_then(|_| job.conventions.release.of_branch(&ladder.branch));
        // A release branch's jobs keep the stages that they were forked with.
        let above = stage.and_then(Stage::next).filter(|_| release.is_none());
        let next = above.filter(|next| standing.ceiling_below(*next).is_none());
        let leaving = stage.filter(|_| next.is_some());
        let started = clock.started().or(leaving.filter(|stage| ladder.days_in(*stage) == 0).map(|_| today));
        let served = leaving.zip(started).map(|(stage, started)| ladder.eligible_on(stage, started));
        // A day that has passed is no use while a freeze lasts.
        let eligible_on =
            served.map(|day| if ladder.freeze_on(today).is_some() { day.max(ladder.thawed(today)) } else { day });
        let is_by_path = stage == Some(Stage::Optional) && job.triggers().is_by_path();
        // Many hand-written jobs are informing for good.
        let is_on_trial = match stage {
            Some(Stage::Silent | Stage::Optional) => !is_by_path,
            Some(Stage::Informing) => ledger.is_some(),
            _ => false,
        };
        let has_outstayed =
            leaving.zip(served).is_some_and(|(stage, served)| ladder.eligible_on(stage, served) < today);
        let has_expired = ledger.and_then(|it| it.job.canary.as_ref()).is_some_and(|canary| canary.expires < today);
        let mut boards = Vec::new();
        for board in view.tree.boards_of(job).filter(|board| !board.is_empty()).map(str::to_owned) {
            boards.extend(Some(board).filter(|board| !boards.contains(board)));
        }
        let entry = standing.entries().pop().filter(|entry| entry.to == stage);
        let (decision, main_repo) =
            (entry.and_then(|it| Link::new("decision", &*it.link)), &job.conventions.policy.main_repo);
        Self {
            name: job.name.to_owned(),
            kind: job.kind,
            conventions: job.conventions,
            repo: job.repo.to_owned(),
            boards,
            stage,
            release,
            stage_board: stage.and_then(|stage| ladder.board(stage)).map(str::to_owned),
            since: clock.recorded.or(clock.proven().filter(|_| clock.gap().is_none())),
            next,
            eligible_on: eligible_on.filter(|day| *day < NEVER),
            merged: clock.proven(),
            gap: clock.gap(),
            at_ceiling: above != next,
            is_frozen: eligible_on == Some(NEVER),
            is_by_path,
            overdue: is_on_trial && has_outstayed || has_expired,
            unmet: Vec::new(),
            runs: None,
            suspects: None,
            owner: owner(standing),
            tested_repo: job.refs().any(|it| it.is(main_repo)).then(|| main_repo.clone()).or_else(|| job.own_repo()),
            links: links.of_job(standing),
            moved_by: decision.or_else(|| links.pull_request(clock.pull_request?)),
        }
    }

    pub fn report(&self) -> Option<&Report> {
        self.runs.as_ref()?.as_ref().ok()
    }

    pub fn health(&self) -> Option<&Health> {
        self.report()?.health.as_ref()
    }

    /// Whether it is failing or stale.
    pub fn is_red(&self) -> bool {
        self.health().is_some_and(|health| health.state <= State::Stale)
    }

    pub fn gates(&self) -> bool {
        matches!(self.stage, Some(Stage::Blocking | Stage::Required))
    }

    /// Lowest for a failing job, then a stale one; among those, for what blocks, and for master.
    pub fn redness(&self) -> impl Ord + use<> {
        let red = self.health().filter(|_| self.is_red());
        (
            red.is_none(),
            red.map(|it| (it.state, !self.gates(), self.stage != Some(Stage::Informing), self.release.is_some())),
        )
    }

    /// The rules of the criteria in `unmet`, each once.
    pub fn unmet_rules(&self) -> Vec<&'static str> {
        let mut rules: Vec<_> = self.unmet.iter().map(|finding| finding.rule.0).collect();
        rules.sort_unstable();
        rules.dedup();
        rules
    }
}

fn owner(Standing { job, ladder, .. }: Standing) -> Option<String> {
    let described = job.annotation("description").text().split_once("OWNER:").map(|(_, rest)| rest.trim_start());
    let named = described.and_then(|rest| rest.split([';', ',', ' ', '\n']).next());
    let alerted = || commas(job.annotation(ALERT_EMAIL).text()).min_by_key(|address| *address == ladder.blocking_alert);
    named.or_else(alerted).filter(|owner| !owner.is_empty()).map(str::to_owned)
}

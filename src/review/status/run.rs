//! Chooses the jobs, and asks what is known of them.

use std::collections::BTreeMap;

use anyhow::anyhow;
use jiff::civil::Date;

use super::boards::Go;
use super::job::JobStatus;
use super::overview::{Coverage, Overview};
use super::{boards, releases};
use crate::base::finding::Refusable;
use crate::base::source::Here;
use crate::base::words::ensure_known;
use crate::lint::Audit;
use crate::promotion::evidence::{self, State, Subject};
use crate::promotion::history::{self, Breakage, Suspect};
use crate::promotion::links::Links;
use crate::promotion::{Clock, Standing};
use crate::review::evidence::subjects;
use crate::select::{Facts, GoalProgress, Selector, SuiteSources, Suites};
use crate::settings::{Ladder, Profile, Track, Version};
use crate::tree::{Commit, Loaded, Options, Search, View};

pub struct Request {
    pub search: Search,
    pub selector: Selector,
    pub boards: Vec<String>,
    pub evidence: Option<evidence::Request>,
    pub today: Date,
}

pub fn run(request: &Request, here: &Here) -> Refusable<Overview> {
    let loaded = Loaded::find(&request.search, here, &Options::default())?.or_fail()?;
    if let errors @ [_, ..] = &loaded.errors()[..] {
        return Ok(Err(errors.to_vec()));
    }
    let views: Vec<View> = loaded.snapshots.iter().map(View::of).collect();
    let unreadable = loaded.unreadable();
    request.vet(&views).map_err(|error| anyhow!("{}", [&[error.to_string()], &unreadable[..]].concat().join("\n")))?;
    let mut jobs = Vec::new();
    for view in &views {
        jobs.extend(request.gather(&request.selector.facts(view)?));
    }
    jobs.sort_by_key(JobStatus::redness);
    let mut groups = boards::group(&jobs, &request.boards, request.today);
    for group in groups.iter_mut().filter(|_| request.selector.is_empty()) {
        group.drift = group.board.as_ref().and_then(|board| boards::drift(board, &views));
        group.go = Go::of(group, &jobs).filter(|_| request.evidence.is_some());
    }
    let mut overview = Overview {
        whereabouts: loaded.snapshots.iter().flat_map(|it| it.whereabouts()).collect(),
        today: request.today,
        has_evidence: request.evidence.is_some(),
        is_narrowed: request.is_narrowed(),
        jobs,
        groups,
        grids: Vec::new(),
        goals: Vec::new(),
        warnings: unreadable.iter().cloned().chain(views.iter().flat_map(releases::lags)).collect(),
        unreadable,
    };
    for view in views.iter().filter(|_| !request.is_narrowed()) {
        let facts = Facts::of(view);
        for rendered in &view.snapshot.manifests {
            overview.grids.extend(rendered.grids());
            overview.goals.extend(rendered.manifest.goals.iter().map(|goal| {
                let count = facts.count_towards(goal, rendered, |job| job.stage);
                Coverage { goal: goal.text.clone(), met: count >= goal.at_least, count, at_least: goal.at_least }
            }));
        }
        overview.goals.extend(test_goals(view)?);
    }
    Ok(Ok(overview))
}

/// Each counts pairs of a test and a cell.
fn test_goals(view: &View) -> anyhow::Result<Vec<Coverage>> {
    let goals: Vec<_> = view.snapshot.manifests.iter().flat_map(|it| &it.manifest.test_goals).collect();
    if goals.is_empty() {
        return Ok(Vec::new());
    }
    let facts = Facts::of(view).with_suites(Suites::load(&SuiteSources::default(), view)?, &[]);
    let jobs = facts.reaches();
    let progress =
        goals.iter().map(|goal| (goal.text.clone(), GoalProgress::of(goal, &facts, &jobs, |_, it| it.stage)));
    Ok(progress
        .map(|(goal, it)| Coverage { goal, met: it.is_met(), count: it.covered(), at_least: it.needed().max(1) })
        .collect())
}

impl Request {
    fn is_narrowed(&self) -> bool {
        !self.selector.is_empty() || !self.boards.is_empty()
    }

    /// A mistake in a name must not read as an empty board.
    fn vet(&self, views: &[View]) -> anyhow::Result<()> {
        self.selector.ensure_names_among(views.iter().flat_map(View::jobs))?;
        let boards = views.iter().flat_map(|view| view.tree.boards());
        self.boards.iter().try_for_each(|board| ensure_known("board", board, boards.clone()))
    }

    /// Unless it is narrowed: what is generated, on a release board, or above the first stage.
    fn wants<'a>(&self, facts: &Facts<'a>, it: &Standing<'a>) -> bool {
        let mut boards = it.view.tree.boards_of(it.job);
        if self.is_narrowed() {
            self.selector.selects(facts, it.job)
                && (self.boards.is_empty() || boards.any(|board| self.boards.iter().any(|wanted| wanted == board)))
        } else {
            it.view.generator(it.job.id).is_some()
                || it.has_climbed()
                || boards.any(|board| it.job.conventions.release.of_board(board).is_some())
        }
    }

    fn gather<'a>(&self, facts: &Facts<'a>) -> Vec<JobStatus> {
        let (view, settings, today) = (facts.view, &facts.view.snapshot.settings, self.today);
        let all = view.jobs().iter().map(|job| Standing::of(view, job, settings));
        // On another instance no job need be on a ladder, and then all are shown.
        let is_other = !self.is_narrowed() && settings.tree.profile == Some(Profile::General);
        let wants_all = is_other && !all.clone().any(|it| self.wants(facts, &it));
        let wanted: Vec<_> =
            all.filter(|it| wants_all || self.wants(facts, it)).map(|it| (it, it.for_release())).collect();
        let versions = wanted.iter().filter_map(|(_, release)| Some(release.as_ref()?.0));
        let ladders: BTreeMap<Version, Ladder> = versions
            .map(|version| (version, view.tree.conventions().release.ladder(version, &settings.tree.ladder)))
            .collect();
        let standings = wanted.into_iter().map(|(it, release)| match release.filter(|_| !it.has_climbed()) {
            Some((version, stage)) => it.on_release(&ladders[&version], stage.track()),
            None => it,
        });
        let standings: Vec<Standing> = standings.collect();

        let needs_git = |it: &Standing| {
            it.stage().is_some_and(|stage| Clock::recorded(*it).recorded.is_none() || stage.next().is_some())
        };
        let dated: Vec<Standing> = standings.iter().copied().filter(needs_git).collect();
        let (mut clocks, links) = (Clock::read(&dated, None, today).into_iter(), Links::of(view));
        let status = |it: &_| {
            let clock = needs_git(it).then(|| clocks.next()).flatten();
            JobStatus::new(*it, &clock.unwrap_or_else(|| Clock::recorded(*it)), &links, today)
        };
        let mut statuses: Vec<JobStatus> = standings.iter().map(status).collect();

        let on_boards = standings.iter().zip(&statuses).filter(|(it, _)| it.track == Some(Track::Periodic));
        let aims: Vec<_> = on_boards.filter_map(|(it, job)| Some((*it, job.next.or(job.stage)?))).collect();
        for finding in Audit::of(view, today).unmet_criteria(&aims) {
            let id = finding.job.as_ref().and_then(|job| job.id);
            if let Ok(at) = standings.binary_search_by_key(&id, |it| Some(it.job.id)) {
                statuses[at].unmet.push(finding);
            }
        }
        if let Some(evidence) = &self.evidence {
            let subjects = subjects(&standings, today);
            for (job, runs) in statuses.iter_mut().zip(evidence.reports(&subjects)) {
                job.runs = Some(runs.map_err(|error| format!("{error:#}")));
            }
            add_suspects(&mut statuses, &standings, &subjects, &links);
        }
        statuses
    }
}

/// Sets each failing job's first failure beside the config's history.
fn add_suspects(jobs: &mut [JobStatus], standings: &[Standing], subjects: &[Subject], links: &Links) {
    let broken = jobs.iter_mut().zip(standings).zip(subjects).filter_map(|((status, standing), subject)| {
        let health = status.health().filter(|health| health.state == State::Failing)?;
        let (names, time) = (Vec::from_iter(subject.names()), health.last_pass?..health.since);
        Some((status, Breakage { job: standing.job, names, time }))
    });
    let (jobs, breakages): (Vec<_>, Vec<_>) = broken.unzip();
    let Some(view) = standings.first().map(|it| it.view).filter(|_| !jobs.is_empty()) else { return };
    let Ok(Some(head)) = Commit::head(view.tree.files.layout.top()) else { return };
    let linked = |it: Suspect| {
        let link = it.pull_request.and_then(|number| links.pull_request(number));
        (it, link)
    };
    for (job, suspects) in jobs.into_iter().zip(history::suspects(view, &head, &breakages)) {
        job.suspects = suspects.map(|suspects| suspects.into_iter().map(linked).collect());
    }
}

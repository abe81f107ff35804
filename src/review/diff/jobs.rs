//! What happens to one job.

use std::collections::BTreeSet;

use super::files::ChangedFiles;
use super::model::{Change, Field, JobChange, Load, OldNew, Origin, Turnover, release_board};
use crate::compare::effective::{self, Decorations};
use crate::compare::{commas, fields};
use crate::model::prow::{Job, JobKind, Schedule};
use crate::model::testgrid::annotation;
use crate::model::tree::Tree;
use crate::promotion::Standing;
use crate::settings::{Ladder, Stage, Track};
use crate::syntax::grammar::quantity::Quantity;
use crate::syntax::yaml::{Node, Value};
use crate::tree::Comparison;

/// Compares pairs of jobs of one change.
pub struct JobComparer<'t> {
    pub change: &'t Comparison<'t>,
    pub trees: OldNew<&'t Tree<'t>>,
    pub files: &'t ChangedFiles<'t>,
    pub decorations: Decorations,
}

impl<'t> JobComparer<'t> {
    /// Both on one ladder: the old one, unless only the change's own shows a move.
    pub fn standings(&self, jobs: OldNew<Option<&'t Job<'t>>>) -> OldNew<Option<Standing<'t>>> {
        let Comparison { old, new, settings, .. } = self.change;
        let [by_old, by_new] = [settings, &new.snapshot.settings].map(|settings| match jobs.new {
            Some(job) => {
                // A job that leaves a release board is on that board's track only before.
                let before =
                    jobs.old.map(|job| Standing::of(old, job, settings)).filter(|it| it.track != job.kind.track());
                let now = before.map_or_else(|| Standing::of(new, job, settings), |it| it.counterpart(new, job));
                OldNew { old: jobs.old.map(|job| now.counterpart(old, job)), new: Some(now) }
            }
            None => OldNew { old: jobs.old.map(|job| Standing::of(old, job, &old.snapshot.settings)), new: None },
        });
        let moves =
            |both: OldNew<Option<Standing>>| both.map(|it| it.filter(|it| it.has_climbed())?.reads_as()).differs();
        let on_master = if moves(by_old) || !moves(by_new) { by_old } else { by_new };
        self.on_release(on_master).unwrap_or(on_master)
    }

    /// A job that is on a release's board, and on none of master's, has its stage from that.
    fn on_release(&self, standings: OldNew<Option<Standing<'t>>>) -> Option<OldNew<Option<Standing<'t>>>> {
        let is_on_board = |it: &Standing| {
            it.view.tree.boards_of(it.job).any(|board| it.job.conventions.release.of_board(board).is_some())
        };
        let ladders = standings.map(|it| {
            let listed = it.filter(is_on_board)?;
            let branch = listed.job.conventions.release.branch(listed.for_release()?.0);
            self.change.releases.iter().find(|ladder| ladder.branch == branch)
        });
        let either = ladders.new.or(ladders.old)?;
        let has_climbed = standings.either(|it| it.is_some_and(Standing::has_climbed));
        (!has_climbed).then(|| {
            standings.zip(ladders).map(|(it, own)| Some(it?.on_release(own.unwrap_or(either), Track::Periodic)))
        })
    }

    /// `None` if nothing happens. A job is absent from the side that does not have it.
    pub fn job(&self, jobs: OldNew<Option<&'t Job<'t>>>) -> Option<JobChange> {
        let sides = self.trees.zip(jobs);
        let boards: OldNew<BTreeSet<&str>> = sides.map(|(tree, job)| {
            job.into_iter().flat_map(|job| tree.boards_of(job)).filter(|board| !board.is_empty()).collect()
        });
        let standings = self.standings(jobs);
        let (stage, ladder) = (standings.map(|it| it?.reads_as()), standings.new.or(standings.old)?.ladder);
        let alerts = sides.map(|(tree, job)| job.map(|job| addresses(tree, job)).unwrap_or_default());
        let (job, change, fields, warnings) = match (jobs.old, jobs.new) {
            (Some(old), Some(new)) => {
                let pair = OldNew { old, new };
                let mut fields = effective::differences(self.trees, pair, &self.decorations);
                fields.extend(self.files.reaching(pair));
                fields.extend(by_tab("dashboards", annotation::DASHBOARDS, &boards, &fields));
                fields.extend(by_tab("alerts", annotation::ALERT_EMAIL, &alerts, &fields));
                if fields.is_empty() && old.name == new.name && !stage.differs() {
                    return None;
                }
                let change = if old.name == new.name { Change::Changed } else { Change::Renamed };
                (new, change, fields, warnings(pair, &boards.old, ladder))
            }
            (Some(old), None) => (old, Change::Removed, Vec::new(), Vec::new()),
            (None, new) => (new?, Change::Added, Vec::new(), Vec::new()),
        };
        let on_release = boards.as_ref().map(|boards| {
            let is_told =
                |board| ladder.forked_from.is_none() && ladder.stage_on(std::iter::once(board)) > Stage::Unlisted;
            boards
                .iter()
                .copied()
                .filter(|board| release_board(board, ladder, job.conventions).is_some() && !is_told(board))
                .collect()
        });
        let blocks = |boards: &BTreeSet<&str>| {
            boards.iter().any(|board| release_board(board, ladder, job.conventions) == Some(Stage::Blocking))
        };
        let gates = stage.either(|stage| matches!(stage, Some(Stage::Blocking | Stage::Required)))
            || jobs.either(|job| job.is_some_and(|job| job.triggers().run_before_merge.is_true()))
            || boards.either(blocks);
        let rotation = match standings.map(|it| it.filter(|it| it.ladder.forked_from.is_some())?.for_release()) {
            OldNew { old: Some((old, was)), new: Some((new, is)) } if old != new && was == is => {
                Some(OldNew { old, new })
            }
            _ => None,
        };
        Some(JobChange {
            name: job.name.to_owned(),
            kind: job.kind,
            repo: job.repo.to_owned(),
            branches: job.branches().only.texts().map(str::to_owned).collect(),
            file: self.trees.new.source.here().shown(job.path()),
            change,
            previous_name: jobs.old.filter(|_| change == Change::Renamed).map(|old| old.name.to_owned()),
            stage,
            release: standings.new.or(standings.old).and_then(|it| Some(it.for_release()?.0)),
            approvers: approvers(job, stage, &boards, ladder),
            shown_on: boards.old.union(&boards.new).map(|&board| board.to_owned()).collect(),
            gates,
            boards: turnover(&boards),
            release_boards: if rotation.is_some() { Turnover::default() } else { turnover(&on_release) },
            alerts: turnover(&alerts),
            fields,
            warnings,
            load: load(jobs),
            stay: None,
            link: None,
            links: Vec::new(),
            rotation,
            like: None,
            part: None,
            left_behind: Vec::new(),
            tests: None,
        })
    }
}

/// Those of each release board that the job enters or leaves, and those of a presubmit's higher stage.
fn approvers(
    job: &Job,
    stage: OldNew<Option<Stage>>,
    boards: &OldNew<BTreeSet<&str>>,
    ladder: &Ladder,
) -> Vec<&'static str> {
    let of_board = |board: &&str| match job.conventions.release.of_board(board) {
        Some(_) => Some(job.conventions.branch_approvals()),
        None => release_board(board, ladder, job.conventions).map(|stage| job.conventions.approvals(stage)),
    };
    let higher = stage.old.max(stage.new).filter(|higher| stage.differs() && *higher > Stage::Manual);
    let of_presubmit = higher.and_then(|higher| match ladder.repos.iter().any(|repo| repo == job.repo) {
        true => Some(job.conventions.approvals(higher)),
        false => (!stage.either(Option::is_none)).then(|| job.conventions.approvals(higher.first())),
    });
    let mut approvers = Vec::new();
    for approver in boards.old.symmetric_difference(&boards.new).filter_map(of_board).chain(of_presubmit).flatten() {
        approvers.extend(Some(approver).filter(|it| !approvers.contains(it)));
    }
    approvers
}

fn warnings(jobs: OldNew<&Job>, old_boards: &BTreeSet<&str>, ladder: &Ladder) -> Vec<String> {
    let mut warnings = Vec::new();
    if jobs.old.name != jobs.new.name && !old_boards.is_empty() {
        warnings.push("its TestGrid history is lost, since results are kept by job name".to_owned());
    }
    if jobs.old.triggers().is_merge_blocking() && jobs.new.triggers().is_merge_blocking() {
        let contexts = jobs.map(Job::context);
        if contexts.differs() {
            warnings.push(format!(
                "the required context changes from {} to {}; open pull requests must run it again",
                contexts.old, contexts.new
            ));
        }
        let branch = &ladder.branch;
        let runs = jobs.map(|job| job.branches().runs_on(branch));
        if runs.differs() {
            warnings.push(format!("it is {} required on {branch}", if runs.new { "now" } else { "no longer" }));
        }
    }
    warnings
}

/// The addresses that a job's tabs alert.
fn addresses<'t>(tree: &Tree<'t>, job: &Job<'t>) -> BTreeSet<&'t str> {
    let by_tab =
        tree.testgrid.tabs_of(job.name).iter().map(|tab| tab.node.get("alert_options").get("alert_mail_to_addresses"));
    let lists = by_tab.chain([job.annotation(annotation::ALERT_EMAIL)]);
    lists.flat_map(|list| commas(list.text())).filter(|address| !address.is_empty()).collect()
}

/// A change of boards or addresses that no annotation accounts for.
fn by_tab(path: &str, annotation: &str, sets: &OldNew<BTreeSet<&str>>, told: &[Field]) -> Option<Field> {
    (sets.differs() && !told.iter().any(|field| field.path.ends_with(annotation))).then(|| {
        let lists = sets.as_ref().map(|set| Value::list(set.iter().map(|&item| item.into())));
        Field { origin: Origin::Tab, ..fields::whole(path, lists.as_ref()) }
    })
}

fn turnover(sets: &OldNew<BTreeSet<&str>>) -> Turnover {
    let only_in = |set: &BTreeSet<&str>, other| set.difference(other).map(|&item| item.to_owned()).collect();
    Turnover { added: only_in(&sets.new, &sets.old), removed: only_in(&sets.old, &sets.new) }
}

fn load(jobs: OldNew<Option<&Job>>) -> Load {
    let periodics = jobs.map(|job| job.filter(|job| job.kind == JobKind::Periodic));
    let cpus = periodics.map(|job| job.map_or(0.0, |job| job.containers().map(|it| cpu_request(it.node)).sum()));
    let schedules = periodics.map(|job| job?.schedule());
    if !cpus.differs() && !schedules.as_ref().map(|it| it.as_ref().map(|(_, node)| node.text())).differs() {
        return Load::default();
    }
    let runs = schedules.map(|schedule| match schedule {
        Some((Schedule::Cron(cron), _)) => cron.runs_per_day(),
        Some((Schedule::Interval(gap) | Schedule::MinimumInterval(gap), _)) => 86_400.0 / gap.as_seconds().max(60.0),
        None => 0.0,
    });
    Load { runs: runs.new - runs.old, cpus: runs.new * cpus.new - runs.old * cpus.old }
}

/// Kubernetes takes the limit where there is no request.
fn cpu_request(container: Node) -> f64 {
    let cpu = |part| container.get("resources").get(part).entry("cpu");
    cpu("requests").or(cpu("limits")).text().parse().map_or(0.0, Quantity::as_f64)
}

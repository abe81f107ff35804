//! `--format json`. Keys may be added, but never renamed or removed.

use serde_json::{Map, Value as Json, json};

use crate::base::finding::Finding;
use crate::base::source::Here;
use crate::base::words::printable_json;
use crate::generate::render::grid::{Row, Spot};
use crate::model::prow::JobKind;
use crate::promotion::evidence::Report;
use crate::promotion::history::Suspect;
use crate::review::status::boards::Group;
use crate::review::status::job::JobStatus;
use crate::review::status::overview::Overview;

pub fn write(overview: &Overview, here: &Here) -> String {
    let report = json!({
        "jobs": overview.jobs.iter().map(|it| job(it, overview, here)).collect::<Json>(),
        "boards": overview.groups.iter().filter_map(|it| board(it, overview)).collect::<Json>(),
        "matrix": overview.grids.iter().flat_map(|grid| &grid.rows).map(row).collect::<Json>(),
        "goals": overview.goals,
        "warnings": overview.warnings,
        "notes": overview.notes(),
    });
    printable_json(&report)
}

fn job(job: &JobStatus, overview: &Overview, here: &Here) -> Json {
    let recommendation = job.recommendation(overview.today);
    let finding = |it: &Finding| json!({"rule": it.rule, "help": it.help, "file": here.shown(it.at.path()), "line": it.at.line()});
    json!({
        "name": job.name,
        "kind": job.kind,
        "stage": job.stage,
        "since": job.since,
        "next": job.next,
        "eligible_on": job.eligible_on,
        "merged": job.merged,
        "at_ceiling": job.at_ceiling,
        "overdue": job.overdue,
        "repo": Some(&job.repo).filter(|repo| !repo.is_empty()),
        "release": job.release,
        "boards": job.boards,
        "unmet": job.unmet_rules().into_iter().chain(job.misses().into_iter().map(|it| it.0)).collect::<Json>(),
        "remedies": job.unmet.iter().map(finding).collect::<Json>(),
        "advice": recommendation.advice.name(),
        "reason": recommendation.reason,
        "command": recommendation.command,
        "health": job.health(),
        "suspects": job.suspects.as_ref().map(|all| all.iter().map(|(it, _)| suspect(it)).collect::<Json>()),
        "owner": job.owner,
        "links": Vec::from_iter(job.links.iter().chain(&job.moved_by)),
        "runs": job.report().map(runs),
        "error": job.runs.as_ref().and_then(|runs| runs.as_ref().err()),
    })
}

fn suspect(it: &Suspect) -> Json {
    let changes = Vec::from_iter(it.changes());
    json!({"commit": it.id.to_string(), "merged": it.merged, "pull_request": it.pull_request, "changes": changes})
}

fn runs(report: &Report) -> Json {
    json!({
        "verdict": report.verdict().name(),
        "pass_rate": report.pass_rate(),
        "minutes": report.run_time().map(|time| time.as_seconds() / 60.0),
        "outcomes": Vec::from_iter(report.runs().iter().map(|run| run.outcome)),
    })
}

fn board(group: &Group, overview: &Overview) -> Option<Json> {
    let master = group.drift.as_ref().map(|it| json!({"board": it.master, "lacks": it.lacks, "extra": it.extra}));
    let jobs = Vec::from_iter(overview.members(group).map(|job| &job.name));
    Some(json!({"name": group.board.as_ref()?, "jobs": jobs, "master": master, "go": group.go}))
}

fn row(row: &Row) -> Json {
    let cell: Map<String, Json> =
        row.cell.values.iter().map(|(axis, value)| (axis.to_string(), json!(&**value))).collect();
    let mut entry = json!({"family": &*row.cell.family, "cell": cell});
    let said = |spot: &Spot| match spot {
        Spot::Job { name, stage } => json!({"job": name, "stage": stage}),
        Spot::Excluded { reason } => json!({"excluded": reason}),
        Spot::Retired => json!({"retired": true}),
    };
    for (kind, spot) in JobKind::ALL.into_iter().filter_map(|kind| Some((kind, row.spot(kind)?))) {
        entry[kind.name()] = said(spot);
        if row.cell.family.is_empty() {
            entry[kind.name()]["all"] = row.all(kind).map(said).collect();
        }
    }
    entry
}

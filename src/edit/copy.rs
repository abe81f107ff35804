//! `copy`: a new job beside an old one, at the foot of its ladder, of the same kind or another.

use super::{JobChange, Plan, Refusal, Wanted, lines};
use crate::base::words::some_of;
use crate::compare::as_written;
use crate::generate::manifest::Line;
use crate::generate::render::layer::edit_comma_list;
use crate::model::prow::{Job, JobKind, Triggers, schema};
use crate::model::testgrid::annotation::{self, ALERT_EMAIL, DASHBOARDS, TAB_NAME};
use crate::model::twin;
use crate::output::other_generator;
use crate::syntax::yaml::Value;
use crate::tree::View;
use crate::tree::neighbours::{self, usual};

/// What a presubmit says of its own repository, and a periodic in `extra_refs`.
const OF_A_REF: [&str; 5] = ["path_alias", "clone_uri", "skip_submodules", "skip_fetch_head", "clone_depth"];
const USUAL_INTERVAL: &str = "24h";

pub fn plan<'a>(
    view: &'a View<'a>,
    jobs: &[&'a Job<'a>],
    name: &str,
    kind: Option<JobKind>,
    lines: &[Line],
) -> Result<Plan<'a>, Refusal> {
    let job = match (jobs, &Vec::from_iter(jobs.iter().filter(|job| job.is_for_trunk()))[..]) {
        ([job], _) => job,
        // Of a presubmit's variants, the one for the default branch.
        (_, [job]) if jobs.iter().all(|other| (other.name, other.repo) == (job.name, job.repo)) => job,
        _ => {
            let places = jobs.iter().map(|job| job.location().shown(view.tree.source.here()));
            let places = some_of(places, 4);
            return Err(Refusal(format!("{} jobs match, at {places}; choose one with `--where`", jobs.len())));
        }
    };
    let (mut copy, mut notes) = (Wanted::like(job), Vec::new());
    copy.rename(name);
    if let Some(kind) = kind.filter(|kind| *kind != job.kind) {
        convert(view, job, &mut copy, kind, &mut notes)?;
    }
    start_anew(view, job, &mut copy);
    // What the copy gains stands near its name, and not after its pod.
    let fields = copy.value.entries_mut();
    let gained: Vec<_> = fields.extract_if(.., |(key, _)| !job.get(key).is_present()).collect();
    let leading = fields.iter().take_while(|(key, _)| ["name", "cluster"].contains(&&**key)).count();
    fields.splice(leading..leading, gained);
    notes.extend(lines::apply(view, std::slice::from_mut(&mut copy), lines)?);
    Ok(Plan { jobs: vec![JobChange::Copy(job, copy)], notes, ..Plan::default() })
}

/// Takes away what the original has earned, and whatever would let the copy pass for it.
fn start_anew(view: &View, job: &Job, copy: &mut Wanted) {
    let (ladder, nothing) = (&view.snapshot.settings.tree.ladder, Value::default());
    let gates = |board: &str| ladder.has_board(board) || job.conventions.release.of_board(board).is_some();
    let had_board = view.tree.boards_of(job).next().is_some();
    let around = neighbours::around(view, &copy.file, copy.kind, &repo_of(job, copy));
    let value = &mut copy.value;
    edit_comma_list(value, DASHBOARDS, &nothing, |boards| {
        boards.retain(|board| !gates(board));
        if boards.is_empty() && had_board {
            let own = view.tree.boards_of(job).filter(|_| copy.kind == job.kind).find(|board| !gates(board));
            let theirs = || usual(around.iter().flat_map(|it| view.tree.boards_of(it)).filter(|board| !gates(board)));
            boards.extend(own.or_else(theirs).map(str::to_owned));
        }
    });
    copy.leave_ladder(ladder);
    let value = &mut copy.value;
    let (name, tab) = (value.get("name").text().to_owned(), job.annotation(TAB_NAME).text());
    if !tab.is_empty() && value.get("annotations").get(TAB_NAME).text() == tab {
        // A tab is often its job's name without a prefix or a suffix.
        let (before, after) = job.name.split_once(tab).unwrap_or_default();
        let short = name.strip_prefix(before).and_then(|rest| rest.strip_suffix(after)).filter(|it| *it != tab);
        *value.slot("annotations").slot(TAB_NAME) = short.filter(|it| !it.is_empty()).unwrap_or(&name).into();
    }
    for field in ["context", "trigger", "rerun_command"] {
        if value.get(field).text() == job.get(field).text() {
            value.remove(field);
        }
    }
    if copy.kind == JobKind::Presubmit {
        let names = Triggers::NAMES;
        let lost = names.path_filters().into_iter().chain([names.run_before_merge, names.skip_report]);
        lost.for_each(|field| drop(value.remove(field)));
        (*value.slot(names.always_run), *value.slot(names.optional)) = (false.into(), true.into());
    }
}

fn repo_of(job: &Job, copy: &Wanted) -> String {
    if copy.repo.is_empty() { job.own_repo().unwrap_or_default() } else { copy.repo.clone() }
}

/// Makes `copy` a job of another kind, as the jobs of that kind around it are.
fn convert<'a>(
    view: &'a View<'a>,
    job: &'a Job<'a>,
    copy: &mut Wanted,
    kind: JobKind,
    notes: &mut Vec<String>,
) -> Result<(), Refusal> {
    let refuse = |reason: &str| Refusal(format!("`{}` cannot become a {kind}: {reason}", job.name));
    if job.is_in_repo && kind == JobKind::Periodic {
        return Err(refuse("in-repo config holds no periodics"));
    }
    let repo = job.own_repo().ok_or_else(|| refuse("it clones no repository; give it `extra_refs` first"))?;
    copy.file = file_for(view, job, kind, &repo).to_owned();
    let around = neighbours::around(view, &copy.file, kind, &repo);
    let theirs = |fields: &[&'static str]| {
        let part = |job: &Job| as_written(job.node, schema::shape(kind.name())).entries().to_vec();
        let own = |job: &&Job| Value::map(part(job).into_iter().filter(|(key, _)| fields.contains(&&**key)));
        usual(around.iter().map(own)).unwrap_or_else(|| Value::map::<&str>([]))
    };
    let (value, shape) = (&mut copy.value, schema::shape(kind.name()));
    if job.kind == JobKind::Periodic {
        let refs = value.slot("extra_refs").items_mut();
        let own = refs.remove(refs.iter().position(|it| it.get("workdir").is_true()).unwrap_or(0));
        value.merge(&Value::map(own.entries().iter().filter(|(key, _)| OF_A_REF.contains(&&**key)).cloned()));
        value.merge(&match job.is_for_trunk() {
            true => theirs(&["branches", "skip_branches"]),
            false => Value::map([("branches", Value::list([own.get("base_ref").clone()]))]),
        });
    } else if kind == JobKind::Periodic {
        let (org, name) = repo.rsplit_once('/').unwrap_or((&repo, ""));
        let cloned = usual(around.iter().flat_map(|it| it.named_branches())).filter(|_| job.is_for_trunk());
        let branch = cloned.or_else(|| job.named_branches().into_iter().next()).unwrap_or_default();
        let mut own = Value::map([("org", org.into()), ("repo", name.into()), ("base_ref", branch.into())]);
        own.entries_mut().extend(value.entries_mut().extract_if(.., |(key, _)| OF_A_REF.contains(&&**key)));
        value.slot("extra_refs").items_mut().insert(0, own);
        // Its neighbours' `cron` would start them all at once.
        let interval = usual(around.iter().map(|it| it.get("interval").text()).filter(|it| !it.is_empty()));
        let interval = interval.unwrap_or(USUAL_INTERVAL);
        *value.slot("interval") = interval.into();
        notes.push(format!("the new periodic runs every {interval}; `interval=DURATION` sets another"));
    }
    value.entries_mut().retain(|(key, _)| shape.field(key).is_some());
    if let Some(annotations) = value.get_mut("annotations") {
        // The original's boards are for its kind, and nobody is alerted to a pull request's failure.
        let alerts = [ALERT_EMAIL, annotation::FAILURES_TO_ALERT, annotation::STALE_HOURS];
        let goes =
            |key: &str| key == DASHBOARDS && !around.is_empty() || kind == JobKind::Presubmit && alerts.contains(&key);
        annotations.entries_mut().retain(|(key, _)| !goes(key));
    }
    (copy.kind, copy.repo) = (kind, if kind == JobKind::Periodic { String::new() } else { repo });
    Ok(())
}

/// Where the twins of the jobs in the original's file stand; else a file beside it with such jobs; else its own.
fn file_for<'a>(view: &'a View<'a>, job: &'a Job<'a>, kind: JobKind, repo: &str) -> &'a std::path::Path {
    let stems: Vec<String> = view.jobs().iter().filter(|it| it.path() == job.path()).map(twin::key).collect();
    let is_writable = |it: &&Job| other_generator(&it.node.document().file).is_none();
    let near = view.jobs().iter().filter(|it| it.kind == kind && it.path().parent() == job.path().parent());
    let near = near.filter(|it| it.is_for_trunk() == job.is_for_trunk() && it.own_repo().as_deref() == Some(repo));
    let near = near.filter(is_writable);
    let own = near.clone().any(|it| it.path() == job.path()).then(|| job.path());
    let of_twins = usual(near.clone().filter(|it| stems.contains(&twin::key(it))).map(Job::path));
    of_twins.or(own).or_else(|| usual(near.map(Job::path))).unwrap_or(job.path())
}

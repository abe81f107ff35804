//! A move of a hand-written job: its fields, its tabs and the fixture are edited where they stand.
//! Git is its ledger.

use anyhow::{Result, bail};

use super::plan::{Plan, Purpose, target};
use super::{Direction, Order, path_filter};
use crate::base::words::{count, printable, suggest};
use crate::generate::render::layer::comma_items;
use crate::generate::render::stage;
use crate::model::prow::Triggers;
use crate::model::testgrid::annotation::{ALERT_EMAIL, DASHBOARDS};
use crate::output::{Change, Rewrite};
use crate::promotion::{Clock, Standing, Step};
use crate::settings::{Ladder, Stage, Track};
use crate::syntax::yaml::{Node, Value};
use crate::tree::View;
use crate::tree::neighbours::usual_board;

/// Where the job stands on the ladder that it is to move on. If several share the name, the one on a ladder is meant.
pub fn find<'a>(order: &Order, view: &'a View<'a>) -> Result<Standing<'a>> {
    let namesakes = view.jobs().iter().filter(|job| job.name == order.job);
    let standing =
        namesakes.map(|job| Standing::of(view, job, &view.snapshot.settings)).max_by_key(|it| it.stage().is_some());
    let Some(standing) = standing else {
        if let Some((file, fault)) = view.snapshot.broken().find_map(|file| Some((file, file.fault.as_ref()?))) {
            let at = file.at(fault.offset).shown(view.tree.source.here());
            bail!("found no job `{}`, but {at} cannot be read: {}; {}", order.job, fault.message, fault.help);
        }
        bail!(
            "there is no job `{}`; {}",
            order.job,
            suggest(
                &order.job,
                view.jobs().iter().map(|job| job.name).chain(view.snapshot.generated().map(|it| it.job.name()))
            )
        )
    };
    let asked = match order.direction {
        Direction::Up(to) | Direction::Down(to) => to.map(Stage::track),
        Direction::Retire => None,
    };
    let track = asked.filter(|track| *track == Track::Periodic || standing.job.kind.track() == Some(*track));
    Ok(Standing { track: track.or(standing.track).or(Some(Track::Periodic)), ..standing })
}

/// The error says why the move cannot be made.
pub fn plan(order: &Order, standing: Standing) -> Result<(Plan, Stage), String> {
    let from = standing.stage().ok_or("no ladder governs it; set its triggers directly")?;
    let (purpose, to) = match order.direction {
        Direction::Retire => return Err("it is written by hand, and has no ledger to end; remove the job".to_owned()),
        Direction::Down(to) => {
            target(from, to.or(from.previous()), false).map(|to| (Purpose::Demotion { from, to }, to))?
        }
        Direction::Up(to) => {
            let to = target(from, to.or(from.next()), true)?;
            let clock = Clock::read(&[standing], None, order.today).pop().unwrap_or_default();
            let since = clock.started().unwrap_or(order.today);
            let step = Step { from: Some(from), since: Some(since), ..Step::of(standing, to, order.today) };
            if let Some(day) = step.served_on().filter(|day| clock.merged.is_none() && *day > order.today) {
                let days = count(standing.ladder.days_in(from) as usize, "day");
                return Err(format!(
                    "git does not show it as {from} yet, and its {days} there count from that commit, so until {day} at least"
                ));
            }
            (Purpose::Promotion { from, since, to, is_by_path: standing.is_by_path() }, to)
        }
    };
    Ok((Plan { entries: Vec::new(), purpose }, to))
}

/// The files as they are once the job is at `to`, and a line for each setting that is set aside, restored or removed.
pub fn edit(standing: Standing, to: Stage) -> Result<(Vec<Change>, String), String> {
    let Standing { view, job, ladder, .. } = standing;
    if let Some(demand) = standing.demand().filter(|it| to < Stage::Required && it.document().path() != job.path()) {
        return Err(format!(
            "Tide would still wait for it, because of {}",
            demand.location().shown(view.tree.source.here())
        ));
    }
    // Its forks for release branches share its tab, which stays on the board while any of them is required.
    let is_fork_required =
        view.jobs().iter().any(|other| other.name == job.name && other.id != job.id && other.is_merge_blocking());
    let ladder = &Ladder {
        required_board: if is_fork_required && to < Stage::Required {
            String::new()
        } else {
            ladder.required_board.clone()
        },
        ..ladder.clone()
    };
    // The required board has a counterpart for the other presubmits, and a tab passes between the two.
    let is_declared = |name: &str| view.tree.testgrid.dashboards.iter().any(|board| board.get("name").text() == name);
    let counterpart = ladder.required_board.strip_suffix("-blocking").map(|stem| format!("{stem}-nonblocking"));
    let crosses = [Some(to), standing.stage()].contains(&Some(Stage::Required));
    let counterpart = counterpart.as_deref().filter(|name| crosses && is_declared(name));
    let is_of_track = |board: &str| {
        to.track().stages().iter().any(|stage| ladder.board(*stage) == Some(board))
            || to == Stage::Required && counterpart == Some(board)
    };
    let tabs: Vec<_> = view.tree.testgrid.tabs_of(job.name).iter().filter(|tab| is_of_track(tab.board)).collect();
    let by_tab = !tabs.is_empty() && !job.annotated_boards().any(is_of_track);

    let was_manual = standing.stage() == Some(Stage::Manual);
    let refiltered = if to == Stage::Manual {
        path_filter::comment_out(job.node)
    } else {
        was_manual.then(|| path_filter::bring_back(job.node)).flatten()
    };
    let node = refiltered.as_ref().and_then(|file| job.node.counterpart_in(file)).unwrap_or(job.node);
    let mut wanted = at_stage(if was_manual { node } else { job.node }, to, ladder, by_tab);
    let mut notes = removals(node, &wanted);
    // TestGrid refuses a job that is on no board, so one that leaves its last goes where its neighbours are.
    let loses_last_board = ladder.board(to).is_none()
        && view.tree.boards_of(job).next().is_some()
        && view.tree.boards_of(job).all(is_of_track);
    let is_plain = |board: &str| !stage::may_gate(board, ladder, job.conventions);
    let is_on = |wanted: &str| view.tree.boards_of(job).any(|board| board == wanted);
    let beside = counterpart.filter(|board| to < Stage::Required && is_on(&ladder.required_board) && !is_on(board));
    let refuge = beside.or_else(|| loses_last_board.then(|| usual_board(view, job, is_plain)).flatten());
    if let Some(board) = refuge {
        notes += &format!("put it on `{}`, as its neighbours are\n", printable(board));
    }
    if !by_tab {
        let listed = comma_items(wanted.get("annotations").get(DASHBOARDS).text());
        let kept = listed.iter().map(String::as_str).filter(|board| to < Stage::Required || counterpart != Some(board));
        let boards = Vec::from_iter(refuge.into_iter().chain(kept));
        if boards != listed {
            *wanted.slot("annotations").slot(DASHBOARDS) = boards.join(", ").into();
        }
    }
    if refiltered.is_some() {
        notes += if was_manual {
            "restored its path filter\n"
        } else {
            "its path filter is now a comment, which `promote` restores\n"
        };
    }

    let mut rewrite = Rewrite::default();
    rewrite.job(job.kind, node, &wanted);
    for (index, tab) in tabs.iter().enumerate().filter(|(_, tab)| Some(tab.board) != ladder.board(to)) {
        let (document, extent) = (tab.node.document(), tab.node.extent());
        let lines = document.at(extent.start).line()..=document.at(extent.end).line();
        if let Some(comment) = document.comments().find(|comment| lines.contains(&comment.line())) {
            return Err(format!(
                "its tab has a comment at {}; move the tab by hand",
                comment.shown(view.tree.source.here())
            ));
        }
        rewrite.editor(tab.node).remove(tab.node);
        let Some(name) = ladder.board(to).or(refuge).filter(|_| by_tab && index == 0) else { continue };
        let board = view.tree.testgrid.dashboards.iter().find(|board| board.get("name").text() == name);
        let board = *board.ok_or_else(|| format!("no TestGrid file declares `{name}`, where its tab would go"))?;
        let moved = with_alert(Value::from(tab.node), to, ladder);
        match board.get("dashboard_tab") {
            list if list.is_filled() => rewrite.editor(board).push(list, moved),
            _ => rewrite.editor(board).set(board, &["dashboard_tab"], Value::list([moved])),
        };
    }
    let mut changes = rewrite.finish().map_err(|declined| declined.to_string())?;
    // The job's file was read with its path filter changed already.
    let stored = &job.node.document().file;
    match changes.iter_mut().find(|change| change.path == stored.path) {
        Some(change) => change.before = Some(stored.clone()),
        None => changes.extend(refiltered.iter().map(|it| Change::edit(stored, it.file.clone()))),
    }
    Ok((changes, notes))
}

/// Quotes each entry that `wanted` lacks, with the comments on its lines.
fn removals(job: Node, wanted: &Value) -> String {
    let told = |entry: Node| {
        let lines = entry.key_location().line()..=job.document().at(entry.extent().end).line();
        let comments = job.document().comments().filter(|it| lines.contains(&it.line()));
        let comments: String = comments.map(|it| format!(" {}", it.text())).collect();
        format!("removed `{}: {}{comments}`\n", entry.key(), Value::from(entry).to_json())
    };
    job.entries().filter(|entry| entry.is_set() && wanted.get(entry.key()).is_null()).map(told).collect()
}

/// What `render` would make of the job at that stage.
fn at_stage(job: Node, to: Stage, ladder: &Ladder, by_tab: bool) -> Value {
    let mut value = Value::from(job);
    if !(by_tab && to.track() == Track::Periodic) {
        stage::apply(&mut value, to, ladder, by_tab, &Value::default());
    }
    if to.track() == Track::Presubmit && to < Stage::Required && Triggers::of(job).run_before_merge.is_true() {
        value.remove(Triggers::NAMES.run_before_merge);
    }
    // Somebody must still hear of its failures.
    let alert = job.get("annotations").get(ALERT_EMAIL);
    if alert.is_filled() && value.get("annotations").get(ALERT_EMAIL).is_null() {
        *value.slot("annotations").slot(ALERT_EMAIL) = alert.into();
    }
    value
}

/// Adds the release team's address to a tab that becomes blocking, and takes it from any other that has another.
fn with_alert(mut tab: Value, to: Stage, ladder: &Ladder) -> Value {
    let listed = tab.get("alert_options").get("alert_mail_to_addresses").text().to_owned();
    let addresses = stage::alerted(comma_items(&listed), to, ladder);
    if !addresses.is_empty() {
        *tab.slot("alert_options").slot("alert_mail_to_addresses") = addresses.join(", ").into();
    }
    tab
}

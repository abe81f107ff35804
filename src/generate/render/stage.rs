//! What follows from a job's stage. It is applied last and in code, so that no template or layer can
//! get around the ladder. A job that already reads as its stage is left alone.

use super::layer::{comma_items, edit_comma_list};
use crate::model::prow::Triggers;
use crate::model::stage as reading;
use crate::model::testgrid::annotation::{ALERT_EMAIL, DASHBOARDS, TAB_NAME};
use crate::settings::{Conventions, Ladder, Stage, Track};
use crate::syntax::yaml::Value;

/// The stage that a job reads as, on the ladder of `stage`.
pub fn read(job: &Value, stage: Stage, ladder: &Ladder) -> Stage {
    let boards = comma_items(job.get("annotations").get(DASHBOARDS).text());
    reading::read(job, stage.track(), boards.iter().map(String::as_str), ladder)
}

/// The field that gives the job that stage.
pub fn cause(job: &Value, stage: Stage) -> &Value {
    let triggers = Triggers::of(job);
    let filter = triggers.path_filters().into_iter().find(|filter| !filter.is_null());
    match stage.track() {
        Track::Periodic => job.get("annotations").get(DASHBOARDS),
        Track::Presubmit => filter.unwrap_or(triggers.always_run),
    }
}

/// `cause` is the ledger's entry, for `explain` to point to.
pub fn apply(job: &mut Value, stage: Stage, ladder: &Ladder, tab_by_hand: bool, cause: &Value) {
    let reads_as = read(job, stage, ladder);
    let is_in_place = reads_as == stage || tab_by_hand && stage.track() == Track::Periodic && reads_as < stage;
    if !is_in_place && stage.track() == Track::Presubmit {
        set_triggers(job, stage, cause);
    }
    let own_board = ladder.board(stage);
    edit_comma_list(job, DASHBOARDS, cause, |boards| {
        if !is_in_place {
            boards.retain(|board| !stage.track().stages().iter().any(|other| ladder.board(*other) == Some(board)));
        }
        if let Some(board) = own_board.filter(|board| !tab_by_hand && !boards.iter().any(|listed| listed == board)) {
            // Only the first board's tab gets the alert address.
            boards.insert(0, board.to_owned());
        }
    });
    if !is_in_place && (stage == Stage::Blocking || reads_as == Stage::Blocking) {
        edit_comma_list(job, ALERT_EMAIL, cause, |addresses| {
            *addresses = alerted(std::mem::take(addresses), stage, ladder)
        });
    }
}

/// What a job says of its stage before [`apply`], to be compared with what it says after.
pub struct Stated {
    flags: [Value; 3],
    lists: [Value; 2],
}

const FLAGS: [&str; 3] = ["always_run", "optional", "skip_report"];
const LISTS: [&str; 2] = [DASHBOARDS, ALERT_EMAIL];

impl Stated {
    pub fn of(job: &Value) -> Self {
        Self {
            flags: FLAGS.map(|key| job.get(key).clone()),
            lists: LISTS.map(|key| job.get("annotations").get(key).clone()),
        }
    }

    /// The lists that have lost an item in `job`.
    fn shortened<'s>(&'s self, job: &Value) -> Vec<(&'static str, &'s Value)> {
        let is_shortened = |(key, stated): &(&str, &Value)| {
            let now = job.get("annotations").get(key);
            now != *stated && comma_items(stated.text()).iter().any(|item| !comma_items(now.text()).contains(item))
        };
        LISTS.into_iter().zip(&self.lists).filter(is_shortened).collect()
    }

    /// The stated values that are not true of `job`.
    pub fn overruled<'s>(&'s self, job: &'s Value) -> impl Iterator<Item = &'s Value> {
        let flags =
            FLAGS.into_iter().zip(&self.flags).filter(|(key, stated)| !stated.is_null() && job.get(key) != *stated);
        flags.chain(self.shortened(job)).map(|(_, stated)| stated)
    }

    /// Gives `job` those back, and its triggers whole: half of them would leave the next move to chance.
    pub fn put_back(&self, job: &mut Value) {
        self.shortened(job).into_iter().for_each(|(key, stated)| *job.slot("annotations").slot(key) = stated.clone());
        for (key, stated) in FLAGS.into_iter().zip(&self.flags) {
            job.remove(key);
            job.entries_mut().extend((!stated.is_null()).then(|| (key.into(), stated.clone())));
        }
    }
}

/// The alert addresses of a job that enters or leaves the blocking board.
pub fn alerted(mut addresses: Vec<String>, stage: Stage, ladder: &Ladder) -> Vec<String> {
    addresses.retain(|address| *address != ladder.blocking_alert);
    addresses.extend(
        (stage == Stage::Blocking).then(|| ladder.blocking_alert.clone()).filter(|address| !address.is_empty()),
    );
    addresses
}

fn set_triggers(job: &mut Value, stage: Stage, cause: &Value) {
    match stage {
        Stage::Manual => Triggers::NAMES.path_filters().iter().for_each(|field| drop(job.remove(field))),
        // test-infra refuses a required job that runs only on some paths.
        Stage::Required => drop(job.remove("run_if_changed")),
        _ => {}
    }
    let has_path_filter = Triggers::of(&*job).path_filters().iter().any(|filter| !filter.text().is_empty());
    let flag = |value: bool| Value::from(value).because_of(cause);
    *job.slot("always_run") = flag(stage != Stage::Manual && !has_path_filter);
    // Even a manual job must be optional, or one failed run on request would block the merge.
    *job.slot("optional") = flag(stage != Stage::Required);
    *job.slot("skip_report") = flag(stage == Stage::Silent);
}

/// Whether a board is one that releases or merges wait for, or is named like one.
pub fn may_gate(board: &str, ladder: &Ladder, conventions: &Conventions) -> bool {
    ladder.has_board(board)
        || board.starts_with(&conventions.release.board_prefix)
        || board.ends_with("-blocking")
        || board.ends_with("-informing")
}

/// Removes the original's release boards, alerts, fork marks, tab name, triggers and context from a canary.
pub fn make_canary(job: &mut Value, ladder: &Ladder, conventions: &Conventions, cause: &Value) {
    edit_comma_list(job, DASHBOARDS, cause, |boards| boards.retain(|board| !may_gate(board, ladder, conventions)));
    edit_comma_list(job, ALERT_EMAIL, cause, |addresses| addresses.retain(|address| *address != ladder.blocking_alert));
    if let Some(annotations) = job.get_mut("annotations") {
        annotations.entries_mut().retain(|(key, _)| !key.starts_with("fork-per-release") && &**key != TAB_NAME);
    }
    let starts = ["trigger", "rerun_command", "run_before_merge", "always_run"];
    for field in starts.into_iter().chain(Triggers::NAMES.path_filters()).chain(["context"]) {
        job.remove(field);
    }
}

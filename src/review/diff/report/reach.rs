//! Lost and gained tests, and lost cells, in words.

use super::line::Style::{Name, New, Old, Plain};
use super::line::{Item, Line, Style};
use crate::base::sequence::gather;
use crate::base::words::count;
use crate::review::diff::model::{CellLoss, Change, Diff, JobChange};

/// The tests, with the jobs that lose them or cease to block.
pub fn unblocked(diff: &Diff) -> Option<Item> {
    let tests = Some(&diff.losses.unblocked).filter(|tests| !tests.is_empty())?;
    let loses_some =
        |job: &JobChange| job.tests.iter().flat_map(|it| &it.lost).any(|it| tests.binary_search(it).is_ok());
    let causes =
        diff.jobs.iter().filter(|job| job.gates && (loses_some(job) || job.tests.is_some() && job.moves_a_gate()));
    let title = Line::of(Old, count(tests.len(), "test")).say(" that no blocking or required job is known to run now");
    let parts = listed(tests, Old, "− ").collect();
    Some(Item { title, jobs: causes.map(|job| job.name.clone()).collect(), parts, ..Item::default() })
}

/// Jobs that lose and gain the same tests are told together.
pub fn turnover(jobs: &[JobChange]) -> Vec<Item> {
    let stayed = jobs.iter().filter(|job| matches!(job.change, Change::Changed | Change::Renamed));
    let changes = stayed.filter_map(|job| Some(((&job.tests.as_ref()?.lost, &job.tests.as_ref()?.gained), job)));
    let mut groups = gather(changes.filter(|((lost, gained), _)| !lost.is_empty() || !gained.is_empty()));
    groups.sort_by_key(|(_, jobs)| !jobs.iter().any(|job| job.gates));
    let item = |((lost, gained), jobs): &((&Vec<String>, &Vec<String>), Vec<&JobChange>)| {
        let (who, jobs) = match &jobs[..] {
            [job] => (Line::of(Name, &job.name), Vec::new()),
            _ => (Line::of(Plain, count(jobs.len(), "job")), jobs.iter().map(|job| job.name.clone()).collect()),
        };
        let title = who.say(format!(": {} lost, {} gained", count(lost.len(), "test"), gained.len()));
        Item {
            title,
            jobs,
            parts: listed(lost, Old, "− ").chain(listed(gained, New, "+ ")).collect(),
            ..Item::default()
        }
    };
    groups.iter().map(item).collect()
}

fn listed(tests: &[String], style: Style, sign: &'static str) -> impl Iterator<Item = Item> {
    tests.iter().map(move |name| Item::new(Line::of(Plain, sign).and(style, name), []))
}

pub fn cell(loss: &CellLoss) -> Item {
    let title = Line::of(Plain, "the cell ").and(Name, loss.cell.to_string());
    let title = match loss.stage.and_then(|stage| Some((stage.old?, stage.new))) {
        None => title.say(" ").and(Old, "loses its last job on master"),
        Some((old, None)) => {
            title.say(" ").and(Old, format!("loses its last {}", old.track())).say(format!(", which was {old}"))
        }
        Some((old, Some(new))) => title.say(" falls: ").and(Old, old.name()).say(" → ").and(New, new.name()),
    };
    Item::new(title, [])
}

//! Added jobs, told by how they differ from the jobs that they are like.

use super::fold::{Fact, REPEATED};
use super::line::Style::{Code, Name, New, Old, Plain, Warning};
use super::line::{Item, Line};
use super::phrases;
use crate::base::sequence::{gather, grouped};
use crate::base::words::{count, some_of};
use crate::review::diff::model::{JobChange, Like, OldNew};

/// What a job's own item says of its model.
pub fn details(like: &Like) -> Vec<Line> {
    let facts = facts(like, |fact| fact.path.starts_with("annotations."));
    let title = Line::of(Plain, "like ").and(Name, &like.name).say(if facts.is_empty() { "" } else { ", except:" });
    [title].into_iter().chain(phrases::lines(&facts)).chain(forgotten(like)).collect()
}

/// The differences, less those that follow the name where `goes_without_saying`.
fn facts(like: &Like, goes_without_saying: fn(&Fact) -> bool) -> Vec<Fact<'_>> {
    let all = like.fields.iter().flat_map(Fact::all_of);
    all.filter(|fact| !(like.follows_name(fact.edit) && goes_without_saying(fact))).collect()
}

fn forgotten(like: &Like) -> Option<Line> {
    let words = some_of(Some(&like.unswapped).filter(|words| !words.is_empty())?, 3);
    Some(Line::of(Warning, format!("still has its model's {}: ", like.swap.as_ref()?.old)).and(Code, words))
}

/// Takes out the jobs that are copied together, as for a new branch, and tells each such set once, with whether it moves a gate.
pub fn take_sets<'d>(jobs: &mut Vec<&'d JobChange>) -> Vec<(bool, Item)> {
    let swap = |job: &'d JobChange| {
        let swap = job.like.as_ref()?.swap.as_ref()?;
        Some((&swap.old, &swap.new, job.moves_a_gate()))
    };
    let sizes = grouped(jobs.iter().filter_map(|job| Some((swap(job)?, ()))));
    let is_in_set = |job: &mut &'d JobChange| swap(job).is_some_and(|swap| sizes[&swap].len() >= REPEATED);
    let sets =
        gather(Vec::from_iter(jobs.extract_if(.., is_in_set)).into_iter().filter_map(|it| Some((swap(it)?, it))));
    sets.into_iter().map(|((old, new, gates), jobs)| (gates, set(OldNew { old, new }, &jobs))).collect()
}

fn set(swap: OldNew<&String>, jobs: &[&JobChange]) -> Item {
    let title = Line::of(Plain, format!("{} ", count(jobs.len(), "job"))).and(New, "added");
    let stages = gather(jobs.iter().filter(|job| job.moves_a_gate()).filter_map(|job| Some((job.stage.new?, ()))));
    let title = title.say(match &stages[..] {
        [] => String::new(),
        [(stage, _)] => format!(" as {stage}"),
        _ => format!(
            " ({})",
            Vec::from_iter(stages.iter().map(|(stage, of)| format!("{} as {stage}", of.len()))).join(", ")
        ),
    });
    let title = match swap.old.is_empty() {
        true => title.say(", each like the job without ").and(New, swap.new),
        false => title.say(" for ").and(New, swap.new).say(", each like its counterpart for ").and(Old, swap.old),
    };
    let likes = || jobs.iter().filter_map(|job| Some((*job, job.like.as_ref()?)));
    let holders =
        gather(likes().flat_map(|(job, like)| facts(like, |_| true).into_iter().map(move |it| (it, &job.name))));
    let who = |names: &[&String]| match names {
        _ if names.len() == jobs.len() => Line::of(Plain, "all: "),
        [name] => Line::of(Name, name).say(": "),
        _ => Line::of(Plain, format!("{}: ", count(names.len(), "job"))),
    };
    let differences = holders.iter().map(|(fact, names)| phrases::fact(who(names), fact));
    let warnings = likes().filter_map(|(job, like)| Some(who(&[&job.name]).then(forgotten(like)?)));
    Item { jobs: phrases::names(jobs), ..Item::new(title, differences.chain(warnings)) }
}

//! A release cut, in words.

use std::collections::{BTreeMap, BTreeSet};

use super::fold::Folded;
use super::line::Style::{Code, Name, New, Old, Plain, Warning};
use super::line::{Item, Line};
use super::phrases;
use crate::base::sequence::gather;
use crate::base::words::count;
use crate::review::diff::model::{Cut, Diff, JobChange, Part};
use crate::settings::Version;

/// For the headline.
pub fn events(diff: &Diff) -> Vec<String> {
    let releases = |test: fn(&Part) -> bool| -> BTreeSet<Version> {
        diff.jobs.iter().filter(|job| job.part.as_ref().is_some_and(test)).filter_map(|job| job.release).collect()
    };
    let mut forked = releases(|part| matches!(part, Part::Forked { .. }));
    forked.extend(diff.cuts.iter().filter(|cut| !cut.missing.is_empty()).map(|cut| cut.release));
    let told = |releases: BTreeSet<Version>, verb| {
        releases.into_iter().map(move |release| format!("release {release} is {verb}"))
    };
    let found = diff.cuts.iter().map(|cut| cut.findings.len()).sum();
    let findings = (found > 0).then(|| format!("its forks bring {}", count(found, "finding")));
    let dropped = told(releases(|part| matches!(part, Part::Dropped)), "dropped");
    let passing = diff.jobs.iter().filter(|job| job.rotation.is_some()).count();
    let rotation =
        (passing > 0).then(|| format!("a rotation moves {} to another release's board", count(passing, "job")));
    told(forked, "cut").chain(findings).chain(dropped).chain(rotation).collect()
}

pub fn items(diff: &Diff) -> Vec<Item> {
    let with = |test: fn(&Part) -> bool| diff.jobs.iter().filter(move |job| job.part.as_ref().is_some_and(test));
    let mut items = Vec::new();
    for cut in &diff.cuts {
        let forks = with(|part| matches!(part, Part::Forked { .. })).filter(|job| job.release == Some(cut.release));
        items.extend(of_cut(cut, &Vec::from_iter(forks)));
    }
    let rotated: Vec<&JobChange> = with(|part| matches!(part, Part::Rotated)).collect();
    if !rotated.is_empty() {
        let title = format!(
            "{} of earlier releases aged by a rotation, with their next name, version marker or schedule",
            count(rotated.len(), "job")
        );
        items.push(Item { jobs: phrases::names(&rotated), ..Item::new(Line::of(Plain, title), []) });
    }
    let passing =
        diff.jobs.iter().filter_map(|job| Some(((job.rotation?.old, job.rotation?.new, job.stage.new?), job)));
    for ((old, new, stage), jobs) in gather(passing) {
        let title = Line::of(Plain, format!("rotation: {} from the {stage} board of ", count(jobs.len(), "job")));
        let title = title.and(Old, old.to_string()).say(" to that of ").and(New, new.to_string());
        items.push(Item { jobs: phrases::names(&jobs), ..Item::new(title, []) });
    }
    for (release, jobs) in gather(with(|part| matches!(part, Part::Dropped)).filter_map(|it| Some((it.release?, it)))) {
        let title = Line::of(Name, release.to_string()).say(": ").and(Old, "dropped");
        let title = title.say(format!(", with {}", count(jobs.len(), "job")));
        items.push(Item { jobs: phrases::names(&jobs), ..Item::new(title, by_stage(&jobs)) });
    }
    items
}

fn of_cut(cut: &Cut, forks: &[&JobChange]) -> Vec<Item> {
    let mut items = Vec::new();
    let differing: Vec<&JobChange> = forks.iter().copied().filter(|job| !job.departures().is_empty()).collect();
    if !forks.is_empty() {
        let title = Line::of(Name, cut.release.to_string()).say(format!(": {} ", count(forks.len(), "job")));
        let faithful = format!(", {} of them just as the forker would", forks.len() - differing.len());
        let title = title.and(New, "forked").say(faithful);
        items.push(Item { jobs: phrases::names(forks), ..Item::new(title, by_stage(forks)) });
    }
    for ((rule, message), same) in gather(cut.findings.iter().map(|it| ((it.rule, &it.message), it))) {
        let title = Line::of(Warning, format!("{} with a new finding: ", count(same.len(), "fork"))).say(message);
        let jobs = same.iter().filter_map(|it| Some(it.job_name()?.to_owned())).collect();
        items.push(Item { jobs, ..Item::new(title, [Line::of(Code, rule.0).say(": ").say(&same[0].help)]) });
    }
    let missing = cut.missing.iter().map(|job| {
        let stage = job.stage.map(|stage| format!("{stage} ")).unwrap_or_default();
        Item::new(Line::of(Name, &job.name).say(format!(" ({stage}{})", job.kind)), [])
    });
    if !cut.missing.is_empty() {
        let title = format!("missing: the forks of {} marked `fork-per-release`", count(cut.missing.len(), "job"));
        items.push(Item { parts: missing.collect(), ..Item::new(Line::of(Warning, title), []) });
    }
    let Folded { bumps, groups, own } = Folded::of(&differing, JobChange::departures);
    for (job, facts) in differing.iter().zip(own).filter(|(_, facts)| !facts.is_empty()) {
        let mut title = phrases::named(job).and(Warning, " differs from ");
        title = match &job.part {
            Some(Part::Forked { master, .. }) if *master != job.name => title.and(Name, master),
            _ => title.say("its master job"),
        };
        items.push(Item::new(title, phrases::lines(&facts)));
    }
    for group in groups {
        let title = Line::of(Plain, phrases::tally(&group.jobs)).and(Warning, " differ from their master jobs alike");
        items.push(Item { jobs: phrases::names(&group.jobs), ..Item::new(title, phrases::lines(&group.facts)) });
    }
    if !bumps.is_empty() {
        items.push(Item { title: Line::of(Warning, "Image tags other than master's"), ..phrases::bumps(bumps) });
    }
    items
}

/// A line for each kind of job, as `periodics: 13 blocking, 9 informing`.
fn by_stage(jobs: &[&JobChange]) -> Vec<Line> {
    let mut kinds = BTreeMap::<_, BTreeMap<_, usize>>::new();
    for job in jobs {
        *kinds.entry(job.kind).or_default().entry(job.stage.new.or(job.stage.old)).or_default() += 1;
    }
    let mut lines = Vec::new();
    for (kind, stages) in kinds {
        let stages = stages.into_iter().rev().map(|(stage, jobs)| match stage {
            Some(stage) => format!("{jobs} {stage}"),
            None => format!("{jobs} on no release board"),
        });
        lines.push(Line::of(Plain, format!("{}: {}", kind.section(), Vec::from_iter(stages).join(", "))));
    }
    lines
}

//! How each kind of change is put into words.

use std::cmp::Reverse;

use super::fold::{Bump, Fact, Group};
use super::line::Style::{Code, Name, New, Old, Plain, Warning};
use super::line::{Item, Line};
use crate::base::sequence::{self, Tag};
use crate::base::source::Here;
use crate::base::words::{and_list, count, some_of};
use crate::generate::manifest::{Cell, Waiver};
use crate::review::diff::model::{
    Change, Field, Goal, JobChange, OldNew, Origin, Progress, Sibling, SpotChange, Stay, Unreadable, When,
};
use crate::settings::Stage;

/// More changed lines of one script are only counted.
const SCRIPT_LINES: usize = 6;
const TABS_NAMED: usize = 6;

pub fn unreadable(fault: &Unreadable) -> Item {
    let when = if fault.side == When::Before { "before" } else { "after" };
    let title = Line::of(Name, &fault.file).and(Warning, format!(" cannot be read {when} the change"));
    let skipped = format!("not compared: {} that it holds on the other side", count(fault.jobs.len(), "job"));
    let details = [Some(fault.message.clone()), (!fault.jobs.is_empty()).then_some(skipped)];
    Item { jobs: fault.jobs.clone(), ..Item::new(title, details.into_iter().flatten().map(|it| Line::of(Plain, it))) }
}

pub fn waiver(waiver: &Waiver, here: &Here) -> Item {
    let place = waiver.at.shown(here);
    let title = Line::of(Name, waiver.job.as_ref().unwrap_or(&place)).and(Warning, " is excused from ");
    let decision = match &waiver.link {
        Some(link) => Line::of(Plain, "decision: ").and(Code, link),
        None => Line::of(Warning, "it has no link to a decision"),
    };
    Item::new(title.and(Code, &waiver.rule), [Line::of(Plain, "reason: ").say(&waiver.reason), decision])
}

pub fn named(job: &JobChange) -> Line {
    Line::of(Name, &job.name).say(format!(" ({})", identity(job)))
}

/// A job that enters (true) or leaves boards that were asked about.
pub fn arrival_or_departure(change: &JobChange, crossings: &[(bool, &String)], facts: &[Fact]) -> Item {
    let mut item = job(change, facts, crossings);
    let mut title = Line::default();
    for (at, &(enters, board)) in crossings.iter().enumerate() {
        let (style, verb) = if enters { (New, "enters") } else { (Old, "leaves") };
        title = title.say(if at == 0 { "" } else { ", " }).and(style, verb).say(" ").and(Code, board);
    }
    item.title.0.splice(..0, title.say(": ").0);
    item
}

/// A job, with the facts and the boards that are not `told` elsewhere.
pub fn job(job: &JobChange, facts: &[Fact], told: &[(bool, &String)]) -> Item {
    let mut title = named(job);
    title = match (job.change, &job.previous_name) {
        (Change::Added, _) => title.say(": ").and(New, "added"),
        (Change::Removed, _) => title.say(": ").and(Old, "removed"),
        (_, Some(previous)) => title.say(": renamed from ").and(Name, previous),
        _ => title,
    };
    title = match (job.stage.old, job.stage.new) {
        (Some(old), Some(new)) if old != new => title.say(": ").and(Old, old.name()).say(" → ").and(New, new.name()),
        (None, Some(new)) => title.say(format!(" as {new}")),
        (Some(old), None) => title.say(format!(", was {old}")),
        _ => title,
    };
    let on_release = |boards: &[String], verb: &str, style| {
        boards
            .iter()
            .filter(|board| told.iter().all(|(_, told)| told != board))
            .map(|board| Line::of(Plain, verb).and(style, board))
            .collect::<Vec<_>>()
    };
    let details = (on_release(&job.release_boards.added, "enters ", New).into_iter())
        .chain(on_release(&job.release_boards.removed, "leaves ", Old))
        .chain(stay(job))
        .chain(job.link.iter().map(|link| Line::of(Plain, "decision: ").and(Code, link)))
        .chain(job.warnings.iter().map(|warning| Line::of(Warning, format!("warning: {warning}"))))
        .chain(lines(facts));
    Item { links: job.links.clone(), ..Item::new(title, details) }
}

fn identity(job: &JobChange) -> String {
    let stage = job
        .stage
        .new
        .filter(|it| !job.stage.differs() && (job.gates && *it > Stage::Unlisted || *it == Stage::Informing));
    let mut words = stage.map(|stage| format!("{stage} ")).unwrap_or_default() + job.kind.name();
    if !job.repo.is_empty() {
        words += &format!(" of {}", job.repo);
    }
    if !job.branches.is_empty() {
        words += &format!(" on {}", some_of(&job.branches, 2));
    }
    words
}

fn stay(job: &JobChange) -> Option<Line> {
    let stage = job.stage.old.filter(|_| job.stage.differs())?;
    let text = match job.stay {
        Some(Stay { since, days, exact }) => {
            let bound = if exact { "" } else { "at least " };
            format!("was {stage} for {bound}{}, since {since}", count(days.unsigned_abs() as usize, "day"))
        }
        None if job.moves_a_gate() => format!("time as {stage}: unknown"),
        None => return None,
    };
    Some(Line::of(Plain, text))
}

/// Those that change which tests run come first.
pub fn lines(facts: &[Fact]) -> Vec<Line> {
    let (tests, others): (Vec<&Fact>, _) = facts.iter().partition(|fact| fact.selects_tests());
    let tests = tests.into_iter().map(|it| fact(Line::of(Warning, "which tests run: "), it));
    tests.chain(others.into_iter().map(|it| fact(Line::default(), it))).collect()
}

pub fn fact(line: Line, Fact { origin, path, edit }: &Fact) -> Line {
    let known = match origin {
        Origin::NodeFile(file) | Origin::File(file) => {
            path.strip_prefix(&**file).map(|rest| rest.trim_start_matches(':'))
        }
        _ => ["spec.containers[0].", "annotations."].iter().find_map(|prefix| path.strip_prefix(prefix)),
    };
    let place: Vec<&str> = [known.unwrap_or(path)].into_iter().chain(edit.within.iter().map(String::as_str)).collect();
    let place = place.join(" ");
    let line = if place.trim().is_empty() { line } else { line.and(Code, place.trim()).say(": ") };
    // `""` would look like a pair of quotes, which some arguments do hold.
    let show =
        |line: Line, style, text: &str| if text.is_empty() { line.say("(empty)") } else { line.and(style, text) };
    match (edit.removed.as_deref(), edit.added.as_deref()) {
        (Some(part), _) if edit.is_move() => line.and(Code, part).say(" moved"),
        (Some(old), Some(new)) => {
            let texts = from_first_difference(OldNew { old, new });
            show(show(line, Old, &texts.old).say(" → "), New, &texts.new)
        }
        (Some(old), None) => show(line.say("− "), Old, old),
        (None, new) => show(line.say("+ "), New, new.unwrap_or_default()),
    }
}

/// Drops most of a long beginning that two texts share, so that their difference is in view.
fn from_first_difference(texts: OldNew<&str>) -> OldNew<String> {
    const KEPT: usize = 24;
    let shared = texts.old.chars().zip(texts.new.chars()).take_while(|(old, new)| old == new).count();
    texts.map(|text| match shared.checked_sub(KEPT).filter(|dropped| *dropped > KEPT) {
        Some(dropped) => std::iter::once('…').chain(text.chars().skip(dropped)).collect(),
        None => text.to_owned(),
    })
}

pub fn setting(field: &Field) -> impl Iterator<Item = Item> {
    Fact::all_of(field).map(|it| Item::new(fact(Line::default(), &it), []))
}

/// Boards, tabs and test groups that come or go are only named, those of one list together.
pub fn testgrid<'f>(fields: impl Iterator<Item = &'f Field>) -> Vec<Item> {
    let whole = |field: &'f Field| {
        let (list, name) = field.path.strip_suffix(']')?.rsplit_once('[')?;
        field.value.either(|value| value.is_null()).then(|| ((list, field.value.old.is_null()), name))
    };
    let (named, changed): (Vec<_>, Vec<_>) = fields.partition(|field| whole(field).is_some());
    let item = |((list, is_added), names): ((&str, bool), Vec<&str>)| {
        let (style, word) = if is_added { (New, "added") } else { (Old, "removed") };
        Item::new(Line::of(Code, format!("{list}[{}]", some_of(names, TABS_NAMED))).say(": ").and(style, word), [])
    };
    changed
        .into_iter()
        .flat_map(setting)
        .chain(sequence::gather(named.into_iter().filter_map(whole)).into_iter().map(item))
        .collect()
}

/// `12 jobs (3 blocking or required)`.
pub fn tally(jobs: &[&JobChange]) -> String {
    match jobs.iter().filter(|job| job.gates).count() {
        0 => count(jobs.len(), "job"),
        gating => format!("{} ({gating} blocking or required)", count(jobs.len(), "job")),
    }
}

/// Blocking jobs first, then required ones.
pub fn names(jobs: &[&JobChange]) -> Vec<String> {
    let mut jobs = jobs.to_vec();
    jobs.sort_by_key(|job| (!job.gates, job.kind));
    jobs.iter().map(|job| job.name.clone()).collect()
}

pub fn group(group: &Group) -> Item {
    let cause = match group.origin {
        Origin::Own | Origin::Tab => Line::of(Plain, "The same change to "),
        Origin::Preset(labels) if labels.is_empty() => Line::of(Plain, "A preset without labels reaches "),
        Origin::Preset(labels) => Line::of(Plain, "The preset ").and(Name, labels).say(" reaches "),
        Origin::Defaults => Line::of(Plain, "Prow's defaults reach "),
        Origin::NodeFile(file) => Line::of(Plain, "The node config ").and(Name, file).say(" reaches "),
        Origin::File(file) | Origin::Merging(file) => Line::of(Plain, "The file ").and(Name, file).say(" reaches "),
    };
    let script =
        group.jobs[0].fields.iter().find(|it| matches!(it.origin, Origin::File(_)) && it.origin == *group.origin);
    let details = script.and_then(size_of_patch).map_or_else(|| lines(&group.facts), |size| vec![size]);
    Item { jobs: names(&group.jobs), ..Item::new(cause.say(tally(&group.jobs)), details) }
}

/// `None` for a change to a script that is small enough to quote.
fn size_of_patch(script: &Field) -> Option<Line> {
    let OldNew { old, new } = script.value.as_ref().map(|text| Vec::from_iter(text.text().lines()));
    let steps = sequence::steps(&old, &new).into_iter().filter(|step| step.tag() != Tag::Equal);
    let (added, removed) =
        steps.fold((0, 0), |sum, step| (sum.0 + step.new_range().len(), sum.1 + step.old_range().len()));
    (added + removed > SCRIPT_LINES)
        .then(|| Line::of(Plain, format!("{} added, {removed} removed", count(added, "line"))))
}

pub fn bumps(mut bumps: Vec<Bump>) -> Item {
    bumps.sort_by_cached_key(|bump| (!bump.jobs.iter().any(|job| job.gates), Reverse(bump.jobs.len())));
    let part = |bump: &Bump| {
        let title = Line::of(Code, bump.image).say(": ").and(Old, some_of(&bump.from, 1)).say(" → ").and(New, bump.to);
        Item { jobs: names(&bump.jobs), ..Item::new(title.say(format!(" in {}", tally(&bump.jobs))), []) }
    };
    Item { parts: bumps.iter().map(part).collect(), ..Item::new(Line::of(Plain, "New image tags"), []) }
}

pub fn shift((cell, place): (&Cell, &SpotChange)) -> Item {
    let (line, job) = match place.jobs().new {
        Some(job) => (Line::of(New, "gained"), job),
        None => (Line::of(Old, "lost"), place.jobs().old.unwrap_or_default()),
    };
    let line = line.say(format!(" the {} for ", place.kind)).and(Code, cell.to_string());
    Item::new(line.say(": ").and(Name, job), [])
}

pub fn goal(goal: &Goal) -> Item {
    let verdict = match goal.progress.map(|progress| progress.map(|it| it.met)) {
        OldNew { new: None, .. } => Line::of(Warning, "goal dropped"),
        OldNew { old: None, new: Some(true) } => Line::of(Plain, "new goal, met"),
        OldNew { old: None, new: Some(false) } => Line::of(Warning, "new goal, not met"),
        OldNew { old: Some(true), new: Some(false) } => Line::of(Warning, "goal no longer met"),
        OldNew { old: Some(false), new: Some(true) } => Line::of(Plain, "goal now met"),
        OldNew { new: Some(true), .. } => Line::of(Plain, "goal still met"),
        OldNew { new: Some(false), .. } => Line::of(Plain, "goal still not met"),
    };
    let course = |number: fn(Progress) -> usize| {
        let mut numbers: Vec<_> = [goal.progress.old, goal.progress.new].into_iter().flatten().map(number).collect();
        numbers.dedup();
        numbers.iter().map(usize::to_string).collect::<Vec<_>>().join(" → ")
    };
    let counts = format!(" (has {}, needs {})", course(|it| it.count), course(|it| it.needed));
    Item::new(verdict.say(": ").say(&goal.text).say(counts), [])
}

/// Boards or addresses, with the jobs that come to them or go from them. The verb is for one, and for several.
pub fn turnover(places: &[&String], verb: [&str; 2], jobs: &[&JobChange]) -> Item {
    let line = Line::of(Name, and_list(places)).say(format!(" {} ", verb[usize::from(places.len() > 1)]));
    match jobs {
        [job] => Item::new(line.and(Code, &job.name), []),
        _ => Item { jobs: names(jobs), ..Item::new(line.say(count(jobs.len(), "job")), []) },
    }
}

pub fn approval(approvers: &[&str], jobs: &[&JobChange]) -> Item {
    let title = format!("For {}: {}", count(jobs.len(), "move"), approvers.join("; "));
    Item { jobs: names(jobs), ..Item::new(Line::of(Plain, title), []) }
}

pub fn left_behind(jobs: &[&JobChange]) -> Option<Item> {
    let sibling = |line: Line, (at, sibling): (usize, &Sibling), job: &JobChange| {
        let line = line.say(if at == 0 { " left behind " } else { ", " }).and(Code, &sibling.name);
        match &sibling.branch {
            Some(branch) if sibling.name == job.name => line.say(format!(" on {branch}")),
            _ if sibling.kind == job.kind => line,
            _ => line.say(format!(" (its {} twin)", sibling.kind)),
        }
    };
    let part = |job: &&JobChange| {
        let siblings = job.left_behind.iter().enumerate();
        Item::new(siblings.fold(Line::of(Name, &job.name), |line, it| sibling(line, it, job)), [])
    };
    let mut jobs: Vec<&JobChange> = jobs.iter().copied().filter(|job| !job.left_behind.is_empty()).collect();
    jobs.sort_by_key(|job| !job.gates);
    let title = format!("An edit to {} does not reach a twin or a release's fork", count(jobs.len(), "job"));
    (!jobs.is_empty()).then(|| Item { parts: jobs.iter().map(part).collect(), ..Item::new(Line::of(Plain, title), []) })
}

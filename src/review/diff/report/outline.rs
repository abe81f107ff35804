//! A diff in the order of what matters to a release team, with repeats folded.

use std::collections::{BTreeMap, BTreeSet};

use super::fold::{Fact, Folded};
use super::line::Item;
use super::{added, merging, phrases, reach, release};
use crate::base::sequence::gather;
use crate::base::words::{count, printable, some_of};
use crate::review::diff::model::{Change, Diff, JobChange, Origin, Turnover};
use crate::settings::Stage;

/// The sections, in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    Unreadable,
    Arrivals,
    Settings,
    Waivers,
    Unblocked,
    Cut,
    Gates,
    Approvals,
    Coverage,
    Gating,
    Tests,
    LeftBehind,
    Roster,
    Rest,
    Boards,
    Prow,
}

impl Topic {
    pub fn title(self) -> &'static str {
        match self {
            Self::Unreadable => "Files that cannot be read",
            Self::Arrivals => "Arrivals and departures",
            Self::Settings => "What jobs are judged by",
            Self::Waivers => "Waivers of the promotion rules",
            Self::Unblocked => "Tests that no longer block a release or a merge",
            Self::Tests => "Tests that jobs lose and gain",
            Self::Cut => "Release branches",
            Self::Approvals => "Who must approve",
            Self::LeftBehind => "Left behind",
            Self::Gates => "Release boards and required jobs",
            Self::Coverage => "Coverage",
            Self::Gating => "Changes that reach blocking or required jobs",
            Self::Roster => "Jobs added, removed and renamed",
            Self::Rest => "Changes to other jobs",
            Self::Boards => "Dashboards and alerts",
            Self::Prow => "Prow's main config and plugins",
        }
    }

    /// Whether the release team needs to read it.
    pub fn is_urgent(self) -> bool {
        self <= Self::Gating
    }
}

pub struct Outline {
    pub headline: String,
    /// Counts, load and notes.
    pub summary: Vec<String>,
    /// None is empty.
    pub sections: BTreeMap<Topic, Vec<Item>>,
}

impl Outline {
    pub fn of(diff: &Diff) -> Self {
        let mut outline = Self { headline: headline(diff), summary: summary(diff), sections: BTreeMap::new() };
        outline.add(Topic::Unreadable, diff.unreadable.iter().map(phrases::unreadable));
        outline.add(Topic::Settings, diff.settings.iter().flat_map(phrases::setting));
        outline.add(Topic::Waivers, diff.waivers.iter().map(|it| phrases::waiver(it, &diff.here)));
        outline.add(Topic::Unblocked, reach::unblocked(diff));
        outline.add(Topic::Tests, reach::turnover(&diff.jobs));
        outline.add(Topic::Coverage, diff.losses.cells.iter().map(reach::cell));
        for matrix in &diff.matrices {
            let mut goals: Vec<_> = matrix.goals.iter().filter(|goal| goal.shifts()).collect();
            goals.sort_by_cached_key(|goal| goal.progress.new.is_some_and(|progress| progress.met));
            outline.add(Topic::Coverage, goals.into_iter().map(phrases::goal));
            outline.add(Topic::Coverage, matrix.shifts().map(phrases::shift));
        }
        outline.add(Topic::Cut, release::items(diff));
        let is_told = |job: &JobChange| job.part.is_some() && crossings(job, &diff.boards).next().is_none();
        let jobs: Vec<&JobChange> = diff.jobs.iter().filter(|job| !is_told(job)).collect();
        outline.add_jobs(&jobs, &diff.boards);
        outline.add_approvals(&diff.jobs);
        outline.add(Topic::LeftBehind, phrases::left_behind(&jobs));
        if diff.boards.is_empty() {
            outline.add_turnover(&jobs, |job| &job.boards, [["gains", "gain"], ["loses", "lose"]]);
        }
        let alerted =
            [["is now alerted for", "are now alerted for"], ["is no longer alerted for", "are no longer alerted for"]];
        outline.add_turnover(&jobs, |job| &job.alerts, alerted);
        for (topic, gates) in [(Topic::Gates, true), (Topic::Boards, false)] {
            outline
                .add(topic, phrases::testgrid(diff.testgrid.iter().filter(|it| it.gates == gates).map(|it| &it.field)));
        }
        outline.add(Topic::Gating, merging::items(&diff.prow));
        for field in diff.prow.iter().filter(|field| field.origin == Origin::Own) {
            outline.add(if field.rules_merges() { Topic::Gating } else { Topic::Prow }, phrases::setting(field));
        }
        outline
    }

    pub fn is_urgent(&self) -> bool {
        self.sections.keys().any(|topic| topic.is_urgent() && *topic != Topic::Approvals)
    }

    fn add(&mut self, topic: Topic, items: impl IntoIterator<Item = Item>) {
        items.into_iter().for_each(|item| self.sections.entry(topic).or_default().push(item));
    }

    fn add_jobs(&mut self, jobs: &[&JobChange], boards: &[String]) {
        let (mut jobs, arriving): (Vec<_>, Vec<_>) =
            jobs.iter().partition(|job| crossings(job, boards).next().is_none());
        let sets = added::take_sets(&mut jobs);
        jobs.extend(arriving);
        let Folded { bumps, groups, own } = Folded::of(&jobs, |job| &job.fields);
        let topic_for = |gates| if gates { Topic::Gating } else { Topic::Rest };
        let is_routine = |facts: &[Fact]| !facts.iter().any(Fact::selects_tests);
        let (mut items, mut arrivals) = (Vec::new(), Vec::new());
        for (job, facts) in jobs.iter().zip(&own) {
            if let crossings @ [(arrives, _), ..] = &Vec::from_iter(crossings(job, boards))[..] {
                arrivals.push((!arrives, phrases::arrival_or_departure(job, crossings, facts)));
                continue;
            }
            let topic = match job.change {
                _ if job.moves_a_gate() => Topic::Gates,
                Change::Changed if facts.is_empty() && job.warnings.is_empty() && !job.stage.differs() => continue,
                Change::Changed => topic_for(job.gates),
                _ if job.gates => Topic::Gating,
                _ => Topic::Roster,
            };
            let blocks = job.stage.either(|stage| *stage == Some(Stage::Blocking));
            let is_routine = topic == Topic::Gates || is_routine(facts);
            let mut item = phrases::job(job, facts, &[]);
            item.details.extend(job.like.iter().flat_map(added::details));
            items.push((topic, (is_routine, Some((!blocks, job.kind, job.change))), item));
        }
        items.extend(
            sets.into_iter().map(|(gates, it)| (if gates { Topic::Gates } else { Topic::Roster }, (true, None), it)),
        );
        arrivals.sort_by_key(|(departs, _)| *departs);
        self.add(Topic::Arrivals, arrivals.into_iter().map(|(_, item)| item));
        for group in &groups {
            let topic = topic_for(group.jobs.iter().any(|job| job.gates));
            items.push((topic, (is_routine(&group.facts), None), phrases::group(group)));
        }
        // Test selection comes first, and single jobs before groups, among which they would be overlooked.
        items.sort_by_cached_key(|(_, (is_routine, job), _)| (*is_routine, job.is_none(), *job));
        items.into_iter().for_each(|(topic, _, item)| self.add(topic, [item]));
        if !bumps.is_empty() {
            self.add(topic_for(bumps.iter().flat_map(|bump| &bump.jobs).any(|job| job.gates)), [phrases::bumps(bumps)]);
        }
    }

    fn add_approvals(&mut self, jobs: &[JobChange]) {
        let moves = gather(jobs.iter().filter(|job| !job.approvers.is_empty()).map(|job| (&job.approvers, job)));
        self.add(Topic::Approvals, moves.iter().map(|(approvers, jobs)| phrases::approval(approvers, jobs)));
    }

    fn add_turnover(&mut self, jobs: &[&JobChange], of: fn(&JobChange) -> &Turnover, [gains, loses]: [[&str; 2]; 2]) {
        let mut moves = gather(jobs.iter().flat_map(|&job| {
            let gained = of(job).added.iter().map(move |name| ((name, gains), job));
            gained.chain(of(job).removed.iter().map(move |name| ((name, loses), job)))
        }));
        moves.sort_by_key(|(key, _)| *key);
        let same_jobs = |jobs: &[&JobChange]| Vec::from_iter(jobs.iter().map(|job| std::ptr::from_ref(*job)));
        for ((verb, _), alike) in
            gather(moves.iter().map(|((name, verb), jobs)| ((*verb, same_jobs(jobs)), (*name, jobs))))
        {
            let places = Vec::from_iter(alike.iter().map(|(name, _)| *name));
            self.add(Topic::Boards, [phrases::turnover(&places, verb, alike[0].1)]);
        }
    }
}

/// Those of `boards` that the job enters (true) or leaves.
fn crossings<'j>(job: &'j JobChange, boards: &[String]) -> impl Iterator<Item = (bool, &'j String)> {
    let all = job.boards.added.iter().map(|it| (true, it)).chain(job.boards.removed.iter().map(|it| (false, it)));
    all.filter(|(_, board)| boards.contains(board))
}

/// The answer to the reviewer's one question.
pub fn headline(diff: &Diff) -> String {
    let jobs = |test: fn(&JobChange) -> bool| diff.jobs.iter().filter(|job| job.part.is_none() && test(job)).count();
    let counted = |number, one: &str, many: &str| {
        (number > 0).then(|| format!("{number} {}", if number == 1 { one } else { many }))
    };
    let parts = [
        (!diff.settings.is_empty()).then(|| "what jobs are judged by changes".to_owned()),
        counted(diff.waivers.len(), "promotion rule is waived", "promotion rules are waived"),
        counted(
            diff.losses.unblocked.len(),
            "test no longer blocks a release or a merge",
            "tests no longer block a release or a merge",
        ),
        counted(
            jobs(JobChange::moves_a_gate),
            "job changes its release board or whether it is required",
            "jobs change their release board or whether they are required",
        ),
        diff.testgrid.iter().any(|change| change.gates).then(|| "a release board's tabs change".to_owned()),
        (!diff.losses.cells.is_empty() || diff.matrices.iter().any(|matrix| matrix.changes_coverage()))
            .then(|| "coverage changes".to_owned()),
        counted(
            jobs(|job| job.gates && !job.moves_a_gate() && job.rotation.is_none()),
            "blocking or required job changes",
            "blocking or required jobs change",
        ),
        diff.prow.iter().any(|field| field.rules_merges()).then(|| "Prow's merge rules change".to_owned()),
    ];
    let mut parts: Vec<String> = release::events(diff).into_iter().chain(parts.into_iter().flatten()).collect();
    if parts.is_empty() && diff.jobs.iter().any(|job| job.gates) {
        parts.push("the jobs of earlier releases rotate".to_owned());
    }
    if !diff.unreadable.is_empty() {
        let files = count(BTreeSet::from_iter(diff.unreadable.iter().map(|it| &it.file)).len(), "file");
        let rest = if parts.is_empty() { String::new() } else { format!(" Review needed: {}.", parts.join("; ")) };
        format!("This diff is incomplete: {files} cannot be read.{rest}")
    } else if diff.is_empty() {
        if diff.uncompared.is_empty() { "No changes." } else { "No changes in what was compared." }.to_owned()
    } else if parts.is_empty() && !diff.boards.is_empty() {
        "Nothing on these boards changes in what blocks a release or a merge.".to_owned()
    } else if parts.is_empty() {
        "Nothing changes in what blocks a release or a merge.".to_owned()
    } else {
        format!("Review needed: {}.", parts.join("; "))
    }
}

fn summary(diff: &Diff) -> Vec<String> {
    let changes = [
        (Change::Added, "added"),
        (Change::Removed, "removed"),
        (Change::Renamed, "renamed"),
        (Change::Changed, "changed"),
    ];
    let counts = changes.into_iter().filter_map(|(change, word)| {
        let jobs = diff.jobs.iter().filter(|job| job.change == change).count();
        (jobs > 0).then(|| format!("{jobs} {word}"))
    });
    let counts: Vec<_> = counts.collect();
    let load = diff.load();
    let signed = |amount: f64| format!("{:+}", (amount * 100.0).round() / 100.0 + 0.0);
    let load = (load.runs.abs().max(load.cpus.abs()) >= 0.005)
        .then(|| format!("Periodic load per day: {} runs, {} CPUs requested.", signed(load.runs), signed(load.cpus)));
    let counts = (!counts.is_empty()).then(|| format!("Jobs: {}.", counts.join(", ")));
    let crossed = |arrives| {
        diff.jobs.iter().filter(|job| crossings(job, &diff.boards).any(|(enters, _)| enters == arrives)).count()
    };
    let scope = (!diff.boards.is_empty()).then(|| {
        let (arrivals, departures) = (count(crossed(true), "arrival"), count(crossed(false), "departure"));
        format!("Only {}: {arrivals}, {departures}.", printable(&diff.boards.join(", ")))
    });
    let uncompared = (!diff.uncompared.is_empty()).then(|| {
        let files = some_of(diff.uncompared.iter().map(|file| printable(file)), 3);
        format!(
            "Not compared, since no job is known to read {} both before and after: {files}.",
            if diff.uncompared.len() == 1 { "it" } else { "them" }
        )
    });
    scope.into_iter().chain(counts).chain(load).chain(uncompared).chain(diff.notes.iter().cloned()).collect()
}

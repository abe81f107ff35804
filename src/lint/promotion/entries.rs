//! Ledger entries that are no sound record, whatever moves they tell of.

use rustc_hash::{FxHashMap, FxHashSet};

use super::moves::soak;
use crate::base::words::{nearest, quoted};
use crate::generate::manifest::Disorder;
use crate::generate::render::Generated;
use crate::lint::prelude::*;
use crate::output::Rendered;

pub const RULES: &[Rule] = &[OUT_OF_ORDER, FUTURE_DATE, UNKNOWN_JOB];

const OUT_OF_ORDER: Rule = Rule {
    name: RuleName("promotion/out-of-order"),
    summary: "a job's ledger entry does not follow from the one before it",
    why: "A job's entries run forward in time, each to another stage, and only its first can be `imported`.",
    bad: soak!("unlisted" on "2026-03-01", "informing" on "2026-02-01"),
    good: soak!("unlisted" on "2026-02-01", "informing" on "2026-03-01"),
    check: Check::Tree(out_of_order),
    ..Rule::WAIVABLE
};

const FUTURE_DATE: Rule = Rule {
    name: RuleName("promotion/future-date"),
    summary: "a ledger entry is dated in the future",
    why: "`render` never looks at the clock, so the entry would take effect at once.",
    bad: concat!(soak!("unlisted" on "2026-02-02"), "\n# checked with --today 2026-02-01"),
    good: concat!(soak!("unlisted" on "2026-02-01"), "\n# checked with --today 2026-02-01"),
    check: Check::Tree(future_dates),
    ..Rule::WAIVABLE
};

const UNKNOWN_JOB: Rule = Rule {
    name: RuleName("promotion/unknown-job"),
    summary: "a ledger entry names no job that could be at its stage",
    why: "A removed job's entries stay, and end with `to = \"retired\"`. A renamed job lists its old name in `formerly`.",
    bad: soak!("silent" on "2026-01-01"),
    good: soak!("unlisted" on "2026-01-01"),
    check: Check::Tree(|context, report| {
        context.view.snapshot.manifests.iter().filter(|it| it.output.is_some()).for_each(|it| unknown_jobs(it, report));
    }),
    ..Rule::WAIVABLE
};

fn future_dates(&Context { view, today, .. }: &Context, report: &mut Report) {
    let entries = view.snapshot.manifests.iter().flat_map(|rendered| &rendered.manifest.ledger.entries);
    for entry in entries.filter(|entry| entry.date > today) {
        let help = format!("today is {today} in UTC; add the entry on its day, with `jobgen promote`");
        report.add(entry.date_at.clone(), format!("{} is in the future", entry.date), help).about(entry.job.as_str());
    }
}

fn out_of_order(context: &Context, report: &mut Report) {
    for (it, (entry, previous)) in context.moves.iter().filter_map(|it| Some((it, it.entry.zip(it.previous)?))) {
        let (at, message, help) = match entry.disorder_after(previous) {
            None => continue,
            Some(Disorder::Earlier) => (
                &entry.date_at,
                format!("this entry is dated before the job's previous one, of {}", previous.date),
                "append a job's entries in the order of their dates",
            ),
            Some(Disorder::SameStage) => (&entry.to_at, format!("the job is {} already", it.to), "remove this entry"),
            Some(Disorder::LateImport) => (
                &entry.to_at,
                "only a job's first entry can be imported".to_owned(),
                "remove `imported`, and give the move a `link`",
            ),
        };
        report
            .add(at.clone(), message, help)
            .about(it.standing.job)
            .related(previous.to_at.clone(), "the previous entry");
    }
}

fn unknown_jobs(rendered: &Rendered, report: &mut Report) {
    let mut named = FxHashMap::<&str, Vec<&Generated>>::default();
    rendered.jobs().iter().for_each(|job| job.names().for_each(|name| named.entry(name).or_default().push(job)));
    let retired = rendered
        .output
        .iter()
        .flat_map(|output| &output.retired)
        .flat_map(|(job, former)| former.iter().chain([&job.name]));
    // Going backwards, a name is closed once its retirement has been passed.
    let mut closed: FxHashSet<&str> = retired.map(String::as_str).collect();
    for entry in rendered.manifest.ledger.entries.iter().rev() {
        let name = entry.job.as_str();
        let jobs = named.get(name).map_or(&[][..], Vec::as_slice);
        let Some(to) = entry.to.filter(|_| !closed.contains(name)) else {
            closed.insert(name);
            continue;
        };
        if jobs.iter().any(|job| job.stage.is_some_and(|stage| stage.track() == to.track())) {
            continue;
        }
        let (at, message, help) = if jobs.iter().any(|job| job.subject.kind.track() == Some(to.track())) {
            let help = "set its triggers directly, or add the repository to `ladder.repos`";
            (&entry.job_at, "no ladder governs this presubmit's repository and branch".to_owned(), help.to_owned())
        } else if let Some(kind) = jobs.first().map(|job| job.subject.kind) {
            let help = kind.track().map(|track| format!("its stages are {}", quoted(track.stages())));
            let message = format!("{to} is a stage of {}s, and this job is a {kind}", to.track());
            (&entry.to_at, message, help.unwrap_or("remove the entry".to_owned()))
        } else {
            closed.insert(name);
            let near = nearest(name, named.keys().copied()).map(|near| format!("did you mean `{near}`? Otherwise, "));
            let help =
                "list the name in a renamed job's `formerly`, or end a removed job's ledger with `to = \"retired\"`";
            (&entry.job_at, format!("the manifest has no job `{name}`"), near.unwrap_or_default() + help)
        };
        report.add(at.clone(), message, help).about(name);
    }
}

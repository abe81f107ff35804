//! Coverage goals.

use rustc_hash::FxHashMap;

use crate::base::words::{count, shorten};
use crate::generate::manifest::TestGoal;
use crate::generate::render::Generated;
use crate::lint::prelude::*;
use crate::output::Rendered;
use crate::select::{Facts, GoalProgress, Reach};

pub const RULES: &[Rule] = &[UNMET_GOAL];

const UNMET_GOAL: Rule = Rule {
    name: RuleName("manifest/unmet-goal"),
    summary: "the jobs do not meet a `[[require]]` goal",
    why: "Where the goal was met until a job was demoted, this is a warning: a demotion must never wait.",
    bad: "# in jobs.toml\n[periodic.ci-soak]\n[[require]]\ngoal = \"Two soak jobs\"\nat_least = 2",
    good: "# in jobs.toml\n[periodic.ci-soak]\n[periodic.ci-soak-long]\n[[require]]\ngoal = \"Two soak jobs\"\nat_least = 2",
    check: Check::Tree(|context, report| {
        let facts = Facts::of(context.view);
        context.view.snapshot.manifests.iter().for_each(|it| unmet(it, &facts, report));
        unmet_by_tests(context, report);
    }),
    ..Rule::WAIVABLE
};

fn unmet(rendered: &Rendered, facts: &Facts, report: &mut Report) {
    for goal in rendered.manifest.goals.iter().filter(|_| rendered.output.is_some()) {
        let count = facts.count_towards(goal, rendered, |job| job.stage);
        if count >= goal.at_least {
            continue;
        }
        let counted = goal.distinct.as_ref().map_or("jobs".to_owned(), |axis| format!("values of `{axis}`"));
        let (stage, help) = match goal.stage {
            Some(stage) => (format!(" at {stage} or above"), "promote a job that the goal selects, or change the goal"),
            None => (String::new(), "add a job that the goal selects, or change the goal"),
        };
        let at_best = |job: &Generated| job.moves(&rendered.manifest.ledger).iter().filter_map(|entry| entry.to).max();
        let is_by_demotion = goal.stage.is_some() && facts.count_towards(goal, rendered, at_best) >= goal.at_least;
        let by_label = rendered.jobs().iter().filter(|job| job.canary.is_none()).map(|job| (&job.subject, job.stage));
        let help = match goal.count(by_label) > count {
            true => {
                "a job counts by the machine that it boots, and not by its axis values; `jobgen coverage` shows each cell"
            }
            false => help,
        };
        let message = format!(
            "the goal \"{}\" is not met: it needs {} and has {count} {counted}{stage}",
            goal.text, goal.at_least
        );
        report.add(goal.at.clone(), message, help).severity(if is_by_demotion { Warning } else { Error });
    }
}

fn unmet_by_tests(context: &Context, report: &mut Report) {
    let view = context.view;
    let goals: Vec<&TestGoal> = view.snapshot.manifests.iter().flat_map(|it| &it.manifest.test_goals).collect();
    if goals.is_empty() || view.snapshot.has_broken_manifest() {
        return;
    }
    let facts = Facts::of(view).with_suites(context.suites.clone(), &[]);
    let jobs = facts.reaches();
    // The highest stage that a job had, by its ledger or before the change.
    let before = context.change.iter().flat_map(|change| {
        let (old, pairs) = (Facts::of(change.old), change.pairs().into_iter());
        pairs.filter_map(move |pair| Some((pair.new?.id, old.stage_on_ladder(pair.old?)?)))
    });
    let before: FxHashMap<_, _> = before.collect();
    let at_best = |job: &Job, reach: &Reach| {
        let entries = view.generator(job.id).map(|it| it.entries()).unwrap_or_default();
        entries.iter().filter_map(|entry| entry.to).chain(reach.stage).chain(before.get(&job.id).copied()).max()
    };
    for goal in goals {
        let progress = GoalProgress::of(goal, &facts, &jobs, |_, reach| reach.stage);
        let mut add = |lack: &str, help: &str, severity| {
            report
                .add(goal.at.clone(), format!("the goal \"{}\" is not met: {lack}", goal.text), help)
                .severity(severity);
        };
        if facts.suites.is_empty() {
            add(
                "no report lists its tests",
                "give one with `--suite FILE`, or as the `file` of a `[[suite]]`",
                Warning,
            );
        } else if progress.wanted == 0 {
            add("`tests` matches no test of master's reports", "mend it, or give the report of that suite", Error);
        }
        let is_by_demotion = !progress.is_met() && GoalProgress::of(goal, &facts, &jobs, at_best).is_met();
        for (cell, missing) in goal.cells.iter().zip(&progress.missing) {
            let Some(first) = missing.iter(&facts.suites).next() else { continue };
            let place = Vec::from_iter(cell.iter().flatten().cloned()).join(", ");
            let place = if place.is_empty() { place } else { format!(" on {place}") };
            let stage = goal.stage.map_or(String::new(), |stage| format!(" at {stage} or above"));
            let lack = format!(
                "no job{stage} is known to run {} of its {}{place}",
                missing.count(),
                count(progress.wanted, "test")
            );
            let help = format!("select them in such a job, or change the goal; one is `{}`", shorten(&first.name, 160));
            add(&lack, &help, if is_by_demotion { Warning } else { Error });
        }
    }
}

//! Coverage goals.

use crate::lint::prelude::*;
use crate::output::Rendered;

pub const RULES: &[Rule] = &[UNMET_GOAL];

const UNMET_GOAL: Rule = Rule {
    name: RuleName("manifest/unmet-goal"),
    summary: "the jobs do not meet a `[[require]]` goal",
    why: "Where the goal was met until a job was demoted, this is a warning: a demotion must never wait.",
    bad: "# in jobs.toml\n[periodic.ci-soak]\n[[require]]\ngoal = \"Two soak jobs\"\nat_least = 2",
    good: "# in jobs.toml\n[periodic.ci-soak]\n[periodic.ci-soak-long]\n[[require]]\ngoal = \"Two soak jobs\"\nat_least = 2",
    check: Check::Tree(|context, report| context.view.snapshot.manifests.iter().for_each(|it| unmet(it, report))),
    ..Rule::WAIVABLE
};

fn unmet(rendered: &Rendered, report: &mut Report) {
    for goal in rendered.manifest.goals.iter().filter(|_| rendered.output.is_some()) {
        let count = rendered.count_towards(goal);
        if count >= goal.at_least {
            continue;
        }
        let counted = goal.distinct.as_ref().map_or("jobs".to_owned(), |axis| format!("values of `{axis}`"));
        let (stage, help) = match goal.stage {
            Some(stage) => (format!(" at {stage} or above"), "promote a job that the goal selects, or change the goal"),
            None => (String::new(), "add a job that the goal selects, or change the goal"),
        };
        let at_best = rendered
            .jobs()
            .iter()
            .map(|job| (&job.subject, job.moves(&rendered.manifest.ledger).iter().filter_map(|entry| entry.to).max()));
        let is_by_demotion = goal.stage.is_some() && goal.count(at_best) >= goal.at_least;
        let message = format!(
            "the goal \"{}\" is not met: it needs {} and has {count} {counted}{stage}",
            goal.text, goal.at_least
        );
        report.add(goal.at.clone(), message, help).severity(if is_by_demotion { Warning } else { Error });
    }
}

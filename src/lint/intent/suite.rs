//! Filters, tried on the real tests of a suite.

use rayon::prelude::*;

use crate::base::words::{count, shorten};
use crate::lint::prelude::*;
use crate::model::suite::Suite;
use crate::model::workload::{Role, TestRun, Text, Workload};
use crate::syntax::grammar::go_regex::alternatives;

pub const RULES: &[Rule] = &[SELECTS_NOTHING, UNMATCHED_FOCUS];

/// A job under kind's script with this focus, and a suite of one test.
macro_rules! example {
    ($focus:literal) => {
        concat!(
            "# in the container of a periodic\ncommand: [e2e-k8s.sh]\nenv: [{name: FOCUS, value: '",
            $focus,
            "'}]\n# in e2e.xml\n<testsuite name=\"Kubernetes e2e suite\">\n  \
             <testcase name=\"[It] [sig-node] Pods should be resized [Feature:Resize]\"/>\n</testsuite>\n\
             # checked with --suite e2e.xml"
        )
    };
}

pub const SELECTS_NOTHING: Rule = Rule {
    name: RuleName("intent/selects-nothing"),
    severity: Warning,
    summary: "a job's filters select no test of its suite",
    why: "The job boots its machines, runs nothing, and may pass. Tags come and go as features graduate. It is a warning \
          because the report may be older than the tests. A job whose filter, suite or release is unknown is not judged.",
    needs: &[Input::Suite],
    bad: example!(r"\[Feature:InPlaceResize\]"),
    good: example!(r"\[Feature:Resize\]"),
    check: Check::Tree(|context, report| {
        each_run(context, report, |run, suite| {
            if suite.select(&run.filter()).is_none_or(|tests| !tests.is_clear()) {
                return Vec::new();
            }
            let mut given = run.given.iter().filter(|(_, text)| !text.is_empty());
            let matched = suite.matching(&run.filter().focus).map_or(0, |tests| tests.count_ones(..));
            let help = match given.clone().find(|(role, _)| *role == Role::Focus) {
                Some((_, focus)) if matched == 0 => {
                    format!("no test matches `{}`; mend the focus, or remove the job", shorten(focus, 80))
                }
                Some(_) => {
                    format!("the focus matches {}, which the skip or the label filter drops", count(matched, "test"))
                }
                None => "mend the filters, or remove the job".to_owned(),
            };
            let at = given.clone().find(|(role, _)| *role != Role::Skip).or(given.next()).map(|(_, text)| text.clone());
            vec![(at, format!("no test of `{}` is selected", suite.description), help)]
        });
    }),
    ..Rule::WAIVABLE
};

const UNMATCHED_FOCUS: Rule = Rule {
    name: RuleName("intent/unmatched-focus"),
    severity: Warning,
    summary: "an alternative of a focus matches no test of the suite",
    why: "Its tests were renamed, lost their tag or were removed, and the other alternatives keep the job green.",
    needs: &[Input::Suite],
    bad: example!(r"\[Feature:(Resize|Sidecars)\]"),
    good: example!(r"\[Feature:Resize\]"),
    check: Check::Tree(|context, report| {
        each_run(context, report, |run, suite| {
            let selects_some = suite.select(&run.filter()).is_some_and(|tests| !tests.is_clear());
            let focuses = run.given.iter().filter(|(role, _)| selects_some && *role == Role::Focus);
            let dead = focuses.flat_map(|(_, focus)| unmatched(focus, suite).into_iter().map(|part| focus.part(part)));
            let help = "remove it, or write what those tests are called now";
            let message = |part: &Text| {
                format!("`{}` in the focus matches no test of `{}`", shorten(part, 80), suite.description)
            };
            dead.map(|part| (Some(part.clone()), message(&part), help.to_owned())).collect()
        });
    }),
    ..Rule::WAIVABLE
};

/// A finding's place if the job has one for it, its message and its help.
type Fault<'a> = (Option<Text<'a>>, String, String);

/// Judges each start of Ginkgo whose suite has a report.
fn each_run(
    context: &Context,
    report: &mut Report,
    judge: impl for<'a> Fn(&TestRun<'a>, &Suite) -> Vec<Fault<'a>> + Sync,
) {
    let repository = context.repository();
    let of_job = |job| {
        let workload = Workload::new(job, &repository);
        let runs = workload.test_runs().unwrap_or_default();
        let with_suite = runs.iter().filter_map(|run| Some((run, context.suites.of(run, &workload)?)));
        let faults = with_suite.flat_map(|(run, suite)| judge(run, suite));
        Vec::from_iter(
            faults.map(|(at, message, help)| (job, at.map_or(job.location(), |it| it.location()), message, help)),
        )
    };
    let faults: Vec<_> = context.view.jobs().par_iter().flat_map_iter(of_job).collect();
    for (job, at, message, help) in faults {
        report.add_for(Some(job), at, message, help);
    }
}

/// The alternatives that match nothing: those at the top, and the choices in a group such as `\[Feature:(A|B)\]`.
fn unmatched<'f>(focus: &'f str, suite: &Suite) -> Vec<&'f str> {
    let is_dead = |pattern: &str| suite.matching(pattern).is_some_and(|tests| tests.is_clear());
    let in_alternative = |alternative: &'f str| {
        if is_dead(alternative) {
            return vec![alternative];
        }
        let group = alternative.split_once('(').and_then(|(before, rest)| Some((before, rest.split_once(')')?)));
        let Some((before, (inside, after))) = group.filter(|(_, (inside, _))| !inside.contains('(')) else {
            return Vec::new();
        };
        let choices = alternatives(inside.strip_prefix("?:").unwrap_or(inside));
        choices.into_iter().filter(|choice| is_dead(&format!("{before}({choice}){after}"))).collect()
    };
    // A flag such as `(?i)` reaches the alternatives after it.
    if focus.replace("(?:", "").contains("(?") {
        Vec::new()
    } else {
        alternatives(focus).into_iter().flat_map(in_alternative).collect()
    }
}

//! Jobs marked `fork-per-release` that will not survive the next release branch.
//!
//! No presubmit runs the forker, so these faults otherwise show on the day that the branch is cut.

use crate::base::source::Location;
use crate::lint::prelude::*;
use crate::model::fork::{self, CRONS, INTERVALS, MARK, REPLACEMENTS};
use crate::model::testgrid::annotation::TAB_NAME;
use crate::syntax::grammar::cron::Cron;
use crate::syntax::grammar::duration::Duration;

pub const RULES: &[Rule] = &[FORK_ABORTS, FORK_CONFLICT, FORK_SCHEDULE];

/// A release branch that no job names by number.
const FUTURE_BRANCH: &str = "release-1.99";

fn when_forked(job: &Job, report: &mut Report, check: fn(&Job, &mut Report)) {
    if fork::is_marked(job) {
        check(job, report);
    }
}

const FORK_ABORTS: Rule = Rule {
    name: RuleName("intent/fork-aborts"),
    summary: "the release forker will stop at this job",
    why: "Entries of `fork-per-release-replacements` are separated by `, `, and each is `OLD -> NEW`. OLD must occur in the \
          job's command, arguments, tags or own variables, and NEW may use `{{.Version}}` and `{{.GoVersion}}`. A periodic \
          may list intervals or crons for its forks, but not both. One such fault stops the fork of every job.",
    bad: "# in a periodic\nannotations:\n  fork-per-release: \"true\"\n  \
          fork-per-release-replacements: ci/latest -> ci/latest-{{.Version}}",
    good: "# in a periodic\nannotations:\n  fork-per-release: \"true\"\n  \
           fork-per-release-replacements: ci/latest -> ci/latest-{{.Version}}\n# in its container\nargs: [--extract=ci/latest]",
    check: Check::AnyJob(|job, _, report| when_forked(job, report, fork_aborts)),
    ..Rule::KUBERNETES_ONLY
};

fn fork_aborts(job: &Job, report: &mut Report) {
    let annotation = job.annotation(REPLACEMENTS);
    let replaceable = fork::replaceable_texts(job);
    for (entry, sides) in fork::replacements(job) {
        let (message, help) = match sides {
            Some((old, _)) if !replaceable.iter().any(|text| text.contains(old)) => (
                format!("`{old}` is to be replaced in forks, but the job does not hold it"),
                "remove the entry, or make it match the command, an argument or `NAME=value` of a variable",
            ),
            Some((_, new)) if !is_template(new) => {
                (format!("the forker cannot fill in `{new}`"), "use only `{{.Version}}` and `{{.GoVersion}}`")
            }
            Some(_) => continue,
            None => (format!("`{entry}` is not a replacement"), "write `OLD -> NEW`, with `, ` between entries"),
        };
        report.add(annotation.location_of(entry), message, help);
    }
    if job.kind == JobKind::Periodic && job.annotation(INTERVALS).is_filled() && job.annotation(CRONS).is_filled() {
        report.add(job.annotation(CRONS).key_location(), "forks are given both intervals and crons", "keep one list");
    }
}

/// Whether each `{{ }}` is closed, and a lone field in it is one that the forker has.
fn is_template(text: &str) -> bool {
    text.split("{{").skip(1).all(|rest| {
        let action = rest.split_once("}}").map(|(action, _)| action.trim_matches([' ', '-']));
        action.is_some_and(|action| matches!(action, ".Version" | ".GoVersion") || action.contains(' '))
    })
}

const FORK_CONFLICT: Rule = Rule {
    name: RuleName("intent/fork-conflict"),
    severity: Warning,
    summary: "a job's fork will clash with it, or be refused",
    why: "The fork of a presubmit or postsubmit runs on the release branch, so the original must not. A fork keeps any board \
          that is not the release team's, so its tab needs a name of its own there. It lands outside the trusted directories, \
          and on `sig-release-job-config-errors` if the original is on no release board.",
    bad: "# in a presubmit\nannotations: {fork-per-release: \"true\"}",
    good: "# in a presubmit\nannotations: {fork-per-release: \"true\"}\nskip_branches: ['release-\\d+\\.\\d+']",
    check: Check::AnyJob(|job, _, report| when_forked(job, report, fork_conflict)),
    ..Rule::KUBERNETES_ONLY
};

fn fork_conflict(job: &Job, report: &mut Report) {
    let (mark, context) = (job.annotation(MARK).key_location(), job.get("context"));
    if job.kind != JobKind::Periodic && job.branches().runs_on(FUTURE_BRANCH) {
        let help = r"add `release-\d+\.\d+` to `skip_branches`";
        report.add(mark.clone(), "the job and its fork will both run on the release branch", help);
    }
    if job.kind == JobKind::Presubmit && context.text().contains("-master") && !job.triggers().skip_report.is_true() {
        report.add(context, "the fork's context will differ from its name", "remove `context`");
    }
    if job.kind == JobKind::Postsubmit && context.is_filled() {
        report.add(context, "the fork will get a new name and keep this context", "remove `context`");
    }
    if job.cluster().ends_with("-trusted") {
        let message = "the fork will run on the trusted cluster from a file that is not trusted";
        report.add(mark.clone(), message, "write the release branch's job by hand, in a trusted file");
    }
    if job.kind != JobKind::Presubmit {
        fork_boards(job, mark, report);
    }
}

fn fork_boards(job: &Job, mark: Location, report: &mut Report) {
    let is_versioned = |board: &&str| board.contains("master-blocking") || board.contains("master-informing");
    if !job.annotated_boards().filter(is_versioned).any(|board| board.starts_with("sig-release-master")) {
        let help = "put the job on `sig-release-master-informing` or `-blocking`, or do not fork it";
        report.add(mark, "the fork will land on `sig-release-job-config-errors`", help);
    }
    let tab = job.annotation(TAB_NAME);
    if let Some(board) = job.annotated_boards().find(|board| !is_versioned(board))
        && tab.is_present()
        && !tab.text().contains("master")
    {
        let help = "put `master` in the tab's name, which the forker replaces with the version";
        report.add(tab, format!("the fork's tab will have the same name on `{board}`"), help);
    }
}

const FORK_SCHEDULE: Rule = Rule {
    name: RuleName("intent/fork-schedule"),
    severity: Warning,
    summary: "a periodic's fork will be left without a valid schedule",
    why: "A fork takes the first value of `fork-per-release-periodic-interval` (split at spaces) or `fork-per-release-cron` \
          (split at `, `), and the next one at each of four later releases. The last interval is kept, but a list of crons \
          that runs out blanks the schedule. `minimum_interval` is never cleared, and cannot stand beside either.",
    bad: "# in a periodic\nannotations: {fork-per-release: \"true\", fork-per-release-periodic-interval: '2h, 6h'}",
    good: "# in a periodic\nannotations: {fork-per-release: \"true\", fork-per-release-periodic-interval: 2h 6h}",
    check: Check::AnyJob(|job, _, report| when_forked(job, report, fork_schedule)),
    ..Rule::KUBERNETES_ONLY
};

fn fork_schedule(job: &Job, report: &mut Report) {
    let (intervals, crons) = (job.annotation(INTERVALS), job.annotation(CRONS));
    if job.kind != JobKind::Periodic || !intervals.is_filled() && !crons.is_filled() {
        return;
    }
    if let Some(bad) = intervals.text().split_whitespace().find(|value| value.parse::<Duration>().is_err()) {
        report.add(intervals.location_of(bad), format!("`{bad}` is not an interval"), "write a list like `2h 6h 24h`");
    }
    let values = crons.text().split(", ").filter(|_| crons.is_filled());
    let tiers = job.conventions.release.fork_suffixes.len();
    if let Some(bad) = values.clone().find(|value| value.parse::<Cron>().is_err()) {
        report.add(
            crons.location_of(bad),
            format!("`{bad}` is not a cron"),
            "write `, ` between crons and `,` in them",
        );
    } else if (1..tiers).contains(&values.count()) {
        report.add(crons, "the crons run out before the fork is retired", format!("list {tiers}, one for each tier"));
    }
    if job.get("minimum_interval").is_filled() {
        let message = "the fork will have `minimum_interval` beside its own schedule";
        report.add(
            job.get("minimum_interval").key_location(),
            message,
            "use `interval`, or give the forks no schedule",
        );
    }
}

//! The rules of the ladders, and the objections to a move put into their words.

use crate::base::finding::Finding;
use crate::base::source::Location;
use crate::base::words::quoted;
use crate::lint::prelude::*;
use crate::promotion::lineage::Doubt;
use crate::promotion::{Ceiling, Move, Objection, Standing, TabMove};
use crate::settings::{Ladder, NEVER, Stage};
use crate::syntax::grammar::words::quote;

pub const RULES: &[Rule] =
    &[SKIPPED_STAGE, TOO_SOON, FROZEN, ABOVE_CEILING, UNVERIFIED, CHANGED_JOB, FALSE_IMPORT, NOT_READY, UNEARNED_STAGE];

/// The start of a manifest whose job `ci-soak` has been unlisted since 1 January 2026.
macro_rules! soak {
    ($($to:literal on $date:literal),*) => {
        concat!("# in jobs.toml\n[periodic.ci-soak]", $("\n[[promotion]]\njob = \"ci-soak\"\nto = \"", $to, "\"\ndate = ", $date, "\nlink = \"https://example.com/pull/1\""),*)
    };
}
pub(super) use soak;

/// A periodic that stood on `$from` when it was merged, and is now put on `$to`.
macro_rules! moved {
    ($from:literal to $to:literal $(, $line:literal)*) => {
        concat!(
            "# in a periodic\nannotations: {testgrid-dashboards: ", $from, "}\n# merged on 2026-01-01, then changed to\n",
            "# in a periodic\nannotations: {testgrid-dashboards: ", $to, "}" $(, "\n", $line)*
        )
    };
}

const SKIPPED_STAGE: Rule = Rule {
    name: RuleName("promotion/skipped-stage"),
    summary: "a job moves up more than one stage, or starts above the first",
    why: "Each stage shows whether the job is fit for the next. A new periodic starts at unlisted and a new presubmit \
          at manual or silent; one that runs only on `run_if_changed` paths may go straight to optional. \
          On a release branch's boards, and for a presubmit that is required only there, this is a warning.",
    bad: soak!("unlisted" on "2026-01-01", "blocking" on "2026-03-01"),
    good: soak!("unlisted" on "2026-01-01", "informing" on "2026-03-01"),
    ..Rule::PER_MOVE
};

pub const TOO_SOON: Rule = Rule {
    name: RuleName("promotion/too-soon"),
    summary: "a job moves up before its days in the stage have passed",
    why: "Days are UTC dates, and days inside a freeze do not count. A step down restarts the clock.",
    bad: soak!("unlisted" on "2026-01-01", "informing" on "2026-01-14"),
    good: soak!("unlisted" on "2026-01-01", "informing" on "2026-01-15"),
    ..Rule::PER_MOVE
};

const FROZEN: Rule = Rule {
    name: RuleName("promotion/frozen"),
    summary: "a job moves up during a freeze",
    why: "The release team relies on the boards as they stand. Where no `[[freeze]]` is declared, a Tide milestone \
          on the ladder's branch makes a move up a warning.",
    bad: concat!(
        soak!("unlisted" on "2026-01-01", "informing" on "2026-04-22"),
        "\n[[freeze]]\nfrom = 2026-03-19\nuntil = 2026-04-22"
    ),
    good: concat!(
        soak!("unlisted" on "2026-01-01", "informing" on "2026-04-23"),
        "\n[[freeze]]\nfrom = 2026-03-19\nuntil = 2026-04-22"
    ),
    ..Rule::PER_MOVE
};

const ABOVE_CEILING: Rule = Rule {
    name: RuleName("promotion/above-ceiling"),
    summary: "a job stands higher than its `[[ceiling]]` allows",
    why: "A ceiling records a decision not to promote. A canary's ceiling is its first stage.",
    bad: concat!(
        soak!("unlisted" on "2026-01-01", "informing" on "2026-02-01"),
        "\n[[ceiling]]\nwhere.job = \"ci-soak\"\nstage = \"unlisted\"\nreason = \"Too slow.\""
    ),
    good: concat!(
        soak!("unlisted" on "2026-01-01"),
        "\n[[ceiling]]\nwhere.job = \"ci-soak\"\nstage = \"unlisted\"\nreason = \"Too slow.\""
    ),
    ..Rule::PER_MOVE
};

pub const UNVERIFIED: Rule = Rule {
    name: RuleName("promotion/unverified"),
    summary: "the clone holds too little history to judge a move",
    why: "A shallow clone, or one that lacks an object, may hide when the job entered its stage. A move passes if \
          the history at hand already shows that its days are served.",
    needs: &[Input::History],
    bad: moved!("sig-testing-misc" to "sig-release-master-informing", "# checked with --today 2026-01-10", "# in a shallow clone"),
    good: moved!("sig-testing-misc" to "sig-release-master-informing", "# checked with --today 2026-01-15", "# in a shallow clone"),
    check: Check::Move,
    ..Rule::binding("", "fetch the history, or waive `promotion/too-soon` for this move")
};

const CHANGED_JOB: Rule = Rule {
    name: RuleName("promotion/changed-job"),
    severity: Warning,
    summary: "one change both moves a job up and alters how it runs",
    why: "The job earned its move as it was, so its record no longer applies. A new image tag, schedule, trigger \
          or name is no such change.",
    needs: &[Input::History],
    bad: moved!("sig-testing-misc" to "sig-release-master-informing", "# in its container", "args: [--all]"),
    good: moved!("sig-testing-misc" to "sig-release-master-informing", "# in its container", "image: example.com/runner:v2"),
    check: Check::Move,
    ..Rule::WAIVABLE
};

const FALSE_IMPORT: Rule = Rule {
    name: RuleName("promotion/false-import"),
    summary: "an `imported` ledger entry puts a job higher than it stood",
    why: "`imported` records where a job already was when the manifest took it over. A move needs a `link`.",
    needs: &[Input::History],
    bad: "# in jobs.toml\n[periodic.ci-soak]\n# merged on 2026-01-01, then changed to\n# in jobs.toml\n\
          [[promotion]]\njob = \"ci-soak\"\nto = \"informing\"\ndate = 2026-02-01\nimported = true",
    good: "# in jobs.toml\n[periodic.ci-soak]\n# merged on 2026-01-01, then changed to\n# in jobs.toml\n\
           [[promotion]]\njob = \"ci-soak\"\nto = \"unlisted\"\ndate = 2026-02-01\nimported = true",
    check: Check::Move,
    ..Rule::WAIVABLE
};

const NOT_READY: Rule = Rule {
    name: RuleName("promotion/not-ready"),
    summary: "a job's runs do not support its move",
    why: "Runs only with `--evidence`. A job that becomes blocking, optional or required needs the verdict `ready` \
          from `jobgen evidence`. Upstream sets no threshold for the other stages.",
    needs: &[Input::History],
    bad: moved!("sig-release-master-informing" to "sig-release-master-blocking", "# checked with --evidence --from ."),
    good: moved!("sig-testing-misc" to "sig-release-master-informing", "# checked with --evidence --from ."),
    check: Check::Move,
    ..Rule::WAIVABLE
};

/// An informing periodic gives way to one of another name, with the same tab.
macro_rules! replaced {
    () => {
        moved!("sig-release-master-informing, testgrid-tab-name: soak" to "sig-release-master-informing, testgrid-tab-name: soak", "name: ci-other")
    };
}

const UNEARNED_STAGE: Rule = Rule {
    name: RuleName("promotion/unearned-stage"),
    severity: Warning,
    summary: "a job seems to hold a stage that another job's record earned",
    why: "To keep or inherit a stage, a job must resemble the one that served the days. This finds a job that replaces \
          another and runs something else, two that swap what they run, one that is named like a release's fork and lands \
          on master's board, and one that moves up soon after it was rewritten. That is inferred, so it is a warning.",
    needs: &[Input::History],
    bad: concat!(replaced!(), "\n# in its container\ncommand: [make, other]"),
    good: replaced!(),
    check: Check::Move,
    ..Rule::WAIVABLE
};

pub fn of_job(it: &Move, objection: &Objection, at: Location) -> Finding {
    let Standing { view, job, ladder, .. } = it.standing;
    let mut finding = worded(objection, it.to, ladder, at);
    finding.about(job);
    if let Objection::AboveCeiling(Ceiling::Declared(ceiling)) = objection {
        finding.related(ceiling.selector.at.clone(), "the ceiling");
    } else if let Some(arrival) = &it.arrival {
        let is_timing =
            matches!(objection, Objection::Skipped { .. } | Objection::TooSoon { .. } | Objection::Frozen { .. });
        // Against a commit the move is written already, and the reader must take it back.
        if is_timing && arrival.change.old.snapshot.state.commit.is_some() && it.is_promotion() {
            let (name, from) = (quote(job.name), arrival.from().unwrap_or(it.to.first()));
            finding.help += &match it.entry {
                Some(_) => "; for now, remove this entry and run `jobgen render`".to_owned(),
                None if view.generator(job.id).is_some() => String::new(),
                None => format!(
                    "; `jobgen demote {name} --to {from} --link URL` takes it back, and `jobgen promote` moves it"
                ),
            };
        }
        let tab = view.tree.testgrid.tabs_of(job.name).iter().find(|tab| Some(tab.board) == ladder.board(it.to));
        finding.related.extend(tab.map(|tab| (tab.node.get("test_group_name").location(), "its tab".to_owned())));
        let demand = it.standing.demand().map(Location::from).filter(|at| !at.is_same(&finding.at));
        finding.related.extend(demand.map(|at| (at, "this makes Tide wait for it".to_owned())));
    }
    finding
}

pub fn of_tab(it: &TabMove, objection: &Objection) -> Finding {
    let mut finding = worded(objection, it.to, it.ladder, it.group.location());
    finding.about(it.group.text()).related(it.source, "it shows these results");
    finding
}

/// What concerns a release branch is only a warning.
fn worded(objection: &Objection, to: Stage, ladder: &Ladder, at: Location) -> Finding {
    let from_the_day = |day: &_| match *day {
        NEVER => "the freeze has no end; make this move once `until` gives it one".to_owned(),
        day => format!("make this move on or after {day}"),
    };
    let anew = || format!("start it at {}, or waive this if it is the same job", to.first());
    let (rule, message, help) = match objection {
        Objection::Skipped { from: None, next } => (
            SKIPPED_STAGE,
            format!("a new job starts at {to}"),
            format!("start it at {next}, and move it up one stage at a time"),
        ),
        Objection::Skipped { from: Some(from), next } => (
            SKIPPED_STAGE,
            format!("the job moves from {from} to {to}, skipping {next}"),
            format!("move it to {next} first, where it must stay for {} days", ladder.days_in(*next)),
        ),
        Objection::TooSoon { from, since, eligible_on } => {
            let stay = format!(
                "it has been {from} since {since}, and its {} days there end on {eligible_on}",
                ladder.days_in(*from)
            );
            (TOO_SOON, format!("the job moves to {to} too soon: {stay}"), from_the_day(eligible_on))
        }
        Objection::Frozen { freeze, eligible_on } => {
            let message =
                format!("the job moves to {to} during the freeze from {} until {}", freeze.from, freeze.until);
            (FROZEN, message, from_the_day(eligible_on))
        }
        Objection::Milestone(milestone) => (
            Rule { severity: Warning, ..FROZEN },
            format!("the job moves to {to} while Tide demands the milestone `{milestone}`, as it does in a freeze"),
            "wait for the thaw, or declare the freeze's days in a `[[freeze]]`".to_owned(),
        ),
        Objection::Unverified(stage, gap) => {
            let served = |from| format!("that the job has been {from} for {} days", ladder.days_in(from));
            let what = stage.map_or("what stage the job had".to_owned(), served);
            (
                UNVERIFIED,
                format!("cannot verify {what} before its move to {to}: {}", gap.reason()),
                gap.remedy().to_owned(),
            )
        }
        Objection::AboveCeiling(Ceiling::Canary(canary)) => {
            (ABOVE_CEILING, format!("a canary cannot be {to}"), format!("move its settings to `{}` instead", canary.of))
        }
        Objection::AboveCeiling(Ceiling::Declared(ceiling)) => (
            ABOVE_CEILING,
            format!("{to} is above the job's ceiling of {}: {}", ceiling.stage, ceiling.reason),
            format!("keep it at {}, or change the ceiling once that is agreed", ceiling.stage),
        ),
        Objection::FalseImport(stage, from) => (
            FALSE_IMPORT,
            format!(
                "the job is imported as {stage}, but it {}",
                from.map_or("is new".to_owned(), |it| format!("was {it}"))
            ),
            "import it at the stage that it has, and move it up with `jobgen promote`".to_owned(),
        ),
        Objection::Changed(fields) => (
            CHANGED_JOB,
            format!("the job moves to {to} and changes its {}, so its record no longer applies", quoted(fields)),
            "change how it runs first, and move it up once the new runs look good".to_owned(),
        ),
        Objection::Unearned(Doubt::Fork(master)) => (
            UNEARNED_STAGE,
            format!(
                "the job is {to} on {}, though it is new and only named like a fork of `{}`",
                ladder.branch, master.name
            ),
            "put a fork on its release's board, and start any other job at the first stage".to_owned(),
        ),
        Objection::Unearned(Doubt::Replacement(old)) => {
            (UNEARNED_STAGE, format!("the job is {to} in the place of `{}`, but runs something else", old.name), anew())
        }
        Objection::Unearned(Doubt::Swap(other)) => (
            UNEARNED_STAGE,
            format!("the job stays {to}, but now runs what `{}` ran at a lower stage", other.name),
            anew(),
        ),
        Objection::Rewritten(day, eligible_on) => (
            UNEARNED_STAGE,
            format!("the job moves to {to}, but was rewritten on {day}, so most of its record is of something else"),
            from_the_day(eligible_on),
        ),
        Objection::NotReady(message, help) => (NOT_READY, message.clone(), (*help).to_owned()),
    };
    match &ladder.forked_from {
        Some(_) => Finding {
            severity: Warning,
            ..Finding::error(rule.name, at, format!("for {}, {message}", ladder.branch), help)
        },
        None => Finding { severity: rule.severity, ..Finding::error(rule.name, at, message, help) },
    }
}

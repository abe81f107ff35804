//! The release team's criteria that config decides. Each is a warning for a job that is on its
//! board already. All but a missing owner are errors for one that is moving up.

use crate::base::finding::Severity;
use crate::lint::prelude::*;
use crate::model::testgrid::annotation::ALERT_EMAIL;
use crate::model::workload::checkout::bootstrap_timeout;
use crate::promotion::Candidate;
use crate::settings::Stage;
use crate::syntax::grammar::duration::Duration;

pub const RULES: &[Rule] = &[BLOCKING_BUDGET, MISSING_ALERT_EMAIL, MISSING_DESCRIPTION, MISSING_OWNER];

macro_rules! on_board {
    ($board:literal $(, $line:literal)*) => {
        concat!("# in a periodic\nannotations:\n  testgrid-dashboards: sig-release-master-", $board $(, "\n", $line)*)
    };
}

const BLOCKING_BUDGET: Rule = Rule {
    name: RuleName("promotion/blocking-budget"),
    severity: Warning,
    summary: "a release-blocking job runs too seldom or may run too long",
    why: "A blocking job must run at least every 3 hours and time out within 2h30m, or its signal is stale when a \
          release is cut. For `cron` the longest gap counts. An error for a job that is moving up.",
    bad: on_board!("blocking", "interval: null", "cron: 0 8,20 * * *"),
    good: on_board!("blocking", "interval: null", "cron: 0 */3 * * *"),
    check: Check::Job(blocking_budget),
    ..Rule::WAIVABLE
};

const MISSING_ALERT_EMAIL: Rule = Rule {
    name: RuleName("promotion/missing-alert-email"),
    severity: Warning,
    summary: "a periodic on a release board alerts nobody",
    why: "The job goes red and its owners are not told. This covers both master boards and the blocking boards of \
          release branches. An address in the TestGrid config counts. An error for a job that is moving up.",
    bad: on_board!("informing"),
    good: on_board!("informing", "  testgrid-alert-email: owners@example.com"),
    check: Check::Job(missing_alert_email),
    ..Rule::WAIVABLE
};

const MISSING_DESCRIPTION: Rule = Rule {
    name: RuleName("promotion/missing-description"),
    severity: Warning,
    effect: TidyUp,
    summary: "a periodic on a master release board has no description",
    why: "The release team reads it to learn what a red tab means. An error for a job that is moving up.",
    bad: on_board!("informing"),
    good: on_board!("informing", "  description: 'OWNER: sig-node; runs the soak tests'"),
    check: Check::Job(missing_description),
    ..Rule::WAIVABLE
};

pub const MISSING_OWNER: Rule = Rule {
    name: RuleName("promotion/missing-owner"),
    severity: Warning,
    effect: TidyUp,
    summary: "the description of a periodic on a master release board names no owner",
    why: "The release team looks for `OWNER:` to learn whom to ask about a failure. Upstream only takes note of it, so \
          it never stops a promotion.",
    bad: on_board!("informing", "  description: Runs the soak tests"),
    good: on_board!("informing", "  description: 'OWNER: sig-node; runs the soak tests'"),
    check: Check::Job(missing_owner),
    ..Rule::WAIVABLE
};

/// A job that is moving up must meet the criteria.
fn severity(candidate: Option<Candidate>) -> Severity {
    if candidate.is_some_and(|it| it.is_moving_up) { Error } else { Warning }
}

fn blocking_budget<'a>(job: &Job<'a>, context: &Context<'a>, report: &mut Report) {
    let candidate @ Some(Candidate { stage: Stage::Blocking, .. }) = context.candidate(job) else { return };
    let (interval, timeout) = (context.policy.blocking_interval, context.policy.blocking_timeout);
    let wait = job.schedule().and_then(|(schedule, field)| Some((schedule.longest_wait()?, field)));
    if let Some((wait, field)) = wait.filter(|(wait, _)| *wait > interval) {
        let message = format!("this release-blocking job waits up to {wait} between runs");
        let help = format!("run it at least every {interval}, or keep it informing");
        report.add(field, message, help).severity(severity(candidate));
    }
    if let Some((allowed, own)) = time_allowed(job).filter(|(allowed, _)| *allowed > timeout) {
        let message = format!("this release-blocking job may run for {allowed}");
        let help = format!("make it finish within a timeout of {timeout}, or keep it informing");
        report.add(own.or(job.get("name")), message, help).severity(severity(candidate));
    }
}

/// Prow's timeout, or for an undecorated job bootstrap's, which is in minutes.
fn time_allowed<'a>(job: &Job<'a>) -> Option<(Duration, Node<'a>)> {
    if job.decorate {
        return Some((job.decoration.timeout()?, job.decoration.own.get("timeout")));
    }
    bootstrap_timeout(job.first_container())
}

fn missing_alert_email<'a>(job: &Job<'a>, context: &Context<'a>, report: &mut Report) {
    if job.kind != JobKind::Periodic || !job.annotation(ALERT_EMAIL).text().trim().is_empty() {
        return;
    }
    let blocks_a_branch = |board: &&str| context.policy.blocking_dashboards.is_match(board);
    let candidate = context.candidate(job);
    let Some(board) = candidate.map(|it| it.board).or_else(|| context.tree.boards_of(job).find(blocks_a_branch)) else {
        return;
    };
    let grid = context.grid();
    if !grid.has_alerting_tab(board, job.name)
        && !grid.group(job.name).is_some_and(|group| group.node.get("alert_mail_to_addresses").is_filled())
    {
        let help = format!("give the owning team's address in the `{ALERT_EMAIL}` annotation");
        let message = format!("the job is on `{board}`, but its failures alert nobody");
        report.add(job.listing_on(board), message, help).severity(severity(candidate)).field(ALERT_EMAIL);
    }
}

/// The description of the job's tab on `board`, or else its own.
fn description<'a>(job: &Job<'a>, board: &str, context: &Context<'a>) -> Option<Node<'a>> {
    let tabs = context.tree.testgrid.tabs_of(job.name).iter().filter(|tab| tab.board == board);
    let mut candidates = tabs.map(|tab| tab.node.get("description")).chain([job.annotation("description")]);
    candidates.find(|description| !description.text().trim().is_empty())
}

fn missing_description<'a>(job: &Job<'a>, context: &Context<'a>, report: &mut Report) {
    let candidate @ Some(Candidate { board, .. }) = context.candidate(job) else { return };
    if description(job, board, context).is_none() {
        let message = format!("the job is on `{board}` without a description");
        let help = "add the annotation `description: \"OWNER: sig-NAME; what it tests\"`";
        report.add(job.listing_on(board), message, help).severity(severity(candidate));
    }
}

fn missing_owner<'a>(job: &Job<'a>, context: &Context<'a>, report: &mut Report) {
    let candidate = context.candidate(job);
    let description = candidate.and_then(|it| description(job, it.board, context));
    if let Some(description) = description.filter(|text| !text.text().to_ascii_uppercase().contains("OWNER:")) {
        let message = "the description of this release-tracked job names no owner";
        report.add(description, message, "start it with `OWNER: sig-NAME; `");
    }
}

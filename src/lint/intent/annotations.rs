//! Values that TestGrid or Prow accepts, and that tell nobody or show nothing.

use percent_encoding::percent_decode_str;

use crate::base::scan;
use crate::base::words::{misspelling_of, shorten};
use crate::lint::prelude::*;
use crate::model::testgrid::annotation::{
    ALERT_EMAIL, BROKEN_THRESHOLD, CREATE_GROUP, DASHBOARDS, FAILURES_TO_ALERT, STALE_HOURS, TAB_NAME, integer,
};
use crate::model::workload::Text;
use crate::syntax::grammar::go_regex::GoRegex;

pub const RULES: &[Rule] = &[REPORTING_VALUE];

const STATES: [&str; 7] = ["scheduling", "triggered", "pending", "success", "failure", "aborted", "error"];
/// How many jobs must send mail to a domain for one job's variant of it to be a slip.
const COMMON: usize = 20;

const REPORTING_VALUE: Rule = Rule {
    name: RuleName("intent/reporting-value"),
    severity: Warning,
    summary: "a value that says how results are shown, or who is told, cannot work",
    why: "Slack is told only of states that a job can be in, and mail needs a real domain. `testgrid-base-options` is a \
          URL's query, in which `+` is a space, and its filters are regular expressions. A broken column's threshold is a \
          share between 0 and 1. A job that refuses a test group is on no board.",
    bad: "# in a periodic\nreporter_config: {slack: {channel: ci, job_states_to_report: [failed]}}",
    good: "# in a periodic\nreporter_config: {slack: {channel: ci, job_states_to_report: [failure]}}",
    count: Some(|job, tally| domains_of(job).filter(|_| !job.is_malformed()).for_each(|it| _ = tally.add(it))),
    check: Check::Job(|job, context, report| {
        let domains = context.tally(report.rule());
        let mut add = |at: &Text, message: String, help: &str| _ = report.add(at, message, help);
        states(job, &mut add);
        numbers(job, &mut add);
        listing(context, job, &mut add);
        query(&Text::of(job.annotation("testgrid-base-options")), &mut add);
        for domain in domains_of(job).filter(|domain| domains.of(domain).count * 5 < COMMON) {
            let at = Text::of(job.annotation(ALERT_EMAIL)).part(domain);
            let common = domains.parts().filter(|(_, it)| it.count >= COMMON).map(|(domain, _)| domain);
            if let Some(meant) = misspelling_of(domain, common, 1) {
                add(&at, format!("mail goes to `{domain}`, where other jobs have `{meant}`"), "correct the domain");
            } else if domain.split('.').nth(1).is_none_or(str::is_empty) || domain.ends_with(['.', ';', '"']) {
                add(&at, format!("`{domain}` is not a mail domain"), "correct the address");
            }
        }
    }),
    ..Rule::WAIVABLE
};

/// Takes a place, a message and its help.
type Add<'f> = &'f mut dyn FnMut(&Text, String, &str);

/// An address with no `@`, or with several, is `testgrid/invalid-address`'s.
fn domains_of<'a>(job: &Job<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    let domains = scan::split(job.annotation(ALERT_EMAIL).text(), b',').filter_map(|it| Some(scan::cut(it, b'@')?.1));
    domains.map(|domain| domain.trim().trim_end_matches('>')).filter(|it| !it.is_empty() && !it.contains(['@', '$']))
}

fn states(job: &Job, add: Add) {
    let listed = job.get("reporter_config").get("slack").get("job_states_to_report").items();
    for state in listed.map(Text::of).filter(|state| !STATES.contains(&&**state)) {
        let help = format!("write one of `{}`", STATES.join("`, `"));
        add(&state, format!("no job is ever in the state `{}`", shorten(&state, 40)), &help);
    }
}

fn numbers(job: &Job, add: Add) {
    let threshold = Text::of(job.annotation(BROKEN_THRESHOLD));
    if threshold.parse::<f32>().is_ok_and(|share| !(0.0..=1.0).contains(&share)) {
        add(&threshold, format!("`{threshold}` is not a share of a column's tests"), "write `0.5` for half of them");
    }
    for number in [FAILURES_TO_ALERT, STALE_HOURS].map(|key| job.annotation(key)) {
        if integer(number.text()).is_some_and(i32::is_negative) {
            add(&Text::of(number), format!("`{}` is negative", number.key()), "write a positive number, or remove it");
        }
    }
}

fn listing(context: &Context, job: &Job, add: Add) {
    let (tab, wish) = (Text::of(job.annotation(TAB_NAME)), Text::of(job.annotation(CREATE_GROUP)));
    if tab.trim() != &*tab || tab.ends_with([',', '"', '\'']) && tab.matches(['"', '\'']).count() != 2 {
        add(&tab, "the tab's name has a stray mark or space at one end".to_owned(), "remove it");
    }
    let has_group = || context.tree.testgrid.test_groups.iter().any(|group| group.get("name").text() == job.name);
    // With a tab's name, TestGrid refuses the job.
    if &*wish == "false"
        && job.annotation(DASHBOARDS).is_filled()
        && tab.is_empty()
        && context.has(Input::Dashboards)
        && !has_group()
    {
        add(&wish, format!("without a test group, `{DASHBOARDS}` is ignored"), "remove one of the two");
    }
}

fn query(options: &Text, add: Add) {
    for option in scan::split(options, b'&').filter(|option| !option.is_empty()) {
        let (at, (key, value)) = (options.part(option), option.split_once('=').unwrap_or((option, "")));
        let is_escape = |rest: &str| rest.get(..2).is_some_and(|it| it.bytes().all(|byte| byte.is_ascii_hexdigit()));
        let is_pattern = key.ends_with("-by-regex");
        if !key.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-') {
            add(
                &at,
                format!("`{}` is not an option", shorten(key, 40)),
                "write `NAME=VALUE`, with `&` between options",
            );
        } else if value.contains(';') || !value.split('%').skip(1).all(is_escape) {
            add(
                &at,
                format!("the value of `{key}` is not part of a URL's query"),
                "write `;` as `%3B` and `%` as `%25`",
            );
        } else if is_pattern && [".+", "]+", r"\d+", r"\w+", ")+"].iter().any(|repeat| value.contains(repeat)) {
            add(&at, format!("the `+` in `{key}` is read as a space"), "write `%2B`");
        } else if is_pattern && let Err(reason) = GoRegex::new(&percent_decode_str(value).decode_utf8_lossy()) {
            add(&at, format!("`{key}` does not compile: {reason}"), "escape what is meant as text with `%5C`");
        }
    }
}

//! Selections that leave no test, or every test.

use super::tags::COMMON_TAGS;
use crate::lint::prelude::*;
use crate::model::workload::selection::NODE_DEFAULT_SKIP;
use crate::model::workload::{Program, Role, Selection, Text, Workload};
use crate::syntax::grammar::go_regex::{GoRegex, alternatives};

pub const RULES: &[Rule] = &[SKIP_CANCELS_FOCUS, FOCUS_MATCHES_ALL];

/// Stands in a sample name for whatever a wildcard matches. Only another wildcard matches it.
const ANYTHING: char = '\u{1}';
/// Groups that one pattern may open before it counts as not understood.
const GROUPS: usize = 16;
/// Features whose node tests are all serial.
const SERIAL_FEATURES: [&str; 6] =
    ["Eviction", "CPUManager", "MemoryManager", "TopologyManager", "HugePages", "SeparateDisk"];

const SKIP_CANCELS_FOCUS: Rule = Rule {
    name: RuleName("intent/skip-cancels-focus"),
    summary: "the skip drops every test that the focus or label filter selects",
    why: "No test runs, and the job may still pass. An empty alternative in a skip matches every test. kubetest2's node \
          tester and `make test-e2e-node` skip flaky, slow and serial tests unless they are given a skip, even an empty one. \
          kind's `e2e-k8s.sh` skips serial tests under `PARALLEL=true`, and a label filter drops what it negates.",
    bad: "# in the container of a periodic\nargs: [kubetest2, noop, --test=node, --, '--focus-regex=\\[Serial\\]']",
    good: "# in the container of a periodic\n\
           args: [kubetest2, noop, --test=node, --, '--focus-regex=\\[Serial\\]', --skip-regex=]",
    check: Check::Workload(|workload, report| {
        for selection in &workload.selections {
            if selection.skips_by_default {
                default_skip(workload, selection, report);
            } else {
                written_skip(selection, report);
            }
            implied_skips(workload, selection, report);
        }
    }),
    ..Rule::WAIVABLE
};

fn written_skip(selection: &Selection, report: &mut Report) {
    let skips = selection.with_role(Role::Skip).filter(|skip| skip.is_literal() && !skip.is_empty());
    for skip in skips.filter(|skip| GoRegex::new(skip).is_ok()) {
        if let Some(bar) = stray_bar(skip) {
            report.add(&bar, "an empty alternative makes the skip match every test", "remove the extra `|`");
        } else if let Some(focus) = cancelled_focus(selection, skip) {
            let help = "take what is focused on out of the skip";
            report.add(skip, "the skip drops every test that the focus selects", help).related(focus, "the focus");
        } else if let Some(labels) = cancelled_labels(selection, skip) {
            let (message, help) =
                ("the skip drops every test that the label filter selects", "take that tag out of the skip");
            // Kubernetes' suites repeat each label in the test's name; others need not.
            report.add(skip, message, help).related(labels, "the label filter").severity(Warning);
        }
    }
}

fn default_skip(workload: &Workload, selection: &Selection, report: &mut Report) {
    let setting = if selection.program == Program::NodeMake { "SKIP" } else { "--skip-regex" };
    let help = format!("set `{setting}`; an empty value skips nothing");
    let lead = format!("without `{setting}`, flaky, slow and serial tests are skipped");
    if let Some(focus) = cancelled_focus(selection, NODE_DEFAULT_SKIP) {
        report.add(focus, format!("{lead}, which is all that the focus selects"), help);
    } else if let Some(filter) = selection.filters.first().filter(|_| wants_serial_tests(workload, selection)) {
        report.add(&filter.text, format!("{lead}, though this job is meant to run such tests"), help).severity(Warning);
    }
}

/// Tests that are dropped by something other than a skip.
fn implied_skips(workload: &Workload, selection: &Selection, report: &mut Report) {
    let mut judge = |skip: &str, at: &Text, by: &str| {
        if let Some(wanted) = cancelled_focus(selection, skip).or_else(|| cancelled_labels(selection, skip)) {
            let message = format!("{by} drops every test that the job selects");
            report
                .add(at, message, "take it out, or select other tests")
                .related(wanted, "the selection")
                .severity(Warning);
        }
    };
    // kind's hack/ci/e2e-k8s.sh.
    if selection.program == Program::Other
        && let Some(parallel) = workload.variable("PARALLEL").filter(|it| &***it == "true")
        && workload.runs(&["e2e-k8s.sh"])
    {
        judge(r"\[Serial\]", parallel, "`PARALLEL=true`");
    }
    let is_conjunction =
        |labels: &&Text| selection.is_standard && labels.is_literal() && !labels.contains(['|', '(', '/']);
    for labels in selection.with_role(Role::Labels).filter(is_conjunction) {
        for term in labels.split("&&").map(str::trim) {
            let skip = match (term.strip_prefix('!'), term.strip_suffix(": isEmpty")) {
                (Some(label), None) if COMMON_TAGS.contains(&label) => format!(r"\[{label}\]"),
                (None, Some(key)) if COMMON_TAGS.contains(&key) => format!(r"\[{key}:.+\]"),
                _ => continue,
            };
            judge(&skip, &labels.part(term), &format!("`{term}`"));
        }
    }
}

fn wants_serial_tests(workload: &Workload, selection: &Selection) -> bool {
    let is_dropped = |word: &str| ["serial", "slow", "flaky"].iter().any(|tag| word.eq_ignore_ascii_case(tag));
    let is_serial = |focus: &Text| {
        let names_one = |alternative: &&str| SERIAL_FEATURES.iter().any(|feature| alternative.contains(feature));
        alternatives(focus).iter().all(names_one)
    };
    let asks_for_one =
        |labels: &Text| !labels.contains("!(") && labels.split(['&', '|', ' ', '(', ')']).any(is_dropped);
    let names_only_serial = |labels: &Text| {
        let wanted =
            labels.split("&&").filter(|term| !term.contains('!')).flat_map(|term| term.split([' ', ',', '{', '}']));
        let mut features =
            wanted.filter(|word| !matches!(*word, "" | "Feature:" | "containsAny" | "isSubsetOf")).peekable();
        features.peek().is_some() && features.all(|feature| SERIAL_FEATURES.contains(&feature))
    };
    workload.job.name.split('-').any(is_dropped)
        || selection.with_role(Role::Labels).any(names_only_serial)
        || selection.with_role(Role::Focus).any(is_serial)
        || selection.with_role(Role::Labels).any(asks_for_one)
}

/// The bar beside an empty alternative.
fn stray_bar<'a>(pattern: &Text<'a>) -> Option<Text<'a>> {
    let whole = pattern.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).filter(|it| !it.contains(['(', ')']));
    let parts = alternatives(whole.unwrap_or(pattern));
    let empty = parts.iter().position(|part| part.is_empty()).filter(|_| parts.len() > 1)?;
    let before: usize = parts[..empty].iter().map(|part| part.len() + 1).sum();
    let bar = usize::from(whole.is_some()) + before.saturating_sub(1);
    Some(pattern.slice(bar..bar + 1))
}

/// The focus, if `skip` matches every name that it stands for.
fn cancelled_focus<'s, 'a>(selection: &'s Selection<'a>, skip: &str) -> Option<&'s Text<'a>> {
    let focuses = selection.with_role(Role::Focus);
    let first = focuses.clone().next()?;
    let skips = alternatives(skip);
    let is_cancelled = |focus: &Text| {
        let names = samples(focus, &mut { GROUPS }).filter(|_| focus.is_literal() && !focus.is_empty());
        names.is_some_and(|names| names.iter().all(|name| skips.iter().any(|skip| matches(skip, name))))
    };
    focuses.clone().all(is_cancelled).then_some(first)
}

/// The label filter, if `skip` matches the tag of a label that it requires.
fn cancelled_labels<'s, 'a>(selection: &'s Selection<'a>, skip: &str) -> Option<&'s Text<'a>> {
    let is_conjunction = |labels: &&Text| labels.is_literal() && !labels.contains(['|', ',', '(', '/']);
    let is_skipped = |term: &str| {
        let words: Vec<_> = term.split([' ', '{', '}', ':']).filter(|word| !word.is_empty()).collect();
        let tag = match words[..] {
            [label] => format!("[{label}]"),
            [key, "containsAny" | "containsAll" | "consistsOf", value] => format!("[{key}:{value}]"),
            _ => return false,
        };
        alternatives(skip).iter().any(|skip| matches(skip, &tag))
    };
    let mut filters = selection.with_role(Role::Labels).filter(is_conjunction);
    filters.find(|labels| labels.split("&&").filter(|term| !term.contains('!')).any(is_skipped))
}

/// Whether an alternative matches a sample wherever in a test's name the sample stands.
fn matches(alternative: &str, sample: &str) -> bool {
    // Compiling a pattern is slow, and its plain start rules most samples out.
    let plain = alternative.find(|c| ".*+?(){}^$".contains(c)).map_or(alternative, |end| &alternative[..end]);
    let start = plain.trim_start_matches(r"\[").split(['\\', '[']).next().unwrap_or_default();
    let start = start.strip_suffix(|_| true).unwrap_or_default();
    sample.contains(start)
        && !alternative.starts_with('^')
        && !alternative.ends_with('$')
        && GoRegex::new(alternative).is_ok_and(|regex| regex.is_match(sample))
}

/// For each way through a pattern, text that every name it matches must hold.
fn samples(pattern: &str, groups_left: &mut usize) -> Option<Vec<String>> {
    let mut all = Vec::new();
    for alternative in alternatives(pattern) {
        let Some((before, rest)) = alternative.rsplit_once('(') else {
            // The bare name of a common tag is found in its brackets.
            let (name, text) = (alternative.split(':').next().unwrap_or_default(), sample(alternative)?);
            let is_tag = COMMON_TAGS.contains(&name) && name.starts_with(char::is_uppercase) && !text.contains(']');
            all.push(if is_tag { format!("[{text}]") } else { text });
            continue;
        };
        let (group, after) = rest.split_once(')').filter(|_| !before.ends_with('\\'))?;
        *groups_left = groups_left.checked_sub(1)?;
        for choice in alternatives(group.strip_prefix("?:").unwrap_or(group)) {
            all.extend(samples(&format!("{before}{choice}{after}"), groups_left)?);
        }
    }
    Some(all)
}

/// The text of a pattern that has only plain characters and wildcards.
fn sample(pattern: &str) -> Option<String> {
    let (mut text, mut characters) = (String::new(), pattern.chars().peekable());
    while let Some(c) = characters.next() {
        text.push(match c {
            '\\' => match characters.next()? {
                's' if characters.next_if_eq(&'*').is_some() => ANYTHING,
                's' => ' ',
                escaped => Some(escaped).filter(char::is_ascii_punctuation)?,
            },
            '.' => {
                characters.next_if(|next| matches!(next, '*' | '+'));
                characters.next_if_eq(&'?');
                ANYTHING
            }
            '^' | '$' => continue,
            '[' | '(' | ')' | '*' | '+' | '?' | '{' => return None,
            _ => c,
        });
    }
    Some(text)
}

const FOCUS_MATCHES_ALL: Rule = Rule {
    name: RuleName("intent/focus-matches-all"),
    severity: Warning,
    summary: "an empty alternative makes a focus select every test",
    why: "Two bars in a row, or a bar at either end, match every name. The job runs the whole suite, and usually times out.",
    bad: "# in the container of a periodic\nenv:\n- {name: FOCUS, value: '\\[Conformance\\]|'}",
    good: "# in the container of a periodic\nenv:\n- {name: FOCUS, value: '\\[Conformance\\]'}",
    check: Check::Workload(|workload, report| {
        let focuses = workload.filters().filter(|(_, filter)| filter.role == Role::Focus);
        for bar in focuses.filter_map(|(_, filter)| stray_bar(&filter.text)) {
            report
                .add(&bar, "an empty alternative makes the focus match every test", "remove the extra `|`")
                .remedy(bar.replaced_by(""));
        }
    }),
    fixing: Some(Fixing::Unsafe),
    ..Rule::WAIVABLE
};

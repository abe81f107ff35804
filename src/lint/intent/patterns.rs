//! Focus and skip patterns that do not match what they seem to.

use super::misspelling_of;
use crate::finding::RuleName;
use crate::finding::Severity::{Error, Warning};
use crate::grammar::go_regex::{GoRegex, alternatives};
use crate::lint::{Check, Report, Rule};
use crate::words::shorten;
use crate::workload::{Filter, Role, Selection, Workload};

pub const RULES: &[Rule] = &[REGEX_BRACKET, REGEX_MISSING_PIPE, TAG_TYPO];

const REGEX_BRACKET: Rule = Rule {
    name: RuleName("intent/regex-bracket"),
    severity: Error,
    summary: "a focus or skip pattern does not compile, or a tag in it is a character class",
    why: "Ginkgo refuses a pattern that Go cannot compile. `[Serial]` compiles, but matches any name with one of those six \
          letters, and `\\\\[Serial\\\\]` looks for a backslash and matches nothing. The brackets of a label filter must pair too.",
    needs: &[],
    bad: "# in the container of a periodic\nenv:\n- {name: SKIP, value: '\\[Slow\\]|[Serial]'}",
    good: "# in the container of a periodic\nenv:\n- {name: SKIP, value: '\\[Slow\\]|\\[Serial\\]'}",
    check: Check::Workload(|workload, report| {
        for (_, filter) in workload.filters() {
            if filter.role == Role::Labels { label_brackets(filter, report) } else { regex_brackets(filter, report) }
        }
    }),
};

fn regex_brackets(Filter { role, text }: &Filter, report: &mut Report) {
    let refusal = GoRegex::new(text).err();
    let Some((at, tag)) = tag_as_class(text) else {
        if let Some(reason) = refusal {
            report.add(
                text,
                format!("the {role} does not compile: {reason}"),
                "escape what is meant as text with `\\`",
            );
        }
        return;
    };
    let (class, help) = (text.slice(at..text.len()), format!("write `\\[{tag}\\]`"));
    if let Some(reason) = refusal {
        report.add(&class, format!("the {role} does not compile: {reason}"), help);
    } else if text[..at].ends_with('\\') {
        let message = format!("the {role} looks for a backslash before `[{tag}]`, and no test name has one");
        report.add(&class, message, help + ", with single backslashes").severity(Warning);
    } else {
        let message = format!("`[{tag}]` in the {role} is a character class, which matches nearly every test");
        report.add(&class, message, help + ", and keep a shell from removing the backslashes");
    }
}

/// The first unescaped `[` that is followed by a word, and that word.
fn tag_as_class(pattern: &str) -> Option<(usize, &str)> {
    let mut bytes = pattern.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        if byte == b'\\' {
            bytes.next();
        } else if byte == b'[' {
            let body = pattern[at + 1..].trim_start_matches(['\\', '[']);
            let body = body.split([']', '|']).next().unwrap_or_default().trim_end_matches('\\');
            if reads_like_tag(body) {
                return Some((at, body));
            }
        }
    }
    None
}

fn reads_like_tag(body: &str) -> bool {
    let letters = |word: &str| word.bytes().filter(u8::is_ascii_alphabetic).count();
    // In `a-zA-Z0-9` no run between dashes has three letters.
    let mut words = body.split(|c: char| !c.is_ascii_alphanumeric());
    body.starts_with(|c: char| c.is_ascii_alphabetic())
        && words.any(|word| letters(word) > 3 || letters(word) == 3 && word.starts_with(char::is_uppercase))
}

fn label_brackets(Filter { text, .. }: &Filter, report: &mut Report) {
    // Between slashes stands a regular expression, with escapes of its own.
    let count = |bracket| text.split('/').step_by(2).map(|part| part.matches(bracket).count()).sum::<usize>();
    if let Some((open, close)) = [('(', ')'), ('{', '}')].into_iter().find(|&(a, b)| count(a) != count(b)) {
        report.add(text, format!("`{open}` and `{close}` do not pair in the label filter"), "add the missing one");
    }
}

const REGEX_MISSING_PIPE: Rule = Rule {
    name: RuleName("intent/regex-missing-pipe"),
    severity: Warning,
    summary: "two tags in a focus or skip pattern have no `|` between them",
    why: "The two alternatives become one that matches only a test with both tags side by side. Tests that were to be \
          skipped run, or tests that were to run do not. To ask for both tags, join them with `.*`.",
    needs: &[],
    bad: "# in the container of a periodic\nenv:\n- {name: SKIP, value: '\\[Flaky\\]\\[Slow\\]|\\[Serial\\]'}",
    good: "# in the container of a periodic\nenv:\n- {name: SKIP, value: '\\[Flaky\\]|\\[Slow\\]|\\[Serial\\]'}",
    check: Check::Workload(|workload, report| {
        for (selection, filter) in workload.filters().filter(|(_, filter)| filter.role != Role::Labels) {
            missing_pipes(selection, filter, report);
        }
    }),
};

fn missing_pipes(selection: &Selection, Filter { role, text }: &Filter, report: &mut Report) {
    for joint in [r"]\[", r"]\|\[", r"],\[", r"]/\["] {
        let Some((at, _)) = text.match_indices(joint).find(|(at, _)| ends_tag(&text[..*at])) else { continue };
        // Other suites may well write their tags side by side.
        if !selection.is_standard && !is_list_of_tags(text, joint) {
            continue;
        }
        let start = text[..at].rfind(r"\[").unwrap_or(0);
        let end = text[at + 1..].find(']').map_or(text.len(), |length| at + length + 2);
        let pair = text.slice(start..end);
        let help = format!("write `{}`", pair.replacen(joint, r"]|\[", 1));
        report.add(&pair, format!("`{}` in the {role} is one alternative, not two", shorten(&pair, 80)), help);
    }
}

/// Whether a `]` after this text closes a tag and not a character class.
fn ends_tag(before: &str) -> bool {
    before.ends_with('\\') || before.rfind('[').is_some_and(|open| before[..open].ends_with('\\'))
}

/// Whether the alternatives without `joint` are mostly single tags, or hold several.
fn is_list_of_tags(pattern: &str, joint: &str) -> bool {
    let others = alternatives(pattern).into_iter().filter(|alternative| !alternative.contains(joint));
    let (tags, texts): (Vec<_>, Vec<_>) = others.partition(|other| other.starts_with(r"\[") && other.ends_with(']'));
    tags.len() > texts.len().min(1)
}

/// Fixed, and not gathered from the tree, because a typo gets copied from job to job.
#[rustfmt::skip]
const COMMON_TAGS: [&str; 24] = [
    "Alpha", "alpha", "Benchmark", "Beta", "beta", "Conformance", "Deprecated", "Disruptive", "Driver", "Environment",
    "Feature", "FeatureGate", "Flaky", "LinuxOnly", "NodeAlphaFeature", "NodeConformance", "NodeFeature",
    "NodeSpecialFeature", "Privileged", "Serial", "Slow", "Testpattern", "WindowsOnly", "sig",
];

const TAG_TYPO: Rule = Rule {
    name: RuleName("intent/tag-typo"),
    severity: Warning,
    summary: "a test tag is a slip away from a common one",
    why: "The alternative matches nothing, so tests are wrongly kept or left out. Suites define tags of their own, so only \
          near misses of Kubernetes' common tags are reported.",
    needs: &[],
    bad: "# in the container of a periodic\nenv:\n- {name: SKIP, value: '\\[Flakey\\]'}",
    good: "# in the container of a periodic\nenv:\n- {name: SKIP, value: '\\[Flaky\\]'}",
    check: Check::Workload(tag_typos),
};

fn tag_typos(workload: &Workload, report: &mut Report) {
    for (selection, Filter { role, text }) in workload.filters() {
        let tags = if *role == Role::Labels { labels_in(text) } else { tags_in(text) };
        for tag in tags {
            let Some(meant) = misspelling_of(tag, COMMON_TAGS, if tag.len() > 5 { 2 } else { 1 }) else { continue };
            let may_be_own = tag.eq_ignore_ascii_case(meant) && (*role == Role::Labels || !selection.is_standard);
            if meant.len() > 3 && !may_be_own {
                let message = format!("`{tag}` in the {role} is not a known tag");
                report.add(&text.part(tag), message, format!("did you mean `{meant}`?"));
            }
        }
    }
}

/// The names in `\[Name\]` and `\[Name:...`. A name that a wildcard completes is left out.
fn tags_in(pattern: &str) -> Vec<&str> {
    let names = pattern.split(r"\[").skip(1).filter_map(|tag| {
        let (name, rest) = tag.split_at(tag.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(tag.len()));
        (rest.starts_with([':', ']']) || rest.starts_with(r"\]")).then_some(name)
    });
    names.collect()
}

/// The labels and keys of a label filter, without the values in its sets.
fn labels_in(filter: &str) -> Vec<&str> {
    let outside_sets = filter.split(['{', '}']).step_by(2).flat_map(|part| part.split('/').step_by(2));
    let terms = outside_sets.flat_map(|part| part.split(['&', '|', '!', '(', ')', ',']));
    terms.filter_map(|term| term.split(':').next()).map(|label| label.trim_matches([' ', '"', '\''])).collect()
}

//! Focus and skip patterns that do not match what they seem to.

use super::tags::{COMMON_TAGS, tags_in};
use crate::base::words::shorten;
use crate::lint::prelude::*;
use crate::model::workload::{Filter, Program, Role, Selection, Text, Workload};
use crate::syntax::grammar::go_regex::{GoRegex, alternatives};

pub const RULES: &[Rule] = &[REGEX_BRACKET, REGEX_MISSING_PIPE];

const REGEX_BRACKET: Rule = Rule {
    name: RuleName("intent/regex-bracket"),
    summary: "a focus or skip pattern does not compile, or a tag in it is a character class",
    why: "Ginkgo refuses a pattern that Go cannot compile. `[Serial]` compiles, but matches any name with one of those six \
          letters, and `\\\\[Serial\\\\]` looks for a backslash and matches nothing. The brackets of a label filter must pair too.",
    bad: "# in the container of a periodic\nenv:\n- {name: SKIP, value: '\\[Slow\\]|[Serial]'}",
    good: "# in the container of a periodic\nenv:\n- {name: SKIP, value: '\\[Slow\\]|\\[Serial\\]'}",
    check: Check::Workload(|workload, report| {
        for (_, filter) in workload.filters() {
            if filter.role == Role::Labels { label_brackets(filter, report) } else { regex_brackets(filter, report) }
        }
        halved_backslashes(workload, report);
    }),
    fixing: Some(Fixing::Unsafe),
    ..Rule::WAIVABLE
};

/// Only when it runs `make` does the node tester's pattern meet a shell, which halves them.
fn halved_backslashes(workload: &Workload, report: &mut Report) {
    let flags = workload.calls_to(Program::NodeTester).flat_map(|call| call.flags());
    for value in flags.filter(|flag| Role::of_flag(flag.name()).is_some()).filter_map(|flag| flag.value.as_ref()) {
        if value.contains(r"\\[") && workload.filters().all(|(_, filter)| *filter.text != **value) && value.is_literal()
        {
            let message = "the backslashes are doubled, which only the tester's `make` mode undoes";
            report.add(value, message, "write single ones, which work in every mode").severity(Warning);
        }
    }
}

fn regex_brackets(Filter { role, text }: &Filter, report: &mut Report) {
    let refusal = GoRegex::new(text).err();
    let Some((at, tag)) = tag_as_class(text) else {
        if let Some(reason) = refusal {
            report.add(
                text,
                format!("the {role} does not compile: {reason}"),
                "escape what is meant as text with `\\`",
            );
        } else if let Some(tag) = turned_bracket(text) {
            let message = format!("a bracket of `{tag}` in the {role} faces the wrong way");
            let meant = format!("\\[{}\\]", tag.trim_matches(['\\', '[', ']']));
            report.add_correction(&text.part(tag), message, &meant).severity(Warning);
        }
        return;
    };
    let (class, help) = (text.slice(at..text.len()), format!("write `\\[{tag}\\]`"));
    let after = at + text[at..].find(tag).unwrap_or(0) + tag.len();
    let closer = Some(text[after..].trim_start_matches('\\')).and_then(|rest| rest.strip_prefix(']'));
    let written =
        text.slice(text[..at].trim_end_matches('\\').len()..closer.map_or(after, |rest| text.len() - rest.len()));
    let remedy = written.replaced_by(&format!("\\[{tag}\\]"));
    if let Some(reason) = refusal {
        report.add(&class, format!("the {role} does not compile: {reason}"), help).remedy(remedy);
    } else if text[..at].ends_with('\\') {
        let message = format!("the {role} looks for a backslash before `[{tag}]`, and no test name has one");
        report.add(&class, message, help + ", with single backslashes").severity(Warning).remedy(remedy);
    } else {
        let message = format!("`[{tag}]` in the {role} is a character class, which matches nearly every test");
        report.add(&class, message, help + ", and keep a shell from removing the backslashes").remedy(remedy);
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

/// An alternative `\]Tag\]` or `\[Tag\[`.
fn turned_bracket(pattern: &str) -> Option<&str> {
    pattern.split('|').find(|alternative| {
        let between = |bracket| alternative.strip_prefix(bracket)?.strip_suffix(bracket);
        between(r"\[").or_else(|| between(r"\]")).is_some_and(|body| !body.contains(['[', ']']) && reads_like_tag(body))
    })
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
    bad: "# in the container of a periodic\nenv:\n- {name: SKIP, value: '\\[Flaky\\]\\[Slow\\]|\\[Serial\\]'}",
    good: "# in the container of a periodic\nenv:\n- {name: SKIP, value: '\\[Flaky\\]|\\[Slow\\]|\\[Serial\\]'}",
    check: Check::Workload(|workload, report| {
        for (selection, filter) in workload.filters().filter(|(_, filter)| filter.role != Role::Labels) {
            missing_pipes(selection, filter, report);
        }
    }),
    fixing: Some(Fixing::Unsafe),
    ..Rule::WAIVABLE
};

fn missing_pipes(selection: &Selection, Filter { role, text }: &Filter, report: &mut Report) {
    let mut add = |pair: &Text, meant: String| {
        let message = format!("`{}` in the {role} is one alternative, not two", shorten(pair, 80));
        report.add_correction(pair, message, &meant);
    };
    for joint in [r"]\[", r"]\|\[", r"],\[", r"]/\["] {
        let Some((at, _)) = text.match_indices(joint).find(|(at, _)| ends_tag(&text[..*at])) else { continue };
        let start = text[..at].rfind(r"\[").unwrap_or(0);
        let end = text[at + 1..].find(']').map_or(text.len(), |length| at + length + 2);
        let pair = text.slice(start..end);
        // Other suites may well write their tags side by side.
        if selection.is_standard || is_list_of_tags(text, joint) || is_of_kubernetes(&pair) {
            add(&pair, pair.replacen(joint, r"]|\[", 1));
        }
    }
    // In a test's name a space follows each tag.
    let tag_ends = text.match_indices(r"\]").filter(|(at, _)| *at > 0 && !text[..*at].ends_with('|'));
    let fused = tag_ends.map(|(at, _)| at + 2).find(|&at| text[at..].starts_with(char::is_alphabetic));
    if let Some(at) = fused.filter(|_| selection.is_standard) {
        let start = text[..at].rfind(r"\[").unwrap_or(0);
        let end = text[at..].find('|').map_or(text.len(), |length| at + length);
        add(&text.slice(start..end), format!("{}|{}", &text[start..at], &text[at..end]));
    }
}

/// Whether two tags are Kubernetes' own. Suites that borrow some do write `[Serial][Slow]`.
fn is_of_kubernetes(pair: &str) -> bool {
    let tags = tags_in(pair);
    tags != ["Serial", "Slow"] && tags.len() == 2 && tags.iter().all(|tag| COMMON_TAGS.contains(tag))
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

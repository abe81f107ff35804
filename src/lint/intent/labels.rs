//! Label filters that Ginkgo refuses or misreads.

use super::tags::COMMON_TAGS;
use crate::base::words::{shorten, suggest};
use crate::lint::prelude::*;
use crate::model::workload::{Role, Text};
use crate::syntax::grammar::label_filter::{LabelFilter, OPERATIONS, RESERVED};

pub const RULES: &[Rule] = &[LABEL_FILTER];

const LABEL_FILTER: Rule = Rule {
    name: RuleName("intent/label-filter"),
    severity: Warning,
    summary: "a label filter does not parse, or is confused with a regular expression",
    why: "Ginkgo joins labels with `&&` and `||`, and tests a set with `KEY: OPERATION`. It refuses anything else, and a tag in \
          brackets names no label. A focus or skip is a regular expression, in which such a filter matches no test.",
    bad: "# in the container of a periodic\nenv: [{name: LABEL_FILTER, value: '!Slow & !Flaky'}]",
    good: "# in the container of a periodic\nenv: [{name: LABEL_FILTER, value: '!Slow && !Flaky'}]",
    check: Check::Workload(|workload, report| {
        for (_, filter) in workload.filters() {
            let text = &filter.text;
            if filter.role != Role::Labels {
                if text.contains(' ')
                    && (text.contains(" && ") || OPERATIONS.iter().any(|it| text.contains(&format!(": {it}"))))
                {
                    let message = format!("the {} is a regular expression, not a label filter", filter.role);
                    report.add(text, message, "give it as the label filter");
                }
            } else if let Some((at, message, help)) = fault_in(text) {
                report.add(&text.part(at), message, help);
            }
        }
    }),
    ..Rule::WAIVABLE
};

/// The first part that Ginkgo refuses or misreads, with a message and its help. Brackets are paired elsewhere.
fn fault_in<'t>(filter: &'t Text) -> Option<(&'t str, String, String)> {
    // A filter that was cut at a space or kept a quote has a rule of its own.
    let filter = Some(filter.trim()).filter(|it| !it.contains(['"', '\'']))?;
    let outside = filter.split(['{', '}']).step_by(2).flat_map(|part| part.split('/').step_by(2));
    let mut terms = outside.flat_map(|part| part.split(RESERVED)).map(str::trim);
    let misread = terms.find_map(|term| misread(term).map(|(message, help)| (term, message, help)));
    let is_paired =
        [('(', ')'), ('{', '}')].iter().all(|(a, b)| filter.matches(*a).count() == filter.matches(*b).count());
    let refused = LabelFilter::parse(filter).err().filter(|_| is_paired);
    misread.or(refused.map(|fault| (&filter[fault.range], fault.message, fault.help)))
}

fn misread(term: &str) -> Option<(String, String)> {
    let is_operation = |word: &str| OPERATIONS.iter().any(|it| it.eq_ignore_ascii_case(word));
    if term.contains('[') {
        let label = term.replace(['\\', '[', ']'], "");
        return Some((
            format!("no label is named `{}`", shorten(term, 40)),
            format!("write `{}`", shorten(&label, 40)),
        ));
    }
    let Some((key, test)) = term.split_once(": ") else {
        // Other suites have labels with spaces in them.
        if term.contains(' ')
            && term.split_whitespace().any(|word| COMMON_TAGS.contains(&word))
            && !term.contains(':')
            && !term.split(' ').any(is_operation)
        {
            let help = "put `&&` or `||` between the labels".to_owned();
            return Some((format!("`{}` is read as one label, which no test has", shorten(term, 40)), help));
        }
        let operation = term.split([' ', ':']).skip(1).find(|word| is_operation(word))?;
        return Some((
            format!("`{operation}` has no key"),
            format!("write `KEY: {operation}`, with the colon and the space"),
        ));
    };
    let mut words = test.split_whitespace();
    if key.contains(' ') && key.split(' ').all(|word| COMMON_TAGS.contains(&word))
        || words.next() == Some("isEmpty") && words.next().is_some()
    {
        return Some((
            format!("`{}` is read as one term", shorten(term, 60)),
            "put `&&` or `||` between its parts".to_owned(),
        ));
    }
    let operation = test.split_whitespace().next().filter(|word| !is_operation(word))?;
    Some((format!("`{}` is no operation on the set `{key}`", shorten(operation, 40)), suggest(operation, OPERATIONS)))
}

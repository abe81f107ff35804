//! Ginkgo's label filters, such as `Feature: isSubsetOf {A, B} && !(Slow, /^Flak/)`.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use super::go_regex::GoRegex;
use super::split_while;
use crate::base::words::{shorten, suggest};

/// What no label can hold.
pub const RESERVED: [char; 7] = ['&', '|', '!', ',', '(', ')', '/'];
pub const OPERATIONS: [&str; 5] = ["containsAny", "containsAll", "consistsOf", "isSubsetOf", "isEmpty"];

/// In postfix order, so that no nesting can exhaust the stack. An empty one accepts every test.
pub struct LabelFilter(Vec<Step>);

/// Why Ginkgo refuses a filter.
#[derive(Debug)]
pub struct Fault {
    pub range: Range<usize>,
    pub message: String,
    pub help: String,
}

enum Step {
    Term(Term),
    Operator(Operator),
}

/// From the loosest to the tightest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Operator {
    Group,
    Or,
    And,
    Not,
}

/// Its texts are in lower case.
enum Term {
    Label(String),
    Pattern(Arc<GoRegex>),
    Set { key: String, operation: SetOperation, values: Vec<String> },
}

/// `isEmpty` is `consistsOf` nothing.
#[derive(Clone, Copy)]
enum SetOperation {
    ContainsAny,
    ContainsAll,
    ConsistsOf,
    IsSubsetOf,
}

impl LabelFilter {
    pub fn parse(text: &str) -> Result<Self, Fault> {
        let mut parser = Parser { text, rest: text, steps: Vec::new(), waiting: Vec::new() };
        if !text.is_empty() {
            parser.expression()?;
        }
        Ok(Self(parser.steps))
    }

    pub fn accepts(&self, labels: &[String]) -> bool {
        let mut stack = Vec::new();
        for step in &self.0 {
            let mut operand = || stack.pop() == Some(true);
            let value = match step {
                Step::Term(term) => term.accepts(labels),
                Step::Operator(Operator::Not) => !operand(),
                Step::Operator(Operator::And) => operand() & operand(),
                Step::Operator(_) => operand() | operand(),
            };
            stack.push(value);
        }
        stack.pop().unwrap_or(true)
    }
}

impl Term {
    fn accepts(&self, labels: &[String]) -> bool {
        let plain = |text: &str| text.trim().to_lowercase();
        match self {
            Self::Label(wanted) => labels.iter().any(|label| label.to_lowercase() == *wanted),
            Self::Pattern(pattern) => labels.iter().any(|label| pattern.is_match(label)),
            Self::Set { key, operation, values } => {
                let pairs = labels.iter().filter_map(|label| label.split_once(':'));
                let set: BTreeSet<_> = pairs.filter(|(own, _)| plain(own) == *key).map(|(_, it)| plain(it)).collect();
                let mut held = values.iter().map(|value| set.contains(value));
                match operation {
                    SetOperation::ContainsAny => held.any(|is_held| is_held),
                    SetOperation::ContainsAll => held.all(|is_held| is_held),
                    SetOperation::ConsistsOf => set.len() == values.len() && held.all(|is_held| is_held),
                    SetOperation::IsSubsetOf => set.iter().all(|value| values.contains(value)),
                }
            }
        }
    }
}

struct Parser<'t> {
    text: &'t str,
    rest: &'t str,
    steps: Vec<Step>,
    /// The operators that still lack their right side, each as it is written.
    waiting: Vec<(Operator, &'t str)>,
}

impl<'t> Parser<'t> {
    fn expression(&mut self) -> Result<(), Fault> {
        let (mut wants_operand, mut last) = (true, self.text);
        while let Some(c) = self.next_character() {
            let start = self.rest;
            let operator = self.operator(c)?;
            let term = (operator.is_none() && c != ')').then(|| self.term()).transpose()?;
            last = start[..start.len() - self.rest.len()].trim_end_matches(' ');
            if wants_operand == matches!(c, '&' | '|' | ',' | ')') {
                let lacking = if wants_operand { "a label" } else { "`&&` or `||`" };
                let message = format!("the label filter lacks {lacking} before `{}`", shorten(last, 40));
                return Err(self.fault(last, message, "add it"));
            }
            wants_operand = operator.is_some();
            match (operator, term) {
                (Some(operator), _) => {
                    if matches!(operator, Operator::And | Operator::Or) {
                        self.finish(operator);
                    }
                    self.waiting.push((operator, last));
                }
                (None, Some(term)) => self.steps.push(Step::Term(term)),
                (None, None) => {
                    self.finish(Operator::Or);
                    self.waiting.pop().ok_or_else(|| self.fault(last, "`)` closes no group", "remove it"))?;
                }
            }
        }
        if wants_operand {
            return Err(self.fault(last, format!("the label filter ends in `{last}`"), "remove it"));
        }
        self.finish(Operator::Or);
        self.waiting.last().map_or(Ok(()), |(_, open)| Err(self.fault(open, "`(` is never closed", "add the `)`")))
    }

    /// Completes the waiting operators that bind at least as tightly as `next`.
    fn finish(&mut self, next: Operator) {
        while let Some((operator, _)) = self.waiting.pop_if(|(operator, _)| *operator >= next) {
            self.steps.push(Step::Operator(operator));
        }
    }

    /// Takes any mark that joins or groups. A `)` is taken too, and is no operator.
    fn operator(&mut self, c: char) -> Result<Option<Operator>, Fault> {
        let (operator, length) = match c {
            '&' | '|' if !self.rest[1..].starts_with(c) => {
                let message = format!("a single `{c}` joins nothing in a label filter");
                return Err(self.fault(&self.rest[..1], message, format!("write `{c}{c}`")));
            }
            '&' => (Some(Operator::And), 2),
            '|' => (Some(Operator::Or), 2),
            ',' => (Some(Operator::Or), 1),
            '!' => (Some(Operator::Not), 1),
            '(' => (Some(Operator::Group), 1),
            _ => (None, usize::from(c == ')')),
        };
        self.rest = &self.rest[length..];
        Ok(operator)
    }

    fn term(&mut self) -> Result<Term, Fault> {
        if self.skip("/") {
            // The closing slash may be left out at the end.
            let pattern = self.until(&['/']);
            self.skip("/");
            let refuse = |reason| self.fault(pattern, format!("invalid regular expression: {reason}"), "mend it");
            return GoRegex::new(pattern).map(Term::Pattern).map_err(refuse);
        }
        let start = self.rest;
        let key = self.until(&[&RESERVED[..], &[':']].concat()).trim();
        if !key.is_empty() && self.skip(": ") {
            return self.set(key);
        }
        let value = self.until(&RESERVED);
        let written = start[..start.len() - self.rest.len()].trim_end_matches(' ');
        if value.trim() == ":" || value.starts_with(": ") {
            let message = format!("`{}` lacks a key or an operation", shorten(written, 40));
            return Err(self.fault(written, message, "write `KEY: OPERATION`"));
        }
        let label = format!("{key}{}", value.trim()).to_lowercase();
        match OPERATIONS.iter().find(|operation| label.contains(&format!(" {}", operation.to_lowercase()))) {
            Some(operation) => {
                let help = format!("write `KEY: {operation}`, with the colon and the space");
                Err(self.fault(written, format!("`{operation}` has no key"), help))
            }
            None => Ok(Term::Label(label)),
        }
    }

    fn set(&mut self, key: &str) -> Result<Term, Fault> {
        self.next_character();
        let name = self.until(&[' ', ')']);
        let (operation, takes_values) = match &*name.to_lowercase() {
            "containsany" => (SetOperation::ContainsAny, true),
            "containsall" => (SetOperation::ContainsAll, true),
            "consistsof" => (SetOperation::ConsistsOf, true),
            "issubsetof" => (SetOperation::IsSubsetOf, true),
            "isempty" => (SetOperation::ConsistsOf, false),
            _ => {
                let message = format!("`{}` is no operation on the set `{key}`", shorten(name, 40));
                return Err(self.fault(name, message, suggest(name, OPERATIONS)));
            }
        };
        self.next_character();
        let is_braced = self.skip("{");
        let list = if is_braced { self.until(&['}']) } else { self.until(&RESERVED).trim() };
        if is_braced && !self.skip("}") {
            return Err(self.fault(list, "`{` is never closed", "add the `}`"));
        }
        let values: Vec<_> = list.split(',').filter(|_| takes_values).map(|it| it.trim().to_lowercase()).collect();
        if !takes_values && !list.is_empty() {
            return Err(self.fault(list, format!("`{name}` takes no value"), "put `&&` or `||` before it"));
        } else if values.iter().any(|value| value.is_empty() || value.contains(RESERVED)) {
            return Err(self.fault(name, format!("`{name}` needs plain values"), "write one, or several as `{A, B}`"));
        }
        Ok(Term::Set { key: key.to_lowercase(), operation, values })
    }

    /// Ginkgo passes over spaces, and no other white space.
    fn next_character(&mut self) -> Option<char> {
        self.rest = self.rest.trim_start_matches(' ');
        self.rest.chars().next()
    }

    fn skip(&mut self, mark: &str) -> bool {
        self.rest.strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    fn until(&mut self, ends: &[char]) -> &'t str {
        let (taken, rest) = split_while(self.rest, |c| !ends.contains(&c));
        self.rest = rest;
        taken
    }

    fn fault(&self, part: &str, message: impl Into<String>, help: impl Into<String>) -> Fault {
        let start = part.as_ptr().addr() - self.text.as_ptr().addr();
        Fault { range: start..start + part.len(), message: message.into(), help: help.into() }
    }
}

#[cfg(test)]
mod tests {
    use super::LabelFilter;

    #[test]
    fn operators_sets_and_patterns_select_as_in_ginkgo() {
        let labels = ["Slow", "two words", "Feature:A", "feature: b"].map(String::from);
        let accepts = |filter| LabelFilter::parse(filter).unwrap().accepts(&labels);
        #[rustfmt::skip]
        let accepted = [
            "", "slow", " two words ", "x, Slow", "Slow || x && y", "x && y || Slow", "!!Slow", "!(x || y) && Slow",
            "/^Sl/", "/low", "Feature:a", "Feature :A", "Feature: containsAny {x, B}", "Feature: CONTAINSALL {a,b}",
            "Feature: consistsOf {b, a}", "Feature: isSubsetOf {a, b, c}", "Other: isSubsetOf x", "(Other: isEmpty)",
            "Other: isEmpty && Slow", "!Feature: isEmpty", "Feature: containsAny x, Slow",
        ];
        #[rustfmt::skip]
        let refused = [
            "Slo", "/^sl/", "(Slow || x) && y", "!Slow && x", "Feature", "Feature:b", "Feature: isEmpty",
            "Feature: containsAll {a, c}", "Feature: consistsOf a", "Feature: consistsOf {a, b, b}",
            "Feature: isSubsetOf a", "Feature: containsAny a b",
        ];
        accepted.into_iter().for_each(|filter| assert!(accepts(filter), "{filter}"));
        refused.into_iter().for_each(|filter| assert!(!accepts(filter), "{filter}"));
    }

    #[test]
    fn what_ginkgo_refuses_is_a_fault() {
        #[rustfmt::skip]
        let faulty = [
            " ", "a & b", "a |", "a &&", "&& a", "a,,b", "!", "a !b", "(a", "a)", "()", "(a)(b)", "/a/ b", "/[/", "a:", ": isEmpty",
            "a: ", "a: has b", "a isEmpty", "a: isEmpty b", "a: isEmpty&&b", "a: containsAny", "a: containsAny {b",
            "a: containsAny {b,}", "a: containsAny {b|c}", "a: containsAny /b/", "a: containsAny {b} c",
        ];
        faulty.into_iter().for_each(|filter| assert!(LabelFilter::parse(filter).is_err(), "{filter}"));
    }

    #[test]
    fn nesting_has_no_limit() {
        let deep = format!("{}a{}", "!(".repeat(100_000), ")".repeat(100_000));
        assert!(LabelFilter::parse(&deep).unwrap().accepts(&["a".to_owned()]));
    }
}

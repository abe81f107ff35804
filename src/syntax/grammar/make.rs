//! The rules and includes of a Makefile, read without running make. Whatever only make could work out stands as `*`,
//! which matches any target, so a doubt never becomes a finding.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

pub const ANY: &str = "*";

#[derive(Default)]
pub struct Makefile {
    /// What stands before the colon of each rule, and after that of `.PHONY`.
    pub heads: Vec<String>,
    /// Every value that a variable is given, under any condition.
    variables: FxHashMap<String, String>,
    /// Each with whether it may be absent.
    pub includes: Vec<(String, bool)>,
    /// Some part could not be read.
    pub is_open: bool,
}

impl Makefile {
    /// Adds the text of one more file.
    pub fn read(&mut self, text: &str) {
        // A tab starts a recipe only after a rule. Each open conditional holds whether it stands in one.
        let (mut is_in_define, mut is_in_rule, mut conditionals) = (false, false, Vec::new());
        for line in text.replace("\r\n", "\n").replace("\\\n", " ").lines() {
            let code = line.split('#').next().unwrap_or_default().trim();
            let code =
                ["override ", "export ", "private "].iter().fold(code, |code, word| code.trim_start_matches(word));
            let (first, rest) = code.split_once([' ', '\t']).unwrap_or((code, ""));
            match first {
                "define" => is_in_define = true,
                "endef" => (is_in_define, is_in_rule) = (false, false),
                "" => {}
                _ if line.starts_with('\t') && (is_in_rule || is_in_define) => {}
                "include" | "-include" | "sinclude" => {
                    self.includes.push((rest.to_owned(), first != "include"));
                    is_in_rule = false;
                }
                "ifeq" | "ifneq" | "ifdef" | "ifndef" => conditionals.push(is_in_rule),
                "else" => is_in_rule = conditionals.last() == Some(&true),
                // The branch that holds a rule may not be taken.
                "endif" => is_in_rule &= conditionals.pop() == Some(true),
                _ => {
                    let rules = self.heads.len();
                    self.statement(code, is_in_define);
                    is_in_rule = self.heads.len() > rules;
                }
            }
        }
    }

    /// A `define` may hold rules, or any other text.
    fn statement(&mut self, code: &str, is_in_define: bool) {
        for (at, start) in code.match_indices("$(eval ") {
            let inner = &code[at + start.len()..];
            let inner = inner[..outside_brackets(inner, b")").unwrap_or(inner.len())].trim();
            // What `call` and `foreach` give comes from a `define`, whose rules are read where they stand.
            self.is_open |= inner.starts_with("$(shell") || inner.starts_with("$(file");
            self.assignment_or_rule(inner, is_in_define);
        }
        self.assignment_or_rule(code, is_in_define);
    }

    fn assignment_or_rule(&mut self, code: &str, is_in_define: bool) {
        let Some(at) = outside_brackets(code, b":=") else { return };
        let (head, rest) = code.split_at(at);
        match rest.trim_start_matches(':').strip_prefix('=') {
            Some(value) => {
                let name = head.trim_end_matches(['+', '?', '!']).trim();
                let value = if head.ends_with('!') || is_in_define { ANY } else { value };
                self.variables.entry(name.to_owned()).or_default().extend([" ", value]);
            }
            None if head.trim() == ".PHONY" => self.heads.push(rest[1..].to_owned()),
            None => self.heads.push(head.trim_end_matches('&').to_owned()),
        }
    }

    /// The words that `text` may stand for.
    pub fn expand(&self, text: &str) -> Vec<String> {
        let (mut pending, mut seen, mut found) = (vec![text], BTreeSet::new(), Vec::new());
        while let Some(text) = pending.pop() {
            for word in split(text, b" \t").filter(|word| !word.is_empty()) {
                let Some(reference) = whole_reference(word) else {
                    found.push(masked(word));
                    continue;
                };
                let (function, rest) = reference.split_once(' ').unwrap_or((reference, ""));
                let arguments: Vec<&str> = split(rest, b",").map(str::trim).collect();
                match (function, &arguments[..]) {
                    ("abspath" | "realpath", [path]) if whole_reference(path).is_none() => {
                        found.push(format!("*/{}", masked(path).rsplit('/').next().unwrap_or_default()));
                    }
                    ("strip" | "sort" | "wildcard" | "abspath" | "realpath", _) => pending.push(rest),
                    ("foreach", [_, _, words]) | ("filter" | "filter-out", [_, words]) => pending.push(words),
                    ("addprefix", [prefix, _]) => found.push(masked(prefix) + ANY),
                    ("addsuffix", [suffix, _]) => found.push(ANY.to_owned() + &masked(suffix)),
                    ("patsubst", [_, form, _]) if form.contains('%') => found.push(masked(form)),
                    _ => match (self.variables.get(reference), reference.split_once('=')) {
                        (Some(value), _) => pending.extend(seen.insert(reference).then_some(value.as_str())),
                        (None, Some((_, form))) if rest.is_empty() && form.contains('%') => found.push(masked(form)),
                        _ => found.push(ANY.to_owned()),
                    },
                }
            }
        }
        found
    }
}

/// Where the first of `marks` stands, other than inside brackets.
fn outside_brackets(text: &str, marks: &[u8]) -> Option<usize> {
    let mut depth = 0_usize;
    text.bytes().position(|byte| {
        let is_found = depth == 0 && marks.contains(&byte);
        match byte {
            b'(' | b'{' => depth += 1,
            b')' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        is_found
    })
}

fn split<'t>(text: &'t str, marks: &[u8]) -> impl Iterator<Item = &'t str> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let (text, end) = (rest?, outside_brackets(rest?, marks));
        rest = end.map(|end| &text[end + 1..]);
        Some(&text[..end.unwrap_or(text.len())])
    })
}

/// What stands in the brackets of the reference that `text` starts with, and what follows it.
fn reference(text: &str) -> Option<(&str, &str)> {
    let inner = text.strip_prefix('$')?.trim_start_matches('$').strip_prefix(['(', '{'])?;
    let end = outside_brackets(inner, b")}")?;
    Some((&inner[..end], &inner[end + 1..]))
}

fn whole_reference(word: &str) -> Option<&str> {
    reference(word).filter(|(_, rest)| rest.is_empty()).map(|(inner, _)| inner)
}

/// `word` with `*` for each reference.
fn masked(mut word: &str) -> String {
    let mut masked = String::new();
    while let Some(at) = word.find('$') {
        masked.extend([&word[..at], ANY]);
        word = match reference(&word[at..]) {
            Some((_, rest)) => rest,
            None if word[at..].contains(['(', '{']) => "",
            None => word[at..].trim_start_matches('$').get(1..).unwrap_or_default(),
        };
    }
    masked + word
}

//! Checks a template before it runs, and instruments it to write tokens and line marks.

use std::collections::BTreeMap;
use std::sync::Arc;

use handlebars::Template;
use handlebars::template::{HelperTemplate, Parameter, TemplateElement as Element};

use super::output::{self, VALUE_HELPER};
use crate::base::finding::{Finding, RuleName};
use crate::base::limits;
use crate::base::source::{Encoding, Location, SourceFile};
use crate::base::words::suggest;
use crate::generate::manifest::{Fallible, rules, unknown};

const HELPERS: [&str; 15] =
    ["if", "unless", "each", "with", "lookup", "eq", "ne", "gt", "gte", "lt", "lte", "and", "or", "not", "len"];

pub struct Variable {
    pub name: String,
    pub at: Location,
    /// Inside `each` or `with`, the name may belong to something other than the job.
    pub is_nested: bool,
}

pub struct PartialUse {
    pub name: String,
    at: Location,
    /// The blocks that it stands in.
    depth: usize,
}

#[derive(Default)]
pub struct Summary {
    pub variables: Vec<Variable>,
    pub partials: Vec<PartialUse>,
    /// The names that `{{> partial name=value}}` hands down.
    pub given: Vec<String>,
    /// Whether some partial runs on something other than the job's variables.
    pub hands_down_scope: bool,
}

fn refuse<T>(rule: RuleName, at: &Location, message: impl Into<String>, help: impl Into<String>) -> Fallible<T> {
    Err(Box::new(Finding::error(rule, at.clone(), message, help)))
}

pub fn compile(file: &Arc<SourceFile>, number: usize) -> Fallible<(Template, Summary)> {
    let at = |offset| Location::of_line(file, file.line_of(offset));
    if let Encoding::Invalid(offset) = file.encoding {
        return refuse(rules::TEMPLATE, &at(offset), "the text is not UTF-8", "save the file as UTF-8");
    }
    if let Some(offset) = file.text.find(output::RESERVED) {
        return refuse(
            rules::TEMPLATE,
            &at(offset),
            "the template holds a NUL or a private-use character",
            "save the file as UTF-8, and pass such text as a variable",
        );
    }
    if let Some(offset) = too_deep(&file.text) {
        return refuse(
            rules::TOO_LARGE,
            &at(offset),
            format!("the template nests deeper than jobgen's limit of {}", limits::NESTING),
            "flatten it",
        );
    }
    let mut template = match Template::compile_with_name(&file.text, number.to_string()) {
        Ok(template) => template,
        Err(error) => {
            let at = Location::of_line(file, error.pos().map_or(1, |(line, _)| line));
            let reason = error.reason().to_string();
            let help =
                "close each `{{#block}}`; to pass a Go template such as `{{.Version}}` through, write `\\{{.Version}}`";
            return refuse(
                rules::TEMPLATE,
                &at,
                format!("invalid Handlebars: {}", reason.lines().next().unwrap_or_default()),
                help,
            );
        }
    };
    let mut instrumenter =
        Instrumenter { file, number, summary: Summary::default(), passed: 0, depth: 0, is_nested: false };
    instrumenter.template(&mut template)?;
    Ok((template, instrumenter.summary))
}

/// Handlebars parses by recursion, so depth is measured before it sees the text.
fn too_deep(text: &str) -> Option<usize> {
    let mut blocks: Vec<usize> = Vec::new();
    let mut depth = 0usize;
    for (at, _) in text.match_indices("{{") {
        let tag = text[at + 2..].trim_start_matches(['~', ' ', '\t', '\n']);
        let tag = &tag[..tag.find("}}").unwrap_or(tag.len())];
        if tag.starts_with('#') {
            blocks.push(depth);
        }
        if tag.starts_with('/') {
            depth = blocks.pop().unwrap_or(0);
        } else if tag.starts_with(['#', '^']) || tag.starts_with("else ") {
            depth += 1;
        }
        if depth > limits::NESTING
            || !tag.starts_with('!') && tag.matches(['(', '[', '{']).count() > limits::NESTING / 4
        {
            return Some(at);
        }
    }
    None
}

struct Instrumenter<'a> {
    file: &'a Arc<SourceFile>,
    number: usize,
    summary: Summary,
    /// The end of the last tag.
    passed: usize,
    depth: usize,
    is_nested: bool,
}

impl Instrumenter<'_> {
    fn template(&mut self, template: &mut Template) -> Fallible<()> {
        let mut elements = template.elements.iter_mut().enumerate().peekable();
        while let Some((index, element)) = elements.next() {
            let line = template.mapping.get(index).map_or(1, |mapping| mapping.0);
            let at = Location::of_line(self.file, line);
            if !matches!(element, Element::RawString(_)) {
                let from = self.passed.max(self.file.line_range(line).start);
                self.passed = self.file.text[from..].find("}}").map_or(from, |end| from + end + 2);
            }
            match element {
                Element::RawString(text) => {
                    *text =
                        self.with_line_marks(text, matches!(elements.peek(), Some((_, Element::PartialExpression(_)))))
                }
                Element::Comment(_) => {}
                Element::Expression(expression)
                    if expression.params.is_empty() && matches!(expression.name, Parameter::Path(_)) =>
                {
                    self.parameter(&expression.name, &at)?;
                    let path = std::mem::replace(&mut expression.name, Parameter::Name(VALUE_HELPER.to_owned()));
                    expression.params.push(path);
                }
                Element::Expression(helper) => self.helper(helper, &at)?,
                Element::HelperBlock(block) => self.block(block, &at)?,
                Element::PartialExpression(partial) if !matches!(partial.name, Parameter::Subexpression(_)) => {
                    partial
                        .params
                        .iter()
                        .chain(partial.hash.values())
                        .try_for_each(|parameter| self.parameter(parameter, &at))?;
                    let name = partial.name.as_name().unwrap_or_default().to_owned();
                    self.summary.given.extend(partial.hash.keys().cloned());
                    self.summary.hands_down_scope |= self.is_nested || !partial.params.is_empty();
                    self.summary.partials.push(PartialUse { name, at, depth: self.depth });
                }
                Element::HtmlExpression(_) => {
                    return refuse(
                        rules::TEMPLATE,
                        &at,
                        "`{{{...}}}` would let a value change the YAML around it",
                        "write `{{name}}`, which escapes nothing",
                    );
                }
                _ => {
                    return refuse(
                        rules::TEMPLATE,
                        &at,
                        "decorators, and inline, block or computed partials, are not supported",
                        "put the partial in a file and write `{{> name}}`",
                    );
                }
            }
        }
        Ok(())
    }

    /// Ends each line with a mark that says which line of which template it is, also where a partial ends it.
    fn with_line_marks(&mut self, text: &str, precedes_partial: bool) -> String {
        // Handlebars trims text around tags and does not record where it then starts.
        let start = self.file.text[self.passed..].find(text).map_or(self.passed, |at| self.passed + at);
        let first = self.file.line_of(start);
        let marked = text.split_inclusive('\n').zip(first..).map(|(piece, line)| match piece.strip_suffix('\n') {
            Some(piece) => format!("{piece}{}\n", output::line_mark(self.number, line)),
            None if precedes_partial && !piece.trim().is_empty() => {
                piece.to_owned() + &output::line_mark(self.number, line)
            }
            None => piece.to_owned(),
        });
        marked.collect()
    }

    fn block(&mut self, block: &mut HelperTemplate, at: &Location) -> Fallible<()> {
        self.helper(block, at)?;
        let (was_nested, changes_scope) = (self.is_nested, matches!(block.name.as_name(), Some("each" | "with")));
        self.depth += 1;
        for (body, is_nested) in [(&mut block.template, was_nested || changes_scope), (&mut block.inverse, was_nested)]
        {
            self.is_nested = is_nested;
            let Some(body) = body else { continue };
            self.template(body)?;
            if changes_scope {
                // Every turn of a loop writes something, so the limit on output also bounds the time.
                // At the end of the body, it would draw the indentation of a line that is not there.
                body.elements.insert(0, Element::RawString(output::tick()));
                body.mapping.splice(..0, body.mapping.first().cloned());
            }
        }
        self.depth -= 1;
        Ok(())
    }

    fn helper(&mut self, helper: &HelperTemplate, at: &Location) -> Fallible<()> {
        let name = helper.name.as_name().unwrap_or_default();
        if !HELPERS.contains(&name) {
            return refuse(rules::TEMPLATE, at, format!("there is no helper `{name}`"), suggest(name, HELPERS));
        }
        helper.params.iter().chain(helper.hash.values()).try_for_each(|parameter| self.parameter(parameter, at))
    }

    fn parameter(&mut self, parameter: &Parameter, at: &Location) -> Fallible<()> {
        if let Parameter::Subexpression(inner) = parameter
            && let Element::Expression(helper) = &*inner.element
        {
            return self.helper(helper, at);
        }
        let path = parameter.as_name().unwrap_or_default();
        let steps = path.split(['.', '/']).map(|step| step.trim_matches(['[', ']']));
        if let Some(name) =
            steps.into_iter().find(|step| !["", "this", "@root"].contains(step)).filter(|name| !name.starts_with('@'))
        {
            let is_nested = self.is_nested && !path.starts_with("@root");
            self.summary.variables.push(Variable { name: name.to_owned(), at: at.clone(), is_nested });
        }
        Ok(())
    }
}

/// Refuses partials that are missing, include themselves, or multiply past the limits.
pub fn check_partials(templates: &BTreeMap<String, Summary>) -> Fallible<()> {
    const INCLUSIONS: usize = 10_000;
    fn visit<'t>(
        summary: &'t Summary,
        templates: &'t BTreeMap<String, Summary>,
        chain: &mut Vec<&'t str>,
        depth: usize,
        inclusions: &mut usize,
    ) -> Fallible<()> {
        for PartialUse { name, at, depth: blocks } in &summary.partials {
            let Some(partial) = templates.get(name) else {
                let (message, known) = (format!("there is no partial `{name}`"), templates.keys().map(String::as_str));
                return Err(unknown(rules::UNKNOWN_NAME, at.clone(), message, name, known));
            };
            if chain.contains(&name.as_str()) {
                return refuse(
                    rules::TEMPLATE,
                    at,
                    format!("partials include each other: {} > {name}", chain.join(" > ")),
                    "remove one of the inclusions",
                );
            }
            *inclusions += 1;
            if depth + blocks >= limits::NESTING || *inclusions > INCLUSIONS {
                let message =
                    format!("partials pass jobgen's limit of {} levels or {INCLUSIONS} inclusions", limits::NESTING);
                return refuse(rules::TOO_LARGE, at, message, "include fewer partials");
            }
            chain.push(name);
            visit(partial, templates, chain, depth + blocks + 1, inclusions)?;
            chain.pop();
        }
        Ok(())
    }
    templates.iter().try_for_each(|(name, summary)| visit(summary, templates, &mut vec![name], 0, &mut 0))
}

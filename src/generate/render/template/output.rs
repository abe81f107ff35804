//! Runs an instrumented template and reads its output back as values.
//!
//! The raw output is YAML text with notes between NULs: a value's path, a computed value, or the
//! template line just written. JSON never holds a NUL, so no value can forge a note.

use std::io;

use handlebars::{Context, Handlebars, Helper, HelperResult, Output, RenderContext, RenderError, RenderErrorReason};
use serde_json::Value as Json;

use super::built_in;
use crate::base::finding::Finding;
use crate::base::limits;
use crate::base::source::{Location, SourceFile};
use crate::base::words::{nearest, quoted};
use crate::generate::manifest::{Fallible, rules, unknown};
use crate::syntax::yaml::{Data, Document, Kind, Node, Style, Value};

pub const VALUE_HELPER: &str = "jobgen-value";

/// A note without meaning, whose only purpose is to count towards the limit on output.
pub fn tick() -> String {
    format!("\0{:-<62}\0", "")
}

/// Stands on both sides of a value's number in the text that is parsed as YAML.
const TOKEN: char = '\u{e000}';
pub const RESERVED: [char; 2] = ['\0', TOKEN];

pub fn line_mark(file: usize, line: usize) -> String {
    format!("\0L{file} {line}\0")
}

pub struct Engine {
    pub registry: Handlebars<'static>,
    /// Numbered as the line marks number them.
    pub files: Vec<std::sync::Arc<SourceFile>>,
    pub written: std::sync::atomic::AtomicUsize,
}

impl Engine {
    pub fn new() -> Self {
        Self { registry: registry(), files: Vec::new(), written: 0.into() }
    }
}

fn registry() -> Handlebars<'static> {
    let mut registry = Handlebars::new();
    registry.register_escape_fn(|text| format!("\0V{}\0", Json::from(text)));
    registry.register_helper(VALUE_HELPER, Box::new(write_value));
    registry
}

fn write_value(
    helper: &Helper,
    _: &Handlebars,
    _: &Context,
    _: &mut RenderContext,
    out: &mut dyn Output,
) -> HelperResult {
    let Some(value) = helper.param(0).filter(|value| !value.is_value_missing()) else {
        return Err(RenderErrorReason::MissingVariable(
            helper.param(0).and_then(|value| value.relative_path().cloned()),
        )
        .into());
    };
    let note = match value.context_path() {
        Some(path) => format!("\0P{}\0", Json::from(&path[..])),
        None => format!("\0V{}\0", value.value()),
    };
    Ok(out.write(&note)?)
}

struct Limited(Vec<u8>);

impl io::Write for Limited {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > self.0.capacity().max(limits::JOB_BYTES) {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// JSON would turn `1.30` into `1.3`, so a number that it respells goes in as text.
fn context(vars: &Value) -> Context {
    let mut vars = vars.clone();
    vars.for_each_scalar(&mut |value| {
        if matches!(value.data, Data::Number(_))
            && value.to_json().as_number().is_none_or(|number| number.to_string() != value.text())
        {
            *value = value.text().into();
        }
    });
    Context::from(vars.to_json())
}

pub fn render(engine: &Engine, name: &str, choice: &Value, vars: &Value) -> Fallible<Value> {
    // The TestGrid template writes a tab for every job, so its allowance grows with its input.
    let mut raw = Limited(Vec::with_capacity(8 * vars.size()));
    let rendered = engine.registry.render_with_context_to_write(name, &context(vars), &mut raw);
    engine.written.fetch_add(raw.0.len(), std::sync::atomic::Ordering::Relaxed);
    rendered.map_err(|error| explain(&error, engine, name, choice, vars))?;

    let mut reader = Reader {
        values: Vec::new(),
        lines: Vec::new(),
        fallback: Location::from(choice),
        room: raw.0.capacity().max(limits::JOB_BYTES),
    };
    let document = Document::of_text("", reader.read_notes(&String::from_utf8_lossy(&raw.0), engine, vars));
    let refuse = |at, message: &str, help| Err(Box::new(Finding::error(rules::TEMPLATE, at, message, help)));
    if let Some(fault) = &document.fault {
        return refuse(
            reader.culprit(&document, fault.offset),
            &format!("the template's output is not YAML: {}", fault.message),
            fault.help,
        );
    }
    if let Some((key, earlier, _)) = document.repeated_keys().find(|(_, _, through_merge)| !through_merge) {
        let [later, earlier] = [key, earlier].map(|key| reader.origin(&document, key.extent().start));
        return refuse(
            if built_in::holds(&later) { earlier } else { later },
            &format!("the template writes `{}` twice", key.text()),
            "keep one of them",
        );
    }
    if document.root().kind() != Kind::Map || document.ignored_from.is_some() {
        return refuse(
            reader.origin(&document, 0),
            "the template's output is not one map",
            "write the job's fields at the left margin, starting with `name: {{name}}`",
        );
    }
    reader.value(document.root())
}

/// `first`, and each variable that the template would miss next.
fn missing(engine: &Engine, template: &str, vars: &Value, first: &str) -> Vec<String> {
    const MOST: usize = 20;
    let (mut names, mut vars) = (vec![first.to_owned()], vars.clone());
    while let Some(last) = names.last().filter(|_| names.len() < MOST) {
        *vars.slot(last) = "given".into();
        let rendered = engine.registry.render_with_context_to_write(template, &context(&vars), Limited(Vec::new()));
        match rendered.as_ref().map_err(RenderError::reason) {
            Err(RenderErrorReason::MissingVariable(Some(name))) if !names.contains(name) => names.push(name.clone()),
            _ => break,
        }
    }
    names
}

fn explain(error: &RenderError, engine: &Engine, template: &str, choice: &Value, vars: &Value) -> Box<Finding> {
    let file = error.template_name.as_ref().and_then(|number| engine.files.get(number.parse::<usize>().ok()?));
    let at =
        file.zip(error.line_no).map_or_else(|| Location::from(choice), |(file, line)| Location::of_line(file, line));
    Box::new(match error.reason() {
        RenderErrorReason::MissingVariable(name) => {
            let name = name.as_deref().unwrap_or_default();
            let near = nearest(name, vars.keys());
            let mut finding =
                *unknown(rules::UNKNOWN_NAME, at, format!("unknown variable `{name}`"), name, vars.keys());
            if near.is_none() {
                let names = missing(engine, template, vars, name).into_iter().map(|name| format!("vars.{name}"));
                finding.help = format!("set {} in a layer that reaches this job", quoted(names));
            }
            finding.related(
                near.and_then(|near| vars.get(near).origin.clone()).unwrap_or_else(|| Location::from(choice)),
                near.map_or("the template is chosen here", |_| "the nearest one is set here"),
            );
            finding
        }
        RenderErrorReason::IOError(_) => too_large(at),
        reason => Finding::error(
            rules::TEMPLATE,
            at,
            format!("the template failed: {reason}"),
            "check the arguments of this helper",
        ),
    })
}

fn too_large(at: Location) -> Finding {
    let message =
        format!("the template writes more than jobgen's limit of {} for one job", limits::size(limits::JOB_BYTES));
    Finding::error(rules::TOO_LARGE, at, message, "use fewer loops or shorter values")
}

struct Reader<'v> {
    values: Vec<std::borrow::Cow<'v, Value>>,
    /// For each line of the output, the template line that wrote it.
    lines: Vec<Option<Location>>,
    fallback: Location,
    /// Bytes of values that may still be put back.
    room: usize,
}

impl<'v> Reader<'v> {
    /// Takes the notes out of the raw output, and leaves a token for each value.
    fn read_notes(&mut self, raw: &str, engine: &Engine, vars: &'v Value) -> String {
        use std::borrow::Cow;
        let (mut yaml, mut line) = (String::with_capacity(raw.len()), None);
        let mut pieces = raw.split('\0');
        while let Some(text) = pieces.next() {
            yaml.push_str(text);
            self.lines.extend(text.matches('\n').map(|_| line.take()));
            let value = match pieces.next().and_then(|note| note.split_at_checked(1)) {
                Some(("L", place)) => {
                    let marked = place.split_once(' ').and_then(|(file, line)| {
                        Some(Location::of_line(engine.files.get(file.parse::<usize>().ok()?)?, line.parse().ok()?))
                    });
                    // A line that the user's template begins and a built-in partial ends is the user's.
                    line = line.filter(|_| marked.as_ref().is_some_and(built_in::holds)).or(marked);
                    continue;
                }
                Some(("P", path)) => {
                    let path: Vec<String> = serde_json::from_str(path).unwrap_or_default();
                    Cow::Borrowed(path.iter().fold(vars, |value, step| {
                        step.parse()
                            .ok()
                            .and_then(|index: usize| value.items().get(index))
                            .unwrap_or_else(|| value.get(step))
                    }))
                }
                Some(("V", json)) => Cow::Owned(Value::from(&serde_json::from_str::<Json>(json).unwrap_or_default())),
                _ => continue,
            };
            yaml.push_str(&format!("{TOKEN}{}{TOKEN}", self.values.len()));
            self.values.push(value);
        }
        yaml
    }

    fn origin(&self, document: &Document, offset: usize) -> Location {
        let line = self.lines.get(document.file.line_of(offset) - 1).or(self.lines.last());
        line.cloned().flatten().unwrap_or_else(|| self.fallback.clone())
    }

    /// The line to blame for a syntax error at `offset`. The parser stumbles only after stray text,
    /// and a built-in template is sound, so the cause may lie further up.
    fn culprit(&self, document: &Document, offset: usize) -> Location {
        let file = &document.file;
        let is_content = |line: &usize| !matches!(file.line(*line).trim().bytes().next(), None | Some(b'#'));
        let lines = (1..=file.line_of(offset)).filter(is_content);
        let origin = |line| self.origin(document, file.line_range(line).start);
        let is_stray =
            |line: &usize| matches!(Document::of_text("", file.line(*line)).root().kind(), Kind::Text | Kind::List);
        let stray = lines.clone().next().filter(is_stray).map(origin);
        let at = self.origin(document, offset);
        stray
            .into_iter()
            .chain([at.clone()])
            .chain(lines.rev().map(origin))
            .find(|at| !built_in::holds(at))
            .unwrap_or(at)
    }

    fn value(&mut self, node: Node) -> Fallible<Value> {
        let at = self.origin(node.document(), node.key_location().range().start);
        let data = match node.kind() {
            Kind::Text => return self.text(node.text(), node.style() == Style::Plain, at),
            Kind::List => Data::List(node.items().map(|item| self.value(item)).collect::<Fallible<_>>()?),
            Kind::Map => {
                let mut map = Value::from(Data::Map(Vec::new()));
                for entry in node.entries() {
                    let key = self.text(entry.key(), false, at.clone())?;
                    *map.slot(key.text()) = self.value(entry)?;
                }
                map.data
            }
            _ => Value::from(node).data,
        };
        Ok(Value { data, origin: Some(at) })
    }

    /// Puts the values back into a scalar. A value that stands alone and unquoted keeps its type.
    fn text(&mut self, text: &str, is_plain: bool, at: Location) -> Fallible<Value> {
        let (mut filled, mut causes) = (String::new(), Vec::new());
        let mut pieces = text.split(TOKEN);
        while let Some(literal) = pieces.next() {
            filled.push_str(literal);
            let Some(value) = pieces.next().and_then(|number| self.values.get(number.parse::<usize>().ok()?)) else {
                continue;
            };
            self.room = self.room.checked_sub(value.size()).ok_or_else(|| too_large(at.clone()))?;
            if is_plain && text.starts_with(TOKEN) && text.ends_with(TOKEN) && text.matches(TOKEN).count() == 2 {
                return Ok(Value { data: value.data.clone(), origin: value.origin.clone().or(Some(at)) });
            }
            if value.is_list() || value.is_map() {
                return Err(Box::new(Finding::error(
                    rules::TEMPLATE,
                    at,
                    "a list or table is written into text",
                    "go through it with `{{#each}}`",
                )));
            }
            filled.push_str(value.text());
            causes.extend(value.origin.clone());
        }
        // With one value in it, a fault in the text most likely lies in that value.
        let origin = if causes.len() == 1 { causes.pop() } else { Some(at) };
        Ok(Value { data: Data::Text(filled.into()), origin })
    }
}

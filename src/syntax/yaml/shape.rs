//! A JSON Schema, applied the way Go decodes into structs: field names in any letter case, null
//! for anything, and no unknown fields.

use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use super::document::Tag;
use super::{Kind, Node};
use crate::base::remedy::Remedy;
use crate::base::scan;
use crate::base::source::Location;
use crate::base::words::{certainly_meant, nearest, shorten, suggest};
use crate::syntax::grammar::duration::Duration;
use crate::syntax::grammar::quantity::Quantity;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Text,
    Bool,
    Int32,
    Int64,
    Float,
    IntOrText,
    Quantity,
    Duration,
    DurationOrNanoseconds,
}

enum Definition {
    Any,
    Scalar(Scalar),
    List(usize),
    Map(usize),
    /// `tags` has that of each field's name.
    Struct {
        fields: Vec<(String, usize)>,
        tags: Vec<Tag>,
        is_open: bool,
    },
}

/// The compiled `$defs` of one schema.
pub struct Schema {
    definitions: Vec<Definition>,
    named: FxHashMap<String, usize>,
}

const ANY: usize = 0;

impl Schema {
    pub fn compile(schema: &Json) -> Self {
        let definitions = schema["$defs"].as_object().into_iter().flatten();
        let named: FxHashMap<_, _> = definitions.clone().map(|(name, _)| name.clone()).zip(1..).collect();
        let mut compiled = Self { definitions: (0..=named.len()).map(|_| Definition::Any).collect(), named };
        for (index, (_, definition)) in definitions.enumerate() {
            compiled.definitions[index + 1] = compiled.define(definition);
        }
        compiled
    }

    fn add(&mut self, schema: &Json) -> usize {
        if let Some(reference) = schema["$ref"].as_str() {
            return self.named.get(reference.trim_start_matches("#/$defs/")).copied().unwrap_or(ANY);
        }
        let definition = self.define(schema);
        self.definitions.push(definition);
        self.definitions.len() - 1
    }

    fn define(&mut self, schema: &Json) -> Definition {
        Definition::Scalar(match (schema["type"].as_str(), schema["format"].as_str()) {
            (_, Some("quantity")) => Scalar::Quantity,
            (_, Some("int-or-string")) => Scalar::IntOrText,
            (Some("string"), Some("go-duration")) => Scalar::Duration,
            (_, Some("go-duration")) => Scalar::DurationOrNanoseconds,
            (Some("string"), _) => Scalar::Text,
            (Some("boolean"), _) => Scalar::Bool,
            (Some("integer"), Some("int32")) => Scalar::Int32,
            (Some("integer"), _) => Scalar::Int64,
            (Some("number"), _) => Scalar::Float,
            (Some("array"), _) => return Definition::List(self.add(&schema["items"])),
            (Some("object"), _) => {
                let Some(properties) = schema["properties"].as_object() else {
                    return Definition::Map(self.add(&schema["additionalProperties"]));
                };
                let fields = properties.iter().map(|(name, field)| (name.clone(), self.add(field))).collect();
                let tags = properties.keys().map(|name| Tag::of(name)).collect();
                return Definition::Struct { fields, tags, is_open: schema["additionalProperties"] == true };
            }
            _ => return Definition::Any,
        })
    }

    pub fn shape(&self, name: &str) -> Shape<'_> {
        Shape { schema: self, id: self.named.get(name).copied().unwrap_or(ANY) }
    }
}

/// What one position in a document may hold.
#[derive(Clone, Copy)]
pub struct Shape<'s> {
    schema: &'s Schema,
    id: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MismatchKind {
    UnknownField,
    WrongType,
}

pub struct Mismatch {
    pub kind: MismatchKind,
    pub at: Location,
    pub message: String,
    pub help: String,
    pub remedy: Option<Remedy>,
}

/// Says whether a number or boolean under these keys is turned into text instead of refused.
pub type Converts = fn(&[&str]) -> bool;

impl<'s> Shape<'s> {
    fn definition(self) -> &'s Definition {
        &self.schema.definitions[self.id]
    }

    fn with(self, id: usize) -> Self {
        Self { id, ..self }
    }

    pub fn scalar(self) -> Option<Scalar> {
        if let Definition::Scalar(scalar) = self.definition() { Some(*scalar) } else { None }
    }

    pub fn is_list(self) -> bool {
        matches!(self.definition(), Definition::List(_))
    }

    /// Whether this is a Go map, whose keys are data.
    pub fn is_map(self) -> bool {
        matches!(self.definition(), Definition::Map(_))
    }

    fn fields(self) -> &'s [(String, usize)] {
        if let Definition::Struct { fields, .. } = self.definition() { fields } else { &[] }
    }

    pub fn field_names(self) -> impl Iterator<Item = &'s str> + Clone {
        self.fields().iter().map(|(name, _)| name.as_str())
    }

    /// A struct's field, with its proper spelling.
    pub fn field(self, key: &str) -> Option<(&'s str, Self)> {
        let Definition::Struct { fields, tags, .. } = self.definition() else { return None };
        let wanted = Tag::of(key);
        let is_it = |(name, _): &&(String, _)| key.len() <= Tag::WHOLE || scan::is_same(name, key);
        let exact = tags.iter().position(|tag| *tag == wanted).map(|at| &fields[at]).filter(is_it);
        let found = exact.or_else(|| fields.iter().find(|(name, _)| name.eq_ignore_ascii_case(key)));
        found.map(|(name, id)| (name.as_str(), self.with(*id)))
    }

    /// The shape of a list's items or a map's values.
    pub fn element(self) -> Self {
        match self.definition() {
            Definition::List(id) | Definition::Map(id) => self.with(*id),
            _ => self.with(ANY),
        }
    }

    /// The shape under `key`, in a struct or a map.
    pub fn under(self, key: &str) -> Self {
        self.field(key).map_or_else(|| self.element(), |(_, shape)| shape)
    }

    pub fn check(self, node: Node, converts: Converts) -> Vec<Mismatch> {
        let mut checker = Checker { keys: Vec::with_capacity(8), converts, found: Vec::new() };
        checker.check(self, node);
        checker.found
    }

    /// The path to a field of this name a little further down, for a field written at the wrong level.
    fn path_to(self, key: &str) -> Option<String> {
        let mut level = vec![(String::new(), self)];
        for _ in 0..3 {
            let below = |(path, shape): &(String, Self)| {
                let fields = shape.fields().iter().filter(|(name, _)| !name.ends_with("Containers"));
                let step = |(name, id): &(String, usize)| match self.with(*id) {
                    list if list.is_list() => (format!("{path}.{name}[]"), list.element()),
                    other => (format!("{path}.{name}"), other),
                };
                fields.map(step).collect::<Vec<_>>()
            };
            level = level.iter().flat_map(below).collect();
            // The pod spec comes last among a job's fields, and is the likeliest home.
            if let Some((path, _)) = level.iter().rfind(|(_, shape)| shape.field(key).is_some()) {
                return Some(path[1..].to_owned());
            }
        }
        None
    }
}

struct Checker<'a> {
    keys: Vec<&'a str>,
    converts: Converts,
    found: Vec<Mismatch>,
}

impl<'a> Checker<'a> {
    /// A cap, so that a file full of faults cannot exhaust memory.
    const MOST: usize = 1000;

    fn check(&mut self, shape: Shape, node: Node<'a>) {
        match (shape.definition(), node.kind()) {
            _ if self.found.len() >= Self::MOST => {}
            (_, Kind::NotFinite) => self.wrong(node, "has no JSON form".to_owned(), quote_it(node)),
            (Definition::Scalar(scalar), _) => self.scalar(*scalar, node),
            (_, Kind::Null) => {}
            (Definition::Any, _) if !node.document().has_not_finite => {}
            (Definition::Any | Definition::List(_), Kind::List) => {
                node.items().for_each(|item| self.check(shape.element(), item))
            }
            (Definition::Any | Definition::Map(_), Kind::Map) => {
                node.entries().for_each(|entry| self.descend(shape.element(), entry.key(), entry))
            }
            (Definition::Any, _) => {}
            (Definition::Struct { is_open, .. }, Kind::Map) => {
                let mut above = None;
                for entry in node.entries() {
                    let key = entry.key();
                    match shape.field(key) {
                        Some((_, field)) => {
                            above = Some((key, field));
                            self.descend(field, key, entry)
                        }
                        None if *is_open => {}
                        None => self.unknown(shape, entry, above),
                    }
                }
            }
            (Definition::List(_), _) => {
                self.expected(node, "a list", "start each item on its own line with `- `".to_owned())
            }
            _ => self.expected(node, "a map", "write `key: value` lines here".to_owned()),
        }
    }

    #[inline(always)]
    fn descend(&mut self, shape: Shape, key: &'a str, node: Node<'a>) {
        // Most values are text, and are meant to be.
        if node.kind() == Kind::Text && shape.scalar() == Some(Scalar::Text) {
            return;
        }
        self.keys.push(key);
        self.check(shape, node);
        self.keys.pop();
    }

    fn scalar(&mut self, scalar: Scalar, node: Node) {
        let is_int32 = || node.integer().is_some_and(|integer| i32::try_from(integer).is_ok());
        match (scalar, node.kind()) {
            (_, Kind::Null)
            | (Scalar::Text | Scalar::IntOrText, Kind::Text)
            | (Scalar::Bool, Kind::Bool)
            | (Scalar::Float | Scalar::Quantity, Kind::Integer | Kind::Float) => {}
            (Scalar::Int32 | Scalar::IntOrText, _) if is_int32() => {}
            (Scalar::Int64 | Scalar::DurationOrNanoseconds, _) if node.integer().is_some() => {}
            (Scalar::Text, Kind::Map) => {
                self.expected(node, "text", "put the text in quotes if it holds `: ` or starts with `{`".to_owned())
            }
            (Scalar::Text, Kind::List) => {
                self.expected(node, "text", "write one value, in quotes if it starts with `[`".to_owned())
            }
            (Scalar::Text, _) if (self.converts)(&self.keys) => {}
            (Scalar::Text, _) => {
                self.expected(node, "text", quote_it(node));
                self.respell(node, format!("\"{}\"", node.spelling()));
            }
            (Scalar::Quantity, _) => {
                if let Err(reason) = node.text().parse::<Quantity>() {
                    self.wrong(
                        node,
                        format!("is not a quantity: {reason}"),
                        "write a number with a suffix such as `m`, `Mi`, `Gi` or `G`".to_owned(),
                    );
                }
            }
            (Scalar::Duration | Scalar::DurationOrNanoseconds, kind) => match node.text().parse::<Duration>() {
                Ok(_) if kind == Kind::Text => {}
                result => {
                    let reason = result.err().unwrap_or_else(|| "a unit is missing".to_owned());
                    self.wrong(
                        node,
                        format!("is not a duration: {reason}"),
                        "write hours, minutes and seconds, as in `1h30m`".to_owned(),
                    );
                }
            },
            (Scalar::Bool, _) => {
                self.expected(node, "true or false", "write `true` or `false`, without quotes".to_owned());
                if matches!(node.text(), "true" | "false") {
                    self.respell(node, node.text().to_owned());
                }
            }
            (Scalar::Float, _) => self.expected(node, "a number", "write a number, without quotes".to_owned()),
            (Scalar::Int32 | Scalar::Int64 | Scalar::IntOrText, _) => {
                self.expected(node, "a whole number in range", "write a whole number, without quotes".to_owned());
                if node.kind() == Kind::Text && node.text().parse::<i32>().is_ok_and(|it| it.to_string() == node.text())
                {
                    self.respell(node, node.text().to_owned());
                }
            }
        }
    }

    /// Gives the last mismatch a remedy that writes the value as `yaml`.
    fn respell(&mut self, node: Node, yaml: String) {
        if let Some(last) = self.found.last_mut() {
            last.remedy = Some(Remedy::set(node, &[], yaml));
        }
    }

    fn expected(&mut self, node: Node, wanted: &str, help: String) {
        let found = match node.kind() {
            Kind::Bool => "a boolean",
            Kind::Text => "text",
            Kind::List => "a list",
            Kind::Map => "a map",
            _ => "a number",
        };
        self.wrong(node, format!("is {found}, but must be {wanted}"), help);
    }

    fn wrong(&mut self, node: Node, problem: String, help: String) {
        let subject = match (self.keys.last(), node.key()) {
            (None, _) => "this value".to_owned(),
            (Some(key), "") => format!("an item of `{key}`"),
            (Some(key), _) => format!("`{key}`"),
        };
        self.found.push(Mismatch {
            kind: MismatchKind::WrongType,
            at: node.location(),
            message: format!("{subject} {problem}"),
            help,
            remedy: None,
        });
    }

    /// `above` is the last known field before it.
    fn unknown(&mut self, shape: Shape, entry: Node, above: Option<(&str, Shape)>) {
        let (key, path) = (entry.key(), shape.path_to(entry.key()));
        let takes_it = |(_, inner): &(&str, Shape)| match inner.definition() {
            Definition::Map(_) => path.is_none() && !entry.text().is_empty(),
            _ => inner.field(key).is_some() || inner.is_list() && inner.element().field(key).is_some(),
        };
        let above = above.filter(takes_it);
        let help = match (nearest(key, shape.field_names()), above, path) {
            (None, Some((above, _)), _) => format!("indent it, if it belongs under `{above}`"),
            (None, _, Some(path)) => format!("move it under `{path}`"),
            _ => suggest(key, shape.field_names()),
        };
        let place = self.keys.last().map(|parent| format!(" in `{parent}`")).unwrap_or_default();
        let message = format!("unknown field `{}`{place}", shorten(key, 80));
        let meant = certainly_meant(key, shape.field_names().collect::<Vec<_>>());
        let remedy = meant.map(|meant| Remedy::replace(entry.key_location(), key, meant));
        self.found.push(Mismatch { kind: MismatchKind::UnknownField, at: entry.key_location(), message, help, remedy });
    }
}

fn quote_it(node: Node) -> String {
    format!("put it in quotes: `\"{}\"`", node.spelling())
}

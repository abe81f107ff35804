//! One line of a layer as the command line spells it: `KEY=VALUE`, with no quotes around the value.

use std::str::FromStr;
use std::sync::Arc;

use super::fields::{self, COMMA_LISTS, CONTAINER_NAME, EDITS, RESOURCES, SHORTHANDS};
use crate::base::source::SourceFile;
use crate::base::words::nearest;
use crate::model::prow::{JobKind, schema};
use crate::syntax::toml;
use crate::syntax::yaml::shape::{Scalar, Shape};
use crate::syntax::yaml::{Data, Value};

/// A key of a layer, such as `env.GOPATH` or `add.skip`.
#[derive(Clone, Debug, PartialEq)]
pub struct LayerKey(pub Vec<String>);

/// Keys that name a job or say where it stands, and so are no field of it.
const PLACING: [&str; 3] = ["name", "file", "repo"];

impl LayerKey {
    /// The words that a key can start with.
    pub fn roots() -> impl Iterator<Item = &'static str> + Clone {
        let own = SHORTHANDS.map(|(name, _)| name).into_iter().chain(RESOURCES).chain(EDITS).chain(PLACING);
        own.chain([CONTAINER_NAME]).chain(fields::prow_names())
    }

    /// Dots part a key, except in quotes and in a name that the user chose, as in `labels.example.com/team`.
    /// `others` are more words to suggest for an unknown one.
    pub fn parse(text: &str, others: &[&'static str]) -> Result<Self, String> {
        let mut parts = split_outside_quotes(text, '.').map(|part| part.trim_matches(['"', '\''])).collect::<Vec<_>>();
        let verb = Some(parts[0]).filter(|verb| ["add", "remove", "replace"].contains(verb) && parts.len() > 1);
        let mut path = Vec::from_iter(parts.drain(..usize::from(verb.is_some()) + 1).map(str::to_owned));
        let (root, mut rest) = (&*path[path.len() - 1].clone(), &parts[..]);
        if !Self::roots().chain(verb.iter().flat_map(|_| ["skip", "focus"])).any(|known| known == root) {
            let help = match nearest(root, Self::roots().chain(others.iter().copied())) {
                _ if schema::shape("PodSpec").field(root).is_some() => format!("did you mean `spec.{root}`?"),
                Some(near) => format!("did you mean `{near}`?"),
                None => "docs/manifest.md lists the keys of a layer".to_owned(),
            };
            return Err(format!("there is no key `{root}`; {help}"));
        }
        let mut shape = shape_of(root);
        while let [first, ..] = rest {
            let is_item_field = |last: &&str| rest.len() > 1 && shape.element().field(last).is_some();
            let length = match root {
                "flags" | "kubelet" | "insert" => 1 + usize::from(*first == "ginkgo" && rest.len() > 1),
                _ if shape.is_list() && verb.is_some() => {
                    rest.len() - usize::from(rest.last().is_some_and(is_item_field))
                }
                _ if shape.is_map() || shape.is_list() && root == "env" => rest.len(),
                _ if shape.field_names().any(|name| name == *first) || shape.field_names().next().is_none() => 1,
                _ => {
                    let help = crate::base::words::suggest(first, shape.field_names());
                    return Err(format!("`{}` has no key `{first}`; {help}", path.join(".")));
                }
            };
            path.push(rest[..length].join("."));
            (shape, rest) = (shape.under(first), &rest[length..]);
        }
        Ok(Self(path))
    }

    /// What a job has under this key, unless it names an edit.
    pub fn read<'j>(&self, job: &'j Value) -> &'j Value {
        let (root, container) = (&*self.0[0], job.get("spec").get("containers").items().first().unwrap_or(job.get("")));
        let start = match SHORTHANDS.iter().find(|(name, _)| *name == root) {
            Some((_, [parent, field])) => job.get(parent).get(field),
            None if RESOURCES.contains(&root) => {
                let [request, limit] =
                    ["requests", "limits"].map(|bound| container.get("resources").get(bound).get(root));
                if request.is_null() { limit } else { request }
            }
            None if root == CONTAINER_NAME => container.get("name"),
            None if fields::is_container_field(root) => container.get(root),
            None => job.get(root),
        };
        self.0[1..].iter().fold(start, |value, key| {
            match value.items().iter().rfind(|item| item.get("name").text() == key) {
                Some(variable) => Some(variable.get("value")).filter(|it| !it.is_null()).unwrap_or(variable),
                None => value.get(key),
            }
        })
    }
}

fn split_outside_quotes(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut quote = None;
    text.split(move |c| {
        if quote.map_or(['"', '\''].contains(&c), |open| open == c) {
            quote = quote.xor(Some(c));
        }
        c == separator && quote.is_none()
    })
}

/// The type of what a key's first word names.
fn shape_of(root: &str) -> Shape<'static> {
    let owners = JobKind::ALL.map(JobKind::name).into_iter().chain(["Container"]).map(schema::shape);
    match owners.filter_map(|owner| owner.field(root)).next() {
        Some((_, shape)) => shape,
        None if RESOURCES.contains(&root) => schema::shape("Quantity"),
        None => schema::shape("any"),
    }
}

#[derive(Clone, Debug)]
pub struct Line {
    /// As it was given.
    pub text: String,
    pub layer: Value,
}

impl FromStr for Line {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let key = split_outside_quotes(text, '=').next().unwrap_or_default();
        let written = text.get(key.len() + 1..).ok_or("write it as `KEY=VALUE`, as in `memory=8Gi`")?;
        if key == "stage" {
            return Err("`jobgen promote` and `jobgen demote` change a stage".to_owned());
        }
        let LayerKey(path) = LayerKey::parse(key, &[])?;
        let value = typed(&path, written).map_err(|wanted| format!("`{key}` takes {wanted}, not `{written}`"))?;
        Ok(Self { text: text.to_owned(), layer: path.iter().rfold(value, |value, key| Value::map([(&**key, value)])) })
    }
}

/// The field's type decides what the text is. The error says what it should have been.
fn typed(path: &[String], text: &str) -> Result<Value, &'static str> {
    let as_toml = || {
        let file = Arc::new(SourceFile::new("the command line", format!("value = {text}")));
        toml::parse(&file).ok()?.remove("value").filter(|value| value.is_list() || value.is_map())
    };
    let verb = Some(&*path[0]).filter(|verb| ["add", "remove", "replace"].contains(verb));
    let (root, rest) = path[usize::from(verb.is_some())..].split_first().ok_or("a key after it, as in `add.args`")?;
    let shape = rest.iter().fold(shape_of(root), |shape, key| shape.under(key));
    let number = |is_number: bool| is_number.then(|| Value::from(Data::Number(text.into())));
    match (verb, shape.scalar()) {
        (Some("remove"), _) if text == "true" => Ok(true.into()),
        _ if COMMA_LISTS.contains(&&**root) && (verb.is_some() || text.is_empty()) => {
            Ok(Value::list(crate::compare::commas(text).filter(|it| !it.is_empty()).map(Value::from)))
        }
        (None, _) if ["flags", "kubelet", "insert"].contains(&&**root) && rest.is_empty() => Err("a name after it"),
        (None, _) if ["flags", "kubelet"].contains(&&**root) || root == "env" && !rest.is_empty() => Ok(text.into()),
        (Some("remove"), _) => Ok(as_toml().unwrap_or_else(|| text.into())),
        (_, Some(Scalar::Bool)) => text.parse::<bool>().map(Value::from).map_err(|_| "`true` or `false`"),
        (_, Some(Scalar::Int32 | Scalar::Int64)) => number(text.parse::<i64>().is_ok()).ok_or("a whole number"),
        (_, Some(Scalar::Quantity | Scalar::IntOrText)) => {
            Ok(number(text.parse::<u32>().is_ok_and(|it| it.to_string() == text)).unwrap_or_else(|| text.into()))
        }
        (_, Some(_)) => Ok(text.into()),
        (None, None) if shape.is_list() && shape.element().scalar().is_some() => {
            Ok(as_toml().unwrap_or_else(|| Value::list([text.into()])))
        }
        (None, None) if shape.is_list() || shape.is_map() || shape.field_names().next().is_some() => {
            as_toml().ok_or("a list or a table as TOML writes it, or a key after it")
        }
        (None, None) if root != "insert" => Ok(text.into()),
        _ => Ok(as_toml().unwrap_or_else(|| text.into())),
    }
}

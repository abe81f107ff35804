//! An owned tree of values that remember where they came from. Manifests, rendered jobs and
//! comparisons all use it.

use std::sync::Arc;

use super::{Kind, Node, Style, scalar};
use crate::base::source::Location;

pub type Key = Arc<str>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Data {
    #[default]
    Null,
    Bool(bool),
    /// In YAML's spelling, so that `0400` and `1.30` stay as they were written.
    Number(Arc<str>),
    Text(Arc<str>),
    List(Vec<Value>),
    Map(Vec<(Key, Value)>),
}

#[derive(Clone, Debug, Default)]
pub struct Value {
    pub data: Data,
    pub origin: Option<Location>,
}

/// Origins take no part in equality.
impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.data == other.data
    }
}

impl Eq for Value {}

impl std::hash::Hash for Value {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.data.hash(state);
    }
}

static NULL: Value = Value { data: Data::Null, origin: None };

impl Value {
    pub fn map<K: Into<Key>>(entries: impl IntoIterator<Item = (K, Value)>) -> Self {
        Data::Map(entries.into_iter().map(|(key, value)| (key.into(), value)).collect()).into()
    }

    pub fn list(items: impl IntoIterator<Item = Value>) -> Self {
        Data::List(items.into_iter().collect()).into()
    }

    /// This value, with the origin of `cause`.
    pub fn because_of(self, cause: &Value) -> Self {
        Self { origin: cause.origin.clone(), ..self }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.data, Data::Null)
    }

    pub fn is_true(&self) -> bool {
        matches!(self.data, Data::Bool(true))
    }

    pub fn is_map(&self) -> bool {
        matches!(self.data, Data::Map(_))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.data, Data::List(_))
    }

    /// A scalar as text; empty for anything else.
    pub fn text(&self) -> &str {
        match &self.data {
            Data::Text(text) | Data::Number(text) => text,
            Data::Bool(true) => "true",
            Data::Bool(false) => "false",
            _ => "",
        }
    }

    pub fn items(&self) -> &[Value] {
        if let Data::List(items) = &self.data { items } else { &[] }
    }

    /// A list's items, or a lone value as a list of one.
    pub fn one_or_more(&self) -> &[Value] {
        match &self.data {
            Data::Null => &[],
            Data::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn entries(&self) -> &[(Key, Value)] {
        if let Data::Map(entries) = &self.data { entries } else { &[] }
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> + Clone {
        self.entries().iter().map(|(key, _)| &**key)
    }

    /// The entry under `key`, or null.
    pub fn get(&self, key: &str) -> &Value {
        self.entries().iter().find(|(known, _)| &**known == key).map_or(&NULL, |(_, value)| value)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Value> {
        let Data::Map(entries) = &mut self.data else { return None };
        entries.iter_mut().find(|(known, _)| &**known == key).map(|(_, value)| value)
    }

    /// The items, after making this a list if it is anything else.
    pub fn items_mut(&mut self) -> &mut Vec<Value> {
        match self.data {
            Data::List(ref mut items) => items,
            _ => {
                self.data = Data::List(Vec::new());
                self.items_mut()
            }
        }
    }

    /// The entries, after making this a map if it is anything else.
    pub fn entries_mut(&mut self) -> &mut Vec<(Key, Value)> {
        match self.data {
            Data::Map(ref mut entries) => entries,
            _ => {
                self.data = Data::Map(Vec::new());
                self.entries_mut()
            }
        }
    }

    /// The entry under `key`, added as null at the end if there is none.
    pub fn slot(&mut self, key: &str) -> &mut Value {
        let entries = self.entries_mut();
        let position = entries.iter().position(|(known, _)| &**known == key).unwrap_or_else(|| {
            entries.push((key.into(), Value::default()));
            entries.len() - 1
        });
        &mut entries[position].1
    }

    pub fn remove(&mut self, key: &str) -> Option<Value> {
        let Data::Map(entries) = &mut self.data else { return None };
        Some(entries.remove(entries.iter().position(|(known, _)| &**known == key)?).1)
    }

    /// Maps merge key by key; anything else replaces.
    pub fn merge(&mut self, upper: &Value) {
        if self.is_map() && upper.is_map() {
            upper.entries().iter().for_each(|(key, value)| self.slot(key).merge(value));
        } else {
            *self = upper.clone();
        }
    }

    /// Calls `visit` on every value that is neither a list nor a map.
    pub fn for_each_scalar(&mut self, visit: &mut impl FnMut(&mut Value)) {
        match &mut self.data {
            Data::List(items) => items.iter_mut().for_each(|item| item.for_each_scalar(visit)),
            Data::Map(entries) => entries.iter_mut().for_each(|(_, value)| value.for_each_scalar(visit)),
            _ => visit(self),
        }
    }

    /// Roughly the bytes that it takes to write.
    pub fn size(&self) -> usize {
        let inside = self
            .items()
            .iter()
            .map(Self::size)
            .chain(self.entries().iter().map(|(key, value)| key.len() + value.size()));
        4 + self.text().len() + inside.sum::<usize>()
    }

    /// Calls `visit` on this value and every value inside it, with the key that each stands under.
    pub fn walk<'v>(&'v self, key: &'v str, visit: &mut impl FnMut(&'v str, &'v Value)) {
        visit(key, self);
        self.items().iter().for_each(|item| item.walk(key, visit));
        self.entries().iter().for_each(|(key, value)| value.walk(key, visit));
    }

    /// Every value inside this one that is not a map, with the keys that lead to it through maps.
    pub fn leaves(&self) -> Vec<(Vec<&str>, &Value)> {
        let Data::Map(entries) = &self.data else { return vec![(Vec::new(), self)] };
        let inner = entries.iter().flat_map(|(key, inner)| inner.leaves().into_iter().map(move |leaf| (&**key, leaf)));
        inner.map(|(key, (path, value))| ([&[key], &path[..]].concat(), value)).collect()
    }

    pub fn to_json(&self) -> serde_json::Value {
        match &self.data {
            Data::Null => serde_json::Value::Null,
            Data::Bool(flag) => (*flag).into(),
            Data::Number(number) => scalar::resolve(number).1.parse().unwrap_or_else(|_| (&**number).into()),
            Data::Text(text) => (&**text).into(),
            Data::List(items) => items.iter().map(Self::to_json).collect(),
            Data::Map(entries) => entries.iter().map(|(key, value)| (&**key, value.to_json())).collect(),
        }
    }
}

impl From<Data> for Value {
    fn from(data: Data) -> Self {
        Self { data, origin: None }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Data::Text(text.into()).into()
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Data::Text(text.into()).into()
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Data::Bool(flag).into()
    }
}

impl From<Node<'_>> for Value {
    fn from(node: Node) -> Self {
        match node.kind() {
            Kind::Null => Self::default(),
            Kind::Bool => node.is_true().into(),
            Kind::Text => node.text().into(),
            Kind::Integer | Kind::Float | Kind::NotFinite => {
                Data::Number(if node.style() == Style::Plain { node.spelling() } else { node.text() }.into()).into()
            }
            Kind::List => Self::list(node.items().map(Self::from)),
            Kind::Map => Self::map(node.entries().map(|entry| (entry.key(), entry.into()))),
        }
    }
}

impl serde::Serialize for Value {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_json().serialize(serializer)
    }
}

impl From<&serde_json::Value> for Value {
    fn from(json: &serde_json::Value) -> Self {
        use serde_json::Value as Json;
        match json {
            Json::Null => Self::default(),
            Json::Bool(flag) => (*flag).into(),
            Json::Number(number) => Data::Number(number.to_string().into()).into(),
            Json::String(text) => text.as_str().into(),
            Json::Array(items) => Self::list(items.iter().map(Self::from)),
            Json::Object(entries) => Self::map(entries.iter().map(|(key, value)| (key.as_str(), value.into()))),
        }
    }
}

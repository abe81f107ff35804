//! Gathers changes to one document, and turns them into proven edits.

use super::change::{Addition, Change};
use super::proof;
use super::splice::{self, RowWriter};
use crate::base::edit::Edit;
use crate::syntax::edit::Declined;
use crate::syntax::yaml::{Document, Kind, Node, Value};

/// Nodes are those of the document as it was read; no change moves them.
///
/// A change to what an alias brings in is made at the alias, by writing the value out. A change to an
/// anchored value is made there if each of its users is given the same change, and is otherwise declined.
pub struct Editor<'d> {
    document: &'d Document,
    change: Change,
    declined: Option<Declined>,
    writer: Option<RowWriter>,
}

impl<'d> Editor<'d> {
    pub fn new(document: &'d Document) -> Self {
        Self { document, change: Change::default(), declined: None, writer: None }
    }

    /// For a file that another program lays out in a way of its own.
    pub fn writing_with(document: &'d Document, writer: RowWriter) -> Self {
        Self { writer: Some(writer), ..Self::new(document) }
    }

    /// Makes `node` mean `value` with the smallest edits. The order of keys is no part of the meaning;
    /// a new key follows the one that it follows in `value`.
    pub fn morph(&mut self, node: Node<'d>, value: &Value) -> &mut Self {
        self.at(node, |change| *change = Change { key: change.key.take(), ..Change::towards(node, value) })
    }

    /// Sets what `keys` lead to from `node`, and adds the maps on the way that are missing. A new entry comes last.
    pub fn set(&mut self, node: Node<'d>, keys: &[&str], value: impl Into<Value>) -> &mut Self {
        let Some((key, rest)) = keys.split_first() else { return self.morph(node, &value.into()) };
        if node.entry(key).is_present() {
            return self.set(node.entry(key), rest, value);
        }
        let value = rest.iter().rfold(value.into(), |value, key| Value::map([(*key, value)]));
        self.add(node, Addition { position: node.entries().len(), key: Some((*key).into()), value })
    }

    /// Adds an entry to a map, after `position` of those that it has.
    pub fn insert_entry(&mut self, map: Node<'d>, position: usize, key: &str, value: impl Into<Value>) -> &mut Self {
        self.add(map, Addition { position, key: Some(key.into()), value: value.into() })
    }

    /// Adds an item to a list, after `position` of those that it has.
    pub fn insert_item(&mut self, list: Node<'d>, position: usize, value: impl Into<Value>) -> &mut Self {
        self.add(list, Addition { position, key: None, value: value.into() })
    }

    pub fn push(&mut self, list: Node<'d>, value: impl Into<Value>) -> &mut Self {
        self.insert_item(list, usize::MAX, value)
    }

    /// Gives an entry another key.
    pub fn rename(&mut self, entry: Node<'d>, key: &str) -> &mut Self {
        self.at(entry, |change| change.key = (key != entry.key()).then(|| key.into()))
    }

    /// Removes an entry or item, with the comments on its lines. One that is absent is left so.
    pub fn remove(&mut self, node: Node<'d>) -> &mut Self {
        if node.is_present() { self.at(node, |change| change.is_removed = true) } else { self }
    }

    /// The edits, in order. There are none if the document already means what is wanted.
    pub fn finish(&self) -> Result<Vec<Edit>, Declined> {
        if let Some(fault) = &self.document.fault {
            return Err(Declined::new(self.document.at(fault.offset), format!("{}; {}", fault.message, fault.help)));
        }
        self.declined.clone().map_or(Ok(()), Err)?;
        if self.change.is_empty() {
            return Ok(Vec::new());
        }
        Declined::unless_writable(self.document.at(0))?;
        let edits = splice::edits(self.document, &self.change, self.writer);
        proof::prove(self.document, &self.change, &edits).map(|()| edits)
    }

    /// As [`finish`](Self::finish), if the edits lie in one item of a list and can be proven without reading the rest.
    pub fn finish_quickly(&self) -> Option<Vec<Edit>> {
        let is_editable = self.declined.is_none() && Declined::unless_writable(self.document.at(0)).is_ok();
        let edits = (is_editable && !self.change.is_empty())
            .then(|| splice::edits(self.document, &self.change, self.writer))?;
        (proof::holds_in_one_item(self.document, &self.change, &edits)?).then_some(edits)
    }

    fn add(&mut self, node: Node<'d>, addition: Addition) -> &mut Self {
        let (kind, name) = if addition.key.is_some() { (Kind::Map, "map") } else { (Kind::List, "list") };
        if node.is_set() && node.kind() != kind {
            return self.decline(Declined::new(node, format!("this is not a {name}; make it one first")));
        }
        let addition = Addition { position: addition.position.min(node.children().count()), ..addition };
        self.at(node, |change| match change.added.iter_mut().find(|it| it.key.is_some() && it.key == addition.key) {
            Some(earlier) => earlier.value.merge(&addition.value),
            None => change.added.push(addition),
        })
    }

    fn at(&mut self, node: Node<'d>, make: impl FnOnce(&mut Change)) -> &mut Self {
        let Some(route) = node.route().filter(|_| std::ptr::eq(node.document(), self.document)) else {
            return self.decline(Declined::new(node, "the value is not written out here; make the change by hand"));
        };
        make(route.into_iter().fold(&mut self.change, |change, index| change.inside.entry(index).or_default()));
        self
    }

    fn decline(&mut self, declined: Declined) -> &mut Self {
        self.declined.get_or_insert(declined);
        self
    }
}

//! An anchor that stands outside any job follows its users, where they all change alike.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::syntax::yaml::{Kind, Node, Value};

/// For each value that an alias brings into a job, what its users want of it. `None` if they disagree.
#[derive(Default)]
pub struct Wishes(FxHashMap<(Range<usize>, bool), Option<Value>>);

/// A map starts and ends where its only entry may.
fn identity(node: Node) -> (Range<usize>, bool) {
    (node.extent(), node.kind() == Kind::Map)
}

impl Wishes {
    /// `wanted` is `None` for a part that goes, or that cannot be followed into what its job becomes.
    pub fn note(&mut self, node: Node, wanted: Option<&Value>) {
        if node.alias().is_some() {
            let wish = self.0.entry(identity(node)).or_insert_with(|| wanted.cloned());
            wish.take_if(|wish| Some(&*wish) != wanted);
        }
        for entry in node.entries() {
            self.note(entry, wanted.map(|it| it.get(entry.key())).filter(|it| !it.is_null()));
        }
        let items = wanted.map(Value::items).filter(|items| items.len() == node.items().len());
        node.items().enumerate().for_each(|(index, item)| self.note(item, items.map(|items| &items[index])));
    }

    /// What a part of the file that holds anchors should become.
    pub fn granted(&self, node: Node) -> Value {
        match (self.0.get(&identity(node)), node.kind()) {
            (Some(Some(wish)), _) => wish.clone(),
            (_, Kind::Map) => Value::map(node.entries().map(|entry| (entry.key(), self.granted(entry)))),
            (_, Kind::List) => Value::list(node.items().map(|item| self.granted(item))),
            _ => node.into(),
        }
    }
}

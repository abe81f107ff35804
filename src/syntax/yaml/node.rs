//! Cheap handles into a parsed file.

use std::ops::Range;

use super::document::{Document, Entry, Id, Kind, NO_ID, Slot, Style, Tag, range};
use crate::base::source::Location;

impl Document {
    pub fn root(&self) -> Node<'_> {
        self.node(self.root)
    }

    /// Each key that replaces an earlier one, that earlier key, and whether `<<` brought either in.
    pub fn repeated_keys(&self) -> impl Iterator<Item = (Node<'_>, Node<'_>, bool)> {
        self.repeats.iter().map(|repeat| (self.node(repeat.key), self.node(repeat.earlier), repeat.through_merge))
    }

    fn node(&self, id: Id) -> Node<'_> {
        Node { document: self, id, key: NO_ID, within: NO_ID, is_absent: false }
    }
}

/// A value in a document, or the absence of one.
///
/// Lookups never fail: an absent value reads as null, like Go's zero values, and is located where
/// it would have to be added. A value of the wrong type reads as empty.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    document: &'a Document,
    id: Id,
    key: Id,
    /// The outermost list or map around it that an alias brought in.
    within: Id,
    is_absent: bool,
}

impl<'a> Node<'a> {
    #[inline]
    fn slot(self) -> &'a Slot {
        &self.document.slots[self.id as usize]
    }

    #[inline]
    fn child(self, id: Id, key: Id) -> Node<'a> {
        let within = if self.within == NO_ID && self.slot().is_aliased { self.id } else { self.within };
        Node { id, key, within, ..self }
    }

    /// Brings a map into the processor's cache, ahead of many lookups.
    pub fn prefetch(self) {
        if self.kind() == Kind::Map {
            self.document.prefetch(self.id);
        }
    }

    /// Tells it from every other value, for as long as its document is kept.
    pub fn identity(self) -> (usize, u32) {
        (std::ptr::from_ref(self.document).addr(), self.id)
    }

    pub fn document(self) -> &'a Document {
        self.document
    }

    #[inline]
    pub fn kind(self) -> Kind {
        if self.is_absent { Kind::Null } else { self.slot().kind }
    }

    /// Whether its key is written, even with a null value.
    #[inline]
    pub fn is_present(self) -> bool {
        !self.is_absent
    }

    /// Present and not null.
    #[inline]
    pub fn is_set(self) -> bool {
        self.kind() != Kind::Null
    }

    /// Neither null nor an empty string, list or map.
    #[inline]
    pub fn is_filled(self) -> bool {
        self.is_set() && self.slot().content.0 < self.slot().content.1
    }

    #[inline]
    pub fn text(self) -> &'a str {
        if matches!(self.kind(), Kind::Null | Kind::List | Kind::Map) { "" } else { self.document.text_of(self.id) }
    }

    /// The text, or `default` if that is empty.
    pub fn text_or(self, default: &'a str) -> &'a str {
        Some(self.text()).filter(|text| !text.is_empty()).unwrap_or(default)
    }

    /// The scalar as it is written in the file, quotes included.
    pub fn spelling(self) -> &'a str {
        if self.is_absent { "" } else { self.document.file.text.get(range(self.slot().span)).unwrap_or_default() }
    }

    pub fn style(self) -> Style {
        self.slot().style
    }

    #[inline]
    pub fn is_true(self) -> bool {
        self.kind() == Kind::Bool && self.text() == "true"
    }

    /// An integer, or a float with no fraction.
    pub fn integer(self) -> Option<i64> {
        match self.kind() {
            Kind::Integer => self.text().parse().ok(),
            Kind::Float => {
                self.text().parse::<f64>().ok().filter(|f| f.fract() == 0.0 && f.abs() < 9.2e18).map(|f| f as i64)
            }
            _ => None,
        }
    }

    #[inline]
    fn stored_items(self) -> &'a [Id] {
        if self.kind() == Kind::List { self.document.items_of(self.id) } else { &[] }
    }

    #[inline]
    fn stored_entries(self) -> &'a [Entry] {
        if self.kind() == Kind::Map { self.document.entries_of(self.id) } else { &[] }
    }

    #[inline]
    pub fn items(self) -> impl DoubleEndedIterator<Item = Node<'a>> + ExactSizeIterator + Clone + use<'a> {
        self.stored_items().iter().map(move |&id| self.child(id, NO_ID))
    }

    pub fn texts(self) -> impl DoubleEndedIterator<Item = &'a str> + ExactSizeIterator + Clone + use<'a> {
        self.items().map(Node::text)
    }

    /// The first item of a list.
    pub fn first(self) -> Node<'a> {
        self.items().next().unwrap_or(self.absent())
    }

    /// A map's values; each knows its [`key`](Self::key).
    #[inline]
    pub fn entries(self) -> impl DoubleEndedIterator<Item = Node<'a>> + ExactSizeIterator + Clone + use<'a> {
        self.stored_entries().iter().map(move |entry| self.child(entry.value, entry.key))
    }

    /// A list's items, or a map's values.
    pub fn children(self) -> impl DoubleEndedIterator<Item = Node<'a>> + Clone + use<'a> {
        self.items().chain(self.entries())
    }

    /// The key that this value stands under; empty for a list item.
    #[inline]
    pub fn key(self) -> &'a str {
        if self.key == NO_ID || self.is_absent { "" } else { self.document.text_of(self.key) }
    }

    /// A field of a Go struct, matched in any letter case. Of two spellings Go keeps the greater.
    #[inline(always)]
    pub fn get(self, field: &str) -> Node<'a> {
        self.find(field, true)
    }

    /// An entry of a Go map, such as a label, matched exactly.
    #[inline(always)]
    pub fn entry(self, key: &str) -> Node<'a> {
        self.find(key, false)
    }

    #[inline(always)]
    fn find(self, key: &str, in_any_case: bool) -> Node<'a> {
        match if self.is_absent { None } else { self.document.search(self.id, key, Tag::of(key), in_any_case) } {
            Some(entry) => self.child(entry.value, entry.key),
            None => self.absent(),
        }
    }

    /// An absent value, located here.
    #[inline]
    pub fn absent(self) -> Node<'a> {
        Node { is_absent: true, ..self }
    }

    /// This value if it is set, else `other`.
    pub fn or(self, other: Node<'a>) -> Node<'a> {
        if self.is_set() { self } else { other }
    }

    /// Where to point: at a scalar itself, and otherwise at the key.
    pub fn location(self) -> Location {
        let slot = self.slot();
        match slot.kind {
            Kind::Null | Kind::List | Kind::Map => self.key_location(),
            _ => self.locate(slot.span, self.id),
        }
    }

    /// At the key; for a list item, at the start of the item.
    pub fn key_location(self) -> Location {
        let written = Node { is_absent: false, ..self };
        let span = match written.stored_entries().first().map(|entry| entry.key) {
            _ if self.key != NO_ID => self.document.slots[self.key as usize].span,
            // A key brought in by `<<` is written elsewhere.
            Some(first) if self.document.slots[first as usize].span.0 >= self.slot().span.0 => {
                self.document.slots[first as usize].span
            }
            _ if written.kind() == Kind::Map => (self.slot().span.0, self.slot().span.0),
            _ => self.slot().span,
        };
        self.locate(span, if self.key == NO_ID { self.id } else { self.key })
    }

    /// A stretch of `slot`, which is this value or its key, with the first alias on the way to it.
    fn locate(self, span: (u32, u32), slot: Id) -> Location {
        let alias = self.document.alias_of(if self.within == NO_ID { slot } else { self.within });
        Location::new(&self.document.file, range(span)).through(alias.map(range))
    }

    /// Where `part` is written inside this scalar, or else the whole scalar.
    pub fn location_of(self, part: &str) -> Location {
        let whole = self.location();
        match whole.text().find(part).filter(|_| !part.is_empty()) {
            Some(at) => whole.part(at..at + part.len()),
            None => whole,
        }
    }

    /// Where the first alias on the way to this value is written.
    pub fn alias(self) -> Option<Range<usize>> {
        self.document.alias_of(if self.within == NO_ID { self.id } else { self.within }).map(range)
    }

    /// Its extent, or that of the alias which brings it in.
    pub fn written(self) -> Range<usize> {
        self.alias().unwrap_or(self.extent())
    }

    /// One of its [`children`](Self::children), without passing the items before it.
    pub fn nth(self, index: usize) -> Option<Node<'a>> {
        self.stored_items().get(index).map(|&id| self.child(id, NO_ID)).or_else(|| self.entries().nth(index))
    }

    /// The children that are written at an offset, with their positions. An entry starts at its key.
    pub fn children_at(self, offset: usize) -> impl Iterator<Item = (usize, Node<'a>)> {
        let first = self.stored_items().partition_point(|&id| self.child(id, NO_ID).written().end < offset);
        let items = (first..self.items().len()).filter_map(move |index| Some((index, self.nth(index)?)));
        let is_here = move |(_, entry): &(usize, Node)| {
            (entry.key_location().range().start.min(entry.written().start)..=entry.written().end).contains(&offset)
        };
        items
            .take_while(move |(_, item)| item.written().start <= offset)
            .chain(self.entries().enumerate().filter(is_here))
    }

    /// What stands at the same position in another version of its document.
    pub fn counterpart_in(self, other: &Document) -> Option<Node<'_>> {
        self.route()?.into_iter().try_fold(other.root(), Node::nth)
    }

    /// The positions among [`children`](Self::children) that lead here from the root. `None` for an
    /// absent value, and for one that a single alias brings in twice.
    pub fn route(self) -> Option<Vec<usize>> {
        fn search(node: Node, goal: Node, start: usize, route: &mut Vec<usize>, found: &mut Vec<Vec<usize>>) {
            if (node.id, node.within) == (goal.id, goal.within) {
                return found.push(route.clone());
            }
            for (index, child) in node.children_at(start) {
                route.push(index);
                search(child, goal, start, route, found);
                route.pop();
            }
        }
        let mut found = Vec::new();
        search(self.document.root(), self, self.written().start, &mut Vec::new(), &mut found);
        found.pop().filter(|_| found.is_empty() && !self.is_absent)
    }

    /// Whether `other` is written inside this value.
    pub fn holds(self, other: Node) -> bool {
        std::ptr::eq(self.document, other.document) && self.extent().contains(&other.extent().start)
    }

    /// From the value's first byte to the end of its last scalar or alias.
    pub fn extent(self) -> Range<usize> {
        range(self.slot().span)
    }
}

impl From<Node<'_>> for Location {
    fn from(node: Node) -> Self {
        node.location()
    }
}

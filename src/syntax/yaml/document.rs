//! A parsed YAML file, and cheap handles into it.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};

use rustc_hash::FxHashMap;

use crate::base::source::{Location, SourceFile};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Null,
    Bool,
    Integer,
    Float,
    /// `.inf` or `.nan`, which have no JSON form.
    NotFinite,
    Text,
    List,
    Map,
}

/// How a value is written. The last two are for lists and maps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Plain,
    SingleQuoted,
    DoubleQuoted,
    Literal,
    Folded,
    Block,
    Flow,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// Prow's YAML reader would refuse it.
    Syntax,
    /// It could not be read, or is past one of jobgen's limits.
    Unreadable,
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: FaultKind,
    pub offset: usize,
    pub message: String,
    pub help: &'static str,
}

pub(super) type Id = u32;
pub(super) const NO_ID: Id = Id::MAX;

/// One value. What an alias brings in is a copy of its anchor's slot, and shares the content.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub kind: Kind,
    pub style: Style,
    /// Whether it is such a copy, and so listed in `Document::aliases`.
    pub is_aliased: bool,
    /// Whether a scalar's value stands in the file as it is, and so needs no copy.
    pub is_verbatim: bool,
    /// Where it is written.
    pub span: (u32, u32),
    /// For a scalar a range of the file's text or of `Document::texts`, otherwise of `Document::children`.
    pub content: (u32, u32),
}

impl Slot {
    pub fn new(kind: Kind, style: Style, span: (u32, u32), content: (u32, u32)) -> Self {
        Self { kind, style, is_aliased: false, is_verbatim: false, span, content }
    }
}

fn range((start, end): (u32, u32)) -> Range<usize> {
    start as usize..end as usize
}

/// A digest of a key that is the same in any letter case.
#[inline]
pub(super) fn mark(key: &str) -> u8 {
    let [first, last] = [key.bytes().next(), key.bytes().next_back()].map(|byte| byte.unwrap_or_default() | 0x20);
    first.wrapping_mul(29).wrapping_add(last.wrapping_mul(11)).wrapping_add(key.len() as u8)
}

/// `a == b`, without a call for the short texts that most keys are.
#[inline]
fn is_same(a: &[u8], b: &[u8]) -> bool {
    fn ends<const N: usize>(text: &[u8]) -> [Option<&[u8; N]>; 2] {
        [text.first_chunk(), text.last_chunk()]
    }
    match a.len() {
        length if length != b.len() => false,
        4..8 => ends::<4>(a) == ends::<4>(b),
        8..=16 => ends::<8>(a) == ends::<8>(b),
        _ => a == b,
    }
}

/// A key that replaces an earlier one in its map.
pub(super) struct Repeat {
    pub key: Id,
    pub earlier: Id,
    pub through_merge: bool,
}

/// The first document of a file. Merge keys are applied and repeated keys resolved, as in Prow.
pub struct Document {
    pub file: Arc<SourceFile>,
    /// With a fault, the document is empty.
    pub fault: Option<Fault>,
    /// Where a second document starts, which Prow never reads.
    pub ignored_from: Option<usize>,
    /// A syntax error past the first document.
    pub later_fault: Option<Fault>,
    /// Whether any value is [`Kind::NotFinite`], which spares searching for one.
    pub(super) has_not_finite: bool,
    pub(super) root: Id,
    pub(super) slots: Vec<Slot>,
    /// A list's items, or a map's keys and values in turn.
    pub(super) children: Vec<Id>,
    /// Where a map starts in `children`, the [`mark`] of each of its keys in a row, so that a lookup
    /// tests eight at once. Eight bytes longer than `children`.
    pub(super) marks: Vec<u8>,
    pub(super) texts: String,
    pub(super) repeats: Vec<Repeat>,
    /// Each slot that an alias brought in, in order, and where that alias is written.
    pub(super) aliases: Vec<(Id, (u32, u32))>,
    /// Where the scalars of later documents are written.
    pub(super) later_scalars: Vec<Range<usize>>,
}

impl Document {
    pub(super) fn empty(file: Arc<SourceFile>, fault: Option<Fault>) -> Self {
        let null = Slot::new(Kind::Null, Style::Plain, (0, 0), (0, 0));
        let (children, marks, texts, repeats, aliases, later_scalars) = Default::default();
        Self {
            file,
            fault,
            ignored_from: None,
            later_fault: None,
            has_not_finite: false,
            root: 0,
            slots: vec![null],
            children,
            marks,
            texts,
            repeats,
            aliases,
            later_scalars,
        }
    }

    pub fn unreadable(path: &Path, error: &io::Error) -> Self {
        let help = "make it a regular file that jobgen may read, or remove it";
        let fault = Fault { kind: FaultKind::Unreadable, offset: 0, message: error.to_string(), help };
        Self::empty(Arc::new(SourceFile::new(path, "")), Some(fault))
    }

    pub fn path(&self) -> &Path {
        &self.file.path
    }

    pub fn root(&self) -> Node<'_> {
        self.node(self.root)
    }

    /// Each key that replaces an earlier one, that earlier key, and whether `<<` brought either in.
    pub fn repeated_keys(&self) -> impl Iterator<Item = (Node<'_>, Node<'_>, bool)> {
        self.repeats.iter().map(|repeat| (self.node(repeat.key), self.node(repeat.earlier), repeat.through_merge))
    }

    /// Where each scalar is written, in order, and how.
    pub fn scalar_spans(&self) -> impl Iterator<Item = (Range<usize>, Style)> {
        let scalars = self.slots.iter().filter(|slot| !matches!(slot.kind, Kind::List | Kind::Map) && !slot.is_aliased);
        scalars.map(|slot| (range(slot.span), slot.style)).filter(|(span, _)| !span.is_empty())
    }

    /// Each comment, from its `#` to the end of the line. Past a fault no scalar is known, so any `#` starts one.
    pub fn comments(&self) -> impl Iterator<Item = Location> {
        let text = self.file.text.as_bytes();
        let mut scalars = self.scalar_spans().map(|(span, _)| span).chain(self.later_scalars.clone()).peekable();
        let mut end = 0;
        memchr::memchr_iter(b'#', text).filter_map(move |at| {
            while scalars.next_if(|span| span.end <= at).is_some() {}
            (at >= end && scalars.peek().is_none_or(|span| at < span.start)).then(|| {
                end = memchr::memchr2(b'\n', b'\r', &text[at..]).map_or(text.len(), |length| at + length);
                Location::new(&self.file, at..end)
            })
        })
    }

    pub fn has_aliases(&self) -> bool {
        !self.aliases.is_empty()
    }

    /// Where each value that an alias brings in is written, and where the alias is.
    pub fn aliases(&self) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
        self.aliases.iter().map(|&(id, alias)| (range(self.slots[id as usize].span), range(alias)))
    }

    pub fn at(&self, offset: usize) -> Location {
        Location::new(&self.file, offset..offset)
    }

    fn node(&self, id: Id) -> Node<'_> {
        Node { document: self, id, key: NO_ID, within: NO_ID, is_absent: false }
    }

    /// Where the alias that brought in a slot is written, if one did.
    pub(super) fn alias_of(&self, id: Id) -> Option<(u32, u32)> {
        self.aliases.binary_search_by_key(&id, |(id, _)| *id).ok().map(|index| self.aliases[index].1)
    }

    #[inline]
    pub(super) fn text_of(&self, id: Id) -> &str {
        let slot = &self.slots[id as usize];
        &(if slot.is_verbatim { &self.file.text } else { &self.texts })[range(slot.content)]
    }

    /// The key and value of an entry of the map `id`. `check` asks this millions of times, so the key's [`mark`] is
    /// worked out by the caller, where it is a constant, and only a key with that mark is looked at.
    fn search(&self, id: Id, key: &str, mark: u8, in_any_case: bool) -> Option<[Id; 2]> {
        const EACH_BYTE: u64 = u64::MAX / 255;
        let slot = self.slots.get(id as usize).filter(|slot| slot.kind == Kind::Map)?;
        let (start, end) = (slot.content.0 as usize, slot.content.1 as usize);
        // The top bit is set in each byte that is zero, and perhaps in later ones.
        let hits_in = |marks: &[u8; 8]| {
            let difference = u64::from_le_bytes(*marks) ^ (u64::from(mark) * EACH_BYTE);
            difference.wrapping_sub(EACH_BYTE) & !difference & EACH_BYTE << 7
        };
        let mut first = 0;
        while start + 2 * first < end {
            let hits = hits_in(self.marks.get(start + first..)?.first_chunk()?);
            if hits != 0 {
                let at = start + 2 * (first + hits.trailing_zeros() as usize / 8);
                let entry = *self.children.get(at..end)?.first_chunk::<2>()?;
                let is_it = is_same(self.bytes_of(entry[0])?, key.as_bytes());
                return if is_it { Some(entry) } else { self.search_on(at..end, key, in_any_case) };
            }
            first += 8;
        }
        None
    }

    /// The same among some of `children`, where the first key with the right mark is another.
    #[cold]
    fn search_on(&self, children: Range<usize>, key: &str, in_any_case: bool) -> Option<[Id; 2]> {
        let entries = self.children[children].as_chunks::<2>().0.iter();
        let alike = entries.filter(|entry| self.text_of(entry[0]).eq_ignore_ascii_case(key));
        let exact = alike.clone().find(|entry| self.text_of(entry[0]) == key);
        exact.or_else(|| alike.filter(|_| in_any_case).max_by_key(|entry| self.text_of(entry[0]))).copied()
    }

    #[inline]
    fn bytes_of(&self, id: Id) -> Option<&[u8]> {
        let slot = self.slots.get(id as usize)?;
        (if slot.is_verbatim { &self.file.text } else { &self.texts }).as_bytes().get(range(slot.content))
    }

    #[inline]
    pub(super) fn children_of(&self, id: Id) -> &[Id] {
        &self.children[range(self.slots[id as usize].content)]
    }
}

/// Parses a file that has not changed only once, which makes a second revision of a tree cheap.
/// It keeps no document alive.
#[derive(Default)]
pub struct Documents(Mutex<FxHashMap<PathBuf, Weak<Document>>>);

impl Documents {
    pub fn parse(&self, file: Arc<SourceFile>) -> Arc<Document> {
        let known = self.0.lock().ok().and_then(|known| known.get(&file.path)?.upgrade());
        known
            .filter(|known| {
                Arc::ptr_eq(&known.file, &file) || known.file.text == file.text && known.file.encoding == file.encoding
            })
            .unwrap_or_else(|| {
                let document = Arc::new(Document::parse(file));
                if let Ok(mut known) = self.0.lock() {
                    known.insert(document.path().to_owned(), Arc::downgrade(&document));
                }
                document
            })
    }

    pub fn accept(&self, path: &Path, read: io::Result<Arc<SourceFile>>) -> Arc<Document> {
        read.map_or_else(|error| Arc::new(Document::unreadable(path, &error)), |file| self.parse(file))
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
    fn ids(self, kind: Kind) -> &'a [Id] {
        if self.kind() == kind { self.document.children_of(self.id) } else { &[] }
    }

    #[inline]
    pub fn items(self) -> impl DoubleEndedIterator<Item = Node<'a>> + ExactSizeIterator + Clone + use<'a> {
        self.ids(Kind::List).iter().map(move |&id| self.child(id, NO_ID))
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
        self.ids(Kind::Map).as_chunks().0.iter().map(move |&[key, id]| self.child(id, key))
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
    #[inline]
    pub fn entry(self, key: &str) -> Node<'a> {
        self.find(key, false)
    }

    #[inline(always)]
    fn find(self, key: &str, in_any_case: bool) -> Node<'a> {
        match if self.is_absent { None } else { self.document.search(self.id, key, mark(key), in_any_case) } {
            Some([key, id]) => self.child(id, key),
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
        let span = match written.ids(Kind::Map).first() {
            _ if self.key != NO_ID => self.document.slots[self.key as usize].span,
            // A key brought in by `<<` is written elsewhere.
            Some(&first) if self.document.slots[first as usize].span.0 >= self.slot().span.0 => {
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
        self.ids(Kind::List).get(index).map(|&id| self.child(id, NO_ID)).or_else(|| self.entries().nth(index))
    }

    /// The children that are written at an offset, with their positions. An entry starts at its key.
    pub fn children_at(self, offset: usize) -> impl Iterator<Item = (usize, Node<'a>)> {
        let first = self.ids(Kind::List).partition_point(|&id| self.child(id, NO_ID).written().end < offset);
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

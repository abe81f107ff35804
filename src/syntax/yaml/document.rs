//! A parsed YAML file: how its values are stored and found.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};

use rustc_hash::FxHashMap;

use crate::base::scan;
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
    /// For a scalar a range of the file's text or of `Document::texts`, otherwise of `Document::items` or `entries`.
    pub content: (u32, u32),
}

impl Slot {
    pub fn new(kind: Kind, style: Style, span: (u32, u32), content: (u32, u32)) -> Self {
        Self { kind, style, is_aliased: false, is_verbatim: false, span, content }
    }
}

pub(super) fn range((start, end): (u32, u32)) -> Range<usize> {
    start as usize..end as usize
}

/// A key's length, its first four bytes and its last three. That is all of a short key, so finding one reads no text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Tag(u64);

impl Tag {
    pub const WHOLE: usize = 7;

    #[inline(always)]
    pub fn of(key: &str) -> Self {
        let bytes = key.as_bytes();
        let ends = match (bytes.first_chunk(), bytes.last_chunk(), bytes) {
            (Some(first), Some(last), _) => {
                u64::from(u32::from_le_bytes(*first)) | u64::from(u32::from_le_bytes(*last) >> 8) << 32
            }
            (.., []) => 0,
            _ => u64::from_le_bytes([bytes[0], bytes[bytes.len() / 2], bytes[bytes.len() - 1], 0, 0, 0, 0, 0]),
        };
        Self(ends | (bytes.len().min(255) as u64) << 56)
    }

    /// Whether the two keys may be the same but for their letter case.
    #[inline(always)]
    pub fn is_like(self, other: Self) -> bool {
        (self.0 ^ other.0) & !0x0020_2020_2020_2020 == 0
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Entry {
    pub tag: Tag,
    pub key: Id,
    pub value: Id,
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
    /// Set only if it has no tab, no flow syntax that holds anything, and one space after each colon and hyphen.
    pub is_evenly_spaced: bool,
    /// Whether any value is [`Kind::NotFinite`], which spares searching for one.
    pub(super) has_not_finite: bool,
    pub(super) root: Id,
    pub(super) slots: Vec<Slot>,
    /// Those of each list in a row.
    pub(super) items: Vec<Id>,
    /// Those of each map in a row.
    pub(super) entries: Vec<Entry>,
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
        let (items, entries, texts, repeats, aliases, later_scalars) = Default::default();
        Self {
            file,
            fault,
            ignored_from: None,
            later_fault: None,
            is_evenly_spaced: false,
            has_not_finite: false,
            root: 0,
            slots: vec![null],
            items,
            entries,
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

    /// Where the alias that brought in a slot is written, if one did.
    pub(super) fn alias_of(&self, id: Id) -> Option<(u32, u32)> {
        self.aliases.binary_search_by_key(&id, |(id, _)| *id).ok().map(|index| self.aliases[index].1)
    }

    #[inline]
    pub(super) fn text_of(&self, id: Id) -> &str {
        let slot = &self.slots[id as usize];
        &(if slot.is_verbatim { &self.file.text } else { &self.texts })[range(slot.content)]
    }

    /// An entry of the map `id`. `check` asks this millions of times, so the key's tag is worked out by the caller,
    /// where it is a constant.
    pub(super) fn search(&self, id: Id, key: &str, tag: Tag, in_any_case: bool) -> Option<&Entry> {
        let slot = self.slots.get(id as usize).filter(|slot| slot.kind == Kind::Map)?;
        let entry = self.entries.get(range(slot.content))?.iter().find(|entry| entry.tag.is_like(tag))?;
        if entry.tag == tag && key.len() <= Tag::WHOLE {
            Some(entry)
        } else {
            self.confirm(id, key, entry, in_any_case)
        }
    }

    /// The same, given the first entry that may be the one.
    #[inline(never)]
    fn confirm<'d>(&'d self, id: Id, key: &str, first: &'d Entry, in_any_case: bool) -> Option<&'d Entry> {
        if scan::is_same(self.text_of(first.key), key) { Some(first) } else { self.search_on(id, key, in_any_case) }
    }

    #[cold]
    fn search_on(&self, id: Id, key: &str, in_any_case: bool) -> Option<&Entry> {
        let (tag, text) = (Tag::of(key), |entry: &Entry| self.text_of(entry.key));
        let alike = self.entries_of(id).iter().filter(|it| it.tag.is_like(tag) && text(it).eq_ignore_ascii_case(key));
        let exact = alike.clone().find(|entry| text(entry) == key);
        exact.or_else(|| alike.filter(|_| in_any_case).max_by_key(|entry| text(entry)))
    }

    /// Reads one byte of each cache line that a map and its content fill. In a row they come several times as fast as
    /// lookups would fetch them.
    pub(super) fn prefetch(&self, map: Id) {
        const MOST_SLOTS: usize = 512;
        let (slot, Some(first)) = (&self.slots[map as usize], self.entries_of(map).first()) else { return };
        // Values are stored as they end, and a map has two for each entry.
        let slots = self.slots.get(first.key as usize..map as usize).filter(|it| it.len() < MOST_SLOTS);
        let (slots, end) = (slots.unwrap_or_default(), slot.content.1 as usize);
        let entries = &self.entries[end.saturating_sub(slots.len() / 2)..end];
        let text = self.file.text.as_bytes().get(range(slot.span)).filter(|_| !slots.is_empty()).unwrap_or_default();
        let read = slots.iter().step_by(3).fold(0, |read, it| read ^ it.span.0);
        let read = entries.iter().step_by(4).fold(read, |read, it| read ^ it.key);
        std::hint::black_box(text.iter().step_by(64).fold(read, |read, it| read ^ u32::from(*it)));
    }

    #[inline]
    pub(super) fn items_of(&self, list: Id) -> &[Id] {
        &self.items[range(self.slots[list as usize].content)]
    }

    #[inline]
    pub(super) fn entries_of(&self, map: Id) -> &[Entry] {
        &self.entries[range(self.slots[map as usize].content)]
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

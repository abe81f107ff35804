//! A parsed YAML file: how its values are stored and found.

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

pub(super) fn range((start, end): (u32, u32)) -> Range<usize> {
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

    /// The key and value of an entry of the map `id`. `check` asks this millions of times, so the key's [`mark`] is
    /// worked out by the caller, where it is a constant, and only a key with that mark is looked at.
    pub(super) fn search(&self, id: Id, key: &str, mark: u8, in_any_case: bool) -> Option<[Id; 2]> {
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

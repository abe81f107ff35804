//! Puts a [`Document`] together from what a parser meets, with go-yaml's meaning and jobgen's limits.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::document::{Entry, Id, Repeat, Slot, Tag};
use super::{Document, Fault, FaultKind, Kind, Style, dialect, scalar};
use crate::base::source::SourceFile;
use crate::base::{limits, scan};

pub fn syntax(offset: u32, message: impl Into<String>, help: &'static str) -> Fault {
    Fault { kind: FaultKind::Syntax, offset: offset as usize, message: message.into(), help }
}

fn past_limit(offset: u32, message: String) -> Fault {
    let help = "no real config comes near this limit; simplify or split the file";
    Fault { kind: FaultKind::Unreadable, offset: offset as usize, message, help }
}

#[cold]
fn too_many_values(offset: u32) -> Fault {
    past_limit(offset, format!("it holds more than jobgen's limit of {} values", limits::YAML_VALUES))
}

/// What a value amounts to with its aliases expanded.
#[derive(Clone, Copy, Default)]
struct Weight {
    values: usize,
    bytes: usize,
    depth: usize,
}

/// A list or map that has not ended yet.
struct Open {
    kind: Kind,
    style: Style,
    start: u32,
    anchor: usize,
    first_child: usize,
    weight: Weight,
}

pub struct Builder {
    pub document: Document,
    open: Vec<Open>,
    pending: Vec<Id>,
    anchors: FxHashMap<usize, (Id, Weight)>,
    aliased: Weight,
    last_end: u32,
}

impl Builder {
    pub fn new(file: Arc<SourceFile>) -> Self {
        // Room that is reserved and not used costs as much as any, so this is a close guess.
        let count = |mark: u8| scan::count_pairs(file.text.as_bytes(), |a, b| (a == mark) & (b <= b' '));
        let [entries, items] = [count(b':'), count(b'-')].map(|count| count.min(limits::YAML_VALUES / 3));
        let mut document = Document::empty(file, None);
        // The items of `[a, b]` are not counted.
        let items = items + items / 16 + 8;
        document.slots.reserve_exact(2 * entries + items);
        document.entries.reserve_exact(entries);
        document.items.reserve_exact(items);
        let (open, pending, anchors, aliased) = Default::default();
        Self { document, open, pending, anchors, aliased, last_end: 0 }
    }

    /// Text that stands in the file as it is, inside a list or map. It gets no weight, so the file may have no anchors.
    #[inline(always)]
    pub fn verbatim(&mut self, style: Style, span: (u32, u32), content: (u32, u32)) -> Result<(), Fault> {
        let id = self.document.slots.len();
        if id > limits::YAML_VALUES {
            return Err(too_many_values(span.0));
        }
        self.document.slots.push(Slot { is_verbatim: true, ..Slot::new(Kind::Text, style, span, content) });
        self.pending.push(id as Id);
        self.last_end = span.1;
        Ok(())
    }

    pub fn scalar(
        &mut self,
        text: &str,
        style: Style,
        tag: Option<&str>,
        span: (u32, u32),
        anchor: usize,
    ) -> Result<(), Fault> {
        let (kind, text) = match tag {
            None if style == Style::Plain => scalar::resolve(text),
            Some(wanted @ ("int" | "float" | "bool" | "null")) => match (wanted, scalar::resolve(text)) {
                ("int" | "float", found @ (Kind::Integer, _))
                | ("float", found @ (Kind::Float | Kind::NotFinite, _))
                | ("bool", found @ (Kind::Bool, _))
                | ("null", found @ (Kind::Null, _)) => found,
                _ => {
                    return Err(syntax(
                        span.0,
                        format!("`{text}` is not a `!!{wanted}`"),
                        "remove the tag, or correct the value",
                    ));
                }
            },
            _ => (Kind::Text, text.into()),
        };
        self.document.has_not_finite |= kind == Kind::NotFinite;
        let Document { file, texts, .. } = &mut self.document;
        let in_file = text.as_ptr().addr().checked_sub(file.text.as_ptr().addr()).filter(|at| *at < file.text.len());
        let start = in_file.unwrap_or_else(|| {
            texts.push_str(&text);
            texts.len() - text.len()
        }) as u32;
        self.last_end = self.last_end.max(span.1);
        let content = (start, start + text.len() as u32);
        let slot = Slot { is_verbatim: in_file.is_some(), ..Slot::new(kind, style, span, content) };
        self.add(slot, Weight { values: 1, bytes: text.len() + 8, depth: 0 }, anchor)
    }

    /// How many values the text spells out.
    fn written(&self) -> usize {
        self.document.slots.len() - self.document.aliases.len()
    }

    #[inline(always)]
    fn add(&mut self, slot: Slot, weight: Weight, anchor: usize) -> Result<(), Fault> {
        let id = self.document.slots.len();
        if self.written() > limits::YAML_VALUES {
            return Err(too_many_values(slot.span.0));
        }
        self.document.slots.push(slot);
        if anchor != 0 {
            self.anchors.insert(anchor, (id as Id, weight));
        }
        self.attach(id as Id, weight);
        Ok(())
    }

    #[inline(always)]
    fn attach(&mut self, id: Id, weight: Weight) {
        let Some(parent) = self.open.last_mut() else {
            self.document.root = id;
            return;
        };
        parent.weight.values += weight.values;
        parent.weight.bytes += weight.bytes;
        parent.weight.depth = parent.weight.depth.max(weight.depth + 1);
        self.pending.push(id);
    }

    pub fn in_flow(&self) -> bool {
        self.open.last().is_some_and(|open| open.style == Style::Flow)
    }

    #[inline]
    fn check_depth(&self, more: usize, offset: u32) -> Result<(), Fault> {
        if self.open.len() + more > limits::NESTING {
            return Err(past_limit(
                offset,
                format!("it nests deeper than jobgen's limit of {} levels", limits::NESTING),
            ));
        }
        Ok(())
    }

    #[inline]
    pub fn begin(&mut self, kind: Kind, style: Style, start: u32, anchor: usize) -> Result<(), Fault> {
        self.check_depth(1, start)?;
        self.last_end = self.last_end.max(start);
        let weight = Weight { values: 1, bytes: 8, depth: 1 };
        self.open.push(Open { kind, style, start, anchor, first_child: self.pending.len(), weight });
        Ok(())
    }

    pub fn alias(&mut self, anchor: usize, (start, end): (u32, u32)) -> Result<(), Fault> {
        let &(id, weight) = (self.anchors.get(&anchor)).ok_or_else(|| {
            syntax(start, "an anchor contains itself", "move the alias out of the value that it names")
        })?;
        self.check_depth(weight.depth, start)?;
        self.aliased.values += weight.values;
        self.aliased.bytes += weight.bytes;
        if dialect::aliases_are_excessive(self.aliased.values, self.aliased.values + self.written()) {
            return Err(syntax(
                start,
                "aliases expand to more than Prow's YAML reader allows",
                "write some of the values out, or split the file",
            ));
        }
        if self.aliased.bytes > limits::ALIAS_BYTES {
            return Err(past_limit(
                start,
                format!("its aliases expand past jobgen's limit of {}", limits::size(limits::ALIAS_BYTES)),
            ));
        }
        self.last_end = end;
        let id = bring_in(&mut self.document, id, (start, end));
        self.attach(id, weight);
        Ok(())
    }

    pub fn end(&mut self) -> Result<(), Fault> {
        let Some(open) = self.open.pop() else { return Ok(()) };
        let stored = |it: &Document| if open.kind == Kind::Map { it.entries.len() } else { it.items.len() } as u32;
        let first = stored(&self.document);
        if open.kind == Kind::Map {
            self.fill_map(open.first_child)?;
        } else {
            self.document.items.extend_from_slice(&self.pending[open.first_child..]);
        }
        self.pending.truncate(open.first_child);
        let content = (first, stored(&self.document));
        let span = (open.start, self.last_end);
        self.add(Slot::new(open.kind, open.style, span, content), open.weight, open.anchor)
    }

    /// go-yaml applies `<<` where it stands, and lets any later key replace an earlier one.
    fn fill_map(&mut self, first_child: usize) -> Result<(), Fault> {
        let document = &mut self.document;
        let mut map = MapUnderway { first: document.entries.len(), index: FxHashMap::default(), merged: Vec::new() };
        for &[key, value] in self.pending[first_child..].as_chunks().0 {
            let slot = document.slots[key as usize];
            if matches!(slot.kind, Kind::Null | Kind::List | Kind::Map) {
                let help = "give the entry a plain key; quote a value that starts with `{` or holds `: `";
                return Err(syntax(slot.span.0, "a key is empty, a list or a map", help));
            }
            let tag = Tag::of(document.text_of(key));
            if tag != Tag::of("<<") || slot.style != Style::Plain {
                map.insert(document, Entry { tag, key, value }, false);
                continue;
            }
            let is_list = document.slots[value as usize].kind == Kind::List;
            let sources = if is_list { document.items_of(value).to_vec() } else { vec![value] };
            for &source in sources.iter().rev() {
                if document.slots[source as usize].kind != Kind::Map {
                    return Err(syntax(
                        slot.span.0,
                        "`<<` can merge only maps",
                        "give `<<` an alias of a map, or a list of such aliases",
                    ));
                }
                let alias = document.alias_of(value).or(document.alias_of(source));
                for Entry { tag, key, value } in document.entries_of(source).to_vec() {
                    let [key, value] = [key, value].map(|id| alias.map_or(id, |it| bring_in(document, id, it)));
                    map.insert(document, Entry { tag, key, value }, true);
                }
            }
        }
        Ok(())
    }
}

/// Copies a slot for the alias that is written at `span`.
fn bring_in(document: &mut Document, id: Id, span: (u32, u32)) -> Id {
    let copy = document.slots.len() as Id;
    document.slots.push(Slot { is_aliased: true, ..document.slots[id as usize] });
    document.aliases.push((copy, span));
    copy
}

struct MapUnderway {
    first: usize,
    /// Positions by key, kept only once the map is too large to search.
    index: FxHashMap<String, usize>,
    /// Whether `<<` brought in each entry; those past its end were written.
    merged: Vec<bool>,
}

impl MapUnderway {
    const SEARCHED: usize = 32;

    #[inline(always)]
    fn insert(&mut self, document: &mut Document, entry: Entry, is_merged: bool) {
        let (entries, text) = (&document.entries[self.first..], |entry: &Entry| document.text_of(entry.key));
        let is_same = |other: &Entry| other.tag == entry.tag && text(other) == text(&entry);
        let next = entries.len();
        let position = match entries[..next.min(Self::SEARCHED)].iter().position(is_same) {
            Some(position) => position,
            None if next < Self::SEARCHED => next,
            None => *self.index.entry(text(&entry).to_owned()).or_insert(next),
        };
        if position == next {
            document.entries.push(entry);
        } else {
            let earlier = std::mem::replace(&mut document.entries[self.first + position], entry).key;
            let through_merge = is_merged || self.merged.get(position) == Some(&true);
            document.repeats.push(Repeat { key: entry.key, earlier, through_merge });
        }
        if is_merged || position < self.merged.len() {
            self.merged.resize(self.merged.len().max(position + 1), false);
            self.merged[position] = is_merged;
        }
    }
}

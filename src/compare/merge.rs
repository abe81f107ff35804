//! The three-way merge, of files' content, of values and of text.

use std::hash::Hash;
use std::ops::Range;

use super::{Content, Hints, Item, Position, item_names};
use crate::base::sequence::{self, Tag};
use crate::syntax::yaml::Value;

/// One thing as it was, and as two sides have changed it. Where they conflict, `ours` stands.
#[derive(Clone, Copy)]
pub struct Versions<T> {
    pub base: T,
    pub ours: T,
    pub theirs: T,
}

impl<T> Versions<T> {
    pub fn map<U>(self, change: impl Fn(T) -> U) -> Versions<U> {
        Versions { base: change(self.base), ours: change(self.ours), theirs: change(self.theirs) }
    }

    fn as_ref(&self) -> Versions<&T> {
        Versions { base: &self.base, ours: &self.ours, theirs: &self.theirs }
    }

    fn all(self, test: impl Fn(T) -> bool) -> bool {
        [self.base, self.ours, self.theirs].into_iter().all(test)
    }
}

/// What becomes of one item.
pub struct Merged<'c> {
    pub versions: Versions<Option<&'c Item>>,
    /// `None` if it goes.
    pub item: Option<Item>,
    /// The keys that both sides changed; an empty one stands for the whole item.
    pub conflicts: Vec<String>,
}

impl<'c> Versions<&'c Content> {
    /// Our items in their order, and then those that only they have. `hints` tell of their renames.
    pub fn merged(self, hints: &Hints) -> Vec<Merged<'c>> {
        let Self { base, ours, theirs } = self;
        let [ours_in_base, theirs_in_base] = [ours, theirs].map(|side| side.partners_in(base, hints));
        let (mut of_base, mut of_ours) = (vec![None; base.items.len()], vec![None; ours.items.len()]);
        for (partners, found) in [(&theirs_in_base, &mut of_base), (&theirs.partners_in(ours, hints), &mut of_ours)] {
            partners.iter().enumerate().for_each(|(index, at)| at.iter().for_each(|at| found[*at] = Some(index)));
        }
        let mut left: Vec<Option<&Item>> = theirs.items.iter().map(Some).collect();
        let mut all = Vec::new();
        for ((item, was), direct) in ours.items.iter().zip(ours_in_base).zip(of_ours) {
            // Both sides may have added it.
            let other = was.and_then(|at| of_base[at]).or(direct.filter(|at| theirs_in_base[*at].is_none()));
            let theirs = other.and_then(|at| left[at].take());
            all.push(Versions { base: was.map(|at| &base.items[at]), ours: Some(item), theirs });
        }
        for (theirs, was) in left.into_iter().zip(theirs_in_base) {
            all.push(Versions { base: was.map(|at| &base.items[at]), ours: None, theirs });
        }
        all.into_iter().filter_map(Versions::merged_item).collect()
    }
}

impl<'c> Versions<Option<&'c Item>> {
    fn merged_item(self) -> Option<Merged<'c>> {
        let (item, absent, mut conflicts) = (self.ours.or(self.theirs)?, Value::default(), Vec::new());
        let value = self.map(|it| it.map_or(&absent, |it| &it.value)).merged(item.part.position(), &mut conflicts);
        let item = (!value.is_null()).then(|| Item { part: item.part, value, at: item.at.clone() });
        Some(Merged { versions: self, item, conflicts })
    }
}

impl Versions<&Value> {
    /// Adds to `conflicts` the keys that both sides changed.
    pub fn merged(self, position: Position, conflicts: &mut Vec<String>) -> Value {
        let Self { base, ours, theirs } = self;
        if position.is_same(base, theirs) || position.is_same(ours, theirs) {
            return ours.clone();
        } else if position.is_same(base, ours) {
            return theirs.clone();
        }
        let merged = if ours.is_map() && theirs.is_map() {
            let keys = ours.keys().chain(theirs.keys().filter(|key| ours.get(key).is_null()));
            let entries = keys.map(|key| (key, self.map(|map| map.get(key)).merged(position.under(key), conflicts)));
            Some(Value::map(entries.filter(|(_, value)| !value.is_null())))
        } else if ours.is_list() && theirs.is_list() {
            self.map(Value::items).merged_items(position, conflicts).map(Value::list)
        } else if self.all(|text| text.text().contains('\n')) {
            self.map(Value::text).merged().map(Value::from)
        } else {
            None
        };
        merged.unwrap_or_else(|| {
            conflicts.push(position.key.to_owned());
            ours.clone()
        })
    }
}

impl Versions<&[Value]> {
    fn merged_items(self, list: Position, conflicts: &mut Vec<String>) -> Option<Vec<Value>> {
        let names = self.map(|items| item_names(list.key, items));
        let names = match names {
            Versions { base: Some(base), ours: Some(ours), theirs: Some(theirs) } => Versions { base, ours, theirs },
            // Containers go by their position.
            _ if self.all(|items| items.len() == self.base.len() && items.iter().all(Value::is_map)) => {
                self.map(|items| Vec::from_iter((0..items.len()).map(|index| index.to_string())))
            }
            _ => return self.merged_sequence(),
        };
        let keeps_order = |side: &[String]| {
            side.iter()
                .filter(|name| names.base.contains(name))
                .eq(names.base.iter().filter(|name| side.contains(name)))
        };
        let [first, second] = match keeps_order(&names.ours) && !keeps_order(&names.theirs) {
            true => [&names.theirs, &names.ours],
            false => [&names.ours, &names.theirs],
        };
        let absent = Value::default();
        let item = |name: &String| {
            let at = names.as_ref().map(|names| names.iter().position(|it| it == name));
            let [base, ours, theirs] = [(at.base, self.base), (at.ours, self.ours), (at.theirs, self.theirs)]
                .map(|(at, items)| at.map_or(&absent, |at| &items[at]));
            Versions { base, ours, theirs }.merged(list.item(), conflicts)
        };
        let order = first.iter().chain(second.iter().filter(|name| !first.contains(name)));
        Some(order.map(item).filter(|item| !item.is_null()).collect())
    }
}

impl<T: Clone + Eq + Hash> Versions<&[T]> {
    /// `None` if both sides changed one stretch.
    fn merged_sequence(self) -> Option<Vec<T>> {
        let mut changes: Vec<(Range<usize>, &[T])> = Vec::new();
        for side in [self.ours, self.theirs] {
            for step in sequence::steps(self.base, side).iter().filter(|step| step.tag() != Tag::Equal) {
                let (old, new) = (step.old_range(), &side[step.new_range()]);
                // One side may make only a part of the other's change.
                match old.len() == new.len() {
                    true => changes.extend(old.map(|at| at..at + 1).zip(new.chunks(1))),
                    false => changes.push((old, new)),
                }
            }
        }
        changes.sort_by_key(|(range, _)| (range.start, range.end));
        changes.dedup();
        let is_apart = |pair: &[(Range<usize>, &[T])]| pair[0].0.end <= pair[1].0.start && pair[0].0 != pair[1].0;
        changes.windows(2).all(is_apart).then(|| {
            let (mut merged, mut done) = (Vec::new(), 0);
            for (range, new) in &changes {
                merged.extend(self.base[done..range.start].iter().chain(*new).cloned());
                done = range.end;
            }
            [&merged, &self.base[done..]].concat()
        })
    }
}

impl Versions<&str> {
    /// Line by line, as git merges. `None` if they conflict.
    pub fn merged(self) -> Option<String> {
        let lines = self.map(|text| Vec::from_iter(text.split_inclusive('\n')));
        lines.as_ref().map(Vec::as_slice).merged_sequence().map(|lines| lines.concat())
    }
}

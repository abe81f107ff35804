//! Finds both ends of a conflict.

use std::collections::hash_map::Entry;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::base::limits;
use crate::model::prow::Job;
use crate::syntax::yaml::Node;

/// So few items are quicker to compare in pairs than to hash.
const FEW: usize = 16;

/// Each item whose key came before, as (first, repeat).
pub fn repeats<T: Copy, K: Hash + Eq>(items: impl IntoIterator<Item = T>, key: impl Fn(T) -> K) -> Vec<(T, T)> {
    let mut items = items.into_iter().peekable();
    let (Some(first), Some(_)) = (items.next(), items.peek()) else { return Vec::new() };
    let mut all = Vec::with_capacity(items.size_hint().0.max(FEW) + 1);
    all.push((key(first), first));
    items.for_each(|item| all.push((key(item), item)));
    if all.len() <= FEW {
        let first_with = |at: usize| all[..at].iter().find(|(key, _)| *key == all[at].0);
        return (1..all.len()).filter_map(|at| Some((first_with(at)?.1, all[at].1))).collect();
    }
    let mut seen = FxHashMap::with_capacity_and_hasher(all.len(), Default::default());
    let repeat = |(key, item)| match seen.entry(key) {
        Entry::Occupied(first) => Some((*first.get(), item)),
        Entry::Vacant(place) => {
            place.insert(item);
            None
        }
    };
    all.into_iter().filter_map(repeat).collect()
}

/// The `name` of each item that repeats one, as (first, repeat).
pub fn repeated_names<'a>(items: impl Iterator<Item = Node<'a>>) -> Vec<(Node<'a>, Node<'a>)> {
    repeats(items.map(|item| item.get("name")), Node::text)
}

/// Each job that clashes with an earlier one of its set, as (earlier, later). Jobs past the limit,
/// which `prow/duplicate-context` or `prow/duplicate-job` reports, are left out.
pub fn clashes<'j, 'a>(
    sets: Vec<Vec<&'j Job<'a>>>,
    clash: impl Fn(&Job<'a>, &Job<'a>) -> bool,
) -> Vec<(&'j Job<'a>, &'j Job<'a>)> {
    let mut found = Vec::new();
    for set in sets {
        for (index, later) in set.iter().take(limits::VARIANTS).enumerate() {
            found.extend(set[..index].iter().find(|earlier| clash(earlier, later)).map(|earlier| (*earlier, *later)));
        }
    }
    found
}

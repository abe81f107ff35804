//! How one sequence becomes another, and sequences in groups.

use std::hash::Hash;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use similar::algorithms::{Capture, Compact, Replace, myers};
use similar::udiff::UnifiedHunkHeader;
pub use similar::{DiffOp as Step, DiffTag as Tag};

pub fn steps<T: Hash + Eq>(old: &[T], new: &[T]) -> Vec<Step> {
    steps_until(old, new, None)
}

/// Past the deadline the steps are still right, but no longer the fewest.
pub fn steps_until<T: Hash + Eq>(old: &[T], new: &[T], deadline: Option<Instant>) -> Vec<Step> {
    // `similar`'s shorthands compile all of its algorithms for each type of item, which adds 600 kB to the binary.
    let mut numbers = FxHashMap::default();
    let number = |item| {
        let next = numbers.len();
        *numbers.entry(item).or_insert(next)
    };
    let all: Vec<usize> = old.iter().chain(new).map(number).collect();
    let (old, new) = all.split_at(old.len());
    let mut capture = Compact::new(Replace::new(Capture::new()), old, new);
    let Ok(()) = myers::diff_deadline(&mut capture, old, 0..old.len(), new, 0..new.len(), deadline);
    capture.into_inner().into_inner().into_ops()
}

/// The hunks of a unified diff.
pub fn unified(old: &str, new: &str, context: usize) -> String {
    let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let steps = steps_until(&old, &new, Some(Instant::now() + Duration::from_millis(500)));
    let mut text = String::new();
    for hunk in similar::group_diff_ops(steps, context) {
        text += &format!("{}\n", UnifiedHunkHeader::new(&hunk));
        for line in hunk.iter().flat_map(|step| step.iter_changes(&old, &new)) {
            let end = if line.value().ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
            text += &format!("{}{}{end}", line.tag(), line.value());
        }
    }
    text
}

/// The values under each key, in their order.
pub fn grouped<K: Hash + Eq, V>(pairs: impl IntoIterator<Item = (K, V)>) -> FxHashMap<K, Vec<V>> {
    let mut groups = FxHashMap::<K, Vec<V>>::default();
    pairs.into_iter().for_each(|(key, value)| groups.entry(key).or_default().push(value));
    groups
}

/// The same, in order of first appearance.
pub fn gather<K: Hash + Eq, V>(pairs: impl IntoIterator<Item = (K, V)>) -> Vec<(K, Vec<V>)> {
    let mut groups = FxHashMap::<K, (usize, Vec<V>)>::default();
    for (position, (key, value)) in pairs.into_iter().enumerate() {
        groups.entry(key).or_insert_with(|| (position, Vec::new())).1.push(value);
    }
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_by_key(|(_, (position, _))| *position);
    groups.into_iter().map(|(key, (_, values))| (key, values)).collect()
}

/// The items that share a key, in that order too.
pub fn sets_by<T, K: Hash + Eq>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<Vec<T>> {
    gather(items.into_iter().map(|item| (key(&item), item))).into_iter().map(|(_, set)| set).collect()
}

//! Finds the few of many patterns that could match a text, so that each is not tried on each.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Prefilter {
    /// Patterns by the rarest piece that they need. Those that need none stand under the empty one.
    by_piece: FxHashMap<Vec<u8>, Vec<usize>>,
    lengths: BTreeSet<usize>,
}

impl Prefilter {
    /// Takes each way in which a pattern can match: its number, and pieces that the text must then hold.
    pub fn new<P: AsRef<[u8]>>(ways: impl Iterator<Item = (usize, Vec<P>)>) -> Self {
        let ways: Vec<_> = ways.collect();
        let (mut prefilter, mut uses) = (Self::default(), FxHashMap::<&[u8], usize>::default());
        ways.iter().flat_map(|(_, pieces)| pieces).for_each(|piece| *uses.entry(piece.as_ref()).or_default() += 1);
        for (pattern, pieces) in &ways {
            let pieces = pieces.iter().map(P::as_ref).filter(|piece| !piece.is_empty());
            let rarest = pieces.min_by_key(|piece| (uses[piece], std::cmp::Reverse(piece.len()))).unwrap_or_default();
            prefilter.lengths.insert(rarest.len().max(1));
            prefilter.by_piece.entry(rarest.to_owned()).or_default().push(*pattern);
        }
        prefilter
    }

    pub fn candidates(&self, text: &str) -> BTreeSet<usize> {
        let pieces = self.lengths.iter().flat_map(|&length| text.as_bytes().windows(length)).chain([&[][..]]);
        pieces.filter_map(|piece| self.by_piece.get(piece)).flatten().copied().collect()
    }
}

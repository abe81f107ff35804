//! What rules count in all jobs before they judge any. The counts hold no job, so an editor keeps those of the files
//! that are not open.

use std::sync::{LazyLock, OnceLock};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::base::finding::RuleName;
use crate::base::scan;
use crate::model::prow::Job;

/// How many jobs a thread takes at a time.
const BATCH: usize = 32;

/// How often a word was met, and how often each word after it.
#[derive(Default)]
pub struct Tally {
    pub count: usize,
    parts: Vec<(Box<str>, Tally)>,
    /// Where each word stands, once they are too many to search.
    index: FxHashMap<Box<str>, usize>,
    /// These two are for a tally that the job being judged has counted in, so [`Self::remove`] resets them.
    is_odd: OnceLock<bool>,
    by_count: OnceLock<Box<[usize]>>,
}

impl Tally {
    const SEARCHED: usize = 8;

    pub fn none() -> &'static Self {
        static NONE: LazyLock<Tally> = LazyLock::new(Tally::default);
        &NONE
    }

    /// Counts a word, and returns the tally of what follows it.
    pub fn add(&mut self, word: &str) -> &mut Self {
        let part = self.part(word);
        part.count += 1;
        part
    }

    pub fn of(&self, word: &str) -> &Self {
        self.place_of(word).map_or(Self::none(), |at| &self.parts[at].1)
    }

    /// In no order.
    pub fn parts(&self) -> impl ExactSizeIterator<Item = (&str, &Self)> + Clone {
        self.parts.iter().map(|(word, part)| (&**word, part))
    }

    /// The words that were met at least so often.
    pub fn common(&self, least: usize) -> impl Iterator<Item = &str> + Clone {
        let sorted = self.by_count.get_or_init(|| {
            let mut all = Box::from_iter(0..self.parts.len());
            all.sort_by_cached_key(|at| std::cmp::Reverse(self.parts[*at].1.count));
            all
        });
        sorted.iter().map(|at| &self.parts[*at]).take_while(move |(_, it)| it.count >= least).map(|(word, _)| &**word)
    }

    /// Judges a word only once, however many jobs have it.
    pub fn is_odd(&self, judge: impl FnOnce() -> bool) -> bool {
        if self.count == 0 { judge() } else { *self.is_odd.get_or_init(judge) }
    }

    #[inline]
    fn place_of(&self, word: &str) -> Option<usize> {
        match self.parts.len() {
            ..=Self::SEARCHED => self.parts.iter().position(|(own, _)| scan::is_same(own, word)),
            _ => self.index.get(word).copied(),
        }
    }

    #[inline]
    fn part(&mut self, word: &str) -> &mut Self {
        let at = self.place_of(word).unwrap_or_else(|| self.push(word));
        &mut self.parts[at].1
    }

    fn push(&mut self, word: &str) -> usize {
        self.parts.reserve_exact(usize::from(self.parts.is_empty()));
        self.parts.push((word.into(), Self::default()));
        if self.parts.len() > Self::SEARCHED {
            let unindexed = self.parts.iter().enumerate().skip(self.index.len());
            self.index.extend(unindexed.map(|(at, (word, _))| (word.clone(), at)));
        }
        self.parts.len() - 1
    }

    fn merge(&mut self, other: &Self) {
        self.count += other.count;
        other.parts().for_each(|(word, more)| self.part(word).merge(more));
    }

    /// Undoes the last merge, whose new words are the last ones.
    fn remove(&mut self, other: &Self) {
        (self.count, self.is_odd, self.by_count) = (self.count - other.count, OnceLock::new(), OnceLock::new());
        other.parts().for_each(|(word, more)| self.part(word).remove(more));
        while let Some((word, _)) = self.parts.pop_if(|(_, part)| part.count == 0) {
            self.index.remove(&word);
        }
    }
}

/// Adds to a rule's tally what it needs to know of one job.
pub type Count = fn(&Job, &mut Tally);

/// A tally for each rule that counts.
#[derive(Default)]
pub struct Census(Vec<(RuleName, Count, Tally)>);

impl Census {
    /// Every rule sees a job in turn, while its text is in the processor's cache.
    pub fn new(rules: &[(RuleName, Count)], jobs: &[&Job]) -> Self {
        let empty = || Self(rules.iter().map(|&(rule, count)| (rule, count, Tally::default())).collect());
        let count_in = |mut census: Self, jobs: &[&Job]| {
            for job in jobs {
                job.node.prefetch();
                census.0.iter_mut().for_each(|(_, count, tally)| count(job, tally));
            }
            census
        };
        let merged = |mut census: Self, other: Self| {
            census.pair(&other, Tally::merge);
            rayon::spawn(move || drop(other));
            census
        };
        match jobs.len() {
            _ if rules.is_empty() => empty(),
            ..256 => count_in(empty(), jobs),
            // A bridge gives each thread one census, so there are few to merge.
            _ => jobs.chunks(BATCH).par_bridge().fold(empty, count_in).reduce_with(merged).unwrap_or_default(),
        }
    }

    /// Lends this census with another's counts in it.
    pub fn with<T>(&mut self, other: &Self, judge: impl FnOnce(&Self) -> T) -> T {
        self.pair(other, Tally::merge);
        let verdict = judge(self);
        self.pair(other, Tally::remove);
        verdict
    }

    fn pair(&mut self, other: &Self, join: fn(&mut Tally, &Tally)) {
        self.0.iter_mut().for_each(|(rule, _, tally)| join(tally, other.of(*rule)));
    }

    pub fn of(&self, rule: RuleName) -> &Tally {
        self.0.iter().find(|(name, ..)| *name == rule).map_or(Tally::none(), |(.., tally)| tally)
    }
}

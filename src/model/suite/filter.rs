//! Ginkgo's choice of tests. Many jobs share a filter, or parts of one, so each is worked out once.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use crate::base::memo::Memo;
use crate::syntax::grammar::go_regex::{GoRegex, alternatives};
use crate::syntax::grammar::label_filter::LabelFilter;

/// Tests by their places in a suite.
pub type TestSet = FixedBitSet;

/// Tags that say why a test is set apart, the most telling first.
const GROUPS: [&str; 6] = ["Feature", "FeatureGate", "Flaky", "Disruptive", "Serial", "Slow"];
/// It goes with a feature gate, and names no feature.
pub(super) const OFF_BY_DEFAULT: &str = "Feature:OffByDefault";

pub struct Test {
    /// Ginkgo's full text.
    pub name: String,
    pub labels: Vec<String>,
}

impl Test {
    /// The one label that it is listed under.
    pub fn group(&self) -> &str {
        let labels = || self.labels.iter().filter(|label| *label != OFF_BY_DEFAULT);
        let telling = GROUPS.iter().find_map(|key| labels().find(|label| label.split(':').next() == Some(key)));
        telling.or(self.labels.first()).map_or("untagged", String::as_str)
    }
}

/// As Ginkgo receives it. An empty part rules out nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TestFilter {
    pub focus: String,
    pub skip: String,
    pub labels: String,
}

pub struct Suite {
    pub description: String,
    /// By name, and without the pending ones, which no filter selects.
    pub tests: Vec<Test>,
    /// What a focus or skip is matched against.
    texts: Vec<String>,
    /// The tests that have the same labels.
    alike: Vec<Vec<usize>>,
    by_pattern: Memo<Option<Arc<TestSet>>>,
    by_filter: Memo<Option<Arc<TestSet>>>,
}

impl Suite {
    pub(super) fn new(description: String, mut tests: Vec<Test>) -> Self {
        tests.sort_by(|a, b| a.name.cmp(&b.name));
        let mut alike = FxHashMap::<_, Vec<_>>::default();
        tests.iter().enumerate().for_each(|(at, test)| alike.entry(&test.labels).or_default().push(at));
        Self {
            texts: tests.iter().map(|test| format!("{description} {}", test.name)).collect(),
            alike: alike.into_values().collect(),
            description,
            tests,
            by_pattern: Memo::default(),
            by_filter: Memo::default(),
        }
    }

    pub fn none(&self) -> TestSet {
        TestSet::with_capacity(self.tests.len())
    }

    /// The tests at the places that `is_wanted` accepts.
    pub fn those(&self, is_wanted: impl Fn(usize) -> bool) -> TestSet {
        let mut set = self.none();
        set.extend((0..self.tests.len()).filter(|at| is_wanted(*at)));
        set
    }

    /// `None` if Ginkgo refuses the filter.
    pub fn select(&self, filter: &TestFilter) -> Option<Arc<TestSet>> {
        self.by_filter.get(&format!("{filter:?}"), || {
            let (labels, mut set) = (LabelFilter::parse(&filter.labels).ok()?, self.none());
            let accepted = self.alike.iter().filter(|tests| labels.accepts(&self.tests[tests[0]].labels));
            set.extend(accepted.flatten().copied());
            if !filter.focus.is_empty() {
                set.intersect_with(&*self.matching(&filter.focus)?);
            }
            if !filter.skip.is_empty() {
                set.difference_with(&*self.matching(&filter.skip)?);
            }
            Some(Arc::new(set))
        })
    }

    /// `None` if Go refuses the pattern.
    pub fn matching(&self, pattern: &str) -> Option<Arc<TestSet>> {
        self.by_pattern.get(pattern, || {
            let (regex, parts) = (GoRegex::new(pattern).ok()?, alternatives(pattern));
            // Flags and quoting reach across a bar.
            let are_apart = parts.len() > 1 && !pattern.contains("(?") && !pattern.contains(r"\Q");
            let by_parts = || {
                parts.iter().try_fold(self.none(), |mut set, part| {
                    set.union_with(&*self.matching(part)?);
                    Some(set)
                })
            };
            let whole = || self.those(|at| regex.is_match(&self.texts[at]));
            Some(Arc::new(are_apart.then(by_parts).flatten().unwrap_or_else(whole)))
        })
    }
}

//! Whether a green run tested anything, from as little of its JUnit files as will tell, and what failed in a red one.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Mutex, PoisonError};

use anyhow::Result;

use super::store::{Depth, Object, Store};
use crate::base::limits::HTTP_REPLY_BYTES;
use crate::syntax::junit::{self, Case};

/// kubetest lists its own steps here, and they pass whether or not a test ran.
const RUNNER_STEPS: &str = "junit_runner.xml";
const HEAD_BYTES: usize = 8 << 10;
/// Ginkgo's totals include the set-up and tear-down of each process. A larger total must hold tests.
const MOST_SET_UP: u64 = 250;

/// What JUnit files hold. Of several, the last one here speaks for the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Holds {
    NoJunit,
    /// As a clean linter writes, or a suite that found nothing to run.
    NoCases,
    /// Skipped cases and set-up.
    IdleCases,
    /// As a linter writes for its findings.
    FailedCases,
    Tests,
}

/// What the head of a file says of its cases.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Totals {
    listed: u64,
    run: u64,
}

/// Reads the JUnit files of one job.
pub struct Junit<'a> {
    store: &'a dyn Store,
    /// Files of one name and the same totals hold the same, so only one of them is read past its head.
    known: Mutex<HashMap<(String, Totals), Holds>>,
}

impl<'a> Junit<'a> {
    pub fn new(store: &'a dyn Store) -> Self {
        Self { store, known: Mutex::default() }
    }

    pub fn of_run(&self, run: &Object) -> Result<Holds> {
        let mut holds = Holds::NoJunit;
        for name in self.files(run)? {
            holds = holds.max(self.of_file(&run.join(&name), name)?);
            if holds >= Holds::FailedCases {
                break;
            }
        }
        Ok(holds)
    }

    /// How many tests a run ran, from the whole of its files. `None` without JUnit, or if one is too large.
    pub fn count(&self, run: &Object) -> Result<Option<u64>> {
        let mut count = None;
        for name in self.files(run)? {
            let (xml, is_whole) = self.head(&run.join(&name), HTTP_REPLY_BYTES)?;
            if !is_whole {
                return Ok(None);
            }
            let (holds, tests) = survey(&xml, true);
            if holds != Holds::NoJunit {
                count = Some(tests.saturating_add(count.unwrap_or(0)));
            }
        }
        Ok(count)
    }

    /// The names of the tests that failed in a run.
    pub fn failures(&self, run: &Object) -> Result<Vec<String>> {
        let mut names = BTreeSet::new();
        for file in self.files(run)? {
            let suites = junit::Junit::read(&self.head(&run.join(&file), HTTP_REPLY_BYTES)?.0).suites;
            let failed = suites.into_iter().flat_map(|suite| suite.cases).filter(|case| case.has_failed);
            names.extend(failed.map(|case| case.name.trim_start_matches("[It] ").to_owned()));
        }
        Ok(Vec::from_iter(names))
    }

    pub fn files(&self, run: &Object) -> Result<Vec<String>> {
        let listed = self.store.list(&run.join("artifacts"), Depth::Matching("**/junit*.xml"))?;
        let is_junit = |file: &str| file.starts_with("junit") && file.ends_with(".xml") && file != RUNNER_STEPS;
        let found = listed.iter().filter(|listed| listed.name.rsplit('/').next().is_some_and(is_junit));
        Ok(found.map(|listed| format!("artifacts/{}", listed.name)).collect())
    }

    /// The start of a file, and whether that is all of it.
    pub fn head(&self, file: &Object, most: usize) -> Result<(String, bool)> {
        let bytes = self.store.read(file, most)?.unwrap_or_default();
        Ok((String::from_utf8_lossy(&bytes).into_owned(), bytes.len() < most))
    }

    fn of_file(&self, file: &Object, name: String) -> Result<Holds> {
        let (xml, is_whole) = self.head(file, HEAD_BYTES)?;
        match (survey(&xml, is_whole).0, totals(&xml)) {
            (holds, _) if is_whole || holds >= Holds::FailedCases => Ok(holds),
            (_, None) => self.read_on(file),
            (_, Some(totals)) if totals.run > MOST_SET_UP => Ok(Holds::Tests),
            (_, Some(totals)) => {
                // Held while reading, so that the other runs wait for the answer.
                let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
                let key = (name, totals);
                let holds = known.get(&key).map_or_else(|| self.read_on(file), |holds| Ok(*holds))?;
                known.insert(key, holds);
                Ok(holds)
            }
        }
    }

    /// Always from the first byte, as an object that is stored with gzip cannot be entered elsewhere.
    fn read_on(&self, file: &Object) -> Result<Holds> {
        for most in [HEAD_BYTES << 4, HEAD_BYTES << 7, HTTP_REPLY_BYTES] {
            let (xml, is_whole) = self.head(file, most)?;
            let (holds, _) = survey(&xml, is_whole);
            if is_whole || holds >= Holds::FailedCases {
                return Ok(holds);
            }
        }
        Ok(Holds::Tests)
    }
}

/// What a text holds, and how many tests. Of a head, a case that is cut off is left out.
fn survey(xml: &str, is_whole: bool) -> (Holds, u64) {
    let file = junit::Junit::read(xml);
    if !file.is_junit() {
        return (Holds::NoJunit, 0);
    }
    let kinds: Vec<Holds> = file.suites.iter().flat_map(|suite| &suite.cases).map(kind).collect();
    if is_whole && kinds.is_empty() {
        // The root repeats what its suites say.
        let root = file.totals.filter(|_| file.suites.is_empty());
        let suites = || file.suites.iter().map(|suite| suite.totals).chain(root).map(Totals::of);
        let sum = |of: fn(Totals) -> u64| suites().map(of).fold(0, u64::saturating_add);
        return match (sum(|totals| totals.listed), sum(|totals| totals.run)) {
            (0, _) => (Holds::NoCases, 0),
            (_, 0) => (Holds::IdleCases, 0),
            (_, run) => (Holds::Tests, run),
        };
    }
    let tests = kinds.iter().filter(|kind| **kind >= Holds::FailedCases).count();
    (kinds.into_iter().max().unwrap_or(Holds::NoCases), tests as u64)
}

fn kind(case: &Case) -> Holds {
    // Ginkgo reports its suite's set-up and tear-down as test cases.
    let node = case.name.trim_start_matches('[').split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
    let is_set_up = ["BeforeSuite", "AfterSuite", "DeferCleanup"].iter().any(|word| node.contains(word));
    match &*case.status {
        "skipped" | "pending" | "notrun" => Holds::IdleCases,
        _ if case.is_skipped || is_set_up => Holds::IdleCases,
        _ if case.has_failed => Holds::FailedCases,
        _ => Holds::Tests,
    }
}

/// The totals of the whole file, if its head gives them and says how many cases were skipped.
fn totals(xml: &str) -> Option<Totals> {
    let junit::Junit { totals: root, suites, .. } = junit::Junit::read(xml);
    // A suite that holds all the cases knows more of them than the root does.
    let is_all = |suite: &junit::Totals| {
        root.is_none_or(|root| root.tests.map_or(suites.len() == 1, |all| suite.tests == Some(all)))
    };
    let claimed = suites.first().map(|suite| suite.totals).filter(is_all).or(root)?;
    claimed.skipped.or(claimed.disabled)?;
    Some(Totals::of(claimed)).filter(|totals| totals.listed > 0)
}

impl Totals {
    fn of(claimed: junit::Totals) -> Self {
        let [listed, skipped, disabled] =
            [claimed.tests, claimed.skipped, claimed.disabled].map(Option::unwrap_or_default);
        Self { listed, run: listed.saturating_sub(skipped).saturating_sub(disabled) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn skipped_cases_and_suite_set_up_are_no_tests() {
        let suite =
            |cases: &str| survey(&format!("<testsuites><testsuite tests=\"0\">{cases}</testsuite></testsuites>"), true);
        let idle = r#"<testcase name="[SynchronizedBeforeSuite]"/><testcase name="a"><skipped/></testcase>"#;
        assert_eq!(suite(""), (Holds::NoCases, 0));
        assert_eq!(suite(idle), (Holds::IdleCases, 0));
        assert_eq!(suite(&format!("{idle}<testcase name=\"b\"/>")), (Holds::Tests, 1));
        assert_eq!(survey(r#"<testsuites tests="3"><testsuite tests="3" skipped="2"/>"#, true), (Holds::Tests, 1));
        assert_eq!(survey("not xml", true), (Holds::NoJunit, 0));
    }

    #[test]
    fn a_head_proves_nothing_by_a_cut_case_or_by_totals_that_ignore_skips() {
        assert_eq!(survey(r#"<testsuite><testcase name="a"><skip"#, false).0, Holds::NoCases);
        assert_eq!(totals(r#"<testsuites tests="900"><testsuite tests="3" skipped="0">"#), None);
        let whole = Some(Totals { listed: 900, run: 7 });
        assert_eq!(totals(r#"<testsuites tests="900"><testsuite tests="900" disabled="3" skipped="890">"#), whole);
        assert_eq!(totals(r#"<testsuites tests="900" disabled="893"><testsuite tests="3" skipped="3">"#), whole);
    }
}

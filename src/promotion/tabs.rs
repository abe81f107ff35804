//! Tabs on the release boards that show no job of the tree, such as those that read another bucket.
//! They climb the same ladder, and are known by where their results lie.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::civil::Date;
use rustc_hash::FxHashMap;

use super::Clock;
use super::history::Since;
use crate::base::source::paths;
use crate::model::testgrid::Written;
use crate::settings::{Ladder, Settings, Stage};
use crate::syntax::yaml::{Document, Node};
use crate::tree::{Commit, Comparison, View};

pub struct TabMove<'a> {
    /// The tab's `test_group_name`, and that group's `gcs_prefix`.
    pub group: Node<'a>,
    pub source: Node<'a>,
    pub ladder: &'a Ladder,
    /// `None` if no test group read these results before.
    pub from: Option<Stage>,
    pub clock: Clock,
    pub to: Stage,
    pub on: Date,
}

impl<'a> TabMove<'a> {
    pub fn all(change: &'a Comparison<'a>, settings: &'a Settings, on: Date) -> Vec<Self> {
        if change.has_same_boards() {
            return Vec::new();
        }
        let (ladder, tip) = (&settings.tree.ladder, change.onward.map_or(change.old, |onward| onward.new));
        let [before, at_tip, now] = [change.old, tip, change.new].map(|view| shown(&view.tree.testgrid, ladder));
        let climb = |(results, (to, source, group)): (&str, Shown<'a>)| {
            let stage = |shown: &BTreeMap<&str, Shown>| shown.get(results).map(|it| it.0);
            let (group, from) = (group?, stage(&at_tip));
            if !to.is_up_from(stage(&before))
                || !to.is_up_from(from)
                || shows_own_job(source, group.text(), change.new, settings)
            {
                return None;
            }
            let horizon = from.filter(|from| from.next() == Some(to)).map(|from| ladder.served_from(from, on));
            let merged = tip
                .snapshot
                .state
                .commit
                .as_ref()
                .zip(horizon)
                .map(|(commit, horizon)| since(results, tip, commit, ladder, horizon));
            Some(Self { group, source, ladder, from, clock: Clock { merged, ..Clock::default() }, to, on })
        };
        now.into_iter().filter_map(climb).collect()
    }
}

/// A stage, the `gcs_prefix` that has it, and the tab that gives it.
type Shown<'a> = (Stage, Node<'a>, Option<Node<'a>>);

/// By the place of their results, the test groups that are written out.
fn shown<'a>(written: &Written<'a>, ladder: &Ladder) -> BTreeMap<&'a str, Shown<'a>> {
    let mut shown = BTreeMap::<_, Shown>::new();
    for group in &written.test_groups {
        let tabs = written.tabs_of(group.get("name").text()).iter();
        let highest = tabs
            .map(|tab| (ladder.stage_on([tab.board].into_iter()), tab.node.get("test_group_name")))
            .max_by_key(|it| it.0);
        let found = (highest.map_or(Stage::Unlisted, |it| it.0), group.get("gcs_prefix"), highest.map(|it| it.1));
        let known = shown.entry(found.1.text().trim_end_matches('/')).or_insert(found);
        if found.0 > known.0 {
            *known = found;
        }
    }
    shown
}

/// Such a tab is that job's, and is judged with it.
fn shows_own_job(source: Node, name: &str, view: &View, settings: &Settings) -> bool {
    let policy = &settings.tree.policy;
    let Some(place) = source.text().trim_start_matches("gs://").trim_end_matches('/').strip_suffix(name) else {
        return false;
    };
    view.jobs().iter().filter(|job| job.name == name).any(|job| {
        let bucket = job.decoration.get(&["gcs_configuration", "bucket"]).text().trim_start_matches("gs://");
        place.split('/').next() == Some(bucket)
            || policy.log_prefixes.iter().chain(&policy.presubmit_log_prefixes).any(|own| own == place)
    })
}

/// Since when these results have had the stage that they have at `commit`.
fn since(results: &str, view: &View, commit: &Commit, ladder: &Ladder, horizon: Date) -> Since {
    let mut files: FxHashMap<_, _> =
        view.tree.files.testgrid.iter().map(|file| (file.path().to_owned(), file.clone())).collect();
    let stage_in = |files: &FxHashMap<_, Arc<Document>>| {
        shown(&Written::new(&Vec::from_iter(files.values().cloned())), ladder).get(results).map(|it| it.0)
    };
    let stage = stage_in(&files);
    Since::search(commit, view.tree.files.layout.testgrid.as_slice(), Some(horizon), |changes| {
        for change in changes.iter().filter(|change| paths::is_yaml(&change.path)) {
            let older = Document::parse(commit.repository.version(&change.path, change.before.as_ref())?);
            files.extend(older.fault.is_none().then(|| (change.path.clone(), Arc::new(older))));
        }
        Ok(stage_in(&files) != stage)
    })
}

//! The config that the configurator validates: what is written, with its defaults, and what jobs add.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};

use super::names::NameKey;
use super::{Defaults, Written, schema};
use crate::base::source::Location;
use crate::model::prow::{Config, Job};
use crate::syntax::yaml::shape::Mismatch;
use crate::syntax::yaml::{Document, Node};

pub struct Grid<'a> {
    pub defaults: Defaults<'a>,
    pub groups: Vec<Group<'a>>,
    /// Those that are written, then those that only annotations name.
    pub dashboards: Vec<Dashboard<'a>>,
    /// Every job, in the configurator's order.
    pub jobs: Vec<&'a Job<'a>>,
    /// In the order of the jobs' ids.
    pub(super) memberships: Vec<Membership>,
    /// Where the files depart from TestGrid's schema.
    pub mismatches: Vec<Mismatch>,
    /// The files that have such mismatches, or that hold a job with one.
    garbled: Vec<&'a Document>,
    /// The board and the test group of each tab that has an alert address.
    alerting: OnceLock<FxHashSet<[String; 2]>>,
    pub(super) group_index: FxHashMap<&'a str, usize>,
    pub(super) dashboard_index: FxHashMap<&'a str, usize>,
}

/// How a job came by its test group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Membership {
    Created,
    /// It was written, or made by an earlier job of the same name.
    Joined,
    NoGroup,
}

pub struct Group<'a> {
    pub name: Node<'a>,
    pub key: NameKey<'a>,
    /// The group as written; absent for one made from a job.
    pub node: Node<'a>,
    pub job: Option<&'a Job<'a>>,
    /// `None` for a job whose storage nothing in sight sets.
    pub gcs_prefix: Option<String>,
    pub column_header: Node<'a>,
    /// `None` where the defaults that would apply are not in sight.
    pub days_of_results: Option<Setting<'a>>,
    pub recent_columns: Option<Setting<'a>>,
}

/// A number, and the field, default or annotation that sets it.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub value: i64,
    pub node: Node<'a>,
    pub job: Option<&'a Job<'a>>,
}

pub struct Dashboard<'a> {
    pub name: &'a str,
    /// `None` if annotations name it but no file declares it.
    pub node: Option<Node<'a>>,
    pub tabs: Vec<Tab<'a>>,
}

pub struct Tab<'a> {
    pub name: Node<'a>,
    pub key: NameKey<'a>,
    /// The name of its test group.
    pub group: Node<'a>,
    /// The place of that among [`Grid::groups`], if there is such a group.
    pub shows: Option<usize>,
    /// The tab as written; absent, and located at `testgrid-dashboards`, for one made from a job.
    pub node: Node<'a>,
    pub job: Option<&'a Job<'a>>,
    pub alert_addresses: Node<'a>,
}

impl<'a> Grid<'a> {
    pub(super) fn written(
        directory: Option<&Path>,
        files: &'a [Arc<Document>],
        written: &Written<'a>,
        prow: &'a Config<'a>,
    ) -> Self {
        let defaults = Defaults::new(directory, files);
        let group = |node: &Node<'a>| Group::new(*node, defaults.of(Defaults::GROUP, Some(*node)));
        let groups: Vec<Group> = written.test_groups.iter().map(group).collect();
        let dashboards: Vec<Dashboard> =
            written.dashboards.iter().map(|node| Dashboard::new(*node, &defaults)).collect();
        let garbled_jobs = prow.jobs.iter().filter(|job| !job.mismatches.is_empty());
        let mut grid = Self {
            // Reversed, so that the first of two namesakes wins.
            group_index: groups.iter().enumerate().rev().map(|(index, group)| (group.name.text(), index)).collect(),
            dashboard_index: dashboards.iter().enumerate().rev().map(|(index, board)| (board.name, index)).collect(),
            garbled: garbled_jobs.map(|job| job.node.document()).collect(),
            mismatches: Vec::new(),
            jobs: Vec::new(),
            memberships: vec![Membership::NoGroup; prow.jobs.len()],
            alerting: OnceLock::new(),
            defaults,
            groups,
            dashboards,
        };
        grid.garbled.dedup_by(|a, b| std::ptr::eq(*a, *b));
        for &file in &written.files {
            let mismatches = schema::mismatches(file);
            grid.garbled.extend((!mismatches.is_empty()).then_some(file));
            grid.mismatches.extend(mismatches);
        }
        grid
    }

    pub fn group(&self, name: &str) -> Option<&Group<'a>> {
        self.place_of_group(name).map(|index| &self.groups[index])
    }

    /// Of namesakes, the first.
    pub fn place_of_group(&self, name: &str) -> Option<usize> {
        self.group_index.get(name).copied()
    }

    pub fn membership(&self, job: &Job) -> Membership {
        self.memberships[job.id.0]
    }

    pub fn dashboard(&self, name: &str) -> Option<&Dashboard<'a>> {
        self.dashboard_index.get(name).map(|&index| &self.dashboards[index])
    }

    pub fn has_alerting_tab(&self, dashboard: &str, group: &str) -> bool {
        let of_board = |board: &Dashboard<'a>| {
            let alerting = board.tabs.iter().filter(|tab| tab.alert_addresses.is_filled());
            Vec::from_iter(alerting.map(|tab| [board.name, tab.group.text()].map(str::to_owned)))
        };
        let alerting = self.alerting.get_or_init(|| self.dashboards.iter().flat_map(of_board).collect());
        alerting.contains(&[dashboard, group].map(str::to_owned))
    }

    pub fn is_declared(&self, dashboard: &str) -> bool {
        self.dashboard(dashboard).is_some_and(|dashboard| dashboard.node.is_some())
    }

    pub fn declared_dashboards(&self) -> impl Iterator<Item = (&Dashboard<'a>, Node<'a>)> + Clone {
        self.dashboards.iter().filter_map(|dashboard| Some((dashboard, dashboard.node?)))
    }

    pub fn tabs(&self) -> impl Iterator<Item = &Tab<'a>> + Clone {
        self.dashboards.iter().flat_map(|dashboard| &dashboard.tabs)
    }

    /// Whether something inside a written group, dashboard or tab does not fit the schema.
    pub fn is_misread(&self, node: Node) -> bool {
        let mut places = self.mismatches.iter().map(|mismatch| &mismatch.at);
        places.any(|at| Arc::ptr_eq(&at.file, &node.document().file) && node.extent().contains(&at.range().start))
    }

    /// Whether a file with a misspelt field or a wrong type mentions `name`, so that what seems to be
    /// missing may only have been misread.
    pub fn may_have_misread(&self, name: &str) -> bool {
        self.garbled.iter().any(|file| file.file.text.contains(name))
    }

    /// The same, counting only TestGrid's own files.
    pub fn may_have_misread_definition(&self, name: &str) -> bool {
        let mut files = self.mismatches.chunk_by(|a, b| Arc::ptr_eq(&a.at.file, &b.at.file)).flat_map(<[_]>::first);
        files.any(|mismatch| mismatch.at.file.text.contains(name))
    }
}

impl<'a> Group<'a> {
    /// Defaults fill only what is zero or absent.
    pub(super) fn new(node: Node<'a>, defaults: Option<Node<'a>>) -> Self {
        let setting = |field| {
            let own = Some(node.get(field)).filter(|own| own.is_set() && own.integer() != Some(0));
            let node = own.or(defaults.map(|defaults| defaults.get(field)))?;
            Some(Setting { value: if node.is_set() { node.integer()? } else { 0 }, node, job: None })
        };
        Self {
            name: node.get("name"),
            key: NameKey::of(node.get("name").text()),
            node,
            job: None,
            gcs_prefix: Some(node.get("gcs_prefix").text().to_owned()),
            column_header: node.get("column_header").or(defaults.unwrap_or(node).get("column_header")),
            days_of_results: setting("days_of_results"),
            recent_columns: setting("num_columns_recent"),
        }
    }
}

impl<'a> Dashboard<'a> {
    fn new(node: Node<'a>, defaults: &Defaults<'a>) -> Self {
        let defaults = defaults.of(Defaults::TAB, Some(node));
        let tab = |node: Node<'a>| Tab {
            name: node.get("name"),
            key: NameKey::of(node.get("name").text()),
            group: node.get("test_group_name"),
            shows: None,
            node,
            job: None,
            alert_addresses: alert_addresses(defaults.filter(|_| !node.get("alert_options").is_set()).unwrap_or(node)),
        };
        Self {
            name: node.get("name").text(),
            node: Some(node),
            tabs: node.get("dashboard_tab").items().map(tab).collect(),
        }
    }

    /// Where a tab is put on this dashboard.
    pub fn location_of(&self, tab: &Tab) -> Location {
        match tab.job {
            Some(_) => tab.node.location_of(self.name),
            None => tab.group.location(),
        }
    }
}

pub(super) fn alert_addresses(tab: Node<'_>) -> Node<'_> {
    tab.get("alert_options").get("alert_mail_to_addresses")
}

//! How the configurator makes test groups and tabs from jobs.

use std::path::Path;
use std::sync::Arc;

use super::annotation::{
    self, ALERT_EMAIL, CREATE_GROUP, DASHBOARDS, DAYS_OF_RESULTS, FAILURES_TO_ALERT, RECENT_COLUMNS, STALE_HOURS,
    TAB_NAME,
};
use super::grid::alert_addresses;
use super::names::NameKey;
use super::{Dashboard, Defaults, Grid, Group, Membership, Setting, Tab, Written, names};
use crate::model::prow::{Config, Decoration, Job, JobKind};
use crate::syntax::yaml::{Document, Node};

/// What a presubmit raises its group's recent columns to, unless it says otherwise.
const PRESUBMIT_COLUMNS: i64 = 20;

impl<'a> Grid<'a> {
    pub fn new(
        directory: Option<&Path>,
        files: &'a [Arc<Document>],
        written: &Written<'a>,
        prow: &'a Config<'a>,
    ) -> Self {
        let mut grid = Self::written(directory, files, written, prow);
        grid.add_jobs(prow);
        for tab in grid.dashboards.iter_mut().flat_map(|it| &mut it.tabs).filter(|tab| tab.job.is_none()) {
            tab.shows = grid.group_index.get(tab.group.text()).copied();
        }
        grid
    }

    fn add_jobs(&mut self, prow: &'a Config<'a>) {
        // The configurator also sorts by name, which matters to nothing: jobs meet only if they share one.
        let mut jobs: Vec<&Job> = prow.jobs.iter().collect();
        jobs.sort_by_key(|job| (job.kind == JobKind::Presubmit, job.kind, Some(job.repo).filter(|it| !it.is_empty())));
        self.groups.reserve(jobs.len());
        self.group_index.reserve(jobs.len());
        let [of_groups, of_tabs] = [Defaults::GROUP, Defaults::TAB].map(|key| self.defaults.of(key, None));
        let Some(blank) = jobs.first().map(|job| Group::new(job.node.absent(), of_groups)) else { return };
        for &job in &jobs {
            job.node.prefetch();
            self.memberships[job.id.0] = self.add_job(job, prow, &blank, of_tabs);
        }
        self.jobs = jobs;
    }

    /// `blank` is a group with nothing but the defaults.
    fn add_job(
        &mut self,
        job: &'a Job<'a>,
        prow: &Config<'a>,
        blank: &Group<'a>,
        tab_defaults: Option<Node<'a>>,
    ) -> Membership {
        let (index, membership) = match self.group_index.get(job.name) {
            Some(&index) => (index, Membership::Joined),
            None if wants_group(job) => {
                self.group_index.insert(job.name, self.groups.len());
                self.groups.push(Group {
                    name: job.get("name"),
                    key: NameKey::of(job.name),
                    node: job.node.absent(),
                    job: Some(job),
                    gcs_prefix: gcs_prefix(job, prow),
                    column_header: blank.column_header.or(job.node.absent()),
                    ..*blank
                });
                (self.groups.len() - 1, Membership::Created)
            }
            None => return Membership::NoGroup,
        };
        annotate(&mut self.groups[index], job);
        self.add_tabs(job, index, tab_defaults);
        membership
    }

    fn add_tabs(&mut self, job: &'a Job<'a>, shows: usize, defaults: Option<Node<'a>>) {
        let annotations = job.annotations;
        let (node, group) = (annotations.entry(DASHBOARDS).absent(), job.get("name"));
        let name = Some(annotations.entry(TAB_NAME)).filter(|name| name.is_present()).unwrap_or(group);
        // Any alert annotation gives the tab `alert_options` of its own, which shut out the default ones.
        let has_options = || [FAILURES_TO_ALERT, STALE_HOURS].iter().any(|key| annotations.entry(key).is_present());
        let fallback = defaults.map(alert_addresses).filter(|found| found.is_set() && !has_options()).unwrap_or(node);
        let mut for_first_board = Some(annotations.entry(ALERT_EMAIL)).filter(|addresses| addresses.is_present());
        let (key, shows) = (NameKey::of(name.text()), Some(shows));
        for board in job.annotated_boards() {
            let index = *self.dashboard_index.entry(board).or_insert(self.dashboards.len());
            if index == self.dashboards.len() {
                self.dashboards.push(Dashboard { name: board, node: None, tabs: Vec::new() });
            }
            let alert_addresses = for_first_board.take().unwrap_or(fallback);
            self.dashboards[index].tabs.push(Tab { name, key, group, shows, node, job: Some(job), alert_addresses });
        }
    }
}

fn wants_group(job: &Job) -> bool {
    match job.annotation(CREATE_GROUP).text() {
        "false" => false,
        "true" => true,
        _ => job.kind != JobKind::Presubmit || job.annotation(DASHBOARDS).is_present(),
    }
}

fn gcs_prefix<'a>(job: &Job<'a>, prow: &Config<'a>) -> Option<String> {
    let directory = if job.kind == JobKind::Presubmit { "pr-logs/directory" } else { "logs" };
    let under = |decoration: &Decoration<'a>| {
        let part = |field| decoration.get(&["gcs_configuration", field]).text();
        let is_set = decoration.get(&["gcs_configuration"]).is_set();
        is_set.then(|| names::join(&[part("bucket"), part("path_prefix"), directory, job.name]))
    };
    under(&job.decoration).or_else(|| under(&prow.default_decoration(job)))
}

/// Annotations overwrite a group, even one that is written.
fn annotate<'a>(group: &mut Group<'a>, job: &'a Job<'a>) {
    let setting =
        |node: Node<'a>| Some(Setting { value: annotation::integer(node.text())?.into(), node, job: Some(job) });
    let (days, columns) = (job.annotation(DAYS_OF_RESULTS), job.annotation(RECENT_COLUMNS));
    if days.is_present() {
        group.days_of_results = setting(days);
    }
    if columns.is_present() {
        group.recent_columns = setting(columns);
    } else if let Some(columns) = group.recent_columns.as_mut().filter(|_| job.kind == JobKind::Presubmit) {
        columns.value = columns.value.max(PRESUBMIT_COLUMNS);
    }
}

//! The manifest's own TestGrid group. Its boards get explicit tabs; all others stay annotations.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::layer::edit_comma_list;
use crate::model::testgrid::names::normalised;

use crate::base::finding::Finding;
use crate::generate::manifest::{Manifest, fault, rules};
use crate::model::testgrid::Written;
use crate::model::testgrid::annotation::{ALERT_EMAIL, DASHBOARDS, FAILURES_TO_ALERT, STALE_HOURS, TAB_NAME};
use crate::syntax::yaml::{Data, Document, Value, scalar};

pub struct OwnBoards {
    group: String,
    /// TestGrid tells names apart only by their letters and digits.
    defined_elsewhere: FxHashSet<String>,
}

/// A tab for the TestGrid template, and its board.
pub struct Tab(String, Value);

impl OwnBoards {
    pub fn new(manifest: &Manifest, other_boards: &[std::sync::Arc<Document>]) -> Result<Self, Vec<Finding>> {
        let group = manifest.get("testgrid").get("group");
        let written = Written::new(other_boards);
        let names = || written.dashboards.iter().chain(&written.dashboard_groups).map(|entity| entity.get("name"));
        if let Some(taken) =
            names().find(|name| !group.is_null() && normalised(name.text()) == normalised(group.text()))
        {
            let mut finding = *fault(
                rules::DUPLICATE_NAME,
                group,
                format!("TestGrid already has a `{}`", taken.text()),
                "give the group a name of its own",
            );
            finding.related(taken, "defined here");
            return Err(vec![finding]);
        }
        Ok(Self {
            group: group.text().to_owned(),
            defined_elsewhere: names().map(|name| normalised(name.text())).collect(),
        })
    }

    fn owns(&self, board: &str) -> bool {
        !self.group.is_empty()
            && board.strip_prefix(&self.group).is_some_and(|rest| rest.starts_with('-'))
            && !self.defined_elsewhere.contains(&normalised(board))
    }

    /// Moves the job's own boards out of its annotation and into tabs.
    pub fn take_tabs(&self, job: &mut Value) -> Vec<Tab> {
        let (cause, mut own) = (job.get("annotations").get(DASHBOARDS).clone(), Vec::new());
        edit_comma_list(job, DASHBOARDS, &cause, |boards| {
            own = boards.extract_if(.., |board| self.owns(board)).collect()
        });
        if own.is_empty() {
            return Vec::new();
        }
        let is_only_here = job.get("annotations").get(DASHBOARDS).is_null();
        let annotation = |key| job.get("annotations").get(key).clone();
        let number = |key| match annotation(key) {
            value if scalar::resolve(value.text()).0 == crate::syntax::yaml::Kind::Integer => {
                Value::from(Data::Number(value.text().into())).because_of(&value)
            }
            other => other,
        };
        let tab = |(index, board)| {
            let name =
                Some(annotation(TAB_NAME)).filter(|name| !name.is_null()).unwrap_or_else(|| job.get("name").clone());
            let fields = [
                ("name", name),
                ("job", job.get("name").clone()),
                ("description", annotation("description")),
                ("base_options", annotation("testgrid-base-options")),
                // As with annotations, one tab sends the alerts.
                ("alert", if is_only_here && index == 0 { annotation(ALERT_EMAIL) } else { Value::default() }),
                ("failures_to_alert", number(FAILURES_TO_ALERT)),
                ("stale_hours", number(STALE_HOURS)),
            ];
            Tab(board, Value::map(fields))
        };
        own.into_iter().enumerate().map(tab).collect()
    }

    /// What the TestGrid template can read; `None` if no job is on these boards.
    pub fn vars(&self, tabs: impl Iterator<Item = Tab>, cause: &Value) -> Option<Value> {
        let mut boards = BTreeMap::<String, Vec<Value>>::new();
        let mut shown = FxHashSet::default();
        // A presubmit's branch variants share one test group, and so one tab.
        for Tab(board, tab) in
            tabs.filter(|Tab(board, tab)| shown.insert((board.clone(), tab.get("job").text().to_owned())))
        {
            boards.entry(board).or_default().push(tab);
        }
        let board = |(name, tabs): (String, Vec<Value>)| {
            Value::map([("name", Value::from(name).because_of(cause)), ("tabs", Value::list(tabs))])
        };
        (!boards.is_empty())
            .then(|| Value::map([("group", cause.clone()), ("dashboards", Value::list(boards.into_iter().map(board)))]))
    }
}

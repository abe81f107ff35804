//! `jobgen list`: the jobs that a selector picks, with what is asked about them.

use rayon::prelude::*;
use serde::Serialize;

use crate::base::finding::Refusable;
use crate::base::source::Here;
use crate::base::table::Table;
use crate::base::words::{count, printable_json};
use crate::compare::edits::shown;
use crate::model::prow::JobKind;
use crate::select::{Key, Selector, SuiteSources, Suites};
use crate::settings::Stage;
use crate::syntax::yaml::Value;
use crate::tree::{Loaded, Options, Search, View};

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Markdown,
    Csv,
    Json,
}

#[derive(Serialize)]
pub struct Listing {
    jobs: Vec<Row>,
    #[serde(skip)]
    keys: Vec<String>,
    /// The files whose jobs are missing from it, as warnings.
    unreadable: Vec<String>,
    #[serde(skip)]
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
struct Row {
    name: String,
    kind: JobKind,
    repo: Option<String>,
    branches: Vec<String>,
    stage: Option<Stage>,
    file: String,
    line: usize,
    values: Value,
}

pub fn run(
    selector: &Selector,
    keys: &[Key],
    sources: &SuiteSources,
    search: &Search,
    here: &Here,
) -> Refusable<Listing> {
    let loaded = Loaded::find(search, here, &Options::default())?.or_fail()?;
    if let errors @ [_, ..] = &loaded.errors()[..] {
        return Ok(Err(errors.to_vec()));
    }
    let views: Vec<View> = loaded.snapshots.iter().map(View::of).collect();
    selector.ensure_names_among(views.iter().flat_map(View::jobs))?;
    let (mut jobs, mut warnings) = (Vec::new(), loaded.unreadable());
    let wants_tests = selector.asks_for_tests() || keys.contains(&Key::Test) || !sources.given.is_empty();
    for view in &views {
        let suites = wants_tests.then(|| Suites::load(sources, view)).transpose()?.unwrap_or_default();
        let facts = selector.facts_with(view, suites)?;
        if wants_tests {
            facts.suites.ensure_some()?;
        }
        if selector.asks_for_tests() {
            let unknown = facts.reaches().iter().filter(|(_, reach)| reach.tests.is_err()).count();
            let warning = format!(
                "the tests of {} are unknown, and may match too; `jobgen coverage` says why",
                count(unknown, "job")
            );
            warnings.extend((unknown > 0).then_some(warning));
        }
        jobs.par_extend(selector.jobs(&facts).into_par_iter().map(|job| Row {
            name: job.name.to_owned(),
            kind: job.kind,
            repo: job.own_repo(),
            branches: match job.kind {
                JobKind::Periodic => job.named_branches(),
                _ => job.branches().only.texts().map(str::to_owned).collect(),
            },
            stage: facts.stage(job),
            file: here.shown(job.path()),
            line: job.location().line(),
            values: Value::map(keys.iter().map(|key| (key.to_string(), facts.value(job, key)))),
        }));
    }
    jobs.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(Ok(Listing { jobs, keys: keys.iter().map(Key::to_string).collect(), unreadable: loaded.unreadable(), warnings }))
}

impl Listing {
    pub fn to_format(&self, format: Format) -> String {
        let cell = |value: &Value| Vec::from_iter(value.one_or_more().iter().map(shown)).join(", ");
        let row = |job: &Row| {
            let values = job.values.entries().iter().map(|(_, value)| cell(value));
            let place = format!("{}:{}", job.file, job.line);
            [job.name.clone(), job.kind.to_string()].into_iter().chain(values).chain([place]).collect()
        };
        let heading = ["name", "kind"].into_iter().chain(self.keys.iter().map(String::as_str)).chain(["defined at"]);
        let table = || Table::new(heading, self.jobs.iter().map(row));
        match format {
            Format::Text if self.jobs.is_empty() => "No job matches.\n".to_owned(),
            Format::Text => format!("{}{}.\n", table().text(), count(self.jobs.len(), "job")),
            Format::Markdown => table().markdown(),
            Format::Csv => table().csv(),
            Format::Json => printable_json(self),
        }
    }
}

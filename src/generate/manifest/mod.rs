//! `jobs.toml`: reading and validating it, and working out which jobs it describes.

mod axes;
mod cell;
pub mod fields;
mod goals;
mod ledger;
mod line;
pub mod pattern;
mod plan;
mod planned;
mod precedence;
mod reading;
pub mod schema;
mod seeds;
mod waiver;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};

pub use cell::{Cell, Selector, Subject, matches_glob};
pub use goals::{Ceiling, Goal, TestGoal};
pub use ledger::{Disorder, Entry, Ledger, RETIRED};
pub use line::{LayerKey, Line};
pub use plan::{Excluded, Plan};
pub use planned::{Canary, Planned};
pub use reading::{FILE_NAME, Fallible, fault, parse_date, rules, unknown};
use reading::{date, each};
pub use waiver::{Reach, Waiver};

use crate::base::finding::Finding;
use crate::base::limits;
use crate::base::source::{Source, SourceFile, paths};
use crate::settings::{KUBERNETES, Ladder, Layout, Policy};
use crate::syntax::yaml::Value;

/// A manifest that fits its schema.
pub struct Manifest {
    pub file: Arc<SourceFile>,
    /// Decides which files it owns.
    pub name: String,
    /// What it renders by. Its jobs are judged by [`Settings::of`](crate::settings::Settings::of).
    pub ladder: Ladder,
    pub ledger: Ledger,
    pub goals: Vec<Goal>,
    pub test_goals: Vec<TestGoal>,
    pub ceilings: Vec<Ceiling>,
    pub waivers: Vec<Waiver>,
    pub content: Value,
}

impl Manifest {
    /// The outer error is a file that cannot be read at all.
    pub fn load(source: &dyn Source, path: &Path) -> Result<Result<Self, Vec<Finding>>> {
        let advice =
            if source.is_file(path) { "" } else { "; name one with `--config`, or start one with `jobgen init`" };
        let file =
            (source.read_within(path, limits::MANIFEST_BYTES).map_err(|error| anyhow::anyhow!("{error}{advice}")))
                .with_context(|| format!("cannot read the manifest `{}`", source.here().shown(path)))?;
        Ok(Self::parse(file))
    }

    pub fn parse(file: Arc<SourceFile>) -> Result<Self, Vec<Finding>> {
        let mut content = crate::syntax::toml::parse(&file).map_err(|error| {
            vec![Finding::error(rules::SYNTAX, error.at, format!("invalid TOML: {}", error.message), error.help)]
        })?;
        axes::spell_out(&mut content).map_err(|fault| vec![*fault])?;
        schema::validate(&content)?;
        let mut faults = Vec::new();
        for (key, value) in content.get("policy").entries() {
            if let Err(reason) = KUBERNETES.with::<Policy>("policy", &Value::map([(key.clone(), value.clone())])) {
                faults.push(*fault(
                    rules::SCHEMA,
                    value,
                    format!("invalid `{key}`: {reason}"),
                    "see `jobgen schema` for its form",
                ));
            }
        }
        let ladder = KUBERNETES.with("ladder", content.get("ladder")).map_err(|reason| {
            vec![*fault(rules::SCHEMA, content.get("ladder"), reason, "write days as whole numbers")]
        })?;
        let of_jobs = |entry: &Value| entry.get("tests").is_null().then(|| Goal::read(entry, &content)).transpose();
        let of_tests = |entry: &Value| TestGoal::read(entry).transpose();
        let suites = content.get("suite").items().iter();
        for entry in suites.filter(|entry| entry.get("file").text().is_empty() == entry.get("job").text().is_empty()) {
            faults.push(*fault(
                rules::SCHEMA,
                entry,
                "a suite comes from a `file` or from a `job`",
                "give one of the two",
            ));
        }
        let manifest = Self {
            file,
            name: content.get("name").text().to_owned(),
            ladder: Ladder { freezes: each(&content, "freeze", ledger::freeze, &mut faults), ..ladder },
            ledger: Ledger::new(each(&content, "promotion", ledger::entry, &mut faults)),
            goals: each(&content, "require", of_jobs, &mut faults).into_iter().flatten().collect(),
            test_goals: each(&content, "require", of_tests, &mut faults).into_iter().flatten().collect(),
            ceilings: each(&content, "ceiling", |entry| Ceiling::read(entry, &content), &mut faults),
            waivers: each(&content, "waiver", Waiver::read, &mut faults),
            content,
        };
        if faults.is_empty() { Ok(manifest) } else { Err(faults) }
    }

    /// A top-level key or table, or null.
    pub fn get(&self, key: &str) -> &Value {
        self.content.get(key)
    }

    pub fn content(&self) -> &Value {
        &self.content
    }

    /// Whether existing output changes only where its meaning differs.
    pub fn keeps_layout(&self) -> bool {
        self.get("layout").text() == "keep"
    }

    pub fn directory(&self) -> &Path {
        self.file.path.parent().unwrap_or(&self.file.path)
    }

    pub fn template_directory(&self) -> PathBuf {
        let setting = self.get("templates");
        paths::clean(&self.directory().join(if setting.is_null() { "templates" } else { setting.text() }))
    }

    pub fn root(&self, source: &dyn Source) -> PathBuf {
        match self.get("root") {
            root if root.is_null() => Self::default_root(self.directory(), source),
            root => paths::clean(&self.directory().join(root.text())),
        }
    }

    /// The tree that `directory` lies in, or else that directory.
    pub fn default_root(directory: &Path, source: &dyn Source) -> PathBuf {
        let is_in_checkout = |top: &&Path| paths::git_root(directory).is_some_and(|checkout| top.starts_with(checkout));
        let mut tops = directory.ancestors().take_while(is_in_checkout);
        let tree = tops.find(|top| source.is_directory(&Layout::of_root(top).jobs));
        tree.map_or_else(|| Layout::around(source, directory).top().to_owned(), Path::to_owned)
    }

    /// Where jobs and Prow's config lie under `root`.
    pub fn layout(&self, root: &Path) -> Layout {
        Layout::of_root(root).with(self.get("tree"))
    }
}

//! Where the parts of a configuration lie.

use std::path::{Path, PathBuf};

use super::{Conventions, KUBERNETES};
use crate::base::source::{EntryKind, Source, Walk, paths};
use crate::syntax::yaml::Value;

#[derive(Clone, PartialEq, Eq)]
pub struct Layout {
    /// The conventions that hold wherever no setting says otherwise.
    pub conventions: &'static Conventions,
    /// The root of a checkout; `None` for a bare job directory.
    pub root: Option<PathBuf>,
    pub jobs: PathBuf,
    /// If there are any, only job files that match one of these globs count. They start at the root.
    pub include: Vec<String>,
    /// Whether the job directory also holds other YAML, which is told apart by its content.
    pub is_mixed: bool,
    /// Job files that count whatever the fields above say, because the other side of a change reads them.
    pub also: Vec<PathBuf>,
    /// These three need not exist.
    pub prow_config: Option<PathBuf>,
    pub plugins: Option<PathBuf>,
    pub testgrid: Option<PathBuf>,
    /// Whether the root's `.prow/` or `.prow.yaml` belongs to this tree.
    pub reads_in_repo: bool,
    /// Whether jobgen had to search for it.
    pub is_found: bool,
    /// Directories that seem to hold jobs too, which the search took for samples.
    pub strays: Vec<PathBuf>,
}

impl Layout {
    /// As in test-infra.
    pub fn of_root(root: &Path) -> Self {
        let bare = Self::of_job_directory(root);
        let usual = &bare.conventions.layout;
        Self {
            root: Some(root.to_owned()),
            jobs: root.join(&usual.jobs),
            prow_config: Some(root.join(&usual.prow_config)),
            plugins: Some(root.join(&usual.plugins)),
            testgrid: Some(root.join(&usual.testgrids)),
            reads_in_repo: true,
            ..bare
        }
    }

    pub fn of_job_directory(jobs: &Path) -> Self {
        Self {
            conventions: &KUBERNETES,
            root: None,
            jobs: jobs.to_owned(),
            include: Vec::new(),
            is_mixed: false,
            prow_config: None,
            plugins: None,
            testgrid: None,
            reads_in_repo: false,
            is_found: false,
            strays: Vec::new(),
            also: Default::default(),
        }
    }

    /// This layout, with whatever a manifest's `tree` says instead.
    pub fn with(&self, tree: &Value) -> Self {
        let part = |key| Some(tree.get(key).text()).filter(|path| !path.is_empty());
        let part = |key| part(key).map(|path| paths::clean(&self.top().join(path)));
        // A file stands for its directory, where its defaults lie.
        let testgrid = part("testgrid").map(|it| if paths::is_yaml(&it) { paths::clean(&it.join("..")) } else { it });
        let include: Vec<String> = tree.get("include").one_or_more().iter().map(|it| it.text().to_owned()).collect();
        Self {
            jobs: part("jobs").unwrap_or_else(|| self.jobs.clone()),
            include: if include.is_empty() { self.include.clone() } else { include },
            is_mixed: tree.get("mixed").to_json().as_bool().unwrap_or(self.is_mixed),
            prow_config: part("prow_config").or_else(|| self.prow_config.clone()),
            plugins: part("plugins").or_else(|| self.plugins.clone()),
            testgrid: testgrid.or_else(|| self.testgrid.clone()),
            ..self.clone()
        }
    }

    /// The keys of the `tree` that makes test-infra's layout into this one.
    pub fn keys(&self) -> Vec<(&'static str, Value)> {
        let parts =
            |it: &Self| [Some(it.jobs.clone()), it.prow_config.clone(), it.plugins.clone(), it.testgrid.clone()];
        let both = parts(self).into_iter().zip(parts(&Self::of_root(self.top())));
        let paths =
            ["jobs", "prow_config", "plugins", "testgrid"].into_iter().zip(both).filter_map(|(key, (own, usual))| {
                Some((key, paths::relative(own.as_ref().filter(|_| own != usual)?, self.top()).into()))
            });
        let include = Value::list(self.include.iter().map(|glob| glob.as_str().into()));
        let picks =
            [(!self.include.is_empty()).then_some(("include", include)), self.is_mixed.then(|| ("mixed", true.into()))];
        paths.chain(picks.into_iter().flatten()).collect()
    }

    /// The tree whose root `path` is or whose config it is part of; else `path` as a job directory.
    pub fn around(source: &dyn Source, path: &Path) -> Self {
        let bare = Self::of_job_directory(path);
        let usual = &bare.conventions.layout;
        let holds = |root: &&Path| {
            *root == path || [&usual.config, &usual.node_files].iter().any(|it| path.starts_with(root.join(it)))
        };
        let root = path.ancestors().filter(holds).find(|root| source.is_directory(&root.join(&usual.jobs)));
        root.map_or(bare, Self::of_root)
    }

    /// This layout, with the directory `from` moved to `to`.
    pub fn moved(&self, from: &Path, to: &Path) -> Self {
        let moved = |path: &PathBuf| paths::clean(&to.join(paths::relative(path, from)));
        Self {
            root: self.root.as_ref().map(moved),
            jobs: moved(&self.jobs),
            prow_config: self.prow_config.as_ref().map(moved),
            plugins: self.plugins.as_ref().map(moved),
            testgrid: self.testgrid.as_ref().map(moved),
            also: self.also.iter().map(moved).collect(),
            strays: self.strays.iter().map(moved).collect(),
            ..self.clone()
        }
    }

    pub fn fixture(&self) -> PathBuf {
        self.top().join(&self.conventions.layout.fixture)
    }

    /// Where machine files lie, unless Prow or TestGrid reads that directory.
    pub fn node_files(&self) -> Option<PathBuf> {
        let top = self.root.as_ref()?.join(&self.conventions.layout.node_files);
        let overlaps = |read: &PathBuf| read.starts_with(&top) || top.starts_with(read);
        (![&self.jobs].into_iter().chain(&self.testgrid).any(overlaps)).then_some(top)
    }

    /// The root, or else the job directory.
    pub fn top(&self) -> &Path {
        self.root.as_deref().unwrap_or(&self.jobs)
    }

    /// Everything under `config/`, or in the job directory.
    pub fn walk(&self, source: &dyn Source) -> Walk {
        let Some(root) = &self.root else { return Walk::new(source, &self.jobs) };
        let config = root.join(&self.conventions.layout.config);
        // Through a link, the job files would be met twice.
        let is_link = || source.entries(root).is_ok_and(|all| all.contains(&(config.clone(), EntryKind::File)));
        let is_walked = self.jobs.starts_with(&config) || !is_link();
        let mut walk = if is_walked { Walk::new(source, &config) } else { Walk::default() };
        // These two are named outright, so they count even as links or outside `config/`.
        for part in self.testgrid.iter().cloned().chain([self.jobs.clone()]) {
            if (!is_walked || walk.files.contains(&part) || !part.starts_with(&config)) && source.is_directory(&part) {
                walk.files.retain(|file| !file.starts_with(&part));
                let more = Walk::new(source, &part);
                walk.files.extend(more.files);
                walk.unreadable.extend(more.unreadable);
            }
        }
        walk
    }
}

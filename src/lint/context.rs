//! What rules may look at.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use jiff::civil::Date;
use rustc_hash::FxHashMap;

use super::census::{Census, Tally};
use crate::base::finding::{JobId, RuleName};
use crate::base::memo::Memo;
use crate::base::source::git::Repository;
use crate::model::prow::Job;
use crate::model::testgrid::{Grid, is_defaults_file};
use crate::model::tree::Tree;
use crate::model::{twin, workload};
use crate::outside::Facts;
use crate::promotion::{Candidate, Move};
use crate::select::Suites;
use crate::settings::{Policy, Settings};
use crate::syntax::yaml::Node;
use crate::tree::{Comparison, View};

/// Something that a rule cannot do without.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Input {
    /// Prow's main config. Without it the tree is a fragment, whose presets, defaults and boards
    /// are defined elsewhere.
    ProwConfig,
    /// A whole checkout, not a fragment or a bare job directory.
    Checkout,
    /// The TestGrid files of a whole checkout, all readable.
    Dashboards,
    /// Every job file, readable. A rule that reports what no job or preset provides needs this.
    EveryJobFile,
    /// A revision to compare with.
    History,
    /// Other repositories, or registries.
    Outside,
    /// Ginkgo's report of a suite.
    Suite,
}

impl Input {
    /// Completes "skipped for lack of".
    pub fn name(self) -> &'static str {
        match self {
            Self::ProwConfig => "a readable Prow config (`--prow-config`)",
            Self::Checkout => "a whole checkout of the config",
            Self::Dashboards => "the tree's dashboards",
            Self::EveryJobFile => "the jobs in unreadable files",
            Self::History => "git history (`--base`)",
            Self::Outside => "outside facts (`--checkout`, `--online`)",
            Self::Suite => "a suite's tests (`--suite`)",
        }
    }
}

/// What the policy makes of the directory that a job's file lies in.
#[derive(Clone, Copy)]
pub struct Place {
    pub is_trusted: bool,
    pub is_for_image_pushing: bool,
}

pub struct Context<'a> {
    pub tree: &'a Tree<'a>,
    pub view: &'a View<'a>,
    pub settings: &'a Settings,
    pub policy: &'a Policy,
    pub change: Option<&'a Comparison<'a>>,
    pub moves: &'a [Move<'a>],
    pub facts: Option<&'a Facts>,
    pub suites: &'a Suites,
    /// Whether findings in a file are wanted. A rule that judges each file on its own may pass over the others.
    pub wants_file: &'a (dyn Fn(&Path) -> bool + Sync),
    pub wants_job: &'a (dyn Fn(&Job) -> bool + Sync),
    pub today: Date,
    pub census: Option<&'a Census>,
    places: OnceLock<Vec<Place>>,
    preset_variables: OnceLock<Vec<&'a str>>,
    /// For each file that is asked about, its jobs by the stems of their names.
    stems: Memo<Arc<FxHashMap<String, JobId>>>,
    grid: OnceLock<Grid<'a>>,
    candidates: OnceLock<FxHashMap<JobId, Candidate<'a>>>,
    converted: OnceLock<BTreeSet<PathBuf>>,
}

impl<'a> Context<'a> {
    pub fn new(view: &'a View<'a>, settings: &'a Settings, today: Date) -> Self {
        let (tree, policy) = (&view.tree, &settings.tree.policy);
        Self {
            tree,
            view,
            settings,
            policy,
            change: None,
            moves: &[],
            facts: None,
            suites: Suites::NONE,
            wants_file: &|_| true,
            wants_job: &|_| true,
            today,
            census: None,
            places: OnceLock::new(),
            preset_variables: OnceLock::new(),
            stems: Memo::default(),
            grid: OnceLock::new(),
            candidates: OnceLock::new(),
            converted: OnceLock::new(),
        }
    }

    pub fn wants(&self, job: &Job) -> bool {
        (self.wants_job)(job)
    }

    /// A rule that runs once need only judge these, if each finding stands in the job that it is about.
    pub fn wanted_jobs(&self) -> impl Iterator<Item = &'a Job<'a>> {
        self.tree.prow.jobs.iter().filter(|job| self.wants(job))
    }

    /// What a rule has counted in all jobs.
    pub fn tally(&self, rule: RuleName) -> &Tally {
        self.census.map_or(Tally::none(), |census| census.of(rule))
    }

    /// The name of each variable that a preset sets.
    pub fn preset_variables(&self) -> &[&'a str] {
        let entries = self.tree.prow.presets.iter().flat_map(|preset| preset.get("env").items());
        self.preset_variables
            .get_or_init(|| BTreeSet::from_iter(entries.map(|it| it.get("name").text())).into_iter().collect())
    }

    /// The job in `job`'s file whose name has this [`twin::stem`].
    pub fn neighbour_with(&self, stem: &str, job: &Job) -> Option<&'a Job<'a>> {
        let (before, after) = self.tree.prow.jobs.split_at(job.id.0);
        let before = &before[before.partition_point(|it| !it.shares_file(job))..];
        let neighbours = before.iter().chain(after.iter().take_while(|it| it.shares_file(job)));
        let stems = || Arc::new(neighbours.map(|it| (twin::stem(it.name), it.id)).collect());
        self.stems.get(&job.path().to_string_lossy(), stems).get(stem).map(|id| &self.tree.prow.jobs[id.0])
    }

    /// `None` in a bare job directory, whose place is unknown.
    pub fn place_of(&self, job: &Job) -> Option<Place> {
        let (layout, policy) = (&self.tree.files.layout, self.policy);
        let of_file = |jobs: &[Job]| {
            let file = jobs[0].path().strip_prefix(&layout.jobs).unwrap_or(jobs[0].path());
            let is_trusted = policy.trusted_directories.iter().any(|directory| file.starts_with(directory));
            let place = Place { is_trusted, is_for_image_pushing: file.starts_with(&policy.image_pushing_directory) };
            std::iter::repeat_n(place, jobs.len())
        };
        let places = || self.tree.prow.jobs.chunk_by(Job::shares_file).flat_map(of_file).collect();
        layout.root.as_ref().map(|_| self.places.get_or_init(places)[job.id.0])
    }

    /// TestGrid's config with the jobs' annotations applied, built on first use.
    pub fn grid(&self) -> &Grid<'a> {
        self.grid.get_or_init(|| {
            let tree = self.tree;
            Grid::new(tree.files.layout.testgrid.as_deref(), &tree.files.testgrid, &tree.testgrid, &tree.prow)
        })
    }

    /// The files of the tree that jobs name.
    pub fn repository(&self) -> workload::Repository<'a> {
        let root = self.tree.files.layout.root.as_deref().filter(|_| self.has(Input::Checkout));
        workload::Repository::new(self.tree.source, root)
    }

    pub fn candidate(&self, job: &Job) -> Option<Candidate<'a>> {
        self.candidates.get_or_init(|| Candidate::all(self.view, self.settings, self.moves)).get(&job.id).copied()
    }

    /// Whether git will commit a file with LF, whatever line ends it has in the checkout.
    pub fn is_committed_with_lf(&self, path: &Path) -> bool {
        let top = self.tree.files.layout.top();
        self.converted
            .get_or_init(|| Repository::containing(top).map(|it| it.converted_under(top)).unwrap_or_default())
            .contains(path)
    }

    /// Whether the job's labels may select a preset that is defined in a file which was not read.
    pub fn may_lack_presets_of(&self, job: &Job) -> bool {
        let is_spent =
            |label: Node| job.presets.iter().any(|preset| preset.get("labels").entry(label.key()).is_present());
        job.misspells(&["labels"])
            || !self.has(Input::EveryJobFile)
            || !self.has(Input::ProwConfig) && !job.labels.entries().all(is_spent)
    }

    pub fn has(&self, input: Input) -> bool {
        let files = self.tree.files;
        match input {
            Input::ProwConfig => files.main.as_ref().is_some_and(|main| main.fault.is_none()),
            Input::Checkout => {
                let is_only_in_repo = files.jobs.is_empty() && !files.in_repo.is_empty();
                files.layout.root.is_some() && self.has(Input::ProwConfig) && !is_only_in_repo
            }
            Input::Dashboards => {
                // Another instance's boards, if they have no defaults, are a part of somebody else's TestGrid.
                let has_defaults = files.testgrid.iter().any(|file| is_defaults_file(file.path()));
                self.has(Input::Checkout)
                    && (has_defaults || !files.layout.is_found && !files.is_of_another_instance())
                    && !files.testgrid.is_empty()
                    && files.testgrid.iter().all(|file| file.fault.is_none())
            }
            Input::EveryJobFile => self.tree.has_every_job_file,
            Input::History => self.change.is_some(),
            Input::Outside => self.facts.is_some(),
            Input::Suite => !self.suites.is_empty(),
        }
    }
}

//! The main config and the job files, merged as Prow merges them.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Decoration, Job, JobKind, Ref, defaults, schema};
use crate::base::finding::JobId;
use crate::base::scan;
use crate::settings::Conventions;
use crate::syntax::yaml::{Document, Kind, Node};

pub struct Config<'a> {
    /// The root of Prow's main config, if there is one.
    pub main: Option<Node<'a>>,
    pub presets: Vec<Node<'a>>,
    /// In load order: the main config, then the files as they are walked, then in-repo config.
    pub jobs: Vec<Job<'a>>,
    decorations: Vec<DecorationDefault<'a>>,
    conventions: &'static Conventions,
}

impl<'a> Config<'a> {
    pub fn new(conventions: &'static Conventions, main: Option<&'a Document>, files: &'a [Arc<Document>]) -> Self {
        Self::part(conventions, main, files, &|_| true)
    }

    /// With every preset, and only the jobs that `keeps` accepts.
    pub fn part(
        conventions: &'static Conventions,
        main: Option<&'a Document>,
        files: &'a [Arc<Document>],
        keeps: &dyn Fn(Node) -> bool,
    ) -> Self {
        let main = main.map(Document::root);
        let roots = || main.into_iter().chain(files.iter().map(|file| file.root()));
        let mut config = Self { main, presets: Vec::new(), jobs: Vec::new(), decorations: Vec::new(), conventions };
        config.presets.extend(roots().flat_map(|root| root.get("presets").items()));
        config.add(roots().flat_map(JobKind::jobs_in).filter(|(.., job)| keeps(*job)).collect(), None);
        config
    }

    /// Adds a repository's own config, whose presets reach only its own jobs.
    pub fn with_in_repo(mut self, repo: &'a str, files: &'a [Arc<Document>]) -> Self {
        self.presets.extend(files.iter().flat_map(|file| file.root().get("presets").items()));
        self.add(files.iter().flat_map(|file| JobKind::jobs_in_repo(file.root())).collect(), Some(repo));
        self
    }

    fn add(&mut self, written: Vec<(JobKind, Node<'a>, Node<'a>)>, in_repo: Option<&'a str>) {
        let (defaults, first) = (Defaults::new(self.conventions, self.main, &self.presets), self.jobs.len());
        let jobs = written.into_par_iter().with_min_len(32).enumerate();
        self.jobs.par_extend(jobs.map(|(at, written)| defaults.apply(JobId(first + at), written, in_repo)));
        self.decorations = defaults.decorations;
        for of_file in self.jobs[first..].chunk_by_mut(Job::shares_file) {
            let is_substituted = of_file.iter().any(|job| job.is_substituted);
            of_file.iter_mut().for_each(|job| job.is_substituted = is_substituted);
        }
    }

    /// What Plank's defaults give the job's own repository, on no cluster in particular.
    pub fn default_decoration(&self, job: &Job<'a>) -> Decoration<'a> {
        let own = job.refs().find(|first| first.is_own);
        Decoration { defaults: DecorationDefault::matching(&self.decorations, own, ""), own: job.node.absent() }
    }

    /// Where jobs' pods run.
    pub fn pod_namespace(&self) -> &'a str {
        self.main.map_or(defaults::NAMESPACE, |main| main.get("pod_namespace").text_or(defaults::NAMESPACE))
    }

    /// The sets of two or more jobs with one key, each in load order. Jobs without a key are left out.
    pub fn jobs_sharing<K: Hash + Eq>(&self, key: impl Fn(&Job<'a>) -> Option<K>) -> Vec<Vec<&Job<'a>>> {
        let mut first_with = FxHashMap::with_capacity_and_hasher(self.jobs.len(), Default::default());
        let mut sets = BTreeMap::new();
        for (index, job) in self.jobs.iter().enumerate() {
            let first = key(job).map_or(index, |key| *first_with.entry(key).or_insert(index));
            if first != index {
                sets.entry(first).or_insert_with(|| vec![&self.jobs[first]]).push(job);
            }
        }
        sets.into_values().collect()
    }

    /// The milestone that Tide demands of pull requests to a branch, as it does during a freeze.
    pub fn tide_milestone(&self, repo: &str, branch: &str) -> Option<Node<'a>> {
        let has = |list: Node, item: &str| list.texts().any(|text| text == item);
        let queries = self.main?.get("tide").get("queries").items();
        let mut for_branch =
            queries.filter(|query| has(query.get("repos"), repo) && has(query.get("includedBranches"), branch));
        for_branch.find_map(|query| Some(query.get("milestone")).filter(|milestone| milestone.is_filled()))
    }
}

/// An entry of Plank's decoration defaults.
struct DecorationDefault<'a> {
    repo: &'a str,
    cluster: &'a str,
    config: Node<'a>,
}

impl<'a> DecorationDefault<'a> {
    fn matching(defaults: &[Self], first: Option<Ref>, cluster: &str) -> Vec<Node<'a>> {
        let is_for = |given: &str| given == "*" || first.is_some_and(|first| Self::selects(given, first));
        let matching =
            defaults.iter().filter(|default| ["*", cluster].contains(&default.cluster) && is_for(default.repo));
        matching.map(|default| default.config).collect()
    }

    /// A Gerrit repository also goes by its name without the scheme and `-review`, and its host is its org.
    fn selects(given: &str, Ref { org, repo, .. }: Ref) -> bool {
        let is_named = |org: &str| given.strip_prefix(org).and_then(|rest| rest.strip_prefix('/')) == Some(repo);
        let bare = org.trim_start_matches("https://").trim_start_matches("http://");
        let host =
            bare.split_once('.').and_then(|(first, rest)| Some(format!("{}.{rest}", first.strip_suffix("-review")?)));
        let bare = host.as_deref().unwrap_or(bare);
        is_named(org) || is_named(bare) || bare.split('/').next() == Some(given)
    }
}

struct Defaults<'a, 'p> {
    conventions: &'static Conventions,
    decorate_all: bool,
    decorations: Vec<DecorationDefault<'a>>,
    presets: &'p [Node<'a>],
    /// Presets by their first label, so that a job looks only at those it might select.
    by_label: FxHashMap<(&'a str, &'a str), Vec<usize>>,
    unconditional: Vec<usize>,
}

impl<'a, 'p> Defaults<'a, 'p> {
    fn new(conventions: &'static Conventions, main: Option<Node<'a>>, presets: &'p [Node<'a>]) -> Self {
        let mut decorations = Vec::new();
        if let Some(plank) = main.map(|main| main.get("plank")) {
            let by_repo = plank.get("default_decoration_configs").entries();
            decorations.extend(by_repo.map(|config| DecorationDefault { repo: config.key(), cluster: "*", config }));
            decorations.sort_by_key(|default| (default.repo != "*", default.repo.contains('/')));
            decorations.extend(plank.get("default_decoration_config_entries").items().map(|entry| DecorationDefault {
                repo: entry.get("repo").text_or("*"),
                cluster: entry.get("cluster").text_or("*"),
                config: entry.get("config"),
            }));
        }
        let (mut by_label, mut unconditional) = (FxHashMap::<_, Vec<_>>::default(), Vec::new());
        for (index, preset) in presets.iter().enumerate() {
            match preset.get("labels").entries().next() {
                Some(label) => by_label.entry((label.key(), label.text())).or_default().push(index),
                None => unconditional.push(index),
            }
        }
        let decorate_all = main.is_some_and(|main| main.get("decorate_all_jobs").is_true());
        Self { conventions, decorate_all, decorations, presets, by_label, unconditional }
    }

    fn apply(&self, id: JobId, (kind, list, node): (JobKind, Node<'a>, Node<'a>), in_repo: Option<&'a str>) -> Job<'a> {
        node.prefetch();
        let (decorate, repo) =
            (node.get("decorate"), (kind != JobKind::Periodic).then(|| in_repo.unwrap_or(list.key())));
        let annotations = node.get("annotations");
        let mut job = Job {
            id,
            kind,
            name: node.get("name").text(),
            repo: repo.unwrap_or_default(),
            is_in_repo: in_repo.is_some(),
            is_substituted: false,
            node,
            list,
            labels: node.get("labels"),
            annotations,
            boards: Job::board_list(annotations),
            containers: node.get("spec").get("containers"),
            refs: Ref::all(node, repo),
            decorate: if decorate.kind() == Kind::Bool { decorate.is_true() } else { self.decorate_all },
            decoration: Decoration { defaults: Vec::new(), own: node.get("decoration_config") },
            presets: if node.get("spec").is_set() { self.presets_for(node.get("labels")) } else { Vec::new() },
            volumes: Vec::new(),
            mounts: Vec::new(),
            mismatches: schema::shape(kind.name()).check(node, schema::converts_in_job),
            conventions: self.conventions,
        };
        job.volumes = job.with_presets(node.get("spec"), "volumes").collect();
        job.mounts = job.containers().flat_map(|container| job.with_presets(container.node, "volumeMounts")).collect();
        // Nothing else could expand a variable in an image's or a repository's name.
        let names = job.containers().map(|it| it.image().text()).chain(job.refs().flat_map(|it| [it.org, it.repo]));
        let is_substituted = { names }.any(|name| scan::find(name.as_bytes(), [b'$']).is_some());
        if job.decorate {
            job.decoration.defaults =
                DecorationDefault::matching(&self.decorations, job.refs.first().copied(), job.cluster());
        }
        Job { is_substituted, ..job }
    }

    fn presets_for(&self, labels: Node<'a>) -> Vec<Node<'a>> {
        let selected = labels.entries().filter_map(|label| self.by_label.get(&(label.key(), label.text()))).flatten();
        let mut candidates: Vec<usize> = selected.chain(&self.unconditional).copied().collect();
        candidates.sort_unstable();
        let carries = |wanted: Node| {
            Some(labels.entry(wanted.key())).is_some_and(|label| label.is_present() && label.text() == wanted.text())
        };
        candidates
            .into_iter()
            .map(|index| self.presets[index])
            .filter(|preset| preset.get("labels").entries().all(carries))
            .collect()
    }
}

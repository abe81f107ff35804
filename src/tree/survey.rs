//! Finds Prow's config in a repository: by what `plugins.yaml` maps, and otherwise by content.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::job_directories::{self, JobDirectory, nearest, parent, shared};
use crate::base::source::{EntryKind, Source, SourceFile, paths};
use crate::model::prow;
use crate::model::prow::recognise::{self, Holding};
use crate::model::testgrid::Defaults;
use crate::output::other_generator;
use crate::settings::Layout;
use crate::syntax::yaml::Document;

/// Directories whose files are not evidence of an instance, though its job directory may have such names inside.
#[rustfmt::skip]
const ASIDE: [&str; 12] = [
    "archive", "doc", "docs", "example", "examples", "golden", "sample", "samples", "templates", "test", "tests",
    "third_party",
];

const UPDATER: &str = "config_updater";

/// The files under `root`, outside hidden and vendored directories and those that `enters` refuses.
pub fn files_under(source: &dyn Source, root: &Path, enters: impl Fn(&Path) -> bool + Sync) -> Vec<PathBuf> {
    let is_entered = |path: &PathBuf| {
        let name = paths::file_name(path);
        !name.starts_with('.') && !["node_modules", "target", "vendor"].contains(&name) && enters(path)
    };
    let (mut found, mut level) = (Vec::new(), vec![root.to_owned()]);
    while !level.is_empty() {
        let entries = level.par_iter().flat_map_iter(|directory| source.entries(directory).unwrap_or_default());
        let entries: Vec<_> = entries.filter(|(path, kind)| *kind == EntryKind::File || is_entered(path)).collect();
        level.clear();
        for (path, kind) in entries {
            if kind == EntryKind::File { &mut found } else { &mut level }.push(path);
        }
    }
    found
}

/// Every Prow instance that is configured under `top`, or else its in-repo config alone.
pub fn instances(source: &dyn Source, top: &Path) -> Vec<Layout> {
    let usual = Layout::of_root(top);
    let is_usual = source.is_directory(&usual.jobs) && usual.prow_config.iter().any(|path| source.is_file(path));
    let enters = |directory: &Path| {
        let is_known = is_usual && directory == usual.jobs;
        !(is_known || recognise::is_test_data(paths::file_name(directory)) || directory.join(".git").exists())
    };
    let mut files = files_under(source, top, enters);
    files.retain(|path| paths::is_yaml(path));
    files.sort();
    let survey = Survey { source, top, files };
    let mut trees = Vec::from_iter(is_usual.then(|| usual.clone()));
    let plugins = survey.plugins();
    let mut maps: Vec<Document> = plugins.iter().filter(|it| it.text.contains(UPDATER)).map(parse).collect();
    // Those that map themselves come first, since the others may be links to them or copies.
    maps.sort_by_cached_key(|file| !patterns(file).any(|(pattern, _)| file.path().ends_with(pattern)));
    for tree in maps.iter().flat_map(|plugins| survey.mapped_by(plugins)) {
        if !trees.iter().any(|other| paths::overlap(&other.jobs, &tree.jobs)) {
            trees.push(tree);
        }
    }
    let has_in_repo = prow::in_repo_config(source, top).is_some();
    let is_named = |path: &Path| paths::file_name(path).contains("config");
    if trees.is_empty() || !survey.configs(&trees, is_named).is_empty() {
        let spare = plugins.iter().filter(|it| trees.iter().all(|tree| tree.plugins.as_ref() != Some(&it.path)));
        let more = survey.by_content(&trees, &Vec::from_iter(spare.map(|it| &*it.path)), &maps, has_in_repo);
        trees.extend(more);
    }
    survey.add_testgrids(&mut trees);
    trees
}

/// Whether `directory` has YAML, and none of it is job config. It may be a generator's input.
pub fn holds_only_other_yaml(source: &dyn Source, directory: &Path) -> bool {
    let files = files_under(source, directory, |_| true).into_iter().filter(|path| paths::is_yaml(path));
    let mut is_foreign = files.map(|it| source.read(&it).is_ok_and(|file| recognise::is_foreign(&parse(&file))));
    is_foreign.next() == Some(true) && is_foreign.all(|it| it)
}

struct Survey<'a> {
    source: &'a dyn Source,
    top: &'a Path,
    files: Vec<PathBuf>,
}

impl Survey<'_> {
    fn read(&self, is_wanted: impl Fn(&Path) -> bool + Sync) -> impl ParallelIterator<Item = Arc<SourceFile>> {
        let is_aside = |path: &Path| paths::relative(path, self.top).split('/').any(|part| ASIDE.contains(&part));
        let wanted: Vec<&PathBuf> = self.files.iter().filter(|path| is_wanted(path) && !is_aside(path)).collect();
        wanted.into_par_iter().filter_map(|path| self.source.read(path).ok())
    }

    fn plugins(&self) -> Vec<Arc<SourceFile>> {
        let files = self.read(|path| paths::file_name(path).contains("plugin"));
        files.filter(|file| recognise::has_top_key(file, &["plugins", UPDATER])).collect()
    }

    /// The Prow configs that belong to none of `known`. Links and copies count once.
    fn configs(&self, known: &[Layout], is_wanted: impl Fn(&Path) -> bool + Sync) -> Vec<Arc<SourceFile>> {
        let is_open = |path: &Path| is_wanted(path) && !is_part_of(known, path);
        let mut all: Vec<_> = self.read(is_open).filter(|file| recognise::is_main_config(file, false)).collect();
        let taken = known.iter().filter_map(|it| self.source.read(it.prow_config.as_ref()?).ok());
        let mut taken: Vec<_> = taken.collect();
        // Two instances may well start from one config, each beside its own jobs.
        let has_jobs_beside = |file: &SourceFile| self.source.is_directory(&parent(&file.path).join("jobs"));
        all.sort_by_cached_key(|file| !has_jobs_beside(file));
        all.retain(|file| {
            let is_copy = taken.iter().any(|it| it.text == file.text) && !has_jobs_beside(file);
            taken.push(file.clone());
            !is_copy
        });
        all
    }

    /// The patterns start at the repository's root, which may lie below `top`.
    fn mapped_by(&self, plugins: &Document) -> Vec<Layout> {
        let roots: Vec<&Path> = plugins.path().ancestors().skip(1).take_while(|it| it.starts_with(self.top)).collect();
        let trees = roots.into_iter().rev().map(|root| self.mapped_from(root, plugins));
        trees.into_iter().find(|trees| !trees.is_empty()).unwrap_or_default()
    }

    fn mapped_from(&self, root: &Path, plugins: &Document) -> Vec<Layout> {
        let (mut configs, mut mapped) = (Vec::new(), Vec::new());
        for (pattern, name) in patterns(plugins).filter(|(pattern, _)| paths::stays_inside(pattern)) {
            let fixed: PathBuf = pattern.split('/').take_while(|part| !part.contains(['*', '?', '[', '{'])).collect();
            let (fixed, glob) = (root.join(fixed), prow::globs([pattern]));
            let matches = |path: &Path| path.strip_prefix(root).is_ok_and(|path| glob.is_match(path));
            let under = &self.files[self.files.partition_point(|it| *it < fixed)..];
            let under = &under[..under.partition_point(|it| it.starts_with(&fixed))];
            let mut holding = None;
            for file in under.iter().filter(|it| matches(it)).filter_map(|path| self.source.read(path).ok()) {
                if recognise::is_main_config(&file, file.path == fixed && name == "config") {
                    configs.push(file.path.clone());
                } else {
                    holding = recognise::holding(&file).or(holding);
                }
                if holding == Some(Holding::Jobs) {
                    break;
                }
            }
            let directory = if self.source.is_file(&fixed) { parent(&fixed) } else { &fixed };
            mapped.extend(holding.map(|it| (directory.to_owned(), pattern, it, matches(plugins.path()))));
        }
        let mut by_config = BTreeMap::<Option<&PathBuf>, Vec<_>>::new();
        for map in &mapped {
            let config = nearest(&map.0, &configs).or_else(|| nearest(plugins.path(), &configs));
            by_config.entry(config).or_default().push(map);
        }
        by_config.retain(|_, maps| maps.iter().any(|(_, _, holding, _)| *holding == Holding::Jobs));
        let trees = by_config.into_iter().map(|(config, maps)| {
            let unmapped = || nearest(plugins.path(), &paths_of(&self.configs(&[], |_| true))).cloned();
            let beside = || {
                let files = self.read(|path| parent(path) == parent(plugins.path()));
                Some(files.find_first(|file| recognise::is_main_config(file, false))?.path.clone())
            };
            let config = config.cloned().or_else(beside).or_else(unmapped);
            Layout {
                include: maps.iter().map(|(_, pattern, ..)| (*pattern).to_owned()).collect(),
                is_mixed: maps.iter().any(|(.., matches_more)| *matches_more),
                ..found(root, shared(maps.iter().map(|(directory, ..)| &**directory)), config, Some(plugins.path()))
            }
        });
        trees.collect()
    }

    /// The trees in what `known` leaves over. Job directories that share a Prow config are one.
    fn by_content(&self, known: &[Layout], plugins: &[&Path], maps: &[Document], has_in_repo: bool) -> Vec<Layout> {
        let configs = self.configs(known, |_| true);
        let files = self.read(|path| !is_part_of(known, path)).filter_map(|file| {
            Some((file.path.clone(), recognise::holding(&file).filter(|_| !recognise::is_main_config(&file, false))?))
        });
        let (mut files, all): (Vec<_>, _) = (files.collect(), paths_of(&configs));
        self.drop_inputs(&mut files);
        let is_mapped = |path: &&PathBuf| maps.iter().flat_map(patterns).any(|(it, _)| self.top.join(it) == **path);
        let mapped: Vec<&PathBuf> = all.iter().filter(is_mapped).collect();
        let mut groups = BTreeMap::<_, Vec<JobDirectory>>::new();
        for directory in job_directories::of(self.top, &files, &all, known) {
            groups
                .entry(directory.config.or_else(|| nearest(directory.path, &mapped).copied()))
                .or_default()
                .push(directory);
        }
        let plugins_of =
            |config: &Path| nearest(config, plugins).copied().filter(|it| it.starts_with(parent(parent(config))));
        let tree = |jobs: PathBuf, config: Option<&PathBuf>| Layout {
            is_mixed: true,
            ..found(self.top, jobs, config.cloned(), config.and_then(|it| plugins_of(it)))
        };
        let (mut trees, mut strays) = (Vec::new(), Vec::new());
        for (config, directories) in groups {
            // Beside another kind of config, a few jobs with nothing else to say for them are likelier to be samples.
            let counts = |directory: &JobDirectory| match config {
                Some(config) => known.is_empty() || plugins_of(config).is_some() || directory.is_with_config,
                None => known.is_empty() && (directory.is_named || !has_in_repo),
            };
            let (sets, others) = job_directories::choose(directories, config.map(PathBuf::as_path), counts);
            strays.extend(others);
            trees.extend(sets.iter().map(|set| Layout {
                include: job_directories::globs(self.top, set),
                ..tree(shared(set.iter().map(|directory| directory.path)), config)
            }));
        }
        // A small instance keeps its jobs in the main config, or leaves them to each repository.
        let is_alone = known.is_empty() && trees.is_empty();
        let has_jobs = |config: &Arc<SourceFile>| !job_names(config).is_empty();
        // Beside a config that has jobs, one that has none is a template, a seed or a part of it.
        let is_idle = is_alone && !configs.iter().any(has_jobs);
        for config in &configs {
            let (has_jobs, has_plugins) = (has_jobs(config), plugins_of(&config.path).is_some());
            let counts = if is_alone {
                has_jobs || has_plugins && is_idle
            } else {
                has_jobs && (known.is_empty() || has_plugins)
            };
            // A ConfigMap only seeds the config that `config_updater` then puts in its place.
            let is_seed =
                !mapped.is_empty() && !mapped.contains(&&config.path) && recognise::unwrapped(&parse(config)).is_some();
            if counts && !is_seed && trees.iter().all(|tree: &Layout| tree.prow_config.as_ref() != Some(&config.path)) {
                trees.push(tree(config.path.clone(), Some(&config.path)));
            }
        }
        if trees.is_empty() && known.is_empty() && has_in_repo {
            trees.push(Layout { is_found: true, ..Layout::of_root(self.top) });
        }
        if let Some(first) = trees.first_mut() {
            first.strays = strays;
        }
        trees
    }

    /// Drops each job file whose jobs all stand in generated files of other directories too: it is their generator's input.
    fn drop_inputs(&self, files: &mut Vec<(PathBuf, Holding)>) {
        let outputs = self.read(|_| !files.is_empty()).filter(|file| other_generator(file).is_some());
        let outputs: Vec<_> = outputs.map(|file| (job_names(&file), file)).collect();
        let homes: BTreeMap<&String, &Path> =
            outputs.iter().flat_map(|(names, file)| names.iter().map(|name| (name, parent(&file.path)))).collect();
        let is_input = |path: &Path| {
            let Some(file) = self.source.read(path).ok().filter(|file| other_generator(file).is_none()) else {
                return false;
            };
            let names = job_names(&file);
            !names.is_empty() && names.iter().all(|name| homes.get(name).is_some_and(|home| *home != parent(path)))
        };
        files.retain(|(path, _)| homes.is_empty() || !is_input(path));
    }

    /// TestGrid's files lie with their defaults.
    fn add_testgrids(&self, trees: &mut [Layout]) {
        let is_apart = |path: &Path| trees.iter().all(|tree| !tree.jobs.starts_with(parent(path)));
        let defaults =
            self.read(|path| trees.iter().any(|it| it.is_found) && path.ends_with("default.yaml") && is_apart(path));
        let defaults = defaults.filter(|file| recognise::has_top_key(file, &[Defaults::GROUP]));
        let all: Vec<PathBuf> = defaults.map(|file| parent(&file.path).to_owned()).collect();
        let jobs: Vec<PathBuf> = trees.iter().map(|tree| tree.jobs.clone()).collect();
        for directory in all.iter().filter(|it| !all.iter().any(|other| other != *it && it.starts_with(other))) {
            // Boards that two instances may share are judged with neither's jobs.
            let owner = trees.iter_mut().find(|tree| tree.is_found && Some(&tree.jobs) == nearest(directory, &jobs));
            owner.into_iter().for_each(|tree| tree.testgrid = Some(directory.clone()));
        }
    }
}

fn found(root: &Path, jobs: PathBuf, prow_config: Option<PathBuf>, plugins: Option<&Path>) -> Layout {
    let usual = Layout::of_root(root);
    let (prow_config, plugins) =
        (prow_config.or(usual.prow_config.clone()), plugins.map(Path::to_owned).or(usual.plugins.clone()));
    Layout { jobs, prow_config, plugins, is_found: true, ..usual }
}

/// Each pattern of `config_updater.maps`, with the name of its ConfigMap.
fn patterns(plugins: &Document) -> impl Iterator<Item = (&str, &str)> {
    plugins.root().get(UPDATER).get("maps").entries().map(|entry| (entry.key(), entry.get("name").text()))
}

fn is_part_of(trees: &[Layout], path: &Path) -> bool {
    trees.iter().any(|tree| path.starts_with(&tree.jobs) || tree.prow_config.as_deref() == Some(path))
}

fn job_names(file: &Arc<SourceFile>) -> Vec<String> {
    let document = parse(file);
    let document = recognise::unwrapped(&document).unwrap_or(document);
    prow::JobKind::jobs_in(document.root()).map(|(.., job)| job.get("name").text().to_owned()).collect()
}

fn parse(file: &Arc<SourceFile>) -> Document {
    Document::parse(file.clone())
}

fn paths_of(files: &[Arc<SourceFile>]) -> Vec<PathBuf> {
    files.iter().map(|file| file.path.clone()).collect()
}

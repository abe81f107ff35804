//! Which directories are an instance's job directories, going by where its job files and configs lie.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::base::source::paths;
use crate::model::prow::recognise::Holding;
use crate::settings::Layout;

/// A directory of job files.
pub struct JobDirectory<'a> {
    pub path: &'a Path,
    /// Its Prow config, if one is nearer than the rest.
    pub config: Option<&'a PathBuf>,
    /// Whether its name says what it holds.
    pub is_named: bool,
    /// Whether it lies in its config's directory, or bears that directory's name.
    pub is_with_config: bool,
    /// Whether the rest of the repository lies below it, so that only its own files count.
    is_flat: bool,
    job_files: usize,
}

/// The directories that hold `files`, none of which is in a tree that is already `known`.
pub fn of<'a>(
    top: &Path,
    files: &'a [(PathBuf, Holding)],
    configs: &'a [PathBuf],
    known: &[Layout],
) -> Vec<JobDirectory<'a>> {
    let steps = |path: &'a Path| {
        let mut steps: Vec<&Path> = parent(path).ancestors().take_while(|it| *it != top).collect();
        steps.reverse();
        steps
    };
    let says_jobs =
        |it: &&Path| ["job", "submit", "periodic", "preset"].iter().any(|w| paths::file_name(it).contains(w));
    // As `jobs/aws` is for `prow/aws/config.yaml`.
    let namesake = |directory: &Path| configs.iter().find(|it| parent(it).file_name() == directory.file_name());
    let mut is_divided = BTreeMap::new();
    for steps in files.iter().map(|(path, _)| steps(path)) {
        if let Some(at) = steps.iter().position(says_jobs) {
            let has_namesake = configs.len() > 1 && steps.get(at + 1).and_then(|it| namesake(it)).is_some();
            *is_divided.entry(steps[at]).or_insert(true) &= has_namesake;
        }
    }
    let mut candidates = BTreeMap::new();
    for (path, holding) in files {
        let steps = steps(path);
        let holds_a_tree = |directory: &Path| known.iter().any(|tree| tree.jobs.starts_with(directory));
        let named = steps.iter().position(says_jobs);
        let directory = match named {
            Some(at) if is_divided[steps[at]] || holds_a_tree(steps[at]) => steps.get(at + 1),
            Some(at) => steps.get(at),
            None => steps.iter().find(|it| !holds_a_tree(it) && !configs.iter().any(|config| config.starts_with(it))),
        };
        let (directory, is_flat) = (directory.copied().unwrap_or(parent(path)), directory.is_none());
        let namesake = namesake(directory).filter(|_| named.is_some_and(|at| steps[at] != directory));
        let it = candidates.entry(directory).or_insert_with(|| {
            let config = namesake.or_else(|| nearest(directory, configs));
            let is_inside = |beside: &Path| directory == beside || beside != top && directory.starts_with(beside);
            let is_with_config = namesake.is_some() || config.is_some_and(|it| is_inside(parent(it)));
            JobDirectory { path: directory, config, is_named: named.is_some(), is_with_config, is_flat, job_files: 0 }
        });
        it.job_files += usize::from(*holding == Holding::Jobs);
    }
    candidates.into_values().collect()
}

/// Sorts directories that have the same config, or none, into the sets of each instance and those taken for samples.
/// A directory is taken for samples only if another is both likelier to hold real jobs and no smaller.
pub fn choose<'a>(
    candidates: Vec<JobDirectory<'a>>,
    config: Option<&Path>,
    counts: impl Fn(&JobDirectory) -> bool,
) -> (Vec<Vec<JobDirectory<'a>>>, Vec<PathBuf>) {
    let rank = |it: &JobDirectory| (it.is_named || it.is_with_config, config.map(|config| depth(it.path, config)));
    let best = candidates.iter().filter(|it| counts(it) && it.job_files > 0).map(|it| (rank(it), it.job_files)).max();
    let (mut sets, mut strays) = (BTreeMap::<_, Vec<JobDirectory>>::new(), Vec::new());
    for it in candidates {
        if counts(&it) && best.is_some_and(|(best, files)| rank(&it) >= best || it.job_files > files) {
            // Without a config to join them, only siblings are one instance.
            sets.entry(config.is_none().then(|| parent(it.path))).or_default().push(it);
        } else if it.job_files > 0 {
            strays.push(it.path.to_owned());
        }
    }
    (sets.into_values().filter(|set| set.iter().any(|it| it.job_files > 0)).collect(), strays)
}

/// Patterns that pick the files of `candidates` out of the directory that they share. One whole directory needs none.
pub fn globs(top: &Path, candidates: &[JobDirectory]) -> Vec<String> {
    let glob = |it: &JobDirectory| {
        let directory = globset::escape(&paths::relative(it.path, top));
        let glob = format!("{directory}/{}*.{{yaml,yml}}", if it.is_flat { "" } else { "**/" });
        glob.trim_start_matches("./").to_owned()
    };
    if matches!(candidates, [it] if !it.is_flat) { Vec::new() } else { candidates.iter().map(glob).collect() }
}

pub fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// The deepest directory that holds all of `paths`.
pub fn shared<'p>(paths: impl Iterator<Item = &'p Path>) -> PathBuf {
    let both = |a: &'p Path, b: &'p Path| a.ancestors().find(|top| b.starts_with(top)).unwrap_or(a);
    paths.reduce(both).map(Path::to_owned).unwrap_or_default()
}

/// How many directories two paths share.
fn depth(a: &Path, b: &Path) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

/// The it that shares the most directories with `path`, or else lies in the last of them, unless two do.
pub fn nearest<'c, P: AsRef<Path>>(path: &Path, candidates: &'c [P]) -> Option<&'c P> {
    let nearness = |it: &P| (depth(path, it.as_ref()), path.starts_with(parent(it.as_ref())));
    let best = candidates.iter().max_by_key(|it| nearness(it))?;
    (candidates.iter().filter(|it| nearness(it) == nearness(best)).count() == 1).then_some(best)
}

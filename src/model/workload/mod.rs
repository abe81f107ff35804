//! What a job runs: its commands and scripts, the flags that reach each program, the tests it
//! selects, what it clones, and the machines that it boots.
//!
//! Nothing here judges. What cannot be told from the text is left out, so that rules stay silent on it.

mod build;
mod call;
pub mod checkout;
mod command;
mod demand;
mod ignition;
mod machine;
pub mod paths;
mod platform;
mod repository;
mod runner;
pub mod selection;
mod text;
mod time_limit;
pub mod tools;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use crate::model::flags::Role;
pub use build::Build;
pub use call::{Argument, Call, Program, Split};
pub use checkout::{Checkouts, Cloner};
pub use command::{Commands, Launch, Prefix, Script, Variable, WRAPPERS};
pub use demand::Demand;
pub use ignition::Ignition;
pub use machine::{Cgroup, Driver, Machine, Runtime};
pub use paths::{NamedPath, Use};
pub use platform::Axis;
pub use repository::{Flaw, Repository, meant_path};
pub use runner::{TestRun, Tested, Unknown};
pub use selection::{Filter, Selection};
pub use text::Text;
pub use time_limit::TimeLimit;
pub use tools::{Facility, Need};

use crate::base::scan;
use crate::model::image::Image;
use crate::model::prow::Job;
use crate::settings::Releases;

pub struct Workload<'a> {
    pub job: &'a Job<'a>,
    pub repository: &'a Repository<'a>,
    pub commands: Commands<'a>,
    pub selections: Vec<Selection<'a>>,
    pub checkouts: Checkouts<'a>,
    pub paths: Vec<NamedPath<'a>>,
    pub demands: Vec<Demand<'a>>,
    pub image_config: Option<ImageConfig<'a>>,
    pub time_limits: Vec<TimeLimit<'a>>,
}

/// The file that lists the machines of a node test.
pub struct ImageConfig<'a> {
    pub written: Text<'a>,
    /// Absolute, in the pod, if that can be told.
    pub resolved: Option<String>,
    /// From the root of test-infra, if it is meant to be there.
    pub in_tree: Option<String>,
    /// Empty unless the file is in the tree.
    pub machines: Arc<[Machine]>,
}

impl<'a> Workload<'a> {
    pub fn new(job: &'a Job<'a>, repository: &'a Repository<'a>) -> Self {
        let (commands, checkouts) = (Commands::of(job), Checkouts::of(job));
        let (selections, paths) = (Selection::all(&commands), paths::named(&commands, &checkouts));
        let demands = Demand::all(&commands);
        let time_limits = TimeLimit::all(&commands);
        let mut workload =
            Self { job, repository, commands, selections, checkouts, paths, demands, image_config: None, time_limits };
        workload.image_config = workload.find_image_config();
        workload
    }

    pub fn calls_to(&self, program: Program) -> impl DoubleEndedIterator<Item = &Call<'a>> + Clone {
        self.commands.calls.iter().filter(move |call| call.program == program)
    }

    /// Whether any command starts one of these programs.
    pub fn runs(&self, names: &[&str]) -> bool {
        self.commands.calls.iter().any(|call| call.runs(names))
    }

    /// The value that a program's flag ends up with.
    pub fn value(&self, program: Program, flag: &str) -> Option<&Text<'a>> {
        self.calls_to(program).rev().find_map(|call| call.value(flag))
    }

    /// The last value that the job or a preset gives a variable.
    #[inline]
    pub fn variable(&self, name: &str) -> Option<&Text<'a>> {
        self.commands
            .variables
            .iter()
            .rfind(|variable| scan::is_same(&variable.name, name))
            .map(|variable| &variable.value)
    }

    /// Every flag that has a value, and every variable that the job itself sets, as a name and a value.
    pub fn settings(&self) -> impl Iterator<Item = (&str, &Text<'a>)> + Clone {
        let flags = self.commands.calls.iter().flat_map(|call| &call.arguments);
        let flags = flags.filter_map(|flag| flag.value.as_ref().map(|value| (flag.name(), value)));
        flags.chain(self.commands.own_variables().map(|variable| (&*variable.name, &variable.value)))
    }

    /// A fragment may lack the presets that its labels select.
    pub fn knows_presets(&self) -> bool {
        self.repository.is_checkout() || !self.job.labels.is_filled()
    }

    /// Whether `$(NAME)` in an item gets a value: Kubernetes knows only the container's `env`, Prow's part included.
    pub fn is_in_env(&self, name: &str) -> bool {
        let holders = self.job.presets.iter().copied().chain(self.job.containers().map(|container| container.node));
        tools::TOOLS.is_set_by_prow(name)
            || holders.flat_map(|it| it.get("env").items()).any(|it| it.get("name").text() == name)
    }

    /// The working directory of a call, if the commands before it let that be told.
    pub fn directory_of(&self, call: usize) -> Option<String> {
        let start = self.checkouts.first().filter(|_| self.checkouts.cloner == Cloner::Prow)?.directory.clone();
        let mut moves = self.commands.calls[..call].iter().filter(|call| call.runs(&["cd", "pushd", "popd"]));
        moves.try_fold(start, |directory, call| paths::entered(call, Some(&directory), &self.checkouts))
    }

    /// The filters that hold no variable, and so can be judged.
    pub fn filters(&self) -> impl Iterator<Item = (&Selection<'a>, &Filter<'a>)> {
        let all = self.selections.iter().flat_map(|selection| selection.filters.iter().map(move |it| (selection, it)));
        all.filter(|(_, filter)| filter.text.is_literal())
    }

    pub fn machines(&self) -> &[Machine] {
        self.image_config.as_ref().map_or(&[], |config| &config.machines)
    }

    /// The files of the config's own repository that the job reads, by path from its root: those that it names or downloads,
    /// those that its machines boot with, and those that any of them names in turn.
    pub fn files(&self) -> BTreeSet<String> {
        let config = self
            .image_config
            .iter()
            .flat_map(|config| config.resolved.as_deref().into_iter().chain([&*config.written]));
        let booted = self.machines().iter().flat_map(|machine| &machine.files).map(String::as_str);
        let named = self.paths.iter().map(|path| &*path.resolved).chain(config).chain(booted).filter_map(meant_path);
        let texts = self.job.containers().flat_map(|it| it.words().chain(it.variables().map(|(_, value)| value)));
        let urls = texts.filter(|it| it.text().contains("://")).flat_map(|it| repository::path_words(it.text()));
        self.repository
            .with_those_named_in(named.chain(urls.filter_map(repository::downloaded)).map(str::to_owned).collect())
    }

    /// The minor version of the Kubernetes under test: that of its release branch, or else what master was
    /// when the job's image was built. Images are bumped every few weeks, so that is a close guess.
    pub fn kubernetes_minor(&self) -> Option<u32> {
        let (names, main_repo) = (&self.job.conventions.release, &self.job.conventions.policy.main_repo);
        let own = self.job.release_branches().filter(|_| self.job.repo == main_repo);
        let cloned = self.checkouts.list.iter().filter(|checkout| checkout.is(main_repo));
        let released = own.chain(cloned.filter_map(|checkout| names.of_branch(checkout.branch.as_ref()?))).next();
        let by_image = || self.job.containers().find_map(|it| minor_of_image(Image::parse(it.image().text()), names));
        released.map(|release| release.minor).or_else(by_image)
    }

    /// Where a path leads that the node test launcher opens. It runs in the Kubernetes checkout.
    pub fn resolve_for_launcher(&self, path: &str) -> Option<String> {
        let kubernetes =
            self.checkouts.list.iter().find(|checkout| checkout.is(&self.job.conventions.policy.main_repo));
        paths::resolve(path, kubernetes.map(|checkout| checkout.directory.as_str()), &self.checkouts)
    }

    fn find_image_config(&self) -> Option<ImageConfig<'a>> {
        let setting = |flag, variable| {
            let in_flag = self.value(Program::NodeTester, flag).or_else(|| self.value(Program::NodeLauncher, flag));
            let value = in_flag.or_else(|| self.variable(variable)).filter(|value| !value.is_empty())?;
            Some(value.inside_quotes().unwrap_or_else(|| value.clone()))
        };
        let written = setting("image-config-file", "IMAGE_CONFIG_FILE")?;
        let path = match setting("image-config-dir", "IMAGE_CONFIG_DIR") {
            // The launcher joins the two even where the file's path is absolute.
            Some(directory) if !written.starts_with('$') => format!("{directory}/{written}"),
            _ => written.to_string(),
        };
        let in_tree = repository::meant_path(&path);
        Some(ImageConfig {
            resolved: self.resolve_for_launcher(&path),
            in_tree: in_tree.map(str::to_owned),
            machines: in_tree.map(|path| self.repository.machines(path)).unwrap_or_default(),
            written,
        })
    }
}

/// Reads a tag such as `v20240815-0123abcd-master` or `v20240815-0123abcd-1.30`.
fn minor_of_image(image: Image, names: &Releases) -> Option<u32> {
    if let Some(release) = names.parse(image.variant().unwrap_or_default()).filter(|_| image.tag.starts_with('v')) {
        return Some(release.minor);
    }
    let date: u32 = image.date()?[1..].parse().ok()?;
    // Kubernetes has three releases a year, and 1.21 was the first of 2021.
    let months = (date / 10_000 * 12 + date / 100 % 100).saturating_sub(2021 * 12 + 1);
    Some(21 + months / 4)
}

//! Paths that lead to no checkout, or to no file of test-infra.

use super::own_repository::{absent_operands, idle_triggers};
use crate::base::words::nearest;
use crate::generate::render::header;
use crate::lint::prelude::*;
use crate::model::workload::checkout::{BOOTSTRAP_TEST_INFRA, PROW_SOURCES, within};

use crate::model::workload::{Call, Checkouts, Cloner, NamedPath, Program, Repository, Text, Use, WRAPPERS, Workload};

pub const RULES: &[Rule] = &[PATH_NOT_CLONED, MISSING_FILE];

/// A path in the pod, and the place in the job that leads to it.
struct Wanted<'w> {
    path: String,
    origin: Origin<'w>,
}

enum Origin<'w> {
    Job(&'w NamedPath<'w>),
    ImageConfig(&'w Text<'w>),
    /// The metadata of the image config that this text names.
    Metadata(&'w Text<'w>),
}

impl Wanted<'_> {
    fn all<'w>(workload: &'w Workload) -> Vec<Wanted<'w>> {
        let named = workload.paths.iter().map(|path| Wanted { path: path.resolved.clone(), origin: Origin::Job(path) });
        let mut all: Vec<_> = named.collect();
        if let Some(config) = &workload.image_config {
            all.extend(
                config.resolved.clone().map(|path| Wanted { path, origin: Origin::ImageConfig(&config.written) }),
            );
            let files = config.machines.iter().flat_map(|machine| &machine.files);
            let paths = files.filter_map(|file| workload.resolve_for_launcher(file));
            all.extend(paths.map(|path| Wanted { path, origin: Origin::Metadata(&config.written) }));
        }
        all
    }

    /// Reports that it `is` something, at the line of the job that is to blame.
    fn report(&self, workload: &Workload, shown: &str, is: &str, help: String, report: &mut Report) {
        let (at, by) = match self.origin {
            Origin::Job(NamedPath { preset: Some(preset), .. }) => {
                let label = preset.get("labels").entries().next().map(|label| label.key()).unwrap_or_default();
                (workload.job.label(label).key_location(), format!(", which `{label}` names,"))
            }
            Origin::Job(path) => (path.written.location(), String::new()),
            Origin::ImageConfig(written) => (written.location(), String::new()),
            Origin::Metadata(written) => (written.location(), ", which the image config names,".to_owned()),
        };
        let finding = report.add(at, format!("`{shown}`{by} {is}"), help);
        if matches!(self.origin, Origin::Job(path) if path.usage == Use::Mentioned) {
            finding.severity(Warning);
        }
    }
}

const PATH_NOT_CLONED: Rule = Rule {
    name: RuleName("intent/path-not-cloned"),
    summary: "a path leads into a repository that the job does not clone there",
    why: "Prow clones the job's own repository and each of `extra_refs` under `/home/prow/go/src`, at its `path_alias` or \
          else at `github.com/ORG/REPO`. `/go/src` and `/workspace/test-infra` are where bootstrap cloned. Paths in the \
          job's presets and in its image config count too, as does the Kubernetes that a node test builds. \
          A path that is only handed to a program is a warning.",
    bad: "# in the container of a periodic\nargs: [../kubeadm/kinder/ci/kinder-run.sh]",
    good: "# in a periodic\nextra_refs:\n\
           - {org: kubernetes, repo: kubernetes, base_ref: master, path_alias: k8s.io/kubernetes}\n\
           - {org: kubernetes, repo: kubeadm, base_ref: main, path_alias: k8s.io/kubeadm}\n\
           # in its container\nargs: [../kubeadm/kinder/ci/kinder-run.sh]",
    check: Check::Workload(path_not_cloned),
    ..Rule::WAIVABLE
};

fn path_not_cloned(workload: &Workload, report: &mut Report) {
    let checkouts = &workload.checkouts;
    if checkouts.cloner == Cloner::Unknown {
        return;
    }
    let mut reported = Vec::new();
    for wanted in Wanted::all(workload).iter().filter(|wanted| !is_provided(workload, &wanted.path)) {
        let directory = repository_directory(&wanted.path, checkouts);
        if !reported.iter().any(|earlier| earlier == directory) {
            reported.push(directory.to_owned());
            wanted.report(workload, directory, "is not cloned", how_to_clone(directory, checkouts), report);
        }
    }

    if checkouts.cloner == Cloner::Prow && checkouts.list.is_empty() {
        nothing_cloned(workload, report);
    }
    if reported.is_empty() {
        kubernetes_not_cloned(workload, report);
    }
}

fn is_provided(workload: &Workload, path: &str) -> bool {
    let checkouts = &workload.checkouts;
    // kubetest unpacks Kubernetes' sources into `$GOPATH` when asked to.
    let is_unpacked = || {
        path.contains("/src/k8s.io/kubernetes")
            && workload.calls_to(Program::Kubetest).any(|call| call.flag("extract-source").is_some())
    };
    // Nothing says for sure which repository in-repo config is of, and so where it is cloned.
    let may_be_own = workload.job.is_in_repo && !workload.job.get("path_alias").is_filled();
    !checkouts.is_in_sources(path)
        || may_be_own
        || checkouts.holding(path).is_some()
        || checkouts.list.iter().any(|checkout| within(&checkout.directory, path).is_some())
        || path == checkouts.sources()
        || checkouts
            .import_path(path)
            .map(|it| it.trim_end_matches('/'))
            .is_some_and(|it| it.split('/').count() < parts_of_repository(it))
        || checkouts.cloner == Cloner::Bootstrap && within(path, BOOTSTRAP_TEST_INFRA).is_some()
        || is_unpacked()
}

/// A shorter import path is the directory of a host or an organisation, which a job may well make or list.
fn parts_of_repository(import_path: &str) -> usize {
    if import_path.starts_with("github.com/") { 3 } else { 2 }
}

/// As much of a path as names a repository.
fn repository_directory<'p>(path: &'p str, checkouts: &Checkouts) -> &'p str {
    let Some(import_path) = checkouts.import_path(path) else { return BOOTSTRAP_TEST_INFRA };
    let parts = parts_of_repository(import_path);
    let length = import_path.match_indices('/').nth(parts - 1).map_or(import_path.len(), |(at, _)| at);
    &path[..path.len() - import_path.len() + length]
}

fn how_to_clone(directory: &str, checkouts: &Checkouts) -> String {
    let name = directory.rsplit('/').next().unwrap_or_default();
    let alias = checkouts.import_path(directory).unwrap_or("k8s.io/test-infra");
    let is_in_place = within(directory, checkouts.sources()).is_some();
    match (checkouts.list.iter().find(|checkout| checkout.repo == name), checkouts.cloner) {
        (Some(found), _) => format!("{}/{name} is cloned to `{}`; make the two agree", found.org, found.directory),
        (None, Cloner::Bootstrap) => format!("add `--repo={alias}` and `--root=/go/src`, and look under `/go/src`"),
        _ if is_in_place => format!("add it to `extra_refs`, with `path_alias: {alias}`"),
        _ => format!("add it to `extra_refs`, and write `{PROW_SOURCES}/{alias}`"),
    }
}

/// Node tests and kubetest's `--build` are built from a checkout of Kubernetes, which no argument need name.
fn kubernetes_not_cloned(workload: &Workload, report: &mut Report) {
    const DIRECTORY: &str = "/home/prow/go/src/k8s.io/kubernetes";
    let (checkouts, calls) = (&workload.checkouts, &workload.commands.calls);
    if checkouts.cloner != Cloner::Prow || calls.iter().any(|call| call.runs(&["git"])) {
        return;
    }
    let by_kubetest = workload.value(Program::Kubetest, "deployment").filter(|deployment| &***deployment == "node");
    let build = workload.calls_to(Program::Kubetest).find_map(|call| call.flag("build")).map(|flag| &flag.text);
    let by_kubetest = by_kubetest.or(build);
    let by_tester = workload.value(Program::NodeTester, "repo-root").filter(|root| &***root == ".");
    // kubetest looks in `$GOPATH`; the tester runs `make` wherever the job starts.
    let lacking = (by_kubetest.filter(|_| !is_provided(workload, DIRECTORY)))
        .or(by_tester.filter(|_| !checkouts.list.iter().any(|checkout| checkout.repo == "kubernetes")));
    if let Some(at) = lacking {
        let message = format!("the tests are built in `{DIRECTORY}`, which is not cloned");
        report.add(at, message, how_to_clone(DIRECTORY, checkouts)).severity(Warning);
    }
}

/// A job with no refs that starts by running a file of some repository.
fn nothing_cloned(workload: &Workload, report: &mut Report) {
    let is_preamble = |call: &&Call| call.runs(&WRAPPERS) || call.runs(&["bash", "sh", "env", "set", "export"]);
    let first = workload.commands.calls.iter().find(|call| !is_preamble(call)).and_then(Call::executable);
    let is_in_repository = |path: &str| path == "make" || path.contains('/') && !path.starts_with(['/', '$', '~']);
    if let Some(first) = first.map(|first| &first.text).filter(|first| is_in_repository(first)) {
        // Another image than the shared runners may bring the file itself.
        let is_runner = workload.commands.launches.iter().any(|launch| launch.is_wrapped && launch.image.is_some());
        let severity = if is_runner { Error } else { Warning };
        let message = format!("`{first}` needs a repository, and the job clones none");
        report.add(first, message, "add the repository to `extra_refs`").severity(severity);
    }
}

pub const MISSING_FILE: Rule = Rule {
    name: RuleName("intent/missing-file"),
    summary: "a path into test-infra names no file of the tree",
    why: "The runner cannot open its image config, a machine's start-up file or a script. Paths into the job's checkout of \
          test-infra are looked up in the tree, and so are the `key<path` entries in the metadata of its image config. \
          So are the operands of a job that runs in test-infra, and what its `run_if_changed` waits for. \
          In a partial copy of test-infra, paths into what was left out are not judged.",
    needs: &[Input::Checkout],
    bad: "# in experiment/soak.sh\n# in the container of a periodic\nargs: [../test-infra/experiment/soak-test.sh]",
    good: "# in experiment/soak.sh\n# in the container of a periodic\nargs: [../test-infra/experiment/soak.sh]",
    check: Check::Workload(missing_file),
    ..Rule::KUBERNETES_ONLY
};

fn missing_file(workload: &Workload, report: &mut Report) {
    let (repository, mut reported) = (workload.repository, Vec::new());
    let node_files = &workload.job.conventions.layout.node_files;
    // A partial copy stays one when a manifest renders its own machines into it.
    let has_node_files = || repository.files_under(node_files).any(|file| header::owner(&file.text).is_none());
    for wanted in &Wanted::all(workload) {
        let Some(path) = in_test_infra(&wanted.path, &workload.checkouts) else {
            sought_in_kubernetes(wanted, workload, report);
            continue;
        };
        let is_implicit = |written: &Text| !written.contains("test-infra/") && !written.starts_with("jobs/");
        let is_explicit = !matches!(wanted.origin, Origin::Job(path) if is_implicit(&path.written));
        let top = path.split('/').next().unwrap_or_default();
        // Jobs that start in test-infra use far more of it, and may run what they have just built.
        let is_judged = || match is_explicit {
            true => top != node_files && repository.has(top) || has_node_files(),
            false => repository.has(top) && repository.has("go.mod"),
        };
        if !path.is_empty() && !repository.has(path) && is_judged() && !reported.iter().any(|it| it == path) {
            reported.push(path.to_owned());
            wanted.report(workload, path, "is not in test-infra", what_is_there(path, repository), report);
        }
    }
    for (written, path) in absent_operands(workload).into_iter().filter(|(_, path)| !reported.contains(path)) {
        report
            .add(written, format!("`{path}` is not in test-infra"), what_is_there(&path, repository))
            .severity(Warning);
    }
    idle_triggers(workload, report);
}

/// A file of test-infra's `jobs/`, named as if the launcher ran there.
fn sought_in_kubernetes(wanted: &Wanted, workload: &Workload, report: &mut Report) {
    if let Some((checkout, path)) = workload.checkouts.holding(&wanted.path)
        && checkout.is("kubernetes/kubernetes")
        && path.starts_with("jobs/e2e_node/")
    {
        let help = "give its whole path in the checkout of test-infra".to_owned();
        wanted.report(workload, path, "is looked for in Kubernetes, not in test-infra", help, report);
    }
}

/// A path relative to the job's checkout of test-infra's default branch.
fn in_test_infra<'p>(path: &'p str, checkouts: &Checkouts) -> Option<&'p str> {
    match checkouts.holding(path) {
        Some((checkout, rest)) => {
            let is_current = checkout.branch.as_deref().is_none_or(|branch| matches!(branch, "master" | "main"));
            (checkout.is("kubernetes/test-infra") && is_current).then_some(rest)
        }
        None => within(path, BOOTSTRAP_TEST_INFRA).filter(|_| checkouts.cloner == Cloner::Bootstrap),
    }
}

/// Help that names the nearest entry where the path leaves the tree.
fn what_is_there(path: &str, repository: &Repository) -> String {
    let mut ancestors = path.rmatch_indices('/').map(|(at, _)| (&path[..at], &path[at + 1..]));
    let Some((directory, rest)) = ancestors.find(|(directory, _)| repository.has(directory)) else {
        return "add the file, or correct the path".to_owned();
    };
    let (name, names) = (rest.split('/').next().unwrap_or_default(), repository.names_in(directory));
    match nearest(name, names.iter().map(String::as_str)) {
        Some(near) => format!("add it, or correct the path; the nearest name is `{directory}/{near}`"),
        None => format!("add it, or correct the path; `{directory}` has no `{name}`"),
    }
}

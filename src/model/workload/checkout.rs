//! Which repositories a job clones, and where they land in its pod.

use super::Text;
use super::command::is_bootstrap;
use crate::base::scan;
use crate::model::flags::Flag;
use crate::model::prow::{Container, Job, Ref};
use crate::settings::Conventions;
use crate::syntax::grammar::duration::Duration;
use crate::syntax::yaml::Node;

/// `$GOPATH/src` in a decorated pod.
pub const PROW_SOURCES: &str = "/home/prow/go/src";
/// `$GOPATH/src` in the images that run bootstrap jobs.
pub const IMAGE_SOURCES: &str = "/go/src";
/// Where bootstrap clones without a `--root`.
pub const WORKSPACE: &str = "/workspace";
/// Where a bootstrap image clones test-infra before anything else.
pub const BOOTSTRAP_TEST_INFRA: &str = "/workspace/test-infra";

pub struct Checkout<'a> {
    pub org: &'a str,
    pub repo: &'a str,
    /// Absolute, in the pod.
    pub directory: String,
    /// Absent for the job's own repository, whose branch the event decides.
    pub branch: Option<Text<'a>>,
    /// The entry of `extra_refs`, the `--repo` argument, or the job itself.
    pub node: Node<'a>,
}

impl Checkout<'_> {
    pub fn is(&self, full_name: &str) -> bool {
        scan::cut(full_name, b'/') == Some((self.org, self.repo))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cloner {
    Prow,
    Bootstrap,
    /// The job clones by itself, or not at all.
    Unknown,
}

pub struct Checkouts<'a> {
    pub cloner: Cloner,
    pub list: Vec<Checkout<'a>>,
    pub(super) conventions: &'static Conventions,
}

impl<'a> Checkouts<'a> {
    pub fn of(job: &Job<'a>) -> Self {
        let conventions = job.conventions;
        if let Some(container) = job.containers().find(|container| is_bootstrap(job, *container)) {
            return Self { cloner: Cloner::Bootstrap, list: by_bootstrap(job, container), conventions };
        }
        let clones = job.decorate && !job.decoration.get(&["skip_cloning"]).is_true();
        let cloner = if clones { Cloner::Prow } else { Cloner::Unknown };
        Self { cloner, list: job.refs().map(by_prow).collect(), conventions }
    }

    /// The checkout in which the job starts.
    pub fn first(&self) -> Option<&Checkout<'a>> {
        self.list
            .iter()
            .find(|checkout| self.list.len() == 1 || checkout.node.get("workdir").is_true())
            .or(self.list.first())
    }

    /// `$GOPATH/src`. Prow's value overrides one in the job's `env`.
    pub fn sources(&self) -> &'static str {
        if self.cloner == Cloner::Bootstrap { IMAGE_SOURCES } else { PROW_SOURCES }
    }

    /// Whether only a checkout can provide an absolute path.
    pub fn is_in_sources(&self, path: &str) -> bool {
        self.import_path(path).is_some() || within(path, BOOTSTRAP_TEST_INFRA).is_some()
    }

    /// An absolute path relative to the directory that repositories are cloned into, if it lies in one.
    pub fn import_path<'p>(&self, path: &'p str) -> Option<&'p str> {
        // The workspace holds much else.
        let is_hosted =
            |rest: &&str| rest.split_once('/').is_some_and(|(host, _)| self.conventions.is_import_host(host));
        let in_sources = within(path, PROW_SOURCES).or_else(|| within(path, IMAGE_SOURCES));
        in_sources.or_else(|| within(path, WORKSPACE).filter(is_hosted))
    }

    /// The innermost checkout around an absolute path, and the path within it.
    pub fn holding<'p>(&self, path: &'p str) -> Option<(&Checkout<'a>, &'p str)> {
        let around = self.list.iter().filter_map(|checkout| Some((checkout, within(path, &checkout.directory)?)));
        around.min_by_key(|(_, rest)| rest.len())
    }
}

/// `path` relative to `directory`, if it is that directory or lies under it.
pub fn within<'p>(path: &'p str, directory: &str) -> Option<&'p str> {
    let rest = path.strip_prefix(directory)?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

/// `path` as seen from the absolute `directory`, without `.` and `..`. These are paths in a Linux pod,
/// whatever system jobgen runs on.
pub fn join(directory: &str, path: &str) -> String {
    let mut joined = String::with_capacity(directory.len() + path.len() + 1);
    for part in scan::split(if path.starts_with('/') { "" } else { directory }, b'/').chain(scan::split(path, b'/')) {
        match part {
            "" | "." => {}
            ".." => joined.truncate(joined.rfind('/').unwrap_or(0)),
            _ => {
                joined.push('/');
                joined.push_str(part);
            }
        }
    }
    joined
}

fn by_prow(cloned @ Ref { org, repo, node, is_own }: Ref) -> Checkout {
    let link = node.get("repo_link").text();
    let linked = Some(link).filter(|it| !it.is_empty()).and_then(|it| it.split_once("://")).map_or(link, |it| it.1);
    let directory = match cloned.path_alias().text_or(linked) {
        // In-repo config does not say whose it is.
        "" if is_own && org.is_empty() => format!("{PROW_SOURCES}/github.com/ORG/REPO"),
        "" => [PROW_SOURCES, "/github.com/", org, "/", repo].concat(),

        alias => join(PROW_SOURCES, alias.trim_start_matches('/')),
    };
    Checkout { org, repo, directory, branch: (!is_own).then(|| Text::of(cloned.base_ref())), node }
}

/// The arguments that bootstrap reads itself; those after `--` are its scenario's.
fn bootstrap_arguments<'a>(container: Container<'a>) -> impl Iterator<Item = Node<'a>> + Clone {
    container.args().items().take_while(|item| item.text() != "--")
}

/// Bootstrap's own `--timeout`, which is in minutes, and the argument that holds it.
pub fn bootstrap_timeout(container: Container<'_>) -> Option<(Duration, Node<'_>)> {
    let (flag, words) = Flag::find(bootstrap_arguments(container).map(Node::text), "timeout").pop()?;
    Some((Duration::minutes(flag.value?.parse::<u16>().ok()?.into()), container.args().items().nth(words.end - 1)?))
}

/// Each `--repo=PATH[=BRANCH]`, under `--root`.
fn by_bootstrap<'a>(job: &Job<'a>, container: Container<'a>) -> Vec<Checkout<'a>> {
    let own = bootstrap_arguments(container);
    let root = own.clone().filter_map(|item| item.text().strip_prefix("--root=")).last().unwrap_or(".");
    let root = join(WORKSPACE, &root.replace("$(GOPATH)", "/go"));
    let (own_org, own_repo) = job.repo.split_once('/').unwrap_or_default();
    let checkout = |node: Node<'a>| {
        let value = node.text().strip_prefix("--repo=")?;
        let (path, branch) = value.split_once('=').map_or((value, None), |(path, branch)| (path, Some(branch)));
        let mut parts = path.rsplit('/');
        let repo = parts.next().map(|repo| if repo == "$(REPO_NAME)" { own_repo } else { repo })?;
        let org = match parts.next()? {
            "$(REPO_OWNER)" => own_org,
            host => job.conventions.hosting.import_hosts.get(host).map_or(host, String::as_str),
        };
        let directory = join(&root, &path.replace("$(REPO_NAME)", own_repo).replace("$(REPO_OWNER)", own_org));
        let branch = branch.map(|branch| Text::of(node).part(branch)).filter(Text::is_literal);
        Some(Checkout { org, repo, directory, branch, node })
    };
    own.filter_map(checkout).collect()
}

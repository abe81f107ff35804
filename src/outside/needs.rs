//! What a job expects of the world, and where it says so. What may be the job's own doing is left out.

use super::question::{Branch, Certainty, Question, Repo, Wanted};
use crate::base::source::Location;
use crate::model::prow::{Branches, JobKind};
use crate::model::workload::checkout::Checkout;
use crate::model::workload::{Build, Call, Cloner, Text, Use, WRAPPERS, Workload, paths};
use crate::syntax::yaml::Node;

/// Commands after which a checkout is still as it was cloned.
const PREAMBLE: [&str; 11] = ["bash", "sh", "env", "exec", "source", ".", "set", "export", "cd", "pushd", "popd"];
/// What git can do to put other files in a checkout.
const REWRITES: [&str; 9] = ["checkout", "switch", "pull", "merge", "rebase", "reset", "apply", "am", "cherry-pick"];
/// Commands whose arguments name files elsewhere, or files that need not exist.
const NO_READERS: [&str; 10] = ["docker", "ssh", "scp", "git", "echo", "printf", "test", "[", "[[", "gcloud"];
/// Files that jobs read far more often than they write them.
const INPUTS: [&str; 7] = [".sh", ".py", ".yaml", ".yml", ".env", ".ign", ".toml"];
/// Parts of a path or of a flag's name that mark what a job writes.
const OUTPUTS: [&str; 12] =
    ["out", "output", "bin", "dist", "tmp", "artifacts", "generated", "kubeconfig", "report", "results", "log", "dest"];

pub struct Expectation {
    pub question: Question,
    pub at: Location,
}

pub fn needs(workload: &Workload) -> Vec<Expectation> {
    let mut needs = Needs { workload, list: Vec::new() };
    needs.images();
    needs.branches();
    needs.gates();
    let rewrites = |call: &Call| {
        call.runs(&["patch"]) || call.runs(&["git"]) && call.arguments.iter().any(|it| REWRITES.contains(&&*it.text))
    };
    if workload.checkouts.cloner != Cloner::Unknown && !workload.commands.calls.iter().any(rewrites) {
        needs.files();
    }
    needs.list
}

struct Needs<'w, 'a> {
    workload: &'w Workload<'a>,
    list: Vec<Expectation>,
}

impl Needs<'_, '_> {
    fn images(&mut self) {
        let job = self.workload.job;
        // Some registries tell an anonymous client that a private image does not exist.
        let own = job.containers().filter(|_| !job.get("spec").get("imagePullSecrets").is_filled());
        let is_pulled = |value: &&Text| value.starts_with(&job.conventions.hosting.pulled_image_prefix);
        let pulled = self.workload.settings().map(|(_, value)| value).filter(is_pulled).cloned();
        for image in own.map(|container| Text::of(container.image())).chain(pulled) {
            if !image.is_empty() && image.is_literal() {
                self.add(Question::Image(image.to_string()), image.location());
            }
        }
    }

    fn branches(&mut self) {
        let (job, checkouts) = (self.workload.job, &self.workload.checkouts);
        for checkout in checkouts.list.iter().filter(|_| checkouts.cloner != Cloner::Unknown) {
            if let Some(branch) = &checkout.branch {
                self.want(checkout, Wanted::Branch, branch.location());
            }
        }
        if job.kind == JobKind::Periodic {
            return;
        }
        let (repo, only, filter) = (repo(job.repo, job.node), job.branches().only, job.triggers().run_if_changed);
        if only.is_filled() && !job.is_in_repo {
            self.add(Question::Repository(repo.clone(), self.own_branch(), Wanted::Branch), only.first().location());
        }
        if filter.is_filled() {
            let wanted = Wanted::Match(filter.text().to_owned());
            self.add(Question::Repository(repo, self.own_branch(), wanted), filter.location());
        }
    }

    /// Only where it is certain which branch of Kubernetes gets them.
    fn gates(&mut self) {
        let (workload, conventions) = (self.workload, self.workload.job.conventions);
        let main_repo = &conventions.policy.main_repo;
        for gate in workload.gates().filter(|gate| !matches!(&**gate, "AllAlpha" | "AllBeta")) {
            let (wanted, mut builds) = (Wanted::Gate(gate.to_string()), workload.builds());
            let branch = match (builds.next(), builds.next()) {
                (None, _) => {
                    let checkout = workload.checkouts.list.iter().find(|it| it.is(main_repo));
                    checkout.into_iter().for_each(|it| self.want(it, wanted.clone(), gate.location()));
                    continue;
                }
                (Some((.., Build::Trunk)), None) => conventions.trunk().to_owned(),
                (Some((.., Build::Release(release))), None) => conventions.release.branch(release),
                _ => return,
            };
            let repo = Repo { name: main_repo.clone(), address: None };
            self.add(Question::Repository(repo, Branch::Named(branch), wanted), gate.location());
        }
    }

    fn files(&mut self) {
        let Workload { commands, checkouts, paths: named, .. } = self.workload;
        let mut certainty = Certainty::Sure;
        for (call, directory) in paths::located(commands, checkouts) {
            // A command in a branch may be guarded by a test for its file.
            if !call.is_nested {
                self.call(call, directory.as_deref(), certainty);
            }
            if call.executable().is_some() && !call.runs(&PREAMBLE) && !call.runs(&WRAPPERS) {
                certainty = Certainty::Doubtful;
            }
        }
        for path in named.iter().filter(|it| it.usage == Use::Mentioned && it.preset.is_none()) {
            let depth = checkouts.holding(&path.resolved).map_or(0, |(_, inside)| inside.matches('/').count());
            if self.is_input(&path.written) {
                // No job makes a whole tree of directories for one file, nor hands on a path into it from elsewhere.
                let is_sure = depth > 1 && !path.written.starts_with('.');
                self.path(&path.resolved, if is_sure { Certainty::Sure } else { Certainty::Doubtful }, &path.written);
            }
        }
    }

    fn call(&mut self, call: &Call, directory: Option<&str>, certainty: Certainty) {
        let checkouts = &self.workload.checkouts;
        let resolve = |path: &str| paths::resolve_exactly(path, directory, checkouts);
        let is_sure = certainty == Certainty::Sure;
        let entered = call.arguments.get(1).filter(|_| call.runs(&["cd", "pushd"]) && is_sure);
        let run = call.executable().filter(|it| it.text.contains('/') && (is_sure || self.is_input(&it.text)));
        if let Some(written) = run.or(entered).map(|it| &it.text)
            && let Some(path) = resolve(written)
        {
            self.path(&path, certainty, written);
        }
        if call.runs(&["make"]) {
            return self.make(call, directory, certainty);
        }
        if let Some((written, config)) = self.cloud_build(call) {
            return resolve(&config).into_iter().for_each(|path| self.path(&path, certainty, written));
        }
        if call.runs(&NO_READERS) || call.runs(&paths::MAKERS) {
            return;
        }
        let operands = call.arguments.iter().skip(call.executable().iter().count()).filter(|it| !it.is_value);
        for argument in operands.filter(|it| !is_output(it.name())) {
            let written = argument.value.as_ref().unwrap_or(&argument.text);
            if self.is_input(written)
                && let Some(path) = resolve(written).filter(|_| !written.starts_with(['/', '$']))
            {
                self.path(&path, Certainty::Doubtful, written);
            }
        }
    }

    /// test-infra's image builder reads its config from the directory that is its last argument.
    fn cloud_build<'c, 'a>(&self, call: &'c Call<'a>) -> Option<(&'c Text<'a>, String)> {
        let image = self.workload.job.first_container().image().text();
        let is_builder =
            image.starts_with(&self.workload.job.conventions.policy.image_pushing_image) && call.runs(&["run.sh"]);
        let directory = &call.arguments.get(1..)?.last().filter(|last| is_builder && !last.is_flag())?.text;
        let config = call.value("gcb-config");
        Some((config.unwrap_or(directory), format!("{directory}/{}", config.map_or("cloudbuild.yaml", |it| it))))
    }

    fn make(&mut self, call: &Call, directory: Option<&str>, certainty: Certainty) {
        let checkouts = &self.workload.checkouts;
        let (mut directory, mut file, mut targets) = (directory.map(str::to_owned), None, Vec::new());
        let mut words = call.arguments.iter().skip(1).map(|argument| &argument.text);
        while let Some(word) = words.next() {
            // Switches may stand before a flag in one word, as in `-sC`.
            let flag = word.strip_prefix('-').map(|rest| rest.trim_start_matches(|c| "bBdeikLmnpqrRsStvw".contains(c)));
            let mut value_of = |names: &[&str]| {
                let rest = names.iter().find_map(|name| flag?.strip_prefix(&name[1..]))?.trim_start_matches('=');
                Some(if rest.is_empty() { words.next().map_or("", |next| next) } else { rest })
            };
            if let Some(inside) = value_of(&["-C", "--directory"]) {
                directory = paths::resolve_exactly(inside, directory.as_deref(), checkouts);
            } else if let Some(named) = value_of(&["-f", "--file", "--makefile"]) {
                // Several files add up, and `-` is standard input.
                if file.replace(named).is_some() {
                    return;
                }
            } else if value_of(&["-I", "-o", "-W", "-E"]).is_none() && is_target(word) {
                targets.push(word);
            }
        }
        let Some((checkout, inside)) = directory.as_deref().and_then(|it| checkouts.holding(it)) else { return };
        let resolve = |file| paths::resolve_exactly(file, directory.as_deref(), checkouts);
        let in_checkout = |path: String| Some(path.strip_prefix(&checkout.directory)?.strip_prefix('/')?.to_owned());
        let Some(file) = file.map_or(Some(None), |file| resolve(file).and_then(in_checkout).map(Some)) else { return };
        let bare = targets.is_empty().then(|| (None, &call.arguments[0].text));
        for (target, at) in targets.into_iter().map(|it| (Some(it.to_string()), it)).chain(bare) {
            let wanted = Wanted::Make { directory: inside.to_owned(), file: file.clone(), target, certainty };
            self.want(checkout, wanted, at.location());
        }
    }

    /// A file that the job names twice is often made at the first place.
    fn is_input(&self, written: &str) -> bool {
        let name = written.rsplit('/').next().unwrap_or_default();
        let words = || self.workload.job.containers().flat_map(|container| container.words());
        INPUTS.iter().any(|extension| written.ends_with(extension))
            && !written.contains([':', '=', ',', '<', '>', ' '])
            && !is_output(written.rsplit_once("/src/").map_or(written, |(_, rest)| rest))
            && words().map(|word| word.text().matches(name).count()).sum::<usize>() < 2
    }

    fn path(&mut self, path: &str, certainty: Certainty, written: &Text) {
        let Some((checkout, inside)) = self.workload.checkouts.holding(path).filter(|it| !it.1.is_empty()) else {
            return;
        };
        // `intent/missing-file` answers for the tree under test, which is newer than any other copy.
        let top = inside.split('/').next().unwrap_or_default();
        if !(checkout.is(&self.workload.job.conventions.hosting.config_repo) && self.workload.repository.has(top)) {
            self.want(checkout, Wanted::Path(inside.to_owned(), certainty), written.location());
        }
    }

    fn want(&mut self, checkout: &Checkout, wanted: Wanted, at: Location) {
        let job = self.workload.job;
        let branch = match checkout.branch.as_deref() {
            None if job.is_in_repo || checkout.is(job.repo) => self.own_branch(),
            None | Some("HEAD") => Branch::Matching { only: String::new(), skip: String::new(), takes_tags: false },
            Some(named) => match branch_name(named).filter(|_| !checkout.node.get("base_sha").is_filled()) {
                Some(name) => Branch::Named(name.to_owned()),
                None => return,
            },
        };
        let repo = repo(&format!("{}/{}", checkout.org, checkout.repo), checkout.node);
        self.add(Question::Repository(repo, branch, wanted), at);
    }

    fn own_branch(&self) -> Branch {
        let (job, Branches { only, skip }) = (self.workload.job, self.workload.job.branches());
        let [only, skip] = [only, skip].map(Branches::pattern);
        match job.is_in_repo {
            true => Branch::Around(job.path().to_owned()),
            false => Branch::Matching { only, skip, takes_tags: job.kind == JobKind::Postsubmit },
        }
    }

    /// Asks each question, and reports each place, only once.
    fn add(&mut self, question: Question, at: Location) {
        let is_same_place = |other: &Location| other.range() == at.range() && other.path() == at.path();
        if !self.list.iter().any(|need| need.question == question || is_same_place(&need.at)) {
            self.list.push(Expectation { question, at });
        }
    }
}

/// `None` for a commit, a pull request, or anything else that is no branch or tag.
fn branch_name(written: &str) -> Option<&str> {
    let name = ["refs/heads/", "refs/tags/"].iter().find_map(|prefix| written.strip_prefix(prefix)).unwrap_or(written);
    let is_commit = name.len() >= 7 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_other =
        name.is_empty() || name.contains([':', '$']) || name.starts_with("refs/") || name.starts_with("pull/");
    (!is_commit && !is_other).then_some(name)
}

/// Not a flag, the number after `-j`, or a variable.
fn is_target(word: &Text) -> bool {
    !word.is_empty()
        && !word.starts_with('-')
        && !word.contains('=')
        && word.is_literal()
        && word.parse::<f32>().is_err()
}

fn is_output(name: &str) -> bool {
    name.split(['/', '-', '_', '.']).any(|word| OUTPUTS.contains(&word))
}

fn repo(name: &str, node: Node) -> Repo {
    let address = ["clone_uri", "repo_link"].map(|field| node.get(field).text()).into_iter().find(|it| !it.is_empty());
    Repo { name: name.to_owned(), address: address.map(str::to_owned) }
}

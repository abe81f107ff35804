//! The paths that a job expects its checkouts to provide.

use super::checkout::{BOOTSTRAP_TEST_INFRA, WORKSPACE, join, within};
use super::{Argument, Call, Checkouts, Cloner, Commands, Program, Split, Text};
use crate::base::scan;
use crate::syntax::yaml::Node;

/// The last is what is left of the one before it where a text is cut at spaces.
const GOPATH_SOURCES: [&str; 6] =
    ["$GOPATH/src", "${GOPATH}/src", "${GOPATH:-/go}/src", "$(GOPATH)/src", "$(go env GOPATH)/src", "GOPATH)/src"];

/// Where a bare `cd` leads. Its true name does not matter, since no checkout is in it.
pub const HOME: &str = "/root";

/// What makes a part of a path depend on the shell.
const UNFIXED: [u8; 6] = *b"$*?{[`";

/// Commands whose arguments may be paths that do not exist yet.
pub const MAKERS: [&str; 12] =
    ["mkdir", "ln", "cp", "mv", "rsync", "tar", "rm", "touch", "tee", "curl", "wget", "gsutil"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    /// The job runs it, enters it or boots from it, and fails without it.
    Needed,
    /// It is handed to a program, which may never open it.
    Mentioned,
}

pub struct NamedPath<'a> {
    pub written: Text<'a>,
    /// Absolute, in the pod. It stops before the first part that holds a variable or a wildcard.
    pub resolved: String,
    pub usage: Use,
    pub preset: Option<Node<'a>>,
}

/// Where `path` leads from `directory`, if that can be told.
pub fn resolve(path: &str, directory: Option<&str>, checkouts: &Checkouts) -> Option<String> {
    let (directory, path) = match under_gopath(path) {
        Some(rest) => (checkouts.sources(), rest),
        None if path.starts_with('/') => ("", path),
        None if path.starts_with(['$', '~', '-', '`']) => return None,
        None => (directory?, path),
    };
    let fixed = scan::find(path.as_bytes(), UNFIXED).map(|at| path[..at].rfind('/').map_or(0, |slash| slash + 1));
    Some(join(directory, &path[..fixed.unwrap_or(path.len())]))
}

/// The same, but only if no part of the path depends on the shell.
pub fn resolve_exactly(path: &str, directory: Option<&str>, checkouts: &Checkouts) -> Option<String> {
    resolve(path, directory, checkouts).filter(|_| is_exact(path))
}

/// Each call with the directory that it runs in, if that is known, for as long as paths can be followed.
pub fn located<'c, 'a>(commands: &'c Commands<'a>, checkouts: &Checkouts<'a>) -> Vec<(&'c Call<'a>, Option<String>)> {
    let mut finder = Finder::new(checkouts);
    let locate = |call| {
        let directory = finder.directory.clone();
        finder.follow(call).map(|()| (call, directory))
    };
    commands.calls.iter().map_while(locate).collect()
}

pub fn named<'a>(commands: &Commands<'a>, checkouts: &Checkouts<'a>) -> Vec<NamedPath<'a>> {
    let mut finder = Finder::new(checkouts);
    if commands.calls.iter().try_for_each(|call| finder.follow(call)).is_some() {
        // Whoever reads a variable may do so from any directory.
        finder.directory = None;
        for variable in &commands.variables {
            finder.mentions(&variable.value, variable.preset);
        }
    }
    let Finder { mut found, made, .. } = finder;
    found.retain(|path| !made.iter().any(|made| within(&path.resolved, made).is_some()));
    found
}

/// Where a `cd`, `pushd` or `popd` leads, if that can be told.
pub(super) fn entered(call: &Call, directory: Option<&str>, checkouts: &Checkouts) -> Option<String> {
    match call.arguments.get(1).filter(|_| !call.is_nested) {
        Some(target) => resolve(&target.text, directory, checkouts).filter(|_| is_exact(&target.text)),
        None => (!call.is_nested && call.runs(&["cd"])).then(|| HOME.to_owned()),
    }
}

/// Whether a command fetches a repository.
fn clones(call: &Call) -> bool {
    let has = |word| call.arguments.iter().any(|argument| &*argument.text == word);
    // With a version, `go get` fills only the module cache.
    let has_version = || call.arguments.iter().any(|argument| argument.text.contains('@'));
    call.runs(&["git"]) && (has("clone") || has("worktree")) || call.runs(&["go"]) && has("get") && !has_version()
}

/// Whether [`resolve`] keeps all of a path.
fn is_exact(path: &str) -> bool {
    scan::find(under_gopath(path).unwrap_or(path).as_bytes(), UNFIXED).is_none()
}

fn under_gopath(path: &str) -> Option<&str> {
    GOPATH_SOURCES.iter().find_map(|prefix| within(path, prefix))
}

struct Finder<'c, 'a> {
    checkouts: &'c Checkouts<'a>,
    /// The working directory, while it is known.
    directory: Option<String>,
    found: Vec<NamedPath<'a>>,
    made: Vec<String>,
    /// Whether a command so far may have left a binary in a checkout.
    has_built: bool,
}

impl<'c, 'a> Finder<'c, 'a> {
    fn new(checkouts: &'c Checkouts<'a>) -> Self {
        let directory =
            checkouts.first().filter(|_| checkouts.cloner != Cloner::Unknown).map(|first| first.directory.clone());
        Self { checkouts, directory, found: Vec::new(), made: Vec::new(), has_built: false }
    }

    /// Gives up at a clone whose place is not known, after which any path may exist.
    fn follow(&mut self, call: &Call<'a>) -> Option<()> {
        if clones(call) {
            let [.., url, target] = &call.arguments[..] else { return None };
            let is_target = call.runs(&["git"]) && url.text.contains("://") && !target.is_flag();
            let directory = self.resolve(&target.text).filter(|_| is_target && is_exact(&target.text))?;
            self.made.push(directory);
        } else {
            self.call(call);
        }
        Some(())
    }

    fn call(&mut self, call: &Call<'a>) {
        if call.runs(&["cp"]) {
            let sources = call.arguments.iter().rev().skip(1);
            sources.for_each(|source| self.mentions(&source.text, None));
        }
        if call.runs(&MAKERS) {
            let target = call.arguments.iter().skip(1).rfind(|argument| !argument.is_flag());
            self.made.extend(target.and_then(|target| self.resolve(&target.text)));
            return;
        }
        if call.runs(&["docker", "echo", "export", "test", "["]) || call.program == Program::Bootstrap {
            return;
        }
        // kubetest moves into the release that it extracts.
        if call.program == Program::Kubetest && call.flag("extract").is_some() {
            self.directory = None;
        }
        let is_cd = call.runs(&["cd", "pushd", "popd"]);
        for (index, argument) in call.arguments.iter().enumerate() {
            let is_executable = index == 0 && call.executable().is_some() && argument.text.contains('/');
            let follows = |flag: &str| index > 0 && &*call.arguments[index - 1].text == flag;
            if is_executable && self.has_built && !argument.base_name().contains('.') {
                continue;
            }
            if argument.name() == "env-file" && call.program == Program::Kubetest {
                self.env_file(argument);
            } else if let Some(root) = argument.value.as_ref().filter(|_| argument.name() == "repo-root") {
                self.add(root.clone(), Use::Mentioned, None);
            } else if is_executable || is_cd && index == 1 || follows("-C") && call.split == Split::Script {
                self.add(argument.text.clone(), Use::Needed, None);
            } else if !argument.holds_flags()
                && !matches!(argument.name(), "env" | "image-config-file" | "image-config-dir")
            {
                self.mentions(&argument.text, None);
            }
        }
        self.has_built |= call.runs(&["make", "go", "bazel"]);
        if is_cd {
            self.directory = entered(call, self.directory.as_deref(), self.checkouts);
        }
    }

    /// The scenario opens it relative to the test-infra that it was started from.
    fn env_file(&mut self, flag: &Argument<'a>) {
        let Some(written) = flag.value.clone().filter(|_| self.checkouts.cloner == Cloner::Bootstrap) else { return };
        if let Some(resolved) = resolve(&written, Some(BOOTSTRAP_TEST_INFRA), self.checkouts) {
            self.found.push(NamedPath { written, resolved, usage: Use::Needed, preset: None });
        }
    }

    /// Absolute paths anywhere in `text`, and relative ones that lead into a neighbour of the checkout.
    fn mentions(&mut self, text: &Text<'a>, preset: Option<Node<'a>>) {
        let bytes = text.as_bytes();
        let is_telling = |slash: usize| {
            let (before, after) = bytes.split_at(slash);
            before.ends_with(b"..")
                || after.starts_with(b"/src/")
                || after.starts_with(b"/test-infra")
                || after.starts_with(b"/workspace/")
        };
        if !scan::places(bytes, b'/').any(is_telling) {
            return;
        }
        for piece in text.split(['=', ',', '<', ' ', '\n', ';', '"', '\'']) {
            let is_absolute = piece.starts_with('/') || under_gopath(piece).is_some();
            let relative = piece.strip_prefix("./").unwrap_or(piece);
            // Many jobs still set a variable to where bootstrap put Kubernetes, and never read it.
            if is_absolute
                && !under_gopath(piece).unwrap_or(piece).contains(':')
                && within(piece, WORKSPACE) != Some(&self.checkouts.conventions.policy.main_repo_path_alias)
                || relative.starts_with("../") && relative.trim_start_matches("../").contains('/')
            {
                self.add(text.part(piece), Use::Mentioned, preset);
            }
        }
    }

    fn add(&mut self, written: Text<'a>, usage: Use, preset: Option<Node<'a>>) {
        if let Some(resolved) = self.resolve(&written).filter(|resolved| self.checkouts.is_in_sources(resolved)) {
            self.found.push(NamedPath { written, resolved, usage, preset });
        }
    }

    fn resolve(&self, path: &str) -> Option<String> {
        resolve(path, self.directory.as_deref(), self.checkouts)
    }
}

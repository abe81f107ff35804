//! A repository on this machine, from `--checkout`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::files::{Files, Kind, listed};
use super::git::Git;
use super::origin::{Origin, Refs, USUAL_BRANCHES};
use crate::base::source::{Disk, Here, Source, Walk, paths};

/// Where a branch is looked for, the most telling first: a contributor's `origin` is often a stale fork.
const REF_PREFIXES: [&str; 4] = ["refs/remotes/upstream/", "refs/heads/", "refs/remotes/origin/", "refs/tags/"];

#[derive(Clone)]
pub struct LocalClone {
    /// `org/repo`.
    pub name: String,
    pub directory: PathBuf,
}

pub struct Local<'a> {
    directory: &'a Path,
    disk: Disk,
    /// Absent for a plain directory.
    git: Option<Git<'a>>,
    refs: Refs,
    /// The full ref behind each name, except the branch that is checked out, whose working files count instead.
    full_names: BTreeMap<String, String>,
    default: Option<String>,
}

impl<'a> Local<'a> {
    pub fn open(directory: &'a Path, here: &Here) -> Result<Self> {
        let is_bare =
            directory.join("HEAD").is_file() && ["objects", "refs"].iter().all(|it| directory.join(it).is_dir());
        let git = (is_bare || directory.join(".git").exists()).then_some(Git { directory, online: None });
        let format = "--format=%(refname) %(symref) %(HEAD)";
        let listing = git.iter().map(|git| git.run(&[&["for-each-ref", format], &REF_PREFIXES[..]].concat()));
        let listing = listing.collect::<Result<String>>()?;
        let (mut refs, mut full_names, mut default, mut current) = (Refs::default(), BTreeMap::new(), None, None);
        for place in REF_PREFIXES {
            for line in listing.lines().filter_map(|line| line.strip_prefix(place)) {
                match line.split(' ').collect::<Vec<_>>()[..] {
                    ["HEAD", target, ..] => default = default.or(target.strip_prefix(place).map(str::to_owned)),
                    [name, _, mark, ..] => {
                        if place == "refs/tags/" { &mut refs.tags } else { &mut refs.branches }.insert(name.to_owned());
                        full_names.entry(name.to_owned()).or_insert(format!("{place}{name}"));
                        current = current.or((mark == "*").then(|| name.to_owned()));
                    }
                    _ => {}
                }
            }
        }
        match git.as_ref().filter(|_| !refs.branches.is_empty()) {
            Some(git) => refs.are_all = has_every_branch(git, &listing),
            None => refs.branches.extend(USUAL_BRANCHES.map(str::to_owned)),
        }
        full_names.retain(|name, _| is_bare || Some(name) != current.as_ref());
        let usual = USUAL_BRANCHES.into_iter().find(|name| refs.branches.contains(*name)).map(str::to_owned);
        Ok(Self {
            directory,
            disk: Disk::around(directory, here),
            git,
            refs,
            full_names,
            default: default.or(usual).or(current),
        })
    }

    fn working_files(&self) -> Result<BTreeMap<String, Kind>> {
        let kind = |path: &Path| if path.is_symlink() { Kind::Link } else { Kind::File };
        let Some(git) = &self.git else {
            let walk = Walk::new(&self.disk, self.directory);
            if let Some((path, reason)) = walk.unreadable.first() {
                bail!("cannot read `{}`: {reason}", self.disk.here().shown(path));
            }
            return Ok(walk.files.iter().map(|path| (paths::relative(path, self.directory), kind(path))).collect());
        };
        // The index also knows submodules, and what a sparse checkout leaves out.
        let mut kinds = listed(&git.run(&["ls-files", "-z", "--stage"])?);
        for path in git.run(&["ls-files", "-z", "--deleted"])?.split_terminator('\0') {
            kinds.remove(path);
        }
        let added = git.run(&["ls-files", "-z", "--others", "--exclude-standard"])?;
        kinds.extend(added.split_terminator('\0').map(|path| (path.to_owned(), kind(&self.directory.join(path)))));
        Ok(kinds)
    }
}

/// A clone of one branch has a narrow refspec. Prow's has no remote at all, and fetches by address. GitHub's checkout
/// action adds a remote and then fetches one ref, so it lacks the `HEAD` of a remote that was cloned.
fn has_every_branch(git: &Git, listing: &str) -> bool {
    let under = |place: &'static str| listing.lines().filter(move |line| line.starts_with(place));
    let remote = || under("refs/remotes/origin/").chain(under("refs/remotes/upstream/"));
    let is_shallow = git.run(&["rev-parse", "--is-shallow-repository"]).is_ok_and(|it| it.trim() == "true");
    match git.run(&["config", "--get-regexp", r"^remote\.(origin|upstream)\.fetch$"]) {
        Ok(refspecs) => {
            let is_wide = refspecs.lines().all(|line| line.contains("refs/heads/*"));
            is_wide && remote().count() > 1 || refspecs.contains("+refs/*:refs/*")
        }
        // A bare clone has no refspec, whether it is of one branch or of all.
        Err(_) if git.run(&["config", "remote.origin.url"]).is_ok() => !is_shallow && under("refs/heads/").count() > 1,
        Err(_) => !is_shallow && !git.directory.join(".git/FETCH_HEAD").exists(),
    }
}

impl Origin for Local<'_> {
    fn refs(&self) -> &Refs {
        &self.refs
    }

    fn default_branch(&self) -> Result<Option<String>> {
        Ok(self.default.clone())
    }

    fn files(&self, name: Option<&str>) -> Result<Files<'_>> {
        if let Some((git, full_name)) = self.git.as_ref().zip(name.and_then(|name| self.full_names.get(name))) {
            return git.files_at(full_name.clone());
        }
        let reader = |path: &str| match self.directory.join(path) {
            link if link.is_symlink() => Ok(link.read_link()?.to_string_lossy().into_owned()),
            file => Ok(self.disk.read(&file)?.text.clone()),
        };
        Ok(Files { kinds: self.working_files()?, reader: Box::new(reader) })
    }
}

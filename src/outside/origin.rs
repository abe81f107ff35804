//! Answers questions about one repository, wherever its refs and files come from.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, anyhow, bail};

use super::feature_gates;
use super::files::{Files, Kind};
use super::makefile::{self, Targets};
use super::question::{Branch, Certainty, Missing, Wanted};
use crate::base::words::nearest;
use crate::syntax::grammar::go_regex::GoRegex;

/// What a default branch is called where nothing says.
pub const USUAL_BRANCHES: [&str; 2] = ["main", "master"];

#[derive(Default)]
pub struct Refs {
    pub branches: BTreeSet<String>,
    pub tags: BTreeSet<String>,
    /// A clone may have been made of one branch alone.
    pub are_all: bool,
}

pub trait Origin {
    fn refs(&self) -> &Refs;

    fn default_branch(&self) -> Result<Option<String>>;

    /// At a branch or tag of [`refs`](Self::refs), or without one, the working files of a checkout.
    fn files(&self, name: Option<&str>) -> Result<Files<'_>>;
}

/// Lists each branch and reads each Makefile once.
pub struct Lookup<'o> {
    origin: &'o dyn Origin,
    listings: BTreeMap<Option<String>, Result<Listing<'o>, String>>,
}

struct Listing<'o> {
    files: Files<'o>,
    /// By the directory that make runs in, and the Makefile.
    targets: BTreeMap<(String, String), Targets>,
    gates: Option<BTreeSet<String>>,
}

impl<'o> Lookup<'o> {
    pub fn new(origin: &'o dyn Origin) -> Self {
        Self { origin, listings: BTreeMap::new() }
    }

    pub fn answer(&mut self, branch: &Branch, wanted: &Wanted) -> Result<Option<Missing>> {
        let (origin, refs) = (self.origin, self.origin.refs());
        let names = || refs.branches.iter().chain(&refs.tags).map(String::as_str);
        let (name, is_there) = match branch {
            Branch::Around(_) => (None, true),
            Branch::Named(name) => (Some(name.clone()), names().any(|known| known == name)),
            Branch::Matching { only, skip, takes_tags } => {
                // A pattern that does not compile has a finding of its own.
                let (Ok(taken), Ok(skipped)) = (GoRegex::new(only), GoRegex::new(skip)) else { return Ok(None) };
                let runs_on = |name: &&String| taken.is_match(name) && (skip.is_empty() || !skipped.is_match(name));
                match refs.branches.iter().filter(runs_on).max_by_key(|name| (numbers_in(name), *name)) {
                    Some(_) if *wanted == Wanted::Branch => return Ok(None),
                    Some(newest) => {
                        let default = origin.default_branch()?.filter(|name| runs_on(&name));
                        (Some(default.unwrap_or(newest.clone())), true)
                    }
                    // The job runs for future tags, whose files are not known yet.
                    None if *takes_tags && refs.tags.iter().any(|tag| runs_on(&tag)) => return Ok(None),
                    None => (Some(only.replace(['^', '$', '\\'], "")), false),
                }
            }
        };
        match (is_there, wanted) {
            (true, Wanted::Branch) => Ok(None),
            (false, _) if !refs.are_all => bail!("the checkout lacks some branches that jobs use"),
            (false, Wanted::Branch) => {
                let name = name.unwrap_or_default();
                let usual = USUAL_BRANCHES.into_iter().find(|it| refs.branches.contains(*it));
                let meant = usual.filter(|_| USUAL_BRANCHES.contains(&&*name)).or_else(|| nearest(&name, names()));
                Ok(Some(Missing { nearest: meant.map(str::to_owned), ..Missing::default() }))
            }
            (false, _) => Ok(None),
            (true, _) => {
                let list = || {
                    origin.files(name.as_deref()).map(|files| Listing { files, targets: BTreeMap::new(), gates: None })
                };
                let listing = self.listings.entry(name.clone()).or_insert_with(|| list().map_err(|it| it.to_string()));
                let missing = listing.as_mut().map_err(|reason| anyhow!("{reason}"))?.missing(wanted)?;
                Ok(missing.map(|missing| Missing { branch: name, ..missing }))
            }
        }
    }
}

impl Listing<'_> {
    fn missing(&mut self, wanted: &Wanted) -> Result<Option<Missing>> {
        let files = &self.files;
        Ok(match wanted {
            Wanted::Branch => None,
            Wanted::Path(path, certainty) => {
                let is_lacking = |path: &String| {
                    // Among the repository's own files, and not just seen from another directory.
                    let is_out_of_place = || {
                        let is_among_own = path.rsplit_once('/').is_some_and(|(parent, _)| files.has(parent));
                        is_among_own && files.ending(path).next().is_none()
                    };
                    !files.has(path) && (*certainty == Certainty::Sure || is_out_of_place())
                };
                let lacking = files.follow(path)?.filter(is_lacking);
                lacking.map(|path| Missing { nearest: files.nearest(&path), ..Missing::default() })
            }
            Wanted::Gate(name) => {
                let known = match &mut self.gates {
                    Some(known) => known,
                    unread => unread.insert(feature_gates::known(files)?),
                };
                let meant = || nearest(name, known.iter().map(String::as_str)).map(str::to_owned);
                (!known.is_empty() && !known.contains(name)).then(|| Missing { nearest: meant(), ..Missing::default() })
            }
            Wanted::Match(pattern) => {
                let is_idle = GoRegex::uncached(pattern).is_ok_and(|it| !files.paths().any(|path| it.is_match(path)));
                let literal = pattern.replace(['^', '$', '\\'], "");
                is_idle.then(|| Missing { nearest: files.nearest(literal.trim_matches('/')), ..Missing::default() })
            }
            Wanted::Make { directory, file, target, certainty } => {
                let Some(directory) = files.follow(directory)? else { return Ok(None) };
                let inside = |name: &str| format!("{directory}/{name}").trim_start_matches('/').to_owned();
                let mut path = None;
                for candidate in file.clone().map_or(makefile::NAMES.map(inside).to_vec(), |file| vec![file]) {
                    let Some(real) = files.follow(&candidate)? else { return Ok(None) };
                    path = path.or(Some(real).filter(|real| files.kinds.get(real) == Some(&Kind::File)));
                }
                let Some(path) = path else {
                    return Ok(
                        (*certainty == Certainty::Sure).then(|| Missing { is_makefile: true, ..Missing::default() })
                    );
                };
                let Some(target) = target else { return Ok(None) };
                // A file is a target too, and make's own rules build `x` from `x.sh` or `x.c`.
                let sources = ["", ".sh", ".c", ".cc", ".cpp"].map(|extension| inside(target) + extension);
                if sources.iter().any(|path| files.has(path)) {
                    return Ok(None);
                }
                let key = (directory, path);
                if !self.targets.contains_key(&key) {
                    self.targets.insert(key.clone(), Targets::read(files, &key.0, &key.1)?);
                }
                let targets = &self.targets[&key];
                let meant = || nearest(target, targets.names()).map(str::to_owned);
                (!targets.has(target)).then(|| Missing { nearest: meant(), ..Missing::default() })
            }
        })
    }
}

/// So that `release-1.10` is newer than `release-1.9`.
fn numbers_in(name: &str) -> Vec<u64> {
    name.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect()
}

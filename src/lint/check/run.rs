//! Judges each tree at hand, against its base if it has one.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use jiff::civil::Date;

use super::changed::natural_base;
use crate::base::finding;
use crate::base::source::{Here, paths};
use crate::lint::{Audit, Verdict, offer_fixes, registry};
use crate::outside::Inquiry;
use crate::promotion::{Move, evidence};
use crate::select::SuiteSources;
use crate::settings::Profile;
use crate::tree::{Commit, Comparison, Loaded, Options, Search, Sides, Snapshot, State, View};

#[derive(Clone)]
pub enum Base {
    /// From `--base`: moves are judged, and findings that it had already are hidden.
    Named(String),
    /// From `PULL_BASE_SHA`: moves are judged, and nothing is hidden.
    OfPull(String),
    /// Nothing names one: as `OfPull`, with the branch that the work left, or else HEAD.
    Natural,
    /// A merge is being concluded. Only what is new to both of its sides is reported.
    Merging,
    /// Exactly this commit, and not its merge base.
    Exactly(&'static str),
}

impl Base {
    /// What a pre-commit hook is asked about: a range, a merge, a commit, or with `--all-files` everything.
    pub fn of_hook(
        from_ref: Option<String>,
        is_committing: bool,
        files: &[PathBuf],
        here: &Here,
    ) -> Result<Option<Self>> {
        let Some(head) = Commit::head(here.path())? else { return Ok(None) };
        let changed = head.repository.uncommitted()?;
        let wants_all = files.iter().any(|file| !changed.contains(file)) || changed.is_empty();
        Ok(Some(match from_ref {
            Some(revision) => Self::Named(revision),
            None if head.repository.find(MERGE_HEAD)?.is_some() => Self::Merging,
            None if wants_all && !is_committing => Self::OfPull("HEAD".to_owned()),
            None => Self::Exactly("HEAD"),
        }))
    }
}

const MERGE_HEAD: &str = "MERGE_HEAD";

pub struct Request {
    pub search: Search,
    pub base: Base,
    pub today: Date,
    pub profile: Option<Profile>,
    /// Where to read the runs of jobs that move up, if they are wanted.
    pub evidence: Option<evidence::Request>,
    pub inquiry: Option<Inquiry>,
    pub suites: SuiteSources,
}

pub fn run(request: &Request, here: &Here) -> Result<Verdict> {
    // Finding the files leaves a core idle.
    rayon::spawn(registry::read_built_in_facts);
    let loaded = Loaded::find(&request.search, here, &Options::default())?;
    let verdict = judge(&loaded, request, Some(&request.search), here)?;
    if verdict.jobs == 0 && verdict.findings.is_empty() {
        return loaded.or_fail().map(|_| verdict);
    }
    // The process is about to end, which frees a tree much faster.
    std::mem::forget(loaded);
    Ok(verdict)
}

/// Without a `scope`, findings anywhere in the trees are reported.
pub fn judge(loaded: &Loaded, request: &Request, scope: Option<&Search>, here: &Here) -> Result<Verdict> {
    let Loaded { state, snapshots, faults } = loaded;
    let mut verdict = Verdict { findings: faults.clone(), ..Verdict::default() };
    offer_fixes(&mut verdict.findings, None);
    verdict
        .extent
        .extend((snapshots.len() > 1).then(|| format!("{} separate configs were each checked alone", snapshots.len())));
    let mut checkouts = BTreeMap::<Option<&Path>, Vec<&Snapshot>>::new();
    for snapshot in snapshots {
        checkouts.entry(paths::git_root(snapshot.files.layout.top())).or_default().push(snapshot);
    }
    // The change may have hidden every tree that its base has.
    if let Some(root) = paths::git_root(request.search.anchor(here)).filter(|_| checkouts.is_empty()) {
        checkouts.insert(Some(root), Vec::new());
    }
    for (root, trees) in &checkouts {
        let base = Some(&request.base).filter(|_| root.is_some() || checkouts.len() == 1);
        let Some(top) = root.or(trees.first().map(|it| it.files.layout.top())) else { continue };
        let checker = Checker { request, scope, state, top, trees, is_alone: snapshots.len() <= 1 };
        add(&mut verdict, checker.against(base)?);
    }
    finding::sort(&mut verdict.findings);
    Ok(verdict)
}

fn add(sum: &mut Verdict, Verdict { findings, jobs, waived, extent, skipped, notes, .. }: Verdict) {
    sum.extent.extend(extent);
    sum.skipped.extend(skipped);
    sum.findings.extend(findings);
    sum.notes.extend(notes);
    sum.jobs += jobs;
    sum.waived += waived;
}

/// Judges the trees of one checkout.
struct Checker<'a> {
    request: &'a Request,
    scope: Option<&'a Search>,
    state: &'a State,
    top: &'a Path,
    trees: &'a [&'a Snapshot],
    /// Whether there is one tree in all, so that notes need not name it.
    is_alone: bool,
}

impl Checker<'_> {
    fn against(&self, base: Option<&Base>) -> Result<Verdict> {
        if let Some(Base::Merging) = base {
            let [ours, theirs] = ["HEAD", MERGE_HEAD].map(|side| self.against(Some(&Base::Exactly(side))));
            let (mut ours, theirs) = (ours?, theirs?.findings);
            ours.findings
                .retain(|it| theirs.iter().any(|other| (other.rule, other.job_name()) == (it.rule, it.job_name())));
            return Ok(ours);
        }
        let mut verdict = Verdict::default();
        let Some((start, tip)) = self.commits(base, &mut verdict.extent)? else {
            for snapshot in self.trees {
                add(&mut verdict, self.check(snapshot, None, None, false)?);
            }
            return Ok(verdict);
        };
        let tip = Some(tip).filter(|tip| tip.id != start.id);
        for sides in Sides::all(&self.request.search, &self.state.at(start)?, self.state, self.trees)? {
            let check = |snapshot, hides_old| self.check(snapshot, Some(&sides.old), tip.clone(), hides_old);
            let mut own = sides
                .new
                .map(|new| check(new, !matches!(base, Some(Base::OfPull(_) | Base::Natural))))
                .transpose()?
                .unwrap_or_default();
            // In what the change's layout leaves out, only new faults stand in its way.
            for snapshot in &sides.reread {
                let more = check(snapshot, true)?;
                own.findings.extend(more.findings);
                own.jobs = own.jobs.max(more.jobs);
                for (own, more) in [(&mut own.notes, more.notes), (&mut own.extent, more.extent)] {
                    own.extend(Vec::from_iter(more.into_iter().filter(|note| !own.contains(note))));
                }
            }
            add(&mut verdict, own);
        }
        Ok(verdict)
    }

    /// Where the change began, and the tip of the branch that it will merge into.
    fn commits(&self, base: Option<&Base>, notes: &mut Vec<String>) -> Result<Option<(Commit, Commit)>> {
        let (top, here) = (self.top, self.state.here());
        let has_ladders =
            self.request.profile != Some(Profile::Prow) || self.trees.iter().any(|it| !it.manifests.is_empty());
        let revision = match base {
            None | Some(Base::Merging) => return Ok(None),
            Some(Base::Exactly(revision)) => {
                return Commit::named(revision, top, here).map(|it| Some((it.clone(), it)));
            }
            Some(Base::OfPull(_) | Base::Natural) if !has_ladders => return Ok(None),
            Some(Base::Natural) => match natural_base(top) {
                Ok(Some(revision)) => revision,
                Ok(None) => return Ok(None),
                Err(error) => {
                    notes.push(format!("moves were not judged: {error}"));
                    return Ok(None);
                }
            },
            Some(Base::OfPull(revision)) if Commit::find(revision, top)?.is_none() => bail!(
                "cannot judge moves: PULL_BASE_SHA is `{revision}`, and no git clone at `{}` holds that commit. \
                 Fetch it with `git fetch origin $PULL_BASE_SHA`, or name another base with `--base`; \
                 if the pull request is not to this repository, unset PULL_BASE_SHA",
                here.shown(top)
            ),
            Some(Base::Named(revision) | Base::OfPull(revision)) => revision,
        };
        Ok(Some((Commit::base(revision, top, here, notes)?, Commit::named(revision, top, here)?)))
    }

    fn check(
        &self,
        snapshot: &Snapshot,
        old: Option<&Snapshot>,
        tip: Option<Commit>,
        hides_old: bool,
    ) -> Result<Verdict> {
        let Self { request, scope, .. } = *self;
        let (here, mut notes) = (self.state.here(), snapshot.whereabouts());
        let load = |commit: Option<Commit>| old.zip(commit).map(|(old, commit)| old.at(commit)).transpose();
        let (view, old) = rayon::join(|| View::of(snapshot), || old.map(View::mended));
        let compare = || old.as_ref().map(|old| Comparison::new(old, &view));
        // A freeze or a demotion may have reached the base since the change began.
        let tip = load(tip.filter(|_| compare().is_some_and(|change| Move::any_in(&change, request.today))))?;
        let tip = tip.as_ref().map(View::mended);
        let onward = old.as_ref().zip(tip.as_ref()).map(|(old, tip)| Comparison::new(old, tip));
        let change = compare().map(|change| onward.iter().fold(change, Comparison::merging_into));
        // A change may not choose whom it is checked against, even where its base cannot be read.
        let online = match (&request.base, &old) {
            (Base::Natural, _) => &snapshot.settings.tree.online,
            (_, Some(old)) => &old.snapshot.settings.tree.online,
            (_, None) => &snapshot.files.layout.conventions.online,
        };
        let audit = Audit {
            outside: request.inquiry.as_ref().map(|inquiry| (inquiry, online)),
            change: change.as_ref(),
            hides_old,
            is_for_moves_only: matches!(request.base, Base::Natural),
            profile: request.profile,
            evidence: request.evidence.as_ref(),
            search: scope,
            suites: Some(&request.suites),
            ..Audit::of(&view, request.today)
        };
        let verdict = audit.verdict()?;
        let directory = &snapshot.files.layout.jobs;
        if view.jobs().is_empty() && verdict.findings.is_empty() {
            notes.push(format!("found no jobs in `{}`", here.shown(directory)));
        } else if verdict.jobs == 0 && !request.search.paths.is_empty() {
            notes.push("the given paths hold no jobs".to_owned());
        }
        let others = snapshot.files.walk.files.iter().filter(|path| !paths::is_yaml(path) && *path != directory);
        for link in others.filter(|path| path.starts_with(directory) && snapshot.source.is_directory(path)) {
            notes.push(format!("`{}` is a link to a directory, which Prow does not follow", here.shown(link)));
        }
        notes.extend(verdict.extent);
        let layout = &snapshot.files.layout;
        let top = here.shown(if layout.is_found { &layout.jobs } else { layout.top() });
        let placed = |note| if self.is_alone { note } else { format!("in `{top}`: {note}") };
        let [extent, notes] = [notes, verdict.notes].map(|notes| notes.into_iter().map(placed).collect());
        Ok(Verdict { extent, notes, ..verdict })
    }
}

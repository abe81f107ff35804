//! Judges each tree at hand, against its base if it has one.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use jiff::civil::Date;

use super::base::{Base, MERGE_HEAD, Start};
use super::changed::changed_among;
use crate::base::finding::{self, Finding};
use crate::base::source::{Here, paths};
use crate::compare::OldNew;
use crate::lint::{Audit, Changed, Verdict, offer_fixes, registry};
use crate::outside::Inquiry;
use crate::promotion::{Move, evidence};
use crate::select::SuiteSources;
use crate::settings::Profile;
use crate::tree::{Commit, Comparison, Loaded, Options, Search, Sides, Snapshot, State, View};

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
    let state = Loaded::state_for(&request.search, here)?;
    // Git is asked while the files are read. If that fails, it is asked again where the failure can be told.
    let root = paths::git_root(request.search.anchor(here)).filter(|_| request.profile != Some(Profile::Prow));
    let (loaded, start) = std::thread::scope(|threads| {
        let start = root.map(|root| threads.spawn(|| Start::of(&request.base, root, &state)));
        (Loaded::in_state(&state, &request.search, &Options::default()), start.and_then(|it| it.join().ok()?.ok()))
    });
    let loaded = loaded?;
    let verdict = judge_from(root.zip(start.as_ref()), &loaded, request, Some(&request.search), here, true)?;
    if verdict.jobs == 0 && verdict.findings.is_empty() {
        return loaded.or_fail().map(|_| verdict);
    }
    // The process is about to end, which frees a tree much faster.
    std::mem::forget(loaded);
    Ok(verdict)
}

/// Without a `scope`, findings anywhere in the trees are reported.
pub fn judge(loaded: &Loaded, request: &Request, scope: Option<&Search>, here: &Here) -> Result<Verdict> {
    judge_from(None, loaded, request, scope, here, false)
}

/// `known` is the root of one checkout, and the request's base there.
fn judge_from(
    known: Option<(&Path, &Start)>,
    loaded: &Loaded,
    request: &Request,
    scope: Option<&Search>,
    here: &Here,
    is_last_work: bool,
) -> Result<Verdict> {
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
        let checker = Checker { request, scope, state, top, trees, is_alone: snapshots.len() <= 1, is_last_work };
        add(&mut verdict, checker.against(base, known.filter(|(root, _)| *root == top).map(|(_, start)| start))?);
    }
    finding::sort(&mut verdict.findings);
    Ok(verdict)
}

fn add(sum: &mut Verdict, Verdict { findings, jobs, waived, extent, skipped, notes, changed, .. }: Verdict) {
    sum.changed = sum.changed.take().or(changed);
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
    /// Whether the process ends with this verdict, so that what it built need not be freed.
    is_last_work: bool,
}

impl Checker<'_> {
    fn against(&self, base: Option<&Base>, known: Option<&Start>) -> Result<Verdict> {
        if let Some(Base::Merging) = base {
            let [ours, theirs] = ["HEAD", MERGE_HEAD].map(|side| self.against(Some(&Base::Exactly(side)), None));
            let (mut ours, theirs) = (ours?, theirs?.findings);
            ours.findings
                .retain(|it| theirs.iter().any(|other| (other.rule, other.job_name()) == (it.rule, it.job_name())));
            return Ok(ours);
        }
        let has_ladders =
            self.request.profile != Some(Profile::Prow) || self.trees.iter().any(|it| !it.manifests.is_empty());
        let is_wanted = |base: &&Base| has_ladders || !matches!(base, Base::OfPull(_) | Base::Natural);
        let Start { state, tip, trunk, notes } = match (base.filter(is_wanted), known) {
            (None, _) => Start::default(),
            (Some(_), Some(known)) => known.clone(),
            (Some(base), None) => Start::of(base, self.top, self.state)?,
        };
        let mut verdict = Verdict { extent: notes, ..Verdict::default() };
        let Some(start) = state else {
            for snapshot in self.trees {
                add(&mut verdict, self.check(snapshot, None, None, false)?);
            }
            if !has_ladders && !verdict.findings.is_empty() && matches!(base, Some(Base::Natural)) {
                let Start { state, trunk, .. } = Start::of(&Base::Natural, self.top, self.state).unwrap_or_default();
                verdict.changed = state.zip(trunk).map(|(start, trunk)| self.changed(&start, trunk, &verdict));
            }
            return Ok(verdict);
        };
        for sides in Sides::all(&self.request.search, &start, self.state, self.trees)? {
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
        Ok(Verdict { changed: trunk.map(|trunk| self.changed(&start, trunk, &verdict)), ..verdict })
    }

    /// Those that differ from `start`, of the config's files and of the others that have findings.
    fn changed(&self, start: &State, base: &'static str, verdict: &Verdict) -> Changed {
        let files = self.trees.iter().flat_map(|it| it.files.documents()).map(|it| it.path());
        let manifests = self.trees.iter().flat_map(|it| &it.manifests).map(|it| &*it.manifest.file.path);
        let paths = files.chain(manifests).chain(verdict.findings.iter().flat_map(Finding::places).map(|at| at.path()));
        Changed { base, files: changed_among(paths, OldNew { old: start, new: self.state }) }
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
        if self.is_last_work && self.is_alone {
            std::mem::forget((view, old));
        }
        Ok(Verdict { extent, notes, ..verdict })
    }
}

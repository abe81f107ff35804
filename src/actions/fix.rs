//! `check --fix`: applies in memory the fixes that `check` shows, sees that no error came of them, and writes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};

use crate::base::edit::{self, Edit, Fix};
use crate::base::finding::{Finding, RuleName};
use crate::base::remedy::Step;
use crate::base::source::{Here, SourceFile};
use crate::compare::{OldNew, keeps_every_value};
use crate::generate::manifest::rules;
use crate::lint::Verdict;
use crate::lint::check::{Request, judge};
use crate::output::{Action, Change, Rendered, Writer};
use crate::syntax::yaml::Document;
use crate::tree::{Loaded, Options, State};

/// Each round mends at least one finding, and one of every job that has any.
const MOST_ROUNDS: usize = 100;
/// How many fixes that are suspected together are tried alone, since each trial checks the tree several times.
const MOST_TRIALS: usize = 12;

/// What a finding is known by while lines move.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct FindingKey {
    rule: RuleName,
    job: Option<String>,
    path: PathBuf,
    message: String,
}

impl From<&Finding> for FindingKey {
    fn from(it: &Finding) -> Self {
        let job = it.job_name().map(str::to_owned);
        Self { rule: it.rule, job, path: it.at.path().to_owned(), message: it.message.clone() }
    }
}

/// Findings whose fixes are not to be made, each with the reason.
type Suspects = BTreeMap<FindingKey, String>;

fn tally<'f>(findings: impl IntoIterator<Item = &'f Finding>) -> BTreeMap<FindingKey, usize> {
    let mut tally = BTreeMap::new();
    findings.into_iter().for_each(|finding| *tally.entry(finding.into()).or_default() += 1);
    tally
}

/// The verdict on what is left, with what was fixed.
pub fn fix(request: &Request, allows_unsafe: bool, here: &Here) -> Result<Verdict> {
    let anchor = request.search.anchor(here);
    let mut writer = Writer::for_file(anchor, here);
    let roots = Loaded::find(&request.search, here, &Options::default())?.or_fail()?.snapshots;
    roots.iter().for_each(|snapshot| writer.lock(snapshot.files.layout.top()));

    let mut fixer = Fixer { request, allows_unsafe, stored: State::around(anchor, here), shown: BTreeSet::new() };
    let start = fixer.load(BTreeMap::new())?;
    let verdict = judge(&start.loaded, request, Some(&request.search), here)?;
    fixer.shown.extend(verdict.findings.iter().filter_map(|it| Some((it.into(), it.fix.as_ref()?.title.clone()))));
    if !verdict.findings.iter().any(|finding| fixer.fix_of(finding).is_some()) {
        return Ok(verdict);
    }
    let errors = tally(&fixer.errors(&start)?);
    let attempt = |left_out: &Suspects| fixer.attempt(&start, &verdict.findings, &errors, left_out);
    let mut left_out = Suspects::new();
    let mut best = attempt(&left_out)?;
    while !best.suspects.is_empty() {
        left_out.append(&mut best.suspects);
        best = attempt(&left_out)?;
    }
    for (key, reason) in left_out.clone().into_iter().take(if left_out.len() > 1 { MOST_TRIALS } else { 0 }) {
        left_out.remove(&key);
        match attempt(&left_out)? {
            trial if trial.suspects.is_empty() => best = trial,
            _ => _ = left_out.insert(key, reason),
        }
    }

    let Attempt { draft, fixed, .. } = best;
    let draft = draft.unwrap_or(start);
    // Each fix to generated files has passed the guard, so their manifests are given only to be recorded.
    let changes = Vec::from_iter(draft.edited.values().map(|file| Change::edit(&file.old, file.new.clone())));
    if let Err(findings) = writer.write(&changes, &Vec::from_iter(draft.in_step()), false)? {
        return Ok(Verdict { findings, ..verdict });
    }
    let mut verdict = judge(&draft.loaded, request, Some(&request.search), here)?;
    for finding in &mut verdict.findings {
        if let Some(reason) = left_out.get(&FindingKey::from(&*finding))
            && let Some(Fix { title, .. }) = finding.fix.take()
        {
            verdict.notes.push(format!("did not {title} at {}, since {reason}", finding.at.shown(here)));
        }
    }
    Ok(Verdict { fixed, written: draft.edited.into_keys().collect(), ..verdict })
}

fn is_derived(finding: &Finding) -> bool {
    finding.remedy.as_ref().is_some_and(|it| matches!(it.step, Step::Regenerate(_)))
}

/// The safe fixes of a round must keep every value together, as each did alone. Only a derived file may change, and
/// only to what its source says.
fn prove_safe(chosen: &[Finding], here: &Here) -> Result<()> {
    let fixes = chosen.iter().filter(|it| !is_derived(it)).flat_map(|it| &it.fix).filter(|fix| fix.is_safe);
    let mut edits: Vec<Edit> = fixes.flat_map(|fix| fix.edits.clone()).collect();
    edits.dedup_by(|a, b| a.at.is_same(&b.at) && a.text == b.text);
    for OldNew { old, new } in applied(&edits) {
        let keeps = keeps_every_value(&Document::parse(old.clone()), &Document::parse(new));
        ensure!(keeps, "together, the fixes to `{}` would change a value; mend it by hand", here.shown(&old.path));
    }
    Ok(())
}

/// Each file that the edits touch, before and after them.
fn applied(edits: &[Edit]) -> Vec<OldNew<Arc<SourceFile>>> {
    let before: BTreeMap<&Path, _> = edits.iter().map(|edit| (edit.at.path(), &edit.at.file)).collect();
    edit::apply(edits).into_iter().map(|new| OldNew { old: before[&*new.path].clone(), new }).collect()
}

struct Fixer<'a> {
    request: &'a Request,
    allows_unsafe: bool,
    stored: State,
    /// The fixes that were offered before any was made, by their titles.
    shown: BTreeSet<(FindingKey, String)>,
}

/// Each file as it was first read, and with the fixes so far.
type Edited = BTreeMap<PathBuf, OldNew<Arc<SourceFile>>>;

/// The trees with some files changed in memory.
struct Draft {
    edited: Edited,
    loaded: Loaded,
}

impl Draft {
    fn manifests(&self) -> impl Iterator<Item = &Rendered> {
        self.loaded.snapshots.iter().flat_map(|snapshot| &snapshot.manifests).filter(|it| it.output.is_some())
    }

    /// The manifests whose output is up to date.
    fn in_step(&self) -> impl Iterator<Item = &Rendered> {
        self.manifests().filter(|it| it.changes.iter().all(|change| change.action == Action::Unchanged))
    }
}

struct Attempt {
    /// `None` if nothing was fixed.
    draft: Option<Draft>,
    fixed: Vec<Finding>,
    /// The fixes that may be to blame for a new error, or that mended nothing.
    suspects: Suspects,
}

impl Fixer<'_> {
    /// A finding that only another fix brings to light is left for the reader to see. Only the fixture follows the jobs.
    fn fix_of<'f>(&self, finding: &'f Finding) -> Option<&'f Fix> {
        let was_shown = |fix: &&Fix| {
            is_derived(finding) && finding.rule != rules::STALE
                || self.shown.contains(&(finding.into(), fix.title.clone()))
        };
        finding.fix.as_ref().filter(|fix| fix.is_safe || self.allows_unsafe).filter(was_shown)
    }

    fn load(&self, edited: Edited) -> Result<Draft> {
        let state = self.stored.with_buffers(edited.values().map(|file| file.new.clone()));
        Ok(Draft { edited, loaded: Loaded::in_state(&state, &self.request.search, &Options::default())? })
    }

    /// Wherever they are: a fix within PATH may break something outside it.
    fn errors(&self, draft: &Draft) -> Result<Vec<Finding>> {
        let findings = judge(&draft.loaded, self.request, None, self.stored.here())?.findings;
        Ok(findings.into_iter().filter(Finding::is_error).collect())
    }

    fn attempt(
        &self,
        start: &Draft,
        findings: &[Finding],
        old_errors: &BTreeMap<FindingKey, usize>,
        left_out: &Suspects,
    ) -> Result<Attempt> {
        let mut attempt = Attempt { draft: None, fixed: Vec::new(), suspects: Suspects::new() };
        let (mut findings, mut new_errors) = (findings.to_vec(), Vec::new());
        for round in 0..=MOST_ROUNDS {
            let draft = attempt.draft.as_ref().unwrap_or(start);
            let (mut chosen, mut edits) = self.choose(&findings, left_out);
            if (chosen.is_empty() || round == MOST_ROUNDS) && round > 0 {
                new_errors = self.errors(draft)?;
                let now = tally(&new_errors);
                // A manifest that could not be rendered before may say anything, so its output is shown and not written.
                new_errors.retain(|it| it.rule != rules::STALE && now.get(&it.into()) > old_errors.get(&it.into()));
                // A fixed presubmit makes the fixture stale, even outside PATH.
                (chosen, edits) = self.choose(&new_errors, left_out);
            }
            if chosen.is_empty() || round == MOST_ROUNDS {
                break;
            }
            prove_safe(&chosen, self.stored.here())?;
            let (before, draft) = (tally(&findings), self.apply(draft, &edits)?);
            findings = judge(&draft.loaded, self.request, Some(&self.request.search), self.stored.here())?.findings;
            let now = tally(&findings);
            let is_unmended = |it: &&Finding| {
                let key = FindingKey::from(*it);
                it.fix.as_ref().is_some_and(|fix| !fix.is_safe) && now.get(&key) >= before.get(&key).or(Some(&1))
            };
            let unmended = chosen.iter().filter(is_unmended);
            attempt.suspects.extend(unmended.map(|it| (it.into(), "the finding would stay".to_owned())));
            attempt.fixed.extend(chosen);
            attempt.draft = Some(draft);
            if !attempt.suspects.is_empty() {
                return Ok(attempt);
            }
        }
        // Suspect the fixes to the same job, else those to the same file, else all.
        for error in &new_errors {
            let nearness: [&dyn Fn(&Finding) -> bool; 3] = [
                &|it| error.job.is_some() && it.job_name() == error.job_name(),
                &|it| error.places().any(|at| at.path() == it.at.path()),
                &|_| true,
            ];
            let nearest = nearness.into_iter().find(|is_near| attempt.fixed.iter().any(is_near));
            let reason = format!("an error would follow: {} ({})", error.message, error.rule);
            let near = attempt.fixed.iter().filter(|it| nearest.is_some_and(|is_near| is_near(it)));
            attempt.suspects.extend(near.map(|it| (it.into(), reason.clone())));
        }
        Ok(attempt)
    }

    /// Each fix was proven alone, so a round takes one for each job, and none that touches another.
    fn choose(&self, findings: &[Finding], left_out: &Suspects) -> (Vec<Finding>, Vec<Edit>) {
        fn key(edit: &Edit) -> (&Path, usize, usize, &str) {
            (edit.at.path(), edit.at.range().start, edit.at.range().end, &edit.text)
        }
        let (mut chosen, mut edits, mut jobs, mut taken) = (Vec::new(), Vec::new(), BTreeSet::new(), BTreeSet::new());
        let offered = || findings.iter().filter_map(|finding| Some((finding, self.fix_of(finding)?)));
        // Jobs that share an anchor, or a line of a manifest, share the fix.
        let barred = offered().filter(|it| left_out.contains_key(&it.0.into())).flat_map(|(_, fix)| &fix.edits);
        let barred: BTreeSet<_> = barred.map(key).collect();
        for (finding, fix) in offered().filter(|(_, fix)| !barred.contains(&key(&fix.edits[0]))) {
            let touches = |(path, start, end, _)| {
                let nearest = taken.range(..(path, end + 1, 0, "")).next_back();
                nearest.is_some_and(|other: &(&Path, usize, usize, &str)| other.0 == path && start <= other.2)
            };
            if fix.edits.iter().all(|edit| taken.contains(&key(edit))) {
                chosen.push(finding.clone());
            } else if !fix.edits.iter().map(key).any(touches)
                && finding.job_name().is_none_or(|job| jobs.insert((job, finding.at.path())))
            {
                taken.extend(fix.edits.iter().map(key));
                edits.extend(fix.edits.iter().cloned());
                chosen.push(finding.clone());
            }
        }
        (chosen, edits)
    }

    /// Output that was in step with its manifest stays so.
    fn apply(&self, draft: &Draft, edits: &[Edit]) -> Result<Draft> {
        let with = |mut edited: Edited, files: Vec<OldNew<Arc<SourceFile>>>| {
            for file in files {
                edited.entry(file.new.path.clone()).and_modify(|it| it.new = file.new.clone()).or_insert(file);
            }
            self.load(edited)
        };
        let next = with(draft.edited.clone(), applied(edits))?;
        let was_in_step = |now: &&Rendered| draft.in_step().any(|it| it.manifest.file.path == now.manifest.file.path);
        let changes = next.manifests().filter(was_in_step).flat_map(|rendered| &rendered.changes);
        let updates = changes.filter(|change| change.action == Action::Update);
        let updates =
            Vec::from_iter(updates.filter_map(|it| Some(OldNew { old: it.before.clone()?, new: it.after.clone()? })));
        if updates.is_empty() { Ok(next) } else { with(next.edited, updates) }
    }
}

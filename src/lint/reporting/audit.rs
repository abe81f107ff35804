//! From a tree, and perhaps the change that led to it, to a verdict.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use jiff::civil::Date;
use rustc_hash::{FxHashMap, FxHashSet};

use super::linter::{Linter, Outcome};
use super::scope::{Narrowing, Scope};
use super::waivers::{Tracked, Waivers};
use super::{Verdict, baseline, fixes, questions};
use crate::base::finding::{self, Finding};
use crate::base::source::{Location, SourceFile};
use crate::base::words::{count, quoted, some_of};
use crate::lint::census::Census;
use crate::lint::intent::suite::SELECTS_NOTHING;
use crate::lint::manifest::exceptions::UNUSED_WAIVER;
use crate::lint::promotion::criteria;
use crate::lint::{Context, Family, Rule};
use crate::model::prow::Job;
use crate::outside::{Facts, Inquiry};
use crate::promotion::{Move, Standing, evidence};
use crate::select::{SuiteSources, Suites};
use crate::settings::{Conventions, Level, Online, Profile, Stage};
use crate::tree::{Comparison, Search, View};

pub struct Audit<'a> {
    pub view: &'a View<'a>,
    /// With it, moves are judged, and the old settings count too.
    pub change: Option<&'a Comparison<'a>>,
    /// Whether findings that the old side has as well are left out.
    pub hides_old: bool,
    /// Whether `change` serves the promotion rules alone. The others then go by the tree as it is.
    pub is_for_moves_only: bool,
    pub profile: Option<Profile>,
    pub today: Date,
    /// Where to read the runs of jobs that move up, if they are wanted.
    pub evidence: Option<&'a evidence::Request>,
    /// Where to ask about other repositories and registries, and which hosts may be contacted.
    pub outside: Option<(&'a Inquiry, &'a Online)>,
    /// The suites to read, beside the files that manifests name.
    pub suites: Option<&'a SuiteSources>,
    /// What narrows the files that are reported on.
    pub search: Option<&'a Search>,
    /// Only findings that stand in these files are wanted, which spares most jobs their rules.
    pub only_in: Option<&'a [PathBuf]>,
    /// That of the whole tree, where `view` holds only what bears on those files.
    pub census: Option<&'a Census>,
    pub wants_rule: fn(&Rule) -> bool,
}

impl<'a> Audit<'a> {
    pub fn of(view: &'a View<'a>, today: Date) -> Self {
        Self {
            view,
            change: None,
            hides_old: false,
            is_for_moves_only: false,
            profile: None,
            today,
            evidence: None,
            outside: None,
            suites: None,
            search: None,
            only_in: None,
            census: None,
            wants_rule: |_| true,
        }
    }

    pub fn verdict(&self) -> Result<Verdict> {
        let Self { view, change, .. } = *self;
        let scope = self.search.map(|search| Scope::new(search, view));
        let narrowing = match (self.only_in, &scope) {
            (Some(files), _) => Narrowing::to(files, view.snapshot),
            (None, scope) => scope.as_ref().map(|scope| scope.narrowing(view.snapshot)).unwrap_or_default(),
        };
        let (wants_job, wants_file) = (|job: &Job| narrowing.holds_job(job), |path: &Path| narrowing.holds(path));
        let own = Linter {
            change,
            census: self.census,
            wants_file: &wants_file,
            ..self.linter(view, &self.wants_rule, &wants_job)
        };
        let written = view.waivers_in(&|path| self.census.is_none() || wants_file(path));
        let (mut verdict, mut waivers) = (Verdict::default(), Waivers::among(written, view, change));
        let is_in_scope = |job: &Job| scope.as_ref().is_none_or(|scope| scope.holds_job(job));
        let facts = self.inquire(&own, is_in_scope, &mut verdict.extent)?;
        let suites = self.suites(&own)?;
        verdict.notes.extend(suites.notes.iter().cloned());
        let own = Linter { facts: facts.as_ref(), suites: &suites, ..own };
        let mut moves = own.moves();
        self.add_runs(&mut moves, &mut verdict.notes)?;
        let Outcome { mut findings, waived, ran, skipped } = own.run(&moves, &mut waivers, |_| true);

        // A change that loosens the settings is still judged by the old ones.
        let mut held_to_old = Vec::new();
        let is_loosened =
            |change: &&Comparison| change.settings != *own.settings || waivers.all.iter().any(Tracked::is_new_blanket);
        if let Some(change) = change.filter(is_loosened) {
            let old = Linter { settings: &change.settings, ..own };
            held_to_old = old.run(&old.moves(), &mut waivers, |waiver| !waiver.is_new_blanket()).findings;
            held_to_old.retain(|it| !self.is_for_moves_only || Family::of(it.rule) == Family::Promotion);
        }
        findings.extend(own.unused(&waivers, &ran));
        verdict.notes.extend(left_to_people(&moves, self.view.tree.conventions()));
        if let Some(change) = change {
            self.compare(change, &own, &mut findings, held_to_old, &mut verdict);
        }
        verdict.notes.extend(self.reach_notes(&waivers));

        findings.retain(|finding| scope.as_ref().is_none_or(|scope| scope.holds_finding(finding)));
        finding::sort(&mut findings);
        findings.retain(|it| self.only_in.is_none_or(|files| files.iter().any(|file| file == it.at.path())));
        fixes::offer_fixes(&mut findings, Some(view.snapshot));
        if !self.hides_old && self.search.is_some_and(|search| search.paths.is_empty()) {
            self.mark_background(&own, &mut findings);
        }
        let jobs = scope.as_ref().map_or(view.jobs().len(), |scope| scope.count(view.jobs()));
        let runs = moves.into_iter().filter_map(|it| it.arrival?.runs).collect();
        Ok(Verdict { findings, jobs, waived, skipped, runs, ..verdict })
    }

    /// The release criteria that each of these jobs would miss at the stage beside it.
    pub fn unmet_criteria(&self, aims: &[(Standing<'a>, Stage)]) -> Vec<Finding> {
        let jobs: FxHashSet<_> = aims.iter().map(|(it, _)| it.job.id).collect();
        let wants_rule = |rule: &Rule| criteria::RULES.iter().any(|criterion| criterion.name == rule.name);
        let wants_job = |job: &Job| jobs.contains(&job.id);
        let rising = aims.iter().filter(|(it, to)| it.stage() < Some(*to));
        let prospects: Vec<Move> = rising.map(|&(it, to)| Move::prospect(it, to)).collect();
        self.linter(self.view, &wants_rule, &wants_job).run(&prospects, &mut Waivers::of(self.view), |_| true).findings
    }

    /// For a view on its own, under its own settings.
    fn linter<'v>(
        &self,
        view: &'v View<'v>,
        wants_rule: &'v (dyn Fn(&Rule) -> bool + Sync),
        wants_job: &'v (dyn Fn(&Job) -> bool + Sync),
    ) -> Linter<'v> {
        let (settings, profile, today) = (&view.snapshot.settings, self.profile, self.today);
        Linter {
            view,
            change: None,
            settings,
            profile,
            today,
            facts: None,
            suites: Suites::NONE,
            census: None,
            wants_rule,
            wants_job,
            wants_file: &|_| true,
        }
    }

    /// No report is read where no rule would look at it, as in `render`.
    fn suites(&self, own: &Linter) -> Result<Suites> {
        let is_wanted = self.suites.is_some() || own.applies(&SELECTS_NOTHING, &own.settings.tree);
        let suites = is_wanted.then(|| Suites::load(self.suites.unwrap_or(&SuiteSources::default()), self.view));
        Ok(suites.transpose()?.unwrap_or_default())
    }

    /// Nothing is asked for a rule that is off, or a job that is not reported on.
    fn inquire(
        &self,
        own: &Linter,
        is_in_scope: impl Fn(&Job) -> bool + Sync,
        notes: &mut Vec<String>,
    ) -> Result<Option<Facts>> {
        let Some((inquiry, online)) = self.outside else { return Ok(None) };
        let judges = [Some(own.settings), self.change.map(|change| &change.settings)];
        let wants = |job: &Job, rule: &Rule| {
            let owner = self.view.generator(job.id).map(|it| &*it.rendered.manifest.name);
            let mut terms = judges.iter().flatten().map(|it| owner.map_or(&it.tree, |name| it.of(name)));
            is_in_scope(job) && terms.any(|it| own.applies(rule, it) && it.level(rule.name) != Some(Level::Off))
        };
        let questions = questions::of_jobs(
            &Context::new(self.view, own.settings, self.today),
            self.change.filter(|_| !self.is_for_moves_only),
            wants,
        );
        inquiry.ask(&questions, online, notes).map(Some)
    }

    /// Reads the runs of each job that moves up, if they are wanted.
    fn add_runs(&self, moves: &mut [Move], notes: &mut Vec<String>) -> Result<()> {
        let Some(request) = self.evidence else { return Ok(()) };
        for it in moves.iter_mut().filter(|it| it.is_promotion()) {
            let job = it.standing.job;
            let subject = evidence::Subject::of(job, it.names().map(str::to_owned).collect());
            let runs = request.report(&subject.on(it.standing.ladder))?;
            notes.push(format!("`{}`: {}", job.name, runs.summary()));
            if let Some(arrival) = &mut it.arrival {
                arrival.runs = Some(runs);
            }
        }
        Ok(())
    }

    /// Hides what the old side had too, and adds what is new under its settings.
    fn compare(
        &self,
        change: &Comparison,
        own: &Linter,
        findings: &mut Vec<Finding>,
        mut held_to_old: Vec<Finding>,
        Verdict { extent, notes, .. }: &mut Verdict,
    ) {
        let compared: Vec<&Finding> = findings.iter().filter(|_| self.hides_old).chain(&held_to_old).collect();
        if compared.is_empty() {
            return;
        }
        let old = self.findings_before(change, own, &compared);
        let hidden = if self.hides_old { baseline::keep_new(findings, &old, &change.renames) } else { 0 };
        if let Some(commit) = change.old.snapshot.state.commit.as_ref().filter(|_| hidden > 0) {
            extent.push(format!("not shown: {} that {} already had", count(hidden, "finding"), commit.id));
        }
        baseline::keep_new(&mut held_to_old, &old, &change.renames);
        // Where both settings find the same fault, an error beats a warning. Otherwise the old settings' finding is
        // kept, since it names the longer wait.
        let fault = |it: &Finding| {
            (it.rule, it.severity, it.job.as_ref().map(|job| job.id), it.at.path().to_owned(), it.at.range())
        };
        let faults_in = |findings: &[Finding]| findings.iter().map(fault).collect::<FxHashSet<_>>();
        let as_error = |it: &Finding| fault(&Finding { severity: finding::Severity::Error, ..it.clone() });
        let own = faults_in(findings);
        held_to_old.retain(|it| it.is_error() || !own.contains(&as_error(it)));
        let held = faults_in(&held_to_old);
        if held.iter().any(|fault| !own.contains(fault)) && change.onward.is_none() {
            notes.push(
                "settings and waivers for many jobs take effect once they are merged, where they loosen anything"
                    .to_owned(),
            );
        }
        findings.retain(|it| !held.contains(&fault(it)) && !held.contains(&as_error(it)));
        findings.extend(held_to_old);
    }

    /// Marks every finding but those that the change brings to the files that it touches.
    fn mark_background(&self, own: &Linter, findings: &mut [Finding]) {
        let mut new = Vec::new();
        if let Some(change) = self.change {
            let old: FxHashMap<_, _> =
                change.old.snapshot.files.documents().map(|it| (it.path().as_os_str(), &it.file)).collect();
            let is_touched = |at: &Location| {
                let is_same = |old: &&Arc<SourceFile>| Arc::ptr_eq(old, &at.file) || old.text == at.file.text;
                !old.get(at.path().as_os_str()).is_some_and(is_same)
            };
            new.extend(findings.iter().filter(|it| it.places().any(is_touched)).cloned());
            if !new.is_empty() {
                let before = self.findings_before(change, own, &Vec::from_iter(&new));
                baseline::keep_new(&mut new, &before, &change.renames);
            }
        }
        let key = |it: &Finding| (it.rule, it.at.path().to_owned(), it.at.range(), it.job.as_ref().map(|job| job.id));
        let new: FxHashSet<_> = new.iter().map(key).collect();
        findings.iter_mut().for_each(|it| it.is_background = !new.contains(&key(it)));
    }

    /// Only the rules and jobs that have findings now are looked at.
    fn findings_before(&self, change: &Comparison, own: &Linter, now: &[&Finding]) -> Vec<Finding> {
        let rules: FxHashSet<_> = now.iter().map(|finding| finding.rule).collect();
        let jobs: FxHashSet<&str> = now.iter().filter_map(|finding| finding.job_name()).collect();
        // To know whether a waiver was unused, every rule must run on every job.
        let wants_all = rules.contains(&UNUSED_WAIVER.name);
        let wants_rule = |rule: &Rule| wants_all || rules.contains(&rule.name);
        let wants_job = |job: &Job| wants_all || jobs.contains(change.renames.get(job.name).unwrap_or(&job.name));
        let snapshot = change.old.snapshot;
        let unmended = snapshot.broken().next().map(|_| View::of(snapshot));
        let view = unmended.as_ref().unwrap_or(change.old);
        let old = Linter { facts: own.facts, suites: own.suites, ..self.linter(view, &wants_rule, &wants_job) };
        let mut waivers = Waivers::of(view);
        let Outcome { mut findings, ran, .. } = old.run(&old.moves(), &mut waivers, |_| true);
        findings.extend(old.unused(&waivers, &ran));
        findings
    }

    /// Says where settings reach less far than their author may think.
    fn reach_notes(&self, waivers: &Waivers) -> Vec<String> {
        let (snapshot, mut notes) = (self.view.snapshot, Vec::new());
        let (here, settings) = (snapshot.state.here(), &snapshot.settings);
        for rendered in snapshot.manifests.iter().filter(|it| !settings.speaks_for_tree(&it.manifest.name)) {
            let manifest = &rendered.manifest;
            let mut keys: Vec<&str> = ["profile", "policy", "ladder", "online"]
                .into_iter()
                .filter(|key| !manifest.get(key).is_null())
                .collect();
            keys.retain(|_| {
                self.view.jobs().len() > rendered.jobs().len()
                    || !settings.of(&manifest.name).ladder.days.iter().eq(&manifest.ladder.days)
            });
            keys.extend(
                waivers
                    .all
                    .iter()
                    .any(|it| it.falls_short && it.waiver.at.path() == manifest.file.path)
                    .then_some("waiver"),
            );
            if !keys.is_empty() {
                let [path, root] = [manifest.file.path.clone(), snapshot.files.layout.top().join("jobs.toml")]
                    .map(|path| here.shown(&path));
                notes.push(format!(
                    "`{path}` speaks only for its own jobs, and cannot loosen the tree's ladder; for the whole tree, move its {} to `{root}`",
                    quoted(keys)
                ));
            }
        }
        if self.profile.is_none() && settings.tree.profile == Some(Profile::Prow) {
            notes.push("the manifest's `profile` leaves out the rules for Kubernetes".to_owned());
        }
        notes
    }
}

fn left_to_people(moves: &[Move], conventions: &Conventions) -> Vec<String> {
    let mut by_stage = BTreeMap::<Stage, Vec<String>>::new();
    for it in moves.iter().filter(|it| it.arrival.is_some()) {
        by_stage.entry(it.to).or_default().push(format!("`{}`", it.standing.job.name));
    }
    let notes = |(to, mut jobs): (Stage, Vec<String>)| {
        jobs.dedup();
        let subject = format!("moving {} to {to}", some_of(jobs, 3));
        [
            format!("{subject} needs approval from: {}", conventions.approvals(to).join("; ")),
            format!("{subject} leaves people to judge whether: {}", conventions.criteria(to).join("; ")),
        ]
    };
    by_stage.into_iter().flat_map(notes).collect()
}

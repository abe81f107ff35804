//! Runs the rules on one view under one set of settings, and applies levels and waivers.

use std::collections::BTreeMap;
use std::path::Path;

use jiff::civil::Date;

use super::levels::{self, settings_for};
use super::waivers::{Step, Tracked, Waivers};
use crate::base::finding::{Effect, Finding, RuleName, drop_consequences};
use crate::lint::census::Census;
use crate::lint::promotion::moves::{TOO_SOON, of_job, of_tab};
use crate::lint::{self, Check, Context, Family, Input, Rule, registry};
use crate::model::prow::Job;
use crate::outside::Facts;
use crate::promotion::{Move, Objection, TabMove, assess, assess_tab};
use crate::select::Suites;
use crate::settings::{EffectiveSettings, Profile, Settings};
use crate::tree::{Comparison, View};

#[derive(Clone, Copy)]
pub struct Linter<'a> {
    pub view: &'a View<'a>,
    pub change: Option<&'a Comparison<'a>>,
    pub settings: &'a Settings,
    /// From the command line, which counts before any manifest.
    pub profile: Option<Profile>,
    pub today: Date,
    pub facts: Option<&'a Facts>,
    pub suites: &'a Suites,
    /// Of the whole tree, where the view holds only a part.
    pub census: Option<&'a Census>,
    pub wants_rule: &'a (dyn Fn(&Rule) -> bool + Sync),
    pub wants_job: &'a (dyn Fn(&Job) -> bool + Sync),
    pub wants_file: &'a (dyn Fn(&Path) -> bool + Sync),
}

#[derive(Default)]
pub struct Outcome {
    pub findings: Vec<Finding>,
    pub waived: usize,
    pub ran: Vec<&'static Rule>,
    /// Each rule that did not run, and what it lacked.
    pub skipped: BTreeMap<RuleName, Input>,
}

impl<'a> Linter<'a> {
    pub fn applies(&self, rule: &Rule, effective: &EffectiveSettings) -> bool {
        let profile = self.profile.or(effective.profile).unwrap_or_default();
        let has_boards = || {
            !self.view.snapshot.files.testgrid.is_empty()
                || self.view.jobs().iter().any(|job| job.annotated_boards().next().is_some())
        };
        rule.is_in(profile, !self.view.snapshot.manifests.is_empty())
            && (self.wants_rule)(rule)
            && (profile != Profile::General || Family::of(rule.name) != Family::TestGrid || has_boards())
    }

    pub fn moves(&self) -> Vec<Move<'a>> {
        let is_wanted = self.applies(&TOO_SOON, &self.settings.tree);
        Move::all(self.view, self.settings, self.change.filter(|_| is_wanted), self.today)
    }

    /// Only the waivers that `counts` accepts apply.
    pub fn run(&self, moves: &'a [Move<'a>], waivers: &mut Waivers, counts: impl Fn(&Tracked) -> bool) -> Outcome {
        let mut outcome = Outcome::default();
        let mut findings = self.run_rules(moves, &mut outcome);
        findings.extend(waivers.faults.iter().cloned());
        levels::check(self.view, &mut findings);
        for it in moves {
            let first = findings.len();
            for (objection, at) in assess(it) {
                let finding = of_job(it, &objection, at);
                // A false `imported` is reported only if the move has no other error.
                let is_moot =
                    matches!(objection, Objection::FalseImport(..)) && findings[first..].iter().any(Finding::is_error);
                if waivers.excuse(&finding, &Step::of(it)) {
                    outcome.waived += 1;
                } else if !is_moot {
                    findings.push(finding);
                }
            }
        }
        let change = self.change.filter(|_| self.applies(&TOO_SOON, &self.settings.tree));
        for it in change.iter().flat_map(|change| TabMove::all(change, self.settings, self.today)) {
            let step = Step { names: vec![it.group.text()], to: it.to, date: Some(it.on), earlier: None };
            for finding in assess_tab(&it).map(|objection| of_tab(&it, &objection)) {
                if waivers.excuse(&finding, &step) { outcome.waived += 1 } else { findings.push(finding) }
            }
        }
        drop_consequences(&mut findings);
        for finding in findings.into_iter().filter_map(|finding| self.levelled(finding)) {
            if waivers.waive(&finding, &counts) { outcome.waived += 1 } else { outcome.findings.push(finding) }
        }
        outcome.findings.iter_mut().for_each(|finding| self.view.snapshot.trace(finding));
        outcome
    }

    /// The waivers that waived nothing, except those of rules about outside facts, which may not have been asked for.
    pub fn unused(&self, waivers: &Waivers, ran: &[&Rule]) -> impl Iterator<Item = Finding> {
        let has_run = |rule: &Rule| !matches!(rule.check, Check::Outside) && ran.iter().any(|it| it.name == rule.name);
        waivers.unused(has_run).into_iter().filter_map(|finding| self.levelled(finding))
    }

    /// `None` if its rule is off.
    pub fn levelled(&self, finding: Finding) -> Option<Finding> {
        let effective = settings_for(&finding, self.view, self.settings);
        let rule = lint::rule(finding.rule.0).filter(|rule| self.applies(rule, effective))?;
        let mut finding = Finding { severity: levels::severity(&finding, rule, effective)?, ..finding };
        finding.tidies_if(rule.effect == Effect::TidyUp);
        Some(finding)
    }

    fn context<'c>(
        &self,
        effective: &'c EffectiveSettings,
        moves: &'c [Move<'c>],
        census: Option<&'c Census>,
    ) -> Context<'c>
    where
        'a: 'c,
    {
        let mut context = Context::new(self.view, self.settings, self.today);
        (context.policy, context.change, context.moves) = (&effective.policy, self.change, moves);
        (context.facts, context.suites, context.census) = (self.facts, self.suites, census);
        (context.wants_file, context.wants_job) = (self.wants_file, self.wants_job);
        context
    }

    /// Once under the tree's policy, and again for each manifest that has a policy of its own.
    fn run_rules(&self, moves: &'a [Move<'a>], outcome: &mut Outcome) -> Vec<Finding> {
        let (view, tree) = (self.view, &self.settings.tree);
        let own = || view.snapshot.manifests.iter().map(|rendered| self.settings.of(&rendered.manifest.name));
        let whole = self.context(tree, moves, None);
        let is_on = |rule: &Rule, effective| self.applies(rule, effective) && !levels::is_off(rule, effective);
        for rule in lint::rules().filter(|rule| own().chain([tree]).any(|effective| is_on(rule, effective))) {
            match rule.needs.iter().find(|input| !whole.has(**input)) {
                Some(input) => _ = outcome.skipped.insert(rule.name, *input),
                None => outcome.ran.push(rule),
            }
        }
        let counted = self.census.is_none().then(|| registry::census(outcome.ran.iter().copied(), view.jobs().iter()));
        let run = |effective, is_due: &dyn Fn(&Job) -> bool| {
            let context = self.context(effective, moves, self.census.or(counted.as_ref()));
            registry::run(&context, &outcome.ran, is_due)
        };
        let mut findings = run(tree, &|_| true);
        for effective in own().filter(|effective| effective.written.get("policy") != tree.written.get("policy")) {
            let is_own = |finding: &Finding| settings_for(finding, view, self.settings) == effective;
            let is_generated = |job: &Job| view.generator(job.id).is_some();
            findings.retain(|finding| !is_own(finding));
            findings.extend(run(effective, &is_generated).into_iter().filter(is_own));
        }
        // Nothing need wait for its many parts to be freed.
        rayon::spawn(move || drop(counted));
        findings
    }
}

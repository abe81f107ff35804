//! What a rule is. One declaration feeds the checker, `jobgen explain`, `docs/rules.md` and a test.

use super::census::Count;
use super::{Context, Input};
use crate::base::finding::{Effect, Finding, RuleName, Severity};
use crate::base::source::Location;
use crate::base::words::count;
use crate::model::prow::Job;
use crate::model::workload::{Text, Workload};
use crate::settings::Profile;
use crate::syntax::yaml::{Document, Node};

pub struct Rule {
    pub name: RuleName,
    /// `Error` unless the declaration says otherwise. A rule may also set it for one finding.
    pub severity: Severity,
    /// `Behaviour` unless the declaration says otherwise. See also [`Finding::tidies_if`].
    pub effect: Effect,
    /// The fault, in one line.
    pub summary: &'static str,
    /// What goes wrong, in Markdown.
    pub why: &'static str,
    /// The rule is skipped where one of these is absent.
    pub needs: &'static [Input],
    /// An example that gets this rule's finding, and one that does not. `tests/product/rules.rs`
    /// runs both and describes their notation.
    pub bad: &'static str,
    pub good: &'static str,
    /// For a rule that learns what is usual from all jobs. Its check finds the result in [`Context::tally`].
    pub count: Option<Count>,
    pub check: Check,
    /// Whether its check of a job reads only what [`Job::has_setup_of`] compares. Then a job is spared it if the one
    /// before has the same setup and passed.
    pub is_of_setup: bool,
    pub waiving: Waiving,
    pub applies_to: AppliesTo,
    /// Set if its findings may carry a remedy.
    pub fixing: Option<Fixing>,
}

/// The Prow instances on which a rule is right. Rules of `policy/` are for Kubernetes only, whatever this says.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AppliesTo {
    Every,
    /// It assumes Kubernetes' forker, boards, branch names or files.
    Kubernetes,
    /// test-infra has turned the check off, so only the `general` profile has it.
    Others,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fixing {
    /// Leaves what runs as it is. A fix that turns out not to is offered as unsafe.
    Safe,
    /// Makes a job do what its author seems to have meant.
    Unsafe,
}

/// How a finding can be set aside.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Waiving {
    WithReason,
    /// Also needs a link to the decision.
    WithLink,
    /// Also names one job, and covers one move of it.
    PerMove,
    /// Neither a waiver nor `[lint]` can set it aside. Holds the reason, and what to do instead.
    Never(&'static str, &'static str),
}

/// A declaration ends in one of these, which says whether the rule can be waived.
impl Rule {
    pub const WAIVABLE: Self = Self {
        name: RuleName(""),
        severity: Severity::Error,
        effect: Effect::Behaviour,
        summary: "",
        why: "",
        needs: &[],
        bad: "",
        good: "",
        count: None,
        check: Check::Reporting,
        is_of_setup: false,
        waiving: Waiving::WithReason,
        applies_to: AppliesTo::Every,
        fixing: None,
    };
    pub const KUBERNETES_ONLY: Self = Self { applies_to: AppliesTo::Kubernetes, ..Self::WAIVABLE };
    pub const PER_MOVE: Self = Self { check: Check::Move, waiving: Waiving::PerMove, ..Self::WAIVABLE };

    pub const PROWS_OWN: Self = Self::binding(": Prow would still refuse the config", "mend the fault");
    pub const STOPS_RENDERING: Self =
        Self { check: Check::Loading, ..Self::binding(": nothing would be rendered", "mend the fault") };

    pub const fn binding(why: &'static str, instead: &'static str) -> Self {
        Self { waiving: Waiving::Never(why, instead), ..Self::WAIVABLE }
    }

    /// Whether a profile runs this rule. Where there is a manifest, every profile checks it and its moves.
    pub fn is_in(&self, profile: Profile, has_manifest: bool) -> bool {
        match (Family::of(self.name), profile) {
            _ if self.applies_to == AppliesTo::Others => profile == Profile::General,
            (_, Profile::Kubernetes) => true,
            _ if self.applies_to == AppliesTo::Kubernetes => false,
            (Family::Prow, _) | (Family::Manifest | Family::TestGrid | Family::Intent, Profile::General) => true,
            (Family::Manifest | Family::Promotion, _) => has_manifest && !matches!(self.check, Check::Job(_)),
            _ => false,
        }
    }
}

#[derive(Clone, Copy)]
pub enum Check {
    /// Runs on each job whose values have the right types.
    Job(for<'a> fn(&Job<'a>, &Context<'a>, &mut Report)),
    /// Runs on each job, whatever else is wrong with it.
    AnyJob(for<'a> fn(&Job<'a>, &Context<'a>, &mut Report)),
    /// Runs on what each job runs, whatever else is wrong with the job.
    Workload(fn(&Workload, &mut Report)),
    /// Compares what each job expects with the facts from outside the config.
    Outside,
    /// Runs once.
    Tree(fn(&Context, &mut Report)),
    /// Found while a manifest is read and rendered.
    Loading,
    /// Raised by `promotion::assess`.
    Move,
    /// Found while deciding what is reported.
    Reporting,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Manifest,
    Prow,
    TestGrid,
    Policy,
    Intent,
    Promotion,
}

impl Family {
    pub const ALL: [Self; 6] =
        [Self::Manifest, Self::Prow, Self::TestGrid, Self::Policy, Self::Intent, Self::Promotion];

    pub fn name(self) -> &'static str {
        ["manifest", "prow", "testgrid", "policy", "intent", "promotion"][self as usize]
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Manifest => "Faults in `jobs.toml`, its templates, its output and its waivers.",
            Self::Prow => "An error means that Prow would refuse the config, and cannot be waived.",
            Self::TestGrid => "An error means that TestGrid's configurator would refuse the config.",
            Self::Policy => "An error means that test-infra's own presubmits would refuse the change.",
            Self::Intent => "The job loads, but will not do what its author meant.",
            Self::Promotion => "The ladders and the release criteria.",
        }
    }

    pub fn of(rule: RuleName) -> Self {
        Self::ALL.into_iter().find(|family| rule.0.split('/').next() == Some(family.name())).unwrap_or(Self::Manifest)
    }
}

/// Where a rule puts what it finds. Rules know nothing of waivers, paths or formats.
pub struct Report<'r> {
    rule: &'r Rule,
    job: Option<&'r Job<'r>>,
    findings: &'r mut Vec<Finding>,
}

impl<'r> Report<'r> {
    pub fn new(rule: &'r Rule, job: Option<&'r Job<'r>>, findings: &'r mut Vec<Finding>) -> Self {
        Self { rule, job, findings }
    }

    pub fn rule(&self) -> RuleName {
        self.rule.name
    }

    /// For findings that are also raised elsewhere.
    pub fn extend(&mut self, findings: Vec<Finding>) {
        self.findings.extend(findings);
    }

    /// `message` says what is wrong, and `help` what to write.
    pub fn add(
        &mut self,
        at: impl Into<Location>,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> &mut Finding {
        let finding = Finding::error(self.rule.name, at, message, help);
        let index = self.findings.len();
        self.findings.push(Finding { severity: self.rule.severity, job: self.job.map(Into::into), ..finding });
        &mut self.findings[index]
    }

    /// For a tab or test group, which a job may have made.
    pub fn add_for(
        &mut self,
        job: Option<&Job>,
        at: impl Into<Location>,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> &mut Finding {
        let finding = self.add(at, message, help);
        finding.job = job.map(Into::into);
        finding
    }

    /// For a value that may come from a preset or a default. Such a fault belongs to no job, so the
    /// findings of all jobs that share it fold into one.
    pub fn add_inherited(&mut self, node: Node, message: impl Into<String>, help: impl Into<String>) -> &mut Finding {
        match self.job.filter(|job| job.inherits(node)) {
            Some(job) => self.add_for(None, node, message, help).related(job.location(), "one job that it applies to"),
            None => self.add(node, message, help),
        }
    }

    /// For a value that is none of the `known` names.
    pub fn add_unknown<'k>(&mut self, node: Node, message: String, known: impl IntoIterator<Item = &'k str>) {
        self.add_inherited(node, message, "").suggest(node.text(), known);
    }

    /// For text that should be `meant` instead, which is both the help and the remedy.
    pub fn add_correction(&mut self, written: &Text, message: impl Into<String>, meant: &str) -> &mut Finding {
        self.add(written, message, format!("write `{meant}`")).remedy(written.replaced_by(meant))
    }

    /// Reports why a file is not YAML, after `lead`, and says whether that is so.
    pub fn add_syntax_error(&mut self, file: &Document, lead: &str) -> bool {
        let Some(fault) = &file.fault else { return false };
        let finding = self.add(file.at(fault.offset), format!("{lead}: {}", fault.message), fault.help);
        if let Some((line, spaces)) = file.misindented_line() {
            finding.help = format!("start line {line} with {}, and the file parses", count(spaces, "space"));
            if line != finding.at.line() {
                finding.related(Location::of_line(&file.file, line), "indented too little");
            }
        }
        true
    }
}

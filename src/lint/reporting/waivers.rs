//! Applies waivers, and reports those that are malformed or idle.

use jiff::civil::Date;
use rustc_hash::FxHashMap;

use super::levels::owner;
use crate::base::finding::{Finding, JobId, RuleName};
use crate::base::words::suggest;
use crate::generate::manifest::{Reach, Waiver};
use crate::lint::manifest::exceptions::{INVALID_WAIVER, UNUSED_WAIVER};
use crate::lint::promotion::moves::{TOO_SOON, UNVERIFIED};
use crate::lint::{self, Family, Report, Rule, Waiving};
use crate::output::Rendered;
use crate::promotion::Move;
use crate::settings::Stage;
use crate::tree::{Comparison, View};

pub struct Tracked<'a> {
    pub waiver: Waiver,
    pub rule: &'static Rule,
    /// Whether the change at hand adds it.
    pub is_added: bool,
    /// Its manifest, if that speaks only for its own jobs.
    confined_to: Option<&'a Rendered>,
    is_used: bool,
    /// Whether it matches a finding outside its manifest's own jobs, which it cannot waive.
    pub falls_short: bool,
    spent_on: Option<(Stage, Option<Date>)>,
}

/// A move, as a waiver sees it.
pub struct Step<'n> {
    pub names: Vec<&'n str>,
    pub to: Stage,
    pub date: Option<Date>,
    /// For a move in a ledger: the job's earlier promotions. An old waiver that fits one of them counts as used up,
    /// since the ledger alone cannot tell which of them needed it.
    pub earlier: Option<Vec<(Stage, Option<Date>)>>,
}

impl<'n> Step<'n> {
    pub fn of(it: &Move<'n>) -> Self {
        let entries = it.standing.entries();
        let climbs = entries.windows(2).filter(|pair| pair[1].to > pair[0].to).map(|pair| pair[1]);
        let merged =
            climbs.filter(|entry| it.arrival.as_ref().is_some_and(|arrival| !arrival.change.adds_entry(entry)));
        let earlier = it.entry.map(|_| merged.filter_map(|entry| Some((entry.to?, Some(entry.date)))).collect());
        Self { names: it.names().collect(), to: it.to, date: it.date(), earlier }
    }
}

/// What waivers are looked up by.
#[derive(PartialEq, Eq, Hash)]
enum Key {
    Job(JobId),
    Line(std::path::PathBuf, usize),
    Name(String),
    Any,
}

/// The sound waivers of a tree and its manifests.
pub struct Waivers<'a> {
    view: &'a View<'a>,
    pub all: Vec<Tracked<'a>>,
    index: FxHashMap<(RuleName, Key), Vec<usize>>,
    /// One for each waiver that is not sound.
    pub faults: Vec<Finding>,
}

impl<'a> Waivers<'a> {
    pub fn of(view: &'a View<'a>) -> Self {
        Self::among(view.waivers(), view, None)
    }

    pub fn among(written: Vec<Waiver>, view: &'a View<'a>, change: Option<&Comparison>) -> Self {
        let mut waivers = Self { view, all: Vec::new(), index: FxHashMap::default(), faults: Vec::new() };
        let is_added = change.filter(|_| !written.is_empty()).map(Comparison::adds_waiver);
        for waiver in written {
            match rule_of(&waiver) {
                Ok(rule) => waivers.add(is_added.as_ref().is_some_and(|is_added| is_added(&waiver)), waiver, rule),
                Err((message, help)) => {
                    Report::new(&INVALID_WAIVER, None, &mut waivers.faults).add(waiver.at, message, help);
                }
            }
        }
        waivers
    }

    fn add(&mut self, is_added: bool, waiver: Waiver, rule: &'static Rule) {
        let line = |line| Key::Line(waiver.at.path().to_owned(), line);
        let keys = match waiver.reach {
            Reach::Job(job, below) => vec![Key::Job(job), line(below)],
            Reach::Line(below) => vec![line(below)],
            Reach::Manifest => vec![waiver.only_job().map_or(Key::Any, |name| Key::Name(name.to_owned()))],
        };
        keys.into_iter().for_each(|key| self.index.entry((rule.name, key)).or_default().push(self.all.len()));
        let snapshot = self.view.snapshot;
        let home = snapshot.manifests.iter().find(|it| it.manifest.file.path == waiver.at.path());
        let confined_to = home.filter(|it| !snapshot.settings.speaks_for_tree(&it.manifest.name));
        self.all.push(Tracked {
            waiver,
            rule,
            is_added,
            confined_to,
            is_used: false,
            falls_short: false,
            spent_on: None,
        });
    }

    /// The waivers of `rule` that name this finding, and may speak for it.
    fn covering<'n>(&mut self, rule: RuleName, finding: &Finding, names: impl Iterator<Item = &'n str>) -> Vec<usize> {
        if self.all.is_empty() {
            return Vec::new();
        }
        let job = finding.job.as_ref().and_then(|job| job.id);
        let keys = [Key::Any, Key::Line(finding.at.path().to_owned(), finding.at.line())].into_iter();
        let keys = keys.chain(job.map(Key::Job)).chain(names.map(|name| Key::Name(name.to_owned())));
        let mut found: Vec<usize> = keys.filter_map(|key| self.index.get(&(rule, key))).flatten().copied().collect();
        found.sort_unstable();
        found.dedup();
        found.retain(|&at| {
            let Tracked { waiver, confined_to, falls_short, .. } = &mut self.all[at];
            let is_named = match waiver.reach {
                Reach::Manifest => waiver.only_job().is_some() || waiver.covers_job(finding.job_name()),
                Reach::Job(own, _) => job.is_none_or(|job| job == own),
                Reach::Line(_) => true,
            };
            // A nested manifest may waive a release criterion only for a single job.
            let is_own = |home: &Rendered| {
                owner(finding, self.view).is_some_and(|owner| owner.manifest.name == home.manifest.name)
                    && (Family::of(rule) != Family::Promotion || waiver.only_job().is_some())
            };
            let is_in_reach = confined_to.is_none_or(is_own);
            *falls_short |= is_named && !is_in_reach;
            is_named && is_in_reach
        });
        found
    }

    /// Whether a waiver that `counts` accepts covers the finding. Findings about moves go to [`Self::excuse`].
    pub fn waive(&mut self, finding: &Finding, counts: impl Fn(&Tracked) -> bool) -> bool {
        let mut found = self.covering(finding.rule, finding, finding.job_name().into_iter());
        found.retain(|&at| self.all[at].rule.waiving != Waiving::PerMove && counts(&self.all[at]));
        found.iter().for_each(|&at| self.all[at].is_used = true);
        !found.is_empty()
    }

    /// A waiver covers one move: one that the change adding it makes, or the first in a ledger that it fits.
    pub fn excuse(&mut self, finding: &Finding, it: &Step) -> bool {
        let step = (it.to, it.date);
        let fits = |Tracked { waiver, rule, spent_on, is_added, .. }: &Tracked| {
            let names = |(to, date): &(Stage, Option<Date>)| {
                waiver.to.is_none_or(|own| own == *to) && waiver.date.is_none_or(|own| Some(own) == *date)
            };
            rule.waiving == Waiving::PerMove
                && names(&step)
                && spent_on.is_none_or(|spent| spent == step)
                && (*is_added || it.earlier.as_ref().is_some_and(|earlier| !earlier.iter().any(names)))
        };
        let rule = if finding.rule == UNVERIFIED.name { TOO_SOON.name } else { finding.rule };
        let Some(at) =
            self.covering(rule, finding, it.names.iter().copied()).into_iter().find(|&at| fits(&self.all[at]))
        else {
            return false;
        };
        (self.all[at].is_used, self.all[at].spent_on) = (true, Some(step));
        true
    }

    /// `has_run` says whether a rule had the chance to find anything.
    pub fn unused(&self, has_run: impl Fn(&Rule) -> bool) -> Vec<Finding> {
        let (snapshot, mut findings) = (self.view.snapshot, Vec::new());
        let is_sound =
            !snapshot.has_broken_manifest() && snapshot.files.prow_documents().all(|file| file.fault.is_none());
        // A hand-written job's earlier moves are not judged again.
        let is_judged = |Tracked { waiver, rule, is_added, .. }: &Tracked| {
            let is_generated =
                || snapshot.generated().any(|it| it.job.names().any(|name| waiver.covers_job(Some(name))));
            has_run(rule) && (rule.waiving != Waiving::PerMove || *is_added || is_generated())
        };
        for Tracked { waiver, .. } in
            self.all.iter().filter(|it| is_sound && !it.is_used && !it.falls_short && is_judged(it))
        {
            let message = format!("this waiver of `{}` waives nothing", waiver.rule);
            Report::new(&UNUSED_WAIVER, None, &mut findings).add(waiver.at.clone(), message, "remove it").job =
                waiver.job.as_deref().map(Into::into);
        }
        findings
    }
}

impl Tracked<'_> {
    /// Whether the change adds it for many jobs. Like a loosened setting, it then counts only once it is merged.
    pub fn is_new_blanket(&self) -> bool {
        let is_blanket = self.waiver.reach == Reach::Manifest && self.waiver.only_job().is_none();
        self.is_added && is_blanket && Family::of(self.rule.name) != Family::Manifest
    }
}

/// The error is what is wrong with the waiver, and the help.
fn rule_of(waiver: &Waiver) -> Result<&'static Rule, (String, String)> {
    let name = &waiver.rule;
    let unknown =
        || (format!("there is no rule `{name}` to waive"), suggest(name, lint::rules().map(|rule| rule.name.0)));
    let rule = lint::rule(name).ok_or_else(unknown)?;
    let (message, help) = match rule.waiving {
        Waiving::Never(why, instead) => return Err((format!("`{name}` cannot be waived{why}"), instead.to_owned())),
        _ if waiver.reason.is_empty() => ("is waived without a reason", "write `# jobgen: allow RULE -- reason`"),
        Waiving::WithLink | Waiving::PerMove if waiver.link.is_none() => (
            "is waived without a link to the decision",
            "give the URL, in the reason of a comment or as `link` in the manifest",
        ),
        Waiving::PerMove if waiver.only_job().is_none() && waiver.reach == Reach::Manifest => {
            ("can be waived only for one job", "name the job, or put the comment on the line above it")
        }
        _ => return Ok(rule),
    };
    Err((format!("`{name}` {message}"), help.to_owned()))
}

//! `jobgen check`: finds what to look at, runs every rule, and decides what is reported.

mod novelty;

use std::path::PathBuf;

use anyhow::Result;
use clap::ValueEnum;
use jiff::civil::Date;

use crate::finding::{self, Finding, RuleName};
use crate::lint::manifest::waivers::{Waivers, is_ladder_rule};
use crate::lint::{self, Context, Input, Profile};
use crate::manifest::Waiver;
use crate::project::{Options, Project, Search, Site};
use crate::report::Verdict;
use crate::source::git::Repository;
use crate::source::{self, Revision, Source, paths};
use crate::tree::{Layout, Tree};
use crate::words::count;
use crate::yaml::Documents;

pub struct Request {
    pub search: Search,
    pub base: Option<String>,
    pub today: Date,
    pub profile: Option<Profile>,
}

pub fn run(request: &Request) -> Result<Verdict> {
    let search = &request.search;
    let anchor = search.paths.first().or(search.config.as_ref()).map_or(paths::working_directory(), PathBuf::as_path);
    let source = source::working_tree(anchor);
    let (sites, findings) = search.run_or_fail(&*source)?;
    let mut verdict = Verdict { findings, ..Verdict::default() };
    for site in sites {
        check_site(&*source, site, request, &mut verdict)?;
    }
    finding::sort(&mut verdict.findings);
    Ok(verdict)
}

fn check_site(source: &dyn Source, site: Site, request: &Request, verdict: &mut Verdict) -> Result<()> {
    let (documents, layout) = (Documents::default(), site.layout.clone());
    let project = Project::load(source, site, Options::default(), &documents)?;
    let tree = project.tree();
    let mut head = Examination::of(&project, &tree, request);

    if let Some(revision) = &request.base {
        let repository = Repository::required_for(layout.top(), "`--base`")?;
        let commit = repository.merge_base(revision)?;
        let base_source = Revision::open(&repository, &commit)?;
        let base_project = Project::load(
            &base_source,
            site_at(&base_source, &layout, &request.search),
            Options::default(),
            &documents,
        )?;
        let base_tree = base_project.tree();
        head.finish(&project);
        let old = (!head.findings.is_empty()).then(|| Examination::of(&base_project, &base_tree, request));
        if let Some(mut old) = old {
            old.finish(&base_project);
            let hidden =
                novelty::keep_new(&mut head.findings, &old.findings, &novelty::renames(&base_tree, &project, &tree));
            verdict.notes.extend(
                (hidden > 0).then(|| format!("not shown: {} that {commit} already had", count(hidden, "finding"))),
            );
        }
    } else {
        head.finish(&project);
    }

    let scope = Scope::new(&request.search, &project);
    let jobs = tree.prow.jobs.iter().filter(|job| scope.holds(job.path())).count();
    if tree.prow.jobs.is_empty() && head.findings.is_empty() {
        verdict.notes.push(format!("found no jobs in `{}`", paths::shown(&layout.jobs)));
    } else if jobs == 0 && !request.search.paths.is_empty() {
        verdict.notes.push("the given paths hold no jobs".to_owned());
    }
    verdict.jobs += jobs;
    verdict.waived += head.waivers.waived;
    verdict.notes.extend(skipped_notes(&head.skipped));
    verdict
        .findings
        .extend(head.findings.into_iter().filter(|finding| finding.places().any(|at| scope.holds(at.path()))));
    Ok(())
}

/// The same tree at another revision, with whichever of its manifests can be read there.
pub fn site_at(source: &dyn Source, layout: &Layout, search: &Search) -> Site {
    let search = Search { config: search.config.clone().filter(|path| source.is_file(path)), ..search.clone() };
    let sites = search.run(source).map(|(sites, _)| sites).unwrap_or_default();
    let manifests =
        sites.into_iter().filter(|site| site.layout.jobs == layout.jobs).flat_map(|site| site.manifests).collect();
    Site { layout: layout.clone(), manifests }
}

/// What every rule makes of one revision of one tree.
struct Examination {
    findings: Vec<Finding>,
    skipped: Vec<(RuleName, Input)>,
    profile: Profile,
    waivers: Waivers,
}

impl Examination {
    fn of(project: &Project, tree: &Tree, request: &Request) -> Self {
        let declared = project
            .manifests
            .iter()
            .find_map(|rendered| Profile::from_str(rendered.manifest.get("profile").text(), false).ok());
        let profile = request.profile.or(declared).unwrap_or_default();
        let lint::Outcome { mut findings, skipped } =
            lint::run(&Context::new(tree, profile, &project.policy, &project.ladder));
        findings.extend(project.findings.iter().cloned());
        // With only Prow's rules on, a comment is just a comment.
        let mut waiver_faults = Vec::new();
        let mut waivers = Waivers::gather(project, tree, &mut waiver_faults);
        findings
            .extend(waiver_faults.into_iter().filter(|_| profile != Profile::Prow || !project.manifests.is_empty()));
        lint::manifest::check(project, tree, request.today, &mut findings);
        for rendered in &project.manifests {
            lint::promotion::ledger::check(rendered, request.today, &mut waivers, &mut findings);
        }
        Self { findings, skipped, profile, waivers }
    }

    /// Applies waivers, and traces findings in generated files to their causes.
    fn finish(&mut self, project: &Project) {
        self.waivers.apply(&mut self.findings);
        let is_sound = project.manifests.iter().all(|rendered| rendered.output.is_some())
            && project.files.prow_documents().all(|file| file.fault.is_none());
        let has_run = |waiver: &Waiver| match lint::rule(&waiver.rule) {
            _ if !is_sound => false,
            // Without history, only a ledger shows moves.
            _ if is_ladder_rule(&waiver.rule) => {
                project.generated().any(|(_, job)| job.names().any(|name| waiver.covers_job(Some(name))))
            }
            Some(rule) => {
                (self.profile.includes(rule) || waiver.rule.starts_with("manifest/"))
                    && !self.skipped.iter().any(|(name, _)| *name == rule.name)
            }
            None => false,
        };
        self.waivers.report_unused(has_run, &mut self.findings);
        self.findings.iter_mut().for_each(|finding| project.trace(finding));
    }
}

/// The files that findings are reported for. The whole tree is read regardless.
struct Scope(Vec<PathBuf>);

impl Scope {
    fn new(search: &Search, project: &Project) -> Self {
        let mut scope = Self(search.paths.clone());
        if search.paths.is_empty() {
            scope.0.extend(
                [paths::working_directory().to_owned()]
                    .into_iter()
                    .chain(search.config.clone())
                    .chain(search.out.clone()),
            );
        }
        // A fault in the Prow config that was named outright decides the verdict too.
        scope.0.extend(search.prow_config.clone());
        for rendered in &project.manifests {
            let own = [
                rendered.manifest.file.path.clone(),
                rendered.manifest.template_directory(),
                PathBuf::from("<built-in>"),
            ];
            let outputs = || rendered.changes.iter().map(|change| change.path.clone());
            if scope.holds(&own[0]) {
                scope.0.extend(own.into_iter().chain(outputs()));
            } else if outputs().any(|path| scope.holds(&path)) || scope.0.iter().any(|path| path.starts_with(&own[1])) {
                scope.0.extend(own);
            }
        }
        scope
    }

    fn holds(&self, path: &std::path::Path) -> bool {
        self.0.iter().any(|top| path.starts_with(top))
    }
}

fn skipped_notes(skipped: &[(RuleName, Input)]) -> Vec<String> {
    let mut by_input = std::collections::BTreeMap::<Input, usize>::new();
    skipped.iter().for_each(|(_, input)| *by_input.entry(*input).or_default() += 1);
    by_input
        .into_iter()
        .map(|(input, rules)| format!("skipped {} for lack of {}", count(rules, "rule"), input.name()))
        .collect()
}

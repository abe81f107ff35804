//! What is imported, where its files will be rendered, and what is recorded about it.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::ValueEnum;
use jiff::civil::Date;

use super::draft::{self, Care, Draft};
use super::table::{Comment, Setting, Table};
use super::{comments, matrix, naming};
use crate::base::source::{Source, paths};
use crate::compare;
use crate::generate::manifest::{Manifest, Reach, Waiver};
use crate::lint::{self, Waiving};
use crate::model::prow::{self, Job, JobKind, schema};
use crate::model::tree::Tree;
use crate::model::workload::{Repository, Workload};
use crate::promotion::{Clock, Standing};
use crate::settings::{Layout, Stage};
use crate::syntax::yaml::{Data, Document, Value};
use crate::tree::{LocatedTree, Search, View, names};

pub struct Input {
    paths: Vec<PathBuf>,
    /// The whole tree, which is read for its presets and boards.
    pub layout: Layout,
    /// The root that the manifest renders into, if that is where the input lies.
    own_root: Option<PathBuf>,
}

impl Input {
    /// With the tree that it lies in, as `check` finds it. `directory` is where the manifest goes.
    pub fn new(source: &dyn Source, paths: Vec<PathBuf>, directory: &Path) -> Result<(Self, LocatedTree)> {
        if let Some(missing) = paths.iter().find(|path| source.kind(path).is_none()) {
            bail!("`{}` does not exist", source.here().shown(missing));
        }
        let shared = paths.first().into_iter().flat_map(|first| first.ancestors());
        let shared = shared
            .into_iter()
            .find(|top| source.is_directory(top) && paths.iter().all(|path| path.starts_with(top)))
            .unwrap_or(directory);
        // In a repository, the rest of the jobs count even where nothing but their content marks them.
        let named = paths::git_root(shared).unwrap_or(shared).to_owned();
        let (trees, _) = Search { paths: vec![named, shared.to_owned()], ..Search::default() }.run(source)?;
        let is_input = |part: &PathBuf| paths.iter().any(|path| part.starts_with(path));
        let holds_input = |LocatedTree { layout, .. }: &LocatedTree| {
            let is_of_it = |path: &PathBuf| {
                prow::may_hold_jobs(layout, path)
                    || layout.root.as_ref().is_some_and(|root| path.starts_with(root))
                        && (is_input(&layout.jobs) || layout.prow_config.iter().any(is_input))
            };
            layout.root.is_some() && paths.iter().all(is_of_it)
        };
        let tree =
            trees.into_iter().find(holds_input).unwrap_or_else(|| LocatedTree::bare(Layout::around(source, shared)));
        let layout = tree.layout.clone();
        let checkout = layout.root.as_deref().or_else(|| paths::git_root(shared));
        let own_root = checkout.or(Some(shared)).filter(|root| directory.starts_with(root)).map(Path::to_owned);
        Ok((Self { paths, layout, own_root }, tree))
    }

    pub fn holds(&self, path: &Path) -> bool {
        self.paths.iter().any(|top| path.starts_with(top))
    }

    pub fn documents<'t>(&self, tree: &Tree<'t>) -> impl Iterator<Item = &'t Document> + Clone {
        let main = tree.files.main.iter().filter(|main| JobKind::jobs_in(main.root()).next().is_some());
        let all = main.chain(&tree.files.jobs).chain(&tree.files.in_repo);
        all.map(|document| &**document).filter(|document| self.holds(document.path()))
    }

    fn jobs<'t, 'a>(&self, tree: &'t Tree<'a>) -> impl Iterator<Item = &'t Job<'a>> + Clone {
        tree.prow.jobs.iter().filter(|job| self.holds(job.path()))
    }

    /// A file's path under the output root.
    pub fn output_file(&self, path: &Path) -> String {
        match &self.own_root {
            Some(root) => paths::relative(path, root),
            None if !path.starts_with(&self.layout.jobs) && prow::is_in_repo(&self.layout, path) => {
                paths::relative(path, self.layout.top())
            }
            None if self.layout.prow_config.as_deref() == Some(path) => {
                self.layout.conventions.layout.prow_config.clone()
            }
            None => format!("{}/{}", self.layout.conventions.layout.jobs, paths::relative(path, &self.layout.jobs)),
        }
    }

    /// Whether `render --adopt` would take over the very files that were imported.
    pub fn is_in_place(&self) -> bool {
        self.own_root.is_some()
    }

    pub(super) fn heading(&self, directory: &Path, view: &View) -> Table {
        let source = view.tree.source;
        // A tree that a manifest names is no longer one that was found, so its profile is written down.
        let profile = view.snapshot.settings.tree.profile.and_then(|it| it.to_possible_value());
        let profile = profile.map(|it| Setting::new(&["profile"], it.get_name()));
        let named_after = match &self.paths[..] {
            [only] => only.with_extension(""),
            all => all.first().and_then(|first| first.parent()).unwrap_or(directory).to_owned(),
        };
        // `releng`, then `kubernetes-releng`, and so on.
        let wish = |top: &Path| naming::slug(&paths::relative(&named_after, top));
        let wishes: Vec<String> =
            named_after.ancestors().skip(1).take(3).map(wish).filter(|name| !name.is_empty()).collect();
        let wishes = if wishes.is_empty() { vec!["jobs".to_owned()] } else { wishes };
        let name = names::free(&wishes, self.own_root.as_ref().map_or(directory, |_| self.layout.top()), source);
        let mut settings = vec![Setting::new(&["version"], Data::Number("1".into())), Setting::new(&["name"], name)];
        match &self.own_root {
            Some(root) if self.layout.root.is_none() => settings.extend([
                Setting::new(&["root"], paths::relative(root, directory)),
                Setting::new(&["tree", "jobs"], paths::relative(&self.layout.jobs, root)),
            ]),
            Some(root) if self.layout.is_found => {
                settings.push(Setting::new(&["root"], paths::relative(root, directory)));
                settings.extend(profile);
                settings.extend(self.layout.keys().into_iter().map(|(key, value)| Setting::new(&["tree", key], value)));
            }
            Some(root) if Manifest::default_root(directory, source) == *root => {}
            Some(root) => settings.push(Setting::new(&["root"], paths::relative(root, directory))),
            None => settings.push(Setting::new(&["root"], ".")),
        }
        settings.push(Setting::new(&["layout"], "keep"));
        Table::new(&[], settings)
    }

    pub(super) fn drafts(&self, view: &View) -> Vec<Draft> {
        let jobs: Vec<&Job> = self.jobs(&view.tree).collect();
        let repository = Repository::new(view.tree.source, self.layout.root.as_deref());
        let of_file = |jobs: &[&Job]| {
            let comments =
                comments::of_jobs(jobs[0].node.document(), &jobs.iter().map(|job| job.node).collect::<Vec<_>>());
            jobs.iter()
                .zip(comments)
                .map(|(job, comments)| self.draft(job, comments, view, &repository))
                .collect::<Vec<_>>()
        };
        let mut drafts: Vec<Draft> = jobs.chunk_by(|a, b| a.path() == b.path()).flat_map(of_file).collect();
        draft::align_orders(&mut drafts);
        drafts
    }

    fn draft(&self, job: &Job, comments: Vec<Comment>, view: &View, repository: &Repository) -> Draft {
        let (file, standing) = (self.output_file(job.path()), Standing::by_kind(view, job, &view.snapshot.settings));
        let mut settings = vec![Setting::new(&["file"], file.as_str())];
        settings.extend((job.kind != JobKind::Periodic && !job.is_in_repo).then(|| Setting::new(&["repo"], job.repo)));
        let shape = schema::shape(job.kind.name());
        settings.extend(draft::settings_of(&compare::as_written(job.node, shape), shape));
        // So that jobs whose tabs bear their names can share the setting.
        for tab in settings.iter_mut().filter(|setting| setting.field() == "tab" && setting.value.text() == job.name) {
            *tab = tab.clone().expanded("{{name}}".into());
        }
        let board = standing.stage().and_then(|stage| standing.ladder.board(stage));
        if standing.stage() == Some(Stage::Required) && !job.is_merge_blocking() {
            settings.push(Setting::new(&["required_elsewhere"], true));
        } else if board.is_some_and(|board| !job.annotated_boards().any(|listed| listed == board)) {
            settings.push(Setting::new(&["tab_by_hand"], true));
        }
        let variant = [job.repo, job.branches().only.first().text()].join(" ").trim().to_owned();
        let cell = matrix::cell_of(&Workload::new(job, repository));
        Draft { kind: job.kind, name: job.name.to_owned(), variant, file, cell, settings, comments, care: Care::Any }
    }

    /// Presets, waivers and the ledger.
    pub(super) fn records(&self, view: &View, today: Date) -> Vec<Table> {
        let (tree, mut tables) = (&view.tree, Vec::new());
        for document in self.documents(tree) {
            let presets: Vec<_> = document.root().get("presets").items().collect();
            let has_jobs = JobKind::jobs_in_either(document.root()).next().is_some();
            let comments =
                if has_jobs { vec![Vec::new(); presets.len()] } else { comments::of_jobs(document, &presets) };
            for (preset, comments) in presets.iter().zip(comments) {
                let preset = compare::as_written(*preset, schema::shape("preset"));
                let fields = preset.entries().iter().map(|(field, value)| Setting::new(&[field], value.clone()));
                let settings =
                    std::iter::once(Setting::new(&["file"], self.output_file(document.path()))).chain(fields).collect();
                tables.push(Table { comments, ..Table::repeated("preset", settings) });
            }
        }
        tables.extend(self.waivers(view));
        let standings = self.jobs(tree).map(|job| Standing::by_kind(view, job, &view.snapshot.settings));
        let climbers: Vec<Standing> = standings.filter(|it| it.has_climbed()).collect();
        for (standing, clock) in climbers.iter().zip(Clock::read(&climbers, None, today)) {
            let (job, stage, since) = (standing.job, standing.stage().map_or("", Stage::name), clock.proven());
            let date = Data::Number(since.unwrap_or(today).min(today).to_string().into());
            let settings = vec![
                Setting::new(&["job"], job.name),
                Setting::new(&["to"], stage),
                Setting::new(&["date"], date),
                Setting::new(&["imported"], true),
            ];
            tables.push(Table::repeated("promotion", settings));
        }
        tables
    }

    fn waivers(&self, view: &View) -> Vec<Table> {
        let entry = |waiver: Waiver| {
            let Reach::Job(job, _) = waiver.reach else { return None };
            let job = &view.jobs()[job.0];
            let texts = [("rule", waiver.rule.as_str()), ("job", job.name), ("reason", waiver.reason.as_str())];
            Some(Table::repeated(
                "waiver",
                texts.into_iter().map(|(key, text)| Setting::new(&[key], Value::from(text))).collect(),
            ))
        };
        // A waived move is in the past, and the ledger starts after it.
        let is_lasting = |waiver: &Waiver| lint::rule(&waiver.rule).is_none_or(|rule| rule.waiving != Waiving::PerMove);
        let own = view.waivers().into_iter().filter(|it| self.holds(it.at.path()) && !it.reason.is_empty());
        own.filter(is_lasting).filter_map(entry).collect()
    }
}

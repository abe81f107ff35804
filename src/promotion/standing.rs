//! A job on a ladder.

use crate::generate::manifest::{self, Canary, Entry};
use crate::model::prow::{Job, JobKind, tide};
use crate::model::stage;
use crate::output::Generator;
use crate::settings::{Ladder, Settings, Stage, Track, Version};
use crate::syntax::yaml::Node;
use crate::tree::View;

#[derive(Clone, Copy)]
pub struct Standing<'a> {
    pub view: &'a View<'a>,
    pub job: &'a Job<'a>,
    pub ladder: &'a Ladder,
    /// Whatever is on a release board is on the periodic track. Other postsubmits are on none.
    pub track: Option<Track>,
    /// What generates the job, if its ledger records this ladder.
    pub ledger: Option<Generator<'a>>,
}

/// What keeps a job from a stage for good.
pub enum Ceiling<'a> {
    Canary(&'a Canary),
    Declared(&'a manifest::Ceiling),
}

impl<'a> Standing<'a> {
    pub fn on(view: &'a View<'a>, job: &'a Job<'a>, ladder: &'a Ladder, ledger: Option<Generator<'a>>) -> Self {
        Self { view, job, ladder, track: job.kind.track(), ledger }
    }

    /// The job on its manifest's ladder, and on the tree's, which no manifest can take it off.
    pub fn all(view: &'a View<'a>, job: &'a Job<'a>, settings: &'a Settings) -> impl Iterator<Item = Self> {
        let (ledger, tree) = (view.generator(job.id), &settings.tree.ladder);
        let own = ledger.map(|it| Self::on(view, job, &settings.of(&it.rendered.manifest.name).ladder, ledger));
        let is_covered = own.is_some_and(|own| own.ladder.reads_like(tree));
        own.into_iter().chain((!is_covered).then(|| Self::on(view, job, tree, None))).flat_map(Self::on_each_track)
    }

    pub fn on_each_track(self) -> impl Iterator<Item = Self> {
        let on_boards = Self { track: Some(Track::Periodic), ledger: None, ..self };
        std::iter::once(self).chain(Some(on_boards).filter(|it| self.job.kind != JobKind::Periodic && it.has_climbed()))
    }

    /// The one that people ask about: the last of [`all`](Self::all) on which the job has climbed, or else the first.
    pub fn of(view: &'a View<'a>, job: &'a Job<'a>, settings: &'a Settings) -> Self {
        let later = Self::all(view, job, settings).skip(1).filter(|it| it.has_climbed()).last();
        later.unwrap_or_else(|| Self::by_kind(view, job, settings))
    }

    /// The one that a ledger can record.
    pub fn by_kind(view: &'a View<'a>, job: &'a Job<'a>, settings: &'a Settings) -> Self {
        let ledger = view.generator(job.id);
        Self::on(view, job, &ledger.map_or(&settings.tree, |it| settings.of(&it.rendered.manifest.name)).ladder, ledger)
    }

    /// A job of another view, on the same ladder.
    pub fn counterpart(self, view: &'a View<'a>, job: &'a Job<'a>) -> Self {
        let records = |it: &Generator| self.ledger.is_some() || it.rendered.manifest.ladder.reads_like(self.ladder);
        let ledger = view.generator(job.id).filter(|it| self.track == job.kind.track() && records(it));
        Self { view, job, ledger, ..self }
    }

    /// The stage that the job's fields, its tabs and Tide give it, whether or not the ladder binds it.
    pub fn reads_as(self) -> Option<Stage> {
        let (job, tree) = (self.job, &self.view.tree);
        Some(stage::read_in((job.node, job.repo), tree.prow.main, self.track?, tree.boards_of(job), self.ladder))
    }

    /// `None` where the ladder does not bind the job. The ledger vouches for a tab that is out of sight.
    pub fn stage(self) -> Option<Stage> {
        let is_governed = stage::is_governed(self.job.node, self.track?, self.job.repo, self.ladder);
        is_governed.then(|| self.reads_as()).flatten().max(self.ledger.and_then(|it| it.job.stage))
    }

    /// The value, beyond the usual triggers, that makes Tide wait for the job.
    pub fn demand(self) -> Option<Node<'a>> {
        let job = Some(self.job).filter(|_| self.track == Some(Track::Presubmit))?;
        tide::demand(job.node, self.view.tree.prow.main, job.repo, &self.ladder.branch)
    }

    /// The release and stage that a release's board gives the job, or being required on its branch alone.
    pub fn for_release(self) -> Option<(Version, Stage)> {
        let (job, naming) = (self.job, &self.job.conventions.release);
        self.view.tree.boards_of(job).filter_map(|board| naming.of_board(board)).max().or_else(|| {
            let release = job.release_branches().max()?;
            let stage = Standing::on(self.view, job, &naming.ladder(release, self.ladder), None).stage();
            stage.filter(|stage| *stage == Stage::Required).map(|stage| (release, stage))
        })
    }

    /// The job on the ladder of a release for which it has a stage on `track`.
    pub fn on_release<'r>(self, ladder: &'r Ladder, track: Track) -> Standing<'r>
    where
        'a: 'r,
    {
        Standing { view: self.view, job: self.job, ladder, track: Some(track), ledger: None }
    }

    pub fn has_climbed(self) -> bool {
        self.stage().is_some_and(|stage| stage > stage.first())
    }

    /// Its entries in the ledger, oldest first.
    pub fn entries(self) -> Vec<&'a Entry> {
        self.ledger.map(Generator::entries).unwrap_or_default()
    }

    /// Whether it is a presubmit that runs only on `run_if_changed` paths, once it runs by itself.
    pub fn is_by_path(self) -> bool {
        self.ledger.map_or_else(|| self.job.triggers().is_by_path(), |it| it.job.is_by_path)
    }

    pub fn ceiling_below(self, stage: Stage) -> Option<Ceiling<'a>> {
        let Generator { rendered, job } = self.ledger?;
        let canary = job.canary.as_ref().filter(|_| stage > stage.first()).map(Ceiling::Canary);
        let declared = rendered.manifest.ceilings.iter().filter(|it| it.covers(&job.subject) && stage > it.stage);
        canary.or(declared.min_by_key(|ceiling| ceiling.stage).map(Ceiling::Declared))
    }
}

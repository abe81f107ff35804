//! What a change does. Every format is written from this.

use std::sync::Arc;

use jiff::civil::Date;

use crate::base::finding::Finding;
use crate::base::markup::Link;
use crate::base::source::Here;
pub use crate::compare::{Edit, Field, OldNew, Origin};
use crate::generate::manifest::{Cell, Waiver};
use crate::generate::render::grid::Spot;
use crate::model::prow::JobKind;
use crate::settings::{Conventions, Ladder, Stage, Version};

pub struct Diff {
    pub here: Here,
    /// What the two sides are called.
    pub between: OldNew<String>,
    /// Those that it is narrowed to, if any.
    pub boards: Vec<String>,
    pub unreadable: Vec<Unreadable>,
    /// Whether the new side's files are what its manifests render.
    pub is_rendered: bool,
    /// The waivers of ladder rules that the change adds.
    pub waivers: Vec<Waiver>,
    /// Changes to what the tree is judged by.
    pub settings: Vec<Field>,
    pub jobs: Vec<JobChange>,
    pub losses: Losses,
    pub cuts: Vec<Cut>,
    pub matrices: Vec<Matrix>,
    pub testgrid: Vec<BoardChange>,
    /// Changes to Prow's main config, other than those told with the jobs that they reach.
    pub prow: Vec<Field>,
    /// The changed files that are no config, and that no job is known to read.
    pub uncompared: Vec<String>,
    pub notes: Vec<String>,
}

impl Diff {
    /// Adds that of another Prow instance in the same repository.
    pub fn join(mut self, other: Self) -> Self {
        self.is_rendered &= other.is_rendered;
        self.unreadable.extend(other.unreadable);
        self.waivers.extend(other.waivers);
        self.settings.extend(other.settings);
        self.jobs.extend(other.jobs);
        self.losses.add(other.losses);
        self.cuts.extend(other.cuts);
        self.matrices.extend(other.matrices);
        self.testgrid.extend(other.testgrid);
        self.prow.extend(other.prow);
        self.uncompared.retain(|file| other.uncompared.contains(file));
        self.notes.extend(other.notes);
        self
    }

    /// Whether the two sides are known to mean the same.
    pub fn is_empty(&self) -> bool {
        self.unreadable.is_empty()
            && self.waivers.is_empty()
            && self.settings.is_empty()
            && self.jobs.is_empty()
            && self.cuts.iter().all(|cut| cut.missing.is_empty())
            && self.testgrid.is_empty()
            && self.prow.is_empty()
            && !self.matrices.iter().any(Matrix::changes_coverage)
    }

    pub fn load(&self) -> Load {
        self.jobs
            .iter()
            .fold(Load::default(), |sum, job| Load { runs: sum.runs + job.load.runs, cpus: sum.cpus + job.load.cpus })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum When {
    Before,
    After,
}

#[derive(serde::Serialize)]
pub struct Unreadable {
    pub file: String,
    pub side: When,
    pub message: String,
    /// The jobs that the file holds on the other side, which could not be compared.
    pub jobs: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Removed,
    Added,
    Renamed,
    Changed,
}

pub struct JobChange {
    pub name: String,
    pub kind: JobKind,
    /// Empty for a periodic.
    pub repo: String,
    /// With the name and repository, these tell a job from its forks.
    pub branches: Vec<String>,
    pub file: String,
    pub change: Change,
    pub previous_name: Option<String>,
    pub stage: OldNew<Option<Stage>>,
    /// The minor version of the release that the job is for.
    pub release: Option<Version>,
    /// Who must approve its change of stage.
    pub approvers: Vec<&'static str>,
    /// Its boards, before or after.
    pub shown_on: Vec<String>,
    /// Whether a release or a merge waits for it, before or after.
    pub gates: bool,
    pub boards: Turnover,
    /// Those that track a release, where `stage` does not tell of them.
    pub release_boards: Turnover,
    pub alerts: Turnover,
    pub fields: Vec<Field>,
    pub warnings: Vec<String>,
    pub load: Load,
    /// For a job that leaves a stage, if it can be told.
    pub stay: Option<Stay>,
    /// The link of the ledger entry that the change adds.
    pub link: Option<String>,
    pub links: Vec<Link>,
    /// The releases between whose boards it passes, at the same stage.
    pub rotation: Option<OldNew<Version>>,
    /// For an added job.
    pub like: Option<Like>,
    /// Set where a release cut accounts for the change.
    pub part: Option<Part>,
    pub left_behind: Vec<Sibling>,
    /// `None` unless they are known on both sides.
    pub tests: Option<TestChange>,
}

/// The job that an added one seems to be a copy of.
pub struct Like {
    pub name: String,
    /// The word of that job's name or branch that the copy has another for, as `1-29` and `1-30`.
    pub swap: Option<OldNew<String>>,
    pub fields: Vec<Field>,
    /// The words of its values that still hold the old word, if that is a version.
    pub unswapped: Vec<String>,
}

#[derive(serde::Serialize)]
pub struct TestChange {
    pub lost: Vec<String>,
    pub gained: Vec<String>,
}

/// What the whole tree no longer covers.
#[derive(Default)]
pub struct Losses {
    /// The tests that blocked a release or a merge, and that no such job is known to run now.
    pub unblocked: Vec<String>,
    pub cells: Vec<CellLoss>,
}

impl Losses {
    pub fn add(&mut self, mut other: Self) {
        self.unblocked.append(&mut other.unblocked);
        self.unblocked.sort();
        self.unblocked.dedup();
        other.cells.retain(|cell| !self.cells.contains(cell));
        self.cells.append(&mut other.cells);
    }
}

#[derive(PartialEq, serde::Serialize)]
pub struct CellLoss {
    #[serde(flatten)]
    pub cell: crate::select::Cell,
    /// Its highest on one ladder. `None` where the cell has no job left at all.
    pub stage: Option<OldNew<Option<Stage>>>,
}

/// A release that gets its first forks.
pub struct Cut {
    pub release: Version,
    pub missing: Vec<Missing>,
    /// What `check` finds in its forks, and not in their master jobs.
    pub findings: Vec<Finding>,
}

/// A job that is marked for forking, and has no fork.
#[derive(serde::Serialize)]
pub struct Missing {
    pub name: String,
    pub kind: JobKind,
    pub stage: Option<Stage>,
}

/// What a release cut does to a job.
pub enum Part {
    /// `fields` are those in which it differs from what the forker makes of `master`.
    Forked {
        master: String,
        fields: Vec<Field>,
    },
    Rotated,
    Dropped,
}

/// A twin or a release's fork that lacks a job's edits to `fields`.
pub struct Sibling {
    pub name: String,
    pub kind: JobKind,
    /// `None` for a twin, which is of another kind.
    pub release: Option<Version>,
    /// That release's branch.
    pub branch: Option<String>,
    pub fields: Vec<String>,
}

impl JobChange {
    /// What tells it from every other job, and orders the jobs.
    pub fn key(&self) -> (&str, JobKind, &str, &[String]) {
        (&self.name, self.kind, &self.repo, &self.branches)
    }

    /// Where a new fork differs from its master in more than the forker changes.
    pub fn departures(&self) -> &[Field] {
        match &self.part {
            Some(Part::Forked { fields, .. }) => fields,
            _ => &[],
        }
    }

    /// Whether an edit only names the release that a rotation takes the job to.
    pub fn follows_rotation(&self, edit: &Edit) -> bool {
        let swapped = |OldNew { old, new }: OldNew<Version>| {
            Some(edit.removed.as_ref()?.replace(&old.to_string(), &new.to_string()))
        };
        self.rotation.and_then(swapped).is_some_and(|swapped| Some(swapped) == edit.added)
    }

    /// Whether it enters or leaves a release board, or becomes or ceases to be required.
    pub fn moves_a_gate(&self) -> bool {
        let is_tracked =
            |stage: &Option<Stage>| matches!(stage, Some(Stage::Informing | Stage::Blocking | Stage::Required));
        self.stage.differs() && self.stage.either(is_tracked)
            || !self.release_boards.added.is_empty()
            || !self.release_boards.removed.is_empty()
    }
}

/// The stage that goes with a board of master, or of a release branch such as `sig-release-1.36-blocking`.
pub fn release_board(board: &str, ladder: &Ladder, conventions: &Conventions) -> Option<Stage> {
    let of_master = Some(ladder.stage_on(std::iter::once(board))).filter(|stage| *stage > Stage::Unlisted);
    conventions.release.of_board(board).map(|(_, stage)| stage).or(of_master)
}

/// A change to TestGrid's own files.
pub struct BoardChange {
    pub field: Field,
    /// Whether it changes what a release board shows, in a way that no job's move tells.
    pub gates: bool,
}

#[derive(Default, serde::Serialize)]
pub struct Turnover {
    pub added: Vec<String>,
    pub removed: Vec<String>,
}

/// The time that a job has spent in the stage that it leaves.
#[derive(Clone, Copy, serde::Serialize)]
pub struct Stay {
    pub since: Date,
    pub days: i32,
    /// False where the history is cut off, so that the stay may be longer.
    pub exact: bool,
}

/// A change in periodic runs a day, and in the CPUs that those runs request.
#[derive(Clone, Copy, Default)]
pub struct Load {
    pub runs: f64,
    pub cpus: f64,
}

/// The cells and goals of a manifest that both sides have.
pub struct Matrix {
    pub name: String,
    pub rows: Vec<Row>,
    pub goals: Vec<Goal>,
}

impl Matrix {
    pub fn changes_coverage(&self) -> bool {
        self.shifts().next().is_some() || self.goals.iter().any(Goal::shifts)
    }

    /// The places that gain or lose their job.
    pub fn shifts(&self) -> impl Iterator<Item = (&Cell, &SpotChange)> {
        let places = self.rows.iter().flat_map(|row| row.places.iter().map(|place| (&*row.cell, place)));
        places.filter(|(_, place)| place.shifts)
    }
}

pub struct Row {
    pub cell: Arc<Cell>,
    /// One for each of `JobKind::ALL`.
    pub places: [SpotChange; 3],
}

pub struct SpotChange {
    pub kind: JobKind,
    pub spots: OldNew<Option<Spot>>,
    pub shifts: bool,
}

impl SpotChange {
    pub fn jobs(&self) -> OldNew<Option<&str>> {
        self.spots.as_ref().map(|spot| match spot {
            Some(Spot::Job { name, .. }) => Some(name.as_str()),
            _ => None,
        })
    }

    pub fn labels(&self) -> OldNew<&'static str> {
        self.spots.as_ref().map(|spot| spot.as_ref().map_or("none", Spot::label))
    }
}

pub struct Goal {
    pub text: String,
    /// `None` on a side that does not state the goal.
    pub progress: OldNew<Option<Progress>>,
}

impl Goal {
    pub fn shifts(&self) -> bool {
        self.progress.differs()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize)]
pub struct Progress {
    pub count: usize,
    pub needed: usize,
    pub met: bool,
}

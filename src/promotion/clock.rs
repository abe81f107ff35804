//! Since when a job has been at its stage. The ledger and git are both asked here, and nowhere else.

use jiff::civil::Date;

use super::Standing;
use super::history::{self, Gap, Past, Since};
use crate::output::Action;
use crate::tree::{Commit, Comparison, View};

#[derive(Clone, Default)]
pub struct Clock {
    /// The date of the ledger entry that put the job there.
    pub recorded: Option<Date>,
    /// `None` without a repository, and where the stage is not committed yet.
    pub merged: Option<Since>,
    /// The other names that it bore in that time, latest first.
    pub former_names: Vec<String>,
    /// The last day in that time on which it came to run something else.
    pub rewritten: Option<Date>,
    /// The one that git shows to have put it there.
    pub pull_request: Option<u32>,
}

impl Clock {
    /// From the ledger alone.
    pub fn recorded(standing: Standing) -> Self {
        let entry = standing.entries().pop().filter(|entry| entry.to == standing.stage());
        let former_names = standing.view.former_names(standing.job.id).to_vec();
        Self { recorded: entry.map(|entry| entry.date), former_names, ..Self::default() }
    }

    /// For jobs of one view. Git's history is searched back to the first merge on or before `horizon`.
    pub fn read(jobs: &[Standing], horizon: Option<Date>, today: Date) -> Vec<Self> {
        let mut pasts = match jobs.first().map(|job| &job.view.snapshot.state.commit) {
            Some(Some(commit)) => at_commit(commit, jobs, horizon).into_iter().map(Some).collect(),
            Some(None) => in_checkout(jobs, horizon, today).unwrap_or_default(),
            None => Vec::new(),
        };
        pasts.resize_with(jobs.len(), || None);
        let clock = |(job, past): (&Standing, Option<Past>)| {
            let mut clock = Self { merged: past.as_ref().map(|past| past.since), ..Self::recorded(*job) };
            clock.rewritten = past.as_ref().and_then(|past| past.rewritten);
            clock.pull_request = past.as_ref().and_then(|past| past.pull_request);
            clock.former_names.extend(past.into_iter().flat_map(|past| past.former_names));
            clock
        };
        jobs.iter().zip(pasts).map(clock).collect()
    }

    /// The earliest day on which git shows the job at its stage.
    pub fn proven(&self) -> Option<Date> {
        self.merged.and_then(Since::proven)
    }

    /// The later of the ledger's date and the merge, so that back-dating gains nothing.
    pub fn started(&self) -> Option<Date> {
        self.recorded.max(self.proven())
    }

    pub fn gap(&self) -> Option<Gap> {
        match self.merged? {
            Since::Unknown { gap, .. } => Some(gap),
            _ => None,
        }
    }
}

/// A job whose output the commit does not hold as rendered is dated by the merge of its ledger entry.
fn at_commit(commit: &Commit, jobs: &[Standing], horizon: Option<Date>) -> Vec<Past> {
    let by_ledger = |standing: &Standing| {
        let generator = standing.ledger?;
        let (action, entry) = (generator.rendered.change_to(&generator.job.file)?.action, generator.entries().pop());
        (action == Action::Create || action == Action::Update && entry.is_some())
            .then(|| history::entry_merged(commit, &generator.rendered.manifest.file.path, entry))
    };
    let dated: Vec<Option<Since>> = jobs.iter().map(by_ledger).collect();
    let rest: Vec<Standing> =
        jobs.iter().zip(&dated).filter(|(_, since)| since.is_none()).map(|(job, _)| *job).collect();
    let mut walked = history::walk(commit, &rest, horizon);
    // The tree may have come from elsewhere in its repository.
    if let Some(id) = walked.iter().find_map(|past| past.before_tree.clone()) {
        let earlier = at_other(Commit { id, ..commit.clone() }, &rest, horizon).unwrap_or_default();
        for (past, earlier) in walked.iter_mut().zip(earlier).filter(|(past, _)| past.before_tree.is_some()) {
            (past.since, past.pull_request) =
                earlier.map_or((past.since, past.pull_request), |it| (it.since, it.pull_request));
        }
    }
    let mut walked = walked.into_iter();
    dated.into_iter().filter_map(|since| since.map(Past::new).or_else(|| walked.next())).collect()
}

fn in_checkout(jobs: &[Standing], horizon: Option<Date>, today: Date) -> Option<Vec<Option<Past>>> {
    let Ok(head) = Commit::head(jobs.first()?.view.snapshot.files.layout.top()) else {
        return Some(
            jobs.iter().map(|_| Some(Past::new(Since::Unknown { gap: Gap::NoGit, at_least: None }))).collect(),
        );
    };
    // `--today` may ask about a day before the merge, and then the ledger knows best.
    let is_past = |job: &Standing, past: &Past| job.ledger.is_none() || past.since.proven() <= Some(today);
    Some(
        at_other(head?, jobs, horizon)?
            .into_iter()
            .zip(jobs)
            .map(|(past, job)| past.filter(|it| is_past(job, it)))
            .collect(),
    )
}

/// The past of each job that an earlier commit has at the same stage.
fn at_other(commit: Commit, jobs: &[Standing], horizon: Option<Date>) -> Option<Vec<Option<Past>>> {
    let view = jobs.first()?.view;
    let head = view.snapshot.at(commit.clone()).ok()?;
    let head = View::mended(&head);
    let comparison = Comparison::new(&head, view);
    let stage = |it: Standing| it.stage().ok_or_else(|| it.reads_as());
    let unmoved = jobs.iter().map(|job| {
        Some(job.counterpart(&head, comparison.earlier(job.job.id)?)).filter(|old| stage(*old) == stage(*job))
    });
    let unmoved: Vec<Option<Standing>> = unmoved.collect();
    let mut pasts = at_commit(&commit, &Vec::from_iter(unmoved.iter().flatten().copied()), horizon).into_iter();
    let past = |old: Option<Standing>| {
        let (name, mut past) = (old?.job.name, pasts.next()?);
        past.former_names.push(name.to_owned());
        Some(past)
    };
    Some(unmoved.into_iter().map(past).collect())
}

//! `fork`: the jobs of a repository's new release branch, made as those of the branch before it were.

mod boards;
mod branch;
mod notes;
mod plain;
mod precedent;
mod style;

use std::path::PathBuf;

pub use branch::Branch;
use branch::Step;
use notes::Guesses;
use precedent::Precedent;

use super::{JobChange, Plan, Refusal, Wanted};
use crate::base::source::paths;
use crate::base::words::{count, some_of};
use crate::compare::Part;
use crate::generate::render::layer::edit_comma_list;
use crate::model::prow::{Job, JobKind};
use crate::model::testgrid::annotation::DASHBOARDS;
use crate::output::{Change, Writer};
use crate::syntax::yaml::Value;
use crate::tree::View;

/// `jobs` are all of the repository's.
pub fn plan<'a>(view: &'a View<'a>, jobs: &[&'a Job<'a>], repo: &str, branch: &Branch) -> Result<Plan<'a>, Refusal> {
    refuse_misuse(view, jobs, repo, branch)?;
    let mut fork = Fork { view, repo, branch, plan: Plan::default(), guesses: Guesses::default() };
    match Precedent::find(view, jobs, repo, branch) {
        Some(precedent) => fork.follow(&precedent, jobs)?,
        None => fork.start(jobs)?,
    }
    let (mut plan, name) = (fork.plan, branch.name());
    if plan.jobs.is_empty() {
        let running = count(jobs.iter().filter(|job| runs_on(job, name)).count(), "job");
        return Err(Refusal(format!("there is nothing to fork: {repo} has {running} that `{name}` starts already")));
    }
    plan.notes.extend(fork.guesses.sentences());
    // `^release-1.1` matches release-1.10 too.
    let is_of_another = |job: &&&Job| {
        let is_release = |name: &String| name.parse::<Branch>().is_ok_and(|it| it.release().is_some());
        runs_on(job, name) && !job.is_for_trunk() && job.named_branches().iter().all(is_release)
    };
    plan.notes.extend(about(
        jobs.iter().filter(is_of_another).copied(),
        "are for another branch, but their pattern matches this one too",
    ));
    Ok(plan)
}

fn refuse_misuse(view: &View, jobs: &[&Job], repo: &str, branch: &Branch) -> Result<(), Refusal> {
    let (conventions, name) = (view.tree.conventions(), branch.name());
    if conventions.release.forked_repos.iter().any(|it| it == repo) && !view.tree.files.is_of_another_instance() {
        return Err(Refusal(format!(
            "the release team forks the jobs of {repo} by their `fork-per-release` annotations; run test-infra's `releng/config-forker`"
        )));
    }
    if conventions.policy.main_branches.iter().any(|it| it == name) {
        return Err(Refusal(format!("`{name}` is a default branch; name the release branch that is cut from it")));
    }
    let step = Step::new(branch.clone(), branch, &[]);
    let is_for_it = |job: &&&Job| match &step {
        Some(step) => precedent::is_for(job, step),
        None => job.named_branches().iter().any(|it| it == name),
    };
    match &Vec::from_iter(jobs.iter().filter(is_for_it).map(|job| job.name))[..] {
        [] => Ok(()),
        names => Err(Refusal(format!("`{name}` has jobs already: {}; `jobgen copy` adds one more", some_of(names, 3)))),
    }
}

struct Fork<'a, 'r> {
    view: &'a View<'a>,
    repo: &'r str,
    branch: &'r Branch,
    plan: Plan<'a>,
    guesses: Guesses,
}

impl<'a> Fork<'a, '_> {
    /// With no precedent. A postsubmit is left alone, since it may publish.
    fn start(&mut self, jobs: &[&'a Job<'a>]) -> Result<(), Refusal> {
        self.plan.notes.push(plain::note(self.branch));
        let missing = jobs.iter().copied().filter(|job| job.is_for_trunk() && !runs_on(job, self.branch.name()));
        let (left, forked): (Vec<_>, Vec<_>) = missing.partition(|job| job.kind == JobKind::Postsubmit);
        for job in forked {
            let new = plain::cut(self.view, job, self.repo, self.branch);
            self.guesses.of_trunk_names(job, &new, self.branch);
            let heading = self.heading(job)?;
            self.plan.rewrite.head(&new.file, heading);
            self.plan.jobs.push(JobChange::Copy(job, new));
        }
        self.plan.notes.extend(about(left, "are postsubmits, which may publish, and were not forked"));
        Ok(())
    }

    fn follow(&mut self, precedent: &Precedent<'a>, jobs: &[&'a Job<'a>]) -> Result<(), Refusal> {
        let (step, branch) = (&precedent.step, self.branch.name());
        let earlier = step.earlier.name();
        self.plan.notes.push(format!("the house style is that of `{earlier}`"));
        let (mut forks, mut first, mut left) = (Vec::new(), Vec::new(), Vec::new());
        for job in self.view.jobs() {
            let is_own = jobs.iter().any(|it| it.id == job.id);
            let is_new = || is_own && job.is_for_trunk() && !runs_on(job, earlier) && !runs_on(job, branch);
            if let Some(pair) = precedent.pair_of(job) {
                let new = self.beside(step, pair.release, style::cut(precedent, pair));
                self.guesses.of_kept(step, [job, pair.release], &new);
                forks.push((job, pair.release, new));
                if runs_on(job, branch) && !runs_on(job, earlier) {
                    self.add_branch(step, job, "skip_branches");
                }
            } else if is_new()
                && let Some(pair) = precedent.nearest(job)
            {
                let mut value = style::cut_like(precedent, job, pair);
                // Its own tab may be written in TestGrid's files, where it has none for a release to go by.
                edit_comma_list(&mut value, DASHBOARDS, &Value::default(), |boards| {
                    if boards.is_empty() {
                        boards.extend(self.view.tree.boards_of(pair.release).map(|board| step.respell(board)));
                    }
                });
                let new = self.beside(step, pair.release, value);
                let is_free = precedent.pairs.iter().all(|it| step.respell(it.release.name) != new.name());
                if is_free && precedent.would_fork(job, jobs) {
                    first.push(job);
                    forks.push((job, pair.release, new));
                } else {
                    left.push(job);
                }
            } else if is_own && runs_on(job, earlier) && !runs_on(job, branch) && job.is_for_trunk() {
                self.add_branch(step, job, "branches");
            }
        }
        // Where the default branch has no job of a kind to go by, the earlier branch's carry on.
        let has_trunk = |job: &&Job| precedent.pairs.iter().any(|it| it.release.kind == job.kind);
        let (dropped, carried): (Vec<_>, Vec<_>) = precedent.strays.iter().copied().partition(has_trunk);
        for job in carried {
            forks.push((job, job, self.beside(step, job, style::respelled(step, &Wanted::like(job).value))));
        }
        // A periodic that starts in another repository may be there already.
        let is_taken = |new: &Wanted| self.view.jobs().iter().any(|it| it.name == new.name() && it.path() == new.file);
        forks.retain(|(_, earlier, new)| earlier.own_repo().as_deref() == Some(self.repo) || !is_taken(new));

        let counterparts = Vec::from_iter(forks.iter().map(|(_, earlier, new)| (*earlier, new)));
        boards::add(self.view, step, &counterparts, &mut self.plan.rewrite);
        for (from, earlier, new) in forks {
            self.guesses.of_changes(from, &new, self.repo);
            let heading = step.respell(&self.heading(earlier)?);
            self.plan.rewrite.head(&new.file, heading);
            self.plan.jobs.push(JobChange::Copy(model(step, [from, earlier], &new), new));
        }
        let notes = &mut self.plan.notes;
        notes.extend(about(first, &format!("have no job on {earlier}, and were forked like their neighbours")));
        notes.extend(about(left, &format!("have no job on {earlier}, and were not forked; `jobgen copy` adds one")));
        notes.extend(about(dropped, "have no job on the default branch, and were not forked"));
        Ok(())
    }

    /// The comments that open a job's file, for the file that is made like it. A generator's files are its own to make.
    fn heading(&self, job: &Job) -> Result<String, Refusal> {
        let (file, manifests) = (&job.node.document().file, Vec::from_iter(&self.view.snapshot.manifests));
        if let Some(refusal) = Writer::refusals(&[Change::edit(file, file.clone())], &manifests).pop() {
            return Err(Refusal(format!("{}; {}", refusal.message, refusal.help)));
        }
        let is_heading = |line: &&str| line.starts_with('#') || ["", "---"].contains(&line.trim());
        let lines = file.text.trim_start_matches('\u{feff}').lines().take_while(is_heading);
        Ok(lines.map(|line| format!("{line}\n")).collect())
    }

    /// A new job in the file that follows from its counterpart's.
    fn beside(&self, step: &Step, earlier: &Job, value: Value) -> Wanted {
        let top = &self.view.tree.files.layout.jobs;
        let file: PathBuf = match earlier.path().starts_with(top) {
            true => top.join(step.respell(&paths::relative(earlier.path(), top))),
            false => earlier.path().to_owned(),
        };
        let mut new = Wanted { kind: earlier.kind, repo: earlier.repo.to_owned(), file, value };
        new.leave_ladder(&self.view.snapshot.settings.tree.ladder);
        new
    }

    /// Adds the branch to one of a job's two lists, spelled as the earlier branch is there.
    fn add_branch(&mut self, step: &Step, job: &'a Job<'a>, list: &str) {
        let is_earlier = |name: &&str| name.trim_matches(['^', '$']).replace('\\', "") == step.earlier.name();
        let earlier = job.get(list).texts().find(is_earlier);
        let pattern = earlier.map_or_else(|| self.branch.pattern(), |name| step.respell(name));
        let mut changed = Wanted::like(job);
        changed.value.slot(list).items_mut().push(pattern.into());
        self.plan.jobs.push(JobChange::Change(job, changed));
    }
}

/// Whether a pull request or a push to `branch` can start the job.
fn runs_on(job: &Job, branch: &str) -> bool {
    job.kind != JobKind::Periodic && job.branches().runs_on(branch)
}

/// Whose text a new job starts from: its counterpart's, if only the release differs and no comment names that.
fn model<'a>(step: &Step, [trunk, earlier]: [&'a Job<'a>; 2], new: &Wanted) -> &'a Job<'a> {
    let text = &earlier.node.document().file.text[earlier.node.extent()];
    let is_dated = text.lines().filter_map(|line| line.split_once('#')).any(|(_, comment)| step.is_in(comment));
    let carried = style::respelled(step, &Wanted::like(earlier).value);
    if !is_dated && Part::Job(new.kind).position().is_same(&carried, &new.value) { earlier } else { trunk }
}

/// A note that names each of the jobs, if there are any.
fn about<'a>(jobs: impl IntoIterator<Item = &'a Job<'a>>, what: &str) -> Option<String> {
    let names = Vec::from_iter(jobs.into_iter().map(|job| job.name));
    (!names.is_empty()).then(|| format!("these {what}: {}", names.join(", ")))
}

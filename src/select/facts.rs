//! What the jobs of one tree have under each key.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::{Cell, Key, Reach, Suites, Tests};
use crate::base::source::paths;
use crate::compare::effective;
use crate::generate::manifest::LayerKey;
use crate::model::flags::Members;
use crate::model::prow::Job;
use crate::model::workload::{Axis, Program, Repository, Tested, Unknown, Workload};
use crate::promotion::Standing;
use crate::settings::Stage;
use crate::syntax::yaml::Value;
use crate::tree::View;

pub struct Facts<'a> {
    pub view: &'a View<'a>,
    pub repository: Repository<'a>,
    pub suites: Suites,
    /// The jobs that are asked about by name. Master's reports stand for them, whatever their release.
    named: Vec<String>,
}

impl<'a> Facts<'a> {
    pub fn of(view: &'a View<'a>) -> Self {
        let repository = view.repository();
        Self { view, repository, suites: Suites::default(), named: Vec::new() }
    }

    pub fn with_suites(self, suites: Suites, named: &[String]) -> Self {
        Self { suites, named: named.to_vec(), ..self }
    }

    pub fn tests(&self, job: &'a Job<'a>) -> Result<Tests, Unknown> {
        self.reach(job).tests
    }

    pub fn reach(&self, job: &'a Job<'a>) -> Reach {
        let workload = Workload::new(job, &self.repository);
        Reach {
            cell: cell(&workload),
            is_on_master: workload.tested() == Tested::Master,
            stage: self.stage_on_ladder(job),
            tests: Tests::of(&workload, &self.suites, self.named.iter().any(|name| name == job.name)),
        }
    }

    /// Of every job, in load order.
    pub fn reaches(&self) -> Vec<(&'a Job<'a>, Reach)> {
        self.view.jobs().par_iter().map(|job| (job, self.reach(job))).collect()
    }

    /// As Prow runs the job, so with presets and defaults. Null where it has none, or that cannot be told.
    pub fn value(&self, job: &'a Job<'a>, key: &Key) -> Value {
        let (tree, workload) = (&self.view.tree, || Workload::new(job, &self.repository));
        let text = |text: Option<&str>| text.filter(|it| !it.is_empty()).map(Value::from).unwrap_or_default();
        let list = |items: Vec<String>| Value::list(items.into_iter().map(Value::from));
        match key {
            Key::Kind => job.kind.name().into(),
            Key::Repo => text(job.own_repo().as_deref()),
            Key::Branch => list(job.named_branches()),
            Key::File => tree.source.here().shown(job.path()).into(),
            Key::Board => list(tree.boards_of(job).filter(|it| !it.is_empty()).map(str::to_owned).collect()),
            Key::Stage => text(self.stage(job).map(Stage::name)),
            Key::Runtime => text(workload().value_on(Axis::Runtime)),
            Key::Cgroup => text(workload().value_on(Axis::Cgroup)),
            Key::Driver => text(workload().value_on(Axis::Driver)),
            Key::Os => {
                let systems: BTreeSet<_> = workload().machines().iter().filter_map(|machine| machine.os).collect();
                list(systems.iter().map(ToString::to_string).collect())
            }
            Key::Test => self.tests(job).map(|tests| list(tests.names(&self.suites))).unwrap_or_default(),
            Key::Uses => list(workload().files().into_iter().collect()),
            Key::Changed => text(job.triggers().conditions().next().map(|it| it.text())),
            Key::Setting(LayerKey(path)) if path[0] == "flags" || path[0] == "kubelet" => flag(&workload(), path),
            Key::Setting(key) => key.read(&effective::job(tree, job)).clone(),
        }
    }

    /// On master's ladder, or on that of the release that the job is for.
    pub fn stage(&self, job: &'a Job<'a>) -> Option<Stage> {
        self.stage_on_ladder(job).or_else(|| Standing::of(self.view, job, &self.view.snapshot.settings).reads_as())
    }

    /// `None` for a job that no ladder binds.
    pub fn stage_on_ladder(&self, job: &'a Job<'a>) -> Option<Stage> {
        let standing = Standing::of(self.view, job, &self.view.snapshot.settings);
        let on_release = standing.for_release().filter(|_| !standing.has_climbed()).map(|(_, stage)| stage);
        on_release.or(standing.stage())
    }

    /// The texts that a condition is tried on. A file goes by its path from here, and from the tree's root.
    pub(super) fn texts(&self, job: &'a Job<'a>, key: &Key) -> Vec<String> {
        let mut texts = Vec::new();
        self.value(job, key)
            .walk("", &mut |_, it| texts.extend(Some(it.text().to_owned()).filter(|it| !it.is_empty())));
        match key {
            Key::File => texts.push(paths::relative(job.path(), self.view.tree.files.layout.top())),
            Key::Setting(LayerKey(path)) if crate::generate::manifest::fields::COMMA_LISTS.contains(&&*path[0]) => {
                texts.extend(texts.clone().iter().flat_map(|it| crate::compare::commas(it)).map(str::to_owned));
            }
            _ => {}
        }
        texts
    }
}

fn cell(workload: &Workload) -> Cell {
    let [runtime, cgroup, driver] = Axis::ALL.map(|axis| workload.value_on(axis).map(str::to_owned));
    Cell { runtime, cgroup, driver }
}

/// The flag that a path such as `flags.test-args.v` ends in, in whichever program's list, or a member of its value.
fn flag(workload: &Workload, path: &[String]) -> Value {
    let calls =
        workload.commands.calls.iter().filter(|call| (call.program == Program::Kubelet) == (path[0] == "kubelet"));
    let values = |name: &str| {
        let name = name.trim_start_matches('-').to_owned();
        let flags = calls.clone().flat_map(|call| call.flags()).filter(move |flag| flag.name() == name);
        flags.map(|flag| flag.value.as_deref().unwrap_or("true"))
    };
    let member = match path {
        [_, .., list, name] => values(list).find_map(|value| {
            Members::parse(list, value)?.pairs.into_iter().find(|(key, _)| key.trim() == name).map(|(_, value)| value)
        }),
        _ => None,
    };
    // A nested list follows the flags around it, so its flag comes later than one of the same name there.
    let mut found = values(&path[path.len() - 1]);
    let own =
        if path.len() > 2 { found.next_back().filter(|_| values(&path[1]).next().is_some()) } else { found.next() };
    member.or(own).map(Value::from).unwrap_or_default()
}

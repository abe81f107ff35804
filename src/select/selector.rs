//! Names and conditions, all of which must hold.

use std::str::FromStr;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use regex::Regex;

use super::{Facts, Key, SuiteSources, Suites};
use crate::base::words::{ensure_known, suggest};
use crate::generate::manifest::matches_glob;
use crate::model::prow::{Job, JobKind};
use crate::settings::Stage;
use crate::tree::View;

#[derive(Clone, Debug)]
enum Test {
    /// `*` stands for any text, and no text at all for an unset key.
    Is(String),
    IsNot(String),
    Matches(Regex),
}

/// `KEY=VALUE`, `KEY!=VALUE` or `KEY~REGEX`.
#[derive(Clone, Debug)]
pub struct Condition {
    key: Key,
    test: Test,
}

impl FromStr for Condition {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let at =
            text.find(['=', '~']).ok_or("write `KEY=VALUE`, `KEY!=VALUE` or `KEY~REGEX`, as in `kind=periodic`")?;
        let (key, value) = (&text[..at], text[at + 1..].to_owned());
        let (key, test) = match key.strip_suffix('!') {
            None if text[at..].starts_with('~') => {
                (key, Test::Matches(Regex::new(&value).map_err(|it| it.to_string())?))
            }
            None => (key, Test::Is(value.clone())),
            Some(_) if text[at..].starts_with('~') => return Err("there is no `!~`; write `KEY!=*TEXT*`".to_owned()),
            Some(key) => (key, Test::IsNot(value.clone())),
        };
        let key: Key = key.trim().parse()?;
        let choices: &[&str] = match (&key, &test) {
            (Key::Changed, Test::Matches(_)) => return Err("give a path, as in `changed=pkg/kubelet/a.go`".to_owned()),
            _ if matches!(test, Test::Matches(_)) || value.is_empty() => &[],
            (Key::Kind, _) => &JobKind::ALL.map(JobKind::name),
            (Key::Stage, _) => &Stage::ALL.map(Stage::name),
            (Key::Runtime, _) => &["containerd", "crio"],
            (Key::Cgroup, _) => &["v1", "v2"],
            (Key::Driver, _) => &["cgroupfs", "systemd"],
            _ => &[],
        };
        // With `!=`, a misspelt value would select every job.
        if !choices.is_empty() && !choices.iter().any(|choice| matches_glob(&value, choice)) {
            return Err(format!("there is no {key} `{value}`; {}", suggest(&value, choices.iter().copied())));
        }
        Ok(Self { key, test })
    }
}

impl Condition {
    fn holds<'a>(&self, facts: &Facts<'a>, job: &'a Job<'a>) -> bool {
        if self.key == Key::Test {
            // Of a job whose tests are unknown, neither a condition nor its opposite holds.
            return facts
                .tests(job)
                .is_ok_and(|tests| self.holds_for_tests(tests.iter(&facts.suites).map(|it| &*it.name)));
        }
        let is = |value: &str| match self.key {
            Key::Changed => job.is_started_by(value.trim_start_matches("./")),
            _ if value.is_empty() => facts.texts(job, &self.key).is_empty(),
            Key::Uses | Key::File => facts.texts(job, &self.key).iter().any(|path| {
                let value = value.trim_start_matches("./").trim_end_matches('/');
                matches_glob(value, path) || std::path::Path::new(path).starts_with(value)
            }),
            _ => facts.texts(job, &self.key).iter().any(|text| matches_glob(value, text)),
        };
        match &self.test {
            Test::Is(value) => is(value),
            Test::IsNot(value) => !is(value),
            Test::Matches(regex) => facts.texts(job, &self.key).iter().any(|text| regex.is_match(text)),
        }
    }

    fn holds_for_tests<'n>(&self, mut names: impl Iterator<Item = &'n str>) -> bool {
        match &self.test {
            Test::Is(value) | Test::IsNot(value) => {
                let is =
                    if value.is_empty() { names.next().is_none() } else { names.any(|it| matches_glob(value, it)) };
                is == matches!(self.test, Test::Is(_))
            }
            Test::Matches(regex) => names.any(|name| regex.is_match(name)),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Selector {
    /// A job has one of these, in which `*` stands for any text. With none, any name will do.
    pub names: Vec<String>,
    pub conditions: Vec<Condition>,
}

impl Selector {
    /// Whether it selects every job.
    pub fn is_empty(&self) -> bool {
        self.names.is_empty() && self.conditions.is_empty()
    }

    pub fn asks_for_tests(&self) -> bool {
        self.conditions.iter().any(|condition| condition.key == Key::Test)
    }

    /// What it needs to know of a tree, for a command that has no `--suite`.
    pub fn facts<'a>(&self, view: &'a View<'a>) -> Result<Facts<'a>> {
        let suites = self.asks_for_tests().then(|| Suites::load(&SuiteSources::default(), view)).transpose()?;
        self.facts_with(view, suites.unwrap_or_default())
    }

    pub fn facts_with<'a>(&self, view: &'a View<'a>, suites: Suites) -> Result<Facts<'a>> {
        self.ensure_answerable(&suites).map(|()| Facts::of(view).with_suites(suites, &self.names))
    }

    pub fn ensure_answerable(&self, suites: &Suites) -> Result<()> {
        if self.asks_for_tests() { suites.ensure_some() } else { Ok(()) }
    }

    pub fn selects<'a>(&self, facts: &Facts<'a>, job: &'a Job<'a>) -> bool {
        (self.names.is_empty() || self.names.iter().any(|pattern| matches_glob(pattern, job.name)))
            && self.conditions.iter().all(|condition| condition.holds(facts, job))
    }

    /// Whether one branch of a selected job is meant. Each is, unless a condition asks for others.
    pub fn takes_branch(&self, branch: &str) -> bool {
        self.conditions.iter().filter(|it| matches!(it.key, Key::Branch)).all(|it| match &it.test {
            Test::Is(value) => value.is_empty() || matches_glob(value, branch),
            Test::IsNot(_) => true,
            Test::Matches(regex) => regex.is_match(branch),
        })
    }

    /// In load order.
    pub fn jobs<'a>(&self, facts: &Facts<'a>) -> Vec<&'a Job<'a>> {
        facts.view.jobs().par_iter().filter(|job| self.selects(facts, job)).collect()
    }

    /// Fails on a name that none of the jobs has.
    pub fn ensure_names_among<'a>(&self, jobs: impl Iterator<Item = &'a Job<'a>> + Clone) -> Result<()> {
        let names = jobs.map(|job| job.name);
        for pattern in &self.names {
            if pattern.contains('*') {
                ensure!(names.clone().any(|name| matches_glob(pattern, name)), "no job matches `{pattern}`");
            } else {
                ensure_known("job", pattern, names.clone())?;
            }
        }
        Ok(())
    }
}

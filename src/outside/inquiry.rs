//! Puts the jobs' questions to whoever can answer them, each once in a run.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, OnceLock, PoisonError};

use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;

use super::gate::Gate;
use super::git::Git;
use super::local::{Local, LocalClone};
use super::origin::{Lookup, Origin};
use super::question::{Branch, Missing, Question, Repo, Wanted};
use super::registry::Registries;
use super::remote::Remote;
use crate::base::source::Here;
use crate::base::words::{count, some_of};
use crate::settings::Online;

const CONNECTIONS: usize = 8;

/// What is lacking, if anything, or why that could not be told.
type Answer = Result<Option<Missing>, String>;

pub struct Inquiry {
    checkouts: Vec<LocalClone>,
    is_online: bool,
    here: Here,
    /// `--fix` and several trees share one budget.
    gate: OnceLock<Gate>,
    answers: Mutex<BTreeMap<Question, Answer>>,
}

/// The answers to some questions.
pub struct Facts(BTreeMap<Question, Answer>);

/// Who is asked.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Respondent<'q> {
    Checkout(usize),
    Host(&'q Repo),
    Registry(&'q str),
}

impl Inquiry {
    /// `None` if there is no one to ask.
    pub fn new(checkouts: Vec<LocalClone>, is_online: bool, here: &Here) -> Result<Option<Self>> {
        for (index, LocalClone { name, directory }) in checkouts.iter().enumerate() {
            if !directory.is_dir() {
                bail!("`{}` is not a directory; give `--checkout` the top of a clone of {name}", here.shown(directory));
            }
            if checkouts[..index].iter().any(|earlier| earlier.name.eq_ignore_ascii_case(name)) {
                bail!("`--checkout` names {name} twice; give one clone that has all its branches");
            }
        }
        let (gate, answers) = Default::default();
        Ok((is_online || !checkouts.is_empty()).then(|| Self {
            checkouts,
            is_online,
            here: here.clone(),
            gate,
            answers,
        }))
    }

    /// Only the questions that are marked as new are worth the network. The bar shows only on a terminal.
    pub fn ask(&self, questions: &BTreeMap<Question, bool>, online: &Online, notes: &mut Vec<String>) -> Result<Facts> {
        let mut answers = self.answers.lock().unwrap_or_else(PoisonError::into_inner);
        let mut open = BTreeMap::<Respondent, Vec<&Question>>::new();
        for (question, is_new) in questions {
            if let Some(respondent) =
                self.respondent(question).filter(|it| *is_new || matches!(it, Respondent::Checkout(_)))
            {
                open.entry(respondent).or_default().push(question);
            }
        }
        let asked: Vec<&Question> = open.values().flatten().copied().collect();
        for (_, LocalClone { name, .. }) in
            self.checkouts.iter().enumerate().filter(|it| !open.contains_key(&Respondent::Checkout(it.0)))
        {
            notes.push(format!("no job needs anything of {name}, which `--checkout` names"));
        }
        open.retain(|_, questions| {
            questions.retain(|question| !answers.contains_key(question));
            !questions.is_empty()
        });

        let gate = self.gate.get_or_init(|| Gate::new(online));
        let registries = OnceLock::new();
        let bar = ProgressBar::new(open.len() as u64)
            .with_style(ProgressStyle::with_template("asking {bar:30} {pos}/{len}")?);
        bar.tick();
        let ask_one = |(respondent, questions): (&Respondent, &Vec<&Question>)| {
            let answered = match respondent {
                Respondent::Registry(image) => (registries.get_or_init(|| Registries::new(gate)).has(image))
                    .map(|has| vec![Ok((!has).then(Missing::default))]),
                Respondent::Checkout(index) => {
                    Local::open(&self.checkouts[*index].directory, &self.here).map(|it| answer(&it, questions))
                }
                Respondent::Host(repo) => ask_host(repo, gate, questions),
            };
            bar.inc(1);
            let answered = answered.unwrap_or_else(|error| vec![Err(format!("{error:#}")); questions.len()]);
            questions.iter().map(|question| (*question).clone()).zip(answered).collect::<Vec<_>>()
        };
        let threads = rayon::ThreadPoolBuilder::new().num_threads(CONNECTIONS).build()?;
        let open: Vec<_> = open.iter().collect();
        answers.extend(
            threads.install(|| open.into_par_iter().with_max_len(1).flat_map_iter(ask_one).collect::<Vec<_>>()),
        );
        bar.finish_and_clear();

        let facts = Facts(asked.into_iter().map(|question| (question.clone(), answers[question].clone())).collect());
        notes.extend(facts.notes());
        Ok(facts)
    }

    fn respondent<'q>(&self, question: &'q Question) -> Option<Respondent<'q>> {
        let checkout =
            |is_it: &dyn Fn(&LocalClone) -> bool| self.checkouts.iter().position(is_it).map(Respondent::Checkout);
        match question {
            Question::Image(image) => self.is_online.then_some(Respondent::Registry(image)),
            Question::Repository(_, Branch::Around(file), _) => checkout(&|it| file.starts_with(&it.directory)),
            Question::Repository(repo, ..) => checkout(&|it| it.name.eq_ignore_ascii_case(&repo.name))
                .or(self.is_online.then_some(Respondent::Host(repo))),
        }
    }
}

fn ask_host(repo: &Repo, gate: &Gate, questions: &[&Question]) -> Result<Vec<Answer>> {
    let address = gate.admit(&match &repo.address {
        Some(address) => address.clone(),
        // Gerrit's repositories are named with their host.
        None if repo.name.contains("://") => repo.name.clone(),
        None if repo.name.split('/').next().is_some_and(|org| org.contains('.')) => format!("https://{}", repo.name),
        None => format!("{}/{}.git", gate.settings.github.trim_end_matches('/'), repo.name),
    })?;
    let directory = tempfile::tempdir()?;
    let remote = Remote::open(Git { directory: directory.path(), online: Some((gate, &address)) }, &address.url)?;
    Ok(answer(&remote, questions))
}

fn answer(origin: &dyn Origin, questions: &[&Question]) -> Vec<Answer> {
    let mut lookup = Lookup::new(origin);
    let answer = |question: &&Question| match question {
        Question::Repository(_, branch, wanted) => lookup.answer(branch, wanted).map_err(|error| format!("{error:#}")),
        Question::Image(_) => Ok(None),
    };
    questions.iter().map(answer).collect()
}

impl Facts {
    pub fn missing(&self, question: &Question) -> Option<&Missing> {
        self.0.get(question)?.as_ref().ok()?.as_ref()
    }

    pub fn has_image(&self, image: &str) -> bool {
        matches!(self.0.get(&Question::Image(image.to_owned())), Some(Ok(None)))
    }

    /// Whether any question about the repository was answered.
    pub fn has_repo(&self, org: &str, repo: &str) -> bool {
        self.about(org, repo).next().is_some()
    }

    /// Whether a job asked for the branch, by its name or by a pattern that is no more than that, and it was there.
    pub fn has_branch(&self, org: &str, repo: &str, name: &str) -> bool {
        self.about(org, repo).filter(|(_, wanted, is_there)| **wanted == Wanted::Branch && *is_there).any(
            |(branch, ..)| match branch {
                Branch::Named(named) => named == name,
                Branch::Matching { only, .. } => only.replace(['^', '$', '\\'], "") == name,
                Branch::Around(_) => false,
            },
        )
    }

    /// The answered questions about a repository, each with whether the thing is there.
    fn about(&self, org: &str, repo: &str) -> impl Iterator<Item = (&Branch, &Wanted, bool)> {
        let name = format!("{org}/{repo}");
        let first = Question::Repository(
            Repo { name: name.clone(), address: None },
            Branch::Named(String::new()),
            Wanted::Branch,
        );
        let own = self.0.range(first..).map_while(move |(question, answer)| match question {
            Question::Repository(repo, branch, wanted) if repo.name == name => Some((branch, wanted, answer)),
            _ => None,
        });
        own.filter_map(|(branch, wanted, answer)| Some((branch, wanted, answer.as_ref().ok()?.is_none())))
    }

    /// What was looked up, and then what was not, by the reason.
    fn notes(&self) -> Vec<String> {
        let (mut repos, mut images) = (BTreeSet::new(), 0);
        let mut failed = BTreeMap::<&str, BTreeSet<String>>::new();
        for (question, answer) in &self.0 {
            match (question, answer) {
                (Question::Image(_), Ok(_)) => images += 1,
                (Question::Repository(repo, ..), Ok(_)) => _ = repos.insert(&repo.name),
                (Question::Image(name) | Question::Repository(Repo { name, .. }, ..), Err(reason)) => {
                    failed.entry(reason).or_default().insert(format!("`{name}`"));
                }
            }
        }
        let repos = if repos.len() == 1 { "1 repository".to_owned() } else { format!("{} repositories", repos.len()) };
        let failed =
            failed.into_iter().map(|(reason, names)| format!("could not ask about {}: {reason}", some_of(names, 3)));
        [format!("looked into {repos} and for {}", count(images, "image"))].into_iter().chain(failed).collect()
    }
}

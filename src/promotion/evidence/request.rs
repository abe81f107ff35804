//! Where and for which week runs are read.

use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use jiff::civil::Date;
use rayon::prelude::*;

use super::directory::Directory;
use super::gcs::Gcs;
use super::http::Client;
use super::latest;
use super::report::Report;
use super::store::{CONNECTIONS, Object, Store};
use super::subject::Subject;
use super::week::Gatherer;
use super::window::Window;
use crate::base::source::{Here, paths};

pub struct Request {
    pub here: Here,
    /// `gs://BUCKET` or a directory. Without it, the job's own bucket.
    pub from: Option<String>,
    /// The window ends as this day starts. Without it, now.
    pub today: Option<Date>,
    /// How long a connection may stall.
    pub timeout: std::time::Duration,
}

impl Request {
    /// One job's report, which also counts its tests.
    pub fn report(&self, subject: &Subject) -> Result<Report> {
        self.read(std::slice::from_ref(subject), true)?.remove(0)
    }

    /// One result for each subject, in their order.
    pub fn reports(&self, subjects: &[Subject]) -> Vec<Result<Report>> {
        self.read(subjects, false).unwrap_or_else(|error| subjects.iter().map(|_| Err(anyhow!("{error:#}"))).collect())
    }

    /// What `read` makes of the newest JUnit file of the job that it takes.
    pub fn latest_junit<T>(&self, subject: &Subject, read: impl Fn(String) -> Option<T>) -> Result<T> {
        let (from, client) = (self.source(subject)?, OnceLock::new());
        let store = self.open(&from, &client)?;
        latest::junit(&*store, subject, read).with_context(|| format!("in `{from}`"))
    }

    /// The bar shows only on a terminal.
    fn read(&self, subjects: &[Subject], counts_tests: bool) -> Result<Vec<Result<Report>>> {
        let (window, client) = (Window::before(self.today)?, OnceLock::new());
        let threads = rayon::ThreadPoolBuilder::new().num_threads(CONNECTIONS).build()?;
        let bar = ProgressBar::new(0).with_style(ProgressStyle::with_template("reading runs {bar:30} {pos}/{len}")?);
        let report = |subject: &Subject| {
            let from = self.source(subject)?;
            let store = self.open(&from, &client)?;
            let week = Gatherer { store: &*store, subject, window, bar: &bar }.gather(counts_tests);
            let week = week.with_context(|| format!("cannot read the runs of `{}` from `{from}`", subject.name))?;
            Ok(Report::new(subject, week))
        };
        let reports = threads.install(|| subjects.par_iter().with_max_len(1).map(report).collect());
        bar.finish_and_clear();
        Ok(reports)
    }

    fn source(&self, subject: &Subject) -> Result<String> {
        for name in subject.names() {
            let is_plain = paths::stays_inside(name) && !name.contains('/') && name != ".";
            ensure!(is_plain, "`{name}` cannot be the name of a job");
        }
        Ok(self.from.clone().unwrap_or_else(|| subject.home()))
    }

    fn open<'a>(&self, from: &str, client: &'a OnceLock<Client>) -> Result<Box<dyn Store + 'a>> {
        Ok(match Object::parse(from) {
            Some(top) => Box::new(Gcs { client: client.get_or_init(|| Client::new(self.timeout)), top }),
            None if from.contains("://") => {
                bail!("cannot read runs from `{from}`; give `--from` as `gs://BUCKET` or a directory")
            }
            None => Box::new(Directory::open(from.as_ref(), &self.here)?),
        })
    }
}

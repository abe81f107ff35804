//! Kubernetes as data: `kubernetes.toml`, which a manifest's settings are laid over.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use serde::Deserialize;

use super::{Ladder, Online, Policy, Releases, Stage};
use crate::base::source::SourceFile;
use crate::syntax::toml;
use crate::syntax::yaml::Value;

/// Named only where there is no tree yet to take them from. All other code is handed its conventions.
pub static KUBERNETES: LazyLock<Conventions> = LazyLock::new(|| {
    let file = Arc::new(SourceFile::new("kubernetes.toml", include_str!("kubernetes.toml")));
    let written = toml::parse(&file).unwrap_or_default();
    let conventions = serde_json::from_value(written.to_json()).expect("every test reads the built-in conventions");
    Conventions { written, ..conventions }
});

/// A project's names, paths and defaults.
#[derive(Deserialize)]
pub struct Conventions {
    pub layout: Paths,
    pub ladder: Ladder,
    pub online: Online,
    pub policy: Policy,
    pub release: Releases,
    pub hosting: Hosting,
    review: Vec<Review>,
    #[serde(skip)]
    written: Value,
}

impl PartialEq for Conventions {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Conventions {}

/// Paths from the root of a checkout.
#[derive(Deserialize)]
pub struct Paths {
    pub config: String,
    pub jobs: String,
    pub testgrids: String,
    pub prow_config: String,
    pub plugins: String,
    /// Node image configs, and the files that they name.
    pub node_files: String,
    /// The configs of the image autobumper.
    pub autobump: String,
    /// The list of the main repository's presubmits that start by themselves.
    pub fixture: String,
    /// What every link to its Deck holds, which tells its Prow config from another instance's.
    pub deck: String,
}

#[derive(Deserialize)]
pub struct Hosting {
    /// Where runs are stored, unless a job's config says otherwise.
    pub bucket: String,
    /// The page that shows a run of that bucket, less `/BUCKET/PATH`.
    pub run_viewer: String,
    /// The same for the list of a job's runs.
    pub history_viewer: String,
    pub testgrid: String,
    /// The page that groups a job's failures.
    pub triage: String,
    /// The repository that holds the config.
    pub config_repo: String,
    /// A flag or variable whose value starts so names an image that the job pulls.
    pub pulled_image_prefix: String,
    /// The GitHub org behind each host of Go import paths.
    pub import_hosts: BTreeMap<String, String>,
}

/// What no tool can decide about a move to one of these stages.
#[derive(Deserialize)]
struct Review {
    stages: Vec<Stage>,
    #[serde(default)]
    approvals: Vec<String>,
    #[serde(default)]
    criteria: Vec<String>,
}

impl Conventions {
    /// The section `key`, with `overrides` laid over it.
    pub fn with<T: serde::de::DeserializeOwned>(&self, key: &str, overrides: &Value) -> Result<T, String> {
        let mut section = self.written.get(key).clone();
        if overrides.is_map() {
            section.merge(overrides);
        }
        serde_json::from_value(section.to_json()).map_err(|error| error.to_string())
    }

    /// The branch that releases are cut from.
    pub fn trunk(&self) -> &str {
        &self.ladder.branch
    }

    /// Whether Go import paths, and so the directories of checkouts, start with this name.
    pub fn is_import_host(&self, name: &str) -> bool {
        name == "github.com" || self.hosting.import_hosts.contains_key(name)
    }

    /// Who must approve a move.
    pub fn approvals(&self, to: Stage) -> Vec<&str> {
        self.reviews(to).flat_map(|review| &review.approvals).map(String::as_str).collect()
    }

    /// Who must approve that a job enters or leaves a release branch's board.
    pub fn branch_approvals(&self) -> Vec<&str> {
        self.approvals(Stage::Unlisted).into_iter().chain(self.release.approvals.iter().map(String::as_str)).collect()
    }

    /// What they must judge.
    pub fn criteria(&self, to: Stage) -> Vec<&str> {
        self.reviews(to).flat_map(|review| &review.criteria).map(String::as_str).collect()
    }

    fn reviews(&self, to: Stage) -> impl Iterator<Item = &Review> {
        self.review.iter().filter(move |review| review.stages.contains(&to))
    }
}

//! What is known of images and programs. `tools.yaml` holds the facts and their sources.

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use regex::Regex;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::base::scan;
use crate::model::image::Image;

pub static TOOLS: LazyLock<Tools> =
    LazyLock::new(|| serde_yaml::from_str(include_str!("tools.yaml")).expect("every check reads the built-in facts"));

type Words = Vec<String>;

#[derive(Deserialize)]
pub struct Tools {
    images: Vec<KnownImage>,
    pub misnamed_images: BTreeMap<String, String>,
    pub(super) needs: Vec<Requirement>,
    pub clouds: BTreeMap<String, Cloud>,
    scripts: Vec<KnownScript>,
    forms: Vec<Form>,
    pub echoes: Vec<Echo>,
    /// Presets that many jobs have and few need, so that the lack of one says nothing.
    pub idle_presets: Words,
    pub gate_variables: Words,
    pub traits: Vec<Trait>,
    /// What names Arm, or chooses a machine that may be Arm.
    pub arm_words: Words,
    /// The flags and variables that choose the Kubernetes under test.
    pub version_settings: Words,
    pub upgrade_settings: Words,
    pub expanded_variables: Words,
    /// What Prow sets for a presubmit or a postsubmit.
    pub trigger_variables: Words,
    /// What it sets for a presubmit alone.
    pub pull_variables: Words,
    /// What it sets for every decorated job.
    pub pod_variables: Words,
}

#[derive(Deserialize)]
pub struct KnownImage {
    names: Words,
    /// The script that starts Docker and then runs its arguments.
    pub wrapper: Option<String>,
    /// The only script that it is made to start.
    pub entry: Option<String>,
    /// Programs that jobs look for in it in vain.
    #[serde(default)]
    pub lacks: Words,
    #[serde(default)]
    is_official: bool,
}

/// What some programs, words or variables call for.
#[derive(Deserialize)]
pub struct Requirement {
    /// With none, it is about the job's variables alone.
    #[serde(default)]
    pub programs: Vec<String>,
    /// All of these must be there.
    #[serde(default)]
    pub with: Vec<Marker>,
    /// So must one of these, if any are given.
    #[serde(default)]
    pub any: Vec<Marker>,
    /// One of these anywhere in the job meets the need, or lifts it.
    #[serde(default)]
    pub unless: Vec<Marker>,
    #[serde(flatten)]
    pub need: Need,
}

#[derive(Deserialize, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
pub enum Need {
    Pod(Facility),
    /// Credentials, by the cloud's name in `tools.yaml`.
    Cloud(String),
    /// Checkouts of all these repositories, by name.
    Clones(Vec<String>),
    /// One of these repositories as the working directory.
    StartsIn(Vec<String>),
    /// What `unless` lists: the message and the help for its absence.
    Companion(String, String),
}

#[derive(Clone, Copy, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Facility {
    Docker,
    Privilege,
}

/// `--flag`, `$VARIABLE` or a plain word. The first two may have `=VALUE`, and a `*` at the end stands for any rest.
#[derive(Deserialize)]
pub struct Marker(pub String);

#[derive(Deserialize)]
pub struct Cloud {
    pub words: Words,
    /// The label that brings its credentials, where there is only one.
    pub preset: Option<String>,
    /// Build clusters that have no account there.
    #[serde(default)]
    pub not_on: Words,
}

#[derive(Deserialize)]
struct KnownScript {
    path: String,
    repos: Words,
}

/// A wrong way to write the value of some flags or variables.
#[derive(Deserialize)]
pub struct Form {
    names: Words,
    /// It holds only for jobs that start in one of these, if any are given.
    #[serde(default)]
    pub repos: Words,
    wrong: String,
    /// What replaces the match. A value that this leaves as it is, is right.
    right: Option<String>,
    /// What to write, where no replacement is certain.
    #[serde(default)]
    pub expected: String,
    #[serde(skip)]
    compiled: OnceLock<Option<Regex>>,
}

/// A setting with a part that repeats another setting, or the job's name.
#[derive(Deserialize)]
pub struct Echo {
    pub setting: String,
    /// The part between slashes that starts with one of these.
    pub starts: Words,
    /// With none, the job's name.
    pub repeats: Option<String>,
    /// What may follow it there.
    #[serde(default)]
    pub suffix: String,
}

/// Something that a job's name may state, and that its flags or variables decide.
#[derive(Deserialize)]
pub struct Trait {
    pub name: String,
    choices: Vec<Words>,
    /// For each choice, the words that make it in a setting's value without naming it.
    #[serde(default)]
    pub implied: Vec<Words>,
    pub settings: Words,
}

#[inline]
pub fn is_among(word: &str, words: &[String]) -> bool {
    words.iter().any(|known| scan::is_same(known, word))
}

impl Tools {
    pub fn image(&self, image: Image) -> Option<&KnownImage> {
        let (owner, name) = image.owner_and_name();
        let known = self.images.iter().find(|known| is_among(name, &known.names))?;
        let is_genuine = if known.is_official { owner.ends_with("library") } else { owner.contains("k8s-") };
        (owner.is_empty() || is_genuine).then_some(known)
    }

    /// Whether Prow sets a variable for some kind of job.
    pub fn is_set_by_prow(&self, name: &str) -> bool {
        self.prow_variables().any(|known| known == name)
    }

    pub fn prow_variables(&self) -> impl Iterator<Item = &str> + Clone {
        self.pod_variables.iter().chain(&self.trigger_variables).chain(&self.pull_variables).map(String::as_str)
    }

    /// The repositories, by name, one of which must be the working directory of a well-known script.
    pub fn repos_of_script(&self, path: &str) -> Option<&[String]> {
        let (relative, name) = (path.strip_prefix("./").unwrap_or(path), scan::last_part(path, b'/'));
        let starts =
            |text: &str, it: &KnownScript| text.get(..it.path.len()).is_some_and(|head| scan::is_same(head, &it.path));
        // A name has no slash, so it cannot start with a path.
        let is_it = |it: &&KnownScript| starts(name, it) || starts(relative, it) && it.path.contains('/');
        self.scripts.iter().find(is_it).map(|it| &*it.repos)
    }
}

impl Form {
    pub fn of(setting: &str) -> &'static [&'static Self] {
        static BY_NAME: LazyLock<FxHashMap<&str, Vec<&Form>>> = LazyLock::new(|| {
            let mut index = FxHashMap::<_, Vec<_>>::default();
            TOOLS
                .forms
                .iter()
                .for_each(|form| form.names.iter().for_each(|it| index.entry(&**it).or_default().push(form)));
            index
        });
        BY_NAME.get(setting).map_or(&[], Vec::as_slice)
    }

    /// Nothing if the value is sound, and else its correction if there is one.
    pub fn fault_in(&self, value: &str) -> Option<Option<String>> {
        let wrong =
            self.compiled.get_or_init(|| Regex::new(&self.wrong).ok()).as_ref().filter(|it| it.is_match(value))?;
        let right = self.right.as_ref().map(|right| wrong.replace(value, right).into_owned());
        (right.as_deref() != Some(value)).then_some(right)
    }
}

impl Trait {
    /// The choices that a word implies, as a set of bits.
    pub fn implied_by(&self, word: &str) -> u32 {
        self.implied.iter().position(|words| is_among(word, words)).map_or(0, |choice| 1 << choice)
    }

    /// The trait that a word states, by its place among `traits`, with the choice as a bit.
    pub fn stated_by(word: &str) -> Option<(usize, u32)> {
        static BY_WORD: LazyLock<FxHashMap<&str, (usize, u32)>> = LazyLock::new(|| {
            let choices =
                TOOLS.traits.iter().enumerate().flat_map(|(at, it)| it.choices.iter().zip(0..).map(move |it| (at, it)));
            choices.flat_map(|(at, (words, bit))| words.iter().map(move |word| (&**word, (at, 1 << bit)))).collect()
        });
        BY_WORD.get(word).copied()
    }
}

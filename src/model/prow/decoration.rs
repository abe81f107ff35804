//! A job's `decoration_config` over Prow's defaults.

use rustc_hash::FxHashSet;

use crate::syntax::grammar::duration::Duration;
use crate::syntax::yaml::Node;

/// Fields that are pointers in Go, so that an empty value overrides too.
const EMPTY_OVERRIDES: [&str; 10] = [
    "gcs_credentials_secret",
    "s3_credentials_secret",
    "default_service_account_name",
    "cookiefile_secret",
    "oauth_token_secret",
    "gcs_configuration",
    "compress_file_types",
    "include_directories",
    "exclude_directories",
    "tolerations",
];

pub struct Decoration<'a> {
    /// The matching defaults, lowest first.
    pub defaults: Vec<Node<'a>>,
    pub own: Node<'a>,
}

impl<'a> Decoration<'a> {
    /// Whether any layer is written.
    pub fn exists(&self) -> bool {
        self.own.is_set() || !self.defaults.is_empty()
    }

    /// The effective value at `path`, from the highest layer that sets it.
    pub fn get(&self, path: &[&str]) -> Node<'a> {
        let at = |layer: &Node<'a>| {
            path.iter().fold(*layer, |node, it| if node.is_set() { node.get(it) } else { node.absent() })
        };
        let empty_overrides = || path.last().is_some_and(|field| EMPTY_OVERRIDES.contains(field));
        let counts = |value: &Node| value.is_filled() || value.is_set() && empty_overrides();
        let own = at(&self.own);
        if counts(&own) { own } else { self.defaults.iter().rev().map(at).find(counts).unwrap_or(own) }
    }

    /// The entries of `mediaTypes`: a union in which the lower layer wins.
    pub fn media_types(&self) -> Vec<Node<'a>> {
        let mut seen = FxHashSet::default();
        let layers = self.defaults.iter().chain([&self.own]);
        let entries = layers.flat_map(|layer| layer.get("gcs_configuration").get("mediaTypes").entries());
        entries.filter(|entry| seen.insert(entry.key())).collect()
    }

    /// The effective timeout; `None` if what is written is no duration.
    pub fn timeout(&self) -> Option<Duration> {
        let timeout = self.get(&["timeout"]);
        if timeout.is_set() {
            timeout.integer().map(Duration).or_else(|| timeout.text().parse().ok())
        } else {
            super::defaults::TIMEOUT.parse().ok()
        }
    }
}

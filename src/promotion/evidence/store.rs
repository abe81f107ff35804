//! Where runs are kept: a bucket, or a directory in the same layout.

use anyhow::Result;

use crate::base::markup::encoded_path;
use crate::base::source::paths;
use crate::settings::Conventions;

/// Requests in flight at once.
pub const CONNECTIONS: usize = 16;
const CONSOLE: &str = "https://console.cloud.google.com/storage/browser";

/// An object, or the prefix of some.
#[derive(Clone)]
pub struct Object {
    /// Empty in a directory, which stands for whichever bucket a link names.
    pub bucket: String,
    pub name: String,
}

impl Object {
    /// `None` unless `url` is `gs://BUCKET` with a plain path or none.
    pub fn parse(url: &str) -> Option<Self> {
        let rest = url.trim().strip_prefix("gs://")?.trim_end_matches('/');
        let (bucket, name) = rest.split_once('/').unwrap_or((rest, ""));
        let is_bucket = bucket.starts_with(|c: char| c.is_ascii_alphanumeric())
            && bucket.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
        (is_bucket && (name.is_empty() || paths::stays_inside(name)))
            .then(|| Self { bucket: bucket.to_owned(), name: name.to_owned() })
    }

    /// Where a browser shows this directory: in the `viewer` of the Prow instance, which has its own bucket only.
    pub fn page(&self, Conventions { hosting, .. }: &Conventions, viewer: &str) -> Option<String> {
        let viewer = if self.bucket == hosting.bucket { viewer } else { CONSOLE };
        (!self.bucket.is_empty()).then(|| format!("{viewer}/{}/{}", self.bucket, encoded_path(&self.name)))
    }

    pub fn join(&self, part: &str) -> Self {
        let name = if self.name.is_empty() { part.to_owned() } else { format!("{}/{part}", self.name) };
        Self { bucket: self.bucket.clone(), name }
    }
}

pub struct Listed {
    /// Relative to the directory that was listed.
    pub name: String,
    /// A link object's target, if the listing gives it.
    pub link: Option<String>,
}

#[derive(Clone, Copy)]
pub enum Depth<'a> {
    /// Files and directories directly inside. Those that sort before this name may be left out.
    ChildrenFrom(&'a str),
    /// Files at any depth. Those that this glob does not match may be left out.
    Matching(&'a str),
}

pub trait Store: Sync {
    /// Where the runs were asked for.
    fn top(&self) -> Object;
    fn list(&self, directory: &Object, depth: Depth) -> Result<Vec<Listed>>;
    /// At most the first `most` bytes, or `None` if there is no such object.
    fn read(&self, object: &Object, most: usize) -> Result<Option<Vec<u8>>>;
}

//! What gives a job a privilege, a credential or a cluster.

use rustc_hash::FxHashSet;

use crate::syntax::yaml::{Document, Node};

/// In lower case and without underscores. So do all fields that name a secret or a service account.
#[rustfmt::skip]
const FIELDS: [&str; 16] = [
    "capabilities", "cluster", "csi", "hostipc", "hostnetwork", "hostpath", "hostpid", "hostport", "hostusers",
    "namespace", "persistentvolumeclaim", "privileged", "projected", "rerunauthconfig", "runtimeclassname",
    "securitycontext",
];

/// Such fields, and the labels of the presets that hold one.
#[derive(Default)]
pub struct Access<'a> {
    labels: FxHashSet<&'a str>,
}

impl<'a> Access<'a> {
    pub fn new(files: impl Iterator<Item = &'a Document>) -> Self {
        let presets = files.flat_map(|file| file.root().get("presets").items());
        let giving = presets.filter(|preset| Self::default().is_under(*preset));
        Self { labels: giving.flat_map(|preset| preset.get("labels").entries()).map(Node::key).collect() }
    }

    pub fn is_field(key: &str) -> bool {
        let name = key.replace('_', "").to_ascii_lowercase();
        name.bytes().all(|byte| byte.is_ascii_alphanumeric())
            && (FIELDS.contains(&&*name) || name.contains("secret") || name.contains("serviceaccount"))
    }

    pub fn is_key(&self, key: &str) -> bool {
        Self::is_field(key) || self.labels.contains(key)
    }

    /// At any depth.
    pub fn is_under(&self, node: Node) -> bool {
        node.children().any(|child| self.is_key(child.key()) || self.is_under(child))
    }
}

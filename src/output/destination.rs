//! The tree that a manifest renders into, as it is stored.

use std::sync::Arc;

use crate::base::finding::Finding;
use crate::base::source::{Source, SourceFile};
use crate::generate::manifest::Manifest;
use crate::generate::render::{self, Output, Target};
use crate::settings::Layout;
use crate::syntax::yaml::Document;

pub struct Destination {
    pub source: Arc<dyn Source>,
    pub layout: Layout,
    /// The files that bear the manifest's header.
    pub owned: Vec<Arc<SourceFile>>,
    /// The TestGrid files that do not.
    pub other_boards: Vec<Arc<Document>>,
    /// Where released jobs are kept from: `owned`, and then lost versions of those. Empty to render them afresh.
    pub releases: Vec<Vec<Arc<SourceFile>>>,
}

impl Destination {
    /// Any version of the manifest, with its templates from `source`.
    pub fn render(&self, manifest: &Manifest, source: &dyn Source) -> Result<Output, Vec<Finding>> {
        render::render(manifest, &Target { source, ..self.target() })
    }

    pub fn target(&self) -> Target<'_> {
        let Self { source, layout, releases, other_boards, .. } = self;
        Target { source: &**source, layout, releases, other_boards }
    }
}

//! Manifests against test-infra's image autobumper, which rewrites generated files and never renders.

use std::sync::{Arc, LazyLock};

use regex::Regex;

use crate::base::source::{Location, SourceFile, Walk, paths};
use crate::lint::prelude::*;
use crate::output::Rendered;
use crate::syntax::grammar::go_regex::GoRegex;
use crate::syntax::yaml::Document;

pub const RULES: &[Rule] = &[UNBUMPED_IMAGE];

macro_rules! bumping {
    ($extra_files:literal) => {
        concat!(
            "# in jobs.toml\n[periodic.ci-soak]\nimage = \"gcr.io/k8s-staging-test-infra/krte:v20260810-7619858115-master\"\n\
             # in config/prow/autobump-config/jobs.yaml\nincludedConfigPaths: [config/jobs]\n\
             prefixes: [{prefix: gcr.io/k8s-staging-test-infra}]\nextraFiles: ",
            $extra_files
        )
    };
}

const UNBUMPED_IMAGE: Rule = Rule {
    name: RuleName("manifest/unbumped-image"),
    severity: Warning,
    summary: "the autobumper would bump an image in the output, but not in its manifest or template",
    why: "The bumper rewrites every `.yaml` file under its paths, and other files only if `extraFiles` lists them. \
          Its next pull request would leave the output stale.",
    bad: bumping!("[]"),
    good: bumping!("[jobs.toml]"),
    check: Check::Tree(check),
    ..Rule::WAIVABLE
};

fn check(context: &Context, report: &mut Report) {
    let (source, manifests) = (context.tree.source, &context.view.snapshot.manifests);
    let Some(root) = context.tree.files.layout.root.as_ref().filter(|_| !manifests.is_empty()) else { return };
    let read_all =
        |top: &std::path::Path| Walk::new(source, top).files.into_iter().filter_map(|path| source.read(&path).ok());
    let configs = read_all(&root.join(&context.tree.conventions().layout.autobump));
    for config in configs.filter(|file| paths::is_yaml(&file.path)).map(Document::parse) {
        let covers = |list, path: &std::path::Path| {
            config.root().get(list).texts().any(|top| path.starts_with(paths::clean(&root.join(top))))
        };
        let bumps_output = |rendered: &&Rendered| {
            rendered
                .changes
                .iter()
                .any(|it| covers("includedConfigPaths", &it.path) && !covers("excludedConfigPaths", &it.path))
        };
        for manifest in
            manifests.iter().filter(bumps_output).map(|it| &it.manifest).filter(|it| it.file.path.starts_with(root))
        {
            let sources = read_all(&manifest.template_directory()).chain([manifest.file.clone()]);
            for file in sources.filter(|file| !covers("extraFiles", &file.path)) {
                let Some(image) = first_bumpable(&file, config.root().get("prefixes")) else { continue };
                let help = format!("add `{}` to `extraFiles`", paths::relative(&file.path, root));
                let finding = report.add(image, "the autobumper bumps this image in the output, but not here", help);
                finding.related(config.root().get("extraFiles").key_location(), "its config");
            }
        }
    }
}

/// An image with one of the prefixes, and a tag of a date and a commit.
fn first_bumpable(file: &Arc<SourceFile>, prefixes: Node) -> Option<Location> {
    static IMAGE: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"(?-u)[\w.-]*(?:gcr\.io|docker\.pkg\.dev)/[\w./-]+:v?\d{8}-[\w.-]+").ok());
    let has_prefix = |image: &str| {
        prefixes.items().any(|it| GoRegex::new(it.get("prefix").text()).is_ok_and(|it| it.is_match(image)))
    };
    IMAGE
        .as_ref()?
        .find_iter(&file.text)
        .find(|image| has_prefix(image.as_str()))
        .map(|image| Location::new(file, image.range()))
}

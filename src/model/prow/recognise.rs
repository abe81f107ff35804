//! Tells Prow's files from other YAML, where nothing says which is which. A broken file is judged by
//! its text, so that its fault is still reported.

use std::sync::Arc;

use super::{JobKind, schema};
use crate::base::source::{SourceFile, paths};
use crate::base::words::nearest;
use crate::settings::Conventions;
use crate::syntax::yaml::{Document, Kind, Node, Style};

const SECTIONS: [&str; 4] = ["periodics", "presubmits", "postsubmits", "presets"];

/// Whether a directory's name says that its YAML is never deployed.
pub fn is_test_data(name: &str) -> bool {
    const KINDS: [&str; 8] = ["artifacts", "assets", "cases", "data", "files", "fixtures", "inputs", "resources"];
    let name = name.trim_matches('_');
    name == "fixtures"
        || name.strip_prefix("test").is_some_and(|rest| KINDS.contains(&rest.trim_start_matches(['-', '_'])))
}

/// Whether one of `keys` starts a line, as far in as the file's first key.
pub fn has_top_key(file: &SourceFile, keys: &[&str]) -> bool {
    let mut written = file.text.lines().filter(|line| !line.trim_start().starts_with('#')).peekable();
    while written.next_if(|line| !line.contains(':')).is_some() {}
    let indent = written.peek().map_or("", |line| &line[..line.len() - line.trim_start().len()]);
    let is_key = |line: &str| {
        let key = line.strip_prefix(indent).unwrap_or(line).split_once(':');
        key.is_some_and(|(key, _)| keys.contains(&key.trim_end().trim_matches(['"', '\''])))
    };
    keys.iter().any(|key| file.text.contains(key)) && written.any(is_key)
}

fn is_template(file: &SourceFile) -> bool {
    let opens = |text: &str| ["{{", "{%"].iter().any(|mark| text.trim_start_matches([' ', '-']).starts_with(mark));
    file.text.lines().any(|line| opens(line) || line.split_once(": ").is_some_and(|(_, value)| opens(value)))
}

/// Prow's config as it stands in a ConfigMap, at its place in that file.
pub fn unwrapped(document: &Document) -> Option<Document> {
    let (file, root) = (&document.file, document.root());
    let config = root.get("data").entry("config.yaml");
    if root.get("kind").text() != "ConfigMap" || config.style() != Style::Literal {
        return None;
    }
    let key = config.key_location().range().end;
    let inside = key + file.text[key..].find('\n')?..config.extent().end;
    let blank = |text: &str| String::from_iter(text.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
    let mut inner = Document::parse(file.edited(blank(&file.text[..inside.start]) + file.text.get(inside)?));
    inner.file = file.clone();
    Some(inner)
}

/// Whether a file is Prow's main config. With `is_named`, something else names it as that, so any section will do.
pub fn is_main_config(file: &Arc<SourceFile>, is_named: bool) -> bool {
    const OWN: [&str; 3] = ["plank", "prowjob_namespace", "pod_namespace"];
    const COMPONENTS: [&str; 4] = ["plank", "tide", "deck", "sinker"];
    let name = paths::file_name(&file.path);
    let keys = [&OWN[..], if is_named || name.starts_with("config.") { &COMPONENTS } else { &[] }].concat();
    let may_wrap = || file.text.contains("config.yaml: |") && has_top_key(file, &["data"]);
    if name.contains("values") || !has_top_key(file, &keys) && !may_wrap() {
        return false;
    }
    let document = Document::parse(file.clone());
    let document = unwrapped(&document).unwrap_or(document);
    let root = document.root();
    // A Helm chart's values have a key for each of Prow's components too.
    let deploys = |key: &&str| ["image", "replicas", "enabled"].iter().any(|it| root.get(key).get(it).is_set());
    match document.fault {
        Some(_) => !is_template(file) && keys.iter().any(|key| file.text.contains(&format!("{key}:"))),
        None => keys.iter().any(|key| root.get(key).is_present()) && !COMPONENTS.iter().any(deploys),
    }
}

/// Whether Prow's config links more often to another Deck than to the project's own.
pub fn is_of_another_instance(main: Node, conventions: &Conventions) -> bool {
    let (plank, tide) = (main.get("plank"), main.get("tide"));
    let by_repo = [plank.get("job_url_prefix_config"), tide.get("target_urls")].into_iter().flat_map(Node::entries);
    let links = by_repo.chain([plank.get("job_url_prefix"), plank.get("job_url_template"), tide.get("target_url")]);
    let (own, other): (Vec<&str>, Vec<&str>) =
        links.map(Node::text).filter(|link| !link.is_empty()).partition(|it| it.contains(&conventions.layout.deck));
    other.len() > own.len()
}

/// What a job file defines.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holding {
    Jobs,
    OnlyPresets,
}

pub fn holding(file: &Arc<SourceFile>) -> Option<Holding> {
    let document = has_top_key(file, &SECTIONS).then(|| Document::parse(file.clone())).filter(|it| !is_foreign(it))?;
    let has_jobs = match document.fault {
        Some(_) => has_top_key(file, &SECTIONS[..3]),
        None => JobKind::jobs_in(document.root()).next().is_some(),
    };
    let is_preset = |it: Node| ["env", "volumes", "volumeMounts"].iter().any(|field| it.get(field).is_set());
    let has_presets = document.fault.is_some() || document.root().get("presets").items().any(is_preset);
    if has_jobs { Some(Holding::Jobs) } else { has_presets.then_some(Holding::OnlyPresets) }
}

pub fn is_kustomization(document: &Document) -> bool {
    paths::file_name(document.path()).starts_with("kustomization.") && is_foreign(document)
}

/// Whether a file is something else than job config: a template, a Kubernetes object or a generator's input.
pub fn is_foreign(document: &Document) -> bool {
    let (file, root) = (&document.file, document.root());
    if document.fault.is_some() {
        return !file.text.is_empty() && (!has_top_key(file, &SECTIONS) || is_template(file));
    }
    let is_section = |entry: Node| nearest(entry.key(), SECTIONS).is_some();
    let is_strange = |entry: Node| {
        !is_section(entry) && schema::shape("outline").field(entry.key()).is_none() && !schema::is_anchor_store(entry)
    };
    let is_unfilled = |job: Node| ["{{", "${"].iter().any(|mark| job.get("name").text().contains(mark));
    let runs = |job: Node| {
        ["spec", "agent", "pipeline_run_spec", "tekton_pipeline_run_spec"].iter().any(|field| job.get(field).is_set())
            && !is_unfilled(job)
    };
    let departs = |(kind, _, job): (JobKind, Node, Node)| {
        is_unfilled(job) || !schema::shape(kind.name()).check(job, schema::converts_in_job).is_empty()
    };
    let is_values = || paths::file_name(&file.path).starts_with("values") && root.entries().any(is_strange);
    root.kind() != Kind::Null
        && (!JobKind::jobs_in(root).any(|(.., job)| runs(job)) || is_values())
        && (!root.entries().any(is_section) || root.entries().any(is_strange) || JobKind::jobs_in(root).any(departs))
}

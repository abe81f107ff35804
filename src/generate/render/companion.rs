//! Companion files: the image configs, Ignition, cloud-init and env files that a matrix's machines boot from.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::template::Templates;
use super::{OutputFile, header};
use crate::base::limits;
use crate::base::source::{SourceFile, paths};
use crate::generate::manifest::{Fallible, Manifest, Planned, fault, pattern, rules};
use crate::settings::Layout;
use crate::syntax::yaml::Value;
use crate::syntax::yaml::emit::Emitter;

/// A job's companions by name, each with the `file` and `template` of the highest layer that gives them.
fn named_by(job: &Planned) -> Vec<Value> {
    let mut all = Value::default();
    job.layers.iter().map(|layer| layer.get("companion")).filter(|more| more.is_map()).for_each(|more| all.merge(more));
    all.entries().iter().map(|(_, companion)| companion.clone()).collect()
}

/// Each file once. All the jobs that name a path must render the same content for it.
pub fn render(
    manifest: &Manifest,
    jobs: &[Planned],
    templates: &Templates,
    layout: &Layout,
) -> Fallible<Vec<OutputFile>> {
    let mut files = BTreeMap::<PathBuf, (OutputFile, &str)>::new();
    for job in jobs.iter().filter(|job| !job.is_retired) {
        let name = job.subject.name.as_str();
        for companion in named_by(job) {
            let (file, template) = (companion.get("file"), companion.get("template"));
            if file.is_null() || template.is_null() {
                let help = "give it both, or `template = \"\"` to do without it";
                return Err(fault(rules::SCHEMA, &companion, "a companion needs a `file` and a `template`", help));
            } else if template.text().is_empty() {
                continue;
            } else if templates.written() / 8 > limits::RENDERED_BYTES {
                let message = format!("companions pass jobgen's limit of {}", limits::size(limits::RENDERED_BYTES));
                return Err(fault(
                    rules::TOO_LARGE,
                    template,
                    message,
                    "name them for fewer jobs, or make them smaller",
                ));
            }
            let vars = job.vars();
            let path = path_of(&pattern::fill(file, &vars)?, file, layout)?;
            let content = templates.render(template, &vars)?;
            let rendered = match path.extension().is_some_and(|extension| extension == "ign") {
                true => ignition(path.clone(), content, &manifest.name),
                false => {
                    yaml(path.clone(), &content, &manifest.name, templates.first_line(template) == header::CLOUD_INIT)
                }
            };
            let text = rendered.file.clone();
            let (first, first_job) = files.entry(path).or_insert((rendered, name));
            if first.file.text != text.text {
                let message =
                    format!("`{first_job}` and `{name}` render `{}` differently", paths::file_name(&text.path));
                let help = "put what differs into the path, as in `{{cgroup}}`, or give both the same variables";
                return Err(fault(rules::OUTPUT_PATH, file, message, help));
            }
        }
    }
    Ok(files.into_values().map(|(file, _)| file).collect())
}

fn path_of(written: &str, cause: &Value, layout: &Layout) -> Fallible<PathBuf> {
    let (path, directory) = (paths::clean(&layout.top().join(written)), &layout.conventions.layout.node_files);
    let is_in_place = layout.node_files().is_some_and(|top| path.starts_with(&top) && path != top);
    let is_known = paths::is_yaml(&path) || path.extension().is_none_or(|it| it == "ign" || it == "env");
    if is_in_place && is_known && paths::stays_inside(written) && !path.iter().any(|part| part == ".git") {
        return Ok(path);
    }
    let message = format!("`{written}` is not a .yaml, .ign or env file under `{directory}`, away from Prow's config");
    let help =
        format!("write a path from the output root, without `..`, as in `{directory}/e2e_node/team/images.yaml`");
    Err(fault(rules::OUTPUT_PATH, cause, message, help))
}

fn yaml(path: PathBuf, content: &Value, manifest: &str, is_cloud_init: bool) -> OutputFile {
    let mut file = Emitter::default();
    if is_cloud_init {
        file.line(header::CLOUD_INIT, None);
    }
    header::lines(manifest).iter().for_each(|line| file.line(line, None));
    file.entries(content, 0);
    OutputFile::new(path, file)
}

/// JSON has no comments, so the header is a unit that does nothing. As in Butane, a file's text may be given `inline`.
fn ignition(path: PathBuf, mut content: Value, manifest: &str) -> OutputFile {
    let files = content.get_mut("storage").and_then(|storage| storage.get_mut("files"));
    for contents in files.into_iter().flat_map(|files| files.items_mut()).filter_map(|file| file.get_mut("contents")) {
        if let Some(text) = contents.remove("inline") {
            *contents.slot("source") = format!("data:,{}", utf8_percent_encode(text.text(), NON_ALPHANUMERIC)).into();
        }
    }
    let text = header::lines(manifest).join("\n") + "\n";
    let unit = Value::map([("name", "generated-by-jobgen.target".into()), ("contents", text.into())]);
    content.slot("systemd").slot("units").items_mut().insert(0, unit);
    OutputFile { file: Arc::new(SourceFile::new(path, format!("{:#}\n", content.to_json()))), origins: Vec::new() }
}

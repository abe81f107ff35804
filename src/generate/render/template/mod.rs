//! Handlebars templates whose values stay text.
//!
//! A template's output is parsed as YAML while each value is still an opaque token, and the values
//! are put back afterwards. So no value can add a key, end a quote or change type.

pub mod built_in;
mod compile;
mod output;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use crate::base::finding::Finding;
use crate::base::limits;
use crate::base::source::{Location, Source, SourceFile, Walk, paths, write};
use crate::generate::manifest::{Fallible, Manifest, fault, rules, unknown};
use crate::syntax::yaml::Value;

pub struct Templates {
    engine: output::Engine,
    /// Templates and partials alike go by their file's stem.
    by_name: BTreeMap<String, compile::Summary>,
}

impl Templates {
    /// The built-in templates, each replaced by the manifest's own of the same name.
    pub fn load(manifest: &Manifest, source: &dyn Source) -> Result<Self, Vec<Finding>> {
        let built_in =
            built_in::FILES.iter().map(|(path, text)| Arc::new(SourceFile::new(format!("<built-in>/{path}"), *text)));
        let files = built_in.chain(own_files(manifest, source).map_err(|fault| vec![*fault])?);
        let named: BTreeMap<String, _> = files.map(|file| (stem(&file.path).to_owned(), file)).collect();

        let mut templates = Self { engine: output::Engine::new(), by_name: BTreeMap::new() };
        let mut faults = Vec::new();
        for (name, file) in named {
            match compile::compile(&file, templates.engine.files.len()) {
                Ok((template, summary)) => {
                    templates.engine.registry.register_template(&name, template);
                    templates.by_name.insert(name, summary);
                }
                Err(fault) => faults.push(*fault),
            }
            templates.engine.files.push(file);
        }
        if faults.is_empty() {
            faults.extend(compile::check_partials(&templates.by_name).err().map(|fault| *fault));
        }
        if faults.is_empty() { Ok(templates) } else { Err(faults) }
    }

    /// Renders the template that `choice` names.
    pub fn render(&self, choice: &Value, vars: &Value) -> Fallible<Value> {
        let name = stem(Path::new(choice.text()));
        if !self.by_name.contains_key(name) {
            let (message, known) = (format!("there is no template `{}`", choice.text()), self.by_name.keys());
            return Err(unknown(rules::UNKNOWN_NAME, choice, message, name, known.map(String::as_str)));
        }
        output::render(&self.engine, name, choice, vars)
    }

    /// Of the template that `choice` names. As a comment, it is not in what that renders.
    pub fn first_line(&self, choice: &Value) -> &str {
        let file = self.engine.files.iter().find(|file| stem(&file.path) == stem(Path::new(choice.text())));
        file.map_or("", |file| file.line(1))
    }

    /// Bytes of raw output so far, as a measure of the work done.
    pub fn written(&self) -> usize {
        self.engine.written.load(Ordering::Relaxed)
    }

    /// Every variable that these templates or their partials read, with each place that reads it.
    pub fn variables_of<'n>(&self, choices: impl Iterator<Item = &'n str>) -> Vec<&compile::Variable> {
        let mut pending: Vec<&str> = choices.map(|choice| stem(Path::new(choice))).collect();
        let (mut seen, mut variables) = (BTreeSet::new(), Vec::new());
        while let Some(name) = pending.pop() {
            if let Some(summary) = self.by_name.get(name).filter(|_| seen.insert(name)) {
                variables.extend(&summary.variables);
                pending.extend(summary.partials.iter().map(|partial| partial.name.as_str()));
            }
        }
        variables
    }

    /// Whether a partial might get this name from the template that includes it.
    pub fn is_given_to_partial(&self, name: &str) -> bool {
        self.by_name.values().any(|summary| summary.hands_down_scope || summary.given.iter().any(|given| given == name))
    }
}

fn stem(path: &Path) -> &str {
    paths::file_name(path).trim_end_matches(".hbs")
}

fn own_files(manifest: &Manifest, source: &dyn Source) -> Fallible<Vec<Arc<SourceFile>>> {
    let setting = manifest.get("templates");
    let directory = manifest.template_directory();
    if !setting.is_null() && !source.is_directory(&directory) {
        return Err(fault(
            rules::TEMPLATE,
            setting,
            format!("there is no directory `{}`", setting.text()),
            "give its path from the manifest's directory",
        ));
    }
    let unreadable = |path: &Path, reason: String| {
        Box::new(Finding::error(
            rules::TEMPLATE,
            Location::of_path(path),
            format!("cannot read templates: {reason}"),
            "keep templates as plain files below the manifest",
        ))
    };
    let confine = |path: &Path| {
        write::confine(path, manifest.directory(), source.here()).map_err(|error| unreadable(path, error.to_string()))
    };
    confine(&directory)?;
    let walk = Walk::new(source, &directory);
    if let Some((path, reason)) = walk.unreadable.into_iter().next() {
        return Err(unreadable(&path, reason));
    }
    let mut files: Vec<Arc<SourceFile>> = Vec::new();
    for path in walk.files.iter().filter(|path| paths::file_name(path).ends_with(".hbs")) {
        confine(path)?;
        if let Some(other) = files.iter().find(|other| stem(&other.path) == stem(path)) {
            return Err(unreadable(path, format!("`{}` has the same name", source.here().shown(&other.path))));
        }
        let file =
            source.read_within(path, limits::TEMPLATE_BYTES).map_err(|error| unreadable(path, error.to_string()))?;
        // An editor's line endings and trailing spaces must not reach the values.
        let text: String = file.text.lines().flat_map(|line| [line.trim_end_matches([' ', '\t']), "\n"]).collect();
        let mut clean = SourceFile::new(path, text);
        clean.encoding = file.encoding;
        files.push(Arc::new(clean));
    }
    Ok(files)
}

//! What must hold for any input to jobgen's own parsers and editors. They are private to that crate, so their
//! modules are compiled in here.
#![allow(dead_code, unused_imports, reason = "only the parsers of these modules are used")]

#[path = "../src/base"]
mod base {
    pub mod edit;
    pub mod limits;
    pub mod remedy;
    pub mod scan;
    pub mod sequence;
    pub mod source;
    pub mod words;
}
#[path = "../src/syntax/mod.rs"]
mod syntax;

use std::sync::Arc;

use base::edit;
use base::source::SourceFile;
use syntax::edit::toml::Step;
use syntax::grammar::cron::Cron;
use syntax::grammar::duration::Duration;
use syntax::grammar::go_regex::{self, GoRegex};
use syntax::grammar::label_filter::LabelFilter;
use syntax::grammar::make::Makefile;
use syntax::grammar::quantity::Quantity;
use syntax::grammar::{shell, words};
use syntax::yaml::emit::Emitter;
use syntax::yaml::{self, Document, Node, Value};

/// Every position can be shown, and the values survive being written and read again.
pub fn yaml(text: &str) {
    fn locate(node: Node) {
        let _ = (node.location().column(), node.key_location().text().len(), node.spelling());
        node.entries().chain(node.items()).for_each(locate);
    }
    let document = Document::of_text("", text);
    assert_ne!(document.fault.as_ref().map(|fault| document.at(fault.offset).column()), Some(0));
    locate(document.root());
    survives(Value::from(document.root()));
}

pub fn scalar(text: &str) {
    yaml::scalar::resolve(text);
    survives(Value::map([(text, Value::list([text.into()]))]));
}

fn survives(value: Value) {
    let mut emitter = Emitter::default();
    emitter.item(&value, 0);
    let read = Document::of_text("", emitter.text);
    if read.fault.as_ref().is_none_or(|fault| fault.kind == yaml::FaultKind::Syntax) {
        assert_eq!(Value::from(read.root().first()).to_json(), value.to_json(), "{:?}", read.fault);
    }
}

/// The text before a NUL is edited to mean what follows it. The result means that, or the edit is declined.
pub fn edit_yaml(text: &str) {
    let Some((before, after)) = text.split_once('\0') else { return };
    let (document, wanted) = (Document::of_text("", before), Value::from(Document::of_text("", after).root()));
    let Ok(edits) = syntax::edit::yaml::Editor::new(&document).morph(document.root(), &wanted).finish() else { return };
    let read = Document::of_text("", edit::spliced(&document.file, 0..document.file.text.len(), &edits));
    assert!(read.fault.is_none() && syntax::edit::yaml::means(read.root(), &wanted), "{:?}", read.file.text);
}

/// The first line is a path, and the rest a file. Each kind of change leaves valid TOML, or is declined.
pub fn edit_toml(text: &str) {
    let Some((line, text)) = text.split_once('\n') else { return };
    let path: Vec<_> = line.split('.').take(8).map(|step| step.parse().map_or(Step::Key(step), Step::Index)).collect();
    let file = Arc::new(SourceFile::new("", text));
    let Ok(content) = syntax::toml::parse(&file) else { return };
    if path.iter().any(|step| matches!(step, Step::Index(100..))) {
        return;
    }
    for value in [line.into(), Value::default(), Value::list([line.into()]), Value::map([(line, line.into())])] {
        let mut wanted = content.clone();
        *syntax::edit::toml::path::slot(&mut wanted, path.iter().copied()) = value;
        if let Ok(edited) = syntax::edit::toml::edited(&file, &wanted) {
            assert!(syntax::toml::parse(&edited).is_ok(), "{:?}", edited.text);
        }
    }
}

pub fn make(text: &str) {
    let mut makefile = Makefile::default();
    makefile.read(text);
    let heads = makefile.heads.iter().chain(makefile.includes.iter().map(|(words, _)| words));
    assert!(heads.flat_map(|head| makefile.expand(head)).all(|word| !word.contains('$')));
}

pub fn cron(text: &str) {
    if let Ok(cron) = text.parse::<Cron>() {
        assert_eq!(cron.longest_gap().is_some(), cron.runs_per_day() > 0.0);
    }
}

pub fn duration(text: &str) {
    if let Ok(duration) = text.parse::<Duration>() {
        assert_eq!(duration.to_string().parse(), Ok(duration));
    }
}

pub fn quantity(text: &str) {
    if let Ok(quantity) = text.parse::<Quantity>() {
        assert_eq!(quantity.to_string().parse(), Ok(quantity));
    }
}

pub fn shell(text: &str) {
    shell::parse(text);
    words::split(text).iter().flatten().for_each(|word| assert!(text.get(word.range.clone()).is_some()));
    let quoted = words::split(&words::double_quote(text)).unwrap();
    assert_eq!(quoted[0].text, text);
}

/// Whatever Go accepts becomes a pattern in the `regex` crate's syntax.
pub fn regex(text: &str) {
    assert_eq!(go_regex::alternatives(text).join("|"), text);
    if let Ok(regex) = GoRegex::uncached(text) {
        regex_syntax::ast::parse::ParserBuilder::new().nest_limit(u32::MAX).build().parse(regex.translation()).unwrap();
    }
}

/// A fault has a place in the text, and a filter's negation accepts exactly what it does not.
pub fn label_filter(text: &str) {
    let labels = ["a", "Slow", "Feature:a", "Feature:b"].map(String::from);
    match LabelFilter::parse(text) {
        Err(fault) => assert!(text.get(fault.range).is_some()),
        Ok(filter) => {
            let accepts = filter.accepts(&labels);
            // A pattern that is left open would swallow the bracket.
            if !text.is_empty() && !text.contains('/') {
                assert_ne!(LabelFilter::parse(&format!("!({text})")).unwrap().accepts(&labels), accepts);
            }
        }
    }
}

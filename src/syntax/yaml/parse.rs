//! Reads a [`Document`] from parser events. This module and `dialect` alone know the parser.

use std::sync::Arc;

use granit_parser::{Event, Parser, ScalarStyle, ScanError, Span, StructureStyle};

use super::builder::{Builder, syntax};
use super::dialect::{self, Repaired};
use super::{Document, Fault, Kind, Style, quick};
use crate::base::source::{Encoding, SourceFile};

impl Document {
    pub fn parse(file: Arc<SourceFile>) -> Self {
        let Some(document) = quick::parse(&file) else { return Self::parse_in_full(file) };
        // The unit tests, one of which reads all of test-infra, and the fuzzer compare the shortcut with the full parser.
        if cfg!(any(test, debug_assertions)) {
            assert!(quick::agrees(&document, &Self::parse_in_full(file.clone())), "{}", file.path.display());
        }
        document
    }

    fn parse_in_full(file: Arc<SourceFile>) -> Self {
        let mut text = Repaired::new(&file.text);
        loop {
            let mut builder = Builder::new(file.clone());
            let fault = match read(&mut builder, &text) {
                Ok(()) => match dialect::refusal(&builder.document) {
                    None => return builder.document,
                    Some(fault) => fault,
                },
                Err(Stop::Fault(fault)) => fault,
                Err(Stop::Parser(error)) => match text.repair(&error, builder.in_flow()) {
                    Ok(()) => continue,
                    Err(fault) => fault,
                },
            };
            return Self::empty(file, Some(fault));
        }
    }

    /// Whether the file goes on past the document that Prow reads.
    pub fn has_more(&self) -> bool {
        self.ignored_from.is_some() || self.later_fault.is_some() || !self.later_scalars.is_empty()
    }

    /// Each of the file's documents, read alone, with the offset at which it starts.
    pub fn split(&self) -> Vec<(usize, Self)> {
        let text = &self.file.text;
        let markers = text.match_indices("\n---").filter(|(at, _)| text[at + 4..].starts_with([' ', '\r', '\n']));
        let cuts: Vec<usize> = [0].into_iter().chain(markers.map(|(at, _)| at + 1)).chain([text.len()]).collect();
        cuts.windows(2).map(|pair| (pair[0], Self::of_text("", &text[pair[0]..pair[1]]))).collect()
    }

    /// Parses text that is built in, or made in memory.
    pub fn of_text(name: &str, text: impl Into<String>) -> Self {
        Self::parse(Arc::new(SourceFile::new(name, text)))
    }
}

enum Stop {
    Parser(ScanError),
    Fault(Fault),
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

fn read(builder: &mut Builder, text: &Repaired) -> Result<(), Stop> {
    if let Encoding::Invalid(offset) = builder.document.file.encoding {
        return Err(syntax(offset as u32, "the text is not UTF-8", "save the file as UTF-8").into());
    }
    let layout = |style| if matches!(style, StructureStyle::Flow) { Style::Flow } else { Style::Block };
    let mut events = Parser::new_from_str_with_options(text.as_str(), dialect::options());
    for event in events.by_ref() {
        let (event, span) = event.map_err(Stop::Parser)?;
        let (start, end) = offsets(&span);
        match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let style = match style {
                    ScalarStyle::Plain { .. } => Style::Plain,
                    ScalarStyle::SingleQuoted { .. } => Style::SingleQuoted,
                    ScalarStyle::DoubleQuoted { .. } => Style::DoubleQuoted,
                    ScalarStyle::Literal { .. } => Style::Literal,
                    _ => Style::Folded,
                };
                let range = start as usize..end as usize;
                let value = text.restore(value, range.clone());
                if let Some(fault) = dialect::scalar_refusal(text.as_str(), range, &value, style, builder.in_flow()) {
                    return Err(Stop::Fault(fault));
                }
                let tag = tag.as_deref().map(|tag| tag.core_suffix().unwrap_or("str"));
                builder.scalar(&value, style, tag, (start, end), anchor_id)?;
            }
            Event::SequenceStart { anchor_id, style, .. } => {
                builder.begin(Kind::List, layout(style), start, anchor_id)?
            }
            Event::MappingStart { anchor_id, style, .. } => {
                builder.begin(Kind::Map, layout(style), start, anchor_id)?
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => builder.end()?,
            Event::Alias { anchor_id, .. } => builder.alias(anchor_id, (start, end))?,
            Event::DocumentEnd { .. } => break,
            _ => {}
        }
    }
    for event in events {
        match event {
            Ok((Event::MappingStart { .. } | Event::SequenceStart { .. }, span)) => {
                builder.document.ignored_from.get_or_insert(offsets(&span).0 as usize);
            }
            Ok((Event::Scalar { .. }, span)) => builder.document.later_scalars.extend(span.byte_range()),
            Ok(_) => {}
            Err(error) => {
                builder.document.later_fault = Some(dialect::explain(&error, text.as_str()));
                break;
            }
        }
    }
    Ok(())
}

fn offsets(span: &Span) -> (u32, u32) {
    let range = span.byte_range().unwrap_or_default();
    (range.start as u32, range.end as u32)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::yaml::Value;

    fn json(text: &str) -> String {
        let document = Document::of_text("t.yaml", text);
        match document.fault {
            Some(fault) => format!("line {}: {}", document.file.line_of(fault.offset), fault.message),
            None => Value::from(document.root()).to_json().to_string(),
        }
    }

    #[test]
    fn a_merge_applies_where_it_stands() {
        assert_eq!(json("- &m {a: 1, b: 1}\n- {a: 0, <<: *m, b: 2}"), r#"[{"a":1,"b":1},{"a":1,"b":2}]"#);
        assert_eq!(json("<<: [{a: 1}, {a: 2, b: 2}]"), r#"{"a":1,"b":2}"#);
    }

    #[test]
    fn the_last_of_two_keys_wins_in_a_map_of_any_size() {
        let keys: String = (0..50).map(|n| format!("k{n}: 0\n")).collect();
        let document = Document::of_text("t.yaml", keys + "k3: 1\nk40: 2\n");
        let root = document.root();
        assert_eq!((root.entries().len(), root.get("k3").text(), root.get("k40").text()), (50, "1", "2"));
    }

    #[test]
    fn only_the_first_document_is_read() {
        assert_eq!(json("on: 0400\n---\n[broken"), r#"{"true":256}"#);
    }

    #[test]
    fn a_comment_is_never_part_of_a_scalar() {
        let first = "# 1 # 1\na: | # 2\n  # no\n# 3\nb: x#no # 4\nc: \"\n  # no\"\nd: >\n  # no\n # 5\n";
        let later = format!("{first}---\ne: |\n  # no\nf: ['# no']\n");
        for text in [first.replace("| # 2\n  # no", "|\n  # no\n# 2"), first.replace('\n', "\r\n"), later] {
            let comments: Vec<_> =
                Document::of_text("t.yaml", text).comments().map(|at| at.text().to_owned()).collect();
            assert_eq!(comments, ["# 1 # 1", "# 2", "# 3", "# 4", "# 5"]);
        }
    }

    #[test]
    fn a_value_keeps_its_style() {
        let text = "- a\n- 'b'\n- \"c\"\n- |\n  d\n- >\n  e\n- f: 1\n- [g]\n- {}\n";
        let styles: Vec<_> = Document::of_text("t.yaml", text).root().items().map(|item| item.style()).collect();
        assert_eq!(format!("{styles:?}"), "[Plain, SingleQuoted, DoubleQuoted, Literal, Folded, Block, Flow, Flow]");
    }

    #[test]
    fn refusals_name_the_line() {
        assert_eq!(json("a: 1\nb: &b [*b]"), "line 2: an anchor contains itself");
        assert_eq!(json("a: 1\n~: 2"), "line 2: a key is empty, a list or a map");
        assert_eq!(json("a: !!int x"), "line 1: `x` is not a `!!int`");
    }
}

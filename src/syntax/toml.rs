//! TOML read into [`Value`]s that remember their lines.

use std::ops::Range;
use std::sync::Arc;

use toml_edit::{Item, TableLike};

use crate::base::source::{Encoding, Location, SourceFile, damage};
use crate::syntax::yaml::{Data, Value};

pub struct SyntaxError {
    pub at: Location,
    pub message: String,
    pub help: &'static str,
}

/// A table's entry is located at its key, an array's item at itself. Dates become text.
pub fn parse(file: &Arc<SourceFile>) -> Result<Value, SyntaxError> {
    let refuse = |range: Range<usize>, message: &str, help| SyntaxError {
        at: Location::new(file, range),
        message: message.to_owned(),
        help,
    };
    let not_utf8 = match file.encoding {
        Encoding::Invalid(at) => Some(at),
        Encoding::Utf16 | Encoding::Gzip => Some(0),
        Encoding::Utf8 | Encoding::Utf8WithBom => file.text.find('\0'),
    };
    if let Some(at) = not_utf8 {
        return Err(refuse(
            at..at,
            "the text is not UTF-8",
            "save the file as UTF-8, not as UTF-16 or a legacy code page",
        ));
    }
    let document = toml_edit::Document::parse(file.text.as_str()).map_err(|error| {
        let range = error.span().unwrap_or_default();
        refuse(range.clone(), error.message().trim(), help_for(error.message(), file, range.start))
    })?;
    Ok(Reader { file }.table(document.as_table(), Some(0..0)))
}

/// The comments of a file.
pub fn comments(text: &str) -> impl Iterator<Item = &str> {
    let tokens = toml_parser::Source::new(text).lex().filter(|it| it.kind() == toml_parser::lexer::TokenKind::Comment);
    tokens.map(|token| text[token.span().start()..token.span().end()].trim_end())
}

fn help_for(message: &str, file: &SourceFile, offset: usize) -> &'static str {
    let key = file.line(file.line_of(offset)).split('=').next().unwrap_or_default().trim();
    if ["date", "from", "until", "expires"].contains(&key) {
        "write a date as YYYY-MM-DD, as in 2026-07-23"
    } else if message.contains("carriage return") {
        "save the file with Unix or Windows line ends"
    } else if let Some(remedy) = damage::advice(&file.text, offset) {
        remedy
    } else if message.contains("escape") {
        "write text with backslashes in single quotes, which keep them as they are"
    } else if message.contains("duplicate") {
        "keep one of the two; a table or key may be defined only once"
    } else {
        "write `key = \"text\"`, and check the quotes and brackets here and on the line above"
    }
}

struct Reader<'a> {
    file: &'a Arc<SourceFile>,
}

impl Reader<'_> {
    fn located(&self, data: Data, span: Option<Range<usize>>) -> Value {
        Value { data, origin: span.map(|span| Location::new(self.file, span)) }
    }

    fn table(&self, table: &dyn TableLike, span: Option<Range<usize>>) -> Value {
        let entry = |(key, item): (&str, &Item)| {
            let key_span = table.key(key).and_then(toml_edit::Key::span);
            let value = match item {
                Item::None => Value::default(),
                // A scalar covers its whole assignment, so that it serves for faults in key and value alike.
                Item::Value(value) if !value.is_array() && !value.is_inline_table() => {
                    self.value(value, key_span.zip(value.span()).map(|(key, value)| key.start..value.end))
                }
                Item::Value(value) => self.value(value, key_span),
                Item::Table(table) => self.table(table, key_span),
                Item::ArrayOfTables(tables) => self.located(
                    Data::List(tables.iter().map(|table| self.table(table, table.span())).collect()),
                    key_span,
                ),
            };
            (key.into(), value)
        };
        self.located(Data::Map(table.iter().map(entry).collect()), span)
    }

    fn value(&self, value: &toml_edit::Value, span: Option<Range<usize>>) -> Value {
        use toml_edit::Value::*;
        let spelling = value.span().and_then(|span| self.file.text.get(span)).unwrap_or_default();
        let data = match value {
            // An editor's line endings are no part of a multi-line string.
            String(text) if spelling.contains("\r\n") => Data::Text(text.value().replace("\r\n", "\n").into()),
            String(text) => Data::Text(text.value().as_str().into()),
            Integer(_) | Float(_) => Data::Number(spelling.replace("0o", "0").into()),
            Boolean(flag) => Data::Bool(*flag.value()),
            Datetime(_) => Data::Text(spelling.into()),
            Array(items) => Data::List(items.iter().map(|item| self.value(item, item.span())).collect()),
            InlineTable(table) => return self.table(table, span),
        };
        self.located(data, span)
    }
}

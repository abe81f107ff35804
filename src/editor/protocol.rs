//! Paths and positions as the protocol spells them. Columns count UTF-16 units.

use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::{Deserialize, Serialize};

use crate::base::source::{Encoding, SourceFile};

#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct Position {
    line: usize,
    character: usize,
}

impl Position {
    /// `has_mark` says whether the editor's text starts with a byte order mark, which `file.text` leaves out.
    pub fn of(file: &SourceFile, offset: usize, has_mark: bool) -> Self {
        let line = file.line_of(offset);
        let before = file.text[file.line_range(line).start..offset].encode_utf16().count();
        Self { line: line - 1, character: before + usize::from(has_mark && line == 1) }
    }

    /// In an editor's buffer. A column past the end of its line means that end.
    pub fn offset(self, buffer: &SourceFile) -> usize {
        let line = buffer.line_range(self.line.saturating_add(1));
        let mut units = usize::from(buffer.encoding == Encoding::Utf8WithBom && self.line == 0);
        let reached = buffer.text[line.clone()].char_indices().find(|(_, c)| {
            units += c.len_utf16();
            units > self.character
        });
        reached.map_or(line.end, |(at, _)| line.start + at)
    }
}

pub fn path(uri: &str) -> Option<PathBuf> {
    let path = uri.strip_prefix("file://")?.trim_start_matches("localhost");
    Some(PathBuf::from(&*percent_decode_str(path).decode_utf8().ok()?)).filter(|path| path.is_absolute())
}

pub fn uri(path: &Path) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.').remove(b'~');
    format!("file://{}", utf8_percent_encode(&path.to_string_lossy(), RESERVED))
}

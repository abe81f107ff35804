//! A file's text, and places in it.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::Here;
use crate::base::limits;

/// How the text was stored. The text itself never starts with a byte order mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf8WithBom,
    Utf16,
    Gzip,
    /// Not UTF-8 from this offset on; the text holds replacement characters.
    Invalid(usize),
}

#[derive(Debug)]
pub struct SourceFile {
    pub path: PathBuf,
    pub text: String,
    pub encoding: Encoding,
    line_starts: OnceLock<Vec<u32>>,
}

impl SourceFile {
    pub fn new(path: impl Into<PathBuf>, text: impl Into<String>) -> Self {
        Self { path: path.into(), text: text.into(), encoding: Encoding::Utf8, line_starts: OnceLock::new() }
    }

    /// Decodes every form that Prow reads: UTF-8, UTF-16 with a byte order mark, and gzip.
    pub fn decode(path: &Path, mut bytes: Vec<u8>, limit: usize) -> io::Result<Self> {
        let mut encoding = Encoding::Utf8;
        if bytes.starts_with(&[0x1f, 0x8b]) {
            bytes = limits::read_within(flate2::read::MultiGzDecoder::new(&bytes[..]), 0, limit)?;
            encoding = Encoding::Gzip;
        }
        // The usual file needs no copy.
        let bytes = match String::from_utf8(bytes) {
            Ok(text) if !text.starts_with('\u{feff}') => return Ok(Self { encoding, ..Self::new(path, text) }),
            other => other.map_or_else(|error| error.into_bytes(), String::into_bytes),
        };
        let (text, found, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        let encoding = match bytes.strip_prefix("\u{feff}".as_bytes()) {
            _ if found != encoding_rs::UTF_8 => Encoding::Utf16,
            rest if is_malformed => Encoding::Invalid(encoding_rs::Encoding::utf8_valid_up_to(rest.unwrap_or(&bytes))),
            Some(_) => Encoding::Utf8WithBom,
            None => encoding,
        };
        Ok(Self { encoding, ..Self::new(path, text) })
    }

    /// This file with another text, to be stored in the same way.
    pub fn edited(&self, text: String) -> Arc<Self> {
        Arc::new(Self { encoding: self.encoding, ..Self::new(&self.path, text) })
    }

    /// The bytes that store `text` the way this file is stored, for a file that is edited in place.
    pub fn encode(&self, text: &str) -> String {
        let bom = if self.encoding == Encoding::Utf8WithBom { "\u{feff}" } else { "" };
        format!("{bom}{text}")
    }

    pub fn line_ending(&self) -> &'static str {
        match self.text.find('\n') {
            Some(end) if self.text[..end].ends_with('\r') => "\r\n",
            _ => "\n",
        }
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            // YAML and editors also take a lone CR for a line break.
            let text = self.text.as_bytes();
            let breaks = memchr::memchr2_iter(b'\n', b'\r', text).filter(|&at| !text[at..].starts_with(b"\r\n"));
            std::iter::once(0).chain(breaks.map(|at| at as u32 + 1)).collect()
        })
    }

    /// The line that holds `offset`, counted from 1.
    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|&start| start as usize <= offset)
    }

    /// The extent of a line, without its ending. Past the last line it is empty.
    pub fn line_range(&self, line: usize) -> Range<usize> {
        let start_of = |index: usize| self.line_starts().get(index).map_or(self.text.len(), |&at| at as usize);
        let start = start_of(line.saturating_sub(1));
        start..start + self.text[start..start_of(line).max(start)].trim_end_matches(['\n', '\r']).len()
    }

    pub fn line(&self, line: usize) -> &str {
        &self.text[self.line_range(line)]
    }
}

/// A stretch of a file, always on character boundaries.
#[derive(Clone)]
pub struct Location {
    pub file: Arc<SourceFile>,
    start: u32,
    end: u32,
    /// Where a YAML alias brings this text in. It is empty if none does.
    alias: (u32, u32),
}

impl Location {
    pub fn new(file: &Arc<SourceFile>, range: Range<usize>) -> Self {
        let boundary = |at: usize| (0..=at.min(file.text.len())).rfind(|&at| file.text.is_char_boundary(at));
        let start = boundary(range.start).unwrap_or(0);
        let end = boundary(range.end).unwrap_or(0).max(start);
        Self { file: file.clone(), start: start as u32, end: end as u32, alias: (0, 0) }
    }

    /// The same text, as an alias brings it in.
    pub fn through(self, alias: Option<Range<usize>>) -> Self {
        Self { alias: alias.map_or((0, 0), |alias| (alias.start as u32, alias.end as u32)), ..self }
    }

    /// The alias by which this text was reached.
    pub fn alias(&self) -> Option<Self> {
        let (start, end) = self.alias;
        (start < end).then(|| Self::new(&self.file, start as usize..end as usize))
    }

    /// A stretch of this one, counted from its start.
    pub fn part(&self, range: Range<usize>) -> Self {
        let start = self.start as usize;
        Self { alias: self.alias, ..Self::new(&self.file, start + range.start..start + range.end) }
    }

    /// A line, without its indentation.
    pub fn of_line(file: &Arc<SourceFile>, line: usize) -> Self {
        let end = file.line_range(line).end;
        Self::new(file, end - file.line(line).trim_start().len()..end)
    }

    /// A file or directory as a whole, with no text to show.
    pub fn of_path(path: &Path) -> Self {
        Self::new(&Arc::new(SourceFile::new(path, "")), 0..0)
    }

    /// The point just after it.
    pub fn end(&self) -> Self {
        Self::new(&self.file, self.end as usize..self.end as usize)
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.path() == other.path() && self.range() == other.range()
    }

    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn text(&self) -> &str {
        &self.file.text[self.range()]
    }

    pub fn path(&self) -> &Path {
        &self.file.path
    }

    pub fn line(&self) -> usize {
        self.file.line_of(self.start as usize)
    }

    /// Counted in characters, from 1.
    pub fn column(&self) -> usize {
        self.file.text[self.file.line_range(self.line()).start..self.start as usize].chars().count() + 1
    }

    /// `path:line`.
    pub fn shown(&self, here: &Here) -> String {
        format!("{}:{}", here.shown(self.path()), self.line())
    }
}

impl std::fmt::Debug for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}:{}", self.path().display(), self.line())
    }
}

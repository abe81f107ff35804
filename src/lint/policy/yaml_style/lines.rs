//! yamllint's checks of whole lines, which also apply inside scalars and comments.

use super::problem::Problem;
use crate::base::scan;

const MOST_BLANK_LINES: usize = 2;

pub fn problems(text: &str, has_bom: bool) -> Vec<Problem> {
    let mut found = Vec::new();
    if is_plainly_sound(text.as_bytes()) {
        return found;
    }
    let (mut start, mut blanks) = (0, 0);
    let mut is_at_top = !has_bom;
    for end in memchr::memchr_iter(b'\n', text.as_bytes()) {
        let line = text[start..end].strip_suffix('\r').unwrap_or(&text[start..end]);
        if start == 0 && line.len() < end {
            found.push(
                Problem::new(
                    "new-lines",
                    line.len()..line.len(),
                    "lines end in CR LF",
                    "save the file with Unix line ends",
                )
                .mended(0..text.len(), text.replace("\r\n", "\n")),
            );
        }
        found.extend(trailing_spaces(line, start));
        let is_blank = line.is_empty() && !(has_bom && start == 0);
        blanks = if is_blank { blanks + 1 } else { 0 };
        is_at_top &= is_blank;
        let rest = &text[end + 1..];
        if is_blank && !rest.starts_with('\n') && !rest.starts_with("\r\n") {
            let message = match (is_at_top, rest.is_empty()) {
                (_, true) => (start > 0).then_some("the file ends with a blank line"),
                (true, _) => Some("the file starts with a blank line"),
                _ => (blanks > MOST_BLANK_LINES).then_some("there are more than two blank lines in a row"),
            };
            let kept = if is_at_top || rest.is_empty() { 0 } else { MOST_BLANK_LINES };
            let above = text[..=end].split_inclusive('\n').rev().take(blanks.saturating_sub(kept));
            let surplus = end + 1 - above.map(str::len).sum::<usize>()..end + 1;
            let problem =
                message.map(|message| Problem::new("empty-lines", start..start, message, "remove the surplus"));
            found.extend(problem.map(|problem| problem.mended(surplus, "")));
        }
        start = end + 1;
    }
    if start < text.len() {
        found.extend(trailing_spaces(&text[start..], start));
        let at = text.len()..text.len();
        let is_cr_alone = start == 0 && text.contains('\r');
        let (message, help) = match is_cr_alone {
            true => ("lines end in CR alone", "save the file with Unix line ends"),
            false => ("the last line does not end in a newline", "add one"),
        };
        let problem = Problem::new("new-line-at-end-of-file", at.clone(), message, help);
        found.push(if is_cr_alone {
            problem.mended(0..text.len(), text.replace('\r', "\n"))
        } else {
            problem.mended(at, "\n")
        });
    }
    found
}

/// Spares most files the walk through their lines.
fn is_plainly_sound(text: &[u8]) -> bool {
    matches!(text, [first, .., last, b'\n'] if *first > b' ' && *last > b' ')
        && !scan::has_pair(text, |last, end| (end == b'\n') & (last <= b' ') & (last != b'\n'))
        && memchr::memmem::find(text, &[b'\n'; MOST_BLANK_LINES + 2]).is_none()
}

fn trailing_spaces(line: &str, start: usize) -> Option<Problem> {
    let kept = line.trim_ascii_end().len();
    let is_space = matches!(line.as_bytes().get(kept), Some(b' ' | b'\t'));
    is_space.then(|| {
        let spaces = start + kept..start + line.len();
        Problem::new("trailing-spaces", spaces.clone(), "the line ends in spaces", "remove them").mended(spaces, "")
    })
}

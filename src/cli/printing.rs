//! All that jobgen prints passes here, so that text from a config steers neither a terminal nor a CI runner.

use std::io::{ErrorKind, Write};

use anyhow::{Context, Result};

use crate::base::words::steers;

/// Prints a result.
pub fn print(text: &str) -> Result<()> {
    print_verbatim(&harmless(text, false))
}

/// Prints a result that jobgen has coloured, and in which it has made all other text `printable`.
/// Colour is dropped unless the output is a terminal.
pub fn print_coloured(text: &str) -> Result<()> {
    let text = harmless(text, true);
    match anstream::AutoStream::choice(&std::io::stdout()) {
        // The stream would write each stretch between two colours alone.
        anstream::ColorChoice::Never => print_verbatim(&anstream::adapter::strip_str(&text).to_string()),
        _ => write(anstream::stdout(), &text),
    }
}

/// Prints commands that are meant to be obeyed. Whoever wrote them has escaped their values.
pub fn print_verbatim(text: &str) -> Result<()> {
    write(std::io::stdout(), text)
}

/// Prints progress, or the reason why a command could not run.
pub fn tell(text: &str) {
    let _ = write(std::io::stderr(), &harmless(text, false));
}

pub fn tell_coloured(text: &str) {
    let _ = write(anstream::stderr(), &harmless(text, true));
}

pub fn warn(warnings: &[String]) {
    warnings.iter().for_each(|warning| tell(&format!("warning: {warning}\n")));
}

/// A closed pipe is no fault.
fn write(mut stream: impl Write, text: &str) -> Result<()> {
    match stream.write_all(text.as_bytes()).and_then(|()| stream.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error).context("cannot write to standard output"),
        _ => Ok(()),
    }
}

/// Spells out control characters, and puts a backslash into whatever a runner would take for a workflow command:
/// `::` at the start of a line, and `##[` or `##vso[` anywhere.
fn harmless(text: &str, keeps_colour: bool) -> String {
    // `line` is the current line as a runner sees it, without colour and indentation.
    let (mut shown, mut line, mut rest) = (String::with_capacity(text.len()), String::new(), text);
    while let Some(c) = rest.chars().next() {
        let colour = colour_at(rest).filter(|_| keeps_colour);
        rest = &rest[colour.map_or(c.len_utf8(), str::len)..];
        if let Some(colour) = colour {
            shown += colour;
            continue;
        }
        if c == ':' && line == ":" || c == '[' && (line.ends_with("##") || line.ends_with("##vso")) {
            shown.push('\\');
        }
        match c {
            '\n' => line.clear(),
            _ if line.is_empty() && (c.is_whitespace() || c == '\u{feff}') => {}
            _ => line.push(c),
        }
        if steers(c) && c != '\n' && c != '\t' { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown
}

/// The code that sets a colour, if `text` starts with one.
fn colour_at(text: &str) -> Option<&str> {
    let after = text.strip_prefix("\x1b[")?.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
    Some(&text[..text.len() - after.strip_prefix('m')?.len()])
}

#[cfg(test)]
mod tests {
    use super::harmless;

    #[test]
    fn commands_and_control_codes_are_disarmed() {
        assert_eq!(harmless("a::b\n \u{a0}::error::x ##[y]\r", false), "a::b\n \u{a0}:\\:error::x ##\\[y]\\r");
        assert_eq!(harmless("\x1b[31mx", false), "\\u{1b}[31mx");
    }

    #[test]
    fn colour_hides_no_command_and_admits_no_other_code() {
        assert_eq!(harmless("\x1b[1m:\x1b[0m:x#\x1b[0m#[\x1b[2J", true), "\x1b[1m:\x1b[0m\\:x#\x1b[0m#\\[\\u{1b}[2J");
    }
}

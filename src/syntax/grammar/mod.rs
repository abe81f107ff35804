//! The small languages in and around job config, each read as the program that it is for reads it.

pub mod cron;
pub mod duration;
pub mod go_regex;
pub mod label_filter;
pub mod mail;
pub mod make;
pub mod media_type;
pub mod names;
pub mod quantity;
pub mod shell;
pub mod url;
pub mod words;

/// Splits off the longest prefix whose characters all pass `test`.
fn split_while(text: &str, test: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|c| !test(c)).unwrap_or(text.len()))
}

/// Splits off a leading sign; the flag says that it was a minus.
fn split_sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['-', '+']).unwrap_or(text))
}

/// Splits `12.5rest` into `12`, `5` and `rest`. Either run of digits may be empty.
fn split_decimal(text: &str) -> (&str, &str, &str) {
    let (whole, rest) = split_while(text, |c| c.is_ascii_digit());
    let (fraction, rest) = rest.strip_prefix('.').map_or(("", rest), |rest| split_while(rest, |c| c.is_ascii_digit()));
    (whole, fraction, rest)
}

//! What an unquoted scalar means to go-yaml v2.

use std::borrow::Cow;

use super::Kind;

/// The type of a plain scalar, and the text that it becomes where Prow converts it to a string.
pub fn resolve(text: &str) -> (Kind, Cow<'_, str>) {
    let word = word(text).map(|(kind, meaning)| (kind, meaning.into()));
    word.or_else(|| number(text).map(|(kind, meaning)| (kind, meaning.into()))).unwrap_or((Kind::Text, text.into()))
}

/// A quick test that most plain scalars pass, and that none passes which is no text.
#[inline(always)]
pub fn is_surely_text(text: &str) -> bool {
    matches!(text.as_bytes(), [b'-', b'-', ..] | [b'/' | b':'..=u8::MAX, ..]) && word(text).is_none()
}

#[inline(always)]
fn word(text: &str) -> Option<(Kind, &'static str)> {
    Some(match text {
        _ if text.len() > "false".len() => return None,
        "" | "~" | "null" | "Null" | "NULL" => (Kind::Null, ""),
        "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => (Kind::Bool, "true"),
        "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => (Kind::Bool, "false"),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => (Kind::NotFinite, ".inf"),
        "-.inf" | "-.Inf" | "-.INF" => (Kind::NotFinite, "-.inf"),
        ".nan" | ".NaN" | ".NAN" => (Kind::NotFinite, ".nan"),
        _ => return None,
    })
}

fn number(text: &str) -> Option<(Kind, String)> {
    let numeric = |byte: u8| byte.is_ascii_hexdigit() || b"+-._xXoO".contains(&byte);
    if !matches!(text.as_bytes().first()?, b'0'..=b'9' | b'+' | b'-' | b'.') || !text.bytes().all(numeric) {
        return None;
    }
    // After a leading dot Go's own float syntax decides, where `_` may only stand between digits.
    let between_digits =
        |(at, _)| [at - 1, at + 1].iter().all(|&at| text.as_bytes().get(at).is_some_and(u8::is_ascii_digit));
    if text.starts_with('.') && !text.match_indices('_').all(between_digits) {
        return None;
    }
    let plain = text.replace('_', "");
    match integer(&plain) {
        Some(integer) => Some((Kind::Integer, integer.to_string())),
        None => {
            plain.parse::<f64>().ok().filter(|float| float.is_finite()).map(|float| (Kind::Float, float_text(float)))
        }
    }
}

fn integer(text: &str) -> Option<i128> {
    let body = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (radix, digits) = match body.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &body[2..]),
        [b'0', b'o' | b'O', ..] => (8, &body[2..]),
        [b'0', b'b' | b'B', ..] => (2, &body[2..]),
        [b'0', _, ..] => (8, body),
        _ => (10, body),
    };
    // go-yaml has a second try at `0b`, which lets a sign follow the prefix.
    if digits.starts_with(['+', '-']) && !text.starts_with("0b") {
        return None;
    }
    let magnitude = i128::from_str_radix(digits, radix).ok()?;
    let value = if text.starts_with('-') { -magnitude } else { magnitude };
    (i64::try_from(value).is_ok() || body == text && u64::try_from(value).is_ok()).then_some(value)
}

/// Go's shortest `%g` form of a 32-bit float.
fn float_text(float: f64) -> String {
    let scientific = format!("{:e}", float as f32);
    match scientific.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        Some((digits, exponent)) if !(-4..6).contains(&exponent) => format!("{digits}e{exponent:+03}"),
        _ => (float as f32).to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn resolves_by_yaml_1_1() {
        for (written, kind, text) in [
            ("on", Kind::Bool, "true"),
            ("oN", Kind::Text, "oN"),
            ("0400", Kind::Integer, "256"),
            ("1_000", Kind::Integer, "1000"),
            ("08", Kind::Float, "8"),
            ("1.30", Kind::Float, "1.3"),
            ("1e7", Kind::Float, "1e+07"),
            ("1e999", Kind::Text, "1e999"),
            ("12:30", Kind::Text, "12:30"),
            ("-inf", Kind::Text, "-inf"),
            ("0x", Kind::Text, "0x"),
        ] {
            assert_eq!(resolve(written), (kind, text.into()), "{written}");
        }
    }
}

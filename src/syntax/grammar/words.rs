//! Splitting a string of flags into words by the shell's quoting rules, without expanding anything.

use std::ops::Range;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word {
    /// With one level of quoting removed.
    pub text: String,
    /// Where it is written, quotes included.
    pub range: Range<usize>,
}

/// The offset of a quote that is never closed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OpenQuote(pub usize);

pub fn split(text: &str) -> Result<Vec<Word>, OpenQuote> {
    let mut words = Vec::new();
    let mut characters = text.char_indices().peekable();
    while let Some(&(start, first)) = characters.peek() {
        if first.is_ascii_whitespace() {
            characters.next();
            continue;
        }
        let mut word = String::with_capacity((text.len() - start).min(64));
        let mut quote: Option<(usize, char)> = None;
        while let Some((at, c)) = characters.next_if(|(_, c)| quote.is_some() || !c.is_ascii_whitespace()) {
            match (quote.map(|(_, mark)| mark), c) {
                (None, '"' | '\'') => quote = Some((at, c)),
                (Some(mark), _) if c == mark => quote = None,
                (None | Some('"'), '\\') => {
                    match characters.next_if(|(_, next)| quote.is_none() || "\"\\$`\n".contains(*next)) {
                        Some((_, '\n')) => {}
                        Some((_, escaped)) => word.push(escaped),
                        None => word.push(c),
                    }
                }
                _ => word.push(c),
            }
        }
        if let Some((at, _)) = quote {
            return Err(OpenQuote(at));
        }
        let range = start..characters.peek().map_or(text.len(), |(at, _)| *at);
        if &text[range.clone()] != "\\\n" {
            words.push(Word { text: word, range });
        }
    }
    Ok(words)
}

/// `text` in double quotes, so that [`split`] reads it back. A `$` is left to the shell.
pub fn double_quote(text: &str) -> String {
    let mut quoted = String::from('"');
    let mut characters = text.chars().peekable();
    while let Some(c) = characters.next() {
        if c == '"' || c == '\\' && characters.peek().is_none_or(|next| "\"\\$`\n".contains(*next)) {
            quoted.push('\\');
        }
        quoted.push(c);
    }
    quoted + "\""
}

/// `text` as one word: bare where that is safe.
pub fn quote(text: &str) -> String {
    if text.chars().all(|c| c.is_alphanumeric() || "-_./:=,@%+".contains(c)) {
        text.to_owned()
    } else {
        double_quote(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(text: &str) -> Vec<String> {
        split(text).unwrap().into_iter().map(|word| word.text).collect()
    }

    #[test]
    fn removes_one_level_of_quoting() {
        assert_eq!(texts(r#"--a="x \"y\" \[z\]" 'b\ c' d\ e """#), [r#"--a=x "y" \[z\]"#, r"b\ c", "d e", ""]);
        assert_eq!(split("a 'b"), Err(OpenQuote(2)));
    }

    #[test]
    fn quoting_reads_back() {
        for text in [r"\[a\]|b c", r#"{"k": "\\"}"#, "end\\", "plain"] {
            assert_eq!(texts(&quote(text)), [text]);
        }
    }
}

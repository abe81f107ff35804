//! The parts of a pattern as it is written: its alternatives, and the text that each starts with.

/// The top-level alternatives of a pattern, as written.
pub fn alternatives(pattern: &str) -> Vec<&str> {
    let (mut parts, mut start, mut depth, mut in_class) = (Vec::new(), 0, 0usize, false);
    let mut bytes = pattern.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            b'[' | b']' => in_class = byte == b'[',
            _ if in_class => {}
            b'(' => depth += 1,
            b')' => depth = depth.saturating_sub(1),
            b'|' if depth == 0 => {
                parts.push(&pattern[start..at]);
                start = at + 1;
            }
            _ => {}
        }
    }
    parts.push(&pattern[start..]);
    parts
}

/// The plain text with which one way through a pattern starts. A lone `.` is kept as it is.
pub struct Start {
    pub text: String,
    /// Whether `^` comes before it.
    pub is_anchored: bool,
    /// Whether `$` comes after it.
    pub is_whole: bool,
}

/// The start of each way through a pattern, following its groups, up to a few dozen ways.
pub fn starts_of(pattern: &str) -> Vec<Start> {
    const MOST_STEPS: usize = 128;
    let (mut pending, mut starts): (Vec<String>, _) =
        (alternatives(pattern).into_iter().map(Into::into).collect(), Vec::new());
    for _ in 0..MOST_STEPS {
        let Some(way) = pending.pop() else { break };
        let (mut text, mut rest) = (String::new(), way.trim_start_matches('^'));
        loop {
            let escaped = rest.strip_prefix('\\').filter(|it| it.starts_with(|c: char| c.is_ascii_punctuation()));
            let Some(c) = escaped.unwrap_or(rest).chars().next() else { break };
            let after = &escaped.unwrap_or(rest)[c.len_utf8()..];
            if escaped.is_none() && r"\[()^$*+?{".contains(c)
                || after.starts_with(['*', '?', '{'])
                || c == '.' && after.starts_with('+')
            {
                break;
            }
            text.push(c);
            rest = after;
        }
        match group_at(rest) {
            Some((inside, after)) => {
                let before = &way[..way.len() - rest.len()];
                pending.extend(alternatives(inside).into_iter().map(|choice| format!("{before}{choice}{after}")));
            }
            None => starts.push(Start { text, is_anchored: way.starts_with('^'), is_whole: rest == "$" }),
        }
    }
    starts.reverse();
    starts
}

/// What a plain group at the start of a text holds, and what follows it, unless that repeats it.
fn group_at(text: &str) -> Option<(&str, &str)> {
    let inside = text.strip_prefix("(?:").or(text.strip_prefix('(')).filter(|it| !it.starts_with('?'))?;
    let mut depth = 0;
    let end = inside.find(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth < 0
    })?;
    let (inside, after) = (&inside[..end], &inside[end + 1..]);
    (!after.starts_with(['*', '?', '+', '{']) && !inside.ends_with('\\')).then_some((inside, after))
}

//! Damage from pasting and merging, which a parser's own message would not name.

/// What to do about a syntax error at `offset`, if such damage may have caused it.
pub fn advice(text: &str, offset: usize) -> Option<&'static str> {
    let (before, after) = text.split_at_checked(offset)?;
    let near = || before.rsplit('\n').take(2).chain(after.lines().take(1));
    if text.starts_with("<<<<<<< ") || text.contains("\n<<<<<<< ") {
        Some("resolve the merge conflict, from `<<<<<<<` to `>>>>>>>`")
    } else if near().any(|line| line.starts_with("```")) {
        Some("remove the Markdown fences that were pasted along")
    } else if near().any(|line| line.contains(['“', '”', '‘', '’', '\u{a0}'])) {
        Some("replace the typographic quotes or no-break spaces here with plain ones")
    } else {
        None
    }
}

/// A text with each merge conflict resolved to its first side, and to its second.
pub fn sides_of_conflict(text: &str) -> [String; 2] {
    let (mut sides, mut wants) = ([String::new(), String::new()], [true, true]);
    for line in text.split_inclusive('\n') {
        match line.get(..7) {
            Some("<<<<<<<") => wants = [true, false],
            Some("|||||||") => wants = [false, false],
            Some("=======") => wants = [false, true],
            Some(">>>>>>>") => wants = [true, true],
            _ => sides.iter_mut().zip(wants).filter(|(_, wants)| *wants).for_each(|(side, _)| side.push_str(line)),
        }
    }
    sides
}

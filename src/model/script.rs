//! Where the script of `bash [OPTIONS] -c SCRIPT` stands among a command's words. The linter reads jobs by
//! this, and the generator edits them by it.

use crate::base::scan;

const SHELLS: [&str; 6] = ["bash", "sh", "ash", "dash", "ksh", "zsh"];

/// The position of the script, in a command that starts with its shell.
pub fn position<'w>(words: impl Iterator<Item = &'w str>) -> Option<usize> {
    let (mut words, mut takes_script) = (words.enumerate(), false);
    words.next().filter(|(_, program)| SHELLS.contains(&scan::last_part(program, b'/')))?;
    loop {
        let (at, word) = words.next()?;
        match word.strip_prefix('-').filter(|_| !word.contains(char::is_whitespace)) {
            None => return takes_script.then_some(at),
            Some("-") if !takes_script => return None,
            Some(long) if long.starts_with('-') => {}
            Some(letters) => {
                takes_script |= letters.contains('c');
                // `-o` takes the name of an option.
                if letters.contains('o') {
                    words.next();
                }
            }
        }
    }
}

/// The script, whatever wrappers come before its shell.
pub fn find<'w>(words: &[&'w str]) -> Option<&'w str> {
    (0..words.len()).find_map(|shell| Some(words[shell + position(words[shell..].iter().copied())?]))
}

/// Whether a script reads the words that follow it, as `$1` or `$@`. If not, they reach no program.
pub fn reads_operands(script: &str) -> bool {
    let is_positional = |rest: &str| rest.trim_start_matches('{').starts_with(|c: char| "0123456789@*#".contains(c));
    script.split('$').skip(1).any(is_positional)
}

//! Searches for the short texts that config is made of. `str::split` and `memchr` take longer to start on those than
//! these take to finish, and `check` asks millions of times.

const EACH_BYTE: u64 = u64::MAX / 255;
/// After this many words of eight bytes, `memchr` is the quicker.
const SHORT: usize = 4;

/// Where the first of `marks` stands. Eight bytes are tested at once.
#[inline(always)]
pub fn find<const N: usize>(text: &[u8], marks: [u8; N]) -> Option<usize> {
    let (words, rest) = text.as_chunks::<8>();
    for (at, word) in words.iter().enumerate() {
        if at == SHORT && N <= 3 {
            return find_far(&text[8 * at..], &marks).map(|found| 8 * at + found);
        }
        // This sets the top bit of the first byte that is a mark, and perhaps of later ones.
        let hits = marks.iter().fold(0, |hits, mark| {
            let difference = u64::from_le_bytes(*word) ^ (u64::from(*mark) * EACH_BYTE);
            hits | difference.wrapping_sub(EACH_BYTE) & !difference & EACH_BYTE << 7
        });
        if hits != 0 {
            return Some(8 * at + hits.trailing_zeros() as usize / 8);
        }
    }
    rest.iter().position(|byte| marks.iter().any(|mark| mark == byte)).map(|at| 8 * words.len() + at)
}

fn find_far(text: &[u8], marks: &[u8]) -> Option<usize> {
    match *marks {
        [a] => memchr::memchr(a, text),
        [a, b] => memchr::memchr2(a, b, text),
        _ => memchr::memchr3(marks[0], marks[1], marks[2], text),
    }
}

/// `str::contains`, which is slow to start on a long `part`.
#[inline]
pub fn contains(text: &str, part: &str) -> bool {
    let (text, Some(&first)) = (text.as_bytes(), part.as_bytes().first()) else { return true };
    places(&text[..(text.len() + 1).saturating_sub(part.len())], first).any(|at| {
        text[at + part.len() - 1] == part.as_bytes()[part.len() - 1] && text[at..].starts_with(part.as_bytes())
    })
}

/// `a == b`, without a call for the lengths that most words have.
#[inline(always)]
pub fn is_same(a: &str, b: &str) -> bool {
    fn ends_agree<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        a.first_chunk::<N>() == b.first_chunk::<N>() && a.last_chunk::<N>() == b.last_chunk::<N>()
    }
    let (a, b) = (a.as_bytes(), b.as_bytes());
    match a.len() {
        length if length != b.len() => false,
        0 => true,
        4..8 => ends_agree::<4>(a, b),
        8..=16 => ends_agree::<8>(a, b),
        17..=32 => ends_agree::<16>(a, b),
        _ => a == b,
    }
}

/// Every place of a mark.
#[inline(always)]
pub fn places(text: &[u8], mark: u8) -> impl Iterator<Item = usize> + Clone {
    let mut start = 0;
    std::iter::from_fn(
        #[inline(always)]
        move || {
            start += find(&text[start..], [mark])? + 1;
            Some(start - 1)
        },
    )
}

/// How many spaces a text starts with.
#[inline(always)]
pub fn spaces(text: &[u8]) -> usize {
    let (words, rest) = text.as_chunks::<8>();
    for (at, word) in words.iter().enumerate() {
        let others = u64::from_le_bytes(*word) ^ (u64::from(b' ') * EACH_BYTE);
        if others != 0 {
            return 8 * at + others.trailing_zeros() as usize / 8;
        }
    }
    8 * words.len() + rest.iter().take_while(|byte| **byte == b' ').count()
}

/// Whether any two neighbours pass a test. It has no early exit, so that the compiler can test many at once.
#[inline(always)]
pub fn has_pair(text: &[u8], test: impl Fn(u8, u8) -> bool) -> bool {
    text.iter().zip(text.get(1..).unwrap_or_default()).fold(false, |found, (a, b)| found | test(*a, *b))
}

/// How many do. Sums of one byte are the quickest.
#[inline(always)]
pub fn count_pairs(text: &[u8], test: impl Fn(u8, u8) -> bool) -> usize {
    let count =
        |(a, b): (&[u8], &[u8])| a.iter().zip(b).fold(0u8, |count, (a, b)| count.wrapping_add(test(*a, *b).into()));
    text.chunks(224).zip(text.get(1..).unwrap_or_default().chunks(224)).map(count).map(usize::from).sum()
}

/// `str::split_once`, for an ASCII mark.
#[inline(always)]
pub fn cut(text: &str, mark: u8) -> Option<(&str, &str)> {
    find(text.as_bytes(), [mark]).map(|at| (&text[..at], &text[at + 1..]))
}

/// What follows the last of an ASCII mark, or else the whole text.
#[inline]
pub fn last_part(text: &str, mark: u8) -> &str {
    &text[text.bytes().rposition(|byte| byte == mark).map_or(0, |at| at + 1)..]
}

/// `str::split`, for an ASCII mark.
#[inline]
pub fn split(text: &str, mark: u8) -> impl Iterator<Item = &str> + Clone {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let whole = rest.take()?;
        let Some((first, after)) = cut(whole, mark) else { return Some(whole) };
        rest = Some(after);
        Some(first)
    })
}

/// The runs of ASCII letters and digits. Between two other characters stands an empty one.
#[inline]
pub fn words(text: &str) -> impl Iterator<Item = &str> + Clone {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let whole = rest?;
        let (word, after) = whole.split_at(whole.bytes().take_while(u8::is_ascii_alphanumeric).count());
        let mut after = after.chars();
        rest = after.next().map(|_| after.as_str());
        Some(word)
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn each_agrees_with_the_standard_library(text in "( {0,9}[a0/.\u{1}é:]){0,12} {0,9}") {
            let bytes = text.as_bytes();
            prop_assert_eq!(find(bytes, [b'/', b':']), text.find(['/', ':']));
            prop_assert!(places(bytes, b'/').eq(text.match_indices('/').map(|(at, _)| at)));
            prop_assert_eq!(spaces(bytes), text.len() - text.trim_start_matches(' ').len());
            prop_assert_eq!(has_pair(bytes, |a, b| [a, b] == *b"/."), text.contains("/."));
            prop_assert_eq!(count_pairs(bytes.repeat(9).as_slice(), |a, b| [a, b] == *b" a"), text.repeat(9).matches(" a").count());
            prop_assert_eq!(is_same(&text, &text.replacen('a', "b", 1)), !text.contains('a'));
            prop_assert_eq!(contains(&text, "a/"), text.contains("a/"));
            prop_assert_eq!(Some(last_part(&text, b'/')), text.rsplit('/').next());
            prop_assert!(split(&text, b'/').eq(text.split('/')));
            prop_assert!(words(&text).eq(text.split(|c: char| !c.is_ascii_alphanumeric())));
        }
    }
}

//! Most changes to a job file only give it other images. That moves no job, so the file need not be parsed.

/// A container's image, and those of Prow's own containers in its main config.
const KEYS: [&str; 5] = ["image: ", "clonerefs: ", "initupload: ", "entrypoint: ", "sidecar: "];

/// Whether two texts differ in nothing but the images that some lines name.
pub fn differ_only_in_images(a: &str, b: &str) -> bool {
    let (mut a, mut b) = (a, b);
    while a != b {
        // Both are cut at the start of the first line that differs.
        let same = shared_length(a.as_bytes(), b.as_bytes());
        let start = a.as_bytes()[..same].iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1);
        let [ours, theirs] = [a, b].map(|text| text[start..].split_once('\n').unwrap_or((&text[start..], "")));
        if around_image(ours.0).is_none_or(|rest| Some(rest) != around_image(theirs.0)) {
            return false;
        }
        (a, b) = (ours.1, theirs.1);
    }
    true
}

/// How many bytes both begin with. Blocks compare much faster than single bytes.
fn shared_length(a: &[u8], b: &[u8]) -> usize {
    let blocks = 64 * a.chunks_exact(64).zip(b.chunks_exact(64)).take_while(|(a, b)| a == b).count();
    blocks + a[blocks..].iter().zip(&b[blocks..]).take_while(|(a, b)| a == b).count()
}

/// What a line has before and after the image that it names.
fn around_image(line: &str) -> Option<(&str, &str)> {
    let entry = line.trim_start_matches([' ', '-']);
    let value = KEYS.iter().find_map(|key| entry.strip_prefix(key))?.trim_start_matches(['"', '\'']);
    let rest = value.trim_start_matches(|it: char| it.is_ascii_alphanumeric() || "._-/:@".contains(it));
    (rest.len() < value.len()).then(|| (&line[..line.len() - value.len()], rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_image_itself_may_differ() {
        assert!(differ_only_in_images("- name: a\n  - image: x:1\n", "- name: a\n  - image: x:22\n"));
        assert!(differ_only_in_images("image: 'x:1' # why\n", "image: 'x:2' # why\n"));
        assert!(differ_only_in_images("  sidecar: \"x:1\"\n", "  sidecar: \"x:2\"\n"));
        for (a, b) in [
            ("- name: image-a\n", "- name: image-b\n"),
            ("image: x\n", "image: x\noptional: true\n"),
            ("  image: x\n", "- image: x\n"),
            ("image: &board one\n", "image: &board two\n"),
            ("image: x}]}, optional: true}\n", "image: x}]}, optional: false}\n"),
        ] {
            assert!(!differ_only_in_images(a, b), "{a}");
        }
    }
}

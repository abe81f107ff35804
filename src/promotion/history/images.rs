//! Most changes to a job file only give it other images. That moves no job, so the file need not be parsed.

/// Whether two texts differ in nothing but the image that some `image:` lines name.
pub fn differ_only_in_images(a: &str, b: &str) -> bool {
    let mut others = b.lines();
    let is_like = |a, b| a == b || around_image(a).is_some_and(|rest| Some(rest) == around_image(b));
    a.lines().all(|line| others.next().is_some_and(|other| is_like(line, other))) && others.next().is_none()
}

/// What a line has before and after the image that it names.
fn around_image(line: &str) -> Option<(&str, &str)> {
    let value = line.trim_start_matches([' ', '-']).strip_prefix("image: ")?.trim_start_matches(['"', '\'']);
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

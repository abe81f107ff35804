//! The parts of a container image's reference.

use crate::base::scan;

/// `REPOSITORY[:TAG][@DIGEST]`. A part that is not written is empty.
#[derive(Clone, Copy)]
pub struct Image<'t> {
    /// With its registry, if it names one.
    pub repository: &'t str,
    pub tag: &'t str,
    pub digest: &'t str,
}

impl<'t> Image<'t> {
    pub fn parse(reference: &'t str) -> Self {
        let (named, digest) = scan::cut(reference, b'@').unwrap_or((reference, ""));
        // A colon before a slash belongs to the registry's port.
        let colon = memchr::memrchr2(b':', b'/', named.as_bytes()).filter(|at| named.as_bytes()[*at] == b':');
        let (repository, tag) = colon.map_or((named, ""), |at| (&named[..at], &named[at + 1..]));
        Self { repository, tag, digest }
    }

    /// Whether a container runtime can parse the reference.
    pub fn is_well_formed(reference: &'t str) -> bool {
        let Self { repository, tag, digest } = Self::parse(reference);
        let holds_only = |text: &str, [a, b, c]: [u8; 3]| {
            text.bytes()
                .fold(true, |all, byte| all & (byte.is_ascii_alphanumeric() | (byte == a) | (byte == b) | (byte == c)))
        };
        let (host, path) =
            scan::cut(repository, b'/').filter(|(host, _)| host.contains(['.', ':'])).unwrap_or(("", repository));
        let is_part = |part: &str| {
            let is_edge = |c: char| c.is_ascii_alphanumeric();
            holds_only(part, *b"._-")
                && part.starts_with(is_edge)
                && part.ends_with(is_edge)
                && !part.bytes().any(|byte| byte.is_ascii_uppercase())
        };
        let is_digest = || {
            digest.split_once(':').is_some_and(|(kind, sum)| {
                sum.bytes().all(|it| it.is_ascii_alphanumeric()) && (kind != "sha256" || sum.len() == 64)
            })
        };
        holds_only(host, *b".:-")
            && scan::split(path, b'/').all(is_part)
            && holds_only(tag, *b"._-")
            && !tag.starts_with(['.', '-'])
            && !reference.ends_with(':')
            && (!reference.contains('@') || is_digest())
    }

    /// The repository, cut at its last slash: `gcr.io/k8s-staging-test-infra` and `krte`.
    pub fn owner_and_name(self) -> (&'t str, &'t str) {
        self.repository.rsplit_once(['/']).unwrap_or(("", self.repository))
    }

    /// The `v20260810` of a tag such as `v20260810-7619858115-master`.
    pub fn date(self) -> Option<&'t str> {
        scan::split(self.tag, b'-').next().filter(|date| date.len() == 9 && date.starts_with("v20"))
    }

    /// The `7619858115` of such a tag.
    pub fn commit(self) -> Option<&'t str> {
        scan::split(self.tag, b'-').nth(1).filter(|it| it.len() >= 7 && it.bytes().all(|byte| byte.is_ascii_hexdigit()))
    }

    /// What follows the tag's last dash: `master` or `1.30`.
    pub fn variant(self) -> Option<&'t str> {
        self.tag.rsplit_once(['-']).map(|(_, variant)| variant)
    }
}

#[cfg(test)]
mod tests {
    use super::Image;

    #[test]
    fn a_reference_has_a_path_in_lower_case_and_one_tag() {
        assert!(["golang", "localhost:5000/a_b/c-d:V1.2", "Example.com/app:v1"].into_iter().all(Image::is_well_formed));
        let broken = ["golang:1:13", "https://a.io/b", "a.io//b", "a.io/B:v1", "a:", "a: v1", "a@sha256:0a", "a@v1"];
        assert_eq!(broken.into_iter().find(|it| Image::is_well_formed(it)), None);
    }

    #[test]
    fn a_port_is_no_tag_and_a_digest_is_no_part_of_one() {
        let parts = |reference| {
            let image = Image::parse(reference);
            [image.repository, image.tag, image.digest]
        };
        assert_eq!(parts("localhost:5000/app"), ["localhost:5000/app", "", ""]);
        assert_eq!(parts("gcr.io/a/b:v1-1.30@sha256:0a"), ["gcr.io/a/b", "v1-1.30", "sha256:0a"]);
    }
}

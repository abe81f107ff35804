//! Why an edit was not made.

use crate::base::source::{Encoding, Location};

#[derive(Clone, Debug)]
pub struct Declined {
    pub at: Location,
    /// The obstacle and what to do about it, without a path.
    pub reason: String,
}

impl Declined {
    pub(super) fn new(at: impl Into<Location>, reason: impl Into<String>) -> Self {
        Self { at: at.into(), reason: reason.into() }
    }

    /// The edit was tried, and did not read back as it should.
    pub fn unproven(at: impl Into<Location>) -> Self {
        Self::new(at, "the way this is written allows no edit that changes nothing else; make the change by hand")
    }

    /// Only UTF-8 is written back as it was stored.
    pub fn unless_writable(at: Location) -> Result<(), Self> {
        match at.file.encoding {
            Encoding::Utf8 | Encoding::Utf8WithBom => Ok(()),
            _ => Err(Self::new(at, "the file is not plain UTF-8; save it as that, or make the change by hand")),
        }
    }
}

impl std::fmt::Display for Declined {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let name = self.at.path().file_name().unwrap_or_default().display();
        write!(f, "cannot edit line {} of `{name}`: {}", self.at.line(), self.reason)
    }
}

impl std::error::Error for Declined {}

//! The stages of the two ladders.

/// One of the two ladders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Track {
    Periodic,
    Presubmit,
}

impl Track {
    /// From the bottom.
    pub fn stages(self) -> &'static [Stage] {
        if self == Self::Periodic { &Stage::ALL[..3] } else { &Stage::ALL[3..] }
    }
}

/// Stages of one ladder are ordered from lowest to highest.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    serde::Serialize,
    serde::Deserialize,
    strum::Display,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Stage {
    Unlisted,
    Informing,
    Blocking,
    Manual,
    Silent,
    Optional,
    Required,
}

impl Stage {
    pub const ALL: [Self; 7] =
        [Self::Unlisted, Self::Informing, Self::Blocking, Self::Manual, Self::Silent, Self::Optional, Self::Required];

    pub fn track(self) -> Track {
        if self <= Self::Blocking { Track::Periodic } else { Track::Presubmit }
    }

    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|stage| stage.name() == name)
    }

    /// The bottom of this stage's ladder.
    pub fn first(self) -> Self {
        self.track().stages()[0]
    }

    /// Whether this is above `from`; or, for a new job, above the stages at which one may start.
    pub fn is_up_from(self, from: Option<Self>) -> bool {
        from.map_or(!matches!(self, Self::Unlisted | Self::Manual | Self::Silent), |from| self > from)
    }

    /// Whether a release or a merge depends on a job at this stage.
    pub fn is_tracked(self) -> bool {
        matches!(self, Self::Informing | Self::Blocking | Self::Required)
    }

    /// Whether a job must show a good record of runs to move up to this stage.
    pub fn needs_record(self) -> bool {
        matches!(self, Self::Blocking | Self::Optional | Self::Required)
    }

    /// Whether a job at `stage` stands here or higher, on this ladder.
    pub fn is_reached_by(self, stage: Option<Self>) -> bool {
        stage.is_some_and(|stage| stage.track() == self.track() && stage >= self)
    }

    pub fn next(self) -> Option<Self> {
        self.track().stages().iter().copied().find(|stage| *stage > self)
    }

    pub fn previous(self) -> Option<Self> {
        self.track().stages().iter().copied().rfind(|stage| *stage < self)
    }
}

//! The days whose runs count.

use anyhow::Result;
use jiff::civil::Date;
use jiff::{SignedDuration, Timestamp};

const LENGTH: SignedDuration = SignedDuration::from_hours(7 * 24);
/// How far back a rare job's runs, or a red job's last pass, are looked for. Kubernetes' bucket keeps no more.
const MEMORY: SignedDuration = SignedDuration::from_hours(90 * 24);

/// Runs count if they start from `start` on and before `end`.
#[derive(Clone, Copy)]
pub struct Window {
    pub start: Timestamp,
    pub end: Timestamp,
}

impl Window {
    /// The week before a day starts, or before now.
    pub fn before(day: Option<Date>) -> Result<Self> {
        let midnight = |day: Date| jiff::tz::Offset::UTC.to_timestamp(day.at(0, 0, 0, 0));
        let end = day.map_or_else(|| Ok(Timestamp::now()), midnight)?;
        Ok(Self { start: end.checked_sub(LENGTH)?, end })
    }

    /// The time before this that is still remembered.
    pub fn earlier(self) -> Self {
        Self { start: self.end.checked_sub(MEMORY).unwrap_or(self.start), end: self.start }
    }

    pub fn length(self) -> SignedDuration {
        self.end.duration_since(self.start)
    }
}

//! A run that is known only by its id and its place.

use anyhow::Result;
use jiff::Timestamp;

use super::store::{Object, Store};
use crate::base::limits::HTTP_REPLY_BYTES;

/// A snowflake id holds the milliseconds since this instant, above 22 other bits.
pub const SNOWFLAKE_EPOCH: i64 = 1_288_834_974_657;
/// Smaller ids come from a counter.
const FIRST_SNOWFLAKE: u64 = 10_u64.pow(18);

#[derive(Clone)]
pub struct Build {
    pub id: u64,
    pub storage: Storage,
}

#[derive(Clone)]
pub enum Storage {
    Directory(Object),
    /// A presubmit's link object, with its target if the listing gave that.
    Link(Object, Option<String>),
}

impl Build {
    /// `None` for a link that leads to no place in a bucket.
    pub fn directory(&self, store: &dyn Store) -> Result<Option<Object>> {
        Ok(match &self.storage {
            Storage::Directory(directory) => Some(directory.clone()),
            Storage::Link(_, Some(target)) => Object::parse(target),
            Storage::Link(link, None) => {
                store.read(link, HTTP_REPLY_BYTES)?.and_then(|target| Object::parse(&String::from_utf8_lossy(&target)))
            }
        })
    }

    /// When a snowflake id was issued.
    pub fn issued(&self) -> Option<Timestamp> {
        let milliseconds = (self.id >= FIRST_SNOWFLAKE).then_some((self.id >> 22) as i64 + SNOWFLAKE_EPOCH)?;
        Timestamp::from_millisecond(milliseconds).ok()
    }
}

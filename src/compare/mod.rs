//! Whether two jobs are the same, which became which, what differs, and how two changes combine.
//!
//! Everything here rests on one canonical form, so `diff`, `render`'s guard, `import`'s proof and the layout
//! keeper cannot disagree.

mod canonical;
mod content;
pub mod edits;
pub mod effective;
pub mod fields;
mod merge;
mod old_new;
pub mod pairing;
mod read;

pub use canonical::{Position, commas, item_names, order_counts};
pub use content::{Content, Difference, Hints, Item, Part, pair_by};
pub use edits::Edit;
pub use fields::{Field, Origin};
pub use merge::{Merged, Versions};
pub use old_new::OldNew;
pub use read::{as_written, decode, decode_job, is_written_alike, job_defaults, keeps_every_value, without_defaults};

//! Since when each job has been at its stage, from the merge dates of git's first-parent line.

mod images;
mod manifests;
mod since;
mod tabs;
mod trail;
mod walk;

pub use manifests::{entry_merged, last_sound};
pub use since::{Gap, Past, Since};
pub use walk::walk;

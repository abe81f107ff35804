//! Since when each job has been at its stage, and what changed it, from the merges on git's first-parent line.

mod images;
mod manifests;
mod removal;
mod since;
mod suspects;
mod tabs;
mod trail;
mod walk;

pub use manifests::{entry_merged, last_sound};
pub use removal::removed_on;
pub use since::{Gap, Past, Since};
pub use suspects::{Breakage, Suspect, suspects};
pub use walk::walk;

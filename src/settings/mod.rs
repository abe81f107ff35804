//! The settings that a tree is checked with, and which manifest's count. Kubernetes' conventions are in `kubernetes.toml`.

mod conventions;
mod effective;
mod ladder;
mod layout;
mod online;
mod pattern;
mod policy;
mod precedence;
mod release;
mod stage;

pub use conventions::{Conventions, KUBERNETES};
pub use effective::{EffectiveSettings, Level, Profile};
pub use ladder::{Freeze, Ladder, NEVER, utc_date};
pub use layout::Layout;
pub use online::Online;
pub use policy::Policy;
pub use precedence::{DeclaredSettings, Settings};
pub use release::{Releases, Version};
pub use stage::{Stage, Track};

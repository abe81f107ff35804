//! The settings that a tree is checked with, and which manifest's count. Kubernetes is one preset, in `kubernetes.toml`.

mod effective;
mod ladder;
mod layout;
mod online;
mod pattern;
mod policy;
mod precedence;
mod preset;
mod release;
mod stage;

pub use effective::{EffectiveSettings, Level, Profile};
pub use ladder::{Freeze, Ladder, NEVER, utc_date};
pub use layout::Layout;
pub use online::Online;
pub use policy::Policy;
pub use precedence::{DeclaredSettings, Settings};
pub use preset::{KUBERNETES, Preset};
pub use release::{Releases, Version};
pub use stage::{Stage, Track};

//! The rules, one directory for each family; the stage that decides what is reported; and its formats.

mod census;
pub mod check;
mod context;
pub mod format;
mod intent;
mod manifest;
pub mod page;
mod policy;
mod prelude;
mod promotion;
mod prow;
mod registry;
mod reporting;
mod rule;
mod testgrid;

pub use context::{Context, Input};
pub use intent::files::MISSING_FILE;
pub use manifest::cell::false_retirements;
pub use promotion::criteria::MISSING_OWNER;
pub use registry::{rule, rules};
pub use reporting::{Audit, Background, Changed, Verdict, offer_fixes};
pub use rule::{AppliesTo, Check, Family, Fixing, Report, Rule, Waiving};

//! What test-infra's own presubmits refuse, beyond what Prow and TestGrid do.
//!
//! Where a rule of another family reports the cause, the rule here keeps quiet.

mod checkconfig;
mod clusters;
mod dashboards;
mod files;
mod identity;
mod image_pushing;
mod merge_blocking;
mod pod;
mod refs;
mod release;
mod resources;
mod test_groups;
mod yaml_style;

use super::{Context, Rule};

pub const RULES: &[&[Rule]] = &[
    checkconfig::RULES,
    identity::RULES,
    clusters::RULES,
    image_pushing::RULES,
    pod::RULES,
    resources::RULES,
    refs::RULES,
    release::RULES,
    merge_blocking::RULES,
    dashboards::RULES,
    test_groups::RULES,
    files::RULES,
    yaml_style::RULES,
];

/// Enough to mend. A file of nothing but faults must not exhaust memory.
const MOST_IN_A_FILE: usize = 100;

/// Whether the checkout holds test-infra's own tests, which demand things that a smaller tree has no
/// reason to have.
fn has_upstream_tests(context: &Context) -> bool {
    let root = context.tree.files.layout.root.as_ref();
    root.is_some_and(|root| context.tree.source.is_directory(&root.join("config/tests")))
}

fn starts_with_any(text: &str, prefixes: &[String]) -> bool {
    prefixes.iter().any(|prefix| text.starts_with(prefix))
}

//! What several of these rules ask.

use crate::base::source::SourceFile;
use crate::lint::Context;

/// Caps one rule's findings in a file, so that a file full of faults cannot exhaust memory. The cap grows with the
/// file, so that `--fix` needs no more rounds for a longer one.
pub fn most_in(file: &SourceFile) -> usize {
    (file.text.len() / 64).clamp(100, 20_000)
}

/// Whether the checkout holds test-infra's own tests, which demand things that a smaller tree has no
/// reason to have.
pub fn has_upstream_tests(context: &Context) -> bool {
    let root = context.tree.files.layout.root.as_ref();
    root.is_some_and(|root| context.tree.source.is_directory(&root.join("config/tests")))
}

pub fn starts_with_any(text: &str, prefixes: &[String]) -> bool {
    prefixes.iter().any(|prefix| text.starts_with(prefix))
}

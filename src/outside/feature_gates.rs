//! The feature gates that a branch of Kubernetes knows.

use std::collections::BTreeSet;

use anyhow::Result;

use super::files::Files;

/// Kubernetes' generated lists, where it keeps them now and where it did before.
const LISTS: [&str; 3] = [
    "test/compatibility_lifecycle/reference/versioned_feature_list.yaml",
    "test/featuregates_linter/test_data/versioned_feature_list.yaml",
    "test/featuregates_linter/test_data/unversioned_feature_list.yaml",
];
/// The lists name a gate by its Go constant, which may differ from its name, and leave out the client's.
const SOURCES: [&str; 2] = ["pkg/features/kube_features.go", "staging/src/k8s.io/client-go/features/known_features.go"];

/// Empty for a branch that has no list.
pub fn known(files: &Files) -> Result<BTreeSet<String>> {
    let mut gates = BTreeSet::new();
    for list in LISTS.into_iter().filter(|path| files.has(path)) {
        let text = (files.reader)(list)?;
        gates.extend(text.lines().filter_map(|line| Some(line.strip_prefix("- name: ")?.trim().to_owned())));
    }
    let has_list = !gates.is_empty();
    for source in SOURCES.into_iter().filter(|path| has_list && files.has(path)) {
        let text = (files.reader)(source)?;
        let declared = text.lines().filter_map(|line| line.split_once("Feature = \"")?.1.split('"').next());
        gates.extend(declared.map(str::to_owned));
    }
    Ok(gates)
}

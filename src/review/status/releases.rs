//! Whether each manifest's release axis has kept up with the releases that the tree has forked.

use std::collections::BTreeSet;

use crate::promotion::Standing;
use crate::settings::{Conventions, Version};
use crate::syntax::yaml::Value;
use crate::tree::View;

/// A warning for each way in which an axis lags.
pub fn lags(view: &View) -> Vec<String> {
    let conventions = view.tree.conventions();
    let manifests = view.snapshot.manifests.iter().map(|rendered| &rendered.manifest);
    let axes = manifests.flat_map(|it| it.get("axis").entries().iter().map(move |(name, values)| (it, name, values)));
    let axes: Vec<_> = axes.filter(|(_, name, values)| is_release_axis(name, values, conventions)).collect();
    let forked = if axes.is_empty() { BTreeSet::new() } else { forked(view) };
    let versions = |releases: Vec<&Version>| {
        let versions: Vec<String> = releases.into_iter().map(|release| release.to_string()).collect();
        (!versions.is_empty()).then(|| versions.join(", "))
    };
    let mut warnings = Vec::new();
    for (manifest, name, values) in axes {
        let axis = format!("the axis `{name}` of `{}`", view.snapshot.state.here().shown(&manifest.file.path));
        let known =
            || values.entries().iter().filter_map(|(key, table)| Some((release_of(key, table, conventions)?, table)));
        let newest = known().map(|(release, _)| release).max();
        let live: BTreeSet<Version> =
            known().filter(|(_, table)| table.get("retired").is_null()).map(|it| it.0).collect();
        let ahead = versions(forked.iter().filter(|release| Some(**release) > newest).collect());
        warnings.extend(ahead.map(|it| format!("{axis} lacks {it}, which the tree has forked; add a value for it")));
        let behind = versions(live.iter().filter(|release| Some(*release) < forked.first()).collect());
        warnings
            .extend(behind.map(|it| format!("{axis} still has {it}, which the tree has dropped; retire that value")));
    }
    warnings
}

/// An axis of versions alone, such as one of skews, need not follow the cuts.
fn is_release_axis(name: &str, values: &Value, conventions: &Conventions) -> bool {
    let values = || values.entries().iter();
    name == "release"
        || values().any(|(_, table)| table.get("released").is_true())
        || values().any(|(key, _)| &**key == conventions.trunk())
            && values().any(|(key, table)| release_of(key, table, conventions).is_some())
}

/// By a key such as `1-37` or `v1.37`, or else by the branch that the value names.
fn release_of(key: &str, table: &Value, conventions: &Conventions) -> Option<Version> {
    let naming = &conventions.release;
    let version = key.trim_start_matches(|c: char| !c.is_ascii_digit()).replace(['-', '_'], ".");
    let mut release = naming.parse(&version);
    table.walk("", &mut |_, value| release = release.or_else(|| naming.of_branch(value.text())));
    release
}

/// The releases for which jobs that no manifest generates are forked, or are tracked.
fn forked(view: &View) -> BTreeSet<Version> {
    let mut releases = BTreeSet::new();
    for job in view.jobs().iter().filter(|job| view.generator(job.id).is_none()) {
        let is_fork = |release: &Version| !releases.contains(release) && view.master_of(job).is_some();
        let tracked = Standing::by_kind(view, job, &view.snapshot.settings).for_release().map(|(release, _)| release);
        releases.extend(tracked.or_else(|| job.release().filter(is_fork)));
    }
    releases
}

//! Whether each manifest's release axis has kept up with the releases that the tree has forked.

use std::collections::BTreeSet;

use crate::model::fork;
use crate::promotion::Standing;
use crate::promotion::lineage::{master_of, release_of};
use crate::settings::KUBERNETES;
use crate::syntax::yaml::Value;
use crate::tree::View;

/// A warning for each way in which an axis lags.
pub fn lags(view: &View) -> Vec<String> {
    let manifests = view.snapshot.manifests.iter().map(|rendered| &rendered.manifest);
    let axes = manifests.flat_map(|it| it.get("axis").entries().iter().map(move |(name, values)| (it, name, values)));
    let axes: Vec<_> = axes.filter(|(_, name, values)| is_release_axis(name, values)).collect();
    let forked = if axes.is_empty() { BTreeSet::new() } else { forked(view) };
    let versions = |minors: Vec<&u32>| {
        let versions: Vec<String> = minors.into_iter().map(|minor| KUBERNETES.release.version(*minor)).collect();
        (!versions.is_empty()).then(|| versions.join(", "))
    };
    let mut warnings = Vec::new();
    for (manifest, name, values) in axes {
        let axis = format!("the axis `{name}` of `{}`", view.snapshot.state.here().shown(&manifest.file.path));
        let known = || values.entries().iter().filter_map(|(key, table)| Some((minor_of(key, table)?, table)));
        let newest = known().map(|(minor, _)| minor).max();
        let live: BTreeSet<u32> = known().filter(|(_, table)| table.get("retired").is_null()).map(|it| it.0).collect();
        let ahead = versions(forked.iter().filter(|minor| Some(**minor) > newest).collect());
        warnings.extend(ahead.map(|it| format!("{axis} lacks {it}, which the tree has forked; add a value for it")));
        let behind = versions(live.iter().filter(|minor| Some(*minor) < forked.first()).collect());
        warnings
            .extend(behind.map(|it| format!("{axis} still has {it}, which the tree has dropped; retire that value")));
    }
    warnings
}

/// An axis of versions alone, such as one of skews, need not follow the cuts.
fn is_release_axis(name: &str, values: &Value) -> bool {
    let values = || values.entries().iter();
    name == "release"
        || values().any(|(_, table)| table.get("released").is_true())
        || values().any(|(key, _)| **key == KUBERNETES.ladder.branch)
            && values().any(|(key, table)| minor_of(key, table).is_some())
}

/// By a key such as `1-37` or `v1.37`, or else by the branch that the value names.
fn minor_of(key: &str, table: &Value) -> Option<u32> {
    let naming = &KUBERNETES.release;
    let version = key.trim_start_matches(|c: char| !c.is_ascii_digit()).replace(['-', '_'], ".");
    let mut minor = naming.minor_of(&format!("{}{version}", naming.branch_prefix));
    table.walk("", &mut |_, value| minor = minor.or_else(|| naming.minor_of_pattern(value.text())));
    minor
}

/// The releases for which jobs that no manifest generates are forked, or are tracked.
fn forked(view: &View) -> BTreeSet<u32> {
    let (mut releases, masters) = (BTreeSet::new(), fork::marked(view.jobs()));
    for job in view.jobs().iter().filter(|job| view.generator(job.id).is_none()) {
        let is_fork = |minor: &u32| !releases.contains(minor) && master_of(job, masters.iter().copied()).is_some();
        let tracked = Standing::by_kind(view, job, &view.snapshot.settings).for_release().map(|(minor, _)| minor);
        releases.extend(tracked.or_else(|| release_of(job).filter(is_fork)));
    }
    releases
}

//! Keeps each ledger append-only.

use super::moves::{UNVERIFIED, soak};
use crate::base::source::Location;
use crate::generate::manifest::{Entry, Manifest};
use crate::generate::render::header;
use crate::lint::Waiving;
use crate::lint::prelude::*;
use crate::promotion::history::{self, Gap};
use crate::tree::{Comparison, View};

pub const RULES: &[Rule] = &[REWRITTEN_LEDGER];

const REWRITTEN_LEDGER: Rule = Rule {
    name: RuleName("promotion/rewritten-ledger"),
    summary: "a merged ledger entry is changed, deleted or reordered",
    why: "The ledger is append-only. Undo a move with `jobgen demote`, and keep a renamed job's entries through `formerly`.",
    needs: &[Input::History],
    bad: concat!(
        soak!("unlisted" on "2026-01-01"),
        "\n# merged on 2026-01-01, then changed to\n# in jobs.toml\nimported = true"
    ),
    good: concat!(
        soak!("unlisted" on "2026-01-01"),
        "\n# merged on 2026-01-01, then changed to\n# in jobs.toml\n# A comment."
    ),
    check: Check::Tree(check),
    waiving: Waiving::WithLink,
    ..Rule::WAIVABLE
};

const HELP: &str =
    "restore the merged entries as they were; the ledger only grows, with `jobgen promote` and `jobgen demote`";

fn check(context: &Context, report: &mut Report) {
    let Some(change) = context.change else { return };
    removed_manifests(change, report);
    for manifest in change.new.snapshot.manifests.iter().map(|rendered| &rendered.manifest) {
        if let Err(gap) = compare_with_merged(change, manifest, report) {
            let message = format!("cannot compare the ledger with the merged one: {}", gap.reason());
            report.add(Location::of_line(&manifest.file, 1), message, gap.remedy()).rule = UNVERIFIED.name;
        }
    }
}

fn compare_with_merged(change: &Comparison, manifest: &Manifest, report: &mut Report) -> Result<(), Gap> {
    let (source, path) = (change.old.tree.source, &manifest.file.path);
    if let Some(earlier) = change.earlier_manifest(manifest) {
        compare(earlier, manifest, report);
    } else if let Some(commit) = change.old.snapshot.state.commit.as_ref().filter(|_| source.is_file(path)) {
        source.read(path).map_err(|_| Gap::MissingObject)?;
        // Mending a manifest that was merged broken is no licence to rewrite its ledger.
        if let Some(earlier) = history::last_sound(commit, path)? {
            compare(&earlier, manifest, report);
        }
    }
    Ok(())
}

/// A manifest may go along with its jobs, but not leave them behind without their ledger.
fn removed_manifests(change: &Comparison, report: &mut Report) {
    let View { snapshot, tree, .. } = change.new;
    for old in change
        .old
        .snapshot
        .manifests
        .iter()
        .map(|rendered| &rendered.manifest)
        .filter(|old| !old.ledger.entries.is_empty())
    {
        let is_there = tree.source.is_file(&old.file.path)
            || snapshot.manifests.iter().any(|rendered| rendered.manifest.name == old.name);
        if let Some(left) =
            tree.files.jobs.iter().find(|file| !is_there && header::owner(&file.file.text) == Some(&old.name))
        {
            let message =
                format!("the manifest `{}` is deleted with its ledger, and this file of its jobs remains", old.name);
            report.add(
                Location::of_line(&left.file, 1),
                message,
                "restore the manifest; or remove this file, or its header to keep it by hand",
            );
        }
    }
}

/// New entries may stand between old ones, so that a ledger can be grouped by job.
fn compare(earlier: &Manifest, manifest: &Manifest, report: &mut Report) {
    let (merged, entries) = (&earlier.ledger.entries, &manifest.ledger.entries);
    let mut is_new = vec![true; entries.len()];
    let mut kept = Vec::new();
    let mut lost = Vec::new();
    for old in merged {
        match (0..entries.len()).find(|&at| is_new[at] && entries[at].is_same(old)) {
            Some(at) => {
                is_new[at] = false;
                kept.push(at);
            }
            None => lost.push(old),
        }
    }
    for old in lost {
        let is_edit = |new: &Entry| {
            [new.job == old.job, new.to == old.to, new.date == old.date].iter().filter(|same| **same).count() >= 2
        };
        let edited = (0..entries.len()).find(|&at| is_new[at] && is_edit(&entries[at]));
        edited.inspect(|&at| is_new[at] = false);
        let (at, fate) = match edited {
            Some(at) => (entries[at].job_at.clone(), "changed"),
            None => (Location::of_line(&manifest.file, 1), "deleted"),
        };
        report.add(at, format!("the merged entry {} is {fate}", described(old)), HELP).about(old.job.as_str());
    }
    if let Some(entry) = kept.windows(2).find(|pair| pair[1] < pair[0]).map(|pair| &entries[pair[1]]) {
        let message = format!("the merged entry {} is out of its order", described(entry));
        report.add(entry.job_at.clone(), message, HELP).about(entry.job.as_str());
    }
    for (at, entry) in entries.iter().enumerate().filter(|(at, _)| is_new[*at]) {
        if kept.iter().any(|&later| later > at && entries[later].job == entry.job) {
            let message = format!("the new entry {} stands before a merged one of the same job", described(entry));
            report.add(entry.job_at.clone(), message, HELP).about(entry.job.as_str());
        }
    }
}

fn described(entry: &Entry) -> String {
    format!("\"{} on {}\"", entry.stage_name(), entry.date)
}

//! `--format json`. Keys may be added, but never renamed or removed.

use rayon::prelude::*;
use serde_json::{Value as Json, json};

use super::outline::headline;
use crate::base::finding::Finding;
use crate::base::source::Here;
use crate::base::words::printable_json;
use crate::generate::manifest::Waiver;
use crate::review::diff::model::{Cut, Diff, Field, JobChange, Like, Matrix, Origin, Part, Sibling};

pub fn write(diff: &Diff) -> String {
    let load = diff.load();
    let rounded = |amount: f64| (amount * 1000.0).round() / 1000.0 + 0.0;
    let mut report = json!({
        "summary": {
            "headline": headline(diff),
            "complete": diff.unreadable.is_empty(),
            "rendered": diff.is_rendered,
            "runs_per_day_change": rounded(load.runs),
            "cpus_per_day_change": rounded(load.cpus),
            "notes": diff.notes,
        },
        "boards": diff.boards,
        "cuts": diff.cuts.iter().map(|it| cut(it, &diff.here)).collect::<Json>(),
        "unreadable": diff.unreadable,
        "uncompared": diff.uncompared,
        "waivers": diff.waivers.iter().map(|it| waiver(it, &diff.here)).collect::<Json>(),
        "settings": diff.settings.iter().map(field).collect::<Json>(),
        "coverage": diff.matrices.iter().filter(|it| it.changes_coverage()).map(coverage).collect::<Json>(),
        "unblocked_tests": diff.losses.unblocked,
        "lost_cells": diff.losses.cells,
        "testgrid": diff.testgrid.iter().map(|change| field(&change.field)).collect::<Json>(),
        "prow": diff.prow.iter().map(field).collect::<Json>(),
    });
    report["jobs"] = Json::Array(diff.jobs.par_iter().map(job).collect());
    printable_json(&report)
}

fn job(job: &JobChange) -> Json {
    json!({
        "name": job.name,
        "kind": job.kind,
        "change": job.change,
        "previous_name": job.previous_name,
        "stage": job.stage,
        "fields": job.fields.iter().map(field).collect::<Json>(),
        "like": job.like.as_ref().map(like),
        "tests": job.tests,
        "rotation": job.rotation,
        "repo": Some(&job.repo).filter(|repo| !repo.is_empty()),
        "branches": job.branches,
        "file": job.file,
        "gates": job.gates,
        "previous_stage": job.stay,
        "link": job.link,
        "dashboards": job.boards,
        "alerts": job.alerts,
        "warnings": job.warnings,
        "release": job.release,
        "approvers": job.approvers,
        "cut": job.part.as_ref().map(part),
        "left_behind": job.left_behind.iter().map(sibling).collect::<Json>(),
    })
}

fn like(like: &Like) -> Json {
    json!({"name": like.name, "fields": like.fields.iter().map(field).collect::<Json>(), "unswapped": like.unswapped})
}

fn cut(cut: &Cut, here: &Here) -> Json {
    let finding = |it: &Finding| json!({"rule": it.rule, "job": it.job_name(), "message": it.message, "file": here.shown(it.at.path()), "line": it.at.line()});
    json!({"release": cut.release, "missing": cut.missing, "findings": cut.findings.iter().map(finding).collect::<Json>()})
}

fn part(part: &Part) -> Json {
    match part {
        Part::Forked { master, fields } => {
            json!({"part": "forked", "master": master, "fields": fields.iter().map(field).collect::<Json>()})
        }
        Part::Rotated => json!({"part": "rotated"}),
        Part::Dropped => json!({"part": "dropped"}),
    }
}

fn sibling(it: &Sibling) -> Json {
    json!({"name": it.name, "kind": it.kind, "release": it.release, "fields": it.fields})
}

fn field(field: &Field) -> Json {
    let via = match &field.origin {
        Origin::Own => Json::Null,
        Origin::Preset(labels) => json!({"kind": "preset", "name": &**labels}),
        Origin::Defaults => json!({"kind": "defaults", "name": null}),
        Origin::NodeFile(file) => json!({"kind": "node-config", "name": &**file}),
        Origin::File(file) => json!({"kind": "file", "name": &**file}),
        Origin::Merging(place) => json!({"kind": "merges", "name": &**place}),
        Origin::Tab => json!({"kind": "tab", "name": null}),
    };
    json!({"path": field.path, "from": field.value.old, "to": field.value.new, "edits": field.edits, "via": via})
}

fn waiver(waiver: &Waiver, here: &Here) -> Json {
    json!({
        "rule": waiver.rule,
        "job": waiver.job,
        "reason": waiver.reason,
        "link": waiver.link,
        "file": here.shown(waiver.at.path()),
        "line": waiver.at.line(),
    })
}

fn coverage(matrix: &Matrix) -> Json {
    let cells = matrix.shifts().map(|(cell, place)| {
        let axes: Json = cell.values.iter().map(|(axis, value)| (&**axis, &**value)).collect();
        json!({"family": &*cell.family, "axes": axes, "kind": place.kind, "job": place.jobs()})
    });
    let goals = matrix.goals.iter().filter(|goal| goal.shifts());
    let goals = goals.map(|goal| json!({"goal": goal.text, "from": goal.progress.old, "to": goal.progress.new}));
    json!({"manifest": matrix.name, "cells": cells.collect::<Json>(), "goals": goals.collect::<Json>()})
}

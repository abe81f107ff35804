//! Whether a job still runs as it did, so that its record still applies.

use crate::compare::{OldNew, decode_job, fields, without_defaults};
use crate::model::prow::{Job, schema};

/// What decides how a run goes, as opposed to when it starts and who hears of it.
const FIELDS: [&str; 8] =
    ["spec", "labels", "extra_refs", "cluster", "decorate", "decoration_config", "path_alias", "agent"];

/// A new image tag is no change, and nor is the job's own name where a value holds it.
pub fn changed_fields(old: &Job, new: &Job) -> Vec<&'static str> {
    // One name may hold the other.
    let (longer, shorter) = if old.name.len() > new.name.len() { (old.name, new.name) } else { (new.name, old.name) };
    let shape = schema::shape(new.kind.name());
    let values = OldNew { old, new }.map(|job| {
        let mut value = without_defaults(job.kind, decode_job(job));
        value.for_each_scalar(&mut |scalar| {
            if scalar.text().contains(longer) {
                *scalar = scalar.text().replace(longer, shorter).into();
            }
        });
        value
    });
    let differences = |field| fields::between(field, shape.under(field), values.as_ref().map(|job| job.get(field)));
    FIELDS.into_iter().filter(|field| differences(field).iter().any(|it| it.new_tag().is_none())).collect()
}

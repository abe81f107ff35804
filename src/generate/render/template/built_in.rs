//! The templates that jobgen ships.

use crate::base::source::Location;

pub const FILES: [(&str, &str); 8] = [
    ("periodic.hbs", include_str!("../../../../templates/periodic.hbs")),
    ("presubmit.hbs", include_str!("../../../../templates/presubmit.hbs")),
    ("testgrid.hbs", include_str!("../../../../templates/testgrid.hbs")),
    ("machines/crio-ignition.hbs", include_str!("../../../../templates/machines/crio-ignition.hbs")),
    ("machines/crio-images.hbs", include_str!("../../../../templates/machines/crio-images.hbs")),
    ("partials/common.hbs", include_str!("../../../../templates/partials/common.hbs")),
    ("partials/node-e2e.hbs", include_str!("../../../../templates/partials/node-e2e.hbs")),
    ("partials/refs.hbs", include_str!("../../../../templates/partials/refs.hbs")),
];

/// Whether a place is in a template as jobgen ships it.
pub fn holds(at: &Location) -> bool {
    FILES.iter().any(|(_, text)| text.lines().eq(at.file.text.lines()))
}

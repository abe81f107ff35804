//! What `status` knows. Every format is written from this.

use jiff::civil::Date;

use super::boards::Group;
use super::job::JobStatus;
use crate::generate::render::grid::Grid;

pub struct Overview {
    /// What the search for the config has to say.
    pub(super) whereabouts: Vec<String>,
    pub today: Date,
    /// Whether runs were asked for.
    pub has_evidence: bool,
    /// Whether particular jobs or boards were asked for.
    pub is_narrowed: bool,
    /// The failing and the stale, and then the rest in the order of their files.
    pub jobs: Vec<JobStatus>,
    pub groups: Vec<Group>,
    pub grids: Vec<Grid>,
    pub goals: Vec<Coverage>,
    pub warnings: Vec<String>,
    /// Those of the warnings that say what the report lacks.
    pub unreadable: Vec<String>,
}

#[derive(serde::Serialize)]
pub struct Coverage {
    pub goal: String,
    pub met: bool,
    pub count: usize,
    pub at_least: usize,
}

impl Overview {
    pub fn members<'o>(&'o self, group: &'o Group) -> impl Iterator<Item = &'o JobStatus> + Clone {
        group.members.iter().map(|&at| &self.jobs[at])
    }
}

//! When a presubmit or postsubmit starts, and what its result counts for.

use super::Fields;

/// Each field as it is written, or its absence.
#[derive(Clone, Copy)]
pub struct Triggers<F> {
    pub always_run: F,
    pub run_if_changed: F,
    pub skip_if_only_changed: F,
    pub optional: F,
    pub skip_report: F,
    pub run_before_merge: F,
}

/// The fields' names, for code that writes a job: `Triggers::NAMES.optional`.
impl Triggers<&'static str> {
    pub const NAMES: Self = Self {
        always_run: "always_run",
        run_if_changed: "run_if_changed",
        skip_if_only_changed: "skip_if_only_changed",
        optional: "optional",
        skip_report: "skip_report",
        run_before_merge: "run_before_merge",
    };
    pub const FIELDS: [&'static str; 6] = Self::NAMES.all();
}

impl<F: Copy> Triggers<F> {
    pub const fn all(self) -> [F; 6] {
        let Self { always_run, run_if_changed, skip_if_only_changed, optional, skip_report, run_before_merge } = self;
        [always_run, run_if_changed, skip_if_only_changed, optional, skip_report, run_before_merge]
    }

    pub const fn path_filters(self) -> [F; 2] {
        [self.run_if_changed, self.skip_if_only_changed]
    }
}

impl<F: Fields> Triggers<F> {
    pub fn of(job: F) -> Self {
        let names = Triggers::NAMES;
        Self {
            always_run: job.field(names.always_run),
            run_if_changed: job.field(names.run_if_changed),
            skip_if_only_changed: job.field(names.skip_if_only_changed),
            optional: job.field(names.optional),
            skip_report: job.field(names.skip_report),
            run_before_merge: job.field(names.run_before_merge),
        }
    }

    /// Those of the three ways to start unasked that are in use.
    pub fn conditions(self) -> impl Iterator<Item = F> {
        let always = Some(self.always_run).filter(|always| always.is_true());
        always.into_iter().chain(self.path_filters().into_iter().filter(|filter| filter.is_filled()))
    }

    /// Whether a presubmit starts without being asked.
    pub fn starts_by_itself(self) -> bool {
        self.conditions().next().is_some()
    }

    /// Whether it starts only for changes to some paths.
    pub fn is_by_path(self) -> bool {
        self.run_if_changed.is_filled() && !self.always_run.is_true()
    }

    /// Whether a presubmit must pass before a pull request can merge.
    pub fn is_merge_blocking(self) -> bool {
        self.starts_by_itself() && !self.optional.is_true() && !self.skip_report.is_true()
    }
}

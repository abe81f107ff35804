//! A job's real runs of the last week, weighed against the release criteria.

mod build;
mod criteria;
mod directory;
mod gcs;
mod health;
mod http;
mod junit;
mod latest;
mod report;
mod request;
mod run;
mod search;
mod store;
mod subject;
mod target;
mod week;
mod window;

pub use criteria::{FAILURE_STREAK, FREQUENCY, PASS_RATE, RUN_TIME};
pub use health::{Health, STREAK, State};
pub use report::{Report, Verdict};
pub use request::Request;
pub use run::{Outcome, Run};
pub use subject::Subject;

//! A manifest that is not rendered: the diff holds both what the files change and what rendering would.

use super::model::{Diff, Field};

impl Diff {
    /// Adds the diff between the two sides as they would be `rendered`. What the files change is never dropped,
    /// since that is what Prow reads.
    pub(super) fn add_rendered(&mut self, mut rendered: Self) {
        for mut job in std::mem::take(&mut self.jobs) {
            let twin = rendered.jobs.binary_search_by(|it| it.key().cmp(&job.key())).map(|at| &mut rendered.jobs[at]);
            match twin {
                Ok(twin) if twin.change == job.change && (twin.stage == job.stage || !job.stage.differs()) => {
                    job.fields.retain(|field| !twin.fields.iter().any(|other| is_same(field, other)));
                    twin.fields.append(&mut job.fields);
                    twin.gates |= job.gates;
                }
                _ => self.jobs.push(job),
            }
        }
        self.jobs.append(&mut rendered.jobs);
        self.losses.add(rendered.losses);
        self.jobs.sort_by(|a, b| a.key().cmp(&b.key()));
        rendered.testgrid.retain(|it| !self.testgrid.iter().any(|known| is_same(&it.field, &known.field)));
        self.testgrid.append(&mut rendered.testgrid);
        rendered.cuts.retain(|it| self.cuts.iter().all(|known| known.release != it.release));
        self.cuts.append(&mut rendered.cuts);
    }
}

fn is_same(a: &Field, b: &Field) -> bool {
    a.path == b.path && a.edits == b.edits
}

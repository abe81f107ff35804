//! `diff`, `render`'s guard, the proof of `import` and `--adopt`, and the layout keeper agree on which jobs differ.

use crate::support::{JOBS, Sandbox, for_any};

/// Each slot of the job has its meanings, and each meaning its spellings.
const SLOTS: [&[&[&str]]; 9] = [
    &[
        &["interval: 1h", "interval: 60m", "Interval: '3600s'"],
        &["interval: 2h"],
        &["cron: '0 * * * *'", "cron: '0 */1 * * *'"],
    ],
    &[
        &["", "cluster: default", "agent: kubernetes", "hidden: false", "max_concurrency: 0", "labels: {}"],
        &["cluster: b"],
    ],
    &[&["tags: [a, b]", "tags: [b, a]"], &["tags: [a]"]],
    &[
        &["extra_refs: [{org: o, repo: a, base_ref: m}, {org: o, repo: b, base_ref: m}]"],
        &["extra_refs: [{org: o, repo: b, base_ref: m}, {repo: a, org: o, base_ref: m, workdir: false}]"],
    ],
    &[
        &[
            "annotations: {testgrid-dashboards: 'a, b, c'}",
            "annotations: {testgrid-dashboards: 'a,c,b', testgrid-tab-name: ci-a}",
        ],
        &["annotations: {testgrid-dashboards: 'b, a, c'}"],
    ],
    &[
        &["resources: {limits: {cpu: 1}}", "resources: {limits: {cpu: '1'}}", "resources: {limits: {cpu: 1000m}}"],
        &["resources: {limits: {cpu: 2}}"],
    ],
    &[
        &["env: [{name: A, value: a}, {name: B, value: b}]", "env: [{name: B, value: b}, {value: a, name: A}]"],
        &["env: [{name: A, value: a}, {name: B, value: $(A)}]"],
        &["env: [{name: B, value: $(A)}, {name: A, value: a}]"],
    ],
    &[&["args: [x, z]", "args: ['x', \"z\"]"], &["args: [z, x]"]],
    &[&["", "securityContext: {}"], &["securityContext: {privileged: false}"]],
];
/// From this slot on they are the container's.
const OF_CONTAINER: usize = 5;

/// A meaning and a spelling for each slot.
type Choice = [(usize, usize); SLOTS.len()];

fn file(choice: &Choice) -> String {
    let mut text = "periodics:\n- name: ci-a\n  decorate: true\n".to_owned();
    for (index, (meanings, (meaning, spelling))) in SLOTS.iter().zip(choice).enumerate() {
        if index == OF_CONTAINER {
            text += "  spec:\n    containers:\n    - image: a:v1\n      command: [run]\n";
        }
        let spellings = meanings[meaning % meanings.len()];
        text += &format!(
            "{}{}\n",
            if index < OF_CONTAINER { "  " } else { "      " },
            spellings[spelling % spellings.len()]
        );
    }
    text
}

#[test]
fn all_agree_on_whether_two_jobs_differ() {
    let choice = || proptest::array::uniform((0..6usize, 0..6usize));
    for_any(
        32,
        (choice(), choice(), proptest::option::of(0..SLOTS.len())),
        |(old, other, changed): (Choice, Choice, _)| {
            // Every slot is spelt anew, and at most one takes another meaning.
            let new: Choice = std::array::from_fn(|at| (old[at].0 + usize::from(changed == Some(at)), other[at].1));
            let tree = Sandbox::new();
            tree.write("old/a.yaml", file(&old)).write("new/a.yaml", file(&new));
            let by_diff = tree.run(&["diff", "old", "new", "--exit-code"]).code == 1;

            tree.remove("old")
                .remove("new")
                .write(JOBS, file(&old))
                .run(&["import", "config/jobs", "--into", "."])
                .exits(0);
            tree.run(&["render", "--adopt"]).exits(0);
            let header = tree.read(JOBS).replace(&file(&old), "");
            let by_keeper = !tree.write(JOBS, header + &file(&new)).check(&[]).findings("manifest/stale").is_empty();
            tree.edit("jobs.toml", "layout = \"keep\"", "");
            let by_guard = tree.run(&["render"]).stderr.contains("would undo an edit");
            let by_proof =
                tree.write(JOBS, file(&new)).run(&["render", "--adopt"]).stderr.contains("cannot be adopted");
            assert_eq!(
                [by_diff, by_keeper, by_guard, by_proof],
                [changed.is_some(); 4],
                "{}{}",
                file(&old),
                file(&new)
            );
        },
    );
}

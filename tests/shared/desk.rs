//! The release team's questions, on histories that are made from the real tree.

use serde_json::{Value as Json, json};

use crate::support::Sandbox;
use crate::test_infra;

const BOARDS: &str = "config/testgrids/kubernetes/sig-release/config.yaml";
const BLOCKING: &str = "sig-release-master-blocking";

fn forks(minor: u32) -> String {
    format!("config/jobs/kubernetes/sig-release/release-branch-jobs/1.{minor}.yaml")
}

fn periodics(file: &mut Json) -> impl Iterator<Item = &mut Json> {
    file.get_mut("periodics").and_then(Json::as_array_mut).into_iter().flatten()
}

/// The real tree as it was before 1.37 was cut: without its forks, with the others a tier younger, and with 1.33's.
fn before_the_cut() -> Sandbox {
    let tree = test_infra();
    tree.write(&forks(33), tree.read(&forks(34)).replace("1.34", "1.33").replace("1-34", "1-33")).remove(&forks(37));
    for (minor, now, before) in [(36, "stable1", "beta"), (35, "stable2", "stable1"), (34, "stable3", "stable2")] {
        let mut file = tree.write(&forks(minor), tree.read(&forks(minor)).replace(now, before)).yaml(&forks(minor));
        for job in periodics(&mut file) {
            for (field, key, glue, earlier) in
                [("interval", "periodic-interval", " ", "1h"), ("cron", "cron", ", ", "0 * * * *")]
            {
                let key = format!("fork-per-release-{key}");
                if let (Some(now), Some(later)) = (job[field].as_str(), job["annotations"][&key].as_str()) {
                    job["annotations"][&key] = json!(format!("{now}{glue}{later}").trim_end_matches(glue));
                    job[field] = json!(earlier);
                }
            }
        }
        tree.write(&forks(minor), file.to_string());
    }
    tree.write(BOARDS, tree.read(BOARDS).replace("sig-release-1.37", "sig-release-1.33"));
    tree
}

fn diff_to_real(old: &Sandbox, more: &[&str]) -> String {
    let real = crate::shared("test-infra");
    let text = old.run(&[&["diff", ".", real.to_str().unwrap()], more].concat()).exits(0).stdout;
    println!("{text}{} lines", text.lines().count());
    text
}

#[test]
fn a_release_cut_takes_at_most_sixty_lines() {
    let text = diff_to_real(&before_the_cut(), &[]);
    assert!(text.starts_with("Review needed: release 1.37 is cut; its forks bring 1 finding; release 1.33 is dropped"));
    assert!(text.contains("1.37: 111 jobs forked") && text.contains("periodics: 13 blocking, 9 informing"));
    assert!(!text.contains("missing") && text.lines().count() <= 60);
}

/// Each blocking job runs what its fork for 1.35 does, which is two real cycles of drift, and the boards turn over.
#[test]
fn a_cycle_on_master_blocking_takes_at_most_250_lines() {
    let tree = before_the_cut();
    let older = test_infra().read(&forks(35)).replace("release-1.35", "master").replace("-1.35", "-master");
    let mut older: Json = serde_yaml::from_str(&older).unwrap();
    let stem =
        |job: &Json| job["name"].as_str().unwrap().replace("-1-35", "").replace("-stable2", "").replace("-master", "");
    let older: Vec<&mut Json> = periodics(&mut older).collect();
    let tag = regex::Regex::new(r":v20\d{6}-[0-9a-f]{7,10}").unwrap();
    let mut drifted = 0;
    for (path, text) in tree.snapshot().into_iter().filter(|(path, _)| path.starts_with("config/jobs")) {
        let text = tag.replace_all(&String::from_utf8_lossy(&text), ":v20260101-0123456789").into_owned();
        tree.write(&path, &text);
        if path.ends_with(".yaml") && text.contains(BLOCKING) {
            let mut file: serde_yaml::Value = serde_yaml::from_str(&text).unwrap();
            file.apply_merge().unwrap();
            let mut file = serde_json::to_value(file).unwrap();
            for job in periodics(&mut file) {
                if let Some(fork) = older.iter().find(|fork| stem(fork) == stem(job)) {
                    for key in ["spec", "labels", "decoration_config", "extra_refs"] {
                        job[key] = fork[key].clone();
                    }
                    drifted += 1;
                } else if let Some(boards) = job["annotations"]["testgrid-dashboards"].as_str() {
                    let swapped = boards.replace("master-blocking", "?").replace("master-informing", "master-blocking");
                    job["annotations"]["testgrid-dashboards"] = json!(swapped.replace('?', "master-informing"));
                }
            }
            tree.write(&path, file.to_string());
        }
    }
    let text = diff_to_real(&tree, &["--board", BLOCKING]);
    assert!(drifted >= 10 && text.contains("informing → blocking") && text.contains("blocking → informing"));
    assert!(text.split("\n\n").nth(1).unwrap().starts_with("Arrivals and departures") && text.lines().count() <= 250);
}

#[test]
fn status_sets_a_release_board_beside_masters() {
    let args = ["status", "--board", "sig-release-1.37-blocking", "--format", "json"];
    let status = test_infra().run(&args).exits(0).json();
    assert!(
        status["jobs"].as_array().unwrap().iter().all(|job| job["stage"] == "blocking" && job["release"] == "1.37")
    );
    let lacks = status["boards"][0]["master"]["lacks"].as_array().unwrap();
    assert!(
        lacks.contains(&json!("ci-kubernetes-node-e2e-containerd")) && !lacks.contains(&json!("ci-kubernetes-unit"))
    );
    assert_eq!(status["boards"][0]["master"]["extra"], json!([]));
}

//! `check --online`, against servers on loopback. Every tree here lists only those as its hosts.

use serde_json::{Value as Json, json};

use crate::outside::{assert_cases, at, cases, job, lacks, world, write_jobs};
use crate::support::{Run, Sandbox};
use crate::web::{self, Reply, Web};

/// The first host stands in for GitHub.
fn settings(hosts: &[&Web], more: &str) -> String {
    let (github, hosts) = (&hosts[0].host, hosts.iter().map(|web| &web.host).collect::<Vec<_>>());
    format!(
        "version = 1\nname = \"tree\"\nprofile = \"general\"\n[online]\nhosts = {hosts:?}\ngithub = \"http://{github}\"\n{more}\n"
    )
}

fn tree(hosts: &[&Web], more: &str, jobs: &[Json]) -> Sandbox {
    let tree = Sandbox::new();
    write_jobs(tree.write("jobs.toml", settings(hosts, more)), jobs);
    tree
}

fn pulling(image: String) -> Json {
    json!({"interval": "1h", "spec": {"containers": [{"image": image, "command": ["true"]}]}})
}

fn images(web: &Web, names: &[&str]) -> Vec<Json> {
    names.iter().map(|name| pulling(format!("{}/{name}", web.host))).collect()
}

fn cloning(address: String) -> Json {
    let mut job = job("hack/gone.sh", at("main"));
    job["extra_refs"][0]["clone_uri"] = address.into();
    job
}

#[test]
fn a_remote_gives_the_same_findings_as_a_checkout_without_its_contents() {
    let world = world();
    let noise: Vec<u8> = std::iter::repeat_with(|| fastrand::u8(..)).take(1 << 20).collect();
    world.write("example/app/large.bin", noise).git(&["-C", "example/app", "add", "large.bin"]);
    world.git(&["-C", "example/app", "commit", "--quiet", "--message=large"]);
    let host = Web::git(&world.root);
    let tree = tree(&[&host], "", &cases().into_iter().map(|(job, _)| job).collect::<Vec<_>>());

    assert_eq!(lacks(&tree.check(&[]).says("`--online`")), [""; 0]);
    assert!(host.requests().is_empty());
    assert_cases(&tree.check(&["--online"]).says("`example.com` is not in `online.hosts`"));
    assert!(host.bytes_sent() < 100_000, "{} bytes", host.bytes_sent());
}

#[test]
fn a_registry_is_asked_once_for_each_image() {
    let registry = Web::registry("team/runner:v1 base:latest");
    let mut jobs = images(&registry, &["team/runner:v1", "team/runner:v2", "team/runner:v2", "base", "private:v1"]);
    jobs[4]["spec"]["imagePullSecrets"] = json!([{"name": "key"}]);
    let found = lacks(&tree(&[&registry], "", &jobs).check(&["--online"]).exits(0).says("3 images"));
    let expected =
        |job| format!("{job}: its registry has no `{}/team/runner:v2`; correct the name or the tag", registry.host);
    assert_eq!(found, ["job-1", "job-2"].map(expected));
    assert_eq!(registry.requests().iter().filter(|it| it.method == "HEAD").count(), 3);
}

#[test]
fn with_a_base_only_what_changed_is_asked_for() {
    let registry = Web::registry("a:new");
    let tree = tree(&[&registry], "", &images(&registry, &["a:old", "b:gone", "c:old"]));
    tree.commit("2026-01-01");
    write_jobs(&tree, &images(&registry, &["a:new", "b:gone", "c:new"]));
    let found = lacks(&tree.check(&["--online", "--base", "HEAD"]));
    assert!(matches!(&found[..], [one] if one.starts_with("job-2")), "{found:#?}");
    assert!(registry.requests().iter().all(|it| it.target.ends_with("/new")), "{:#?}", registry.requests());
}

#[test]
fn nothing_is_asked_for_a_rule_that_is_off_or_a_path_that_is_not_reported() {
    let registry = Web::registry("");
    let tree = tree(&[&registry], "", &images(&registry, &["a:v1"]));
    tree.write("config/jobs/other/empty.yaml", "periodics: []\n").check(&["--online", "config/jobs/other"]).exits(0);
    tree.check(&["--online", "--profile", "prow"]).exits(0);
    tree.append("jobs.toml", "[lint]\n\"intent/missing-image\" = \"off\"\n").check(&["--online"]).exits(0);
    assert!(registry.requests().is_empty());
}

#[test]
fn a_change_cannot_add_a_host() {
    let (listed, other) = (Web::registry(""), Web::registry(""));
    let tree = tree(&[&listed], "", &images(&listed, &["a:v1"]));
    let base = tree.commit("2026-01-01");
    let mut jobs =
        [images(&other, &["a:v2"]), vec![cloning(format!("http://{}/example/app.git", other.host))]].concat();
    jobs[1]["spec"] = jobs[0]["spec"].clone();
    write_jobs(tree.write("jobs.toml", settings(&[&other], "")), &jobs);
    tree.write("config/jobs/team/jobs.toml", settings(&[&other], "").replace("tree", "team"));
    let refusal = format!("`{}` is not in `online.hosts`", other.host);
    tree.check(&["--online", "--base", "HEAD"]).says(&refusal);
    tree.check(&["--online", "--base", "HEAD", "--config", "config/jobs/team/jobs.toml"]).says(&refusal);
    let in_prow = |sha: &str| Run::of(tree.jobgen().args(["check", "--online"]).env("PULL_BASE_SHA", sha));
    in_prow(&base).says(&refusal);
    in_prow(&"0".repeat(40)).exits(2);
    assert!(other.requests().is_empty());
    tree.check(&["--online"]);
    assert!(!other.requests().is_empty());
}

#[test]
fn redirects_and_token_realms_are_followed_only_within_the_list() {
    let behind = Web::serve(|request| match request.target.split_once('?') {
        Some(("/token", "scope=repository%3Aa%3Apull&service=hub")) => {
            Reply(200, vec![], br#"{"token": "t"}"#.to_vec())
        }
        _ => web::manifest("a:v1", request),
    });
    let host = behind.host.clone();
    let front = Web::serve(move |request| match request.headers.get("authorization") {
        None if request.target.starts_with("/v2/a/") => {
            let challenge = format!(r#"Bearer realm="http://{host}/token",service="hub",scope="repository:a:pull""#);
            Reply(401, vec![format!("WWW-Authenticate: {challenge}")], vec![])
        }
        _ => Reply(307, vec![format!("Location: http://{host}{}", request.target)], vec![]),
    });
    let jobs =
        [images(&front, &["a:v1", "a:v2", "b:v1"]), vec![cloning(format!("http://{}/a/b.git", front.host))]].concat();

    let run = tree(&[&front], "", &jobs).check(&["--online"]).says("its token is elsewhere").says("it is redirected");
    assert_eq!(lacks(&run.says("could not ask about `example/app`")), [""; 0]);
    assert!(behind.requests().is_empty());

    assert_eq!(lacks(&tree(&[&front, &behind], "", &jobs).check(&["--online"])).len(), 2);
    assert!(behind.requests().iter().all(|it| !it.headers.contains_key("authorization")));
}

#[test]
fn no_credential_is_sent() {
    let locked = Web::serve(|_| Reply(401, vec!["WWW-Authenticate: Basic realm=\"a\"".to_owned()], vec![]));
    let host = &locked.host;
    let jobs =
        [images(&locked, &["a:v1"]), vec![job("true", at("main")), cloning(format!("http://me:word@{host}/a/b.git"))]];
    let tree = tree(&[&locked], "", &jobs.concat());
    let config = "[credential]\nhelper = \"!echo username=me; echo password=word; :\"\n[http]\nextraHeader = Authorization: word\n";
    tree.write(".gitconfig", config).write(".netrc", "machine 127.0.0.1 login me password word\n");
    let mut jobgen = tree.jobgen();
    jobgen.env("HOME", &tree.root).env("GIT_CONFIG_GLOBAL", tree.path(".gitconfig")).env("GIT_ASKPASS", "echo");
    jobgen
        .env("GIT_CONFIG_COUNT", "1")
        .env("GIT_CONFIG_KEY_0", "http.extraHeader")
        .env("GIT_CONFIG_VALUE_0", "Authorization: word");
    let run = Run::of(jobgen.args(["check", "--online", "--format", "json"])).says("it is private, or does not exist");
    assert_eq!(lacks(&run.says("its address holds credentials")), [""; 0]);
    assert_eq!(locked.requests().len(), 2);
    assert!(locked.requests().iter().all(|it| !it.headers.contains_key("authorization")));
}

#[test]
fn what_could_not_be_asked_is_a_note() {
    let replies = [(404, "does not answer as a registry"), (429, "answered HTTP 429"), (500, "answered HTTP 500")];
    for (status, note) in replies {
        let host = Web::serve(move |_| Reply(status, vec![], b"<html>".to_vec()));
        let jobs = [images(&host, &["a:v1"]), vec![job("hack/gone.sh", at("gone"))]].concat();
        let run = tree(&[&host], "", &jobs).check(&["--online"]).exits(0).says(note);
        assert_eq!(lacks(&run.says("could not ask about `example/app`: git says")), [""; 0]);
    }
}

#[test]
fn time_and_requests_are_bounded() {
    let registry = Web::registry("");
    let jobs = images(&registry, &["a:1", "a:2", "a:3", "a:4", "a:5"]);
    tree(&[&registry], "requests = 3", &jobs)
        .check(&["--online"])
        .exits(0)
        .says("the 3 requests of `online.requests` are spent");
    assert_eq!(registry.requests().len(), 3);

    let silent = Web::serve(|_| {
        std::thread::sleep(std::time::Duration::from_secs(15));
        Reply(500, vec![], vec![])
    });
    let jobs = [images(&silent, &["a:1"]), vec![job("true", at("main"))]].concat();
    let note =
        format!("could not ask about `{}/a:1`, `example/app`: the 1 s of `online.seconds` are over", silent.host);
    tree(&[&silent], "seconds = 1", &jobs).check(&["--online"]).exits(0).says(&note);
}

#[test]
fn a_partial_checkout_fetches_nothing() {
    let world = world();
    let host = Web::git(&world.root);
    let url = format!("http://{}/example/app.git", host.host);
    world.git(&["-c", "http.proxy=", "clone", "--quiet", "--filter=blob:none", "--bare", &url, "clone/.git"]);
    let (before, tree) = (host.requests().len(), tree(&[&host], "", &[job("make gone", at("release-1.9"))]));
    let run = tree.check(&["--checkout", &format!("example/app={}", world.path("clone").display())]);
    assert_eq!(lacks(&run.says("could not ask about `example/app`")), [""; 0]);
    assert_eq!(host.requests().len(), before);
}

#[test]
fn a_registry_in_trouble_is_tried_again_and_never_blamed_on_the_image() {
    let asked = std::sync::atomic::AtomicUsize::new(0);
    let registry = Web::serve(move |request| match request.target.split('/').nth(2).unwrap_or_default() {
        "busy" if asked.fetch_add(1, std::sync::atomic::Ordering::Relaxed) < 2 => {
            Reply(429, vec!["Retry-After: 0".into()], vec![])
        }
        "down" => Reply(503, vec![], vec![]),
        "expired" => Reply(404, vec![], br#"{"errors": [{"code": "TAG_EXPIRED"}]}"#.to_vec()),
        "guarded" => Reply(401, vec![r#"WWW-Authenticate: Bearer realm="/auth/token""#.into()], vec![]),
        "token" => Reply(400, vec![], vec![]),
        _ => web::manifest("", request),
    });
    let run = tree(&[&registry], "", &images(&registry, &["busy:v1", "down:v1", "expired:v1", "guarded:v1"]))
        .check(&["--online"]);
    let run = run.says("answered HTTP 503; try again later").says("gave no token (HTTP 400)");
    assert_eq!(Vec::from_iter(lacks(&run).iter().map(|it| &it[..5])), ["job-0", "job-2"]);
    assert!(!run.stdout.contains("private"));

    let limiting = Web::serve(|_| Reply(429, vec!["Retry-After: 3600".into()], vec![]));
    let names: Vec<String> = (0..30).map(|tag| format!("a:v{tag}")).collect();
    let jobs = images(&limiting, &Vec::from_iter(names.iter().map(String::as_str)));
    assert_eq!(lacks(&tree(&[&limiting], "", &jobs).check(&["--online"]).says("HTTP 429")), [""; 0]);
    assert!(limiting.requests().len() <= 8, "{} requests", limiting.requests().len());
}

//! The pages of `diff`, `status` and `coverage` in headless Chromium, found on `PATH` or in `$CHROMIUM`.
//! Run with `cargo test --test browser`.

#[path = "../support/runs.rs"]
mod runs;
#[path = "../support/suite.rs"]
mod suite;
#[path = "../support/mod.rs"]
mod support;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use runs::Runs;
use serde_json::{Value as Json, json};
use support::{Run, Sandbox, repository};

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                     --disable-component-update --disable-sync --dump-dom";
const IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.');

/// What a reader can do and see.
const READER: &str = r#"
const seen = (selector) => [...document.querySelectorAll(selector)].filter((it) => it.checkVisibility());
const texts = (selector) => seen(selector).map((it) => it.textContent.trim());
const type = (text) => {
  const box = document.querySelector("input");
  box.value = text;
  box.dispatchEvent(new Event("input"));
};
const isDark = (property) => getComputedStyle(document.body)[property].match(/\d+/)[0] < 128;
"#;

/// The page for a demotion, an image bump and a value that tries to be a script.
fn page() -> Sandbox {
    let tree = Sandbox::new();
    for part in ["jobs.toml", "templates", "golden"] {
        tree.copy(&repository().join(part), part);
    }
    tree.commit("2026-01-01");
    let entry =
        "job = 'ci-crio-cgroupv2-node-e2e-conformance'\nto = 'informing'\ndate = 2026-01-02\nlink = 'https://a.b/1'";
    tree.append("jobs.toml", &format!("[[promotion]]\n{entry}\n"));
    tree.edit("jobs.toml", "kubekins-e2e:v", "kubekins-e2e:next-v");
    tree.edit("jobs.toml", "parallelism = 1", "parallelism = '<script>window.ran=1</script>'");
    tree.run(&["render"]).exits(0);
    tree.write("page.html", tree.run(&["diff", "--base", "HEAD", "--format", "html"]).exits(0).stdout);
    tree
}

/// The status page with a job to demote, one to promote, and a goal that tries to be a script.
fn status_page() -> Sandbox {
    let tree = Sandbox::tree();
    tree.write("jobs.toml", Sandbox::shipped().read("jobs.toml").replace("root = ", "# "));
    tree.edit("jobs.toml", "At least two", "<script>window.ran=1</script>").render().commit("2026-01-01");
    let mut runs = Runs::healthy("ci-kubernetes-integration");
    runs.0.extend(Runs::healthy("ci-kubernetes-unit").0);
    (0..28).for_each(|run| drop(runs.periodic("ci-kubernetes-unit", 1 + 6 * run, json!({"passed": false}))));
    runs.store(&tree);
    let args = ["status", "--evidence", "--from", "runs", "--today", runs::TODAY, "--format", "html"];
    tree.write("page.html", tree.run(&args).exits(0).stdout);
    tree
}

/// Opens the page with `script` at its end, and returns what that returns.
fn evaluate(tree: Sandbox, script: &str, flags: &[&str]) -> Json {
    let report = format!("document.title = encodeURIComponent(JSON.stringify((() => {{ {READER}{script} }})()))");
    tree.append("page.html", &format!("<script>{report}</script>"));
    let profile = tempfile::tempdir().unwrap();
    let mut browser = tree.command(&std::env::var("CHROMIUM").unwrap_or_else(|_| "chromium".to_owned()));
    browser.args(FLAGS.split(' ')).args(flags).arg(format!("--user-data-dir={}", profile.path().display()));
    // Chromium's sandbox refuses to run as root.
    if Run::of(tree.command("id").arg("-u")).stdout.trim() == "0" {
        browser.arg("--no-sandbox");
    }
    browser.arg(format!("file://{}", utf8_percent_encode(tree.path("page.html").to_str().unwrap(), IN_PATHS)));
    let dom = Run::of(&mut browser).exits(0).stdout;
    let title = dom.split_once("<title>").and_then(|(_, rest)| rest.split_once("</title>")).expect("no page").0;
    serde_json::from_str(&percent_decode_str(title).decode_utf8_lossy()).expect("the script failed")
}

#[test]
fn the_page_shows_the_move_and_the_matrix_and_runs_no_config() {
    let script = r#"return {
        first: texts("h2")[0],
        changed: texts(".square.changed").map((it) => it.split(" ")[0]),
        colours: new Set(seen(".square").map((it) => getComputedStyle(it).backgroundColor)).size,
        asText: texts("ins").some((it) => it.includes("<script>")),
        ran: "ran" in window,
        external: document.querySelectorAll("[src], link").length,
        policy: document.querySelector("[http-equiv=Content-Security-Policy]").content.split(";")[0],
    }"#;
    let expected = json!({
        "first": "Release boards and required jobs 1", "changed": ["blocking", "informing"], "colours": 4,
        "asText": true, "ran": false, "external": 0, "policy": "default-src 'none'",
    });
    assert_eq!(evaluate(page(), script, &[]), expected);
}

#[test]
fn the_filter_narrows_the_page_and_finds_a_job_in_a_folded_list() {
    let script = r#"
        const all = seen(".item").length;
        type("PARALLELISM");
        const byFlag = texts(".item b");
        type("pull-kubernetes-node-crio");
        const byJob = [texts(".job"), seen("tr.item").length];
        type("no such thing");
        const none = [seen("section").length, texts("output")[0].startsWith("0 of")];
        type("");
        return [byFlag, byJob, none, seen(".item").length === all];"#;
    let expected =
        json!([["ci-crio-cgroupv1-node-e2e-conformance"], [["pull-kubernetes-node-crio-e2e"], 1], [0, true], true]);
    assert_eq!(evaluate(page(), script, &[]), expected);
}

#[test]
fn the_theme_follows_the_system_until_it_is_switched() {
    let script = r#"
        const theme = () => [isDark("backgroundColor"), isDark("color")];
        const first = theme();
        document.querySelector("button").click();
        return [first, theme()];"#;
    let (light, dark) = ([false, true], [true, false]);
    assert_eq!(evaluate(page(), script, &["--blink-settings=preferredColorScheme=1"]), json!([light, dark]));
    assert_eq!(evaluate(page(), script, &["--blink-settings=preferredColorScheme=0"]), json!([dark, light]));
}

#[test]
fn the_status_page_leads_with_what_to_do_and_shows_each_jobs_runs() {
    let script = r#"
        const row = seen("tr.item")[0];
        const bars = [...row.querySelectorAll("i")];
        const whole = {
            titles: texts("h2").filter((_, at, all) => at < 2 || at > all.length - 3).map((it) => it.split(" ")[0]),
            commands: texts("li code"),
            row: [...row.cells].map((it) => it.innerText.split("\n")[0].trim()),
            bars: [bars.length, new Set(bars.map((it) => getComputedStyle(it).backgroundColor)).size],
            spills: seen(".desk td").filter((it) => it.scrollWidth > it.clientWidth).length,
            ran: "ran" in window,
            external: document.querySelectorAll("[src], link").length,
        };
        type("demote");
        const byAdvice = texts(".item b");
        type("master-informing kubernetes");
        return {...whole, byAdvice, byBoard: texts("tr.item b")};"#;
    let expected = json!({
        "titles": ["Needs", "sig-release-master-blocking", "Matrix", "Goals"],
        "commands": ["jobgen demote ci-kubernetes-unit --link URL", "jobgen promote ci-kubernetes-integration --link URL"],
        "row": ["ci-kubernetes-unit TestGrid · runs · source", "blocking 165 days", "flaky", "", "66%", "30m", "demote"],
        "bars": [48, 2], "spills": 0, "ran": false, "external": 0,
        "byAdvice": ["ci-kubernetes-unit", "ci-kubernetes-unit"], "byBoard": ["ci-kubernetes-integration"],
    });
    assert_eq!(evaluate(status_page(), script, &["--window-size=1280,800"]), expected);
}

/// Headless Chromium has no window as narrow as a phone, but a frame can be. The script finds it as `page`.
fn in_frame(width: u32, script: &str) -> String {
    let frame = r#"
        const frame = document.createElement("iframe");
        frame.style = "width: WIDTHpx; height: 700px; border: 0";
        const source = "<!doctype html>" + document.documentElement.outerHTML.replace(/<script>document.title[^]*/, "");
        const page = document.body.appendChild(frame).contentDocument;
        page.write(source);
        page.close();
        const shown = (selector) => [...page.querySelectorAll(selector)].filter((it) => it.checkVisibility());"#;
    frame.replace("WIDTH", &width.to_string()) + script
}

#[test]
fn the_status_page_fits_a_phone() {
    let script = r#"
        const boxes = [page.documentElement, ...shown(".grid:has(.desk), .desk td")];
        return {rows: shown(".desk tr.item").length > 1, spills: boxes.filter((it) => it.scrollWidth > it.clientWidth).length};"#;
    assert_eq!(evaluate(status_page(), &in_frame(390, script), &[]), json!({"rows": true, "spills": 0}));
}

#[test]
fn the_heat_map_opens_down_to_jobs_and_tests_at_any_width() {
    let script = r#"
        const words = (selector) => shown(selector).map((it) => it.textContent);
        const before = words("details details b");
        page.addEventListener("click", (event) => event.target.closest("a") && event.preventDefault());
        shown(".heat a")[1].click();
        const jobs = words("details details b");
        shown("details details summary")[0].click();
        const tests = words(".tests li");
        shown("summary").find((it) => it.textContent.startsWith("ci-kind")).click();
        return {
            width: frame.contentWindow.innerWidth,
            squares: [shown(".square").length, shown(".hole").length],
            colours: new Set(shown(".square").map((it) => getComputedStyle(it).backgroundColor)).size,
            before, jobs, tests,
            asText: words(".tests li").some((it) => it.endsWith("'<" + "/script>'")),
            spills: [page.documentElement, ...shown(".heat, .square")].filter((it) => it.scrollWidth > it.clientWidth).length,
        };"#;
    for width in [360, 1200] {
        let tree = suite::tree();
        tree.write(
            "page.html",
            tree.run(&[&["coverage", "--format", "html"], &suite::BOTH[..]].concat()).exits(0).stdout,
        );
        let expected = json!({
            "width": width, "squares": [8, 7], "colours": 3, "before": [], "jobs": ["ci-node-b"],
            "tests": ["Kubelet boots [NodeConformance]", "Kubelet logs"], "asText": true, "spills": 0,
        });
        assert_eq!(evaluate(tree, &in_frame(width, script), &[]), expected);
    }
}

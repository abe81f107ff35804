//! `jobgen lsp` on awkward input. `tests/editor` drives its features through a real client.

use std::io::{BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use lsp_server::Message;
use serde_json::{Value as Json, json};

use crate::soak::{BOARDS, UNLISTED, periodic, presubmit};
use crate::support::Sandbox;
use crate::typing::Editor;

struct Client<'a>(&'a Sandbox, Child, BufReader<ChildStdout>);

impl<'a> Client<'a> {
    fn of(tree: &'a Sandbox) -> Self {
        let mut server = tree
            .jobgen()
            .arg("lsp")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let output = BufReader::new(server.stdout.take().unwrap());
        let mut client = Self(tree, server, output);
        client.send(r#"{"id":1,"method":"initialize","params":{"capabilities":{}}}"#);
        client.receive();
        client
    }

    fn raw(&mut self, bytes: &[u8]) {
        self.1.stdin.as_mut().unwrap().write_all(bytes).unwrap();
    }

    fn send(&mut self, body: &str) {
        self.raw(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes());
    }

    /// Errors without an id are passed over, since `lsp_server` cannot read them.
    fn receive(&mut self) -> Json {
        let next = std::iter::repeat_with(|| Message::read(&mut self.2)).find_map(Result::ok);
        json!(next.flatten().expect("the server has ended"))
    }

    fn document(&self, path: &str) -> Json {
        json!({"uri": format!("file://{}", self.0.path(path).display())})
    }

    /// The diagnostics of a file, or else what the server says first. `HALF` in its text is sent as half of a surrogate pair.
    fn open(&mut self, path: &str, text: &str) -> Json {
        let mut document = self.document(path);
        document["text"] = text.into();
        let message = json!({"method": "textDocument/didOpen", "params": {"textDocument": document}});
        self.send(&message.to_string().replace("HALF", r"\ud83d"));
        let told = self.receive()["params"].take();
        told.get("diagnostics").unwrap_or(&told).clone()
    }
}

impl Client<'_> {
    /// Asks about the place just inside the first `text` of an open file.
    fn ask(&mut self, method: &str, path: &str, text: &str, into: usize) -> Json {
        let (file, line) = (self.0.read(path), self.0.line_of(path, text) - 1);
        let character = file.lines().nth(line).unwrap().find(text).unwrap() + into;
        let params = json!({"textDocument": self.document(path), "position": {"line": line, "character": character}});
        self.send(&json!({"id": 9, "method": format!("textDocument/{method}"), "params": params}).to_string());
        std::iter::repeat_with(|| self.receive()).find(|it| it["id"] == 9).unwrap()["result"].take()
    }

    /// The lines that a request leads to.
    fn places(&mut self, method: &str, path: &str, text: &str, into: usize) -> Vec<String> {
        let place = |it: &Json| {
            let (path, line) = (&it["uri"].as_str().unwrap()["file://".len()..], &it["range"]["start"]["line"]);
            let path = percent_encoding::percent_decode_str(path).decode_utf8().unwrap();
            let text = std::fs::read_to_string(&*path).unwrap();
            text.lines().nth(line.as_u64().unwrap() as usize).unwrap().trim().to_owned()
        };
        self.ask(method, path, text, into).as_array().unwrap().iter().map(place).collect()
    }
}

impl Drop for Client<'_> {
    fn drop(&mut self) {
        self.1.stdin.take();
        self.1.wait().unwrap();
    }
}

const FILE: &str = "config/jobs/a.yaml";

fn start_of(diagnostics: &Json, rule: &str) -> Json {
    let found = diagnostics.as_array().unwrap().iter().find(|it| it["code"] == rule);
    found.unwrap_or_else(|| panic!("no {rule} in {diagnostics}"))["range"]["start"].clone()
}

#[test]
fn the_server_reads_on_after_any_malformed_message() {
    let tree = Sandbox::tree();
    let mut client = Client::of(&tree);
    ["{", "[]", "7", r#"{"method":7}"#, r#"{"method":"textDocument/didOpen"}"#].iter().for_each(|it| client.send(it));
    client.raw(b"Content-Length: 2\r\n\r\n\xff\xfenoise\r\n\r\nContent-Length: x\r\n\r\n{}");
    client.raw(b"Content-Length: 99999999999999\r\n\r\n{}");
    let found = client.open(FILE, "{a: \"HALF\", periodix: []}\n");
    assert!(found.as_array().unwrap().iter().any(|it| it["range"]["start"]["character"] == 9), "{found}");
    client.send(r#"{"id":2,"method":"shutdown"}"#);
    assert_eq!(client.receive()["id"], 2);
    client.send(r#"{"method":"exit"}"#);
    assert!(client.1.wait().unwrap().success());
}

#[test]
fn a_buffer_has_the_size_limit_of_a_file() {
    let tree = Sandbox::tree();
    for (path, mebibytes) in [("jobs.toml", 4), (FILE, 32)] {
        let told = Client::of(&tree).open(path, &"#".repeat((mebibytes << 20) + 1)).to_string();
        assert!(told.contains(&format!("limit of {mebibytes} MiB")), "{told}");
    }
}

#[test]
fn positions_count_a_byte_order_mark_and_a_lone_cr() {
    let tree = Sandbox::tree();
    for (text, line, character) in [("\u{feff}periodix: []\n", 0, 1), ("# a\r# b\n\r\nperiodix: []\n", 3, 0)] {
        let mut client = Client::of(&tree);
        let position = start_of(&client.open(FILE, text), "prow/unknown-field");
        assert_eq!(position, json!({"line": line, "character": character}));
        let params =
            json!({"textDocument": client.document(FILE), "position": {"line": line, "character": character + 3}});
        client.send(&json!({"id": 2, "method": "textDocument/completion", "params": params}).to_string());
        let range = &client.receive()["result"][0]["textEdit"]["range"];
        assert_eq!([&range["start"], &range["end"]], [&position, &params["position"]]);
    }
}

#[test]
fn the_editor_finds_every_layout_that_check_finds() {
    let job = "- name: pull-a\n  always_rnu: true\n  spec: {containers: [{image: a, command: [make]}]}\n";
    let central = format!("presubmits:\n  a/b:\n  {}", job.trim_end().replace('\n', "\n  "));
    for has_git in [false, true] {
        for (path, text) in [("prow/jobs/a.yaml", &central), (".prow.yaml", &format!("presubmits:\n{job}"))] {
            let tree = Sandbox::new();
            tree.write(path, text).write("chart/values.yaml", "a: [");
            has_git.then(|| tree.commit("2026-01-01"));
            let line = tree.check(&[]).findings("prow/unknown-field")[0]["line"].as_u64().unwrap();
            assert_eq!(start_of(&Client::of(&tree).open(path, text), "prow/unknown-field")["line"], line - 1);
            assert_eq!(Client::of(&tree).open("chart/values.yaml", "a: ["), json!([]));
        }
    }
}

const IMAGES: &str = "jobs/e2e_node/crio/images.yaml";

fn node_manifest() -> Sandbox {
    let tree = Sandbox::tree();
    tree.write(IMAGES, "images:\n  a:\n    image: fedora-coreos-38\n    project: a\n    metadata: user-data<../test-infra/jobs/e2e_node/crio/a.ign\n");
    tree.write("jobs/e2e_node/crio/a.ign", "{}");
    tree.manifest(&format!(
        "[mixin.node]\nlabels.preset-nowhere = \"true\"\nvars.level = \"4\"\nexpand.args = [\"kubetest2\", \"noop\", \"--test=node\", \"--v={{{{level}}}}\", \"--\",\n\
         \"--image-config-file=../test-infra/{IMAGES}\"]\n[periodic.ci-a]\nuse = [\"node\"]\n[periodic.ci-b]\nuse = \"node\"\nvars.level = \"5\"\n"
    ));
    tree.render();
    tree
}

#[test]
fn a_cause_that_reaches_many_jobs_is_one_diagnostic() {
    let tree = node_manifest();
    let found = Client::of(&tree).open("jobs.toml", &tree.read("jobs.toml"));
    let presets = Vec::from_iter(found.as_array().unwrap().iter().filter(|it| it["code"] == "intent/undefined-preset"));
    assert_eq!(presets.len(), 1, "{found}");
    assert!(presets[0]["message"].as_str().unwrap().contains("in 2 jobs: ci-a, ci-b"), "{found}");
}

#[test]
fn a_name_in_a_manifest_has_a_hover_a_definition_and_references() {
    let tree = node_manifest();
    let mut client = Client::of(&tree);
    client.open("jobs.toml", &tree.read("jobs.toml"));
    let config = format!("\"--image-config-file=../test-infra/{IMAGES}\"]");
    for (text, hover, definitions, references) in [
        ("periodic.ci-b]", "--v=5", &["- name: ci-b"][..], &["- name: ci-b"][..]),
        ("\"node\"]", "reaches 2 jobs: `ci-a`, `ci-b`", &["[mixin.node]"], &["use = [\"node\"]", "use = \"node\""]),
        (
            "{level}",
            "`5`",
            &["vars.level = \"4\"", "vars.level = \"5\""],
            &[tree.read("jobs.toml").lines().find(|it| it.contains("{{level}}")).unwrap()],
        ),
        ("images.yaml", "fedora, CRI-O", &["images:"], &[&config]),
    ] {
        let shown = client.ask("hover", "jobs.toml", text, 2);
        assert!(shown["contents"]["value"].as_str().unwrap().contains(hover), "{text}: {shown}");
        assert_eq!(client.places("definition", "jobs.toml", text, 2), definitions, "{text}");
        assert_eq!(client.places("references", "jobs.toml", text, 2), references, "{text}");
    }
    let offered = client.ask("completion", "jobs.toml", "images.yaml", 0);
    assert_eq!(Vec::from_iter(offered.as_array().unwrap().iter().map(|it| &it["label"])), ["a.ign", "images.yaml"]);
    client.open("jobs/e2e_node/crio/a.ign", "{}");
    assert_eq!(client.places("references", "jobs/e2e_node/crio/a.ign", "{", 0), [config]);
}

#[test]
fn a_preset_leads_to_the_jobs_that_use_it() {
    let tree = Sandbox::tree();
    tree.write(
        FILE,
        "presets:\n- labels: {preset-a: 'true'}\nperiodics:\n- name: a\n  labels:\n    preset-a: 'true' # here\n",
    );
    let mut client = Client::of(&tree);
    client.open(FILE, &tree.read(FILE));
    assert_eq!(client.places("references", FILE, "preset-a", 1), ["preset-a: 'true' # here"]);
}

#[test]
fn an_edit_to_a_generated_file_is_told_at_its_line() {
    let (tree, file) = (node_manifest(), crate::support::JOBS);
    assert!(!Client::of(&tree).open(file, &tree.read(file)).to_string().contains("generated-file"));
    let found = Client::of(&tree).open(file, &tree.read(file).replace("--v=5", "--v=6"));
    assert_eq!(start_of(&found, "generated-file")["line"], tree.line_of(file, "--v=5") - 1);
}

#[test]
fn a_file_that_changes_on_disk_unannounced_is_read_again() {
    let (tree, other) = (Sandbox::tree(), "config/jobs/presets.yaml");
    let job = "periodics:\n- {name: a, labels: {preset-a: 'true'}}\n";
    tree.write(other, "presets: [{labels: {preset-a: 'true'}}]\n").write(FILE, job);
    // A file that has only just been written is not kept.
    std::thread::sleep(std::time::Duration::from_millis(100));
    let mut client = Client::of(&tree);
    assert!(!client.open(FILE, job).to_string().contains("undefined-preset"));
    let written = tree.path(other).metadata().unwrap().modified().unwrap();
    std::fs::write(tree.path(other), "presets: [{labels: {preset-b: 'true'}}]\n").unwrap();
    std::fs::File::open(tree.path(other)).unwrap().set_modified(written).unwrap();
    std::thread::sleep(std::time::Duration::from_millis(100));
    assert!(client.open(FILE, job).to_string().contains("undefined-preset"));
}

#[test]
fn a_keystroke_has_the_findings_that_other_files_cause() {
    let tree = Sandbox::tree();
    let tab = "\n  dashboard_tab: [{name: written, test_group_name: ci-kubernetes-unit}]";
    tree.edit(BOARDS, UNLISTED, &format!("{UNLISTED}{tab}"));
    // Of two jobs that clash, the later one is told.
    let (path, sound) = ("config/jobs/z.yaml", format!("periodics:\n{}", periodic("ci-z", UNLISTED)));
    let with_tab = |name| sound.replace("    description", &format!("    testgrid-tab-name: {name}\n    description"));
    let clash = presubmit("context: pull-kubernetes-unit").trim_end().replace('\n', "\n  ");
    let mut editor = Editor::open(tree.write(path, &sound), path);
    for text in [
        sound.replace("ci-z", "ci-kubernetes-unit"),
        sound.replace("ci-z", "ci_kubernetes_unit"),
        sound.replace(UNLISTED, "sig-testing-mics"),
        sound.replace("labels: {", "labels: {preset-nowhere: 'true', "),
        with_tab("ci-kubernetes-integration"),
        with_tab("written"),
        format!("presubmits:\n  kubernetes/kubernetes:\n  {clash}\n"),
    ] {
        assert!(!editor.agrees_with_check(&text).is_empty(), "{text}");
        assert!(editor.agrees_with_check(&sound).is_empty());
    }
    tree.write(FILE, &sound);
    assert!(!editor.agrees_with_check(&sound).is_empty());
}

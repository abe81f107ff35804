//! `jobgen lsp` on awkward input. `tests/editor` drives its features through a real client.

use std::io::{BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use lsp_server::Message;
use serde_json::{Value as Json, json};

use crate::support::Sandbox;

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

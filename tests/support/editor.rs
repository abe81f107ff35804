//! Types into one file of `jobgen lsp`.
#![allow(dead_code, reason = "each suite uses its own part")]

use std::collections::BTreeSet;
use std::io::{BufReader, Write};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};
use std::time::Instant;

use lsp_server::{Message, Notification, Request};
use serde_json::{Value as Json, json};

use crate::support::Sandbox;

pub struct Editor<'a> {
    sandbox: &'a Sandbox,
    path: &'a str,
    server: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    uri: String,
    version: usize,
}

impl<'a> Editor<'a> {
    pub fn open(sandbox: &'a Sandbox, path: &'a str) -> Self {
        let mut server = sandbox.jobgen().arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (input, output) = (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()));
        let mut editor = Self {
            sandbox,
            path,
            server,
            input,
            output,
            uri: format!("file://{}", sandbox.path(path).display()),
            version: 0,
        };
        let start = Request::new(0.into(), "initialize".into(), json!({"capabilities": {}}));
        Message::from(start).write(&mut editor.input).unwrap();
        editor.notify("initialized", json!({}));
        let document = json!({"uri": editor.uri, "version": 0, "text": sandbox.read(path)});
        editor.notify("textDocument/didOpen", json!({"textDocument": document}));
        editor.findings();
        editor
    }

    fn notify(&mut self, method: &str, params: Json) {
        Message::from(Notification::new(method.to_owned(), params)).write(&mut self.input).unwrap();
    }

    fn findings(&mut self) -> Json {
        loop {
            match Message::read(&mut self.output).unwrap().expect("the server ended") {
                Message::Notification(mut it) if it.params["version"] == self.version => {
                    return it.params["diagnostics"].take();
                }
                _ => {}
            }
        }
    }

    /// The findings of a new text, and the seconds from sending it until they arrive.
    fn change(&mut self, text: &str) -> (Json, f64) {
        self.version += 1;
        let (document, mut bytes) = (json!({"uri": self.uri, "version": self.version}), Vec::new());
        let params = json!({"textDocument": document, "contentChanges": [{"text": text}]});
        Message::from(Notification::new("textDocument/didChange".to_owned(), params)).write(&mut bytes).unwrap();
        let start = Instant::now();
        self.input.write_all(&bytes).unwrap();
        (self.findings(), start.elapsed().as_secs_f64())
    }

    /// Those seconds, for a text whose findings must mention `slip`.
    pub fn time(&mut self, text: &str, slip: &str) -> f64 {
        let (findings, seconds) = self.change(text);
        assert!(findings.to_string().contains(slip));
        seconds
    }

    /// Fails unless this text is shown with what `check` finds in it once it is saved. Returns their rules.
    #[track_caller]
    pub fn agrees_with_check(&mut self, text: &str) -> BTreeSet<String> {
        let word = |it: &Json| it.as_str().unwrap().to_owned();
        let (shown, _) = self.change(text);
        let shown = shown.as_array().unwrap().iter().filter(|it| it["code"] != "generated-file").map(|it| {
            let told = word(&it["message"]);
            let (message, help) = told.split_once("\nhelp: ").unwrap();
            let (message, line) = (message.split("\nin ").next().unwrap(), it["range"]["start"]["line"].as_u64());
            (word(&it["code"]), line.map(|line| line + 1), message.to_owned(), help.to_owned())
        });
        let found = self.sandbox.write(self.path, text).check(&["."]).findings("");
        let found = found.iter().filter(|it| it["file"] == self.path);
        let found = found.map(|it| (word(&it["rule"]), it["line"].as_u64(), word(&it["message"]), word(&it["help"])));
        let (shown, found) = (BTreeSet::from_iter(shown), BTreeSet::from_iter(found));
        let (extra, missing) = (Vec::from_iter(shown.difference(&found)), Vec::from_iter(found.difference(&shown)));
        assert!(shown == found, "{}: the editor adds {extra:#?}\nand lacks {missing:#?}", self.path);
        found.into_iter().map(|it| it.0).collect()
    }

    pub fn resident_mebibytes(&self) -> f64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.server.id())).unwrap();
        let size = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.split_whitespace().next());
        size.unwrap().parse::<f64>().unwrap() / 1024.0
    }
}

impl Drop for Editor<'_> {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}

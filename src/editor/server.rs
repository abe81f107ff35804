//! The message loop. Files are checked only once every waiting edit is in, so a burst of typing costs one check.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use jiff::civil::Date;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::protocol::{self, Position};
use super::session::{Buffer, Session};
use super::transport::{self, send};
use super::{actions, completion, definition, diagnostics, hover};
use crate::base::source::{Here, Location};

/// JSON-RPC's error codes.
const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;

/// Once an edit has overtaken a check, the next one waits for this long a pause.
const PAUSE: Duration = Duration::from_millis(120);

pub fn serve(here: &Here, today: &dyn Fn() -> Date) -> Result<()> {
    let mut server = Server { session: Session::new(here.clone()), today, can_watch: false, failures: Vec::new() };
    let (incoming, mut is_published, mut is_shut_down) = (transport::listen(), true, false);
    let mut is_typing = false;
    loop {
        let mut waiting = incoming.recv_timeout(if is_typing && !is_published { PAUSE } else { Duration::ZERO }).ok();
        if waiting.is_none() && !is_published {
            server.refresh()?;
            // An edit that came during the check may have superseded it.
            waiting = incoming.try_recv().ok();
            is_published = waiting.is_none() && server.publish().map(|()| true)?;
            is_typing = !is_published;
        }
        let message = match waiting.or_else(|| incoming.recv().ok()) {
            Some(Ok(message)) if message["method"] != "exit" => message,
            Some(Err(reason)) => {
                send(failure(&Json::Null, PARSE_ERROR, format!("cannot read a message: {reason}")))?;
                continue;
            }
            _ => break,
        };
        match (message["method"].as_str(), message.get("id")) {
            (Some(method), Some(id)) => send(server.answer(id, method, &message["params"])?)?,
            (Some(method), None) => server.note(method, &message["params"])?,
            _ if message.get("result").or(message.get("error")).is_some() => {}
            _ => send(failure(&message["id"], INVALID_REQUEST, "a message needs a `method`".to_owned()))?,
        }
        is_shut_down |= message["method"] == "shutdown";
        is_published = is_shut_down || is_published && !server.session.is_stale;
    }
    ensure!(is_shut_down, "the editor left without `shutdown`");
    Ok(())
}

fn failure(id: &Json, code: i32, message: String) -> Json {
    json!({"id": id, "error": {"code": code, "message": message}})
}

fn notify(method: &str, params: Json) -> Result<()> {
    send(json!({"method": method, "params": params})).context("cannot write to the editor")
}

struct Server<'a> {
    session: Session,
    today: &'a dyn Fn() -> Date,
    /// Whether the editor can be asked to report changes on disk.
    can_watch: bool,
    /// What the user has been told already.
    failures: Vec<String>,
}

impl Server<'_> {
    fn initialize(&mut self, client: &Json) -> Json {
        self.can_watch = client["capabilities"]["workspace"]["didChangeWatchedFiles"]["dynamicRegistration"] == true;
        if let Some(root) = client["rootUri"].as_str().and_then(protocol::path).and_then(|it| Here::new(&it).ok()) {
            self.session = Session::new(root);
        }
        let capabilities = json!({
            "textDocumentSync": {"openClose": true, "change": 1, "save": true},
            "codeActionProvider": {"codeActionKinds": [actions::KIND]},
            "completionProvider": {"triggerCharacters": ["/"]},
            "definitionProvider": true,
            "hoverProvider": true,
            "referencesProvider": true,
        });
        json!({"capabilities": capabilities, "serverInfo": {"name": "jobgen", "version": env!("CARGO_PKG_VERSION")}})
    }

    fn refresh(&mut self) -> Result<()> {
        if self.session.is_stale {
            let failures = self.session.refresh((self.today)());
            for failure in failures.iter().filter(|failure| !self.failures.contains(failure)) {
                notify("window/showMessage", json!({"type": 1, "message": failure}))?;
            }
            self.failures = failures;
        }
        Ok(())
    }

    fn publish(&self) -> Result<()> {
        self.session.buffers.values().try_for_each(|Buffer { uri, version, file }| {
            let found = diagnostics::of_buffer(&self.session, file);
            notify("textDocument/publishDiagnostics", json!({"uri": uri, "version": version, "diagnostics": found}))
        })
    }

    fn note(&mut self, method: &str, params: &Json) -> Result<()> {
        let document = &params["textDocument"];
        let uri = document["uri"].as_str().unwrap_or_default();
        match method {
            "initialized" if self.can_watch => {
                let options = json!({"watchers": [{"globPattern": "**/*.{yaml,yml,toml,hbs}"}, {"globPattern": "**/.gitignore"}]});
                let watch =
                    json!({"id": "files", "method": "workspace/didChangeWatchedFiles", "registerOptions": options});
                send(json!({"id": 0, "method": "client/registerCapability", "params": {"registrations": [watch]}}))?;
            }
            "textDocument/didOpen" | "textDocument/didChange" => {
                let latest = params["contentChanges"].as_array().and_then(|changes| changes.last());
                if let Some(text) = latest.unwrap_or(document)["text"].as_str() {
                    self.session.open(uri, document["version"].as_i64(), text);
                }
            }
            "textDocument/didClose" => {
                self.session.close(uri);
                notify("textDocument/publishDiagnostics", json!({"uri": uri, "diagnostics": []}))?;
            }
            "textDocument/didSave" | "workspace/didChangeWatchedFiles" => self.session.forget_trees(),
            _ => {}
        }
        Ok(())
    }

    fn answer(&mut self, id: &Json, method: &str, params: &Json) -> Result<Json> {
        let (answer, start, end): (fn(&Session, &Location) -> Option<Json>, _, _) = match method {
            "initialize" => return Ok(json!({"id": id, "result": self.initialize(params)})),
            "shutdown" => return Ok(json!({"id": id, "result": null})),
            "textDocument/codeAction" => (actions::at, &params["range"]["start"], &params["range"]["end"]),
            "textDocument/completion" => (completion::at, &params["position"], &params["position"]),
            "textDocument/definition" => (definition::at, &params["position"], &params["position"]),
            "textDocument/references" => (definition::references, &params["position"], &params["position"]),
            "textDocument/hover" => (hover::at, &params["position"], &params["position"]),
            _ => return Ok(failure(id, METHOD_NOT_FOUND, format!("jobgen has no `{method}`"))),
        };
        let (Ok(start), Ok(end)) = (Position::deserialize(start), Position::deserialize(end)) else {
            return Ok(failure(id, INVALID_PARAMS, format!("`{method}` needs a position")));
        };
        self.refresh()?;
        let buffer = params["textDocument"]["uri"].as_str().and_then(|uri| self.session.buffer(uri));
        let selection = buffer.map(|Buffer { file, .. }| Location::new(file, start.offset(file)..end.offset(file)));
        Ok(json!({"id": id, "result": selection.and_then(|selection| answer(&self.session, &selection))}))
    }
}

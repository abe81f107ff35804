//! A small GCS server on loopback that can misbehave.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::json;

use crate::runs::{Runs, TODAY};
use crate::support::{Run, Sandbox};

pub enum Fault {
    Status(u16),
    Body(String),
    CutShort,
    Silence,
}

/// Serves runs in pages of 40, each after an empty one, and records what is asked.
pub struct Server {
    pub host: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Server {
    /// `fault` is given the number of each request.
    pub fn start(runs: Runs, fault: impl Fn(usize) -> Option<Fault> + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { host: listener.local_addr().unwrap().to_string(), requests: Arc::default() };
        let requests = server.requests.clone();
        std::thread::spawn(move || {
            let mut kept_waiting = Vec::new();
            for (number, stream) in listener.incoming().flatten().enumerate() {
                let head: Vec<String> =
                    BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
                let Some(target) = head.first().and_then(|line| line.split(' ').nth(1)) else { continue };
                requests.lock().unwrap().push(target.to_owned());
                match fault(number) {
                    Some(Fault::Silence) => kept_waiting.push(stream),
                    Some(Fault::CutShort) => reply(stream, 200, "{", 100),
                    Some(Fault::Status(status)) => reply(stream, status, "", 0),
                    Some(Fault::Body(body)) => reply(stream, 200, &body, body.len()),
                    None => match answer(&runs, target) {
                        Some(body) => reply(stream, 200, &body, body.len()),
                        None => reply(stream, 404, "", 0),
                    },
                }
            }
        });
        server
    }

    pub fn evidence(&self, job: &str) -> Run {
        let args =
            ["evidence", job, "--from", "gs://logs-bucket", "--today", TODAY, "--format", "json", "--timeout", "3"];
        Run::of(
            Sandbox::new().jobgen().env("STORAGE_EMULATOR_HOST", format!("http://{}/ignored", self.host)).args(args),
        )
    }

    pub fn asked(&self, part: &str) -> usize {
        self.requests.lock().unwrap().iter().filter(|target| target.contains(part)).count()
    }
}

fn reply(mut stream: TcpStream, status: u16, body: &str, length: usize) {
    let head = format!("HTTP/1.1 {status} X\r\nLocation: /elsewhere\r\nContent-Length: {length}\r\nConnection: close");
    let _ = stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes());
}

fn answer(runs: &Runs, target: &str) -> Option<String> {
    let decoded = |text| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
    let (path, query) = target.strip_prefix("/storage/v1/b/logs-bucket/o")?.split_once('?')?;
    if let Some(object) = path.strip_prefix('/') {
        return runs.0.get(&decoded(object)).cloned();
    }
    let query: BTreeMap<&str, String> =
        query.split('&').filter_map(|pair| pair.split_once('=')).map(|(key, value)| (key, decoded(value))).collect();
    let (prefix, first) = (&query["prefix"], query.get("startOffset").cloned().unwrap_or_default());
    let child = |name: &String| match name[prefix.len()..].find('/').filter(|_| query.contains_key("delimiter")) {
        Some(slash) => name[..=prefix.len() + slash].to_owned(),
        None => name.clone(),
    };
    let names: BTreeSet<String> =
        runs.0.keys().filter(|name| name.starts_with(prefix) && **name >= first).map(child).collect();
    let page: usize = query.get("pageToken").map_or(0, |token| token["a+/".len()..].parse().unwrap());
    let shown = names.iter().skip(page / 2 * 40).take(page % 2 * 40);
    let (prefixes, items): (Vec<_>, Vec<_>) = shown.partition(|name| name.ends_with('/'));
    let item = |name: &&String| json!({"name": name, "metadata": {"x-goog-meta-link": runs.0[*name]}});
    let token = (page.div_ceil(2) * 40 < names.len()).then(|| format!("a+/{}", page + 1));
    Some(
        json!({"prefixes": prefixes, "items": items.iter().map(item).collect::<Vec<_>>(), "nextPageToken": token})
            .to_string(),
    )
}

//! JSON-RPC over standard input and output. Unlike the `lsp-server` crate, it reads on after a malformed message.

use std::io::{self, BufRead, Read, Write};
use std::sync::LazyLock;
use std::sync::mpsc::{self, Receiver};

use regex::{Captures, Regex};
use serde_json::Value as Json;

use crate::base::limits;

/// A message, or why it cannot be read.
pub type Incoming = Result<Json, String>;

/// Reads on a thread of its own, so that the server can see whether more is waiting.
pub fn listen() -> Receiver<Incoming> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || std::iter::from_fn(|| read(&mut io::stdin().lock())).try_for_each(|it| sender.send(it)));
    receiver
}

pub fn send(mut message: Json) -> io::Result<()> {
    message["jsonrpc"] = "2.0".into();
    let text = message.to_string();
    write!(io::stdout(), "Content-Length: {}\r\n\r\n{text}", text.len())?;
    io::stdout().flush()
}

/// `None` at the end of the input. Whatever stands before a `Content-Length` header is skipped.
fn read(input: &mut impl BufRead) -> Option<Incoming> {
    let mut length = None::<usize>;
    let length = loop {
        let mut line = Vec::new();
        input.take(limits::FILE_BYTES as u64).read_until(b'\n', &mut line).ok().filter(|read| *read > 0)?;
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        match (line.rsplit_once("content-length:"), length) {
            (Some((_, number)), _) => length = number.trim().parse().ok(),
            (None, Some(length)) if line.trim().is_empty() => break length,
            _ => {}
        }
    };
    if length > limits::MESSAGE_BYTES {
        return Some(Err(limits::too_large(limits::MESSAGE_BYTES).to_string()));
    }
    let mut body = vec![0; length];
    input.read_exact(&mut body).ok()?;
    let text = String::from_utf8_lossy(&body);
    let message = serde_json::from_str(&text).or_else(|_| serde_json::from_str(&without_lone_surrogates(&text)));
    Some(message.map_err(|error| error.to_string()))
}

/// An editor's buffer may hold half of a surrogate pair. U+FFFD is as wide, so positions stay right.
fn without_lone_surrogates(json: &str) -> String {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})")
            .expect("it is tested")
    });
    ESCAPE.replace_all(json, |it: &Captures| it.get(1).map_or(&it[0], |_| "\u{fffd}").to_owned()).into_owned()
}

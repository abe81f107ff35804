//! Anonymous requests to the one host that serves GCS, whatever a reply says.

use std::io::Read;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::store::CONNECTIONS;
use crate::base::http;

const HOST: &str = "https://storage.googleapis.com";
const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// As Google advises.
const LONGEST_PAUSE: Duration = Duration::from_secs(32);
/// A request is tried again for three timeouts, and for no less than this.
const LEAST_PATIENCE: Duration = Duration::from_secs(10);
/// A host that has never answered is more likely out of reach than busy.
const PATIENCE_WITH_SILENCE: Duration = Duration::from_secs(3);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(120);
/// Ends a reply that trickles without ever stalling.
const LONGEST_REPLY: Duration = Duration::from_secs(3600);

pub struct Client {
    agent: ureq::Agent,
    host: String,
    patience: Duration,
    has_answered: AtomicBool,
    /// A request was given up, and none has succeeded since. The jobs that remain then get one attempt each.
    is_down: AtomicBool,
}

/// Why one attempt failed.
enum Failure {
    /// With the pause that the server asks for.
    Passing(String, Duration),
    Final(String),
}

impl Client {
    /// `timeout` is how long a connection may stall.
    pub fn new(timeout: Duration) -> Self {
        let emulator = std::env::var("STORAGE_EMULATOR_HOST").ok().filter(|host| !host.is_empty());
        let config = http::config(timeout)
            .proxy(ureq::Proxy::try_from_env().filter(|_| emulator.is_none()))
            .timeout_global(Some(LONGEST_REPLY))
            .max_idle_connections(CONNECTIONS)
            .max_idle_connections_per_host(CONNECTIONS);
        Self {
            agent: config.build().into(),
            host: emulator.as_deref().map_or(HOST.to_owned(), origin),
            patience: LEAST_PATIENCE.max(3 * timeout),
            has_answered: AtomicBool::new(false),
            is_down: AtomicBool::new(false),
        }
    }

    /// At most the first `most` bytes of a reply, or `None` for a 404. `is_ranged` asks the server for no more.
    pub fn get(&self, path: &str, most: usize, is_ranged: bool) -> Result<Option<Vec<u8>>> {
        let (url, start) = (format!("{}{path}", self.host), Instant::now());
        let (mut attempts, mut pause) = (1, FIRST_PAUSE);
        loop {
            let (reason, asked) = match self.attempt(&url, most, is_ranged) {
                Ok(bytes) => {
                    self.is_down.store(false, Relaxed);
                    return Ok(bytes);
                }
                Err(Failure::Final(reason)) => bail!("{reason}"),
                Err(Failure::Passing(reason, asked)) => (reason, asked),
            };
            if asked > LONGEST_RETRY_AFTER {
                bail!(
                    "{} answered {reason}, and asks for a pause of {} seconds; try again then",
                    self.host,
                    asked.as_secs()
                );
            }
            let patience = if self.has_answered.load(Relaxed) { self.patience } else { PATIENCE_WITH_SILENCE };
            // One long stall uses up any patience, and still earns a second attempt.
            let is_spent = attempts > 1 && start.elapsed() >= patience;
            if is_spent || (attempts == 1 && self.is_down.load(Relaxed)) {
                self.is_down.store(true, Relaxed);
                bail!("{} keeps failing, last with: {reason}; try again later", self.host);
            }
            // The jitter keeps the threads from all coming back at once.
            std::thread::sleep(asked + pause.mul_f64(0.5 + fastrand::f64() / 2.0));
            (attempts, pause) = (attempts + 1, LONGEST_PAUSE.min(2 * pause));
        }
    }

    fn attempt(&self, url: &str, most: usize, is_ranged: bool) -> Result<Option<Vec<u8>>, Failure> {
        let request = self.agent.get(url);
        let request = if is_ranged { request.header("Range", format!("bytes=0-{}", most - 1)) } else { request };
        let reply = request.call().map_err(|error| self.failure(error))?;
        self.has_answered.store(true, Relaxed);
        let status = reply.status().as_u16();
        let asked = http::retry_after(reply.headers());
        // A connection is used again only if its reply was read to the end, which the one byte more finds.
        let mut bytes = Vec::new();
        let read = reply.into_body().into_reader().take(most as u64 + 1).read_to_end(&mut bytes);
        bytes.truncate(most);
        match status {
            200 | 206 => read.map(|_| Some(bytes)).map_err(|error| Failure::Passing(error.to_string(), Duration::ZERO)),
            404 => Ok(None),
            // An empty object has no first byte.
            416 if is_ranged => Ok(Some(Vec::new())),
            401 | 403 => Err(Failure::Final(format!(
                "the bucket is not public (HTTP {status}); copy the runs to a directory, and give that as `--from`"
            ))),
            _ if http::is_passing(status) => Err(Failure::Passing(format!("HTTP {status}"), asked.unwrap_or_default())),
            _ => Err(Failure::Final(format!("{} answered HTTP {status}", self.host))),
        }
    }

    fn failure(&self, error: ureq::Error) -> Failure {
        let tls = match &error {
            ureq::Error::BadUri(_) | ureq::Error::Http(_) => {
                return Failure::Final(format!("`{}` is not a valid address", self.host));
            }
            ureq::Error::Rustls(error) => Some(error),
            ureq::Error::Io(error) => error.get_ref().and_then(|cause| cause.downcast_ref()),
            _ => None,
        };
        match tls {
            Some(error @ rustls::Error::InvalidCertificate(_)) => Failure::Final(format!(
                "{} is not trusted ({error}); install its root certificate, or name a PEM file that holds it in `SSL_CERT_FILE`",
                self.host
            )),
            _ => Failure::Passing(error.to_string(), Duration::ZERO),
        }
    }
}

/// The scheme and host of `STORAGE_EMULATOR_HOST`. Like Google's client, this drops any path.
fn origin(setting: &str) -> String {
    let (scheme, rest) = setting.split_once("://").unwrap_or(("http", setting));
    format!("{scheme}://{}", rest.split('/').next().unwrap_or_default())
}

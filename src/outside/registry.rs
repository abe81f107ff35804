//! Asks a registry for an image by the OCI distribution API, without credentials.

use std::collections::BTreeMap;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use regex::Regex;
use serde_json::Value as Json;
use ureq::http::{Method, Request, Response};
use ureq::{Agent, Body};

use super::gate::{Address, Gate, STALL, is_loopback};
use crate::base::{http, limits};
use crate::model::image::Image;

const DOCKER_HUB: &str = "registry-1.docker.io";
const MANIFESTS: &str = "application/vnd.oci.image.index.v1+json, application/vnd.oci.image.manifest.v1+json, \
    application/vnd.docker.distribution.manifest.list.v2+json, application/vnd.docker.distribution.manifest.v2+json, */*";
/// Redirects and requests for a token, for one image.
const MOST_HOPS: usize = 6;
/// Before each further attempt, unless the registry asks for more.
const PAUSES: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(1)];
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

pub struct Registries<'a> {
    gate: &'a Gate,
    agent: Agent,
    /// Why each host that was given up is not asked again.
    given_up: Mutex<BTreeMap<String, String>>,
}

impl<'a> Registries<'a> {
    pub fn new(gate: &'a Gate) -> Self {
        Self { gate, agent: http::config(STALL).build().into(), given_up: Mutex::default() }
    }

    pub fn has(&self, image: &str) -> Result<bool> {
        let mut address = self.gate.admit(&manifest_url(image).context("it is no image's name")?)?;
        // Docker Hub counts a GET as a pull, so that is sent only to learn why a HEAD found nothing.
        let (mut method, mut token) = (Method::HEAD, None::<String>);
        for _ in 0..MOST_HOPS {
            let reply = self.send(method.clone(), &address, token.as_deref())?;
            let header = |name| reply.headers().get(name).and_then(|it| it.to_str().ok()).unwrap_or_default();
            match reply.status().as_u16() {
                200 => return Ok(true),
                404 if method == Method::HEAD => method = Method::GET,
                404 => match json(reply)?["errors"][0]["code"].as_str() {
                    Some("MANIFEST_UNKNOWN" | "NAME_UNKNOWN" | "NOT_FOUND" | "TAG_EXPIRED") => return Ok(false),
                    _ => bail!("{} does not answer as a registry", address.origin),
                },
                301 | 302 | 303 | 307 | 308 => {
                    let next = self.admit_from(&address, header("location")).context("it is redirected")?;
                    token = token.filter(|_| next.origin == address.origin);
                    address = next;
                }
                401 if token.is_none() => token = Some(self.token(&address, header("www-authenticate"))?),
                401 | 403 => bail!(PRIVATE),
                status => bail!("{} answered HTTP {status}", address.origin),
            }
        }
        bail!("it is redirected too often")
    }

    /// The token that a registry hands to anyone.
    fn token(&self, from: &Address, challenge: &str) -> Result<String> {
        static PAIR: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"([a-z]+)="([^"]*)""#).expect("it is tested"));
        let pairs: BTreeMap<_, _> =
            PAIR.captures_iter(challenge).map(|it| <(&str, &str)>::from(it.extract().1)).collect();
        let is_bearer = challenge.get(..6).is_some_and(|scheme| scheme.eq_ignore_ascii_case("bearer"));
        let mut url = pairs.get("realm").filter(|_| is_bearer).context(PRIVATE)?.to_string();
        for (key, value) in pairs.iter().filter(|(key, _)| matches!(**key, "service" | "scope")) {
            let mark = if url.contains('?') { '&' } else { '?' };
            url += &format!("{mark}{key}={}", utf8_percent_encode(value, NON_ALPHANUMERIC));
        }
        let realm = self.admit_from(from, &url).context("its token is elsewhere")?;
        let reply = self.send(Method::GET, &realm, None)?;
        let status = reply.status().as_u16();
        ensure!(!matches!(status, 401 | 403), PRIVATE);
        let reply = json(reply)?;
        let token = reply["token"].as_str().or(reply["access_token"].as_str());
        Ok(token.with_context(|| format!("{} gave no token (HTTP {status})", realm.origin))?.to_owned())
    }

    fn admit_from(&self, from: &Address, url: &str) -> Result<Address> {
        self.gate.admit(&format!("{}{url}", if url.starts_with('/') { &from.origin } else { "" }))
    }

    /// Tries a busy or failing host again. One that goes on limiting its rate is left in peace for the rest of the run.
    fn send(&self, method: Method, address: &Address, token: Option<&str>) -> Result<Response<Body>> {
        let given_up = || self.given_up.lock().unwrap_or_else(PoisonError::into_inner);
        let mut pauses = PAUSES.into_iter();
        loop {
            if let Some(reason) = given_up().get(&address.origin) {
                bail!("{reason}");
            }
            let reply = self.attempt(method.clone(), address, token)?;
            let status = reply.status().as_u16();
            if !http::is_passing(status) {
                return Ok(reply);
            }
            let pause = pauses.next().map(|pause| pause.max(http::retry_after(reply.headers()).unwrap_or_default()));
            let Some(pause) =
                pause.filter(|it| *it <= LONGEST_PAUSE && self.gate.time_left().is_ok_and(|left| *it < left))
            else {
                let reason = format!("{} answered HTTP {status}; try again later", address.origin);
                given_up().extend((status == 429).then(|| (address.origin.clone(), reason.clone())));
                bail!(reason);
            };
            std::thread::sleep(pause);
        }
    }

    fn attempt(&self, method: Method, address: &Address, token: Option<&str>) -> Result<Response<Body>> {
        let request = Request::builder().method(method).uri(&address.url).header("Accept", MANIFESTS);
        let request =
            token.into_iter().fold(request, |it, token| it.header("Authorization", format!("Bearer {token}")));
        let request = self.agent.configure_request(request.body(())?).timeout_global(Some(self.gate.spend()?));
        let request = if address.is_loopback { request.proxy(None) } else { request };
        let reply = self.agent.run(request.build());
        self.gate.time_left()?;
        reply.with_context(|| format!("{} does not answer", address.origin))
    }
}

const PRIVATE: &str = "it is private, or does not exist";

/// Null unless the reply is JSON.
fn json(reply: Response<Body>) -> Result<Json> {
    let bytes = limits::read_within(reply.into_body().into_reader(), 0, limits::REGISTRY_REPLY_BYTES)?;
    Ok(serde_json::from_slice(&bytes).unwrap_or_default())
}

/// By Docker's rules: the first part is a host only if it looks like one.
fn manifest_url(image: &str) -> Option<String> {
    let Image { repository: name, tag, digest } = Image::parse(image);
    let hosted = name.split_once('/').filter(|(host, _)| host.contains(['.', ':']) || *host == "localhost");
    let (host, path) = match hosted {
        Some(("docker.io" | "index.docker.io", path)) => (DOCKER_HUB, path),
        other => other.unwrap_or((DOCKER_HUB, name)),
    };
    let library = if host == DOCKER_HUB && !path.contains('/') { "library/" } else { "" };
    let scheme = if is_loopback(host.rsplit_once(':').map_or(host, |(name, _)| name)) { "http" } else { "https" };
    let reference = [digest, tag].into_iter().find(|part| !part.is_empty()).unwrap_or("latest");
    let is_word = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "._-:".contains(c))
    };
    (path.split('/').all(is_word) && is_word(reference) && !image.ends_with([':', '@']))
        .then(|| format!("{scheme}://{host}/v2/{library}{path}/manifests/{reference}"))
}

#[cfg(test)]
mod tests {
    use super::manifest_url;

    #[test]
    fn reads_names_as_docker_does() {
        for (image, url) in [
            ("golang", "https://registry-1.docker.io/v2/library/golang/manifests/latest"),
            ("docker.io/golang:1.24", "https://registry-1.docker.io/v2/library/golang/manifests/1.24"),
            ("kindest/node:v1@sha256:ab", "https://registry-1.docker.io/v2/kindest/node/manifests/sha256:ab"),
            ("example.com/a/b:v1", "https://example.com/v2/a/b/manifests/v1"),
            ("localhost:5000/a", "http://localhost:5000/v2/a/manifests/latest"),
        ] {
            assert_eq!(manifest_url(image).as_deref(), Some(url));
        }
        for image in ["example.com/../a:v1", "example.com/a?b=c", "example.com/a:", "a b"] {
            assert_eq!(manifest_url(image), None, "{image}");
        }
    }
}

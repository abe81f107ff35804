//! The one set-up of HTTP: the system's roots, no redirects, and a limit on stalls.

use std::sync::Arc;
use std::time::Duration;

use ureq::config::ConfigBuilder;
use ureq::http::HeaderMap;
use ureq::tls::{Certificate, TlsConfig, TlsProvider};
use ureq::typestate::AgentScope;

pub fn config(stall: Duration) -> ConfigBuilder<AgentScope> {
    let roots = rustls_native_certs::load_native_certs().certs;
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but what is read here is public")]
    let tls = TlsConfig::builder()
        .provider(TlsProvider::Rustls)
        .root_certs(roots.iter().map(|root| Certificate::from_der(root).to_owned()).into())
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    ureq::Agent::config_builder()
        .tls_config(tls.build())
        .timeout_resolve(Some(stall))
        .timeout_connect(Some(stall))
        .timeout_per_write(Some(stall))
        .timeout_per_read(Some(stall))
        .http_status_as_error(false)
        .max_redirects(0)
        .user_agent(concat!("jobgen/", env!("CARGO_PKG_VERSION")))
}

/// Whether the same request may succeed later.
pub fn is_passing(status: u16) -> bool {
    matches!(status, 408 | 429 | 500..=599)
}

/// The pause that a reply asks for, in seconds or as a date.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let value = headers.get("Retry-After")?.to_str().ok()?;
    value.parse().map(Duration::from_secs).ok().or_else(|| {
        let until = jiff::fmt::rfc2822::parse(value).ok()?.timestamp();
        until.duration_since(jiff::Timestamp::now()).try_into().ok()
    })
}

//! Git for other people's repositories. It starts from an empty environment, so that no credential, no rewritten
//! address and no variable of a running hook reaches it.

use std::io::{Read, Seek};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::files::{Files, listed};
use super::gate::{Address, Gate, STALL};
use crate::base::limits;

const ALWAYS_KEPT: [&str; 4] = ["PATH", "TMPDIR", "SYSTEMROOT", "GIT_EXEC_PATH"];
/// For `safe.directory`.
const KEPT_OFFLINE: [&str; 2] = ["HOME", "XDG_CONFIG_HOME"];
const PROXIES: [&str; 6] = ["HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy", "NO_PROXY", "no_proxy"];
const POLL: Duration = Duration::from_millis(2);

pub struct Git<'a> {
    pub directory: &'a Path,
    /// Without it git can reach nothing, not even the origin of a partial clone.
    pub online: Option<(&'a Gate, &'a Address)>,
}

impl Git<'_> {
    /// For a command that contacts the remote.
    pub fn fetch(&self, args: &[&str]) -> Result<String> {
        self.online.map(|(gate, _)| gate.spend()).transpose()?;
        self.run(args)
    }

    /// Reading one of them fetches it, where the clone lacks it.
    pub fn files_at(&self, full_name: String) -> Result<Files<'_>> {
        let kinds = listed(&self.run(&["ls-tree", "-r", "-z", "--full-tree", &full_name])?);
        let reader = move |path: &str| self.fetch(&["cat-file", "blob", &format!("{full_name}:{path}")]);
        Ok(Files { kinds, reader: Box::new(reader) })
    }

    /// The output goes to files, since git's helpers can outlive it and would hold a pipe open.
    pub fn run(&self, args: &[&str]) -> Result<String> {
        let (mut output, mut errors) = (tempfile::tempfile()?, tempfile::tempfile()?);
        let mut git = self.command();
        git.args(args).stdin(Stdio::null()).stdout(output.try_clone()?).stderr(errors.try_clone()?);
        let mut child = git.spawn().context("cannot run `git`; is it installed?")?;
        let status = loop {
            if let Some(status) = child.try_wait()? {
                break status;
            }
            if let Some(Err(late)) = self.online.map(|(gate, _)| gate.time_left()) {
                let _ = (child.kill(), child.wait());
                return Err(late);
            }
            std::thread::sleep(POLL);
        };
        let file = if status.success() { &mut output } else { &mut errors };
        file.rewind()?;
        let text = String::from_utf8_lossy(&limits::read_within(file.by_ref(), 0, limits::FILE_BYTES)?).into_owned();
        match text.lines().find_map(|line| line.strip_prefix("fatal: ")) {
            _ if status.success() => Ok(text),
            Some(reason) if reason.starts_with("could not read Username") => bail!("it is private, or does not exist"),
            // The address is left out, so that equal failures are reported together.
            reason => bail!("git says: {}", reason.unwrap_or(text.trim()).rsplit("': ").next().unwrap_or_default()),
        }
    }

    fn command(&self) -> Command {
        let mut git = Command::new("git");
        git.current_dir(self.directory).env_clear().args(["--no-optional-locks", "-c", "core.fsmonitor=false"]);
        let mut keep = |names: &[&str]| {
            git.envs(names.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        };
        keep(&ALWAYS_KEPT);
        let Some((_, address)) = self.online else {
            keep(&KEPT_OFFLINE);
            git.env("GIT_ALLOW_PROTOCOL", "none");
            return git;
        };
        keep(if address.is_loopback { &[] } else { &PROXIES });
        git.envs(std::env::var_os("SSL_CERT_FILE").map(|file| ("GIT_SSL_CAINFO", file)));
        // The home is an empty directory, or curl would find the user's `.netrc`.
        git.env("HOME", self.directory).env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_TERMINAL_PROMPT", "0");
        git.env("GIT_ALLOW_PROTOCOL", "http:https").args(["-c", "http.followRedirects=false", "-c", "gc.auto=0"]);
        git.env("GIT_HTTP_LOW_SPEED_LIMIT", "100").env("GIT_HTTP_LOW_SPEED_TIME", STALL.as_secs().to_string());
        git
    }
}

//! Ignition files, which set up Fedora CoreOS on its first boot.

use std::io::Read;

use base64::Engine;
use serde_json::Value as Json;

/// More than any config file that a machine is given.
const FILE_BYTES: u64 = 1 << 20;

pub struct Ignition(Json);

impl Ignition {
    pub fn parse(text: &str) -> serde_json::Result<Self> {
        serde_json::from_str(text).map(Self)
    }

    /// `list` is `shouldExist` or `shouldNotExist`.
    pub fn kernel_arguments(&self, list: &str) -> Vec<&str> {
        items(&self.0["kernelArguments"][list]).filter_map(Json::as_str).collect()
    }

    /// Each unit's name and text.
    pub fn units(&self) -> impl Iterator<Item = (&str, Option<String>)> {
        let units = items(&self.0["systemd"]["units"]);
        units.filter_map(|unit| Some((unit["name"].as_str()?, unit["contents"].as_str().map(str::to_owned))))
    }

    /// Each file's path, and its text if the Ignition file holds that.
    pub fn files(&self) -> impl Iterator<Item = (&str, Option<String>)> {
        items(&self.0["storage"]["files"]).filter_map(|file| Some((file["path"].as_str()?, text(&file["contents"]))))
    }
}

fn items(list: &Json) -> impl Iterator<Item = &Json> {
    list.as_array().into_iter().flatten()
}

fn text(contents: &Json) -> Option<String> {
    let (media, data) = contents["source"].as_str()?.strip_prefix("data:")?.split_once(',')?;
    let mut bytes: Vec<u8> = percent_encoding::percent_decode_str(data).collect();
    if media.ends_with(";base64") {
        bytes = base64::prelude::BASE64_STANDARD.decode(bytes).ok()?;
    }
    if contents["compression"] == "gzip" {
        return std::io::read_to_string(flate2::read::GzDecoder::new(&*bytes).take(FILE_BYTES)).ok();
    }
    String::from_utf8(bytes).ok()
}

//! The GCS JSON API.

use std::collections::HashSet;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::http::Client;
use super::store::{Depth, Listed, Object, Store};
use crate::base::limits::{self, HTTP_REPLY_BYTES};
use crate::base::markup::encoded;

/// A listing that goes on for longer is taken to be endless.
const PAGES: usize = 2_000;
/// The fields that are read of a directory's listing.
const CHILDREN: &str = "prefixes,items(name,metadata)";

pub struct Gcs<'a> {
    pub client: &'a Client,
    pub top: Object,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Page {
    prefixes: Option<Vec<String>>,
    items: Option<Vec<Item>>,
    next_page_token: Option<String>,
}

#[derive(Deserialize)]
struct Item {
    name: String,
    #[serde(default)]
    metadata: serde_json::Value,
}

impl Gcs<'_> {
    fn page(&self, bucket: &str, query: &str) -> Result<Page> {
        let bytes = self.client.get(&format!("/storage/v1/b/{bucket}/o{query}"), HTTP_REPLY_BYTES + 1, false)?;
        let bytes = bytes.with_context(|| format!("there is no bucket `{bucket}`"))?;
        let limit = limits::size(HTTP_REPLY_BYTES);
        ensure!(bytes.len() <= HTTP_REPLY_BYTES, "a listing is larger than jobgen's limit of {limit}");
        serde_json::from_slice(&bytes).context("the reply is not a GCS listing")
    }
}

impl Store for Gcs<'_> {
    fn top(&self) -> Object {
        self.top.clone()
    }

    fn list(&self, directory: &Object, depth: Depth) -> Result<Vec<Listed>> {
        let prefix = format!("{}/", directory.name);
        let (fields, narrowing) = match depth {
            Depth::Matching(glob) => ("items(name)", format!("matchGlob={}", encoded(glob))),
            Depth::ChildrenFrom("") => (CHILDREN, "delimiter=%2F".to_owned()),
            Depth::ChildrenFrom(first) => {
                (CHILDREN, format!("delimiter=%2F&startOffset={}", encoded(&format!("{prefix}{first}"))))
            }
        };
        let fields = encoded(&format!("nextPageToken,{fields}"));
        let query = format!("?prefix={}&{narrowing}&fields={fields}&prettyPrint=false", encoded(&prefix));
        let (mut listed, mut tokens, mut next) = (Vec::new(), HashSet::new(), query.clone());
        loop {
            let page = self.page(&directory.bucket, &next)?;
            let directories =
                page.prefixes.into_iter().flatten().map(|name| Item { name, metadata: Default::default() });
            listed.extend(directories.chain(page.items.into_iter().flatten()).filter_map(|item| item.under(&prefix)));
            // A page may be empty and still have a successor.
            let Some(token) = page.next_page_token.filter(|token| !token.is_empty()) else { return Ok(listed) };
            next = format!("{query}&pageToken={}", encoded(&token));
            ensure!(tokens.insert(token) && tokens.len() < PAGES, "the listing of `{prefix}` never ends");
        }
    }

    fn read(&self, object: &Object, most: usize) -> Result<Option<Vec<u8>>> {
        let path = format!("/storage/v1/b/{}/o/{}?alt=media", object.bucket, encoded(&object.name));
        self.client.get(&path, most, most < HTTP_REPLY_BYTES)
    }
}

impl Item {
    fn under(self, prefix: &str) -> Option<Listed> {
        let link = ["x-goog-meta-link", "link"].iter().find_map(|key| self.metadata[key].as_str());
        Some(Listed {
            name: self.name.strip_prefix(prefix)?.trim_end_matches('/').to_owned(),
            link: link.map(str::to_owned),
        })
    }
}

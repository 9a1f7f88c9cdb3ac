//! The `{-# ... #-}` section, which holds the data of `dense_resource` constants.
//!
//! It usually ends the file, so the first constant that needs it looks ahead and indexes it.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::Parser;
use super::dense::decode_hex;
use crate::{Bytes, Result};

/// A blob starts with its alignment.
const BLOB_HEADER: usize = 4;

#[derive(Default)]
pub(super) struct Resources<'a> {
    blobs: FxHashMap<Cow<'a, str>, Blob<'a>>,
    /// The start and the end of each section that has been indexed.
    sections: FxHashMap<usize, usize>,
    /// How far the text has been searched for sections.
    searched: usize,
}

struct Blob<'a> {
    hex: &'a str,
    decoded: Option<Bytes>,
}

impl<'a> Parser<'a> {
    /// The bytes of a blob, or why there are none.
    pub(super) fn resource(&mut self, name: &str) -> Result<Result<Bytes, String>> {
        while !self.resources.blobs.contains_key(name) && self.index_next_section()? {}
        Ok(match self.resources.blobs.get_mut(name) {
            None => Err(format!("the file holds no data for the resource `{name}`")),
            Some(Blob { decoded: Some(bytes), .. }) => Ok(bytes.clone()),
            Some(Blob { hex, decoded }) => {
                decode_hex(hex, BLOB_HEADER).map(|bytes| decoded.insert(bytes).clone())
            }
        })
    }

    pub(super) fn resource_name(&mut self) -> Result<Cow<'a, str>> {
        if self.at("\"") { self.string() } else { self.keyword().map(Cow::from) }
    }

    pub(super) fn resource_section(&mut self) -> Result<()> {
        let start = self.position;
        if let Some(&end) = self.resources.sections.get(&start) {
            self.advance(end - start);
            return Ok(());
        }
        self.list("{-#", "#-}", |p| {
            let is_dialects = p.resource_key()? == "dialect_resources";
            p.list("{", "}", |p| {
                let is_builtin = p.resource_key()? == "builtin" && is_dialects;
                p.list("{", "}", |p| p.resource_entry(is_builtin))
            })
        })?;
        self.resources.sections.insert(start, self.token_end);
        Ok(())
    }

    fn resource_key(&mut self) -> Result<Cow<'a, str>> {
        let key = self.resource_name()?;
        self.expect(":").map(|()| key)
    }

    fn resource_entry(&mut self, keep: bool) -> Result<()> {
        let name = self.resource_key()?;
        let hex = if self.at("\"") { self.raw_string()? } else { self.keyword()? };
        if keep {
            self.resources.blobs.insert(name, Blob { hex, decoded: None });
        }
        Ok(())
    }

    /// Indexes the next section outside strings and comments, and says whether there was one.
    fn index_next_section(&mut self) -> Result<bool> {
        let saved = (self.position, self.token_end);
        self.position = self.position.max(self.resources.searched);
        while !self.at_end() && !self.at("{-#") {
            match memchr::memchr3(b'{', b'"', b'/', self.rest()) {
                Some(0) if self.at("\"") => _ = self.raw_string()?,
                Some(0) => self.advance(usize::from(!self.at("//"))),
                skip => self.position += skip.unwrap_or(self.rest().len()),
            }
        }
        let found = !self.at_end();
        if found {
            self.resource_section()?;
        }
        self.resources.searched = self.position;
        (self.position, self.token_end) = saved;
        Ok(found)
    }
}

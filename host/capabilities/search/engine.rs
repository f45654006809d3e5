//! What an engine is asked, and what it answers.

use std::sync::Arc;

use super::embedded::Embedded;
use super::scan::Scan;
use super::semble::Semble;
use super::{Error, MAX_HITS, MAX_TEXT_BYTES, Result, SearchCall};
use crate::base::skip::Skip;

pub enum Engine {
    Embedded(Embedded),
    Semble(Box<Semble>),
}

pub struct Query<'a> {
    pub text: &'a str,
    /// Whether `text` is code whose like is wanted, rather than a question.
    pub is_sample: bool,
    pub limit: usize,
    /// A file, and its lines that must not be a hit.
    pub except: Option<(&'a str, (u32, u32))>,
    pub call: &'a SearchCall<'a>,
}

/// A passage that an engine has ranked. It becomes a hit once its text has been read.
pub struct Candidate {
    pub path: String,
    /// The first and the last, counted from 1.
    pub lines: (u32, u32),
    pub score: f32,
    /// Of the file that was indexed, if the engine knows.
    pub hash: Option<u64>,
}

pub struct Answer {
    /// The best comes first.
    pub candidates: Vec<Candidate>,
    pub chunks: u32,
    /// The files of `scan` that the engine has left out. For a query, only those that it could not read.
    pub unfit: Vec<Skip>,
    pub scan: Arc<Scan>,
}

impl<'a> Query<'a> {
    pub fn new(call: &'a SearchCall, text: &'a str, limit: u32) -> Result<Self> {
        if !(1..=MAX_HITS).contains(&limit) {
            return Err(Error::HitCount);
        }
        if text.len() > MAX_TEXT_BYTES {
            return Err(Error::TextTooLong);
        }
        Ok(Self { text, is_sample: false, limit: limit as usize, except: None, call })
    }

    pub fn allows_file(&self, path: &str) -> bool {
        self.call.may_see(path)
    }

    pub fn allows_lines(&self, path: &str, (first, last): (u32, u32)) -> bool {
        self.except.is_none_or(|(seed, (start, end))| seed != path || last < start || first > end)
    }
}

impl Answer {
    /// What was left out, as far as the caller may learn of it.
    pub fn skipped<'a>(&'a self, call: &'a SearchCall) -> impl Iterator<Item = &'a Skip> {
        self.scan.skipped.iter().chain(&self.unfit).filter(|skip| call.may_see(&skip.path))
    }

    /// Why the index is empty, if it is.
    pub fn note(&self) -> Option<String> {
        (self.chunks == 0).then(|| self.scan.why_empty())
    }
}

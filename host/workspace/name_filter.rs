//! The globs of a listing or a search. They ignore case, in any script.

use std::sync::LazyLock;

use anyhow::Result;
use globset::GlobBuilder;
use regex::bytes::{Captures, Regex};
use regex::{RegexSet, RegexSetBuilder};

pub struct NameFilter(RegexSet);

impl NameFilter {
    pub fn new(globs: &[String]) -> Result<Self> {
        let patterns = globs.iter().map(|glob| pattern(glob)).collect::<Result<Vec<_>>>()?;
        Ok(Self(
            RegexSetBuilder::new(patterns)
                .case_insensitive(true)
                .dot_matches_new_line(true)
                .build()?,
        ))
    }

    /// With no globs, it takes everything.
    pub fn takes(&self, path: &str) -> bool {
        self.0.is_empty() || self.0.is_match(path)
    }
}

/// globset writes a regex for bytes, in which `?` is no `é`. This is the same for characters.
fn pattern(glob: &str) -> Result<String> {
    static ESCAPE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\\\\|\\x([89a-f][0-9a-f])").expect("it is valid"));
    let glob = GlobBuilder::new(glob).literal_separator(true).backslash_escape(true).build()?;
    let for_bytes = glob.regex().trim_start_matches("(?-u)").as_bytes();
    let unescape = |found: &Captures| {
        found.get(1).and_then(|byte| hex::decode(byte.as_bytes()).ok()).unwrap_or(found[0].into())
    };
    Ok(String::from_utf8(ESCAPE.replace_all(for_bytes, unescape).into())?)
}

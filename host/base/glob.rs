//! The one dialect of globs, for listings, searches, rights and settings alike.
//!
//! `*` and `?` stay within a name, `**` crosses folders, `[a-z]` and `{a,b}` offer a choice, and `\`
//! makes the next character plain. They count characters, not bytes.

use std::path::Path;
use std::sync::LazyLock;

use globset::GlobBuilder;
use regex::bytes::{Captures, Regex};
use regex::{RegexSet, RegexSetBuilder};

use super::paths;

#[derive(Clone, Copy, PartialEq)]
pub enum Case {
    Exact,
    Ignored,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Syntax(#[from] globset::Error),
    #[error(transparent)]
    TooComplex(#[from] regex::Error),
}

/// Matches what any of its globs matches. Without globs, it compiles nothing and matches nothing.
#[derive(Clone, Default)]
pub struct GlobSet(Option<RegexSet>);

impl GlobSet {
    pub fn new(globs: &[impl AsRef<str>], case: Case) -> Result<Self, Error> {
        if globs.is_empty() {
            return Ok(Self(None));
        }
        let patterns = globs.iter().map(|glob| to_regex(glob.as_ref()));
        let set = RegexSetBuilder::new(patterns.collect::<Result<Vec<_>, _>>()?)
            .case_insensitive(case == Case::Ignored)
            .dot_matches_new_line(true)
            .build()?;
        Ok(Self(Some(set)))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// `path` is written with `/`.
    pub fn matches(&self, path: &str) -> bool {
        self.0.as_ref().is_some_and(|set| set.is_match(path))
    }

    pub fn matches_path(&self, path: &Path) -> bool {
        !self.is_empty() && self.matches(&paths::with_slashes(path))
    }
}

/// A glob that matches only that text.
pub fn escape(text: &str) -> String {
    globset::escape(&text.replace('\\', r"\\"))
}

/// Matches a name against fixed lists of globs that each hold at most one `*`. It gives what a
/// [`GlobSet`] would, without the time that compiling one adds to a start.
pub fn name_matches<'a>(globs: impl IntoIterator<Item = &'a str>, name: &str) -> bool {
    globs.into_iter().any(|glob| match glob.split_once('*') {
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => glob == name,
    })
}

/// globset writes a regex for bytes, in which `?` does not match `é`. This turns its escaped bytes
/// back into characters.
fn to_regex(glob: &str) -> Result<String, Error> {
    static ESCAPE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\\\\|\\x([89a-f][0-9a-f])").expect("it is valid"));
    let glob = GlobBuilder::new(glob).literal_separator(true).backslash_escape(true).build()?;
    let for_bytes = glob.regex().trim_start_matches("(?-u)").as_bytes();
    let unescape = |found: &Captures| {
        found.get(1).and_then(|byte| hex::decode(byte.as_bytes()).ok()).unwrap_or(found[0].into())
    };
    Ok(String::from_utf8_lossy(&ESCAPE.replace_all(for_bytes, unescape)).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn globs_match_as_documented() {
        let cases = [
            ("*.rs", "main.rs", true),
            ("*.rs", "src/main.rs", false),
            ("**/*.rs", "main.rs", true),
            ("src/**", "src/a/b", true),
            ("*.{rs,toml}", "Cargo.toml", true),
            ("caf?", "café", true),
            ("[α-ω]", "λ", true),
            (r"\[id\].tsx", "[id].tsx", true),
            (r"\\xe9", r"\xe9", true),
            ("**/b", "line\nbreak/b", true),
            ("É.txt", "é.TXT", false),
        ];
        for (glob, path, expected) in cases {
            assert_eq!(
                GlobSet::new(&[glob], Case::Exact).unwrap().matches(path),
                expected,
                "{glob}"
            );
        }
        assert!(GlobSet::new(&["É.txt"], Case::Ignored).unwrap().matches("é.TXT"));
    }

    #[test]
    fn the_quick_match_for_names_agrees_with_a_glob_set() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut word = |max_length| -> String {
            let length = random.usize(..=max_length);
            (0..length).map(|_| random.choice(['a', '.', 'é']).unwrap()).collect()
        };
        for _ in 0..100 {
            let glob = format!("{}*{}", word(2), word(2));
            let set = GlobSet::new(&[&glob], Case::Exact).unwrap();
            for name in (0..50).map(|_| word(5)) {
                assert_eq!(name_matches([&*glob], &name), set.matches(&name), "{glob} {name}");
            }
        }
    }
}

//! Finds credentials in text by their shape and their surroundings, and masks them.
//!
//! Masking a harmless value costs little, and a false finding blocks a commit. So what only may be
//! a credential is masked, and what surely is one is a finding as well.

mod assignments;
mod commands;
mod manifests;
mod names;
mod origin;
mod private_keys;
mod tokens;
mod urls;
mod values;

use std::ops::Range;

use self::manifests::ManifestTracker;
use self::origin::Origin;
use self::private_keys::KeyTracker;
pub use self::private_keys::PRIVATE_KEY;

const MASK: &str = "[REDACTED]";

/// The comments with which other scanners are told that a line is fine.
const ALLOW_MARKS: [&str; 2] = ["gitleaks:allow", "pragma: allowlist secret"];

/// How far from a word its surroundings are read. It keeps the scan linear on a very long line.
const CONTEXT_BYTES: usize = 256;

#[derive(Clone, Copy, PartialEq)]
enum Certainty {
    Possible,
    Sure,
}

/// A credential in a line.
struct Found {
    range: Range<usize>,
    /// Completes "This line adds …".
    kind: &'static str,
    certainty: Certainty,
}

/// One word of a line, which may be a credential or say that one follows.
struct Word<'a> {
    line: &'a str,
    before: &'a str,
    text: &'a str,
    after: &'a str,
    origin: Origin,
}

pub struct Masked {
    pub text: String,
    /// What the line surely holds, if it does.
    pub finding: Option<&'static str>,
}

/// Reads a file line by line. It remembers what came before, since a private key spans many lines
/// and a value may stand below its name.
pub struct Scanner {
    origin: Origin,
    keys: KeyTracker,
    manifests: ManifestTracker,
    /// An earlier line that named something and gave no value.
    unfinished: String,
}

impl Scanner {
    pub fn for_file(path: &str) -> Self {
        Self {
            origin: Origin::of(path),
            keys: KeyTracker::default(),
            manifests: ManifestTracker::default(),
            unfinished: String::new(),
        }
    }

    /// None if the line holds nothing to mask.
    pub fn mask(&mut self, line: &str) -> Option<Masked> {
        let wrapped = self.wrapped_value(line);
        let in_manifest = self.manifests.find(line);
        if wrapped.is_none() && in_manifest.is_none() && !self.keys.is_in_key() && is_plain(line) {
            return None;
        }
        let origin = self.origin.at_line(line);
        let key = self.keys.find(line).map(|key| origin.doubt(key));
        let mut credentials = Vec::new();
        let mut from = 0;
        if let Some(known) = key.or(wrapped) {
            credentials.extend(all_in(&line[..known.range.start], 0, origin));
            from = known.range.end;
            credentials.push(known);
        }
        credentials.extend(all_in(line, from, origin));
        if credentials.is_empty()
            && let Some(range) = in_manifest
        {
            credentials.push(Found {
                range,
                kind: assignments::KIND,
                certainty: Certainty::Possible,
            });
        }
        if credentials.is_empty() {
            return None;
        }

        let mut text = String::new();
        let mut copied = 0;
        for Found { range, .. } in &credentials {
            text.extend([&line[copied..range.start], MASK]);
            copied = range.end;
        }
        let is_allowed = ALLOW_MARKS.iter().any(|mark| line.contains(mark));
        let sure = credentials.iter().find(|found| found.certainty == Certainty::Sure);
        let finding = if is_allowed { None } else { sure.map(|found| found.kind) };
        Some(Masked { text: text + &line[copied..], finding })
    }

    /// A value whose name stands on an earlier line. The two are judged as one line.
    fn wrapped_value(&mut self, line: &str) -> Option<Found> {
        let earlier = std::mem::take(&mut self.unfinished);
        let value = line.trim_start();
        if !earlier.is_empty() && assignments::stands_between(value) {
            self.unfinished = earlier;
            return None;
        }
        if assignments::is_unfinished(value) {
            self.unfinished = format!("{} ", end_of(value.trim_end()));
        } else if assignments::is_list_item(&earlier, value) {
            self.unfinished.clone_from(&earlier);
        }
        if earlier.is_empty() || !assignments::may_finish(&earlier, value) {
            return None;
        }
        let joined = [&earlier, value].concat();
        let found =
            all_in(&joined, 0, self.origin).find(|found| found.range.start >= earlier.len())?;
        let in_line = |at: usize| at - earlier.len() + (line.len() - value.len());
        Some(Found { range: in_line(found.range.start)..in_line(found.range.end), ..found })
    }
}

/// For a text that is no file, such as a commit message or a model's reply.
pub fn mask_text(text: &str) -> String {
    mask_file("", text)
}

pub fn mask_file(path: &str, text: &str) -> String {
    let mut scanner = Scanner::for_file(path);
    let mask = |line: &str| scanner.mask(line).map_or(line.to_owned(), |masked| masked.text);
    text.split('\n').map(mask).collect::<Vec<_>>().join("\n")
}

/// Rules out most lines at a glance. Every credential is a long run of characters, or stands near
/// a name, a flag or the marks of a URL.
fn is_plain(line: &str) -> bool {
    let mut run = 0;
    let mut last = 0;
    for &byte in line.as_bytes() {
        run = if IN_A_RUN[byte as usize] { run + 1 } else { 0 };
        if run == tokens::SHORTEST
            || matches!((last, byte), (_, b'@') | (b' ' | b'"' | b'\'', b'-'))
        {
            return false;
        }
        last = byte;
    }
    !names::may_be_in(line)
}

/// By byte: whether it can be part of a token, a URL or Base64.
const IN_A_RUN: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        table[byte as usize] =
            byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.' | b'+' | b'/' | b'=');
        byte += 1;
    }
    table
};

/// The credentials from the byte `from` on, in order and apart from each other.
fn all_in(line: &str, from: usize, origin: Origin) -> impl Iterator<Item = Found> {
    let mut start = from;
    std::iter::from_fn(move || {
        while start < line.len() {
            let rest = &line.as_bytes()[start..];
            let end = start + rest.iter().take_while(|&&byte| is_in_word(byte.into())).count();
            if end > start
                && let Some(found) = Word::at(line, start..end, origin).credential()
            {
                start = found.range.end;
                return Some(found);
            }
            start = end + 1;
        }
        None
    })
}

fn is_in_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-' | '.')
}

impl<'a> Word<'a> {
    fn at(line: &'a str, range: Range<usize>, origin: Origin) -> Self {
        let before = end_of(&line[..range.start]);
        let after = &line[range.end..];
        Self { line, before, text: &line[range], after, origin }
    }

    fn credential(&self) -> Option<Found> {
        if let Some(token) = tokens::find(self) {
            return Some(token);
        }
        let value = urls::find(self)
            .or_else(|| commands::find(self))
            .or_else(|| assignments::find(self))?;
        Some(self.sure_if_it_holds_a_token(value))
    }

    /// A vague name, or a place among tests, leaves doubt about a value. A service's token leaves none.
    fn sure_if_it_holds_a_token(&self, value: Found) -> Found {
        if value.certainty == Certainty::Sure {
            return value;
        }
        let words = self.line[value.range.clone()].split(|character| !is_in_word(character));
        let token_in =
            |word| tokens::find(&Self::at(self.line, range_in(self.line, word), self.origin));
        match words.filter_map(token_in).find(|token| token.certainty == Certainty::Sure) {
            Some(token) => Found { range: value.range, ..token },
            None => value,
        }
    }

    /// `part` is a slice of the line.
    fn found(&self, part: &str, kind: &'static str, certainty: Certainty) -> Found {
        Found { range: range_in(self.line, part), kind, certainty }
    }
}

/// Where `part`, which is a slice of `text`, lies in it.
fn range_in(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

fn start_of(text: &str) -> &str {
    &text[..text.floor_char_boundary(CONTEXT_BYTES)]
}

fn end_of(text: &str) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(CONTEXT_BYTES))..]
}

#[cfg(test)]
mod tests {
    use super::*;

    /// It is put together here, so that no scanner finds it in this file.
    fn token() -> String {
        ["ghp", "_", "k3Jd8Qw1Zx7Lm2Vb9Nc4Rt6Yp0Hs5Fg8Ae2U"].concat()
    }

    #[test]
    fn a_line_is_left_alone_or_masked_or_a_finding() {
        #[derive(Debug, PartialEq)]
        enum Verdict {
            Clean,
            Masked,
            Finding,
        }
        let token = token();
        let password = ["Vq7", "mK2xTp9Lw"].concat();
        let cases = [
            ("app.py", "total = price * count".to_owned(), Verdict::Clean),
            ("app.py", "password = read_password()".to_owned(), Verdict::Clean),
            ("app.yaml", "password: ${DB_PASSWORD}".to_owned(), Verdict::Clean),
            ("app.py", format!("client = Client('{token}')"), Verdict::Finding),
            ("app.py", format!("password = '{password}'"), Verdict::Finding),
            ("app.yaml", format!("password: {password}"), Verdict::Finding),
            ("app.py", format!("KEY = '{token}'"), Verdict::Finding),
            ("tests/test_app.py", format!("token = '{token}'"), Verdict::Finding),
            ("run.sh", format!("psql postgres://app:{password}@db.internal/app"), Verdict::Finding),
            ("tests/test_app.py", format!("password = '{password}'"), Verdict::Masked),
            ("app.py", format!("key = '{token}'  # gitleaks:allow"), Verdict::Masked),
        ];
        for (path, line, expected) in cases {
            let verdict = match Scanner::for_file(path).mask(&line) {
                None => Verdict::Clean,
                Some(Masked { text, finding }) => {
                    assert!(!text.contains(&token) && !text.contains(&password), "{text}");
                    if finding.is_some() { Verdict::Finding } else { Verdict::Masked }
                }
            };
            assert_eq!(verdict, expected, "{path}: {line}");
        }
    }

    #[test]
    fn masking_keeps_all_but_the_credential() {
        let text = format!("one\r\né {} two\n\n", token());
        assert_eq!(mask_text(&text), "one\r\né [REDACTED] two\n\n");
    }
}

//! Splits code and questions into the same terms.

use foldhash::HashSetExt;
use tantivy::tokenizer::{Token, TokenStream, Tokenizer};
use unicode_normalization::UnicodeNormalization;

use crate::base::text::definitions::is_identifier_character;

/// Longer runs are hashes and encoded data.
pub const MAX_TERM_BYTES: usize = 64;

/// Lowering a Turkish İ leaves it behind.
const DOT_ABOVE: char = '\u{307}';

pub fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character| !is_identifier_character(character)).filter(|run| !run.is_empty())
}

/// `parse`, `HTTP` and `Date` for `parse_HTTPDate`. A script without spaces gives each character
/// and each pair of neighbours.
pub fn for_each_part<'a>(identifier: &'a str, mut visit: impl FnMut(&'a str)) {
    if identifier.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return visit(identifier);
    }
    for piece in identifier.split('_').filter(|piece| !piece.is_empty()) {
        let mut start = 0;
        let mut previous = ' ';
        for (at, character) in piece.char_indices() {
            let end = at + character.len_utf8();
            let is_unspaced = |character| !identifier.is_ascii() && is_unspaced(character);
            let opens_word = character.is_uppercase()
                && (!previous.is_uppercase() || continues_as_word(&piece[end..]));
            if at > start && (opens_word || is_unspaced(character) || is_unspaced(previous)) {
                visit(&piece[start..at]);
                if is_unspaced(character) && is_unspaced(previous) {
                    visit(&piece[start..end]);
                }
                start = at;
            }
            previous = character;
        }
        visit(&piece[start..]);
    }
}

/// The last capital of `HTTPDate` starts a word, and that of `URLs` does not.
fn continues_as_word(rest: &str) -> bool {
    let lowercase = rest.len() - rest.trim_start_matches(char::is_lowercase).len();
    !matches!(&rest[..lowercase], "" | "s")
}

/// Thai, Lao, Tibetan, Burmese, Khmer, Chinese, Japanese, and Korean with its attached particles.
fn is_unspaced(character: char) -> bool {
    matches!(character as u32, 0xe00..=0x11ff | 0x1780..=0x17ff | 0x2e80..=0x9fff | 0xac00..=0xd7ff | 0xf900..=0xfaff | 0x20000..=0x3ffff)
}

/// One spelling for `user_id`, `userId` and `USER_ID`.
pub fn fold(word: &str) -> String {
    let mut folded = String::new();
    push_folded(&mut folded, word);
    folded
}

fn push_folded(target: &mut String, word: &str) {
    if word.is_ascii() {
        let start = target.len();
        word.split('_').for_each(|piece| target.push_str(piece));
        target[start..].make_ascii_lowercase();
    } else {
        target
            .push_str(&word.replace('_', "").to_uppercase().to_lowercase().replace(DOT_ABOVE, ""));
    }
}

/// An accent may be typed as one character or two, and a letter in full width.
pub fn normalized(text: &str) -> std::borrow::Cow<'_, str> {
    if text.is_ascii() { text.into() } else { text.nfkc().collect() }
}

/// The terms of `text`: every part followed by a space, and every identifier of several by a tab.
pub fn terms(text: &str) -> String {
    let mut terms = String::with_capacity(text.len());
    let mut add = |word: &str, end: char| {
        if word.len() <= MAX_TERM_BYTES {
            push_folded(&mut terms, word);
            terms.push(end);
        }
    };
    for identifier in identifiers(&normalized(text)) {
        let mut parts = 0;
        for_each_part(identifier, |part| {
            parts += 1;
            add(part, ' ');
        });
        if parts > 1 {
            add(identifier, '\t');
        }
    }
    terms
}

/// What a model is shown of some [`terms`]: plain words, so that no repetition drowns the rest.
pub fn distinct_parts<'a>(terms: impl Iterator<Item = &'a str>) -> String {
    let mut seen = foldhash::HashSet::with_capacity(256);
    let mut parts = String::new();
    for term in terms.flat_map(|terms| terms.split_inclusive([' ', '\t'])) {
        if term.ends_with(' ') && seen.insert(term) {
            parts.push_str(term);
        }
    }
    parts
}

/// Hands tantivy the terms that [`terms`] has made.
#[derive(Clone, Default)]
pub struct Spaced(Token);

pub struct SpacedStream<'a> {
    rest: &'a str,
    token: &'a mut Token,
}

impl Tokenizer for Spaced {
    type TokenStream<'a> = SpacedStream<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> SpacedStream<'a> {
        self.0.position = 0;
        SpacedStream { rest: text, token: &mut self.0 }
    }
}

impl TokenStream for SpacedStream<'_> {
    fn advance(&mut self) -> bool {
        let Some(end) = self.rest.bytes().position(|byte| byte <= b' ') else { return false };
        self.token.text.clear();
        self.token.text.push_str(&self.rest[..end]);
        self.rest = &self.rest[end + 1..];
        true
    }

    fn token(&self) -> &Token {
        self.token
    }

    fn token_mut(&mut self) -> &mut Token {
        self.token
    }
}

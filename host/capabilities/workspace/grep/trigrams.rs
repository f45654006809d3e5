//! Rules out a file without reading it. A trigram is a run of three bytes, and a file can match a
//! pattern only if it holds the trigrams that every match holds.

use regex_syntax::hir::{Hir, HirKind};

/// With a bit for this many bytes of text, about a third of the bits end up set.
const BYTES_PER_BIT: usize = 4;
const MIN_BITS: usize = 512;

/// The only letters beyond ASCII that are another case of an ASCII one: Kelvin's K and the long s.
const ODD_CASES: [&str; 2] = ["\u{212a}", "\u{17f}"];

/// A text's trigrams, without regard to the case of ASCII letters. It may claim one too many.
pub struct Trigrams(Box<[u64]>);

/// What a text must hold to match a pattern.
#[derive(Debug, PartialEq)]
pub enum Requirement {
    Trigram(u32),
    All(Vec<Self>),
    Any(Vec<Self>),
}

impl Trigrams {
    pub fn of(text: &str) -> Self {
        let bits = (text.len() / BYTES_PER_BIT).max(MIN_BITS).next_power_of_two();
        let has = |letter| memchr::memmem::find(text.as_bytes(), letter).is_some();
        if !text.is_ascii() && ODD_CASES.map(str::as_bytes).into_iter().any(has) {
            return Self([u64::MAX].into());
        }
        let mut set = Self(vec![0; bits / 64].into());
        let mut trigram = 0;
        for byte in text.bytes() {
            trigram = followed_by(trigram, byte);
            let (word, bit) = set.place_of(trigram);
            set.0[word] |= bit;
        }
        set
    }

    pub fn may_satisfy(&self, requirement: &Requirement) -> bool {
        match requirement {
            Requirement::Trigram(trigram) => {
                let (word, bit) = self.place_of(*trigram);
                self.0[word] & bit != 0
            }
            Requirement::All(parts) => parts.iter().all(|part| self.may_satisfy(part)),
            Requirement::Any(parts) => parts.iter().any(|part| self.may_satisfy(part)),
        }
    }

    fn place_of(&self, trigram: u32) -> (usize, u64) {
        // Fibonacci hashing, whose high bits are well mixed.
        let hash = (u64::from(trigram).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as usize;
        ((hash / 64) & (self.0.len() - 1), 1 << (hash % 64))
    }
}

impl Requirement {
    const NOTHING: Self = Self::All(Vec::new());

    pub fn of(pattern: &str, is_regex: bool) -> Self {
        if !is_regex {
            return Self::of_literal(pattern.as_bytes());
        }
        let mut parser = regex_syntax::ParserBuilder::new().utf8(false).build();
        parser.parse(pattern).map_or(Self::NOTHING, |syntax| Self::of_syntax(&syntax))
    }

    fn of_syntax(syntax: &Hir) -> Self {
        match syntax.kind() {
            HirKind::Literal(literal) => Self::of_literal(&literal.0),
            HirKind::Capture(capture) => Self::of_syntax(&capture.sub),
            HirKind::Repetition(repeated) if repeated.min > 0 => Self::of_syntax(&repeated.sub),
            HirKind::Concat(parts) => Self::All(parts.iter().map(Self::of_syntax).collect()),
            HirKind::Alternation(parts) => Self::Any(parts.iter().map(Self::of_syntax).collect()),
            _ => Self::NOTHING,
        }
    }

    /// Letters beyond ASCII have other bytes in another case, so their trigrams are not required.
    fn of_literal(literal: &[u8]) -> Self {
        let runs = literal.windows(3).filter(|run| run.is_ascii());
        let trigram = |run: &[u8]| Self::Trigram(run.iter().copied().fold(0, followed_by));
        Self::All(runs.map(trigram).collect())
    }
}

/// Setting bit 5 makes a letter lower case. It also confuses a few signs, which does no harm.
fn followed_by(trigram: u32, byte: u8) -> u32 {
    (trigram << 8 | u32::from(byte | 0x20)) & 0xff_ffff
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_is_ruled_out_only_if_it_cannot_match() {
        let cases = [
            ("let total = 1;", "TOTAL", false, true),
            ("let total = 1;", "totem", false, false),
            ("let total = 1;", r"tot\w+ = (one|1;)", true, true),
            ("let total = 1;", "sum|count", true, false),
            ("let total = 1;", "sum|t", true, true),
            ("let total = 1;", "(sum)?total", true, true),
            ("GRÖSSE", "grösse", false, true),
            ("273 \u{212a}elvin", "kelvin", false, true),
        ];
        for (text, pattern, is_regex, expected) in cases {
            let requirement = Requirement::of(pattern, is_regex);
            assert_eq!(Trigrams::of(text).may_satisfy(&requirement), expected, "{pattern}");
        }
    }
}

//! Hides the directives that a grammar would stumble over, in C, C++ and C#.
//!
//! All branches of an `#if` are parsed, one after the other, unless they split a statement. Then
//! only the first is, and the names in the others are possible uses.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::capabilities::code::extract::Code;

const COMMENT: &str = r"//[^\n]*|/\*(?s:.*?)\*/";
const STRING: &str = r#""(?:\\\r\n|\\(?s:.)|[^"\\\n])*""#;
const CHARACTER: &str = r"'(?:\\.|[^'\\\n])*'";
const RAW_STRING: &str = r#"R"\w*\((?s:.*?)\)\w*"|"""(?s:.*?)"""|@\$?"(?:[^"]|"")*""#;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let directive = format!(r"(?m:^)[ \t\x{{FEFF}}]*#(?:\\\r?\n|{STRING}|{COMMENT}|[^\n])*");
    let token =
        format!(r"{directive}|{COMMENT}|{RAW_STRING}|{STRING}|{CHARACTER}|\d[\w']*|\w+|::|->|\S");
    Regex::new(&token).expect("it is valid")
});

/// What a directive or the body of a macro consists of.
static PIECE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!(r"{COMMENT}|{STRING}|{CHARACTER}|\w+")).expect("it is valid")
});

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub text: &'a str,
    pub start: usize,
}

/// A file, and the parts of it that the parser is not to see.
#[derive(Default)]
pub struct Source<'a> {
    text: &'a str,
    hidden: Vec<Range<usize>>,
    words: Vec<Range<usize>>,
    macros: Vec<(Range<usize>, bool)>,
}

/// An `#if` that has not ended.
struct Conditional {
    /// How many tokens stand before it.
    start: usize,
    /// Whether the present branch is hidden, or one around it.
    is_hidden: bool,
}

impl Token<'_> {
    pub fn end(self) -> usize {
        self.start + self.text.len()
    }

    pub fn bytes(self) -> Range<usize> {
        self.start..self.end()
    }
}

impl<'a> Source<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, ..Self::default() }
    }

    /// Hides all directives but those that are `kept`, where a `#pragma` goes by its first word.
    /// Returns the tokens of the code that is left.
    pub fn hide_directives(&mut self, kept: &[&str]) -> Vec<Token<'a>> {
        let mut tokens = Vec::new();
        let mut open: Vec<Conditional> = Vec::new();
        for token in split(&TOKEN, self.text, 0).filter(|token| !is_comment(token.text)) {
            let is_hidden = open.last().is_some_and(|innermost| innermost.is_hidden);
            if !token.text.trim_start_matches([' ', '\t', '\u{feff}']).starts_with('#') {
                if is_hidden {
                    self.hide(&[token]);
                } else {
                    tokens.push(token);
                }
                continue;
            }
            let mut pieces = split(&PIECE, token.text, token.start);
            let directive = pieces.next().map_or("", |piece| piece.text);
            let pieces: Vec<_> = pieces.collect();
            let argument = pieces.first().map_or("", |piece| piece.text);
            let name = if directive == "pragma" { argument } else { directive };
            if !is_hidden && kept.contains(&name) {
                self.hide_comments(token, &pieces);
                continue;
            }
            self.hidden.push(token.bytes());
            if ["if", "elif", "undef"].iter().any(|start| directive.starts_with(start)) {
                let names =
                    pieces.iter().filter(|piece| is_word(piece.text) && piece.text != "defined");
                self.macros.extend(names.map(|name| (name.bytes(), false)));
            }
            if directive.starts_with("if") {
                open.push(Conditional {
                    start: tokens.len(),
                    is_hidden: is_hidden || argument == "0",
                });
            } else if directive == "endif" {
                open.pop();
            } else if directive.starts_with("el")
                && let Some(Conditional { start, .. }) = open.pop()
            {
                let is_in_hidden = open.last().is_some_and(|outer| outer.is_hidden);
                open.push(Conditional {
                    start,
                    is_hidden: is_in_hidden || !is_whole(&tokens[start..]),
                });
            }
        }
        tokens
    }

    /// A comment would end a `#define` early. The backslashes that continue its lines are kept, and
    /// so is a comment at its end: after spaces alone, the grammar takes the next line for the body.
    fn hide_comments(&mut self, directive: Token, pieces: &[Token]) {
        let end = directive.start + directive.text.trim_end().len();
        for comment in pieces.iter().filter(|piece| is_comment(piece.text) && piece.end() < end) {
            let mut start = comment.start;
            for part in comment.text.split('\\') {
                self.hidden.push(start..start + part.trim_end_matches('\r').len());
                start += part.len() + 1;
            }
        }
    }

    /// The names among the tokens stay as possible uses.
    pub fn hide(&mut self, tokens: &[Token]) {
        self.hidden.extend(tokens.iter().map(|token| token.bytes()));
        self.words
            .extend(tokens.iter().filter(|token| is_word(token.text)).map(|word| word.bytes()));
    }

    pub fn hide_macro(&mut self, name: Token, arguments: &[Token]) {
        self.hidden.push(name.bytes());
        self.macros.push((name.bytes(), !arguments.is_empty()));
        self.hide(arguments);
    }

    pub fn into_code(self) -> Code<'a> {
        Code { words: self.words, macros: self.macros, ..Code::without(self.text, self.hidden) }
    }
}

/// The names in the body of a macro.
pub fn words(body: &str) -> impl Iterator<Item = Token<'_>> {
    split(&PIECE, body, 0).filter(|piece| is_word(piece.text))
}

pub fn is_word(token: &str) -> bool {
    token.starts_with(|c: char| c.is_alphabetic() || c == '_') && !token.ends_with('"')
}

fn is_comment(token: &str) -> bool {
    token.starts_with("//") || token.starts_with("/*")
}

/// `offset` is the place of the text in its file.
fn split<'a>(
    pattern: &'static Regex,
    text: &'a str,
    offset: usize,
) -> impl Iterator<Item = Token<'a>> {
    pattern
        .find_iter(text)
        .map(move |found| Token { text: found.as_str(), start: offset + found.start() })
}

/// Whether the tokens of a branch are whole statements or items, so that another can follow.
fn is_whole(branch: &[Token]) -> bool {
    let (Some(first), Some(last)) = (branch.first(), branch.last()) else { return true };
    let count =
        |signs: [&str; 2]| branch.iter().filter(|token| signs.contains(&token.text)).count();
    !matches!(first.text, "{" | "=" | ":")
        && matches!(last.text, ";" | "}" | "," | ":")
        && count(["(", "{"]) == count([")", "}"])
}

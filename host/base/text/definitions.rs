//! Recognises a definition from its first line, in any language.
//!
//! Parsing would be exact, but takes several times as long as all the rest of indexing or of a diff.

use unicode_normalization::char::is_combining_mark;

#[derive(Clone, Copy)]
pub struct Definition<'a> {
    pub name: &'a str,
    pub kind: Kind,
}

/// The number is how strongly it answers a search for its name.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Value = 1,
    Function = 2,
    Type = 3,
}

/// What the line defines, as far as its words tell without parsing. It comes without its indentation.
pub fn on_line(line: &str, is_top_level: bool) -> Option<Definition<'_>> {
    let mut rest = line;
    let mut kind = None;
    let mut words_before = 0;
    loop {
        let (word, after) = leading_word(rest)?;
        rest = after.trim_start();
        let can_be_keyword = !rest.starts_with(['=', ':', '.', ',', ')']);
        match (keyword(word), kind) {
            (Keyword::NotADefinition, _) => return None,
            (Keyword::Modifier, _) if can_be_keyword => rest = skip_group(rest, '(', ')'),
            // A Go method has its receiver before its name.
            (Keyword::Defines(defined_kind), _) if can_be_keyword => {
                kind = Some(defined_kind);
                rest =
                    skip_group(skip_group(rest, '(', ')'), '<', '>').trim_start_matches(['*', ' ']);
            }
            // `def self.name`, `function module:name`
            (_, Some(Kind::Function)) if after.starts_with(['.', ':']) => rest = &after[1..],
            // In C, `struct` and `const` also begin declarations.
            (_, Some(Kind::Type)) if rest.ends_with(';') && !rest.contains(['=', '{', '(']) => {
                return None;
            }
            // With a `*`, as in `struct foo *f()`, the type is used and not defined.
            (_, Some(kind @ (Kind::Type | Kind::Function))) if !rest.starts_with('*') => {
                return Some(Definition { name: word, kind });
            }
            _ if rest.starts_with('(') => return signature(word, rest, words_before),
            _ if words_before == 0 || kind.is_some() => {
                match assignment(word, rest, is_top_level) {
                    None => rest = skip_type_marks(rest),
                    definition => return definition,
                }
            }
            _ => rest = skip_type_marks(rest),
        }
        words_before += 1;
    }
}

/// `int name(...) {`, as opposed to a call or a prototype.
fn signature<'a>(name: &'a str, rest: &str, words_before: u32) -> Option<Definition<'a>> {
    let may_have_body = match words_before {
        0 => rest.ends_with('{') && !rest.contains("=>") && skip_group(rest, '(', ')') != rest,
        _ => !rest.ends_with(';'),
    };
    may_have_body.then_some(Definition { name, kind: Kind::Function })
}

fn assignment<'a>(name: &'a str, rest: &str, is_top_level: bool) -> Option<Definition<'a>> {
    let (before, value) = rest.split_once('=').filter(|(_, value)| !value.starts_with('='))?;
    let is_assignment = before.is_empty() || before.starts_with(':') && !before.starts_with("::");
    let is_function = value.contains("=>") || value.trim_start().starts_with("function");
    let kind = if is_function { Kind::Function } else { Kind::Value };
    (is_assignment && is_top_level).then_some(Definition { name, kind })
}

enum Keyword {
    Defines(Kind),
    Modifier,
    NotADefinition,
    None,
}

fn keyword(word: &str) -> Keyword {
    match word {
        "class" | "struct" | "interface" | "trait" | "enum" | "union" | "type" | "typealias"
        | "record" | "object" | "protocol" | "module" | "defmodule" | "defprotocol" | "newtype"
        | "data" | "actor" | "message" | "service" | "contract" => Keyword::Defines(Kind::Type),
        "def" | "defp" | "defmacro" | "fn" | "func" | "fun" | "function" | "sub" | "proc"
        | "macro_rules!" | "#define" => Keyword::Defines(Kind::Function),
        "const" | "let" | "var" | "val" => Keyword::Defines(Kind::Value),
        "pub" | "public" | "private" | "protected" | "internal" | "export" | "default"
        | "static" | "abstract" | "final" | "sealed" | "open" | "override" | "virtual"
        | "async" | "unsafe" | "extern" | "inline" | "declare" | "partial" | "readonly"
        | "local" | "typedef" | "suspend" | "implicit" | "fileprivate" => Keyword::Modifier,
        "if" | "else" | "elif" | "elsif" | "for" | "foreach" | "while" | "switch" | "when"
        | "catch" | "try" | "return" | "throw" | "raise" | "await" | "yield" | "assert"
        | "with" | "import" | "from" | "use" | "using" | "not" | "and" | "or" | "in" | "is"
        | "go" | "defer" | "do" | "impl" | "the" | "to" | "of" => Keyword::NotADefinition,
        _ => Keyword::None,
    }
}

pub fn is_identifier_character(character: char) -> bool {
    if character.is_ascii() {
        character.is_ascii_alphanumeric() || character == '_'
    } else {
        character.is_alphanumeric() || is_combining_mark(character)
    }
}

fn leading_word(text: &str) -> Option<(&str, &str)> {
    let text = text.strip_prefix('$').unwrap_or(text);
    let unusual = ["#define", "macro_rules!"].into_iter().find(|word| text.starts_with(word));
    let end = || text.find(|character| !is_identifier_character(character)).unwrap_or(text.len());
    Some(text.split_at(unusual.map_or_else(end, str::len))).filter(|(word, _)| !word.is_empty())
}

fn skip_type_marks(text: &str) -> &str {
    let text = skip_group(text, '<', '>');
    text.strip_prefix("::").unwrap_or(text).trim_start_matches(['*', '&', '[', ']', '?', '~', ' '])
}

/// What follows the bracket that `text` starts with, if it closes on this line.
fn skip_group(text: &str, open: char, close: char) -> &str {
    if !text.starts_with(open) {
        return text;
    }
    let mut depth = 0;
    let end = text.find(|character| {
        depth += i32::from(character == open) - i32::from(character == close);
        depth == 0
    });
    end.map_or(text, |end| text[end + 1..].trim_start())
}

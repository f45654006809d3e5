//! Hides the macros that stand where the grammar allows no name, as in `class API Shape`.
//!
//! A macro's definition is usually in another file, so it is told by its spelling and its neighbours.

use super::preprocessor::{Source, Token, is_word};
use crate::capabilities::code::extract::Code;

/// How far the end of a name with scopes and template arguments is looked for.
const MAX_NAME_TOKENS: usize = 64;

/// Walks through the tokens of a file.
struct Cursor<'a> {
    text: &'a str,
    tokens: &'a [Token<'a>],
    /// For each parenthesis, the index of the other one of its pair.
    partners: Vec<Option<usize>>,
    /// The indexes of the tokens that have been passed and not hidden.
    kept: Vec<usize>,
    /// The present token.
    start: usize,
    /// The token after it and after its arguments.
    end: usize,
}

pub fn code(text: &str) -> Code<'_> {
    let mut source = Source::new(text);
    let tokens = source.hide_directives(&["define", "include", "once"]);
    let partners = pair_parentheses(&tokens);
    let mut cursor = Cursor { text, tokens: &tokens, partners, kept: Vec::new(), start: 0, end: 0 };
    while let Some(&token) = tokens.get(cursor.start) {
        let after = cursor.start + 1;
        let takes_arguments =
            cursor.at(after) == "(" && cursor.before(1) != "if" && token.text != "__extension__";
        let closing = if takes_arguments { cursor.partners[after] } else { None };
        cursor.end = closing.map_or(after, |closing| closing + 1);
        let arguments = &tokens[after..cursor.end];
        if let Some(closing) = closing.filter(|_| token.text == "_Atomic") {
            // The grammar knows `_Atomic int`, but not `_Atomic(int)`.
            source.hide(&tokens[cursor.start..=after]);
            source.hide(&tokens[closing..=closing]);
            cursor.start = after + 1;
        } else if cursor.is_decoration() {
            source.hide_macro(token, arguments);
            cursor.start = cursor.end;
        } else if cursor.has_type_arguments() {
            source.hide(arguments);
            cursor.kept.push(cursor.start);
            cursor.start = cursor.end;
        } else {
            cursor.kept.push(cursor.start);
            cursor.start = after;
        }
    }
    source.into_code()
}

impl<'a> Cursor<'a> {
    /// Whether the code makes more sense without the present token and its arguments.
    fn is_decoration(&self) -> bool {
        let (word, previous, next) = (self.at(self.start), self.before(1), self.at(self.end));
        if !is_macro(word) && !word.starts_with("__") {
            return word == "_Pragma";
        }
        if matches!(word, "__attribute__" | "__attribute" | "__declspec" | "__extension__")
            || self.follows_parameters()
        {
            return true;
        }
        if !is_macro(word) {
            return self.has_arguments() && self.stands_alone();
        }
        if matches!(previous, "class" | "struct" | "union" | "enum") {
            // In `struct FILE file;` it is the name of the type.
            let second = self.at(self.end + 1);
            let opens_type = matches!(second, "{" | ":" | "final" | "<" | "::");
            return is_name(next)
                && (opens_type || previous == "class" || (is_macro(next) && is_name(second)));
        }
        if ends_declarator(next) || next == ")" {
            return self.follows_declared_name();
        }
        previous == "if"
            || starts_declaration(next)
            || self.stands_alone()
            || self.precedes_declared_name()
    }

    /// `EXPORT(int) f();` and `va_arg(list, int)` are understood once their arguments are gone.
    fn has_type_arguments(&self) -> bool {
        let word = self.at(self.start);
        self.has_arguments() && (word == "va_arg" || (is_macro(word) && is_name(self.at(self.end))))
    }

    /// `void f() const NOEXCEPT {`, but not `(int) MAX;` or `if (a) FAIL();`.
    fn follows_parameters(&self) -> bool {
        let mut earlier = self.kept.iter().rev().take(4).copied();
        let closing = earlier.find(|&index| !is_qualifier(self.at(index)));
        let opening =
            closing.filter(|&index| self.at(index) == ")").and_then(|index| self.partners[index]);
        let Some(opening) = opening else { return false };
        let head = |distance: usize| self.at(opening.wrapping_sub(distance));
        let is_function = is_name(head(1))
            || head(1) == "noexcept"
            || (2..=4).any(|distance| head(distance) == "operator");
        let next = self.at(self.end);
        is_function
            && (ends_declarator(next)
                || is_qualifier(next)
                || is_macro(next)
                || next.starts_with("__"))
    }

    /// `int count GUARDED_BY(lock);`
    fn follows_declared_name(&self) -> bool {
        if self.before(1) == "]" {
            let is_attribute = self.before(2) == "]";
            return self.has_arguments()
                && !is_attribute
                && self.before(2) != "["
                && self.at(self.end) == ";";
        }
        let before_name = if self.before(2) == "const" { self.before(3) } else { self.before(2) };
        is_name(self.before(1))
            && (ends_type(before_name) || matches!(before_name, ">" | "namespace"))
    }

    /// `BEGIN_NAMESPACE` on its own line, but not a function's result type or an enum's only item.
    fn stands_alone(&self) -> bool {
        let (previous, next) = (self.before(1), self.at(self.end));
        let gap = |next: &Token| &self.text[self.tokens[self.end - 1].end()..next.start];
        let ends_line = self.tokens.get(self.end).is_none_or(|next| gap(next).contains('\n'));
        let precedes_function = next == "operator"
            || (is_name(next) && !is_macro(next) && self.at(self.after_name(self.end)) == "(");
        matches!(previous, "" | ";" | "{" | "}" | ":")
            && ends_line
            && ((is_word(next) && !is_qualifier(next)) || matches!(next, "" | "}" | "~" | "["))
            && (self.has_arguments() || !(precedes_function || (previous == "{" && next == "}")))
    }

    /// `int CDECL f()` and `API Shape f()`, but not `BOOL f()`.
    fn precedes_declared_name(&self) -> bool {
        let next = self.at(self.end);
        let first = if next == "const" { self.end + 1 } else { self.end };
        if !is_name(self.at(first)) {
            return starts_declaration(self.at(first));
        }
        let second = self.after_name(first);
        let word = self.at(second);
        // In `DWORD count GUARDED_BY(lock);` the last name is not the one that is declared.
        let is_declared =
            is_name(word) && (!is_macro(word) || is_macro(next) || is_name(self.at(second + 1)));
        ends_type(self.before(1))
            || is_declared
            || matches!(word, "*" | "&" | "operator")
            || starts_declaration(word)
    }

    /// The index of the token after the name, such as `a::B<C>`, that starts at `start`.
    fn after_name(&self, start: usize) -> usize {
        let mut depth = 0;
        for index in start + 1..start + MAX_NAME_TOKENS {
            match self.at(index) {
                "<" => depth += 1,
                ">" => depth -= 1,
                "::" | "const" => {}
                _ if depth > 0 || self.at(index - 1) == "::" => {}
                _ => return index,
            }
        }
        start + MAX_NAME_TOKENS
    }

    fn has_arguments(&self) -> bool {
        self.end > self.start + 1
    }

    /// Empty outside the file.
    fn at(&self, index: usize) -> &'a str {
        self.tokens.get(index).map_or("", |token| token.text)
    }

    /// The token that the parser will see at that distance before the present one.
    fn before(&self, distance: usize) -> &'a str {
        self.kept.iter().nth_back(distance - 1).map_or("", |&index| self.at(index))
    }
}

fn pair_parentheses(tokens: &[Token]) -> Vec<Option<usize>> {
    let mut partners = vec![None; tokens.len()];
    let mut open = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        if token.text == "(" {
            open.push(index);
        } else if token.text == ")"
            && let Some(opening) = open.pop()
        {
            partners[opening] = Some(index);
            partners[index] = Some(opening);
        }
    }
    partners
}

/// Whether it is spelled as macros are by custom.
pub fn is_macro(token: &str) -> bool {
    is_word(token) && token.len() > 2 && token.chars().all(|c| c.is_ascii() && !c.is_lowercase())
}

/// Whether it is a word, and no keyword.
pub fn is_name(token: &str) -> bool {
    const OTHER_KEYWORDS: [&str; 25] = [
        "alignas",
        "and",
        "case",
        "co_await",
        "co_return",
        "co_yield",
        "concept",
        "decltype",
        "delete",
        "do",
        "else",
        "for",
        "goto",
        "if",
        "new",
        "not",
        "operator",
        "or",
        "requires",
        "return",
        "sizeof",
        "switch",
        "throw",
        "try",
        "while",
    ];
    let is_access = matches!(token, "public" | "protected" | "private");
    is_word(token)
        && !(starts_declaration(token)
            || is_qualifier(token)
            || is_access
            || OTHER_KEYWORDS.contains(&token))
}

fn starts_declaration(token: &str) -> bool {
    const SPECIFIERS: [&str; 20] = [
        "class",
        "consteval",
        "constexpr",
        "enum",
        "explicit",
        "extern",
        "friend",
        "inline",
        "mutable",
        "namespace",
        "register",
        "static",
        "struct",
        "template",
        "thread_local",
        "typedef",
        "typename",
        "union",
        "using",
        "virtual",
    ];
    is_primitive(token) || SPECIFIERS.contains(&token)
}

fn is_primitive(token: &str) -> bool {
    matches!(
        token,
        "auto"
            | "bool"
            | "char"
            | "double"
            | "float"
            | "int"
            | "long"
            | "short"
            | "signed"
            | "unsigned"
            | "void"
    )
}

fn is_qualifier(token: &str) -> bool {
    matches!(token, "const" | "final" | "noexcept" | "override" | "restrict" | "volatile")
}

fn ends_type(token: &str) -> bool {
    is_name(token) || is_primitive(token) || matches!(token, "*" | "&")
}

fn ends_declarator(token: &str) -> bool {
    matches!(token, "{" | ";" | ":" | "=" | "," | "->")
}

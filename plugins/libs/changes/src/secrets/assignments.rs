//! Values that are credentials because of the name that they are given.

use super::names::Name;
use super::origin::Syntax;
use super::values::{self, Tie};
use super::{CONTEXT_BYTES, Certainty, Found, Word, is_in_word, names, start_of};

pub const KIND: &str = "a hard-coded credential";

pub const QUOTES: [char; 3] = ['"', '\'', '`'];
const BLANKS: [char; 2] = [' ', '\t'];

/// The longest come first. `:-` gives a shell variable's default, and `||` and `??` one in code.
const OPERATORS: [&str; 9] = [":=", "=>", "?=", ":-", "||", "??", "?:", "=", ":"];

/// What stands between a name and its value where each has a field of its own.
const VALUE_LABELS: [&str; 6] =
    ["value", "Value", "default", "ParameterValue", "<value", "<string"];

/// How many characters of other code may stand between a name and a quoted value.
const LONGEST_GAP: usize = 32;

/// How many escaped quotes in one string are passed over.
const MAX_ESCAPES: usize = 8;

pub fn find(word: &Word) -> Option<Found> {
    let name = name_of(word)?;
    let judged = |(value, tie)| {
        let is_prose = word.origin.syntax == Syntax::Prose;
        let tie = if is_prose && tie == Tie::Setting { Tie::Adjacent } else { tie };
        let mut found = word.found(value, KIND, values::judge(name, value, tie, word.origin)?);
        if value.len() > CONTEXT_BYTES / 2 {
            // Only the start of a very long value has been read.
            let rest = &word.line[found.range.end..];
            found.range.end += rest
                .find(|c: char| c.is_whitespace() || "\"'`<\\".contains(c))
                .unwrap_or(rest.len());
        }
        // Nearly every key that is called nothing more only looks something up.
        if word.text.eq_ignore_ascii_case("key") {
            found.certainty = Certainty::Possible;
        }
        Some(found)
    };
    value_after(word).into_iter().chain(later_literals(word.after)).find_map(judged)
}

fn name_of(word: &Word) -> Option<Name> {
    let name = Name::of(word.text)?;
    // As in `checksum/secret` and `actions/create-token`, the whole path decides.
    if let Some(before) = word.before.strip_suffix('/') {
        let parent = before.rsplit(|c| !is_in_word(c)).next()?;
        Name::of(&format!("{parent}_{}", word.text))?;
    }
    let is_code = word.origin.syntax == Syntax::Code;
    match word.text {
        "key" | "Key" if word.origin.syntax != Syntax::Config => None,
        "pass" if is_code && !word.after.starts_with(':') => Some(Name::Vague),
        _ => Some(name),
    }
}

fn value_after<'a>(word: &Word<'a>) -> Option<(&'a str, Tie)> {
    let unescaped = word.after.strip_prefix('\\').unwrap_or(word.after);
    let is_name_quoted = unescaped.starts_with(QUOTES);
    let after_name = unescaped.strip_prefix(QUOTES).unwrap_or(word.after);
    let after_name = after_name.strip_prefix([']', ')']).unwrap_or(after_name);
    let rest = after_value_label(after_name).unwrap_or(after_name).trim_start_matches(BLANKS);

    let is_tag = word.before.ends_with('<') && rest.len() < after_name.len() && !is_name_quoted;
    let after_attributes =
        start_of(rest).find('>').filter(|at| is_tag && !rest[..*at].ends_with('/'));
    if let Some(content) = rest[after_attributes.unwrap_or(0)..].strip_prefix('>') {
        let content = content.strip_prefix("<![CDATA[").unwrap_or(content);
        let length = start_of(content).find("]]>").or(start_of(content).find("</"))?;
        return Some((content[..length].trim(), Tie::Setting));
    }
    if rest.starts_with("==") || rest.starts_with("::") {
        return None;
    }
    if let Some(operator) = OPERATORS.iter().find(|operator| rest.starts_with(**operator)) {
        return assigned(word, &rest[operator.len()..]);
    }
    if let Some(argument) = rest.strip_prefix('(') {
        let method = word.text.rsplit('.').next()?.to_lowercase();
        let is_setter = ["set", "with", "password"].iter().any(|start| method.starts_with(start));
        return Some((
            quoted(argument.trim_start())?,
            if is_setter { Tie::Adjacent } else { Tie::FirstArgument },
        ));
    }
    if is_name_quoted {
        return Some((quoted(rest.strip_prefix(',').unwrap_or(rest).trim_start())?, Tie::Adjacent));
    }
    if !after_name.starts_with(BLANKS) {
        return None;
    }
    match quoted(rest).or_else(|| quoted(after_type(rest)?)) {
        Some(value) => Some((value, Tie::Adjacent)),
        None if word.origin.syntax == Syntax::Code && !is_in_string(word) => None,
        None => Some((unquoted(rest, &QUOTES)?, Tie::Adjacent)),
    }
}

/// From `" value="…"` or `</key> <string>…`, the operator and what follows it.
fn after_value_label(after_name: &str) -> Option<&str> {
    let rest = after_name
        .strip_prefix("</key>")
        .or(after_name.strip_prefix("</name>"))
        .unwrap_or(after_name);
    let label = rest.trim_start_matches([' ', '\t', ',', '{', '"']);
    let after_label = VALUE_LABELS.iter().find_map(|known| label.strip_prefix(known))?;
    Some(after_label.strip_prefix('"').unwrap_or(after_label))
}

/// The value in what follows an operator.
fn assigned<'a>(word: &Word, after_operator: &'a str) -> Option<(&'a str, Tie)> {
    let is_code = word.origin.syntax == Syntax::Code;
    let rest = after_operator.trim_start_matches(BLANKS);
    // In YAML, these marks say that the value is on the next line.
    let rest = ["| ", "|- ", "> ", ">- ", "- "]
        .iter()
        .find_map(|mark| rest.strip_prefix(mark))
        .unwrap_or(rest);
    // `name=value` with no spaces, as in a shell, a URL or a connection string.
    let is_tight = word.after.starts_with('=') && rest.len() == after_operator.len();
    if let Some(value) = quoted(rest).or_else(|| quoted(after_type(rest)?)) {
        return Some((value, if is_code { Tie::Literal } else { Tie::Setting }));
    }
    if is_code && !(is_tight && is_in_string(word)) {
        return None;
    }

    let value = unquoted_setting(word, rest, is_tight)?;
    let following = rest[value.len()..].trim_start();
    // Code in a file of an unknown kind gives itself away by how its lines end.
    let is_statement = !is_tight && matches!(following.trim_end(), "," | ";");
    let is_whole = is_tight
        || following.is_empty()
        || following.starts_with(['#', ';', ',', '}', '"', '\'', '\\']);
    if is_statement {
        return None;
    }
    Some((value, if is_whole { Tie::Setting } else { Tie::Adjacent }))
}

/// The value without quotes that `rest` starts with. What stands before the name says where it ends.
fn unquoted_setting<'a>(word: &Word, rest: &'a str, is_tight: bool) -> Option<&'a str> {
    let mut ends = match word.before.chars().next_back() {
        Some('?' | '&') => vec!['&', '<', ')', '#'],
        Some('{') => vec!['}'],
        _ if is_tight && word.before.contains('=') => vec![';'],
        _ => Vec::new(),
    };
    // A quote ends the value only if one has been opened.
    ends.extend(QUOTES.iter().filter(|quote| word.before.contains(**quote)));
    let mut value = unquoted(rest, &ends)?;
    // In a connection string, it may hold spaces.
    if word.before.ends_with(';')
        && let Some((whole, _)) = start_of(rest).split_once(';')
        && whole.matches(' ').count() == 1
        && !whole.contains(QUOTES)
    {
        value = whole;
    }
    let up_to_comment = start_of(rest).split(" #").next()?.trim_end();
    if value.chars().all(char::is_alphabetic) && values::is_passphrase(up_to_comment, 3) {
        value = up_to_comment;
    }
    Some(value)
}

/// What follows the `=` in `&str = "…"`.
fn after_type(text: &str) -> Option<&str> {
    let (annotation, value) = start_of(text).split_once(" = ")?;
    let is_type = !annotation.contains([',', '(', ';', '"', ' ']) || annotation.starts_with("&'");
    is_type.then(|| &text[start_of(text).len() - value.len()..])
}

/// Whether the word seems to stand inside a string, such as a connection string or a command.
fn is_in_string(word: &Word) -> bool {
    word.before.contains(QUOTES) && !word.before.trim_end().ends_with([',', '(', '$', '.'])
}

/// The next few strings of the same statement.
fn later_literals(after: &str) -> impl Iterator<Item = (&str, Tie)> {
    const MAX_STRINGS: usize = 3;
    let mut rest = after.strip_prefix(QUOTES).unwrap_or(after);
    let mut tie = Tie::FirstArgument;
    let next = move || {
        let mut gap = rest.char_indices().take(LONGEST_GAP).take_while(|(_, c)| !";}".contains(*c));
        let (at, _) = gap.find(|(_, c)| QUOTES.contains(c))?;
        let value = quoted(&rest[at..])?;
        // After another name, the string is that one's value.
        if tie == Tie::LaterArgument && rest[..at].contains([':', '=']) {
            return None;
        }
        let own_tie = if rest[..at].contains(',') { Tie::LaterArgument } else { tie };
        tie = Tie::LaterArgument;
        rest = rest.get(at + value.len() + 2..).unwrap_or_default();
        Some((value, own_tie))
    };
    std::iter::from_fn(next).take(MAX_STRINGS)
}

/// The content of the string that `text` starts with, which may itself stand in a string.
pub fn quoted(text: &str) -> Option<&str> {
    let text = text.strip_prefix(['b', 'r', 'u', 'N', '@']).unwrap_or(text);
    let closing =
        ["\"", "'", "`", "\\\"", "&quot;"].into_iter().find(|quote| text.starts_with(quote))?;
    let content = &text[closing.len()..];
    let is_escaped = |at: usize| closing.len() == 1 && content[..at].ends_with('\\');
    let end = content
        .match_indices(closing)
        .map(|(at, _)| at)
        .take(MAX_ESCAPES)
        .find(|at| !is_escaped(*at));
    Some(&content[..end.or_else(|| content.find(closing)).unwrap_or(content.len())])
}

/// The value that `text` starts with, up to a space or one of `ends`. None if it is code.
pub fn unquoted<'a>(text: &'a str, ends: &[char]) -> Option<&'a str> {
    let value = start_of(text).split(|c: char| c.is_whitespace() || ends.contains(&c)).next()?;
    let value = value.trim_end_matches([',', ';', '\\']);
    let is_call = value.split_once(['(', '[', '<']).is_some_and(|(callee, arguments)| {
        let is_made_up = callee.contains(char::is_uppercase) && callee.contains(char::is_numeric);
        let is_closed_or_cut = arguments.is_empty()
            || arguments.contains(QUOTES)
            || arguments.ends_with([')', ']', '>', '(']);
        is_closed_or_cut && !is_made_up
    });
    (!is_call && !value.contains("::")).then_some(value)
}

/// Whether the line may name a credential whose value is still to come.
pub fn is_unfinished(line: &str) -> bool {
    let line = line.trim_end();
    let is_open = line.ends_with(['=', ':', '(', '|', '>', '-']);
    let label = line.trim_start_matches(['-', ' ', '"']);
    let is_label =
        ["name", "Name", "key", "ParameterKey", "variable "].iter().any(|it| label.starts_with(it));
    (is_open || is_label) && names::may_be_in(line)
}

/// The fields of a Terraform variable that may come before its default.
pub fn stands_between(line: &str) -> bool {
    ["type ", "description ", "sensitive "].iter().any(|field| line.starts_with(field))
}

pub fn may_finish(earlier: &str, line: &str) -> bool {
    let is_block = [": | ", ": |- ", ": > ", ": >- "].iter().any(|mark| earlier.ends_with(mark));
    let is_key = |text: &str| line.split_once(text).is_some_and(|(_, rest)| rest.contains(':'));
    let is_lone_string = quoted(line).is_some_and(|text| !is_key(text));
    is_block || is_list_item(earlier, line) || is_lone_string || after_value_label(line).is_some()
}

/// Whether the line is one of the items of a YAML list that `earlier` names.
pub fn is_list_item(earlier: &str, line: &str) -> bool {
    earlier.ends_with(": ") && line.starts_with("- ")
}

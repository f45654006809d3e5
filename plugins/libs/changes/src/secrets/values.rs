//! Whether a value is a credential, given its shape, its name and how closely the two are tied.

use super::Certainty::{self, Possible, Sure};
use super::names::Name;
use super::origin::{Origin, is_listed};
use super::start_of;

/// A value that holds one of these stands in for a real one.
const STAND_IN_PARTS: [&str; 12] = [
    "example",
    "changeme",
    "change_me",
    "change-me",
    "placeholder",
    "redacted",
    "replace",
    "xxxxxxx",
    "****",
    "...",
    "…",
    "://",
];

/// The same, but so short that a generated key may hold one by chance.
const SHORT_STAND_IN_PARTS: [&str; 5] = ["your", "xxxx", "dummy", "sample", "fake"];

/// Whole values that say what a credential is, or that there is none.
const KEYWORDS: &str = "true false null none nil undefined empty string text required optional prompt hidden \
    todo write read inherit pass passwd password secret token";

/// Passwords that everyone knows, without their digits.
const COMMON_PASSWORDS: &str = "admin root postgres mysql guest user qwerty abc abcd letmein welcome hunter foo bar \
    foobar secret pass changeit";

const CREDENTIAL_PARTS: [&str; 7] = ["pass", "pwd", "secret", "token", "key", "auth", "credential"];
const SENTENCE_WORDS: &str =
    "a an and are be can for from in is must no not of on or the this to used with";

const SYMBOLS: [char; 12] = ['!', '@', '#', '$', '%', '^', '&', '*', '+', '~', '?', '='];
const SEPARATORS: [char; 5] = ['-', '_', '.', '/', ':'];

/// How surely the value belongs to the name. The weakest comes first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Tie {
    /// It is a later argument of the same call: `oauth("id", "…")`.
    LaterArgument,
    /// It is the first string in the code that follows the name: `key = String::from("…")`.
    FirstArgument,
    /// They only stand side by side: `password …`.
    Adjacent,
    /// A string that code assigns, which may be a label or a field's name as well.
    Literal,
    /// A setting in a config file, a URL or a command.
    Setting,
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Generated,
    /// Letters with digits or symbols: `Tr0ub4dor&3`.
    Mixed,
    /// Words in one letter case, with separators: `db-main-2`.
    Joined,
    /// Only letters, or only digits.
    Word,
    Phrase,
}

pub fn judge(name: Name, value: &str, tie: Tie, origin: Origin) -> Option<Certainty> {
    let value = start_of(value);
    if is_stand_in(value) {
        return None;
    }
    let certainty = by_shape(name, value, tie)?;
    match (origin.is_sample, is_throwaway(value)) {
        (false, false) => Some(certainty),
        (false, true) => Some(Possible),
        (true, false) if certainty == Sure => Some(Possible),
        (true, _) => None,
    }
}

fn by_shape(name: Name, value: &str, tie: Tie) -> Option<Certainty> {
    let length = value.chars().count();
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    let lower = value.to_lowercase();
    let is_about_credentials = CREDENTIAL_PARTS.iter().any(|part| lower.contains(part));
    let is_assigned = tie >= Tie::Literal;

    match (Shape::of(value), name) {
        (Shape::Generated, Name::Key) if length >= 24 && is_assigned => Some(Sure),
        (Shape::Mixed, Name::Key)
            if length >= 32 && tie == Tie::Setting && value.chars().all(char::is_alphanumeric) =>
        {
            Some(Possible)
        }
        (_, Name::Key) => None,
        // The name of a type, or the address of a contract.
        (_, Name::Vague)
            if lower.contains("token") || (lower.starts_with("0x") && length == 42) =>
        {
            None
        }
        (Shape::Generated, _) => Some(if tie == Tie::LaterArgument { Possible } else { Sure }),
        _ if tie <= Tie::FirstArgument => None,

        // With no digit, it may be a label such as `Password*`.
        (Shape::Mixed, Name::Password) if length >= 6 && is_assigned => {
            Some(if has_digit { Sure } else { Possible })
        }
        (Shape::Mixed, Name::Password) if length >= 8 && has_digit => Some(Sure),
        (Shape::Mixed, Name::Secret) if length >= 8 && has_digit => Some(Sure),
        (Shape::Mixed, Name::Vague)
            if length >= 8 && is_assigned && has_digit && value.contains(SYMBOLS) =>
        {
            Some(Possible)
        }
        // As in `auth user:password`.
        (Shape::Mixed, Name::Vague)
            if length >= 12 && has_digit && value.matches(':').count() == 1 =>
        {
            Some(Possible)
        }
        _ if !is_assigned => None,
        // Two words may be a label, as in `"password": "too short"`.
        (Shape::Phrase, Name::Secret) if is_passphrase(value, 2) => Some(Possible),
        (Shape::Phrase, Name::Password) if !is_about_credentials && is_passphrase(value, 3) => {
            Some(Possible)
        }
        (Shape::Phrase, Name::Password)
            if tie == Tie::Setting && has_digit && value.matches(' ').count() == 1 =>
        {
            Some(Possible)
        }
        (Shape::Phrase, _) => None,

        // In code, `"new_password"` is the name of a field.
        _ if tie == Tie::Literal && (is_about_credentials || length < 8) => None,
        (Shape::Joined, Name::Password) if length >= 8 && has_digit && !is_about_credentials => {
            Some(Sure)
        }
        (_, Name::Password) if length >= 4 => Some(Possible),
        // In Kubernetes, `secret: shop-tls` names the place of a certificate.
        (_, Name::Secret) if lower.contains("tls") || lower.contains("cert") => None,
        (_, Name::Secret) if length >= 12 && tie == Tie::Setting => Some(Possible),
        _ => None,
    }
}

impl Shape {
    fn of(value: &str) -> Self {
        let is_unmixed =
            value.chars().all(char::is_alphabetic) || value.chars().all(char::is_numeric);
        // A generated salt may hold a space now and then.
        let spaces = value.matches(char::is_whitespace).count();
        if spaces > 0 && !(spaces * 16 <= value.len() && value.len() >= 48 && is_random(value)) {
            Self::Phrase
        } else if is_random(value) {
            Self::Generated
        } else if is_unmixed {
            Self::Word
        } else if value.contains(SYMBOLS) {
            Self::Mixed
        } else if value.contains(SEPARATORS) && !has_both_cases_and_digits(value) {
            Self::Joined
        } else {
            Self::Mixed
        }
    }
}

/// Whether the text switches between digits, capitals and small letters as often as a generated
/// key does. A name switches only between its words.
pub fn is_random(text: &str) -> bool {
    let is_switch = |pair: &&[u8]| match (pair[0], pair[1]) {
        (b'0'..=b'9', next) => next.is_ascii_alphabetic(),
        (b'a'..=b'z', next) => next.is_ascii_digit() || next.is_ascii_uppercase(),
        (b'A'..=b'Z', next) => next.is_ascii_digit(),
        _ => false,
    };
    let switches = text.as_bytes().windows(2).filter(is_switch).count();
    let digits = text.bytes().filter(u8::is_ascii_digit).count();
    let is_hex = text.len() >= 24
        && switches > 2
        && text.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    let bytes_a_switch = if digits > 1 { 6 } else { 4 };
    // About half of the letters in Base64 are capitals, and far fewer in a name.
    let capitals = text.bytes().filter(u8::is_ascii_uppercase).count();
    let is_evenly_cased =
        text.len() >= 16 && switches >= 4 && (30..=75).contains(&(capitals * 100 / text.len()));
    is_hex || is_evenly_cased || (text.len() >= 16 && switches * bytes_a_switch > text.len())
}

/// Whether the text is a variable, a template, a path or a sample, in place of a real value.
pub fn is_stand_in(text: &str) -> bool {
    let lower = text.to_lowercase();
    let is_version =
        text.trim_start_matches(['^', '~', '=', '>', 'v']).split('.').take(2).all(is_number)
            && text.contains('.');
    let is_colour = text
        .strip_prefix('#')
        .is_some_and(|hex| hex.len() <= 8 && hex.bytes().all(|byte| byte.is_ascii_hexdigit()));
    let is_reference = [
        "npm:",
        "workspace:",
        "file:",
        "env:",
        "arn:",
        "urn:",
        "ENC(",
        "ENC[",
        "./",
        "../",
        "~/",
        "\\",
        "^[",
        "^(",
    ]
    .iter()
    .any(|start| text.starts_with(start));
    let is_path = (text.starts_with('/') && (text.contains('.') || !is_random(text)))
        || text.get(1..3) == Some(":\\");
    let is_rule_list = text.contains('|')
        && ["required", "nullable", "min:"].iter().any(|rule| text.contains(rule));
    !text.contains(char::is_alphanumeric)
        || is_listed(KEYWORDS, lower.trim_end_matches('?'))
        || (SHORT_STAND_IN_PARTS.iter().any(|part| lower.contains(part)) && !is_random(text))
        || STAND_IN_PARTS.iter().any(|part| lower.contains(part))
        || is_template(text)
        || is_version
        || is_colour
        || is_reference
        || is_path
        || is_rule_list
}

fn is_template(text: &str) -> bool {
    // `$ecret!42` is a password, and `$DB_PASS2` a variable.
    let is_variable = text.strip_prefix(['$', '%', '@', ':', '!', '*']).is_some_and(|name| {
        let name = name.trim_end_matches(['%', '@']);
        let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || "_.:/->".contains(c));
        is_name && !has_both_cases_and_digits(name)
    });
    let is_bracketed = text.starts_with(['<', '{', '[', '(']) && !is_random(text);
    let is_marked = text.starts_with("__") && text.ends_with("__");
    is_variable
        || (text.contains("%s") && !text.contains(char::is_numeric))
        || is_bracketed
        || is_marked
        || ["${", "{{", "$(", "#{", "%(", "{}"].iter().any(|mark| text.contains(mark))
}

/// Passwords usually do, and names seldom.
fn has_both_cases_and_digits(text: &str) -> bool {
    text.contains(char::is_uppercase)
        && text.contains(char::is_lowercase)
        && text.contains(char::is_numeric)
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether someone typed it for a test or a local database, and it protects nothing.
pub fn is_throwaway(value: &str) -> bool {
    let lower = value.to_lowercase();
    let letters: String = lower.chars().filter(|c| c.is_alphabetic()).collect();
    is_listed(COMMON_PASSWORDS, &letters)
        || ["password", "test", "mock", "12345", "abcde"].iter().any(|part| lower.contains(part))
}

pub fn is_passphrase(value: &str, fewest_words: usize) -> bool {
    let words: Vec<_> = value.split(' ').collect();
    let is_lower_case = value.chars().all(|c| c.is_lowercase() || c.is_numeric() || c == ' ');
    let sentence_words = words.iter().filter(|word| is_listed(SENTENCE_WORDS, word)).count();
    is_lower_case
        && words.len() <= 8
        && sentence_words <= 1
        && words.len() - sentence_words >= fewest_words
}

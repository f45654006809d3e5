//! Values that are credentials because of the name that they are given.

use heck::ToSnakeCase;

use super::{Found, is_random, is_stand_in};

const KIND: &str = "a hard-coded credential";

const PASSWORD_WORDS: [&str; 5] = ["password", "passwd", "passphrase", "pwd", "pass"];
const SECRET_WORDS: [&str; 6] = ["secret", "token", "apikey", "auth", "bearer", "basic"];
const KEY_KINDS: [&str; 11] = [
    "api",
    "access",
    "secret",
    "private",
    "account",
    "encryption",
    "app",
    "signing",
    "master",
    "license",
    "client",
];

/// A name that ends so is about a credential, and holds none.
const DESCRIBING_WORDS: [&str; 14] = [
    "type", "url", "uri", "name", "id", "file", "path", "field", "label", "header", "endpoint",
    "hash", "pattern", "address",
];

/// How far a value may stand from its name, and how much of it is judged. Both keep the scan linear.
const LONGEST_GAP: usize = 32;
const JUDGED_LENGTH: usize = 128;

const QUOTES: [char; 3] = ['"', '\'', '`'];

/// The value in `rest`, if the word `name` before it names a credential.
pub fn value(name: &str, rest: &str) -> Option<Found> {
    let is_password = names_password(name)?;
    // The name may be in quotes itself.
    let after_name = rest.strip_prefix(QUOTES).unwrap_or(rest).trim_start_matches(']');
    let spaced = after_name.trim_start_matches([' ', '\t']);
    let operator = [":=", "=>", "==", "::", "=", ":", ">"]
        .into_iter()
        .find(|operator| spaced.starts_with(operator));
    let is_assigned = matches!(operator, Some(":=" | "=>" | "=" | ":"));
    let direct = spaced[operator.map_or(0, str::len)..].trim_start_matches([' ', '\t']);

    let found = |value: &str, length: usize| {
        (rest.len() - value.len()..rest.len() - value.len() + length, KIND)
    };
    if !direct.starts_with(QUOTES) && (operator.is_some() || direct.len() < rest.len()) {
        let ends_it = |c: char| c.is_whitespace() || QUOTES.contains(&c) || ";,<".contains(c);
        let judged = start_of(direct).split(ends_it).next().unwrap_or_default();
        // Without quotes, what looks like code is code. A weak password must end its line, as in a config file.
        let is_code = judged.contains(['(', ')', '[', ']'])
            || judged.contains("::")
            || (judged.contains('.') && !judged.split('.').any(is_random));
        let is_weak = is_password
            && is_assigned
            && !after_name.starts_with(" = ")
            && direct[judged.len()..].trim().is_empty()
            && is_chosen(judged);
        if !is_code
            && !is_stand_in(judged)
            && (is_weak || (is_random(judged) && operator != Some("::")))
        {
            return Some(found(direct, direct.find(ends_it).unwrap_or(direct.len())));
        }
    }

    // A type, a prefix or a call may stand before the quote, and then only a random value counts.
    let gap = direct
        .char_indices()
        .take(LONGEST_GAP)
        .take_while(|(_, c)| *c != ';')
        .find(|(_, c)| QUOTES.contains(c));
    let (at, quote) = gap?;
    let value = &direct[at + 1..];
    let judged = start_of(value).split(quote).next().unwrap_or_default();
    let is_secret = is_random(judged) || (at == 0 && is_assigned && is_chosen(judged));
    let is_prose = judged.contains(char::is_whitespace);
    (is_secret && !is_prose && !is_stand_in(judged))
        .then(|| found(value, value.find(quote).unwrap_or(value.len())))
}

/// None unless the word names a credential. Then, whether that is a password, which people choose.
fn names_password(name: &str) -> Option<bool> {
    // In `token.length`, what is assigned is not the token.
    let last = name.rsplit('.').next()?;
    if name.len() > 80 || !may_name_credential(last) {
        return None;
    }
    let name = name.to_snake_case();
    let words: Vec<_> = name.split('_').collect();
    let is_password =
        words.iter().any(|word| PASSWORD_WORDS.contains(word) || word.ends_with("password"));
    let is_key = words.windows(2).any(|pair| pair[1] == "key" && KEY_KINDS.contains(&pair[0]));
    let is_secret = is_password || is_key || words.iter().any(|word| SECRET_WORDS.contains(word));
    (is_secret && !DESCRIBING_WORDS.contains(words.last()?)).then_some(is_password)
}

/// Rules out most words quickly, by three letters of each word in the lists above.
pub fn may_name_credential(name: &str) -> bool {
    let name = name.as_bytes();
    (2..name.len()).any(|end| {
        matches!(
            &[name[end - 2] | 32, name[end - 1] | 32, name[end] | 32],
            b"pas" | b"pwd" | b"ecr" | b"oke" | b"key" | b"uth" | b"bea" | b"sic"
        )
    })
}

/// Whether it looks like a password that a person made up, and not like a name or a version.
fn is_chosen(value: &str) -> bool {
    let is_word = |part: &str| part.len() <= 4 || part.chars().all(char::is_alphabetic);
    let is_name = value.contains(['-', '_', '.', '/', ':'])
        && value.split(['-', '_', '.', '/', ':']).all(is_word);
    let is_spiced = value.contains(|c: char| c.is_ascii_digit() || "!@#$%^&*".contains(c));
    value.len() >= 8
        && value.contains(char::is_alphabetic)
        && is_spiced
        && !is_name
        && !value.contains(['{', '\\', '%'])
}

fn start_of(text: &str) -> &str {
    &text[..text.floor_char_boundary(JUDGED_LENGTH)]
}

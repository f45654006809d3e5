//! Finds credentials in text and masks them.

use std::ops::Range;

pub const MASK: &str = "[REDACTED]";
const PRIVATE_KEY: &str = "a private key";

/// A token's prefix, the least that follows it, and what it is.
const TOKENS: [(&str, usize, &str); 26] = [
    ("AKIA", 16, "an AWS access key"),
    ("ASIA", 16, "an AWS access key"),
    ("ghp_", 30, "a GitHub token"),
    ("gho_", 30, "a GitHub token"),
    ("ghu_", 30, "a GitHub token"),
    ("ghs_", 30, "a GitHub token"),
    ("ghr_", 30, "a GitHub token"),
    ("github_pat_", 30, "a GitHub token"),
    ("glpat-", 20, "a GitLab token"),
    ("xoxb-", 20, "a Slack token"),
    ("xoxp-", 20, "a Slack token"),
    ("xoxa-", 20, "a Slack token"),
    ("xapp-", 20, "a Slack token"),
    ("sk_live_", 16, "a Stripe key"),
    ("rk_live_", 16, "a Stripe key"),
    ("whsec_", 24, "a webhook secret"),
    ("sk-", 30, "an API key"),
    ("AIza", 30, "a Google API key"),
    ("GOCSPX-", 20, "a Google client secret"),
    ("npm_", 34, "an npm token"),
    ("pypi-", 50, "a PyPI token"),
    ("hf_", 30, "a Hugging Face token"),
    ("dop_v1_", 40, "a DigitalOcean token"),
    ("shpat_", 30, "a Shopify token"),
    ("SG.", 50, "a SendGrid key"),
    ("eyJ", 40, "a JSON Web Token"),
];

/// How the name of a variable that holds a credential ends, without `_` and `-`.
const SECRET_NAMES: [&str; 11] = [
    "password",
    "passwd",
    "passphrase",
    "pwd",
    "secret",
    "token",
    "apikey",
    "accesskey",
    "secretkey",
    "privatekey",
    "accountkey",
];

const PLACEHOLDERS: [&str; 10] = [
    "example",
    "changeme",
    "change_me",
    "placeholder",
    "your",
    "xxxx",
    "dummy",
    "redacted",
    "password",
    "****",
];

/// Reads a text line by line, since a private key spans several.
#[derive(Default)]
pub struct Scanner {
    is_in_key: bool,
    was_key_like: bool,
}

impl Scanner {
    /// The line with its credentials masked, and what the first of them is. None if it has none.
    /// The lines of a private key after its first are masked without a name.
    pub fn mask(&mut self, line: &str) -> Option<(String, Option<&'static str>)> {
        if let Some(masked) = self.mask_private_key(line) {
            return Some(masked);
        }
        let (mut masked, mut copied, mut first) = (String::new(), 0, None);
        while let Some((range, kind)) = next_secret(line, copied) {
            masked.extend([&line[copied..range.start], MASK]);
            copied = range.end;
            first = first.or(Some(kind));
        }
        first.map(|kind| (masked + &line[copied..], Some(kind)))
    }

    fn mask_private_key(&mut self, line: &str) -> Option<(String, Option<&'static str>)> {
        let header = line.find("-----BEGIN ").and_then(|start| {
            let end = start + 11 + line[start + 11..].find("-----")? + 5;
            line[start..end].contains("PRIVATE KEY").then_some(end)
        });
        if let Some(end) = header {
            self.is_in_key = !line[end..].contains("-----END ");
            // Code that only looks for the header holds no key.
            let kind = (longest_base64(&line[end..]) >= 16).then_some(PRIVATE_KEY);
            self.was_key_like = kind.is_some();
            return kind.map(|_| ([&line[..end], MASK].concat(), kind));
        }
        let body = line.trim_matches(|c: char| c.is_whitespace() || "\"'`,;\\".contains(c));
        // A hunk may begin in the middle of a key, where only the shape of a line gives it away.
        let is_key_shaped = matches!(body.len(), 64 | 70)
            && longest_base64(body) == body.len()
            && is_mixed_case(body);
        let is_body = self.is_in_key
            && (longest_base64(line) >= 16
                || (!body.is_empty() && longest_base64(body) == body.len()));
        let is_first = self.is_in_key && is_body && !self.was_key_like;
        self.was_key_like |= is_body;
        // An encrypted key has headers and a blank line before its body.
        self.is_in_key &=
            !line.contains("-----END ") && (is_body || body.is_empty() || body.contains(": "));
        (is_body || is_key_shaped).then(|| (MASK.into(), is_first.then_some(PRIVATE_KEY)))
    }
}

pub fn mask_text(text: &str) -> String {
    let mut scanner = Scanner::default();
    let lines = text
        .split('\n')
        .map(|line| scanner.mask(line).map_or(line.to_owned(), |(masked, _)| masked));
    lines.collect::<Vec<_>>().join("\n")
}

fn next_secret(line: &str, from: usize) -> Option<(Range<usize>, &'static str)> {
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte);
    let bytes = line.as_bytes();
    let mut start = from;
    while start < bytes.len() {
        let end = start + bytes[start..].iter().take_while(|&&byte| is_word(byte)).count();
        if end > start {
            let (word, rest) = (&line[start..end], &line[end..]);
            let after =
                |(value, kind): (Range<usize>, _)| (end + value.start..end + value.end, kind);
            let found = token(word).map(|(at, kind)| (start + at..end, kind));
            let found =
                found.or_else(|| url_password(rest).or_else(|| assigned(word, rest)).map(after));
            if found.is_some() {
                return found;
            }
        }
        start = end + 1;
    }
    None
}

/// Where in `word` a token of a known service starts.
fn token(word: &str) -> Option<(usize, &'static str)> {
    let mut starts =
        std::iter::once(0).chain(word.match_indices(['.', '-', '_']).take(4).map(|(at, _)| at + 1));
    starts.find_map(|at| {
        let word = Some(&word[at..]).filter(|word| word.len() >= 20)?;
        let (prefix, _, kind) = TOKENS.iter().find(|(prefix, least, _)| {
            word.strip_prefix(prefix).is_some_and(|rest| rest.len() >= *least)
        })?;
        let has_its_shape = match *prefix {
            "AKIA" | "ASIA" => {
                word.trim_end_matches('.').len() == 20
                    && !word.contains(|c: char| c.is_lowercase() || c == '_')
            }
            "eyJ" => word.matches('.').count() >= 2,
            _ => {
                word[prefix.len()..]
                    .contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase())
                    || !word[prefix.len()..].contains(['_', '-'])
            }
        };
        has_its_shape.then_some((at, *kind))
    })
}

/// `rest` follows a word that may be a URL's scheme.
fn url_password(rest: &str) -> Option<(Range<usize>, &'static str)> {
    let authority = rest
        .strip_prefix("://")?
        .split(|c: char| c.is_whitespace() || "/\"'`".contains(c))
        .next()?;
    let (user, password) = authority.rsplit_once('@')?.0.split_once(':')?;
    let start = "://".len() + user.len() + 1;
    (password.len() >= 4 && password != "pass" && is_literal(password))
        .then_some((start..start + password.len(), "a password in a URL"))
}

/// `rest` follows a word that may name a credential, as in `name = "value"` or `NAME=value`.
fn assigned(name: &str, rest: &str) -> Option<(Range<usize>, &'static str)> {
    let is_bearer = name == "Bearer" && rest.starts_with(' ');
    let mut value = rest.trim_start_matches(['"', '\'', ']', ' ']);
    if !is_bearer {
        value = [":=", "=>", "=", ":"]
            .iter()
            .find_map(|operator| value.strip_prefix(operator))?
            .trim_start();
        let name = name.replace(['_', '-'], "").to_ascii_lowercase();
        SECRET_NAMES.iter().find(|end| name.ends_with(*end))?;
        // A type may stand between the name and its value.
        let typed = value.split_once('=').filter(|(kind, value)| {
            kind.len() < 24 && !kind.contains(['"', '\'', '(', ',']) && value.starts_with(' ')
        });
        value = typed.map_or(value, |(_, value)| value.trim_start());
    }
    let (value, length) = match value.chars().next()? {
        quote @ ('"' | '\'' | '`') => (&value[1..], value[1..].find(quote)?),
        _ => {
            let length = value
                .find(|c: char| c.is_whitespace() || ";,\"'`&".contains(c))
                .unwrap_or(value.len());
            // Without quotes, what looks like code is code.
            let is_name = |part: &str| part.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            let bare = &value[..length];
            let is_variable = rest[..rest.len() - value.len()].ends_with(" = ")
                && bare
                    .trim_end_matches(|c: char| c.is_ascii_digit())
                    .chars()
                    .all(char::is_alphabetic);
            let is_code = is_variable
                || bare.contains(['(', ')', '[', '<'])
                || bare.contains("::")
                || (bare.contains(['.', '_'])
                    && bare.split('.').all(is_name)
                    && !is_mixed_case(bare));
            (!is_code && bare.contains(|c: char| c.is_ascii_digit())).then_some((value, length))?
        }
    };
    let start = rest.len() - value.len();
    (length >= 8 && is_literal(&value[..length]) && looks_random(&value[..length]))
        .then_some((start..start + length, "a hard-coded credential"))
}

/// Not a variable, a template or a stand-in.
fn is_literal(value: &str) -> bool {
    let lower = value.to_lowercase();
    let is_stand_in = PLACEHOLDERS.iter().any(|word| lower.contains(word)) && !is_mixed_case(value);
    !is_stand_in
        && !value.starts_with(['$', '<', '%', '{', '/', '['])
        && !value.contains("${")
        && !value.contains("{{")
        && !value.contains("://")
}

/// Not a sentence, and not the name of a setting.
fn looks_random(value: &str) -> bool {
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    let has_symbol = value.contains(|c: char| "!@#$%^&*+=".contains(c));
    let case_changes = value
        .as_bytes()
        .windows(2)
        .filter(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
        .count();
    !value.contains(char::is_whitespace)
        && value.contains(char::is_alphabetic)
        && (has_digit || has_symbol || case_changes >= 5)
}

fn is_mixed_case(text: &str) -> bool {
    [char::is_ascii_lowercase, char::is_ascii_uppercase, char::is_ascii_digit]
        .iter()
        .all(|class| text.contains(|c| class(&c)))
}

fn longest_base64(text: &str) -> usize {
    text.split(|c: char| !c.is_ascii_alphanumeric() && !"+/=".contains(c))
        .map(str::len)
        .max()
        .unwrap_or(0)
}

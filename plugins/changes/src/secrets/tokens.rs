//! Credentials that say what they are: the tokens of known services, and secrets in URLs.

use super::{Found, is_random, is_stand_in};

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

pub const SHORTEST: usize = 20;

const SAMPLE_PASSWORDS: [&str; 5] = ["pass", "password", "passwd", "secret", "test"];

pub fn in_word(word: &str) -> Option<Found> {
    if word.len() < SHORTEST {
        return None;
    }
    let mut starts =
        std::iter::once(0).chain(word.match_indices(['.', '-', '_']).take(4).map(|(at, _)| at + 1));
    starts.find_map(|at| {
        let token = word[at..].trim_end_matches('.');
        let (prefix, least, kind) = TOKENS.iter().find(|(prefix, ..)| token.starts_with(prefix))?;
        let body = &token[prefix.len()..];
        let has_its_shape = match *prefix {
            "AKIA" | "ASIA" => {
                body.len() == *least
                    && body.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
            }
            "eyJ" => body.matches('.').count() >= 2,
            // Not a long name that happens to start the same way.
            _ => body.split(['-', '_', '.']).any(|part| part.len() >= 16) || is_random(body),
        };
        (body.len() >= *least && has_its_shape).then_some((at..word.len(), *kind))
    })
}

/// `rest` follows `word`, which may be a URL's scheme or its host.
pub fn in_url(word: &str, rest: &str) -> Option<Found> {
    let ends_url = |c: char| c.is_whitespace() || "\"'`".contains(c);
    if word == "hooks.slack.com" && rest.starts_with("/services/") {
        let path = rest.split(ends_url).next()?;
        return (path.len() >= 40 && !is_stand_in(path))
            .then_some((1..path.len(), "a Slack webhook"));
    }
    let authority = rest.strip_prefix("://")?.split(|c| ends_url(c) || c == '/').next()?;
    let (credentials, _) = authority.rsplit_once('@')?;
    let (secret, is_secret) = match credentials.split_once(':') {
        Some((_, password)) => (
            password,
            password.len() >= 4 && !SAMPLE_PASSWORDS.contains(&&*password.to_lowercase()),
        ),
        None => (credentials, is_random(credentials)),
    };
    let end = "://".len() + credentials.len();
    (is_secret && !is_stand_in(secret)).then_some((end - secret.len()..end, "a password in a URL"))
}

//! The tokens of known services, which say what they are.

use super::values::{is_random, is_stand_in, is_throwaway};
use super::{Certainty, Found, Word, is_in_word, start_of};

/// A token's prefix, the least that follows it, and what it is.
const TOKENS: &[(&str, usize, &str)] = &[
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
    ("hvs.", 24, "a Vault token"),
    ("glrt-", 20, "a GitLab token"),
    ("dckr_pat_", 20, "a Docker token"),
    ("AGE-SECRET-KEY-", 50, "an age key"),
    ("eyJ", 40, JSON_WEB_TOKEN),
];

const JSON_WEB_TOKEN: &str = "a JSON Web Token";

pub const SHORTEST: usize = 20;

pub fn find(word: &Word) -> Option<Found> {
    let (token, kind) = with_known_prefix(word.text).or_else(|| of_telegram(word))?;
    let judged = start_of(token);
    if is_stand_in(judged) {
        return None;
    }
    // A service's token works wherever it is written. Anyone can make a web token for a test.
    let is_made_up = is_throwaway(judged) || (word.origin.is_sample && kind == JSON_WEB_TOKEN);
    Some(word.found(token, kind, if is_made_up { Certainty::Possible } else { Certainty::Sure }))
}

fn with_known_prefix(word: &str) -> Option<(&str, &'static str)> {
    if word.len() < SHORTEST {
        return None;
    }
    let after_separators = word.match_indices(['.', '-', '_']).take(4).map(|(at, _)| at + 1);
    std::iter::once(0).chain(after_separators).find_map(|at| {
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
        (body.len() >= *least && has_its_shape).then_some((token, *kind))
    })
}

/// The number of a bot, a colon, and 35 characters that start with `AA`.
fn of_telegram<'a>(word: &Word<'a>) -> Option<(&'a str, &'static str)> {
    const SECRET_LENGTH: usize = 35;
    if !word.after.starts_with(":AA") {
        return None;
    }
    let number = word.text.trim_start_matches("bot");
    let secret = start_of(&word.after[1..]).split(|c| !is_in_word(c)).next()?;
    let end = word.line.len() - word.after.len() + ":".len() + secret.len();
    let is_token =
        number.len() >= 8 && number.parse::<u64>().is_ok() && secret.len() == SECRET_LENGTH;
    is_token.then(|| {
        (&word.line[end - secret.len() - ":".len() - number.len()..end], "a Telegram token")
    })
}

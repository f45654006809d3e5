//! Credentials in URLs, and in the addresses of databases.

use super::assignments::QUOTES;
use super::names::Name;
use super::values::{self, Tie};
use super::{Certainty, Found, Word, start_of};

/// A host, and the start of the paths that are a credential in themselves.
const WEBHOOKS: [(&str, &str); 3] = [
    ("hooks.slack.com", "/services/"),
    ("discord.com", "/api/webhooks/"),
    ("discordapp.com", "/api/webhooks/"),
];

const LOCAL_HOSTS: [&str; 4] = ["localhost", "127.0.0.1", "example.", "host"];

pub fn find(word: &Word) -> Option<Found> {
    if word.after.starts_with('/') {
        return webhook(word);
    }
    let address = up_to_its_end(word.after.strip_prefix(':')?);
    let (name, secret, host) = if let Some(after_scheme) = address.strip_prefix("//") {
        let authority = after_scheme.split('/').next()?;
        // What follows a colon and is no port is a password, even if it goes on past a slash.
        let has_odd_port = authority
            .split_once(':')
            .is_some_and(|(_, port)| port.starts_with(char::is_alphabetic));
        let (login, host) = authority
            .rsplit_once('@')
            .or_else(|| if has_odd_port { after_scheme.split_once('@') } else { None })?;
        match login.split_once(':') {
            Some((user, "" | "x-oauth-basic")) => (Name::Vague, user, host),
            Some((_, password)) => (Name::Password, password, host),
            None => (Name::Vague, login, host),
        }
    } else if word.text == "thin" {
        // Oracle: `jdbc:oracle:thin:user/password@host`.
        let (login, host) = address.rsplit_once('@')?;
        (Name::Password, login.split_once('/')?.1, host)
    } else {
        // Go's MySQL driver: `user:password@tcp(host)`.
        let (password, host) = address.split_once("@tcp(")?;
        (Name::Password, password, host)
    };
    let mut certainty = values::judge(name, secret, Tie::Setting, word.origin)?;
    if LOCAL_HOSTS.iter().any(|local| host.starts_with(local)) && !values::is_random(secret) {
        certainty = Certainty::Possible;
    }
    Some(word.found(secret, "a password in a URL", certainty))
}

fn webhook(word: &Word) -> Option<Found> {
    const SHORTEST_PATH: usize = 40;
    WEBHOOKS.iter().find(|(host, start)| word.text == *host && word.after.starts_with(start))?;
    let path = &up_to_its_end(word.after)[1..];
    let is_real = path.len() >= SHORTEST_PATH && !values::is_stand_in(path);
    is_real.then(|| word.origin.doubt(word.found(path, "a webhook", Certainty::Sure)))
}

fn up_to_its_end(url: &str) -> &str {
    let url = start_of(url);
    &url[..url.find(|c: char| c.is_whitespace() || QUOTES.contains(&c)).unwrap_or(url.len())]
}
